// SPDX-License-Identifier: GPL-2.0-only
/* A source made of others: each category comes from the first that has it. */

#include "source/source.h"

#define MAX_PARTS 4

struct combined {
	struct source_ops ops;
	struct short_text name;
	struct source part[MAX_PARTS];
	size_t nr;
	bool lists_only; /* the first part gives all but the lists of details */
	struct snapshot reading;
};

struct handles {
	void *of[MAX_PARTS];
	const struct source *first;
	/* The part that set each trigger, by its descriptor. */
	unsigned char *trigger_part;
	size_t trigger_cap;
};

static size_t owner(const struct combined *all, int cat)
{
	size_t i = 0;

	while (!all->lists_only && cat < CAT_KNOWN && i + 1 < all->nr &&
	       all->part[i].absent[cat])
		i++;
	return i;
}

static void combined_remove(struct source *src, void *handle)
{
	struct combined *all = src->priv;
	struct handles *h = handle;

	for (size_t i = 0; i < all->nr && h->of[i]; i++)
		all->part[i].ops->remove(&all->part[i], h->of[i]);
	free(h->trigger_part);
	free(h);
}

static int combined_add(struct source *src, const struct target *target,
			void **handle, struct reason *why)
{
	struct handles *h = calloc(1, sizeof(*h));
	struct combined *all = src->priv;
	int err = 0;

	if (!h)
		return no_memory(why);
	h->first = all->part;
	for (size_t i = 0; !err && i < all->nr; i++)
		err = all->part[i].ops->add(&all->part[i], target, &h->of[i],
					    why);
	if (err)
		combined_remove(src, h);
	else
		*handle = h;
	return err;
}

static enum hier combined_hierarchy(const void *handle)
{
	const struct handles *h = handle;

	return h->first->ops->hierarchy(h->of[0]);
}

static int combined_refresh(struct source *src)
{
	struct combined *all = src->priv;
	int err = 0;

	array_for_each(part, all->part, all->nr)
		if (!err && part->ops->refresh)
			err = part->ops->refresh(part);
	return err;
}

/* Moves to @out what part @i has of its own categories. */
static int take_part(struct combined *all, size_t i, struct snapshot *out)
{
	struct snapshot *from = &all->reading;
	int err = 0;

	for_each_category(cat) {
		struct cat_stat spare = out->cat[cat];
		uint64_t marks =
			snapshot_count(from, EXTRA_AT_LEAST,
				       category_name(cat)) +
			snapshot_count(from, EXTRA_AT_LEAST, AT_LEAST_ALL);

		if (owner(all, cat) != i || !from->cat[cat].present)
			continue;
		out->cat[cat] = from->cat[cat];
		from->cat[cat] = spare;
		out->wrap32 |= from->wrap32;
		err = err   ?:
			      snapshot_add_counter(out, EXTRA_AT_LEAST,
						   category_name(cat), marks);
	}
	for_each_culprit(c, &from->culprits)
		if (!err && owner(all, c->cat) == i)
			err = culprits_append(&out->culprits, c);
	array_for_each(e, from->extra, from->nr_extras)
		if (!err &&
		    (!i || !all->lists_only || extra_is_list(e->group)) &&
		    (strcmp(e->group, EXTRA_AT_LEAST) != 0 ||
		     (!strcmp(e->name, AT_LEAST_UNSPLIT) &&
		      owner(all, CAT_RUNDELAY) == i)))
			err = snapshot_add_extra(out, e);
	return err;
}

static int combined_read(struct source *src, void *handle, struct snapshot *out,
			 struct reason *why)
{
	struct combined *all = src->priv;
	struct handles *h = handle;
	int err = 0;

	for (size_t i = 0; !err && i < all->nr; i++) {
		snapshot_clear(&all->reading);
		err = all->part[i].ops->read(&all->part[i], h->of[i], &all->reading, why) ?:
			      take_part(all, i, out);
		out->mono_ns = out->mono_ns ?: all->reading.mono_ns;
	}
	return err;
}

static int combined_trigger(struct source *src, void *handle,
			    const struct trigger_spec *spec,
			    struct pollfd *poll, struct reason *why)
{
	struct combined *all = src->priv;
	size_t i = owner(all, spec->cat);
	struct source *part = &all->part[i];
	struct handles *h = handle;
	int err;

	if (!part->ops->trigger)
		return reason_set(why, -EOPNOTSUPP, "%s has no triggers",
				  part->ops->name);
	err = part->ops->trigger(part, h->of[i], spec, poll, why) ?:
		      array_reserve(h->trigger_part, h->trigger_cap,
				    poll->fd + 1);
	if (!err)
		h->trigger_part[poll->fd] = i;
	return err;
}

static int combined_ack(struct source *src, void *handle,
			const struct pollfd *poll)
{
	struct combined *all = src->priv;
	struct handles *h = handle;
	size_t i = h->trigger_part[poll->fd];

	return all->part[i].ops->trigger_ack(&all->part[i], h->of[i], poll);
}

static void combined_close(struct source *src)
{
	struct combined *all = src->priv;

	while (all->nr)
		source_close(&all->part[--all->nr]);
	snapshot_free(&all->reading);
	free(all);
}

int source_combine(struct source *src, const char *names, unsigned int flags,
		   const struct target *probe, struct reason *why)
{
	struct combined *all = calloc(1, sizeof(*all));
	struct short_text list = short_text("%s", names);
	char *rest = list.s;
	int err = 0;

	if (!all)
		return no_memory(why);
	all->name = list;
	all->ops = (struct source_ops){
		.name = all->name.s,
		.close = combined_close,
		.add = combined_add,
		.remove = combined_remove,
		.refresh = combined_refresh,
		.read = combined_read,
		.trigger = combined_trigger,
		.trigger_ack = combined_ack,
	};
	*src = (struct source){ &all->ops, flags, .priv = all };
	/*
	 * Own time's culprits come from subtraction, which works for any part.
	 */
	while (!err && rest && all->nr < MAX_PARTS)
		err = source_open(&all->part[all->nr++], strsep(&rest, ","),
				  flags & ~SOURCE_OWN_DETAIL, probe, why);
	if (!err && rest)
		err = reason_set(why, -E2BIG, "--source %s: give at most %d",
				 names, MAX_PARTS);
	if (err) {
		source_close(src);
		return err;
	}
	all->ops.hierarchy = all->part->ops->hierarchy ? combined_hierarchy :
							 NULL;
	src->no_culprits = all->part->no_culprits;
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		const struct source *part = &all->part[owner(all, cat)];

		src->absent[cat] = part->absent[cat];
		if (!part->absent[cat] && !part->no_culprits)
			src->no_culprits = NULL;
		if (!part->absent[cat] && part->ops->note)
			all->ops.note = part->ops->note;
	}
	return 0;
}

void source_add_details(struct source *src, const struct target *probe)
{
	struct source both;
	struct combined *all;
	struct reason why;

	if (src->ops->has_threads || src->ops->close == combined_close ||
	    src->no_culprits ||
	    source_combine(&both, short_text("%s,bpf", src->ops->name).s,
			   src->flags | SOURCE_LISTS_ONLY, probe, &why))
		return;
	all = both.priv;
	both.flags = src->flags;
	all->lists_only = true;
	all->name = short_text("%s", src->ops->name);
	memcpy(both.absent, src->absent, sizeof(both.absent));
	source_close(src);
	*src = both;
}
