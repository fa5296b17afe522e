/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The heaviest keys of a stream, in fixed space
 *
 * This is the weighted Space-Saving algorithm: a new key takes the place of
 * the lowest ranked one and inherits its rank, so a key with more than
 * 1/IFS_RANK_SIZE of the weight is never out of the table. Ranks only choose
 * who stays. An entry's time is what was seen while it was in the table, and
 * goes to @other_ns when it leaves, so the sum is exact and nobody is blamed
 * for another's time.
 */
#ifndef _CGROUP_IFS_RANK_H
#define _CGROUP_IFS_RANK_H

#include <linux/types.h>

#define IFS_RANK_SIZE 32

/*
 * @serial is 0 while the entry is unused, and tells its uses apart. The last three
 * are the caller's.
 */
struct ifs_entry {
	u64 serial;
	u64 key;
	u64 rank;
	u64 ns;
	u64 samples;
	char *name;
	u32 changed;
};

struct ifs_rank {
	u64 serial;
	u64 other_ns;
	struct ifs_entry entry[IFS_RANK_SIZE];
};

/* Whether @key has an entry, or the table is still less than half full. */
static inline bool ifs_rank_welcomes(const struct ifs_rank *rank, u64 key)
{
	unsigned int i;

	for (i = 0; i < IFS_RANK_SIZE && rank->entry[i].serial; i++) {
		if (rank->entry[i].key == key)
			return true;
	}
	return i < IFS_RANK_SIZE / 2;
}

/* A new entry has no @ns yet, and still has the @name of the one before. */
static inline struct ifs_entry *ifs_rank_find(struct ifs_rank *rank, u64 key)
{
	struct ifs_entry *entry, *lowest = rank->entry;

	for (entry = rank->entry; entry < rank->entry + IFS_RANK_SIZE;
	     entry++) {
		if (!entry->serial) {
			lowest = entry;
			break;
		}
		if (entry->key == key)
			return entry;
		if (entry->rank < lowest->rank)
			lowest = entry;
	}

	rank->other_ns += lowest->ns;
	lowest->serial = ++rank->serial;
	lowest->key = key;
	lowest->ns = 0;
	lowest->samples = 0;
	return lowest;
}

static inline void ifs_entry_add(struct ifs_entry *entry, u64 ns)
{
	entry->ns += ns;
	entry->rank += ns;
}

/* Lets today's culprits displace those of last week. */
static inline void ifs_rank_age(struct ifs_rank *rank, unsigned long halvings)
{
	struct ifs_entry *entry;

	for (entry = rank->entry; entry < rank->entry + IFS_RANK_SIZE; entry++)
		entry->rank = halvings < 64 ? entry->rank >> halvings : 0;
}

static inline u64 ifs_rank_sum(const struct ifs_rank *rank)
{
	u64 ns = rank->other_ns;
	unsigned int i;

	for (i = 0; i < IFS_RANK_SIZE; i++)
		ns += rank->entry[i].ns;
	return ns;
}

#endif /* _CGROUP_IFS_RANK_H */
