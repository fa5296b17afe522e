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

static void write_swatch(FILE *out, const struct series *s)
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
	html_printf(sheet->out, "<td>%s%s</td>", bound ? "≤ " : "",
		    bound ?: text.s);
}

/* Spans the rows of both sides. Colour is kept for what the runs prove. */
static void change_cell(const struct html_page *sheet,
			const struct change *change, int side)
{
	const char *tone = "";
	struct interval interval;

	if (!sheet->paired || side != SIDE_BASE)
		return;
	if (!change) {
		fputs("<td rowspan=\"2\">-</td>", sheet->out);
		return;
	}
	interval = change_interval(change, COMPARE_ALPHA);
	if (change_direction(change) && text_less_is_better(change))
		tone = change_direction(change) < 0 ? "clear better" :
						      "clear worse";
	else if (change_direction(change) ||
		 (isnan(interval.lo) &&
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
		"<td><svg class=\"dots %s\" viewBox=\"0 0 120 14\"><path d=\"M4 2v10m0-5h112\"/>",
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
		fputs("<td>-</td>", out);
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

static void category_row(const struct html_page *sheet, const char *name,
			 int side)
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
	write_swatch(sheet->out, s);
	html_printf(sheet->out, "%s</td>", s->name);
	if (idle)
		fputs("<td class=\"left muted\" colspan=\"13\">0 on both sides</td></tr>",
		      sheet->out);
	else
		category_row(sheet, s->name, sheet->first_side);
	if (sheet->paired && !idle) {
		fputs("<tr>", sheet->out);
		category_row(sheet, s->name, SIDE_CURR);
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
		sheet->paired ? "<th></th>" : "", per,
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

	fputs("<section class=\"card\"><div class=\"scroll\"><table class=\"categories\">\n",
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
		"≤ marks a bucket's upper edge. A dash means not measured, or no events.%s</p></section>\n",
		sheet->paired && sheet->dots ?
			" Under a change is its 95% interval over runs; colour means that it leaves out 0%." :
			"");
}

static void culprit_row(const struct html_page *sheet, const struct series *s,
			const struct culprit_share *part, bool first)
{
	fputs("<tr><td>", sheet->out);
	if (first)
		write_swatch(sheet->out, s);
	html_printf(sheet->out, "%s</td><td class=\"wrap\">%s</td>",
		    first ? s->name : "", part->name);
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
				"<section class=\"card\"><h2>Who took it</h2><div class=\"scroll\"><table class=\"blame\">\n"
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
				"<section class=\"card\"><details><summary><h2>Resources and interrupts</h2></summary>"
				"<div class=\"scroll\"><table class=\"beside\">\n"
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

static void write_bar(FILE *out, const struct subject *subject, int side,
		      double scale)
{
	const struct timeline *tl = subject->side[side].pooled;

	fputs("<div class=\"bar\">", out);
	for (size_t i = 0; tl && i < tl->nr_series; i++) {
		const struct series *s = tl->series[i];
		double rate =
			s->in_total ? subject_rate(subject, side, s->name) : 0;

		if (rate > 0)
			html_printf(
				out,
				"<i style=\"width:%.2f%%;background:var(--c%d)\" title=\"%s: %s\"></i>",
				100 * rate / scale, part_colour(s), s->name,
				text_rate(rate).s);
	}
	html_printf(out, "</div><span>%s</span>\n",
		    text_rate(subject_total_rate(subject, side)).s);
}

static void write_bar_label(FILE *out, const struct all_runs *all, size_t at,
			    int side)
{
	const char *name = all->subjects[at].name;

	fputs("<span>", out);
	if (all->nr_subjects > 1 && side == SIDE_BASE && at < all->nr_detailed)
		html_printf(out, "<a href=\"#s%zu\">%s</a>", at, name);
	else if (all->nr_subjects > 1 && side == SIDE_BASE)
		html_printf(out, "%s", name);
	if (all->nr_sides > 1)
		html_printf(out, " <b class=\"%s\">%s</b>", side_name(side),
			    side_name(side));
	else if (all->nr_subjects == 1)
		fputs(all->subjects->total, out);
	fputs("</span>", out);
}

void html_shares(FILE *out, const struct all_runs *all, size_t first, size_t nr)
{
	const struct series *s;
	double scale = 0;

	for (size_t at = first; at < first + nr; at++)
		scale = fmax(scale, subject_worst_rate(&all->subjects[at]));
	if (!scale && all->nr_subjects == 1)
		return;
	fputs("<div class=\"shares\">\n", out);
	for (size_t at = first; at < first + nr; at++) {
		for (int side = 0; side < all->nr_sides; side++) {
			write_bar_label(out, all, at, side);
			write_bar(out, &all->subjects[at], side, scale);
		}
	}
	fputs("</div>\n<div class=\"key\">", out);
	for (size_t at = 0; (s = subject_next_series(all->subjects, &at));) {
		if (part_colour(s) < 0)
			continue;
		fputs("<span>", out);
		write_swatch(out, s);
		html_printf(out, "%s</span>", s->name);
	}
	fputs("</div>\n", out);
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
		fputs("<thead><tr><th></th><th>Base</th><th>Current</th></tr></thead>\n",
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
