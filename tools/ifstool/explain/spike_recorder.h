/* SPDX-License-Identifier: GPL-2.0-only */
/* One cgroup's flight recorder: its history, and the capture of a spike. */
#ifndef EXPLAIN_SPIKE_RECORDER_H
#define EXPLAIN_SPIKE_RECORDER_H

#include "explain/ring.h"
#include "capture/spike_folder.h"
#include "source/source.h"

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

/* Keeps @reading, and saves the capture once it is due. Returns 0 or -ENOMEM. */
int spike_record(struct spike_recorder *f, const struct snapshot *reading);

/* Whether the latest reading shows @spec met, for a source with no triggers. */
bool spike_shows(struct spike_recorder *f, const struct trigger_spec *spec);

/* Starts a capture around @now_ns. False if one is under way, which covers it. */
bool spike_fire(struct spike_recorder *f, const struct spike_trigger *trigger,
		uint64_t now_ns);

/* Saves the capture that is under way, if any, and frees. */
void spike_recorder_close(struct spike_recorder *f);

#endif
