/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who took the time. An event of a quantum or more is blamed in full; shorter
 * ones are sampled, so the table is touched about once per quantum lost.
 */
#ifndef BPF_PROGS_BLAME_H
#define BPF_PROGS_BLAME_H

#include "bpf_progs/route.h"

/* In task_state::behalf: the work was queued by other work. */
#define BEHALF_INHERITED (1ULL << 63)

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
	struct blame_key key = {
		ROUTE_ROW(route), cat,
		who | (route & ROUTE_BACKGROUND ? WHO_BACKGROUND : 0)
	};
	struct blame_sum first = { ns, samples }, *sum;

	if (!who || !ns)
		return 0;
	sum = bpf_map_lookup_elem(&blames, &key);
	if (!sum) {
		if (!bpf_map_update_elem(&blames, &key, &first, BPF_NOEXIST))
			return 1;
		sum = bpf_map_lookup_elem(&blames, &key);
	}
	if (!sum) {
		struct tracer_row *row = route_row(route, 0);

		if (row && cat < TRACER_CATS)
			__sync_fetch_and_add(&row->blame_dropped[cat], 1);
		return 0;
	}
	__sync_fetch_and_add(&sum->ns, ns);
	__sync_fetch_and_add(&sum->samples, samples);
	return 0;
}

/* What finds no room is left out of a list that need not add up. */
static __always_inline void detail_add(__u32 route, enum tracer_detail detail,
				       __u64 who, struct tracer_comm comm,
				       __u64 ns)
{
	struct detail_key key = { ROUTE_ROW(route), detail, who, comm };
	struct blame_sum none = {}, *sum;

	if (sample_details && ns < DETAIL_QUANTUM_NS) {
		if (bpf_get_prandom_u32() % DETAIL_QUANTUM_NS >= ns)
			return;
		ns = DETAIL_QUANTUM_NS;
	}
	sum = bpf_map_lookup_elem(&details, &key);
	if (!sum) {
		bpf_map_update_elem(&details, &key, &none, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(&details, &key);
	}
	if (sum)
		__sync_fetch_and_add(&sum->ns, ns);
}

__noinline int detail_thread(__u32 route, __u64 task, __u64 ns)
{
	if (want_details && ns)
		detail_add(route, DETAIL_THREAD,
			   route & ROUTE_BACKGROUND ? WHO_BACKGROUND : 0,
			   comm_of((struct task_struct *)task), ns);
	return 0;
}

/* The last two are the words of the process's name. */
__noinline int detail_process(__u32 route, __u64 who, __u64 ns, __u64 head,
			      __u64 tail)
{
	if (want_details && ns && WHO_KIND(who) == TRACER_CGROUP &&
	    !WHO_VIA(who) && !(route & ROUTE_BACKGROUND))
		detail_add(route, DETAIL_PROCESS, WHO_PLAIN(who),
			   (struct tracer_comm){ { head, tail } }, ns);
	return 0;
}

static __always_inline struct tracer_comm process_of(struct task_struct *task)
{
	return comm_of(BPF_CORE_READ(task, group_leader));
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

/*
 * Calls nest only eight deep, so a kworker outside its first slot is for
 * nobody.
 */
static __always_inline __u64 kthread_who(__u32 pid)
{
	struct task_state *state = pid ? task_slot(pid, 0) : NULL;

	if (state && state->pid == pid && state->behalf)
		return state->behalf & ~BEHALF_INHERITED;
	return WHO(pid ? TRACER_KTHREAD : TRACER_IDLE, 0);
}

/* @id is the task's cgroup id, or 0 for the idle task. */
static __always_inline __u64 task_who(struct task_struct *task, __u64 id)
{
	if (!id)
		return WHO(TRACER_IDLE, 0);
	if (unlikely(task->flags & PF_KTHREAD))
		return kthread_who(task->pid);
	return WHO(TRACER_CGROUP, id) |
	       (task->prio < MAX_RT_PRIO ? WHO_REALTIME : 0);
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
		return kthread_who(BPF_CORE_READ(task, pid));
	cgroup = cgroup_read(task);
	id = BPF_CORE_READ(cgroup, kn, id);
	if (id && BPF_CORE_READ(task, prio) < MAX_RT_PRIO)
		id |= WHO_REALTIME;
	return id ? WHO(TRACER_CGROUP, id) : 0;
}

/*
 * That, and notes its name: it may not have passed a tracepoint in its cgroup.
 * Noting takes most of the stack, so call this only from the top of a program.
 */
static __always_inline __u64 other_task_note(struct task_struct *task)
{
	__u64 who = other_task_who((__u64)task), id = WHO_ID(who);
	__u64 *cached = id && !WHO_VIA(who) ? route_cached(id) : NULL;

	if (cached && *cached >> 32 != route_tag(id))
		route_refill((__u64)cgroup_read(task));
	return who;
}

#endif
