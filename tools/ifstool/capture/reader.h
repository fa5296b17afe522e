/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a capture in one pass, in memory that does not grow with its length. */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include "model/meta.h"
#include "model/snapshot.h"
#include "util/moment.h"
#include "util/msg.h"

struct capture_cgroup {
	char *name;
	size_t index; /* in order of appearance */
	uint64_t samples;
	uint64_t intervals; /* those in the range */
	bool gone; /* it was removed after its latest sample */
	int64_t first_wall_ns;
	uint64_t first_mono_ns;
	struct snapshot sum; /* of those so far: span_ns is the duration */
	void *user; /* the caller's */
};

/* Start it zeroed but for @range and @release, and end with capture_free() even after an error. */
struct capture {
	/* An interval is in it if its middle is. It counts from the first sample. */
	struct time_range range;
	bool in_range; /* the latest interval */
	bool native; /* a parent includes its children, unlike in openEuler's */
	struct meta meta; /* empty for openEuler's captures */
	struct capture_cgroup **cgroup;
	size_t nr_cgroups, cgroup_cap;
	uint64_t folded; /* cgroups left out: see capture/fold.h */
	/*
	 * Asked before @cg is folded and freed. It lets go of cg->user and
	 * returns true, or returns false to keep @cg. NULL lets any go.
	 */
	bool (*release)(void *ctx, struct capture_cgroup *cg);
	bool undated; /* times of day only: wall_ns counts from the first midnight */
	bool cut; /* it stops before its end; an unfinished sample was dropped */
};

/*
 * Called for each sample, in file order, once cg->sum is up to date.
 * @delta is NULL for a cgroup's first sample, and its span_ns is 0 where
 * stamps repeat. Both snapshots last only for the call. Nonzero stops the
 * reading and is returned.
 */
typedef int capture_sample_fn(void *ctx, struct capture_cgroup *cg,
			      const struct snapshot *now,
			      const struct snapshot *delta);

/*
 * Reads @path (plain or gzip; "-" is stdin). @fn may be NULL. Prints warnings
 * and progress itself. On an error of its own, returns -errno and puts the
 * file, the line and the cause in @why. A file with no sample is an error.
 */
int capture_read(struct capture *capture, const char *path,
		 capture_sample_fn *fn, void *ctx, struct reason *why);

/* A remark on capture->folded, for the path and that number. */
#define CAPTURE_FOLDED_NOTE                 \
	"%s: of its many cgroups, %" PRIu64 \
	" that lost least are counted only in their ancestors; -G reads any one in full"

void capture_free(struct capture *capture);

#endif
