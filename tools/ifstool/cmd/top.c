// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/command.h"
#include "feed/live.h"
#include "top/tui.h"
#include "top/screen.h"
#include "util/ticker.h"

struct top_config {
	struct selection selection;
	struct top_view view;
	uint64_t interval_ns, duration_ns, count, limit;
	bool batch, json;
};

struct top {
	const struct top_config *config;
	struct sampler *sampler;
	struct rows rows;
	struct meta meta;
	struct tui tui;
	uint64_t intervals;
	struct reason why; /* printed once the terminal is restored */
};

static int on_sample(void *ctx, struct watched *cg,
		     const struct snapshot *before,
		     const struct snapshot *delta)
{
	struct top_row *row = cg->user;
	struct top *top = ctx;

	if (!row) {
		struct target_labels labels;
		struct identity id = live_identity(cg, &labels);

		cg->user = rows_add(&top->rows, &id);
		return cg->user ? 0 : -ENOMEM;
	}
	if (row == top->rows.opened &&
	    live_name_containers(&top->meta, cg, delta))
		return -ENOMEM;
	if (live_rename(&row->node, cg) < 0)
		return -ENOMEM;
	return rows_sample(&top->rows, row, delta, cg->own);
}

static void on_drop(void *ctx, struct watched *cg, bool gone)
{
	if (cg->user)
		rows_remove(cg->user);
}

static int take_round(struct top *top)
{
	rows_begin_round(&top->rows);
	return sampler_round(top->sampler, &top->why) ?:
		       rows_end_round(&top->rows);
}

static int print_table(struct top *top)
{
	const struct top_config *config = top->config;
	int err;

	if (top->intervals > 1 && !config->json)
		putchar('\n');
	err = (config->json ? rows_print_json : rows_print)(
		&top->rows, &top->meta, config->limit, stdout);
	/* main() reports a failed write. */
	return err ?: !!fflush(stdout);
}

/* Each of these returns 1 to stop, 0 or -errno. */
static int on_tick(struct top *top, bool last)
{
	const struct top_config *config = top->config;
	int err = take_round(top);

	top->intervals++;
	if (!err && config->batch)
		err = print_table(top);
	return err ?: last || top->intervals == config->count;
}

static int on_event(struct top *top, struct ticker *ticker)
{
	struct pollfd keys = { STDIN_FILENO, POLLIN };
	int event = ticker_wait(ticker, &keys, !top->config->batch);

	if (event == TICKER_TICK || event == TICKER_END)
		return on_tick(top, event == TICKER_END);
	if (event == TICKER_FD)
		return keys.revents & ~POLLIN ? 1 : tui_read_keys(&top->tui);
	if (event != TICKER_SIGNAL || ticker->signal != SIGWINCH)
		return event < 0 ? event : 1;
	screen_resize();
	return 0;
}

static int follow(struct top *top)
{
	const struct top_config *config = top->config;
	struct ticker ticker;
	int result =
		ticker_open(&ticker, config->interval_ns, config->duration_ns);

	if (result)
		return result;
	if (!config->batch && screen_open())
		result = reason_set(
			&top->why, -ENOTTY,
			"cannot draw on a terminal of type '%s'; set TERM, or use --batch",
			getenv("TERM") ?: "");
	else if (!config->batch)
		result = ticker_catch(&ticker, SIGWINCH);
	while (!result) {
		result = config->batch ? 0 : tui_draw(&top->tui);
		result = result ?: on_event(top, &ticker);
	}
	screen_close();
	ticker_close(&ticker);
	return result < 0 ? result : 0;
}

static int run_top(void *arg, int argc, char **argv)
{
	struct top_config *config = arg;
	struct top top = { config, .rows.view = config->view };
	const struct sampler_hooks hooks = { on_sample, live_read_cpu, on_drop,
					     &top };
	int err;

	config->batch |= config->json || !isatty(STDIN_FILENO) ||
			 !isatty(STDOUT_FILENO);
	if (config->batch && !config->count && !config->duration_ns)
		config->count = 1;
	live_select_tree(&config->selection);
	top.sampler = live_open(&config->selection, SOURCE_OWN_DETAIL, &hooks);
	if (!top.sampler)
		return STATUS_ERROR;
	live_announce(top.sampler, "measuring");
	top.tui = (struct tui){ &top.rows, &top.meta };
	err = live_describe(top.sampler, config->interval_ns, &top.meta);
	err = err ?: take_round(&top) ?: follow(&top);
	if (err == -ENODEV)
		msg_warn("the cgroup was removed");
	else if (err)
		msg_error("%s", *top.why.text ? top.why.text : strerror(-err));
	sampler_close(top.sampler);
	rows_free(&top.rows);
	meta_free(&top.meta);
	return live_status(err);
}

static const char *opt_sort(const char *text, void *field)
{
	for (int key = 0; key < TOP_KEYS; key++) {
		if (!strcasecmp(text, top_key_name(key))) {
			*(enum top_key *)field = key;
			return NULL;
		}
	}
	return "lost, taken, rundelay, throttle, irq, locks, cpu or name";
}

static const char *opt_filter(const char *text, void *field)
{
	struct top_view *view = field;

	if (strlen(text) >= sizeof(view->filter))
		return "at most 127 bytes";
	snprintf(view->filter, sizeof(view->filter), "%s", text);
	return NULL;
}

#define AT(member) offsetof(struct top_config, member)

static const struct opt options[] = {
	OPT_GROUP(selection_options, AT(selection)),
	{ 'i', "interval", "SEC", opt_interval, AT(interval_ns),
	  "time between updates (default 1)" },
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
	  "stop after this long" },
	{ 'n', "count", "N", opt_count, AT(count), "stop after N updates" },
	{ 's', "sort", "KEY", opt_sort, AT(view.sort),
	  "lost (default), taken, rundelay, throttle, irq, locks, cpu or name" },
	{ 'f', "filter", "TEXT", opt_filter, AT(view),
	  "show only cgroups, containers and pods whose name has TEXT" },
	{ 'l', "leaves", NULL, opt_flag, AT(view.leaves),
	  "count nothing twice: a cgroup with children shows only its own time" },
	{ 'b', "batch", NULL, opt_flag, AT(batch),
	  "print plain text: one table, unless -n or -d is given" },
	{ 0, "json", NULL, opt_flag, AT(json),
	  "like --batch, as one JSON object for each update" },
	{ 0, "limit", "N", opt_count, AT(limit),
	  "print only the first N rows of a batch" },
	{},
};

static const struct top_config defaults = { .interval_ns = NSEC_PER_SEC };

static struct command top_command = {
	.name = "top",
	.summary = "Show which cgroups lose time, and which take it",
	.details = "Press ? for the keys and the columns.\n\n"
		   "Examples:\n"
		   "  ifstool top\n"
		   "  ifstool top --batch --sort taken --leaves --limit 5\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(struct top_config),
	.run = run_top,
};
COMMAND(top_command);
