// SPDX-License-Identifier: GPL-2.0-only
/* Sums of culprits along the tree, and the bounded table that they go to. */
#include "model/blame_table.h"
#include "tests/unit/unit.h"

#define MS NSEC_PER_MSEC

static struct culprits table;

static void blame(const char *path, uint64_t ns)
{
	ck_assert_int_eq(
		culprits_append(&table,
				&(struct culprit){ CAT_RUNDELAY, .ns = ns,
						   .name = (char *)path }),
		0);
}

static uint64_t time_within(const struct culprits *culprits, const char *top)
{
	uint64_t ns = 0;

	for_each_culprit(c, culprits)
		ns += cgroup_path_below(c->name, top) ? c->ns : 0;
	return ns;
}

static void expect_first(const char *victim, const char *name, uint64_t ns)
{
	culprits_roll_up(&table, victim);
	ck_assert_str_eq(table.item[0].name, name);
	ck_assert_uint_eq(table.item[0].ns, ns);
	culprits_free(&table);
}

TEST(a_branch_is_named_by_the_deepest_that_holds_most_of_it)
{
	blame("/batch/etl/a", 45);
	blame("/batch/etl/b", 40);
	blame("/batch/cron", 15);
	blame("/batch-2", 60);
	expect_first("web", "/batch/etl", 85);
	blame("/batch/etl", 79);
	blame("/batch/cron", 21);
	expect_first("web", "/batch", 100);
}

TEST(siblings_of_the_victim_are_not_summed)
{
	blame("/pod/a", 50);
	blame("/pod/b", 40);
	blame("/pod", 30);
	blame("/", 20);
	expect_first("pod/web", "/pod/a", 50);
}

static void blame_randomly(uint64_t *seed, int nr)
{
	while (nr--) {
		struct phrase path = {};

		for (uint64_t depth = 1 + unit_random(seed) % 4; depth; depth--)
			phrase_add(
				&path, "/%d",
				(int)(unit_random(seed) % (*path.s ? 12 : 3)));
		blame(path.s, 1 + (unit_random(seed) % (10 * MS) >>
				   unit_random(seed) % 12));
	}
}

TEST(no_time_leaves_its_branch)
{
	static const char *const branches[] = { "/0", "/1", "/2" };

	for (uint64_t run = 1, seed = 1; run <= 200; run++) {
		uint64_t true_ns[3];

		blame_randomly(&seed, 1 + (int)run * 3);
		for (int i = 0; i < 3; i++)
			true_ns[i] = time_within(&table, branches[i]);
		culprits_condense(&table, "web", 16);
		ck_assert_uint_le(table.len, 16 + 3);
		if (run % 2)
			culprits_roll_up(&table, "web");
		for (int i = 0; i < 3; i++)
			ck_assert_uint_eq(time_within(&table, branches[i]),
					  true_ns[i]);
		culprits_free(&table);
	}
}

/* Each round has other jobs, more than the table has entries. */
TEST(a_reader_of_every_round_loses_no_job)
{
	struct snapshot now = {}, before = {}, delta = {};
	struct blame_table bounded = {};
	uint64_t seed = 3;

	before.cat[CAT_RUNDELAY].present = true;
	blame_make(&before.cat[CAT_RUNDELAY]);
	for (int round = 0; round < 50; round++) {
		uint64_t true_ns;

		for (uint64_t job = unit_random(&seed) % 100 + 1; job; job--)
			blame(phrase("/ci/%d.%d", round, (int)job).s,
			      1 + unit_random(&seed) % (10 * MS));
		true_ns = time_within(&table, "/ci");
		culprits_condense(&table, "web", BLAME_TABLE_ENTRIES);
		ck_assert_int_eq(
			blame_table_add(&bounded, CAT_RUNDELAY, &table), 0);
		culprits_free(&table);
		snapshot_clear(&now);
		now.cat[CAT_RUNDELAY].present = true;
		now.cat[CAT_RUNDELAY].total_ns = bounded.known_ns;
		ck_assert_int_eq(blame_table_read(&bounded, CAT_RUNDELAY, &now),
				 0);
		ck_assert_uint_le(now.culprits.len, BLAME_TABLE_ENTRIES);
		ck_assert_int_eq(snapshot_delta(&delta, &now, &before), 0);
		ck_assert_uint_eq(time_within(&delta.culprits, "/ci"), true_ns);
		ck_assert_int_eq(snapshot_copy(&before, &now), 0);
	}
	snapshot_free(&now);
	snapshot_free(&before);
	snapshot_free(&delta);
	culprits_free(&bounded.culprits);
}
