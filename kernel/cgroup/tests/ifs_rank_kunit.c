// SPDX-License-Identifier: GPL-2.0-only
/* The ranking of culprits. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../ifs_rank.h"

static struct ifs_rank *new_rank(struct kunit *test)
{
	struct ifs_rank *rank = kunit_kzalloc(test, sizeof(*rank), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rank);
	return rank;
}

static void add(struct ifs_rank *rank, u64 key, u64 ns)
{
	ifs_entry_add(ifs_rank_find(rank, key), ns);
}

static u64 time_of(const struct ifs_rank *rank, u64 key)
{
	unsigned int i;

	for (i = 0; i < IFS_RANK_SIZE; i++) {
		if (rank->entry[i].key == key)
			return rank->entry[i].ns;
	}
	return 0;
}

static void the_lowest_leaves_its_time_to_other(struct kunit *test)
{
	struct ifs_rank *rank = new_rank(test);
	u64 key;

	for (key = 1; key <= IFS_RANK_SIZE; key++)
		add(rank, key, key == 7 ? 5 : 100);
	KUNIT_EXPECT_EQ(test, rank->other_ns, 0);

	add(rank, 99, 3);
	KUNIT_EXPECT_EQ(test, rank->other_ns, 5);
	KUNIT_EXPECT_EQ(test, time_of(rank, 7), 0);
	KUNIT_EXPECT_EQ(test, time_of(rank, 99), 3);
	KUNIT_EXPECT_EQ(test, ifs_rank_find(rank, 99)->serial,
			IFS_RANK_SIZE + 1);
}

static void a_heavy_key_stands_out_of_a_crowd(struct kunit *test)
{
	u64 total = 0, heavy = 0;
	struct ifs_rank *rank = new_rank(test);
	struct rnd_state rnd;
	unsigned int i;

	prandom_seed_state(&rnd, 20261225);
	for (i = 0; i < 5000; i++) {
		u64 key = prandom_u32_state(&rnd) % 8 ?
				  prandom_u32_state(&rnd) % 500 + 2 :
				  1;
		u64 ns = prandom_u32_state(&rnd) % 1000 + 1;

		add(rank, key, ns);
		total += ns;
		heavy += key == 1 ? ns : 0;
		KUNIT_ASSERT_EQ(test, ifs_rank_sum(rank), total);
	}
	KUNIT_EXPECT_LE(test, time_of(rank, 1), heavy);
	KUNIT_EXPECT_GE(test, time_of(rank, 1), heavy - total / IFS_RANK_SIZE);
}

static void old_culprits_make_room_for_new_ones(struct kunit *test)
{
	struct ifs_rank *rank = new_rank(test);
	unsigned int i;

	for (i = 1; i <= IFS_RANK_SIZE; i++)
		add(rank, i, BIT_ULL(30) * i);
	ifs_rank_age(rank, 100);

	for (i = 0; i < 10; i++) {
		add(rank, 101, 1000);
		add(rank, 102, 1000);
	}
	KUNIT_EXPECT_EQ(test, time_of(rank, 101), 10000);
	KUNIT_EXPECT_EQ(test, time_of(rank, 102), 10000);
}

static struct kunit_case rank_cases[] = {
	KUNIT_CASE(the_lowest_leaves_its_time_to_other),
	KUNIT_CASE(a_heavy_key_stands_out_of_a_crowd),
	KUNIT_CASE(old_culprits_make_room_for_new_ones),
	{}
};

static struct kunit_suite rank_suite = {
	.name = "cgroup_ifs_rank",
	.test_cases = rank_cases,
};

kunit_test_suite(rank_suite);
