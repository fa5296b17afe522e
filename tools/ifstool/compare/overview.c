// SPDX-License-Identifier: GPL-2.0-only
/* Many cgroups in a few sentences. */
#include "compare/words.h"

#define NAMED_MAX 4
/* A cgroup has changed from this share of its own loss. */
#define NOTABLE_CHANGE 0.1
/* A loss has moved if it is this share of the node's, and of the two cgroups', */
#define MOVED_OF_ALL 0.05
#define MOVED_OF_OWN 0.25
/* and the fall and the rise differ by no more than this share of the larger. */
#define MOVED_SLACK 0.25

static double own_change(const struct subject *subject)
{
	return subject->own.rate[SIDE_CURR] - subject->own.rate[SIDE_BASE];
}

static double node_rate(const struct all_runs *all, int side)
{
	double rate = 0;

	array_for_each(subject, all->subjects, all->nr_subjects)
		rate += subject->own.rate[side];
	return fmax(rate, 0);
}

static bool are_alike(double a, double b)
{
	return fabs(a - b) <= MOVED_SLACK * fmax(a, b);
}

static bool has_moved(const struct subject *subject, double node)
{
	double own = fmax(subject->own.rate[SIDE_BASE],
			  subject->own.rate[SIDE_CURR]);

	return fabs(own_change(subject)) >
	       fmax(MOVED_OF_ALL * node, MOVED_OF_OWN * own);
}

bool overview_moved(const struct all_runs *all, const struct subject **from,
		    const struct subject **to)
{
	double node = node_rate(all, SIDE_BASE), falls = 0, rises = 0;

	*from = all->subjects;
	*to = all->subjects;
	array_for_each(subject, all->subjects, all->nr_subjects) {
		falls += fmax(-own_change(subject), 0);
		rises += fmax(own_change(subject), 0);
		*from = own_change(subject) < own_change(*from) ? subject :
								  *from;
		*to = own_change(subject) > own_change(*to) ? subject : *to;
	}
	return own_change(*from) < 0 && own_change(*to) > 0 &&
	       has_moved(*from, node) && has_moved(*to, node) &&
	       (are_alike(-own_change(*from), own_change(*to)) ||
		are_alike(falls, rises));
}

static void tell_only_on(struct headline *headline, const struct all_runs *all,
			 int side)
{
	struct phrase names = {};
	size_t nr = 0;

	array_for_each(subject, all->subjects, all->nr_subjects)
		if (!subject->side[!side].pooled && !subject->is_sum &&
		    nr++ < NAMED_MAX)
			phrase_join(&names, ", ",
				    phrase("%s (%s)", subject->title,
					   text_rate(subject_total_rate(subject,
									side))
						   .s)
					    .s);
	if (nr > NAMED_MAX)
		phrase_add(&names, " and %zu more", nr - NAMED_MAX);
	if (nr)
		phrase_add(headline_line(headline), "%s: %s.",
			   side == SIDE_BASE ? "Gone" : "New", names.s);
}

static void tell_changes(struct headline *headline, const struct result *result)
{
	const struct all_runs *all = &result->all;
	const struct subject *first = all->subjects, *from, *to;
	const struct change *change =
		compare_find(result->cmp, first->total, MEASURE_TIME);
	bool moved = overview_moved(all, &from, &to);
	bool changed =
		subject_is_paired(first) && change && !isnan(change->ratio) &&
		first->weight > 0 &&
		(first->is_sum || fabs(change->ratio - 1) >= NOTABLE_CHANGE);

	if (moved && (!changed || first == from || first == to)) {
		phrase_add(&headline->text,
			   "the loss only moved, from %s to %s", from->title,
			   to->title);
	} else if (changed) {
		phrase_add(&headline->text, "%s changed most", first->title);
		headline->direction = change_direction(change);
	} else {
		phrase_add(&headline->text,
			   subject_is_paired(first) ?
				   "none that is on both sides changed much" :
				   "none is on both sides");
	}
	if (changed) {
		struct phrase *line = headline_line(headline);

		phrase_add(line, "The %s time of %s went ", first->total,
			   first->title);
		headline_change(line, result->cmp, change);
	}
	if (moved)
		phrase_add(
			headline_line(headline),
			"Noise moved from one cgroup to another: %s loses %s less, and %s %s more.",
			from->title, text_rate(-own_change(from)).s, to->title,
			text_rate(own_change(to)).s);
	tell_only_on(headline, all, SIDE_CURR);
	tell_only_on(headline, all, SIDE_BASE);
	phrase_add(headline_line(headline), "All together went from %s to %s.",
		   text_rate(node_rate(all, SIDE_BASE)).s,
		   text_rate(node_rate(all, SIDE_CURR)).s);
	headline->first_caveat = headline->nr_lines;
	if (subject_is_paired(first))
		headline_doubt(headline, result->cmp);
}

static void tell_losses(struct headline *headline, const struct all_runs *all)
{
	const struct subject *first = all->subjects;
	const struct finding *finding = subject_finding(first);
	size_t troubled = 0;
	double most_ns = 0;

	array_for_each(subject, all->subjects, all->nr_subjects) {
		most_ns = fmax(most_ns, subject->own.ns);
		troubled += !subject->is_sum &&
			    subject->side[SIDE_BASE].finding.is_trouble;
	}
	if (!most_ns)
		phrase_add(&headline->text,
			   "none lost any time that was measured");
	else if (!first->weight)
		phrase_add(&headline->text, "none lost time to others");
	else
		phrase_add(&headline->text, "%s lost most%s", first->title,
			   first->own.ns < most_ns ? " to others" : "");
	if (finding && (first->weight || finding->is_trouble))
		phrase_add(headline_line(headline), "%s.", finding->headline);
	if (troubled)
		phrase_add(headline_line(headline),
			   "%zu cgroup%s a verdict that calls for action.",
			   troubled, troubled > 1 ? "s have" : " has");
	else if (most_ns)
		phrase_add(headline_line(headline),
			   "No verdict calls for action.");
	headline->first_caveat = headline->nr_lines;
}

void overview_write(struct headline *headline, const struct result *result)
{
	const struct all_runs *all = &result->all;

	memset(headline, 0, sizeof(*headline));
	phrase_add(&headline->text, "Of %zu cgroups, ", all->nr_subjects);
	if (all->nr_sides > 1)
		tell_changes(headline, result);
	else
		tell_losses(headline, all);
}
