// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "capture/foreign/foreign.h"
#include "tests/unit/unit.h"

TEST(spellings_of_a_count)
{
	static const char *const spellings[] = {
		"1234567",	"+1234567",
		"1,234,567",	"1.234.567",
		"1 234 567",	"1'234'567",
		"'1234567",	"1234567.0",
		"1234567,00",	"1,234,567.00",
		"1.234.567,00", "1.234567E+06",
		"1,2345670e6",	"1\u00a0234\u00a0567",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		char grouping = 0;
		uint64_t count = 0;
		bool negative;

		cell_count(spellings[i], &grouping, &count, &negative, NULL);
		ck_assert_msg(count == 1234567 && !negative, "%s",
			      spellings[i]);
	}
}

static void expect_refusal(const char *text, char grouping, const char *cause)
{
	struct reason why = {};
	uint64_t count;
	bool negative;

	ck_assert_int_lt(cell_count(text, &grouping, &count, &negative, &why),
			 0);
	ck_assert_msg(strstr(why.text, cause), "%s", why.text);
}

TEST(doubtful_counts_are_refused)
{
	expect_refusal("6.20253E+11", 0, "lost digits");
	expect_refusal("1E+99999999999", 0, "lost digits");
	expect_refusal("1.000", 0, "thousands mark");
	expect_refusal("1.234", ',', "whole number");
	expect_refusal("12.5", 0, "whole number");
	expect_refusal("1,23,456", 0, "whole number");
	expect_refusal("18446744073709551616", 0, "whole number");
	expect_refusal("", 0, "whole number");
}

TEST(an_earlier_cell_settles_the_mark)
{
	char grouping = 0;
	uint64_t count;
	bool negative;

	cell_count("2.186.841", &grouping, &count, &negative, NULL);
	ck_assert_int_eq(
		cell_count("1.000", &grouping, &count, &negative, NULL), 0);
	ck_assert_uint_eq(count, 1000);
}

static void expect_cell(const char *text, const char *cell)
{
	char out[CELL_ROOM];

	*cell_put(out, text) = '\0';
	ck_assert_str_eq(out, cell);
}

TEST(no_cell_starts_a_formula)
{
	expect_cell("=1+1", "\\0751+1");
	expect_cell("-.slice", "\\055.slice");
	expect_cell("@a", "\\100a");
	expect_cell("a;=b", "\"a;=b\"");
	expect_cell("caf\u00e9\033", "caf\u00e9\\033");
	expect_cell("a\\x2db.scope", "a\\x2db.scope");
}
