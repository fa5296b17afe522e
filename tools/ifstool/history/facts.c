// SPDX-License-Identifier: GPL-2.0-only
/* A cgroup's container and settings, or the node's description, as bytes. */
#include "cgroup/settings.h"
#include "history/block.h"

void facts_pack(struct wire_out *out, const struct meta *meta, const char *path,
		struct meta *rest)
{
	struct phrase prefix = path ? settings_key(path, "") :
				      (struct phrase){};

	array_for_each(item, meta->item, meta->len) {
		const char *key = text_after(item->key, prefix.s);

		if (path && (!key || strchr(key, '/'))) {
			out->failed |= meta_text(rest, item->key, item->value);
			continue;
		}
		wire_put_text(out, key);
		wire_put_text(out, item->value ?: "");
	}
}

int facts_unpack(const struct buffer *facts, const char *name,
		 struct meta *meta)
{
	struct wire_in in = { facts->data, facts->len };
	struct path path = path_of("/%s", name && *name != '/' ? name : "");

	while (in.left) {
		const char *key = wire_get_text(&in),
			   *value = wire_get_text(&in);

		if (!name)
			meta_text(meta, key, value);
		else if (strcmp(key, FACT_CONTAINER) != 0)
			meta_text(meta, settings_key(path.s, key).s, value);
	}
	return meta->err;
}

/* It comes first. */
const char *facts_container(const struct buffer *facts)
{
	struct wire_in in = { facts->data, facts->len };

	return in.left && !strcmp(wire_get_text(&in), FACT_CONTAINER) ?
		       wire_get_text(&in) :
		       NULL;
}

int facts_copy(struct buffer *to, const struct buffer *from)
{
	to->len = 0;
	return from->len ? buffer_append(to, from->data, from->len) : 0;
}
