// SPDX-License-Identifier: GPL-2.0-only
/* The rows of the tables name each other, which the compiler cannot check. */
#include "explain/explain.h"
#include "tests/unit/unit.h"

TEST(a_category_names_rows_that_exist)
{
	unsigned int colours = 0;

	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		const struct category *c = &categories[cat];

		ck_assert_int_eq(category_find(c->name), cat);
		if (c->verdict)
			ck_assert_str_eq(category_cause(cat)->name, c->verdict);
		if (c->part_of)
			ck_assert_int_ge(category_find(c->part_of), 0);
		if (!category_is(cat, CATEGORY_LOST))
			continue;
		ck_assert_msg(c->colour && !(colours & 1U << c->colour),
			      "%s has no colour of its own", c->name);
		colours |= 1U << c->colour;
	}
}

TEST(no_loss_is_quiet)
{
	int unknown = category_add("gpuwait");

	for_each_category(cat)
		ck_assert(category_is_cause(cat) ==
			  (category_cause(cat) != CAUSE_QUIET));
	ck_assert_ptr_eq(category_cause(unknown), CAUSE_UNEXPLAINED);
	category_forget();
}

TEST(every_verdict_can_be_reached_and_advises)
{
	for (const struct cause *c = causes + 1; c < CAUSE_UNEXPLAINED; c++) {
		bool reached = false;

		for (int i = 0; i < (CULPRIT_DEVICE + 1) * NR_VIAS * 2; i++) {
			struct culprit culprit = { CAT_RUNDELAY,
						   i / 2 / NR_VIAS, .name = "",
						   .via = i / 2 % NR_VIAS,
						   .marks = i % 2 *
							    CULPRIT_CALLER };

			for_each_category(cat) {
				culprit.cat = cat;
				reached |= culprit_cause(&culprit) == c;
			}
		}
		for_each_category(cat)
			reached |= category_cause(cat) == c;
		ck_assert_msg(reached, "nothing leads to %s", c->name);
		ck_assert(c->subject && (c->advice[0] || c->advise));
	}
}
