/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads captures, probes' output, or folders of either, as runs. */
#ifndef COMPARE_LOAD_H
#define COMPARE_LOAD_H

#include "compare/runs.h"
#include "util/msg.h"

struct runs_request {
	const char *path[NR_SIDES]; /* the second may be NULL */
	const char *cgroup; /* only this one, or NULL */
	uint64_t from_ns,
		to_ns; /* a part of each capture; to_ns = 0 is its end */
	size_t columns; /* of a timeline; 0 for none */
	bool many; /* else a capture of many cgroups needs @cgroup */
	const char *output; /* refused if it is an input or a capture; or NULL */
};

/* Returns 0, or -errno with @why. Call runs_free() either way. */
int runs_load(struct all_runs *all, const struct runs_request *request,
	      struct reason *why);

#endif
