// SPDX-License-Identifier: GPL-2.0-only
/* The batch driver on a scripted counter of 1 GHz, and the arithmetic under it. */
#include <sched.h>
#include <string.h>

#include "jitter/probe.h"
#include "tests/helpers/jitter_sink.h"
#include "tests/unit/unit.h"

#define MS NSEC_PER_MSEC
#define RECORDS 1000

/* Iterations of 500 ns, 100 us between batches, and one upset at a given sample. */
static struct script {
	uint64_t ticks, ns, taken;
	uint64_t upset_at;
	int64_t upset_ticks, upset_ns;
} script;
static struct jitter_run run;

static struct counter_anchor scripted_anchor(struct batch_probe *probe)
{
	script.ticks += 50000;
	script.ns += 50000;
	return (struct counter_anchor){ script.ticks, script.ns };
}

static int scripted_capture(struct batch_probe *probe, struct batch *batch)
{
	static uint64_t ticks[RECORDS + 1];

	ticks[0] = script.ticks;
	for (size_t i = 1; i <= batch->wanted; i++) {
		bool upset = ++script.taken == script.upset_at;

		script.ticks += upset ? script.upset_ticks : 500;
		script.ns += upset ? script.upset_ns : 500;
		ticks[i] = script.ticks;
	}
	*batch = (struct batch){ .start = ticks,
				 .end = ticks + 1,
				 .nr = batch->wanted,
				 .first_ticks = ticks[0],
				 .last_ticks = script.ticks };
	return 0;
}

static int play(uint64_t duration_ns, uint64_t samples, struct script upset)
{
	struct batch_probe probe = { .metric = JITTER_LOOP,
				     .records = RECORDS,
				     .hz = NSEC_PER_SEC,
				     .capture = scripted_capture,
				     .anchor = scripted_anchor };

	script = upset;
	jitter_run_free(&run);
	quiet_run_init(&run, JITTER_CPU);
	run.config.cpu = sched_getcpu();
	run.config.interval_ns = 10 * MS;
	run.config.duration_ns = duration_ns;
	run.config.samples = samples;
	ck_assert_int_eq(session_pin(&run), 0);
	ck_assert_int_eq(batch_run(&run, &probe), 0);
	return jitter_run_end(&run);
}

TEST(windows_tile_the_duration_and_know_their_coverage)
{
	ck_assert_int_eq(play(25 * MS, 0, (struct script){}), 0);
	ck_assert_uint_eq(run.total.index, 3);
	ck_assert(seen[1].start_ns == 10 * MS && seen[1].end_ns == 20 * MS);
	ck_assert(!seen[1].partial && seen[2].partial &&
		  seen[2].end_ns == 25 * MS);
	ck_assert_double_eq_tol(jitter_span_active_percent(&run.total),
				100.0 * 5 / 6, 0.3);
	ck_assert_double_eq_tol((double)run.total.observations,
				(double)run.total.active_ns / 500, 1.5);
	ck_assert_uint_eq(run.total.max_unobserved_ns, 100000);
	ck_assert_uint_eq(run.total.gap_count, 0);
}

TEST(a_stall_is_whole_in_the_window_where_it_ends)
{
	ck_assert_int_eq(
		play(40 * MS, 0,
		     (struct script){ .upset_at = 10500, 20 * MS, 20 * MS }),
		0);
	ck_assert_uint_eq(seen[0].max, 500);
	ck_assert(!seen[1].count && seen[1].active_ns == 10 * MS);
	ck_assert_uint_eq(seen[2].max, 20 * MS);
	ck_assert_uint_eq(run.total.gap_ns, 20 * MS);
}

TEST(a_stall_across_the_end_of_the_run_is_kept)
{
	play(10 * MS, 0,
	     (struct script){ .upset_at = 10500, 20 * MS, 20 * MS });
	ck_assert(run.total.index == 1 && seen[0].max == 20 * MS);
}

TEST(samples_is_exact)
{
	ck_assert_int_eq(play(0, 23456, (struct script){}), 0);
	ck_assert_uint_eq(run.series[0]->total.stats.count, 23456);
	ck_assert_uint_eq(run.series[0]->total.stats.sum,
			  UINT64_C(23456) * 500);
}

TEST(a_counter_that_steps_back_costs_one_sample_and_the_qualification)
{
	ck_assert_int_eq(play(0, 3000,
			      (struct script){ .upset_at = 1500, -40, 500 }),
			 3);
	ck_assert_uint_eq(run.total.flaws, 1U << JITTER_COUNTER_BACKWARDS);
	ck_assert_uint_eq(run.total.counts[JITTER_DISCARDED], 1);
	ck_assert_uint_eq(run.series[0]->total.stats.max, 500);
}

TEST(a_counter_that_jumps_without_the_clock_is_no_stall)
{
	ck_assert_int_eq(
		play(0, 3000,
		     (struct script){ .upset_at = 1500, 900 * MS, 500 }),
		3);
	ck_assert_uint_eq(run.total.flaws, 1U << JITTER_CLOCK_MISMATCH);
	ck_assert_uint_eq(run.total.counts[JITTER_DISCARDED], RECORDS);
	ck_assert_uint_eq(run.series[0]->total.stats.max, 500);
}

TEST(ticks_convert_as_wide_arithmetic_does)
{
	uint64_t seed = 3;

	for (int i = 0; i < 5000; i++) {
		uint64_t ticks = unit_random(&seed) >> i % 64;
		uint64_t hz =
			1000000 +
			unit_random(&seed) % (UINT64_C(15000000000) >> i % 12);
		__uint128_t ns =
			((__uint128_t)ticks * NSEC_PER_SEC + hz / 2) / hz;

		ck_assert(counter_to_ns(ticks, hz) ==
			  (ns >> 64 ? UINT64_MAX : ns));
	}
}

TEST(the_vector_tally_equals_a_plain_count)
{
	static const unsigned int spreads[] = { 1,   3,	  12,	13,
						200, 256, 1000, 1026 };
	static uint64_t ticks[3001];
	uint64_t seed = 4;

	for (int round = 0; round < 200; round++) {
		uint32_t tally[TALLY_TICKS] = {}, plain[TALLY_TICKS] = {};
		size_t nr = unit_random(&seed) % 3000, expected = 0;
		unsigned int spread = spreads[round % ARRAY_SIZE(spreads)];
		unsigned int base = round % 3 || spread > 256 ? 0 :
								256 - spread;

		for (size_t i = 0; i < nr; i++)
			ticks[i + 1] =
				ticks[i] + base + unit_random(&seed) % spread;
		if (round % 5 == 0)
			ticks[1 + nr / 2] -= UINT64_C(1) << (round % 64);
		while (expected < nr &&
		       ticks[expected + 1] - ticks[expected] < TALLY_TICKS) {
			plain[ticks[expected + 1] - ticks[expected]]++;
			expected++;
		}
		ck_assert_uint_eq(tally_short(tally, ticks, ticks + 1, nr),
				  expected);
		ck_assert_mem_eq(tally, plain, sizeof(tally));
	}
}

static unsigned int distinct_in_pass(enum walk_pattern pattern, uint64_t seed,
				     uint32_t *order)
{
	unsigned int distinct = 0;
	bool visited[1000] = {};
	struct walk walk;

	ck_assert_int_eq(walk_init(&walk, pattern, 1000, seed), 0);
	for (int i = 0; i < 1000; i++) {
		order[i] = walk_next(&walk);
		ck_assert_uint_lt(order[i], 1000);
		distinct += !visited[order[i]];
		visited[order[i]] = true;
	}
	ck_assert_uint_eq(walk.step, 0);
	walk_free(&walk);
	return distinct;
}

TEST(patterns_cover_their_positions_and_follow_the_seed)
{
	uint32_t a[1000], b[1000];

	ck_assert_uint_eq(distinct_in_pass(WALK_SEQUENTIAL, 1, a), 1000);
	ck_assert(a[0] == 0 && a[999] == 999);
	/* With replacement, a pass reaches 1 - 1/e of them. */
	ck_assert_double_eq_tol(distinct_in_pass(WALK_RANDOM, 1, a), 632, 40);
	ck_assert_uint_eq(distinct_in_pass(WALK_PERMUTATION, 1, a), 1000);
	distinct_in_pass(WALK_PERMUTATION, 1, b);
	ck_assert_mem_eq(a, b, sizeof(a));
	distinct_in_pass(WALK_PERMUTATION, 2, b);
	ck_assert_mem_ne(a, b, sizeof(a));
}

TEST(a_chase_is_one_cycle_through_every_position)
{
	static void *slots[3 * 500];

	for (uint32_t positions = 2; positions <= 500; positions += 83) {
		uint32_t hops = 1;
		struct walk walk;
		void **start;

		walk_init(&walk, WALK_CHASE, positions, positions);
		start = walk_link(&walk, (char *)slots, 3 * sizeof(void *));
		for (void **at = *start; at != start; at = *at)
			ck_assert(++hops <= positions && (at - slots) % 3 == 0);
		ck_assert_uint_eq(hops, positions);
		walk_free(&walk);
	}
}
