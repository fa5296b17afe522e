/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A timeline is one run reduced to what reports and comparisons need: named
 * series with exact totals and histograms, and a timeline of bounded size.
 * Captures and the probes' JSON Lines are both read into it:
 *
 *	timeline_step(tl, from_ns, to_ns);		once an interval
 *	s = timeline_series(tl, "softirq", SERIES_LATENCY);
 *	series_add_time(s, ns);				once a step
 *	series_add_events(s, lo_ns, hi_ns, count);	once a bucket
 *
 * When the timeline is full, neighbouring columns merge. A column remembers its
 * highest step, so a short spike survives any number of merges.
 */
#ifndef COMPARE_TIMELINE_H
#define COMPARE_TIMELINE_H

#include "model/hist.h"
#include "model/meta.h"

#define TIMELINE_MAX_SERIES 4096
#define TIMELINE_MAX_BINS 16384 /* in one series */
#define TIMELINE_MAX_ROWS 512 /* in one heatmap */
#define TIMELINE_MAX_CULPRITS 32 /* a series; the least become "other" */
#define TIMELINE_MAX_SETTINGS 256
#define TIMELINE_STOLEN "stolen" /* the two series that are sums */
#define TIMELINE_LOST "lost"
#define TIMELINE_OTHER "other" /* the culprits that are not named */
/* Culprits of a sum: the subject's own tasks, and any limit that held it. */
#define TIMELINE_ITSELF "itself"
#define TIMELINE_LIMITS "limits"

enum series_kind {
	SERIES_LATENCY, /* time, in events that have a length */
	SERIES_CULPRIT, /* the part of a latency series that one culprit took */
	SERIES_COUNT, /* events without a length */
	SERIES_GAUGE, /* a level, averaged over time */
};

/* One row of a heatmap. Bins much finer than a quarter doubling share a row. */
struct heat_row {
	uint64_t lo_ns;
	uint64_t hi_ns;
	uint64_t *cells; /* events in each column */
};

/* One series in one column. */
struct point {
	double sum; /* ns, events, or level x seconds */
	double seconds; /* time measured; 0 is unknown */
	double peak; /* the highest sum per second of any step */
};

struct series {
	struct timeline *timeline;
	char *name;
	enum series_kind kind;
	const struct series *parent; /* of a culprit */
	char *title; /* what people call a culprit, where that is not @name */

	/* The reader sets these where they apply. */
	const char *unit; /* of a gauge; a string constant */
	const char *about; /* what one event is; a string constant */
	bool has_events; /* has a histogram, even an empty one */
	unsigned int part_of, sum_of; /* CATEGORY_STOLEN and CATEGORY_STALL */
	bool is_detail; /* one of many, such as one CPU: only the busiest are shown */
	bool at_least; /* the source gave only a lower bound of it */
	bool is_sampling; /* its time is the probe's own, not a loss */
	uint64_t max_ns; /* the exact longest event; 0 leaves it to the bins */

	/* The sum that the report leads with, and its parts: see runs_set_total(). */
	bool is_total, in_total;

	uint64_t total; /* ns, or events of SERIES_COUNT */
	uint64_t own_doing_ns; /* the part of that with no foreign culprit */
	uint64_t events;
	struct point whole; /* all steps together */
	struct hist hist;

	struct point *points; /* one a column; NULL without a timeline */
	struct heat_row *rows; /* sorted by edges */
	size_t nr_rows;
	size_t last_row; /* where the next search starts */
};

/* Times count from the start of the run. */
struct time_column {
	uint64_t from_ns;
	uint64_t to_ns;
};

struct timeline {
	char *subject; /* the cgroup, or the probe */
	struct series **series;
	size_t nr_series, series_cap;
	struct meta settings;

	/* The reader sets these where it knows them. */
	int64_t start_ns; /* wall clock; the time of day alone without has_date */
	/* From its capture's first sample to its start; once pooled, from its side's. */
	uint64_t origin_ns;
	bool has_clock;
	bool has_date;
	uint64_t cpu_ns; /* CPU time that the subject used; 0 is unknown */
	unsigned int resets;
	/* Why it must not pass a gate, as "was cut short"; a constant. */
	const char *flaw;
	bool sound; /* despite the flaw: it ended early, but in good order */

	uint64_t duration_ns; /* all steps together */
	uint64_t unrecorded_ns; /* the part of that which is gaps */
	uint64_t nr_steps;
	double step_s; /* length of the current step */
	struct time_column *columns;
	size_t nr_columns;
	size_t max_columns;
	uint64_t steps_per_column;
	uint64_t steps_in_column;
	size_t next_series; /* where the next search starts */
};

/* @max_columns is even, or 0 for totals alone. NULL when out of memory. */
struct timeline *timeline_new(const char *subject, size_t max_columns);
void timeline_free(struct timeline *tl);

/* Note a fact about the set-up, replacing an earlier value. */
int timeline_set(struct timeline *tl, const char *key, const char *value,
		 bool must_match);

/* Begin the next interval. Times count from the start and never go back. */
void timeline_step(struct timeline *tl, uint64_t from_ns, uint64_t to_ns);

/* Adds a gap, as unknown steps of about @step_ns, so that it has columns of its own. */
void timeline_skip(struct timeline *tl, uint64_t gap_ns, uint64_t step_ns);

static inline uint64_t timeline_measured_ns(const struct timeline *tl)
{
	return tl->duration_ns - tl->unrecorded_ns;
}

/*
 * Find or add a series. NULL with errno set: ENOMEM, or E2BIG past the limit.
 */
struct series *timeline_series(struct timeline *tl, const char *name,
			       enum series_kind kind);
/* Likewise. The pointer lasts only until the next call, which may evict it. */
struct series *timeline_culprit(struct series *parent, const char *name);
/* Names each branch of culprits as explain does. Returns 0 or -errno. */
int timeline_roll_up(struct timeline *tl);
static inline const char *series_title(const struct series *s)
{
	return s->title ?: s->name;
}

/* Any series but a culprit; NULL if there is none. */
const struct series *timeline_find(const struct timeline *tl, const char *name);

/*
 * False once the room is needed for series that matter more than one of many.
 */
bool timeline_takes_detail(const struct timeline *tl, const char *name);

/*
 * Call one of these once a step, with 0 too; a step without a call is unknown.
 */
void series_add_time(struct series *s, uint64_t ns);
void series_add_count(struct series *s, uint64_t count);
void series_add_level(struct series *s, double level);
/* Returns 0, -ENOMEM or -E2BIG. */
int series_add_events(struct series *s, uint64_t lo_ns, uint64_t hi_ns,
		      uint64_t count);

/*
 * The sum per second measured: for a gauge, its mean. NaN if unknown or @s is
 * NULL.
 */
double series_rate(const struct series *s);

struct event_length {
	double lo_ns; /* the true value is from here... */
	double hi_ns; /* ...to here; infinite in an open-ended bin */
	double guess_ns; /* interpolated: compared between runs, never shown */
};

/* @permille of 1000 is the maximum. All NaN for a series without events. */
struct event_length series_quantile(const struct series *s,
				    unsigned int permille);

/* Once the last step is in, give each sum the events of its parts. */
int timeline_pool_sums(struct timeline *tl);
/* Pool @run into @tl, after what is there. Returns 0, -ENOMEM or -E2BIG. */
int timeline_append(struct timeline *tl, const struct timeline *run);
/* Merge neighbouring columns. */
void timeline_halve(struct timeline *tl);
void timeline_drop_timeline(struct timeline *tl);

#endif
