// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where samples begin and end. Ours end with a monotonic_ns row. openEuler's
 * have no such mark, and end where the stamp or the cgroup changes or a total
 * comes again.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "capture/reader.h"
#include "capture/sample.h"
#include "capture/stamp.h"
#include "util/text.h"

#define MAX_CGROUPS 20000
#define MAX_SERIES 8000000 /* of 24 bytes each, in all cgroups together */
#define MAX_FACTS 1024
#define ALTERED \
	"rows were sorted, copied or deleted, so use the original capture"

enum warning {
	WARN_STAMP,
	WARN_DATE,
	WARN_SET_BACK,
	WARN_VANISHED,
};

struct track {
	struct capture_cgroup cg; /* first: capture_free() frees it */
	struct snapshot *last; /* NULL before the first sample and once gone */
	struct stamp_clock clock;
	uint64_t part;
	uint64_t rises, falls; /* steps of the stamps */
	size_t series;
};

struct reader {
	struct capture *capture;
	capture_sample_fn *fn;
	void *ctx;
	bool stopped; /* by @fn, whose error needs no words from us */
	struct reason why;

	bool native, sparse;
	uint64_t part; /* of several captures joined in one file */
	uint64_t last_mono_ns;
	void *by_name;
	size_t series;
	unsigned int warned;

	struct buffer stamp, cgroup; /* of the last row */
	struct track *track; /* whose sample is open, or NULL */
	uint64_t first_line; /* of that sample */
	bool doubtful; /* its last number may have been cut */
	struct sample sample;
	struct snapshot delta;
	struct scan scan;
};

static void warn_once(struct reader *r, enum warning which, const char *text)
{
	if (!(r->warned >> which & 1))
		msg_warn("%s: line %" PRIu64 ": at '%.40s': %s",
			 r->scan.input.path, r->first_line, r->stamp.data,
			 text);
	r->warned |= 1U << which;
}

/* An error of the open sample as a whole. */
static int at_sample(struct reader *r, int err)
{
	r->scan.input.line = r->first_line;
	return err;
}

static const char *plain_name(const char *name)
{
	return name + (name[0] == '/' && name[1]);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct capture_cgroup *)a)->name,
		      ((const struct capture_cgroup *)b)->name);
}

static int add_track(struct reader *r, const char *name)
{
	struct capture *capture = r->capture;
	struct track *track;

	if (capture->nr_cgroups == MAX_CGROUPS)
		return reason_set(
			&r->why, -E2BIG,
			"too many series: the limit is %d cgroups; record fewer at a time",
			MAX_CGROUPS);
	if (array_reserve(&capture->cgroup, &capture->cgroup_cap,
			  capture->nr_cgroups + 1, sizeof(void *)))
		return -ENOMEM;
	track = calloc(1, sizeof(*track));
	if (!track)
		return -ENOMEM;
	track->cg.index = capture->nr_cgroups;
	track->cg.name = strdup(name);
	track->part = r->part;
	capture->cgroup[capture->nr_cgroups++] = &track->cg;
	r->track = track;
	if (!track->cg.name || !tsearch(track, &r->by_name, compare_names))
		return -ENOMEM;
	return 0;
}

/* Sets r->track to that of the last row's cgroup, or to NULL if it is new. */
static int find_track(struct reader *r, bool add)
{
	char *name = strdup(r->cgroup.data);
	struct capture_cgroup key = {};
	struct track **found;
	int err = 0;

	if (!name)
		return -ENOMEM;
	key.name = (char *)plain_name(text_unescape(name));
	found = tfind(&key, &r->by_name, compare_names);
	r->track = found ? *found : NULL;
	if (!found && add)
		err = add_track(r, key.name);
	free(name);
	return err;
}

static void drop_last(struct track *track)
{
	if (track->last)
		snapshot_free(track->last);
	free(track->last);
	track->last = NULL;
}

static int open_sample(struct reader *r, bool full)
{
	int err = find_track(r, true);

	r->first_line = r->scan.input.line;
	if (err || !r->track)
		return err;
	if (r->track->part != r->part)
		return reason_set(
			&r->why, -EINVAL,
			"a second capture of %s was joined to the first; keep each in a file of its own",
			r->track->cg.name);
	if (r->sparse && !full && !r->track->last)
		return reason_set(
			&r->why, -EINVAL,
			"this sample has only changed rows, and the full one before it is missing; " ALTERED);
	return sample_begin(&r->sample,
			    r->sparse && !full ? r->track->last : NULL);
}

/* Our stamps only label the samples, so a spoilt one costs no number. */
static int time_native(struct reader *r, const struct stamp *stamp, bool bad)
{
	struct snapshot *now = &r->sample.now;
	struct stamp_clock *clock = &r->track->clock;

	if (clock->started && now->mono_ns < clock->mono_ns)
		return reason_set(&r->why, -EINVAL,
				  "monotonic_ns falls; " ALTERED);
	if (now->mono_ns >> 62)
		return reason_set(&r->why, -EINVAL,
				  "monotonic_ns is over a century");
	if (bad || stamp->coarse)
		warn_once(
			r, WARN_STAMP,
			"the stamp is not a full time; durations are exact, but times of day are not");
	if (clock->started && (!stamp->dated || stamp->coarse))
		now->wall_ns = (int64_t)(clock->wall_ns + now->mono_ns -
					 clock->mono_ns);
	else
		now->wall_ns = stamp->ns;
	*clock = (struct stamp_clock){ .started = true,
				       .wall_ns = now->wall_ns,
				       .mono_ns = now->mono_ns };
	return 0;
}

static int time_sample(struct reader *r)
{
	struct track *track = r->track;
	int64_t was_ns = track->clock.wall_ns;
	struct stamp stamp;
	bool bad = stamp_parse(r->stamp.data, &stamp);

	if (bad)
		stamp = (struct stamp){};
	if (stamp.unclear)
		warn_once(
			r, WARN_DATE,
			"day and month could be either way round, so only the time of day is used; write dates as YYYY-MM-DD");
	r->capture->undated |= !stamp.dated;
	if (r->native)
		return time_native(r, &stamp, bad);
	if (bad || stamp.coarse)
		return reason_set(
			&r->why, -EINVAL, "the timestamp '%.40s' %s",
			r->stamp.data,
			bad ? "is not a time such as 14:02:10" :
			      "has lost its seconds or hours; use the original capture, or import the column as text");
	if (stamp_clock_advance(&track->clock, &stamp))
		warn_once(
			r, WARN_SET_BACK,
			"the clock was set back; that interval's counts are kept, but its length is unknown and adds nothing to the duration");
	track->rises += track->cg.samples && track->clock.wall_ns > was_ns;
	track->falls += track->cg.samples && track->clock.wall_ns < was_ns;
	r->sample.now.wall_ns = track->clock.wall_ns;
	r->sample.now.mono_ns = track->clock.mono_ns;
	return 0;
}

static size_t count_series(const struct snapshot *s)
{
	/* One with a name takes about four buckets' memory. */
	size_t series = 4 * (s->nr_culprits + s->nr_extras);

	for_each_category(cat)
		series += s->cat[cat].hist.len;
	return series;
}

static int check_size(struct reader *r, struct track *track)
{
	const struct snapshot *sum = &track->cg.sum;
	bool over = sum->nr_extras > SAMPLE_MAX_EXTRAS;

	r->series -= track->series;
	track->series = count_series(sum) + count_series(&r->sample.now);
	r->series += track->series;
	for_each_category(cat)
		over |= sum->cat[cat].hist.len > SAMPLE_MAX_BUCKETS;
	if (over || r->series > MAX_SERIES)
		return reason_set(
			&r->why, -E2BIG,
			"too many series: the limits are %d buckets a category, %d counters a cgroup and %d series in all",
			SAMPLE_MAX_BUCKETS, SAMPLE_MAX_EXTRAS, MAX_SERIES);
	return 0;
}

static bool share_a_category(const struct snapshot *a, const struct snapshot *b)
{
	for_each_category(cat)
		if (a->cat[cat].present && b->cat[cat].present)
			return true;
	return false;
}

/* A cgroup made again under an old name has counted from 0. */
static int restart(struct reader *r, struct track *track, uint64_t was_mono_ns)
{
	track->last = calloc(1, sizeof(*track->last));
	if (!track->last)
		return -ENOMEM;
	track->last->mono_ns = was_mono_ns;
	for_each_category(cat)
		track->last->cat[cat].present = r->sample.now.cat[cat].present;
	return 0;
}

static int accumulate(struct reader *r, struct track *track, bool reborn)
{
	const struct snapshot *now = &r->sample.now;
	int err = snapshot_delta(&r->delta, now, track->last);

	if (!r->native && !share_a_category(now, track->last))
		return reason_set(
			&r->why, -EINVAL,
			"this sample has no category in common with the last; " ALTERED);
	if (r->delta.resets && !snapshot_total_fell(now, track->last))
		warn_once(
			r, WARN_VANISHED,
			"a bucket shrank though no total did, which is taken as a reset; if rows were deleted or edited, the results are wrong");
	r->delta.resets |= reborn;
	return err ?: snapshot_add(&track->cg.sum, &r->delta);
}

static int close_sample(struct reader *r)
{
	const struct snapshot *now = &r->sample.now;
	struct track *track = r->track;
	struct capture_cgroup *cg = &track->cg;
	uint64_t was_mono_ns = track->clock.mono_ns;
	bool fresh = !track->last;
	int err = sample_finish(&r->sample, r->native, &r->why) ?:
								  time_sample(r);

	r->track = NULL;
	if (!err && fresh)
		err = restart(r, track, was_mono_ns);
	if (!err && cg->samples)
		err = accumulate(r, track, fresh);
	err = err ?: check_size(r, track);
	if (err)
		return at_sample(r, err);
	if (!cg->samples++) {
		cg->first_wall_ns = now->wall_ns;
		cg->first_mono_ns = now->mono_ns;
	}
	if (r->fn)
		err = r->fn(r->ctx, cg, now,
			    cg->samples > 1 ? &r->delta : NULL);
	r->stopped = err;
	return err ?: snapshot_copy(track->last, now);
}

static int end_unmarked(struct reader *r)
{
	if (!r->track)
		return 0;
	if (!r->native)
		return close_sample(r);
	return reason_set(&r->why, -EINVAL,
			  "the sample that starts at line %" PRIu64
			  " has no closing monotonic_ns row; " ALTERED,
			  r->first_line);
}

static int move_to(struct reader *r, const struct row *row)
{
	bool same = r->cgroup.len && !strcmp(row->cgroup, r->cgroup.data);
	int err;

	if (same &&
	    (r->native ? !!r->track : !strcmp(row->stamp, r->stamp.data)))
		return 0;
	err = end_unmarked(r);
	if (err)
		return err;
	r->stamp.len = 0;
	r->cgroup.len = 0;
	err = buffer_append(&r->stamp, row->stamp, strlen(row->stamp));
	return err   ?:
		       buffer_append(&r->cgroup, row->cgroup,
				     strlen(row->cgroup));
}

static int note_format(struct reader *r, uint64_t format)
{
	int err = r->native ? 0 : end_unmarked(r);

	if (!err && format != CAPTURE_FORMAT)
		return reason_set(
			&r->why, -EPROTO,
			"the capture has format %" PRIu64
			", and this ifstool reads format 1; upgrade ifstool",
			format);
	r->sparse &= r->part == r->scan.headers;
	r->part = r->scan.headers;
	r->native = true;
	return err;
}

static int note_fact(struct reader *r, const struct row *row)
{
	const struct series *series = row->series;
	struct meta *meta = &r->capture->meta;
	struct track *open = r->track;
	int err;

	switch (series->kind) {
	case SERIES_FORMAT:
		return note_format(r, row->count);
	case SERIES_SPARSE:
		r->sparse = row->count;
		return 0;
	case SERIES_GONE:
		err = find_track(r, false);
		if (!err && r->track && !open)
			drop_last(r->track);
		r->track = open;
		return err;
	default:
		if (meta->len == MAX_FACTS && !meta_get(meta, series->group))
			return reason_set(
				&r->why, -E2BIG,
				"too many series: the limit is %d meta keys",
				MAX_FACTS);
		return meta_set(meta, series->group, "%s", series->name);
	}
}

/*
 * A last row with no line end was either saved so or cut. A cut takes a digit,
 * so a counter that has not fallen is whole, unless it grew tenfold at once.
 */
static bool may_be_cut(const struct reader *r, const struct row *row)
{
	const struct series *series = row->series;
	const struct snapshot *last = r->track->last;
	const struct bucket *b;
	uint64_t was = 0;

	if (series->kind == SERIES_MONOTONIC) {
		was = r->last_mono_ns;
		return !was || row->count < was;
	}
	if (last && series->kind == SERIES_TOTAL) {
		was = last->cat[series->cat].total_ns;
	} else if (last && series->kind == SERIES_BUCKET) {
		b = hist_find(&last->cat[series->cat].hist, series->low_ns,
			      series->high_ns);
		was = b ? b->count : 0;
	}
	return row->count < was || (was < 10 && row->count);
}

static int take_row(struct reader *r, const struct row *row)
{
	enum series_kind kind = row->series->kind;
	int err = row->stamp ? move_to(r, row) : 0;

	if (err || kind >= SERIES_FORMAT)
		return err ?: note_fact(r, row);
	if (sample_repeats(&r->sample, row->series))
		err = end_unmarked(r);
	if (!err && !r->track)
		err = open_sample(r, kind == SERIES_FULL);
	if (err || !r->track)
		return err;
	r->doubtful = row->unended && may_be_cut(r, row);
	if (kind != SERIES_MONOTONIC || r->doubtful)
		return sample_add(&r->sample, row, &r->why);
	r->native = true;
	r->last_mono_ns = row->count;
	r->sample.now.mono_ns = row->count;
	return close_sample(r);
}

/* Whether the open sample, at the end of the file, has all of its rows. */
static bool looks_whole(const struct reader *r)
{
	const struct snapshot *now = &r->sample.now, *last = r->track->last;

	if (r->native || r->doubtful)
		return false;
	if (!last || snapshot_total_fell(now, last))
		return !r->scan.torn && !r->scan.input.cut;
	return snapshot_covers(now, last);
}

static int check_order(struct reader *r)
{
	for (size_t i = 0; i < r->capture->nr_cgroups; i++) {
		const struct track *track =
			(struct track *)r->capture->cgroup[i];

		if (track->falls > track->rises &&
		    track->cg.sum.resets > track->rises)
			return reason_set(
				&r->why, -EINVAL,
				"the samples run from newest to oldest; sort them oldest first");
	}
	return 0;
}

static int finish(struct reader *r)
{
	struct capture *capture = r->capture;
	struct track *open = r->track;
	int err = open && looks_whole(r) ? close_sample(r) : 0;
	uint64_t line = r->track ? r->first_line : r->scan.input.line;

	if (err)
		return err;
	capture->cut = r->track || r->scan.torn || r->scan.input.cut;
	if (open && !open->cg.samples) {
		capture->nr_cgroups--;
		free(open->cg.name);
		free(open);
	}
	r->scan.input.line = 0;
	if (!capture->nr_cgroups)
		return reason_set(&r->why, -EINVAL,
				  "the capture has no samples%s",
				  capture->cut ?
					  ": it is cut short within the first" :
					  "");
	if (capture->cut)
		msg_warn(
			"%s: line %" PRIu64
			": the file is cut short; the unfinished sample was dropped",
			r->scan.input.path, line);
	return check_order(r);
}

static int read_rows(struct reader *r, const char *path)
{
	struct row row;
	int err = scan_open(&r->scan, path, &r->why);

	while (!err) {
		err = scan_next(&r->scan, &row, &r->why);
		if (err == -ENODATA)
			return finish(r);
		err = err ?: take_row(r, &row);
	}
	return err;
}

static void keep_node(void *track)
{
}

static void reader_free(struct reader *r)
{
	for (size_t i = 0; i < r->capture->nr_cgroups; i++)
		drop_last((struct track *)r->capture->cgroup[i]);
	tdestroy(r->by_name, keep_node);
	scan_close(&r->scan);
	snapshot_free(&r->sample.now);
	snapshot_free(&r->delta);
	buffer_free(&r->stamp);
	buffer_free(&r->cgroup);
	free(r);
}

int capture_read(struct capture *capture, const char *path,
		 capture_sample_fn *fn, void *ctx, struct reason *why)
{
	struct reader *r = calloc(1, sizeof(*r));
	const char *cause;
	int err;

	if (!r)
		return reason_set(why, -ENOMEM, "out of memory");
	r->capture = capture;
	r->fn = fn;
	r->ctx = ctx;
	err = read_rows(r, path);
	cause = err == -ENOMEM ? "out of memory" : r->why.text;
	if (err && !r->stopped && r->scan.input.line)
		reason_set(why, err, "%s: line %" PRIu64 ": %s", path,
			   r->scan.input.line, cause);
	else if (err && !r->stopped)
		reason_set(why, err, "%s: %s", path, cause);
	reader_free(r);
	return err;
}

struct capture_cgroup *capture_find(const struct capture *capture,
				    const char *name)
{
	for (size_t i = 0; i < capture->nr_cgroups; i++)
		if (!strcmp(capture->cgroup[i]->name, plain_name(name)))
			return capture->cgroup[i];
	return NULL;
}

void capture_free(struct capture *capture)
{
	for (size_t i = 0; i < capture->nr_cgroups; i++) {
		snapshot_free(&capture->cgroup[i]->sum);
		free(capture->cgroup[i]->name);
		free(capture->cgroup[i]);
	}
	free(capture->cgroup);
	meta_free(&capture->meta);
	*capture = (struct capture){};
}
