/* SPDX-License-Identifier: GPL-2.0-only */
/* Latency histograms, with our edges or another kernel's. */
#ifndef MODEL_HIST_H
#define MODEL_HIST_H

#include "util/base.h"

/*
 * Our buckets, in ns: [0,64) [64,128) [128,256), four to a doubling from 256
 * to 2^30, whole doublings to 2^36, and one open bucket.
 */
#define HIST_BUCKETS 98
#define HIST_OPEN UINT64_MAX /* the upper edge of an open bucket */

int hist_index(uint64_t ns);
uint64_t hist_low_ns(int index);
uint64_t hist_high_ns(int index);

struct bucket {
	uint64_t low_ns, high_ns; /* [low, high) */
	uint64_t count;
};

/*
 * Only non-empty buckets, sorted by their edges. openEuler's edges depend on
 * the machine's clock, so buckets summed from unlike captures may overlap.
 * Start it zeroed. Calls that can grow it return 0 or -ENOMEM.
 */
struct hist {
	struct bucket *bucket;
	size_t len, cap;
};

#define for_each_bucket(b, hist) array_for_each(b, (hist)->bucket, (hist)->len)

/* Fastest in rising order. */
int hist_add(struct hist *hist, uint64_t low_ns, uint64_t high_ns,
	     uint64_t count);
int hist_add_index(struct hist *hist, int index, uint64_t count);

/* Finds the bucket, or inserts it empty for the caller to fill; or NULL. */
struct bucket *hist_slot(struct hist *hist, uint64_t low_ns, uint64_t high_ns);

/* NULL if that bucket is empty. */
const struct bucket *hist_find(const struct hist *hist, uint64_t low_ns,
			       uint64_t high_ns);

bool hist_equal(const struct hist *a, const struct hist *b);

/* Whether @now has every bucket that @before has. */
bool hist_covers(const struct hist *now, const struct hist *before);

int hist_merge(struct hist *sum, const struct hist *more);
int hist_copy(struct hist *to, const struct hist *from);

/*
 * @delta = @now - @before. With @wrap32 the counts are taken modulo 2^32;
 * otherwise a count that fell gives 0.
 */
int hist_delta(struct hist *delta, const struct hist *now,
	       const struct hist *before, bool wrap32);

uint64_t hist_events(const struct hist *hist);

/* The bucket of the longest events, or NULL. */
static inline const struct bucket *hist_top(const struct hist *hist)
{
	return hist->len ? &hist->bucket[hist->len - 1] : NULL;
}

struct quantile {
	bool known; /* false without events */
	uint64_t low_ns,
		high_ns; /* it lies between; show the second, as "<=" */
	double place; /* of its rank among its bucket's events, from 0 to 1 */
};

/* 0 < @q <= 1, and 1 is the maximum. */
struct quantile hist_quantile(const struct hist *hist, double q);
/* Which of @events, from 1 and shortest first, is that quantile. */
uint64_t quantile_rank(uint64_t events, double q);
/* Are any two buckets of @a and @b either the same or apart? */
bool hist_same_edges(const struct hist *a, const struct hist *b);

void hist_free(struct hist *hist);

/* Reads "[768 ns, 1.53 us)" or "[4398.04 s .... )". Returns 0 or -EINVAL. */
int hist_parse_label(const char *label, uint64_t *low_ns, uint64_t *high_ns);

#endif
