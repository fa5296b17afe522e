// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "compare/figures_text.h"
#include "tests/unit/unit.h"

static void spells(struct short_text got, const char *want)
{
	ck_assert_str_eq(got.s, want);
}

TEST(ratios)
{
	spells(words_ratio(0.36), "-64%");
	spells(words_ratio(1.031), "+3.1%");
	spells(words_ratio(0.9999), "0%");
	spells(words_ratio(12.5), "12.5x");
	spells(words_ratio(0), "-100%");
	spells(words_ratio(1e-9), "-99.9%");
	spells(words_ratio(INFINITY), "new");
	spells(words_interval((struct interval){ 1.5, INFINITY }),
	       "above +50%");
}

TEST(counts)
{
	spells(words_count(999.4), "999");
	spells(words_count(999.6), "1k");
	spells(words_count(12345678), "12.3M");
	spells(words_share(0.001), "<1%");
}

TEST(unknown_is_not_zero)
{
	spells(words_count(NAN), "-");
	spells(words_rate(NAN), "-");
	spells(words_ratio(NAN), "-");
	spells(words_share(NAN), "-");
	spells(words_rate(0), "0");
}
