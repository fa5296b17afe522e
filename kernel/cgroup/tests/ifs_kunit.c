// SPDX-License-Identifier: GPL-2.0-only
/* Buckets, and counters in a private tree of groups. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../ifs.h"

#define SEED 20261225

static void edges_are_the_documented_ones(struct kunit *test)
{
	static const u64 first[] = { 0, 64, 128, 256, 320, 384, 448, 512, 640 };
	unsigned int i;

	KUNIT_EXPECT_EQ(test, IFS_NR_BUCKETS, 98);
	for (i = 0; i < ARRAY_SIZE(first); i++)
		KUNIT_EXPECT_EQ(test, ifs_bucket_low(i), first[i]);
	KUNIT_EXPECT_EQ(test, ifs_bucket_low(90), 939524096);
	KUNIT_EXPECT_EQ(test, ifs_bucket_low(91), 1073741824);
	KUNIT_EXPECT_EQ(test, ifs_bucket_low(97), 68719476736);
	KUNIT_EXPECT_EQ(test, ifs_bucket(U64_MAX), 97);
}

static void each_edge_starts_its_bucket(struct kunit *test)
{
	unsigned int bucket;

	KUNIT_EXPECT_EQ(test, ifs_bucket(0), 0);
	for (bucket = 1; bucket < IFS_NR_BUCKETS; bucket++) {
		u64 low = ifs_bucket_low(bucket);

		KUNIT_EXPECT_EQ(test, ifs_bucket(low), bucket);
		KUNIT_EXPECT_EQ(test, ifs_bucket(low - 1), bucket - 1);
	}
}

/* Any length up to 18 minutes, evenly spread over the orders of magnitude. */
static u64 random_ns(struct rnd_state *rnd)
{
	u64 ns = (u64)prandom_u32_state(rnd) << 8;

	return ns >> prandom_u32_state(rnd) % 40;
}

static void any_time_lies_within_its_bucket(struct kunit *test)
{
	struct rnd_state rnd;
	unsigned int i;

	prandom_seed_state(&rnd, SEED);
	for (i = 0; i < 5000; i++) {
		u64 ns = random_ns(&rnd);
		unsigned int bucket = ifs_bucket(ns);

		KUNIT_ASSERT_LE(test, ifs_bucket_low(bucket), ns);
		if (bucket != IFS_OPEN_BUCKET)
			KUNIT_ASSERT_LT(test, ns, ifs_bucket_low(bucket + 1));
	}
}

static void time_does_not_run_backwards(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ifs_elapsed(100, 130), 30);
	KUNIT_EXPECT_EQ(test, ifs_elapsed(130, 100), 0);
	KUNIT_EXPECT_EQ(test, ifs_elapsed(U64_MAX - 9, 20), 30);
}

static void per_cpu_memory_is_within_budget(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, sizeof(struct ifs_cpu), 72);
	KUNIT_EXPECT_EQ(test, sizeof(struct ifs_row), 256);
}

/*
 * ROOT has the children MIDDLE and AUNT, and MIDDLE has LEFT and RIGHT. From
 * DEEP on, a chain with a twig at every third level hangs below AUNT.
 */
enum {
	ROOT,
	MIDDLE,
	AUNT,
	LEFT,
	RIGHT,
	DEEP,
	GROUPS = DEEP + 3 * IFS_HUB_LEVEL_MAX
};

static int parent_of(int id)
{
	static const int near[] = { -1, ROOT, ROOT, MIDDLE, MIDDLE, AUNT };

	return id <= DEEP ? near[id] : id - 1 - (id % 4 == 0);
}

struct tree {
	struct ifs_group *group[GROUPS];
	struct ifs_stats expected[GROUPS];
	struct ifs_stats read;
};

static void remove_group(struct tree *tree, int id)
{
	if (tree->group[id]) {
		ifs_group_retire(tree->group[id]);
		ifs_group_release(tree->group[id]);
	}
	tree->group[id] = NULL;
}

static int tree_init(struct kunit *test)
{
	struct tree *tree = kvzalloc(sizeof(*tree), GFP_KERNEL);
	int id;

	test->priv = tree;
	if (!tree)
		return -ENOMEM;

	for (id = 0; id < GROUPS; id++) {
		tree->group[id] =
			ifs_group_alloc(id ? tree->group[parent_of(id)] : NULL);
		if (!tree->group[id])
			return -ENOMEM;
	}
	return 0;
}

static void tree_exit(struct kunit *test)
{
	int id = GROUPS;

	while (test->priv && id--)
		remove_group(test->priv, id);
	kvfree(test->priv);
}

static void charge(struct tree *tree, int id, enum ifs_category cat, u64 ns)
{
	bool event = ifs_has_hist(cat);

	scoped_guard(irqsave)
		ifs_group_charge(tree->group[id], cat, ns,
				 event ? ifs_bucket(ns) : IFS_NO_BUCKET);

	tree->expected[id].self[cat] += ns;
	for (; id >= 0; id = parent_of(id)) {
		tree->expected[id].total[cat] += ns;
		if (event)
			tree->expected[id]
				.count[ifs_hist_slot(cat)][ifs_bucket(ns)]++;
	}
}

static void read_group(struct tree *tree, int id)
{
	tree->read = ifs_group_open(tree->group[id])->stats;
	ifs_group_close(tree->group[id]);
}

static void check(struct kunit *test, int id)
{
	struct tree *tree = test->priv;

	read_group(tree, id);
	KUNIT_ASSERT_EQ_MSG(test,
			    memcmp(&tree->read, &tree->expected[id],
				   sizeof(tree->read)),
			    0, "group %d", id);
}

static void full_counts_spill_and_spare_their_neighbours(struct kunit *test)
{
	struct tree *tree = test->priv;
	unsigned int i;

	charge(tree, LEFT, IFS_HARDIRQ, 1280);
	for (i = 0; i < 1000; i++)
		charge(tree, LEFT, IFS_HARDIRQ, 1024);

	check(test, ROOT);
	KUNIT_EXPECT_EQ(test, tree->read.count[ifs_hist_slot(IFS_HARDIRQ)][11],
			1000);
	KUNIT_EXPECT_EQ(test, tree->read.count[ifs_hist_slot(IFS_HARDIRQ)][12],
			1);
	KUNIT_EXPECT_EQ(test, tree->read.total[IFS_HARDIRQ], 1025280);
	KUNIT_EXPECT_EQ(test, tree->read.self[IFS_HARDIRQ], 0);
}

static void counts_pass_32_bits(struct kunit *test)
{
	struct tree *tree = test->priv;

	atomic64_add(
		U32_MAX,
		&tree->group[LEFT]->inbox->count[ifs_hist_slot(IFS_SLEEP)][0]);
	ifs_group_announce(tree->group[LEFT], IFS_SLEEP, BIT(0));
	charge(tree, LEFT, IFS_SLEEP, 1);
	charge(tree, LEFT, IFS_SLEEP, 1);

	read_group(tree, ROOT);
	KUNIT_EXPECT_EQ(test, tree->read.count[ifs_hist_slot(IFS_SLEEP)][0],
			BIT_ULL(32) + 1);
}

static void a_removed_child_stays_in_its_ancestors(struct kunit *test)
{
	struct tree *tree = test->priv;

	charge(tree, LEFT, IFS_MUTEX, 5000);
	charge(tree, RIGHT, IFS_STEAL, 7000);
	remove_group(tree, LEFT);
	check(test, MIDDLE);

	charge(tree, RIGHT, IFS_MUTEX, 9000);
	remove_group(tree, RIGHT);
	remove_group(tree, MIDDLE);
	check(test, ROOT);
	KUNIT_EXPECT_EQ(test, tree->read.total[IFS_MUTEX], 14000);
}

static void reads_in_any_order_see_everything_once(struct kunit *test)
{
	struct rnd_state rnd;
	unsigned int i;

	prandom_seed_state(&rnd, SEED);
	for (i = 0; i < 3000; i++) {
		int id = prandom_u32_state(&rnd) % GROUPS;
		int cat = prandom_u32_state(&rnd) % IFS_NR_CATEGORIES;

		if (prandom_u32_state(&rnd) % 16)
			charge(test->priv, id, cat, random_ns(&rnd));
		else
			check(test, id);
	}
	check(test, ROOT);
}

static int rows_here(struct ifs_group *group)
{
	int kind, rows = 0;

	for (kind = 0; kind < IFS_NR_ROW_KINDS; kind++)
		rows += !!READ_ONCE(this_cpu_ptr(group->cpu)->row[kind]);
	return rows;
}

static void more_groups_than_rows_lose_nothing(struct kunit *test)
{
	struct tree *tree = test->priv;
	int lap, id, cat, rows = 0;

	static_assert(GROUPS * IFS_NR_CATEGORIES > IFS_POOL_ROWS);
	migrate_disable();
	for (lap = 0; lap < 40; lap++) {
		for (id = 0; id < GROUPS; id++) {
			for (cat = 0; cat < IFS_NR_CATEGORIES; cat++)
				charge(tree, id, cat, 1000 * lap + id);
		}
		read_group(tree, lap);
	}
	for (id = 0; id < GROUPS; id++)
		rows += rows_here(tree->group[id]);
	migrate_enable();

	if (cgroup_ifs_enabled())
		KUNIT_EXPECT_GT(test, rows, IFS_POOL_ROWS * 3 / 4);
	KUNIT_EXPECT_LT(test, rows, IFS_POOL_ROWS);
	for (id = 0; id < GROUPS; id++)
		check(test, id);
}

/* The writer found the row's number positive, and a reader then came and went. */
static void a_late_writer_is_seen_without_a_trail(struct kunit *test)
{
	struct tree *tree = test->priv;
	struct ifs_group *group = tree->group[LEFT];
	struct ifs_row *row;
	int i;

	if (!cgroup_ifs_enabled())
		kunit_skip(test, "there are no rows while IFS is off");
	scoped_guard(irqsave) {
		for (i = 0; i < 100; i++)
			charge(tree, LEFT, IFS_MUTEX, 10);
		row = this_cpu_read(ifs_rows) +
		      this_cpu_ptr(group->cpu)->row[IFS_MUTEX];
	}
	KUNIT_ASSERT_PTR_EQ(test, row->group, group);
	check(test, ROOT);

	KUNIT_ASSERT_TRUE(test, ifs_row_add(row, 5, 0));
	/* A cookie misses an expedited grace period that overlaps a normal one. */
	while (!poll_state_synchronize_rcu(row->cookie))
		synchronize_rcu();
	KUNIT_EXPECT_TRUE(test, test_bit(0, &group->queued));
	read_group(tree, ROOT);
	KUNIT_EXPECT_EQ(test, tree->read.total[IFS_MUTEX], 1005);
	KUNIT_EXPECT_FALSE(test, test_bit(0, &group->queued));
}

static void a_deep_trail_is_short(struct kunit *test)
{
	struct tree *tree = test->priv;
	int id, queued = 0;

	charge(tree, GROUPS - 1, IFS_SLEEP, 1000);
	for (id = 0; id < GROUPS; id++)
		queued += test_bit(0, &tree->group[id]->queued);
	KUNIT_EXPECT_EQ(test, queued, IFS_HUB_LEVEL_MAX + 1);

	for (id = 0; id < GROUPS; id++)
		check(test, id);
}

static void removals_at_any_depth_lose_nothing(struct kunit *test)
{
	struct rnd_state rnd;
	int last, i;

	prandom_seed_state(&rnd, SEED);
	for (last = GROUPS - 1; last > ROOT; last--) {
		for (i = 0; i < 8; i++)
			charge(test->priv, prandom_u32_state(&rnd) % last,
			       IFS_MUTEX, random_ns(&rnd));
		charge(test->priv, last, IFS_SLEEP, random_ns(&rnd));
		remove_group(test->priv, last);
		if (prandom_u32_state(&rnd) % 2)
			check(test, prandom_u32_state(&rnd) % last);
	}
	check(test, ROOT);
}

static struct kunit_case hist_cases[] = {
	KUNIT_CASE(edges_are_the_documented_ones),
	KUNIT_CASE(each_edge_starts_its_bucket),
	KUNIT_CASE(any_time_lies_within_its_bucket),
	KUNIT_CASE(time_does_not_run_backwards),
	KUNIT_CASE(per_cpu_memory_is_within_budget),
	{}
};

static struct kunit_suite hist_suite = {
	.name = "cgroup_ifs_hist",
	.test_cases = hist_cases,
};

static struct kunit_case counter_cases[] = {
	KUNIT_CASE(full_counts_spill_and_spare_their_neighbours),
	KUNIT_CASE(counts_pass_32_bits),
	KUNIT_CASE(a_removed_child_stays_in_its_ancestors),
	KUNIT_CASE(reads_in_any_order_see_everything_once),
	KUNIT_CASE(more_groups_than_rows_lose_nothing),
	KUNIT_CASE(a_late_writer_is_seen_without_a_trail),
	KUNIT_CASE(a_deep_trail_is_short),
	KUNIT_CASE(removals_at_any_depth_lose_nothing),
	{}
};

static struct kunit_suite counter_suite = {
	.name = "cgroup_ifs_counters",
	.init = tree_init,
	.exit = tree_exit,
	.test_cases = counter_cases,
};

kunit_test_suites(&hist_suite, &counter_suite);
