// SPDX-License-Identifier: GPL-2.0-only
#include "compare/options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/command.h"

static const char *opt_basis(const char *text, void *field)
{
	static const char *const names[NR_BASES] = { "second", "cpu-second",
						     "run" };

	for (enum basis basis = 0; basis < NR_BASES; basis++) {
		if (!strcasecmp(text, names[basis])) {
			*(enum basis *)field = basis;
			return NULL;
		}
	}
	return "second, cpu-second or run";
}

#define AT(member) offsetof(struct compare_config, member)

const struct opt compare_options[] = {
	{ 'b', "base", "PATH", opt_string, AT(request.path[SIDE_BASE]),
	  "a capture, a probe's JSON Lines, or a folder of runs" },
	{ 'c', "curr", "PATH", opt_string, AT(request.path[SIDE_CURR]),
	  "what to compare with the base" },
	{ 'G', "cgroup", "CGROUP", opt_string, AT(request.cgroup),
	  "only this cgroup, of a capture of many" },
	{ 0, "from", "TIME", opt_time_or_zero, AT(request.from_ns),
	  "start this long after each capture's first sample" },
	{ 0, "to", "TIME", opt_time, AT(request.to_ns),
	  "end this long after each capture's first sample" },
	{ 0, "per", "UNIT", opt_basis, AT(basis),
	  "time and events per second (default), cpu-second or run" },
	{ 0, "fail-if", "EXPR", opt_strings, AT(rules),
	  "a limit such as 'softirq.time>+10%' or 'any.p99>2x'; may repeat" },
	{ 0, "point", NULL, opt_flag, AT(point),
	  "judge limits by the ratio alone, ignoring the noise between runs" },
	{}
};

/* "ifstool run --versus" leaves both sides in one folder. */
static void open_halves(struct compare_config *inputs)
{
	static const char *const names[NR_SIDES] = { "base", "curr" };
	const char **path = inputs->request.path;

	for (int side = 0; side < NR_SIDES; side++) {
		struct path *half = &inputs->halves[side];
		size_t len = strlen(path[SIDE_BASE]);

		snprintf(half->s, sizeof(half->s), "%s%s%s/", path[SIDE_BASE],
			 len && path[SIDE_BASE][len - 1] == '/' ? "" : "/",
			 names[side]);
		if (!len || access(half->s, F_OK))
			return;
	}
	for (int side = 0; side < NR_SIDES; side++)
		path[side] = inputs->halves[side].s;
}

bool compare_take_paths(struct compare_config *inputs, int argc, char **argv,
			bool needs_curr)
{
	const char **path = inputs->request.path;
	int used = 0;

	for (int side = 0; side < NR_SIDES && used < argc; side++)
		if (!path[side])
			path[side] = argv[used++];
	if (path[SIDE_BASE] && !path[SIDE_CURR])
		open_halves(inputs);
	if (used < argc)
		msg_error(
			"unexpected argument '%s'; for several runs, name their folder",
			argv[used]);
	else if (!path[SIDE_BASE])
		msg_error(
			"no input; name a capture or a folder of runs with -b");
	else if (!path[SIDE_CURR] && (needs_curr || inputs->rules.len))
		msg_error(
			"nothing to compare with; name a capture or a folder of runs with -c");
	else if (inputs->request.to_ns &&
		 inputs->request.to_ns <= inputs->request.from_ns)
		msg_error("--to must be later than --from");
	else
		return true;
	return false;
}

bool compare_run(struct compare_config *inputs, struct result *result)
{
	struct reason why;
	int err = 0;

	*result = (struct result){ .gate.point = inputs->point };
	for (size_t i = 0; !err && i < inputs->rules.len; i++)
		err = gate_add(&result->gate, inputs->rules.item[i], &why);
	free(inputs->rules.item);
	inputs->rules = (struct strings){ 0 };
	/* A gate judges one cgroup. */
	inputs->request.many &= !result->gate.nr_rules;
	err = err ?: runs_load(&result->all, &inputs->request, &why);
	err = err ?: result_draw(result, inputs->basis, &why);
	if (err)
		msg_error("%s", why.text);
	return !err;
}

int compare_status(const struct result *result)
{
	if (result->gate.verdict == GATE_REGRESSION)
		return STATUS_GATE_FAILED;
	if (result->gate.verdict == GATE_INCONCLUSIVE || result->all.partial)
		return STATUS_PARTIAL;
	return STATUS_DONE;
}
