/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Divides each round's time among the followed cgroups, so that every
 * nanosecond is the own time of exactly one.
 *
 * Sources count a cgroup with all that is or was below it. Its own time is that
 * less the deltas of the followed cgroups below. What remains is its own tasks,
 * and whatever no descendant could show: one that was not yet found, came and
 * went between two rounds, lies too deep, was refused or could not be read.
 */
#ifndef SOURCE_OWN_TIME_H
#define SOURCE_OWN_TIME_H

#include "model/snapshot.h"
#include "cgroup/target.h"

/* Start it zeroed but for the first three members. */
struct own_time {
	struct target *target; /* its priv starts with this structure */
	enum hier hier; /* in which the source counts it */
	bool detailed; /* histograms and culprits are divided too */
	bool counting; /* its next delta will cover what descendants report */
	bool behind; /* a reading failed, and an ancestor took that time */
	bool divided; /* something was taken from its next or open span */
	struct snapshot *span; /* while descendants are still to be read */
	struct snapshot *owed; /* a sum of what it has yet to give up */
	bool holds_v1; /* its span stays open until those in v1 are read */
	char *v2_name; /* see overlap.h: where its tasks were last seen */
	bool v2_unsure; /* they moved in this interval */
};

/* These return 0 or -ENOMEM. */

/* Takes its delta from the ancestor that counts it. */
int own_time_report(struct own_time *own, const struct snapshot *delta);

/* Has descendants' reports taken from @span, a copy of its delta. */
int own_time_open(struct own_time *own, struct snapshot *span);

/* Leaves its own time in that span. */
void own_time_close(struct own_time *own);

/* Takes @part from its open span, or else from its next. */
int own_time_take(struct own_time *own, const struct snapshot *part);

/* Takes from its open span as much of @part as it has, and cuts @part to that. */
int own_time_hand_over(struct own_time *own, struct snapshot *part);

/* Whether an ancestor would count its time if it did not. */
bool own_time_is_covered(const struct own_time *own);

/* It has no delta this round, so an ancestor stands in for it. */
int own_time_step_aside(struct own_time *own);

void own_time_free(struct own_time *own);

#endif
