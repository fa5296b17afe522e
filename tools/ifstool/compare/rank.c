// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which of many cgroups matters most. One capture ranks them by the time that
 * they lost, so that a short job's high rate does not lead; two by the change.
 */
#include "cgroup/path.h"
#include "compare/roster.h"

/* Under this part of its loss as its own, a parent is a sum of its children. */
#define OWN_PART 0.5
/* From this part, it is still a victim by itself. */
#define VICTIM_PART 0.05
/* A change counts from this share of its own loss, and from either of the next two. */
#define NOTABLE_CHANGE 0.1
#define NOTABLE_NS_A_SECOND 1e6
#define NOTABLE_OF_ALL 0.01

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

/* The nearest ancestor that the side has, or NULL. */
static struct subject *parent_of(const struct subject *subject,
				 const struct roster *roster, int side)
{
	struct path path =
		path_of("%s", cgroup_name(subject->side[side].pooled->subject));

	while (strcmp(path.s, "/") != 0) {
		char *slash = strrchr(path.s, '/');
		struct subject *above;

		path = slash && slash > path.s ?
			       path_of("%.*s", (int)(slash - path.s), path.s) :
			       path_of("/");
		above = roster_find(roster, path.s);
		if (above && above != subject && above->side[side].pooled)
			return above;
	}
	return NULL;
}

/* A parent includes its children, and would otherwise always outrank them. */
static void book_loss(struct subject *subject, const struct roster *roster,
		      int side, double span_s)
{
	struct subject *parent;

	if (!subject->side[side].pooled)
		return;
	add_loss(&subject->own, subject, side, span_s, 1);
	parent = parent_of(subject, roster, side);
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

static bool has_changed(const struct subject *subject, double node_rate)
{
	const struct own_loss *own = &subject->own;

	return subject_is_paired(subject) && subject->weight > 0 &&
	       subject->weight >= NOTABLE_CHANGE * fmin(own->rate[SIDE_BASE],
							own->rate[SIDE_CURR]) &&
	       subject->weight >=
		       fmin(NOTABLE_NS_A_SECOND, NOTABLE_OF_ALL * node_rate);
}

static bool has_own_part(const struct subject *subject, const double *span_s,
			 double part)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (subject->own.rate[side] * span_s[side] >
		    part * total_ns(subject, side))
			return true;
	return !subject->own.has_children;
}

/* A pod leaves it to its containers, unless some of its loss is in none of them. */
static bool stands_alone(const struct subject *subject,
			 const struct roster *roster, const double *span_s)
{
	int side = subject_last_side(subject);
	size_t workload =
		cgroup_path_workload(subject->side[side].pooled->subject);
	const struct subject *above = subject;

	while (workload && (above = parent_of(above, roster, side)) &&
	       strlen(above->side[side].pooled->subject) >= workload)
		if (has_own_part(above, span_s, VICTIM_PART))
			return false;
	return has_own_part(subject, span_s, VICTIM_PART);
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
		       b->has_changed - a->has_changed		      ?:
		       descending(round(a->weight), round(b->weight)) ?:
		       a->is_sum - b->is_sum			      ?:
		       descending(a->own.ns, b->own.ns)		      ?:
		       strcmp(a->name, b->name);
}

void roster_rank(struct roster *roster)
{
	struct all_runs *all = roster->all;
	double span_s[NR_SIDES] = {}, node_rate;

	for (int side = 0; side < all->nr_sides; side++) {
		span_s[side] =
			(double)extent_end_ns(
				&all->extents[side][all->nr_extents[side] - 1]) /
			1e9;
		array_for_each(subject, all->subjects, all->nr_subjects)
			book_loss(subject, roster, side, span_s[side]);
	}
	node_rate = fmax(runs_rate(all, SIDE_BASE), runs_rate(all, SIDE_CURR));
	array_for_each(subject, all->subjects, all->nr_subjects) {
		subject->weight = weigh(subject, span_s);
		subject->has_changed = has_changed(subject, node_rate);
		subject->is_sum = !has_own_part(subject, span_s, OWN_PART);
	}
	array_for_each(subject, all->subjects, all->nr_subjects)
		subject->stands_alone = stands_alone(subject, roster, span_s);
	qsort(all->subjects, all->nr_subjects, sizeof(*all->subjects),
	      worst_first);
}
