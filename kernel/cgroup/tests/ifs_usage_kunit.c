// SPDX-License-Identifier: GPL-2.0-only
/* Who has lately grown, when several do within one grain. */
#include <kunit/test.h>
#include <linux/delay.h>

#include "../ifs_resource.h"

#define GRAIN_NS (600 * NSEC_PER_SEC)

/* Keys 1 to 3 fill a grain of @number, the lightest first. Returns a later time. */
static u64 three_growers(struct kunit *test, u64 number,
			 struct ifs_usage_query *query)
{
	u64 key, later;
	int err;

	scoped_guard(mutex, &ifs_blame_mutex)
		err = ifs_usage_alloc();
	KUNIT_ASSERT_EQ(test, err, 0);

	/* No cgroup has such a number. A ring starts with a grain of its own. */
	*query = (struct ifs_usage_query){
		.id = ifs_usage_id(IFS_USAGE_GROWTH, BIT_ULL(50) + number),
		.enough = U64_MAX,
	};
	for (key = 1; key <= 3; key++)
		ifs_usage_note(query->id, key, 10 * key,
			       key > 1 ? GRAIN_NS : 0);
	msleep(20);
	later = local_clock();
	msleep(20);
	return later;
}

static void the_first_grower_is_found_when_it_grows_again(struct kunit *test)
{
	struct ifs_usage_query query;
	u64 later = three_growers(test, 1, &query);

	KUNIT_EXPECT_EQ(test, ifs_usage_total(&query), 60);
	KUNIT_EXPECT_EQ(test, ifs_usage_draw(query.id, later), 0);
	ifs_usage_note(query.id, 1, 5, GRAIN_NS);
	KUNIT_EXPECT_EQ(test, ifs_usage_draw(query.id, later), 1);
}

static void a_fourth_grower_shares_the_lightest_entry(struct kunit *test)
{
	struct ifs_usage_query query;
	u64 later = three_growers(test, 2, &query);

	ifs_usage_note(query.id, 4, 5, GRAIN_NS);
	KUNIT_EXPECT_EQ(test, ifs_usage_total(&query), 65);
	query.from = later;
	KUNIT_EXPECT_EQ(test, ifs_usage_total(&query), 15);
}

/* The grain before is the three growers'; the latest has a fourth alone. */
static void a_walk_takes_what_is_enough(struct kunit *test)
{
	struct ifs_usage_query query;

	three_growers(test, 3, &query);
	ifs_usage_note(query.id, 4, 5, 0);
	for (query.enough = 0; query.enough < 70; query.enough++)
		KUNIT_EXPECT_EQ(test, ifs_usage_total(&query),
				min(query.enough, 65));
}

static struct kunit_case usage_cases[] = {
	KUNIT_CASE(the_first_grower_is_found_when_it_grows_again),
	KUNIT_CASE(a_fourth_grower_shares_the_lightest_entry),
	KUNIT_CASE(a_walk_takes_what_is_enough),
	{}
};

static struct kunit_suite usage_suite = {
	.name = "cgroup_ifs_usage",
	.test_cases = usage_cases,
};

kunit_test_suite(usage_suite);
