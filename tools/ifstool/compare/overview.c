// SPDX-License-Identifier: GPL-2.0-only
/* Many cgroups in a few sentences. */
#include "compare/words.h"

#define NAMED_MAX 4
/* A loss has moved if it is this share of the node's, and of the two cgroups', */
#define MOVED_OF_ALL 0.05
#define MOVED_OF_OWN 0.25
/* and the fall and the rise differ by no more than this share of the larger. */
#define MOVED_SLACK 0.25

static double own_change(const struct subject *subject)
{
	return subject->own.rate[SIDE_CURR] - subject->own.rate[SIDE_BASE];
}

static bool are_alike(double a, double b)
{
	return fabs(a - b) <= MOVED_SLACK * fmax(a, b);
}

static bool all_cancel(const struct all_runs *all)
{
	double falls = 0, rises = 0;

	array_for_each(subject, all->subjects, all->nr_subjects) {
		falls += fmax(-own_change(subject), 0);
		rises += fmax(own_change(subject), 0);
	}
	return are_alike(falls, rises);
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
	double node = runs_rate(all, SIDE_BASE);

	*from = all->subjects;
	*to = all->subjects;
	for (size_t i = 1; i < all->nr_subjects; i++) {
		const struct subject *subject = &all->subjects[i];

		*from = own_change(subject) < own_change(*from) ? subject :
								  *from;
		*to = own_change(subject) > own_change(*to) ? subject : *to;
	}
	return own_change(*from) < 0 && own_change(*to) > 0 &&
	       has_moved(*from, node) && has_moved(*to, node) &&
	       (are_alike(-own_change(*from), own_change(*to)) ||
		all_cancel(all));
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

static struct phrase word_change(const struct all_runs *all, bool moved,
				 const struct subject *from,
				 const struct subject *to)
{
	const struct subject *first = all->subjects;
	double base = runs_rate(all, SIDE_BASE),
	       curr = runs_rate(all, SIDE_CURR);
	struct change change = subject_change(first);

	if (moved && all_cancel(all) &&
	    (!first->has_changed || first == from || first == to))
		return phrase("the loss only moved, from %s to %s", from->title,
			      to->title);
	if (!subject_is_paired(first))
		return phrase("none is on both sides");
	if (!first->has_changed)
		return phrase("none that is on both sides changed much%s",
			      are_alike(base, curr) ? "" :
			      curr > base ? ", but together they lose more" :
					    ", but together they lose less");
	return phrase("%s changed most%s", first->title,
		      isnan(change_interval(&change, COMPARE_ALPHA).lo) ||
				      first->own.has_children ||
				      subject_flaw(first) ||
				      subject_proven(all, first) ?
			      "" :
			      ", but that may be the noise between runs");
}

static void tell_first(struct headline *headline, const struct subject *first)
{
	const struct comparison cmp = { first };
	struct change change = subject_change(first);
	struct phrase *line;

	if (!first->has_changed)
		return;
	line = headline_line(headline);
	phrase_add(line, "The %s time of %s", first->total, first->title);
	if (first->own.has_children) {
		phrase_add(line, ", without its children, went from %s to %s.",
			   text_rate(fmax(first->own.rate[SIDE_BASE], 0)).s,
			   text_rate(fmax(first->own.rate[SIDE_CURR], 0)).s);
		return;
	}
	phrase_add(line, " went ");
	headline_change(line, &cmp, &change);
}

static void tell_changes(struct headline *headline, const struct result *result)
{
	const struct all_runs *all = &result->all;
	const struct subject *first = all->subjects, *from, *to;
	bool moved = overview_moved(all, &from, &to);

	if (subject_is_paired(first) && isnan(subject_change(first).ratio)) {
		phrase_add(&headline->text, "the %s time cannot be compared",
			   first->total);
		phrase_add(
			headline_line(headline),
			"The sides measured different parts of it, or none. With -G, compare the categories that both have.");
		headline->first_caveat = headline->nr_lines;
		return;
	}
	phrase_add(&headline->text, "%s", word_change(all, moved, from, to).s);
	if (first->has_changed && !first->own.has_children && !moved)
		headline->direction = subject_proven(all, first);
	tell_first(headline, first);
	if (moved)
		phrase_add(
			headline_line(headline),
			"Noise moved from one cgroup to another: %s loses %s less, and %s %s more.",
			from->title, text_rate(-own_change(from)).s, to->title,
			text_rate(own_change(to)).s);
	tell_only_on(headline, all, SIDE_CURR);
	tell_only_on(headline, all, SIDE_BASE);
	phrase_add(headline_line(headline), "All together went from %s to %s.",
		   text_rate(runs_rate(all, SIDE_BASE)).s,
		   text_rate(runs_rate(all, SIDE_CURR)).s);
	headline->first_caveat = headline->nr_lines;
	if (subject_is_paired(first))
		headline_doubt(headline, result->cmp);
	if (result->cmp->basis != PER_SECOND)
		phrase_add(
			headline_line(headline),
			"This ranking is per second. Only one cgroup's own figures are per %s.",
			basis_name(result->cmp->basis));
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
	if (!most_ns && !subject_series(first, SIDE_BASE, first->total))
		phrase_add(&headline->text, "the %s time was not measured",
			   first->total);
	else if (!most_ns)
		phrase_add(&headline->text,
			   "none lost any time that was measured");
	else if (!first->weight)
		phrase_add(&headline->text,
			   "none lost time to others or to limits");
	else
		phrase_add(&headline->text, "%s lost most%s", first->title,
			   first->own.ns < most_ns ? " to others or to limits" :
						     "");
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

	if (all->nr_subjects == 1) {
		headline_write(headline, result->cmp);
		return;
	}
	memset(headline, 0, sizeof(*headline));
	phrase_add(&headline->text, "Of %zu cgroups, ", all->nr_subjects);
	if (all->nr_sides > 1)
		tell_changes(headline, result);
	else
		tell_losses(headline, all);
}
