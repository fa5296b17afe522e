// SPDX-License-Identifier: GPL-2.0-only
#include "tests/unit/unit.h"
#include "util/moment.h"
#include "util/text.h"

#define SECOND ((int64_t)NSEC_PER_SEC)
#define BEFORE_MIDNIGHT (1798243190 * SECOND) /* 2026-12-25T23:59:50Z */

static int64_t offset(const char *text)
{
	struct moment moment;

	ck_assert_msg(!moment_parse(text, &moment), "%s", text);
	return moment_offset(&moment, BEFORE_MIDNIGHT);
}

TEST(a_time_of_day_can_be_past_midnight_or_just_before_the_start)
{
	ck_assert_int_eq(offset("00:00:05"), 15 * SECOND);
	ck_assert_int_eq(offset("23:59"), -50 * SECOND);
	ck_assert_int_eq(offset("23:59:50,5 utc"), SECOND / 2);
	ck_assert_int_eq(offset("2026-12-26 01:00:00+01:00"), 10 * SECOND);
}

TEST(any_stamp_that_we_print_is_read_back)
{
	uint64_t seed = 1;

	for (int i = 0; i < 1000; i++) {
		int64_t wall_ns = (int64_t)(unit_random(&seed) >> 12) * 1000;

		ck_assert_int_eq(offset(text_utc(wall_ns).s),
				 wall_ns - BEFORE_MIDNIGHT);
	}
}

TEST(a_minus_counts_back_from_now)
{
	int64_t before = clock_wall_ns();
	struct moment moment;

	ck_assert_int_eq(moment_parse("-5", &moment), 0);
	ck_assert_int_eq(moment.kind, MOMENT_DATE);
	ck_assert_int_ge(moment.ns + 5 * SECOND, before);
	ck_assert_int_le(moment.ns + 5 * SECOND, clock_wall_ns());
}

TEST(nonsense_is_refused)
{
	static const char *const bad[] = {
		"", "--5", "25:00", "10:00x", "2026-02-30T10:00", "2026-12-25"
	};
	struct moment moment;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(moment_parse(bad[i], &moment), "%s", bad[i]);
}
