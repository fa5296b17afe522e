// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which of many cgroups matters most. One capture ranks them by the time that
 * they lost, so that a short job's high rate does not lead; two by the change.
 */
#include "cgroup/path.h"
#include "compare/runs.h"
#include "util/index.h"

/* Under this part of its loss as its own, a parent is a sum of its children. */
#define OWN_PART 0.5

static double total_ns(const struct subject *subject, int side)
{
	const struct series *s = subject_series(subject, side, subject->total);

	return s ? (double)s->total : 0;
}

static double foreign_ns(const struct subject *subject)
{
	const struct timeline *tl = subject->side[SIDE_BASE].pooled;
	double ns = 0;

	array_for_each(s, tl ? tl->series : NULL, tl ? tl->nr_series : 0)
		if ((*s)->in_total)
			ns += (double)sub_or_zero((*s)->total,
						  (*s)->own_doing_ns);
	return ns;
}

static double seconds_of(const struct subject *subject, int side)
{
	const struct timeline *tl = subject->side[side].pooled;

	return tl ? (double)timeline_measured_ns(tl) / 1e9 : 0;
}

static void add_loss(struct own_loss *own, const struct subject *subject,
		     int side, double span_s, double sign)
{
	own->rate[side] += sign * total_ns(subject, side) / fmax(span_s, 1e-9);
	if (side != SIDE_BASE)
		return;
	own->ns += sign * total_ns(subject, side);
	own->foreign_ns += sign * foreign_ns(subject);
}

/* A parent includes its children, and would otherwise always outrank them. */
static void book_loss(struct subject *subject, const struct name_map *names,
		      int side, double span_s)
{
	struct subject *parent = subject;

	if (!subject->side[side].pooled)
		return;
	add_loss(&subject->own, subject, side, span_s, 1);
	do
		parent = name_map_above(names, parent->name);
	while (parent && !parent->side[side].pooled);
	if (parent) {
		add_loss(&parent->own, subject, side, span_s, -1);
		parent->own.has_children = true;
	}
}

static double weigh(const struct subject *subject, const double *span_s)
{
	const struct own_loss *own = &subject->own;
	double presence = 1;

	if (!span_s[SIDE_CURR])
		return fmax(0, fmin(own->ns, own->foreign_ns));
	if (own->has_children || !subject_is_paired(subject))
		return fabs(own->rate[SIDE_CURR] - own->rate[SIDE_BASE]);
	/* One that lived longer on one side has not changed for that. */
	for (int side = 0; side < NR_SIDES; side++)
		presence = fmin(presence,
				seconds_of(subject, side) / span_s[side]);
	return fmax(0, presence * fabs(subject_total_rate(subject, SIDE_CURR) -
				       subject_total_rate(subject, SIDE_BASE)));
}

static bool is_sum(const struct subject *subject, const double *span_s)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (subject->own.rate[side] * span_s[side] >
		    OWN_PART * total_ns(subject, side))
			return false;
	return subject->own.has_children;
}

/* A pod that has no culprits of its own leaves it to its containers. */
static bool can_speak(const struct subject *subject)
{
	return !subject->is_sum ||
	       subject->side[subject_last_side(subject)].pooled->blamed;
}

static bool stands_alone(const struct subject *subject,
			 const struct name_map *names)
{
	size_t workload = cgroup_path_workload(subject->name);
	const struct subject *above = subject;

	if (!workload)
		return !subject->is_sum;
	while ((above = name_map_above(names, above->name)) &&
	       strlen(above->name) >= workload)
		if (can_speak(above))
			return false;
	return can_speak(subject);
}

static int descending(double a, double b)
{
	return (a < b) - (a > b);
}

/* What came or went has not changed, and follows all that was on both sides. */
static int worst_first(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;

	return subject_is_paired(b) - subject_is_paired(a)	      ?:
		       descending(round(a->weight), round(b->weight)) ?:
		       a->is_sum - b->is_sum			      ?:
		       descending(a->own.ns, b->own.ns)		      ?:
		       strcmp(a->name, b->name);
}

int runs_rank(struct all_runs *all)
{
	double span_s[NR_SIDES] = {};
	struct name_map names = {};
	int err = 0;

	array_for_each(subject, all->subjects, all->nr_subjects) {
		err = err ?: name_map_add(&names, subject);
		for (int side = 0; side < NR_SIDES; side++)
			span_s[side] =
				fmax(span_s[side], seconds_of(subject, side));
	}
	array_for_each(subject, all->subjects, all->nr_subjects)
		for (int side = 0; side < NR_SIDES; side++)
			book_loss(subject, &names, side, span_s[side]);
	array_for_each(subject, all->subjects, all->nr_subjects) {
		subject->weight = weigh(subject, span_s);
		subject->is_sum = is_sum(subject, span_s);
	}
	array_for_each(subject, all->subjects, all->nr_subjects)
		subject->stands_alone = stands_alone(subject, &names);
	name_map_clear(&names, NULL);
	qsort(all->subjects, all->nr_subjects, sizeof(*all->subjects),
	      worst_first);
	return err;
}
