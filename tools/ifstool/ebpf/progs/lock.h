/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * spinlock, mutex and rwsem. A spin stays on its CPU, so its state does too;
 * the others may sleep. The spinlock path uses no map that has a lock.
 */
#ifndef EBPF_PROGS_LOCK_H
#define EBPF_PROGS_LOCK_H

#include "ebpf/progs/blame.h"

static __always_inline __u64 interrupts_ns(struct cpu_state *cpu)
{
	return cpu->hardirq_ns + cpu->softirq_ns;
}

/* A spin in an interrupt is the interrupt's; one in an rwlock is the rwlock's. */
static __always_inline void spin_begin(__u64 lock)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	if (!cpu || cpu->irq_depth || cpu->softirq_start_ns ||
	    (cpu->spin_lock && cpu->spin_lock != lock))
		return;
	cpu->spin_lock = lock;
	cpu->spin_base_ns = interrupts_ns(cpu);
	cpu->spin_start_ns = bpf_ktime_get_ns();
}

static __always_inline void spin_end(struct cpu_state *cpu, __u32 cpu_nr,
				     __u32 route)
{
	__u64 ns = elapsed(interrupts_ns(cpu) - cpu->spin_base_ns,
			   bpf_ktime_get_ns() - cpu->spin_start_ns);
	struct tracer_row *row = route_row(route, cpu_nr);

	cpu->spin_lock = 0;
	if (row && ns)
		record(row, route, TRACER_SPINLOCK, ns);
}

/* The task that holds a sleeping lock, or NULL if no single one is known. */
static __always_inline struct task_struct *lock_holder(void *lock, __u32 flags)
{
	struct rt_mutex_base *rt_mutex = lock;
	struct rw_semaphore *rwsem = lock;
	struct mutex *mutex = lock;
	unsigned long word = 0;

	if (flags & LCB_F_MUTEX) {
		if (bpf_core_field_exists(mutex->owner))
			bpf_core_read(&word, sizeof(word), &mutex->owner);
	} else if (flags == LCB_F_RT) {
		if (bpf_core_field_exists(rt_mutex->owner))
			bpf_core_read(&word, sizeof(word), &rt_mutex->owner);
	} else if (!(flags & (LCB_F_PERCPU | LCB_F_RT))) {
		if (bpf_core_field_exists(rwsem->owner))
			bpf_core_read(&word, sizeof(word), &rwsem->owner);
		if (word & RWSEM_READER_OWNED)
			return NULL;
	}
	return (struct task_struct *)(word & ~OWNER_FLAGS);
}

/* A mutex announces each change between spinning and sleeping: one wait. */
static __always_inline void wait_begin(__u32 pid, __u64 lock, __u32 flags)
{
	struct task_state *state = task_state(pid, true);
	bool is_mutex = (flags & LCB_F_MUTEX) || flags == LCB_F_RT;

	if (!state)
		return;
	if (state->lock != lock || !(flags & LCB_F_MUTEX)) {
		state->lock = lock;
		state->lock_cat = is_mutex ? TRACER_MUTEX : TRACER_RWSEM;
		state->lock_owner = 0;
		state->lock_start_ns = bpf_ktime_get_ns();
	}
	if (blame_armed && !state->lock_owner)
		state->lock_owner =
			other_task_note(lock_holder((void *)lock, flags));
}

SEC("raw_tp/contention_begin")
int ifs_lock_begin(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 lock = ctx->args[0], flags = ctx->args[1];
	__u32 route;

	/* Semaphores have no flags. Most of them signal rather than lock. */
	if (!flags)
		return 0;
	route = task_route_unlocked(task);
	if (!route)
		return 0;
	if ((flags & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN)
		spin_begin(lock);
	else
		wait_begin(task->pid, lock, flags);
	return 0;
}

SEC("raw_tp/contention_end")
int ifs_lock_end(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 route = task_route_unlocked(task);
	__u32 cpu_nr = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(cpu_nr);
	struct task_state *state;
	__u64 ns;

	if (cpu && cpu->spin_lock == ctx->args[0]) {
		if (route)
			spin_end(cpu, cpu_nr, route);
		return 0;
	}
	/* Even if it is no longer watched, its wait must not stay open. */
	state = task->pid ? task_state(task->pid, false) : NULL;
	if (!state || state->lock != ctx->args[0])
		return 0;
	state->lock = 0;
	if (!route)
		return 0;
	ns = bpf_ktime_get_ns() - state->lock_start_ns;
	if (state->lock_cat == TRACER_MUTEX)
		record_blamed(route, cpu_nr, TRACER_MUTEX, ns,
			      state->lock_owner);
	else
		record_blamed(route, cpu_nr, TRACER_RWSEM, ns,
			      state->lock_owner);
	return 0;
}

#endif
