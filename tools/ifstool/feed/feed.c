// SPDX-License-Identifier: GPL-2.0-only
/* The query, the list of cgroups and the loop, whatever the origin. */

#include "cgroup/path.h"
#include "feed/feed.h"

static const char *opt_moment(const char *text, void *field)
{
	return moment_parse(text, field) ?
		       "a time from the start (90, 1.5m) or before now (-10m), a UTC time of day (10:00:05) or a date and time (2026-12-25T10:00:05Z)" :
		       NULL;
}

#define AT(member) offsetof(struct query, member)

static const struct opt name_options[] = {
	{ 'G', "cgroup", "CGROUP", opt_strings, AT(selection.cgroups),
	  "a cgroup's path, or a container's id or name; may be repeated" },
	{ 0, "pod", "NS/NAME", opt_strings, AT(selection.pods),
	  "the cgroup of this Kubernetes pod; may be repeated" },
	{},
};

const struct opt query_live_options[] = {
	OPT_GROUP(name_options, 0),
	{ 'p', "pid", "PID", opt_strings, AT(selection.pids),
	  "the cgroup of this process; may be repeated" },
	{ 0, "source", "NAME", opt_string, AT(source), source_help.s },
	{},
};

const struct opt query_range_options[] = {
	{ 0, "from", "TIME", opt_moment, AT(range.from),
	  "skip what is before TIME: 90, -10m, 10:00:05 or 2026-12-25T10:00:05Z" },
	{ 0, "to", "TIME", opt_moment, AT(range.to),
	  "skip what is after TIME" },
	{},
};

const struct opt query_capture_options[] = {
	OPT_GROUP(name_options, 0),
	OPT_GROUP(query_range_options, 0),
	{},
};

const struct opt query_history_options[] = {
	{ 0, "history", "DIR", opt_string, AT(history),
	  "read the history in DIR; with --from and no capture, " HISTORY_DIR },
	{ 0, "recording", "N", opt_count, AT(recording),
	  "only that recording, where a clock that was set back gave a time twice" },
	{},
};

int query_take_capture(struct query *query, int argc, char **argv,
		       struct reason *why)
{
	if (argc && (query->history || query->recording))
		return reason_set(
			why, -EINVAL,
			"'%s' is a capture, and --history and --recording are for a history; give one or the other",
			argv[0]);
	if (argc && (!strcmp(basename(argv[0]), STORE_FILE) ||
		     !access(path_of("%s/" STORE_FILE, argv[0]).s, F_OK)))
		return reason_set(
			why, -EINVAL,
			"'%s' is a history, not a capture; give its folder with --history",
			argv[0]);
	if (!argc && (query->range.from.kind || query->range.to.kind ||
		      query->recording))
		query->history = query->history ?: HISTORY_DIR;
	query->capture = argc ? argv[0] : query->history;
	return argc > 1 ?
		       reason_set(why, -EINVAL,
				  "unexpected argument '%s'; name one capture",
				  argv[1]) :
		       0;
}

struct feed_cgroup *feed_add(struct feed *feed, const char *name, bool named)
{
	struct feed_cgroup *cg =
		calloc(1, sizeof(*cg) + feed->user_size + strlen(name) + 1);

	if (!cg)
		return NULL;
	cg->user = feed->user_size ? cg + 1 : NULL;
	cg->name = memcpy((char *)(cg + 1) + feed->user_size, name,
			  strlen(name) + 1);
	cg->named = named;
	TAILQ_INSERT_TAIL(&feed->cgroups, cg, link);
	return cg;
}

void feed_remove(struct feed *feed, struct feed_cgroup *cg)
{
	if (feed->release)
		feed->release(feed, cg);
	if (cg->recorded)
		cg->recorded->user = NULL;
	name_map_remove(&feed->chosen, cg);
	TAILQ_REMOVE(&feed->cgroups, cg, link);
	replay_free(cg->held);
	free(cg);
}

int feed_deliver(struct feed *feed, struct feed_cgroup *cg)
{
	cg->samples++;
	cg->offset_ns = cg->delta ? cg->delta->mono_ns - cg->first_mono_ns : 0;
	return feed->sample ? feed->sample(feed, cg) : 0;
}

int feed_open(struct feed *feed)
{
	const struct query *query = feed->query;

	TAILQ_INIT(&feed->cgroups);
	feed->meta = query->capture ? &feed->capture.meta : &feed->described;
	if (query->capture &&
	    (feed->duration_ns || query->selection.pids.len || query->source))
		return reason_set(
			feed->why, -EINVAL,
			"-d, -p and --source measure live; in a capture or a history, choose with -G, --pod, --from and --to");
	return query->capture ? 0 : live_open(feed);
}

static int on_event(void *ctx, enum ticker_event event)
{
	struct feed *feed = ctx;
	int due = feed->wake ? feed->wake(feed, event) : 1;

	return (due > 0 ? feed_round(feed) : due) ?: feed->stop;
}

/* Signals are held from before the first round, which may open resctrl groups. */
int feed_run(struct feed *feed)
{
	int err;

	if (feed->query->capture)
		return recorded_run(feed);
	err = ticker_open(&feed->ticker, feed->interval_ns, feed->duration_ns,
			  feed->why);
	err = err ?: feed_round(feed);
	if (!err && !feed->stop)
		err = ticker_run(&feed->ticker, on_event, feed, feed->why);
	return err < 0 ? err : 0;
}

void feed_close(struct feed *feed)
{
	sampler_close(feed->sampler);
	while (!TAILQ_EMPTY(&feed->cgroups))
		feed_remove(feed, TAILQ_FIRST(&feed->cgroups));
	capture_free(&feed->capture);
	meta_free(&feed->described);
	ticker_close(&feed->ticker);
}

/* A capture has what container_name() made of the names. */
struct identity feed_identify(struct feed *feed, const struct feed_cgroup *cg)
{
	struct identity id = { cg->name, feed->label.s, "", "", "", "" };
	struct cgroup_owner owner;
	char *rest;

	if (cg->live)
		return host_identify(cg->live->target->host, cg->name);
	cgroup_path_owner(cg->name, &owner);
	feed->label = phrase("%s/%s", owner.id,
			     container_of_cgroup(feed->meta, cg->name) ?: "");
	rest = feed->label.s;
	strsep(&rest, "/");
	identity_split(&id, rest);
	return id;
}

int feed_rename(struct feed *feed, const struct feed_cgroup *cg,
		struct identity *id)
{
	struct identity now;

	/* Each miss reads the runtimes' files again, so look ever less often. */
	if ((!*id->container_id && (*id->pod || !is_in_pod(id->name))) ||
	    (!*id->container && (cg->samples & (cg->samples - 1))))
		return 0;
	now = feed_identify(feed, cg);
	return identity_update(id, &now);
}
