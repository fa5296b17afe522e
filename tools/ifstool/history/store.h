/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The database under the history. Its spans are a forest: five seconds lie below
 * their minute, and minutes below their hour.
 */
#ifndef HISTORY_STORE_H
#define HISTORY_STORE_H

#include <sqlite3.h>

#include "history/block.h"
#include "history/history.h"

#define STORE_VERSION 1
#define STORE_PAGE_BYTES 4096

/* The first error stays, and later statements do nothing until it is cleared. */
struct store {
	struct sqlite3 *db;
	struct path path;
	int err; /* -EBADMSG for damage, -ENOSPC for lack of room */
	struct reason why;
};

/* Close it either way. */
int store_open(struct store *store, const char *dir, bool to_write);
void store_close(struct store *store);

/* Binds ?1 and so on to the numbers that follow @sql. NULL after an error. */
#define store_prepare(store, sql, ...)                          \
	store_bind(store, sql, (int64_t[]){ 0, ##__VA_ARGS__ }, \
		   sizeof((int64_t[]){ 0, ##__VA_ARGS__ }) / sizeof(int64_t))
struct sqlite3_stmt *store_bind(struct store *store, const char *sql,
				const int64_t *number, size_t nr);
/* Whether there is one more row. */
bool store_next(struct store *store, struct sqlite3_stmt *row);
void store_release(struct sqlite3_stmt **row);
/* Runs it to its end and frees it. Returns its last row's first column, or 0. */
int64_t store_finish(struct store *store, struct sqlite3_stmt *row);

#define store_run(store, ...) \
	store_finish(store, store_prepare(store, __VA_ARGS__))
#define for_each_record(row, store, ...)                                  \
	for (__cleanup(store_release) typeof(struct sqlite3_stmt *) row = \
		     store_prepare(store, __VA_ARGS__);                   \
	     store_next(store, row);)
#define record_number(row, column) sqlite3_column_int64(row, column)
#define record_text(row, column) \
	((const char *)sqlite3_column_text(row, column) ?: "")

/* Commits, or after an error rolls back. Returns the error. */
int store_end(struct store *store);

enum span_level {
	LEVEL_SECONDS,
	LEVEL_MINUTE,
	LEVEL_HOUR,
};

/* A span's parent is its id, or one of these. */
#define PARENT_AWAITED 0
#define PARENT_NEVER (-1)

enum span_detail {
	DETAIL_NONE,
	DETAIL_RECENT, /* the spans below it are there, for now */
	DETAIL_KEPT, /* and stay, for an incident */
};

struct span {
	int64_t id, recording, level, detail;
	int64_t from_ns, to_ns;
	int64_t first_ns,
		last_ns; /* the middles of the outermost samples in it */
	int64_t odometer_ns; /* all the time that was recorded up to its end */
	int64_t bytes; /* of the seconds in it */
};

#define SELECT_SPANS                                                     \
	"SELECT id, recording, level, detail, from_ns, to_ns, first_ns," \
	" last_ns, odometer_ns, bytes FROM spans "
struct span record_span(struct store *store, struct sqlite3_stmt *row);

/* Returns as block_unpack() does, or -ESTALE if it was removed. Keeps no error. */
int store_load(struct store *store, int64_t id, struct block *block);

#define CAUSE_STOPPED "the recorder is not running, or cannot write"

struct planned {
	struct span span;
	/* A step counts if its middle is between these. */
	int64_t least_ns, most_ns;
};

/* The blocks that answer a request, in order. Start it zeroed. */
struct history_plan {
	int64_t from_ns, to_ns;
	struct planned *item;
	size_t len, cap;
	struct history_gap *gap;
	size_t nr_gaps, gap_cap;
	bool partial; /* a gap comes after the history's start */
	bool widened; /* a long step reaches beyond the range */
	int64_t stopped_ns; /* the history's end, if that is not now */
	int64_t future_ns; /* --to, if that is still to come */
	int64_t hidden; /* a recording that a later one covers, or 0 */
	struct short_text origin; /* why nothing is older */
};

/* With @level under 0, it finds only the range and the gaps. */
int plan_make(struct history_plan *plan, struct store *store,
	      const struct history_request *request, int level);
#define PLAN_BY_LENGTH (LEVEL_HOUR + 1)
int plan_add_gap(struct history_plan *plan, int64_t from_ns, int64_t to_ns,
		 const char *cause);
/* Puts the gaps and the notes in @meta. */
int plan_describe(struct history_plan *plan, struct meta *meta);
void plan_free(struct history_plan *plan);

/* Appends batches to a store, merges, and keeps it within its limits. */
struct keeper {
	struct history_config config;
	struct store store;
	int64_t log_pages; /* in the write-ahead log */
	int64_t recording; /* 0 before the first batch */
	bool missed; /* a batch was lost since the last that was written */
	bool cut_keep, cut_detail; /* the size limit did, and that was said */
	uint64_t synced_ns;
	struct span newest;
};

int keeper_open(struct keeper *keeper);
/* Returns whether the batch was stored; store.err may be set even so. */
bool keeper_append(struct keeper *keeper, const struct history_batch *batch);
void keeper_close(struct keeper *keeper);

/* Between keeper.c and upkeep.c. They leave errors in the store. */

/* Starts a transaction that adds @bytes. */
void keeper_begin(struct keeper *keeper, size_t bytes);
/* Returns the new span's id. */
int64_t keeper_insert(struct keeper *keeper, const struct span *span,
		      const struct buffer *packed);
uint64_t keeper_store_bytes(const struct keeper *keeper);
void upkeep_make_room(struct keeper *keeper, size_t bytes);
void upkeep_run(struct keeper *keeper);

#endif
