// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "util/base.h"

int array_reserve(void *items, size_t *cap, size_t want, size_t size)
{
	size_t grown = max_u64(want, *cap + *cap / 2 + 4);
	char *array;

	if (want <= *cap)
		return 0;
	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, grown, size);
	if (!array)
		return -ENOMEM;
	memset(array + *cap * size, 0, (grown - *cap) * size);
	memcpy(items, &array, sizeof(array));
	*cap = grown;
	return 0;
}
