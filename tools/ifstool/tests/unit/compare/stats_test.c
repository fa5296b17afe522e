// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "compare/result.h"
#include "tests/unit/unit.h"

/*
 * From SciPy 1.10: p is ttest_ind(curr, base, equal_var=False), and the ends
 * are the roots in r of ttest_ind(curr, r * base, equal_var=False).pvalue - alpha.
 * slow/diff_scipy.sh repeats this on random cases.
 */
static const struct {
	double base[11], curr[11]; /* each ends with 0 */
	double alpha, p, lo, hi;
} cases[] = {
	{ { 8.1, 7.9, 8.4, 8.0, 7.7 },
	  { 2.0, 2.2, 1.9, 2.1, 1.8 },
	  0.05,
	  1.9199665919e-09,
	  0.225317717912,
	  0.273496146263 },
	{ { 100, 112, 91, 105, 97, 88, 109, 102, 95, 101 },
	  { 118, 104, 131 },
	  0.05,
	  0.141554653572,
	  0.868560294281,
	  1.45654798471 },
	{ { 5, 6, 4 },
	  { 50, 20, 90, 60, 40, 75 },
	  0.05 / 6,
	  0.00411720546271,
	  2.66009291822,
	  INFINITY },
	{ { 1000.0, 1000.1, 999.9, 1000.05 },
	  { 1001, 1001.2, 1000.9, 1001.1 },
	  0.01,
	  3.1129066194e-05,
	  1.00073160963,
	  1.00134336888 },
};

static struct moments moments_of(const double *values)
{
	struct moments m = { 0 };

	while (*values)
		moments_add(&m, *values++);
	return m;
}

TEST(agrees_with_scipy)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct moments base = moments_of(cases[i].base);
		struct moments curr = moments_of(cases[i].curr);
		struct interval got =
			stats_ratio_interval(&base, &curr, cases[i].alpha);

		ck_assert_double_eq_tol(
			stats_ratio_p(&base, &curr, 1) / cases[i].p, 1, 1e-8);
		ck_assert_double_eq_tol(got.lo, cases[i].lo, 1e-9);
		ck_assert_double_eq_tol(1 / got.hi, 1 / cases[i].hi, 1e-9);
	}
}

TEST(swapping_the_sides_inverts_the_interval)
{
	uint64_t seed = 1;

	for (int trial = 0; trial < 100; trial++) {
		struct moments a = { 0 }, b = { 0 };
		struct interval there, back;

		for (int i = 0; i < 3 + trial % 8; i++) {
			moments_add(&a,
				    (double)(1000 + unit_random(&seed) % 300));
			moments_add(&b,
				    (double)(500 + unit_random(&seed) % 300));
		}
		there = stats_ratio_interval(&a, &b, 0.05);
		back = stats_ratio_interval(&b, &a, 0.05);
		ck_assert_double_eq_tol(there.lo * back.hi, 1, 1e-9);
		ck_assert(there.lo < b.mean / a.mean &&
			  b.mean / a.mean < there.hi);
	}
}

TEST(a_side_of_zeros_gives_no_nan)
{
	struct moments zeros = { .n = 5 }, some = moments_of(cases[0].base);
	struct interval rise = stats_ratio_interval(&zeros, &some, 0.05);
	struct interval fall = stats_ratio_interval(&some, &zeros, 0.05);
	struct interval none = stats_ratio_interval(&zeros, &zeros, 0.05);

	ck_assert(isinf(rise.lo) && isinf(rise.hi));
	ck_assert(fall.lo == 0 && fall.hi == 0);
	ck_assert(none.lo == 1 && none.hi == 1);
}
