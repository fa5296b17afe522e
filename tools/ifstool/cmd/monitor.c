// SPDX-License-Identifier: GPL-2.0-only
/* ifstool monitor: record cgroups into a capture. */
#include <string.h>

#include "cmd/command.h"
#include "feed/recorder.h"
#include "explain/summary.h"
#include "source/describe.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/ticker.h"

/* A duration this long has no end in view, so a signal cuts nothing short. */
#define UNTIL_STOPPED_NS (NSEC_PER_SEC * 365 * 86400)

struct monitor_config {
	struct recorder_config recorder;
	struct metrics_config metrics;
	uint64_t duration_ns;
	uint64_t max_depth;
};

struct monitor_session {
	const struct monitor_config *config;
	struct recorder *rec;
	struct ticker ticker;
	uint64_t samples;
	size_t named, named_left;
	size_t most_cgroups;
};

#define AT(member) offsetof(struct monitor_config, member)

static const struct opt options[] = {
	OPT_GROUP(selection_options, AT(recorder.selection)),
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
	  "how long to record (default 30); 365d is until stopped" },
	{ 'i', "interval", "SEC", opt_interval, AT(recorder.interval_ns),
	  "time between samples (default 1)" },
	{ 'o', "output", "CSV", opt_string, AT(recorder.output),
	  "the capture (default capture.csv); .gz compresses, - is standard output" },
	{ 'r', "recursive", NULL, opt_flag, AT(recorder.selection.recursive),
	  "record each descendant too, as they come and go" },
	{ 0, "max-depth", "N", opt_count, AT(max_depth),
	  "like --recursive, down to N levels" },
	{ 0, "no-culprits", NULL, opt_flag, AT(recorder.no_culprits),
	  "do not record who took the time" },
	{ 0, "record-command", NULL, opt_flag, AT(recorder.record_command),
	  DESCRIBE_SHOW_HELP },
	{ 'q', "quiet", NULL, opt_flag, AT(recorder.quiet),
	  "print only warnings and errors" },
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static size_t count_named(const struct sampler *sampler)
{
	size_t named = 0;

	for (size_t i = 0; i < sampler_count(sampler); i++)
		named += sampler_get(sampler, i)->selected;
	return named;
}

static void show_progress(const struct monitor_session *s)
{
	uint64_t elapsed_ns = clock_mono_ns() - s->ticker.start_ns;
	uint64_t stolen_ns;
	bool known = snapshot_stolen(recorder_sum(s->rec), &stolen_ns);

	msg_progress("%.0f of %g s, %" PRIu64 " samples%s%s",
		     (double)elapsed_ns / NSEC_PER_SEC,
		     (double)s->config->duration_ns / NSEC_PER_SEC, s->samples,
		     known ? ", stolen " : "",
		     known ? text_ns((double)stolen_ns).s : "");
}

static int take_sample(struct monitor_session *s)
{
	const struct sampler *sampler = recorder_sampler(s->rec);
	int err = recorder_sample(s->rec);

	s->samples += !err;
	s->named_left = count_named(sampler);
	s->most_cgroups = max_u64(s->most_cgroups, sampler_count(sampler));
	if (!s->config->recorder.quiet)
		show_progress(s);
	return err;
}

/* A signal ends the run as the duration does, with a closing sample. */
static int record(struct monitor_session *s)
{
	int event = TICKER_TICK, err = take_sample(s);

	while (!err && event == TICKER_TICK) {
		event = ticker_wait(&s->ticker, NULL, 0);
		if (event < 0) {
			msg_error("cannot wait: %s", strerror(-event));
			return event;
		}
		err = take_sample(s);
	}
	return err;
}

static void print_outcome(const struct monitor_session *s)
{
	const struct snapshot *sum = recorder_sum(s->rec);
	const char *output = s->config->recorder.output;

	msg_info("wrote %" PRIu64 " samples of %zu cgroup%s over %s to %s",
		 s->samples, s->most_cgroups, s->most_cgroups == 1 ? "" : "s",
		 text_ns((double)sum->span_ns).s,
		 strcmp(output, "-") ? output : "standard output");
	if (sum->span_ns)
		msg_info("%s", summary_headline(sum).text);
}

/* Says what the capture lacks, there and on stderr. Returns the status. */
static int note_gaps(const struct monitor_session *s, struct meta *closing)
{
	uint64_t skipped = sampler_skipped(recorder_sampler(s->rec));
	uint64_t lost = snapshot_lost(recorder_sum(s->rec));

	if (s->ticker.signal && s->config->duration_ns < UNTIL_STOPPED_NS) {
		if (!s->config->recorder.quiet)
			msg_info("stopped early by SIG%s",
				 sigabbrev_np(s->ticker.signal));
		meta_set(closing, META_STOPPED, "SIG%s",
			 sigabbrev_np(s->ticker.signal));
	}
	if (s->ticker.missed) {
		msg_warn(
			"%" PRIu64
			" samples were due while the last was unfinished; their counts are in the next; a longer -i avoids this",
			s->ticker.missed);
		meta_set(closing, "missed_samples", "%" PRIu64,
			 s->ticker.missed);
	}
	if (lost)
		msg_warn("the source lost %" PRIu64
			 " events, so totals may be low",
			 lost);
	if (skipped) {
		msg_warn("%" PRIu64 " readings failed and were skipped",
			 skipped);
		meta_set(closing, "skipped_readings", "%" PRIu64, skipped);
	}
	if (s->named_left == s->named)
		return skipped ? STATUS_PARTIAL : STATUS_DONE;
	if (s->named == 1)
		msg_warn("stopped early: the cgroup was removed");
	else
		msg_warn("%zu of the %zu cgroups were removed during the run",
			 s->named - s->named_left, s->named);
	/* A signal cut every cgroup short, so it says more. */
	if (!meta_get(closing, META_STOPPED))
		meta_set(closing, META_STOPPED, META_REMOVED);
	return STATUS_PARTIAL;
}

static int run_session(struct monitor_session *s)
{
	struct meta closing = {};
	int err, status = STATUS_ERROR;

	s->named = count_named(recorder_sampler(s->rec));
	err = record(s);
	if (!err || err == -ENODEV)
		status = note_gaps(s, &closing);
	if (!s->samples)
		status = STATUS_ERROR;
	if (status != STATUS_ERROR && !s->config->recorder.quiet)
		print_outcome(s);
	if (recorder_close(s->rec, status == STATUS_ERROR ? NULL : &closing))
		status = STATUS_ERROR;
	meta_free(&closing);
	return status;
}

static int run_monitor(void *arg, int argc, char **argv)
{
	struct monitor_config *config = arg;
	struct selection *selection = &config->recorder.selection;
	struct monitor_session session = { .config = config };
	int err, status;

	selection->recursive |= config->max_depth > 0;
	selection->max_depth = min_u64(config->max_depth, UINT32_MAX);
	config->recorder.metrics = &config->metrics;
	session.rec = recorder_open(&config->recorder);
	if (!session.rec)
		return STATUS_ERROR;
	/* Signals stay blocked until the capture is closed. */
	err = ticker_open(&session.ticker, config->recorder.interval_ns,
			  config->duration_ns);
	if (err) {
		msg_error("cannot set a timer: %s", strerror(-err));
		recorder_close(session.rec, NULL);
		return STATUS_ERROR;
	}
	status = run_session(&session);
	ticker_close(&session.ticker);
	return status;
}

static const struct monitor_config defaults = {
	.recorder = { .output = "capture.csv", .interval_ns = NSEC_PER_SEC },
	.duration_ns = 30 * NSEC_PER_SEC,
};

static struct command monitor = {
	.name = "monitor",
	.summary = "Record the time taken from cgroups into a capture",
	.usage = "-G CGROUP [OPTION]...",
	.details =
		"Times are seconds or carry a unit: 0.1, 100ms, 5m.\n\n"
		"Examples:\n"
		"  ifstool monitor -G docker/3f2a -d 10\n"
		"  ifstool monitor -G kubepods.slice -r -d 1h -o node.csv.gz\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(defaults),
	.run = run_monitor,
};
COMMAND(monitor);
