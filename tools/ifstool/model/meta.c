// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/meta.h"

static struct meta_item *find(const struct meta *meta, const char *key)
{
	for (size_t i = 0; i < meta->len; i++)
		if (!strcmp(meta->item[i].key, key))
			return &meta->item[i];
	return NULL;
}

static struct meta_item *append(struct meta *meta, const char *key)
{
	struct meta_item *item;

	if (array_reserve(&meta->item, &meta->cap, meta->len + 1,
			  sizeof(*item)))
		return NULL;
	item = &meta->item[meta->len];
	item->key = strdup(key);
	if (!item->key)
		return NULL;
	meta->len++;
	return item;
}

int meta_set(struct meta *meta, const char *key, const char *fmt, ...)
{
	struct meta_item *item;
	va_list args;
	char *value;
	int len;

	va_start(args, fmt);
	len = vasprintf(&value, fmt, args);
	va_end(args);
	if (len < 0)
		return -ENOMEM;
	item = find(meta, key) ?: append(meta, key);
	if (!item) {
		free(value);
		return -ENOMEM;
	}
	free(item->value);
	item->value = value;
	return 0;
}

const char *meta_get(const struct meta *meta, const char *key)
{
	const struct meta_item *item = find(meta, key);

	return item ? item->value : NULL;
}

int meta_copy(struct meta *to, const struct meta *from)
{
	for (size_t i = 0; i < from->len; i++)
		if (meta_set(to, from->item[i].key, "%s", from->item[i].value))
			return -ENOMEM;
	return 0;
}

void meta_free(struct meta *meta)
{
	for (size_t i = 0; i < meta->len; i++) {
		free(meta->item[i].key);
		free(meta->item[i].value);
	}
	free(meta->item);
	*meta = (struct meta){};
}
