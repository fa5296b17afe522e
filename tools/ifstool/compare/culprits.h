/* SPDX-License-Identifier: GPL-2.0-only */
/* Who took a category's time: over a recording, and side against side. */
#ifndef COMPARE_CULPRITS_H
#define COMPARE_CULPRITS_H

#include "compare/runs.h"

#define SUSPECTS_MAX 6
#define CHARGES_MAX (NR_SIDES * SUSPECTS_MAX)
#define CHARGE_LEAST_SHARE 0.02

/* The largest culprits of a series. */
struct suspects {
	const struct series *named[SUSPECTS_MAX];
	size_t nr_named;
	const struct series *victim;
};

/* False if no culprits were recorded. */
bool suspects_find(struct suspects *suspects, const struct series *s);
/* Layers are the named ones, then "other", then "unknown". */
size_t suspects_layers(const struct suspects *suspects);
const char *suspects_name(const struct suspects *suspects, size_t layer);
bool suspects_any(const struct suspects *suspects, size_t layer);
/* Per second. Where sampled time runs ahead of the total, "unknown" is negative. */
double suspects_mean(const struct suspects *suspects, size_t layer,
		     size_t column);

/* One culprit. NaN on a side that recorded no culprits. */
struct charge {
	const char *name;
	double rate[NR_SIDES]; /* ns per second */
	double share[NR_SIDES]; /* of the category's time */
};

/* Fills @charges, which has room for CHARGES_MAX, and returns their number. */
size_t charges_list(struct charge *charges, const struct subject *subject,
		    const char *category);

#endif
