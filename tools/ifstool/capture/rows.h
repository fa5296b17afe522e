/* SPDX-License-Identifier: GPL-2.0-only */
/* The format of rows, and the stages of the reader. */
#ifndef CAPTURE_ROWS_H
#define CAPTURE_ROWS_H

#include "capture/capture.h"
#include "capture/foreign/foreign.h"
#include "util/index.h"

/* What a row's category and metric_type mean, and where its value goes. */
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
	ROW_UNRECORDED,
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

/* Turns a capture's text into rows with a meaning and a value. */
#define SCAN_SLOTS 16384 /* a power of two */

/* All of it lasts until the next row is read. */
struct capture_row {
	const char *stamp, *cgroup; /* both NULL: as in the last row */
	const struct row_key *meaning;
	uint64_t count;
	double real; /* instead, for a gauge */
	bool unended; /* the file ends with it, so the value may be cut */
};

/* Start it zeroed. */
struct scan {
	struct input input;
	struct columns columns;
	uint64_t headers; /* repeats of the header so far */
	bool torn; /* the file ends within a row, which was dropped */

	char grouping;
	bool warned;
	struct row_key meaning;
	struct buffer place; /* the last row's "STAMP,CGROUP,", or empty */
	struct known_key *last, *slot[SCAN_SLOTS];
	size_t nr_keys;
};

int scan_open(struct scan *scan, const char *path, struct reason *why);

/* Skips blank and unknown rows. -ENODATA at the end of the file. */
int scan_next(struct scan *scan, struct capture_row *row, struct reason *why);

void scan_close(struct scan *scan);

/* Gathers the rows of one sample into a snapshot. */
#define SAMPLE_MAX_BUCKETS 512 /* in a category */
#define SAMPLE_MAX_CULPRITS 1024
#define SAMPLE_MAX_EXTRAS 16384
#define SAMPLE_MAX_DETAILS \
	(SAMPLE_MAX_EXTRAS - 256) /* leaves room for the others */

/* Start it zeroed, and end with snapshot_free() of @now. */
struct sample {
	struct snapshot now;
	bool carried; /* it began as a copy, and rows replace its values */
	bool unrecorded; /* the time before it was, so it ends no interval */
	uint32_t totals; /* the categories whose total was read */
	size_t hint;
};

/* @carry is the reading that a sparse sample builds on, or NULL. */
int sample_begin(struct sample *sample, const struct snapshot *carry);

/* Whether @key is a total that the sample already has. */
static inline bool sample_repeats(const struct sample *sample,
				  const struct row_key *key)
{
	return key->kind == ROW_TOTAL && sample->totals >> key->cat & 1;
}

/* One CPU's or source's count, which can be left out: its group's total has it. */
bool sample_is_detail(const struct extra *extra);

int sample_add(struct sample *sample, const struct capture_row *row,
	       struct reason *why);

/* Fills in what the rows imply. @native: not written by openEuler's tool. */
int sample_finish(struct sample *sample, bool native, struct reason *why);

/* What the reader keeps about each cgroup from one sample to the next. */

/* The end of a message about rows that cannot be as they were written. */
#define ROWS_ALTERED \
	"rows were sorted, copied or deleted, so use the original capture"

struct cgroup_state {
	struct capture_cgroup cg; /* first: capture_free() frees it */
	struct snapshot *last; /* NULL before the first sample and once gone */
	struct stamp_clock clock;
	uint64_t part; /* the reader's */
	uint64_t rises, falls; /* steps of the stamps */
	uint64_t resets;
	size_t series;
};

/* Where a sample stands in its file. */
struct origin {
	const char *path, *stamp;
	uint64_t line;
	bool native; /* our format: it has a monotonic time */
	bool unrecorded;
};

/* Start it zeroed, but for @capture, @why and @ctx. */
struct cgroup_states {
	struct capture *capture;
	struct reason *why;
	void *ctx; /* for capture->release */
	struct snapshot delta; /* of the last sample */
	struct name_map by_name;
	size_t live, series;
	unsigned int warned;

	/* Cgroups that were folded and are not gone. */
	struct name_map folded;
	size_t nr_folded;
	struct folded *found;
	struct cgroup_state stand_in; /* for @found */
};

/* @cell is a cgroup_id. Without @add, *@state is NULL for a new one. */
int states_find(struct cgroup_states *all, const char *cell, bool add,
		struct cgroup_state **state);

/* Sets the times of @now, and adds what happened since the last sample. */
int states_advance(struct cgroup_states *all, struct cgroup_state *state,
		   struct snapshot *now, const struct origin *at);

/* Frees the last reading of a cgroup that was removed. */
void states_forget(struct cgroup_states *all, struct cgroup_state *state);

/* Frees a state, and leaves NULL in its place in the capture. */
void states_remove(struct cgroup_states *all, struct cgroup_state *state);

/* Drops a cgroup whose only sample was cut; refuses a file in reverse order. */
int states_finish(struct cgroup_states *all);

/* Leaves the capture to its owner. */
void states_free(struct cgroup_states *all);

/*
 * Keeps the reader's memory bounded, however many cgroups a capture has. Past a
 * limit, those that lost least are folded into their nearest ancestor. Its totals
 * include theirs already, so only their own-task time has to move.
 */

/* Between two samples. -E2BIG if a limit is passed and folding cannot help. */
int fold_make_room(struct cgroup_states *all, bool native);

/* A stand-in for a cgroup that was folded and is not gone; else NULL. */
struct cgroup_state *fold_find(struct cgroup_states *all, const char *name);

/* These apply to the cgroup last found. @rows has only what changed. */
void fold_sample(struct cgroup_states *all, const struct snapshot *rows);
void fold_forget(struct cgroup_states *all);

#endif
