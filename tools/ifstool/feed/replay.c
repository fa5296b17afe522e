// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives a capture what a live feed has: rounds, each cgroup's own time, removals
 * and a pace. A round is over when one of its cgroups comes again.
 */

#include "feed/feed.h"

struct held_sample {
	bool in_round, has_delta;
	struct snapshot delta, own;
};

void replay_free(struct held_sample *held)
{
	if (held) {
		snapshot_free(&held->delta);
		snapshot_free(&held->own);
	}
	free(held);
}

static bool has_delta(const struct feed_cgroup *cg)
{
	return cg->held && cg->held->has_delta;
}

/* What a child is ahead of its parent is not carried to the next round. */
static int divide(struct feed *feed)
{
	struct snapshot owed = {};
	int err = 0;

	for_each_feed_cgroup(cg, feed) {
		struct feed_cgroup *parent = cg;

		do {
			parent = name_map_above(&feed->chosen, parent->name);
		} while (parent && !has_delta(parent));
		if (err || !parent || !has_delta(cg) || !feed->capture.native)
			continue;
		remainder_take_totals(&parent->held->own, &cg->held->delta,
				      &owed);
		err = remainder_take_detail(&parent->held->own, parent->name,
					    &cg->held->delta, &owed);
	}
	snapshot_free(&owed);
	return err;
}

static int on_event(void *ctx, enum ticker_event event)
{
	struct feed *feed = ctx;
	int due = feed->wake(feed, event);

	feed->stop |= feed->ticker.ending;
	return due < 0 ? due : feed->stop || (due && !feed->exhausted);
}

/* The first interval shows at once. */
static int keep_pace(struct feed *feed)
{
	int result = 0;

	if (feed->interval_ns && !feed->ticker.open)
		return ticker_open(&feed->ticker, feed->interval_ns, 0,
				   feed->why);
	if (feed->interval_ns && feed->rounds > 1)
		result = ticker_run(&feed->ticker, on_event, feed, feed->why);
	return result < 0 ? result : feed->stop;
}

static int deliver(struct feed *feed, struct feed_cgroup *cg, bool delta)
{
	cg->delta = delta ? &cg->held->delta : NULL;
	cg->own = delta ? &cg->held->own : NULL;
	if (delta)
		snapshot_settle(&cg->held->own);
	return feed_deliver(feed, cg);
}

/* @coming has a sample in the next round, so it stays. */
static int end_round(struct feed *feed, const struct feed_cgroup *coming)
{
	struct feed_cgroup *next;
	bool shown = !feed->rounds;
	int err = divide(feed);

	for_each_feed_cgroup(cg, feed)
		shown |= has_delta(cg);
	err = err || !shown ? err : keep_pace(feed);
	feed->rounds += shown;
	for (struct feed_cgroup *cg = TAILQ_FIRST(&feed->cgroups); cg && !err;
	     cg = next) {
		next = TAILQ_NEXT(cg, link);
		if (!cg->held)
			continue;
		err = shown && !cg->samples ? deliver(feed, cg, false) : 0;
		if (!err && has_delta(cg))
			err = deliver(feed, cg, true);
		cg->held->in_round = false;
		cg->held->has_delta = false;
		cg->gone = cg->recorded->gone && cg != coming;
		if (cg->gone)
			feed_remove(feed, cg);
	}
	return (err || !shown ? err : feed->round(feed)) ?: feed->stop;
}

int replay_hold(struct feed *feed, struct feed_cgroup *cg,
		const struct snapshot *delta)
{
	int err = cg->held && cg->held->in_round ? end_round(feed, cg) : 0;

	cg->held = cg->held ?: calloc(1, sizeof(*cg->held));
	if (err || !cg->held)
		return err ?: -ENOMEM;
	cg->held->in_round = true;
	cg->held->has_delta = delta;
	if (!delta)
		return 0;
	return snapshot_copy(&cg->held->delta, delta) ?:
		       snapshot_copy(&cg->held->own, delta);
}

int replay_finish(struct feed *feed)
{
	int err = end_round(feed, NULL);

	feed->exhausted = true;
	return err ?: keep_pace(feed);
}
