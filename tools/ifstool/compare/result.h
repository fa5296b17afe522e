/* SPDX-License-Identifier: GPL-2.0-only */
/* What is concluded from runs: changes, their culprits, and the gate. */
#ifndef COMPARE_RESULT_H
#define COMPARE_RESULT_H

#include "compare/runs.h"

/* The ratio of two means, where each observation is one whole run. */
struct moments {
	size_t n;
	double mean;
	double squares; /* sum of squared deviations from the mean */
};

struct interval {
	double lo;
	double hi; /* may be infinite */
};

void moments_add(struct moments *m, double value);

/* Two-sided p-value of Welch's test that mean(curr) = @ratio x mean(base). Needs n >= 2. */
double stats_ratio_p(const struct moments *base, const struct moments *curr,
		     double ratio);

/*
 * Fieller's interval for mean(curr) / mean(base): the ratios that the test above
 * does not reject at @alpha. Values are never negative, and n >= 2.
 */
struct interval stats_ratio_interval(const struct moments *base,
				     const struct moments *curr, double alpha);

/* Runs a side for an 80% chance to tell the observed ratio from @ratio; may be infinite. */
double stats_runs_needed(const struct moments *base, const struct moments *curr,
			 double ratio, double alpha);

/* Base against current for one subject. The run is the unit of evidence. */
#define COMPARE_ALPHA 0.05
#define COMPARE_MIN_RUNS 3 /* a side, for an interval */
#define COMPARE_MAX_DETAILS 4 /* CPUs, and sources, that are shown of a count */

enum measure {
	MEASURE_TIME,
	MEASURE_EVENTS,
	MEASURE_P50,
	MEASURE_P99,
	MEASURE_P999,
	MEASURE_MAX,
	MEASURE_LEVEL, /* of a gauge */
	NR_MEASURES,
};

/* What time and events are divided by. */
enum basis {
	PER_SECOND,
	PER_CPU_SECOND,
	PER_RUN,
	NR_BASES
};

enum bound {
	BOUND_EXACT,
	BOUND_AT_MOST,
	BOUND_AT_LEAST
};

/* One side of a metric. */
struct figure {
	double value; /* the mean over runs, or from the pooled bins; NaN is unknown */
	enum bound bound;
	struct moments runs; /* of those runs that have a value */
	size_t nr_runs;
	bool measured; /* in every run */
};

struct change {
	char *name; /* as "softirq.time" */
	const struct series *series; /* of either side */
	enum measure measure;
	struct figure side[NR_SIDES];
	double ratio; /* of the two values; NaN is unknown, and it may be infinite */
	/* What the bins alone leave open: every interval covers it. */
	struct interval floor;
	bool unlike_edges;
	bool unlike_parts; /* the sides sum other categories, or differ in scope */
	bool minor; /* can be gated, but is left out of tables */
};

struct comparison {
	const struct subject *subject;
	enum basis basis;
	struct change *changes;
	size_t nr_changes, change_cap;
};

/* With one side only, the other's figures are unknown. Returns 0 or -ENOMEM. */
int compare_subject(struct comparison *cmp, const struct subject *subject,
		    enum basis basis);
void compare_free(struct comparison *cmp);
const struct change *compare_find(const struct comparison *cmp,
				  const char *series, enum measure measure);

/* The metric in one run alone; NaN if it has none. */
double compare_run_value(const struct comparison *cmp,
			 const struct change *change, int side, size_t run);

/* The interval of the ratio at 1 - @alpha; NaN with too few runs. */
struct interval change_interval(const struct change *change, double alpha);
/* -1 or 1 if the 95% interval lies wholly below or above no change, else 0. */
int change_direction(const struct change *change);

/* The same, but 0 if some run was flawed: this is what may be shown as proven. */
int change_proven(const struct comparison *cmp, const struct change *change);

/* Of one among many: its total, per second, with no name. */
struct change subject_change(const struct subject *subject);
/* As change_proven() of that, with the interval widened for choosing among them all. */
int subject_proven(const struct all_runs *all, const struct subject *subject);

/* Does it count a probe's own iterations, of which more is better? */
bool change_is_pace(const struct change *change);

/* Is @s, of one of the subject's sides, among those that tables and charts show? */
bool compare_is_shown(const struct subject *subject, const struct series *s);

const char *measure_name(enum measure measure);
const char *basis_name(enum basis basis);

/* Limits on a comparison, such as "softirq.time>+10%". */

/* In rising order of precedence. */
enum gate_result {
	GATE_PASS,
	GATE_INCONCLUSIVE,
	GATE_REGRESSION
};

/* Fails when current / base is above the limit, or with @below, under it. */
struct rule {
	const char *text;
	char metric[256];
	bool below;
	double limit;
};

/* One rule on one metric. */
struct check {
	const struct rule *rule;
	const struct change *change; /* NULL if neither side has the metric */
	enum gate_result verdict;
	struct interval interval; /* widened for all the checks, or NaN */
	double runs_needed; /* a side; NaN if more runs would not help */
	const char *doubt; /* why it is inconclusive */
};

struct gate {
	struct rule *rules;
	size_t nr_rules, rule_cap;
	bool point; /* judge by the ratio alone */

	struct check *checks;
	size_t nr_checks, check_cap;
	enum gate_result verdict;
};

/* Each returns 0, or -errno with @why. @text must outlive the gate. */
int gate_add(struct gate *gate, const char *text, struct reason *why);
int gate_judge(struct gate *gate, const struct comparison *cmp,
	       struct reason *why);
void gate_free(struct gate *gate);

const char *gate_result_name(enum gate_result verdict);

/* All that is concluded from the runs, ready for any output. */
struct result {
	struct all_runs all;
	struct comparison *cmp; /* one for each subject that is shown */
	struct gate gate; /* on the first subject; may have no rules */
};

/*
 * Call with the runs loaded and the gate's rules added. Refuses runs whose
 * settings must match and do not. Returns 0, or -errno with @why.
 */
int result_draw(struct result *result, enum basis basis, struct reason *why);
void result_free(struct result *result);

/* How the runs were set up, and where they differ. */
#define SETUP_UNKNOWN "not recorded"

struct setup_row {
	const char *key;
	const char *value[NR_SIDES]; /* in the first run, or NULL */
	const char *also[NR_SIDES]; /* another run's other value, or NULL */
	bool differs; /* between the sides, or within one */
	bool unknown; /* it is hidden, and whether it differs cannot be told */
	bool must_match;
};

/* Fills @rows, which has room for TIMELINE_MAX_SETTINGS, and returns their number. */
size_t setup_list(const struct subject *subject, struct setup_row *rows);

/* Who took a category's time: over a run, and side against side. */
#define LAYERS_MAX_NAMED 6
#define SHARES_MAX (NR_SIDES * LAYERS_MAX_NAMED)
#define SHARE_LEAST 0.02

/* The largest culprits of a series. */
struct culprit_layers {
	const struct series *named[LAYERS_MAX_NAMED];
	size_t nr_named;
	const struct series *victim;
};

/* False if no culprits were recorded. */
bool layers_find(struct culprit_layers *layers, const struct series *s);
/* Layers are the named ones, then "other", then "unknown". */
size_t layers_layers(const struct culprit_layers *layers);
const char *layers_name(const struct culprit_layers *layers, size_t layer);
bool layers_any(const struct culprit_layers *layers, size_t layer);
/* The share of its victim's time that no culprit has, not even "other". */
double layers_unknown_share(const struct culprit_layers *layers);
/* Per second. Where sampled time runs ahead of the total, "unknown" is negative. */
double layers_mean(const struct culprit_layers *layers, size_t layer,
		   size_t column);

/* One culprit. NaN on a side that recorded no culprits. */
struct culprit_share {
	const char *name, *title;
	double rate[NR_SIDES]; /* ns per second */
	double share[NR_SIDES]; /* of the category's time */
};

/* Fills @shares, which has room for SHARES_MAX, and returns their number. */
size_t culprit_shares(struct culprit_share *shares,
		      const struct subject *subject, const char *category);

#endif
