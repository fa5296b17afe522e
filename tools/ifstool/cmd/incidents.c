// SPDX-License-Identifier: GPL-2.0-only
/* ifstool incidents: the episodes of loss in the history. */

#include "cmd/command.h"
#include "explain/explain.h"
#include "feed/feed.h"

#define TEXT_LIMIT 50

struct incidents_config {
	struct query query;
	uint64_t limit;
	bool json;
};

static void incident_row(struct table *table, const struct incident *i,
			 const char *dir)
{
	struct short_text from = incident_from(i), to = incident_to(i);
	struct phrase command = incident_command(i, dir);
	const struct column row[] = {
		{ NULL, "cgroup", value_text(i->cgroup) },
		{ NULL, "container", value_name(i->container) },
		{ "FROM (UTC)", "from", value_text(from.s) },
		{ NULL, "to", value_text(to.s) },
		{ "FOR", NULL, value_ns(i->to_ns - i->from_ns),
		  text_duration(i->to_ns - i->from_ns) },
		{ "LOST", "lost_ns", value_ns(i->lost_ns),
		  text_duration(i->lost_ns) },
		{ "VERDICT", "verdict", value_text(i->verdict) },
		{ NULL, "culprit", value_name(i->culprit) },
		{ "WHAT HAPPENED", "headline", value_text(i->headline) },
		{ "TO EXPLAIN IT", "command", value_text(command.s) },
	};

	table_row(table, row);
}

static int print_json(const struct history_survey *survey,
		      const struct incidents_config *config)
{
	json_object *root = json_object_new_object(), *notes;
	struct table table = { .json = json_list(root, "incidents") };

	array_for_each(i, survey->incidents.item,
		       min_u64(survey->incidents.len,
			       config->limit ?: SIZE_MAX))
		incident_row(&table, i, config->query.history);
	json_set_text(root, "from", text_second(survey->from_ns).s);
	json_set_text(root, "to", text_second(survey->to_ns).s);
	json_set(root, "gaps", gaps_json(&survey->meta));
	notes = json_list(root, "notes");
	array_for_each(item, survey->meta.item, survey->meta.len)
		if (text_after(item->key, META_NOTE))
			json_append(notes, json_text(item->value));
	return json_print(root, stdout);
}

static int print_text(const struct history_survey *survey,
		      const struct incidents_config *config)
{
	size_t nr = survey->incidents.len,
	       shown = min_u64(nr, config->limit ?: TEXT_LIMIT);
	struct table table = { stdout, .apart = true };
	const char *space = "\n";
	int err;

	printf("%s incident%s recorded from %s to %s%s\n",
	       nr ? short_text("%zu", nr).s : "No", nr > 1 ? "s were" : " was",
	       text_second(survey->from_ns).s, text_second(survey->to_ns).s,
	       nr > 1 ? ", worst first" : "");
	array_for_each(i, survey->incidents.item, shown)
		incident_row(&table, i, config->query.history);
	err = table_end(&table);
	if (shown < nr)
		printf("%zu lesser ones are left out; --limit shows more\n",
		       nr - shown);
	array_for_each(item, survey->meta.item, survey->meta.len) {
		struct phrase caveat = meta_caveat(item);

		if (!*caveat.s)
			continue;
		fputs(space, stdout);
		text_line(stdout, "%c%s", toupper((unsigned char)*caveat.s),
			  caveat.s + 1);
		space = "";
	}
	return err;
}

static int stop_at_once(void *feed, struct feed_cgroup *cg)
{
	((struct feed *)feed)->stop = true;
	return 1;
}

/* A name that is mistyped must not pass for a cgroup that had no incident. */
static int check_names(struct query *query, struct reason *why)
{
	struct feed feed = { query, why, .sample = stop_at_once };
	int err;

	query->capture = query->history;
	err = feed_open(&feed) ?: feed_run(&feed);
	feed_close(&feed);
	return err;
}

static int run_incidents(void *arg, int argc, char **argv, struct reason *why)
{
	struct incidents_config *config = arg;
	struct history_request request = query_request(&config->query);
	struct history_survey survey = {};
	int err = history_survey(&survey, &request, &config->query.selection,
				 why);

	if (!err && !survey.incidents.len &&
	    selection_count(&config->query.selection))
		err = check_names(&config->query, why);
	if (!err)
		err = config->json ? print_json(&survey, config) :
				     print_text(&survey, config);
	history_survey_free(&survey);
	return err;
}

#define AT(member) offsetof(struct incidents_config, member)

static const struct opt options[] = {
	OPT_GROUP(query_history_options, AT(query)),
	OPT_GROUP(query_capture_options, AT(query)),
	{ 0, "limit", "N", opt_count, AT(limit),
	  "only the worst N (default 50 as text, and all as JSON)" },
	{ 0, "json", NULL, opt_flag, AT(json), "print JSON" },
	{},
};

static struct command incidents_command = {
	.name = "incidents",
	.summary = "List the times at which a cgroup lost far more than usual",
	.details =
		"Examples:\n"
		"  ifstool incidents --from=-12h\n"
		"  ifstool incidents --from 03:00 --to 03:30 --pod shop/checkout\n",
	.options = options,
	.defaults = &(const struct incidents_config){ .query.history =
							      HISTORY_DIR },
	.config_size = sizeof(struct incidents_config),
	.run = run_incidents,
};
COMMAND(incidents_command);
