// SPDX-License-Identifier: GPL-2.0-only

#include "model/snapshot.h"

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

/* A neighbour of a descendant may be one of the cgroup's own. */
static void take_culprit(struct snapshot *from, const char *name,
			 const struct culprit *part)
{
	bool own = part->kind == CULPRIT_SELF ||
		   (part->kind == CULPRIT_CGROUP && *part->name &&
		    cgroup_path_below(cgroup_name(part->name), name));
	uint64_t ns = part->ns;

	for (size_t i = 0; ns && i < from->culprits.len; i++) {
		struct culprit *c = &from->culprits.item[i];

		if (own ? c->cat == part->cat && c->kind == CULPRIT_SELF :
			  culprit_same(c, part)) {
			ns = take(&c->ns, ns);
			take(&c->samples, part->samples);
		}
	}
	if (from->cat[part->cat].blamed)
		take(&from->cat[part->cat].blame->other_ns, ns);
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
	for_each_category(cat) {
		struct blame less = blame_of(&part->cat[cat]);

		if (!from->cat[cat].blamed)
			continue;
		take(&from->cat[cat].blame->other_ns, less.other_ns);
		take(&from->cat[cat].blame->dropped, less.dropped);
	}
	for (size_t i = 0; i < part->culprits.len; i++)
		take_culprit(from, name, &part->culprits.item[i]);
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
		if (s->cat[cat].blamed)
			*s->cat[cat].blame = (struct blame){};
	}
	culprits_clear(&s->culprits);
	s->cpu_ns = 0;
}
