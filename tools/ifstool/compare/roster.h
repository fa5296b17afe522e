/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the subject that a cgroup is a run of, among many. */
#ifndef COMPARE_ROSTER_H
#define COMPARE_ROSTER_H

#include "compare/runs.h"
#include "util/index.h"

/* Start it zeroed but for @all. A subject's address lasts until the next is added. */
struct roster {
	struct all_runs *all;
	struct name_map names;
	size_t cap; /* of all->subjects */
	uint64_t folded; /* cgroups that were left out, as there were too many */
};

/* Adds one that cannot be found by name. These two return NULL without memory. */
struct subject *roster_add(struct roster *roster, const char *name);
/*
 * Finds or adds the cgroup @name of the @file-th input. A container has a new path
 * at each start, so it is also found by the @title that it had in another file.
 */
struct subject *roster_enrol(struct roster *roster, const char *name,
			     const char *title, size_t file);

/* By any path that it had. NULL if there is none. */
struct subject *roster_find(const struct roster *roster, const char *name);

/* After a sort: only the first @nr can be found. With 0 it frees. Returns 0 or -ENOMEM. */
int roster_index(struct roster *roster, size_t nr);

/* Sorts the subjects, which need only their totals. Index them again afterwards. */
void roster_rank(struct roster *roster);

#endif
