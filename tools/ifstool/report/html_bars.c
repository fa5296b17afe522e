// SPDX-License-Identifier: GPL-2.0-only
/* Lost time as bars: of one cgroup's sides, or of many cgroups in their order. */
#include "compare/words.h"
#include "report/parts.h"

#define LEAST_LENGTH 5e-5 /* of a whole bar; less would be written as 0% */

static void write_bar(FILE *out, const struct subject *subject, int side,
		      double length)
{
	const struct timeline *tl = subject->side[side].pooled;

	fputs("<div class=\"bar\">", out);
	array_for_each(s, tl ? tl->series : NULL, tl ? tl->nr_series : 0) {
		double share =
			(*s)->in_total ?
				subject_part_share(subject, side, (*s)->name) :
				0;

		if (share * length >= LEAST_LENGTH)
			html_printf(
				out,
				"<i style=\"width:%.2f%%;background:var(--c%d)\" title=\"%s: %s\"></i>",
				100 * share * length, part_colour(*s),
				(*s)->name, text_share(share).s);
	}
	fputs("</div>", out);
}

static void write_key(FILE *out, const struct subject *subject)
{
	const struct series *s;

	fputs("<div class=\"key\">", out);
	for (size_t at = 0; (s = subject_next_series(subject, &at));) {
		if (part_colour(s) < 0)
			continue;
		fputs("<span>", out);
		html_swatch(out, s);
		html_printf(out, "%s</span>", s->name);
	}
	fputs("</div>\n", out);
}

/* A line of a grid: @label, the bar and the figure. */
static void write_side(FILE *out, const struct subject *subject, int side,
		       const char *label, double length, const char *figure)
{
	html_printf(out, "<span class=\"%s\">%s</span>",
		    strcmp(label, side_name(side)) ? "" : label, label);
	write_bar(out, subject, side, length);
	html_printf(out, "<span class=\"amount\">%s</span>", figure);
}

void html_shares(FILE *out, const struct all_runs *all)
{
	const struct subject *subject = all->subjects;
	double scale = subject_worst_rate(subject);

	if (!scale)
		return;
	fputs("<div class=\"shares\">\n", out);
	for (int side = 0; side < all->nr_sides; side++) {
		double rate = subject_total_rate(subject, side);

		write_side(out, subject, side,
			   all->nr_sides > 1 ? side_name(side) : subject->total,
			   rate / scale, text_rate(rate).s);
	}
	fputs("\n</div>\n", out);
	write_key(out, subject);
}

static void write_rank(FILE *out, const struct result *result, size_t at,
		       double scale)
{
	const struct all_runs *all = &result->all;
	const struct subject *subject = &all->subjects[at];
	struct rank_words words = rank_words(result, at);

	html_printf(
		out,
		"<li><a href=\"#s%zu\">%s</a> <span class=\"note %s\">%s</span>",
		at, subject->title, words.tone, words.note.s);
	fputs("<div class=\"shares\">", out);
	for (int side = 0; side < all->nr_sides; side++)
		write_side(out, subject, side,
			   all->nr_sides > 1 ? side_name(side) : "",
			   subject->is_sum ?
				   0 :
				   rank_amount(all, subject, side) / scale,
			   words.figure[side].s);
	fputs("</div></li>\n", out);
}

void html_ranking(FILE *out, const struct result *result)
{
	const struct all_runs *all = &result->all;
	double scale = rank_scale(all);

	html_printf(
		out,
		"<section class=\"card\" id=\"ranking\"><h2>Cgroups, by %s</h2>\n<ol>\n",
		all->nr_sides > 1 ? "change" :
				    phrase("time %s", all->subjects->total).s);
	for (size_t at = 0; at < all->nr_shown; at++)
		write_rank(out, result, at, scale);
	fputs("</ol>\n", out);
	write_key(out, all->subjects);
	html_printf(
		out,
		"<p class=\"caption\">A parent includes its children, but ranks by what is left without them.%s%s</p></section>\n",
		all->nr_sides > 1 ?
			"" :
			" Waits behind itself or its callers, and those of niced threads, do not count for its rank.",
		all->nr_subjects > all->nr_shown ?
			phrase(" The last %zu are left out; -G reads any one.",
			       all->nr_subjects - all->nr_shown)
				.s :
			"");
}
