/* SPDX-License-Identifier: GPL-2.0-only */
/* The exporter's page: its metrics' names, labels and help. */
#ifndef EXPORT_PROMETHEUS_H
#define EXPORT_PROMETHEUS_H

#include "export/counters.h"
#include "model/metric.h"

/* The intp metrics of one cgroup, or of the host. */
struct prometheus_intp {
	const struct identity *id;
	const struct metric_value *values; /* METRIC_NR */
};

struct prometheus_page {
	const struct counters *counters;
	const struct prometheus_intp *intp;
	size_t nr_intp, max_series;
	/* The exporter's own health: */
	const char *source;
	uint64_t rounds, skipped, round_ns, cpu_ns;
	int64_t wall_ns;
	uint64_t peak_bytes;
};

/* The least limit that holds the exporter's health and the totals of "other". */
#define PROMETHEUS_MIN_SERIES 50

/* The series that are left for the counters. */
size_t prometheus_room(size_t max_series, size_t nr_intp);

/* Replaces the content of @text. Returns 0 or -ENOMEM. */
int prometheus_write(const struct prometheus_page *page, struct buffer *text);

#endif
