/* SPDX-License-Identifier: GPL-2.0-only */
/* A comparison in words. */
#ifndef COMPARE_WORDS_H
#define COMPARE_WORDS_H

#include "compare/result.h"
#include "util/options.h"

/* A comparison's numbers as every output spells them. Unknown is "-". */

/* Three significant digits: "0.5", "812", "12.3k". */
struct short_text text_count(double count);
/* "0", "8.10 ms" */
struct short_text text_time(double ns);
/* Of ns per second: "8.10 ms/s". */
struct short_text text_rate(double ns);
/* "71%", "<1%" */
struct short_text text_share(double share);

/* "8.10 ms/s", "<=1.28 us". A gauge comes without its unit. */
struct short_text text_figure(const struct change *change, int side,
			      enum basis basis);
/* "-64%", "+3.1%", "12.5x"; "new" for a rise from nothing. */
struct short_text text_ratio(double ratio);
/* "-70% to -58%" */
struct short_text text_interval(struct interval interval);

/* Does less of it mean less noise? Not so for sleep, or for CPU use. */
bool text_less_is_better(const struct change *change);

/* What a comparison shows, in sentences. They hold users' text: escape them. */
#define HEADLINE_MAX_LINES 8

struct headline {
	struct phrase text;
	int direction; /* 1 if the runs prove it worse, -1 better, else 0 */
	struct phrase line[HEADLINE_MAX_LINES];
	size_t nr_lines;
	size_t first_caveat; /* the lines from here on limit those before */
};

/* Of one capture, its text is the verdict of explain. */
void headline_write(struct headline *headline, const struct comparison *cmp);
/* Of all the subjects together, or of the only one. */
void overview_write(struct headline *headline, const struct result *result);

/* Whether the loss of one cgroup only went to another, and then of which. */
bool overview_moved(const struct all_runs *all, const struct subject **from,
		    const struct subject **to);

/* For the two files that write headlines. */
static inline struct phrase *headline_line(struct headline *headline)
{
	return &headline->line[headline->nr_lines++];
}

/* "from 1.00 ms/s to 100 ms/s (100x)." */
void headline_change(struct phrase *line, const struct comparison *cmp,
		     const struct change *change);
/* Begins the caveats of a comparison. */
void headline_doubt(struct headline *headline, const struct comparison *cmp);

/* What follows the verdict's name, and leads to its advice. */
struct phrase text_finding(const struct subject *subject);
/* "10 runs, 30.0 s in all" or "1 run of 30.0 s". */
struct phrase text_extent(const struct run_set *set);
/* One check of a gate, without its verdict. */
struct phrase text_check(const struct gate *gate, const struct check *check);

/* The outputs of "ifstool diff". Errors are -errno. */
enum diff_format {
	DIFF_TABLE,
	DIFF_MARKDOWN,
	DIFF_JSON
};

/* @only holds glob patterns for the metrics to show; none means the usual ones. */
int diff_print(const struct result *result, const struct strings *only,
	       enum diff_format format, FILE *out);

/* Does a pattern match the metric or its series? True if there is no pattern. */
bool diff_selects(const struct strings *only, const struct change *change);

#endif
