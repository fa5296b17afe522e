// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/helpers/jitter_sink.h"
#include "tests/unit/unit.h"

static int rising(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return a < b ? -1 : a > b;
}

TEST(every_value_lies_in_a_bin_under_one_percent_wide)
{
	uint64_t seed = 1;

	for (int i = 0; i < 2000; i++) {
		uint64_t value = i ? unit_random(&seed) >> i % 64 : UINT64_MAX;
		struct finehist_bin bin = {};
		struct finehist hist = {};

		finehist_add(&hist, value, 3);
		ck_assert(finehist_next(&hist, &bin) && bin.count == 3);
		ck_assert(bin.low <= value && value <= bin.high);
		ck_assert(bin.high - bin.low <= bin.low / 100);
		ck_assert(finehist_low_edge(value) == bin.low);
		finehist_free(&hist);
	}
}

TEST(pooled_percentiles_bound_the_true_ones_within_one_percent)
{
	static const unsigned int permille[] = { 500, 990, 999, 1000 };
	uint64_t values[3000], seed = 2;

	for (int round = 0; round < 50; round++) {
		size_t nr = 1 + unit_random(&seed) % ARRAY_SIZE(values);
		struct jitter_stats parts[2] = {};

		/* Unlike halves: an average of their percentiles would be far off. */
		for (size_t i = 0; i < nr; i++) {
			values[i] = unit_random(&seed) >>
				    (i % 2 ? 56 : 20 + round % 30);
			jitter_stats_add(&parts[i % 2], values[i], 1);
		}
		ck_assert_int_eq(jitter_stats_merge(&parts[0], &parts[1]), 0);
		qsort(values, nr, sizeof(*values), rising);
		ck_assert(parts[0].count == nr && parts[0].min == values[0]);
		for (size_t i = 0; i < ARRAY_SIZE(permille); i++) {
			uint64_t truth =
				values[(nr * permille[i] + 999) / 1000 - 1];
			uint64_t bound = jitter_stats_quantile(
				&parts[0], permille[i] / 1000.0);

			ck_assert_uint_ge(bound, truth);
			ck_assert_uint_le(bound, min_u64(truth + truth / 100,
							 values[nr - 1]));
		}
		jitter_stats_free(&parts[0]);
		jitter_stats_free(&parts[1]);
	}
}

TEST(a_sum_that_would_wrap_is_refused)
{
	struct jitter_stats stats = {};

	ck_assert_int_eq(jitter_stats_add(&stats, UINT64_MAX / 2, 3), -ERANGE);
	ck_assert_int_eq(jitter_stats_add(&stats, UINT64_MAX / 2, 2), 0);
	ck_assert_int_eq(jitter_stats_add(&stats, 2, 1), -ERANGE);
	ck_assert_uint_eq(stats.count, 2);
	jitter_stats_free(&stats);
}

TEST(the_threshold_is_strict_and_totals_hold_only_reported_windows)
{
	struct jitter_series *series;
	struct jitter_run run;
	struct jitter_key key;

	quiet_run_init(&run, JITTER_CPU);
	run.config.threshold[JITTER_LOOP] = 1000;
	jitter_key_init(&key, JITTER_LOOP, 0);
	ck_assert_int_eq(jitter_run_series(&run, &key, &series), 0);
	for (uint64_t value = 999; value <= 1001; value++)
		jitter_run_add(&run, series, value, 10);
	jitter_window_close(&run, NSEC_PER_SEC);
	jitter_run_add(&run, series, 5000, 1);
	ck_assert_uint_eq(series->total.stats.over, 10);
	ck_assert_uint_eq(series->total.stats.max, 1001);
	ck_assert_uint_eq(run.total.gap_count, 20);
	ck_assert_uint_eq(run.total.gap_ns, 20010);
	jitter_run_free(&run);
}

TEST(culprits_merge_by_name_and_the_smallest_make_room)
{
	static struct jitter_explanation all;
	char name[24];
	struct culprit culprit = { .kind = CULPRIT_TASK, .name = name };

	for (culprit.ns = 1; culprit.ns <= 100; culprit.ns++) {
		snprintf(name, sizeof(name), "t%" PRIu64, culprit.ns);
		jitter_explanation_blame(&all, &culprit);
	}
	strcpy(culprit.name, "t90");
	jitter_explanation_blame(&all, &culprit);
	culprits_sort(&all.culprits);
	ck_assert_uint_eq(all.culprits.len, JITTER_MAX_CULPRITS);
	ck_assert_str_eq(all.culprits.item[0].name, "t90");
	ck_assert_uint_eq(all.culprits.item[0].ns, 90 + 101);
	ck_assert_uint_eq(all.culprits.item[JITTER_MAX_CULPRITS - 1].ns,
			  101 - JITTER_MAX_CULPRITS);
}
