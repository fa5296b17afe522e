/* SPDX-License-Identifier: GPL-2.0-only */
/* A cgroup's latest readings, in bounded memory, and the spikes among them. */
#ifndef EXPLAIN_RING_H
#define EXPLAIN_RING_H

#include "model/snapshot.h"

/* Start it zeroed. Times are the readings' mono_ns. */
struct history {
	struct snapshot **reading; /* oldest first */
	size_t len, cap;
	size_t bytes; /* roughly */
	struct hist scratch;
};

/* Returns 0 or -ENOMEM. */
int history_push(struct history *h, const struct snapshot *reading);

/* The last reading at or before @ns, or else the first. */
size_t history_index(const struct history *h, uint64_t ns);

/*
 * Drops what is not needed to cover the time from @from_ns, then more until it
 * fits @max_bytes. Returns false if it had to drop more.
 */
bool history_trim(struct history *h, uint64_t from_ns, size_t max_bytes);

/*
 * Of the intervals that end at reading @first or later, finds the one with the
 * longest event of @cat, and returns the reading that ends it. @low_ns gets the
 * least that this event can have lasted.
 */
size_t history_longest(struct history *h, int cat, size_t first,
		       uint64_t *low_ns);

/* How long an event between the last two readings can have been; 0 if none. */
uint64_t history_last_event_most(struct history *h, int cat);

/*
 * The time that @cat gained in the last @window_ns, but not before
 * @since_ns. Readings further apart than the window give it its share.
 */
uint64_t history_growth(const struct history *h, int cat, uint64_t window_ns,
			uint64_t since_ns);

void history_free(struct history *h);

#endif
