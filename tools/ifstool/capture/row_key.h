/* SPDX-License-Identifier: GPL-2.0-only */
/* What a row's category and metric_type mean, and where its value goes. */
#ifndef CAPTURE_ROW_KEY_H
#define CAPTURE_ROW_KEY_H

#include "model/snapshot.h"
#include "util/msg.h"

#define CAPTURE_FORMAT 1
#define CAPTURE_HEADER "timestamp,cgroup_id,category,metric_type,value"
#define SERIES_META \
	"meta" /* the category of rows that measure no interference */

enum series_kind {
	SERIES_UNKNOWN,
	/* Rows of a category. */
	SERIES_TOTAL,
	SERIES_SELF,
	SERIES_EVENTS,
	SERIES_BLAME_TOTAL,
	SERIES_BLAME_OTHER,
	SERIES_BLAME_UNKNOWN,
	SERIES_BLAME_SAMPLES,
	SERIES_BLAME_DROPPED,
	SERIES_BLAME_QUANTUM,
	/* More text follows these names. */
	SERIES_BUCKET,
	SERIES_CULPRIT_NS,
	SERIES_CULPRIT_SAMPLES,
	SERIES_COUNTER,
	SERIES_GAUGE,
	/* Meta rows within a sample. */
	SERIES_CPU,
	SERIES_WRAP32,
	SERIES_FULL,
	SERIES_MONOTONIC,
	/* Meta rows between samples. */
	SERIES_FORMAT,
	SERIES_SPARSE,
	SERIES_HAS_END,
	SERIES_END,
	SERIES_GONE,
	SERIES_FACT, /* KEY=VALUE */
};

struct series {
	enum series_kind kind;
	int cat;
	uint64_t low_ns, high_ns; /* of a bucket */
	struct culprit culprit;
	char *group, *name; /* of a counter or gauge; a fact's key and value */
};

/* The metric_type of @kind, or the start of it. */
const char *series_name(enum series_kind kind);

/* The member of @blame that a SERIES_BLAME_* row holds. */
uint64_t *series_blame_field(const struct blame *blame, enum series_kind kind);

/* Changes both texts, and leaves pointers into them in @series. */
int series_parse(struct series *series, char *category, char *metric,
		 struct reason *why);

#endif
