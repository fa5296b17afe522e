// SPDX-License-Identifier: GPL-2.0-only
/* What a report of a history opens on: when each incident was, and what. */
#include "report/parts.h"

#define MOST_LANES 10
#define MOST_MARKS 1000
#define MOST_ROWS 100
#define ROWS_OPEN 8

static double percent_at(const struct history_survey *survey, int64_t ns)
{
	double part = (double)(ns - survey->from_ns) /
		      (double)(survey->to_ns - survey->from_ns);

	return 100 * fmin(fmax(part, 0), 1);
}

static void write_place(FILE *out, const struct history_survey *survey,
			int64_t from_ns, int64_t to_ns)
{
	double left = percent_at(survey, from_ns);

	html_printf(out, " style=\"left:%.2f%%;width:%.2f%%\"", left,
		    percent_at(survey, to_ns) - left);
}

static size_t lane_of(const struct incident **lane, size_t nr,
		      const struct incident *i)
{
	size_t at = 0;

	while (at < nr && strcmp(lane[at]->cgroup, i->cgroup) != 0)
		at++;
	return at;
}

/* The lane after the last has the incidents of all other cgroups. */
static void write_lane(FILE *out, const struct history_survey *survey,
		       const struct incident **lane, size_t nr, size_t at)
{
	const struct incidents *all = &survey->incidents;

	html_printf(out, "<span>%s</span><div class=\"lane\">",
		    at == nr		 ? (nr ? "others" : "all cgroups") :
		    *lane[at]->container ? lane[at]->container :
					   lane[at]->cgroup);
	array_for_each(gap, survey->gap, min_u64(survey->nr_gaps, MOST_MARKS)) {
		html_printf(out, "<i title=\"Not recorded from %s: %s\"",
			    text_second(gap->from_ns).s, gap->cause.s);
		write_place(out, survey, gap->from_ns, gap->to_ns);
		fputs("></i>", out);
	}
	array_for_each(i, all->item, min_u64(all->len, MOST_MARKS)) {
		if (lane_of(lane, nr, i) != at)
			continue;
		html_printf(out, "<a href=\"#i%zu\" title=\"%s: %s\"",
			    (size_t)(i - all->item), incident_from(i).s,
			    i->headline);
		write_place(out, survey, i->from_ns, i->to_ns);
		fputs("></a>", out);
	}
	fputs("</div>\n", out);
}

static void write_lanes(FILE *out, const struct history_survey *survey)
{
	const struct incident *lane[MOST_LANES];
	bool others = !survey->incidents.len;
	size_t nr = 0;

	array_for_each(i, survey->incidents.item, survey->incidents.len) {
		if (lane_of(lane, nr, i) < nr)
			continue;
		others = nr == MOST_LANES;
		if (!others)
			lane[nr++] = i;
	}
	fputs("<div class=\"lanes\">\n", out);
	for (size_t at = 0; at < nr + others; at++)
		write_lane(out, survey, lane, nr, at);
	html_printf(
		out,
		"<span></span><div class=\"ends muted\"><span>%s</span><span>%s</span><span>%s</span></div>\n</div>\n",
		text_second(survey->from_ns).s,
		survey->nr_gaps ? "grey: not recorded" : "",
		text_second(survey->to_ns).s);
}

static void write_rows(FILE *out, const struct incidents *all, size_t first,
		       size_t end, const char *dir)
{
	fputs(SCROLL("Incidents") "<table><tr><th>From (UTC)</th><th>For</th>"
				  "<th>Lost</th><th>What happened</th></tr>\n",
	      out);
	for (size_t at = first; at < min_u64(end, all->len); at++) {
		const struct incident *i = &all->item[at];

		html_printf(
			out,
			"<tr id=\"i%zu\"><td>%s</td><td>%s</td><td>%s</td><td><b>%s</b>: %s<code>%s</code></td></tr>\n",
			at, incident_from(i).s,
			text_duration(i->to_ns - i->from_ns).s,
			text_duration(i->lost_ns).s, i->verdict, i->headline,
			incident_command(i, dir).s);
	}
	fputs("</table></div>\n", out);
}

void html_incidents(FILE *out, const struct history_survey *survey,
		    const char *dir)
{
	const struct incidents *all = &survey->incidents;

	html_printf(
		out,
		"<header class=\"card verdict incidents\">\n<h1>%s incident%s recorded</h1>\n",
		all->len ? short_text("%zu", all->len).s : "No",
		all->len > 1 ? "s were" : " was");
	write_lanes(out, survey);
	if (all->len)
		write_rows(out, all, 0, ROWS_OPEN, dir);
	if (all->len > ROWS_OPEN) {
		html_printf(out, "<details><summary>The next %zu</summary>\n",
			    (size_t)min_u64(all->len, MOST_ROWS) - ROWS_OPEN);
		write_rows(out, all, ROWS_OPEN, MOST_ROWS, dir);
		fputs("</details>\n", out);
	}
	fputs("</header>\n", out);
}
