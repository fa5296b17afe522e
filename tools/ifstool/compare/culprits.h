/* SPDX-License-Identifier: GPL-2.0-only */
/* Who took a category's time: over a run, and side against side. */
#ifndef COMPARE_CULPRITS_H
#define COMPARE_CULPRITS_H

#include "compare/runs.h"

#define LAYERS_MAX_NAMED 6
#define SHARES_MAX (NR_SIDES * LAYERS_MAX_NAMED)
#define SHARE_LEAST 0.02

/* The largest culprits of a series. */
struct culprit_layers {
	const struct series *named[LAYERS_MAX_NAMED];
	size_t nr_named;
	const struct series *victim;
};

/* False if no culprits were recorded. */
bool layers_find(struct culprit_layers *layers, const struct series *s);
/* Layers are the named ones, then "other", then "unknown". */
size_t layers_layers(const struct culprit_layers *layers);
const char *layers_name(const struct culprit_layers *layers, size_t layer);
bool layers_any(const struct culprit_layers *layers, size_t layer);
/* Per second. Where sampled time runs ahead of the total, "unknown" is negative. */
double layers_mean(const struct culprit_layers *layers, size_t layer,
		   size_t column);

/* One culprit. NaN on a side that recorded no culprits. */
struct culprit_share {
	const char *name;
	double rate[NR_SIDES]; /* ns per second */
	double share[NR_SIDES]; /* of the category's time */
};

/* Fills @shares, which has room for SHARES_MAX, and returns their number. */
size_t culprit_shares(struct culprit_share *shares,
		      const struct subject *subject, const char *category);

#endif
