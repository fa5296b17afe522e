// SPDX-License-Identifier: GPL-2.0-only
#include "tests/unit/mock_tree.h"

struct changes {
	char log[256];
	int added, removed;
};

static void note(struct changes *changes, char sign, const char *name)
{
	size_t len = strlen(changes->log);

	snprintf(changes->log + len, sizeof(changes->log) - len, "%c%s ", sign,
		 name);
}

static void added(struct target *target, void *arg)
{
	((struct changes *)arg)->added++;
	note(arg, '+', target->name);
}

static void removed(struct target *target, void *arg)
{
	((struct changes *)arg)->removed++;
	note(arg, '-', target->name);
}

static struct changes refresh(struct target_set *set)
{
	static const struct target_set_ops ops = { added, removed };
	struct changes changes = {};

	ck_assert_int_eq(target_set_refresh(set, &ops, &changes), 0);
	return changes;
}

static void make(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), CG "/%s/cgroup.threads", name);
	tree_write(path, "%s", "");
}

static struct target_set *open_set(struct host *host, unsigned int max_depth,
				   const char *first, const char *second)
{
	const char *names[2] = { first, second };
	struct selection request = { { names, second ? 2 : 1 },
				     .max_depth = max_depth };
	struct reason error;
	struct target_set *set;

	ck_assert_int_eq(target_set_open(host, &request, &set, &error), 0);
	return set;
}

TEST(descendants_come_parents_first_and_go_children_first)
{
	struct host *host = tree_open();
	struct target_set *set;
	struct changes changes;

	make("a");
	make("other");
	set = open_set(host, TARGET_ANY_DEPTH, "a", NULL);
	make("a/b/c");
	changes = refresh(set);
	ck_assert_str_eq(changes.log, "+a/b +a/b/c ");
	ck_assert_ptr_eq(set->targets[2]->parent, set->targets[1]);
	ck_assert_int_eq(refresh(set).added, 0);
	tree_delete(CG "/a");
	changes = refresh(set);
	ck_assert_str_eq(changes.log, "-a/b/c -a/b -a ");
	ck_assert_uint_eq(set->nr, 0);
	target_set_close(set);
	tree_close(host);
}

TEST(a_cgroup_made_again_is_another_one)
{
	struct host *host = tree_open();
	struct target_set *set;
	struct changes changes;

	make("a/b");
	set = open_set(host, 1, "a", NULL);
	/* Moved aside, so that the file system cannot reuse its inode. */
	ck_assert(!rename(sysroot_path(CG "/a/b").s, sysroot_path("/old").s));
	make("a/b/too-deep");
	ck_assert_int_eq(target_open_dir(set->targets[1], HIER_V2), -ENODEV);
	changes = refresh(set);
	ck_assert_str_eq(changes.log, "-a/b +a/b ");
	target_set_close(set);
	tree_close(host);
}

TEST(a_cgroup_named_twice_over_is_listed_once)
{
	struct host *host = tree_open();
	struct target_set *set;

	make("a/b");
	set = open_set(host, TARGET_ANY_DEPTH, "/a/b/", "a");
	ck_assert_uint_eq(set->nr, 2);
	ck_assert_str_eq(set->targets[0]->name, "a");
	target_set_close(set);
	set = open_set(host, 0, "a", CG "/a");
	ck_assert_uint_eq(set->nr, 1);
	target_set_close(set);
	tree_close(host);
}

TEST(the_set_follows_random_churn)
{
	struct host *host = tree_open();
	bool exists[16] = {};
	struct target_set *set;
	uint64_t seed = 7;
	size_t listed = 1;

	make("a");
	set = open_set(host, TARGET_ANY_DEPTH, "a", NULL);
	for (int round = 0; round < 100; round++) {
		struct changes changes;
		size_t want = 1;

		for (size_t i = 0; i < ARRAY_SIZE(exists); i++) {
			char path[64];

			snprintf(path, sizeof(path), CG "/a/%zu/leaf", i);
			exists[i] ^= unit_random(&seed) % 4 == 0;
			if (exists[i])
				make(path + sizeof(CG));
			*strrchr(path, '/') = '\0';
			if (!exists[i])
				tree_delete(path);
			want += exists[i] ? 2 : 0;
		}
		changes = refresh(set);
		listed += changes.added - changes.removed;
		ck_assert_uint_eq(set->nr, want);
		ck_assert_uint_eq(listed, want);
	}
	target_set_close(set);
	tree_close(host);
}

/* State 0: a/N does not exist. 1: it is a leaf. 2: it has a child. */
static size_t set_state(size_t n, int state)
{
	char path[64];

	snprintf(path, sizeof(path), CG "/a/%zu/child", n);
	if (state == 2) {
		make(path + sizeof(CG));
		return 2;
	}
	tree_delete(path);
	*strrchr(path, '/') = '\0';
	if (state)
		make(path + sizeof(CG));
	else
		tree_delete(path);
	return state;
}

TEST(the_count_of_descendants_shows_that_a_leaf_has_grown)
{
	struct host *host = tree_open();
	struct target_set *set;
	int state[16] = {};
	uint64_t seed = 11;

	make("a");
	set = open_set(host, TARGET_ANY_DEPTH, "a", NULL);
	for (int round = 0; round < 200; round++) {
		size_t below = 0;

		for (size_t i = 0; i < ARRAY_SIZE(state); i++) {
			if (unit_random(&seed) % 8 == 0)
				state[i] = (int)(unit_random(&seed) % 3);
			below += set_state(i, state[i]);
		}
		tree_write(CG "/a/cgroup.stat", "nr_descendants %zu\n", below);
		refresh(set);
		ck_assert_uint_eq(set->nr, 1 + below);
	}
	target_set_close(set);
	tree_close(host);
}

TEST(a_notified_set_follows_every_change_at_once)
{
	struct host *host = tree_open();
	struct target_set *set;
	int state[16] = {};
	uint64_t seed = 13;

	make("a");
	set = open_set(host, TARGET_ANY_DEPTH, "a", NULL);
	target_set_notify(set);
	for (int round = 0; round < 400; round++) {
		size_t below = 0, inner = 0, settled = 0;
		bool changed = round < 2;

		for (size_t i = 0; i < ARRAY_SIZE(state); i++) {
			if (unit_random(&seed) % 64 == 0) {
				state[i] = (int)(unit_random(&seed) % 3);
				set_state(i, state[i]);
				changed = true;
			}
			below += state[i];
			inner += state[i] == 2;
		}
		refresh(set);
		ck_assert_uint_eq(set->nr, 1 + below);
		for (size_t i = 1; i < set->nr; i++) {
			ck_assert_uint_lt(set->targets[i]->parent->place, i);
			inner -= !set->targets[i]->leaf;
			settled += set->targets[i]->settled;
		}
		ck_assert_uint_eq(inner, 0);
		/* Control: it does leave most of them unread. */
		if (!changed && round > 100 && round < 120)
			ck_assert_uint_gt(settled, below / 2);
	}
	target_set_close(set);
	tree_close(host);
}

/* The count and the walk are not one moment, so they can agree by chance. */
TEST(a_stale_count_delays_a_new_cgroup_and_drops_none)
{
	struct host *host = tree_open();
	struct target_set *set;

	make("a/0");
	make("a/1/child");
	make("a/2");
	tree_write(CG "/a/cgroup.stat", "nr_descendants 4\n");
	set = open_set(host, TARGET_ANY_DEPTH, "a", NULL);
	make("a/0/child");
	make("a/2/child");
	ck_assert_int_eq(refresh(set).removed, 0);
	tree_write(CG "/a/cgroup.stat", "nr_descendants 6\n");
	ck_assert_int_eq(refresh(set).removed, 0);
	ck_assert_uint_eq(set->nr, 7);
	target_set_close(set);
	tree_close(host);
}
