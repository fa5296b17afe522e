/* SPDX-License-Identifier: GPL-2.0-only */
/* What the reader keeps about each cgroup from one sample to the next. */
#ifndef CAPTURE_CGROUP_STATE_H
#define CAPTURE_CGROUP_STATE_H

#include "capture/reader.h"
#include "capture/foreign/stamp.h"
#include "util/name_map.h"

/* The end of a message about rows that cannot be as they were written. */
#define ROWS_ALTERED \
	"rows were sorted, copied or deleted, so use the original capture"

struct cgroup_state {
	struct capture_cgroup cg; /* first: capture_free() frees it */
	struct snapshot *last; /* NULL before the first sample and once gone */
	struct stamp_clock clock;
	uint64_t part; /* the reader's */
	uint64_t rises, falls; /* steps of the stamps */
	uint64_t resets;
	size_t series;
};

/* Where a sample stands in its file. */
struct origin {
	const char *path, *stamp;
	uint64_t line;
	bool native; /* our format: it has a monotonic time */
};

/* Start it zeroed, but for @capture, @why and @ctx. */
struct cgroup_states {
	struct capture *capture;
	struct reason *why;
	void *ctx; /* for capture->release */
	struct snapshot delta; /* of the last sample */
	struct name_map by_name;
	size_t live, series;
	unsigned int warned;

	/* Cgroups that were folded and are not gone. */
	struct name_map folded;
	size_t nr_folded;
	struct folded *found;
	struct cgroup_state stand_in; /* for @found */
};

/* @cell is a cgroup_id. Without @add, *@state is NULL for a new one. */
int states_find(struct cgroup_states *all, const char *cell, bool add,
		struct cgroup_state **state);

/* Sets the times of @now, and adds what happened since the last sample. */
int states_advance(struct cgroup_states *all, struct cgroup_state *state,
		   struct snapshot *now, const struct origin *at);

/* Frees the last reading of a cgroup that was removed. */
void states_forget(struct cgroup_states *all, struct cgroup_state *state);

/* Frees a state, and leaves NULL in its place in the capture. */
void states_remove(struct cgroup_states *all, struct cgroup_state *state);

/* Drops a cgroup whose only sample was cut; refuses a file in reverse order. */
int states_finish(struct cgroup_states *all);

/* Leaves the capture to its owner. */
void states_free(struct cgroup_states *all);

#endif
