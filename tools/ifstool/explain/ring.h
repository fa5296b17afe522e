/* SPDX-License-Identifier: GPL-2.0-only */
/* A cgroup's latest readings, in bounded memory, and the spikes among them. */
#ifndef EXPLAIN_RING_H
#define EXPLAIN_RING_H

#include "model/snapshot.h"

/* Start it zeroed. Times are the readings' mono_ns. */
struct ring {
	struct snapshot **reading; /* oldest first */
	size_t len, cap;
	size_t bytes; /* roughly */
	struct hist scratch;
};

/* Returns 0 or -ENOMEM. */
int ring_push(struct ring *h, const struct snapshot *reading);

/* The last reading at or before @ns, or else the first. */
size_t ring_index(const struct ring *h, uint64_t ns);

/*
 * Drops what is not needed to cover the time from @from_ns, then more until it
 * fits @max_bytes. Returns false if it had to drop more.
 */
bool ring_trim(struct ring *h, uint64_t from_ns, size_t max_bytes);

/*
 * Of the intervals that end at reading @first or later, finds the one with the
 * longest event of @cat, and returns the reading that ends it. @low_ns gets the
 * least that this event can have lasted.
 */
size_t ring_longest(struct ring *h, int cat, size_t first, uint64_t *low_ns);

/* How long an event between the last two readings can have been; 0 if none. */
uint64_t ring_last_event_most(struct ring *h, int cat);

/*
 * The time that @cat gained in the last @window_ns, but not before
 * @since_ns. Readings further apart than the window give it its share.
 */
uint64_t ring_growth(const struct ring *h, int cat, uint64_t window_ns,
		     uint64_t since_ns);

void ring_free(struct ring *h);

#endif
