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
 * task_throttle() is a clock that runs while a quota holds the task, be it kept
 * by queue or by task. What that clock gains during a wait is throttle, and the rest is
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
#include "ifs_history.h"

enum ifs_task_state {
	IFS_TASK_NEW,
	IFS_TASK_RUNNING,
	IFS_TASK_WAITING,
	IFS_TASK_SLEEPING,
};

/* How long @p has been throttled in all. Only differences mean anything. */
static __always_inline u64 ifs_throttle_clock(struct task_struct *p, u64 now)
{
	struct ifs_throttle throttle = task_throttle(p);

	return unlikely(throttle.since) ?
		       throttle.ns + ifs_elapsed(throttle.since, now) :
		       throttle.ns;
}

/* A BPF scheduler has quotas of its own, or none. Their time is in rundelay. */
bool ifs_throttle_measured(void)
{
	return !scx_switched_all();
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

	if (throttled) {
		struct ifs_throttle throttle = task_throttle(p);
		u64 start = throttle.since ?: throttle.last_start;
		u64 end = throttle.since ? now : throttle.last_end;

		if (throttled <= ifs_elapsed(start, end))
			ifs_blame_wait(p, group, cpu_of(rq), from, start);
		from = end;
	}
	ifs_blame_wait(p, group, cpu_of(rq), from, now);
}

/* Pays for a wait from where it was last paid. The history must reach @now. */
static noinline void ifs_pay_wait(struct rq *rq, struct task_struct *p, u64 now,
				  bool ended)
{
	u64 clock = ifs_throttle_clock(p, now),
	    ns = ifs_elapsed(p->ifs.paid, now);
	/* A quota holds only the fair class, though others share its queue's clock. */
	u64 throttled =
		p->sched_class != &fair_sched_class ?
			0 :
			min(ifs_elapsed(p->ifs.throttle_base, clock), ns);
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

static __always_inline u8 ifs_held(struct task_struct *p,
				   struct task_struct *next)
{
	return unlikely(rt_or_dl_task(p)) ? ifs_budget_spent(p, next) : 0;
}

static __always_inline void ifs_begin_wait(struct rq *rq, struct task_struct *p,
					   u8 held, u64 since, u64 now)
{
	p->ifs.throttle_base = ifs_throttle_clock(p, now);
	p->ifs.state = IFS_TASK_WAITING;
	p->ifs.held = held;
	p->ifs.since = since;
	p->ifs.paid = since;
	list_add_tail(&p->ifs.node, &rq->ifs.waiters);
}

static __always_inline void ifs_end_wait(struct rq *rq, struct task_struct *p,
					 u64 now)
{
	u64 since = p->ifs.since, ns = now - since;
	struct ifs_group *group;

	p->ifs.state = IFS_TASK_RUNNING;
	__list_del_entry(&p->ifs.node);
	if (unlikely((s64)ns < 0 || p->ifs.paid != since ||
		     task_throttle(p).since ||
		     task_throttle(p).ns != p->ifs.throttle_base)) {
		ifs_pay_wait(rq, p, now, true);
		p->ifs.throttled = 0;
		p->ifs.woken = 0;
		return;
	}

	group = ifs_task_group(p);
	if (ifs_group_blamed(group))
		ifs_blame_wait(p, group, cpu_of(rq), since, now);
	if (p->ifs.woken) {
		p->ifs.woken = 0;
		ifs_record(p, group, IFS_WOKEN, ns);
	} else {
		ifs_record(p, group, IFS_RUNDELAY, ns);
	}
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

static noinline void ifs_enqueue_slowly(struct rq *rq, struct task_struct *p)
{
	u64 now = rq->clock, woken = now;
	u8 state = p->ifs.state;
	u64 since = p->ifs.since;

	if (unlikely(state == IFS_TASK_WAITING)) {
		p->ifs.held = ifs_held(p, NULL);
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
	ifs_begin_wait(rq, p, ifs_held(p, NULL), woken, now);
	if (likely(state == IFS_TASK_SLEEPING))
		ifs_record(p, ifs_task_group(p), IFS_SLEEP,
			   ifs_elapsed(since, woken));
}

/*
 * Runs after the scheduling class, which may start the throttle clock. The common
 * case is a fair task that its waker enqueues, after a plain sleep.
 */
void __cgroup_ifs_enqueue(struct rq *rq, struct task_struct *p)
{
	u64 now = rq->clock, ns = now - p->ifs.since;

	if (unlikely((s64)ns < 0 || p->ifs.state != IFS_TASK_SLEEPING ||
		     p->se.sched_delayed || p->ifs.woken ||
		     p->sched_class != &fair_sched_class ||
		     ifs_resource_may_wake(p))) {
		ifs_enqueue_slowly(rq, p);
		return;
	}
	ifs_begin_wait(rq, p, 0, now, now);
	p->ifs.woken = now;
	ifs_record(p, ifs_task_group(p), IFS_SLEEP, ns);
	ifs_note_waker(p);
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
		ifs_history_note(ifs_history_of(cpu_of(rq)),
				 rcu_dereference_sched(rq->curr), now);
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
	u64 now = local_clock_noinstr();

	if (IS_ENABLED(CONFIG_CGROUP_IFS_SMT) && sched_smt_active())
		ifs_smt_switch(rq, prev, next, now);
	if (ifs_blame_active())
		ifs_history_note(raw_cpu_read(ifs_history), prev, now);
	if (unlikely(prev->ifs.stall.start | prev->ifs.spun))
		ifs_locks_leave_cpu(&rq->ifs.stalls, prev);

	if (!task_on_rq_queued(prev) || prev->se.sched_delayed) {
		prev->ifs.state = IFS_TASK_SLEEPING;
		prev->ifs.since = now;
		ifs_resource_leave_cpu(&rq->ifs.stalls, prev, true, now);
	} else if (prev != rq->idle) {
		ifs_begin_wait(rq, prev, ifs_held(prev, next), now, now);
		ifs_resource_leave_cpu(&rq->ifs.stalls, prev, false, now);
	}

	if (next->ifs.state == IFS_TASK_WAITING)
		ifs_end_wait(rq, next, now);
	ifs_resource_arrive(next);
}
