// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "export/scrapers.h"
#include "cmd/command.h"
#include "feed/live.h"
#include "export/http.h"
#include "export/prometheus.h"
#include "output/textfile.h"
#include "intp/metrics.h"
#include "util/clock.h"
#include "util/ticker.h"

#define DEFAULT_LISTEN "127.0.0.1:9743"
#define MAX_TOP 100
#define MAX_METERS 16

/* Scrapes this soon after a round share its page, so a flood costs little. */
#define FRESH_NS (250 * NSEC_PER_MSEC)

struct export_config {
	struct selection selection;
	struct metrics_config metrics;
	const char *listen, *textfile;
	uint64_t interval_ns, duration_ns, level, top, max_series;
};

/* The intp metrics of a cgroup that the user named. */
struct meter {
	struct watched *cg; /* NULL once it is gone */
	struct metrics *metrics;
};

struct exporter {
	struct export_config *config;
	struct sampler *sampler;
	struct http_server *server;
	struct counters counters;
	struct scrapers scrapers;
	struct meter meter[MAX_METERS];
	struct prometheus_intp intp[MAX_METERS];
	struct prometheus_page page;
	uint64_t round_end_ns, rounds_at_tick, round_served;
	int err; /* ends the run */
	bool textfile_failing;
	bool gone; /* all the named cgroups */
	bool ending; /* no page will follow this one */
};

static int count_sample(struct exporter *ex, struct watched *cg)
{
	struct counters_entry *entry = cg->user;
	int renamed = live_rename(&entry->node, cg);

	if (renamed < 0)
		return renamed;
	if (renamed)
		listing_rejoin(&entry->listing);
	live_forget(ex->sampler, cg);
	return counters_sample(&ex->counters, entry, cg->own);
}

static int on_sample(void *ctx, struct watched *cg,
		     const struct snapshot *before,
		     const struct snapshot *delta)
{
	struct exporter *ex = ctx;
	struct target_labels labels;
	struct identity id;

	if (cg->user)
		return count_sample(ex, cg);
	id = live_identity(cg, &labels);
	cg->user = counters_add(&ex->counters, &id, &cg->now);
	return cg->user ? 0 : -ENOMEM;
}

static void on_drop(void *ctx, struct watched *cg, bool gone)
{
	struct exporter *ex = ctx;

	for (struct meter *m = ex->meter; m < ex->meter + MAX_METERS; m++) {
		if (m->cg != cg)
			continue;
		metrics_close(m->metrics);
		*m = (struct meter){};
	}
	if (cg->user && gone)
		counters_remove(&ex->counters, cg->user);
}

static bool is_host(const struct watched *cg)
{
	return !strcmp(cg->name, "/");
}

/* Returns how many, or -errno. */
static int open_meters(struct exporter *ex, struct reason *why)
{
	int nr = 0, err = 0;

	for (size_t i = 0; !err && i < sampler_count(ex->sampler); i++) {
		struct watched *cg = sampler_get(ex->sampler, i);

		if (!cg->selected)
			continue;
		if (nr == MAX_METERS) {
			msg_warn(
				"only the first %d named cgroups get the intp metrics",
				nr);
			break;
		}
		ex->meter[nr].cg = cg;
		err = metrics_open(&ex->meter[nr++].metrics,
				   &ex->config->metrics,
				   is_host(cg) ? NULL : cg->target, why);
	}
	return err ?: nr;
}

static void read_meters(struct exporter *ex)
{
	ex->page.nr_intp = 0;
	for (struct meter *m = ex->meter; m < ex->meter + MAX_METERS; m++) {
		const struct counters_entry *entry = m->cg ? m->cg->user : NULL;

		if (entry)
			ex->intp[ex->page.nr_intp++] = (struct prometheus_intp){
				&entry->node.id,
				metrics_read(m->metrics, is_host(m->cg) ?
								 NULL :
								 &m->cg->now),
			};
	}
}

static void take_round(struct exporter *ex)
{
	uint64_t start_ns = clock_mono_ns();
	struct rusage usage;

	ex->err = live_round(ex->sampler);
	/* The named cgroups' last interval is still to be shown. */
	ex->gone = ex->err == -ENODEV;
	ex->err = ex->gone ? 0 : ex->err;
	scrapers_report(&ex->scrapers, start_ns, &ex->counters.clock);
	if (ex->gone || ex->ending)
		ex->counters.clock.met = UINT64_MAX;
	if (!ex->err && counters_end_round(&ex->counters)) {
		msg_error("out of memory");
		ex->err = -ENOMEM;
	}
	if (ex->err)
		return;
	read_meters(ex);
	getrusage(RUSAGE_SELF, &usage);
	ex->round_end_ns = clock_mono_ns();
	ex->page.rounds++;
	ex->page.round_ns = ex->round_end_ns - start_ns;
	ex->page.wall_ns = clock_wall_ns();
	ex->page.skipped = sampler_skipped(ex->sampler);
	ex->page.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	ex->page.peak_bytes = (uint64_t)usage.ru_maxrss << 10;
}

static bool is_stale(void *ctx, uint64_t client)
{
	struct exporter *ex = ctx;

	if (!ex->err && !ex->gone &&
	    clock_mono_ns() - ex->round_end_ns >= FRESH_NS)
		take_round(ex);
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
	struct buffer text = {};
	bool failed = prometheus_write(&ex->page, &text) ||
		      textfile_replace(ex->config->textfile, &text, &why);

	if (failed && !ex->textfile_failing)
		msg_error("%s", why.text);
	if (!failed)
		scrapers_wrote(&ex->scrapers, ex->counters.clock.page,
			       clock_mono_ns());
	ex->textfile_failing = failed;
	buffer_free(&text);
	return !failed;
}

/* Without scrapes, ticks still find new cgroups and drain the source. */
static void on_tick(struct exporter *ex)
{
	if (!ex->err &&
	    (ex->config->textfile || ex->page.rounds == ex->rounds_at_tick))
		take_round(ex);
	ex->rounds_at_tick = ex->page.rounds;
	if (!ex->err && ex->config->textfile)
		write_textfile(ex);
}

static int serve(struct exporter *ex, struct ticker *ticker)
{
	/* The second is always readable, and is polled while the server has work left. */
	struct pollfd fds[] = { { ex->server ? http_fd(ex->server) : -1,
				  POLLIN },
				{ eventfd(1, EFD_CLOEXEC), POLLIN } };
	int event = TICKER_TICK;
	bool busy = false;

	while (!ex->err && !ex->gone &&
	       (event == TICKER_TICK || event == TICKER_FD)) {
		event = ticker_wait(ticker, fds, 1 + busy);
		ex->ending = event != TICKER_TICK && event != TICKER_FD;
		if (event >= 0 && event != TICKER_FD)
			on_tick(ex);
		busy = ex->server && http_run(ex->server);
	}
	close(fds[1].fd);
	if (event < 0)
		msg_error("cannot wait for a scrape: %s", strerror(-event));
	if (ex->gone && !ex->err) {
		msg_warn("the cgroup was removed");
		return -ENODEV;
	}
	return ex->err ?: -(event < 0 || ex->textfile_failing);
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
	if (err)
		reason_set(
			why, err,
			"cannot listen on %s: %s; give another address or port with --listen",
			text, strerror(-err));
	return err;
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
	live_select_tree(&config->selection);
	config->selection.recursive = config->level;
	config->selection.max_depth =
		(unsigned int)min_u64(config->level, TARGET_ANY_DEPTH);
	return 0;
}

static int start(struct exporter *ex, struct reason *why)
{
	const struct sampler_hooks hooks = { on_sample, live_read_cpu, on_drop,
					     ex };
	struct export_config *config = ex->config;
	int meters, err = check_config(config, why);

	if (!err && config->listen)
		err = open_server(ex, why);
	err = err   ?:
		      sampler_open(&ex->sampler, &config->selection,
				   SOURCE_CULPRITS | SOURCE_OWN_DETAIL, &hooks,
				   why);
	meters = err ?: open_meters(ex, why);
	if (meters < 0)
		return meters;
	ex->page = (struct prometheus_page){
		&ex->counters, ex->intp, 0, config->max_series,
		sampler_source(ex->sampler)->ops->name
	};
	if (counters_init(&ex->counters, config->top,
			  prometheus_room(config->max_series, meters)))
		return reason_set(why, -ENOMEM, "out of memory");
	return 0;
}

static int export_until_done(struct exporter *ex)
{
	const struct export_config *config = ex->config;
	struct ticker ticker;
	struct path doing;
	int err;

	take_round(ex);
	if (ex->err || (config->textfile && !write_textfile(ex)))
		return ex->err ?: -EIO;
	err = ticker_open(&ticker, config->interval_ns, config->duration_ns);
	if (err) {
		msg_error("cannot start a timer: %s", strerror(-err));
		return err;
	}
	if (ex->server)
		snprintf(doing.s, sizeof(doing.s),
			 "listening on http://%s/metrics",
			 http_name(ex->server));
	else
		snprintf(doing.s, sizeof(doing.s), "writing %s",
			 config->textfile);
	live_announce(ex->sampler, doing.s);
	err = serve(ex, &ticker);
	ticker_close(&ticker);
	return err;
}

static int run_export(void *config, int argc, char **argv)
{
	struct exporter ex = { config };
	struct reason why;
	int err = start(&ex, &why);

	if (err)
		msg_error("%s", why.text);
	err = err ? -EINVAL : export_until_done(&ex);
	http_close(ex.server);
	sampler_close(ex.sampler);
	counters_free(&ex.counters);
	return live_status(err);
}

#define AT(member) offsetof(struct export_config, member)

static const struct opt options[] = {
	{ 0, "listen", "ADDRESS:PORT", opt_string, AT(listen),
	  "serve /metrics there; a bare PORT is on loopback (default " DEFAULT_LISTEN
	  ")" },
	{ 0, "textfile", "FILE", opt_string, AT(textfile),
	  "replace FILE at each interval instead" },
	OPT_GROUP(selection_options, AT(selection)),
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
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static const struct export_config defaults = {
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
