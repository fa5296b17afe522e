/* SPDX-License-Identifier: GPL-2.0-only */
/* One cgroup's flight recorder: its history, and the capture of a spike. */
#ifndef EXPLAIN_SPIKE_RECORDER_H
#define EXPLAIN_SPIKE_RECORDER_H

#include "explain/ring.h"
#include "capture/spike_folder.h"
#include "source/source.h"

struct flight_trigger {
	const char *text;
	struct trigger_spec spec;
};

/* What all cgroups' recorders have in common. */
struct flight_plan {
	uint64_t before_ns, after_ns;
	struct spool spool;
	struct meta meta;
	uint64_t saved, failed; /* captures */
};

/* Start it zeroed but for the first two members. */
struct flight {
	struct flight_plan *plan;
	const char *cgroup;
	struct history history;
	struct meta containers;
	const struct flight_trigger *fired; /* NULL unless a capture is due */
	uint64_t fired_ns, saved_ns; /* CLOCK_MONOTONIC */
	bool warned;
};

/* Keeps @reading, and saves the capture once it is due. Returns 0 or -ENOMEM. */
int flight_record(struct flight *f, const struct snapshot *reading);

/* Whether the latest reading shows @spec met, for a source with no triggers. */
bool flight_shows(struct flight *f, const struct trigger_spec *spec);

/* Starts a capture around @now_ns. False if one is under way, which covers it. */
bool flight_fire(struct flight *f, const struct flight_trigger *trigger,
		 uint64_t now_ns);

/* Saves the capture that is under way, if any, and frees. */
void flight_land(struct flight *f);

#endif
