// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "util/index.h"

static int compare_keys(const void *left, const void *right)
{
	const struct round_entry *a = left, *b = right;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return strcmp(a->name, b->name);
}

void *round_table_find(const struct round_table *table, uint64_t id,
		       const char *name)
{
	const struct round_entry key = { id, name };
	void **slot = tfind(&key, &table->index, compare_keys);

	return slot ? *slot : NULL;
}

void *round_table_get(struct round_table *table, uint64_t id, const char *name,
		      size_t size)
{
	struct round_entry *entry = round_table_find(table, id, name);

	if (entry)
		return entry;
	entry = calloc(1, size + strlen(name) + 1);
	if (!entry)
		return NULL;
	*entry = (struct round_entry){
		id, memcpy((char *)entry + size, name, strlen(name)), 0,
		table->all
	};
	if (tsearch(entry, &table->index, compare_keys))
		return table->all = entry;
	free(entry);
	return NULL;
}

void round_table_next(struct round_table *table)
{
	for (struct round_entry *entry, **link = &table->all;
	     (entry = *link);) {
		if (entry->round == table->round) {
			link = &entry->next;
			continue;
		}
		*link = entry->next;
		tdelete(entry, &table->index, compare_keys);
		if (table->release)
			table->release(entry);
		free(entry);
	}
	table->round++;
}

void round_table_free(struct round_table *table)
{
	table->round = UINT64_MAX;
	round_table_next(table);
}
