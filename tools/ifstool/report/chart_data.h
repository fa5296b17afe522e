/* SPDX-License-Identifier: GPL-2.0-only */
/* The numbers behind the charts, the same for HTML and for gnuplot. */
#ifndef REPORT_CHART_DATA_H
#define REPORT_CHART_DATA_H

#include "compare/runs.h"

/* Does @s, of either side, get a chart? */
bool chart_is_drawn(const struct subject *subject, const struct series *s);

/* Per second in one column; NaN where it was not measured. A probe's loop gives events. */
double trend_mean(const struct series *s, size_t column);
/* The highest single step in the column. */
double trend_peak(const struct series *s, size_t column);
/* Does any column hold several steps, so that the peak says more than the mean? */
bool trend_has_peaks(const struct series *s);
/* Is there anything to draw? @s may be NULL. */
bool trend_exists(const struct series *s);

double column_seconds(const struct timeline *tl, size_t column);
/* A row's edges for a logarithmic axis: one with an edge at 0 or none gets a doubling. */
double row_bottom_ns(const struct heat_row *row);
double row_top_ns(const struct heat_row *row);

struct tail_point {
	double ns;
	double share; /* of the events that lasted at least this long */
};

/* Fills @points, which has room for TIMELINE_MAX_ROWS, and returns their number. */
size_t tail_points(const struct series *s, struct tail_point *points);

/* A part of stolen time has the same colour, 0 to 4, in every report. Else -1. */
int part_colour(const struct series *s);

/* Current less base, in events per second, over the time that both cover. */
struct difference {
	struct heat_row rows[TIMELINE_MAX_ROWS]; /* without cells */
	size_t nr_rows, nr_columns;
	double column_s;
	double *cells; /* row after row; free() it */
	bool approximate; /* some bucket had to be split between rows */
};

/* Leaves no rows if a side is missing or has no histogram. Returns 0 or -ENOMEM. */
int difference_of(struct difference *diff, const struct series *base,
		  const struct series *curr);

#endif
