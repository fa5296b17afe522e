/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * On a hybrid host, a cgroup that exists only in v1 holds tasks that v2 counts
 * too, under another name. Its own time is taken from the v2 cgroup that holds
 * those tasks. Where no single one does, or that one has less, the time is left
 * to v2. So v2 is read first.
 */
#ifndef SOURCE_OVERLAP_H
#define SOURCE_OVERLAP_H

#include "source/own_time.h"

/*
 * Looks where the tasks of a v1 cgroup are now, and sets holds_v1 there. Returns
 * 0 or -ENOMEM.
 */
int overlap_survey(struct own_time *own, const struct target_set *set);

/* Cuts @span to what its v2 cgroup gives up. Returns 0 or -ENOMEM. */
int overlap_resolve(struct own_time *own, const struct target_set *set,
		    struct snapshot *span);

#endif
