/* SPDX-License-Identifier: GPL-2.0-only */
/* From the word that stands for a culprit to its kind and name. */
#ifndef EBPF_NAMES_H
#define EBPF_NAMES_H

#include "model/snapshot.h"
#include "ebpf/tracer.h"
#include "cgroup/target.h"

#define NAME_CACHE_SLOTS 2048

/* Start it zeroed. */
struct culprit_names {
	uint64_t top_id; /* the highest cgroup that we can see */
	char *top_path;
	struct cached_path {
		uint64_t id;
		char *path; /* NULL: it is not at or below the top */
	} cache[NAME_CACHE_SLOTS];
	struct tracer_name latest;
};

/* Paths start from what is mounted at @mount; the rest is hidden. */
int culprit_names_root(struct culprit_names *names,
		       const struct host_mount *mount);

/*
 * Sets the kind, id and name, which lasts until the next call. -ENOENT: its
 * name was not noted.
 */
int culprit_names_find(struct culprit_names *names, const struct tracer *tracer,
		       uint64_t who, struct culprit *culprit);

/* A v1 cgroup may have been noted under another name than @leaf. */
void culprit_names_rename(struct culprit_names *names, struct tracer *tracer,
			  uint64_t id, const char *leaf);

void culprit_names_free(struct culprit_names *names);

#endif
