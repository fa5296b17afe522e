/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * rundelay, throttle, wakelat and sleep, all recorded when the task that waited
 * gets a CPU. A wake-up and a switch each read CLOCK_MONOTONIC once. The run
 * queue's clock would be cheaper, but after a wake-up that preempts it still
 * shows that wake-up. settle.h pays for long waits before they end.
 */
#ifndef BPF_PROGS_SCHED_H
#define BPF_PROGS_SCHED_H

#include "bpf_progs/behalf.h"
#include "bpf_progs/smt.h"
#include "bpf_progs/stall.h"
#include "bpf_progs/throttle.h"

/* The field's width differs between kernels. */
#define ON_RQ(task) BPF_CORE_READ_BITFIELD(task, on_rq)

/* Since Linux 6.12 a task can stay on the run queue while it sleeps. */
static __always_inline bool is_delayed(struct task_struct *task)
{
	return bpf_core_field_exists(task->se.sched_delayed) &&
	       task->se.sched_delayed;
}

static __always_inline __u32 switches_of(struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

/*
 * The budget of its own that keeps a real-time or deadline task waiting, or 0.
 */
static __always_inline __u8 budget_spent(struct task_struct *task,
					 bool gave_way)
{
	if (task->prio < 0 && BPF_CORE_READ_BITFIELD(task, dl.dl_yielded))
		return TRACER_YIELDED;
	if (task->prio < 0)
		return BPF_CORE_READ_BITFIELD(task, dl.dl_throttled) ?
			       TRACER_DEADLINE :
			       0;
	if (bpf_core_field_exists(task->rt.rt_rq) &&
	    task->rt.rt_rq->rt_throttled)
		return TRACER_REALTIME;
	return gave_way ? TRACER_REALTIME : 0;
}

/*
 * A wake-up that is asked for by another cgroup is a call, in both directions.
 * One that ends a wait for a lock comes from its holder.
 */
static __always_inline void note_waker(struct task_struct *task, __u32 route,
				       struct task_state *state)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	__u64 who = cpu ? asker(cpu) : 0, woken = cgroup_id(task), *cached;

	if (state && state->lock_vague && who && !cpu->softirq_start_ns) {
		state->lock_owner = who | WHO_INFERRED;
		if (want_details)
			state->lock_process =
				process_of(bpf_get_current_task_btf());
	}
	if (!who || WHO_ID(who) == woken || task->flags & PF_KTHREAD ||
	    (state && state->lock))
		return;
	if (route)
		blame_add(route, TRACER_CALLS, who, CALL_STRIDE, 0);
	cached = route_cached(WHO_ID(who));
	if (cached && (__u32)*cached && *cached >> 32 == route_tag(WHO_ID(who)))
		blame_add(*cached, TRACER_CALLS, WHO(TRACER_CGROUP, woken),
			  CALL_STRIDE, 0);
}

/* Irregular, or wakers that take turns could hide each other. */
static __always_inline bool is_sampled_call(struct task_struct *task)
{
	return (__u32)task->nvcsw * 0x9e3779b1U < ~0U / CALL_STRIDE;
}

/*
 * Also runs for a task that has yet to leave its CPU, and perhaps never will.
 * The stamp counts only if it does then sleep, as no later wake-up has come.
 */
static __always_inline void task_wake(struct task_struct *task)
{
	__u32 route = task_route(task);
	struct task_state *state = route ? task_state(task->pid, true) : NULL;
	struct vote *vote = wakes_show_receivers &&
					    !(task->flags & PF_KTHREAD) ?
				    receiver_vote() :
				    NULL;

	if (vote)
		vote->who = WHO(TRACER_CGROUP, cgroup_id(task));
	if (blame_armed &&
	    (is_sampled_call(task) || (state && state->lock_vague)))
		note_waker(task, route, state);
	if (!state || state->phase == TASK_PREEMPTED)
		return;
	if (unlikely(state->sleep_kind))
		stall_woken(task->pid);
	else if (unlikely(is_completing()))
		state->stall |= STALL_SUBMITTED;
	throttle_start(state, task);
	state->moves = 0;
	state->held = unlikely(task->prio < MAX_RT_PRIO) ?
			      budget_spent(task, false) :
			      0;
	state->task = (__u64)task;
	state->woken_ns = bpf_ktime_get_ns();
}

SEC("tp_btf/sched_waking")
int ifs_waking(__u64 *ctx)
{
	task_wake((struct task_struct *)ctx[0]);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int ifs_wakeup_new(__u64 *ctx)
{
	task_wake((struct task_struct *)ctx[0]);
	return 0;
}

SEC("tp_btf/sched_migrate_task")
int ifs_migrate(__u64 *ctx)
{
	struct task_struct *task = (struct task_struct *)ctx[0];
	struct task_state *state;
	__u64 clock_ns = 0;

	state = task_route(task) ? task_state(task->pid, false) : NULL;
	if (!state)
		return 0;
	if (ON_RQ(task) == TASK_ON_RQ_MIGRATING && !is_delayed(task)) {
		struct rq *rq = task->se.cfs_rq->rq;

		clock_ns = rq->clock;
		state->moved_ns[1] = state->moved_ns[0];
		state->moved_ns[0] = bpf_ktime_get_ns();
		state->moved_from = rq->cpu;
		state->moves = state->moves ? 2 : 1;
		if (blame_armed)
			other_task_note(BPF_CORE_READ(rq, curr));
	}
	throttle_move(state, task, ctx[1], clock_ns);
	return 0;
}

/* Notes names, so call it only from the top of a program. */
static __always_inline void begin_sleep(struct task_state *state,
					struct task_struct *task,
					struct cpu_state *cpu, __u32 how)
{
	bool for_io = BPF_CORE_READ_BITFIELD(task, in_iowait);
	__u64 cgroup;

	state->phase = TASK_ASLEEP;
	state->sleep_kind = SLEEP_PLAIN;
	if (likely(!state->stall && !(how & TASK_UNINTERRUPTIBLE) && !for_io) ||
	    task->flags & PF_KTHREAD)
		return;
	state->task = (__u64)task;
	cgroup = stall_sleep(task->pid, how, for_io, in_memstall(task));
	limit_note(cpu, state->stall_limit, cgroup);
}

/* @ctx is that of the switch. */
static __always_inline void task_leave(__u64 *ctx, struct cpu_state *cpu,
				       __u32 route, __u64 now_ns)
{
	struct task_struct *task = (struct task_struct *)ctx[1],
			   *next = (struct task_struct *)ctx[2];
	struct task_state *state = task_state(task->pid, true);

	if (!state)
		return;
	state->switches = switches_of(task);
	state->left_ns = now_ns;
	if (unlikely(state->stall & STALL_RECLAIMING))
		reclaim_pay(route, task->pid, now_ns, false);
	if (!ON_RQ(task) || is_delayed(task)) {
		begin_sleep(state, task, cpu, ctx[3]);
		return;
	}
	state->phase = TASK_PREEMPTED;
	state->moves = 0;
	state->held = unlikely(task->prio < MAX_RT_PRIO) ?
			      budget_spent(task, next->prio >= MAX_RT_PRIO) :
			      0;
	state->task = (__u64)task;
	throttle_start(state, task);
}

struct arrival {
	struct task_struct *task;
	struct task_state *state;
	struct tracer_row *row;
	__u64 now_ns;
	__u32 route;
	__u32 cpu;
};

/* Records any sleep before the wake-up. Returns the wait after it. */
static __always_inline __u64 record_wakeup(const struct arrival *a, bool slept)
{
	__u64 woken_ns = a->state->woken_ns;

	/*
	 * A waker on another CPU can catch a task before it has left its own.
	 */
	if (slept && woken_ns > a->state->left_ns)
		record(a->row, a->route, TRACER_SLEEP,
		       woken_ns - a->state->left_ns);
	else if (slept)
		woken_ns = a->state->left_ns;
	return elapsed(woken_ns, a->now_ns);
}

/*
 * Records what is unpaid of a wait of @ns, by the word that was in paid_ns.
 * Returns the run delay in that, and leaves its throttle in *@throttle_ns.
 */
static __always_inline __u64 record_unpaid(const struct task_state *state,
					   __u32 route, __u64 word,
					   __u64 now_ns, __u64 ns,
					   __u64 *throttle_ns, bool ended)
{
	__u64 paid_ns = elapsed(now_ns - ns, word),
	      rundelay_ns = ns - *throttle_ns;
	__u64 paid_throttle_ns = paid_ns ? state->paid_throttle_ns[word & 1] :
					   0;

	if (state->phase != TASK_PREEMPTED)
		record_rest(route, TRACER_WAKELAT, ns, paid_ns, ended);
	paid_ns = elapsed(paid_throttle_ns, paid_ns);
	record_rest(route, TRACER_THROTTLE, *throttle_ns, paid_throttle_ns,
		    ended);
	record_rest(route, TRACER_RUNDELAY, rundelay_ns, paid_ns, ended);
	*throttle_ns = elapsed(paid_throttle_ns, *throttle_ns);
	return elapsed(paid_ns, rundelay_ns);
}

static __always_inline void record_wait(const struct arrival *a, __u64 ns)
{
	__u64 throttle_ns = throttle_end(a->state, a->task, ns), weight_ns;
	__u32 route = a->route;

	if (unlikely(throttle_ns || ns >= SETTLE_AGE_NS / 2)) {
		__u64 word =
			__sync_lock_test_and_set(&a->state->paid_ns, a->now_ns);

		ns = record_unpaid(a->state, route, word, a->now_ns, ns,
				   &throttle_ns, true);
		if (want_details)
			detail_thread(route | BACKGROUND(a->task, READ_DIRECT),
				      a->state->task, throttle_ns);
		/*
		 * Unless it began throttled, when its rundelay was is not
		 * known.
		 */
		if (!ns || (throttle_ns && !a->state->throttle_open))
			return;
	} else if (a->state->phase != TASK_PREEMPTED) {
		record_woken(a->row, route, ns);
	} else {
		record(a->row, route, TRACER_RUNDELAY, ns);
	}
	weight_ns = blame_armed ? blame_weight(a->row, TRACER_RUNDELAY, ns) : 0;
	if (likely(!weight_ns))
		return;
	route |= BACKGROUND(a->task, READ_DIRECT);
	if (want_details)
		detail_thread(route, a->state->task, weight_ns);
	blame_wait(route, (__u64)a->cpu << 32 | (__u32)a->task->pid, a->now_ns,
		   ns, weight_ns);
}

static __always_inline void task_arrive(struct arrival *a)
{
	struct task_state *state = task_state(a->task->pid, false);
	__u64 wait_ns = 0;
	bool seen_leaving;

	a->state = state;
	a->row = route_row(a->route, a->cpu);
	if (!state || !a->row)
		return;
	/* If not, it has run since then in a cgroup that is not watched. */
	seen_leaving = state->switches == switches_of(a->task);
	if (state->phase == TASK_PREEMPTED) {
		if (seen_leaving)
			wait_ns = elapsed(state->left_ns, a->now_ns);
	} else if (state->woken_ns) {
		wait_ns = record_wakeup(a, state->phase == TASK_ASLEEP &&
						   seen_leaving);
	}
	if (wait_ns)
		record_wait(a, wait_ns);
	if (unlikely(state->sleep_kind || state->stall & STALL_RECLAIMING))
		stall_arrive(a->route, a->task->pid, a->now_ns,
			     state->phase == TASK_ASLEEP && seen_leaving);
	state->phase = TASK_ON_CPU;
	state->woken_ns = 0;
}

SEC("tp_btf/sched_switch")
int ifs_switch(__u64 *ctx)
{
	struct task_struct *prev = (struct task_struct *)ctx[1];
	struct task_struct *next = (struct task_struct *)ctx[2];
	__u64 prev_id = prev->pid ? cgroup_id(prev) : 0;
	__u64 next_id = next->pid ? cgroup_id(next) : 0;
	__u32 prev_route = prev_id ? victim_route(prev, prev_id) : 0;
	struct rq *rq = next->se.cfs_rq->rq;
	struct arrival a = { .task = next, .cpu = rq->cpu };
	struct cpu_state *cpu;

	a.route = next_id ? victim_route(next, next_id) : 0;
	if (blame_armed || prev_route || a.route)
		a.now_ns = bpf_ktime_get_ns();
	cpu = cpu_state(a.cpu);
	if (!cpu)
		return 0;
	cpu->rq = (__u64)rq;
	/* Nothing is open across a switch, unless its end was missed. */
	cpu->irq_depth = 0;
	cpu->softirq_start_ns = 0;
	cpu->spin_lock = 0;
	cpu->completing = 0;
	if (blame_armed) {
		__u64 start_ns = cpu->history[cpu->last_stint % HISTORY].end_ns;

		ring_add(cpu, task_who(prev, prev_id), a.now_ns);
		if (want_details && prev_id)
			ring_name(a.cpu, bpf_get_current_task(), start_ns);
		if (io_by_tasks &&
		    (ctx[3] & TASK_UNINTERRUPTIBLE || !(prev->nvcsw % 64)) &&
		    !(prev->flags & PF_KTHREAD))
			note_io_user(bpf_get_current_task(),
				     WHO(TRACER_CGROUP, prev_id));
	}
	if (use_smt)
		smt_settle(a.cpu, rq->clock, prev_route, a.route, next_id);
	if (unlikely(prev->__state == TASK_DEAD))
		task_forget(prev->pid);
	else if (prev_route)
		task_leave(ctx, cpu, prev_route, a.now_ns);
	if (a.route)
		task_arrive(&a);
	return 0;
}

#endif
