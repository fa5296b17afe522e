// SPDX-License-Identifier: GPL-2.0-only
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "cmd/command.h"
#include "explain/chronicle.h"
#include "export/counters.h"
#include "export/http.h"
#include "feed/feed.h"
#include "util/file.h"

#define DEFAULT_LISTEN "127.0.0.1:9743"
#define MAX_TOP 100
#define MAX_METERS 16

/* Scrapes this soon after a round share its page, so a flood costs little. */
#define FRESH_NS (250 * NSEC_PER_MSEC)

struct export_config {
	struct query query;
	struct metrics_config metrics;
	struct history_config history;
	const char *listen, *textfile;
	uint64_t interval_ns, duration_ns, level, top, max_series;
};

struct exporter {
	struct feed feed;
	struct export_config *config;
	struct http_server *server;
	struct chronicle *
		chronicle; /* with it, a round is taken each second and no other */
	struct counters counters;
	struct scrapers scrapers;
	/* The second is always readable, and is polled while the server has work left. */
	struct pollfd fds[2];
	struct prometheus_intp intp[MAX_METERS];
	struct prometheus_page page;
	uint64_t round_end_ns, rounds_at_tick, round_served, written_ns;
	int err; /* ends the run */
	bool textfile_failing;
};

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	struct counters_entry *entry = cg->user;
	struct exporter *ex = owner;
	struct identity id;
	int renamed, err = chronicle_sample(ex->chronicle, cg);

	if (err)
		return err;
	if (!entry) {
		id = feed_identify(owner, cg);
		cg->user = counters_add(&ex->counters, &id, cg->now);
		return cg->user ? 0 : -ENOMEM;
	}
	renamed = feed_rename(owner, cg, &entry->node.id);
	if (renamed < 0)
		return renamed;
	if (renamed)
		listing_rejoin(&entry->listing);
	feed_forget(owner, cg);
	return counters_sample(&ex->counters, entry, cg->own);
}

static void on_gone(void *owner, struct feed_cgroup *cg)
{
	struct exporter *ex = owner;

	chronicle_gone(ex->chronicle, cg);
	if (cg->user)
		counters_remove(&ex->counters, cg->user);
}

static bool is_host(const struct feed_cgroup *cg)
{
	return !strcmp(cg->name, "/");
}

/* Without a history, these are not part of the readings. Returns how many, or -errno. */
static int open_meters(struct exporter *ex)
{
	int nr = 0, err = 0;

	for_each_feed_cgroup(cg, &ex->feed)
		if (!err && nr++ < MAX_METERS && !cg->metrics)
			err = metrics_open(&cg->metrics, &ex->config->metrics,
					   is_host(cg) ? NULL :
							 cg->live->target,
					   ex->feed.why);
	if (nr > MAX_METERS)
		msg_warn("only the first %d named cgroups get the intp metrics",
			 MAX_METERS);
	return err ?: (int)min_u64(nr, MAX_METERS);
}

static const struct metric_value *read_meter(const struct exporter *ex,
					     const struct feed_cgroup *cg)
{
	if (ex->chronicle)
		return metrics_latest(cg->metrics);
	return metrics_read(cg->metrics, is_host(cg) ? NULL : &cg->live->now);
}

static int end_round(struct exporter *ex)
{
	const struct feed *feed = &ex->feed;
	struct rusage usage;

	scrapers_report(&ex->scrapers, feed->round_start_ns,
			&ex->counters.clock);
	/* No page will follow, so nothing is held back. */
	if (feed->exhausted || feed->ticker.ending)
		ex->counters.clock.met = UINT64_MAX;
	if (counters_end_round(&ex->counters))
		return -ENOMEM;
	ex->page.nr_intp = 0;
	for_each_feed_cgroup(cg, feed)
		if (cg->metrics && cg->user && ex->page.nr_intp < MAX_METERS)
			ex->intp[ex->page.nr_intp++] = (struct prometheus_intp){
				&((struct counters_entry *)cg->user)->node.id,
				read_meter(ex, cg),
			};
	getrusage(RUSAGE_SELF, &usage);
	ex->round_end_ns = clock_mono_ns();
	ex->page.rounds++;
	ex->page.round_ns = ex->round_end_ns - feed->round_start_ns;
	ex->page.wall_ns = clock_wall_ns();
	ex->page.skipped = sampler_skipped(feed->sampler);
	ex->page.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	ex->page.peak_bytes = (uint64_t)usage.ru_maxrss << 10;
	return 0;
}

static bool is_stale(void *ctx, uint64_t client)
{
	struct exporter *ex = ctx;

	if (!ex->err && !ex->feed.exhausted && !ex->chronicle &&
	    clock_mono_ns() - ex->round_end_ns >= FRESH_NS)
		ex->err = feed_round(&ex->feed);
	scrapers_served(&ex->scrapers, client, ex->counters.clock.page,
			clock_mono_ns());
	return ex->err || ex->round_served != ex->page.rounds;
}

static int write_page(void *ctx, struct buffer *text)
{
	struct exporter *ex = ctx;

	ex->round_served = ex->page.rounds;
	return ex->err ?: prometheus_write(&ex->page, text);
}

/* A full disk may pass, so only the first of a run of failures is reported. */
static bool write_textfile(struct exporter *ex)
{
	struct reason why = { "out of memory" };
	DEFINE_BUFFER(text);
	bool failed = prometheus_write(&ex->page, &text) ||
		      output_textfile(ex->config->textfile, &text, &why);

	if (failed && !ex->textfile_failing)
		msg_error("%s", why.text);
	if (!failed)
		scrapers_wrote(&ex->scrapers, ex->counters.clock.page,
			       clock_mono_ns());
	ex->written_ns = ex->feed.round_start_ns;
	ex->textfile_failing = failed;
	return !failed;
}

static int on_round(void *owner)
{
	struct exporter *ex = owner;
	const char *textfile = ex->config->textfile;
	int err = chronicle_round(ex->chronicle) ?: end_round(ex);

	if (err || ex->feed.rounds > 1)
		return err;
	if (textfile && !write_textfile(ex)) {
		ex->feed.stop = true;
		return 0;
	}
	ex->feed.ticker.fds = ex->fds;
	ex->feed.ticker.nr_fds = 1;
	feed_announce(&ex->feed,
		      (ex->server ? phrase("listening on http://%s/metrics",
					   http_name(ex->server)) :
				    phrase("writing %s", textfile))
			      .s);
	return 0;
}

static bool textfile_is_due(const struct exporter *ex)
{
	const struct feed *feed = &ex->feed;

	return ex->config->textfile &&
	       (!ex->chronicle || feed->ticker.ending ||
		feed->round_start_ns - ex->written_ns + feed->interval_ns / 2 >=
			ex->config->interval_ns);
}

/* Without scrapes, ticks still find new cgroups and drain the source. */
static int on_event(void *owner, enum ticker_event event)
{
	struct exporter *ex = owner;

	if (event != TICKER_FD) {
		if (ex->config->textfile ||
		    ex->page.rounds == ex->rounds_at_tick)
			ex->err = feed_round(&ex->feed);
		ex->rounds_at_tick = ex->page.rounds;
		if (!ex->err && textfile_is_due(ex))
			write_textfile(ex);
	}
	ex->feed.ticker.nr_fds = 1 + (ex->server && http_run(ex->server));
	return ex->err;
}

static int open_server(struct exporter *ex, struct reason *why)
{
	const struct http_pages pages = { is_stale, write_page, ex };
	const char *text = ex->config->listen;
	struct http_address address;
	int err;

	if (http_parse_address(text, &address))
		return reason_set(
			why, -EINVAL,
			"--listen %s: expected PORT, IPV4:PORT or [IPV6]:PORT; names are not looked up",
			text);
	err = http_open(&address, &pages, &ex->server);
	return reason_if(
		why, err,
		"cannot listen on %s: %m; give another address or port with --listen",
		text);
}

static int check_config(struct export_config *config, struct reason *why)
{
	if (config->max_series < PROMETHEUS_MIN_SERIES)
		return reason_set(why, -EINVAL,
				  "--max-series must be at least %d",
				  PROMETHEUS_MIN_SERIES);
	if (config->top > MAX_TOP)
		return reason_set(why, -EINVAL, "--top must be at most %d",
				  MAX_TOP);
	if (!config->listen && !config->textfile)
		config->listen = DEFAULT_LISTEN;
	config->query.selection.max_depth =
		min_u64(config->level, TARGET_ANY_DEPTH);
	return 0;
}

static int start(struct exporter *ex, struct reason *why)
{
	struct export_config *config = ex->config;
	int meters, err = check_config(config, why);

	if (!err && config->listen)
		err = open_server(ex, why);
	if (!err && config->history.dir) {
		ex->feed.interval_ns =
			min_u64(config->interval_ns, NSEC_PER_SEC);
		err = chronicle_open(&ex->chronicle, &config->history,
				     &ex->feed, &config->metrics);
	}
	err = err ?: feed_open(&ex->feed);
	meters = err ?: open_meters(ex);
	if (meters < 0)
		return meters;
	ex->fds[0] = (struct pollfd){ ex->server ? http_fd(ex->server) : -1,
				      POLLIN };
	ex->page = (struct prometheus_page){
		&ex->counters, ex->intp, 0, config->max_series,
		sampler_source(ex->feed.sampler)->ops->name
	};
	err = counters_init(&ex->counters, config->top,
			    prometheus_room(config->max_series, meters));
	/* Below --level, a culprit goes by the cgroup that stands for it. */
	if (config->level == UINT64_MAX)
		ex->counters.namer = host_namer(feed_host(&ex->feed));
	return err;
}

static int run_export(void *arg, int argc, char **argv, struct reason *why)
{
	struct export_config *config = arg;
	struct exporter ex = {
		{ &config->query, why,
		  SOURCE_CULPRITS | SOURCE_OWN_DETAIL | FEED_TREE,
		  config->interval_ns, config->duration_ns, .sample = on_sample,
		  .round = on_round, .wake = on_event, .gone = on_gone },
		config,
		.fds[1] = { eventfd(1, EFD_CLOEXEC), POLLIN },
	};
	int err = start(&ex, why) ?: feed_run(&ex.feed);
	bool whole = chronicle_close(ex.chronicle);

	if (!err && ex.feed.exhausted)
		msg_warn("the cgroup was removed");
	close(ex.fds[1].fd);
	http_close(ex.server);
	feed_close(&ex.feed);
	counters_free(&ex.counters);
	if (err || ex.feed.exhausted || !whole)
		return err ?: STATUS_PARTIAL;
	return ex.textfile_failing ? STATUS_ERROR : STATUS_DONE;
}

#define AT(member) offsetof(struct export_config, member)

static const struct opt options[] = {
	{ 0, "listen", "ADDRESS:PORT", opt_string, AT(listen),
	  "serve /metrics there; a bare PORT is on loopback (default " DEFAULT_LISTEN
	  ")" },
	{ 0, "textfile", "FILE", opt_string, AT(textfile),
	  "replace FILE at each interval instead" },
	OPT_GROUP(query_live_options, AT(query)),
	{ 0, "level", "N", opt_u64, AT(level),
	  "export the cgroups down to N levels below those named (default: all)" },
	{ 0, "top", "N", opt_u64, AT(top),
	  "give histograms and all their culprits to the N worst victims (default 10)" },
	{ 0, "max-series", "N", opt_u64, AT(max_series),
	  "never export more series than this (default 20000)" },
	{ 'i', "interval", "SEC", opt_interval, AT(interval_ns),
	  "time between writes, or between readings when nothing scrapes (default 15)" },
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
	  "stop after this long" },
	{ 0, "history", "DIR", opt_string, AT(history.dir),
	  "keep a history in DIR too, as 'ifstool record' does" },
	OPT_GROUP(chronicle_options, AT(history)),
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static const struct export_config defaults = {
	.history = HISTORY_DEFAULTS,
	.interval_ns = 15 * NSEC_PER_SEC,
	.level = UINT64_MAX,
	.top = 10,
	.max_series = 20000,
};

static struct command export_command = {
	.name = "export",
	.summary = "Serve every cgroup's losses and culprits to Prometheus",
	.details =
		"Without -G, -p or --pod it covers the whole host.\n\n"
		"Examples:\n"
		"  ifstool export --listen 0.0.0.0:9743\n"
		"  ifstool export --textfile /var/lib/prometheus/node-exporter/ifs.prom\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(struct export_config),
	.run = run_export,
};
COMMAND(export_command);
