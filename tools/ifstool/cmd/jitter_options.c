// SPDX-License-Identifier: GPL-2.0-only
#include <sys/auxv.h>

#include "cmd/jitter_options.h"
#include "jitter/probe.h"
#include "source/source.h"
#include "util/cpulist.h"
#include "util/parse.h"
#include "util/ticker.h"

#define DIGITS "0123456789"
#define MAX_SECONDS (366 * 86400)

#define SHARED_OPT(letter, name, arg, field, help)                \
	{                                                         \
		letter, name, arg, opt_once,                      \
			offsetof(struct jitter_args, field), help \
	}

const char *opt_once(const char *text, void *field)
{
	const char **slot = field;

	if (*slot)
		return "this option only once, but it is repeated";
	*slot = text ?: "";
	return NULL;
}

const struct opt jitter_common_options[] = {
	SHARED_OPT(0, "duration", "SEC", duration,
		   "stop after this many seconds (default: at Ctrl+C)"),
	SHARED_OPT(0, "samples", "N", samples, "stop after N observations"),
	SHARED_OPT(0, "threshold", "[METRIC=]NS", threshold,
		   "count observations above NS; commas separate several"),
	SHARED_OPT(0, "raw", NULL, raw, "print every observation"),
	SHARED_OPT(0, "json", NULL, json,
		   "print JSON Lines, which report and diff read"),
	SHARED_OPT(0, "record-command", NULL, record_command,
		   DESCRIBE_SHOW_HELP),
	SHARED_OPT(0, "version", NULL, version, "show the version"),
	SHARED_OPT(0, "build-info", NULL, build_info,
		   "describe this build, as JSON"),
	{},
};

const struct opt jitter_counter_options[] = {
	SHARED_OPT('c', "cpu", "CPU", cpu,
		   "measure on this CPU (default: the last allowed)"),
	SHARED_OPT('n', "interval", "SEC", interval,
		   "length of a window (default 1)"),
	OPT_GROUP(jitter_common_options, 0),
	SHARED_OPT(0, "batch", "N", batch, "most observations in one capture"),
	SHARED_OPT(
		0, "allow-unstable-counter", NULL, allow_unstable,
		"run on an unsuitable counter, as under emulation; the run is then unqualified"),
	{},
};

int jitter_arg_u64(struct jitter_run *run, const char *option, const char *text,
		   uint64_t min, uint64_t max, uint64_t *value)
{
	if (!text ||
	    (!parse_u64(text, value) && *value >= min && *value <= max))
		return 0;
	return jitter_fail(run, -EINVAL,
			   "%s '%s': expected a whole number from %" PRIu64
			   " to %" PRIu64,
			   option, text, min, max);
}

int jitter_arg_choice(struct jitter_run *run, const char *option,
		      const char *text, const char *const *choices, int *value)
{
	struct phrase names = {};

	for (int i = 0; text && choices[i]; i++) {
		if (!strcmp(text, choices[i])) {
			*value = i;
			return 0;
		}
		phrase_join(&names, choices[i + 1] ? ", " : " or ", choices[i]);
	}
	return text ? jitter_fail(run, -EINVAL, "%s '%s': expected %s", option,
				  text, names.s) :
		      0;
}

int jitter_arg_batch(struct jitter_run *run, const struct jitter_args *args,
		     size_t *batch)
{
	uint64_t value = *batch;
	int err = jitter_arg_u64(run, "--batch", args->batch, 1,
				 BATCH_MAX_RECORDS, &value);

	*batch = value;
	meta_u64(&run->settings, "batch", value);
	return err;
}

/* Digits, and perhaps a point and up to nine more: no unit, sign or exponent. */
static bool is_plain_decimal(const char *text)
{
	const char *rest = text + strspn(text, DIGITS);
	size_t places = *rest == '.' ? strspn(rest + 1, DIGITS) : 0;

	return rest > text && places <= 9 && !rest[places ? places + 1 : 0];
}

static int parse_seconds(struct jitter_run *run, const char *option,
			 const char *text, uint64_t *ns)
{
	if (!text ||
	    (is_plain_decimal(text) && !parse_time(text, ns) &&
	     *ns >= NSEC_PER_MSEC && *ns <= MAX_SECONDS * NSEC_PER_SEC))
		return 0;
	return jitter_fail(
		run, -EINVAL,
		"%s '%s': expected plain decimal seconds from 0.001 to %d, such as 0.1 or 30",
		option, text, MAX_SECONDS);
}

static bool is_timed(const struct jitter_run *run, int metric)
{
	return metric >= 0 && metric != JITTER_NAPI &&
	       run->config.metrics & 1U << metric;
}

static int unknown_metric(struct jitter_run *run, const char *name)
{
	struct phrase names = {};

	for (int i = 0; i < JITTER_NR_METRICS; i++)
		if (is_timed(run, i))
			phrase_join(&names, ", ", jitter_metrics[i].name);
	return jitter_fail(
		run, -EINVAL,
		"--threshold: '%s' is not a time that this run measures; it has %s",
		name, names.s);
}

static int parse_threshold(struct jitter_run *run, char *text)
{
	const char *name = strchr(text, '=') ? strsep(&text, "=") : NULL;
	int metric = name ? jitter_metric_find(name) : -1;
	uint64_t ns = 0, *limits = run->config.threshold;
	int err = jitter_arg_u64(run, "--threshold", text, 0, INT64_MAX, &ns);

	if (name && !is_timed(run, metric))
		return unknown_metric(run, name);
	for (int i = 0; !err && i < JITTER_NR_METRICS; i++) {
		if (name ? i != metric : !is_timed(run, i))
			continue;
		if (limits[i] != JITTER_NO_THRESHOLD)
			return jitter_fail(run, -EINVAL,
					   "--threshold gives %s two limits",
					   jitter_metrics[i].name);
		limits[i] = ns;
	}
	return err;
}

static int parse_thresholds(struct jitter_run *run, const char *text)
{
	char *copy = text ? strdup(text) : NULL, *rest = copy;
	int err = text && !copy ? -ENOMEM : 0;

	while (!err && rest)
		err = parse_threshold(run, strsep(&rest, ","));
	free(copy);
	return err;
}

static int configure(struct jitter_run *run, const struct jitter_args *args)
{
	struct jitter_config *config = &run->config;
	uint64_t cpu = 0;
	int err =
		jitter_arg_u64(run, "-c", args->cpu, 0, CPULIST_MAX - 1, &cpu);

	err = err   ?:
		      parse_seconds(run, "-n", args->interval,
				    &config->interval_ns);
	err = err   ?:
		      parse_seconds(run, "--duration", args->duration,
				    &config->duration_ns);
	err = err   ?:
		      jitter_arg_u64(run, "--samples", args->samples, 1,
				     INT64_MAX, &config->samples);
	config->cpu = args->cpu ? (int)cpu : -1;
	config->raw = args->raw;
	run->sink = args->json ? &jitter_json_sink : &jitter_text_sink;
	pipe_guard_stdio();
	run->out = stdout;

	meta_text(&run->settings, "version", IFSTOOL_VERSION);
	meta_u64(&run->settings, "interval_ns", config->interval_ns);
	meta_maybe(&run->settings, "duration_ns", args->duration,
		   config->duration_ns);
	meta_maybe(&run->settings, "samples", args->samples, config->samples);
	meta_bool(&run->settings, "raw", config->raw);
	return err;
}

static void describe_build(struct meta *build, enum jitter_tool tool)
{
	meta_text(build, "tool", jitter_tool_names[tool]);
	meta_text(build, "version", IFSTOOL_VERSION);
	meta_int(build, "format", JITTER_FORMAT);
	meta_text(build, "compiler", __VERSION__);

	/* AT_BASE is where the dynamic linker is. */
	meta_text(build, "linkage", getauxval(AT_BASE) ? "dynamic" : "static");
	meta_text(build, "counter", COUNTER_NAME);
}

static void tell_outcome(const struct jitter_run *run)
{
	if (run->observed.len)
		jitter_text_facts("memjitter: the mapping at the end:",
				  &run->observed, stderr);
	if (run->error.text[0])
		msg_error("%s", run->error.text);
	for (int i = 0; run->started && i < JITTER_NR_FLAWS; i++)
		if (run->total.flaws & 1U << i)
			msg_warn("unqualified (%s): %s", jitter_flaws[i].name,
				 jitter_flaws[i].help);
}

static int measure(struct jitter_run *run, const struct jitter_command *command,
		   struct jitter_args *args)
{
	int err = configure(run, args) ?: command->configure(run, args);
	int status;

	err = err ?: parse_thresholds(run, args->threshold);
	err = err ?: session_open(run);
	if (!err && args->json) {
		meta_text(&run->host, secret_key(SECRET_CMDLINE), NULL);
		meta_text(&run->host, secret_rest_key(SECRET_CMDLINE), NULL);
		err = source_describe_boot(args->record_command, &run->host);
	}
	err = err ?: command->measure(run, args);
	session_close();
	if (err)
		jitter_fail(run, err, "%m");
	status = jitter_run_end(run);
	tell_outcome(run);
	/* A failed write was reported above. */
	clearerr(stdout);
	return status;
}

int jitter_command_run(const struct jitter_command *command,
		       struct jitter_args *args)
{
	int status = STATUS_DONE;
	struct jitter_run run;

	jitter_run_init(&run, command->tool);
	describe_build(&run.build, command->tool);
	if (args->version)
		printf("%s %s\n", jitter_tool_names[command->tool],
		       IFSTOOL_VERSION);
	else if (args->build_info)
		status = jitter_json_facts(&run.build, stdout) ? STATUS_ERROR :
								 STATUS_DONE;
	else
		status = measure(&run, command, args);
	jitter_run_free(&run);
	return status;
}
