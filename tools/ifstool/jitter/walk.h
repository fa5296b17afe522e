/* SPDX-License-Identifier: GPL-2.0-only */
/* The order in which memjitter visits positions; the same for a seed on every machine. */
#ifndef JITTER_WALK_H
#define JITTER_WALK_H

#include "util/base.h"

#define WALK_MAX_POSITIONS (1U << 28)

enum walk_pattern {
	WALK_SEQUENTIAL,
	WALK_RANDOM,
	WALK_PERMUTATION,
	WALK_CHASE
};

struct walk {
	enum walk_pattern pattern;
	uint32_t positions;
	uint32_t step; /* within the pass; 0 at its start */
	uint64_t state;
	uint32_t *order; /* of a permutation or a chase */
};

int walk_init(struct walk *walk, enum walk_pattern pattern, uint32_t positions,
	      uint64_t seed);
void walk_free(struct walk *walk);

/* Below @limit, by a 64-bit linear congruential generator's high half. */
static inline uint32_t walk_random(struct walk *walk, uint32_t limit)
{
	walk->state = walk->state * UINT64_C(6364136223846793005) +
		      UINT64_C(1442695040888963407);
	return (walk->state >> 32) * limit >> 32;
}

/* But for WALK_RANDOM, each pass visits every position once. */
static inline uint32_t walk_next(struct walk *walk)
{
	uint32_t step = walk->step;

	walk->step = step + 1 == walk->positions ? 0 : step + 1;
	if (walk->pattern == WALK_RANDOM)
		return walk_random(walk, walk->positions);
	return walk->order ? walk->order[step] : step;
}

/* Stores in each position the address of the next, closing one cycle. Returns its start. */
void *walk_link(const struct walk *walk, char *first, size_t stride);

#endif
