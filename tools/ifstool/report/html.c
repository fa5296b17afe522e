// SPDX-License-Identifier: GPL-2.0-only
/* The verdict and the tables are plain HTML; scripts only add the charts. */
#include "report/report.h"

#include "compare/words.h"
#include "report/parts.h"

/* These leave room for the scripts: under 2 MB for one cgroup, and 5 MB for many. */
#define DATA_MAX_BYTES 1500000
#define DATA_BYTES_A_CGROUP 6000
#define PAGE_MAX_BYTES 4600000

/* The first cgroups keep this many times the columns of the rest. */
#define DETAIL_FINENESS 3

/* False once no timeline can get any coarser. */
static bool coarsen(const struct all_runs *all)
{
	size_t widest = 0;
	bool any = false;

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < all->nr_shown * NR_SIDES; i++) {
			size_t at = i / NR_SIDES, width;
			struct timeline *tl =
				all->subjects[at].side[i % NR_SIDES].pooled;

			if (!tl || tl->nr_columns < 2)
				continue;
			any = true;
			width = tl->nr_columns *
				(at < all->nr_detailed ? 1 : DETAIL_FINENESS);
			if (!pass)
				widest = max_u64(widest, width);
			else if (width > widest * 2 / 3)
				timeline_halve(tl);
		}
	}
	return any;
}

static char *bounded_data(const struct all_runs *all, long written)
{
	size_t room =
		max_u64(DATA_MAX_BYTES,
			min_u64(DATA_MAX_BYTES + DATA_BYTES_A_CGROUP *
							 (all->nr_shown - 1),
				sub_or_zero(PAGE_MAX_BYTES, written)));
	char *data = html_data(all);

	while (data && strlen(data) > room && coarsen(all)) {
		free(data);
		data = html_data(all);
	}
	return data;
}

static void write_head(FILE *out, const struct all_runs *all)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n",
	      out);
	if (all->nr_subjects > 1)
		html_printf(out, "<title>%zu cgroups - IFS report</title>\n",
			    all->nr_subjects);
	else
		html_printf(out, "<title>%s - IFS report</title>\n",
			    all->subjects->title);
	fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<main>\n",
		asset_style);
}

static void write_gate(FILE *out, const struct gate *gate)
{
	fputs("<ul>", out);
	for (size_t i = 0; i < gate->nr_checks; i++) {
		const char *verdict = gate_result_name(gate->checks[i].verdict);

		html_printf(out, "<li><b class=\"%s\">%s</b>: %s</li>", verdict,
			    verdict, text_check(gate, &gate->checks[i]).s);
	}
	fputs("</ul>\n", out);
}

/* @title is optional. */
static void write_input(FILE *out, const struct all_runs *all, int side,
			const char *title, const struct run_set *set)
{
	const struct timeline *tl = set->pooled;

	fputs("<p class=\"name\">", out);
	if (all->nr_sides > 1)
		html_printf(out, "<b class=\"%s\">%s</b> ", side_name(side),
			    side_name(side));
	if (title)
		html_printf(out, "<b>%s</b> · ", title);
	html_printf(out, "%s · %s", all->path[side], text_extent(set).s);
	if (tl && tl->has_clock && tl->has_date) {
		struct short_text utc = text_utc(tl->start_ns);

		fprintf(out, " from %.10s %.8s UTC", utc.s, utc.s + 11);
	}
	fputs("</p>\n", out);
}

static const struct run_set *longest_set(const struct all_runs *all, int side)
{
	const struct run_set *longest = &all->subjects->side[side];

	array_for_each(subject, all->subjects, all->nr_shown) {
		const struct timeline *tl = subject->side[side].pooled;

		if (tl && (!longest->pooled ||
			   tl->duration_ns > longest->pooled->duration_ns))
			longest = &subject->side[side];
	}
	return longest;
}

static void write_headline(FILE *out, const struct headline *headline,
			   int level)
{
	static const char *const tones[] = { "better", "", "worse" };

	html_printf(out, "<h%d class=\"headline %s\">%s</h%d>\n", level,
		    tones[headline->direction + 1], headline->text.s, level);
	for (size_t i = 0; i < headline->nr_lines; i++)
		html_printf(out, "<p class=\"%s\">%s</p>\n",
			    i < headline->first_caveat ? "evidence" : "caveat",
			    headline->line[i].s);
}

static void write_finding(FILE *out, const struct subject *subject)
{
	const struct finding *finding = subject_finding(subject);

	if (!finding)
		return;
	html_printf(out,
		    "<div class=\"finding\"><p>Verdict: <b>%s</b>%s</p><ul>\n",
		    finding->label, text_finding(subject).s);
	array_for_each(step, finding->step, finding->nr_steps)
		html_printf(out, "<li>%s</li>\n", *step);
	fputs("</ul></div>\n", out);
}

static void write_verdict(FILE *out, const struct result *result, size_t at)
{
	const struct subject *subject = result->cmp[at].subject;
	bool alone = result->all.nr_subjects == 1;
	const struct gate *gate = &result->gate;
	struct headline headline;

	headline_write(&headline, &result->cmp[at]);
	fputs("<header class=\"card verdict\">\n<div class=\"inputs\">\n", out);
	for (int side = 0; side < result->all.nr_sides; side++)
		write_input(out, &result->all, side, side_title(subject, side),
			    &subject->side[side]);
	fputs("</div>\n", out);
	if (gate->nr_checks)
		html_printf(out, "<p class=\"badge %s\">Gate: %s</p>\n",
			    gate_result_name(gate->verdict),
			    gate_result_name(gate->verdict));
	write_headline(out, &headline, alone ? 1 : 2);
	if (subject->notes)
		html_printf(out, "<p class=\"caveat\">%s</p>\n",
			    subject->notes);
	if (gate->nr_checks)
		write_gate(out, gate);
	if (alone)
		html_shares(out, &result->all);
	write_finding(out, subject);
	fputs(HTML_UNZOOMED "</header>\n", out);
}

static void write_notes(FILE *out, const struct all_runs *all)
{
	if (!all->nr_notes)
		return;
	fputs("<section class=\"card notes\"><ul>\n", out);
	for_each_note(note, all)
		html_printf(out, "<li>%s.</li>\n", note->text);
	if (all->nr_notes > RUNS_MAX_NOTES)
		html_printf(out, "<li>There are %zu more notes.</li>\n",
			    all->nr_notes - RUNS_MAX_NOTES);
	fputs("</ul></section>\n", out);
}

static void write_overview(FILE *out, const struct result *result)
{
	const struct all_runs *all = &result->all;
	struct headline headline;

	overview_write(&headline, result);
	fputs("<header class=\"card verdict\">\n<div class=\"inputs\">\n", out);
	for (int side = 0; side < all->nr_sides; side++)
		write_input(out, all, side, NULL, longest_set(all, side));
	fputs("</div>\n", out);
	write_headline(out, &headline, 1);
	fputs(HTML_UNZOOMED "</header>\n", out);
	write_notes(out, all);
	fputs("<div id=\"node\">\n", out);
	html_ranking(out, all);
	fputs("</div>\n", out);
}

static void write_subject(FILE *out, const struct result *result, size_t at)
{
	const struct all_runs *all = &result->all;

	html_printf(out, "<article class=\"subject\" id=\"s%zu\">\n", at);
	write_verdict(out, result, at);
	if (all->nr_subjects == 1)
		write_notes(out, all);
	if (at < all->nr_detailed)
		html_tables(out, &result->cmp[at]);
	fputs("<div class=\"charts\"></div>\n", out);
	if (at < all->nr_detailed)
		html_setup(out, result->cmp[at].subject, all->nr_sides);
	fputs("</article>\n", out);
}

/* No name may end the script element, or open a comment in it. */
static void write_data(FILE *out, const char *data)
{
	fputs("<script id=\"data\" type=\"application/json\">", out);
	for (; *data; data++) {
		if (*data == '<' || *data == '>')
			fprintf(out, "\\u%04x", *data);
		else
			fputc_unlocked(*data, out);
	}
	fputs("</script>\n", out);
}

int html_write(struct result *result, const struct history_survey *survey,
	       FILE *out)
{
	const struct all_runs *all = &result->all;
	char *data;

	write_head(out, all);
	if (survey)
		html_incidents(out, survey, all->path[SIDE_BASE]);
	if (all->nr_subjects > 1)
		write_overview(out, result);
	for (size_t i = 0; i < all->nr_shown; i++)
		write_subject(out, result, i);
	fputs("<noscript><p class=\"card\">The charts need JavaScript. "
	      "For a picture, end the report's name in .svg.</p></noscript>\n</main>\n"
	      "<footer>ifstool " IFSTOOL_VERSION
	      ". Charts use dygraphs (MIT licence).</footer>\n",
	      out);
	data = bounded_data(all, ftell(out));
	if (!data)
		return -ENOMEM;
	write_data(out, data);
	fprintf(out,
		"<script>\n%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
		asset_dygraphs, asset_script);
	free(data);
	return ferror(out) ? -ENOMEM : 0;
}
