// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "compare/result.h"
#include "model/hist.h"
#include "report/parts.h"
#include "tests/unit/unit.h"

#define EVENTS 500

/* So many events a second in one bucket, sampled every @step_ms. */
static struct series *steady(uint64_t lo_ns, uint64_t hi_ns, uint64_t rate,
			     uint64_t step_ms)
{
	struct timeline *tl = timeline_new("a", 16);
	struct series *s = timeline_series(tl, "softirq", SERIES_LATENCY);

	for (uint64_t ms = 0; ms < 10000; ms += step_ms) {
		timeline_step(tl, ms * NSEC_PER_MSEC,
			      (ms + step_ms) * NSEC_PER_MSEC);
		series_add_time(s, lo_ns * rate * step_ms / 1000);
		series_add_events(s, lo_ns, hi_ns, rate * step_ms / 1000);
	}
	return s;
}

static double column_sum(const struct difference *diff, size_t column)
{
	double sum = 0;

	for (size_t r = 0; r < diff->nr_rows; r++)
		sum += diff->cells[r * diff->nr_columns + column];
	return sum;
}

static void check_difference(struct series *base, struct series *curr,
			     double rate, bool approximate)
{
	struct difference diff;

	ck_assert_int_eq(difference_of(&diff, base, curr), 0);
	ck_assert_uint_gt(diff.nr_columns, 1);
	ck_assert(diff.approximate == approximate);
	for (size_t i = 0; i < diff.nr_columns; i++)
		ck_assert_double_eq_tol(column_sum(&diff, i), rate, 1e-6);
	free(diff.cells);
	timeline_free(base->timeline);
	timeline_free(curr->timeline);
}

TEST(the_difference_is_of_rates_whatever_the_interval)
{
	check_difference(steady(1024, 1280, 400, 1000),
			 steady(1024, 1280, 100, 250), -300, false);
	check_difference(steady(1024, 1280, 400, 1000),
			 steady(1024, 1280, 400, 100), 0, false);
}

TEST(unlike_buckets_keep_their_events_and_are_marked)
{
	check_difference(steady(768, 1536, 400, 1000),
			 steady(1024, 1280, 500, 1000), 100, true);
}

static int rising(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* With @mixed, half of the events go to buckets with another kernel's edges. */
static void fill(struct series *s, uint64_t *lengths, bool mixed,
		 uint64_t *seed)
{
	for (int i = 0; i < EVENTS; i++) {
		uint64_t ns = 100 + (unit_random(seed) >> (40 + i % 20)),
			 lo = 96;
		int index = hist_index(ns);

		while (2 * lo <= ns)
			lo *= 2;
		if (mixed && i % 2)
			series_add_events(s, lo, 2 * lo, 1);
		else
			series_add_events(s, hist_low_ns(index),
					  hist_high_ns(index), 1);
		lengths[i] = ns;
	}
	qsort(lengths, EVENTS, sizeof(*lengths), rising);
}

TEST(quantiles_bracket_the_true_value)
{
	static const unsigned int permilles[] = { 500, 990, 999, 1000 };
	uint64_t seed = 1, lengths[EVENTS];

	for (int trial = 0; trial < 40; trial++) {
		struct timeline *tl = timeline_new("a", 0);
		struct series *s = timeline_series(tl, "a", SERIES_LATENCY);

		fill(s, lengths, trial % 2, &seed);
		ck_assert(hist_same_edges(&s->hist, &s->hist) == !(trial % 2));
		for (size_t i = 0; i < ARRAY_SIZE(permilles); i++) {
			struct event_length q =
				series_quantile(s, permilles[i]);
			size_t rank = (EVENTS * permilles[i] + 999) / 1000;
			double truth = (double)lengths[rank - 1];

			ck_assert(q.lo_ns <= truth && truth <= q.hi_ns);
			ck_assert(q.lo_ns <= q.guess_ns &&
				  q.guess_ns <= q.hi_ns);
			ck_assert(q.hi_ns <= 2 * truth);
		}
		timeline_free(tl);
	}
}

TEST(the_tail_counts_events_at_least_so_long)
{
	struct series *s = steady(1000, 2000, 99, 1000);
	struct tail_point points[TIMELINE_MAX_ROWS];

	series_add_events(s, 64000, HIST_OPEN, 10);
	ck_assert_uint_eq(tail_points(s, points), 3);
	ck_assert(points[0].ns == 1000 && points[0].share == 1);
	ck_assert(points[1].ns == 2000 && points[1].share == 0.01);
	ck_assert(points[2].ns == 64000 && points[2].share == 0.01);
	ck_assert(isinf(series_quantile(s, 1000).hi_ns));
	timeline_free(s->timeline);
}

TEST(layers_of_culprits_add_up_to_the_category)
{
	struct series *s = steady(1000, 2000, 1000, 1000);
	size_t last = s->timeline->nr_columns - 1;
	struct culprit_layers layers;
	double sum = 0;

	ck_assert(!layers_find(&layers, s));
	for (char name[] = "a"; name[0] <= 'j'; name[0]++)
		series_add_time(timeline_culprit(s, name),
				UINT64_C(1000) * name[0] / 2);
	ck_assert(layers_find(&layers, s));
	ck_assert_str_eq(layers_name(&layers, 0), "j");
	for (size_t layer = 0; layer < layers_layers(&layers); layer++) {
		ck_assert(layers_any(&layers, layer));
		sum += layers_mean(&layers, layer, last);
	}
	ck_assert_double_eq(sum, trend_mean(s, last));
	timeline_free(s->timeline);
}
