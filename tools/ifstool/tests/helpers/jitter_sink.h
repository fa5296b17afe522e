/* SPDX-License-Identifier: GPL-2.0-only */
/* A probe's run that keeps its windows in memory, for unit tests and fuzz targets. */
#ifndef TESTS_HELPERS_JITTER_SINK_H
#define TESTS_HELPERS_JITTER_SINK_H

#include "jitter/run.h"

static struct seen_window {
	uint64_t start_ns, end_ns, active_ns, count, max;
	bool partial;
} seen[64];

static inline int keep_window(struct jitter_run *run)
{
	const struct jitter_span *w = &run->window;

	seen[w->index % ARRAY_SIZE(seen)] = (struct seen_window){
		w->start_ns,
		w->end_ns,
		w->active_ns,
		w->observations,
		run->nr_series ? run->series[0]->window.stats.max : 0,
		w->partial
	};
	return 0;
}

static inline int keep_nothing(struct jitter_run *run)
{
	return 0;
}

static inline void quiet_run_init(struct jitter_run *run, enum jitter_tool tool)
{
	static const struct jitter_sink sink = { .meta = keep_nothing,
						 .window = keep_window,
						 .end = keep_nothing };

	jitter_run_init(run, tool);
	run->sink = &sink;
}

#endif
