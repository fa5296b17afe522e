// SPDX-License-Identifier: GPL-2.0-only
/* The list of sources, and the choice among them. */
#include <string.h>

#include "source/source.h"

static struct source_ops *sources;

void source_register(struct source_ops *ops)
{
	struct source_ops **link = &sources;

	while (*link && (*link)->priority > ops->priority)
		link = &(*link)->next;
	ops->next = *link;
	*link = ops;
}

const struct source_ops *source_list(void)
{
	return sources;
}

static int try_reading(struct source *src, const struct target *target,
		       struct reason *why)
{
	const struct source_ops *ops = src->ops;
	struct snapshot reading = {};
	void *handle;
	int err = ops->add(src, target, &handle, why);

	if (err)
		return err;
	err = ops->refresh ? ops->refresh(src) : 0;
	err = err ?: ops->read(src, handle, &reading, why);
	ops->remove(src, handle);
	snapshot_free(&reading);
	return err;
}

static int try_source(struct source *src, const struct source_ops *ops,
		      unsigned int flags, const struct target *probe,
		      struct reason *why)
{
	int err;

	*src = (struct source){ .ops = ops, .flags = flags, .probe = probe };
	why->text[0] = '\0';
	err = ops->open(src, why);
	src->probe = NULL;
	if (err)
		*src = (struct source){};
	else if (probe)
		err = try_reading(src, probe, why);
	if (err)
		source_close(src);
	if (err && !why->text[0])
		reason_set(why, err, "%s", strerror(-err));
	return err;
}

static int open_best(struct source *src, unsigned int flags,
		     const struct target *probe, struct reason *why)
{
	struct reason all = { "no source works here" }, one;

	for (const struct source_ops *ops = sources; ops; ops = ops->next) {
		int err = try_source(src, ops, flags, probe, &one);

		if (!err)
			return 0;
		/* A coarser source must not paper over a damaged file. */
		if (err == -EBADMSG)
			return reason_set(why, err, "%s", one.text);
		reason_set(&all, 0, "%s\n  %s: %s", all.text, ops->name,
			   one.text);
	}
	return reason_set(why, -EOPNOTSUPP, "%s", all.text);
}

int source_open(struct source *src, const char *name, unsigned int flags,
		const struct target *probe, struct reason *why)
{
	struct reason names = { "auto" }, one;

	if (!name || !strcasecmp(name, "auto"))
		return open_best(src, flags, probe, why);
	for (const struct source_ops *ops = sources; ops; ops = ops->next) {
		if (!strcasecmp(name, ops->name)) {
			int err = try_source(src, ops, flags, probe, &one);

			return err ? reason_set(why, err, "%s", one.text) : 0;
		}
		reason_set(&names, 0, "%s, %s", names.text, ops->name);
	}
	return reason_set(why, -EINVAL, "unknown source '%s'; choose one of %s",
			  name, names.text);
}

void source_close(struct source *src)
{
	if (src->ops && src->ops->close)
		src->ops->close(src);
	*src = (struct source){};
}
