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
 * Takes "90", "1.5m", "10:00:05.2", "2026-12-25T10:00:05Z", "now", or "-10m" for
 * a time before now. Times are UTC unless they end with an offset such as +01:00.
 * Returns 0 or -EINVAL.
 */
int moment_parse(const char *text, struct moment *moment);

/*
 * Nanoseconds after @start_wall_ns, negative if it is before. A time of day is
 * the first one that is no earlier than an hour before the start.
 */
int64_t moment_offset(const struct moment *moment, int64_t start_wall_ns);

/* A part of a capture. Zeroed, it is the whole. */
struct time_range {
	struct moment from, to;
	bool to_excluded; /* so that ranges which meet share no interval */
};

static inline bool range_is_whole(const struct time_range *range)
{
	return !range->to.kind && range->from.kind <= MOMENT_OFFSET &&
	       !range->from.ns;
}

/* @offset_ns counts from @start_wall_ns. */
bool range_holds(const struct time_range *range, int64_t offset_ns,
		 int64_t start_wall_ns);

/* For other parsers of times. */
#define SECOND_NS ((int64_t)NSEC_PER_SEC)
#define MINUTE_NS (60 * SECOND_NS)
#define HOUR_NS (3600 * SECOND_NS)
#define DAY_NS (24 * HOUR_NS)
#define LAST_YEAR 2200 /* keeps differences within 64 bits */

/* The digits after the point or comma at *@text, in ns. Moves past them. */
int64_t take_fraction(const char **text);
/* Makes *@ns UTC, where @text is nothing, Z, UTC, GMT or +01:00. 0 or -EINVAL. */
int apply_zone(const char *text, int64_t *ns);

#endif
