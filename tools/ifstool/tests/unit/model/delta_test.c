// SPDX-License-Identifier: GPL-2.0-only
#include "model/snapshot.h"
#include "tests/unit/unit.h"

static struct snapshot before, now, delta, sum;

static void set(struct snapshot *s, int cat, uint64_t total_ns, uint64_t events)
{
	s->cat[cat].present = true;
	s->cat[cat].has_events = true;
	s->cat[cat].total_ns = total_ns;
	s->cat[cat].events = events;
	hist_add_index(&s->cat[cat].hist, 5, events);
}

static void blame(struct snapshot *s, uint64_t entry, char *name, uint64_t ns)
{
	culprits_append(&s->culprits, &(struct culprit){ .cat = CAT_RUNDELAY,
							 .entry = entry,
							 .ns = ns,
							 .name = name });
}

TEST(one_falling_total_resets_every_category)
{
	set(&before, CAT_HARDIRQ, 900, 9);
	set(&before, CAT_SLEEP, 10, 1);
	set(&now, CAT_HARDIRQ, 200, 2);
	set(&now, CAT_SLEEP, 30, 3);
	snapshot_delta(&delta, &now, &before);
	ck_assert_uint_eq(delta.resets, 1);
	ck_assert_uint_eq(delta.cat[CAT_HARDIRQ].total_ns, 200);
	ck_assert_uint_eq(delta.cat[CAT_SLEEP].events, 3);
}

TEST(a_wrapped_count_is_no_reset)
{
	set(&before, CAT_HARDIRQ, 100, UINT32_MAX - 2);
	set(&now, CAT_HARDIRQ, 200, 4);
	now.wrap32 = true;
	snapshot_delta(&delta, &now, &before);
	ck_assert_uint_eq(delta.resets, 0);
	ck_assert_uint_eq(delta.cat[CAT_HARDIRQ].events, 7);
}

TEST(a_category_that_one_reading_lacks_is_unknown)
{
	uint64_t ns;

	set(&now, CAT_HARDIRQ, 200, 4);
	snapshot_delta(&delta, &now, &before);
	ck_assert(!delta.cat[CAT_HARDIRQ].present);
	ck_assert(!snapshot_stolen(&delta, &ns));
}

TEST(stolen_has_five_parts)
{
	uint64_t ns;

	for (int cat = 0; cat < CAT_KNOWN; cat++)
		set(&now, cat, 1U << cat, 1);
	ck_assert(snapshot_stolen(&now, &ns));
	ck_assert_uint_eq(ns, 1 << CAT_SPINLOCK | 1 << CAT_RUNDELAY |
				      1 << CAT_THROTTLE | 1 << CAT_SOFTIRQ |
				      1 << CAT_HARDIRQ);
}

TEST(an_evicted_culprit_brings_no_past_into_the_delta)
{
	*blame_make(&before.cat[CAT_RUNDELAY]) = (struct blame){ 1000 };
	blame(&before, 1, "/old", 1000);
	*blame_make(&now.cat[CAT_RUNDELAY]) = (struct blame){ 1300, 1100 };
	blame(&now, 2, "/new", 200);
	snapshot_delta(&delta, &now, &before);
	ck_assert_uint_eq(delta.culprits.len, 1);
	ck_assert_uint_eq(delta.culprits.item[0].ns, 200);
	ck_assert_uint_eq(blame_of(&delta.cat[CAT_RUNDELAY]).other_ns, 100);
	ck_assert_int_eq(blame_of(&delta.cat[CAT_RUNDELAY]).unknown_ns, 0);
}

TEST(blame_that_was_ahead_of_the_total_is_not_counted_again)
{
	*blame_make(&before.cat[CAT_RUNDELAY]) =
		(struct blame){ 1000, 1010, -10 };
	*blame_make(&now.cat[CAT_RUNDELAY]) = (struct blame){ 1300, 1300, 0 };
	snapshot_delta(&delta, &now, &before);
	ck_assert_uint_eq(blame_of(&delta.cat[CAT_RUNDELAY]).other_ns, 290);
	ck_assert_int_eq(blame_of(&delta.cat[CAT_RUNDELAY]).unknown_ns, 10);
}

TEST(settled_blame_adds_up)
{
	uint64_t seed = 3;

	for (int round = 0; round < 1000; round++) {
		const struct blame *b = blame_make(&sum.cat[CAT_RUNDELAY]);
		uint64_t total_ns = unit_random(&seed) >> 24;

		snapshot_clear(&sum);
		set(&sum, CAT_RUNDELAY, total_ns, 1);
		*blame_make(&sum.cat[CAT_RUNDELAY]) =
			(struct blame){ 0, unit_random(&seed) >> 26 };
		blame(&sum, 1, "/a", unit_random(&seed) >> 25);
		blame(&sum, 2, "/b", unit_random(&seed) >> 25);
		snapshot_settle(&sum);
		ck_assert_int_ge(b->unknown_ns, 0);
		ck_assert_uint_ge(sum.culprits.item[0].ns,
				  sum.culprits.item[1].ns);
		ck_assert_uint_eq(sum.culprits.item[0].ns +
					  sum.culprits.item[1].ns +
					  b->other_ns + b->unknown_ns,
				  total_ns);
	}
}

TEST(gauges_average_and_counters_add)
{
	for (int i = 1; i <= 3; i++) {
		snapshot_copy(&before, &now);
		snapshot_clear(&now);
		snapshot_add_gauge(&now, "intp", "cpu", 10.0 * i);
		snapshot_add_counter(&now, EXTRA_LOST, "runs", 5 * i);
		snapshot_delta(&delta, &now, &before);
		snapshot_add(&sum, &delta);
	}
	ck_assert_double_eq(
		extra_mean(snapshot_match_extra(
			&sum, &(struct extra){ (char *)"intp", (char *)"cpu" },
			&(size_t){ 0 })),
		20);
	ck_assert_uint_eq(snapshot_missed(&sum), 10);
}
