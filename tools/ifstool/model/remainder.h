/* SPDX-License-Identifier: GPL-2.0-only */
/* What is left of a cgroup's span once its descendants' spans are taken out. */
#ifndef MODEL_REMAINDER_H
#define MODEL_REMAINDER_H

#include "model/snapshot.h"

/*
 * Takes the totals of @part out of @from. A descendant is read a moment later
 * and so can be ahead: what @from lacks is added to @owed, to be taken from the
 * next span.
 */
void remainder_take_totals(struct snapshot *from, const struct snapshot *part,
			   struct snapshot *owed);

/*
 * The same for histograms and culprits, of the cgroup called @name. Settle @from
 * afterwards. Returns 0 or -ENOMEM.
 */
int remainder_take_detail(struct snapshot *from, const char *name,
			  const struct snapshot *part, struct snapshot *owed);

bool remainder_is_empty(const struct snapshot *s);

/* Leaves the same things measured, and nothing counted. */
void remainder_clear(struct snapshot *s);

#endif
