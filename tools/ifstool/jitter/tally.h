/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts short samples by their length in ticks. A probe is blind while it
 * does this, so its speed decides ACTIVE%.
 */
#ifndef JITTER_TALLY_H
#define JITTER_TALLY_H

#include "util/base.h"

#define TALLY_TICKS 1024

/*
 * Counts samples in tally[end - start] until one is TALLY_TICKS or longer, or
 * runs backwards. Returns how many of the @nr it counted.
 */
size_t tally_short(uint32_t *tally, const uint64_t *start, const uint64_t *end,
		   size_t nr);

#endif
