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

static const struct series *find_part(const struct all_runs *all, int cat)
{
	array_for_each(subject, all->subjects, all->nr_shown) {
		for (int side = 0; side < NR_SIDES; side++) {
			const struct series *s = subject_series(
				subject, side, category_name(cat));

			if (s && s->in_total)
				return s;
		}
	}
	return NULL;
}

static void write_key(FILE *out, const struct all_runs *all)
{
	fputs("<div class=\"key\">", out);
	for_each_category(cat) {
		const struct series *s = find_part(all, cat);

		if (!s)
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
	write_key(out, all);
}

static void write_rank(FILE *out, const struct all_runs *all, size_t at,
		       double scale)
{
	const struct subject *subject = &all->subjects[at];
	struct rank_words words = rank_words(all, at);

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

void html_ranking(FILE *out, const struct all_runs *all)
{
	double scale = rank_scale(all);

	html_printf(
		out,
		"<section class=\"card\" id=\"ranking\"><h2>Cgroups, by %s</h2>\n<ol>\n",
		all->nr_sides > 1 ? "change" :
				    phrase("time %s", all->subjects->total).s);
	for (size_t at = 0; at < all->nr_shown; at++)
		write_rank(out, all, at, scale);
	fputs("</ol>\n", out);
	write_key(out, all);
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
