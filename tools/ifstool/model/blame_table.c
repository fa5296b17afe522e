// SPDX-License-Identifier: GPL-2.0-only
#include "model/blame_table.h"

static int add_one(struct blame_table *table, const struct culprit *more)
{
	struct culprit fresh = *more, dropped;

	fresh.entry = ++table->last_entry;
	if (culprits_add(&table->culprits, &fresh, BLAME_TABLE_ENTRIES,
			 &dropped))
		return -ENOMEM;
	/* Only a newcomer takes a number. */
	table->last_entry -=
		table->culprits.item[table->culprits.len - 1].entry !=
		fresh.entry;
	return 0;
}

static bool is_among(const struct culprit *entry, const struct culprits *round)
{
	size_t place = 0;

	for_each_culprit(c, round)
		if (c->cat == entry->cat && place++ < BLAME_TABLE_ENTRIES &&
		    c->id == entry->id && culprit_same(c, entry))
			return true;
	return false;
}

/*
 * An entry that gained nothing has been read in full, so losing it costs
 * nothing.
 */
int blame_table_add(struct blame_table *table, int cat,
		    const struct culprits *round)
{
	size_t place = 0;
	int err = 0;

	table->culprits.by_id = true;
	if (table->culprits.len + round->len > BLAME_TABLE_ENTRIES)
		for_each_culprit(entry, &table->culprits)
			entry->rank_ns = is_among(entry, round);
	for_each_culprit(c, round) {
		if (c->cat != cat)
			continue;
		table->known_ns += c->ns;
		table->samples += c->samples;
		if (!err && place++ < BLAME_TABLE_ENTRIES)
			err = add_one(table, c);
	}
	return err;
}

int blame_table_read(const struct blame_table *table, int cat,
		     struct snapshot *out)
{
	struct blame *blame = blame_make(&out->cat[cat]);

	if (!blame)
		return -ENOMEM;
	blame->dropped = table->dropped;
	blame->total_ns = out->cat[cat].total_ns;
	blame->unknown_ns = (int64_t)(blame->total_ns - table->known_ns);
	blame->other_ns = table->known_ns;
	blame->samples = table->samples;
	for_each_culprit(c, &table->culprits) {
		if (culprits_append(&out->culprits, c))
			return -ENOMEM;
		blame->other_ns -= c->ns;
	}
	return 0;
}
