// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hierarchical counters that are written without a lock
 *
 * A writer touches one group on its own CPU, whatever the depth. Totals are
 * plain words that only grow. Event counts are 8 bits wide, to keep the
 * per-CPU memory small, and are packed into atomic words. Whoever swaps a word
 * with zero owns its counts: a reader adds them to the group and its
 * ancestors, and a writer that filled a count moves them to the group's shared
 * spill array. Each count is taken once, and no IPI is needed.
 *
 * The first event after a read leaves a trail, so that readers pay for what
 * changed and not for the size of the tree:
 *
 *	writer				reader
 *
 *	update the counters		take the parent's dirty_children
 *	set pcpu->dirty			clear group->queued
 *	set the bit in dirty_cpus	clear the bit in dirty_cpus
 *	set group->queued		clear pcpu->dirty
 *	join dirty_children, go up	read the counters
 *
 * A full barrier separates each step from the next. A writer stops at the
 * first flag that it finds set, because the reader that clears that flag has
 * yet to look at everything before it. A flag may be set for a moment before
 * the trail is complete; what it hides is left to the next read.
 */
#include <linux/sched.h>
#include <linux/slab.h>

#include "ifs.h"

/* One for all hierarchies. It is dropped whenever the CPU is wanted. */
static DEFINE_MUTEX(ifs_flush_mutex);

/* What the group being flushed has gained. Zero between uses. */
static struct ifs_stats ifs_delta;

/* Moves the word that holds @bucket, which is full, to the spill array. */
void ifs_group_spill(struct ifs_group *group, enum ifs_category cat,
		     unsigned int bucket)
{
	unsigned int index = bucket / IFS_COUNTS_PER_WORD;
	atomic64_t *spill = &group->spill[cat][index * IFS_COUNTS_PER_WORD];
	u64 word =
		atomic64_xchg(&raw_cpu_ptr(group->cpu)->counts[cat][index], 0);

	for (; word; word >>= IFS_COUNT_BITS, spill++) {
		if (word & IFS_COUNT_MAX)
			atomic64_add(word & IFS_COUNT_MAX, spill);
	}
	/* Counters before flag. Pairs with xchg() in ifs_drain_cpu(). */
	smp_mb__after_atomic();
}

void ifs_group_mark_dirty(struct ifs_group *group, enum ifs_category cat)
{
	/* These return values, so they are ordered even if the bit was set. */
	test_and_set_bit(cat, &raw_cpu_ptr(group->cpu)->dirty);
	if (test_and_set_bit(raw_smp_processor_id(), group->dirty_cpus))
		return;

	for (; group->parent; group = group->parent) {
		if (test_and_set_bit(0, &group->queued))
			break;
		llist_add(&group->dirty_node, &group->parent->dirty_children);
	}
}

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
	unsigned long dirty = xchg(&pcpu->dirty, 0);
	unsigned int cat;

	for_each_set_bit(cat, &dirty, IFS_NR_CATEGORIES) {
		u64 total = READ_ONCE(pcpu->total[cat]);

		ifs_delta.total[cat] += total - pcpu->seen[cat];
		pcpu->seen[cat] = total;
		if (cat < IFS_NR_HISTS)
			ifs_drain_counts(pcpu->counts[cat],
					 ifs_delta.count[cat]);
	}
	return dirty;
}

/* Empties one category of ifs_delta and of the spill array into the tree. */
static void ifs_propagate(struct ifs_group *group, unsigned int cat)
{
	struct ifs_group *pos;
	unsigned int bucket;

	group->stats->self[cat] += ifs_delta.total[cat];
	for (pos = group; pos; pos = pos->parent)
		pos->stats->total[cat] += ifs_delta.total[cat];
	ifs_delta.total[cat] = 0;

	if (cat >= IFS_NR_HISTS)
		return;

	for (bucket = 0; bucket < IFS_NR_BUCKETS; bucket++) {
		u64 count = ifs_delta.count[cat][bucket];

		if (atomic64_read(&group->spill[cat][bucket]))
			count += atomic64_xchg(&group->spill[cat][bucket], 0);
		if (!count)
			continue;
		for (pos = group; pos; pos = pos->parent)
			pos->stats->count[cat][bucket] += count;
		ifs_delta.count[cat][bucket] = 0;
	}
}

static void ifs_drain_group(struct ifs_group *group)
{
	unsigned long dirty = 0;
	unsigned int word, bit, cat;

	for (word = 0; word < BITS_TO_LONGS(nr_cpu_ids); word++) {
		unsigned long cpus = xchg(&group->dirty_cpus[word], 0);

		for_each_set_bit(bit, &cpus, BITS_PER_LONG) {
			unsigned int cpu = word * BITS_PER_LONG + bit;

			dirty |= ifs_drain_cpu(per_cpu_ptr(group->cpu, cpu));
		}
	}

	for_each_set_bit(cat, &dirty, IFS_NR_CATEGORIES)
		ifs_propagate(group, cat);
}

/* Moves the dirty children to a list from which they can be removed. */
static void ifs_collect_children(struct ifs_group *group)
{
	struct llist_node *first = llist_del_all(&group->dirty_children);
	struct ifs_group *child, *next;

	llist_for_each_entry_safe(child, next, first, dirty_node) {
		/* Ordered both ways: a writer may reuse the node at once. */
		test_and_clear_bit(0, &child->queued);
		child->stale = true;
		if (list_empty(&child->pending_node))
			list_add_tail(&child->pending_node, &group->pending);
	}
}

/*
 * Brings @top->stats up to date. The pending lists hold the state of the walk,
 * so any reader can take it up again from the top after the mutex was dropped.
 */
static void ifs_flush(struct ifs_group *top)
{
	struct ifs_group *group = top;

	lockdep_assert_held(&ifs_flush_mutex);

	top->stale = true;
	for (;;) {
		if (group->stale) {
			group->stale = false;
			ifs_drain_group(group);
			ifs_collect_children(group);
		} else if (!list_empty(&group->pending)) {
			/* Not yet progress, so no cause to start again. */
			group = list_first_entry(&group->pending,
						 struct ifs_group,
						 pending_node);
			continue;
		} else if (group != top) {
			list_del_init(&group->pending_node);
			group = group->parent;
		} else {
			return;
		}

		if (need_resched()) {
			mutex_unlock(&ifs_flush_mutex);
			cond_resched();
			mutex_lock(&ifs_flush_mutex);
			group = top;
		}
	}
}

/**
 * ifs_group_read - get the statistics of a group and its descendants
 * @group: the group, which the caller keeps alive
 * @stats: filled with the result
 *
 * No value is lower than in an earlier call. An event that is being recorded
 * meanwhile may show in its total and not yet in its bucket, or the reverse.
 * May sleep.
 */
void ifs_group_read(struct ifs_group *group, struct ifs_stats *stats)
{
	guard(mutex)(&ifs_flush_mutex);
	ifs_flush(group);
	*stats = *group->stats;
}

/* As ifs_group_read(), for the IFS_NR_CATEGORIES totals alone. */
void ifs_group_read_totals(struct ifs_group *group, u64 *total)
{
	guard(mutex)(&ifs_flush_mutex);
	ifs_flush(group);
	memcpy(total, group->stats->total, sizeof(group->stats->total));
}

static void ifs_group_release(struct ifs_group *group)
{
	free_percpu(group->cpu);
	kfree(group->spill);
	kfree(group->stats);
	kfree(group->baseline);
	kfree(group);
}

/* The large arrays are allocated apart, so that each fits a slab of 8 KiB. */
struct ifs_group *ifs_group_alloc(struct ifs_group *parent)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT;
	struct ifs_group *group;

	group = kzalloc(
		struct_size(group, dirty_cpus, BITS_TO_LONGS(nr_cpu_ids)), gfp);
	if (!group)
		return NULL;

	group->cpu = alloc_percpu_gfp(struct ifs_cpu, gfp);
	group->spill = kcalloc(IFS_NR_HISTS, sizeof(*group->spill), gfp);
	group->stats = kzalloc(sizeof(*group->stats), gfp);
	if (!group->cpu || !group->spill || !group->stats) {
		ifs_group_release(group);
		return NULL;
	}

	group->parent = parent;
	memset64(group->alarm_ns, U64_MAX, IFS_NR_HISTS);
	INIT_LIST_HEAD(&group->pending);
	INIT_LIST_HEAD(&group->pending_node);
	mutex_init(&group->view_mutex);
	return group;
}

/**
 * ifs_group_free - leave a group's counts to its ancestors, and free it
 * @group: a group that has no children and no writers left
 *
 * May sleep.
 */
void ifs_group_free(struct ifs_group *group)
{
	scoped_guard(mutex, &ifs_flush_mutex) {
		ifs_drain_group(group);
		if (test_bit(0, &group->queued))
			ifs_collect_children(group->parent);
		list_del(&group->pending_node);
	}
	ifs_group_release(group);
}
