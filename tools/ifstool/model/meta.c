// SPDX-License-Identifier: GPL-2.0-only

#include "model/meta.h"

static uint32_t hash_of(const char *key)
{
	return hash_bytes(key, strlen(key));
}

struct meta_item *meta_find(const struct meta *meta, const char *key)
{
	uint32_t hash = hash_of(key);

	array_for_each(item, meta->item, meta->len)
		if (item->hash == hash && !strcmp(item->key, key))
			return item;
	return NULL;
}

const char *meta_get(const struct meta *meta, const char *key)
{
	const struct meta_item *item = meta_find(meta, key);

	return item ? item->value : NULL;
}

int meta_put(struct meta *meta, const char *key, const char *value,
	     unsigned int flags)
{
	struct meta_item *old = meta_find(meta, key);
	struct meta_item item = { old ? old->key : strdup(key),
				  value ? strdup(value) : NULL, flags,
				  hash_of(key) };

	if (!item.key || (value && !item.value) ||
	    (!old && array_push(meta->item, meta->len, meta->cap, item))) {
		free(old ? NULL : item.key);
		free(item.value);
		meta->err = -ENOMEM;
	} else if (old) {
		free(old->value);
		*old = item;
	}
	return meta->err;
}

int meta_set(struct meta *meta, const char *key, const char *fmt, ...)
{
	char value[2 * PATH_MAX];

	format_args(value, sizeof(value), fmt);
	return meta_text(meta, key, value);
}

int meta_copy(struct meta *to, const struct meta *from)
{
	array_for_each(item, from->item, from->len)
		meta_put(to, item->key, item->value, item->flags);
	return to->err;
}

void meta_remove(struct meta *meta, const char *key)
{
	struct meta_item *item = meta_find(meta, key);

	if (!item)
		return;
	free(item->key);
	free(item->value);
	*item = meta->item[--meta->len];
}

struct phrase meta_caveat(const struct meta_item *item)
{
	const char *from = text_after(item->key, META_GAP),
		   *cause = strchrnul(item->value ?: "", ' ');

	if (from && *cause)
		return phrase("not recorded from %s to %.*s:%s", from,
			      (int)(cause - item->value), item->value, cause);
	return phrase("%s", text_after(item->key, META_NOTE) ?
				    item->value ?: "" :
				    "");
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

const char *meta_disk_name(const struct meta *meta, const char *number)
{
	return (meta ? meta_get(meta, phrase(META_DISK "%s", number).s) : NULL) ?:
		       number;
}
