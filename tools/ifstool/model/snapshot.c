// SPDX-License-Identifier: GPL-2.0-only
/* Building, copying and searching snapshots. The arithmetic is in delta.c. */
#include <stdlib.h>
#include <string.h>

#include "model/snapshot.h"

static const char *const kind_names[CULPRIT_KINDS] = {
	"cgroup", "self", "kthread", "idle",
	"hidden", "irq",  "vector",  "softirq",
};

const char *culprit_kind_name(enum culprit_kind kind)
{
	return kind_names[kind];
}

int culprit_kind_find(const char *name)
{
	for (int kind = 0; kind < CULPRIT_KINDS; kind++)
		if (!strcasecmp(name, kind_names[kind]))
			return kind;
	return -ENOENT;
}

bool culprit_same(const struct culprit *a, const struct culprit *b)
{
	return a->cat == b->cat && a->kind == b->kind &&
	       (a->kind != CULPRIT_IRQ || a->id == b->id) &&
	       !strcmp(a->name, b->name);
}

void snapshot_drop_culprits(struct snapshot *s)
{
	while (s->nr_culprits)
		free(s->culprit[--s->nr_culprits].name);
}

void snapshot_clear(struct snapshot *s)
{
	for_each_category(cat) {
		struct hist *hist = &s->cat[cat].hist;

		s->cat[cat] = (struct cat_stat){
			.hist = { .bucket = hist->bucket, .cap = hist->cap },
		};
	}
	snapshot_drop_culprits(s);
	/* An extra's two names are one allocation. */
	while (s->nr_extras)
		free(s->extra[--s->nr_extras].group);
	memset(s, 0, offsetof(struct snapshot, cat));
	memset(s->blame, 0, sizeof(s->blame));
}

void snapshot_free(struct snapshot *s)
{
	snapshot_clear(s);
	for (int cat = 0; cat < CAT_MAX; cat++)
		hist_free(&s->cat[cat].hist);
	free(s->culprit);
	free(s->extra);
	memset(s, 0, sizeof(*s));
}

int snapshot_copy(struct snapshot *to, const struct snapshot *from)
{
	int err = 0;

	snapshot_clear(to);
	memcpy(to, from, offsetof(struct snapshot, cat));
	memcpy(to->blame, from->blame, sizeof(to->blame));
	for_each_category(cat) {
		struct hist own = to->cat[cat].hist;

		err = err ?: hist_copy(&own, &from->cat[cat].hist);
		to->cat[cat] = from->cat[cat];
		to->cat[cat].hist = own;
	}
	for (size_t i = 0; !err && i < from->nr_culprits; i++)
		err = snapshot_add_culprit(to, &from->culprit[i]);
	for (size_t i = 0; !err && i < from->nr_extras; i++)
		err = snapshot_add_extra(to, &from->extra[i]);
	return err;
}

bool snapshot_stolen(const struct snapshot *s, uint64_t *ns)
{
	bool any = false;

	*ns = 0;
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (!category_is_stolen(cat) || !s->cat[cat].present)
			continue;
		*ns += s->cat[cat].total_ns;
		any = true;
	}
	return any;
}

int snapshot_add_culprit(struct snapshot *s, const struct culprit *culprit)
{
	struct culprit copy = *culprit;

	if (array_reserve(&s->culprit, &s->culprit_cap, s->nr_culprits + 1,
			  sizeof(copy)))
		return -ENOMEM;
	copy.name = strdup(copy.name ?: "");
	if (!copy.name)
		return -ENOMEM;
	s->culprit[s->nr_culprits++] = copy;
	return 0;
}

struct culprit *snapshot_match_culprit(const struct snapshot *s,
				       const struct culprit *like)
{
	for (size_t i = 0; i < s->nr_culprits; i++) {
		struct culprit *c = &s->culprit[i];

		if (c->entry == like->entry && c->cat == like->cat &&
		    c->kind == like->kind)
			return c;
	}
	return NULL;
}

int snapshot_add_extra(struct snapshot *s, const struct extra *extra)
{
	size_t group_size = strlen(extra->group) + 1;
	size_t name_size = strlen(extra->name) + 1;
	struct extra copy = *extra;
	char *names;

	if (array_reserve(&s->extra, &s->extra_cap, s->nr_extras + 1,
			  sizeof(copy)))
		return -ENOMEM;
	names = malloc(group_size + name_size);
	if (!names)
		return -ENOMEM;
	copy.name = memcpy(names + group_size, copy.name, name_size);
	copy.group = memcpy(names, copy.group, group_size);
	s->extra[s->nr_extras++] = copy;
	return 0;
}

int snapshot_add_counter(struct snapshot *s, const char *group,
			 const char *name, uint64_t count)
{
	struct extra counter = { (char *)group, (char *)name, false, count };

	return snapshot_add_extra(s, &counter);
}

int snapshot_add_gauge(struct snapshot *s, const char *group, const char *name,
		       double value)
{
	struct extra gauge = { (char *)group, (char *)name, true, 1, value };

	return snapshot_add_extra(s, &gauge);
}

static struct extra *search(const struct snapshot *s, const char *group,
			    const char *name, size_t first)
{
	for (size_t i = 0; i < s->nr_extras; i++) {
		struct extra *e = &s->extra[(first + i) % s->nr_extras];

		if (!strcmp(e->name, name) && !strcmp(e->group, group))
			return e;
	}
	return NULL;
}

const struct extra *snapshot_find_extra(const struct snapshot *s,
					const char *group, const char *name)
{
	return search(s, group, name, 0);
}

struct extra *snapshot_match_extra(const struct snapshot *s,
				   const struct extra *like, size_t *hint)
{
	struct extra *e = search(s, like->group, like->name, *hint);

	if (e)
		*hint = e - s->extra + 1;
	return e;
}

bool snapshot_covers(const struct snapshot *now, const struct snapshot *before)
{
	bool covers = now->has_cpu >= before->has_cpu;
	size_t hint = 0;

	for_each_category(cat)
		covers &= now->cat[cat].present >= before->cat[cat].present &&
			  hist_covers(&now->cat[cat].hist,
				      &before->cat[cat].hist);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		covers &= now->blame[cat].present >= before->blame[cat].present;
	for (size_t i = 0; covers && i < before->nr_culprits; i++)
		covers = snapshot_match_culprit(now, &before->culprit[i]);
	for (size_t i = 0; covers && i < before->nr_extras; i++)
		covers = snapshot_match_extra(now, &before->extra[i], &hint);
	return covers;
}

uint64_t snapshot_lost(const struct snapshot *s)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < s->nr_extras; i++)
		if (!s->extra[i].gauge &&
		    !strcmp(s->extra[i].group, EXTRA_LOST))
			lost += s->extra[i].count;
	return lost;
}

static bool has_count(const struct snapshot *s, const char *name)
{
	const struct extra *e = snapshot_find_extra(s, EXTRA_AT_LEAST, name);

	return e && e->count;
}

bool snapshot_at_least(const struct snapshot *s, int cat)
{
	return s->cat[cat].present &&
	       (has_count(s, category_name(cat)) || has_count(s, AT_LEAST_ALL));
}

bool snapshot_stolen_at_least(const struct snapshot *s)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (category_is_stolen(cat) && snapshot_at_least(s, cat))
			return true;
	return false;
}

uint64_t snapshot_unsplit_ns(const struct snapshot *s)
{
	const struct extra *e =
		snapshot_find_extra(s, EXTRA_AT_LEAST, AT_LEAST_UNSPLIT);

	return e ? e->count : 0;
}
