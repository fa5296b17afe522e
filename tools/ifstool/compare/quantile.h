/* SPDX-License-Identifier: GPL-2.0-only */
/* What a series' bins say about the length of its events. */
#ifndef COMPARE_QUANTILE_H
#define COMPARE_QUANTILE_H

#include "compare/timeline.h"

struct quantile {
	double lo_ns; /* the true value is from here... */
	double hi_ns; /* ...to here; infinite in an open-ended bin */
	double guess_ns; /* interpolated: compared between runs, never shown */
};

/* @permille of 1000 is the maximum. All NaN for a series without events. */
struct quantile quantile_of(const struct series *s, unsigned int permille);

/* Are any two bins of @a and @b either the same or apart? */
bool quantile_same_edges(const struct series *a, const struct series *b);

#endif
