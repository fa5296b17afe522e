// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "explain/spike_recorder.h"
#include "feed/live.h"
#include "source/describe.h"
#include "intp/metrics.h"
#include "source/trigger.h"
#include "util/clock.h"
#include "util/ticker.h"

#define MAX_TRIGGERS 8
#define MAX_CGROUPS 64
#define MAX_SAMPLES 10000

struct watch_config {
	struct selection selection;
	struct metrics_config metrics;
	struct strings triggers;
	struct spike_plan plan;
	uint64_t interval_ns, duration_ns, count;
	bool record_command;
};

struct watch_target {
	struct watched *cg; /* NULL once it is gone */
	struct spike_recorder spikes;
	struct metrics *metrics;
	struct pollfd *poll; /* one for each trigger; fd -1 where we check it */
};

struct watch {
	struct watch_config *config;
	struct sampler *sampler;
	struct spike_trigger trigger[MAX_TRIGGERS];
	size_t nr_triggers, nr_subjects;
	struct watch_target subject[MAX_CGROUPS];
	struct pollfd poll[MAX_CGROUPS * MAX_TRIGGERS];
};

static int on_extend(void *ctx, struct watched *cg, struct snapshot *reading)
{
	const struct watch_target *s = cg->user;

	return metrics_sample(s->metrics, reading);
}

static int on_sample(void *ctx, struct watched *cg,
		     const struct snapshot *before,
		     const struct snapshot *delta)
{
	struct watch_target *s = cg->user;
	struct watch *w = ctx;
	int err =
		delta ? live_name_containers(&s->spikes.containers, cg, delta) :
			metrics_describe(s->metrics, &w->config->plan.meta);

	err = err ?: spike_record(&s->spikes, &cg->now);
	for (size_t i = 0; !err && i < w->nr_triggers; i++)
		if (s->poll[i].fd < 0 &&
		    spike_shows(&s->spikes, &w->trigger[i].spec))
			spike_fire(&s->spikes, &w->trigger[i], cg->now.mono_ns);
	return err;
}

static void on_drop(void *ctx, struct watched *cg, bool gone)
{
	struct watch_target *s = cg->user;
	struct watch *w = ctx;

	if (!s)
		return;
	if (gone)
		msg_warn("%s was removed", cg->name);
	spike_recorder_close(&s->spikes);
	metrics_close(s->metrics);
	for (size_t i = 0; i < w->nr_triggers; i++)
		s->poll[i].fd = -1;
	s->cg = NULL;
}

static int add_subjects(struct watch *w, struct reason *why)
{
	int err = 0;

	if (sampler_count(w->sampler) > MAX_CGROUPS)
		return reason_set(
			why, -E2BIG,
			"more than %d cgroups; watch their parent instead",
			MAX_CGROUPS);
	for (size_t i = 0; i < ARRAY_SIZE(w->poll); i++)
		w->poll[i].fd = -1;
	while (!err && w->nr_subjects < sampler_count(w->sampler)) {
		struct watch_target *s = &w->subject[w->nr_subjects];

		s->cg = sampler_get(w->sampler, w->nr_subjects);
		s->cg->user = s;
		s->spikes = (struct spike_recorder){ &w->config->plan,
						     s->cg->name };
		s->poll = &w->poll[w->nr_subjects++ * w->nr_triggers];
		err = metrics_open(&s->metrics, &w->config->metrics,
				   s->cg->target, why);
	}
	return err;
}

static int arm(struct watch *w, struct watch_target *s, size_t index,
	       struct reason *why)
{
	const struct spike_trigger *t = &w->trigger[index];
	const struct cat_stat *stat = &s->cg->now.cat[t->spec.cat];
	struct source *src = sampler_source(w->sampler);
	const char *name = category_name(t->spec.cat);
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
		err = src->ops->trigger(src, s->cg->handle, &t->spec,
					&s->poll[index], why);
	if (err != -EOPNOTSUPP)
		return err;
	s->poll[index].fd = -1;
	msg_info(
		"the source cannot signal '%s', so it is checked at each sample",
		t->text);
	return 0;
}

/* The first reading comes before the triggers, so that it precedes any spike. */
static int start(struct watch *w, struct reason *why)
{
	struct watch_config *config = w->config;
	int err = live_describe(w->sampler, config->interval_ns,
				&config->plan.meta);

	err = err   ?:
		      source_describe_boot(config->record_command,
					   &config->plan.meta);
	err = err ?: add_subjects(w, why);
	err = err ?: sampler_round(w->sampler, why);
	for (size_t i = 0; !err && i < w->nr_subjects * w->nr_triggers; i++)
		if (w->subject[i / w->nr_triggers].cg)
			err = arm(w, &w->subject[i / w->nr_triggers],
				  i % w->nr_triggers, why);
	return err ?: spike_folder_open(&config->plan.folder, why);
}

/* Returns whether a capture began or a cgroup went: both call for a sample. */
static bool acknowledge(struct watch *w)
{
	struct source *src = sampler_source(w->sampler);
	bool urgent = false;

	for (size_t i = 0; i < w->nr_subjects * w->nr_triggers; i++) {
		struct watch_target *s = &w->subject[i / w->nr_triggers];
		int fired;

		if (w->poll[i].fd < 0 || !w->poll[i].revents)
			continue;
		fired = src->ops->trigger_ack(src, s->cg->handle, &w->poll[i]);
		if (fired < 0)
			w->poll[i].fd = -1;
		if (fired)
			urgent |= fired < 0 ||
				  spike_fire(&s->spikes,
					     &w->trigger[i % w->nr_triggers],
					     clock_mono_ns());
	}
	return urgent;
}

static int follow(struct watch *w, struct ticker *ticker)
{
	const struct watch_config *config = w->config;
	int err = 0, event = TICKER_TICK;

	while (!err && (event == TICKER_TICK || event == TICKER_FD) &&
	       config->plan.saved < (config->count ?: UINT64_MAX)) {
		event = ticker_wait(ticker, w->poll,
				    w->nr_subjects * w->nr_triggers);
		if (event < 0)
			msg_error("cannot wait for a trigger: %s",
				  strerror(-event));
		else if (acknowledge(w) || event != TICKER_FD)
			err = live_round(w->sampler);
	}
	return event < 0 ? event : err;
}

static int check_config(struct watch *w, struct reason *why)
{
	const struct watch_config *config = w->config;
	const struct spike_plan *plan = &config->plan;
	int err = 0;

	if (!config->triggers.len || config->triggers.len > MAX_TRIGGERS)
		return reason_set(
			why, -EINVAL,
			"give from 1 to %d triggers, such as --trigger 'rundelay>5ms'",
			MAX_TRIGGERS);
	for (; !err && w->nr_triggers < config->triggers.len;
	     w->nr_triggers++) {
		struct spike_trigger *t = &w->trigger[w->nr_triggers];

		t->text = config->triggers.item[w->nr_triggers];
		err = trigger_parse(t->text, &t->spec, why);
	}
	if (!err && !plan->folder.dir)
		return reason_set(why, -EINVAL,
				  "give a folder for the captures with -o DIR");
	if (!err && plan->before_ns / config->interval_ns +
				    plan->after_ns / config->interval_ns >
			    MAX_SAMPLES)
		return reason_set(
			why, -E2BIG,
			"--before and --after make more than %d samples; shorten them, or raise -i",
			MAX_SAMPLES);
	return err;
}

static int watch_until_done(struct watch *w)
{
	struct reason why = { "out of memory" };
	struct ticker ticker;
	int err = start(w, &why);

	err = err   ?:
		      ticker_open(&ticker, w->config->interval_ns,
				  w->config->duration_ns);
	if (err) {
		msg_error("%s", why.text);
		sampler_close(w->sampler);
		return -EINVAL;
	}
	live_announce(w->sampler, "watching");
	err = follow(w, &ticker);
	/* This saves what is under way, so signals stay blocked until it ends. */
	sampler_close(w->sampler);
	ticker_close(&ticker);
	return err;
}

static int run_watch(void *config, int argc, char **argv)
{
	struct watch w = { config };
	const struct sampler_hooks hooks = { on_sample, on_extend, on_drop,
					     &w };
	struct spike_plan *plan = &w.config->plan;
	struct reason why;
	int err;

	if (check_config(&w, &why)) {
		msg_error("%s", why.text);
		return STATUS_ERROR;
	}
	w.sampler = live_open(&w.config->selection, SOURCE_TRIGGERS, &hooks);
	if (!w.sampler)
		return STATUS_ERROR;
	err = watch_until_done(&w);
	meta_free(&plan->meta);
	if (!err && !plan->saved && !plan->failed)
		msg_info("no trigger fired, so nothing was saved");
	return !err && plan->failed ? STATUS_PARTIAL : live_status(err);
}

#define AT(member) offsetof(struct watch_config, member)

static const struct opt options[] = {
	OPT_GROUP(selection_options, AT(selection)),
	{ 't', "trigger", "EXPR", opt_strings, AT(triggers),
	  "'rundelay>5ms' for one event, or 'rundelay>200ms/1s' for a total in a window; may be repeated" },
	{ 'o', "output", "DIR", opt_string, AT(plan.folder.dir),
	  "the folder for the captures" },
	{ 0, "before", "SEC", opt_time_or_zero, AT(plan.before_ns),
	  "time to save before a spike (default 30)" },
	{ 0, "after", "SEC", opt_time_or_zero, AT(plan.after_ns),
	  "time to save after it (default 5)" },
	{ 'i', "interval", "SEC", opt_interval, AT(interval_ns),
	  "time between samples (default 250ms)" },
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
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

static const struct watch_config defaults = {
	.plan = { 30 * NSEC_PER_SEC,
		  5 * NSEC_PER_SEC,
		  { .max_bytes = 256 << 20 } },
	.interval_ns = 250 * NSEC_PER_MSEC,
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
	.config_size = sizeof(struct watch_config),
	.run = run_watch,
};
COMMAND(watch_command);
