// SPDX-License-Identifier: GPL-2.0-only
/*
 * Per-CPU counters whose memory does not grow with the number of cgroups
 *
 * Each CPU has a fixed pool of rows. A row has a total and a histogram, and is
 * lent to one category of one group. An event that finds no row goes to the
 * group's inbox, with atomics, and now and then takes the oldest row from its
 * holder. So whoever is busy on a CPU soon has one, and no count is lost.
 *
 * Counts have 8 bits. When one is full, the row is emptied into the inbox.
 *
 * Ordering
 *
 * Only its own CPU adds to a row, with plain stores and interrupts off. A reader
 * takes the difference from what was seen before, and negates the row's number
 * so that the next event leaves a trail. With no barrier in the writer, an event
 * can find the number still positive and yet be missed by that reader. So the row
 * lingers: readers keep up its trail themselves, until one has looked after a
 * grace period, which waits for any such writer.
 *
 * All else needs the row's claim. The writer only tries for that, and goes to the
 * inbox if it fails. It empties a row before it lets go, and a flush takes the
 * inbox after the rows, so nothing hides in between.
 */
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "ifs.h"

/* One miss in so many takes a row, so that rare events do not churn the pool. */
#define IFS_MISSES_A_ROW 8

/* Set before its CPU first runs, and never freed. Row 0 stands for none. */
DEFINE_PER_CPU_READ_MOSTLY(struct ifs_row *, ifs_rows);

/* One less than the number of the row that is next to be lent. */
static DEFINE_PER_CPU(unsigned int, ifs_hand);
static DEFINE_PER_CPU(unsigned int, ifs_misses);

static bool ifs_row_try_claim(struct ifs_row *row)
{
	return !atomic_cmpxchg_acquire(&row->claimed, 0, 1);
}

static void ifs_row_unclaim(struct ifs_row *row)
{
	atomic_set_release(&row->claimed, 0);
}

/*
 * Claims the row of @cpu that has @number, or returns NULL if that is no longer
 * what @slot holds. Preemption is off, as it is for any other claimant.
 */
static struct ifs_row *ifs_row_claim(int cpu, s16 *slot, int number)
{
	struct ifs_row *row = per_cpu(ifs_rows, cpu) + abs(number);

	while (!ifs_row_try_claim(row))
		cpu_relax();
	/* Pairs with ifs_row_free(). */
	if (abs(smp_load_acquire(slot)) == abs(number))
		return row;
	ifs_row_unclaim(row);
	return NULL;
}

/* Adds what is new in a claimed row to @gain. */
static void ifs_row_take(struct ifs_row *row, struct ifs_gain *gain)
{
	u64 ns = READ_ONCE(row->now.ns);
	unsigned int i, n;

	gain->ns += ns - row->seen.ns;
	row->seen.ns = ns;
	for (i = 0; i < IFS_ROW_WORDS; i++) {
		/* No count is below what was seen of it, so none borrows. */
		union {
			u64 word;
			u8 count[IFS_WORD_BUCKETS];
		} more = { READ_ONCE(row->now.word[i]) - row->seen.word[i] };
		u16 *to = &gain->count[i * IFS_WORD_BUCKETS];

		if (!more.word)
			continue;
		row->seen.word[i] += more.word;
		if (!__test_and_set_bit(i, &gain->news))
			memset(to, 0, IFS_WORD_BUCKETS * sizeof(*to));
		for (n = 0; n < IFS_WORD_BUCKETS; n++)
			to[n] += more.count[n];
	}
}

static void ifs_post(struct ifs_group *group, enum ifs_category cat,
		     const struct ifs_gain *gain)
{
	unsigned int i, bucket;

	atomic64_add(gain->ns, &group->inbox->own_ns[cat]);
	for_each_set_bit(i, &gain->news, IFS_ROW_WORDS) {
		ifs_for_each_bucket(bucket, cat, i) {
			atomic64_t *counts =
				group->inbox->count[ifs_hist_slot(cat)];

			if (gain->count[bucket])
				atomic64_add(gain->count[bucket],
					     &counts[bucket]);
		}
	}
	ifs_group_announce(group, cat, gain->news | IFS_NEWS_TIME);
}

/*
 * For a claimed row that is this CPU's or has no writer left. It needs no trail:
 * if the row has anything new, that has one, or lingers.
 */
static void ifs_row_empty(struct ifs_row *row)
{
	unsigned long cats = ifs_row_categories(row->kind);
	struct ifs_gain gain;
	unsigned int cat;

	gain.ns = 0;
	gain.news = 0;
	ifs_row_take(row, &gain);
	if (gain.ns || gain.news) {
		for_each_set_bit(cat, &cats, IFS_NR_CATEGORIES)
			ifs_post(row->group, cat, &gain);
	}
	row->now = (struct ifs_tally){};
	row->seen = (struct ifs_tally){};
}

static void ifs_row_free(struct ifs_row *row, int cpu)
{
	s16 *slot = &per_cpu_ptr(row->group->cpu, cpu)->row[row->kind];

	ifs_row_empty(row);
	WRITE_ONCE(row->group, NULL);
	/* The inbox first. Pairs with ifs_row_collect(). */
	smp_store_release(&row->lingers, false);
	/* Likewise; and after this the group may be retired at any moment. */
	smp_store_release(slot, 0);
}

/* Gives @group a row of this CPU and returns its number; or 0. */
static int ifs_row_lend(struct ifs_group *group, unsigned int kind, s16 *slot)
{
	struct ifs_row *row = raw_cpu_read(ifs_rows);
	int number = raw_cpu_read(ifs_hand) + 1;

	if (!row)
		return 0;
	row += number;
	if (READ_ONCE(row->group) &&
	    raw_cpu_inc_return(ifs_misses) % IFS_MISSES_A_ROW)
		return 0;

	raw_cpu_write(ifs_hand, number % (IFS_POOL_ROWS - 1));
	if (!ifs_row_try_claim(row))
		return 0;
	if (row->group)
		ifs_row_free(row, raw_smp_processor_id());
	WRITE_ONCE(row->group, group);
	row->kind = kind;
	/* Pairs with ifs_row_collect(), which needs the pool. */
	smp_store_release(slot, number);
	ifs_row_unclaim(row);
	return number;
}

static bool ifs_charge_row(struct ifs_group *group, unsigned int kind, u64 ns,
			   unsigned int bucket)
{
	s16 *slot = &raw_cpu_ptr(group->cpu)->row[kind];
	int number = READ_ONCE(*slot);
	struct ifs_row *row;

	/* Readers change only a positive number, and this only a negative one. */
	if (number < 0)
		WRITE_ONCE(*slot, -number);
	number = abs(number) ?: ifs_row_lend(group, kind, slot);
	if (!number)
		return false;

	row = raw_cpu_read(ifs_rows) + number;
	if (ifs_row_add(row, ns, bucket))
		return true;
	if (!ifs_row_try_claim(row))
		return false;
	ifs_row_empty(row);
	ifs_row_unclaim(row);
	return ifs_row_add(row, ns, bucket);
}

static void ifs_charge_inbox(struct ifs_group *group, unsigned int kind, u64 ns,
			     unsigned int bucket)
{
	unsigned long cats = ifs_row_categories(kind);
	unsigned int cat;

	for_each_set_bit(cat, &cats, IFS_NR_CATEGORIES) {
		int news = IFS_NEWS_TIME;

		atomic64_add(ns, &group->inbox->own_ns[cat]);
		if (bucket != IFS_NO_BUCKET) {
			atomic64_inc(&group->inbox->count[ifs_hist_slot(cat)]
							 [bucket]);
			news |= BIT(bucket / IFS_WORD_BUCKETS);
		}
		ifs_group_announce(group, cat, news);
	}
}

/* For an event that finds no row, a full count, or that a reader has been. */
void ifs_group_charge_slowly(struct ifs_group *group, unsigned int kind, u64 ns,
			     unsigned int bucket)
{
	bool shields = in_task() && !current->ifs.spinning;
	unsigned int cpu = raw_smp_processor_id();

	/* A tracer's spin must not be recorded while a row changes hands. */
	if (shields)
		WRITE_ONCE(current->ifs.spinning, true);
	barrier();
	if (!ifs_charge_row(group, kind, ns, bucket))
		ifs_charge_inbox(group, kind, ns, bucket);
	barrier();
	if (shields)
		WRITE_ONCE(current->ifs.spinning, false);
	/* Even after the inbox: a full row's number may have turned positive. */
	if (READ_ONCE(raw_cpu_ptr(group->cpu)->row[kind])) {
		/* Row before flag. Pairs with xchg() in ifs_drain_rows(). */
		smp_mb();
		if (!test_bit(cpu, group->dirty_cpus))
			set_bit(cpu, group->dirty_cpus);
	}
	ifs_group_leave_trail(group);
}

/* The kinds of which @group has a row on @cpu, a bit for each. */
unsigned long ifs_rows_held(struct ifs_group *group, int cpu)
{
	s16 *slot = per_cpu_ptr(group->cpu, cpu)->row;
	unsigned long kinds = 0;
	unsigned int kind;

	for (kind = 0; kind < IFS_NR_ROW_KINDS; kind++) {
		/* Pairs with ifs_row_free(). */
		if (smp_load_acquire(&slot[kind]))
			kinds |= BIT(kind);
	}
	return kinds;
}

/*
 * Adds what is new in a row of @group to @gain, under the group's lock. Returns
 * whether the row lingers, and so has to be looked at again.
 */
bool ifs_row_collect(struct ifs_group *group, int cpu, unsigned int kind,
		     struct ifs_gain *gain)
{
	s16 *slot = &per_cpu_ptr(group->cpu, cpu)->row[kind];
	/* Pairs with ifs_row_lend() and ifs_row_free(). */
	int number = smp_load_acquire(slot);
	struct ifs_row *row;
	bool lingers;

	if (!number)
		return false;
	row = per_cpu(ifs_rows, cpu) + abs(number);
	/* Pairs with ifs_row_free(). */
	if (number < 0 && !smp_load_acquire(&row->lingers))
		return false;
	if (!ifs_row_claim(cpu, slot, number))
		return false;

	if (READ_ONCE(*slot) > 0) {
		WRITE_ONCE(*slot, -abs(number));
		row->cookie = get_state_synchronize_rcu();
		lingers = true;
	} else {
		lingers = !poll_state_synchronize_rcu(row->cookie);
	}
	WRITE_ONCE(row->lingers, lingers);
	ifs_row_take(row, gain);
	ifs_row_unclaim(row);
	return lingers;
}

/* For a group that has no writers left, and was flushed since. May sleep. */
void ifs_rows_give_back(struct ifs_group *group)
{
	unsigned int cpu, kind;

	for_each_possible_cpu(cpu) {
		for (kind = 0; kind < IFS_NR_ROW_KINDS; kind++) {
			s16 *slot = &per_cpu_ptr(group->cpu, cpu)->row[kind];
			/* Pairs with ifs_row_free(). */
			int number = smp_load_acquire(slot);
			struct ifs_row *row;

			guard(preempt)();
			row = number ? ifs_row_claim(cpu, slot, number) : NULL;
			if (row) {
				ifs_row_free(row, cpu);
				ifs_row_unclaim(row);
			}
		}
		cond_resched();
	}
}

/* A CPU that gets no pool still counts, through the inboxes. */
static int ifs_rows_alloc(unsigned int cpu)
{
	if (!per_cpu(ifs_rows, cpu))
		per_cpu(ifs_rows, cpu) =
			kvzalloc_node(IFS_POOL_ROWS * sizeof(struct ifs_row),
				      GFP_KERNEL, cpu_to_node(cpu));
	return 0;
}

static int __init ifs_rows_init(void)
{
	if (!cgroup_ifs_enabled())
		return 0;

	return min(0,
		   cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "cgroup/ifs:prepare",
				     ifs_rows_alloc, NULL));
}
early_initcall(ifs_rows_init);
