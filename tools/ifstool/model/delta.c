// SPDX-License-Identifier: GPL-2.0-only
/* Differences between readings, and sums of those differences. */

#include "model/snapshot.h"

/* A sum keeps this many culprits; the smallest beyond it join other_ns. */
#define SUM_MAX_CULPRITS 1024

static const struct snapshot zero;

bool snapshot_total_fell(const struct snapshot *now,
			 const struct snapshot *before)
{
	for_each_category(cat)
		if (now->cat[cat].present && before->cat[cat].present &&
		    now->cat[cat].total_ns < before->cat[cat].total_ns)
			return true;
	return false;
}

/* Modulo 2^32, a count that fell looks like one that rose by 2^31 or more. */
static bool count_fell(const struct snapshot *delta)
{
	for_each_category(cat)
		for_each_bucket(b, &delta->cat[cat].hist)
			if (b->count > INT32_MAX)
				return true;
	return false;
}

static int diff_categories(struct snapshot *delta, const struct snapshot *now,
			   const struct snapshot *before)
{
	for_each_category(cat) {
		const struct cat_stat *n = &now->cat[cat];
		const struct cat_stat *b = &before->cat[cat];
		struct cat_stat *d = &delta->cat[cat];

		if (!n->present || !b->present)
			continue;
		if (delta->resets)
			b = &zero.cat[cat];
		if (hist_delta(&d->hist, &n->hist, &b->hist, now->wrap32))
			return -ENOMEM;
		d->present = true;
		d->has_events = n->has_events;
		d->has_self = n->has_self;
		d->span_ns = delta->span_ns;
		d->total_ns = n->total_ns - b->total_ns;
		d->self_ns = sub_or_zero(n->self_ns, b->self_ns);
		d->events = now->wrap32 ? hist_events(&d->hist) :
					  sub_or_zero(n->events, b->events);
	}
	return 0;
}

/* Unknown time falls as samples catch up. Unsigned sums cannot overflow. */
static void add_unknown(struct blame *blame, uint64_t ns)
{
	blame->unknown_ns = (int64_t)((uint64_t)blame->unknown_ns + ns);
}

/* Returns in @named_ns the time of the culprits that it appended. */
static int diff_culprits(struct snapshot *delta, const struct snapshot *now,
			 const struct snapshot *before, int cat,
			 uint64_t *named_ns)
{
	for (size_t i = 0; i < now->culprits.len; i++) {
		struct culprit c = now->culprits.item[i];
		const struct culprit *old;

		if (c.cat != cat)
			continue;
		old = culprits_match(&before->culprits, &c);
		if (old) {
			c.ns = sub_or_zero(c.ns, old->ns);
			c.samples = sub_or_zero(c.samples, old->samples);
		}
		if (c.ns && culprits_append(&delta->culprits, &c))
			return -ENOMEM;
		*named_ns += c.ns;
	}
	return 0;
}

/* Blame that was read just after the total can be ahead of it. */
static uint64_t explained_ns(const struct blame *blame)
{
	if (blame->unknown_ns < 0)
		return blame->total_ns - (uint64_t)blame->unknown_ns;
	return sub_or_zero(blame->total_ns, blame->unknown_ns);
}

static int diff_blame(struct snapshot *delta, const struct snapshot *now,
		      const struct snapshot *before, int cat)
{
	static const struct blame none;
	const struct blame *n = now->cat[cat].blame,
			   *b = before->cat[cat].blame;
	struct blame *d;
	uint64_t named_ns = 0, known_ns;

	if (!now->cat[cat].blamed || !before->cat[cat].blamed)
		return 0;
	if (n->total_ns < b->total_ns) {
		before = &zero;
		b = &none;
	}
	d = blame_make(&delta->cat[cat]);
	if (!d || diff_culprits(delta, now, before, cat, &named_ns))
		return -ENOMEM;

	*d = *n;
	d->total_ns -= b->total_ns;
	d->samples = sub_or_zero(n->samples, b->samples);
	d->dropped = sub_or_zero(n->dropped, b->dropped);
	/*
	 * An evicted entry takes its whole past into other_ns, so that counter
	 * cannot be differenced: "other" is the known time that has no name.
	 */
	known_ns = sub_or_zero(explained_ns(n), explained_ns(b));
	d->other_ns = sub_or_zero(known_ns, named_ns);
	d->unknown_ns = (int64_t)(d->total_ns - named_ns - d->other_ns);
	return 0;
}

bool extra_is_list(const char *group)
{
	static const char *const lists[] = { EXTRA_THREAD, EXTRA_BACKGROUND,
					     EXTRA_PROCESS, EXTRA_LOCK_SITE };

	return table_find(lists, group) >= 0;
}

static int diff_extras(struct snapshot *delta, const struct snapshot *now,
		       const struct snapshot *before)
{
	size_t hint = 0;

	for (size_t i = 0; i < now->nr_extras; i++) {
		struct extra e = now->extra[i];
		const struct extra *old =
			snapshot_match_extra(before, &e, &hint);

		if (!e.gauge &&
		    (old ? old->count > e.count : !extra_is_list(e.group)))
			continue;
		if (!e.gauge && old)
			e.count -= old->count;
		if (!e.count && extra_is_list(e.group))
			continue;
		if (snapshot_add_extra(delta, &e))
			return -ENOMEM;
	}
	return 0;
}

int snapshot_delta(struct snapshot *delta, const struct snapshot *now,
		   const struct snapshot *before)
{
	int err;

	snapshot_clear(delta);
	delta->wall_ns = now->wall_ns;
	delta->mono_ns = now->mono_ns;
	delta->span_ns = sub_or_zero(now->mono_ns, before->mono_ns);
	delta->resets = snapshot_total_fell(now, before);
	delta->has_cpu = now->has_cpu && before->has_cpu &&
			 now->cpu_ns >= before->cpu_ns;
	delta->cpu_ns = delta->has_cpu ? now->cpu_ns - before->cpu_ns : 0;
	delta->cpu_late_ns = now->cpu_late_ns - before->cpu_late_ns;
	err = diff_categories(delta, now, before);
	if (!err && now->wrap32 && !delta->resets && count_fell(delta)) {
		delta->resets = 1;
		err = diff_categories(delta, now, before);
	}
	for_each_category(cat)
		err = err ?: diff_blame(delta, now, before, cat);
	return err ?: diff_extras(delta, now, before);
}

static void add_blame(struct blame *sum, const struct blame *more)
{
	sum->total_ns += more->total_ns;
	sum->other_ns += more->other_ns;
	add_unknown(sum, more->unknown_ns);
	sum->samples += more->samples;
	sum->dropped += more->dropped;
	sum->quantum_ns = max_u64(sum->quantum_ns, more->quantum_ns);
}

static int add_category(struct cat_stat *sum, const struct cat_stat *more)
{
	if (more->blamed && !blame_make(sum))
		return -ENOMEM;
	if (more->blamed)
		add_blame(sum->blame, more->blame);
	if (!more->present)
		return 0;
	sum->present = true;
	sum->has_events |= more->has_events;
	sum->has_self |= more->has_self;
	sum->total_ns += more->total_ns;
	sum->self_ns += more->self_ns;
	sum->events += more->events;
	sum->span_ns += more->span_ns;
	return hist_merge(&sum->hist, &more->hist);
}

static int add_culprit(struct snapshot *sum, const struct culprit *more)
{
	struct culprit dropped;
	int err =
		culprits_add(&sum->culprits, more, SUM_MAX_CULPRITS, &dropped);

	if (sum->cat[dropped.cat].blamed)
		sum->cat[dropped.cat].blame->other_ns += dropped.ns;
	return err;
}

static int add_extras(struct snapshot *sum, const struct snapshot *delta)
{
	size_t hint = 0;

	array_for_each(more, delta->extra, delta->nr_extras) {
		struct extra *e = snapshot_match_extra(sum, more, &hint);

		if (e) {
			e->count += more->count;
			e->value += more->value;
		} else if (snapshot_add_extra(sum, more)) {
			return -ENOMEM;
		}
	}
	return 0;
}

int snapshot_add(struct snapshot *sum, const struct snapshot *delta)
{
	int err = 0;

	sum->wall_ns = delta->wall_ns;
	sum->mono_ns = delta->mono_ns;
	sum->span_ns += delta->span_ns;
	sum->resets += delta->resets;
	sum->has_cpu |= delta->has_cpu;
	sum->cpu_ns += delta->cpu_ns;
	for_each_category(cat)
		err = err ?: add_category(&sum->cat[cat], &delta->cat[cat]);

	for (size_t i = 0; !err && i < delta->culprits.len; i++)
		err = add_culprit(sum, &delta->culprits.item[i]);
	return err ?: add_extras(sum, delta);
}

static uint64_t shrink(uint64_t ns, double scale, uint64_t most_ns)
{
	return min_u64(scale < 1 ? (uint64_t)((double)ns * scale) : ns,
		       most_ns);
}

/*
 * Samples taken in a span can stand for a little time from before it. Then the
 * known parts exceed the total, and all shrink in proportion.
 */
static void settle_blame(struct snapshot *s, int cat)
{
	struct blame *blame = s->cat[cat].blame;
	uint64_t left_ns;
	double known_ns = (double)blame->other_ns, scale = 1;

	if (s->cat[cat].present)
		blame->total_ns = s->cat[cat].total_ns;
	for (size_t i = 0; i < s->culprits.len; i++)
		if (s->culprits.item[i].cat == cat)
			known_ns += s->culprits.item[i].ns;
	if (known_ns > blame->total_ns)
		scale = blame->total_ns / known_ns;
	left_ns = blame->total_ns;
	for_each_culprit(c, &s->culprits) {
		if (c->cat != cat)
			continue;
		c->ns = shrink(c->ns, scale, left_ns);
		left_ns -= c->ns;
	}
	blame->other_ns = shrink(blame->other_ns, scale, left_ns);
	blame->unknown_ns = (int64_t)(left_ns - blame->other_ns);
}

void snapshot_settle(struct snapshot *s)
{
	for_each_category(cat)
		if (s->cat[cat].blamed)
			settle_blame(s, cat);
	culprits_sort(&s->culprits);
}
