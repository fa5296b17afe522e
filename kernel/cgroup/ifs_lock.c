// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time spent waiting for a sleeping lock, whether spinning or asleep. The
 * waiter may end on another CPU, so the clock is local_clock().
 *
 * The culprit is who held the lock when the wait began, kept as a key: the
 * owner may exit, and its cgroup go, long before the wait ends. Readers leave
 * no owner that is safe to look at. Then it is whoever wakes the waiter, so the
 * whole wait is blamed at its end.
 *
 * A wait ends with the lock held, so it is recorded later: see ifs_pay_later().
 *
 * Locking
 *
 * The wait is in the task, and is private to it until it first leaves its CPU.
 * Then it joins that CPU's list, which ifs_resource.c shares, and stays until it ends. The
 * list's lock protects @node and @paid, and keeps the task from exiting. It
 * nests in the run queue lock and in the contended lock's own wait_lock, and
 * only the record path runs under it. A wait that never leaves the CPU takes no
 * lock.
 *
 * The waker writes @owner of a @vague wait while the task cannot run. No
 * instalment reads that.
 */
#include <linux/sched/clock.h>

#include "ifs_blame.h"

static void ifs_stall_pay(struct task_struct *p, u64 now, bool ended)
{
	struct ifs_group *group = ifs_task_group(p);
	struct ifs_stall *stall = &p->ifs.stall;
	u64 ns = ifs_elapsed(stall->paid, now), event_ns;

	WRITE_ONCE(stall->paid, stall->paid + ns);
	event_ns = stall->paid - stall->start;
	ifs_pay(p, group, stall->cat, ns, event_ns, ended);
	if (!ifs_group_blamed(group) || !ifs_has_table(stall->cat) ||
	    (stall->vague && !ended))
		return;
	if (stall->vague)
		ns = event_ns;
	/* What came before anybody wanted culprits is not theirs to explain. */
	ns = min(ns, ifs_elapsed(READ_ONCE(ifs_blame_since), now));
	ifs_blame(p, group, stall->cat, stall->owner, ns);
}

void ifs_stall_list(struct ifs_stalls *stalls, struct ifs_stall *stall)
{
	stall->listed = stalls;
	raw_spin_lock(&stalls->lock);
	list_add_tail(&stall->node, &stalls->list);
	raw_spin_unlock(&stalls->lock);
}

void ifs_stall_unlist(struct ifs_stall *stall)
{
	if (!stall->listed)
		return;
	scoped_guard(raw_spinlock, &stall->listed->lock)
		list_del(&stall->node);
	stall->listed = NULL;
}

/* Records the caller's wait, which has ended. Needs interrupts off. */
static void ifs_stall_finish(void)
{
	struct ifs_stall *stall = &current->ifs.stall;

	ifs_stall_unlist(stall);
	ifs_stall_pay(current, current->ifs.stall_end, true);
	WRITE_ONCE(stall->start, 0);
	WRITE_ONCE(current->ifs.stall_end, 0);
}

bool __cgroup_ifs_wait_begin(enum ifs_category cat, struct task_struct *owner)
{
	struct ifs_stall *stall = &current->ifs.stall;
	u64 now;

	/* A preemption must neither list half of this wait nor record the last. */
	guard(preempt)();
	/* @cat is no constant here, so the build cannot check its slots. */
	if (ifs_task_is_idle(current) || ifs_in_lock_wait(current) ||
	    !ifs_has_hist(cat) || IFS_RESOURCE_MASK & BIT(cat))
		return false;
	now = local_clock() ?: 1;
	if (current->ifs.stall_end) {
		guard(irqsave)();
		ifs_stall_finish();
	}
	WRITE_ONCE(stall->start, now);
	stall->paid = now;
	stall->cat = cat;
	stall->vague = !owner;
	/*
	 * Disabled preemption keeps @owner alive. Like optimistic spinning,
	 * this trusts that no task has exited with the lock held.
	 */
	stall->owner = owner && IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) ?
			       ifs_task_key(owner) & ~IFS_REALTIME :
			       IFS_KEY_UNKNOWN;
	return true;
}

void __cgroup_ifs_wait_end(void)
{
	WRITE_ONCE(current->ifs.stall_end, local_clock() ?: 1);
	ifs_pay_later();
}

void __cgroup_ifs_resume(void)
{
	guard(irqsave)();
	if (current->ifs.stall_end)
		ifs_stall_finish();
	ifs_spin_pay(current);
}

/* @p is the current task, and is being switched out with a wait or a spin unrecorded. */
void ifs_locks_leave_cpu(struct ifs_stalls *stalls, struct task_struct *p)
{
	struct ifs_stall *stall = &p->ifs.stall;

	if (p->ifs.stall_end)
		ifs_stall_finish();
	/* After an oops in the slow path, the wait has no end. */
	else if (unlikely(READ_ONCE(p->__state) == TASK_DEAD))
		ifs_stall_unlist(stall);
	else if (stall->start && !stall->listed)
		ifs_stall_list(stalls, stall);
	ifs_spin_pay(p);
}

/* Needs the lock, or else RCU and is then only a hint. */
static struct ifs_stall *ifs_first_due(struct ifs_stalls *stalls, u64 before)
{
	struct ifs_stall *stall =
		list_first_entry_or_null(&stalls->list, struct ifs_stall, node);

	/* Without the lock, the wait may be ending. */
	return stall && ifs_elapsed(data_race(stall->paid), before) ? stall :
								      NULL;
}

/* False if the wait has ended, and only its task's record of that is to come. */
static bool ifs_stall_pay_instalment(struct ifs_stall *stall, u64 now)
{
	struct task_struct *p;
	u64 end;

	if (IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) &&
	    IFS_RESOURCE_MASK & BIT(stall->cat)) {
		ifs_resource_pay(container_of(stall, struct task_struct,
					      ifs.resource.sleep),
				 now);
		return true;
	}
	p = container_of(stall, struct task_struct, ifs.stall);
	end = READ_ONCE(p->ifs.stall_end);
	ifs_stall_pay(p, end ?: now, false);
	return !end;
}

/*
 * Pays for a few waits that are unpaid since @before. False if there was none.
 */
bool ifs_stalls_settle(struct ifs_stalls *stalls, u64 before)
{
	unsigned int left = IFS_SETTLE_BATCH;
	struct ifs_stall *stall;

	scoped_guard(rcu) {
		if (!ifs_first_due(stalls, before))
			return false;
	}

	raw_spin_lock_irq(&stalls->lock);
	while (left-- && (stall = ifs_first_due(stalls, before))) {
		if (ifs_stall_pay_instalment(stall, max(local_clock(), before)))
			list_move_tail(&stall->node, &stalls->list);
		else
			list_del_init(&stall->node);
		if (!ifs_blame_has_room())
			break;
	}
	raw_spin_unlock_irq(&stalls->lock);
	return true;
}
