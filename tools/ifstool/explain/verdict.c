// SPDX-License-Identifier: GPL-2.0-only

#include "explain/explain.h"

/*
 * A cgroup that hardly runs is measured against this much of the span instead
 * of its CPU time, or its few wake-ups would always look like a large loss.
 */
#define LEAST_BUSY 0.2

void evidence_mark(struct evidence *ev, int cat, uint64_t from_ns,
		   uint64_t to_ns)
{
	if (categories[cat].part_of)
		cat = category_find(categories[cat].part_of);
	if (!category_is_cause(cat))
		return;
	ev->spike.marked = true;
	ev->spike.cat = cat;
	ev->spike.from_ns = from_ns;
	ev->spike.to_ns = to_ns;
}

/* Returns the category of the longest event that could be a cause, or -1. */
static int longest_event(const struct snapshot *delta, uint64_t *low_ns)
{
	int longest = -1;

	*low_ns = 0;
	for_each_category(cat) {
		const struct bucket *top = hist_top(&delta->cat[cat].hist);

		if (top && top->low_ns > *low_ns && category_is_cause(cat)) {
			*low_ns = top->low_ns;
			longest = cat;
		}
	}
	return longest;
}

/* Samples of blame can arrive one reading after the time that they explain. */
static int spike_grow(struct spike *spike, const struct snapshot *delta,
		      bool may_reopen)
{
	int err = snapshot_add(&spike->sum, delta);
	struct blame blame = blame_of(&spike->sum.cat[spike->cat]);

	spike->found = true;
	spike->open = may_reopen &&
		      blame.unknown_ns > (int64_t)(blame.total_ns / 2);
	return err;
}

static int spike_follow(struct spike *spike, const struct snapshot *delta,
			uint64_t end_ns)
{
	uint64_t middle_ns = sub_or_zero(end_ns, delta->span_ns / 2), low_ns;
	int cat = spike->marked ? -1 : longest_event(delta, &low_ns);

	if (spike->marked && middle_ns >= spike->from_ns &&
	    middle_ns <= spike->to_ns)
		return spike_grow(spike, delta, true);
	if (cat >= 0 && low_ns > spike->longest_ns) {
		snapshot_clear(&spike->sum);
		spike->cat = cat;
		spike->longest_ns = low_ns;
		spike->from_ns = sub_or_zero(end_ns, delta->span_ns);
		spike->to_ns = end_ns;
		return spike_grow(spike, delta, true);
	}
	return spike->open ? spike_grow(spike, delta, false) : 0;
}

int evidence_add(struct evidence *ev, const struct snapshot *delta,
		 uint64_t end_ns)
{
	if (!ev->intervals++)
		ev->origin_wall_ns = delta->wall_ns - (int64_t)end_ns;
	return snapshot_add(&ev->sum, delta) ?:
		       spike_follow(&ev->spike, delta, end_ns);
}

int evidence_copy(struct evidence *to, const struct evidence *from)
{
	*to = *from;
	to->sum = (struct snapshot){};
	to->spike.sum = (struct snapshot){};
	return snapshot_copy(&to->sum, &from->sum) ?:
		       snapshot_copy(&to->spike.sum, &from->spike.sum);
}

void evidence_free(struct evidence *ev)
{
	snapshot_free(&ev->sum);
	snapshot_free(&ev->spike.sum);
}

/* What speaks for one cause. */
struct weight {
	uint64_t measured_ns;
	double ns; /* with a share of the time that has no culprit */
	double largest_ns; /* from @cat */
	int cat;
	bool blind; /* most of the time that decides it has no culprit */
};

static void add_weight(struct weight *w, int cat, uint64_t measured_ns,
		       double ns, bool blind)
{
	w->measured_ns += measured_ns;
	w->ns += ns;
	w->blind |= blind && ns > 0;
	w->cat = ns > w->largest_ns ? cat : w->cat;
	w->largest_ns = fmax(ns, w->largest_ns);
}

/* Whether its culprits decide between several causes. */
static bool is_divided(int cat)
{
	array_for_each(cause, causes, nr_causes)
		if (cause->category && category_find(cause->category) == cat)
			return true;
	return false;
}

static void weigh(struct weight *weights, const struct snapshot *s, int cat)
{
	const struct cat_stat *stat = &s->cat[cat];
	const struct cause *usual = category_cause(cat);
	uint64_t part[CAUSES_MAX] = {}, total = stat->total_ns,
		 known = blame_of(stat).other_ns;

	if (!is_divided(cat)) {
		add_weight(&weights[usual - causes], cat, total, (double)total,
			   usual == CAUSE_UNEXPLAINED);
		return;
	}
	/* Only cgroups are many enough to overflow the table. */
	part[usual - causes] = known;
	for_each_culprit(c, &s->culprits) {
		part[culprit_cause(c) - causes] += c->cat == cat ? c->ns : 0;
		known += c->cat == cat ? c->ns : 0;
	}
	/* A bare total, from procfs, may hide a quota too. */
	if (!known)
		add_weight(
			&weights[(stat->has_events ? usual : CAUSE_UNEXPLAINED) -
				 causes],
			cat, total, (double)total, true);
	for (size_t i = 0; known && i < nr_causes; i++)
		add_weight(&weights[i], cat, part[i],
			   (double)part[i] * (double)total / (double)known,
			   known < total / 2);
}

/*
 * @only is a category, or -1 for all. Leaves @v alone, and returns false, if no
 * cause reaches @floor_ns.
 */
static bool judge(struct verdict *v, const struct snapshot *s, int only,
		  uint64_t floor_ns)
{
	struct weight weights[CAUSES_MAX] = {}, *worst = &weights[1];
	struct weight *quota = &weights[category_cause(CAT_THROTTLE) - causes];
	double unsplit_ns = only < 0 ? (double)snapshot_unsplit_ns(s) : 0;

	for_each_category(cat)
		if (s->cat[cat].present && (only < 0 || cat == only))
			weigh(weights, s, cat);
	/* A quota did hold it, and may have for this long as well. */
	add_weight(quota, CAT_THROTTLE, 0, unsplit_ns, false);
	for (size_t i = 1; i < nr_causes; i++)
		worst = weights[i].ns > worst->ns ? &weights[i] : worst;
	if (worst->ns < (double)max_u64(floor_ns, 1))
		return false;
	v->cause = &causes[worst - weights];
	v->cat = worst->cat;
	v->basis = s;
	v->cause_ns = worst->measured_ns;
	v->certain = !worst->blind;
	if (worst == quota && unsplit_ns > 0)
		v->certain = (double)v->cause_ns >=
			     weights[nr_causes - 1].ns + unsplit_ns;
	for_each_culprit(c, &s->culprits)
		if (!v->chief && c->ns && culprit_cause(c) == v->cause &&
		    (only < 0 || c->cat == only))
			v->chief = c;
	return true;
}

static bool judge_spike(struct verdict *v, const struct spike *spike)
{
	uint64_t total = spike->sum.cat[spike->cat].total_ns;

	/* A quarter at least, so that a slow wake-up from idle blames no one. */
	v->by_spike = spike->found &&
		      judge(v, &spike->sum, spike->cat, total / 4);
	return v->by_spike;
}

void verdict_reach(struct verdict *v, struct evidence *ev,
		   const struct verdict_limits *limits)
{
	const struct snapshot *sum = &ev->sum;
	double busy_ns = (double)(sum->has_cpu ? sum->cpu_ns : sum->span_ns);

	snapshot_settle(&ev->sum);
	snapshot_settle(&ev->spike.sum);
	if (busy_ns < LEAST_BUSY * (double)sum->span_ns)
		busy_ns = LEAST_BUSY * (double)sum->span_ns;
	*v = (struct verdict){
		.cause = CAUSE_QUIET,
		.certain = sum->cat[CAT_RUNDELAY].present &&
			   !snapshot_stolen_at_least(sum),
		.basis = sum,
		.floor_ns = (uint64_t)(limits->share * busy_ns),
	};
	if (ev->spike.marked && judge_spike(v, &ev->spike))
		return;
	if (!judge(v, sum, -1, v->floor_ns) &&
	    ev->spike.longest_ns >= limits->spike_ns)
		judge_spike(v, &ev->spike);
}
