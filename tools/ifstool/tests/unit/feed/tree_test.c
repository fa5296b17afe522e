// SPDX-License-Identifier: GPL-2.0-only
#include "feed/tree.h"
#include "tests/unit/unit.h"

enum {
	ROOT,
	SHOP,
	WEB,
	DB,
	BATCH,
	ETL,
	NODES
};

static struct tree_node node[NODES];
static struct tree tree;

static void plant(void)
{
	static const char *const names[] = { "/",	"shop",	 "shop/web",
					     "shop/db", "batch", "batch/etl" };

	for (int i = 0; i < NODES; i++)
		ck_assert_int_eq(tree_add(&tree, &node[i],
					  &(struct identity){ names[i], "", "",
							      "", "" }),
				 0);
}

static void claim(int victim, char *path, uint64_t ns)
{
	struct culprit culprit = { CAT_RUNDELAY, CULPRIT_CGROUP, .ns = ns };
	struct snapshot delta = { .culprits = { &culprit, 1 } };

	culprit.name = path;
	ck_assert_int_eq(tree_claim(&tree, &node[victim], &delta), 0);
}

TEST(time_taken_is_counted_once_and_only_from_outsiders)
{
	static const uint64_t taken[NODES] = {
		[ROOT] = 50001, [DB] = 20, [BATCH] = 604300, [ETL] = 600300
	};
	static const uint64_t own[NODES] = {
		[ROOT] = 50001, [DB] = 20, [BATCH] = 4000, [ETL] = 600300
	};

	plant();
	claim(WEB, "/", 1);
	claim(WEB, "/shop/db", 20);
	claim(WEB, "/batch/etl/worker", 300);
	claim(SHOP, "/batch/etl/worker", 600000);
	claim(DB, "/batch/gone", 4000);
	claim(DB, "/gone", 50000);
	ck_assert_uint_eq(tree_settle(&tree), 654321);
	for (int i = 0; i < NODES; i++) {
		ck_assert_uint_eq(node[i].taken_ns, taken[i]);
		ck_assert_uint_eq(node[i].own_taken_ns, own[i]);
	}
	ck_assert_uint_eq(tree_settle(&tree), 0);
	ck_assert_uint_eq(node[BATCH].taken_ns, 0);
}

TEST(a_prefix_is_no_ancestor)
{
	plant();
	ck_assert_ptr_eq(name_map_nearest(&tree.by_name, "/shopping"),
			 &node[ROOT]);
	tree_remove(&tree, &node[SHOP]);
	tree_settle(&tree);
	ck_assert_ptr_eq(node[WEB].parent, &node[ROOT]);
	ck_assert_uint_eq(node[ROOT].children, 3);
}
