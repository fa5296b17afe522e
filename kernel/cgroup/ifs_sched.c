// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time spent off the CPU: sleep, wakelat, rundelay and throttle
 *
 *	NEW or SLEEPING --enqueue--> WAITING --switch in--> RUNNING
 *	RUNNING --switch out--> WAITING if still runnable, else SLEEPING
 *
 * sched_info would not do. It ends a wait at each migration, misses a task
 * that is preempted on its way to sleep, and takes a sleeper whose dequeue was
 * delayed for a waiter.
 *
 * Each cfs_rq has a clock that runs while its own quota or an ancestor's holds
 * it. What that clock gains during a wait is throttle, and the rest is
 * rundelay. A wait that moves between run queues takes its gains along.
 *
 * Locking
 *
 * A task's state is under the lock of the run queue that it is on, as are the
 * throttle clock and the CPU's history. A migration may drop one lock before it
 * takes the other, but the task is on neither queue meanwhile, and the
 * scheduler orders the two critical sections.
 *
 * The one write outside that lock is a remote waker's, to @woken. The waker
 * holds p->pi_lock and has seen the task leave its queue. The task may still be
 * on its CPU, so the switch-out must not touch @woken, and the enqueue must
 * allow for a wake-up that is older than the sleep. The wake list orders the
 * write before that enqueue.
 */
#include <linux/mmu_context.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/sched/smt.h>

#include "../sched/sched.h"
#include "ifs_blame.h"

enum ifs_task_state {
	IFS_TASK_NEW,
	IFS_TASK_RUNNING,
	IFS_TASK_WAITING,
	IFS_TASK_SLEEPING,
};

/*
 * How long @p's queue has been throttled in all. Only differences mean
 * anything.
 */
static __always_inline u64 ifs_throttle_clock(struct task_struct *p, u64 now)
{
#ifdef CONFIG_CFS_BANDWIDTH
	struct cfs_rq *cfs_rq = p->se.cfs_rq;

	if (likely(p->sched_class == &fair_sched_class)) {
		u64 ns = cfs_rq->throttled_clock_self_time;

		if (unlikely(cfs_rq->throttled_clock_self))
			ns += ifs_elapsed(cfs_rq->throttled_clock_self, now);
		return ns;
	}
#endif
	return 0;
}

/*
 * Blames the wait on this run queue, of which @throttled was nobody's fault.
 * Only the latest throttled interval is known: if there were more, what came
 * before it stays unattributed.
 */
static noinline void ifs_blame_queue(struct rq *rq, struct task_struct *p,
				     u64 throttled, u64 now)
{
	struct ifs_group *group = ifs_task_group(p);
	u64 from = p->ifs.queued;

#if defined(CONFIG_CFS_BANDWIDTH) && defined(CONFIG_CGROUP_IFS_CULPRITS)
	if (throttled) {
		struct cfs_rq *cfs_rq = p->se.cfs_rq;
		u64 start = cfs_rq->throttled_clock_self;
		u64 end = now;

		if (!start) {
			start = cfs_rq->last_throttle_start;
			end = cfs_rq->last_throttle_end;
		}
		if (throttled <= ifs_elapsed(start, end))
			ifs_blame_wait(group, cpu_of(rq), from, start);
		from = end;
	}
#endif
	ifs_blame_wait(group, cpu_of(rq), from, now);
}

/* Ends the part of a wait spent on @rq, and returns how much was throttled. */
static __always_inline u64 ifs_leave_queue(struct rq *rq, struct task_struct *p,
					   struct ifs_group *group, u64 now)
{
	u64 throttled =
		ifs_elapsed(p->ifs.throttle_base, ifs_throttle_clock(p, now));

	if (ifs_group_blamed(group))
		ifs_blame_queue(rq, p, throttled, now);
	return throttled;
}

static __always_inline void ifs_begin_wait(struct task_struct *p, u64 since,
					   u64 now)
{
	p->ifs.state = IFS_TASK_WAITING;
	p->ifs.since = since;
	p->ifs.queued = since;
	p->ifs.throttled = 0;
	p->ifs.throttle_base = ifs_throttle_clock(p, now);
}

static __always_inline void ifs_end_wait(struct rq *rq, struct task_struct *p,
					 u64 now)
{
	struct ifs_group *group = ifs_task_group(p);
	u64 throttled = p->ifs.throttled + ifs_leave_queue(rq, p, group, now);
	u64 ns = ifs_elapsed(p->ifs.since, now);

	p->ifs.state = IFS_TASK_RUNNING;
	if (p->ifs.woken) {
		p->ifs.woken = 0;
		ifs_record(p, group, IFS_WAKELAT, ns);
	}
	if (unlikely(throttled)) {
		throttled = min(throttled, ns);
		ns -= throttled;
		ifs_charge(p, IFS_THROTTLE, throttled, throttled);
	}
	ifs_record(p, group, IFS_RUNDELAY, ns);
}

void __cgroup_ifs_fork(struct task_struct *p)
{
	p->ifs = (struct ifs_task){ .state = IFS_TASK_NEW };
}

/* The wait starts now, though another CPU has yet to enqueue @p. */
void __cgroup_ifs_wake_remote(struct task_struct *p, u64 now)
{
	p->ifs.woken = now;
}

/* Runs after the scheduling class, which may start the throttle clock. */
void __cgroup_ifs_enqueue(struct rq *rq, struct task_struct *p)
{
	u64 now = rq->clock, woken = now;
	u8 state = p->ifs.state;
	u64 since = p->ifs.since;

	if (unlikely(state == IFS_TASK_RUNNING || p->se.sched_delayed))
		return;

	if (unlikely(state == IFS_TASK_WAITING)) {
		p->ifs.throttle_base = ifs_throttle_clock(p, now);
		return;
	}

	/* A remote waker can catch a task before it has left its CPU. */
	if (p->ifs.woken)
		woken = max(p->ifs.woken, since);
	p->ifs.woken = woken;
	ifs_begin_wait(p, woken, now);

	if (likely(state == IFS_TASK_SLEEPING))
		ifs_record(p, ifs_task_group(p), IFS_SLEEP,
			   ifs_elapsed(since, woken));
}

/*
 * Closes the part of a wait spent on @rq, which may be another CPU's. Its
 * history ends at the last switch, so the turn of the running task is noted
 * first.
 */
static noinline void ifs_suspend_wait(struct rq *rq, struct task_struct *p)
{
	struct task_struct *curr = rcu_dereference_sched(rq->curr);
	u64 now = max(rq->clock, p->ifs.queued);

	if (ifs_blame_active())
		ifs_blame_note_ran(cpu_of(rq), curr, now);
	p->ifs.throttled += ifs_leave_queue(rq, p, ifs_task_group(p), now);
	p->ifs.queued = now;
}

/* A waiting task is dequeued only to move, or to change its group or class. */
void __cgroup_ifs_dequeue(struct rq *rq, struct task_struct *p)
{
	if (unlikely(p->ifs.state == IFS_TASK_WAITING))
		ifs_suspend_wait(rq, p);
}

/* @prev's turn is noted first, since the wait of @next is split along it. */
void __cgroup_ifs_switch(struct rq *rq, struct task_struct *prev,
			 struct task_struct *next)
{
	/* After a wake-up that preempts, rq->clock still shows that wake-up. */
	u64 now = sched_clock_cpu(cpu_of(rq));

	if (IS_ENABLED(CONFIG_CGROUP_IFS_SMT) && sched_smt_active())
		ifs_smt_switch(rq, prev, next, now);
	if (ifs_blame_active())
		ifs_blame_note_ran(cpu_of(rq), prev, now);

	if (!task_on_rq_queued(prev) || prev->se.sched_delayed) {
		prev->ifs.state = IFS_TASK_SLEEPING;
		prev->ifs.since = now;
	} else if (prev != rq->idle) {
		ifs_begin_wait(prev, now, now);
	}

	if (next->ifs.state == IFS_TASK_WAITING)
		ifs_end_wait(rq, next, now);
}
