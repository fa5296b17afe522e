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

		/* The first letter rules out most rows, without a call. */
		if (*row && !((**row ^ *name) & ~0x20) &&
		    !strcasecmp(*row, name))
			return (int)i;
	}
	return -ENOENT;
}

uint32_t hash_bytes(const char *bytes, size_t len)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	uint64_t hash = len, word;

	for (; len >= sizeof(word);
	     len -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = (hash ^ hash >> 32 ^ word) * odd;
	}
	while (len)
		hash = (hash ^ hash >> 32 ^ (unsigned char)bytes[--len]) * odd;
	return hash * odd >> 32;
}
