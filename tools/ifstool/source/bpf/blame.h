/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who took the time. An event of a quantum or more is blamed in full; shorter
 * ones are sampled, so the table is touched about once per quantum lost.
 *
 * A wait for a CPU can have many culprits. Each CPU keeps a history of who ran,
 * and the wait is divided among those who were running at evenly spread
 * instants of it. The last task before the victim gets only its share.
 */
#ifndef IFS_SOURCE_BPF_BLAME_H
#define IFS_SOURCE_BPF_BLAME_H

#include "source/bpf/route.h"

#define WAIT_INSTANTS 16

/* The time to blame for a recorded event: mostly 0 if it is short. */
static __always_inline __u64 blame_weight(struct tracer_row *row,
					  enum tracer_cat cat, __u64 ns)
{
	__u64 clock_ns;

	if (ns >= BLAME_QUANTUM_NS)
		return ns;
	clock_ns = __sync_fetch_and_add(&row->blame_clock_ns[cat], ns);
	return blame_points(clock_ns, ns) * BLAME_QUANTUM_NS;
}

/* Returns 1 for the first time since the reader emptied the table. */
__noinline int blame_add(__u32 route, __u32 cat, __u64 who, __u64 ns,
			 __u64 samples)
{
	struct blame_key key = { ROUTE_ROW(route), cat, who };
	struct blame_sum first = { ns, samples }, *sum;

	if (!who || cat >= TRACER_CATS)
		return 0;
	sum = bpf_map_lookup_elem(&blames, &key);
	if (!sum) {
		if (!bpf_map_update_elem(&blames, &key, &first, BPF_NOEXIST))
			return 1;
		sum = bpf_map_lookup_elem(&blames, &key);
	}
	if (!sum) {
		__sync_fetch_and_add(&blame_table_full[cat], samples);
		return 0;
	}
	__sync_fetch_and_add(&sum->ns, ns);
	__sync_fetch_and_add(&sum->samples, samples);
	return 0;
}

/* Records an event that has one culprit. Returns as blame_add() does. */
static __always_inline int
record_blamed(__u32 route, __u32 cpu, enum tracer_cat cat, __u64 ns, __u64 who)
{
	struct tracer_row *row = route_row(route, cpu);

	if (!row || !ns)
		return 0;
	record(row, route, cat, ns);
	if (!blame_armed || !who)
		return 0;
	ns = blame_weight(row, cat, ns);
	if (!ns)
		return 0;
	return blame_add(route, cat, who, ns, ns >> BLAME_QUANTUM_SHIFT);
}

/* @id is the task's cgroup id, or 0 for the idle task. */
static __always_inline __u64 task_who(struct task_struct *task, __u64 id)
{
	if (!id)
		return WHO(TRACER_IDLE, 0);
	if (task->flags & PF_KTHREAD)
		return WHO(TRACER_KTHREAD, 0);
	return WHO(TRACER_CGROUP, id);
}

static __always_inline void history_add(struct cpu_state *cpu, __u64 who,
					__u64 end_ns)
{
	struct stint *stint = &cpu->history[cpu->last_stint % HISTORY];

	if (stint->who != who) {
		stint = &cpu->history[++cpu->last_stint % HISTORY];
		stint->who = who;
	}
	stint->end_ns = end_ns;
}

/* Who ran on a CPU at @at_ns, or 0 if its history is too short. */
__noinline __u64 history_search(__u32 cpu_nr, __u64 at_ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u32 last, back = 0;

	if (!cpu)
		return 0;
	last = cpu->last_stint;
	if (cpu->history[last % HISTORY].end_ns <= at_ns)
		return cpu->running;
	/* The oldest stint that ends later. No branch, to spare the verifier. */
	for (__u32 step = HISTORY / 2; step; step /= 2) {
		__u32 stint = (last - back - step) % HISTORY;
		__s64 later = at_ns - cpu->history[stint].end_ns;

		barrier_var(later);
		back += step & (later >> 63);
	}
	if (back == HISTORY - 1)
		return 0;
	return cpu->history[(last - back) % HISTORY].who;
}

/* Who held the CPU that @pid was waiting for at @at_ns. */
__noinline __u64 wait_search(__u32 pid, __u32 cpu, __u64 at_ns)
{
	struct task_state *state = task_state(pid, false);

	if (!state)
		return 0;
	if (state->moves > 1 && at_ns < state->moved_ns[1])
		return 0;
	if (state->moves && at_ns < state->moved_ns[0])
		cpu = state->moved_from;
	return history_search(cpu, at_ns);
}

/*
 * Blames @weight_ns for a wait of @ns that has just ended on a CPU. @who holds
 * the task's pid and, in its upper half, that CPU.
 */
__noinline int blame_wait(__u32 route, __u64 who, __u64 end_ns, __u64 ns,
			  __u64 weight_ns)
{
	__u64 instants =
		smaller(weight_ns >> BLAME_QUANTUM_SHIFT, WAIT_INSTANTS);
	__u64 stride_ns = ns / instants, share_ns = weight_ns / instants;
	__u64 at_ns = end_ns - ns;

	at_ns += stride_ns * (bpf_get_prandom_u32() >> 16) >> 16;
	for (__u32 i = 0; i < WAIT_INSTANTS && i < instants; i++) {
		blame_add(route, TRACER_RUNDELAY,
			  wait_search(who, who >> 32, at_ns), share_ns, 1);
		at_ns += stride_ns;
	}
	return 0;
}

#endif
