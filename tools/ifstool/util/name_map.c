// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "util/index.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int name_map_add(struct name_map *map, void *item)
{
	void **slot = tsearch(item, &map->root, compare_names);

	if (!slot)
		return -ENOMEM;
	return *slot == item ? 0 : -EEXIST;
}

void name_map_remove(struct name_map *map, const void *item)
{
	if (name_map_find(map, *(const char *const *)item) == item)
		tdelete(item, &map->root, compare_names);
}

void *name_map_find(const struct name_map *map, const char *name)
{
	void **slot = tfind(&name, &map->root, compare_names);

	return slot ? *slot : NULL;
}

void *name_map_above(const struct name_map *map, const char *name)
{
	char path[2 * PATH_MAX], *slash;
	void *item = NULL;

	if (!strcmp(name, "/"))
		return NULL;
	*(char *)mempcpy(path, name, strnlen(name, sizeof(path) - 1)) = '\0';
	while (!item && (slash = strrchr(path, '/'))) {
		*slash = '\0';
		item = name_map_find(map, path);
	}
	return item ?: name_map_find(map, "/");
}

void *name_map_nearest(const struct name_map *map, const char *path)
{
	path += path[0] == '/' && path[1];
	return name_map_find(map, path) ?: name_map_above(map, path);
}

static void keep(void *item)
{
}

void name_map_clear(struct name_map *map, void (*release)(void *item))
{
	tdestroy(map->root, release ?: keep);
	map->root = NULL;
}
