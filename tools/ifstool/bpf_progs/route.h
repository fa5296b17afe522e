/* SPDX-License-Identifier: GPL-2.0-only */
/* From a task to its cgroup, and from there to the row that counts for it. */
#ifndef BPF_PROGS_ROUTE_H
#define BPF_PROGS_ROUTE_H

#include "bpf_progs/state.h"

#define CSS_SLOT(cset, id) \
	((cset)->subsys + bpf_core_enum_value(enum cgroup_subsys_id, id))
#define cpu_css(cset) CSS_SLOT(cset, cpu_cgrp_id)

/* The address of a controller's state for any task's address, or 0. */
#define TASK_CSS(task, id)                                             \
	(bpf_core_enum_value_exists(enum cgroup_subsys_id, id) ?       \
		 word_at(CSS_SLOT(BPF_CORE_READ(task, cgroups), id)) : \
		 0)

/* Turns a pointer into a number that the verifier lets us compute with. */
static __always_inline __u64 word_at(const void *address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

static __always_inline __u64 cgroup_id(struct task_struct *task)
{
	struct css_set *cset = task->cgroups;

	if (use_v1)
		return (*cpu_css(cset))->cgroup->kn->id;
	return cset->dfl_cgrp->kn->id;
}

/* The same by helper, which works on any address and gives a plain number. */
static __always_inline struct cgroup *cgroup_read(struct task_struct *task)
{
	struct css_set *cset = BPF_CORE_READ(task, cgroups);
	struct cgroup_subsys_state *css;

	if (!use_v1)
		return BPF_CORE_READ(cset, dfl_cgrp);
	bpf_probe_read_kernel(&css, sizeof(void *), cpu_css(cset));
	return BPF_CORE_READ(css, cgroup);
}

/* A cgroup starts with its own css, so the css's parent is the parent. */
static __always_inline struct cgroup *cgroup_parent(struct cgroup *cgroup)
{
	return (struct cgroup *)BPF_CORE_READ(cgroup, self.parent);
}

static __always_inline int name_put(__u64 who, __u64 text, __u64 parent_id)
{
	struct tracer_name name = { .parent_id = parent_id };

	bpf_probe_read_kernel_str(name.text, sizeof(name.text), (void *)text);
	bpf_map_update_elem(&names, &who, &name, BPF_ANY);
	return 0;
}

__noinline int name_note(__u64 who, __u64 text, __u64 parent_id)
{
	return name_put(who, text, parent_id);
}

/*
 * Where a climb starts: the cgroup, or its ancestor at the deepest level that
 * can be watched. So nesting further costs a tenant's victims nothing.
 */
static __always_inline struct cgroup *climb_start(struct cgroup *cgroup,
						  __u32 level)
{
	struct cgroup *start = cgroup;

	if (BPF_CORE_READ(cgroup, level) > (int)level)
		bpf_probe_read_kernel(&start, sizeof(void *),
				      (struct cgroup **)cgroup->ancestors +
					      level);
	return start;
}

struct climb {
	struct cgroup *cgroup;
	__u64 family; /* a culprit without its cgroup's id */
	__u32 route;
};

static long note_step(__u32 step, struct climb *climb)
{
	struct cgroup *cgroup = climb->cgroup, *parent = cgroup_parent(cgroup);
	__u64 who = climb->family | BPF_CORE_READ(cgroup, kn, id);

	/* Linux 6.1 rounds each frame up to 32 bytes, and has no room for another. */
	if (!bpf_map_lookup_elem(&names, &who))
		name_put(who, (__u64)BPF_CORE_READ(cgroup, kn, name),
			 parent ? BPF_CORE_READ(parent, kn, id) : 0);
	climb->cgroup = parent;
	return !parent;
}

/*
 * Notes the name of a cgroup and of each ancestor, or keeps them from aging.
 * One below the start of the climb has an empty name, and so that ancestor's.
 */
__noinline int cgroup_note(__u64 address, __u64 family)
{
	struct cgroup *cgroup = (struct cgroup *)address;
	__u32 level = READ_ONCE(deepest_level);
	struct climb climb = { .cgroup = climb_start(cgroup, level),
			       .family = family };
	struct cgroup *start = climb.cgroup;

	if (start != cgroup)
		name_note(family | BPF_CORE_READ(cgroup, kn, id), 0,
			  BPF_CORE_READ(start, kn, id));
	bpf_loop(level + 1, note_step, &climb, 0);
	return 0;
}

static __always_inline __u32 route_tag(__u64 id)
{
	return (__u32)(id >> ROUTE_CACHE_SHIFT) ^ READ_ONCE(route_salt);
}

/* Tag and route share a word, so an entry is never seen half written. */
static __always_inline __u64 *route_cached(__u64 id)
{
	__u32 slot = id & ((1 << ROUTE_CACHE_SHIFT) - 1);

	return bpf_map_lookup_elem(&routes, &slot);
}

static long search_step(__u32 step, struct climb *climb)
{
	struct cgroup *cgroup = climb->cgroup;
	__u64 id = BPF_CORE_READ(cgroup, kn, id);
	__u32 *route = bpf_map_lookup_elem(&watched, &id);

	if (route) {
		climb->route = *route;
		return 1;
	}
	climb->cgroup = cgroup_parent(cgroup);
	return !climb->cgroup;
}

__noinline __u32 route_search(__u64 address)
{
	struct cgroup *cgroup = (struct cgroup *)address;
	__u32 level = READ_ONCE(deepest_level);
	struct climb climb = { .cgroup = climb_start(cgroup, level) };

	bpf_loop(level + 1, search_step, &climb, 0);
	if (climb.route && climb.cgroup != cgroup)
		return climb.route | 1 << ROUTE_BELOW_SHIFT;
	return climb.route;
}

__noinline __u32 route_refill(__u64 address)
{
	struct cgroup *cgroup = (struct cgroup *)address;
	__u64 id = BPF_CORE_READ(cgroup, kn, id);
	/* First, so that a change during the search leaves the entry stale. */
	__u64 tag = route_tag(id);
	__u32 route = route_search(address);
	__u64 *entry = route_cached(id);

	if (blame_armed)
		cgroup_note(address, WHO(TRACER_CGROUP, 0));
	if (entry)
		*entry = tag << 32 | route;
	return route;
}

/* @id is the cgroup id of @task. */
static __always_inline __u32 route_of(struct task_struct *task, __u64 id)
{
	__u64 *entry = route_cached(id);
	__u64 cached = entry ? READ_ONCE(*entry) : 0;

	if (likely(cached >> 32 == route_tag(id)))
		return cached;
	return route_refill((__u64)cgroup_read(task));
}

/* These two work on any task's address. */
static __always_inline struct tracer_comm comm_of(struct task_struct *task)
{
	struct tracer_comm comm = {};

	bpf_core_read_str(&comm, sizeof(comm), &task->comm);
	return comm;
}

static __always_inline bool is_kthread_called(struct task_struct *task,
					      const char *prefix,
					      unsigned int len)
{
	char differs = 0;

	if (!(task->flags & PF_KTHREAD))
		return false;
#pragma unroll
	for (unsigned int i = 0; i < 16; i++)
		if (i < len)
			differs |= task->comm[i] ^ prefix[i];
	return !differs;
}

#define IS_KTHREAD_CALLED(task, prefix) \
	is_kthread_called(task, prefix, sizeof(prefix) - 1)

static __always_inline bool is_wanted(struct task_struct *task)
{
	struct tracer_comm comm;

	if (!thread_mask.word[0])
		return true;
	comm = comm_of(task);
	return (comm.word[0] & thread_mask.word[0]) == thread_name.word[0] &&
	       (comm.word[1] & thread_mask.word[1]) == thread_name.word[1];
}

static __always_inline __u32 victim_route(struct task_struct *task, __u64 id)
{
	__u32 route = route_of(task, id);

	return route && is_wanted(task) ? route : 0;
}

/* The idle task is never a victim. */
static __always_inline __u32 task_route(struct task_struct *task)
{
	return task->pid ? victim_route(task, cgroup_id(task)) : 0;
}

/* What to add to a task's route before its time is blamed. */
#define BACKGROUND(task, read)                              \
	((read(task, static_prio) > DEFAULT_PRIO &&         \
	  read(task, prio) >= MAX_RT_PRIO) ||               \
			 read(task, policy) == SCHED_IDLE ? \
		 ROUTE_BACKGROUND :                         \
		 0)

/*
 * For the lock tracepoints, which may fire inside a map's own lock: a miss
 * notes no name, and so must not fill the cache either.
 */
static __always_inline __u32 task_route_unlocked(struct task_struct *task)
{
	__u64 id = cgroup_id(task);
	__u64 *entry = route_cached(id);
	__u64 cached = entry ? READ_ONCE(*entry) : 0;

	if (!task->pid || !is_wanted(task))
		return 0;
	if (likely(cached >> 32 == route_tag(id)))
		return cached;
	return route_search((__u64)cgroup_read(task));
}

static __always_inline struct tracer_row *route_row(__u32 route, __u32 cpu)
{
	__u32 row = ROUTE_ROW(route) + (cpu & ROUTE_CPU_MASK(route));
	__u32 chunk = row / CHUNK_ROWS;
	void *rows = bpf_map_lookup_elem(&chunks, &chunk);

	row %= CHUNK_ROWS;
	return rows ? bpf_map_lookup_elem(rows, &row) : NULL;
}

static __always_inline void count_event(struct tracer_row *row, __u32 place,
					__u64 ns)
{
	__u64 step = bucket_step(ns), bucket;

	/* The verifier does not always follow the bounds of bucket_step(). */
	barrier_var(step);
	bucket = bucket_table[step & (BUCKET_LEVELS * BUCKET_STEPS - 1)];
	if (likely(bucket < TRACER_BUCKETS))
		__sync_fetch_and_add(&row->buckets[place][bucket], 1);
}

/*
 * For triggers: a wait has grown from @from_ns to @ns. A race between CPUs can
 * keep only one of two that passed.
 */
static __always_inline void note_length(struct tracer_row *row,
					enum tracer_cat cat, __u64 from_ns,
					__u64 ns)
{
	__u64 old;

	if (likely(ns < trigger_ns[cat]))
		return;
	old = row->peak[cat];
	from_ns = smaller(from_ns >> PEAK_FROM_SHIFT, PEAK_FROM_MAX);
	row->peak[cat] = larger(PEAK_NS(old), smaller(ns, PEAK_NS(~0ULL)))
				 << PEAK_FROM_BITS |
			 larger(old & PEAK_FROM_MAX, PEAK_FROM_MAX - from_ns);
}

/* Call it last: the reader looks further only if the total has grown. */
static __always_inline void add_time(struct tracer_row *row, __u32 route,
				     __u32 place, __u64 ns)
{
	__sync_fetch_and_add(
		&row->total_ns[(route >> ROUTE_BELOW_SHIFT) & 1][place], ns);
}

/* Counts one event. Callers leave out those of no length. */
static __always_inline void record(struct tracer_row *row, __u32 route,
				   enum tracer_cat cat, __u64 ns)
{
	note_length(row, cat, 0, ns);
	count_event(row, cat, ns);
	add_time(row, route, cat, ns);
}

static __always_inline void record_woken(struct tracer_row *row, __u32 route,
					 __u64 ns)
{
	note_length(row, TRACER_WAKELAT, 0, ns);
	note_length(row, TRACER_RUNDELAY, 0, ns);
	count_event(row, TRACER_WOKEN, ns);
	add_time(row, route, TRACER_WOKEN, ns);
}

/*
 * For a wait of @ns so far, of which @paid_ns is in the total already. It
 * counts as an event once it has @ended, but triggers hear of it before.
 */
__noinline int record_rest(__u32 route, __u32 cat, __u64 ns, __u64 paid_ns,
			   bool ended)
{
	struct tracer_row *row = route_row(route, bpf_get_smp_processor_id());

	if (!row || !ns || cat >= TRACER_CATS)
		return 0;
	note_length(row, cat, paid_ns, ns);
	if (ended) {
		count_event(row, cat, ns);
		row->paid_up[cat] = 1;
	}
	add_time(row, route, cat, elapsed(paid_ns, ns));
	return 0;
}

#endif
