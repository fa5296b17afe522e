// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "model/remainder.h"
#include "util/text.h"

/* Returns what @from was short by. */
static uint64_t take(uint64_t *from, uint64_t amount)
{
	uint64_t taken = min_u64(*from, amount);

	*from -= taken;
	return amount - taken;
}

static int take_hist(struct hist *from, const struct hist *part,
		     struct hist *owed)
{
	size_t kept = 0;

	for_each_bucket(b, part) {
		struct bucket *have =
			(struct bucket *)hist_find(from, b->low_ns, b->high_ns);

		if (hist_add(owed, b->low_ns, b->high_ns,
			     have ? take(&have->count, b->count) : b->count))
			return -ENOMEM;
	}
	for_each_bucket(b, from)
		if (b->count)
			from->bucket[kept++] = *b;
	from->len = kept;
	return 0;
}

static bool is_within(const char *path, const char *name)
{
	const char *rest = *path ? text_after(path + 1, name) : NULL;

	return !strcmp(name, "/") || (rest && (!*rest || *rest == '/'));
}

/* A neighbour of a descendant may be one of the cgroup's own. */
static void take_culprit(struct snapshot *from, const char *name,
			 const struct culprit *part)
{
	bool own =
		part->kind == CULPRIT_SELF ||
		(part->kind == CULPRIT_CGROUP && is_within(part->name, name));
	uint64_t ns = part->ns;

	for (size_t i = 0; ns && i < from->nr_culprits; i++) {
		struct culprit *c = &from->culprit[i];

		if (own ? c->cat == part->cat && c->kind == CULPRIT_SELF :
			  culprit_same(c, part)) {
			ns = take(&c->ns, ns);
			take(&c->samples, part->samples);
		}
	}
	take(&from->blame[part->cat].other_ns, ns);
}

void remainder_take_totals(struct snapshot *from, const struct snapshot *part,
			   struct snapshot *owed)
{
	for_each_category(cat) {
		struct cat_stat *have = &from->cat[cat],
				*debt = &owed->cat[cat];

		if (!have->present)
			continue;
		debt->present = true;
		debt->total_ns +=
			take(&have->total_ns, part->cat[cat].total_ns);
		debt->events += take(&have->events, part->cat[cat].events);
	}
	if (from->has_cpu)
		owed->cpu_ns += take(&from->cpu_ns, part->cpu_ns);
}

int remainder_take_detail(struct snapshot *from, const char *name,
			  const struct snapshot *part, struct snapshot *owed)
{
	for_each_category(cat)
		if (from->cat[cat].present && part->cat[cat].hist.len &&
		    take_hist(&from->cat[cat].hist, &part->cat[cat].hist,
			      &owed->cat[cat].hist))
			return -ENOMEM;
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		take(&from->blame[cat].other_ns, part->blame[cat].other_ns);
		take(&from->blame[cat].dropped, part->blame[cat].dropped);
	}
	for (size_t i = 0; i < part->nr_culprits; i++)
		take_culprit(from, name, &part->culprit[i]);
	return 0;
}

bool remainder_is_empty(const struct snapshot *s)
{
	for_each_category(cat)
		if (s->cat[cat].total_ns || s->cat[cat].hist.len)
			return false;
	return !s->cpu_ns;
}

void remainder_clear(struct snapshot *s)
{
	for_each_category(cat) {
		s->cat[cat].total_ns = 0;
		s->cat[cat].events = 0;
		s->cat[cat].hist.len = 0;
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		s->blame[cat] = (struct blame){ s->blame[cat].present };
	snapshot_drop_culprits(s);
	s->cpu_ns = 0;
}
