// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who has lately used a resource: a disk, a journal, or memory under a limit
 *
 * Each resource has a ring of its latest uses. Those within one grain of time
 * share an entry, which keeps their whole weight and one of their keys, drawn by
 * weight. So a ring covers a known time, however busy the resource. Growth may
 * come once and harm for minutes, so there a few users in a grain are kept apart.
 *
 * Any CPU writes any ring, without a lock or an atomic operation. A race loses a
 * use, or gives it to another user or resource. The rings hold only keys and
 * numbers, so they are safe to get wrong. The rings are a fixed pool, in which a
 * new resource takes the place of one that has long been idle.
 */
#include <linux/slab.h>

#include "ifs_resource.h"

#define IFS_USAGE_BITS 9
#define IFS_USAGE_PROBES 4
#define IFS_USES 64
#define IFS_GROWERS_APART 3

/* @weight was used until @end, which is 0 in an entry that has none. */
struct ifs_use {
	u64 end;
	u64 key;
	u64 weight;
};

/* @firsts has a bit for each entry that begins a grain. @last's was @opened then. */
struct ifs_usage {
	u64 id;
	u64 opened;
	u64 firsts;
	unsigned int last;
	struct ifs_use use[IFS_USES];
};

/* Allocated when first wanted and never freed, so a late writer is safe. */
static struct ifs_usage *ifs_usages __read_mostly;

/* The ring of @id, or else the one that it would take over; NULL if there is no pool. */
static struct ifs_usage *ifs_usage_slot(u64 id)
{
	struct ifs_usage *pool = READ_ONCE(ifs_usages), *stalest, *ring;
	unsigned int i;

	if (!pool)
		return NULL;

	stalest = &pool[hash_64(id, IFS_USAGE_BITS)];
	for (ring = stalest, i = 0; i < IFS_USAGE_PROBES; ring++, i++) {
		if (READ_ONCE(ring->id) == id)
			return ring;
		if (READ_ONCE(ring->opened) < READ_ONCE(stalest->opened))
			stalest = ring;
	}
	return stalest;
}

static bool ifs_is_growth(u64 id)
{
	return FIELD_GET(IFS_USAGE_KIND, id) == IFS_USAGE_GROWTH;
}

static struct ifs_use *ifs_use_at(struct ifs_usage *ring, unsigned int index)
{
	return &ring->use[index % IFS_USES];
}

/* How many entries the grain has that ends at @last. */
static unsigned int ifs_grain_size(struct ifs_usage *ring, unsigned int last)
{
	u64 firsts = READ_ONCE(ring->firsts);
	unsigned int size = 1;

	while (size < IFS_GROWERS_APART &&
	       !(firsts & BIT_ULL(last-- % IFS_USES)))
		size++;
	return size;
}

static void ifs_add_entry(struct ifs_usage *ring, unsigned int last, bool first)
{
	u64 bit = BIT_ULL(last % IFS_USES), firsts = READ_ONCE(ring->firsts);

	WRITE_ONCE(ifs_use_at(ring, last)->weight, 0);
	WRITE_ONCE(ring->firsts, first ? firsts | bit : firsts & ~bit);
	WRITE_ONCE(ring->last, last);
}

/*
 * The entry of this grain that has @key; else a new one, or if that is all, the
 * lightest, with which it can take the least that is not its own.
 */
static noinline unsigned int ifs_own_entry(struct ifs_usage *ring,
					   unsigned int last, u64 key)
{
	unsigned int age, lightest = last, taken = ifs_grain_size(ring, last);

	for (age = 0; age < taken; age++) {
		struct ifs_use *use = ifs_use_at(ring, last - age);

		if (READ_ONCE(use->key) == key)
			return last - age;
		if (READ_ONCE(use->weight) <
		    READ_ONCE(ifs_use_at(ring, lightest)->weight))
			lightest = last - age;
	}
	if (taken == IFS_GROWERS_APART)
		return lightest;
	ifs_add_entry(ring, ++last, false);
	return last;
}

void ifs_usage_note(u64 id, u64 key, u64 weight, u64 grain_ns)
{
	struct ifs_usage *ring;
	struct ifs_use *use;
	u64 now, before = 0;
	unsigned int last;

	/* Or a race could last for a whole grain, and lose all of it. */
	guard(preempt)();
	ring = ifs_usage_slot(id);
	now = local_clock();
	if (!ring || !weight)
		return;

	last = READ_ONCE(ring->last);
	if (unlikely(READ_ONCE(ring->id) != id)) {
		/* No walk goes back past an empty entry. */
		WRITE_ONCE(ifs_use_at(ring, last)->end, 0);
		WRITE_ONCE(ring->opened, 0);
		WRITE_ONCE(ring->id, id);
	}
	if (ifs_elapsed(READ_ONCE(ring->opened), now) < grain_ns) {
		if (ifs_is_growth(id))
			last = ifs_own_entry(ring, last, key);
		before = READ_ONCE(ifs_use_at(ring, last)->weight);
	} else {
		WRITE_ONCE(ring->opened, now);
		ifs_add_entry(ring, ++last, true);
	}

	use = ifs_use_at(ring, last);
	if (!before || ifs_draw(now, before + weight) < weight)
		WRITE_ONCE(use->key, key);
	WRITE_ONCE(use->weight, before + weight);
	WRITE_ONCE(use->end, now);
}

/*
 * Goes back through the uses that a query takes, until @left is spent. @grain has
 * @count that are yet to come, which weigh @sum and are to yield @part of that.
 */
struct ifs_usage_walk {
	const struct ifs_usage_query *query;
	struct ifs_usage *ring;
	unsigned int last, age, count;
	u64 left, sum, part;
	struct ifs_use grain[IFS_GROWERS_APART];
	u64 key, weight;
};

static struct ifs_usage_walk ifs_walk_start(const struct ifs_usage_query *query,
					    u64 most)
{
	struct ifs_usage *ring = ifs_usage_slot(query->id);

	if (!ring || READ_ONCE(ring->id) != query->id)
		return (struct ifs_usage_walk){};
	return (struct ifs_usage_walk){
		.query = query,
		.ring = ring,
		.last = READ_ONCE(ring->last),
		.left = most,
	};
}

/* Goes on to the grain before. False if there is none that counts. */
static bool ifs_walk_grain(struct ifs_usage_walk *walk)
{
	const struct ifs_usage_query *query = walk->query;
	unsigned int size = ifs_grain_size(walk->ring, walk->last - walk->age);
	bool recent = false;

	while (size-- && walk->age < IFS_USES) {
		struct ifs_use *at =
			ifs_use_at(walk->ring, walk->last - walk->age++);
		struct ifs_use use = { READ_ONCE(at->end), READ_ONCE(at->key),
				       READ_ONCE(at->weight) };

		if (!use.end)
			walk->age = IFS_USES;
		if (!use.end || use.end < query->from)
			continue;
		recent = true;
		if (query->own_id && ifs_key_id(use.key) == query->own_id) {
			if (use.end < query->own_from)
				continue;
			use.key = query->own_key;
		}
		walk->grain[walk->count++] = use;
		walk->sum += use.weight;
	}
	walk->part = min(walk->sum, walk->left);
	walk->left -= walk->part;
	return recent;
}

/* The uses of a grain have no order, so where it is cut, each loses in proportion. */
static bool ifs_walk_next(struct ifs_usage_walk *walk)
{
	struct ifs_use *use;

	while (!walk->count) {
		if (!walk->left || !ifs_walk_grain(walk))
			return false;
	}
	use = &walk->grain[--walk->count];
	walk->key = use->key;
	walk->weight =
		walk->part == walk->sum ?
			use->weight :
			mul_u64_u64_div_u64(use->weight, walk->part, walk->sum);
	walk->part -= walk->weight;
	walk->sum -= use->weight;
	return true;
}

u64 ifs_usage_total(const struct ifs_usage_query *query)
{
	struct ifs_usage_walk walk = ifs_walk_start(query, query->enough);
	u64 total = 0;

	while (ifs_walk_next(&walk))
		total += walk.weight;
	return total;
}

/* Splits @ns by weight. @total is what ifs_usage_total() found a moment ago. */
void ifs_usage_share(const struct ifs_usage_query *query, u64 total, u64 ns,
		     struct ifs_shares *shares)
{
	struct ifs_usage_walk walk = ifs_walk_start(query, total);

	while (ifs_walk_next(&walk))
		ifs_shares_add(shares, walk.key,
			       mul_u64_u64_div_u64(ns, walk.weight, total));
}

/* One of the users since @from, drawn by weight; or 0. */
u64 ifs_usage_draw(u64 id, u64 from)
{
	struct ifs_usage_query query = { id, from, U64_MAX };
	struct ifs_usage_walk walk = ifs_walk_start(&query, U64_MAX);
	u64 drawn = ifs_draw(from, ifs_usage_total(&query));

	while (ifs_walk_next(&walk) && drawn >= walk.weight)
		drawn -= walk.weight;
	return walk.key;
}

/*
 * The key of a v2 cgroup, for a use whose effect may outlast it. Its name will be
 * kept when it is freed. Needs RCU.
 */
u64 ifs_lasting_key(struct cgroup *cgrp)
{
	struct ifs_watch *watch = cgrp->ifs->watch;

	if (!test_bit(IFS_WATCH_REMEMBERED, &watch->flags))
		set_bit(IFS_WATCH_REMEMBERED, &watch->flags);
	return ifs_key(IFS_KIND_CGROUP, cgroup_id(cgrp));
}

/* That of the caller, a user task. */
u64 ifs_user_key(void)
{
	guard(rcu)();
	return ifs_lasting_key(task_dfl_cgroup(current));
}

int ifs_usage_alloc(void)
{
	struct ifs_usage *pool;

	if (ifs_usages)
		return 0;

	pool = kvcalloc(BIT(IFS_USAGE_BITS) + IFS_USAGE_PROBES, sizeof(*pool),
			GFP_KERNEL);
	/* Pairs with the dependent loads through ifs_usage_slot(). */
	smp_store_release(&ifs_usages, pool);
	return pool ? 0 : -ENOMEM;
}
