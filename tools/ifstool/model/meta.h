/* SPDX-License-Identifier: GPL-2.0-only */
/* What describes a run, as keys and values in order of arrival. */
#ifndef MODEL_META_H
#define MODEL_META_H

#include "util/base.h"

/* Why a recording ended before its time: a signal's name, or META_REMOVED. */
#define META_STOPPED "stopped"
#define META_REMOVED "cgroup removed"

struct meta_item {
	char *key, *value;
};

/*
 * The recorder writes: tool, source, kernel, cmdline, cpus (online), host,
 * interval_ns, and source_note where the source is coarse. Start it zeroed.
 */
struct meta {
	struct meta_item *item;
	size_t len, cap;
};

/* Adds or replaces @key. Returns 0 or -ENOMEM. */
__printf(3, 4) int meta_set(struct meta *meta, const char *key, const char *fmt,
			    ...);

/* NULL if it was not recorded. */
const char *meta_get(const struct meta *meta, const char *key);

/* Sets each key of @from in @to, which keeps its others. */
int meta_copy(struct meta *to, const struct meta *from);
void meta_free(struct meta *meta);

#endif
