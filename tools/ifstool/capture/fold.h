/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the reader's memory bounded, however many cgroups a capture has. Past a
 * limit, those that lost least are folded into their nearest ancestor. Its totals
 * include theirs already, so only their own-task time has to move.
 */
#ifndef CAPTURE_FOLD_H
#define CAPTURE_FOLD_H

#include "capture/cgroup_state.h"

/* Between two samples. -E2BIG if a limit is passed and folding cannot help. */
int fold_make_room(struct cgroup_states *all, bool native);

/* A stand-in for a cgroup that was folded and is not gone; else NULL. */
struct cgroup_state *fold_find(struct cgroup_states *all, const char *name);

/* These apply to the cgroup last found. @rows has only what changed. */
void fold_sample(struct cgroup_states *all, const struct snapshot *rows);
void fold_forget(struct cgroup_states *all);

#endif
