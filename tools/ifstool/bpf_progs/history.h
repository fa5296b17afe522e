/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A wait for a CPU can have many culprits. Each CPU keeps a history of who ran,
 * and the wait is divided along that: the last task before the victim gets only
 * its share.
 *
 * Interrupts would crowd the history out, so a stint keeps only how much of it
 * they took, and gives up that share of its blame. On an idle CPU they are all
 * that there is to wait for, and get stints of their own.
 */
#ifndef BPF_PROGS_HISTORY_H
#define BPF_PROGS_HISTORY_H

#include "bpf_progs/rival.h"

/* The work for one wait is bounded: so many stints, then so many samples. */
#define EXACT_STINTS 8
#define WAIT_INSTANTS 16

/* Less than this of a stint stays with its task, which saves a look-up. */
#define LEAST_LOAN_NS 16000
#define SHARE_SHIFT 10

static __always_inline void lend(struct lent_time *loan, __u64 who, __u64 ns)
{
	loan->ns += ns;
	if (loan->who != who && random_part(loan->ns) < ns)
		loan->who = who;
}

static __always_inline void ring_add(struct cpu_state *cpu, __u64 who,
				     __u64 end_ns)
{
	struct stint *stint = &cpu->history[cpu->last_stint % HISTORY];

	if (stint->who != who) {
		stint = &cpu->history[++cpu->last_stint % HISTORY];
		stint->who = who;
		stint->lent.ns = 0;
	}
	stint->end_ns = end_ns;
	if (unlikely(cpu->lent.ns)) {
		lend(&stint->lent, cpu->lent.who, cpu->lent.ns);
		cpu->lent.ns = 0;
	}
}

/* After ring_add() for @task, which ran from @start_ns: may name the stint. */
__noinline int ring_name(__u32 cpu_nr, __u64 task, __u64 start_ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u64 begin_ns, end_ns;

	if (!cpu)
		return 0;
	begin_ns = cpu->history[(cpu->last_stint - 1) % HISTORY].end_ns;
	end_ns = cpu->history[cpu->last_stint % HISTORY].end_ns;
	if (begin_ns + random_part(end_ns - begin_ns) >= start_ns)
		cpu->process[cpu->last_stint % HISTORY] =
			process_of((struct task_struct *)task);
	return 0;
}

/*
 * Gives @who the @ns until @end_ns, which it spent on top of the running task.
 */
__noinline int ring_interrupt(__u32 cpu_nr, __u64 who, __u64 ns, __u64 end_ns,
			      bool idle)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);

	if (cpu && idle) {
		ring_add(cpu, WHO(TRACER_IDLE, 0), end_ns - ns);
		ring_add(cpu, who, end_ns);
	} else if (cpu) {
		lend(&cpu->lent, who, ns);
	}
	return 0;
}

/*
 * The number of the last stint that had ended by @at_ns, if it is still held.
 */
__noinline __u32 ring_search(__u32 cpu_nr, __u64 at_ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u32 stint;

	if (!cpu)
		return 0;
	stint = cpu->last_stint;
	if (cpu->history[stint % HISTORY].end_ns <= at_ns)
		return stint;
	/*
	 * The oldest stint that ends later. No branch, to spare the verifier.
	 */
	for (__u32 step = HISTORY / 2; step; step /= 2) {
		__s64 later =
			at_ns - cpu->history[(stint - step) % HISTORY].end_ns;

		barrier_var(later);
		stint -= step & (later >> 63);
	}
	return stint - 1;
}

/*
 * Blames @ns on who ran after @stint: one sample of them if @instant, else each
 * by their share.
 */
__noinline int blame_after(__u32 route, __u32 cpu_nr, __u32 stint, __u64 ns,
			   __u64 instant)
{
	struct cpu_state *here = cpu_state(bpf_get_smp_processor_id());
	struct cpu_state *cpu = cpu_state(cpu_nr);
	struct tracer_comm process;
	__u64 share, lent_ns;
	struct stint after;

	if (!cpu || cpu->last_stint - stint >= HISTORY)
		return 0;
	after = cpu->history[(stint + 1) % HISTORY];
	if (want_details)
		process = cpu->process[(stint + 1) % HISTORY];
	if (stint == cpu->last_stint) {
		struct rq *rq = (struct rq *)cpu->rq;
		struct task_struct *curr = BPF_CORE_READ(rq, curr);

		after = (struct stint){ bpf_ktime_get_ns(),
					other_task_who((__u64)curr),
					cpu->lent };
		if (want_details)
			process = process_of(curr);
	}
	if (here && here->rival.who && here->rival.own == after.who) {
		after.who = here->rival.who;
		process = here->rival.process;
	}
	/* The first stint of all has no known start. */
	share = (after.lent.ns << SHARE_SHIFT) /
		(elapsed(larger(cpu->history[stint % HISTORY].end_ns,
				started_ns),
			 after.end_ns) +
		 1);
	lent_ns = smaller(ns * share >> SHARE_SHIFT, ns);
	if (instant && lent_ns)
		lent_ns = random_part(ns) < lent_ns ? ns : 0;
	if (lent_ns < LEAST_LOAN_NS || !after.who)
		lent_ns = 0;
	instant = instant ? samples_in(ns) : 0;
	if (lent_ns)
		blame_add(route, TRACER_RUNDELAY, after.lent.who, lent_ns,
			  instant);
	blame_add(route, TRACER_RUNDELAY, after.who, ns - lent_ns, instant);
	if (want_details)
		detail_process(route, after.who, ns - lent_ns, process.word[0],
			       process.word[1]);
	return 0;
}

/*
 * Blames @ns on whoever held a CPU at @at_ns, in a wait that lasted until
 * @to_ns. What the history still has of that wait stands in for what it has
 * forgotten.
 */
__noinline int blame_instant(__u32 route, __u32 cpu_nr, __u64 at_ns, __u64 ns,
			     __u64 to_ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u64 oldest_ns;

	if (!cpu)
		return 0;
	oldest_ns = cpu->history[(cpu->last_stint + 1) % HISTORY].end_ns;
	if (at_ns < oldest_ns && oldest_ns < to_ns)
		at_ns = oldest_ns + random_part(to_ns - oldest_ns);
	return blame_after(route, cpu_nr, ring_search(cpu_nr, at_ns), ns, true);
}

/* Cuts a span into equal shares, and blames each by a random instant in it. */
__noinline int blame_sampled(__u32 route, __u32 cpu_nr, __u64 from_ns, __u64 ns,
			     __u64 to_ns)
{
	__u64 instants =
		smaller((ns >> BLAME_QUANTUM_SHIFT) + 1, WAIT_INSTANTS);
	__u64 share_ns = ns / instants;

	/*
	 * Or clang drops the fixed bound, without which Linux 6.1 sees no end.
	 */
	barrier_var(instants);
	for (__u32 i = 0; i < WAIT_INSTANTS && i < instants; i++) {
		blame_instant(route, cpu_nr, from_ns + random_part(share_ns),
			      share_ns, to_ns);
		from_ns += share_ns;
	}
	return 0;
}

/* Of @ns from @from_ns on, blames and returns the part that follows @stint. */
__noinline __u64 blame_stint(__u32 route, __u32 cpu_nr, __u32 stint,
			     __u64 from_ns, __u64 ns)
{
	struct cpu_state *cpu = cpu_state(cpu_nr);

	if (!cpu || cpu->last_stint - stint >= HISTORY)
		return 0;
	ns -= smaller(elapsed(from_ns, cpu->history[stint % HISTORY].end_ns),
		      ns);
	if (ns)
		blame_after(route, cpu_nr, stint, ns, false);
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
	return blame_sampled(route, cpu_nr, from_ns, left_ns, to_ns);
}

/*
 * Blames @weight_ns for a wait of @ns until @end_ns, on a CPU. @waiter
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
	if (state->held)
		return blame_add(route, TRACER_RUNDELAY,
				 state->held == TRACER_YIELDED ?
					 WHO(TRACER_IDLE, 0) :
					 WHO(TRACER_BUDGET, state->held),
				 weight_ns, ns < BLAME_QUANTUM_NS);
	rival_find(state->task, cpu, ns);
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
			     at_ns, weight_ns, 0);
}

#endif
