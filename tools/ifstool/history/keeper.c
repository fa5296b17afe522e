// SPDX-License-Identifier: GPL-2.0-only
/* Appending to the store, and the bounds on its write-ahead log. */
#include "history/store.h"

/* A commit reaches the disk this often. Between those, a crash loses none. */
#define SYNC_NS (30 * NSEC_PER_SEC)
/* What a transaction may write beside its block. */
#define OVERHEAD_BYTES (512 << 10)
#define LEAST_LOG_BYTES (2 << 20)
#define MOST_LOG_BYTES (32 << 20)
/* The log is copied back at this size, so that no burst of writes is large. */
#define CHECKPOINT_PAGES 256
/* For the log's index, and the folder itself. */
#define SPARE_BYTES (256 << 10)
#define INCIDENTS_AT_ONCE 16
/* The most that one takes, with its texts and its index. */
#define INCIDENT_BYTES (8UL * STORE_PAGE_BYTES)
#define FRAME_BYTES (STORE_PAGE_BYTES + 24)

static uint64_t log_bytes(const struct keeper *k)
{
	return min_u64(max_u64(k->config.max_bytes / 8, LEAST_LOG_BYTES),
		       MOST_LOG_BYTES);
}

uint64_t keeper_store_bytes(const struct keeper *k)
{
	return k->config.max_bytes - log_bytes(k) - SPARE_BYTES;
}

static int on_commit(void *keeper, struct sqlite3 *db, const char *name,
		     int pages)
{
	((struct keeper *)keeper)->log_pages = pages;
	return SQLITE_OK;
}

int keeper_open(struct keeper *k)
{
	struct store *store = &k->store;

	if (!store_open(store, k->config.dir, true)) {
		sqlite3_wal_hook(store->db, on_commit, k);
		/* It may have been left full. */
		k->log_pages = CHECKPOINT_PAGES;
	}
	/* Debian's default would write every removed block once more. */
	store_run(store, "PRAGMA secure_delete = OFF");
	store_run(store, "PRAGMA temp_store = MEMORY");
	store_run(store, "PRAGMA cache_size = -512");
	store_run(store, "PRAGMA synchronous = NORMAL");
	store_run(
		store,
		phrase("PRAGMA journal_size_limit = %" PRIu64, log_bytes(k)).s);
	if (store->err)
		store_close(store);
	return store->err;
}

void keeper_close(struct keeper *k)
{
	store_close(&k->store);
}

static bool log_has_room(const struct keeper *k, size_t bytes)
{
	return (uint64_t)k->log_pages * FRAME_BYTES + bytes + bytes / 32 +
		       OVERHEAD_BYTES <=
	       log_bytes(k);
}

/* A reader that is stopped within a statement keeps the log from restarting. */
void keeper_begin(struct keeper *k, size_t bytes)
{
	struct store *store = &k->store;
	int pages = -1, code = SQLITE_OK;

	if (!store->err &&
	    (k->log_pages >= CHECKPOINT_PAGES || !log_has_room(k, bytes))) {
		code = sqlite3_wal_checkpoint_v2(store->db, NULL,
						 SQLITE_CHECKPOINT_RESTART,
						 &pages, NULL);
		k->log_pages = code == SQLITE_OK ? 0 :
			       pages < 0	 ? k->log_pages :
						   pages;
	}
	if (!store->err && !log_has_room(k, bytes))
		store->err = reason_set(
			&store->why, -ENOSPC, "%s: %s", store->path.s,
			code == SQLITE_OK ?
				"one block is too large for this --max-size; raise it" :
			code == SQLITE_BUSY ?
				"a reader that was stopped holds its log; end or resume that" :
				sqlite3_errstr(code));
	store_run(store, "BEGIN IMMEDIATE");
}

int64_t keeper_insert(struct keeper *k, const struct span *s,
		      const struct buffer *packed)
{
	struct store *store = &k->store;
	int64_t id = store_run(
		store,
		"INSERT INTO spans VALUES(NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8,"
		" ?9, ?10) RETURNING id",
		s->level == LEVEL_HOUR ? PARENT_NEVER : PARENT_AWAITED,
		s->recording, s->level, s->detail, s->from_ns, s->to_ns,
		s->first_ns, s->last_ns, s->odometer_ns, s->bytes);
	struct sqlite3_stmt *block =
		store_prepare(store, "INSERT INTO blocks VALUES(?1, ?2)", id);

	if (block)
		sqlite3_bind_blob64(block, 2, packed->data, packed->len,
				    SQLITE_STATIC);
	store_finish(store, block);
	return id;
}

static void run_with_texts(struct store *store, struct sqlite3_stmt *row,
			   int first, const char *const *text, size_t nr)
{
	for (size_t i = 0; row && i < nr; i++)
		sqlite3_bind_text(row, first + (int)i, text[i], -1,
				  SQLITE_STATIC);
	store_finish(store, row);
}

static const char *cause_of_gap(const struct keeper *k,
				const struct history_batch *batch,
				bool rebooted)
{
	if (k->missed)
		return "the history could not be written";
	if (batch->clock_stepped)
		return "the clock was set, or the machine slept";
	return rebooted ? "the machine restarted" :
			  "the recorder was not running";
}

/* A recording is a stretch with no gap and no step of the clock. */
static void place_in_recording(struct keeper *k,
			       const struct history_batch *batch,
			       struct span *span)
{
	struct store *store = &k->store;
	struct phrase boot = {};
	bool goes_on = false;

	for_each_record(row, store,
			"SELECT id, to_ns, odometer_ns, boot FROM recordings"
			" ORDER BY id DESC LIMIT 1") {
		span->recording = record_number(row, 0);
		span->odometer_ns += record_number(row, 2);
		goes_on = span->recording == k->recording &&
			  record_number(row, 1) == batch->from_ns;
		boot = phrase("%s", record_text(row, 3));
	}
	if (!goes_on) {
		struct phrase now = file_line(
			sysroot_path("/proc/sys/kernel/random/boot_id").s);
		const char *const texts[] = {
			now.s,
			span->recording ?
				cause_of_gap(k, batch,
					     strcmp(boot.s, now.s) != 0) :
				"the history had not begun"
		};

		span->recording++;
		run_with_texts(
			store,
			store_prepare(
				store,
				"INSERT INTO recordings VALUES(?1, ?2, 0, 0, ?3, ?4, ?5)",
				span->recording, batch->from_ns,
				(int64_t)batch->interval_ns),
			4, texts, ARRAY_SIZE(texts));
	}
	store_run(
		store,
		"UPDATE recordings SET to_ns = ?2, odometer_ns = ?3 WHERE id = ?1",
		span->recording, span->to_ns, span->odometer_ns);
}

static void put_incident(struct store *store, const struct incident *i,
			 int64_t recording)
{
	const char *const texts[] = { i->cgroup, i->container, i->verdict,
				      i->culprit, i->headline };

	run_with_texts(store,
		       store_prepare(store,
				     "INSERT OR REPLACE INTO incidents VALUES("
				     "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
				     i->from_ns, i->to_ns, recording,
				     (int64_t)i->lost_ns,
				     (int64_t)i->weight_ns),
		       6, texts, ARRAY_SIZE(texts));
}

/* Apart from their block, so that no number of them can cost that. */
static void put_incidents(struct keeper *k, const struct incidents *all)
{
	for (size_t at = 0; at < all->len && !k->store.err;
	     at += INCIDENTS_AT_ONCE) {
		size_t nr = min_u64(all->len - at, INCIDENTS_AT_ONCE);

		upkeep_make_room(k, nr * INCIDENT_BYTES);
		keeper_begin(k, nr * INCIDENT_BYTES);
		array_for_each(i, all->item + at, nr)
			put_incident(&k->store, i, k->recording);
		store_end(&k->store);
	}
}

bool keeper_append(struct keeper *k, const struct history_batch *batch)
{
	struct store *store = &k->store;
	struct span span = { .from_ns = batch->from_ns,
			     .to_ns = batch->to_ns,
			     .first_ns = batch->first_ns,
			     .last_ns = batch->last_ns,
			     .odometer_ns = batch->to_ns - batch->from_ns,
			     .bytes = (int64_t)batch->packed.len };
	bool sync = !k->synced_ns || clock_mono_ns() - k->synced_ns >= SYNC_NS;

	store->err = store->db ? 0 : keeper_open(k);
	upkeep_make_room(k, batch->packed.len);
	store_run(store, sync ? "PRAGMA synchronous = FULL" :
				"PRAGMA synchronous = NORMAL");
	keeper_begin(k, batch->packed.len);
	place_in_recording(k, batch, &span);
	keeper_insert(k, &span, &batch->packed);
	k->missed = store_end(store);
	if (k->missed)
		return false;
	k->synced_ns = sync ? clock_mono_ns() : k->synced_ns;
	k->recording = span.recording;
	k->newest = span;
	store_run(store, "PRAGMA synchronous = NORMAL");
	put_incidents(k, &batch->incidents);
	upkeep_run(k);
	return true;
}
