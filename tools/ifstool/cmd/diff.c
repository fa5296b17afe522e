// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "compare/options.h"
#include "compare/diff.h"

typedef int diff_printer(const struct result *result,
			 const struct strings *only, FILE *out);

struct diff_config {
	struct compare_config inputs;
	struct strings only;
	diff_printer *print;
};

static const char *opt_format(const char *text, void *field)
{
	diff_printer **print = field;

	if (!strcasecmp(text, "table"))
		*print = diff_print_table;
	else if (!strcasecmp(text, "markdown") || !strcasecmp(text, "md"))
		*print = diff_print_markdown;
	else if (!strcasecmp(text, "json"))
		*print = diff_print_json;
	else
		return "table, markdown or json";
	return NULL;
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
	{ 0, "format", "FORMAT", opt_format, AT(print),
	  "table (default), markdown or json" },
	{ 0, "markdown", NULL, opt_markdown, AT(print), "--format markdown" },
	{ 0, "json", NULL, opt_json, AT(print), "--format json" },
	{}
};

static bool patterns_match(const struct strings *only,
			   const struct comparison *cmp)
{
	for (size_t i = 0; i < only->len; i++) {
		const struct strings one = { &only->item[i], 1 };
		size_t at = 0;

		while (at < cmp->nr_changes &&
		       !diff_selects(&one, &cmp->changes[at]))
			at++;
		if (at == cmp->nr_changes) {
			msg_error(
				"--only '%s' matches no metric; diff without it lists them",
				only->item[i]);
			return false;
		}
	}
	return true;
}

static int run_diff(void *arg, int argc, char **argv)
{
	struct diff_config *config = arg;
	struct result result = { 0 };
	int status = STATUS_ERROR;

	if (compare_take_paths(&config->inputs, argc, argv, true) &&
	    compare_run(&config->inputs, &result) &&
	    patterns_match(&config->only, result.cmp)) {
		int err = config->print(&result, &config->only, stdout);

		if (err)
			msg_error("cannot print the comparison: %s",
				  strerror(-err));
		else
			status = compare_status(&result);
	}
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
	.defaults = &(const struct diff_config){ .print = diff_print_table },
	.config_size = sizeof(struct diff_config),
	.operands = true,
	.run = run_diff,
};
COMMAND(diff_command)
