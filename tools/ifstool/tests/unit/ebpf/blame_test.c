// SPDX-License-Identifier: GPL-2.0-only
/* The BPF source's arithmetic. No program is loaded. */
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

TEST(an_event_trigger_fires_once_for_its_own_category)
{
	struct trigger_spec spec = { CAT_RUNDELAY, 5 * MS };
	struct bpf_trigger *trigger = NULL;

	ck_assert_int_eq(bpf_trigger_add(&trigger, &spec, 0), 0);
	bpf_trigger_event(trigger, CAT_RUNDELAY, 0, 5 * MS - 1);
	bpf_trigger_event(trigger, CAT_SLEEP, 0, 100 * MS);
	ck_assert(!bpf_trigger_look(trigger, 0, 1000 * MS));
	bpf_trigger_event(trigger, CAT_RUNDELAY, 0, 5 * MS);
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

TEST(a_wait_in_instalments_fires_each_trigger_once)
{
	struct trigger_spec spec = { CAT_RUNDELAY, 50 * MS };
	struct bpf_trigger *trigger = NULL;

	ck_assert_int_eq(bpf_trigger_add(&trigger, &spec, 0), 0);
	/* The first wait is older than the trigger. */
	for (uint64_t start_ms = 90; start_ms < 200; start_ms -= 90) {
		int fired = 0;

		for (uint64_t ms = start_ms; ms < 300; ms += 20) {
			bpf_trigger_event(trigger, CAT_RUNDELAY, ms * MS,
					  (ms + 20) * MS);
			fired += bpf_trigger_look(trigger, 0, 0);
		}
		ck_assert_int_eq(fired, 1);
	}
	bpf_trigger_free(&trigger);
}

TEST(calls_cover_only_so_much_of_a_hog)
{
	struct culprit hog = { CAT_RUNDELAY, .id = 7, .ns = 500 * MS,
			       .name = "/hog" };
	struct culprits round = {}, peers = {};

	culprits_append(&round, &hog);
	culprits_append(&peers,
			&(struct culprit){ .id = 7, .ns = 4 * CALL_COVERS_NS });
	ck_assert_int_eq(blame_mark_callers(&round, &peers), 0);
	ck_assert_uint_eq(round.len, 2);
	ck_assert(round.item[0].marks == CULPRIT_CALLER &&
		  !round.item[1].marks);
	ck_assert_uint_eq(round.item[0].ns, 4 * CALL_COVERS_NS);
	ck_assert_uint_eq(round.item[0].ns + round.item[1].ns, hog.ns);
	culprits_free(&round);
	culprits_free(&peers);
}

TEST(a_lock_site_is_the_function_above_the_lock)
{
	char stack[] =
		"bpf_trace_run2 rwsem_down_write_slowpath down_write_killable open_last.isra.0 [ext4] 0xffff";
	char addresses[] = "0xffffffff81000000 0x0";

	ck_assert_str_eq(details_site(stack), "open_last");
	ck_assert_ptr_null(details_site(addresses));
}
