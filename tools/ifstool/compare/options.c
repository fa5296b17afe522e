// SPDX-License-Identifier: GPL-2.0-only
#include "compare/load.h"

static const char *opt_basis(const char *text, void *field)
{
	static const char *const names[NR_BASES] = { "second", "cpu-second",
						     "run" };

	*(int *)field = table_find(names, text);
	return *(int *)field < 0 ? "second, cpu-second or run" : NULL;
}

#define AT(member) offsetof(struct compare_config, member)

const struct opt compare_options[] = {
	{ 'b', "base", "PATH", opt_string, AT(request.path[SIDE_BASE]),
	  "a capture, a probe's JSON Lines, or a folder of runs" },
	{ 'c', "curr", "PATH", opt_string, AT(request.path[SIDE_CURR]),
	  "what to compare with the base" },
	OPT_GROUP(query_capture_options, AT(request.query)),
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

int compare_take_paths(struct compare_config *inputs, int argc, char **argv,
		       bool needs_curr, struct reason *why)
{
	const struct time_range *range = &inputs->request.query.range;
	const char **path = inputs->request.path;
	int used = 0;

	for (int side = 0; side < NR_SIDES && used < argc; side++)
		if (!path[side])
			path[side] = argv[used++];
	if (path[SIDE_BASE] && !path[SIDE_CURR])
		open_halves(inputs);
	if (used < argc)
		return reason_set(
			why, -EINVAL,
			"unexpected argument '%s'; for several runs, name their folder",
			argv[used]);
	if (!path[SIDE_BASE])
		return reason_set(
			why, -EINVAL,
			"no input; name a capture or a folder of runs with -b");
	if (!path[SIDE_CURR] && (needs_curr || inputs->rules.len))
		return reason_set(
			why, -EINVAL,
			"nothing to compare with; name a capture or a folder of runs with -c");
	if (range->to.kind == MOMENT_OFFSET &&
	    range->from.kind <= MOMENT_OFFSET && range->to.ns <= range->from.ns)
		return reason_set(why, -EINVAL,
				  "--to must be later than --from");
	return 0;
}

int compare_run(struct compare_config *inputs, struct result *result,
		struct reason *why)
{
	int err = 0;

	*result = (struct result){ .gate.point = inputs->point };
	for (size_t i = 0; !err && i < inputs->rules.len; i++)
		err = gate_add(&result->gate, inputs->rules.item[i], why);
	free(inputs->rules.item);
	inputs->rules = (struct strings){ 0 };
	/* A gate judges one cgroup. */
	inputs->request.many &= !result->gate.nr_rules;
	err = err ?: runs_load(&result->all, &inputs->request, why);
	return err ?: result_draw(result, inputs->basis, why);
}

int compare_status(const struct result *result)
{
	if (result->gate.verdict == GATE_REGRESSION)
		return STATUS_GATE_FAILED;
	if (result->gate.verdict == GATE_INCONCLUSIVE || result->all.partial)
		return STATUS_PARTIAL;
	return STATUS_DONE;
}
