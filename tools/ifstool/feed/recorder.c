// SPDX-License-Identifier: GPL-2.0-only

#include "feed/feed.h"

/* Notes on the metrics, and containers' names, come as the run goes on. */
static int write_new_facts(struct recorder *rec)
{
	const struct meta *all = rec->feed.meta;
	const struct meta fresh = { all->item + rec->facts_written,
				    all->len - rec->facts_written };

	rec->facts_written = all->len;
	return all->err || !fresh.len ? all->err :
					capture_write_meta(rec->writer, &fresh);
}

/* A named cgroup within another is already counted by that one. */
static bool is_nested(const struct feed_cgroup *cg)
{
	for (const struct target *t = cg->live->target->parent; t;
	     t = t->parent)
		if (!t->depth)
			return true;
	return false;
}

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	struct recorder *rec = owner;
	int err = rec->facts_written ? 0 : write_new_facts(rec);

	err = err ?: capture_write(rec->writer, cg->name, cg->now, cg->before);
	/*
	 * A runtime forgets a container's name when it goes, so the capture
	 * keeps it.
	 */
	err = err ?: feed_describe(rec->feed.meta, cg, cg->named);
	err = err ?: write_new_facts(rec);
	if (err || !cg->delta || !cg->named || is_nested(cg))
		return err;
	rec->round_span_ns = max_u64(rec->round_span_ns, cg->delta->span_ns);
	return snapshot_add(&rec->sum, cg->delta);
}

static void on_gone(void *owner, struct feed_cgroup *cg)
{
	if (cg->samples)
		capture_write_gone(((struct recorder *)owner)->writer,
				   cg->name);
}

static void announce_old(struct recorder *rec)
{
	const struct output *out = capture_output(rec->writer);

	if (out->kept && !rec->announced_old && !rec->quiet)
		msg_info("kept the earlier %s as %s" OUTPUT_OLD, out->path.s,
			 out->path.s);
	rec->announced_old = out->kept;
}

static int on_round(void *owner)
{
	struct recorder *rec = owner;

	/* Cgroups are measured side by side, so their spans do not add up. */
	rec->span_ns += rec->round_span_ns;
	rec->round_span_ns = 0;
	rec->sum.span_ns = rec->span_ns;
	array_for_each(stat, rec->sum.cat, nr_categories)
		stat->span_ns = min_u64(stat->span_ns, rec->span_ns);
	if (capture_flush(rec->writer))
		return -EIO;
	announce_old(rec);
	return rec->round(owner);
}

static void announce(const struct source *src)
{
	msg_info("source: %s%s%s", src->ops->name, src->ops->note ? "; " : "",
		 src->ops->note ?: "");
	if (src->no_culprits)
		msg_info("no culprits: %s", src->no_culprits);
}

int recorder_open(struct recorder *rec)
{
	struct feed *feed = &rec->feed;
	int err;

	feed->sample = on_sample;
	feed->gone = on_gone;
	feed->round = on_round;
	err = feed_open(feed) ?:
		      source_describe_boot(rec->record_command, feed->meta);
	err = err   ?:
		      capture_create(&rec->writer, rec->output, NULL,
				     feed->query->selection.max_depth,
				     feed->why);
	if (!err && !rec->quiet)
		announce(sampler_source(feed->sampler));
	return err;
}

/* Signals stay blocked until the capture is closed. */
int recorder_close(struct recorder *rec, const struct meta *closing)
{
	int err;

	if (closing) {
		capture_write_meta(rec->writer, closing);
		capture_write_end(rec->writer);
	}
	err = capture_close(rec->writer, rec->feed.why);
	feed_close(&rec->feed);
	snapshot_free(&rec->sum);
	return err;
}
