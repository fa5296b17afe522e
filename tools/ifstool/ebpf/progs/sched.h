/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * rundelay, throttle, wakelat and sleep, all recorded when the task that waited
 * gets a CPU. A wake-up and a switch each read CLOCK_MONOTONIC once. The run
 * queue's clock would be cheaper, but after a wake-up that preempts it still
 * shows that wake-up.
 */
#ifndef EBPF_PROGS_SCHED_H
#define EBPF_PROGS_SCHED_H

#include "ebpf/progs/blame.h"
#include "ebpf/progs/smt.h"
#include "ebpf/progs/throttle.h"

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
 * Also runs for a task that has yet to leave its CPU, and perhaps never will.
 * The stamp counts only if it does then sleep, as no later wake-up has come.
 */
static __always_inline void task_wake(struct task_struct *task)
{
	struct task_state *state;

	if (!task_route(task))
		return;
	state = task_state(task->pid, true);
	if (!state || state->phase == TASK_PREEMPTED)
		return;
	throttle_start(state, task);
	state->moves = 0;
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

static __always_inline void task_leave(struct task_struct *task, __u64 now_ns)
{
	struct task_state *state = task_state(task->pid, true);

	if (!state)
		return;
	state->switches = switches_of(task);
	state->left_ns = now_ns;
	if (!ON_RQ(task) || is_delayed(task)) {
		state->phase = TASK_ASLEEP;
		return;
	}
	state->phase = TASK_PREEMPTED;
	state->moves = 0;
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

/* Records the wake-up and any sleep before it. Returns the wait after it. */
static __always_inline __u64 record_wakeup(const struct arrival *a, bool slept)
{
	__u64 woken_ns = a->state->woken_ns, wait_ns;

	/* A waker on another CPU can catch a task before it has left its own. */
	if (slept && woken_ns > a->state->left_ns)
		record(a->row, a->route, TRACER_SLEEP,
		       woken_ns - a->state->left_ns);
	else if (slept)
		woken_ns = a->state->left_ns;
	wait_ns = elapsed(woken_ns, a->now_ns);
	if (wait_ns)
		record(a->row, a->route, TRACER_WAKELAT, wait_ns);
	return wait_ns;
}

static __always_inline void record_wait(const struct arrival *a, __u64 ns)
{
	__u64 throttle_ns = throttle_end(a->state, a->task, ns), weight_ns;

	if (unlikely(throttle_ns))
		record(a->row, a->route, TRACER_THROTTLE, throttle_ns);
	ns -= throttle_ns;
	if (!ns)
		return;
	record(a->row, a->route, TRACER_RUNDELAY, ns);
	/* Unless the wait began throttled, when its rundelay was is not known. */
	if (!blame_armed || (throttle_ns && !a->state->throttle_open))
		return;
	weight_ns = blame_weight(a->row, TRACER_RUNDELAY, ns);
	if (unlikely(weight_ns))
		blame_wait(a->route, (__u64)a->cpu << 32 | (__u32)a->task->pid,
			   a->now_ns, ns, weight_ns);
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
	__u32 prev_route = prev_id ? route_of(prev, prev_id) : 0;
	struct rq *rq = next->se.cfs_rq->rq;
	struct arrival a = { .task = next, .cpu = rq->cpu };
	struct cpu_state *cpu;

	a.route = next_id ? route_of(next, next_id) : 0;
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
	if (blame_armed)
		ring_add(cpu, task_who(prev, prev_id), a.now_ns);
	if (use_smt)
		smt_settle(a.cpu, rq->clock, prev_route, a.route, next_id);
	if (unlikely(prev->__state == TASK_DEAD))
		task_forget(prev->pid);
	else if (prev_route)
		task_leave(prev, a.now_ns);
	if (a.route)
		task_arrive(&a);
	return 0;
}

#endif
