// SPDX-License-Identifier: GPL-2.0-only
/* ifstool intp: the seven intp metrics of a cgroup, some processes or the host. */

#include "cmd/command.h"
#include "intp/backend.h"
#include "intp/metrics.h"
#include "source/source.h"
#include "util/file.h"
#include "util/ticker.h"

#define PROBE_NS (200 * NSEC_PER_MSEC) /* the window of --list-backends */

enum format {
	FORMAT_TSV,
	FORMAT_MEYER,
	FORMAT_JSON,
	FORMAT_PROMETHEUS,
	FORMAT_TABLE
};

struct intp_config {
	struct metrics_config metrics;
	struct selection selection; /* a cgroup or a pod */
	struct strings pids, comms;
	uint64_t interval_ns, duration_ns;
	int format;
	const char *missing, *textfile;
	bool no_header, list, clip_mbw, verbose;
};

struct intp_session {
	struct intp_config *config;
	struct host *host;
	struct target *cgroup;
	struct tids pids;
	struct metrics *metrics;
	struct metric_value value[METRIC_NR];
	const char *told[METRIC_NR]; /* the status last explained on stderr */
	unsigned int nr_told[METRIC_NR];
	struct ticker ticker;
	uint64_t rows;
	struct reason *why;
};

static const char *opt_format(const char *text, void *field)
{
	static const char *const names[] = { "tsv", "meyer", "json",
					     "prometheus", "table" };

	*(int *)field = table_find(names, text);
	if (*(int *)field >= 0)
		return NULL;
	return "a format: tsv, meyer, json, prometheus or table (for a file, redirect the output)";
}

static const char *opt_json(const char *text, void *field)
{
	return opt_format("json", field);
}

static const char *opt_clear(const char *text, void *field)
{
	*(bool *)field = false;
	return NULL;
}

static const char *opt_ignored(const char *text, void *field)
{
	return NULL;
}

/* An empty $(pgrep ...) leaves -p with nothing, or with the next option. */
static const char *opt_pids(const char *text, void *field)
{
	if (*text == '-' || !text[strspn(text, ", \t\r\n")])
		return "process ids; did pgrep find none?";
	return opt_strings(text, field);
}

static const char *opt_source(const char *text, void *field)
{
	*(const char **)field = text;
	if (!strcasecmp(text, "auto") ||
	    metrics_backend_find(METRIC_NETS, text))
		return NULL;
	return source_help.s;
}

static const char *opt_disable(const char *text, void *field)
{
	int id = metric_find(text);

	if (id < 0)
		return "netp, nets, blk, mbw, llcmr, llcocc or cpu";
	*(unsigned int *)field |= 1U << id;
	return NULL;
}

static const char *opt_backend(const char *text, void *field)
{
	static struct phrase expected;
	const char **backend = field, *colon = strchrnul(text, ':');
	char name[16];
	int id;

	snprintf(name, sizeof(name), "%.*s", (int)(colon - text), text);
	id = metric_find(name);
	if (id < 0 || !*colon)
		return "METRIC:BACKEND, such as nets:procfs";
	backend[id] = metrics_backend_find(id, colon + 1);
	if (backend[id])
		return NULL;
	expected = phrase("one of %s's backends: %s", name,
			  metrics_backend_list(id).s);
	return expected.s;
}

#define AT(member) offsetof(struct intp_config, member)

static const struct opt options[] = {
	{ 'p', "pids", "PID", opt_pids, AT(pids),
	  "these processes, with commas or blanks between" },
	{ 0, "comm", "NAME", opt_strings, AT(comms),
	  "the processes with this command name" },
	{ 'G', "cgroup", "CGROUP", opt_strings, AT(selection.cgroups),
	  "this cgroup, container or unit, with its descendants" },
	{ 0, "pod", "NAMESPACE/NAME", opt_strings, AT(selection.pods),
	  "this pod" },
	{ 'i', "interval", "SEC", opt_interval, AT(interval_ns),
	  "time between rows (default 1)" },
	{ 'd', "duration", "SEC", opt_time_or_zero, AT(duration_ns),
	  "how long to run (default 0: until stopped)" },
	{ 0, "format", "FORMAT", opt_format, AT(format),
	  "tsv (default), meyer, json, prometheus or table" },
	{ 0, "output", "FORMAT", opt_format, AT(format),
	  "intp's name for --format" },
	{ 0, "json", NULL, opt_json, AT(format), "short for --format json" },
	{ 0, "textfile", "FILE", opt_string, AT(textfile),
	  "replace FILE with Prometheus metrics at each interval" },
	{ 0, "no-header", NULL, opt_flag, AT(no_header),
	  "tsv: print only the rows" },
	{ 0, "header", NULL, opt_clear, AT(no_header), "undo --no-header" },
	{ 0, "missing", "TEXT", opt_string, AT(missing),
	  "tsv, meyer: print this for an unknown value" },
	{ 0, "clip-mbw", NULL, opt_flag, AT(clip_mbw),
	  "show an mbw above the peak as 100" },
	OPT_GROUP(metrics_options, AT(metrics)),
	{ 0, "source", "SOURCE", opt_source, AT(metrics.source),
	  source_help.s },
	{ 0, "disable-metric", "METRIC", opt_disable, AT(metrics.disabled),
	  "do not measure this one; may repeat" },
	{ 0, "force-backend", "METRIC:NAME", opt_backend, AT(metrics.backend),
	  "use only this backend; may repeat" },
	{ 0, "list-backends", NULL, opt_flag, AT(list),
	  "show what measures each metric here, or why nothing does" },
	{ 0, "list-capabilities", NULL, opt_flag, AT(list), "the same" },
	{ 0, "verbose", NULL, opt_flag, AT(verbose),
	  "show that on standard error, after the first row" },
	{ 0, "no-raw-mbw", NULL, opt_ignored, 0,
	  "accepted for intp; there is never an eighth column" },
	{ 0, "ringbuf-size", "SIZE", opt_ignored, 0,
	  "accepted for intp; there is no ring buffer" },
	{},
};

/* pgrep -f also matches shells that have ended by now, so some may be missing. */
static int check_processes(const struct tids *pids, struct reason *why)
{
	size_t missing = 0;
	pid_t example = 0;

	for (size_t i = 0; i < pids->nr; i++) {
		if (!access(sysroot_path("/proc/%d", pids->tid[i]).s, F_OK))
			continue;
		example = pids->tid[i];
		missing++;
	}
	if (missing && missing == pids->nr)
		return reason_set(why, -ESRCH, "there is no process %d%s",
				  example,
				  missing > 1 ? ", nor any of the others" : "");
	if (missing)
		msg_warn(
			"leaving out %zu of %zu processes: there is no process %d",
			missing, pids->nr, example);
	return 0;
}

static int find_processes(struct intp_session *s, int argc, char **argv,
			  struct reason *why)
{
	struct intp_config *config = s->config;
	int err = 0;

	if (argc && !config->pids.len)
		return reason_set(
			why, -EINVAL,
			"unexpected argument '%s'; name processes with -p",
			argv[0]);
	for (size_t i = 0; i < config->pids.len && !err; i++)
		err = process_list_parse(&s->pids, config->pids.item[i], why);
	for (int i = 0; i < argc && !err; i++)
		err = process_list_parse(&s->pids, argv[i], why);
	for (size_t i = 0; i < config->comms.len && !err; i++)
		err = process_list_find(&s->pids, config->comms.item[i], why);
	config->metrics.pids = s->pids.tid;
	config->metrics.nr_pids = s->pids.nr;
	return err ?: check_processes(&s->pids, why);
}

static int open_session(struct intp_session *s, int argc, char **argv)
{
	const struct intp_config *config = s->config;
	size_t cgroups = selection_count(&config->selection);
	int err = 0;

	if (cgroups + (config->pids.len || config->comms.len) > 1)
		return reason_set(
			s->why, -EINVAL,
			"give one target: a cgroup, a pod, or a list of processes");
	if (cgroups)
		err = host_open(sysroot(), &s->host, s->why) ?:
			      selection_resolve(&config->selection, 0, s->host,
						&s->cgroup, s->why);
	err = err ?: find_processes(s, argc, argv, s->why);
	return err   ?:
		       metrics_open(&s->metrics, &config->metrics, s->cgroup,
				    s->why);
}

static bool is_as_asked(const struct metrics_config *config, int id,
			const struct metric_value *v)
{
	if (!strcmp(v->note, METRIC_NOT_ASKED))
		return true;
	if (id == METRIC_NETP && config->ifaces.len)
		return v->device[0];
	if (id == METRIC_NETS && config->source &&
	    strcasecmp(config->source, "auto") != 0)
		return !strcasecmp(config->source, v->backend);
	return v->backend[0] || !(config->backend[id] ||
				  (id == METRIC_BLK && config->disks.len));
}

/* What the user insisted on must not be replaced, or missing, in silence. */
static int check_forced(const struct intp_session *s,
			const struct metric_value *values)
{
	for (int id = 0; id < METRIC_NR; id++) {
		if (is_as_asked(&s->config->metrics, id, &values[id]))
			continue;
		return reason_set(s->why, -ENODEV,
				  "%s cannot be measured as asked: %s",
				  metric_info[id].name, values[id].note);
	}
	return 0;
}

/*
 * Rows of bare numbers cannot say why, or whose: stderr does, a few times at
 * most.
 */
static void explain_values(struct intp_session *s)
{
	enum {
		MAX_TOLD = 3
	};

	for (int id = 0; id < METRIC_NR; id++) {
		const struct metric_value *v = &s->value[id];
		const char *name = metric_info[id].name,
			   *status = metric_status(v);

		if (!s->rows && !v->of_target && !isnan(v->percent) &&
		    (s->cgroup || s->pids.nr))
			msg_info("%s is the host's, not the target's", name);
		if (status != s->told[id] &&
		    (v->degraded || isnan(v->percent)) &&
		    strcmp(v->note, METRIC_NOT_ASKED) != 0 &&
		    s->nr_told[id]++ < MAX_TOLD)
			msg_warn("%s is %s: %s", name, status, v->note);
		s->told[id] = status;
	}
}

static int write_prometheus(const struct intp_session *s)
{
	DEFINE_BUFFER(text);
	int err = intp_write_prometheus(s->value, &text);

	if (!err && s->config->textfile)
		err = output_textfile(s->config->textfile, &text, s->why);
	else if (!err)
		fputs(text.data ?: "", stdout);
	return err;
}

static int print_row(const struct intp_session *s, uint64_t now_ns)
{
	const struct intp_config *config = s->config;

	switch (config->textfile ? FORMAT_PROMETHEUS : config->format) {
	case FORMAT_TSV:
		if (!s->rows && !config->no_header)
			intp_print_header(s->value, stdout);
		intp_print_tsv(s->value, config->missing, stdout);
		break;
	case FORMAT_MEYER:
		intp_print_meyer(s->value, config->missing, stdout);
		break;
	case FORMAT_JSON:
		return intp_print_json(
			s->value, (double)(now_ns - s->ticker.start_ns) / 1e9,
			stdout);
	case FORMAT_PROMETHEUS:
		return write_prometheus(s);
	case FORMAT_TABLE:
		fputs(s->rows ? "\n" : "", stdout);
		return intp_print_table(s->value, stdout);
	}
	return 0;
}

/* Returns 1 once the target is gone. */
static int take_row(void *ctx, enum ticker_event event)
{
	struct intp_session *s = ctx;
	const struct intp_config *config = s->config;
	uint64_t now_ns = clock_mono_ns();
	int err;

	/* A sliver of a window would be a row of noise. */
	if (event == TICKER_SIGNAL && s->rows)
		return 0;
	memcpy(s->value, metrics_read(s->metrics, NULL), sizeof(s->value));
	if (metrics_target_gone(s->metrics))
		return 1;
	if (config->clip_mbw && s->value[METRIC_MBW].percent > 100)
		s->value[METRIC_MBW].percent = 100;
	if (config->verbose && !s->rows)
		intp_print_table(s->value, stderr);
	if (config->format != FORMAT_JSON && config->format != FORMAT_TABLE)
		explain_values(s);
	err = print_row(s, now_ns);
	s->rows++;
	return err ?: (fflush(stdout) ? -EIO : 0);
}

static int run_session(struct intp_session *s)
{
	const struct intp_config *config = s->config;
	int result = check_forced(s, metrics_read(s->metrics, NULL));

	/* Loading BPF can take a while: the first window starts after it. */
	result = result ?:
			  ticker_open(&s->ticker, config->interval_ns,
				      config->duration_ns, s->why);
	result = result ?: ticker_run(&s->ticker, take_row, s, s->why);
	ticker_close(&s->ticker);
	if (result <= 0)
		return result;
	msg_warn("stopped: %s", s->cgroup ? "the cgroup was removed" :
					    "the processes have ended");
	return config->duration_ns || !s->rows ? STATUS_PARTIAL : STATUS_DONE;
}

static void settle_options(struct intp_config *config)
{
	if (config->list) {
		config->format = config->format == FORMAT_JSON ? FORMAT_JSON :
								 FORMAT_TABLE;
		config->duration_ns = PROBE_NS;
		config->interval_ns = 0;
	}
	/* A second exposition would repeat every series, so there is one window. */
	if (config->format == FORMAT_PROMETHEUS && !config->textfile) {
		config->duration_ns = config->duration_ns ?:
							    config->interval_ns;
		config->interval_ns = 0;
	}
}

static int run_intp(void *config, int argc, char **argv, struct reason *why)
{
	struct intp_session s = { .config = config, .why = why };
	sigset_t deferred, saved;
	int status;

	/*
	 * Neither "intp | head" nor an early Ctrl-C may leave a resctrl group
	 * behind.
	 */
	sigemptyset(&deferred);
	sigaddset(&deferred, SIGPIPE);
	sigaddset(&deferred, SIGINT);
	sigaddset(&deferred, SIGTERM);
	sigprocmask(SIG_BLOCK, &deferred, &saved);
	pipe_guard_stdio();
	settle_options(config);
	status = open_session(&s, argc, argv) ?: run_session(&s);
	metrics_close(s.metrics);
	target_free(s.cgroup);

	host_close(s.host);
	free(s.pids.tid);
	sigprocmask(SIG_SETMASK, &saved, NULL);
	return status;
}

static const struct intp_config defaults = { .interval_ns = NSEC_PER_SEC };

static struct command intp = {
	.name = "intp",
	.summary = "Show use of network, disk, memory bandwidth, cache and CPU",
	.usage = "[-p PID[,PID]... | -G CGROUP] [OPTION]...",
	.details =
		"Without a target, the whole host is measured. The columns are percentages:\n"
		"netp nets blk mbw llcmr llcocc cpu. What cannot be measured is never 0.\n\n"
		"Examples:\n"
		"  ifstool intp -p $(pgrep -f postgres) -i 100ms\n"
		"  ifstool intp -G docker/3f2a -d 10 --json\n"
		"  ifstool intp --list-backends\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(defaults),
	.operands = true,
	.standalone = true,
	.run = run_intp,
};
COMMAND(intp);
