/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads captures, probes' output, or folders of either, as runs. */
#ifndef COMPARE_LOAD_H
#define COMPARE_LOAD_H

#include "compare/runs.h"
#include "feed/feed.h"
#include "util/msg.h"

struct runs_request {
	const char *path[NR_SIDES]; /* the second may be NULL */
	struct query query; /* which part of each capture */
	size_t columns; /* of a timeline; 0 for none */
	bool many; /* else a capture of many cgroups needs -G to choose one */
	const char *output; /* refused if it is an input or a capture; or NULL */
};

/* Returns 0, or -errno with @why. Call runs_free() either way. */
int runs_load(struct all_runs *all, const struct runs_request *request,
	      struct reason *why);

#endif
