// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "model/hist.h"
#include "tests/unit/unit.h"

TEST(buckets_tile_all_durations)
{
	ck_assert_uint_eq(hist_low_ns(0), 0);
	for (int i = 0; i < HIST_BUCKETS; i++) {
		ck_assert_int_eq(hist_index(hist_low_ns(i)), i);
		ck_assert_int_eq(hist_index(hist_high_ns(i) - 1), i);
	}
	ck_assert_uint_eq(hist_low_ns(hist_index(1100)), 1024);
	ck_assert_uint_eq(hist_high_ns(hist_index(1100)), 1280);
	ck_assert_uint_eq(hist_low_ns(HIST_BUCKETS - 1), 1ULL << 36);
}

static int rising(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

TEST(quantile_bucket_holds_the_exact_quantile)
{
	uint64_t seed = 1, ns[300];

	for (size_t n = 1; n <= ARRAY_SIZE(ns); n++) {
		struct hist hist = {};

		for (size_t i = 0; i < n; i++) {
			ns[i] = unit_random(&seed) >> (24 + i % 40);
			hist_add_index(&hist, hist_index(ns[i]), 1);
		}
		qsort(ns, n, sizeof(*ns), rising);
		for (size_t percent = 1; percent <= 100; percent += 7) {
			struct quantile q =
				hist_quantile(&hist, percent / 100.0);
			uint64_t exact = ns[(n * percent + 99) / 100 - 1];

			ck_assert(q.low_ns <= exact && exact < q.high_ns);
		}
		hist_free(&hist);
	}
}

TEST(no_events_give_no_quantile)
{
	ck_assert(!hist_quantile(&(struct hist){}, 0.5).known);
}

TEST(delta_undoes_merge)
{
	uint64_t seed = 2;

	for (int round = 0; round < 200; round++) {
		struct hist before = {}, more = {}, now = {}, delta = {};

		for (int i = 0; i < 40; i++)
			hist_add_index(i % 2 ? &before : &more,
				       unit_random(&seed) % HIST_BUCKETS,
				       1 + unit_random(&seed) % 1000);
		hist_copy(&now, &before);
		hist_merge(&now, &more);
		ck_assert(hist_covers(&now, &before));
		hist_delta(&delta, &now, &before, false);
		ck_assert_uint_eq(delta.len, more.len);
		ck_assert_mem_eq(delta.bucket, more.bucket,
				 more.len * sizeof(*more.bucket));
		hist_free(&before);
		hist_free(&more);
		hist_free(&now);
		hist_free(&delta);
	}
}

static void expect_label(const char *label, uint64_t low, uint64_t high)
{
	uint64_t low_ns, high_ns;

	ck_assert_int_eq(hist_parse_label(label, &low_ns, &high_ns), 0);
	ck_assert_uint_eq(low_ns, low);
	ck_assert_uint_eq(high_ns, high);
}

TEST(cut_labels_give_back_their_edges)
{
	uint64_t ns;

	expect_label("[768 ns, 1.53 us)", 768, 1536);
	expect_label("[1.04 ms, 2.09 ms)", 1 << 20, 1 << 21);
	expect_label("[1024 ns, 1280 ns)", 1024, 1280);
	expect_label("[4398.04 s .... )", 1ULL << 42, HIST_OPEN);
	expect_label("[0 ns, 0 ns)", 0, 0);
	ck_assert_int_eq(hist_parse_label("[2 us, 1 us)", &ns,
					  &(uint64_t){ 0 }),
			 -EINVAL);
	ck_assert_int_eq(hist_parse_label("[1 us", &ns, &ns), -EINVAL);
}
