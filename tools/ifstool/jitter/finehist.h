/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The probes' histogram: exact below 256, then 128 equal bins per doubling, so
 * a bin's upper edge is within 0.8% of every value in it.
 */
#ifndef JITTER_FINEHIST_H
#define JITTER_FINEHIST_H

#include <stdbool.h>
#include <stdint.h>

#define FINEHIST_BITS 7
#define FINEHIST_BLOCK (1U << FINEHIST_BITS)
#define FINEHIST_BLOCKS (64 - FINEHIST_BITS + 1)

/* Zero-initialised is empty. A doubling takes memory only once it is used. */
struct finehist {
	uint64_t *block[FINEHIST_BLOCKS];
};

/* Both edges are inclusive. Zero-initialise to start an iteration. */
struct finehist_bin {
	uint64_t low;
	uint64_t high;
	uint64_t count;
	unsigned int next;
};

int finehist_add(struct finehist *hist, uint64_t value, uint64_t count);
int finehist_merge(struct finehist *into, const struct finehist *from);
void finehist_clear(struct finehist *hist);
void finehist_free(struct finehist *hist);

/* The lowest value in the bin of @value. */
uint64_t finehist_low_edge(uint64_t value);

/* Steps to the next non-empty bin, in rising order. */
bool finehist_next(const struct finehist *hist, struct finehist_bin *bin);

/* The upper edge of the bin with the sample of rank ceil(q * n); 0 if empty. */
uint64_t finehist_quantile(const struct finehist *hist, double q);

#endif
