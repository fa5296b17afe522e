// SPDX-License-Identifier: GPL-2.0-only

#include "util/base.h"

int array_grow(void *items, size_t *cap, size_t want, size_t size)
{
	size_t grown = max_u64(want, *cap + *cap / 2 + 4);
	char *array;

	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, grown, size);
	if (!array)
		return -ENOMEM;
	memset(array + *cap * size, 0, (grown - *cap) * size);
	memcpy(items, &array, sizeof(array));
	*cap = grown;
	return 0;
}

int find_name(const void *table, size_t nr, size_t size, const char *name)
{
	for (size_t i = 0; i < nr; i++) {
		const char *const *row = table + i * size;

		if (*row && !strcasecmp(*row, name))
			return (int)i;
	}
	return -ENOENT;
}
