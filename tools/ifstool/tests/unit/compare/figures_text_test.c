// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "compare/words.h"
#include "tests/unit/unit.h"

static void spells(struct short_text got, const char *want)
{
	ck_assert_str_eq(got.s, want);
}

TEST(ratios)
{
	spells(text_ratio(0.36), "-64%");
	spells(text_ratio(1.031), "+3.1%");
	spells(text_ratio(0.9999), "0%");
	spells(text_ratio(12.5), "12.5x");
	spells(text_ratio(0), "-100%");
	spells(text_ratio(1e-9), "-99.9%");
	spells(text_ratio(INFINITY), "new");
	spells(text_interval((struct interval){ 1.5, INFINITY }), "above +50%");
}

TEST(counts)
{
	spells(text_count(999.4), "999");
	spells(text_count(999.6), "1k");
	spells(text_count(12345678), "12.3M");
	spells(text_share(0.001), "<1%");
}

TEST(unknown_is_not_zero)
{
	spells(text_count(NAN), "-");
	spells(text_rate(NAN), "-");
	spells(text_ratio(NAN), "-");
	spells(text_share(NAN), "-");
	spells(text_rate(0), "0");
}
