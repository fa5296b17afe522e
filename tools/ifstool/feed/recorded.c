// SPDX-License-Identifier: GPL-2.0-only
/* The feed's origin in a capture or the history: which of its cgroups a query means. */
#include <libgen.h>
#include <sys/stat.h>

#include "feed/feed.h"

/* One -G or --pod. */
struct wish {
	const char *text;
	bool pod, containers, met;
	int least; /* the rank that a cgroup needs */
};

struct chooser {
	struct feed *feed;
	struct wish *wish;
	size_t nr;
	struct capture survey;
	const struct meta *names;
	uint64_t span_ns; /* of the first cgroup */
	bool any_interval, any_in_range; /* of the chosen */
};

static int rank(const struct wish *wish, const struct meta *names,
		const char *name)
{
	const char *container = container_of_cgroup(names, name), *rest;

	if (!wish->pod)
		return target_rank(wish->text, name, container);
	rest = container && strchr(wish->text, '/') ?
		       text_after(container, wish->text) :
		       NULL;
	return rest && (*rest ? *rest == '/' : !wish->containers);
}

static int survey_sample(void *ctx, struct capture_cgroup *cg,
			 const struct snapshot *now,
			 const struct snapshot *delta)
{
	struct chooser *c = ctx;
	bool open = false;

	array_for_each(wish, c->wish, c->nr) {
		if (!delta && rank(wish, NULL, cg->name) == TARGET_BY_PATH)
			wish->least = TARGET_BY_PATH;
		open |= wish->least < TARGET_BY_PATH;
	}
	return !open;
}

/* A history has each name from the start, and its coarsest steps will do. */
static int survey_name(void *ctx, struct capture_cgroup *cg,
		       const struct snapshot *now, const struct snapshot *delta)
{
	struct chooser *c = ctx;

	array_for_each(wish, c->wish, c->nr)
		wish->least = (int)max_u64(
			wish->least, rank(wish, &c->survey.meta, cg->name));
	return 0;
}

static void survey_history(struct chooser *c)
{
	struct history_request request = query_request(c->feed->query);

	request.grain = HISTORY_COARSEST;
	if (c->nr)
		history_read(&c->survey, &request, survey_name, c, NULL);
	capture_free(&c->survey);
}

/*
 * A container's name may come long after its first sample. So a file is first
 * read for its names, unless each wish turns out to be a path.
 */
static void survey(struct chooser *c)
{
	const char *path = c->feed->query->capture;
	struct reason why;
	struct stat st;
	bool was_silent;

	if (!c->nr || !strcmp(path, "-") || stat(path, &st) ||
	    !S_ISREG(st.st_mode))
		return;
	was_silent = msg_set_silent(true);
	capture_read(&c->survey, path, survey_sample, c, &why);
	msg_set_silent(was_silent);
	c->names = &c->survey.meta;
	array_for_each(wish, c->wish, c->nr)
		array_for_each(
			cg, c->survey.cgroup,
			wish->least < TARGET_BY_PATH ? c->survey.nr_cgroups : 0)
			wish->least = (int)max_u64(
				wish->least, rank(wish, c->names, (*cg)->name));
	/* Only the names are needed from here on. */
	capture_free(&(struct capture){ .cgroup = c->survey.cgroup,
					.nr_cgroups = c->survey.nr_cgroups });
}

/* What lies within a container or a pod has its name too, and is part of it. */
static bool is_wished(struct chooser *c, const char *name,
		      const struct feed_cgroup *above)
{
	/* From a pipe, a child can be chosen before its parent is. */
	struct path parent = path_of("%s", name);
	const char *outer = above ? above->name : dirname(parent.s);
	bool wished = false;

	array_for_each(wish, c->wish, c->nr) {
		int fit = rank(wish, c->names, name);

		if (fit < wish->least ||
		    (fit < TARGET_BY_PATH &&
		     rank(wish, c->names, outer) >= wish->least))
			continue;
		wish->met = true;
		wished = true;
	}
	return wished;
}

static int choose(struct chooser *c, struct capture_cgroup *recorded)
{
	struct feed *feed = c->feed;
	const struct feed_cgroup *above =
		c->nr ? name_map_above(&feed->chosen, recorded->name) : NULL;
	bool named = is_wished(c, recorded->name, above);
	struct feed_cgroup *cg;

	if (c->nr && !named && !(above && feed->query->selection.max_depth))
		return 0;
	cg = feed_add(feed, recorded->name, named);
	if (!cg)
		return -ENOMEM;
	cg->recorded = recorded;
	cg->first_mono_ns = recorded->first_mono_ns;
	recorded->user = cg;
	return name_map_add(&feed->chosen, cg);
}

static int yield(struct feed *feed, struct feed_cgroup *cg,
		 const struct snapshot *now, const struct snapshot *delta)
{
	cg->now = now;
	cg->delta = delta;
	return feed_deliver(feed, cg);
}

static int on_sample(void *ctx, struct capture_cgroup *recorded,
		     const struct snapshot *now, const struct snapshot *delta)
{
	struct chooser *c = ctx;
	struct feed *feed = c->feed;
	bool in_range = delta && feed->capture.in_range;
	struct feed_cgroup *cg;
	int err = 0;

	if (!recorded->index)
		c->span_ns = now->mono_ns - recorded->first_mono_ns;
	/* From a pipe, a name is known only once it has passed. */
	if (!recorded->user &&
	    (recorded->samples <= 4 || recorded->samples % 16 == 0 ||
	     (delta && delta->resets)))
		err = choose(c, recorded);
	cg = recorded->user;
	if (err || !cg)
		return err;
	c->any_interval |= !!delta;
	c->any_in_range |= in_range;
	if (feed->flags & SOURCE_OWN_DETAIL)
		return replay_hold(feed, cg, in_range ? delta : NULL);
	if (!cg->samples)
		err = yield(feed, cg, now, NULL);
	return err || !in_range ? err : yield(feed, cg, now, delta);
}

static bool may_fold(void *ctx, struct capture_cgroup *recorded)
{
	struct feed_cgroup *cg = recorded->user;

	if (cg && (cg->named || cg->pinned))
		return false;
	if (cg)
		feed_remove(((struct chooser *)ctx)->feed, cg);
	return true;
}

static struct phrase suggest(const struct feed *feed, const struct wish *wish)
{
	struct near_names near = { wish->text };

	array_for_each(cg, feed->capture.cgroup, feed->capture.nr_cgroups)
		near_names_offer(&near,
				 container_of_cgroup(feed->meta, (*cg)->name) ?:
					 (*cg)->name);
	return near_names_ask(&near);
}

static int check_choice(const struct chooser *c)
{
	const struct feed *feed = c->feed;
	const struct capture_cgroup *first = feed->capture.cgroup[0];
	const char *path = feed->query->capture;
	bool any = false;

	array_for_each(wish, c->wish, c->nr)
		any |= wish->met;
	array_for_each(wish, c->wish, c->nr) {
		struct phrase miss = phrase(
			"%s has no %s '%s'%s; it has '%s'%s%s", path,
			wish->pod ? "pod" : "cgroup", wish->text,
			feed->query->history ? " in that range" : "",
			first->name,
			feed->capture.nr_cgroups > 1 ?
				" and others that 'ifstool summary' lists" :
				"",
			suggest(feed, wish).s);

		if (!any)
			return reason_set(feed->why, -ENOENT, "%s", miss.s);
		if (!wish->met)
			msg_warn("%s", miss.s);
	}
	if (c->any_interval && !c->any_in_range)
		return reason_set(
			feed->why, -ENODATA,
			"%s has no interval%s between --from and --to; it lasts %s from %s",
			path, c->nr ? " of that cgroup" : "",
			text_ns((double)c->span_ns).s,
			text_utc(first->first_wall_ns).s);
	return 0;
}

static int read_capture(struct chooser *c)
{
	struct feed *feed = c->feed;

	survey(c);
	feed->capture.range = feed->query->range;
	return capture_read(&feed->capture, feed->query->capture, on_sample, c,
			    feed->why);
}

static int on_step(void *ctx)
{
	struct feed *feed = ((struct chooser *)ctx)->feed;

	return feed->round(feed);
}

static int read_history(struct chooser *c)
{
	struct feed *feed = c->feed;
	struct history_request request = query_request(feed->query);
	bool verbatim = feed->flags & FEED_VERBATIM;

	survey_history(c);
	request.eager = feed->flags & SOURCE_OWN_DETAIL;
	request.no_sums = verbatim || request.eager || feed->sample;
	request.node_metrics = c->nr && !feed->query->selection.max_depth;
	request.max_facts = verbatim ? FEED_VERBATIM_FACTS : 0;
	request.step = verbatim ? on_step : NULL;
	/* A coarser step may have folded the one that is asked for. */
	if (!c->nr && !verbatim && !request.eager)
		request.grain = HISTORY_BY_LENGTH;
	return history_read(&feed->capture, &request, on_sample, c, feed->why);
}

int recorded_run(struct feed *feed)
{
	const struct selection *selection = &feed->query->selection;
	const struct strings *cgroups = &selection->cgroups;
	struct chooser c = { feed, .nr = selection_count(selection),
			     .names = feed->meta };
	int err;

	c.wish = calloc(c.nr + 1, sizeof(*c.wish));
	if (!c.wish)
		return -ENOMEM;
	for (size_t i = 0; i < c.nr; i++)
		c.wish[i] = (struct wish){
			i < cgroups->len ?
				cgroups->item[i] :
				selection->pods.item[i - cgroups->len],
			i >= cgroups->len, selection->containers, .least = 1
		};
	feed->capture.release = may_fold;
	err = feed->query->history ? read_history(&c) : read_capture(&c);
	feed->partial = feed->capture.cut;
	err = err ?: check_choice(&c);
	if (!err && feed->flags & SOURCE_OWN_DETAIL)
		err = replay_finish(feed);
	meta_free(&c.survey.meta);
	free(c.wish);
	return feed->stop && err > 0 ? 0 : err;
}

void feed_warn_gaps(const struct feed *feed)
{
	array_for_each(item, feed->meta->item, feed->meta->len)
		if (*meta_caveat(item).s)
			msg_warn("%s: %s", feed->query->capture,
				 meta_caveat(item).s);
}

void feed_warn_folded(const struct feed *feed)
{
	if (feed->capture.folded && !selection_count(&feed->query->selection))
		msg_warn(CAPTURE_FOLDED_NOTE, feed->query->capture,
			 feed->capture.folded);
}
