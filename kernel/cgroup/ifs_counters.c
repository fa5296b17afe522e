// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hierarchical counters that are written without a lock
 *
 * A writer touches one group on its own CPU, whatever the depth: a row, or the
 * group's inbox if it has none. ifs_rows.c explains those. A reader moves what is
 * new in both to the group's books and to its parent's inbox, and needs no IPI.
 *
 * The trail
 *
 * The first event after a read leaves a trail, so that readers pay for what
 * changed and not for the size of the tree:
 *
 *	writer				reader
 *
 *	update the row or the inbox	take hub->dirty
 *	set dirty_cpus or news		clear group->queued
 *	set group->queued		clear dirty_cpus, read the rows
 *	join hub->dirty, go up		clear news, take the inbox
 *
 * A full barrier separates each step from the next. A writer stops at the
 * first group that it finds queued, because the reader that clears that flag has
 * yet to look at everything before it. A flag may be set for a moment before
 * the trail is complete; what it hides is left to the next read.
 *
 * A group's hub is its parent. But writers have interrupts off, and tenants
 * choose the depth. So all groups below IFS_HUB_LEVEL_MAX have their ancestor
 * at that level for a hub, and to read one of them is to flush them all.
 *
 * The flush
 *
 * A round on a group takes its dirty list, has each group on it go through a
 * round that starts later than that, and ends by draining the group itself:
 * what it gained is added to its statistics and passed up one level. A parent
 * that is not the hub joins the hub's round, in which the deepest go first.
 * What a reader passes up out of its subtree is not stranded, since the trail
 * that led to it is still there for the readers above.
 *
 * Anybody may read, and a reader may be throttled or starved whenever it can
 * be preempted. It must then hold nothing, and stand in no queue, that others
 * need. So each group has a spinlock, held for one step whose length depends on
 * neither the depth nor the width of the tree. The state of a round is all in
 * the groups, and whoever needs it finished takes the next step. A round takes
 * in no later trail, so no reader can be kept going for ever.
 *
 * A reader holds one lock at a time, and only those of its own subtree. Between
 * two, RCU keeps the next group in memory, though it may have been retired.
 */
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "ifs.h"

/* For books, inboxes and statistics, which kmalloc() would round up to 16 KiB. */
static struct kmem_cache *ifs_cache __ro_after_init;
static_assert(sizeof(struct ifs_inbox) <= sizeof(struct ifs_books));

void __init ifs_counters_init(void)
{
	ifs_cache = KMEM_CACHE(ifs_books, SLAB_PANIC);
}

/* Free it with kfree(). */
struct ifs_stats *ifs_stats_alloc(gfp_t gfp)
{
	return kmem_cache_alloc(ifs_cache, gfp);
}

/* Follows additions to the inbox of @group, of which @news tells. */
void ifs_group_announce(struct ifs_group *group, enum ifs_category cat,
			int news)
{
	/* Inbox before flags. Pairs with atomic_xchg() in ifs_drain_inbox(). */
	smp_mb__after_atomic();
	if (news & ~atomic_read(&group->news[cat]))
		atomic_or(news, &group->news[cat]);
}

/*
 * Leaves the trail from @group up to the root. Interrupts are off, so that it is
 * soon complete.
 */
void ifs_group_leave_trail(struct ifs_group *group)
{
	/* Its flags before @queued. Pairs with ifs_collect_one(). */
	smp_mb__after_atomic();
	for (; group->hub; group = group->hub) {
		if (test_bit(0, &group->queued) ||
		    test_and_set_bit(0, &group->queued))
			break;
		llist_add(&group->dirty_node, &group->hub->dirty);
	}
}

/* What the books' clock will show if this drain changes anything. */
static u32 ifs_books_next(const struct ifs_books *books)
{
	return books->now + 1 ?: 1;
}

static void ifs_book_count(struct ifs_group *group, unsigned int slot,
			   unsigned int bucket, u64 count)
{
	struct ifs_books *books = group->books;

	books->stats.count[slot][bucket] += count;
	books->count_changed[slot][bucket] = ifs_books_next(books);
	if (group->parent)
		atomic64_add(count, &group->parent->inbox->count[slot][bucket]);
}

/* Follows the counts of the words in @news. */
static void ifs_book_time(struct ifs_group *group, enum ifs_category cat,
			  u64 own_ns, u64 passed_ns, int news)
{
	struct ifs_books *books = group->books;
	struct ifs_group *parent = group->parent;

	books->stats.self[cat] += own_ns;
	books->stats.total[cat] += own_ns + passed_ns;
	books->changed[cat] = ifs_books_next(books);
	if (parent) {
		atomic64_add(own_ns + passed_ns,
			     &parent->inbox->passed_ns[cat]);
		ifs_group_announce(parent, cat, news | IFS_NEWS_TIME);
	}
}

static void ifs_book_gain(struct ifs_group *group, enum ifs_category cat,
			  const struct ifs_gain *gain)
{
	unsigned int i, bucket;

	for_each_set_bit(i, &gain->news, IFS_ROW_WORDS) {
		ifs_for_each_bucket(bucket, cat, i) {
			if (gain->count[bucket])
				ifs_book_count(group, ifs_hist_slot(cat),
					       bucket, gain->count[bucket]);
		}
	}
	ifs_book_time(group, cat, gain->ns, 0, gain->news);
}

/*
 * For the CPUs in one @word of the mask, so that a gain's counts cannot overflow.
 * Returns whether anything was new. A CPU that went offline is drained like any
 * other.
 */
static bool ifs_drain_rows(struct ifs_group *group, unsigned int word)
{
	/* Flags before rows. Pairs with ifs_group_charge_slowly(). */
	unsigned long cpus = xchg(&group->dirty_cpus[word], 0);
	unsigned long kinds = 0, lingering = 0;
	unsigned int kind, bit, cat;
	struct ifs_gain gain;
	bool changed = false;

	for_each_set_bit(bit, &cpus, BITS_PER_LONG)
		kinds |= ifs_rows_held(group, word * BITS_PER_LONG + bit);
	for_each_set_bit(kind, &kinds, IFS_NR_ROW_KINDS) {
		unsigned long cats = ifs_row_categories(kind);

		gain.ns = 0;
		gain.news = 0;
		for_each_set_bit(bit, &cpus, BITS_PER_LONG) {
			if (ifs_row_collect(group, word * BITS_PER_LONG + bit,
					    kind, &gain))
				lingering |= BIT(bit);
		}
		if (!gain.ns && !gain.news)
			continue;
		for_each_set_bit(cat, &cats, IFS_NR_CATEGORIES)
			ifs_book_gain(group, cat, &gain);
		changed = true;
	}

	if (lingering) {
		guard(irqsave)();
		set_mask_bits(&group->dirty_cpus[word], 0, lingering);
		ifs_group_leave_trail(group);
	}
	return changed;
}

/* Reads first, to spare the cache line if there is nothing. */
static u64 ifs_take(atomic64_t *value)
{
	return atomic64_read(value) ? atomic64_xchg(value, 0) : 0;
}

static void ifs_drain_inbox(struct ifs_group *group, enum ifs_category cat)
{
	/* Flags before inbox. Pairs with ifs_group_announce(). */
	unsigned long news = atomic_xchg(&group->news[cat], 0);
	struct ifs_inbox *inbox = group->inbox;
	unsigned int i, bucket;

	for_each_set_bit(i, &news, IFS_ROW_WORDS) {
		ifs_for_each_bucket(bucket, cat, i) {
			unsigned int slot = ifs_hist_slot(cat);
			u64 count = ifs_take(&inbox->count[slot][bucket]);

			if (count)
				ifs_book_count(group, slot, bucket, count);
		}
	}
	ifs_book_time(group, cat, ifs_take(&inbox->own_ns[cat]),
		      ifs_take(&inbox->passed_ns[cat]), news);
}

static bool ifs_in_round(const struct ifs_group *group)
{
	return group->round & 1;
}

/* What @group->round will be after a whole round that has yet to start. */
static u64 ifs_next_round(const struct ifs_group *group)
{
	return round_up(READ_ONCE(group->round), 2) + 2;
}

static bool ifs_group_deeper(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ifs_group, pending_node)->level >
	       rb_entry(b, struct ifs_group, pending_node)->level;
}

/*
 * Makes the round of @group's hub wait for a fresh round of @group. One that is
 * under way will not do: it may have taken its list before the trail was left.
 * One that this does not see start takes its list after a barrier, and so later.
 */
static void ifs_pending_add(struct ifs_group *group)
{
	group->wanted = ifs_next_round(group);
	if (RB_EMPTY_NODE(&group->pending_node))
		rb_add_cached(&group->pending_node, &group->hub->pending,
			      ifs_group_deeper);
}

static void ifs_pending_del(struct ifs_group *group)
{
	if (RB_EMPTY_NODE(&group->pending_node))
		return;

	rb_erase_cached(&group->pending_node, &group->hub->pending);
	RB_CLEAR_NODE(&group->pending_node);
}

/* Ends a round, when all below @group have passed their gains up. */
static void ifs_drain_group(struct ifs_group *group)
{
	unsigned int word, cat;
	bool changed = false;

	for (word = 0; word < BITS_TO_LONGS(nr_cpu_ids); word++) {
		if (READ_ONCE(group->dirty_cpus[word]))
			changed |= ifs_drain_rows(group, word);
	}
	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++) {
		if (atomic_read(&group->news[cat])) {
			ifs_drain_inbox(group, cat);
			changed = true;
		}
	}
	if (!changed)
		return;

	group->books->now = ifs_books_next(group->books);
	if (group->parent != group->hub)
		ifs_pending_add(group->parent);
}

/* Moves one group from the lockless list to the tree that the lock protects. */
static void ifs_collect_one(struct ifs_group *hub)
{
	struct ifs_group *group =
		llist_entry(hub->taken, struct ifs_group, dirty_node);

	hub->taken = llist_next(hub->taken);
	/* Ordered both ways: a writer may reuse the node at once. */
	test_and_clear_bit(0, &group->queued);
	ifs_pending_add(group);
}

static bool ifs_has_reached(struct ifs_group *group, u64 round)
{
	/* Pairs with ifs_flush_locked(), which has passed the gains up. */
	return smp_load_acquire(&group->round) >= round;
}

/*
 * Takes the next step of @group's round, which it starts if need be. If that step
 * is another group's to take, returns that group.
 */
static struct ifs_group *ifs_flush_locked(struct ifs_group *group)
{
	struct rb_node *first;

	lockdep_assert_held(group->lock);

	if (!group->taken && !ifs_in_round(group)) {
		WRITE_ONCE(group->round, group->round + 1);
		group->taken = llist_del_all(&group->dirty);
	}
	if (group->taken) {
		ifs_collect_one(group);
		return NULL;
	}

	first = rb_first_cached(&group->pending);
	if (first) {
		group = rb_entry(first, struct ifs_group, pending_node);
		if (!ifs_has_reached(group, group->wanted))
			return group;
		ifs_pending_del(group);
		return NULL;
	}
	if (group->books)
		ifs_drain_group(group);
	WRITE_ONCE(group->flushed_at, jiffies);
	/* Pairs with ifs_has_reached(). */
	smp_store_release(&group->round, group->round + 1);
	return NULL;
}

/* One step towards the round @wanted. This goes from hub to hub, so not far. */
static void ifs_flush_step(struct ifs_group *group, u64 wanted)
{
	struct ifs_group *next;

	rcu_read_lock();
	for (; group; group = next) {
		spin_lock(group->lock);
		next = group->round < wanted ? ifs_flush_locked(group) : NULL;
		if (next)
			wanted = next->wanted;
		spin_unlock(group->lock);
	}
	rcu_read_unlock();
	cond_resched();
}

/* The group whose round brings @group up to date. */
static struct ifs_group *ifs_flush_top(struct ifs_group *group)
{
	return group->level > IFS_HUB_LEVEL_MAX ? group->hub : group;
}

/* Brings @group->books up to date. */
static void ifs_flush(struct ifs_group *group)
{
	struct ifs_group *top = ifs_flush_top(group);
	u64 wanted;

	scoped_guard(spinlock, top->lock)
		wanted = ifs_next_round(top);
	while (!ifs_has_reached(top, wanted))
		ifs_flush_step(top, wanted);
}

/**
 * ifs_group_open - get the books of a group and its descendants, locked
 * @group: the group, of which the caller is a user
 *
 * No value is lower than in an earlier call. An event that is being recorded
 * meanwhile may show in its total and not yet in its bucket, or the reverse.
 * May give up the CPU, but waits for no other task.
 *
 * Return: the books, which stand still until ifs_group_close().
 */
const struct ifs_books *ifs_group_open(struct ifs_group *group)
	__acquires(group->lock)
{
	ifs_flush(group);
	spin_lock(group->lock);
	return group->books;
}

void ifs_group_close(struct ifs_group *group) __releases(group->lock)
{
	spin_unlock(group->lock);
}

/*
 * The IFS_NR_CATEGORIES totals alone, for a caller that has only the cgroup; false
 * if the counters are gone. A flush that ended less than @max_age jiffies ago is
 * not repeated.
 */
bool ifs_group_read_totals(struct ifs_group *group, u64 *total,
			   unsigned long max_age)
{
	if (!refcount_inc_not_zero(&group->users))
		return false;

	if (jiffies - READ_ONCE(ifs_flush_top(group)->flushed_at) >= max_age)
		ifs_flush(group);
	scoped_guard(spinlock, group->lock)
		memcpy(total, group->books->stats.total,
		       sizeof(group->books->stats.total));
	ifs_group_put(group);
	return true;
}

static void ifs_stats_subtract(struct ifs_stats *stats,
			       const struct ifs_stats *base)
{
	unsigned int cat, slot, bucket;

	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++)
		stats->total[cat] -= base->total[cat];
	for (slot = 0; slot < IFS_NR_HISTS; slot++) {
		for (bucket = 0; bucket < IFS_NR_BUCKETS; bucket++)
			stats->count[slot][bucket] -= base->count[slot][bucket];
	}
}

/* The statistics, with totals and counts since ifs_group_reset_view(). */
void ifs_group_read_view(struct ifs_group *group, struct ifs_stats *stats)
{
	*stats = ifs_group_open(group)->stats;
	if (group->baseline)
		ifs_stats_subtract(stats, group->baseline);
	ifs_group_close(group);
}

int ifs_group_reset_view(struct ifs_group *group)
{
	struct ifs_stats *baseline __free(kfree) =
		ifs_stats_alloc(GFP_KERNEL_ACCOUNT);

	if (!baseline)
		return -ENOMEM;

	*baseline = ifs_group_open(group)->stats;
	swap(group->baseline, baseline);
	ifs_group_close(group);
	return 0;
}

static void ifs_free_counters(struct ifs_group *group)
{
	struct ifs_books *books;

	scoped_guard(spinlock, group->lock)
		books = no_free_ptr(group->books);
	kfree(books);
	kfree(no_free_ptr(group->inbox));
	kfree(no_free_ptr(group->baseline));
	free_percpu(group->cpu);
	group->cpu = NULL;
}

/* Frees a group that has recorded nothing, or was retired. */
void ifs_group_release(struct ifs_group *group)
{
	ifs_free_counters(group);
	kfree_rcu(group, retirement.rcu);
}

/* The caller is its one user. */
struct ifs_group *ifs_group_alloc(struct ifs_group *parent)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT;
	struct ifs_group *group;

	group = kzalloc(
		struct_size(group, dirty_cpus, BITS_TO_LONGS(nr_cpu_ids)), gfp);
	if (!group)
		return NULL;

	spin_lock_init(&group->own_lock);
	group->lock = &group->own_lock;
	group->cpu = alloc_percpu_gfp(struct ifs_cpu, gfp);
	group->inbox = kmem_cache_zalloc(ifs_cache, gfp);
	group->books = kmem_cache_zalloc(ifs_cache, gfp);
	if (!group->cpu || !group->inbox || !group->books) {
		ifs_group_release(group);
		return NULL;
	}

	if (parent) {
		group->parent = parent;
		group->level = parent->level + 1;
		group->hub = parent->level > IFS_HUB_LEVEL_MAX ? parent->hub :
								 parent;
		group->lock = ifs_flush_top(group)->lock;
	}
	group->books->now = 1;
	refcount_set(&group->users, 1);
	memset64(group->alarm_ns, U64_MAX, IFS_NR_ROW_KINDS);
	RB_CLEAR_NODE(&group->pending_node);
	return group;
}

/*
 * One step to get @group off its hub's list, which can only be emptied from the
 * front; false when it is off. That starts no round, or each removal would flush
 * all the siblings.
 */
static bool ifs_unqueue_step(struct ifs_group *group)
{
	struct ifs_group *hub = group->hub;
	u64 wanted = 0;

	scoped_guard(spinlock, hub->lock) {
		if (!test_bit(0, &group->queued)) {
			ifs_pending_del(group);
			return false;
		}
		if (hub->taken)
			ifs_collect_one(hub);
		else if (ifs_in_round(hub))
			wanted = hub->round + 1;
		else
			hub->taken = llist_del_all(&hub->dirty);
	}
	ifs_flush_step(hub, wanted);
	return true;
}

/**
 * ifs_group_retire - leave a group's counts to its ancestors, and free its counters
 * @group: a group whose children are retired, and whose last writer was a grace
 *	period ago
 *
 * Its hub may be in the middle of a round. That keeps no pointer to @group but in
 * @taken, @dirty or @pending, which this clears. Without books, nobody queues the
 * group again.
 *
 * Context: Process context, without cgroup_mutex. May sleep.
 */
void ifs_group_retire(struct ifs_group *group)
{
	ifs_flush(group);
	ifs_rows_give_back(group);
	ifs_free_counters(group);
	while (group->hub && ifs_unqueue_step(group))
		;
}
