/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who took the time. An event of a quantum or more is blamed in full; shorter
 * ones are sampled, so the table is touched about once per quantum lost.
 *
 * A wait for a CPU can have many culprits. Each CPU keeps a history of who ran,
 * and the wait is divided along that: the last task before the victim gets only
 * its share.
 */
#ifndef EBPF_PROGS_BLAME_H
#define EBPF_PROGS_BLAME_H

#include "ebpf/progs/route.h"

/* The work for one wait is bounded: so many stints, then so many samples. */
#define EXACT_STINTS 8
#define WAIT_INSTANTS 16

/* The variance of one sample of @ns, in those of a quantum. */
static __always_inline __u64 samples_in(__u64 ns)
{
	__u64 quanta = ns >> BLAME_QUANTUM_SHIFT;

	return quanta * quanta ?: 1;
}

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

	if (!who || !ns || cat >= TRACER_CATS)
		return 0;
	sum = bpf_map_lookup_elem(&blames, &key);
	if (!sum) {
		if (!bpf_map_update_elem(&blames, &key, &first, BPF_NOEXIST))
			return 1;
		sum = bpf_map_lookup_elem(&blames, &key);
	}
	if (!sum) {
		struct tracer_row *row = route_row(route, 0);

		if (row)
			__sync_fetch_and_add(&row->blame_dropped[cat], 1);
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
	__u64 weight_ns;

	if (!row || !ns)
		return 0;
	record(row, route, cat, ns);
	if (!blame_armed || !who)
		return 0;
	weight_ns = blame_weight(row, cat, ns);
	if (!weight_ns)
		return 0;
	return blame_add(route, cat, who, weight_ns,
			 ns < BLAME_QUANTUM_NS ? samples_in(weight_ns) : 0);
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

/* The same by helper, for any task's address. */
__noinline __u64 other_task_who(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	struct cgroup *cgroup;
	__u64 id;

	if (!task)
		return 0;
	if (BPF_CORE_READ(task, flags) & PF_KTHREAD)
		return BPF_CORE_READ(task, pid) ? WHO(TRACER_KTHREAD, 0) :
						  WHO(TRACER_IDLE, 0);
	cgroup = cgroup_read(task);
	id = BPF_CORE_READ(cgroup, kn, id);
	return id ? WHO(TRACER_CGROUP, id) : 0;
}

/*
 * That, and notes its name: it may not have passed a tracepoint in its cgroup.
 * Noting takes most of the stack, so call this only from the top of a program.
 */
static __always_inline __u64 other_task_note(struct task_struct *task)
{
	__u64 who = other_task_who((__u64)task), id = WHO_ID(who);
	__u64 *cached = id ? route_cached(id) : NULL;

	if (cached && *cached >> 32 != route_tag(id))
		route_refill((__u64)cgroup_read(task));
	return who;
}

static __always_inline void ring_add(struct cpu_state *cpu, __u64 who,
				     __u64 end_ns)
{
	struct stint *stint = &cpu->history[cpu->last_stint % HISTORY];

	if (stint->who != who) {
		stint = &cpu->history[++cpu->last_stint % HISTORY];
		stint->who = who;
	}
	stint->end_ns = end_ns;
}

/* The number of the last stint that had ended by @at_ns, if it is still held. */
__noinline __u32 ring_search(__u32 cpu_nr, __u64 at_ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u32 stint;

	if (!cpu)
		return 0;
	stint = cpu->last_stint;
	if (cpu->history[stint % HISTORY].end_ns <= at_ns)
		return stint;
	/* The oldest stint that ends later. No branch, to spare the verifier. */
	for (__u32 step = HISTORY / 2; step; step /= 2) {
		__s64 later =
			at_ns - cpu->history[(stint - step) % HISTORY].end_ns;

		barrier_var(later);
		stint -= step & (later >> 63);
	}
	return stint - 1;
}

/* Who ran after @stint, or 0 if the history no longer says since when. */
static __always_inline __u64 ring_who(struct cpu_state *cpu, __u32 stint)
{
	struct rq *rq = (struct rq *)cpu->rq;
	__u32 age = cpu->last_stint - stint;

	if (age >= HISTORY)
		return 0;
	if (age)
		return cpu->history[(stint + 1) % HISTORY].who;
	return other_task_who((__u64)BPF_CORE_READ(rq, curr));
}

/* Blames @ns on whoever held a CPU at @at_ns. */
__noinline int blame_instant(__u32 route, __u32 cpu_nr, __u64 at_ns, __u64 ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);

	if (!cpu)
		return 0;
	return blame_add(route, TRACER_RUNDELAY,
			 ring_who(cpu, ring_search(cpu_nr, at_ns)), ns,
			 samples_in(ns));
}

static __always_inline __u64 random_part(__u64 ns)
{
	return ns * (bpf_get_prandom_u32() >> 16) >> 16;
}

/* Cuts a span into equal shares, and blames each by a random instant in it. */
__noinline int blame_sampled(__u32 route, __u32 cpu_nr, __u64 from_ns, __u64 ns)
{
	__u64 instants =
		smaller((ns >> BLAME_QUANTUM_SHIFT) + 1, WAIT_INSTANTS);
	__u64 share_ns = ns / instants;

	/* Or clang drops the fixed bound, without which Linux 6.1 sees no end. */
	barrier_var(instants);
	for (__u32 i = 0; i < WAIT_INSTANTS && i < instants; i++) {
		blame_instant(route, cpu_nr, from_ns + random_part(share_ns),
			      share_ns);
		from_ns += share_ns;
	}
	return 0;
}

/* Of @ns from @from_ns on, blames and returns the part that follows @stint. */
__noinline __u64 blame_stint(__u32 route, __u32 cpu_nr, __u32 stint,
			     __u64 from_ns, __u64 ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);

	if (!cpu)
		return ns;
	ns -= smaller(elapsed(from_ns, cpu->history[stint % HISTORY].end_ns),
		      ns);
	blame_add(route, TRACER_RUNDELAY, ring_who(cpu, stint), ns, 0);
	return ns;
}

/* Blames a span of waiting for one CPU, from its end backwards. */
__noinline int blame_span(__u32 route, __u32 cpu_nr, __u64 from_ns, __u64 to_ns)
{
	__u64 left_ns = elapsed(from_ns, to_ns);
	__u32 stint;

	if (!left_ns)
		return 0;
	stint = ring_search(cpu_nr, to_ns - 1);
	/* Unrolled, so that the verifier need not find its bound. */
#pragma unroll
	for (int i = 0; i < EXACT_STINTS; i++) {
		left_ns -=
			blame_stint(route, cpu_nr, stint - i, from_ns, left_ns);
		if (!left_ns)
			return 0;
	}
	return blame_sampled(route, cpu_nr, from_ns, left_ns);
}

/*
 * Blames @weight_ns for a wait of @ns that has just ended on a CPU. @waiter
 * holds the task's pid and, in its upper half, that CPU.
 */
__noinline int blame_wait(__u32 route, __u64 waiter, __u64 end_ns, __u64 ns,
			  __u64 weight_ns)
{
	struct task_state *state = task_state(waiter, false);
	__u64 known_ns = end_ns - ns, moved_ns = known_ns, at_ns;
	__u32 cpu = waiter >> 32;

	if (!state)
		return 0;
	if (state->moves)
		moved_ns += elapsed(moved_ns, state->moved_ns[0]);
	if (state->moves > 1)
		known_ns += elapsed(known_ns, state->moved_ns[1]);
	if (ns >= BLAME_QUANTUM_NS) {
		blame_span(route, state->moved_from, known_ns, moved_ns);
		return blame_span(route, cpu, moved_ns, end_ns);
	}
	at_ns = end_ns - ns + random_part(ns);
	if (at_ns < known_ns)
		return 0;
	return blame_instant(route, at_ns < moved_ns ? state->moved_from : cpu,
			     at_ns, weight_ns);
}

#endif
