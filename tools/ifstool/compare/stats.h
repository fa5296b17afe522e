/* SPDX-License-Identifier: GPL-2.0-only */
/* The ratio of two means, where each observation is one whole run. */
#ifndef COMPARE_STATS_H
#define COMPARE_STATS_H

#include <stddef.h>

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

#endif
