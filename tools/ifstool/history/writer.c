// SPDX-License-Identifier: GPL-2.0-only
/* The claim on a history's folder, and the thread that writes to it. */
#include <pthread.h>
#include <sys/stat.h>

#include "history/store.h"

/* Minutes of a busy node. Past it, batches are dropped. */
#define QUEUE_BYTES (8 << 20)

struct history_writer {
	int dir_fd;
	pthread_t thread;
	bool started;

	/* The thread's, once it is started: */
	struct keeper keeper;
	bool failing, lost_any;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct history_batch *first, **end;
	size_t queued_bytes;
	bool closing, overflowed;
};

void history_batch_free(struct history_batch *batch)
{
	if (!batch)
		return;
	buffer_free(&batch->packed);
	incidents_free(&batch->incidents);
	free(batch);
}

/* A full disk may pass, so only the first of a run of failures is reported. */
static void store_batch(struct history_writer *w,
			const struct history_batch *batch)
{
	struct keeper *k = &w->keeper;
	bool stored;

	/* Those that did not fit the queue leave a hole. */
	k->missed |= k->recording && !batch->clock_stepped &&
		     batch->from_ns != k->newest.to_ns;
	stored = keeper_append(k, batch);
	w->lost_any |= !stored;
	if (k->store.err && !w->failing)
		msg_error(
			"%s; %s", k->store.why.text,
			stored ?
				"incidents and merges are not stored until then" :
				"the history has a gap until then");
	else if (!k->store.err && w->failing)
		msg_info("%s: recording again", k->config.dir);
	w->failing = k->store.err;
}

static struct history_batch *take_batch(struct history_writer *w)
{
	struct history_batch *batch;

	pthread_mutex_lock(&w->lock);
	while (!w->first && !w->closing)
		pthread_cond_wait(&w->changed, &w->lock);
	batch = w->first;
	if (batch) {
		w->first = batch->next;
		w->end = w->first ? w->end : &w->first;
		w->queued_bytes -= batch->packed.len;
	}
	pthread_mutex_unlock(&w->lock);
	return batch;
}

static void *write_batches(void *writer)
{
	for (struct history_batch *batch; (batch = take_batch(writer));) {
		store_batch(writer, batch);
		history_batch_free(batch);
	}
	return NULL;
}

/* The thread starts here, so that it inherits the ticker's blocked signals. */
int history_write(struct history_writer *w, struct history_batch *batch)
{
	int err = w->started ?
			  0 :
			  -pthread_create(&w->thread, NULL, write_batches, w);
	bool fits;

	w->started = !err;
	pthread_mutex_lock(&w->lock);
	fits = !err && w->queued_bytes < QUEUE_BYTES;
	if (fits) {
		*w->end = batch;
		w->end = &batch->next;
		w->queued_bytes += batch->packed.len;
		pthread_cond_signal(&w->changed);
	}
	pthread_mutex_unlock(&w->lock);
	if (fits)
		return 0;
	if (!err && !w->overflowed)
		msg_warn("the disk does not keep up, so the history has gaps");
	w->overflowed = true;
	history_batch_free(batch);
	return err;
}

static int claim_folder(struct history_writer *w, const char *dir,
			struct reason *why)
{
	struct path path = path_of("%s", dir);
	mode_t mask = umask(077);
	int err = file_make_dirs(path.s);

	umask(mask);
	w->dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (w->dir_fd < 0)
		return reason_set(
			why, err ?: -errno,
			"cannot keep a history in %s: %m; run as root, or name another folder with --history",
			dir);
	if (output_claim(w->dir_fd))
		return 0;
	return reason_set(
		why, -EBUSY,
		"%s already has a recorder; stop that one, or name another folder with --history",
		dir);
}

/* A merge must find every category there: adding one would race with the sampling. */
static void learn_categories(struct store *store)
{
	struct block block = {};

	for_each_record(row, store, "SELECT id FROM spans WHERE parent = ?1",
			PARENT_AWAITED)
		store_load(store, record_number(row, 0), &block);
	block_free(&block);
}

int history_writer_open(struct history_writer **writer,
			const struct history_config *config, struct reason *why)
{
	struct history_writer *w = calloc(1, sizeof(*w));
	int err;

	*writer = NULL;
	if (!w)
		return no_memory(why);
	w->keeper.config = *config;
	w->end = &w->first;
	pthread_mutex_init(&w->lock, NULL);
	pthread_cond_init(&w->changed, NULL);
	err = claim_folder(w, config->dir, why);
	/* On a full disk, each batch tries again. */
	if (!err && keeper_open(&w->keeper) && w->keeper.store.err != -ENOSPC)
		err = reason_set(why, w->keeper.store.err, "%s",
				 w->keeper.store.why.text);
	if (!err && w->keeper.store.db)
		learn_categories(&w->keeper.store);
	if (err)
		history_writer_close(w);
	else
		*writer = w;
	return err;
}

bool history_writer_close(struct history_writer *w)
{
	bool whole;

	if (!w)
		return true;
	pthread_mutex_lock(&w->lock);
	w->closing = true;
	pthread_cond_signal(&w->changed);
	pthread_mutex_unlock(&w->lock);
	if (w->started)
		pthread_join(w->thread, NULL);
	keeper_close(&w->keeper);
	if (w->dir_fd >= 0)
		close(w->dir_fd);
	whole = !w->lost_any && !w->overflowed;
	free(w);
	return whole;
}
