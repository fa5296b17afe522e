/* SPDX-License-Identifier: GPL-2.0-only */
/* What a row's category and metric_type mean, and where its value goes. */
#ifndef CAPTURE_ROW_KEY_H
#define CAPTURE_ROW_KEY_H

#include "model/snapshot.h"
#include "util/msg.h"

#define CAPTURE_FORMAT 1
#define CAPTURE_HEADER "timestamp,cgroup_id,category,metric_type,value"
#define ROW_META "meta" /* the category of rows that measure no interference */

enum row_kind {
	ROW_UNKNOWN,
	/* Rows of a category. */
	ROW_TOTAL,
	ROW_SELF,
	ROW_EVENTS,
	ROW_BLAME_TOTAL,
	ROW_BLAME_OTHER,
	ROW_BLAME_UNKNOWN,
	ROW_BLAME_SAMPLES,
	ROW_BLAME_DROPPED,
	ROW_BLAME_QUANTUM,
	/* More text follows these names. */
	ROW_BUCKET,
	ROW_CULPRIT_NS,
	ROW_CULPRIT_SAMPLES,
	ROW_COUNTER,
	ROW_GAUGE,
	/* Meta rows within a sample. */
	ROW_CPU,
	ROW_WRAP32,
	ROW_FULL,
	ROW_MONOTONIC,
	/* Meta rows between samples. */
	ROW_FORMAT,
	ROW_SPARSE,
	ROW_HAS_END,
	ROW_END,
	ROW_GONE,
	ROW_FACT, /* KEY=VALUE */
};

struct row_key {
	enum row_kind kind;
	int cat;
	uint64_t low_ns, high_ns; /* of a bucket */
	struct culprit culprit;
	char *group, *name; /* of a counter or gauge; a fact's key and value */
};

/* The metric_type of @kind, or the start of it. */
const char *row_name(enum row_kind kind);

/* The member of @blame that a ROW_BLAME_* row holds. */
uint64_t *row_blame_field(const struct blame *blame, enum row_kind kind);

/* Changes both texts, and leaves pointers into them in @key. */
int row_parse(struct row_key *key, char *category, char *metric,
	      struct reason *why);

#endif
