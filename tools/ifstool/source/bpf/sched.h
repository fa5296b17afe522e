/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * rundelay, throttle, wakelat and sleep, all recorded when the task that waited
 * gets a CPU. Only wakelat reads a clock: the others use the run queue's, which
 * the scheduler has just updated, and its note of when the task was queued.
 */
#ifndef IFS_SOURCE_BPF_SCHED_H
#define IFS_SOURCE_BPF_SCHED_H

#include "source/bpf/blame.h"
#include "source/bpf/smt.h"
#include "source/bpf/throttle.h"

#define HAS_SCHED_INFO(task) bpf_core_field_exists((task)->sched_info)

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
	if (HAS_SCHED_INFO(task))
		state->run_delay_ns = task->sched_info.run_delay;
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
	__u64 now_ns = 0;

	state = task_route(task) ? task_state(task->pid, false) : NULL;
	if (!state)
		return 0;
	if (ON_RQ(task) == TASK_ON_RQ_MIGRATING && !is_delayed(task)) {
		struct rq *rq = task->se.cfs_rq->rq;

		now_ns = rq->clock;
		state->moved_ns[1] = state->moved_ns[0];
		state->moved_ns[0] = now_ns;
		state->moved_from = rq->cpu;
		state->moves = state->moves ? 2 : 1;
	}
	throttle_move(state, task, ctx[1], now_ns);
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

/*
 * How long a woken task has been queued, over all the CPUs that it visited.
 * The scheduler's sum can include sleep that was spent on a run queue, which
 * the time since the wake-up (@wakelat_ns) cuts off.
 */
static __always_inline __u64 queued_ns(struct task_state *state,
				       struct task_struct *task, __u64 now_ns,
				       __u64 wakelat_ns)
{
	__u64 since_ns, ns;

	if (!HAS_SCHED_INFO(task))
		return wakelat_ns;
	since_ns = task->sched_info.last_queued;
	ns = task->sched_info.run_delay - state->run_delay_ns;
	return smaller(since_ns ? ns + now_ns - since_ns : ns, wakelat_ns);
}

struct arrival {
	struct task_struct *task;
	struct task_state *state;
	struct cfs_rq *cfs_rq;
	struct tracer_row *row;
	__u64 now_ns;
	__u32 route;
	__u32 cpu;
};

/* Records the wake-up and any sleep before it. Returns the wait after it. */
static __always_inline __u64 record_wakeup(const struct arrival *a, bool slept)
{
	__u64 wakelat_ns = elapsed(a->state->woken_ns, bpf_ktime_get_ns());
	__u64 wait_ns = queued_ns(a->state, a->task, a->now_ns, wakelat_ns);
	__u64 sleep_ns = elapsed(a->state->left_ns, a->now_ns - wait_ns);

	if (wakelat_ns)
		record(a->row, a->route, TRACER_WAKELAT, wakelat_ns);
	if (slept && sleep_ns)
		record(a->row, a->route, TRACER_SLEEP, sleep_ns);
	return wait_ns;
}

static __always_inline void record_wait(const struct arrival *a, __u64 ns)
{
	__u64 throttle_ns, weight_ns;

	throttle_ns = throttle_end(a->state, a->task, a->cfs_rq, a->now_ns, ns);
	if (unlikely(throttle_ns))
		record(a->row, a->route, TRACER_THROTTLE, throttle_ns);
	if (ns == throttle_ns)
		return;
	record(a->row, a->route, TRACER_RUNDELAY, ns - throttle_ns);
	/* Which part of a throttled wait was rundelay is not known. */
	if (!blame_armed || throttle_ns)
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
	struct arrival a = { .task = next, .cfs_rq = next->se.cfs_rq };
	struct rq *rq = a.cfs_rq->rq;
	struct cpu_state *cpu;

	a.route = next_id ? route_of(next, next_id) : 0;
	a.now_ns = rq->clock;
	a.cpu = rq->cpu;
	cpu = cpu_state(a.cpu);
	if (!cpu)
		return 0;
	cpu->rq = (__u64)rq;
	/* Nothing is open across a switch, unless its end was missed. */
	cpu->irq_depth = 0;
	cpu->softirq_start_ns = 0;
	cpu->spin_lock = 0;
	if (blame_armed) {
		history_add(cpu, task_who(prev, prev_id), a.now_ns);
		cpu->running = task_who(next, next_id);
	}
	if (use_smt)
		smt_settle(a.cpu, a.now_ns, prev_route, a.route, next_id);
	if (unlikely(prev->__state == TASK_DEAD))
		task_forget(prev->pid);
	else if (prev_route)
		task_leave(prev, a.now_ns);
	if (a.route)
		task_arrive(&a);
	return 0;
}

#endif
