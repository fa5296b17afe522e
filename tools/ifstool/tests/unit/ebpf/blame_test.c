// SPDX-License-Identifier: GPL-2.0-only
/* The BPF source's arithmetic. No program is loaded. */
#include <stdio.h>

#include "ebpf/tracer.h"
#include "ebpf/tree.h"
#include "tests/unit/unit.h"

#define MS NSEC_PER_MSEC

TEST(bucket_table_agrees_with_the_model)
{
	__u8 table[BUCKET_LEVELS * BUCKET_STEPS];
	uint64_t seed = 1;

	tracer_fill_buckets(table);
	for (int i = 0; i < HIST_BUCKETS; i++) {
		ck_assert_int_eq(table[bucket_step(hist_low_ns(i))], i);
		ck_assert_int_eq(table[bucket_step(hist_high_ns(i) - 1)], i);
	}
	for (int i = 0; i < 20000; i++) {
		uint64_t ns = unit_random(&seed) >> i % 64;

		ck_assert_int_eq(table[bucket_step(ns)], hist_index(ns));
	}
}

TEST(samples_trail_the_clock_by_under_two_quanta)
{
	uint64_t seed = 2, clock_ns = 0, blamed_ns = 0;

	for (int i = 0; i < 20000; i++) {
		uint64_t ns = unit_random(&seed) % BLAME_QUANTUM_NS >> i % 8;

		blamed_ns += blame_points(clock_ns, ns) * BLAME_QUANTUM_NS;
		clock_ns += ns;
		ck_assert_uint_lt(clock_ns - blamed_ns, 2 * BLAME_QUANTUM_NS);
	}
}

/* Evenly spaced samples would give all of this to one of the two. */
TEST(samples_do_not_lock_onto_a_periodic_load)
{
	uint64_t share_ns[2] = { BLAME_QUANTUM_NS / 4,
				 BLAME_QUANTUM_NS / 4 * 3 };
	uint64_t clock_ns = 0, points[2] = {};

	for (int i = 0; i < 2000; i++) {
		points[i % 2] += blame_points(clock_ns, share_ns[i % 2]);
		clock_ns += share_ns[i % 2];
	}
	ck_assert_double_eq_tol(points[0], 250, 10);
	ck_assert_double_eq_tol(points[1], 750, 10);
}

static void blame(struct blame_table *table, uint64_t id, uint64_t ns)
{
	char name[32];
	struct culprit culprit = {
		.cat = CAT_RUNDELAY, .id = id, .ns = ns, .name = name
	};

	snprintf(name, sizeof(name), "/%" PRIu64, id);
	ck_assert_int_eq(blame_table_add(table, &culprit), 0);
}

static void read_table(const struct blame_table *table, uint64_t total_ns,
		       struct snapshot *out)
{
	snapshot_clear(out);
	out->cat[CAT_RUNDELAY].total_ns = total_ns;
	ck_assert_int_eq(blame_table_read(table, CAT_RUNDELAY, out), 0);
}

static uint64_t blamed_on(const struct snapshot *s, uint64_t id)
{
	for (size_t i = 0; i < s->culprits.len; i++)
		if (s->culprits.item[i].id == id)
			return s->culprits.item[i].ns;
	return 0;
}

TEST(blame_is_bounded_and_never_overstates_a_culprit)
{
	uint64_t seed = 3, true_ns[100] = {}, total_ns = 0;
	struct blame_table table = {};
	struct snapshot s = {};

	for (int round = 0; round < 100; round++) {
		uint64_t named_ns = 0;

		for (int i = 0; i < 30; i++) {
			uint64_t id = unit_random(&seed) % 100;
			uint64_t ns = unit_random(&seed) % (10 * MS);

			blame(&table, id, ns);
			true_ns[id] += ns;
			total_ns += ns;
		}
		blame_table_fade(&table);
		read_table(&table, total_ns + 77, &s);
		ck_assert_uint_le(s.culprits.len, BLAME_TABLE_ENTRIES);
		for (uint64_t id = 0; id < 100; id++) {
			ck_assert_uint_le(blamed_on(&s, id), true_ns[id]);
			named_ns += blamed_on(&s, id);
		}
		ck_assert_uint_eq(
			named_ns + blame_of(&s.cat[CAT_RUNDELAY]).other_ns,
			total_ns);
		ck_assert_int_eq(blame_of(&s.cat[CAT_RUNDELAY]).unknown_ns, 77);
	}
	snapshot_free(&s);
	culprits_free(&table.culprits);
}

TEST(a_new_hog_displaces_old_giants_and_survives_small_fry)
{
	struct blame_table table = {};
	struct snapshot s = {};

	for (uint64_t id = 0; id < BLAME_TABLE_ENTRIES; id++)
		blame(&table, id, 10000 * MS);
	for (int round = 0; round < 20; round++)
		blame_table_fade(&table);
	blame(&table, 99, 20 * MS);
	for (uint64_t id = 100; id < 200; id++)
		blame(&table, id, MS);
	read_table(&table, table.known_ns, &s);
	ck_assert_uint_eq(blamed_on(&s, 99), 20 * MS);
	snapshot_free(&s);
	culprits_free(&table.culprits);
}

TEST(an_event_trigger_fires_once_for_its_own_category)
{
	struct trigger_spec spec = { CAT_RUNDELAY, 5 * MS };
	struct bpf_trigger *trigger = NULL;

	ck_assert_int_eq(bpf_trigger_add(&trigger, &spec, 0), 0);
	bpf_trigger_event(trigger, CAT_RUNDELAY, 5 * MS - 1);
	bpf_trigger_event(trigger, CAT_SLEEP, 100 * MS);
	ck_assert(!bpf_trigger_look(trigger, 0, 1000 * MS));
	bpf_trigger_event(trigger, CAT_RUNDELAY, 5 * MS);
	ck_assert(bpf_trigger_look(trigger, 0, 1000 * MS));
	ck_assert(!bpf_trigger_look(trigger, 0, 1000 * MS));
	bpf_trigger_free(&trigger);
}

/* How often "100 ms in 1 s" fires in 100 looks, @step_ns apart. */
static int firings(uint64_t step_ns, uint64_t growth_ns)
{
	struct trigger_spec spec = { CAT_RUNDELAY, 100 * MS, 1000 * MS };
	struct bpf_trigger *trigger = NULL;
	uint64_t start_ns;
	int fired = 0;

	ck_assert_int_eq(bpf_trigger_add(&trigger, &spec, 5000 * MS), 0);
	start_ns = trigger->look[0].at_ns;
	for (uint64_t i = 1; i <= 100; i++)
		fired += bpf_trigger_look(trigger, start_ns + i * step_ns,
					  5000 * MS + i * growth_ns);
	bpf_trigger_free(&trigger);
	return fired;
}

TEST(a_total_trigger_sees_one_window)
{
	ck_assert_int_eq(firings(100 * MS, 10 * MS - 1), 0);
	ck_assert_int_eq(firings(100 * MS, 10 * MS), 10);
}

TEST(a_late_reader_does_not_stretch_the_window)
{
	ck_assert_int_eq(firings(3000 * MS, 290 * MS), 0);
	ck_assert_int_eq(firings(3000 * MS, 310 * MS), 100);
}
