// SPDX-License-Identifier: GPL-2.0-only
/* The verdict and the tables are plain HTML; scripts only add the charts. */
#include "report/report.h"

#include "compare/words.h"
#include "report/parts.h"

/* Leaves room under 2 MB for the scripts and the tables. */
#define DATA_MAX_BYTES 1500000
#define MAX_LISTED 200

/* False once no timeline can get any coarser. */
static bool coarsen(const struct all_runs *all)
{
	size_t widest = 0;

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < all->nr_detailed * NR_SIDES; i++) {
			struct timeline *tl = all->subjects[i / NR_SIDES]
						      .side[i % NR_SIDES]
						      .pooled;

			if (tl && !pass)
				widest = max_u64(widest, tl->nr_columns);
			else if (tl && tl->nr_columns > widest / 2)
				timeline_halve(tl);
		}
	}
	return widest > 1;
}

static char *bounded_data(const struct all_runs *all)
{
	char *data = html_data(all);

	while (data && strlen(data) > DATA_MAX_BYTES && coarsen(all)) {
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
			    all->subjects->name);
	fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", asset_style);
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

/* The cgroups of "ifstool run" all have one name; the command says more. */
static const char *side_title(const struct subject *subject, int side)
{
	const struct run_set *set = &subject->side[side];

	if (!set->nr_runs)
		return subject->name;
	return meta_get(&set->runs[0]->settings, "command") ?:
		       set->pooled->subject;
}

static void write_inputs(FILE *out, const struct all_runs *all,
			 const struct subject *subject)
{
	for (int side = 0; side < all->nr_sides; side++) {
		const struct timeline *tl = subject->side[side].pooled;

		fputs("<p class=\"name\">", out);
		if (all->nr_sides > 1)
			html_printf(out, "<b class=\"%s\">%s</b> ",
				    side_name(side), side_name(side));
		html_printf(out, "<b>%s</b> · %s · %s",
			    side_title(subject, side), all->path[side],
			    text_extent(&subject->side[side]).s);
		if (tl && tl->has_clock && tl->has_date) {
			struct short_text utc = text_utc(tl->start_ns);

			fprintf(out, " from %.10s %.8s UTC", utc.s, utc.s + 11);
		}
		fputs("</p>\n", out);
	}
}

static void write_verdict(FILE *out, const struct result *result, size_t at)
{
	static const char *const tones[] = { "better", "", "worse" };
	const struct gate *gate = &result->gate;
	struct headline headline;

	headline_write(&headline, &result->cmp[at]);
	fputs("<header class=\"card verdict\">\n<div class=\"inputs\">\n", out);
	write_inputs(out, &result->all, result->cmp[at].subject);
	fputs("</div>\n", out);
	if (gate->nr_checks)
		html_printf(out, "<p class=\"badge %s\">Gate: %s</p>\n",
			    gate_result_name(gate->verdict),
			    gate_result_name(gate->verdict));
	html_printf(out, "<h1 class=\"%s\">%s</h1>\n",
		    tones[headline.direction + 1], headline.text.s);
	for (size_t i = 0; i < headline.nr_lines; i++)
		html_printf(out, "<p class=\"%s\">%s</p>\n",
			    i < headline.first_caveat ? "evidence" : "caveat",
			    headline.line[i].s);
	if (gate->nr_checks)
		write_gate(out, gate);
	if (result->all.nr_subjects == 1)
		html_shares(out, &result->all, 0, 1);
	fputs("</header>\n", out);
}

static void write_notes(FILE *out, const struct all_runs *all)
{
	if (!all->nr_notes)
		return;
	fputs("<section class=\"card notes\"><ul>\n", out);
	for (size_t i = 0; i < min_u64(all->nr_notes, RUNS_MAX_NOTES); i++)
		html_printf(out, "<li>%s.</li>\n", all->notes[i]);
	if (all->nr_notes > RUNS_MAX_NOTES)
		html_printf(out, "<li>There are %zu more notes.</li>\n",
			    all->nr_notes - RUNS_MAX_NOTES);
	fputs("</ul></section>\n", out);
}

static void write_ranking(FILE *out, const struct all_runs *all)
{
	size_t rest = min_u64(all->nr_subjects, MAX_LISTED) - all->nr_detailed;

	html_printf(
		out,
		"<header class=\"card verdict ranking\">\n<h1>Of %zu cgroups, %s lost most</h1>\n"
		"<p class=\"evidence\">Choose a cgroup for its figures. A parent includes its children, "
		"but ranks by what they leave unexplained.</p>\n",
		all->nr_subjects, all->subjects->name);
	html_shares(out, all, 0, all->nr_detailed);
	if (rest) {
		html_printf(
			out,
			"<details><summary>The next %zu: use <code>-G CGROUP</code> for a report on any one</summary>\n",
			rest);
		html_shares(out, all, all->nr_detailed, rest);
		fputs("</details>\n", out);
	}
	fputs("</header>\n", out);
}

static void write_subject(FILE *out, const struct result *result, size_t at)
{
	html_printf(out, "<article class=\"subject\" id=\"s%zu\">\n", at);
	write_verdict(out, result, at);
	write_notes(out, &result->all);
	html_tables(out, &result->cmp[at]);
	fputs("<div class=\"charts\"><noscript><p class=\"card\">The charts need JavaScript. "
	      "For a picture, end the report's name in .svg.</p></noscript></div>\n",
	      out);
	html_setup(out, result->cmp[at].subject, result->all.nr_sides);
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
	char *data = bounded_data(all);

	if (!data)
		return -ENOMEM;
	write_head(out, all);
	if (survey)
		html_incidents(out, survey, all->path[SIDE_BASE]);
	if (all->nr_subjects > 1)
		write_ranking(out, all);
	for (size_t i = 0; i < all->nr_detailed; i++)
		write_subject(out, result, i);
	fputs("<footer>ifstool " IFSTOOL_VERSION
	      ". Charts use dygraphs (MIT licence).</footer>\n",
	      out);
	write_data(out, data);
	fprintf(out,
		"<script>\n%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
		asset_dygraphs, asset_script);
	free(data);
	return ferror(out) ? -ENOMEM : 0;
}
