// SPDX-License-Identifier: GPL-2.0-only
/*
 * Merging, and removing what is old or does not fit. Age is recorded time, so
 * neither a wrong clock nor a long stop erases anything.
 */
#include <malloc.h>

#include "history/store.h"

/* The minutes within this much of an incident keep their seconds. */
#define MARGIN_NS (15 * SECOND_NS)
/* Of a long incident, those are its end and this much of its start. */
#define ONSET_NS (2 * MINUTE_NS)
/* Where room is short, seconds give way until they have only this part. */
#define DETAIL_PART 4
/* This part of the store stays free for the pages of tables and indexes. */
#define SLACK_PART 32
#define VACUUM_PAGES 32
#define MOST_CHILDREN 64

/* The incidents of the recording ?1 that come near the time from ?2 to ?3. */
#define NEAR_INCIDENTS                                            \
	"FROM incidents WHERE from_ns BETWEEN ?2 - ?4 AND ?3 AND" \
	" to_ns >= ?2 AND recording = ?1"

static struct span find_span(struct store *store, struct sqlite3_stmt *query)
{
	struct sqlite3_stmt *row __cleanup(store_release) = query;

	return store_next(store, row) ? record_span(store, row) :
					(struct span){};
}

/* A block whose pages are damaged cannot be freed, and must not stop the rest. */
static void remove_spans(struct keeper *k, const char *which, int64_t id)
{
	struct store *store = &k->store;

	store_run(store,
		  phrase("DELETE FROM blocks WHERE id IN"
			 " (SELECT id FROM spans WHERE %s)",
			 which)
			  .s,
		  id);
	if (store->err == -EBADMSG) {
		store_end(store);
		store->err = 0;
		keeper_begin(k, 0);
	}
	store_run(store, phrase("DELETE FROM spans WHERE %s", which).s, id);
}

static bool is_near_incident(struct store *store, const struct span *s)
{
	return store_run(store,
			 "SELECT 1 " NEAR_INCIDENTS
			 " AND (from_ns + ?5 >= ?2 OR to_ns <= ?3) LIMIT 1",
			 s->recording, s->from_ns - MARGIN_NS,
			 s->to_ns + MARGIN_NS, 2 * INCIDENT_MAX_NS, ONSET_NS);
}

/* Decides on the seconds of the oldest minute, if it is @age_ns old. */
static bool age_one(struct keeper *k, uint64_t age_ns)
{
	struct store *store = &k->store;
	/* An incident is in the store a block after it began. */
	int64_t least_ns =
		(int64_t)max_u64(age_ns, MARGIN_NS + HISTORY_BLOCK_NS);
	struct span minute = find_span(
		store, store_prepare(store,
				     SELECT_SPANS
				     "INDEXED BY recent WHERE level = 1 AND"
				     " detail = 1 AND odometer_ns <= ?1"
				     " ORDER BY odometer_ns LIMIT 1",
				     k->newest.odometer_ns - least_ns));
	bool kept;

	if (!minute.id)
		return false;
	kept = is_near_incident(store, &minute);
	keeper_begin(k, 0);
	if (!kept)
		remove_spans(k, "parent = ?1", minute.id);
	store_run(store, "UPDATE spans SET detail = ?2 WHERE id = ?1",
		  minute.id, kept ? DETAIL_KEPT : DETAIL_NONE);
	return !store_end(store);
}

static struct span oldest_root(struct store *store)
{
	return find_span(store,
			 store_prepare(store, SELECT_SPANS
				       "INDEXED BY roots WHERE parent <= 0"
				       " ORDER BY odometer_ns LIMIT 1"));
}

/* An hour first leaves its minutes, which then go one by one. */
static bool remove_root(struct keeper *k, const struct span *root,
			const char *cause)
{
	struct store *store = &k->store;

	keeper_begin(k, 0);
	if (root->level == LEVEL_HOUR) {
		remove_spans(k, "id = ?1", root->id);
		store_run(store,
			  "UPDATE spans SET parent = ?2 WHERE parent = ?1",
			  root->id, PARENT_NEVER);
		return !store_end(store);
	}
	remove_spans(k, "id = ?1 OR parent = ?1", root->id);
	store_run(store,
		  "DELETE FROM incidents WHERE from_ns <= ?2 AND to_ns <= ?2"
		  " AND recording <= ?1",
		  root->recording, root->to_ns);
	store_run(store, "DELETE FROM recordings WHERE id < ?1",
		  root->recording);
	store_run(store,
		  phrase("UPDATE recordings SET from_ns = ?2, cause = '%s'"
			 " WHERE id = ?1",
			 cause)
			  .s,
		  root->recording, root->to_ns);
	return !store_end(store);
}

static uint64_t pages_to_bytes(struct store *store, const char *pragma)
{
	return store_run(store, pragma) * STORE_PAGE_BYTES;
}

static bool free_some(struct keeper *k, uint64_t most)
{
	struct store *store = &k->store;
	uint64_t seconds = store_run(store,
				     "SELECT sum(bytes) FROM spans INDEXED BY"
				     " recent WHERE level = 1 AND detail = 1");
	struct span root = oldest_root(store);

	if (seconds > most / DETAIL_PART && age_one(k, 0)) {
		if (!k->cut_detail)
			msg_warn(
				"%s: --max-size leaves room for less than the %s of --detail, so seconds are merged sooner",
				k->config.dir,
				text_duration(k->config.detail_ns).s);
		k->cut_detail = true;
		return true;
	}
	if (!root.id)
		return false;
	if (!k->cut_keep)
		msg_warn(
			"%s: --max-size cuts the history to about %s, short of the %s of --keep; raise it to keep more",
			k->config.dir,
			text_duration(
				sub_or_zero(k->newest.odometer_ns,
					    root.odometer_ns - (root.to_ns -
								root.from_ns)))
				.s,
			text_duration(k->config.keep_ns).s);
	k->cut_keep = true;
	return remove_root(k, &root, "removed to stay within --max-size");
}

void upkeep_make_room(struct keeper *k, size_t bytes)
{
	struct store *store = &k->store;
	uint64_t most = keeper_store_bytes(k),
		 wanted = sub_or_zero(most - most / SLACK_PART, 2 * bytes);

	if (!k->newest.odometer_ns)
		k->newest.odometer_ns = store_run(
			store, "SELECT max(odometer_ns) FROM recordings");
	/* One that could never fit is no reason to remove all else. */
	while (wanted > most / 2 &&
	       pages_to_bytes(store, "PRAGMA page_count") -
			       pages_to_bytes(store, "PRAGMA freelist_count") >
		       wanted &&
	       free_some(k, most))
		;
	/* The limit was lowered. */
	while (pages_to_bytes(store, "PRAGMA page_count") > most &&
	       pages_to_bytes(store, "PRAGMA freelist_count")) {
		keeper_begin(k, 0);
		store_run(
			store,
			phrase("PRAGMA incremental_vacuum(%d)", VACUUM_PAGES).s);
		store_end(store);
		k->log_pages = INT32_MAX;
	}
	store_run(store, phrase("PRAGMA max_page_count = %" PRIu64,
				min_u64(most / STORE_PAGE_BYTES, INT32_MAX))
				 .s);
}

static bool share_period(const struct span *a, const struct span *b,
			 int64_t period_ns)
{
	return a->recording == b->recording &&
	       a->first_ns / period_ns == b->first_ns / period_ns;
}

/* Fills @child with the oldest spans of a period that is over. */
static size_t list_children(struct keeper *k, int level, struct span *child)
{
	int64_t period_ns = level == LEVEL_SECONDS ? MINUTE_NS : HOUR_NS;
	size_t nr = 0;

	for_each_record(row, &k->store,
			SELECT_SPANS "WHERE parent = ?1 AND level = ?2"
				     " ORDER BY odometer_ns LIMIT ?3",
			PARENT_AWAITED, level, MOST_CHILDREN) {
		child[nr] = record_span(&k->store, row);
		if (share_period(child, &k->newest, period_ns) ||
		    !share_period(child, &child[nr], period_ns) ||
		    (nr && child[nr].from_ns != child[nr - 1].to_ns))
			break;
		nr++;
	}
	return nr;
}

static int spare_incidents(struct store *store, struct merger *merger,
			   const struct span *first, const struct span *last)
{
	for_each_record(row, store, "SELECT cgroup, culprit " NEAR_INCIDENTS,
			first->recording, first->from_ns, last->to_ns,
			2 * INCIDENT_MAX_NS) {
		merger_spare(merger, record_text(row, 0));
		merger_spare(merger, record_text(row, 1));
	}
	return merger->spared.err;
}

static int put_parent(struct keeper *k, struct merger *merger,
		      const struct span *child, size_t nr)
{
	struct span parent = child[nr - 1];
	DEFINE_BUFFER(packed);
	int err;

	parent.level++;
	parent.detail = DETAIL_RECENT;
	parent.from_ns = child->from_ns;
	parent.first_ns = child->first_ns;
	array_for_each(s, child, nr - 1)
		parent.bytes += s->bytes;
	err = merger_finish(merger, parent.to_ns - parent.from_ns, &packed);
	if (err)
		return err;
	/* That may take the oldest of these, and then the rest are merged anew. */
	upkeep_make_room(k, packed.len);
	if (!store_run(&k->store, "SELECT 1 FROM spans WHERE id = ?1",
		       child->id))
		return k->store.err;
	keeper_begin(k, packed.len);
	parent.id = keeper_insert(k, &parent, &packed);
	store_run(&k->store,
		  "UPDATE spans SET parent = ?1 WHERE parent = ?2 AND"
		  " level = ?3 AND odometer_ns <= ?4",
		  parent.id, PARENT_AWAITED, child->level, parent.odometer_ns);
	return store_end(&k->store);
}

/* It stays as it is, so that readers go on reporting it. */
static int pass_over(struct keeper *k, const struct span *damaged)
{
	msg_warn("%s: the block from %s is damaged, so it is not merged",
		 k->store.path.s, text_second(damaged->from_ns).s);
	keeper_begin(k, 0);
	store_run(&k->store, "UPDATE spans SET parent = ?2 WHERE id = ?1",
		  damaged->id, PARENT_NEVER);
	return store_end(&k->store);
}

static bool merge_one(struct keeper *k, int level)
{
	struct span child[MOST_CHILDREN];
	size_t nr = list_children(k, level, child), done = 0;
	struct store *store = &k->store;
	struct merger merger = {};
	struct block block = {};
	int err = 0;

	if (!nr || store->err)
		return false;
	err = spare_incidents(store, &merger, child, &child[nr - 1]);
	for (; !err && !store->err && done < nr; done++)
		err = store_load(store, child[done].id, &block) ?:
			      merger_add(&merger, &block);
	if (err == -EBADMSG || err == -ESTALE)
		err = pass_over(k, &child[done - 1]);
	else
		err = err ?: put_parent(k, &merger, child, nr);
	if (err && !store->err)
		store->err =
			reason_set(&store->why, err, "%s: %m", store->path.s);
	merger_free(&merger);
	block_free(&block);
	/* Or the thread's heap would stay as large as its largest merge. */
	malloc_trim(0);
	return !err;
}

void upkeep_run(struct keeper *k)
{
	struct span root;

	while (merge_one(k, LEVEL_SECONDS) || merge_one(k, LEVEL_MINUTE) ||
	       age_one(k, k->config.detail_ns))
		;
	do {
		root = oldest_root(&k->store);
	} while (root.id &&
		 sub_or_zero(k->newest.odometer_ns, root.odometer_ns) >
			 k->config.keep_ns &&
		 remove_root(k, &root, "older than --keep"));
}
