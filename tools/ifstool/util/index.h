/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways to find things again. */
#ifndef UTIL_INDEX_H
#define UTIL_INDEX_H

#include "util/base.h"

/*
 * Finds items by name. An item starts with a pointer to its name, which must last
 * for as long as it is in the map. Start a map zeroed.
 */
struct name_map {
	void *root;
};

/* Returns 0, -EEXIST or -ENOMEM. */
int name_map_add(struct name_map *map, void *item);
/* Does nothing if another item has that name. */
void name_map_remove(struct name_map *map, const void *item);
/* These return NULL if there is none. */
void *name_map_find(const struct name_map *map, const char *name);
/* For cgroups, named "a/b" or "/": the nearest ancestor. */
void *name_map_above(const struct name_map *map, const char *name);
/* The cgroup at @path (leading slash or not), or else that ancestor. */
void *name_map_nearest(const struct name_map *map, const char *path);
/* Empties it. @release may be NULL. */
void name_map_clear(struct name_map *map, void (*release)(void *item));

/* What was met in the latest rounds of a scan, by number and name. */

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
