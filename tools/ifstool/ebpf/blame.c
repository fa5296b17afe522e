// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/blame.h"

#include <stdlib.h>
#include <string.h>

static struct blame_entry *find(struct blame_table *table,
				const struct culprit *culprit)
{
	for (size_t i = 0; i < table->len; i++) {
		const struct culprit *held = &table->entry[i].culprit;

		if (held->id == culprit->id && held->kind == culprit->kind &&
		    !strcmp(held->name, culprit->name))
			return &table->entry[i];
	}
	return NULL;
}

/* The entry that gives way to a newcomer of @ns, or NULL if none does. */
static struct blame_entry *weakest(struct blame_table *table, uint64_t ns)
{
	struct blame_entry *least = table->entry;

	for (size_t i = 1; i < table->len; i++)
		if (table->entry[i].recent_ns < least->recent_ns)
			least = &table->entry[i];
	return least->recent_ns < ns ? least : NULL;
}

static int admit(struct blame_table *table, const struct culprit *culprit)
{
	struct blame_entry *entry;
	char *name;

	if (table->len < BLAME_TABLE_ENTRIES) {
		if (array_reserve(&table->entry, &table->cap, table->len + 1,
				  sizeof(*entry)))
			return -ENOMEM;
		entry = &table->entry[table->len];
	} else {
		entry = weakest(table, culprit->ns);
		if (!entry)
			return 0;
	}
	name = strdup(culprit->name);
	if (!name)
		return -ENOMEM;
	if (table->len < BLAME_TABLE_ENTRIES)
		table->len++;
	free(entry->culprit.name);
	*entry = (struct blame_entry){ *culprit, culprit->ns };
	entry->culprit.name = name;
	entry->culprit.entry = ++table->last_entry;
	return 0;
}

int blame_table_add(struct blame_table *table, const struct culprit *more)
{
	struct blame_entry *entry = find(table, more);

	table->known_ns += more->ns;
	table->samples += more->samples;
	if (!entry)
		return admit(table, more);
	entry->culprit.ns += more->ns;
	entry->culprit.samples += more->samples;
	entry->recent_ns += more->ns;
	return 0;
}

void blame_table_fade(struct blame_table *table)
{
	for (size_t i = 0; i < table->len; i++)
		table->entry[i].recent_ns /= 2;
}

int blame_table_read(const struct blame_table *table, int cat,
		     struct snapshot *out)
{
	struct blame *blame = &out->blame[cat];

	blame->present = true;
	blame->total_ns = out->cat[cat].total_ns;
	blame->unknown_ns = (int64_t)(blame->total_ns - table->known_ns);
	blame->other_ns = table->known_ns;
	blame->samples = table->samples;
	for (size_t i = 0; i < table->len; i++) {
		if (snapshot_add_culprit(out, &table->entry[i].culprit))
			return -ENOMEM;
		blame->other_ns -= table->entry[i].culprit.ns;
	}
	return 0;
}

void blame_table_free(struct blame_table *table)
{
	for (size_t i = 0; i < table->len; i++)
		free(table->entry[i].culprit.name);
	free(table->entry);
}
