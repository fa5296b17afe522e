// SPDX-License-Identifier: GPL-2.0-only
#include "explain/spike_recorder.h"
#include "tests/unit/unit.h"

#define MS NSEC_PER_MSEC

static struct snapshot reading;
static struct ring h;

/* 100 ms later, with one more event. */
static void step(uint64_t event_ns)
{
	reading.mono_ns += 100 * MS;
	reading.cat[CAT_RUNDELAY].total_ns += event_ns;
	hist_add_index(&reading.cat[CAT_RUNDELAY].hist, hist_index(event_ns),
		       1);
	ck_assert_int_eq(ring_push(&h, &reading), 0);
}

TEST(it_covers_the_time_asked_for_and_no_more)
{
	uint64_t seed = 1;

	for (int i = 0; i < 500; i++) {
		uint64_t from_ns;

		step(unit_random(&seed) % MS);
		from_ns = sub_or_zero(reading.mono_ns, 1050 * MS);
		ck_assert(ring_trim(&h, from_ns, SIZE_MAX));
		ck_assert_uint_eq(h.len, min_u64(i + 1, 12));
	}
}

TEST(it_says_when_memory_cuts_it_short)
{
	for (int i = 0; i < 100; i++)
		step(MS);
	ck_assert(!ring_trim(&h, 0, h.bytes / 2));
	ck_assert_uint_eq(h.len, 50);
	ck_assert_uint_eq(h.reading[49]->mono_ns, reading.mono_ns);
}

TEST(spikes_are_found_by_event_and_by_window)
{
	static const uint64_t events_ms[] = { 90, 1, 40, 2, 20, 3 };
	uint64_t low_ns;

	for (size_t i = 0; i < ARRAY_SIZE(events_ms); i++)
		step(events_ms[i] * MS);
	ck_assert_uint_eq(ring_longest(&h, CAT_RUNDELAY, 0, &low_ns), 2);
	ck_assert_uint_eq(ring_longest(&h, CAT_RUNDELAY, 3, &low_ns), 4);
	ck_assert_uint_eq(low_ns, hist_low_ns(hist_index(20 * MS)));
	ck_assert_uint_eq(ring_growth(&h, CAT_RUNDELAY, 300 * MS, 0), 25 * MS);
	ck_assert_uint_eq(ring_growth(&h, CAT_RUNDELAY, 300 * MS, 500 * MS),
			  3 * MS);
	ck_assert_uint_eq(ring_growth(&h, CAT_RUNDELAY, 50 * MS, 0),
			  3 * MS / 2);
}

TEST(the_total_places_a_lone_event_within_its_bucket)
{
	step(MS);
	step(5100 * NSEC_PER_USEC);
	ck_assert_uint_eq(ring_last_event_most(&h, CAT_RUNDELAY), 5100000);
	step(4300 * NSEC_PER_USEC);
	ck_assert_uint_eq(ring_last_event_most(&h, CAT_RUNDELAY), 4300000);
	ck_assert_int_eq(hist_index(4300000), hist_index(5100000));
}
