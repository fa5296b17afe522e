/* SPDX-License-Identifier: GPL-2.0-only */
/* memjitter: the time of single memory operations. */
#ifndef JITTER_MEM_H
#define JITTER_MEM_H

#include "jitter/mapping.h"
#include "jitter/walk.h"

#define MEM_DEFAULT_BATCH 16384

struct mem_options {
	enum jitter_metric metric;
	struct mapping_policy policy;
	int pattern; /* enum walk_pattern */
	uint64_t positions;
	uint64_t stride;
	uint64_t offset;
	uint64_t seed;
	bool remap; /* how first-touch resets; else madvise() */
	size_t batch;
	bool allow_unstable;
};

/* Leaves the mapping's last state in run->observed. */
int mem_probe(struct jitter_run *run, const struct mem_options *options);

#endif
