/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers the rows of one sample into a snapshot. */
#ifndef CAPTURE_SAMPLE_H
#define CAPTURE_SAMPLE_H

#include "capture/scan.h"

#define SAMPLE_MAX_BUCKETS 512 /* in a category */
#define SAMPLE_MAX_CULPRITS 1024
#define SAMPLE_MAX_EXTRAS 16384
#define SAMPLE_MAX_DETAILS \
	(SAMPLE_MAX_EXTRAS - 256) /* leaves room for the others */

/* Start it zeroed, and end with snapshot_free() of @now. */
struct sample {
	struct snapshot now;
	bool carried; /* it began as a copy, and rows replace its values */
	uint32_t totals; /* the categories whose total was read */
	size_t hint;
};

/* @carry is the reading that a sparse sample builds on, or NULL. */
int sample_begin(struct sample *sample, const struct snapshot *carry);

/* Whether @key is a total that the sample already has. */
static inline bool sample_repeats(const struct sample *sample,
				  const struct row_key *key)
{
	return key->kind == ROW_TOTAL && sample->totals >> key->cat & 1;
}

/* One CPU's or source's count, which can be left out: its group's total has it. */
bool sample_is_detail(const struct extra *extra);

int sample_add(struct sample *sample, const struct capture_row *row,
	       struct reason *why);

/* Fills in what the rows imply. @native: not written by openEuler's tool. */
int sample_finish(struct sample *sample, bool native, struct reason *why);

#endif
