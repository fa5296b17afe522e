// SPDX-License-Identifier: GPL-2.0-only

#include "cmd/command.h"
#include "compare/load.h"
#include "compare/words.h"

struct diff_config {
	struct compare_config inputs;
	struct strings only;
	int format;
};

static const char *opt_format(const char *text, void *field)
{
	static const char *const names[] = { "table", "markdown", "json" };

	*(int *)field =
		table_find(names, strcasecmp(text, "md") ? text : "markdown");
	return *(int *)field < 0 ? "table, markdown or json" : NULL;
}

static const char *opt_markdown(const char *text, void *field)
{
	return opt_format("markdown", field);
}

static const char *opt_json(const char *text, void *field)
{
	return opt_format("json", field);
}

#define AT(member) offsetof(struct diff_config, member)

static const struct opt options[] = {
	OPT_GROUP(compare_options, AT(inputs)),
	{ 0, "only", "PATTERN", opt_strings, AT(only),
	  "show only these metrics, as softirq or '*.time'; may repeat" },
	{ 0, "format", "FORMAT", opt_format, AT(format),
	  "table (default), markdown or json" },
	{ 0, "markdown", NULL, opt_markdown, AT(format), "--format markdown" },
	{ 0, "json", NULL, opt_json, AT(format), "--format json" },
	{}
};

static int check_patterns(const struct strings *only,
			  const struct comparison *cmp, struct reason *why)
{
	for (size_t i = 0; i < only->len; i++) {
		const struct strings one = { &only->item[i], 1 };
		size_t at = 0;

		while (at < cmp->nr_changes &&
		       !diff_selects(&one, &cmp->changes[at]))
			at++;
		if (at == cmp->nr_changes)
			return reason_set(
				why, -ENOENT,
				"--only '%s' matches no metric; diff without it lists them",
				only->item[i]);
	}
	return 0;
}

static int run_diff(void *arg, int argc, char **argv, struct reason *why)
{
	struct diff_config *config = arg;
	struct result result = { 0 };
	int status = compare_take_paths(&config->inputs, argc, argv, true, why);

	config->inputs.request.many = true;
	status = status ?: compare_run(&config->inputs, &result, why);
	status = status ?: check_patterns(&config->only, result.cmp, why);
	status = status ?:
			  diff_print(&result, &config->only, config->format,
				     stdout);
	status = status ?: compare_status(&result);
	result_free(&result);
	return status;
}

static struct command diff_command = {
	.name = "diff",
	.summary = "Compare two sets of runs, and fail on a regression",
	.usage = "-b PATH -c PATH [OPTION]...",
	.details =
		"Exit status: 0 within every limit, 1 past a limit, 2 error, 3 inconclusive\n"
		"or partial.\n"
		"\n"
		"Examples:\n"
		"  ifstool diff -b before/ -c after/\n"
		"  ifstool diff -b before/ -c after/ --fail-if 'softirq.time>+10%'\n",
	.options = options,

	.config_size = sizeof(struct diff_config),
	.operands = true,
	.run = run_diff,
};
COMMAND(diff_command)
