/* SPDX-License-Identifier: GPL-2.0-only */
/* intp's seven metrics and the interrupt counts, as a snapshot carries them. */
#ifndef MODEL_METRIC_H
#define MODEL_METRIC_H

#include "model/snapshot.h"

/* The groups of a snapshot's extras. */
#define EXTRA_INTP "intp"
#define EXTRA_INTERRUPTS "interrupts"
#define EXTRA_SOFTIRQS "softirqs"

/* Counters in the last two: the total, "cpu3", and "source:24 eth0-rx-0". */
#define IRQ_EXTRA_TOTAL "total"
#define IRQ_EXTRA_CPU "cpu"
#define IRQ_EXTRA_SOURCE "source:"

/* In intp's column order. */
enum metric_id {
	METRIC_NETP,
	METRIC_NETS,
	METRIC_BLK,
	METRIC_MBW,
	METRIC_LLCMR,
	METRIC_LLCOCC,
	METRIC_CPU,
	METRIC_NR,
};

struct metric_info {
	const char *name;
	const char *unit; /* of metric_value.value */
	const char *key; /* that unit in a name: "bytes_per_s" */
	const char *help; /* what the percentage is */
};

extern const struct metric_info metric_info[METRIC_NR];

/* One metric over one window. A number that is not known is NAN. */
struct metric_value {
	double percent;
	double value; /* may be known without @percent, as with no link speed */
	double own_bytes_per_s; /* blk: the target's own I/O */
	bool degraded; /* an estimate, or covers only a part: see @note */
	bool of_target; /* else of the whole host */
	const char *no_scale; /* why @percent can never be known; a constant */
	char backend[24]; /* "" if none works */
	char device[64]; /* the NIC or disk that @percent is about; untrusted */
	char note[320]; /* why it is unknown or degraded; not in a capture */
};

/* Makes everything unknown. */
void metric_clear(struct metric_value *v);

/* "ok", "degraded", or "unavailable" if there is no percentage. */
const char *metric_status(const struct metric_value *v);

/* "target" or "host". */
const char *metric_scope(const struct metric_value *v);

/* "1.25 GB/s", "0.98 CPUs"; "-" if @value is NAN. */
struct short_text metric_text(enum metric_id id, double value);

/* Drops the digits that are only noise. */
double metric_round(double value);

/* Ignores letter case. Returns the metric or -ENOENT. */
int metric_find(const char *name);

/* Appends the known parts of @values as gauges. */
int metric_store(struct snapshot *s, const struct metric_value *values);

/*
 * The means over a delta or a sum, into METRIC_NR @values. Returns whether any
 * is known.
 */
bool metric_load(const struct snapshot *span, struct metric_value *values);

struct irq_source {
	/* "24 eth0-rx-0", "LOC"; untrusted; points into the span */
	const char *name;
	uint64_t count;
};

/*
 * The at most @max busiest sources of @group (EXTRA_INTERRUPTS or
 * EXTRA_SOFTIRQS) in a delta or a sum, busiest first. Host-wide.
 */
size_t metric_busiest(const struct snapshot *span, const char *group,
		      struct irq_source *sources, size_t max);

#endif
