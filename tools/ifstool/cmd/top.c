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
	bool round_open, screen_is_open;
	struct path reopen; /* the cgroup that was open before a step in time */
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
		if (!cg->user)
			return -ENOMEM;
		return strcmp(cg->name, top->reopen.s) ?
			       0 :
			       rows_open(&top->rows, cg->user);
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
	if (!top->screen_is_open && screen_open())
		return reason_set(
			top->feed.why, -ENOTTY,
			"cannot draw on a terminal of type '%s'; set TERM, or use --batch",
			getenv("TERM") ?: "");
	top->screen_is_open = true;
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
	if (!err && !config->batch && !intervals)
		err = open_screen(top);
	if (!config->batch)
		return err || (!intervals && config->query.history) ?
			       err :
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
		return event != TICKER_SIGNAL && !top->tui.paused;
	if (event == TICKER_SIGNAL)
		screen_resize();
	else
		result = top->keys.revents & ~POLLIN ? 1 :
						       tui_read_keys(&top->tui);
	top->feed.stop = result;
	return result < 0 ? result : tui_draw(&top->tui);
}

/* Sets where the next reading of the history starts. */
static int aim(struct top *top, struct query *query, int64_t shown_ns)
{
	struct history_request request = query_request(query);
	struct moment *from = &query->range.from;
	enum tui_travel travel = top->tui.travel;

	top->tui.travel = TRAVEL_NONE;
	query->range = (struct time_range){ { MOMENT_DATE, shown_ns } };
	if (travel == TRAVEL_TO_TIME && moment_parse(top->tui.time, from))
		return reason_set(top->feed.why, -EINVAL,
				  "'%s' is not a time such as 03:12 or -2h",
				  top->tui.time);
	if (travel == TRAVEL_NEXT)
		from->ns = top->rows.wall_ns;
	if (travel == TRAVEL_LATER)
		from->ns += MINUTE_NS;
	if (travel == TRAVEL_EARLIER)
		from->ns -= MINUTE_NS - (int64_t)top->rows.span_ns / 2;
	if (travel != TRAVEL_BACK && travel != TRAVEL_EARLIER)
		return 0;
	return history_step_back(&request, &from->ns, top->feed.why);
}

/* @after_ns is the end of the interval before, if the next follows on from it. */
static int start_over(struct top *top, const struct feed *blank,
		      int64_t after_ns)
{
	feed_close(&top->feed);
	top->feed = *blank;
	top->round_open = false;
	top->rows.span_ns = 0;
	top->rows.last_wall_ns = after_ns;
	return feed_open(&top->feed) ?: feed_run(&top->feed);
}

/* Where there is nothing to go to, it says so and stays. */
static int travel(struct top *top, struct query *query,
		  const struct feed *blank)
{
	int64_t shown_ns = top->rows.wall_ns - (int64_t)top->rows.span_ns;
	bool onward = top->tui.travel == TRAVEL_NEXT;
	int err = aim(top, query, shown_ns);

	if (top->rows.opened)
		top->reopen = path_of("%s", top->rows.opened->node.id.name);
	else if (top->tui.mode != TUI_OPENED)
		*top->reopen.s = '\0';
	err = err ?: start_over(top, blank, onward ? top->rows.wall_ns : 0);
	if (err != -ENODATA && err != -ENOENT && err != -EINVAL)
		return err;
	top->tui.notice = phrase("%s", top->feed.why->text);
	query->range = (struct time_range){ { MOMENT_DATE, shown_ns } };
	return start_over(top, blank, 0);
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
	const char *recorded = config->query.capture;
	struct feed blank;

	config->batch |= config->json || !isatty(STDIN_FILENO) ||
			 !isatty(STDOUT_FILENO);
	if (config->batch && recorded)
		top.feed.interval_ns = 0;
	else if (config->batch && !config->count && !config->duration_ns)
		config->count = 1;
	config->query.selection.max_depth = TARGET_ANY_DEPTH;
	top.rows.dated = config->query.history;
	blank = top.feed;
	err = err ?: feed_open(&top.feed);
	if (!err && !recorded)
		feed_announce(&top.feed, "measuring");
	top.tui =
		(struct tui){ &top.rows, top.feed.meta, config->query.history };
	err = err ?: feed_run(&top.feed);
	while (!err && top.tui.travel)
		err = travel(&top, &config->query, &blank);
	screen_close();
	msg_set_silent(false);
	if (!err && recorded)
		feed_warn_gaps(&top.feed);
	if (!err && recorded && top.feed.rounds < 2 && !top.feed.stop)
		err = reason_set(
			why, -ENODATA,
			"%s covers no time; record at least two samples",
			recorded);
	if (!err && !recorded && top.feed.exhausted)
		msg_warn("the cgroup was removed");
	feed_close(&top.feed);
	rows_free(&top.rows);
	return err   ?:
		       ((recorded ? top.feed.partial : top.feed.exhausted) ?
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
	OPT_GROUP(query_history_options, AT(query)),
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
		   "  ifstool top node.csv.gz --from 10:02:00\n"
		   "  ifstool top --from 03:12\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(struct top_config),
	.operands = true,
	.run = run_top,
};
COMMAND(top_command);
