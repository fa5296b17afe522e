// SPDX-License-Identifier: GPL-2.0-only
/* Building, copying and searching snapshots. The arithmetic is in delta.c. */

#include "model/snapshot.h"

struct blame *blame_make(struct cat_stat *stat)
{
	stat->blame = stat->blame ?: malloc(sizeof(*stat->blame));
	if (stat->blame && !stat->blamed)
		*stat->blame = (struct blame){};
	stat->blamed = stat->blame;
	return stat->blame;
}

void snapshot_clear(struct snapshot *s)
{
	for_each_category(cat) {
		struct hist *hist = &s->cat[cat].hist;

		s->cat[cat] = (struct cat_stat){
			.hist = { .bucket = hist->bucket, .cap = hist->cap },
			.blame = s->cat[cat].blame,
		};
	}
	culprits_clear(&s->culprits);
	/* An extra's two names are one allocation. */
	while (s->nr_extras)
		free(s->extra[--s->nr_extras].group);
	memset(s, 0, offsetof(struct snapshot, cat));
}

void snapshot_free(struct snapshot *s)
{
	snapshot_clear(s);
	array_for_each(stat, s->cat, CAT_MAX) {
		hist_free(&stat->hist);
		free(stat->blame);
	}
	culprits_free(&s->culprits);
	free(s->extra);
	memset(s, 0, sizeof(*s));
}

int snapshot_copy(struct snapshot *to, const struct snapshot *from)
{
	int err = 0;

	snapshot_clear(to);
	memcpy(to, from, offsetof(struct snapshot, cat));

	for_each_category(cat) {
		struct cat_stat *stat = &to->cat[cat], own = *stat;

		if (hist_copy(&own.hist, &from->cat[cat].hist) ||
		    (from->cat[cat].blamed && !blame_make(&own)))
			err = -ENOMEM;
		*stat = from->cat[cat];
		stat->hist = own.hist;
		stat->blame = own.blame;
		stat->blamed = own.blamed;
		if (own.blamed)
			*own.blame = *from->cat[cat].blame;
	}
	for (size_t i = 0; !err && i < from->culprits.len; i++)
		err = culprits_append(&to->culprits, &from->culprits.item[i]);
	for (size_t i = 0; !err && i < from->nr_extras; i++)
		err = snapshot_add_extra(to, &from->extra[i]);
	return err;
}

void snapshot_copy_totals(struct snapshot *to, const struct snapshot *from)
{
	snapshot_clear(to);
	memcpy(to, from, offsetof(struct snapshot, cat));
	for_each_category(cat) {
		memcpy(&to->cat[cat], &from->cat[cat],
		       offsetof(struct cat_stat, hist));
		to->cat[cat].blamed = false;
	}
}

bool snapshot_sum(const struct snapshot *s, unsigned int flags, uint64_t *ns)
{
	bool any = false;

	*ns = 0;
	for_each_category(cat) {
		if (!category_is(cat, flags) || !s->cat[cat].present)
			continue;
		*ns += s->cat[cat].total_ns;
		any = true;
	}
	return any;
}

int snapshot_add_extra(struct snapshot *s, const struct extra *extra)
{
	size_t group_size = strlen(extra->group) + 1;
	size_t name_size = strlen(extra->name) + 1;
	struct extra copy = *extra;
	char *names;

	if (array_reserve(s->extra, s->extra_cap, s->nr_extras + 1))
		return -ENOMEM;
	names = malloc(group_size + name_size);
	if (!names)
		return -ENOMEM;
	copy.name = memcpy(names + group_size, copy.name, name_size);
	copy.group = memcpy(names, copy.group, group_size);
	s->extra[s->nr_extras++] = copy;
	return 0;
}

void snapshot_drop_extras(struct snapshot *s,
			  bool (*drop)(const struct extra *e, void *arg),
			  void *arg)
{
	size_t kept = 0;

	array_for_each(e, s->extra, s->nr_extras) {
		if (drop(e, arg))
			free(e->group);
		else
			s->extra[kept++] = *e;
	}
	s->nr_extras = kept;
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

uint64_t snapshot_count(const struct snapshot *s, const char *group,
			const char *name)
{
	const struct extra *e = search(s, group, name, 0);

	return e ? e->count : 0;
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
			  now->cat[cat].blamed >= before->cat[cat].blamed &&
			  hist_covers(&now->cat[cat].hist,
				      &before->cat[cat].hist);

	for (size_t i = 0; covers && i < before->culprits.len; i++)
		covers = culprits_match(&now->culprits,
					&before->culprits.item[i]);
	for (size_t i = 0; covers && i < before->nr_extras; i++)
		covers = snapshot_match_extra(now, &before->extra[i], &hint);
	return covers;
}

uint64_t snapshot_missed(const struct snapshot *s)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < s->nr_extras; i++)
		if (!s->extra[i].gauge &&
		    !strcmp(s->extra[i].group, EXTRA_LOST))
			lost += s->extra[i].count;
	return lost;
}

bool snapshot_at_least(const struct snapshot *s, int cat)
{
	return s->cat[cat].present &&
	       (snapshot_count(s, EXTRA_AT_LEAST, category_name(cat)) ||
		snapshot_count(s, EXTRA_AT_LEAST, AT_LEAST_ALL));
}

bool snapshot_sum_at_least(const struct snapshot *s, unsigned int flags)
{
	for_each_category(cat)
		if (category_is(cat, flags) && snapshot_at_least(s, cat))
			return true;
	return false;
}

void snapshot_delete(struct snapshot *s)
{
	if (s)
		snapshot_free(s);
	free(s);
}

bool snapshot_has_open_wait(const struct snapshot *s, int cat)
{
	double left_ns = (double)s->cat[cat].total_ns;

	for_each_bucket(b, &s->cat[cat].hist)
		left_ns -= (double)b->count * (double)b->high_ns;
	return s->cat[cat].has_events && category_is_cause(cat) &&
	       left_ns > NSEC_PER_MSEC;
}

bool snapshot_has_culprits(const struct snapshot *s)
{
	for_each_category(cat)
		if (s->cat[cat].blamed && cat != CAT_THROTTLE &&
		    !category_is(cat, CATEGORY_STALL))
			return true;
	return false;
}
