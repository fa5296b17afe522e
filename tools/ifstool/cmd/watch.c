// SPDX-License-Identifier: GPL-2.0-only

#include "cmd/command.h"
#include "explain/spike_recorder.h"
#include "feed/feed.h"
#include "source/source.h"

#define MAX_TRIGGERS 8
#define MAX_CGROUPS 64
#define MAX_SAMPLES 10000

struct watch {
	struct feed feed;
	struct query query;
	struct metrics_config metrics;
	struct strings triggers;
	struct spike_plan plan;
	uint64_t count;
	bool record_command;
	struct spike_trigger trigger[MAX_TRIGGERS];
	size_t nr_triggers, nr_polls;
	struct pollfd poll[MAX_CGROUPS * MAX_TRIGGERS];
};

/* What is kept for each cgroup. */
struct watch_target {
	struct spike_recorder spikes;
	struct pollfd *poll; /* one for each trigger; fd -1 where we check it */
};

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	struct watch_target *t = cg->user;
	struct watch *w = owner;
	int err = feed_describe(&t->spikes.containers, cg, true) ?:
			  spike_record(&t->spikes, cg->now);

	for (size_t i = 0; !err && i < w->nr_triggers; i++)
		if (t->poll[i].fd < 0 &&
		    spike_shows(&t->spikes, &w->trigger[i].spec))
			spike_fire(&t->spikes, &w->trigger[i],
				   cg->now->mono_ns);
	return err;
}

/* This saves a capture that is under way. */
static void on_release(void *owner, struct feed_cgroup *cg)
{
	spike_recorder_close(&((struct watch_target *)cg->user)->spikes);
}

static void on_gone(void *owner, struct feed_cgroup *cg)
{
	const struct watch_target *t = cg->user;

	msg_warn("%s was removed", cg->name);
	on_release(owner, cg);
	array_for_each(poll, t->poll, ((struct watch *)owner)->nr_triggers)
		poll->fd = -1;
}

static int add_targets(struct watch *w)
{
	if (sampler_count(w->feed.sampler) > MAX_CGROUPS)
		return reason_set(
			w->feed.why, -E2BIG,
			"more than %d cgroups; watch their parent instead",
			MAX_CGROUPS);
	array_for_each(poll, w->poll, ARRAY_SIZE(w->poll))
		poll->fd = -1;
	for_each_feed_cgroup(cg, &w->feed) {
		*(struct watch_target *)cg->user =
			(struct watch_target){ { &w->plan, cg->name },
					       &w->poll[w->nr_polls] };
		w->nr_polls += w->nr_triggers;
	}
	w->plan.meta = w->feed.meta;
	return source_describe_boot(w->record_command, w->feed.meta);
}

static int arm(struct watch *w, const struct feed_cgroup *cg, size_t index)
{
	struct pollfd *poll = &((struct watch_target *)cg->user)->poll[index];
	const struct spike_trigger *t = &w->trigger[index];
	const struct cat_stat *stat = &cg->live->now.cat[t->spec.cat];
	struct source *src = sampler_source(w->feed.sampler);
	const char *name = category_name(t->spec.cat);
	struct reason *why = w->feed.why;
	int err = -EOPNOTSUPP;

	if (!stat->present)
		return reason_set(
			why, -ENOENT,
			"trigger '%s': source %s does not measure %s: %s",
			t->text, src->ops->name, name,
			src->absent[t->spec.cat] ?: "see 'ifstool doctor'");
	if (!t->spec.window_ns && !stat->has_events)
		return reason_set(
			why, -ENOENT,
			"trigger '%s': source %s has only a total of %s; give a window, as in '%s>100ms/1s'",
			t->text, src->ops->name, name, name);
	if (src->ops->trigger)
		err = src->ops->trigger(src, cg->live->handle, &t->spec, poll,
					why);
	if (err != -EOPNOTSUPP)
		return err;
	*why->text = '\0';
	poll->fd = -1;
	msg_info(
		"the source cannot signal '%s', so it is checked at each sample",
		t->text);
	return 0;
}

/*
 * The first reading comes before the triggers, so that it precedes any spike.
 */
static int on_round(void *owner)
{
	struct watch *w = owner;
	int err = 0;

	w->feed.stop |= w->plan.saved >= (w->count ?: UINT64_MAX);
	if (w->feed.rounds > 1)
		return 0;
	for_each_feed_cgroup(cg, &w->feed)
		for (size_t i = 0; !err && cg->live && i < w->nr_triggers; i++)
			err = arm(w, cg, i);
	err = err ?: spike_folder_open(&w->plan.folder, w->feed.why);
	w->feed.ticker.fds = w->poll;
	w->feed.ticker.nr_fds = w->nr_polls;
	if (!err)
		feed_announce(&w->feed, "watching");
	return err;
}

/* A capture that began, or a cgroup that went, calls for a sample at once. */
static int on_event(void *owner, enum ticker_event event)
{
	struct watch *w = owner;
	struct source *src = sampler_source(w->feed.sampler);
	bool due = event != TICKER_FD;

	for_each_feed_cgroup(cg, &w->feed) {
		struct watch_target *t = cg->user;

		for (size_t i = 0; i < w->nr_triggers; i++) {
			struct pollfd *poll = &t->poll[i];
			int fired =
				poll->fd >= 0 && poll->revents ?
					src->ops->trigger_ack(
						src, cg->live->handle, poll) :
					0;

			if (fired < 0)
				poll->fd = -1;
			if (fired)
				due |= fired < 0 ||
				       spike_fire(&t->spikes, &w->trigger[i],
						  clock_mono_ns());
		}
	}
	return due;
}

static int check_config(struct watch *w, struct reason *why)
{
	const struct spike_plan *plan = &w->plan;
	int err = 0;

	if (!w->triggers.len || w->triggers.len > MAX_TRIGGERS)
		return reason_set(
			why, -EINVAL,
			"give from 1 to %d triggers, such as --trigger 'rundelay>5ms'",
			MAX_TRIGGERS);
	for (; !err && w->nr_triggers < w->triggers.len; w->nr_triggers++) {
		struct spike_trigger *t = &w->trigger[w->nr_triggers];

		t->text = w->triggers.item[w->nr_triggers];
		err = trigger_parse(t->text, &t->spec, why);
	}
	if (!err && !plan->folder.dir)
		return reason_set(why, -EINVAL,
				  "give a folder for the captures with -o DIR");
	if (!err && plan->before_ns / w->feed.interval_ns +
				    plan->after_ns / w->feed.interval_ns >
			    MAX_SAMPLES)
		return reason_set(
			why, -E2BIG,
			"--before and --after make more than %d samples; shorten them, or raise -i",
			MAX_SAMPLES);
	return err;
}

static int run_watch(void *config, int argc, char **argv, struct reason *why)
{
	struct watch *w = config;
	int err = check_config(w, why);

	w->feed.query = &w->query;
	w->feed.why = why;
	w->feed.metrics = &w->metrics;
	err = err ?: feed_open(&w->feed);
	err = err ?: add_targets(w);
	err = err ?: feed_run(&w->feed);
	feed_close(&w->feed);
	if (!err && !w->feed.exhausted && !w->plan.saved && !w->plan.failed)
		msg_info("no trigger fired, so nothing was saved");
	return err   ?:
		       (w->plan.failed || w->feed.exhausted ? STATUS_PARTIAL :
							      STATUS_DONE);
}

#define AT(member) offsetof(struct watch, member)

static const struct opt options[] = {
	OPT_GROUP(query_live_options, AT(query)),
	{ 't', "trigger", "EXPR", opt_strings, AT(triggers),
	  "'rundelay>5ms' for one event, or 'rundelay>200ms/1s' for a total in a window; may be repeated" },
	{ 'o', "output", "DIR", opt_string, AT(plan.folder.dir),
	  "the folder for the captures" },
	{ 0, "before", "SEC", opt_time_or_zero, AT(plan.before_ns),
	  "time to save before a spike (default 30)" },
	{ 0, "after", "SEC", opt_time_or_zero, AT(plan.after_ns),
	  "time to save after it (default 5)" },
	{ 'i', "interval", "SEC", opt_interval, AT(feed.interval_ns),
	  "time between samples (default 250ms)" },
	{ 'd', "duration", "SEC", opt_time, AT(feed.duration_ns),
	  "stop after this long" },
	{ 'n', "count", "N", opt_count, AT(count), "stop after N captures" },
	{ 0, "max-disk", "SIZE", opt_size, AT(plan.folder.max_bytes),
	  "remove the oldest captures in DIR beyond this size (default 256M)" },
	{ 'z', "gzip", NULL, opt_flag, AT(plan.folder.gzip),
	  "compress the captures" },
	{ 0, "record-command", NULL, opt_flag, AT(record_command),
	  DESCRIBE_SHOW_HELP },
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static const struct watch defaults = {
	.plan = { 30 * NSEC_PER_SEC,
		  5 * NSEC_PER_SEC,
		  { .max_bytes = 256 << 20 } },
	.feed = {
		.flags = SOURCE_CULPRITS | SOURCE_TRIGGERS | SOURCE_DETAILS,
		.interval_ns = 250 * NSEC_PER_MSEC,
		.user_size = sizeof(struct watch_target),
		.sample = on_sample,
		.round = on_round,
		.wake = on_event,
		.gone = on_gone,
		.release = on_release,
	},
};

static struct command watch_command = {
	.name = "watch",
	.summary = "Wait for spikes, and save the time around each",
	.usage = "-G CGROUP --trigger EXPR -o DIR [OPTION]...",
	.details =
		"The path of each capture goes to stdout; give it to 'ifstool explain'.\n\n"
		"Example:\n"
		"  ifstool watch -G shop/checkout --trigger 'rundelay>5ms' -o spikes\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(struct watch),
	.run = run_watch,
};
COMMAND(watch_command);
