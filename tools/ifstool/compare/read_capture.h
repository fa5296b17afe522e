/* SPDX-License-Identifier: GPL-2.0-only */
/* One capture as timelines, one for each cgroup that is wanted. */
#ifndef COMPARE_READ_CAPTURE_H
#define COMPARE_READ_CAPTURE_H

#include "compare/timeline.h"
#include "feed/feed.h"
#include "util/msg.h"

/* What want() may answer, besides a number of columns or a negative errno. */
#define RUN_SKIP (-5000)
#define RUN_TIMES_ONLY (-5001) /* no bins, culprits or other series */

struct run_reader {
	const struct query *query;
	/* Asked once for each cgroup. */
	int (*want)(void *ctx, const char *cgroup);
	/* Takes over a finished timeline, which may have no steps. */
	int (*take)(void *ctx, struct timeline *run, uint64_t lost_events);
	void *ctx;
	/* Set by run_read(): */
	uint64_t folded; /* cgroups that were left out */
	uint64_t from_ns; /* what the range leaves out at the start */
};

/* Returns 0, or -errno. @why is set unless the error came from want() or take(). */
int run_read(struct run_reader *reader, const char *path, struct reason *why);

#endif
