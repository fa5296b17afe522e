/* SPDX-License-Identifier: GPL-2.0-only */
/* A point in a capture, as a user names it. */
#ifndef UTIL_MOMENT_H
#define UTIL_MOMENT_H

#include "util/base.h"

struct moment {
	enum {
		MOMENT_NONE,
		MOMENT_OFFSET, /* from the first sample */
		MOMENT_CLOCK, /* from midnight */
		MOMENT_DATE, /* from the epoch */
	} kind;
	int64_t ns;
};

/*
 * Takes "90", "1.5m", "10:00:05.2" or "2026-12-25T10:00:05Z". Times are UTC
 * unless they end with an offset such as +01:00. Returns 0 or -EINVAL.
 */
int moment_parse(const char *text, struct moment *moment);

/*
 * Nanoseconds after @start_wall_ns, negative if it is before. A time of day is
 * the first one that is no earlier than an hour before the start.
 */
int64_t moment_offset(const struct moment *moment, int64_t start_wall_ns);

#endif
