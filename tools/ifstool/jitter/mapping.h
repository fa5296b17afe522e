/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * memjitter's memory and the policies asked for it. A policy that cannot be
 * met fails the run with its reason; nothing is retried with a weaker one.
 */
#ifndef JITTER_MAPPING_H
#define JITTER_MAPPING_H

#include "jitter/run.h"

#define MAPPING_MAX_NODE 4095

enum mapping_lock {
	MAPPING_UNLOCKED,
	MAPPING_LOCK_RESIDENT,
	MAPPING_LOCK_ONFAULT
};
enum mapping_thp {
	MAPPING_THP_SYSTEM,
	MAPPING_THP_NEVER,
	MAPPING_THP_PREFER
};

struct mapping_policy {
	uint64_t bytes;
	int lock; /* enum mapping_lock */
	int thp; /* enum mapping_thp */
	int node; /* -1 inherits the NUMA policy */
	uint64_t hugetlb_bytes; /* 0 for ordinary pages */
};

struct mapping {
	struct jitter_run *run;
	struct mapping_policy policy;
	char *data;
	size_t pages; /* base pages */
	/* Inaccessible space around it, so that smaps shows it alone. */
	void *frame;
	size_t frame_bytes;
};

/* The flags of mmap() for this policy. */
int mapping_flags(const struct mapping_policy *policy);
/* Words a failure of mmap(), and returns @err. */
int mapping_refused(struct jitter_run *run, const struct mapping_policy *policy,
		    int err);

/* Maps it untouched, unless it is locked resident. Close it even on failure. */
int mapping_open(struct mapping *map, struct jitter_run *run,
		 const struct mapping_policy *policy);
/* Touches every base page, and confirms that all are resident. */
int mapping_populate(struct mapping *map);
/* Gives up every page, by a new mapping or by madvise(), and confirms it. */
int mapping_reset(struct mapping *map, bool remap);
/* What the kernel shows of it now; a fact that it does not show is unknown. */
void mapping_observe(const struct mapping *map, struct meta *facts);
void mapping_close(struct mapping *map);

#endif
