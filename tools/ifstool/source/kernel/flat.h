/* SPDX-License-Identifier: GPL-2.0-only */
/* openEuler's interference.stat leaves out descendants, so they are added. */
#ifndef SOURCE_KERNEL_FLAT_H
#define SOURCE_KERNEL_FLAT_H

#include "model/snapshot.h"
#include "source/subtree.h"
#include "util/file.h"

#define KERNEL_STAT "interference.stat"

struct flat_reader {
	struct subtrees trees;
	struct buffer text;
	struct snapshot reading, delta;
	bool warned;
};

void flat_open(struct flat_reader *flat);
void flat_close(struct flat_reader *flat);
void flat_next_round(struct flat_reader *flat);

/* Returns 0, or the error of reading or parsing the target's own file. */
int flat_read(struct flat_reader *flat, const struct target *target,
	      enum hier hier, struct snapshot *out);

#endif
