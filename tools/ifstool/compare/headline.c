// SPDX-License-Identifier: GPL-2.0-only
#include "compare/words.h"

#include "compare/result.h"
#include "model/category.h"

#define NOTABLE_SHARE 0.05 /* of the total, for a part's change to be told */
#define MAIN_SHARE 0.25 /* of a category, for its main culprit */

/* The total; without it, the first time that is a loss, or else a tail. */
static const struct change *lead_change(const struct comparison *cmp)
{
	static const enum measure choices[] = { MEASURE_TIME, MEASURE_P999 };
	const struct change *total =
		compare_find(cmp, cmp->subject->total, MEASURE_TIME);

	if (total)
		return total;
	for (size_t c = 0; c < ARRAY_SIZE(choices); c++)
		for (size_t i = 0; i < cmp->nr_changes; i++)
			if (cmp->changes[i].measure == choices[c])
				return &cmp->changes[i];
	return cmp->changes;
}

static const char *lead_name(const struct change *lead)
{
	if (!lead->series->is_total)
		return lead->name;
	return lead->series->sum_of & CATEGORY_STALL ? "Lost time" :
						       "Stolen time";
}

static struct phrase amount(const struct comparison *cmp,
			    const struct change *change, int side)
{
	struct phrase text =
		phrase("%s", text_figure(change, side, cmp->basis).s);

	if (cmp->basis != PER_SECOND && change->measure == MEASURE_TIME)
		phrase_add(&text, " per %s", basis_name(cmp->basis));
	return text;
}

/* The part of the total that rose most, or with a @sign of -1 fell, if by over @least. */
static const struct change *largest_mover(const struct comparison *cmp,
					  int sign, double least)
{
	const struct change *best = NULL;

	array_for_each(change, cmp->changes, cmp->nr_changes) {
		double moved = sign * (change->side[SIDE_CURR].value -
				       change->side[SIDE_BASE].value);

		if (change->series->in_total &&
		    change->measure == MEASURE_TIME && moved > least) {
			best = change;
			least = moved;
		}
	}
	return best;
}

/* By time and not by rate, as a part may have been measured only for a while. */
static const struct series *largest_part(const struct timeline *tl)
{
	const struct series *best = NULL;

	array_for_each(s, tl->series, tl->nr_series)
		if ((*s)->in_total && (*s)->total > (best ? best->total : 0))
			best = *s;
	return best;
}

static void tell_culprit(struct phrase *line, const struct comparison *cmp,
			 const char *part, int side)
{
	struct culprit_share shares[SHARES_MAX];
	size_t nr = culprit_shares(shares, cmp->subject, part);
	const struct culprit_share *top = NULL;
	const char *when = !subject_is_paired(cmp->subject) ? "" :
			   side == SIDE_BASE		    ? " in the base" :
							      " now";
	const struct finding *finding = subject_finding(cmp->subject);
	struct culprit_layers layers;

	if (!layers_find(&layers, subject_series(cmp->subject, side, part)))
		return;
	array_for_each(share, shares, nr)
		if (share->share[side] > (top ? top->share[side] : 0))
			top = share;
	if (layers_unknown_share(&layers) > 0.5)
		phrase_add(line, " Who took %s of it%s is unknown.",
			   text_share(layers_unknown_share(&layers)).s, when);
	/* A verdict names the one that matters, which need not be the largest. */
	else if ((*when || !finding || !finding->is_trouble) && top &&
		 top->share[side] >= MAIN_SHARE)
		phrase_add(line, " Its main culprit%s is %s, with %s.", when,
			   top->title, text_share(top->share[side]).s);
}

static void tell_longest(struct headline *headline,
			 const struct comparison *cmp, int side)
{
	static const char *const bounds[] = { [BOUND_EXACT] = "",
					      [BOUND_AT_MOST] = "up to ",
					      [BOUND_AT_LEAST] = "at least " };
	bool parts_only = compare_find(cmp, cmp->subject->total, MEASURE_TIME);
	const struct change *worst = NULL;
	struct short_text length;

	array_for_each(change, cmp->changes, cmp->nr_changes)
		if (change->measure == MEASURE_MAX &&
		    (change->series->in_total || !parts_only) &&
		    change->side[side].value >
			    (worst ? worst->side[side].value : 0))
			worst = change;
	if (!worst)
		return;
	length = text_figure(worst, side, cmp->basis);
	phrase_add(headline_line(headline),
		   "The longest event, in %s, took %s%s.", worst->series->name,
		   bounds[worst->side[side].bound],
		   length.s + strspn(length.s, "<=>"));
}

static void tell_peak(struct headline *headline, const struct series *s)
{
	const struct timeline *tl = s->timeline;
	struct short_text utc;
	size_t at = 0;

	if (!tl->has_clock || s->whole.peak < 2 * series_rate(s) || !s->total)
		return;
	while (at < tl->nr_columns && s->points[at].peak < s->whole.peak)
		at++;
	if (at == tl->nr_columns)
		return;
	utc = text_utc(tl->start_ns + (int64_t)tl->columns[at].from_ns);
	phrase_add(headline_line(headline),
		   "The loss peaked at %s, near %.8s%s.",
		   text_rate(s->whole.peak).s, strchrnul(utc.s, 'T') + 1,
		   tl->has_date ? " UTC" : "");
}

/* Stolen time must not pass for the whole where the source sees only a part. */
static void tell_blind_spots(struct headline *headline,
			     const struct comparison *cmp)
{
	struct phrase names = { "" };

	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (category_is(cat, CATEGORY_STOLEN) &&
		    !compare_find(cmp, category_name(cat), MEASURE_TIME))
			phrase_join(&names, ", ", category_name(cat));
	if (names.s[0])
		phrase_add(headline_line(headline),
			   "Not measured, and so left out: %s.", names.s);
}

/* Nor where a newer version recorded a loss that this one cannot place. */
static void tell_unknown(struct phrase *line, const struct comparison *cmp)
{
	struct phrase names = {};

	for (int cat = CAT_KNOWN; cat < nr_categories; cat++) {
		const struct change *change =
			compare_find(cmp, category_name(cat), MEASURE_TIME);

		if (change && (change->side[SIDE_BASE].value > 0 ||
			       change->side[SIDE_CURR].value > 0))
			phrase_join(&names, ", ", category_name(cat));
	}
	if (*names.s)
		phrase_add(
			line,
			", not counting %s, which this version does not know",
			names.s);
}

static void tell_one_side(struct headline *headline,
			  const struct comparison *cmp,
			  const struct change *lead, int side)
{
	const struct finding *finding = subject_finding(cmp->subject);
	const struct series *part =
		largest_part(cmp->subject->side[side].pooled);
	struct phrase *line = finding ? headline_line(headline) :
					&headline->text;

	if (!lead->series->is_total)
		phrase_add(line, "%s is %s", lead->name,
			   amount(cmp, lead, side).s);
	else if (!lead->series->total)
		phrase_add(line, "No time was %s", lead->series->name);
	else
		phrase_add(line, "%s %s in %s: %s",
			   text_duration(lead->series->total).s,
			   lead->series->name,
			   text_duration(
				   timeline_measured_ns(lead->series->timeline))
				   .s,
			   amount(cmp, lead, side).s);
	if (lead->series->is_total)
		tell_unknown(line, cmp);
	if (finding) {
		phrase_add(line, ".");
		headline->text = phrase("%s", finding->headline);
	}
	if (part) {
		line = headline_line(headline);
		phrase_add(line, "The largest part is %s, at %s.", part->name,
			   text_share(subject_part_share(cmp->subject, side,
							 part->name))
				   .s);
		tell_culprit(line, cmp, part->name, side);
	}
	if (lead->measure == MEASURE_TIME)
		tell_peak(headline, lead->series);
	tell_longest(headline, cmp, side);
	headline->first_caveat = headline->nr_lines;
}

void headline_change(struct phrase *line, const struct comparison *cmp,
		     const struct change *change)
{
	phrase_add(line, "from %s to %s (%s",
		   text_figure(change, SIDE_BASE, cmp->basis).s,
		   amount(cmp, change, SIDE_CURR).s,
		   text_ratio(change->ratio).s);
	if (!isnan(change_interval(change, COMPARE_ALPHA).lo))
		phrase_add(
			line, "; 95%% interval %s",
			text_interval(change_interval(change, COMPARE_ALPHA)).s);
	phrase_add(line, ").");
}

static void tell_headline(struct headline *headline, const struct change *lead)
{
	struct interval interval = change_interval(lead, COMPARE_ALPHA);
	bool has_interval = !isnan(interval.lo);
	struct phrase *title = &headline->text;
	struct short_text ratio = text_ratio(lead->ratio);
	const char *size = ratio.s + strspn(ratio.s, "+-"),
		   *name = lead_name(lead);

	if (isnan(lead->ratio))
		phrase_add(title, "%s cannot be compared", name);
	else if (!headline->direction && interval.hi > 2 * interval.lo)
		phrase_add(title, "%s varies too much between runs to tell",
			   name);
	else if (has_interval && !headline->direction)
		phrase_add(title, "%s shows no clear change", name);
	else if (isinf(lead->ratio))
		phrase_add(title, "%s rose from nothing", name);
	else if (lead->ratio >= 3)
		phrase_add(title, "%s %s %s the base", name,
			   has_interval ? "rose to" : "is", size);
	else if (has_interval)
		phrase_add(title, "%s %s by %s", name,
			   lead->ratio < 1 ? "fell" : "rose", size);
	else if (!strcmp(size, "0%"))
		phrase_add(title, "%s is the same", name);
	else
		phrase_add(title, "%s is %s %s", name, size,
			   lead->ratio < 1 ? "lower" : "higher");
}

/* The largest rise and the largest fall, so that one cannot hide the other. */
static void tell_movers(struct headline *headline, const struct comparison *cmp,
			const struct change *lead)
{
	double least = NOTABLE_SHARE * fmax(lead->side[SIDE_BASE].value,
					    lead->side[SIDE_CURR].value);

	for (int i = 0; i < 2; i++) {
		bool fell = (lead->ratio < 1) != i;
		const struct change *part =
			largest_mover(cmp, fell ? -1 : 1, least);
		struct phrase *line;

		if (!part || (!isnan(change_interval(part, COMPARE_ALPHA).lo) &&
			      !change_direction(part)))
			continue;
		line = headline_line(headline);
		phrase_add(line, "The largest %s is in %s, ",
			   fell ? "fall" : "rise", part->series->name);
		headline_change(line, cmp, part);
		tell_culprit(line, cmp, part->series->name,
			     fell ? SIDE_BASE : SIDE_CURR);
	}
}

void headline_doubt(struct headline *headline, const struct comparison *cmp)
{
	const char *flaw = subject_flaw(cmp->subject);

	headline->first_caveat = headline->nr_lines;
	if (min_u64(cmp->subject->side[SIDE_BASE].nr_runs,
		    cmp->subject->side[SIDE_CURR].nr_runs) < COMPARE_MIN_RUNS)
		phrase_add(
			headline_line(headline),
			"This is not proof: it takes %d runs a side to tell a change from the noise between runs. See 'ifstool run'.",
			COMPARE_MIN_RUNS);
	else if (flaw)
		phrase_add(headline_line(headline), "This is not proof: %s.",
			   flaw);
	if (flaw)
		headline->direction = 0;
}

static void tell_both_sides(struct headline *headline,
			    const struct comparison *cmp,
			    const struct change *lead)
{
	struct phrase *line = headline_line(headline);

	headline->direction = change_direction(lead);
	tell_headline(headline, lead);
	if (lead->series->is_total)
		tell_unknown(&headline->text, cmp);
	if (lead->unlike_parts) {
		phrase_add(
			line,
			"The runs measured different parts of it. Compare the categories that both sides have.");
	} else if (isnan(lead->ratio)) {
		phrase_add(line, "One side has no value for it.");
	} else {
		phrase_add(line, "It went ");
		headline_change(line, cmp, lead);
	}
	tell_movers(headline, cmp, lead);
	headline_doubt(headline, cmp);
}

void headline_write(struct headline *headline, const struct comparison *cmp)
{
	const struct change *lead = lead_change(cmp);

	memset(headline, 0, sizeof(*headline));
	if (!lead)
		phrase_add(&headline->text, "Nothing was measured");
	else if (subject_is_paired(cmp->subject))
		tell_both_sides(headline, cmp, lead);
	else
		tell_one_side(headline, cmp, lead,
			      subject_last_side(cmp->subject));
	if (lead && lead->series->is_total)
		tell_blind_spots(headline, cmp);
}

struct phrase text_finding(const struct subject *subject)
{
	const struct finding *finding = subject_finding(subject);

	/* A comparison's headline is the change, so the verdict's is given here. */
	if (!subject_is_paired(subject))
		return phrase(". Try next:");
	return phrase(", on the current side%s%s. Try next:",
		      finding->is_trouble ? ": " : "",
		      finding->is_trouble ? finding->headline : "");
}

struct phrase text_extent(const struct run_set *set)
{
	if (!set->pooled)
		return phrase("no samples");
	if (set->nr_runs == 1)
		return phrase(
			"1 run of %s",
			text_duration(timeline_measured_ns(set->pooled)).s);
	return phrase("%zu runs, %s in all", set->nr_runs,
		      text_duration(timeline_measured_ns(set->pooled)).s);
}

struct phrase text_check(const struct gate *gate, const struct check *check)
{
	const struct change *change = check->change;
	struct phrase text =
		phrase("%s", change ? change->name : check->rule->metric);

	if (change && !isnan(change->ratio))
		phrase_add(&text, " %s", text_ratio(change->ratio).s);
	if (!isnan(check->interval.lo))
		phrase_add(&text, " (%s)", text_interval(check->interval).s);
	else if (gate->point)
		phrase_add(&text, " (point value)");
	phrase_add(&text, ", %s %s", check->rule->below ? "floor" : "limit",
		   text_ratio(check->rule->limit).s);
	if (check->doubt)
		phrase_add(&text, ": %s", check->doubt);
	if (isnan(check->runs_needed))
		return text;
	if (isnan(check->interval.lo))
		phrase_add(
			&text,
			"; record at least %.0f runs a side, or compare point values with --point",
			check->runs_needed);
	else
		phrase_add(&text, "; about %.0f runs a side should settle it",
			   check->runs_needed);
	return text;
}
