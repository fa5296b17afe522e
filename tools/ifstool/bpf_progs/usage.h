/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who has lately used a resource: a disk, a journal, or memory under a limit.
 * Each has a ring of its latest uses. Those within one grain of time share an
 * entry, which keeps their whole weight and one of their users, drawn by weight.
 * Growth may come once and harm for minutes, so there a few users are kept apart.
 *
 * Any CPU writes any ring. A race loses a use, or gives it to another user.
 */
#ifndef BPF_PROGS_USAGE_H
#define BPF_PROGS_USAGE_H

#include "bpf_progs/blame.h"

#define USAGE_BITS 9
#define USAGE_PROBES 4
#define USES 64
#define GROWERS_APART 3

enum usage_kind {
	USAGE_DISK = 1,
	USAGE_JOURNAL,
	USAGE_GROWTH,
	USAGE_REGROWTH
};

#define USAGE_ID(kind, number) ((__u64)(number) << 3 | (kind))
#define USAGE_KIND(id) ((id)&7)

/* @end_ns is 0 in an entry that has none. */
struct use {
	__u64 end_ns;
	__u64 who;
	__u64 weight;
};

struct usage {
	__u64 id;
	__u64 opened_ns; /* when the grain of the entries from @first to @last was */
	__u32 first, last;
	struct use use[USES];
};

ARRAY(struct usage, (1 << USAGE_BITS) + USAGE_PROBES) usages SEC(".maps");

/* The ring of @id, or else the one that it would take over. */
__noinline __u32 usage_slot(__u64 id)
{
	__u32 first = hash_bits(id, USAGE_BITS), stalest = first;
	__u64 stalest_ns = ~0ULL;

#pragma unroll
	for (__u32 i = 0; i < USAGE_PROBES; i++) {
		__u32 slot = first + i;
		struct usage *ring = bpf_map_lookup_elem(&usages, &slot);

		if (!ring || ring->id == id)
			return slot;
		if (ring->opened_ns < stalest_ns) {
			stalest_ns = ring->opened_ns;
			stalest = slot;
		}
	}
	return stalest;
}

/* The entry of this grain that has @who; else a new one, or the lightest if that is all. */
static __always_inline __u32 own_entry(struct usage *ring, __u32 last,
				       __u64 who)
{
	__u32 taken = last - ring->first + 1, lightest = last;

#pragma unroll
	for (__u32 age = 0; age < GROWERS_APART; age++) {
		const struct use *use = &ring->use[(last - age) % USES];

		if (age < taken && use->who == who)
			return last - age;
		if (use->weight < ring->use[lightest % USES].weight)
			lightest = last - age;
	}
	if (taken >= GROWERS_APART)
		return lightest;
	ring->use[++last % USES].weight = 0;
	ring->last = last;
	return last;
}

__noinline int usage_note(__u64 id, __u64 who, __u64 weight, __u64 grain_ns,
			  __u64 now_ns)
{
	__u32 slot = usage_slot(id), last;
	struct usage *ring = bpf_map_lookup_elem(&usages, &slot);
	__u64 before = 0;
	struct use *use;

	if (!ring || !weight)
		return 0;
	last = ring->last;
	if (ring->id != id) {
		/* No walk goes back past an empty entry. */
		ring->use[last % USES].end_ns = 0;
		ring->opened_ns = 0;
		ring->id = id;
	}
	if (elapsed(ring->opened_ns, now_ns) < grain_ns) {
		if (USAGE_KIND(id) == USAGE_GROWTH)
			last = own_entry(ring, last, who);
		before = ring->use[last % USES].weight;
	} else {
		ring->opened_ns = now_ns;
		ring->first = ring->last = ++last;
	}
	use = &ring->use[last % USES];
	if (use->who != who &&
	    (!before || random_part(before + weight) < weight))
		use->who = who;
	use->weight = before + weight;
	use->end_ns = now_ns;
	return 0;
}

/* The uses of the cgroup @own_id count only from @own_from_ns. */
struct usage_query {
	__u64 id, from_ns, to_ns;
	__u64 own_id, own_from_ns;
	__u64 who; /* set to the user at which the walk stopped */
};

/* Goes back through the uses until it has seen @most, and returns how much it saw. */
__noinline __u64 usage_walk(struct usage_query *query, __u64 most)
{
	__u32 slot = query ? usage_slot(query->id) : 0, last;
	struct usage *ring = bpf_map_lookup_elem(&usages, &slot);
	__u64 seen = 0;

	if (!query || !ring || ring->id != query->id)
		return 0;
	last = ring->last;
	for (__u32 age = 0; age < USES && seen < most; age++) {
		const struct use *use = &ring->use[(last - age) % USES];

		if (use->end_ns <= query->from_ns)
			break;
		if (use->end_ns > query->to_ns ||
		    (WHO_ID(use->who) == query->own_id &&
		     use->end_ns < query->own_from_ns))
			continue;
		query->who = use->who;
		seen += use->weight;
	}
	return smaller(seen, most);
}

/* One of the users since @from_ns, drawn by weight; or 0. */
static __always_inline __u64 usage_draw(__u64 id, __u64 from_ns)
{
	struct usage_query query = { .id = id,
				     .from_ns = from_ns,
				     .to_ns = ~0ULL };

	usage_walk(&query, random_part(usage_walk(&query, ~0ULL)) + 1);
	return query.who;
}

/* A limit or a disk keeps this part of each wait, so that it is always named. */
#define NAMING_PART 32
#define MOST_DRAWS 4

/* A stretch of one task's wait for memory or a disk, which is to be blamed. */
struct stall_piece {
	__u32 route, pid;
	__u64 from_ns, to_ns;
	__u64 weight_ns;
};

static __always_inline __u64 draws_for(__u64 ns)
{
	return smaller((ns >> BLAME_QUANTUM_SHIFT) ?: 1, MOST_DRAWS);
}

/* A point in the @nth of @draws equal parts of @total. */
static __always_inline __u64 draw_point(__u64 total, __u64 nth, __u64 draws)
{
	return (nth * total + random_part(total)) / draws;
}

#endif
