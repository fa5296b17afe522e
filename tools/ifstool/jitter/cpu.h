/* SPDX-License-Identifier: GPL-2.0-only */
/* cpujitter: the gaps between reads of the counter on one CPU. */
#ifndef JITTER_CPU_H
#define JITTER_CPU_H

#include "jitter/run.h"

#define CPU_DEFAULT_BATCH 65536

struct cpu_options {
	size_t batch;
	bool relaxed;
	bool allow_unstable;
	const char *source; /* for --explain */
};

int cpu_probe(struct jitter_run *run, const struct cpu_options *options);

#endif
