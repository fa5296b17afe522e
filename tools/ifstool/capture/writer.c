// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "capture/cell.h"
#include "capture/series.h"
#include "capture/writer.h"
#include "util/file.h"
#include "util/text.h"

#define DRAIN_BYTES (64 << 10)

/* Running out of memory is noted in @err, so that rows need no checks. */
struct capture_writer {
	gzFile file;
	int fd;
	char *new_path; /* set if the file did not exist */
	struct meta meta;
	bool sparse, compress, replace, started;
	int err;
	struct short_text stamp;
	struct buffer place; /* "STAMP,CGROUP," */
	struct buffer rows;
};

static const struct snapshot nothing;

static void put(struct capture_writer *w, const char *text, size_t len)
{
	if (buffer_append(&w->rows, text, len))
		w->err = -ENOMEM;
}

static void put_cell(struct capture_writer *w, struct buffer *to,
		     const char *text)
{
	if (cell_append(to, text) || buffer_append(to, ",", 1))
		w->err = -ENOMEM;
}

/* printf() would take most of the time of a run over many cgroups. */
static char *put_digits(char *at, uint64_t value)
{
	char digits[20], *first = digits + sizeof(digits);

	do {
		*--first = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	return mempcpy(at, first, digits + sizeof(digits) - first);
}

static void put_value(struct capture_writer *w, uint64_t value)
{
	char text[24], *end = put_digits(text, value);

	*end++ = '\n';
	put(w, text, end - text);
}

static void set_place(struct capture_writer *w, const char *cgroup)
{
	w->place.len = 0;
	put_cell(w, &w->place, w->stamp.s);
	put_cell(w, &w->place, cgroup);
}

static void begin_row(struct capture_writer *w, const char *category,
		      const char *metric)
{
	put(w, w->place.data, w->place.len);
	put_cell(w, &w->rows, category);
	put_cell(w, &w->rows, metric);
}

static void put_row(struct capture_writer *w, const char *category,
		    const char *metric, uint64_t value)
{
	begin_row(w, category, metric);
	put_value(w, value);
}

static void put_meta(struct capture_writer *w, const struct meta *meta)
{
	char metric[SERIES_NAME_MAX];

	for (size_t i = 0; meta && i < meta->len; i++) {
		snprintf(metric, sizeof(metric), "%s=%s", meta->item[i].key,
			 meta->item[i].value);
		put_row(w, SERIES_META, metric, 1);
	}
}

static void put_buckets(struct capture_writer *w, int cat,
			const struct hist *now, const struct hist *before)
{
	for_each_bucket(b, now) {
		const struct bucket *old =
			hist_find(before, b->low_ns, b->high_ns);
		char text[128], *end;

		if (old && old->count == b->count)
			continue;
		end = put_digits(stpcpy(text, "\"bucket_["), b->low_ns);
		if (b->high_ns == HIST_OPEN)
			end = stpcpy(end, " ns .... )\",");
		else
			end = stpcpy(put_digits(stpcpy(end, " ns, "),
						b->high_ns),
				     " ns)\",");
		end = put_digits(end, b->count);
		*end++ = '\n';
		put(w, w->place.data, w->place.len);
		put_cell(w, &w->rows, category_name(cat));
		put(w, text, end - text);
	}
}

static void put_category(struct capture_writer *w, int cat,
			 const struct cat_stat *now, const struct cat_stat *old)
{
	const char *name = category_name(cat);

	if (!old->present || now->total_ns != old->total_ns)
		put_row(w, name, series_name(SERIES_TOTAL), now->total_ns);
	if (now->has_self && (!old->has_self || now->self_ns != old->self_ns))
		put_row(w, name, series_name(SERIES_SELF), now->self_ns);
	if (now->has_events && (!old->has_events || now->events != old->events))
		put_row(w, name, series_name(SERIES_EVENTS), now->events);
	put_buckets(w, cat, &now->hist, &old->hist);
}

static void put_blame(struct capture_writer *w, int cat,
		      const struct blame *now, const struct blame *old)
{
	for (int kind = SERIES_BLAME_TOTAL; kind <= SERIES_BLAME_QUANTUM;
	     kind++) {
		uint64_t value = *series_blame_field(now, kind);

		if (!old->present || value != *series_blame_field(old, kind))
			put_row(w, category_name(cat), series_name(kind),
				value);
	}
}

static void put_culprit(struct capture_writer *w, const struct culprit *c,
			const struct culprit *old)
{
	char metric[SERIES_NAME_MAX];

	if (!old || old->ns != c->ns) {
		snprintf(metric, sizeof(metric),
			 "%s kind=%s entry=%" PRIu64 " id=%" PRIu64 " name=%s",
			 series_name(SERIES_CULPRIT_NS),
			 culprit_kind_name(c->kind), c->entry, c->id, c->name);
		put_row(w, category_name(c->cat), metric, c->ns);
	}
	if (c->samples != (old ? old->samples : 0)) {
		snprintf(metric, sizeof(metric), "%s kind=%s entry=%" PRIu64,
			 series_name(SERIES_CULPRIT_SAMPLES),
			 culprit_kind_name(c->kind), c->entry);
		put_row(w, category_name(c->cat), metric, c->samples);
	}
}

static void put_extra(struct capture_writer *w, const struct extra *e,
		      const struct extra *old)
{
	char text[SERIES_NAME_MAX];

	if (old && old->count == e->count && old->value == e->value)
		return;
	snprintf(text, sizeof(text), "%s%s",
		 series_name(e->gauge ? SERIES_GAUGE : SERIES_COUNTER),
		 e->name);
	if (!e->gauge) {
		put_row(w, e->group, text, e->count);
	} else if (isfinite(extra_mean(e))) {
		begin_row(w, e->group, text);
		put(w, text,
		    snprintf(text, sizeof(text), "%.12g\n", extra_mean(e)));
	}
}

static void put_changes(struct capture_writer *w, const struct snapshot *now,
			const struct snapshot *before)
{
	size_t hint = 0;

	if (now->wrap32 && !before->wrap32)
		put_row(w, SERIES_META, series_name(SERIES_WRAP32), 1);
	for_each_category(cat)
		if (now->cat[cat].present)
			put_category(w, cat, &now->cat[cat], &before->cat[cat]);
	if (now->has_cpu && (!before->has_cpu || now->cpu_ns != before->cpu_ns))
		put_row(w, SERIES_META, series_name(SERIES_CPU), now->cpu_ns);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (now->blame[cat].present)
			put_blame(w, cat, &now->blame[cat],
				  &before->blame[cat]);
	for (size_t i = 0; i < now->nr_culprits; i++)
		put_culprit(w, &now->culprit[i],
			    snapshot_match_culprit(before, &now->culprit[i]));
	for (size_t i = 0; i < now->nr_extras; i++)
		put_extra(w, &now->extra[i],
			  snapshot_match_extra(before, &now->extra[i], &hint));
}

static int file_error(const struct capture_writer *w)
{
	int code;

	gzerror(w->file, &code);
	return code == Z_ERRNO && errno ? -errno : -EIO;
}

/* An older file of this name is kept until there is something to write. */
static int begin_file(struct capture_writer *w)
{
	if (w->replace && ftruncate(w->fd, 0))
		return -errno;
	w->file = gzdopen(w->fd, w->compress ? "w3" : "wT");
	return w->file ? 0 : -ENOMEM;
}

static int drain(struct capture_writer *w)
{
	if (w->err || !w->rows.len)
		return w->err;
	if (!w->file)
		w->err = begin_file(w);
	if (!w->err && !gzwrite(w->file, w->rows.data, w->rows.len))
		w->err = file_error(w);
	w->rows.len = 0;
	return w->err;
}

static void put_opening(struct capture_writer *w)
{
	static const char header[] =
		"timestamp,cgroup_id,category,metric_type,value\n";

	put(w, header, strlen(header));
	put_row(w, SERIES_META, series_name(SERIES_FORMAT), CAPTURE_FORMAT);
	if (w->sparse)
		put_row(w, SERIES_META, series_name(SERIES_SPARSE), 1);
	put_meta(w, &w->meta);
	w->started = true;
}

int capture_write(struct capture_writer *w, const char *cgroup,
		  const struct snapshot *now, const struct snapshot *before)
{
	bool full = !w->sparse || !before || !snapshot_covers(now, before);

	w->stamp = text_utc(now->wall_ns);
	set_place(w, cgroup);
	if (w->err)
		return w->err;
	if (!w->started)
		put_opening(w);
	if (w->sparse && full)
		put_row(w, SERIES_META, series_name(SERIES_FULL), 1);
	put_changes(w, now, full ? &nothing : before);
	put_row(w, SERIES_META, series_name(SERIES_MONOTONIC), now->mono_ns);
	return w->rows.len >= DRAIN_BYTES ? drain(w) : w->err;
}

int capture_write_gone(struct capture_writer *w, const char *cgroup)
{
	if (!w->started)
		return 0;
	set_place(w, cgroup);
	put_row(w, SERIES_META, series_name(SERIES_GONE), 1);
	return w->err;
}

int capture_write_meta(struct capture_writer *w, const struct meta *meta)
{
	if (!w->started)
		return meta_copy(&w->meta, meta);
	put_meta(w, meta);
	return w->err;
}

int capture_flush(struct capture_writer *w)
{
	if (!drain(w) && w->file && gzflush(w->file, Z_SYNC_FLUSH) != Z_OK)
		w->err = file_error(w);
	return w->err;
}

static int open_output(struct capture_writer *w, const char *path)
{
	struct stat st;

	if (!strcmp(path, "-")) {
		w->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		return w->fd < 0 ? -errno : 0;
	}
	w->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (w->fd >= 0) {
		w->new_path = strdup(path);
		return 0;
	}
	w->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (w->fd < 0)
		return -errno;
	w->replace = !fstat(w->fd, &st) && S_ISREG(st.st_mode);
	return 0;
}

int capture_create(struct capture_writer **writer, const char *path,
		   const struct meta *meta, bool sparse, struct reason *why)
{
	struct capture_writer *w = calloc(1, sizeof(*w));
	int err;

	*writer = NULL;
	if (!w)
		return reason_set(why, -ENOMEM, "out of memory");
	w->sparse = sparse;
	w->compress = !strcasecmp(strrchr(path, '.') ?: "", ".gz");
	err = open_output(w, path);
	if (!err && meta)
		err = meta_copy(&w->meta, meta);
	if (err) {
		capture_close(w);
		return reason_set(
			why, err,
			"cannot write %s: %s; choose another place with -o",
			path, strerror(-err));
	}
	*writer = w;
	return 0;
}

int capture_close(struct capture_writer *w)
{
	int err;

	if (!w)
		return 0;
	err = drain(w);
	if (!w->file && w->fd >= 0)
		close(w->fd);
	if (w->file && gzclose(w->file) != Z_OK)
		err = err ?: -(errno ?: EIO);
	if (!w->started && w->new_path)
		unlink(w->new_path);
	meta_free(&w->meta);
	buffer_free(&w->place);
	buffer_free(&w->rows);
	free(w->new_path);
	free(w);
	return err;
}
