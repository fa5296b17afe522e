// SPDX-License-Identifier: GPL-2.0-only
#include "capture/foreign/foreign.h"
#include "tests/unit/unit.h"

#define SECOND ((int64_t)NSEC_PER_SEC)

static struct stamp parse(const char *text)
{
	struct stamp stamp;

	ck_assert_msg(!stamp_parse(text, &stamp), "%s", text);
	return stamp;
}

TEST(spellings_of_one_moment)
{
	static const char *const spellings[] = {
		"2026-12-25T14:02:10.000000Z",
		"2026-12-25 14:02:10",
		"2026-12-25t15:02:10+01:00",
		"2026/12/25 14:02:10 UTC",
		"25.12.2026 14:02:10",
		"12/25/2026 2:02:10 PM",
		"25/12/26 14:02:10",
		"25-Dec-2026 14:02:10",
		"December 25, 2026, 2:02:10\u202fpm",
		"Fri, 25 Dec 2026 14:02:10 GMT",
		"1798207330",
		"46381.584837963",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		struct stamp stamp = parse(spellings[i]);

		ck_assert_msg(stamp.dated && !stamp.coarse &&
				      stamp.ns == 1798207330 * SECOND,
			      "%s", spellings[i]);
	}
}

static int64_t time_of_day(const char *text)
{
	struct stamp stamp = parse(text);

	return stamp.dated ? -1 : stamp.ns;
}

TEST(spellings_of_a_time_of_day)
{
	ck_assert_int_eq(time_of_day("0:02:10,00"), 130 * SECOND);
	ck_assert_int_eq(time_of_day("12:02:10 AM"), 130 * SECOND);
	ck_assert_int_eq(time_of_day("1899-12-30 00:02:10"), 130 * SECOND);
	ck_assert_int_eq(time_of_day("0.00150463"), 130 * SECOND);
	ck_assert_int_eq(time_of_day("01/02/2026 00:02:10"), 130 * SECOND);
}

TEST(what_a_spreadsheet_lost_is_flagged)
{
	struct stamp stamp;

	ck_assert(parse("01/02/2026 00:02:10").unclear);
	ck_assert(!parse("02/02/2026 00:02:10").unclear);
	ck_assert(parse("12/25/2026 14:02").coarse);
	ck_assert(parse("21:57.6").coarse);
	ck_assert(parse("2026-12-25").coarse);
	ck_assert(parse("0.58").coarse);
	ck_assert_int_eq(stamp_parse("########", &stamp), -EINVAL);
	ck_assert_int_eq(stamp_parse("14:61:00", &stamp), -EINVAL);
}

static uint64_t span_ms(const char *const *texts)
{
	struct stamp_clock clock = {};

	for (; *texts; texts++) {
		struct stamp stamp = parse(*texts);

		stamp_clock_advance(&clock, &stamp);
	}
	return clock.mono_ns / NSEC_PER_MSEC;
}

#define SPAN_MS(...) span_ms((const char *[]){ __VA_ARGS__, NULL })

TEST(the_clock_never_runs_backwards)
{
	ck_assert_uint_eq(SPAN_MS("23:59:59", "00:00:01"), 2000);
	ck_assert_uint_eq(SPAN_MS("10:00:19.99", "10:00:19.00"), 10);
	ck_assert_uint_eq(SPAN_MS("23:59:59.99", "23:59:59.00", "00:00:00.01"),
			  20);
	ck_assert_uint_eq(SPAN_MS("10:00:05", "10:00:04", "10:00:06"), 1000);
	ck_assert_uint_eq(
		SPAN_MS("23:59:59", "00:00:00", "23:59:59", "00:00:01"), 2000);
	ck_assert_uint_eq(
		SPAN_MS("02:59:58", "02:59:59", "02:00:00", "02:00:01"), 2000);
}
