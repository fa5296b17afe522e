/* SPDX-License-Identifier: GPL-2.0-only */
/* Each CPU's pool of counters, which it lends to groups: see ifs_rows.c. */
#ifndef _CGROUP_IFS_ROWS_H
#define _CGROUP_IFS_ROWS_H

#include <linux/atomic.h>
#include <linux/percpu.h>

#include "ifs_category.h"
#include "ifs_hist.h"

struct ifs_group;

/* A kind of row is a category, or this: an event of both rundelay and wakelat. */
#define IFS_WOKEN IFS_NR_CATEGORIES
#define IFS_NR_ROW_KINDS (IFS_WOKEN + 1)

/* For time that ends no event. It has a count, which nobody reads. */
#define IFS_NO_BUCKET IFS_NR_BUCKETS

#define IFS_WORD_BUCKETS 8
#define IFS_ROW_WORDS (IFS_NO_BUCKET / IFS_WORD_BUCKETS + 1)
#define IFS_POOL_ROWS 512

struct ifs_tally {
	u64 ns;
	union {
		u8 count[IFS_ROW_WORDS * IFS_WORD_BUCKETS];
		u64 word[IFS_ROW_WORDS];
	};
};

/**
 * struct ifs_row - one CPU's events of one kind in one group
 * @now: all since the row was last emptied; only that CPU adds to it
 * @group: NULL if the row is free
 * @kind: the kind
 * @claimed: 1 while somebody owns all of the row but for additions to @now
 * @lingers: an event may still come to @now that leaves no trail
 * @cookie: the grace period after which none can
 * @seen: how much of @now the group has
 *
 * Readers write only the second half, which has cache lines of its own.
 */
struct ifs_row {
	struct ifs_tally now;
	struct ifs_group *group;
	unsigned int kind;

	atomic_t claimed __aligned(128);
	bool lingers;
	unsigned long cookie;
	struct ifs_tally seen;
};

/* What some rows have gained. @news has a bit for each word of @count in use. */
struct ifs_gain {
	u64 ns;
	unsigned long news;
	u16 count[IFS_ROW_WORDS * IFS_WORD_BUCKETS];
};

/* The end of the buckets of @cat that are in the word @i. */
static inline unsigned int ifs_word_end(enum ifs_category cat, unsigned int i)
{
	return ifs_has_hist(cat) ?
		       min_t(unsigned int, (i + 1) * IFS_WORD_BUCKETS,
			     IFS_NR_BUCKETS) :
		       0;
}

/* Each bucket of @cat that is in @word. */
#define ifs_for_each_bucket(bucket, cat, word)     \
	for ((bucket) = IFS_WORD_BUCKETS * (word); \
	     (bucket) < ifs_word_end(cat, word); (bucket)++)

DECLARE_PER_CPU_READ_MOSTLY(struct ifs_row *, ifs_rows);

void ifs_group_charge_slowly(struct ifs_group *group, unsigned int kind, u64 ns,
			     unsigned int bucket);
unsigned long ifs_rows_held(struct ifs_group *group, int cpu);
bool ifs_row_collect(struct ifs_group *group, int cpu, unsigned int kind,
		     struct ifs_gain *gain);
void ifs_rows_give_back(struct ifs_group *group);

/* False if the count is full. */
static __always_inline bool ifs_row_add(struct ifs_row *row, u64 ns,
					unsigned int bucket)
{
	u8 count = row->now.count[bucket] + 1;

	if (unlikely(!count))
		return false;
	WRITE_ONCE(row->now.count[bucket], count);
	WRITE_ONCE(row->now.ns, row->now.ns + ns);
	return true;
}

/* The categories that a row of @kind counts for, a bit for each. */
static inline unsigned long ifs_row_categories(unsigned int kind)
{
	return kind == IFS_WOKEN ? BIT(IFS_RUNDELAY) | BIT(IFS_WAKELAT) :
				   BIT(kind);
}

#endif /* _CGROUP_IFS_ROWS_H */
