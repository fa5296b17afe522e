/* SPDX-License-Identifier: GPL-2.0-only */
/* What was met in the latest rounds of a scan, by number and name. */
#ifndef UTIL_ROUND_TABLE_H
#define UTIL_ROUND_TABLE_H

#include "util/base.h"

/* The first member of the caller's own structure. */
struct round_entry {
	uint64_t id;
	const char *name;
	uint64_t round; /* the caller sets it when it meets the entry */
	struct round_entry *next;
};

/* Start it zeroed. */
struct round_table {
	uint64_t round;
	void (*release)(void *entry); /* optional: frees what it points to */
	struct round_entry *all;
	void *index;
};

/* Each returns NULL for none. */
void *round_table_find(const struct round_table *table, uint64_t id,
		       const char *name);
/* Finds it, or adds a zeroed structure of @size. */
void *round_table_get(struct round_table *table, uint64_t id, const char *name,
		      size_t size);
/* Frees the entries that this round did not meet, and begins the next. */
void round_table_next(struct round_table *table);
void round_table_free(struct round_table *table);

#endif
