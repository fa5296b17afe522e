// SPDX-License-Identifier: GPL-2.0-only
#include "compare/result.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

#define POWER 0.8
#define BISECTIONS 60

/* Welford's update, which does not cancel when runs are nearly equal. */
void moments_add(struct moments *m, double value)
{
	double before = value - m->mean;

	m->n++;
	m->mean += before / (double)m->n;
	m->squares += before * (value - m->mean);
}

static double variance(const struct moments *m)
{
	return m->squares / (double)(m->n - 1);
}

double stats_ratio_p(const struct moments *base, const struct moments *curr,
		     double ratio)
{
	double vb = ratio * ratio * variance(base) / (double)base->n;
	double vc = variance(curr) / (double)curr->n;
	double gap = fabs(curr->mean - ratio * base->mean);
	double share, df;

	if (vb + vc == 0)
		return gap == 0;
	share = vb / (vb + vc);
	df = 1 / (share * share / (double)(base->n - 1) +
		  (1 - share) * (1 - share) / (double)(curr->n - 1));
	return 2 * pt(-gap / sqrt(vb + vc), df, 1, 0);
}

/* The lowest ratio of @top to @bottom that is not rejected. */
static double lower_end(const struct moments *bottom, const struct moments *top,
			double alpha)
{
	double rejected = 0, kept;

	if (stats_ratio_p(bottom, top, 0) >= alpha)
		return 0;
	if (bottom->mean == 0)
		return INFINITY;
	kept = top->mean / bottom->mean;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (rejected + kept) / 2;

		if (stats_ratio_p(bottom, top, middle) < alpha)
			rejected = middle;
		else
			kept = middle;
	}
	return kept;
}

struct interval stats_ratio_interval(const struct moments *base,
				     const struct moments *curr, double alpha)
{
	double ratio = base->mean == curr->mean ? 1 : curr->mean / base->mean;

	if (base->squares == 0 && curr->squares == 0)
		return (struct interval){ ratio, ratio };
	return (struct interval){ lower_end(base, curr, alpha),
				  1 / lower_end(curr, base, alpha) };
}

double stats_runs_needed(const struct moments *base, const struct moments *curr,
			 double ratio, double alpha)
{
	double gap = curr->mean - ratio * base->mean;
	double z = qnorm(1 - alpha / 2, 0, 1, 1, 0);
	double reach = z + qnorm(POWER, 0, 1, 1, 0);
	double spread = variance(curr) + ratio * ratio * variance(base);

	if (gap == 0)
		return INFINITY;
	/* The last term is Guenther's allowance for estimating the variance. */
	return ceil(reach * reach * spread / (gap * gap) + z * z / 4);
}
