// SPDX-License-Identifier: GPL-2.0-only

#include "cmd/command.h"
#include "explain/explain.h"
#include "feed/feed.h"
#include "source/source.h"
#include "util/parse.h"

#define DEFAULT_DURATION_NS (5 * NSEC_PER_SEC)
#define INTERVAL_NS (500 * NSEC_PER_MSEC)
#define TEXT_CGROUPS 3

struct explain_config {
	struct query query;
	struct metrics_config metrics;
	uint64_t duration_ns;

	struct verdict_limits limits;
	const char *thread;
	bool json, verbose;
};

/* What is kept for each cgroup. */
struct explained {
	const char *name;
	struct evidence evidence;
	struct verdict verdict;
};

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	const struct feed *feed = owner;
	struct explained *x = cg->user;

	if (!cg->delta) {
		evidence_begin(&x->evidence, cg->name, feed->meta);
		return 0;
	}
	return feed_describe(feed->meta, cg, true) ?:
		       evidence_add(&x->evidence, cg->delta, cg->offset_ns);
}

static int on_round(void *owner)
{
	msg_progress("measuring for %s; Ctrl-C ends it sooner",
		     text_ns((double)((struct feed *)owner)->duration_ns).s);
	return 0;
}

static void on_gone(void *owner, struct feed_cgroup *cg)
{
	msg_warn("%s was removed; explaining it up to then", cg->name);
}

static void on_release(void *owner, struct feed_cgroup *cg)
{
	evidence_free(&((struct explained *)cg->user)->evidence);
}

static int worst_first(const void *left, const void *right)
{
	const struct explained *a = *(struct explained *const *)left;
	const struct explained *b = *(struct explained *const *)right;

	if (a->verdict.cause_ns != b->verdict.cause_ns)
		return a->verdict.cause_ns < b->verdict.cause_ns ? 1 : -1;
	/* A descendant says more than an ancestor that holds the same loss. */
	return strcmp(b->name, a->name);
}

static bool blames_another(const struct verdict *v)
{
	return v->chief && v->chief->kind == CULPRIT_CGROUP;
}

/* Of a pod's containers, the one that suffers from another is the news. */
static int sufferers_first(const void *left, const void *right)
{
	const struct verdict *a = &(*(struct explained *const *)left)->verdict;
	const struct verdict *b = &(*(struct explained *const *)right)->verdict;

	return verdict_is_trouble(b) - verdict_is_trouble(a) ?:
		       blames_another(b) - blames_another(a) ?:
		       worst_first(left, right);
}

/* How many get more than their headline. */
static size_t shown_in_full(size_t nr, const struct explain_config *config)
{
	if (config->json)
		return nr;
	if (config->query.selection.containers && !config->verbose)
		return 1;
	return min_u64(nr, TEXT_CGROUPS);
}

static int print_one(const struct feed *feed, const struct explained *x,
		     size_t rank, size_t full, const struct usual *usual,
		     const struct explain_config *config)
{
	const struct explanation e = {
		x->name,    &x->evidence,	   &x->verdict,
		feed->meta, feed->capture.undated, config->verbose,
		usual
	};

	if (config->json)
		return explanation_print_json(&e, stdout);
	if (rank && rank < full)
		puts("\n");
	else if (rank == full)
		puts(config->query.selection.containers ?
			     "\nIts other containers:" :
			     "\n\nThe other cgroups; choose one with -G:");
	if (rank < full)
		return explanation_print(&e, stdout);
	text_line(stdout, "%s",
		  verdict_headline(e.verdict, e.cgroup, e.meta).s);
	return 0;
}

static bool saw_nothing(const struct snapshot *sum)
{
	for_each_category(cat)
		if (sum->cat[cat].total_ns)
			return false;
	return true;
}

/* Only those that are shown in full need it. */
static int find_usual(const struct feed *feed, struct explained **ranked,
		      size_t nr, struct usual **usual)
{
	struct history_request request = query_request(feed->query);

	*usual = calloc(nr, sizeof(**usual));
	if (!*usual)
		return -ENOMEM;
	for (size_t i = 0; i < nr; i++)
		(*usual)[i].cgroup = ranked[i]->name;
	return history_usual(&request, feed->capture.cgroup[0]->first_wall_ns,
			     *usual, nr, feed->why);
}

static int conclude(const struct feed *feed,
		    const struct explain_config *config)
{
	struct explained **ranked = NULL;
	struct usual *usual = NULL;
	size_t nr = 0, cap = 0, full;
	int err = 0;

	msg_progress_end();
	feed_warn_gaps(feed);
	feed_warn_folded(feed);
	for_each_feed_cgroup(cg, feed) {
		struct explained *x = cg->user;

		x->name = cg->name;
		verdict_of_recording(&x->verdict, &x->evidence, &config->limits,
				     feed->meta);
		if (!err && x->evidence.sum.span_ns)
			err = array_push(ranked, nr, cap, x);
	}
	if (!ranked && config->query.capture)
		return err   ?:
			       reason_set(
				       feed->why, -ENODATA,
				       "%s covers no time; record at least two samples",
				       config->query.capture);
	if (!ranked)
		return err   ?:
			       reason_set(
				       feed->why, -ENODATA,
				       "the cgroup was removed before it could be measured");
	qsort(ranked, nr, sizeof(void *),
	      config->query.selection.containers ? sufferers_first :
						   worst_first);
	full = shown_in_full(nr, config);
	if (config->thread && nr == 1 && saw_nothing(&ranked[0]->evidence.sum))
		err = reason_set(
			feed->why, -ENOENT,
			"no thread called '%s' ran or waited in %s; without --thread, explain names those that did",
			config->thread, ranked[0]->name);
	if (!err && config->query.history)
		err = find_usual(feed, ranked, full, &usual);
	for (size_t i = 0; !err && i < nr; i++)
		err = print_one(feed, ranked[i], i, full,
				usual && i < full ? &usual[i] : NULL, config);
	free(usual);
	free(ranked);
	return err ?: feed_status(feed);
}

static int run_explain(void *arg, int argc, char **argv, struct reason *why)
{
	struct explain_config *config = arg;
	struct feed feed = {
		.query = &config->query,
		.why = why,
		.flags = SOURCE_CULPRITS | SOURCE_DETAILS | SOURCE_BORROW,
		.interval_ns = INTERVAL_NS,
		.duration_ns = config->duration_ns,
		.metrics = &config->metrics,
		.user_size = sizeof(struct explained),
		.sample = on_sample,
		.round = on_round,
		.gone = on_gone,
		.release = on_release,
	};
	int status = query_take_capture(&config->query, argc, argv, why);
	bool live = !config->query.capture;

	if (status)
		return status;
	if (live && !selection_count(&config->query.selection))
		return reason_set(
			why, -EINVAL,
			"give a capture to explain, a cgroup with -G, or a time in the history with --from; 'ifstool top' shows which cgroups lose time");
	if (config->query.selection.containers &&
	    !config->query.selection.pods.len)
		return reason_set(
			why, -EINVAL,
			"--containers needs a pod; name one with --pod NAMESPACE/NAME");
	if (config->thread &&
	    (!live || !*config->thread || *config->thread == '*'))
		return reason_set(
			why, -EINVAL, "%s",
			!live ? "--thread narrows what is measured live; a capture has all threads together" :
				"--thread needs a thread's name, or its start and a star");
	source_thread = config->thread;
	config->limits.one_thread = config->thread;
	if (live && !feed.duration_ns)
		feed.duration_ns = DEFAULT_DURATION_NS;
	status = feed_open(&feed) ?: feed_run(&feed);
	/* From here on, Ctrl-C ends the printing. */
	ticker_close(&feed.ticker);
	status = status ?: conclude(&feed, config);
	feed_close(&feed);
	return status;
}

static const char *opt_percent(const char *text, void *field)
{
	int len = (int)strlen(text);
	double value;

	len -= len && text[len - 1] == '%';
	if (parse_double(phrase("%.*s", len, text).s, &value) || value < 0)
		return "a percentage such as 5";
	*(double *)field = value / 100;
	return NULL;
}

#define AT(member) offsetof(struct explain_config, member)

static const struct opt options[] = {
	OPT_GROUP(query_live_options, AT(query)),
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
	  "how long to measure (default 5)" },
	{ 0, "containers", NULL, opt_flag, AT(query.selection.containers),
	  "with --pod: judge each of its containers by itself" },
	{ 0, "thread", "NAME", opt_string, AT(thread),
	  "only the threads of this name; a star at its end matches any text" },
	OPT_GROUP(query_range_options, AT(query)),
	OPT_GROUP(query_history_options, AT(query)),
	{ 0, "min-share", "PERCENT", opt_percent, AT(limits.share),
	  "a cause counts from this share of the cgroup's CPU time (default 5)" },
	{ 0, "min-spike", "TIME", opt_threshold, AT(limits.spike_ns),
	  "or from one event this long (default 100ms)" },
	{ 'v', "verbose", NULL, opt_flag, AT(verbose),
	  "show every category, culprit and metric" },
	{ 0, "json", NULL, opt_flag, AT(json),
	  "print one JSON object for each cgroup" },
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static const struct explain_config defaults = { .limits = VERDICT_DEFAULTS };

static struct command explain = {
	.name = "explain",
	.summary = "Say who took a cgroup's time, and what to try next",
	.usage = "[OPTION]... CAPTURE | -G CGROUP",
	.details =
		"Examples:\n"
		"  ifstool explain -G shop/checkout -d 10\n"
		"  ifstool explain capture.csv --from 10:02:00 --to 10:02:30\n"
		"  ifstool explain -G shop/checkout --from=-10m\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(struct explain_config),
	.operands = true,
	.run = run_explain,
};
COMMAND(explain);
