/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much of a wait was spent under a CPU quota. Each cfs_rq keeps a clock
 * that runs while it or an ancestor is throttled: its growth over the wait is
 * the answer. Before Linux 6.6 the only such clock is load tracking's, which
 * runs slow on a busy CPU that is below its top frequency.
 */
#ifndef BPF_PROGS_THROTTLE_H
#define BPF_PROGS_THROTTLE_H

#include "bpf_progs/state.h"

#define HAS_THROTTLE(cfs_rq) bpf_core_field_exists((cfs_rq)->throttle_count)
#define HAS_SELF_CLOCK(cfs_rq) \
	bpf_core_field_exists((cfs_rq)->throttled_clock_self)

/*
 * A reading of that clock. While the queue is throttled (@open), the run
 * queue's clock is still to be added. A waker cannot do that: the clock of an
 * idle CPU is stale, so it is added when the start of the wait is known.
 */
struct throttle_reading {
	__u64 ns;
	bool open;
};

#define THROTTLE_READ(cfs_rq, read)                                          \
	({                                                                   \
		struct throttle_reading r = {};                              \
		__u64 since = 0;                                             \
		if (HAS_SELF_CLOCK(cfs_rq)) {                                \
			r.ns = read(cfs_rq, throttled_clock_self_time);      \
			since = read(cfs_rq, throttled_clock_self);          \
			r.open = since;                                      \
		} else if (HAS_THROTTLE(cfs_rq)) {                           \
			r.ns = read(cfs_rq, throttled_clock_pelt_time);      \
			r.open = read(cfs_rq, throttle_count);               \
			if (r.open)                                          \
				since = read(cfs_rq, throttled_clock_pelt) + \
					pelt_lag(read(cfs_rq, rq));          \
		}                                                            \
		r.ns -= since;                                               \
		r;                                                           \
	})

/* How far load tracking's clock is behind the run queue's. */
static __always_inline __u64 pelt_lag(struct rq *rq)
{
	return BPF_CORE_READ(rq, clock) - BPF_CORE_READ(rq, clock_pelt) +
	       BPF_CORE_READ(rq, lost_idle_time);
}

/*
 * Newer kernels let a task run on until it returns to user space, and stop it
 * there. One that was not stopped waits for the CPU alone.
 */
static __always_inline bool escapes_quota(struct task_struct *task)
{
	return bpf_core_field_exists(task->throttled) && !task->throttled;
}

static __always_inline void throttle_start(struct task_state *state,
					   struct task_struct *task)
{
	struct throttle_reading now;
	struct cfs_rq *cfs_rq;

	if (escapes_quota(task)) {
		state->throttle_queue = 0;
		return;
	}
	cfs_rq = task->se.cfs_rq;
	now = THROTTLE_READ(cfs_rq, READ_DIRECT);
	state->throttle_base_ns = now.ns;
	state->throttle_open = now.open;
	state->throttle_queue = (__u64)cfs_rq;
}

/* How much of a wait of @ns was throttled, by a reading at @clock_ns. */
static __always_inline __u64 throttled_part(const struct task_state *state,
					    struct throttle_reading now,
					    __u64 clock_ns, __u64 ns)
{
	__u64 base_ns = state->throttle_base_ns;

	if (now.open)
		now.ns += clock_ns;
	if (state->throttle_open)
		base_ns += clock_ns - ns;
	return smaller(elapsed(base_ns, now.ns), ns);
}

/* The throttled part of the wait of @ns that has just ended. */
static __always_inline __u64 throttle_end(struct task_state *state,
					  struct task_struct *task, __u64 ns)
{
	struct cfs_rq *cfs_rq;

	if (!state->throttle_queue)
		return 0;
	cfs_rq = task->se.cfs_rq;
	ns = throttled_part(state, THROTTLE_READ(cfs_rq, READ_DIRECT),
			    cfs_rq->rq->clock, ns);
	/* Another queue: the task changed cgroup while it waited. */
	if (likely(!ns) || state->throttle_queue != (__u64)cfs_rq ||
	    task->prio < MAX_RT_PRIO)
		return 0;
	return ns;
}

/* The cfs_rq that the task group of @from has on @cpu_nr, or NULL. */
static __always_inline struct cfs_rq *queue_on(struct cfs_rq *from,
					       __u32 cpu_nr)
{
	struct cfs_rq **queues = BPF_CORE_READ(from, tg, cfs_rq);
	struct rq *rq = BPF_CORE_READ(from, rq);
	struct cpu_state *cpu;

	if (word_at(queues + BPF_CORE_READ(rq, cpu)) == (__u64)from)
		return (struct cfs_rq *)word_at(queues + cpu_nr);
	/* Not an array, so per-CPU data: as far apart as the run queues. */
	cpu = cpu_state(cpu_nr);
	if (!cpu || !cpu->rq)
		return NULL;
	return (struct cfs_rq *)((__u64)from + cpu->rq - (__u64)rq);
}

/*
 * Carries the reading over to the queue on the task's new CPU. @now_ns is the
 * run queue's clock, or 0 if the task moves as it wakes.
 */
static __always_inline void throttle_move(struct task_state *state,
					  struct task_struct *task, __u32 cpu,
					  __u64 now_ns)
{
	struct cfs_rq *from = task->se.cfs_rq, *to;
	struct throttle_reading old, new;

	if (!HAS_THROTTLE(from) || !state->throttle_queue)
		return;
	/* Before 6.6 this field missed the quotas of ancestors. */
	if (HAS_SELF_CLOCK(from) &&
	    from->tg->cfs_bandwidth.hierarchical_quota == RUNTIME_INF)
		return;
	old = THROTTLE_READ(from, READ_DIRECT);
	to = queue_on(BPF_CORE_READ(task, se.cfs_rq), cpu);
	if (!to)
		return;
	new = THROTTLE_READ(to, BPF_CORE_READ);
	if (now_ns) {
		state->throttle_base_ns += new.ns + (new.open ? now_ns : 0);
		state->throttle_base_ns -= old.ns + (old.open ? now_ns : 0);
	} else {
		state->throttle_base_ns = new.ns;
		state->throttle_open = new.open;
	}
	state->throttle_queue = (__u64)to;
}

#endif
