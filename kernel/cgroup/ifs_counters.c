// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hierarchical counters that are written without a lock
 *
 * A writer touches one group on its own CPU, whatever the depth. Totals are
 * plain words that only grow. Event counts are 8 bits wide, to keep the
 * per-CPU memory small, and are packed into atomic words. Whoever swaps a word
 * with zero owns its counts: a reader adds them to the group's statistics, and
 * a writer that filled a count moves them to the group's shared spill array.
 * Each count is taken once, and no IPI is needed.
 *
 * The trail
 *
 * The first event after a read leaves a trail, so that readers pay for what
 * changed and not for the size of the tree:
 *
 *	writer				reader
 *
 *	update the counters		take hub->dirty
 *	set pcpu->dirty			clear group->queued
 *	set the bit in dirty_cpus	clear the bit in dirty_cpus
 *	set group->queued		clear pcpu->dirty
 *	join hub->dirty, go up		read the counters
 *
 * A full barrier separates each step from the next. A writer stops at the
 * first flag that it finds set, because the reader that clears that flag has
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
 * need. So the lock is a spinlock, held for one step whose length depends on
 * neither the depth nor the width of the tree. The state of a round is all in
 * the groups, and whoever needs it finished takes the next step. A round takes
 * in no later trail, so no reader can be kept going for ever.
 */
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "ifs.h"

/*
 * One for all hierarchies. Interrupts never take it, and nothing nests in it.
 */
static DEFINE_SPINLOCK(ifs_flush_lock);

/* What the group being drained has gained; zero when the lock is dropped. */
static struct ifs_stats ifs_delta;

/* For statistics and spill arrays, which kmalloc() would round up to 16 KiB. */
static struct kmem_cache *ifs_cache __ro_after_init;

void __init ifs_counters_init(void)
{
	ifs_cache = KMEM_CACHE(ifs_stats, SLAB_PANIC);
}

/* Free it with kfree(). */
struct ifs_stats *ifs_stats_alloc(gfp_t gfp)
{
	return kmem_cache_alloc(ifs_cache, gfp);
}

/*
 * Moves the word that holds @bucket, which is full, to the spill array. Only
 * this CPU adds to the word, and it has interrupts off, so no count can carry
 * into its neighbour meanwhile. A reader may have taken the word first.
 */
void ifs_group_spill(struct ifs_group *group, unsigned int slot,
		     unsigned int bucket)
{
	unsigned int index = bucket / IFS_COUNTS_PER_WORD;
	atomic64_t *spill = &group->spill[slot][index * IFS_COUNTS_PER_WORD];
	u64 word =
		atomic64_xchg(&raw_cpu_ptr(group->cpu)->counts[slot][index], 0);

	for (; word; word >>= IFS_COUNT_BITS, spill++) {
		if (word & IFS_COUNT_MAX)
			atomic64_add(word & IFS_COUNT_MAX, spill);
	}
	/* Counters before flag. Pairs with xchg() in ifs_drain_cpu(). */
	smp_mb__after_atomic();
}

/*
 * Leaves the trail from this CPU's counters up to the root. Interrupts are off,
 * so the group cannot be freed between the setting of @queued and llist_add().
 */
void ifs_group_mark_dirty(struct ifs_group *group, enum ifs_category cat)
{
	/* These return values, so they are ordered even if the bit was set. */
	test_and_set_bit(cat, &raw_cpu_ptr(group->cpu)->dirty);
	if (test_and_set_bit(raw_smp_processor_id(), group->dirty_cpus))
		return;

	for (; group->hub; group = group->hub) {
		if (test_and_set_bit(0, &group->queued))
			break;
		llist_add(&group->dirty_node, &group->hub->dirty);
	}
}

/* Reads first, to leave the cache line with its CPU if there is nothing new. */
static void ifs_drain_counts(atomic64_t *words, u64 *count)
{
	unsigned int index;

	for (index = 0; index < IFS_HIST_WORDS; index++) {
		u64 *to = &count[index * IFS_COUNTS_PER_WORD];
		u64 word;

		if (!atomic64_read(&words[index]))
			continue;
		word = atomic64_xchg(&words[index], 0);
		for (; word; word >>= IFS_COUNT_BITS)
			*to++ += word & IFS_COUNT_MAX;
	}
}

/* Moves what one CPU recorded to ifs_delta, and returns its categories. */
static unsigned long ifs_drain_cpu(struct ifs_cpu *pcpu)
{
	/* Flag before counters. Pairs with ifs_group_charge(). */
	unsigned long dirty = xchg(&pcpu->dirty, 0);
	unsigned int cat;

	for_each_set_bit(cat, &dirty, IFS_NR_CATEGORIES) {
		u64 total = READ_ONCE(pcpu->total[cat]);

		ifs_delta.total[cat] += total - pcpu->seen[cat];
		pcpu->seen[cat] = total;
		if (ifs_has_hist(cat) && !(IFS_SLOW_MASK & BIT(cat)))
			ifs_drain_counts(pcpu->counts[ifs_hist_slot(cat)],
					 ifs_delta.count[ifs_hist_slot(cat)]);
	}
	return dirty;
}

/*
 * Adds what @group gained in one category to its statistics, and passes it up.
 */
static void ifs_propagate(struct ifs_group *group, unsigned int cat)
{
	u64 ns = ifs_delta.total[cat] + group->passed_ns[cat];
	struct ifs_group *parent = group->parent;
	unsigned int slot, bucket;

	group->stats->self[cat] += ifs_delta.total[cat];
	group->stats->total[cat] += ns;
	if (parent) {
		parent->passed_ns[cat] += ns;
		parent->passed |= BIT(cat);
	}
	group->passed_ns[cat] = 0;
	ifs_delta.total[cat] = 0;

	if (!ifs_has_hist(cat))
		return;

	slot = ifs_hist_slot(cat);
	for (bucket = 0; bucket < IFS_NR_BUCKETS; bucket++) {
		u64 count = ifs_delta.count[slot][bucket];

		if (atomic64_read(&group->spill[slot][bucket]))
			count += atomic64_xchg(&group->spill[slot][bucket], 0);
		if (!count)
			continue;
		group->stats->count[slot][bucket] += count;
		if (parent)
			atomic64_add(count, &parent->spill[slot][bucket]);
		ifs_delta.count[slot][bucket] = 0;
	}
}

static bool ifs_in_round(const struct ifs_group *group)
{
	return group->round & 1;
}

/* What @group->round will be after a whole round that has yet to start. */
static u64 ifs_next_round(const struct ifs_group *group)
{
	return group->round + ifs_in_round(group) + 2;
}

static bool ifs_group_deeper(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ifs_group, pending_node)->level >
	       rb_entry(b, struct ifs_group, pending_node)->level;
}

/*
 * Makes the round of @group's hub wait for a fresh round of @group. One that is
 * under way will not do: it may have taken its list before the trail was left.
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

/*
 * Ends a round, when all below @group have passed their gains up. A CPU that
 * went offline is drained like any other, so hotplug needs no callback.
 */
static void ifs_drain_group(struct ifs_group *group)
{
	unsigned long dirty = group->passed;
	unsigned int word, bit, cat;

	group->passed = 0;
	for (word = 0; word < BITS_TO_LONGS(nr_cpu_ids); word++) {
		unsigned long cpus = xchg(&group->dirty_cpus[word], 0);

		for_each_set_bit(bit, &cpus, BITS_PER_LONG) {
			unsigned int cpu = word * BITS_PER_LONG + bit;

			dirty |= ifs_drain_cpu(per_cpu_ptr(group->cpu, cpu));
		}
	}

	for_each_set_bit(cat, &dirty, IFS_NR_CATEGORIES)
		ifs_propagate(group, cat);
	if (dirty && group->parent != group->hub)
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

/* Takes the next step of @group's round, which it starts if need be. */
static void ifs_flush_step(struct ifs_group *group)
{
	struct rb_node *first;

	lockdep_assert_held(&ifs_flush_lock);

	/* This goes from hub to hub, so not far. */
	for (;;) {
		if (!group->taken && !ifs_in_round(group)) {
			group->round++;
			group->taken = llist_del_all(&group->dirty);
		}
		if (group->taken) {
			ifs_collect_one(group);
			return;
		}

		first = rb_first_cached(&group->pending);
		if (!first)
			break;
		group = rb_entry(first, struct ifs_group, pending_node);
		if (group->round >= group->wanted) {
			ifs_pending_del(group);
			return;
		}
	}
	ifs_drain_group(group);
	group->round++;
	group->flushed_at = jiffies;
}

/* cond_resched_lock() gives way to other CPUs only under full preemption. */
static void ifs_flush_pause(void)
{
	spin_unlock(&ifs_flush_lock);
	cond_resched();
	spin_lock(&ifs_flush_lock);
}

/* The group whose round brings @group up to date. */
static struct ifs_group *ifs_flush_top(struct ifs_group *group)
{
	return group->level > IFS_HUB_LEVEL_MAX ? group->hub : group;
}

/* Brings @group->stats up to date. Drops the lock between steps. */
static void ifs_flush(struct ifs_group *group)
{
	struct ifs_group *top = ifs_flush_top(group);
	u64 wanted = ifs_next_round(top);

	do {
		ifs_flush_step(top);
		ifs_flush_pause();
	} while (top->round < wanted);
}

/**
 * ifs_group_read - get the statistics of a group and its descendants
 * @group: the group, which the caller keeps alive
 * @stats: filled with the result
 *
 * No value is lower than in an earlier call. An event that is being recorded
 * meanwhile may show in its total and not yet in its bucket, or the reverse.
 * May give up the CPU, but waits for no other task.
 */
void ifs_group_read(struct ifs_group *group, struct ifs_stats *stats)
{
	spin_lock(&ifs_flush_lock);
	ifs_flush(group);
	*stats = *group->stats;
	spin_unlock(&ifs_flush_lock);
}

/*
 * As ifs_group_read(), for the IFS_NR_CATEGORIES totals alone. A flush that
 * ended less than @max_age jiffies ago is not repeated.
 */
void ifs_group_read_totals(struct ifs_group *group, u64 *total,
			   unsigned long max_age)
{
	spin_lock(&ifs_flush_lock);
	if (jiffies - ifs_flush_top(group)->flushed_at >= max_age)
		ifs_flush(group);
	memcpy(total, group->stats->total, sizeof(group->stats->total));
	spin_unlock(&ifs_flush_lock);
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

/* As ifs_group_read(), with totals and counts since ifs_group_reset_view(). */
void ifs_group_read_view(struct ifs_group *group, struct ifs_stats *stats)
{
	spin_lock(&ifs_flush_lock);
	ifs_flush(group);
	*stats = *group->stats;
	if (group->baseline)
		ifs_stats_subtract(stats, group->baseline);
	spin_unlock(&ifs_flush_lock);
}

int ifs_group_reset_view(struct ifs_group *group)
{
	struct ifs_stats *baseline __free(kfree) =
		ifs_stats_alloc(GFP_KERNEL_ACCOUNT);

	if (!baseline)
		return -ENOMEM;

	spin_lock(&ifs_flush_lock);
	ifs_flush(group);
	*baseline = *group->stats;
	swap(group->baseline, baseline);
	spin_unlock(&ifs_flush_lock);
	return 0;
}

/* Frees a group that has recorded nothing, or whose counts were passed up. */
void ifs_group_release(struct ifs_group *group)
{
	free_percpu(group->cpu);
	kfree(group->spill);
	kfree(group->stats);
	kfree(group->baseline);
	kfree(group);
}

struct ifs_group *ifs_group_alloc(struct ifs_group *parent)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT;
	struct ifs_group *group;

	group = kzalloc(
		struct_size(group, dirty_cpus, BITS_TO_LONGS(nr_cpu_ids)), gfp);
	if (!group)
		return NULL;

	group->cpu = alloc_percpu_gfp(struct ifs_cpu, gfp);
	group->spill = kmem_cache_zalloc(ifs_cache, gfp);
	group->stats = kmem_cache_zalloc(ifs_cache, gfp);
	if (!group->cpu || !group->spill || !group->stats) {
		ifs_group_release(group);
		return NULL;
	}

	if (parent) {
		group->parent = parent;
		group->level = parent->level + 1;
		group->hub = parent->level > IFS_HUB_LEVEL_MAX ? parent->hub :
								 parent;
	}
	memset64(group->alarm_ns, U64_MAX, IFS_NR_CATEGORIES);
	RB_CLEAR_NODE(&group->pending_node);
	return group;
}

/*
 * Gets @group off its hub's list, which can only be emptied from the front.
 * That starts no round, or each removal would flush all the siblings.
 */
static void ifs_unqueue(struct ifs_group *group)
{
	struct ifs_group *hub = group->hub;

	while (test_bit(0, &group->queued)) {
		if (hub->taken || ifs_in_round(hub))
			ifs_flush_step(hub);
		else
			hub->taken = llist_del_all(&hub->dirty);
		ifs_flush_pause();
	}
}

/**
 * ifs_group_free - leave a group's counts to its ancestors, and free it
 * @group: a group that has no children and no writers left
 *
 * Its hub may be in the middle of a round, with the lock dropped. That holds no
 * pointer to @group but in @taken, @dirty or @pending, which this clears.
 *
 * Context: Process context, without cgroup_mutex. May sleep.
 */
void ifs_group_free(struct ifs_group *group)
{
	scoped_guard(spinlock, &ifs_flush_lock) {
		/* Its parent would join a round that may be under way. */
		if (group->parent != group->hub)
			ifs_flush(group);
		ifs_unqueue(group);
		ifs_pending_del(group);
		ifs_drain_group(group);
	}
	ifs_group_release(group);
}
