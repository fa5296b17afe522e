// SPDX-License-Identifier: GPL-2.0-only
#include "tests/unit/unit.h"
#include "util/index.h"

TEST(a_path_finds_its_nearest_ancestor_and_no_namesake)
{
	const char *root = "/", *a = "a", *deep = "a/b/c", *twin = "a";
	struct name_map map = {};

	ck_assert(!name_map_add(&map, &a) && !name_map_add(&map, &deep));
	ck_assert_int_eq(name_map_add(&map, &twin), -EEXIST);
	ck_assert_ptr_eq(name_map_above(&map, "a/b/c"), &a);
	ck_assert_ptr_eq(name_map_nearest(&map, "/a/b/c"), &deep);
	ck_assert_ptr_eq(name_map_nearest(&map, "a/b/cd"), &a);
	ck_assert_ptr_null(name_map_nearest(&map, "ab"));

	ck_assert(!name_map_add(&map, &root));
	ck_assert_ptr_eq(name_map_nearest(&map, "ab"), &root);
	ck_assert_ptr_null(name_map_above(&map, "/"));

	name_map_remove(&map, &twin);
	ck_assert_ptr_eq(name_map_find(&map, "a"), &a);
	name_map_clear(&map, NULL);
}

TEST(a_round_keeps_what_it_met_and_nothing_else)
{
	struct round_table table = {};
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		uint64_t met = unit_random(&seed);

		for (int id = 0; id < 64; id++) {
			struct round_entry *entry;

			if (!(met >> id & 1))
				continue;
			entry = round_table_get(&table, id / 2,
						id % 2 ? "v1" : "v2",
						sizeof(*entry));
			entry->round = table.round;
		}
		round_table_next(&table);
		for (int id = 0; id < 64; id++)
			ck_assert((met >> id & 1) ==
				  !!round_table_find(&table, id / 2,
						     id % 2 ? "v1" : "v2"));
	}
	round_table_free(&table);
}
