/* SPDX-License-Identifier: GPL-2.0-only */
/* The counters that the exporter keeps for one of the worst victims. */
#ifndef ANALYSIS_DETAIL_H
#define ANALYSIS_DETAIL_H

#include <sys/queue.h>

#include "analysis/tree.h"

/* One edge for each doubling from 256 ns to 8.6 s: a subset of the sources'. */
#define DETAIL_EDGES 26
#define DETAIL_EDGE_NS(i) (UINT64_C(256) << (i))

/* The culprits shown for one victim. */
#define DETAIL_PAIRS 12

/* What is shown keeps its place against anything less than this many times worse. */
#define RANK_STICKINESS 2

struct detail_hist {
	uint64_t count[DETAIL_EDGES + 1]; /* not cumulative; the last is open */
	uint64_t sum_ns;
};

/* A victim and a culprit. It counts only while it is shown. */
struct pair {
	LIST_ENTRY(pair) of_victim;
	TAILQ_ENTRY(pair) by_age;
	int cat;
	enum culprit_kind kind;
	struct identity who;
	uint64_t ns, round_ns;
	double score;
	bool shown, was_shown;
};

/* Every victim's pairs, the longest hidden first. */
struct pair_pool {
	TAILQ_HEAD(, pair) pairs;
	size_t len;
};

/* Start it zeroed. */
struct detail {
	struct detail_hist *hist[CAT_KNOWN]; /* NULL until it has an event */
	uint64_t other_ns[CAT_KNOWN], unknown_ns[CAT_KNOWN];
	/* Unknown time can be explained later, but a counter cannot give it back. */
	uint64_t unknown_debt_ns[CAT_KNOWN];
	LIST_HEAD(, pair) pairs;
};

/* How much of a rank is left after @span_ns. */
double rank_decay(uint64_t span_ns);

/*
 * Counts @delta. Culprits get the names of their rows in @tree; with no @pool,
 * they all count as "other". Returns 0 or -ENOMEM.
 */
int detail_add(struct detail *d, const struct snapshot *delta,
	       struct pair_pool *pool, const struct tree *tree);

void detail_free(struct detail *d, struct pair_pool *pool);

#endif
