// SPDX-License-Identifier: GPL-2.0-only

#include "capture/capture.h"
#include "cmd/command.h"
#include "compare/load.h"
#include "compare/words.h"
#include "report/report.h"
#include "util/file.h"

struct report_config {
	struct compare_config inputs;
	const char *output;
};

static const struct opt options[] = {
	OPT_GROUP(compare_options, offsetof(struct report_config, inputs)),
	OPT_GROUP(query_history_options,
		  offsetof(struct report_config, inputs.request.query)),
	{ 'o', "output", "FILE", opt_string,
	  offsetof(struct report_config, output),
	  "HTML (default: report.html; - is stdout), or .svg, .png, .pdf or .gp for gnuplot" },
	{}
};

/* Finds out before a long read, and leaves the file as it was. */
static int check_output(const char *path, struct reason *why)
{
	if (run_files_is_run(path))
		return reason_set(
			why, -EEXIST,
			"%s: the output would overwrite a capture, or pass for one; end its name in .html",
			path);
	return output_check(path, why);
}

/* All in memory, so that a failure leaves an earlier report alone. */
static int render(struct result *result, const struct history_survey *survey,
		  enum gnuplot_format format, struct buffer *content,
		  struct reason *why)
{
	FILE *out = open_memstream(&content->data, &content->len);
	int err = -ENOMEM;

	if (out) {
		err = format ? gnuplot_write(result, format, out) :
			       html_write(result, survey, out);
		err = fclose(out) ? -ENOMEM : err;
	}
	if (err)
		return reason_set(why, err, "cannot draw the report: %m");
	return format && format != GNUPLOT_SCRIPT ? gnuplot_run(content, why) :
						    0;
}

static void announce(const struct result *result, const char *output)
{
	const struct all_runs *all = &result->all;
	const struct gate *gate = &result->gate;
	struct headline headline;

	for_each_note(note, all)
		if (!note->printed)
			msg_warn("%s", note->text);
	for (size_t i = 0; i < gate->nr_checks; i++)
		msg_info("%s: %s", gate_result_name(gate->checks[i].verdict),
			 text_check(gate, &gate->checks[i]).s);
	overview_write(&headline, result);
	msg_info("wrote %s. %s.", output, headline.text.s);
}

static int choose_history(struct runs_request *request, int argc, char **argv,
			  struct reason *why)
{
	char *named =
		(char *)(request->path[SIDE_BASE] ?: request->path[SIDE_CURR]);
	int err = query_take_capture(&request->query, named || argc,
				     named ? &named : argv, why);

	if (!err && request->query.history)
		request->path[SIDE_BASE] = request->query.history;
	return err;
}

static int run_report(void *arg, int argc, char **argv, struct reason *why)
{
	struct report_config *config = arg;
	struct runs_request *request = &config->inputs.request;
	enum gnuplot_format format = gnuplot_format_of(config->output);
	struct result result = { 0 };
	struct buffer content = { 0 };
	struct history_survey survey = {};
	struct history_request past;
	int err;

	request->many = true;
	request->output = config->output;
	request->columns = format ? GNUPLOT_COLUMNS : HTML_COLUMNS;
	err = choose_history(request, argc, argv, why);
	err = err   ?:
		      compare_take_paths(&config->inputs, argc, argv, false,
					 why);
	err = err ?: check_output(config->output, why);
	err = err ?: compare_run(&config->inputs, &result, why);
	past = query_request(&request->query);
	if (!err && past.dir)
		err = history_survey(&survey, &past, &request->query.selection,
				     why);
	err = err   ?:
		      render(&result, past.dir ? &survey : NULL, format,
			     &content, why);
	err = err ?: output_replace(config->output, &content, why);
	if (!err)
		announce(&result, config->output);
	if (!err && survey.incidents.len)
		msg_info("the worst of %zu incidents: %s", survey.incidents.len,
			 survey.incidents.item->headline);
	err = err ?: compare_status(&result);
	history_survey_free(&survey);
	buffer_free(&content);
	result_free(&result);
	return err;
}

static struct command report_command = {
	.name = "report",
	.summary = "Draw a capture or a comparison as a page or a picture",
	.usage = "-b PATH [-c PATH] [-o FILE] [OPTION]...",
	.details =
		"Examples:\n"
		"  ifstool report -b capture.csv\n"
		"  ifstool report -b before/ -c after/ -o change.html\n"
		"  ifstool report -b capture.csv --from 5m --to 6m -o spike.png\n"
		"  ifstool report --from=-12h\n",
	.options = options,
	.defaults = &(const struct report_config){ .output = "report.html" },
	.config_size = sizeof(struct report_config),
	.operands = true,
	.run = run_report,
};
COMMAND(report_command)
