// SPDX-License-Identifier: GPL-2.0-only
/* Numbers and names, as users type them and as we show them. */
#include "tests/unit/unit.h"
#include "util/cpulist.h"
#include "util/parse.h"
#include "util/text.h"

static uint64_t time_of(const char *text)
{
	uint64_t ns;

	return parse_time(text, &ns) ? UINT64_MAX : ns;
}

TEST(times)
{
	static const char *const bad[] = { "",	   "-1", "nan", "inf",
					   "0x10", " 1", "1x",	"1e30" };

	ck_assert_uint_eq(time_of("0.1"), 100 * NSEC_PER_MSEC);
	ck_assert_uint_eq(time_of("100ms"), 100 * NSEC_PER_MSEC);
	ck_assert_uint_eq(time_of("5m"), 300 * NSEC_PER_SEC);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(time_of(bad[i]) == UINT64_MAX, "%s", bad[i]);
}

TEST(sizes)
{
	uint64_t bytes;

	ck_assert(!parse_size("1.5k", &bytes) && bytes == 1536);
	ck_assert(!parse_size("2 TiB", &bytes) && bytes == 2ULL << 40);
	ck_assert_int_eq(parse_size("2P", &bytes), -EINVAL);
}

TEST(integers_at_their_limits)
{
	uint64_t u;
	int64_t i;

	ck_assert(!parse_u64("18446744073709551615", &u) && u == UINT64_MAX);
	ck_assert_int_eq(parse_u64("18446744073709551616", &u), -ERANGE);
	ck_assert(!parse_i64("-9223372036854775808", &i) && i == INT64_MIN);
	ck_assert_int_eq(parse_i64("9223372036854775808", &i), -ERANGE);
}

TEST(cpu_lists)
{
	struct cpulist cpus;

	ck_assert_int_eq(cpulist_parse("0-1,64,8191\n", &cpus), 0);
	ck_assert_int_eq(cpulist_count(&cpus), 4);
	ck_assert_int_eq(cpulist_next(&cpus, 1), 64);
	ck_assert_int_lt(cpulist_parse("3-1", &cpus), 0);
	ck_assert_int_lt(cpulist_parse("8192", &cpus), 0);
}

TEST(a_shown_bound_is_never_below_the_true_one)
{
	uint64_t seed = 1;

	for (int i = 0; i < 5000; i++) {
		uint64_t ns = 1 + (unit_random(&seed) >> (24 + i % 40));
		struct short_text text = text_bound(ns);
		uint64_t shown = time_of(text.s + 2);

		ck_assert_msg(shown >= ns && shown <= ns + ns / 90,
			      "%" PRIu64 " as %s", ns, text.s);
	}
}

TEST(names_cannot_drive_a_terminal)
{
	char buf[64];

	ck_assert_str_eq(text_safe(buf, sizeof(buf), "a\033[2J\xff\u00e9"),
			 "a\\x1b[2J\\xff\u00e9");
	ck_assert_str_eq(text_safe(buf, 3, "a\u00e9"), "a");
}
