// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/jitter_options.h"
#include "jitter/trace.h"

#define MAX_BUFFER_KB (1 << 18)

#define ARGS_TYPE struct irq_args

struct irq_args {
	struct jitter_args common;
	const char *target_cpus, *details, *napi, *tracefs, *buffer_kb;
	struct cpulist cpus;
	struct trace_request request;
};

static const struct opt options[] = {
	JITTER_OPT('c', NULL, "CPU", common.cpu,
		   "run the collector on this CPU (default: the first allowed)"),
	JITTER_OPT('n', NULL, "SEC", common.interval,
		   "length of a window (default 1)"),
	OPT_GROUP(jitter_common_options, offsetof(struct irq_args, common)),
	JITTER_OPT(0, "target-cpus", "LIST", target_cpus,
		   "observe only these CPUs, such as 2,4-7"),
	JITTER_OPT(0, "details", NULL, details,
		   "print a row for each CPU and source"),
	JITTER_OPT(0, "napi", NULL, napi,
		   "also observe the work and budget of NAPI polls"),
	JITTER_OPT(0, "tracefs", "DIR", tracefs, "where tracefs is mounted"),
	JITTER_OPT(0, "buffer-kb", "KIB", buffer_kb,
		   "trace buffer of each CPU (default 2048)"),
	{},
};

/* In one spelling, so that "0,1" and "0-1" are the same setting. */
static void note_targets(struct jitter_run *run, const struct cpulist *cpus)
{
	static char text[CPULIST_MAX * 5];
	int len = 0;

	for (int cpu = -1; cpus && (cpu = cpulist_next(cpus, cpu)) >= 0;) {
		int first = cpu;

		while (cpulist_next(cpus, cpu) == cpu + 1)
			cpu++;
		len += snprintf(text + len, sizeof(text) - len,
				first == cpu ? ",%d" : ",%d-%d", first, cpu);
	}
	meta_text(&run->settings, "target_cpus", cpus ? text + 1 : "all");
}

static int configure(struct jitter_run *run, void *data)
{
	struct irq_args *args = data;
	struct trace_request *request = &args->request;

	if (args->details && (args->common.json || args->common.raw))
		return jitter_fail(
			run, -EINVAL,
			"--details cannot be combined with %s, which already names each CPU and source",
			args->common.json ? "--json" : "--raw");
	if (args->target_cpus &&
	    (cpulist_parse(args->target_cpus, &args->cpus) ||
	     !cpulist_count(&args->cpus)))
		return jitter_fail(
			run, -EINVAL,
			"--target-cpus '%s': expected a list of CPUs such as 2,4-7",
			args->target_cpus);
	*request = (struct trace_request){ .dir = args->tracefs,
					   .cpus = args->target_cpus ?
							   &args->cpus :
							   NULL,
					   .buffer_kb = IRQ_DEFAULT_BUFFER_KB,
					   .napi = args->napi };

	run->config.details = args->details;
	run->config.metrics = 1U << JITTER_HARDIRQ | 1U << JITTER_SOFTIRQ |
			      1U << JITTER_WAIT | 1U << JITTER_UNHANDLED |
			      (args->napi ? 1U << JITTER_NAPI : 0);
	note_targets(run, request->cpus);
	meta_bool(&run->settings, "napi", request->napi);
	return jitter_arg_u64(run, "--buffer-kb", args->buffer_kb, 4,
			      MAX_BUFFER_KB, &request->buffer_kb);
}

static int measure(struct jitter_run *run, void *data)
{
	const struct irq_args *args = data;

	meta_u64(&run->probe, "buffer_kb", args->request.buffer_kb);
	return irq_probe(run, &args->request);
}

static int run_irqjitter(void *args, int argc, char **argv, struct reason *why)
{
	return jitter_command_run(
		&(struct jitter_command){ JITTER_IRQ, configure, measure },
		args);
}

static struct command irqjitter = {
	.name = "irqjitter",
	.summary =
		"Time interrupt handlers and softirqs for each CPU and source",
	.details =
		"It needs a mounted tracefs and the right to create an instance there.\n"
		"Times are in ns. Exit status 3 marks lost events or a partial run.\n\n"
		"Examples:\n"
		"  sudo irqjitter -c 0 --duration 10\n"
		"  sudo irqjitter -c 0 --target-cpus 2-3 --details --duration 30\n",
	.options = options,
	.config_size = sizeof(struct irq_args),
	.standalone = true,
	.run = run_irqjitter,
};
COMMAND(irqjitter)
