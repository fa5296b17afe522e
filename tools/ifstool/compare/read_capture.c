// SPDX-License-Identifier: GPL-2.0-only
#include "compare/load.h"

#include "cgroup/path.h"
#include "util/parse.h"

/* Before a culprit's path, it keeps a pod or service from being rolled up. */
#define WORKLOAD "workload:"

struct capture_input {
	struct feed feed;
	const struct run_reader *reader;
};

/* What is gathered for one cgroup. */
struct gathered {
	struct timeline *tl;
	enum run_detail detail;
	struct evidence evidence;
	uint64_t lost_events, last_mono_ns;
};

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
	int err = blame(s, TIMELINE_OTHER, blame_of(&delta->cat[cat]).other_ns);

	for (size_t i = 0; !err && i < delta->culprits.len; i++) {
		const struct culprit *culprit = &delta->culprits.item[i];

		if (culprit->cat != cat || !culprit->ns)
			continue;
		err = blame(s, culprit_name(culprit, NAME_IN_REPORT, NULL).s,
			    culprit->ns);
	}
	return err;
}

static struct phrase taker_name(const struct culprit *c)
{
	size_t workload;

	if (c->kind == CULPRIT_SELF || c->kind == CULPRIT_LIMIT)
		return phrase(c->kind == CULPRIT_SELF ? TIMELINE_ITSELF :
							TIMELINE_LIMITS);
	if (c->kind != CULPRIT_CGROUP || *c->name != '/')
		return culprit_name(c, NAME_IN_PROSE, NULL);
	workload = cgroup_path_workload(c->name);
	return workload ? phrase(WORKLOAD "%.*s", (int)workload, c->name) :
			  phrase("%s", c->name);
}

/* Who took the parts of @sum, all together. */
static int record_takers(struct series *sum, const struct snapshot *delta)
{
	const struct cat_stat *throttle = &delta->cat[CAT_THROTTLE];
	int err = 0;

	/* Nothing but a limit throttles. */
	if (!throttle->blamed && throttle->total_ns)
		err = blame(sum, TIMELINE_LIMITS, throttle->total_ns);
	for_each_category(cat)
		if (!err && delta->cat[cat].blamed &&
		    category_is(cat, sum->sum_of))
			err = blame(sum, TIMELINE_OTHER,
				    blame_of(&delta->cat[cat]).other_ns);
	for_each_culprit(c, &delta->culprits)
		if (!err && c->ns && delta->cat[c->cat].blamed &&
		    category_is(c->cat, sum->sum_of))
			err = blame(sum, taker_name(c).s, c->ns);
	return err;
}

static int record_category(struct gathered *g, const struct snapshot *delta,
			   int cat)
{
	struct series *s =
		timeline_series(g->tl, category_name(cat), SERIES_LATENCY);
	const struct cat_stat *stat = &delta->cat[cat];
	int err = 0;

	if (!s)
		return -errno;
	s->about = categories[cat].help;
	s->part_of = categories[cat].flags & CATEGORY_LOST;
	s->at_least |= snapshot_at_least(delta, cat);
	series_add_time(s, stat->total_ns);
	for_each_culprit(c, &delta->culprits)
		if (g->detail == RUN_TIMES && c->cat == cat &&
		    !culprit_is_foreign(c))
			s->own_doing_ns += c->ns;
	if (g->detail != RUN_FULL)
		return 0;
	s->has_events |= stat->has_events;
	for (size_t i = 0; !err && i < stat->hist.len; i++) {
		const struct bucket *b = &stat->hist.bucket[i];

		err = series_add_events(s, b->low_ns, b->high_ns, b->count);
	}
	if (!err && delta->cat[cat].blamed)
		err = record_culprits(s, delta, cat);
	return err;
}

static int record_sum(struct timeline *tl, const struct snapshot *delta,
		      const char *name, unsigned int parts,
		      const char *blamed_sum)
{
	struct series *s;
	uint64_t ns;

	if (!snapshot_sum(delta, parts, &ns))
		return 0;
	s = timeline_series(tl, name, SERIES_LATENCY);
	if (!s)
		return -errno;
	s->sum_of = parts;
	s->at_least |= snapshot_sum_at_least(delta, parts);
	series_add_time(s, ns);
	return blamed_sum && !strcmp(blamed_sum, name) ?
		       record_takers(s, delta) :
		       0;
}

static int record_level(struct timeline *tl, int id, const char *suffix,
			const char *unit, double level)
{
	struct series *s;

	if (!isfinite(level))
		return 0;
	s = timeline_series(
		tl, phrase(EXTRA_INTP ".%s%s", metric_info[id].name, suffix).s,
		SERIES_GAUGE);
	if (!s)
		return -errno;
	s->unit = unit;
	series_add_level(s, level);
	return 0;
}

/* The percentage, or where there is none the value in its own unit. */
static int record_metric(struct timeline *tl, int id,
			 const struct metric_value *v)
{
	static const char *const units[2][2] = {
		{ "% (host)", "% (host, degraded)" },
		{ "%", "% (degraded)" },
	};
	const char *unit = units[v->of_target][v->degraded];
	int err = record_level(tl, id, "", unit, v->percent);

	if (!err && isnan(v->percent))
		err = record_level(tl, id,
				   v->of_target ? ".value" : ".host_value",
				   metric_info[id].unit, v->value);
	return err ?: record_level(tl, id, ".own", "B/s", v->own_bytes_per_s);
}

static int record_count(struct timeline *tl, const struct extra *e)
{
	const char *part = text_after(e->name, IRQ_EXTRA_SOURCE) ?: e->name;
	bool total = !strcmp(e->name, IRQ_EXTRA_TOTAL);
	struct phrase name =
		phrase("%s%s%s", e->group, total ? "" : ".", total ? "" : part);
	struct series *s;

	if (!total && !timeline_takes_detail(tl, name.s))
		return 0;
	s = timeline_series(tl, name.s, SERIES_COUNT);
	if (!s)
		return -errno;
	s->is_detail = !total;
	series_add_count(s, e->count);
	return 0;
}

static int record_extras(struct timeline *tl, const struct snapshot *delta)
{
	struct metric_value values[METRIC_NR];
	int err = 0;

	if (!delta->nr_extras)
		return 0;
	metric_load(delta, values);
	for (int id = 0; id < METRIC_NR && !err; id++)
		err = record_metric(tl, id, &values[id]);
	for (size_t i = 0; i < delta->nr_extras && !err; i++) {
		const struct extra *e = &delta->extra[i];

		if (!e->gauge && (!strcmp(e->group, EXTRA_INTERRUPTS) ||
				  !strcmp(e->group, EXTRA_SOFTIRQS)))
			err = record_count(tl, e);
	}
	return err;
}

static int record_step(struct gathered *g, const struct snapshot *delta,
		       const char *blamed_sum)
{
	struct timeline *tl = g->tl;
	uint64_t stalled_ns;
	int err;

	if (!tl->nr_steps)
		tl->start_ns = delta->wall_ns - (int64_t)delta->span_ns;
	else if (delta->mono_ns > g->last_mono_ns + delta->span_ns)
		timeline_skip(tl,
			      delta->mono_ns - g->last_mono_ns - delta->span_ns,
			      delta->span_ns);
	g->last_mono_ns = delta->mono_ns;
	timeline_step(tl, tl->duration_ns, tl->duration_ns + delta->span_ns);
	tl->resets += delta->resets;
	tl->cpu_ns += delta->has_cpu ? delta->cpu_ns : 0;
	g->lost_events += snapshot_missed(delta);
	err = record_sum(tl, delta, TIMELINE_STOLEN, CATEGORY_STOLEN,
			 blamed_sum);
	if (!err && snapshot_sum(delta, CATEGORY_STALL, &stalled_ns))
		err = record_sum(tl, delta, TIMELINE_LOST, CATEGORY_LOST,
				 blamed_sum);
	for_each_category(cat)
		if (!err && delta->cat[cat].present)
			err = record_category(g, delta, cat);
	return err || g->detail != RUN_FULL ? err : record_extras(tl, delta);
}

static int start_gathering(const struct capture_input *reading,
			   struct feed_cgroup *cg)
{
	const struct run_reader *reader = reading->reader;
	struct gathered *g = cg->user;
	size_t columns = 0;
	int detail = reader->want(reader->ctx, cg->name, &columns);

	if (detail <= RUN_SKIP)
		return detail;
	g->detail = detail;
	cg->pinned = detail != RUN_TIMES;
	evidence_begin(&g->evidence, cg->name, reading->feed.meta);
	g->tl = timeline_new(cg->name, columns);
	return g->tl ? 0 : -ENOMEM;
}

static void on_release(void *owner, struct feed_cgroup *cg)
{
	struct gathered *g = cg->user;

	timeline_free(g->tl);
	evidence_free(&g->evidence);
}

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	struct capture_input *reading = owner;
	const struct snapshot *delta = cg->delta;
	struct gathered *g = cg->user;
	int err;

	if (!delta)
		return start_gathering(reading, cg);
	if (!g->tl)
		return 0;
	if (!g->tl->nr_steps)
		g->tl->origin_ns = sub_or_zero(
			delta->mono_ns - delta->span_ns,
			reading->feed.capture.cgroup[0]->first_mono_ns);
	err = record_step(g, delta, reading->reader->blamed_sum);
	if (!err && g->tl->max_columns)
		err = evidence_add(&g->evidence, delta, cg->offset_ns);
	if (err == -E2BIG)
		reason_set(
			reading->feed.why, err,
			"%s: %s has too many series or buckets: the limits are %d, and %d in one series",
			reading->feed.query->capture, cg->name,
			TIMELINE_MAX_SERIES, TIMELINE_MAX_ROWS);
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
	const char *cgroup = text_after(item->key, META_CONTAINER);
	uint64_t number = 0;

	if (cgroup)
		return strcmp(cgroup_name(cgroup), tl->subject) ?
			       0 :
			       timeline_set(tl, "container", item->value,
					    false);
	if (text_after(item->key, META_SETTING) || *meta_caveat(item).s)
		return 0;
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
	if (meta_get(&capture->meta, META_UNRECORDED)) {
		tl->flaw = "has gaps";
		tl->sound = !capture->cut;
	} else if (capture->cut || (meta_get(&capture->meta, "command") &&
				    !meta_get(&capture->meta, "exit_status"))) {
		tl->flaw = "was cut short";
	} else if (!tl->flaw && stopped && (!removed || cg->gone)) {
		tl->flaw = removed ? "was cut short by its cgroup's removal" :
				     "was cut short by a signal";
		tl->sound = true;
	}
}

/* A container's name may come long after its first sample. */
static int name_culprits(struct timeline *tl, const struct meta *meta)
{
	array_for_each(at, tl->series, tl->nr_series) {
		struct series *s = *at;
		const char *path = text_after(s->name, WORKLOAD) ?: s->name;

		if (!s->parent || *path != '/')
			continue;
		s->title = strdup(cgroup_title(meta, cgroup_name(path)).s);
		if (!s->title)
			return -ENOMEM;
	}
	return 0;
}

static int hand_over(const struct capture_input *reading,
		     const struct feed_cgroup *cg)
{
	struct gathered *g = cg->user;
	const struct capture *capture = &reading->feed.capture;
	const struct run_reader *reader = reading->reader;
	struct timeline *tl = g->tl;
	const struct run_facts facts = { &capture->meta,
					 tl->max_columns ? &g->evidence : NULL,
					 g->lost_events };
	int err = timeline_pool_sums(tl)       ?:
			  timeline_roll_up(tl) ?:
						 name_culprits(tl, facts.meta);

	tl->has_clock = true;
	tl->has_date = !capture->undated;
	for (size_t i = 0;
	     !err && g->detail != RUN_TIMES && i < capture->meta.len; i++)
		err = record_meta(tl, &capture->meta.item[i],
				  range_is_whole(&capture->range));
	note_ending(tl, capture, cg->recorded);
	if (err)
		return err;
	g->tl = NULL;
	return reader->take(reader->ctx, tl, &facts);
}

int run_read(struct run_reader *reader, const char *path, struct reason *why)
{
	struct query query = *reader->query;
	struct capture_input reading = {
		{ &query, why, .user_size = sizeof(struct gathered),
		  .sample = on_sample, .release = on_release },
		reader
	};
	struct feed *feed = &reading.feed;
	int err;

	query.capture = path;
	query.range.to_excluded = true;
	err = feed_open(feed) ?: feed_run(feed);
	for_each_feed_cgroup(cg, feed)
		if (!err && ((struct gathered *)cg->user)->tl)
			err = hand_over(&reading, cg);
	array_for_each(item, feed->meta->item, feed->meta->len)
		if (!err && reader->note && *meta_caveat(item).s)
			reader->note(reader->ctx, meta_caveat(item).s);
	reader->folded =
		selection_count(&query.selection) ? 0 : feed->capture.folded;
	feed_close(feed);
	return err;
}
