// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/jitter_options.h"
#include "jitter/probe.h"
#include "source/source.h"

#define ARGS_TYPE struct cpu_args

struct cpu_args {
	struct jitter_args common;
	const char *counter_read, *gap_floor, *explain, *source;
	struct cpu_options options;
};

static const char *const read_modes[] = { "ordered", "relaxed", NULL };
static const struct opt options[] = {
	OPT_GROUP(jitter_counter_options, offsetof(struct cpu_args, common)),
	JITTER_OPT(0, "counter-read", "MODE", counter_read,
		   "ordered (default) or relaxed"),
	JITTER_OPT(0, "gap-floor", "NS", gap_floor,
		   "an iteration this long is a gap (default 1000)"),
	JITTER_OPT(
		0, "explain", NULL, explain,
		"split the gap time into hardirq, softirq, other tasks and the rest"),
	JITTER_OPT(
		0, "source", "NAME", source,
		"for --explain: auto (default), or a source that has culprits"),
	{},
};

static int configure(struct jitter_run *run, void *data)
{
	struct jitter_config *config = &run->config;
	struct cpu_args *args = data;
	const char *sources[8] = { "auto" };
	int relaxed = 0, source = 0, nr = 1, err;

	if (args->explain && config->raw)
		return jitter_fail(
			run, -EINVAL,
			"--explain cannot be combined with --raw: printing would hide most gaps");
	if (args->source && !args->explain)
		return jitter_fail(run, -EINVAL,
				   "--source applies only with --explain");
	for (const struct source_ops *ops = source_list();
	     ops && nr + 1 < (int)ARRAY_SIZE(sources); ops = ops->next)
		if (!ops->lacks_culprits)
			sources[nr++] = ops->name;
	args->options.batch = CPU_DEFAULT_BATCH;
	err = jitter_arg_batch(run, &args->common, &args->options.batch);
	err = err   ?:
		      jitter_arg_choice(run, "--counter-read",
					args->counter_read, read_modes,
					&relaxed);
	err = err   ?:
		      jitter_arg_choice(run, "--source", args->source, sources,
					&source);
	err = err   ?:
		      jitter_arg_u64(run, "--gap-floor", args->gap_floor, 1,
				     NSEC_PER_SEC, &config->gap_floor_ns);
	args->options.relaxed = relaxed;
	args->options.source = sources[source];
	args->options.allow_unstable = args->common.allow_unstable;

	config->metrics = 1U << JITTER_LOOP;
	config->explain = args->explain;
	/* On an edge, the bins tell gaps from the rest. */
	config->gap_floor_ns = finehist_low_edge(config->gap_floor_ns);
	meta_text(&run->settings, "counter_read", read_modes[relaxed]);
	meta_u64(&run->settings, "gap_floor_ns", config->gap_floor_ns);
	meta_bool(&run->settings, "explain", config->explain);
	return err;
}

static int measure(struct jitter_run *run, void *args)
{
	return cpu_probe(run, &((struct cpu_args *)args)->options);
}

static int run_cpujitter(void *args, int argc, char **argv, struct reason *why)
{
	return jitter_command_run(
		&(struct jitter_command){ JITTER_CPU, configure, measure },
		args);
}

static struct command cpujitter = {
	.name = "cpujitter",
	.summary = "Measure the gaps in a busy loop on one CPU",
	.details =
		"Times are in ns. Exit status 3 marks a partial or unqualified run.\n\n"
		"Examples:\n"
		"  cpujitter -c 3 --duration 30 --threshold 5000\n"
		"  sudo cpujitter -c 3 --duration 30 --explain\n"
		"  cpujitter -c 3 --duration 30 --json > stock.jsonl\n",
	.options = options,
	.config_size = sizeof(struct cpu_args),
	.standalone = true,
	.run = run_cpujitter,
};
COMMAND(cpujitter)
