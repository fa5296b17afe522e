// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time spent waiting for a sleeping lock, whether spinning or asleep. The
 * waiter may end on another CPU, so the clock is local_clock().
 *
 * The wait is on the waiter's stack, so nothing is shared. The culprit is who
 * held the lock when the wait began, kept as a key: the owner may exit, and its
 * cgroup go, long before the wait ends. The end hook may run under the lock's
 * own wait_lock, which the record path allows.
 */
#include <linux/sched/clock.h>

#include "ifs_blame.h"

void __cgroup_ifs_wait_begin(struct ifs_wait *wait, struct task_struct *owner)
{
	if (ifs_task_is_idle(current))
		return;

	wait->start = local_clock();
	/*
	 * Disabled preemption keeps @owner alive. Like optimistic spinning,
	 * this trusts that no task has exited with the lock held.
	 */
	if (owner && ifs_blame_active())
		wait->owner = ifs_task_key(owner);
}

void __cgroup_ifs_wait_end(const struct ifs_wait *wait, enum ifs_category cat)
{
	u64 ns = ifs_elapsed(wait->start, local_clock());
	struct ifs_group *group;

	/* @cat is no constant here, so the build cannot check its slots. */
	if (!ifs_has_hist(cat))
		return;

	guard(irqsave)();
	group = ifs_task_group(current);
	ifs_record(current, group, cat, ns);
	if (ifs_group_blamed(group) && ifs_has_table(cat))
		ifs_blame(group, cat, wait->owner, ns);
}
