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
 * rundelay. A wait is paid for up to the moment at which it leaves a run queue,
 * and in instalments while it stays long on one: see ifs_settle.c.
 *
 * Locking
 *
 * A task's state is under the lock of the run queue that it is on, as are the
 * throttle clock, the CPU's history and the list of waiters. A task is on that
 * list exactly while it is WAITING and queued. A migration may drop one lock
 * before it takes the other, but the task is on neither queue meanwhile, and
 * the scheduler orders the two critical sections.
 *
 * The only writes outside that lock are a remote waker's, to @woken and to
 * @resource.woken_by. The waker
 * holds p->pi_lock and has seen the task leave its queue. The task may still be
 * on its CPU, so the switch-out must touch neither, and the enqueue must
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
static void ifs_blame_queue(struct rq *rq, struct task_struct *p, u64 throttled,
			    u64 now)
{
	struct ifs_group *group = ifs_task_group(p);
	u64 from = p->ifs.paid;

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
			ifs_blame_wait(p, group, cpu_of(rq), from, start);
		from = end;
	}
#endif
	ifs_blame_wait(p, group, cpu_of(rq), from, now);
}

/* Pays for a wait from where it was last paid. The history must reach @now. */
static noinline void ifs_pay_wait(struct rq *rq, struct task_struct *p, u64 now,
				  bool ended)
{
	u64 clock = ifs_throttle_clock(p, now),
	    ns = ifs_elapsed(p->ifs.paid, now);
	u64 throttled = min(ifs_elapsed(p->ifs.throttle_base, clock), ns);
	u64 length = p->ifs.paid + ns - p->ifs.since;
	struct ifs_group *group = ifs_task_group(p);

	if (ifs_group_blamed(group))
		ifs_blame_queue(rq, p, throttled, now);
	p->ifs.paid += ns;
	p->ifs.throttled += throttled;
	p->ifs.throttle_base = clock;
	if (p->ifs.woken)
		ifs_pay(p, group, IFS_WAKELAT, ns, length, ended);
	if (p->ifs.throttled)
		ifs_pay(p, group, IFS_THROTTLE, throttled, p->ifs.throttled,
			ended);
	ifs_pay(p, group, IFS_RUNDELAY, ns - throttled,
		length - p->ifs.throttled, ended);
}

/*
 * The budget of its own that keeps a real-time or deadline task waiting, or 0.
 * One that is switched out for a normal task, @next, has run into the time that
 * the kernel keeps for those.
 */
static noinline u8 ifs_budget_spent(struct task_struct *p,
				    struct task_struct *next)
{
	if (dl_task(p) && p->dl.dl_yielded)
		return IFS_BUDGET_YIELDED;
	if (dl_task(p))
		return p->dl.dl_throttled ? IFS_BUDGET_DEADLINE : 0;
#ifdef CONFIG_RT_GROUP_SCHED
	if (p->rt.rt_rq->rt_throttled)
		return IFS_BUDGET_REALTIME;
#endif
	return next && !rt_or_dl_task(next) && !ifs_task_is_idle(next) ?
		       IFS_BUDGET_REALTIME :
		       0;
}

static __always_inline void ifs_begin_wait(struct rq *rq, struct task_struct *p,
					   struct task_struct *next, u64 since,
					   u64 now)
{
	p->ifs.state = IFS_TASK_WAITING;
	p->ifs.held = unlikely(rt_or_dl_task(p)) ? ifs_budget_spent(p, next) :
						   0;
	p->ifs.since = since;
	p->ifs.paid = since;
	p->ifs.throttled = 0;
	p->ifs.throttle_base = ifs_throttle_clock(p, now);
	list_add_tail(&p->ifs.node, &rq->ifs.waiters);
}

static __always_inline void ifs_end_wait(struct rq *rq, struct task_struct *p,
					 u64 now)
{
	struct ifs_group *group = ifs_task_group(p);
	u64 since = p->ifs.since, ns = ifs_elapsed(since, now);

	p->ifs.state = IFS_TASK_RUNNING;
	__list_del_entry(&p->ifs.node);
	if (unlikely(p->ifs.paid != since ||
		     p->ifs.throttle_base != ifs_throttle_clock(p, now))) {
		ifs_pay_wait(rq, p, now, true);
	} else {
		if (ifs_group_blamed(group))
			ifs_blame_wait(p, group, cpu_of(rq), since, now);
		if (p->ifs.woken)
			ifs_record(p, group, IFS_WAKELAT, ns);
		ifs_record(p, group, IFS_RUNDELAY, ns);
	}
	p->ifs.woken = 0;
}

void __init __cgroup_ifs_rq_init(struct rq *rq)
{
	INIT_LIST_HEAD(&rq->ifs.waiters);
	INIT_LIST_HEAD(&rq->ifs.stalls.list);
	raw_spin_lock_init(&rq->ifs.stalls.lock);
}

void __cgroup_ifs_fork(struct task_struct *p)
{
	p->ifs = (struct ifs_task){ .state = IFS_TASK_NEW };
}

/* The wait starts now, though another CPU has yet to enqueue @p. */
void __cgroup_ifs_wake_remote(struct task_struct *p, u64 now)
{
	p->ifs.woken = now;
	p->ifs.resource.woken_by = ifs_completing();
	ifs_note_waker(p);
}

/* Runs after the scheduling class, which may start the throttle clock. */
void __cgroup_ifs_enqueue(struct rq *rq, struct task_struct *p)
{
	u64 now = rq->clock, woken = now;
	u8 state = p->ifs.state;
	u64 since = p->ifs.since;

	if (unlikely(state == IFS_TASK_WAITING)) {
		p->ifs.held = rt_or_dl_task(p) ? ifs_budget_spent(p, NULL) : 0;
		p->ifs.throttle_base = ifs_throttle_clock(p, now);
		list_add_tail(&p->ifs.node, &rq->ifs.waiters);
		return;
	}
	if (unlikely(state == IFS_TASK_RUNNING || p->se.sched_delayed))
		return;

	/* A remote waker can catch a task before it has left its CPU. */
	if (p->ifs.woken)
		woken = max(p->ifs.woken, since);
	else if (likely(state == IFS_TASK_SLEEPING))
		ifs_note_waker(p);
	woken = ifs_resource_wake(p, p->ifs.woken, woken);
	p->ifs.woken = woken;
	ifs_begin_wait(rq, p, NULL, woken, now);
	if (likely(state == IFS_TASK_SLEEPING))
		ifs_record(p, ifs_task_group(p), IFS_SLEEP,
			   ifs_elapsed(since, woken));
}

/*
 * Pays for a wait on @rq, which may be another CPU's. Its history ends at the
 * last switch, so the turn of the running task is noted first.
 */
static noinline void ifs_pay_instalment(struct rq *rq, struct task_struct *p,
					u64 now)
{
	now = max(now, p->ifs.paid);
	if (ifs_blame_active())
		ifs_history_note(cpu_of(rq), rcu_dereference_sched(rq->curr),
				 now);
	ifs_pay_wait(rq, p, now, false);
}

/* Needs the run queue lock, or else RCU and is then only a hint. */
static struct task_struct *ifs_first_due(struct rq *rq, u64 before)
{
	struct task_struct *p = list_first_entry_or_null(
		&rq->ifs.waiters, struct task_struct, ifs.node);

	/* Without the lock, the wait may be ending. */
	return p && ifs_elapsed(data_race(p->ifs.paid), before) ? p : NULL;
}

/*
 * Pays for a few waits that are unpaid since @before. False if there was none.
 */
bool ifs_waiters_settle(struct rq *rq, u64 before)
{
	unsigned int left = IFS_SETTLE_BATCH;
	struct task_struct *p;
	bool paid = false;
	u64 now;

	scoped_guard(rcu) {
		if (!ifs_first_due(rq, before))
			return false;
	}
	raw_spin_rq_lock_irq(rq);
	now = sched_clock_cpu(cpu_of(rq));
	/* That CPU's clock may be behind ours, and the loop must still end. */
	before = min(before, now);
	while (left-- && (p = ifs_first_due(rq, before)) &&
	       (!paid || ifs_blame_has_room())) {
		ifs_pay_instalment(rq, p, now);
		list_move_tail(&p->ifs.node, &rq->ifs.waiters);
		paid = true;
	}
	raw_spin_rq_unlock_irq(rq);
	return paid;
}

/* A waiting task is dequeued only to move, or to change its group or class. */
void __cgroup_ifs_dequeue(struct rq *rq, struct task_struct *p)
{
	if (unlikely(p->ifs.state == IFS_TASK_WAITING)) {
		ifs_pay_instalment(rq, p, rq->clock);
		__list_del_entry(&p->ifs.node);
	}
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
		ifs_history_note(cpu_of(rq), prev, now);
	if (unlikely(prev->ifs.stall.start))
		ifs_stall_leave_cpu(&rq->ifs.stalls, prev);

	if (!task_on_rq_queued(prev) || prev->se.sched_delayed) {
		prev->ifs.state = IFS_TASK_SLEEPING;
		prev->ifs.since = now;
		ifs_resource_leave_cpu(&rq->ifs.stalls, prev, true, now);
	} else if (prev != rq->idle) {
		ifs_begin_wait(rq, prev, next, now, now);
		ifs_resource_leave_cpu(&rq->ifs.stalls, prev, false, now);
	}

	if (next->ifs.state == IFS_TASK_WAITING)
		ifs_end_wait(rq, next, now);
	ifs_resource_arrive(next);
}
