// SPDX-License-Identifier: GPL-2.0-only
#include "compare/read_capture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/reader.h"
#include "model/metric.h"
#include "util/parse.h"
#include "util/text.h"

struct reading {
	const struct run_reader *reader;
	const char *path;
	struct capture capture;
	struct reason *why;
};

/* What is gathered for one cgroup. */
struct track {
	struct recording *rec;
	bool times_only;
	uint64_t lost_events;
};

static void culprit_label(char *buf, size_t size, const struct culprit *culprit)
{
	switch (culprit->kind) {
	case CULPRIT_SELF:
		snprintf(buf, size, "its own threads");
		break;
	case CULPRIT_KTHREAD:
		snprintf(buf, size, "kernel threads");
		break;
	case CULPRIT_IDLE:
		snprintf(buf, size, "waking an idle CPU");
		break;
	case CULPRIT_HIDDEN:
		snprintf(buf, size, "cgroups outside this namespace");
		break;
	case CULPRIT_IRQ:
		snprintf(buf, size, "IRQ %" PRIu64 " %s", culprit->id,
			 culprit->name);
		break;
	default:
		snprintf(buf, size, "%s", culprit->name);
	}
}

static int blame(struct series *s, const char *name, uint64_t ns)
{
	struct series *culprit = recording_culprit(s, name);

	if (!culprit)
		return -errno;
	series_add_time(culprit, ns);
	return 0;
}

/* Not settled step by step: that would clip every sample of a rare culprit. */
static int record_culprits(struct series *s, const struct snapshot *delta,
			   int cat)
{
	int err = blame(s, RECORDING_OTHER, delta->blame[cat].other_ns);
	char label[1024];

	for (size_t i = 0; !err && i < delta->nr_culprits; i++) {
		const struct culprit *culprit = &delta->culprit[i];

		if (culprit->cat != cat || !culprit->ns)
			continue;
		culprit_label(label, sizeof(label), culprit);
		err = blame(s, label, culprit->ns);
	}
	return err;
}

static int record_category(struct track *track, const struct snapshot *delta,
			   int cat)
{
	struct series *s = recording_series(track->rec, category_name(cat),
					    SERIES_LATENCY);
	const struct cat_stat *stat = &delta->cat[cat];
	int err = 0;

	if (!s)
		return -errno;
	s->about = category_help(cat);
	s->in_stolen = category_is_stolen(cat);
	s->at_least |= snapshot_at_least(delta, cat);
	series_add_time(s, stat->total_ns);
	if (track->times_only)
		return 0;
	s->has_events |= stat->has_events;
	for (size_t i = 0; !err && i < stat->hist.len; i++) {
		const struct bucket *b = &stat->hist.bucket[i];

		err = series_add_events(s, b->low_ns, b->high_ns, b->count);
	}
	if (!err && cat < CAT_KNOWN && delta->blame[cat].present)
		err = record_culprits(s, delta, cat);
	return err;
}

static int record_stolen(struct recording *rec, const struct snapshot *delta)
{
	struct series *s;
	uint64_t ns;

	if (!snapshot_stolen(delta, &ns))
		return 0;
	s = recording_series(rec, RECORDING_STOLEN, SERIES_LATENCY);
	if (!s)
		return -errno;
	s->is_stolen = true;
	s->at_least |= snapshot_stolen_at_least(delta);
	series_add_time(s, ns);
	return 0;
}

static int record_step(struct track *track, const struct snapshot *delta)
{
	struct recording *rec = track->rec;
	int err;

	if (!rec->nr_steps)
		rec->start_ns = delta->wall_ns - (int64_t)delta->span_ns;
	recording_step(rec, rec->duration_ns,
		       rec->duration_ns + delta->span_ns);
	rec->resets += delta->resets;
	rec->cpu_ns += delta->has_cpu ? delta->cpu_ns : 0;
	track->lost_events += snapshot_lost(delta);
	err = record_stolen(rec, delta);
	for_each_category(cat)
		if (!err && delta->cat[cat].present)
			err = record_category(track, delta, cat);
	return err || track->times_only ? err : metric_record(rec, delta);
}

static int start_track(struct reading *reading, struct capture_cgroup *cg)
{
	int want = reading->reader->want(reading->reader->ctx, cg->name);
	struct track *track;

	if (want < 0 && want != RUN_TIMES_ONLY)
		return want == RUN_SKIP ? 0 : want;
	track = calloc(1, sizeof(*track));
	if (!track)
		return -ENOMEM;
	cg->user = track;
	track->times_only = want == RUN_TIMES_ONLY;
	track->rec = recording_new(cg->name, track->times_only ? 0 : want);
	return track->rec ? 0 : -ENOMEM;
}

static void track_free(struct track *track)
{
	if (track)
		recording_free(track->rec);
	free(track);
}

static bool release(void *ctx, struct capture_cgroup *cg)
{
	struct track *track = cg->user;

	if (track && !track->times_only)
		return false;
	track_free(track);
	cg->user = NULL;
	return true;
}

/* An interval belongs where its middle lies, counted from the capture's first sample. */
static bool in_window(const struct reading *reading, const struct snapshot *now,
		      uint64_t span_ns)
{
	const struct run_reader *reader = reading->reader;
	uint64_t at_ns = sub_or_zero(now->mono_ns - span_ns / 2,
				     reading->capture.cgroup[0]->first_mono_ns);

	return at_ns >= reader->from_ns &&
	       (!reader->to_ns || at_ns < reader->to_ns);
}

static int on_sample(void *ctx, struct capture_cgroup *cg,
		     const struct snapshot *now, const struct snapshot *delta)
{
	struct reading *reading = ctx;
	int err;

	if (!delta)
		return cg->user ? 0 : start_track(reading, cg);
	if (!cg->user || !in_window(reading, now, delta->span_ns))
		return 0;
	err = record_step(cg->user, delta);
	if (err == -E2BIG)
		reason_set(
			reading->why, err,
			"%s: %s has too many series or buckets: the limits are %d, and %d in one series",
			reading->path, cg->name, RECORDING_MAX_SERIES,
			RECORDING_MAX_ROWS);
	return err;
}

/* A figure for the run as a whole: it has a mean, but no timeline. */
static int record_whole(struct recording *rec, const char *name, uint64_t ns)
{
	struct series *s = recording_series(rec, name, SERIES_GAUGE);

	if (!s)
		return -errno;
	s->unit = "s";
	s->whole = (struct point){ .sum = (double)ns / 1e9, .seconds = 1 };
	return 0;
}

static int record_meta(struct recording *rec, const struct meta_item *item,
		       bool whole)
{
	static const char *const not_setup[] = { "format", "run",
						 "monotonic_ns", "sparse" };
	const char *cgroup = text_after(item->key, "container:");
	uint64_t number = 0;

	if (cgroup)
		return strcmp(cgroup + (*cgroup == '/'),
			      rec->subject + (*rec->subject == '/')) ?
			       0 :
			       recording_set(rec, "container", item->value,
					     false);
	parse_u64(item->value, &number);
	if (!strcmp(item->key, "exit_status")) {
		if (strcmp(item->value, "0") != 0)
			rec->flaw = "is of a command that failed";
		return 0;
	}
	if (!strcmp(item->key, "wall_ns"))
		return whole ? record_whole(rec, "run.wall", number) : 0;
	if (!strcmp(item->key, "cpu_ns")) {
		rec->cpu_ns = whole ? number : rec->cpu_ns;
		return whole ? record_whole(rec, "run.cpu", number) : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(not_setup); i++)
		if (!strcmp(item->key, not_setup[i]))
			return 0;
	return recording_set(rec, item->key, item->value, false);
}

static void note_ending(struct recording *rec, const struct capture *capture,
			const struct capture_cgroup *cg)
{
	const char *stopped = meta_get(&capture->meta, META_STOPPED);
	bool removed = stopped && !strcmp(stopped, META_REMOVED);

	/* "ifstool run" names the command first, and its exit status last. */
	if (capture->cut || (meta_get(&capture->meta, "command") &&
			     !meta_get(&capture->meta, "exit_status"))) {
		rec->flaw = "was cut short";
	} else if (!rec->flaw && stopped && (!removed || cg->gone)) {
		rec->flaw = removed ? "was cut short by its cgroup's removal" :
				      "was cut short by a signal";
		rec->sound = true;
	}
}

static int finish_track(const struct reading *reading,
			const struct capture_cgroup *cg)
{
	struct track *track = cg->user;
	const struct capture *capture = &reading->capture;
	const struct run_reader *reader = reading->reader;
	struct recording *rec = track->rec;
	int err = recording_pool_stolen(rec);

	rec->has_clock = true;
	rec->has_date = !capture->undated;
	for (size_t i = 0; !err && !track->times_only && i < capture->meta.len;
	     i++)
		err = record_meta(rec, &capture->meta.item[i],
				  !reader->from_ns && !reader->to_ns);
	note_ending(rec, capture, cg);
	if (err)
		return err;
	track->rec = NULL;
	return reader->take(reader->ctx, rec, track->lost_events);
}

int run_read(struct run_reader *reader, const char *path, struct reason *why)
{
	struct reading reading = { .reader = reader,
				   .path = path,
				   .capture.release = release,
				   .why = why };
	int err =
		capture_read(&reading.capture, path, on_sample, &reading, why);

	for (size_t i = 0; i < reading.capture.nr_cgroups; i++) {
		struct track *track = reading.capture.cgroup[i]->user;

		if (!track)
			continue;
		if (!err)
			err = finish_track(&reading, reading.capture.cgroup[i]);
		track_free(track);
	}
	reader->folded = reading.capture.folded;
	capture_free(&reading.capture);
	return err;
}
