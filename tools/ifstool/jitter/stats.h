/* SPDX-License-Identifier: GPL-2.0-only */
/* What the three jitter probes measure, and the statistics of one population. */
#ifndef JITTER_STATS_H
#define JITTER_STATS_H

#include "jitter/finehist.h"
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

/* Named values that describe a run: its settings, its host, its mapping. */
enum jitter_fact_type {
	JITTER_FACT_NULL,
	JITTER_FACT_TEXT,
	JITTER_FACT_INT,
	JITTER_FACT_BOOL
};

struct jitter_fact {
	char *key;
	char *text; /* NULL if unknown; otherwise set for every type */
	enum jitter_fact_type type;
};

#define JITTER_MAX_FACTS 48

struct jitter_facts {
	struct jitter_fact fact[JITTER_MAX_FACTS];
	size_t nr;
	int error; /* the first failure to add one, as a negative errno */
};

/* A NULL text records the fact as unknown. */
void jitter_fact_text(struct jitter_facts *facts, const char *key,
		      const char *text);
/* A wide integer, which JSON carries as a string. */
void jitter_fact_u64(struct jitter_facts *facts, const char *key,
		     uint64_t value);
/* Likewise, or unknown. */
void jitter_fact_maybe(struct jitter_facts *facts, const char *key, bool known,
		       uint64_t value);
/* A small integer. */
void jitter_fact_int(struct jitter_facts *facts, const char *key, int value);
void jitter_fact_bool(struct jitter_facts *facts, const char *key, bool value);
/* NULL if absent or unknown. */
const char *jitter_fact_get(const struct jitter_facts *facts, const char *key);
void jitter_facts_free(struct jitter_facts *facts);

#endif
