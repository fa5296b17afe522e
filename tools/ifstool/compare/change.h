/* SPDX-License-Identifier: GPL-2.0-only */
/* Base against current for one subject. The run is the unit of evidence. */
#ifndef COMPARE_CHANGE_H
#define COMPARE_CHANGE_H

#include "compare/stats.h"
#include "compare/runs.h"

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
	size_t nr_changes;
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

/* Does it count a probe's own iterations, of which more is better? */
bool change_is_pace(const struct change *change);

/* Is @s, of one of the subject's sides, among those that tables and charts show? */
bool compare_is_shown(const struct subject *subject, const struct series *s);

const char *measure_name(enum measure measure);
const char *basis_name(enum basis basis);

#endif
