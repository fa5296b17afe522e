// SPDX-License-Identifier: GPL-2.0-only
/* ifstool record: keep every cgroup's past. */

#include "cmd/command.h"
#include "explain/chronicle.h"

struct record_run {
	struct feed feed;
	struct query query;
	struct history_config history;
	struct metrics_config metrics;
	struct chronicle *chronicle;
};

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	int err = chronicle_sample(((struct record_run *)owner)->chronicle, cg);

	if (cg->delta)
		feed_forget(owner, cg);
	return err;
}

static void on_gone(void *owner, struct feed_cgroup *cg)
{
	chronicle_gone(((struct record_run *)owner)->chronicle, cg);
}

static int on_round(void *owner)
{
	struct record_run *r = owner;

	if (r->feed.rounds == 1)
		feed_announce(&r->feed,
			      phrase("recording to %s", r->history.dir).s);
	return chronicle_round(r->chronicle);
}

static int run_record(void *arg, int argc, char **argv, struct reason *why)
{
	struct record_run *r = arg;
	struct feed *feed = arg;
	bool whole;
	int err;

	r->history.dir = r->history.dir ?: HISTORY_DIR;
	r->query.selection.max_depth = TARGET_ANY_DEPTH;
	feed->query = &r->query;
	feed->why = why;
	err = chronicle_open(&r->chronicle, &r->history, feed, &r->metrics);
	if (err)
		return err;
	err = feed_open(feed) ?: feed_run(feed);
	whole = chronicle_close(r->chronicle);
	if (!err && feed->exhausted)
		msg_warn("the cgroup was removed");
	feed_close(feed);
	return err   ?:
		       (whole && !feed->exhausted ? STATUS_DONE :
						    STATUS_PARTIAL);
}

static const char *opt_step(const char *text, void *field)
{
	const uint64_t *ns = field;

	if (opt_time(text, field) || *ns < 100 * NSEC_PER_MSEC ||
	    *ns > MINUTE_NS)
		return "a time from 100ms to 60s";
	return NULL;
}

#define AT(member) offsetof(struct record_run, member)

static const struct opt options[] = {
	{ 0, "history", "DIR", opt_string, AT(history.dir),
	  "the history's folder (default " HISTORY_DIR ")" },
	OPT_GROUP(query_live_options, AT(query)),
	{ 'i', "interval", "SEC", opt_step, AT(feed.interval_ns),
	  "time between samples (default 1)" },
	{ 'd', "duration", "SEC", opt_time, AT(feed.duration_ns),
	  "stop after this long" },
	OPT_GROUP(chronicle_options, AT(history)),
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static const struct record_run defaults = {
	.feed = { .interval_ns = NSEC_PER_SEC,
		  .sample = on_sample,
		  .round = on_round,
		  .gone = on_gone },
	.history = HISTORY_DEFAULTS,
};

static struct command record = {
	.name = "record",
	.summary =
		"Keep a history of every cgroup, to explain any moment later",
	.details =
		"Without -G, -p or --pod it covers the whole host.\n\n"
		"Examples:\n"
		"  systemctl enable --now ifstool-record\n"
		"  ifstool record --history /srv/ifs --keep 30d --max-size 4G\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(defaults),
	.run = run_record,
};
COMMAND(record);
