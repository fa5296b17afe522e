// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where samples begin and end. Ours end with a monotonic_ns row. openEuler's
 * have no such mark, and end where the stamp or the cgroup changes or a total
 * comes again.
 */

#include "capture/rows.h"

struct capture_reader {
	struct capture *capture;
	capture_sample_fn *fn;
	void *ctx;
	bool stopped; /* by @fn, whose error needs no words from us */
	struct reason why;

	bool sparse;
	uint64_t part; /* of several captures joined in one file */
	uint64_t unended; /* parts that promised an end row, and have none yet */
	bool exposed[NR_SECRETS]; /* no KEY_rest followed KEY: an older file */
	uint64_t last_mono_ns;

	struct buffer stamp, cgroup; /* of the last row */
	struct cgroup_state *state; /* whose sample is open, or NULL */
	uint64_t first_line; /* of that sample */
	bool doubtful; /* its last number may have been cut */
	struct sample sample;
	struct cgroup_states states;
	struct scan scan;
};

static int open_sample(struct capture_reader *r, bool full)
{
	int err = fold_make_room(&r->states, r->capture->native) ?:
			  states_find(&r->states, r->cgroup.data, true,
				      &r->state);
	bool carries = r->sparse && !full;
	struct cgroup_state *state = r->state;

	r->first_line = r->scan.input.line;
	if (err)
		return err;
	if (state == &r->states.stand_in)
		return sample_begin(&r->sample, NULL);
	if (state->cg.samples && state->part != r->part)
		return reason_set(
			&r->why, -EINVAL,
			"a second capture of %s was joined to the first; keep each in a file of its own",
			state->cg.name);
	if (carries && !state->last)
		return reason_set(
			&r->why, -EINVAL,
			"this sample has only changed rows, and the full one before it is missing; " ROWS_ALTERED);
	state->part = r->part;
	return sample_begin(&r->sample, carries ? state->last : NULL);
}

static int close_sample(struct capture_reader *r)
{
	struct origin at = { r->scan.input.path, r->stamp.data, r->first_line,
			     r->capture->native, r->sample.unrecorded };
	struct snapshot *now = &r->sample.now;
	struct capture_cgroup *cg = &r->state->cg;
	int err;

	if (r->state == &r->states.stand_in) {
		fold_sample(&r->states, now);
		r->state = NULL;
		return 0;
	}
	err = sample_finish(&r->sample, r->capture->native, &r->why);
	err = err ?: states_advance(&r->states, r->state, now, &at);
	r->state = NULL;
	if (err) {
		r->scan.input.line = r->first_line;
		return err;
	}
	if (r->fn)
		err = r->fn(r->ctx, cg, now,
			    cg->samples > 1 && !at.unrecorded ?
				    &r->states.delta :
				    NULL);
	r->stopped = err;
	return err;
}

static int end_unmarked(struct capture_reader *r)
{
	if (!r->state)
		return 0;
	if (!r->capture->native)
		return close_sample(r);
	return reason_set(&r->why, -EINVAL,
			  "the sample that starts at line %" PRIu64
			  " has no closing monotonic_ns row; " ROWS_ALTERED,
			  r->first_line);
}

static int move_to(struct capture_reader *r, const struct capture_row *row)
{
	bool same = r->cgroup.len && !strcmp(row->cgroup, r->cgroup.data);
	int err;

	if (same && (r->capture->native ? !!r->state :
					  !strcmp(row->stamp, r->stamp.data)))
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

static int note_format(struct capture_reader *r, uint64_t format)
{
	int err = r->capture->native ? 0 : end_unmarked(r);

	if (!err && format != CAPTURE_FORMAT)
		return reason_set(
			&r->why, -EPROTO,
			"the capture has format %" PRIu64
			", and this ifstool reads format 1; upgrade ifstool",
			format);
	r->sparse &= r->part == r->scan.headers;
	r->part = r->scan.headers;
	r->capture->native = true;
	return err;
}

static int set_fact(struct capture_reader *r, const char *key,
		    const char *value)
{
	struct meta *meta = &r->capture->meta;

	if (meta->len == CAPTURE_MAX_FACTS && !meta_get(meta, key))
		return reason_set(&r->why, -E2BIG,
				  "too many series: the limit is %d meta keys",
				  CAPTURE_MAX_FACTS);
	for (enum secret which = 0; which < NR_SECRETS; which++) {
		r->exposed[which] |= !strcmp(key, secret_key(which));
		r->exposed[which] &= strcmp(key, secret_rest_key(which)) != 0;
	}
	return meta_text(meta, key, value);
}

static int note_fact(struct capture_reader *r, const struct capture_row *row)
{
	const struct row_key *key = row->meaning;
	struct cgroup_state *gone;
	int err;

	switch (key->kind) {
	case ROW_FORMAT:
		return note_format(r, row->count);
	case ROW_SPARSE:
		r->sparse = row->count;
		return 0;
	case ROW_HAS_END:
		r->unended++;
		return 0;
	case ROW_END:
		r->unended = sub_or_zero(r->unended, 1);
		return 0;
	case ROW_GONE:
		err = states_find(&r->states, r->cgroup.data, false, &gone);
		if (err || !gone || gone == r->state)
			return err;
		gone->cg.gone = true;
		states_forget(&r->states, gone);
		return 0;
	default:
		return set_fact(r, key->group, key->name);
	}
}

/*
 * A last row with no line end was either saved so or cut. A cut takes a digit,
 * so a counter that has not fallen is whole, unless it grew tenfold at once.
 */
static bool may_be_cut(const struct capture_reader *r,
		       const struct capture_row *row)
{
	const struct row_key *key = row->meaning;
	const struct snapshot *last = r->state->last;
	const struct bucket *b;
	uint64_t was = 0;

	if (key->kind == ROW_MONOTONIC) {
		was = r->last_mono_ns;
		return !was || row->count < was;
	}
	if (last && key->kind == ROW_TOTAL) {
		was = last->cat[key->cat].total_ns;
	} else if (last && key->kind == ROW_BUCKET) {
		b = hist_find(&last->cat[key->cat].hist, key->low_ns,
			      key->high_ns);
		was = b ? b->count : 0;
	}
	return row->count < was || (was < 10 && row->count);
}

static int take_row(struct capture_reader *r, const struct capture_row *row)
{
	enum row_kind kind = row->meaning->kind;
	int err = row->stamp ? move_to(r, row) : 0;

	if (err || kind >= ROW_FORMAT)
		return err ?: note_fact(r, row);
	if (sample_repeats(&r->sample, row->meaning))
		err = end_unmarked(r);
	if (!err && !r->state)
		err = open_sample(r, kind == ROW_FULL);
	if (err)
		return err;
	r->doubtful = row->unended && may_be_cut(r, row);
	if (kind != ROW_MONOTONIC || r->doubtful)
		return sample_add(&r->sample, row, &r->why);
	r->capture->native = true;
	r->last_mono_ns = row->count;
	r->sample.now.mono_ns = row->count;
	return close_sample(r);
}

/* Whether the open sample, at the end of the file, has all of its rows. */
static bool looks_whole(const struct capture_reader *r)
{
	const struct snapshot *now = &r->sample.now, *last = r->state->last;

	if (r->capture->native || r->doubtful)
		return false;
	if (!last || snapshot_total_fell(now, last))
		return !r->scan.torn && !r->scan.input.cut;
	return snapshot_covers(now, last);
}

static int finish(struct capture_reader *r)
{
	struct capture *capture = r->capture;
	int err = r->state && looks_whole(r) ? close_sample(r) : 0;
	uint64_t line = r->state ? r->first_line : r->scan.input.line;
	bool torn;

	if (err)
		return err;
	torn = r->state || r->scan.torn || r->scan.input.cut;
	capture->cut = torn || r->unended;
	r->scan.input.line = 0;
	err = states_finish(&r->states);
	for (enum secret which = 0; !err && which < NR_SECRETS; which++)
		if (r->exposed[which])
			err = secret_hide(&capture->meta, which);
	if (err)
		return err;
	if (!capture->nr_cgroups)
		return reason_set(&r->why, -EINVAL,
				  "the capture has no samples%s",
				  capture->cut ?
					  ": it is cut short within the first" :
					  "");
	if (capture->cut)
		msg_warn(
			"%s: line %" PRIu64 ": the file is cut short; %s",
			r->scan.input.path, line,
			torn ? "the unfinished sample was dropped" :
			       "its recorder was killed or still runs, or its last rows were deleted");
	return 0;
}

static int read_rows(struct capture_reader *r, const char *path)
{
	struct capture_row row;
	int err = scan_open(&r->scan, path, &r->why);

	while (!err) {
		err = scan_next(&r->scan, &row, &r->why);
		if (err == -ENODATA)
			return finish(r);
		err = err ?: take_row(r, &row);
	}
	return err;
}

static void reader_free(struct capture_reader *r)
{
	states_free(&r->states);
	scan_close(&r->scan);
	snapshot_free(&r->sample.now);
	buffer_free(&r->stamp);
	buffer_free(&r->cgroup);
	free(r);
}

int capture_read(struct capture *capture, const char *path,
		 capture_sample_fn *fn, void *ctx, struct reason *why)
{
	struct capture_reader *r = calloc(1, sizeof(*r));
	const char *cause;
	int err;

	if (!r)
		return no_memory(why);
	r->capture = capture;
	r->states.capture = capture;
	r->states.why = &r->why;
	r->states.ctx = ctx;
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
