// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "compare/timeline.h"
#include "tests/unit/unit.h"

#define COLUMNS 16
#define SPIKE_NS 900000000

static struct timeline *random_run(uint64_t steps, uint64_t *seed)
{
	struct timeline *tl = timeline_new("a", COLUMNS);
	struct series *s = timeline_series(tl, "hardirq", SERIES_LATENCY);
	uint64_t spike = unit_random(seed) % steps;

	for (uint64_t i = 0; i < steps; i++) {
		uint64_t ns = i == spike ? SPIKE_NS : unit_random(seed) % 1000;
		uint64_t lo_ns = 256 << unit_random(seed) % 8;
		char name[16];

		snprintf(name, sizeof(name), "%d",
			 i == spike ? -1 : (int)(unit_random(seed) % 100));
		timeline_step(tl, i * NSEC_PER_SEC, (i + 1) * NSEC_PER_SEC);
		series_add_time(s, ns);
		series_add_events(s, lo_ns, 2 * lo_ns, unit_random(seed) % 9);
		series_add_time(timeline_culprit(s, name), ns);
	}
	return tl;
}

static void check_timeline(const struct series *s)
{
	const struct timeline *tl = s->timeline;
	uint64_t events = 0, at_ns = 0;
	double sum = 0, peak = 0;

	ck_assert_uint_le(tl->nr_columns, COLUMNS);
	for (size_t i = 0; i < tl->nr_columns; i++) {
		ck_assert_uint_eq(tl->columns[i].from_ns, at_ns);
		at_ns = tl->columns[i].to_ns;
		sum += s->points[i].sum;
		if (s->points[i].peak > peak)
			peak = s->points[i].peak;
		for (size_t r = 0; r < s->nr_rows; r++)
			events += s->rows[r].cells[i];
	}
	ck_assert_uint_eq(at_ns, tl->duration_ns);
	ck_assert_double_eq(sum, (double)s->total);
	ck_assert_uint_eq(events, s->events);
	ck_assert_double_eq(peak, SPIKE_NS);
}

static void check_culprits(const struct series *s)
{
	const struct timeline *tl = s->timeline;
	uint64_t sum = 0, most = 0;

	ck_assert_uint_le(tl->nr_series, TIMELINE_MAX_CULPRITS + 2);
	for (size_t i = 0; i < tl->nr_series; i++) {
		if (tl->series[i]->parent != s)
			continue;
		sum += tl->series[i]->total;
		if (tl->series[i]->name[0] == '-')
			most = tl->series[i]->total;
	}
	ck_assert_uint_eq(sum, s->total);
	ck_assert_uint_ge(most, SPIKE_NS);
}

TEST(merging_columns_keeps_totals_and_the_spike)
{
	uint64_t seed = 1;

	for (uint64_t steps = 1; steps < 3000; steps += 1 + steps / 8) {
		struct timeline *tl = random_run(steps, &seed);

		check_timeline(tl->series[0]);
		check_culprits(tl->series[0]);
		timeline_halve(tl);
		check_timeline(tl->series[0]);
		timeline_free(tl);
	}
}

TEST(pooling_runs_keeps_totals_and_the_spike)
{
	struct timeline *pool = timeline_new("a", COLUMNS);
	uint64_t seed = 2, total = 0;

	for (int i = 0; i < 50; i++) {
		struct timeline *run =
			random_run(1 + unit_random(&seed) % 70, &seed);

		total += run->series[0]->total;
		ck_assert_int_eq(timeline_append(pool, run), 0);
		timeline_free(run);
		ck_assert_uint_eq(pool->series[0]->total, total);
		check_timeline(pool->series[0]);
		check_culprits(pool->series[0]);
	}
	timeline_free(pool);
}

TEST(one_series_too_many_is_refused)
{
	struct timeline *tl = timeline_new("a", 0);
	char name[16];

	for (int i = 0; i < TIMELINE_MAX_SERIES; i++) {
		snprintf(name, sizeof(name), "%d", i);
		ck_assert_ptr_nonnull(timeline_series(tl, name, SERIES_COUNT));
	}
	ck_assert_ptr_null(timeline_series(tl, "more", SERIES_COUNT));
	ck_assert_int_eq(errno, E2BIG);
	timeline_free(tl);
}
