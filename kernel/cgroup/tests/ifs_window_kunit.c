// SPDX-License-Identifier: GPL-2.0-only
/* The sliding window of triggers on a total. */
#include <kunit/test.h>

#include "../ifs_window.h"

static void a_steady_rate_fills_the_window_and_no_more(struct kunit *test)
{
	struct ifs_window win;
	u64 step;

	ifs_window_init(&win, 1000, 5000, 70);
	for (step = 1; step < 40; step++)
		KUNIT_EXPECT_EQ(test,
				ifs_window_step(&win, 5000 + 100 * step,
						70 + 3 * step),
				3 * min(step, 10ULL));
}

static void a_spike_stays_for_one_window(struct kunit *test)
{
	struct ifs_window win;
	u64 step;

	ifs_window_init(&win, 1000, 0, 0);
	for (step = 1; step < 30; step++)
		KUNIT_EXPECT_EQ(test,
				ifs_window_step(&win, 100 * step,
						step < 5 ? 0 : 600),
				step >= 5 && step < 15 ? 600 : 0);
}

static void a_late_reading_is_scaled_to_the_window(struct kunit *test)
{
	struct ifs_window win;

	ifs_window_init(&win, 10 * NSEC_PER_SEC, 0, 0);
	KUNIT_EXPECT_EQ(test,
			ifs_window_step(&win, 40 * NSEC_PER_SEC, BIT_ULL(50)),
			BIT_ULL(48));
}

static struct kunit_case window_cases[] = {
	KUNIT_CASE(a_steady_rate_fills_the_window_and_no_more),
	KUNIT_CASE(a_spike_stays_for_one_window),
	KUNIT_CASE(a_late_reading_is_scaled_to_the_window),
	{}
};

static struct kunit_suite window_suite = {
	.name = "cgroup_ifs_window",
	.test_cases = window_cases,
};

kunit_test_suite(window_suite);
