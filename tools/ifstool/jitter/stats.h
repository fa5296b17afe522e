/* SPDX-License-Identifier: GPL-2.0-only */
/* What the three jitter probes measure, and the statistics of one population. */
#ifndef JITTER_STATS_H
#define JITTER_STATS_H

#include "jitter/finehist.h"
#include "model/meta.h"
#include "util/base.h"

/* The version of the JSON Lines records. */
#define JITTER_FORMAT 1

enum jitter_tool {
	JITTER_CPU,
	JITTER_MEM,
	JITTER_IRQ,
	JITTER_NR_TOOLS
};

enum jitter_metric {
	JITTER_LOOP,
	JITTER_GAP, /* the loop's iterations from the gap floor up */
	JITTER_READ,
	JITTER_RMW,
	JITTER_CHASE,
	JITTER_FIRST_TOUCH,
	JITTER_MMAP,
	JITTER_HARDIRQ,
	JITTER_SOFTIRQ,
	JITTER_WAIT,
	JITTER_UNHANDLED,
	JITTER_NAPI,
	JITTER_NR_METRICS
};

/* The parts of cpujitter's gap time. They never overlap. */
enum jitter_part {
	JITTER_PART_HARDIRQ,
	JITTER_PART_SOFTIRQ,
	JITTER_PART_TASKS,
	JITTER_PART_THROTTLE,
	JITTER_PART_STOPPED,
	JITTER_NR_PARTS
};

struct jitter_metric_info {
	const char *name; /* in the probes' output and in --threshold */
	const char *brief; /* in reports and gates */
	const char *unit;
	enum jitter_tool tool;
	const char *help;
};

extern const char *const jitter_tool_names[JITTER_NR_TOOLS];
extern const char *const jitter_part_names[JITTER_NR_PARTS];
extern const struct jitter_metric_info jitter_metrics[JITTER_NR_METRICS];

/* Takes either name; returns the metric or -ENOENT. */
int jitter_metric_find(const char *name);

/* Zero-initialised is empty; min and max mean nothing while count is 0. */
struct jitter_stats {
	uint64_t count;
	uint64_t sum;
	uint64_t min;
	uint64_t max;
	uint64_t over; /* strictly above the threshold */
	struct finehist hist;
};

/* These return -ERANGE if the count or the sum would overflow. */
int jitter_stats_add(struct jitter_stats *stats, uint64_t value,
		     uint64_t count);
int jitter_stats_merge(struct jitter_stats *into,
		       const struct jitter_stats *from);
void jitter_stats_clear(struct jitter_stats *stats);
void jitter_stats_free(struct jitter_stats *stats);

/* An upper bound, within 1% of the true quantile and never above the maximum. */
uint64_t jitter_stats_quantile(const struct jitter_stats *stats, double q);

#endif
