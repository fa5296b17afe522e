/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * spinlock, mutex and rwsem. A spin stays on its CPU, so its state does too;
 * the others may sleep. The spinlock path uses no map that has a lock.
 */
#ifndef BPF_PROGS_LOCK_H
#define BPF_PROGS_LOCK_H

#include "bpf_progs/blame.h"

static __always_inline __u64 interrupts_ns(struct cpu_state *cpu)
{
	return cpu->hardirq_ns + cpu->softirq_ns;
}

/*
 * A spin in an interrupt is the interrupt's; one in an rwlock is the rwlock's.
 */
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
	cpu->spin_ns += ns;
	if (row && ns)
		record(row, route, TRACER_SPINLOCK, ns);
}

/*
 * The owner word of a sleeping lock, or 0. Of the readers of an rwsem it has
 * the last to come, which may have left since.
 */
static __always_inline unsigned long lock_word(void *lock, __u32 flags)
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
	}
	return word;
}

/* Notes a name, so call it only from the top of a program. */
static __always_inline void lock_note_holder(struct task_state *state,
					     __u32 flags)
{
	unsigned long word = lock_word((void *)state->lock, flags);
	struct task_struct *holder =
		(struct task_struct *)(word & ~OWNER_FLAGS);
	bool reader = state->lock_cat == TRACER_RWSEM &&
		      word & RWSEM_READER_OWNED;

	state->lock_owner = other_task_note(holder) & ~WHO_REALTIME;
	state->lock_vague = reader || !state->lock_owner;
	if (reader && state->lock_owner)
		state->lock_owner |= WHO_INFERRED;
	if (want_details)
		state->lock_process = process_of(holder);
}

/* A mutex announces each change between spinning and sleeping: one wait. */
static __always_inline void wait_begin(struct task_struct *task, __u64 lock,
				       __u32 flags)
{
	struct task_state *state = task_state(task->pid, true);
	bool is_mutex = (flags & LCB_F_MUTEX) || flags == LCB_F_RT;

	if (!state)
		return;
	if (state->lock != lock || !(flags & LCB_F_MUTEX)) {
		state->task = (__u64)task;
		state->lock_cat = is_mutex ? TRACER_MUTEX : TRACER_RWSEM;
		state->lock_owner = 0;
		state->lock_start_ns = bpf_ktime_get_ns();
		/* Last, since it opens the wait to ifs_settle(). */
		__sync_lock_test_and_set(&state->lock, lock);
	}
	if (blame_armed && !state->lock_owner)
		lock_note_holder(state, flags);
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
		wait_begin(task, lock, flags);
	return 0;
}

/* Blames @ns of the wait of the task @pid on the holder. */
__noinline int lock_blame(__u32 route, __u32 pid, __u64 ns, __u64 samples)
{
	struct task_state *state = task_state(pid, false);

	if (!state || !blame_armed)
		return 0;
	blame_add(route, state->lock_cat, state->lock_owner, ns, samples);
	detail_thread(route, state->task, ns);
	return detail_process(route, state->lock_owner, ns,
			      state->lock_process.word[0],
			      state->lock_process.word[1]);
}

/* The kernel words the stack, so that no address leaves it. */
__noinline int site_note(__u64 who, __u32 cpu_nr)
{
	static const char format[] = "%ps %ps %ps %ps %ps %ps %ps";
	struct cpu_state *cpu = cpu_state(cpu_nr);
	struct tracer_name name = {};

	if (!cpu || bpf_map_lookup_elem(&names, &who))
		return 0;
	bpf_snprintf(name.text, sizeof(name.text), format, cpu->site,
		     sizeof(cpu->site));
	bpf_map_update_elem(&names, &who, &name, BPF_ANY);
	return 0;
}

__noinline int detail_site(__u32 route, __u64 who, __u64 ns)
{
	detail_add(route, DETAIL_SITE, who, (struct tracer_comm){}, ns);
	return 0;
}

/* The frames that are left out are this program's, and the tracepoint's. */
static __always_inline void site_blame(void *ctx, __u32 route,
				       struct cpu_state *cpu, __u32 cpu_nr,
				       __u64 ns)
{
	__u64 hash = 0;

	if (bpf_get_stack(ctx, cpu->site, sizeof(cpu->site), 2) <= 0)
		return;
#pragma unroll
	for (int i = 0; i < SITE_FRAMES; i++)
		hash = (hash ^ cpu->site[i]) * 0x9e3779b97f4a7c15ULL;
	hash = WHO(TRACER_SITE, hash >> 13);
	site_note(hash, cpu_nr);
	detail_site(route, hash, ns);
}

SEC("raw_tp/contention_end")
int ifs_lock_end(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 route = task_route_unlocked(task);
	__u32 cpu_nr = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u64 now_ns, ns, weight_ns, paid_ns = 0;
	struct task_state *state;
	struct tracer_row *row;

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
	state->lock_vague = 0;
	row = route ? route_row(route, cpu_nr) : NULL;
	if (!row || !cpu)
		return 0;
	now_ns = bpf_ktime_get_ns();
	ns = now_ns - state->lock_start_ns;
	if (ns >= SETTLE_AGE_NS / 2)
		paid_ns = elapsed(state->lock_start_ns,
				  __sync_lock_test_and_set(&state->lock_paid_ns,
							   now_ns));
	record_rest(route, state->lock_cat, ns, paid_ns, true);
	if (!blame_armed)
		return 0;
	route |= BACKGROUND(task, READ_DIRECT);
	weight_ns = blame_weight(
		row,
		state->lock_cat == TRACER_MUTEX ? TRACER_MUTEX : TRACER_RWSEM,
		ns);
	if (weight_ns)
		lock_blame(route, task->pid, elapsed(paid_ns, weight_ns),
			   ns < BLAME_QUANTUM_NS ? samples_in(weight_ns) : 0);
	if (weight_ns && want_details)
		site_blame(ctx, route, cpu, cpu_nr, weight_ns);
	return 0;
}

#endif
