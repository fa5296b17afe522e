// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/tree.h"

int blame_table_add(struct blame_table *table, const struct culprit *more)
{
	struct culprit fresh = *more, dropped;

	table->known_ns += more->ns;
	table->samples += more->samples;
	table->culprits.by_id = true;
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

void blame_table_fade(struct blame_table *table)
{
	for_each_culprit(c, &table->culprits)
		c->rank_ns /= 2;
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
