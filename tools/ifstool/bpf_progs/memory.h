/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who made a task stall for memory: first the limit, and then who grew under it.
 *
 * Growth harms only once something must go to make room, so it is noted where a
 * task reclaims or wakes kswapd. That leaves out a cgroup that is only large. A
 * task that is reading back what it lost does not grow: that weighs less, and for
 * its own stalls nothing. A stream through the cache answers for what it reclaims, and
 * any other cgroup for its rise above its recent peak. Others answer in full once they
 * have displaced an eighth of what the victim holds. The rest stays with the limit.
 */
#ifndef BPF_PROGS_MEMORY_H
#define BPF_PROGS_MEMORY_H

#include "bpf_progs/behalf.h"
#include "bpf_progs/usage.h"

#define SECOND_NS 1000000000ULL
/* For how long another cgroup's growth counts; and the victim's own, or regrowth. */
#define GROWTH_NS (600 * SECOND_NS)
#define RECENT_NS (30 * SECOND_NS)
#define REGROWTH_PART 4
#define HARMFUL_PART 8
/* Older growth does not count once there is this many times what is harmful. */
#define ENOUGH_TIMES 16
/* One charge can take several reclaims, with no refault between them. */
#define THRASH_RECLAIMS 4
/* kswapd frees about this part of all memory each time that it is woken. */
#define KSWAPD_PART 1024
#define LIMIT_LEVELS 32
#define GROWTH_GRAIN_NS (2 * SECOND_NS)
#define PEAK_BITS 9
#define PEAK_PERIOD_NS (10 * SECOND_NS)

#define HAS_MEMCG bpf_core_field_exists(((struct mem_cgroup *)0)->memory)
#define PAGES_IN(memcg) ((__u64)BPF_CORE_READ(memcg, memory.usage.counter))

/* A controller's state starts with its css. */
static __always_inline __u64 css_parent(__u64 css)
{
	return (__u64)BPF_CORE_READ((struct cgroup_subsys_state *)css, parent);
}

static __always_inline struct cgroup *css_cgroup(__u64 css)
{
	struct cgroup_subsys_state *state = (struct cgroup_subsys_state *)css;

	return BPF_CORE_READ(state, cgroup);
}

static __always_inline __u64 css_id(__u64 css)
{
	struct cgroup *cgroup = css_cgroup(css);

	return BPF_CORE_READ(cgroup, kn, id);
}

/* What the memory cgroup of the task at @address holds; 0 for the root. */
__noinline __u64 pages_held(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	struct mem_cgroup *memcg =
		(struct mem_cgroup *)TASK_CSS(task, memory_cgrp_id);

	return HAS_MEMCG && css_parent((__u64)memcg) ? PAGES_IN(memcg) : 0;
}

/* Finds the limit that is nearest to being reached. */
struct limit_search {
	__u64 css;
	__u64 tightest, pages, is_high;
	__s64 room;
};

static long limit_step(__u32 step, struct limit_search *search)
{
	struct mem_cgroup *memcg = (struct mem_cgroup *)search->css;
	__u64 parent = css_parent(search->css), max, high, limit;
	__s64 room;

	if (!parent || !HAS_MEMCG)
		return 1;
	max = BPF_CORE_READ(memcg, memory.max);
	high = BPF_CORE_READ(memcg, memory.high);
	limit = smaller(max, high);
	room = limit - PAGES_IN(memcg);
	if (limit <= node_pages && (!search->tightest || room < search->room)) {
		search->tightest = search->css;
		search->pages = limit;
		search->is_high = high < max &&
				  (__s64)PAGES_IN(memcg) < (__s64)max - 1;
		search->room = room;
	}
	search->css = parent;
	return 0;
}

static __always_inline bool was_reclaimed(__u64 css)
{
	__u32 slot = usage_slot(USAGE_ID(USAGE_GROWTH, css_id(css)));
	struct usage *ring = bpf_map_lookup_elem(&usages, &slot);

	return ring && ring->id == USAGE_ID(USAGE_GROWTH, css_id(css)) &&
	       elapsed(ring->opened_ns, bpf_ktime_get_ns()) < GROWTH_NS;
}

enum stall_reason {
	FOR_MEMCG,
	FOR_NODE,
	FOR_COMPACTION,
	FOR_EVICTED
};

/*
 * Sets the limit for which the task @pid stalls. For a page that was evicted it is
 * inferred: one that is full or was lately reclaimed for, or else the node.
 * Returns the address of the limit's cgroup, or 0.
 */
__noinline __u64 memory_limit_find(__u32 pid, __u32 reason)
{
	struct task_state *state = task_state(pid, false);
	struct task_struct *task = state ? (struct task_struct *)state->task :
					   NULL;
	struct limit_search search = { .css = TASK_CSS(task, memory_cgrp_id) };
	__u64 own = search.css, who = reason == FOR_EVICTED ? WHO_INFERRED : 0;

	if (!state)
		return 0;
	state->stall_limit = LIMIT_WHO(TRACER_FRAGMENTATION, 0);
	if (reason == FOR_COMPACTION)
		return 0;
	if (reason != FOR_NODE)
		bpf_loop(LIMIT_LEVELS, limit_step, &search, 0);
	if (reason == FOR_EVICTED && search.tightest &&
	    search.room > (__s64)(search.pages / 16) &&
	    !was_reclaimed(search.tightest))
		search.tightest = 0;

	if (search.tightest != own &&
	    pages_held((__u64)task) <
		    (search.tightest ? search.pages : node_pages) / 2)
		who |= WHO_SHARED;
	if (!search.tightest) {
		state->stall_limit = who | LIMIT_WHO(TRACER_NODE, 0);
		return 0;
	}
	state->stall_limit = who |
			     LIMIT_WHO(search.is_high ? TRACER_MEMORY_HIGH :
							TRACER_MEMORY_MAX,
				       css_id(search.tightest));
	return (__u64)css_cgroup(search.tightest);
}

/* Notes names, so call it only from the top of a program. */
static __always_inline void limit_note(struct cpu_state *cpu, __u64 who,
				       __u64 cgroup)
{
	who = WHO_PLAIN(who);
	if (!cgroup || cpu->limit_noted == (who ^ route_salt))
		return;
	cpu->limit_noted = who ^ route_salt;
	cgroup_note(cgroup, LIMIT_WHO(LIMIT_OF(who), 0));
}

/* The most that a memory cgroup was seen to hold in this period, and in the last. */
struct peak {
	__u64 serial_nr, pages, last_pages, since_ns;
};

ARRAY(struct peak, 1 << PEAK_BITS) peaks SEC(".maps");

/*
 * By how much the caller's cgroup has grown, if it reclaimed @pages for @limit. No
 * tracepoint shows charges, so one reclaim stands for the rise since the last.
 */
__noinline __u64 take_rise(__u64 limit, __u64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 css = TASK_CSS(task, memory_cgrp_id), now_ns = bpf_ktime_get_ns();
	struct mem_cgroup *own = (struct mem_cgroup *)css;
	struct cgroup *cgroup = css_cgroup(css);
	__u64 serial_nr, held, highest;
	struct peak *peak;
	__u32 slot;

	/* What is not counted, or is at its own limit, cannot rise. */
	if (!HAS_MEMCG || !css_parent(css) ||
	    css_id(css) == LIMIT_CGROUP(limit))
		return pages;
	serial_nr = BPF_CORE_READ((struct cgroup_subsys_state *)css, serial_nr);
	slot = hash_bits(serial_nr, PEAK_BITS);
	peak = bpf_map_lookup_elem(&peaks, &slot);
	if (!peak)
		return pages;

	/* With swap, so that going there and coming back is no change. */
	held = BPF_CORE_READ(own, memsw.usage.counter);
	held = BPF_CORE_READ(cgroup, root, hierarchy_id) ?
		       larger(held, PAGES_IN(own)) :
		       held + PAGES_IN(own);
	if (peak->serial_nr != serial_nr ||
	    elapsed(peak->since_ns, now_ns) > 2 * PEAK_PERIOD_NS) {
		*peak = (struct peak){ serial_nr, held, 0, now_ns };
		return pages;
	}
	highest = larger(peak->pages, peak->last_pages);
	if (elapsed(peak->since_ns, now_ns) > PEAK_PERIOD_NS)
		*peak = (struct peak){ serial_nr, 0, peak->pages, now_ns };
	peak->pages = larger(peak->pages, held);
	return held - smaller(held, highest);
}

static __always_inline void note_growth(struct task_struct *task,
					struct task_state *state, __u64 limit,
					__u64 via, __u64 pages)
{
	bool again = state && state->refaults;
	__u64 rise = take_rise(limit, pages ?: 1);

	if (again) {
		state->refaults--;
		rise = pages / REGROWTH_PART ?: 1;
	} else if (state && state->stall & STALL_CACHED) {
		rise = pages ?: 1;
	}
	if (rise)
		usage_note(USAGE_ID(again ? USAGE_REGROWTH : USAGE_GROWTH,
				    LIMIT_CGROUP(limit)),
			   WHO(TRACER_CGROUP, cgroup_id(task)) | via |
				   WHO_INFERRED,
			   rise, GROWTH_GRAIN_NS, bpf_ktime_get_ns());
}

SEC("raw_tp/mm_vmscan_wakeup_kswapd")
int ifs_kswapd_wanted(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	__u64 pages;

	if (!cpu || cpu->irq_depth || cpu->softirq_start_ns ||
	    task->flags & PF_KTHREAD)
		return 0;
	/* The last straw may be small: it has not taken more than it holds. */
	pages = smaller(node_pages / KSWAPD_PART,
			pages_held(bpf_get_current_task()) ?: ~0ULL);
	note_growth(task, task_state(task->pid, false), 0, WHO_KSWAPD, pages);
	return 0;
}

SEC("raw_tp/mm_vmscan_kswapd_wake")
int ifs_kswapd(void *ctx)
{
	__u64 from_ns = elapsed(GROWTH_GRAIN_NS, bpf_ktime_get_ns());
	__u64 who = usage_draw(USAGE_ID(USAGE_GROWTH, 0), from_ns) ?:
			    usage_draw(USAGE_ID(USAGE_REGROWTH, 0), from_ns);

	work_for(who ? WHO_BY(who, WHO_KSWAPD) : 0);
	return 0;
}

/* The growth that a victim may be suffering from: fresh growth first, up to @most of each. */
struct growth_query {
	__u64 limit, own_id, most, now_ns;
	__u64 who; /* set to the grower at which the walk stopped */
};

/* Returns how much it saw before @stop. */
__noinline __u64 growth_walk(struct growth_query *growth, __u64 stop)
{
	struct usage_query query = { .to_ns = ~0ULL };
	__u64 seen;

	if (!growth)
		return 0;
	query.id = USAGE_ID(USAGE_GROWTH, LIMIT_CGROUP(growth->limit));
	query.from_ns = elapsed(GROWTH_NS, growth->now_ns);
	query.own_id = growth->own_id;
	query.own_from_ns = elapsed(RECENT_NS, growth->now_ns);
	seen = usage_walk(&query, smaller(stop, growth->most));

	query.id = USAGE_ID(USAGE_REGROWTH, LIMIT_CGROUP(growth->limit));
	query.from_ns = query.own_from_ns;
	query.own_from_ns = ~0ULL;
	seen += usage_walk(&query, smaller(stop - seen, growth->most));
	growth->who = query.who;
	return seen;
}

__noinline int blame_memory(const struct stall_piece *piece)
{
	struct task_state *state = piece ? task_state(piece->pid, false) : NULL;
	struct growth_query growth = {};
	__u64 whole, draws, ns;

	if (!piece || !state)
		return 0;
	growth.limit = state->stall_limit;
	if (LIMIT_OF(growth.limit) == TRACER_FRAGMENTATION)
		return blame_add(piece->route, TRACER_MEMSTALL, growth.limit,
				 piece->weight_ns, 0);

	/* The root's pages are not counted, so a victim there is taken to be small. */
	whole = (pages_held(state->task) ?: node_pages / HARMFUL_PART) /
			HARMFUL_PART +
		1;
	growth.own_id = WHO_ID(other_task_who(state->task));
	growth.most = ENOUGH_TIMES * whole;
	growth.now_ns = piece->to_ns;
	whole = larger(whole, growth_walk(&growth, ~0ULL));

	draws = draws_for(piece->weight_ns);
	ns = (piece->weight_ns - piece->weight_ns / NAMING_PART) / draws;
	blame_add(piece->route, TRACER_MEMSTALL, growth.limit,
		  piece->weight_ns - ns * draws, 0);
	barrier_var(draws);
	for (__u32 i = 0; i < MOST_DRAWS && i < draws; i++) {
		__u64 stop = draw_point(whole, i, draws) + 1;

		if (growth_walk(&growth, stop) < stop ||
		    WHO_ID(growth.who) == growth.own_id)
			growth.who = growth.limit;
		blame_add(piece->route, TRACER_MEMSTALL, growth.who, ns,
			  samples_in(ns));
	}
	return 0;
}

/* Whether pages near @index were evicted: the tree then has their shadows. */
__noinline int has_shadows(__u64 entry, __u64 index)
{
	struct xa_node *node = NULL;
	__u32 shift = 0;

	/* A pointer to a node is marked by 2 in its low bits. */
	for (int level = 0; level < 6 && (entry & 3) == 2 && entry > 4096;
	     level++) {
		node = (struct xa_node *)(entry - 2);
		shift = BPF_CORE_READ(node, shift) & 63;
		if (!level && index >> shift >> XA_CHUNK_SHIFT)
			return 0;
		entry = word_at(node->slots +
				(index >> shift) % (1 << XA_CHUNK_SHIFT));
	}
	return node && (entry || !shift) && BPF_CORE_READ(node, nr_values);
}

/* No tracepoint shows a refault, and by now its own shadow is gone. */
static __always_inline bool is_refault(struct address_space *mapping,
				       __u64 index)
{
	__u64 head = (__u64)BPF_CORE_READ(mapping, i_pages.xa_head);

	return has_shadows(head, index) ||
	       has_shadows(head, index + (1 << XA_CHUNK_SHIFT));
}

#endif
