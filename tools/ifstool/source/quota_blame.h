/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whose quota held a cgroup, and who spent it. No source sees that, so it comes
 * from the cgroups' own files: each round's throttling goes to the quota that
 * held its queues longest, and is divided by the CPU time used under it. The
 * victim's own part is that of the limit.
 */
#ifndef SOURCE_QUOTA_BLAME_H
#define SOURCE_QUOTA_BLAME_H

#include "cgroup/target.h"
#include "model/snapshot.h"
#include "util/index.h"

/* Start it zeroed. */
struct quota_survey {
	struct round_table counters;
	uint64_t round, last_entry;
	bool look_below; /* for the quotas of descendants, which are not followed */
	struct buffer text;
};

void quota_survey_next_round(struct quota_survey *q);
void quota_survey_free(struct quota_survey *q);

/*
 * Gives throttle in the reading @now its culprits: those of @before, which may
 * be empty, and of the time since. Returns 0 or -ENOMEM.
 */
int quota_blame(struct quota_survey *q, const struct target *victim,
		const struct snapshot *before, struct snapshot *now);

#endif
