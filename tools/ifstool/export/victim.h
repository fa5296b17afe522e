/* SPDX-License-Identifier: GPL-2.0-only */
/* The histograms and culprits that the exporter keeps for a victim. */
#ifndef EXPORT_VICTIM_H
#define EXPORT_VICTIM_H

#include <sys/queue.h>

#include "export/listing.h"
#include "feed/tree.h"

/* One edge for each doubling from 256 ns to 8.6 s: a subset of the sources'. */
#define VICTIM_EDGES 26
#define VICTIM_EDGE_NS(i) (UINT64_C(256) << (i))

/* The culprits shown for one of the worst victims, and for any other. */
#define VICTIM_PAIRS 12
#define VICTIM_MINOR_PAIRS 4

/* What is shown keeps its place against anything less than this many times worse. */
#define RANK_STICKINESS 2

struct victim_hist {
	uint64_t count[VICTIM_EDGES + 1]; /* not cumulative; the last is open */
	uint64_t sum_ns;
};

/* What only the worst victims show. Start it zeroed. */
struct victim_sums {
	struct victim_hist *hist[CAT_KNOWN]; /* NULL until it has an event */
	uint64_t other_ns[CAT_KNOWN], unknown_ns[CAT_KNOWN];
	/* Unknown time can be explained later, but a counter cannot give it back. */
	uint64_t unknown_debt_ns[CAT_KNOWN];
	bool any;
};

/* A victim and a culprit. It counts only while it is listed. */
struct pair {
	LIST_ENTRY(pair) of_victim;
	TAILQ_ENTRY(pair) by_age;
	int cat;
	enum culprit_kind kind;
	struct identity who;
	struct listing listing;
	uint64_t ns, pending_ns, round_ns;
	double score;
	bool wanted, was_wanted;
};

/* Every victim's pairs, the longest hidden first. */
struct pair_pool {
	TAILQ_HEAD(, pair) pairs;
	size_t len;
};

/* Start it zeroed. */
struct victim {
	struct listing listing; /* of the sums */
	struct victim_sums sums, pending;

	LIST_HEAD(, pair) pairs;
};

/* How much of a rank is left after @span_ns. */
double rank_decay(uint64_t span_ns);

/*
 * Counts the histograms of @delta, and its time that has no named culprit.
 * Returns 0 or -ENOMEM.
 */
int victim_sums_add(struct victim_sums *sums, const struct snapshot *delta);

/* Adds @from to @to, and empties it. */
void victim_sums_move(struct victim_sums *to, struct victim_sums *from);

/* Whether a victim that is not among the worst should show this culprit. */
bool pair_matters(const struct culprit *culprit, uint64_t span_ns);

/*
 * Notes this round's time of @culprit, under the name of its row in @tree.
 * Without @create, it goes to @rest unless @d has such a pair. 0 or -ENOMEM.
 */
int victim_blame(struct victim *d, const struct culprit *culprit, bool create,
		 struct pair_pool *pool, const struct tree *tree,
		 struct victim_sums *rest);

enum pair_room {
	PAIRS_NONE, /* the victim is not on the page */
	PAIRS_LEAVING, /* only to show what is pending */
	PAIRS_MINOR, /* a few that matter, from the spare series */
	PAIRS_PLANNED,
};

/*
 * Ends a round: chooses the pairs to list, and adds the time of the rest to
 * @rest. Returns whether a listed one has changed or is about to.
 */
bool victim_post_pairs(struct victim *d, enum pair_room room, double decay,
		       struct page_clock *clock, struct pair_pool *pool,
		       struct victim_sums *rest);

/* Of a victim that is gone: keeps what was shown. Returns whether any was. */
bool victim_prune(struct victim *d, struct pair_pool *pool);

/* Forgets the longest hidden pairs, where there are too many. */
void pair_pool_trim(struct pair_pool *pool);

void victim_free(struct victim *d, struct pair_pool *pool);

#endif
