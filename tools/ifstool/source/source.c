// SPDX-License-Identifier: GPL-2.0-only
/* The list of sources, and the choice among them. */

#include "source/source.h"

static struct source_ops *sources;
struct phrase source_help;
const char *source_thread;

void source_register(struct source_ops *ops)
{
	struct source_ops **link = &sources;

	while (*link && (*link)->priority > ops->priority)
		link = &(*link)->next;
	ops->next = *link;
	*link = ops;
	source_help = phrase("auto (default)");
	for (ops = sources; ops; ops = ops->next)
		phrase_join(&source_help, ops->next ? ", " : " or ", ops->name);
}

const struct source_ops *source_list(void)
{
	return sources;
}

int source_attach(struct source *src, const struct target *target,
		  struct reason *why)
{
	return src->ops->add(src, target, &src->attached, why);
}

int source_read(struct source *src, struct snapshot *out, struct reason *why)
{
	int err = src->ops->refresh ? src->ops->refresh(src) : 0;

	snapshot_clear(out);
	if (err)
		return reason_set(why, err, "%m");
	return src->ops->read(src, src->attached, out, why);
}

static void detach(struct source *src)
{
	if (src->attached)
		src->ops->remove(src, src->attached);
	src->attached = NULL;
}

static int try_reading(struct source *src, const struct target *target,
		       struct reason *why)
{
	struct snapshot reading = {};
	int err = source_attach(src, target, why) ?:
			  source_read(src, &reading, why);

	detach(src);
	snapshot_free(&reading);
	return err;
}

static int try_source(struct source *src, const struct source_ops *ops,
		      unsigned int flags, const struct target *probe,
		      struct reason *why)
{
	int err;

	if (source_thread && !ops->has_threads)
		return reason_set(
			why, -EOPNOTSUPP,
			"the %s source cannot tell threads apart; --thread needs --source bpf",
			ops->name);
	*src = (struct source){ .ops = ops,
				.flags = flags,
				.probe = probe,
				.no_culprits = ops->lacks_culprits };
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		src->absent[cat] = ops->categories & 1U << cat ? NULL :
								 ops->lacks;
	why->text[0] = '\0';
	err = ops->open(src, why);
	src->probe = NULL;
	if (err)
		*src = (struct source){};
	else
		err = try_reading(src, probe, why);
	if (err)
		source_close(src);
	if (err && !why->text[0])
		reason_set(why, err, "%m");
	return err;
}

static int open_best(struct source *src, unsigned int flags,
		     const struct target *probe, struct reason *why)
{
	struct reason all = { "no source works here" }, one;

	for (const struct source_ops *ops = sources; ops; ops = ops->next) {
		int err;

		if (flags & SOURCE_WITH_CULPRITS && ops->lacks_culprits)
			continue;
		err = try_source(src, ops, flags, probe, &one);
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
	struct phrase names = { "auto" };

	if (!name || !strcasecmp(name, "auto"))
		return open_best(src, flags, probe, why);
	if (strchr(name, ','))
		return source_combine(src, name, flags, probe, why);
	for (const struct source_ops *ops = sources; ops; ops = ops->next) {
		if (!strcasecmp(name, ops->name))
			return try_source(src, ops, flags, probe, why);
		phrase_join(&names, ", ", ops->name);
	}
	return reason_set(why, -EINVAL, "unknown source '%s'; choose one of %s",
			  name, names.s);
}

void source_close(struct source *src)
{
	detach(src);
	if (src->ops)
		src->ops->close(src);
	*src = (struct source){};
}
