/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Neighbours can crowd a cgroup's threads onto few CPUs, where they then wait
 * for each other. So if a task waited long although it may run elsewhere, a few
 * of those CPUs are looked at. Unless one is idle, the first one's holder
 * answers for the time behind the task's own cgroup.
 */
#ifndef BPF_PROGS_RIVAL_H
#define BPF_PROGS_RIVAL_H

#include "bpf_progs/blame.h"

#define RIVAL_LEAST_NS 1000000
#define RIVAL_LOOKS 3

struct rival_search {
	const unsigned long *allowed;
	__u32 start, stride, own_cpu, looks;
	__u64 holder;
};

static long rival_step(__u32 step, struct rival_search *search)
{
	__u32 cpu_nr = (search->start + step * search->stride) & cpu_mask;
	struct cpu_state *cpu = cpu_state(cpu_nr);
	struct task_struct *curr;
	unsigned long word = 0;
	struct rq *rq;

	if (!cpu || !cpu->rq || cpu_nr == search->own_cpu)
		return 0;
	bpf_probe_read_kernel(&word, sizeof(word),
			      search->allowed + cpu_nr / 64);
	if (!(word >> cpu_nr % 64 & 1))
		return 0;
	rq = (struct rq *)cpu->rq;
	curr = BPF_CORE_READ(rq, curr);
	/* A task that gives way to everybody keeps nobody out. */
	if (!BPF_CORE_READ(curr, pid) ||
	    BPF_CORE_READ(curr, policy) == SCHED_IDLE) {
		search->holder = 0;
		return 1;
	}
	if (!search->looks++)
		search->holder = (__u64)curr;
	return search->looks >= RIVAL_LOOKS;
}

/*
 * Sets this CPU's rival, for a wait of @ns by the task at @address on @cpu_nr.
 */
__noinline int rival_find(__u64 address, __u32 cpu_nr, __u64 ns)
{
	struct cpu_state *here = cpu_state(bpf_get_smp_processor_id());
	struct task_struct *task = (struct task_struct *)address;
	struct rival_search search = { .own_cpu = cpu_nr };
	__u64 who;

	if (!here)
		return 0;
	here->rival.who = 0;
	if (ns < RIVAL_LEAST_NS || BPF_CORE_READ(task, nr_cpus_allowed) < 2)
		return 0;
	search.allowed = (const unsigned long *)BPF_CORE_READ(task, cpus_ptr);
	search.start = bpf_get_prandom_u32();
	search.stride = search.start >> 16 | 1;
	bpf_loop(cpu_mask + 1, rival_step, &search, 0);
	who = other_task_who(search.holder);
	here->rival.own = other_task_who(address);
	if (WHO_KIND(who) != TRACER_CGROUP ||
	    WHO_ID(who) == WHO_ID(here->rival.own))
		return 0;
	here->rival.who = who | WHO_INFERRED;
	if (want_details)
		here->rival.process =
			process_of((struct task_struct *)search.holder);
	return 0;
}

#endif
