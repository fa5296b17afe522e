// SPDX-License-Identifier: GPL-2.0-only

#include "cmd/command.h"
#include "feed/feed.h"
#include "top/screen.h"
#include "top/top.h"

struct top_config {
	struct query query;
	struct top_view view;
	uint64_t interval_ns, duration_ns, count, limit;
	bool batch, json;
};

struct top {
	struct feed feed;
	const struct top_config *config;
	struct rows rows;
	struct tui tui;
	struct pollfd keys;
	bool round_open;
};

static void begin_round(struct top *top)
{
	if (!top->round_open)
		rows_begin_round(&top->rows);
	top->round_open = true;
}

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	struct top_row *row = cg->user;
	struct top *top = owner;

	begin_round(top);
	if (!row) {
		struct identity id = feed_identify(owner, cg);

		cg->user = rows_add(&top->rows, &id);
		return cg->user ? 0 : -ENOMEM;
	}
	if (feed_rename(owner, cg, &row->node.id) < 0 ||
	    (row == top->rows.opened &&
	     feed_describe(top->feed.meta, cg, true)))
		return -ENOMEM;
	return rows_sample(&top->rows, row, cg->delta, cg->own);
}

static void on_gone(void *owner, struct feed_cgroup *cg)
{
	begin_round(owner);
	if (cg->user)
		rows_remove(cg->user);
	cg->user = NULL;
}

static int open_screen(struct top *top)
{
	if (screen_open())
		return reason_set(
			top->feed.why, -ENOTTY,
			"cannot draw on a terminal of type '%s'; set TERM, or use --batch",
			getenv("TERM") ?: "");
	/* The capture's reader would write across the screen. */
	msg_set_silent(top->config->query.capture);
	top->feed.ticker.fds = &top->keys;
	top->feed.ticker.nr_fds = 1;
	return ticker_catch(&top->feed.ticker, SIGWINCH);
}

static int on_round(void *owner)
{
	struct top *top = owner;
	const struct top_config *config = top->config;
	uint64_t intervals = top->feed.rounds - 1;
	int err;

	if (top->feed.exhausted)
		return 0;
	begin_round(top);
	top->round_open = false;
	top->feed.stop |= intervals && intervals == config->count;
	err = rows_end_round(&top->rows);
	if (!config->batch)
		return err					  ?:
			       (intervals ? 0 : open_screen(top)) ?:
			       tui_draw(&top->tui);
	if (err || !intervals)
		return err;
	fputs(intervals > 1 && !config->json ? "\n" : "", stdout);
	err = rows_print(&top->rows, top->feed.meta, config->limit,
			 config->json, stdout);
	return err ?: (fflush(stdout) ? -EIO : 0);
}

static int on_event(void *owner, enum ticker_event event)
{
	struct top *top = owner;
	int result = 0;

	if (event == TICKER_TICK || event == TICKER_END ||
	    top->feed.ticker.ending)
		return event != TICKER_SIGNAL;
	if (event == TICKER_SIGNAL)
		screen_resize();
	else
		result = top->keys.revents & ~POLLIN ? 1 :
						       tui_read_keys(&top->tui);
	top->feed.stop = result;
	return result < 0 ? result : tui_draw(&top->tui);
}

static int run_top(void *arg, int argc, char **argv, struct reason *why)
{
	struct top_config *config = arg;
	struct top top = {
		{ &config->query, why,
		  SOURCE_CULPRITS | SOURCE_OWN_DETAIL | FEED_TREE,
		  config->interval_ns, config->duration_ns, .sample = on_sample,
		  .round = on_round, .wake = on_event, .gone = on_gone,
		  .release = on_gone },
		config,
		.rows.view = config->view,
		.keys = { STDIN_FILENO, POLLIN },
	};
	int err = query_take_capture(&config->query, argc, argv, why);

	config->batch |= config->json || !isatty(STDIN_FILENO) ||
			 !isatty(STDOUT_FILENO);
	if (config->batch && argc)
		top.feed.interval_ns = 0;
	else if (config->batch && !config->count && !config->duration_ns)
		config->count = 1;
	config->query.selection.max_depth = TARGET_ANY_DEPTH;
	err = err ?: feed_open(&top.feed);
	if (!err && !argc)
		feed_announce(&top.feed, "measuring");
	top.tui = (struct tui){ &top.rows, top.feed.meta };
	err = err ?: feed_run(&top.feed);
	screen_close();
	msg_set_silent(false);
	if (!err && argc && top.feed.rounds < 2 && !top.feed.stop)
		err = reason_set(
			why, -ENODATA,
			"%s covers no time; record at least two samples",
			argv[0]);
	if (!err && !argc && top.feed.exhausted)
		msg_warn("the cgroup was removed");
	feed_close(&top.feed);
	rows_free(&top.rows);
	return err   ?:
		       ((argc ? top.feed.partial : top.feed.exhausted) ?
				STATUS_PARTIAL :
				STATUS_DONE);
}

static const char *opt_sort(const char *text, void *field)
{
	*(int *)field = find_name(top_rates, nr_top_rates + 1,
				  sizeof(*top_rates), text);
	return *(int *)field < 0 ? top_keys_help.s : NULL;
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
	OPT_GROUP(query_live_options, AT(query)),
	OPT_GROUP(query_range_options, AT(query)),
	{ 'i', "interval", "SEC", opt_interval, AT(interval_ns),
	  "time between updates (default 1)" },
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
	  "stop after this long" },
	{ 'n', "count", "N", opt_count, AT(count), "stop after N updates" },
	{ 's', "sort", "KEY", opt_sort, AT(view.sort), top_keys_help.s },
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
	.usage = "[OPTION]... [CAPTURE]",
	.details = "Press ? for the keys and the columns.\n\n"
		   "Examples:\n"
		   "  ifstool top\n"
		   "  ifstool top --batch --sort taken --leaves --limit 5\n"
		   "  ifstool top node.csv.gz --from 10:02:00\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(struct top_config),
	.operands = true,
	.run = run_top,
};
COMMAND(top_command);
