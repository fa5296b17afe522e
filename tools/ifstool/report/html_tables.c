// SPDX-License-Identifier: GPL-2.0-only

#include "compare/words.h"
#include "model/category.h"
#include "report/parts.h"

#define MAX_RUN_DOTS 100

struct html_page {
	FILE *out;
	const struct comparison *cmp;
	const struct subject *subject;
	bool paired; /* both sides have runs */
	bool dots; /* some side has several */
	int first_side;
	enum measure tail; /* the percentile beside p99, or NR_MEASURES */
};

void html_swatch(FILE *out, const struct series *s)
{
	if (part_colour(s) >= 0)
		html_printf(
			out,
			"<i class=\"swatch\" style=\"background:var(--c%d)\"></i>",
			part_colour(s));
}

static void figure_cell(const struct html_page *sheet,
			const struct change *change, int side)
{
	struct short_text text = { "-" };
	const char *bound;

	if (change)
		text = text_figure(change, side, sheet->cmp->basis);
	bound = text_after(text.s, "<=");
	/* A narrow screen has no heads of columns. */
	if (change && change->measure >= MEASURE_P50 &&
	    change->measure <= MEASURE_MAX)
		html_printf(sheet->out, "<td data-head=\"%s\">",
			    measure_name(change->measure));
	else
		fputs(change ? "<td>" : "<td class=\"none\">", sheet->out);
	html_printf(sheet->out, "%s%s</td>", bound ? "≤ " : "",
		    bound ?: text.s);
}

/* Spans the rows of both sides. Colour is kept for what the runs prove. */
static void change_cell(const struct html_page *sheet,
			const struct change *change, int side)
{
	const char *tone = "";
	struct interval interval;
	int proven;

	if (!sheet->paired || side != SIDE_BASE)
		return;
	if (!change) {
		fputs("<td rowspan=\"2\" class=\"none\">-</td>", sheet->out);
		return;
	}
	interval = change_interval(change, COMPARE_ALPHA);
	proven = change_proven(sheet->cmp, change);
	if (proven && text_less_is_better(change))
		tone = proven < 0 ? "clear better" : "clear worse";
	else if (proven || (isnan(interval.lo) &&
			    (change->ratio > 1.25 || change->ratio < 0.8)))
		tone = "clear";
	html_printf(sheet->out, "<td rowspan=\"2\" class=\"change %s\">%s",
		    tone, text_ratio(change->ratio).s);
	if (!isnan(interval.lo))
		html_printf(sheet->out, "<small>%s</small>",
			    text_interval(interval).s);
	if (change->unlike_edges)
		fputs("<small>buckets differ</small>", sheet->out);
	fputs("</td>", sheet->out);
}

static double highest_run(const struct html_page *sheet,
			  const struct change *change)
{
	double most = 0;

	for (int side = 0; side < NR_SIDES; side++)
		for (size_t i = 0; i < sheet->subject->side[side].nr_runs; i++)
			most = fmax(most, compare_run_value(sheet->cmp, change,
							    side, i));
	return most;
}

/* Each run is a dot on a line that starts at 0 and is shared by the sides. */
static void dots_cell(const struct html_page *sheet,
		      const struct change *change, int side)
{
	size_t nr = sheet->subject->side[side].nr_runs;
	double most;

	if (!sheet->dots)
		return;
	most = change ? highest_run(sheet, change) : 0;
	html_printf(
		sheet->out,
		"<td><svg class=\"dots %s\" aria-hidden=\"true\" viewBox=\"0 0 120 14\"><path d=\"M4 2v10m0-5h112\"/>",
		side_name(side));
	for (size_t i = 0; most > 0 && i < nr;
	     i += (nr + MAX_RUN_DOTS - 1) / MAX_RUN_DOTS) {
		double value = compare_run_value(sheet->cmp, change, side, i);

		if (!isnan(value))
			html_printf(sheet->out,
				    "<circle cx=\"%.2f\" cy=\"7\" r=\"3\"/>",
				    4 + 112 * value / most);
	}
	fputs("</svg></td>", sheet->out);
}

/* The exact number shows under the pointer. */
static void total_cell(FILE *out, bool known, uint64_t total, bool is_time)
{
	if (!known)
		fputs("<td class=\"none\">-</td>", out);
	else
		fprintf(out, "<td title=\"%" PRIu64 " %s\">%s</td>", total,
			is_time ? "ns" : "events",
			(is_time ? text_time : text_count)((double)total).s);
}

static void side_cell(const struct html_page *sheet, int side)
{
	if (sheet->paired)
		html_printf(sheet->out, "<td class=\"left side %s\">%s</td>",
			    side_name(side), side_name(side));
}

static void side_row(const struct html_page *sheet, const char *name, int side)
{
	const struct series *s = subject_series(sheet->subject, side, name);
	const struct change *time =
		compare_find(sheet->cmp, name, MEASURE_TIME);
	const struct change *events =
		compare_find(sheet->cmp, name, MEASURE_EVENTS);
	const struct change *p99 = compare_find(sheet->cmp, name, MEASURE_P99);
	const struct change *max = compare_find(sheet->cmp, name, MEASURE_MAX);

	side_cell(sheet, side);
	total_cell(sheet->out, s && time, s ? s->total : 0, true);
	figure_cell(sheet, time, side);
	dots_cell(sheet, time, side);
	change_cell(sheet, time, side);
	total_cell(sheet->out, s && s->has_events, s ? s->events : 0, false);
	figure_cell(sheet, events, side);
	change_cell(sheet, events, side);
	figure_cell(sheet, compare_find(sheet->cmp, name, MEASURE_P50), side);
	figure_cell(sheet, p99, side);
	change_cell(sheet, p99, side);
	if (sheet->tail != NR_MEASURES)
		figure_cell(sheet, compare_find(sheet->cmp, name, sheet->tail),
			    side);
	figure_cell(sheet, max, side);
	fputs("</tr>\n", sheet->out);
}

static bool is_zero(const struct series *s)
{
	return s && !s->total && !s->events;
}

static void category_rows(const struct html_page *sheet, const struct series *s)
{
	bool idle =
		sheet->paired &&
		is_zero(subject_series(sheet->subject, SIDE_BASE, s->name)) &&
		is_zero(subject_series(sheet->subject, SIDE_CURR, s->name));

	html_printf(
		sheet->out,
		"<tbody class=\"%s %s\"><tr><td class=\"series\" rowspan=\"%d\" title=\"%s\">",
		s->is_total ? "total" :
		s->in_total ? "part" :
			      "",
		sheet->paired ? "pair" : "", 1 + (sheet->paired && !idle),
		s->about ?: "");
	html_swatch(sheet->out, s);
	html_printf(sheet->out, "%s</td>", s->name);
	if (idle)
		fputs("<td class=\"left muted\" colspan=\"13\">0 on both sides</td></tr>",
		      sheet->out);
	else
		side_row(sheet, s->name, sheet->first_side);
	if (sheet->paired && !idle) {
		fputs("<tr>", sheet->out);
		side_row(sheet, s->name, SIDE_CURR);
	}
	fputs("</tbody>\n", sheet->out);
}

static void category_head(const struct html_page *sheet)
{
	const char *change = sheet->paired ? "<th>Change</th>" : "";
	const char *per = basis_name(sheet->cmp->basis);

	fprintf(sheet->out,
		"<thead><tr><th>Category</th>%s<th>Time</th><th>Per %s</th>%s%s"
		"<th>Events</th><th>Per %s</th>%s<th>p50</th><th>p99</th>%s%s<th>Max</th></tr></thead>\n",
		sheet->paired ? "<th class=\"left\">Side</th>" : "", per,
		sheet->dots ? "<th>Each run</th>" : "", change, per, change,
		change, sheet->tail != NR_MEASURES ? "<th>p99.9</th>" : "");
}

/* 0 is the total, 1 its parts, 2 the other categories; -1 is not listed. */
static int group_of(const struct series *s)
{
	if (s->kind != SERIES_LATENCY ||
	    (s->sum_of & CATEGORY_STALL && !s->is_total))
		return -1;
	return s->is_total ? 0 : s->in_total ? 1 : 2;
}

static void category_table(const struct html_page *sheet)
{
	const struct series *s;
	int last = -1;

	fputs("<section class=\"card\">" SCROLL(
		      "Categories") "<table class=\"categories\">\n",
	      sheet->out);
	category_head(sheet);
	for (int group = 0; group < 3; group++) {
		for (size_t at = 0;
		     (s = subject_next_series(sheet->subject, &at));) {
			if (group_of(s) != group)
				continue;
			if (group == 2 && last == 1)
				fprintf(sheet->out,
					"<tbody class=\"aside\"><tr><th colspan=\"14\">Not part of %s time</th></tr></tbody>\n",
					sheet->subject->total);
			last = group;
			category_rows(sheet, s);
		}
	}
	fprintf(sheet->out,
		"</table></div>\n<p class=\"caption\">Times add up over tasks: two that wait 1 ms make 2 ms. "
		"≤ marks a bucket's upper edge. A dash means not measured, or no events.%s " HTML_UNZOOMED
		"</p></section>\n",
		!sheet->paired || !sheet->dots ?
			"" :
		subject_flaw(sheet->subject) ?
			" Under a change is its 95% interval over runs, which proves nothing, as a run was flawed." :
			" Under a change is its 95% interval over runs; colour means that it leaves out 0%.");
}

static void culprit_row(const struct html_page *sheet, const struct series *s,
			const struct culprit_share *part, bool first)
{
	fputs("<tr><td>", sheet->out);
	if (first)
		html_swatch(sheet->out, s);
	html_printf(sheet->out, "%s</td><td class=\"wrap\">%s</td>",
		    first ? s->name : "", part->title);
	for (int side = sheet->first_side;
	     side <= sheet->first_side + sheet->paired; side++)
		html_printf(
			sheet->out,
			"<td>%s</td><td class=\"share\"><i class=\"%s\" style=\"width:%.2fpx\"></i>%s</td>",
			text_rate(part->rate[side]).s, side_name(side),
			100 * fmax(part->share[side], 0),
			text_share(part->share[side]).s);
	fputs("</tr>\n", sheet->out);
}

static void culprit_table(const struct html_page *sheet)
{
	const struct series *s;
	bool begun = false;

	for (size_t at = 0; (s = subject_next_series(sheet->subject, &at));) {
		struct culprit_share shares[SHARES_MAX];
		size_t nr = s->kind == SERIES_LATENCY ?
				    culprit_shares(shares, sheet->subject,
						   s->name) :
				    0;

		if (!nr)
			continue;
		if (!begun)
			fprintf(sheet->out,
				"<section class=\"card\"><h2>Who took it " HTML_UNZOOMED
				"</h2>" SCROLL(
					"Culprits") "<table class=\"blame\">\n"
						    "<thead><tr><th>Category</th><th class=\"left\">Culprit</th>%s<th class=\"left\">Share</th></tr></thead>\n",
				sheet->paired ?
					"<th>Base</th><th class=\"left\">Share</th><th>Current</th>" :
					"<th>Per second</th>");
		begun = true;
		fputs("<tbody>", sheet->out);
		for (size_t i = 0; i < nr; i++)
			culprit_row(sheet, s, &shares[i], !i);
		fputs("</tbody>\n", sheet->out);
	}
	if (begun)
		fputs("</table></div>\n<p class=\"caption\">Short events may be blamed by sampling, so shares are estimates. "
		      "The charts also show what is left: other and unknown.</p></section>\n",
		      sheet->out);
}

static void beside_row(const struct html_page *sheet,
		       const struct change *change)
{
	html_printf(
		sheet->out,
		"<tbody><tr><td class=\"wrap\">%s</td><td class=\"left muted\">%s</td>",
		change->name, change->series->unit ?: "events");
	figure_cell(sheet, change, sheet->first_side);
	if (sheet->paired) {
		figure_cell(sheet, change, SIDE_CURR);
		change_cell(sheet, change, SIDE_BASE);
	}
	fputs("</tr></tbody>\n", sheet->out);
}

static void beside_table(const struct html_page *sheet)
{
	bool begun = false;

	array_for_each(change, sheet->cmp->changes, sheet->cmp->nr_changes) {
		if (change->series->kind == SERIES_LATENCY || change->minor)
			continue;
		if (!begun)
			fprintf(sheet->out,
				"<section class=\"card\"><details><summary><h2>Resources and interrupts " HTML_UNZOOMED
				"</h2></summary>" SCROLL(
					"Resources") "<table class=\"beside\">\n"
						     "<thead><tr><th>Metric</th><th class=\"left\">Unit</th>%s</tr></thead>\n",
				sheet->paired ?
					"<th>Base</th><th>Current</th><th>Change</th>" :
					"<th>Mean</th>");
		begun = true;
		beside_row(sheet, change);
	}
	if (begun)
		fputs("</table></div></details></section>\n", sheet->out);
}

void html_tables(FILE *out, const struct comparison *cmp)
{
	const struct run_set *base = &cmp->subject->side[SIDE_BASE];
	const struct run_set *curr = &cmp->subject->side[SIDE_CURR];
	struct html_page sheet = {
		.out = out,
		.cmp = cmp,
		.subject = cmp->subject,
		.paired = base->pooled && curr->pooled,
		.dots = base->nr_runs > 1 || curr->nr_runs > 1,
		.first_side = base->pooled ? SIDE_BASE : SIDE_CURR,
		.tail = NR_MEASURES,
	};

	for (size_t i = 0; i < cmp->nr_changes; i++)
		if (cmp->changes[i].series->is_sampling)
			sheet.tail = MEASURE_P999;
	category_table(&sheet);
	culprit_table(&sheet);
	beside_table(&sheet);
}

void html_setup(FILE *out, const struct subject *subject, int nr_sides)
{
	struct setup_row rows[TIMELINE_MAX_SETTINGS];
	size_t nr = setup_list(subject, rows);

	if (!nr)
		return;
	fputs("<section class=\"card\"><h2>Set-up</h2><table class=\"setup\">\n",
	      out);
	if (nr_sides > 1)
		fputs("<thead><tr><th>Setting</th><th>Base</th><th>Current</th></tr></thead>\n",
		      out);
	for (const struct setup_row *row = rows; row < rows + nr; row++) {
		html_printf(out, "<tbody class=\"%s\"><tr><td>%s%s</td>",
			    row->differs ? "differs" : "", row->key,
			    row->differs ? " (differs)" :
			    row->unknown ? " (unknown whether it differs)" :
					   "");
		for (int side = 0; side < nr_sides; side++)
			html_printf(out, "<td>%s%s%s</td>",
				    row->value[side] ?: SETUP_UNKNOWN,
				    row->also[side] ? "; in other runs: " : "",
				    row->also[side] ?: "");
		fputs("</tr></tbody>\n", out);
	}
	fputs("</table></section>\n", out);
}
