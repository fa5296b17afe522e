// SPDX-License-Identifier: GPL-2.0-only
/* ifstool summary: the totals, rates and percentiles of a capture. */

#include "cmd/command.h"
#include "explain/explain.h"
#include "feed/feed.h"
#include "model/meta.h"

struct summary_config {
	struct query query;
	bool json;
};

#define AT(member) offsetof(struct summary_config, member)

static const struct opt options[] = {
	OPT_GROUP(query_capture_options, AT(query)),
	OPT_GROUP(query_history_options, AT(query)),
	{ 0, "json", NULL, opt_flag, AT(json), "print JSON" },
	{},
};

static void print_setup(const struct capture *capture)
{
	static const char *const keys[] = {
		"host", "kernel", "source", "source_note", "stopped",
	};
	const struct moment *from = &capture->range.from;
	int64_t start_ns = capture->cgroup[0]->first_wall_ns;
	struct phrase line = {};

	if (moment_offset(from, start_ns) > 0)
		start_ns += moment_offset(from, start_ns);
	if (!capture->undated)
		line = phrase("start %s", text_utc(start_ns).s);
	array_for_each(key, keys, ARRAY_SIZE(keys)) {
		const char *value = meta_get(&capture->meta, *key);

		if (value)
			phrase_join(&line, "; ",
				    phrase("%s %s",
					   strchr(*key, '_') ? "note:" : *key,
					   value)
					    .s);
	}
	if (*line.s) {
		text_line(stdout, "%s", line.s);
		putchar('\n');
	}
}

static int print_text(const struct feed *feed)
{
	int err = 0;

	print_setup(&feed->capture);
	for_each_feed_cgroup(cg, feed) {
		fputs(cg == TAILQ_FIRST(&feed->cgroups) ? "" : "\n", stdout);
		err = err   ?:
			      summary_print(cg->name, cg->samples,
					    &cg->recorded->sum, stdout);
	}
	return err;
}

/* One cgroup at a time: a tree of thousands would take gigabytes. */
static int print_json(const struct feed *feed)
{
	json_object *meta = json_object_new_object();
	int err = 0;

	fputs("{\"cgroups\":[", stdout);
	for_each_feed_cgroup(cg, feed) {
		fputs(cg == TAILQ_FIRST(&feed->cgroups) ? "" : ",", stdout);
		err = err   ?:
			      json_write(summary_json(cg->name, cg->samples,
						      &cg->recorded->sum),
					 stdout);
	}
	printf("],\"cut\":%s,", feed->capture.cut ? "true" : "false");
	if (feed->capture.folded)
		printf("\"folded\":%" PRIu64 ",", feed->capture.folded);
	if (feed->query->history || meta_get(feed->meta, META_UNRECORDED)) {
		fputs("\"gaps\":", stdout);
		err = json_write(gaps_json(feed->meta), stdout) ?: err;
		putchar(',');
	}
	fputs("\"meta\":", stdout);
	array_for_each(item, feed->meta->item, feed->meta->len)
		json_set_text(meta, item->key,
			      secret_shown(item->key, item->value));
	err = json_write(meta, stdout) ?: err;
	puts("}");
	return err;
}

static int summarise(const struct feed *feed, bool json)
{
	int err;

	feed_warn_gaps(feed);
	feed_warn_folded(feed);
	err = json ? print_json(feed) : print_text(feed);
	for_each_feed_cgroup(cg, feed)
		if (err || cg->samples > 1)
			return err ?: feed_status(feed);
	msg_warn("%s: one sample gives no totals; it takes two",
		 feed->query->capture);
	return STATUS_PARTIAL;
}

static int run_summary(void *arg, int argc, char **argv, struct reason *why)
{
	struct summary_config *config = arg;
	struct feed feed = { &config->query, why };
	int status = query_take_capture(&config->query, argc, argv, why);

	if (status)
		return status;
	if (!config->query.capture)
		return reason_set(
			why, -EINVAL,
			"name one capture: ifstool summary CSV; or a time in the history, with --from");
	status = feed_open(&feed) ?: feed_run(&feed);
	status = status ?: summarise(&feed, config->json);
	feed_close(&feed);
	return status;
}

static struct command summary = {
	.name = "summary",
	.summary = "Show a capture's totals, rates and percentiles",
	.usage = "[OPTION]... CSV | --from TIME",
	.details = "CSV may be compressed with gzip; - is standard input.\n"
		   "A percentile is its bucket's upper edge, shown as <=.\n",
	.options = options,
	.config_size = sizeof(struct summary_config),
	.operands = true,
	.run = run_summary,
};
COMMAND(summary);
