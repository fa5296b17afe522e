// SPDX-License-Identifier: GPL-2.0-only
#include "compare/read_capture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/reader.h"
#include "model/metric.h"
#include "util/parse.h"
#include "util/text.h"

struct capture_input {
	const struct run_reader *reader;
	const char *path;
	struct capture capture;
	struct reason *why;
};

/* What is gathered for one cgroup. */
struct gathered {
	struct timeline *tl;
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
	struct series *culprit = timeline_culprit(s, name);

	if (!culprit)
		return -errno;
	series_add_time(culprit, ns);
	return 0;
}

/* Not settled step by step: that would clip every sample of a rare culprit. */
static int record_culprits(struct series *s, const struct snapshot *delta,
			   int cat)
{
	int err = blame(s, TIMELINE_OTHER, delta->blame[cat].other_ns);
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

static int record_category(struct gathered *track, const struct snapshot *delta,
			   int cat)
{
	struct series *s =
		timeline_series(track->tl, category_name(cat), SERIES_LATENCY);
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

static int record_stolen(struct timeline *tl, const struct snapshot *delta)
{
	struct series *s;
	uint64_t ns;

	if (!snapshot_stolen(delta, &ns))
		return 0;
	s = timeline_series(tl, TIMELINE_STOLEN, SERIES_LATENCY);
	if (!s)
		return -errno;
	s->is_stolen = true;
	s->at_least |= snapshot_stolen_at_least(delta);
	series_add_time(s, ns);
	return 0;
}

static int record_step(struct gathered *track, const struct snapshot *delta)
{
	struct timeline *tl = track->tl;
	int err;

	if (!tl->nr_steps)
		tl->start_ns = delta->wall_ns - (int64_t)delta->span_ns;
	timeline_step(tl, tl->duration_ns, tl->duration_ns + delta->span_ns);
	tl->resets += delta->resets;
	tl->cpu_ns += delta->has_cpu ? delta->cpu_ns : 0;
	track->lost_events += snapshot_lost(delta);
	err = record_stolen(tl, delta);
	for_each_category(cat)
		if (!err && delta->cat[cat].present)
			err = record_category(track, delta, cat);
	return err || track->times_only ? err : metric_record(tl, delta);
}

static int start_track(struct capture_input *reading, struct capture_cgroup *cg)
{
	int want = reading->reader->want(reading->reader->ctx, cg->name);
	struct gathered *track;

	if (want < 0 && want != RUN_TIMES_ONLY)
		return want == RUN_SKIP ? 0 : want;
	track = calloc(1, sizeof(*track));
	if (!track)
		return -ENOMEM;
	cg->user = track;
	track->times_only = want == RUN_TIMES_ONLY;
	track->tl = timeline_new(cg->name, track->times_only ? 0 : want);
	return track->tl ? 0 : -ENOMEM;
}

static void track_free(struct gathered *track)
{
	if (track)
		timeline_free(track->tl);
	free(track);
}

static bool release(void *ctx, struct capture_cgroup *cg)
{
	struct gathered *track = cg->user;

	if (track && !track->times_only)
		return false;
	track_free(track);
	cg->user = NULL;
	return true;
}

/* An interval belongs where its middle lies, counted from the capture's first sample. */
static bool in_window(const struct capture_input *reading,
		      const struct snapshot *now, uint64_t span_ns)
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
	struct capture_input *reading = ctx;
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
			reading->path, cg->name, TIMELINE_MAX_SERIES,
			TIMELINE_MAX_ROWS);
	return err;
}

/* A figure for the run as a whole: it has a mean, but no timeline. */
static int record_whole(struct timeline *tl, const char *name, uint64_t ns)
{
	struct series *s = timeline_series(tl, name, SERIES_GAUGE);

	if (!s)
		return -errno;
	s->unit = "s";
	s->whole = (struct point){ .sum = (double)ns / 1e9, .seconds = 1 };
	return 0;
}

static int record_meta(struct timeline *tl, const struct meta_item *item,
		       bool whole)
{
	static const char *const not_setup[] = { "format", "run",
						 "monotonic_ns", "sparse" };
	const char *cgroup = text_after(item->key, "container:");
	uint64_t number = 0;

	if (cgroup)
		return strcmp(cgroup + (*cgroup == '/'),
			      tl->subject + (*tl->subject == '/')) ?
			       0 :
			       timeline_set(tl, "container", item->value,
					    false);
	parse_u64(item->value, &number);
	if (!strcmp(item->key, "exit_status")) {
		if (strcmp(item->value, "0") != 0)
			tl->flaw = "is of a command that failed";
		return 0;
	}
	if (!strcmp(item->key, "wall_ns"))
		return whole ? record_whole(tl, "run.wall", number) : 0;
	if (!strcmp(item->key, "cpu_ns")) {
		tl->cpu_ns = whole ? number : tl->cpu_ns;
		return whole ? record_whole(tl, "run.cpu", number) : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(not_setup); i++)
		if (!strcmp(item->key, not_setup[i]))
			return 0;
	return timeline_set(tl, item->key, item->value, false);
}

static void note_ending(struct timeline *tl, const struct capture *capture,
			const struct capture_cgroup *cg)
{
	const char *stopped = meta_get(&capture->meta, META_STOPPED);
	bool removed = stopped && !strcmp(stopped, META_REMOVED);

	/* "ifstool run" names the command first, and its exit status last. */
	if (capture->cut || (meta_get(&capture->meta, "command") &&
			     !meta_get(&capture->meta, "exit_status"))) {
		tl->flaw = "was cut short";
	} else if (!tl->flaw && stopped && (!removed || cg->gone)) {
		tl->flaw = removed ? "was cut short by its cgroup's removal" :
				     "was cut short by a signal";
		tl->sound = true;
	}
}

static int finish_track(const struct capture_input *reading,
			const struct capture_cgroup *cg)
{
	struct gathered *track = cg->user;
	const struct capture *capture = &reading->capture;
	const struct run_reader *reader = reading->reader;
	struct timeline *tl = track->tl;
	int err = timeline_pool_stolen(tl);

	tl->has_clock = true;
	tl->has_date = !capture->undated;
	for (size_t i = 0; !err && !track->times_only && i < capture->meta.len;
	     i++)
		err = record_meta(tl, &capture->meta.item[i],
				  !reader->from_ns && !reader->to_ns);
	note_ending(tl, capture, cg);
	if (err)
		return err;
	track->tl = NULL;
	return reader->take(reader->ctx, tl, track->lost_events);
}

int run_read(struct run_reader *reader, const char *path, struct reason *why)
{
	struct capture_input reading = { .reader = reader,
					 .path = path,
					 .capture.release = release,
					 .why = why };
	int err =
		capture_read(&reading.capture, path, on_sample, &reading, why);

	for (size_t i = 0; i < reading.capture.nr_cgroups; i++) {
		struct gathered *track = reading.capture.cgroup[i]->user;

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
