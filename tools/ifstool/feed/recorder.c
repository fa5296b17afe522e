// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "feed/live.h"
#include "feed/recorder.h"
#include "cgroup/path.h"
#include "source/describe.h"

struct recorder {
	struct recorder_config config;
	struct sampler *sampler;
	struct capture_writer *writer;
	struct snapshot sum;
	uint64_t round_span_ns;
	struct metrics_config metrics;
	bool described; /* the metrics that are missing, and why */
	struct meta containers; /* the names written so far */
	bool announced_old;
};

/* What we keep for a cgroup that the user named. */
struct named {
	bool nested; /* within another named one, which already counts it */
	struct metrics *metrics; /* or NULL */
};

static int on_reading(void *ctx, struct watched *cg, struct snapshot *reading)
{
	const struct named *named = cg->user;
	struct recorder *rec = ctx;
	struct meta notes = {};
	int err;

	if (!named || !named->metrics)
		return 0;
	err = metrics_sample(named->metrics, reading);
	if (err || rec->described)
		return err;
	rec->described = true;
	err = metrics_describe(named->metrics, &notes);
	err = err ?: capture_write_meta(rec->writer, &notes);
	meta_free(&notes);
	return err;
}

/* A runtime forgets a container's name when it goes, so the capture keeps it. */
static int name_containers(struct recorder *rec, const struct watched *cg,
			   const struct snapshot *delta)
{
	struct meta *all = &rec->containers;
	size_t known = all->len;
	int err = live_name_containers(all, cg, delta);

	if (err || all->len == known)
		return err;
	return capture_write_meta(rec->writer,
				  &(struct meta){ all->item + known,
						  all->len - known });
}

static int on_sample(void *ctx, struct watched *cg,
		     const struct snapshot *before,
		     const struct snapshot *delta)
{
	const struct named *named = cg->user;
	struct recorder *rec = ctx;
	int err = capture_write(rec->writer, cg->name, &cg->now, before);

	if (err || !delta || !named)
		return err;
	err = name_containers(rec, cg, delta);
	if (err || named->nested)
		return err;
	rec->round_span_ns = max_u64(rec->round_span_ns, delta->span_ns);
	return snapshot_add(&rec->sum, delta);
}

static void on_drop(void *ctx, struct watched *cg, bool gone)
{
	struct named *named = cg->user;
	struct recorder *rec = ctx;

	if (named)
		metrics_close(named->metrics);
	if (gone && cg->samples)
		capture_write_gone(rec->writer, cg->name);
	free(named);
}

static bool is_nested(const struct sampler *sampler, size_t index)
{
	const char *name = sampler_get(sampler, index)->name;

	for (size_t i = 0; i < index; i++)
		if (cgroup_path_below(name, sampler_get(sampler, i)->name))
			return true;
	return false;
}

static int open_named(struct recorder *rec, struct reason *why)
{
	int err = 0;

	if (rec->config.metrics)
		rec->metrics = *rec->config.metrics;
	rec->metrics.source = sampler_source(rec->sampler)->ops->name;
	for (size_t i = 0; !err && i < sampler_count(rec->sampler); i++) {
		struct watched *cg = sampler_get(rec->sampler, i);
		struct named *named;

		if (!cg->selected)
			continue;
		named = calloc(1, sizeof(*named));
		if (!named)
			return reason_set(why, -ENOMEM, "out of memory");
		named->nested = is_nested(rec->sampler, i);
		cg->user = named;
		if (rec->config.metrics)
			err = metrics_open(&named->metrics, &rec->metrics,
					   cg->target, why);
	}
	return err;
}

static int open_output(struct recorder *rec, struct reason *why)
{
	const struct recorder_config *config = &rec->config;
	struct meta meta = {};
	int err = live_describe(rec->sampler, config->interval_ns, &meta);

	err = err ?: source_describe_boot(config->record_command, &meta);
	if (!err && config->meta)
		err = meta_copy(&meta, config->meta);
	if (err)
		reason_set(why, err, "out of memory");
	else
		err = capture_create(&rec->writer, config->output, &meta,
				     config->selection.recursive, why);
	meta_free(&meta);
	return err;
}

static void announce(const struct source *src)
{
	msg_info("source: %s%s%s", src->ops->name, src->ops->note ? "; " : "",
		 src->ops->note ?: "");
	if (src->no_culprits)
		msg_info("no culprits: %s", src->no_culprits);
}

struct recorder *recorder_open(const struct recorder_config *config)
{
	struct recorder *rec = calloc(1, sizeof(*rec));
	struct sampler_hooks hooks = { on_sample, on_reading, on_drop, rec };
	struct reason why = { "out of memory" };
	int err = -ENOMEM;

	if (rec) {
		rec->config = *config;
		err = sampler_open(&rec->sampler, &config->selection,
				   config->no_culprits ? 0 : SOURCE_CULPRITS,
				   &hooks, &why);
		err = err ?: open_named(rec, &why);
		err = err ?: open_output(rec, &why);
	}
	if (err) {
		msg_error("%s", why.text);
		recorder_close(rec, NULL);
		return NULL;
	}
	if (!config->quiet)
		announce(sampler_source(rec->sampler));
	return rec;
}

static void announce_old(struct recorder *rec)
{
	const struct output *out = capture_output(rec->writer);

	if (out->kept && !rec->announced_old && !rec->config.quiet)
		msg_info("kept the earlier %s as %s" OUTPUT_OLD, out->path.s,
			 out->path.s);
	rec->announced_old = out->kept;
}

/* Cgroups are measured side by side, so their spans do not add up. */
static void set_span(struct snapshot *sum, uint64_t span_ns)
{
	sum->span_ns = span_ns;
	for_each_category(cat)
		sum->cat[cat].span_ns = min_u64(sum->cat[cat].span_ns, span_ns);
}

int recorder_sample(struct recorder *rec)
{
	uint64_t span_ns = rec->sum.span_ns;
	struct reason why;
	int err;

	rec->round_span_ns = 0;
	err = sampler_round(rec->sampler, &why);
	set_span(&rec->sum, span_ns + rec->round_span_ns);
	if (capture_flush(rec->writer))
		return -EIO;
	announce_old(rec);
	if (err && err != -ENODEV)
		msg_error("%s", why.text);
	return err;
}

const struct snapshot *recorder_sum(const struct recorder *rec)
{
	return &rec->sum;
}

struct sampler *recorder_sampler(struct recorder *rec)
{
	return rec->sampler;
}

int recorder_close(struct recorder *rec, const struct meta *closing)
{
	struct reason why;
	int err;

	if (!rec)
		return 0;
	sampler_close(rec->sampler);
	if (rec->writer && closing) {
		capture_write_meta(rec->writer, closing);
		capture_write_end(rec->writer);
	}
	err = capture_close(rec->writer, &why);
	if (err)
		msg_error("%s", why.text);
	snapshot_free(&rec->sum);
	meta_free(&rec->containers);
	free(rec);
	return err;
}
