/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds items by name. An item starts with a pointer to its name, which must last
 * for as long as it is in the map. Start a map zeroed.
 */
#ifndef UTIL_NAME_MAP_H
#define UTIL_NAME_MAP_H

#include "util/base.h"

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

#endif
