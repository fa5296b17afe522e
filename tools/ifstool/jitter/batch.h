/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Drives cpujitter and memjitter: capture a batch of counter readings, then,
 * outside the timed loop, check it, split it into windows and add it up.
 */
#ifndef JITTER_BATCH_H
#define JITTER_BATCH_H

#include "jitter/counter.h"
#include "jitter/tally.h"

#define BATCH_MAX_RECORDS (1 << 22)
/* A loop looks at its time budget once in this many records. */
#define BATCH_CHECK_RECORDS 256

struct batch {
	/* Set by the driver. A capture may stop early, but records at least one. */
	size_t wanted;
	uint64_t budget_ticks;

	/* Set by the capture. Sample i lasts from start[i] to end[i]. */
	const uint64_t *start;
	const uint64_t *end;
	size_t nr;
	uint64_t first_ticks;
	uint64_t last_ticks;
	/* Or NULL: TALLY_TICKS counts of further samples, all in the open window. */
	const uint32_t *tally;
};

struct batch_probe {
	enum jitter_metric metric;
	size_t records;
	uint64_t hz;
	int (*capture)(struct batch_probe *probe, struct batch *batch);
	/* Optional: bracket the captures of one window, leaving out its output. */
	int (*window_opened)(struct batch_probe *probe);
	int (*window_closing)(struct batch_probe *probe);
	/* For tests; NULL means counter_anchor(). */
	struct counter_anchor (*anchor)(struct batch_probe *probe);
};

/* Room for counter readings, already faulted in. NULL when out of memory. */
uint64_t *batch_alloc(size_t readings);

/* Starts the run and measures until its bound, a signal or an error. */
int batch_run(struct jitter_run *run, struct batch_probe *probe);

#endif
