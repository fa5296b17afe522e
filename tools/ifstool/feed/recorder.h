/* SPDX-License-Identifier: GPL-2.0-only */
/* A sampler that writes a capture. Prints its own errors. */
#ifndef FEED_RECORDER_H
#define FEED_RECORDER_H

#include "capture/writer.h"
#include "intp/metrics.h"
#include "source/sampler.h"

struct recorder_config {
	struct selection selection;
	const char *output;
	uint64_t interval_ns; /* for the capture's description */
	const struct metrics_config *metrics; /* NULL: none */
	const struct meta *meta; /* more to describe the run, or NULL */
	bool no_culprits;
	bool record_command; /* the whole kernel command line */
	bool quiet; /* do not say which source was chosen */
};

struct recorder;

/*
 * Opens the source and the output; NULL on failure. Takes no sample. What
 * @config points to must outlive the recorder.
 */
struct recorder *recorder_open(const struct recorder_config *config);

/*
 * Takes and writes one sample. -ENODEV, unprinted, once all cgroups are gone.
 * A failed write is printed by recorder_close().
 */
int recorder_sample(struct recorder *rec);

/* What happened so far in the selected cgroups, together. */
const struct snapshot *recorder_sum(const struct recorder *rec);

struct sampler *recorder_sampler(struct recorder *rec);

/* Appends @closing to the description, and frees. NULL leaves the capture cut. */
int recorder_close(struct recorder *rec, const struct meta *closing);

#endif
