/* SPDX-License-Identifier: GPL-2.0-only */
/* For how long CPU quotas held the queues of a cgroup, round by round. */
#ifndef SOURCE_PROCFS_QUOTA_H
#define SOURCE_PROCFS_QUOTA_H

#include "util/file.h"
#include "util/round_table.h"

/* A cgroup of the hierarchy that has the cpu controller. */
struct quota {
	struct round_entry entry; /* by directory */
	struct quota *parent; /* NULL at the top, or where it adds nothing */
	bool known; /* it or an ancestor counts throttling */
	bool has_usage;

	/* In this round: */
	uint64_t held_ns; /* summed over CPUs, however many threads were queued */
	uint64_t most_ns; /* no thread in it was held for longer */
	uint64_t used_ns;

	/* As last read: */
	uint64_t throttled_ns, usage_ns;
};

/* Start it zeroed. */
struct quotas {
	struct round_table all;
	struct buffer text;
};

/*
 * The cgroup at @dir, below the mount point @top, read once a round. @born says
 * that it was made since the last. NULL if there is no memory.
 */
struct quota *quota_get(struct quotas *quotas, const char *top, const char *dir,
			bool born);

/* For how long they held a cgroup that used @used_ns, and nobody else. */
uint64_t quota_held_alone(const struct quota *quota, uint64_t used_ns);

void quotas_free(struct quotas *quotas);

#endif
