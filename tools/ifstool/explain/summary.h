/* SPDX-License-Identifier: GPL-2.0-only */
/* The totals, rates and percentiles of one cgroup over a span of time. */
#ifndef EXPLAIN_SUMMARY_H
#define EXPLAIN_SUMMARY_H

#include "model/snapshot.h"
#include "output/json.h"
#include "util/msg.h"

/* "stolen 2.40 s (80.0 ms/s): rundelay 2.10 s, softirq 300 ms" */
struct reason summary_headline(const struct snapshot *sum);

/* Returns 0 or -errno. */
int summary_print(const char *cgroup, uint64_t samples,
		  const struct snapshot *sum, FILE *out);
json_object *summary_json(const char *cgroup, uint64_t samples,
			  const struct snapshot *sum);

#endif
