// SPDX-License-Identifier: GPL-2.0-only
/* ifstool monitor: record cgroups into a capture. */

#include "cmd/command.h"
#include "explain/explain.h"
#include "feed/feed.h"
#include "source/source.h"

/* A duration this long has no end in view, so a signal cuts nothing short. */
#define UNTIL_STOPPED_NS (NSEC_PER_SEC * 365 * 86400)

struct monitor {
	struct recorder rec;
	struct query query;
	struct metrics_config metrics;
	uint64_t max_depth;
	bool recursive, no_culprits;
	uint64_t samples;
	size_t most_cgroups;
};

#define AT(member) offsetof(struct monitor, member)

static const struct opt options[] = {
	OPT_GROUP(query_live_options, AT(query)),
	{ 'd', "duration", "SEC", opt_time, AT(rec.feed.duration_ns),
	  "how long to record (default 30); 365d is until stopped" },
	{ 'i', "interval", "SEC", opt_interval, AT(rec.feed.interval_ns),
	  "time between samples (default 1)" },
	{ 'o', "output", "CSV", opt_string, AT(rec.output),
	  "the capture (default capture.csv); .gz compresses, - is standard output" },
	{ 'r', "recursive", NULL, opt_flag, AT(recursive),
	  "record each descendant too, as they come and go" },
	{ 0, "max-depth", "N", opt_count, AT(max_depth),
	  "like --recursive, down to N levels" },
	{ 0, "no-culprits", NULL, opt_flag, AT(no_culprits),
	  "do not record who took the time" },
	{ 0, "record-command", NULL, opt_flag, AT(rec.record_command),
	  DESCRIBE_SHOW_HELP },
	{ 'q', "quiet", NULL, opt_flag, AT(rec.quiet),
	  "print only warnings and errors" },
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static int on_round(void *owner)
{
	struct monitor *m = owner;
	const struct feed *feed = owner;
	uint64_t stolen_ns;
	bool known = snapshot_stolen(&m->rec.sum, &stolen_ns);

	m->samples += !feed->exhausted;
	m->most_cgroups =
		max_u64(m->most_cgroups, sampler_count(feed->sampler));
	if (!m->rec.quiet)
		msg_progress("%.0f of %g s, %" PRIu64 " samples%s%s",
			     (double)(clock_mono_ns() - feed->ticker.start_ns) /
				     1e9,
			     (double)feed->duration_ns / 1e9, m->samples,
			     known ? ", stolen " : "",
			     known ? text_ns((double)stolen_ns).s : "");
	return 0;
}

static void print_outcome(const struct monitor *m)
{
	const struct snapshot *sum = &m->rec.sum;

	msg_info("wrote %" PRIu64 " samples of %zu cgroup%s over %s to %s",
		 m->samples, m->most_cgroups, m->most_cgroups == 1 ? "" : "s",
		 text_ns((double)sum->span_ns).s,
		 strcmp(m->rec.output, "-") ? m->rec.output :
					      "standard output");
	if (sum->span_ns)
		msg_info("%s", summary_headline(sum).s);
}

/* Says what the capture lacks, there and on stderr. Returns the status. */
static int note_gaps(const struct recorder *rec, struct meta *closing)
{
	const struct ticker *ticker = &rec->feed.ticker;
	uint64_t skipped = sampler_skipped(rec->feed.sampler),
		 lost = snapshot_missed(&rec->sum);
	size_t named = 0, gone = 0;

	if (ticker->signal && rec->feed.duration_ns < UNTIL_STOPPED_NS) {
		if (!rec->quiet)
			msg_info("stopped early by SIG%s",
				 sigabbrev_np(ticker->signal));
		meta_set(closing, META_STOPPED, "SIG%s",
			 sigabbrev_np(ticker->signal));
	}
	if (ticker->missed) {
		msg_warn(
			"%" PRIu64
			" samples were due while the last was unfinished; their counts are in the next; a longer -i avoids this",
			ticker->missed);
		meta_u64(closing, "missed_samples", ticker->missed);
	}
	if (lost)
		msg_warn("the source lost %" PRIu64
			 " events, so totals may be low",
			 lost);
	if (skipped) {
		msg_warn("%" PRIu64 " readings failed and were skipped",
			 skipped);
		meta_u64(closing, "skipped_readings", skipped);
	}
	for_each_feed_cgroup(cg, &rec->feed) {
		named += cg->named;
		gone += cg->gone;
	}
	if (gone && named == 1)
		msg_warn("stopped early: the cgroup was removed");
	else if (gone)
		msg_warn("%zu of the %zu cgroups were removed during the run",
			 gone, named);
	/* A signal cut every cgroup short, so it says more. */
	if (gone && !meta_get(closing, META_STOPPED))
		meta_text(closing, META_STOPPED, META_REMOVED);
	return gone || skipped ? STATUS_PARTIAL : STATUS_DONE;
}

/* A signal ends the run as the duration does, with a closing sample. */
static int run_monitor(void *arg, int argc, char **argv, struct reason *why)
{
	struct monitor *m = arg;
	struct feed *feed = arg;
	struct meta closing = {};
	int status;

	m->query.selection.max_depth = min_u64(
		m->max_depth ?: m->recursive * UINT64_MAX, TARGET_ANY_DEPTH);
	feed->query = &m->query;
	feed->why = why;
	feed->flags = m->no_culprits ? 0 : SOURCE_CULPRITS;
	feed->metrics = &m->metrics;
	status = recorder_open(&m->rec) ?: feed_run(feed);
	status = status ?: note_gaps(&m->rec, &closing);
	if (status >= 0 && !m->samples)
		status = reason_set(why, -ENODEV, "no sample was taken");
	if (status >= 0 && !m->rec.quiet)
		print_outcome(m);
	status = recorder_close(&m->rec, status < 0 ? NULL : &closing) ?:
									 status;
	meta_free(&closing);
	return status;
}

static const struct monitor defaults = {
	.rec = { .feed = { .interval_ns = NSEC_PER_SEC,
			   .duration_ns = 30 * NSEC_PER_SEC },
		 .output = "capture.csv",
		 .round = on_round },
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
