/* SPDX-License-Identifier: GPL-2.0-only */
/* What watch keeps, and saves when a trigger fires. */
#ifndef EXPLAIN_SPIKE_RECORDER_H
#define EXPLAIN_SPIKE_RECORDER_H

#include "capture/capture.h"
#include "model/snapshot.h"
#include "source/source.h"

/* A cgroup's latest readings, in bounded memory, and the spikes among them. */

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

/* Whether a wait of @cat was going on at reading @i, and counted before it. */
bool ring_has_open_wait(const struct ring *h, int cat, size_t i);

/* How long an event between the last two readings can have been; 0 if none. */
uint64_t ring_last_event_most(struct ring *h, int cat);

/*
 * The time that @cat gained in the last @window_ns, but not before
 * @since_ns. Readings further apart than the window give it its share.
 */
uint64_t ring_growth(const struct ring *h, int cat, uint64_t window_ns,
		     uint64_t since_ns);

void ring_free(struct ring *h);

/* One cgroup's flight recorder: its history, and the capture of a spike. */
struct spike_trigger {
	const char *text;
	struct trigger_spec spec;
};

/* What all cgroups' recorders have in common. */
struct spike_plan {
	uint64_t before_ns, after_ns;
	struct spike_folder folder;
	const struct meta *meta;
	uint64_t saved, failed; /* captures */
};

/* Start it zeroed but for the first two members. */
struct spike_recorder {
	struct spike_plan *plan;
	const char *cgroup;
	struct ring ring;
	struct meta containers;
	const struct spike_trigger *fired; /* NULL unless a capture is due */
	uint64_t fired_ns, saved_ns; /* CLOCK_MONOTONIC */
	bool warned;
};

/*
 * Keeps @reading, and saves the capture once it is due. Returns 0 or -ENOMEM.
 */
int spike_record(struct spike_recorder *f, const struct snapshot *reading);

/* Whether the latest reading shows @spec met, for a source with no triggers. */
bool spike_shows(struct spike_recorder *f, const struct trigger_spec *spec);

/*
 * Starts a capture around @now_ns. False if one is under way, which covers it.
 */
bool spike_fire(struct spike_recorder *f, const struct spike_trigger *trigger,
		uint64_t now_ns);

/* Saves the capture that is under way, if any, and frees. */
void spike_recorder_close(struct spike_recorder *f);

#endif
