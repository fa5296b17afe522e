// SPDX-License-Identifier: GPL-2.0-only
#include <zlib.h>

#include "capture/capture.h"
#include "capture/foreign/foreign.h"
#include "capture/rows.h"

#define DRAIN_BYTES (64 << 10)
#define GZIP_LEVEL 3
#define GZIP_WINDOW (MAX_WBITS + 16) /* 16 asks for gzip's header */
#define GZIP_MEMORY 8
#define HEAD_ROOM (2 * CELL_ROOM + 64)
#define ROW_ROOM (HEAD_ROOM + CELL_ROOM + 64)

/*
 * Rows are built in place, with no printf(), which would take most of the time
 * of a run over many cgroups. The first error stays in @err.
 */
struct capture_writer {
	struct output out;
	z_stream gzip;
	int err;
	struct reason why; /* of @err */
	struct meta meta;
	char first[CELL_MAX + 1]; /* the cgroup of the opening rows */
	bool sparse, compress, started;
	uint64_t second; /* of the stamp in @head */
	size_t stamp_len, place_len, head_len, used;
	char head[HEAD_ROOM]; /* "STAMP,CGROUP,CATEGORY," */
	char rows[DRAIN_BYTES + ROW_ROOM];
};

static const struct snapshot nothing;

static int write_packed(struct capture_writer *w, size_t len, int flush)
{
	unsigned char packed[DRAIN_BYTES];
	int err;

	w->gzip.next_in = (unsigned char *)w->rows;
	w->gzip.avail_in = len;
	do {
		w->gzip.next_out = packed;
		w->gzip.avail_out = sizeof(packed);
		deflate(&w->gzip, flush);
		err = output_write(&w->out, packed, w->gzip.next_out - packed,
				   &w->why);
	} while (!err && !w->gzip.avail_out);
	return err;
}

/* @flush is one of zlib's. */
static int drain(struct capture_writer *w, int flush)
{
	size_t len = w->used;

	w->used = 0;
	if (w->err || (!len && !w->out.begun))
		return w->err;
	w->err = w->compress ? write_packed(w, len, flush) :
			       output_write(&w->out, w->rows, len, &w->why);
	return w->err;
}

static char *put_digits(char *at, uint64_t value)
{
	char digits[40], *first = digits + 20;

	do {
		*--first = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	/* A copy of a fixed size needs no call. */
	memcpy(at, first, 20);
	return at + (digits + 20 - first);
}

static void set_stamp(struct capture_writer *w, int64_t wall_ns)
{
	uint64_t second = (uint64_t)wall_ns / NSEC_PER_SEC;
	uint64_t us = (uint64_t)wall_ns % NSEC_PER_SEC / NSEC_PER_USEC;
	char *at;

	if (!w->stamp_len || second != w->second)
		w->stamp_len = sprintf(w->head, "%s,", text_utc(wall_ns).s);
	w->second = second;
	at = w->head + w->stamp_len - strlen("0Z,");
	for (int digit = 0; digit < 6; digit++, us /= 10)
		*at-- = (char)('0' + us % 10);
}

/* Puts a cell at @from in the head, and returns where the next one starts. */
static size_t set_cell(struct capture_writer *w, size_t from, const char *text)
{
	char *end = cell_put(w->head + from, text);

	*end++ = ',';
	return end - w->head;
}

static void set_cgroup(struct capture_writer *w, const char *cgroup)
{
	w->place_len = set_cell(w, w->stamp_len, cgroup);
}

static void set_category(struct capture_writer *w, const char *category)
{
	w->head_len = set_cell(w, w->place_len, category);
}

/* Returns where the metric_type goes. */
static char *begin_row(struct capture_writer *w)
{
	if (w->used >= DRAIN_BYTES)
		drain(w, Z_NO_FLUSH);
	return mempcpy(w->rows + w->used, w->head, w->head_len);
}

static void end_row(struct capture_writer *w, char *at, uint64_t value)
{
	*at++ = ',';
	at = put_digits(at, value);
	*at++ = '\n';
	w->used = at - w->rows;
}

static void put_row(struct capture_writer *w, enum row_kind kind,
		    uint64_t value)
{
	end_row(w, stpcpy(begin_row(w), row_name(kind)), value);
}

static void put_meta(struct capture_writer *w, const struct meta *meta)
{
	char metric[CELL_MAX];

	set_category(w, ROW_META);
	for (size_t i = 0; meta && i < meta->len; i++) {
		snprintf(metric, sizeof(metric), "%s=%s", meta->item[i].key,
			 meta->item[i].value);
		end_row(w, cell_put(begin_row(w), metric), 1);
	}
}

static void put_bucket(struct capture_writer *w, const struct bucket *b)
{
	char *at = put_digits(stpcpy(begin_row(w), "\"bucket_["), b->low_ns);

	if (b->high_ns == HIST_OPEN)
		at = stpcpy(at, " ns .... )\"");
	else
		at = stpcpy(put_digits(stpcpy(at, " ns, "), b->high_ns),
			    " ns)\"");
	end_row(w, at, b->count);
}

/* @now has every bucket that @old has. */
static void put_category(struct capture_writer *w, const struct cat_stat *now,
			 const struct cat_stat *old)
{
	size_t next = 0;

	if (!old->present || now->total_ns != old->total_ns)
		put_row(w, ROW_TOTAL, now->total_ns);
	if (now->has_self && (!old->has_self || now->self_ns != old->self_ns))
		put_row(w, ROW_SELF, now->self_ns);
	if (now->has_events && (!old->has_events || now->events != old->events))
		put_row(w, ROW_EVENTS, now->events);
	for_each_bucket(b, &now->hist) {
		const struct bucket *was =
			next < old->hist.len ? &old->hist.bucket[next] : NULL;
		bool known = was && was->low_ns == b->low_ns &&
			     was->high_ns == b->high_ns;

		next += known;
		if (!known || was->count != b->count)
			put_bucket(w, b);
	}
}

static void put_blame(struct capture_writer *w, const struct cat_stat *now,
		      const struct cat_stat *old)
{
	for (int kind = ROW_BLAME_TOTAL; kind <= ROW_BLAME_QUANTUM; kind++) {
		uint64_t value = *row_blame_field(now->blame, kind);

		if (!old->blamed || value != *row_blame_field(old->blame, kind))
			put_row(w, kind, value);
	}
}

static char *name_culprit(char *at, enum row_kind kind, const struct culprit *c)
{
	at = stpcpy(stpcpy(at, row_name(kind)), " kind=");
	at = stpcpy(stpcpy(at, culprit_kinds[c->kind].name), " entry=");
	return put_digits(at, c->entry);
}

/* Ends the text in @metric, which has room for CELL_MAX bytes, with @name. */
static void add_name(char *metric, char *at, const char *name)
{
	*(char *)mempcpy(at, name, strnlen(name, metric + CELL_MAX - 1 - at)) =
		'\0';
}

static void put_culprit(struct capture_writer *w, const struct culprit *c,
			const struct culprit *old)
{
	char metric[CELL_MAX], *at;

	set_category(w, category_name(c->cat));
	if (!old || old->ns != c->ns) {
		at = name_culprit(metric, ROW_CULPRIT_NS, c);
		at = put_digits(stpcpy(at, " id="), c->id);
		if (c->via || c->marks)
			at = stpcpy(at, culprit_words(c).s);
		at = stpcpy(at, " name=");
		add_name(metric, at, c->name);
		end_row(w, cell_put(begin_row(w), metric), c->ns);
	}
	if (c->samples != (old ? old->samples : 0))
		end_row(w, name_culprit(begin_row(w), ROW_CULPRIT_SAMPLES, c),
			c->samples);
}

static void put_extra(struct capture_writer *w, const struct extra *e,
		      const struct extra *old)
{
	const char *prefix = row_name(e->gauge ? ROW_GAUGE : ROW_COUNTER);
	char metric[CELL_MAX], *at;

	if (old && old->count == e->count && old->value == e->value)
		return;
	add_name(metric, stpcpy(metric, prefix), e->name);
	set_category(w, e->group);
	at = cell_put(begin_row(w), metric);
	if (!e->gauge)
		end_row(w, at, e->count);
	else if (isfinite(extra_mean(e)))
		w->used = at + sprintf(at, ",%.12g\n", extra_mean(e)) - w->rows;
}

/* Most categories are, and their names then need no quoting. */
static bool is_unchanged(const struct cat_stat *now, const struct cat_stat *old)
{
	return now->total_ns == old->total_ns && now->events == old->events &&
	       now->self_ns == old->self_ns && now->present == old->present &&
	       now->has_self == old->has_self &&
	       now->has_events == old->has_events &&
	       now->blamed == old->blamed &&
	       hist_equal(&now->hist, &old->hist) &&
	       (!now->blamed ||
		!memcmp(now->blame, old->blame, sizeof(*now->blame)));
}

static void put_changes(struct capture_writer *w, const struct snapshot *now,
			const struct snapshot *before)
{
	size_t hint = 0;

	for_each_category(cat) {
		if (is_unchanged(&now->cat[cat], &before->cat[cat]))
			continue;
		set_category(w, category_name(cat));
		if (now->cat[cat].present)
			put_category(w, &now->cat[cat], &before->cat[cat]);
		if (now->cat[cat].blamed)
			put_blame(w, &now->cat[cat], &before->cat[cat]);
	}
	for (size_t i = 0; i < now->culprits.len; i++)
		put_culprit(w, &now->culprits.item[i],
			    culprits_match(&before->culprits,
					   &now->culprits.item[i]));
	for (size_t i = 0; i < now->nr_extras; i++)
		put_extra(w, &now->extra[i],
			  snapshot_match_extra(before, &now->extra[i], &hint));
	set_category(w, ROW_META);
	if (now->wrap32 && !before->wrap32)
		put_row(w, ROW_WRAP32, 1);
	if (now->has_cpu && (!before->has_cpu || now->cpu_ns != before->cpu_ns))
		put_row(w, ROW_CPU, now->cpu_ns);
	put_row(w, ROW_MONOTONIC, now->mono_ns);
}

static void put_opening(struct capture_writer *w, const char *cgroup)
{
	snprintf(w->first, sizeof(w->first), "%s", cgroup);
	w->used = sprintf(w->rows, CAPTURE_HEADER "\n");
	put_row(w, ROW_FORMAT, CAPTURE_FORMAT);
	if (w->sparse)
		put_row(w, ROW_SPARSE, 1);
	put_row(w, ROW_HAS_END, 1);
	put_meta(w, &w->meta);
	w->started = true;
}

static void begin_sample(struct capture_writer *w, const char *cgroup,
			 int64_t wall_ns, bool full)
{
	set_stamp(w, wall_ns);
	set_cgroup(w, cgroup);
	set_category(w, ROW_META);
	if (!w->started)
		put_opening(w, cgroup);
	if (w->sparse && full)
		put_row(w, ROW_FULL, 1);
}

int capture_write(struct capture_writer *w, const char *cgroup,
		  const struct snapshot *now, const struct snapshot *before)
{
	bool full = !w->sparse || !before || !snapshot_covers(now, before);

	begin_sample(w, cgroup, now->wall_ns, full);
	put_changes(w, now, full ? &nothing : before);
	return w->err;
}

int capture_write_anew(struct capture_writer *w, const char *cgroup,
		       const struct snapshot *now)
{
	begin_sample(w, cgroup, now->wall_ns, true);
	put_row(w, ROW_UNRECORDED, 1);
	put_changes(w, now, &nothing);
	return w->err;
}

static int put_mark(struct capture_writer *w, const char *cgroup,
		    enum row_kind kind)
{
	if (!w->started)
		return 0;
	set_cgroup(w, cgroup);
	set_category(w, ROW_META);
	put_row(w, kind, 1);
	return w->err;
}

int capture_write_gone(struct capture_writer *w, const char *cgroup)
{
	return put_mark(w, cgroup, ROW_GONE);
}

/* Whoever filters the rows by cgroup keeps both marks or neither. */
int capture_write_end(struct capture_writer *w)
{
	return put_mark(w, w->first, ROW_END);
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
	return drain(w, Z_SYNC_FLUSH);
}

const struct output *capture_output(const struct capture_writer *w)
{
	return &w->out;
}

int capture_create(struct capture_writer **writer, const char *path,
		   const struct meta *meta, bool sparse, struct reason *why)
{
	struct capture_writer *w = calloc(1, sizeof(*w));
	int err;

	*writer = NULL;
	if (!w)
		return no_memory(why);
	w->sparse = sparse;
	w->compress = !strcasecmp(strrchr(path, '.') ?: "", ".gz");
	err = output_open(&w->out, path, why);
	if (!err && w->compress &&
	    deflateInit2(&w->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW,
			 GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)
		err = no_memory(why);
	if (!err && meta && meta_copy(&w->meta, meta))
		err = no_memory(why);
	if (err)
		capture_close(w, NULL);
	else
		*writer = w;
	return err;
}

int capture_close(struct capture_writer *w, struct reason *why)
{
	int err, closed;

	if (!w)
		return 0;
	err = drain(w, Z_FINISH);
	closed = output_close(&w->out);
	if (err)
		reason_set(why, err, "%s", w->why.text);
	else if (closed)
		err = reason_set(why, closed, "cannot write %s: %m",
				 w->out.name);
	deflateEnd(&w->gzip);
	meta_free(&w->meta);
	free(w);
	return err;
}
