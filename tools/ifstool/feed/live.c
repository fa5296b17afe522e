// SPDX-License-Identifier: GPL-2.0-only
/* The feed's live origin: a sampler, the intp metrics and containers' names. */

#include "cgroup/settings.h"
#include "feed/feed.h"

/*
 * Later containers go by their cgroup's path, so that memory stays bounded.
 * Some room is kept for named cgroups and their culprits.
 */
#define MAX_NAMES 960
#define MAX_DESCENDANTS_NAMES 512
/* Past these, only a culprit's branch has its settings recorded. */
#define MAX_LEAF_SETTINGS 384
/* A weight may change while watch waits for a spike. */
#define SAMPLES_A_SETTING 16

static int adopt(struct feed *feed, struct watched *live)
{
	struct feed_cgroup *cg =
		feed_add(feed, live->target->name, live->selected);

	if (!cg)
		return -ENOMEM;
	cg->live = live;
	live->user = cg;
	if (cg->named && feed->metrics)
		return metrics_open(&cg->metrics, feed->metrics,
				    feed->flags & FEED_TREE &&
						    !strcmp(cg->name, "/") ?
					    NULL :
					    live->target,
				    feed->why);
	return 0;
}

static int on_reading(void *ctx, struct watched *live, struct snapshot *reading)
{
	struct feed *feed = ctx;
	int err = live->user ? 0 : adopt(feed, live);
	const struct feed_cgroup *cg = live->user;

	if (feed->flags & FEED_TREE && !reading->has_cpu)
		watched_read_cpu(live, false);
	if (err || !feed->metrics || !cg->metrics)
		return err;
	err = metrics_sample(cg->metrics, reading);
	return err || cg->samples ? err :
				    metrics_describe(cg->metrics, feed->meta);
}

static int on_sample(void *feed, struct watched *live,
		     const struct snapshot *before,
		     const struct snapshot *delta)
{
	struct feed_cgroup *cg = live->user;

	cg->now = &live->now;
	cg->before = before;
	cg->delta = delta;
	cg->own = live->own;
	if (!delta)
		cg->first_mono_ns = live->now.mono_ns;
	return feed_deliver(feed, cg);
}

static void on_drop(void *ctx, struct watched *live, bool gone)
{
	struct feed_cgroup *cg = live->user;
	struct feed *feed = ctx;

	if (!cg)
		return;
	cg->gone = gone;
	feed->partial |= gone && cg->named;
	if (gone && feed->gone)
		feed->gone(feed, cg);
	metrics_close(cg->metrics);
	cg->metrics = NULL;
	cg->live = NULL;
	if (!cg->named)
		feed_remove(feed, cg);
}

int live_open(struct feed *feed)
{
	const struct sampler_hooks hooks = { on_sample, on_reading, on_drop,
					     feed };
	struct selection selection = feed->query->selection;
	const char *root = "/";
	struct reason why;
	int err;

	if (!selection_count(&selection) && !(feed->flags & FEED_TREE))
		return reason_set(
			feed->why, -EINVAL,
			"no cgroup was given; name one with -G CGROUP, -p PID or --pod NS/NAME");
	if (!selection_count(&selection))
		selection.cgroups = (struct strings){ &root, 1 };
	err = sampler_open(&feed->sampler, &selection, feed->query->source,
			   feed->flags | (feed->flags & FEED_TREE ?
						  SOURCE_NO_SANDBOXES :
						  0),
			   &hooks, &why);
	if (err)
		return reason_set(feed->why, err, "%s", why.text);
	if (feed->metrics)
		feed->metrics->source =
			sampler_source(feed->sampler)->ops->name;
	for (size_t i = 0; !err && i < sampler_count(feed->sampler); i++)
		if (sampler_get(feed->sampler, i)->selected)
			err = adopt(feed, sampler_get(feed->sampler, i));
	return err   ?:
		       source_describe(sampler_source(feed->sampler),
				       feed->interval_ns, feed->meta);
}

int feed_round(struct feed *feed)
{
	struct reason why;
	int err;

	feed->rounds++;
	feed->round_start_ns = clock_mono_ns();
	err = sampler_round(feed->sampler, &why);
	feed->exhausted = err == -ENODEV;
	feed->stop |= feed->exhausted;
	/* A hook's own words say more than the sampler's. */
	if (err && !feed->exhausted)
		return reason_set(*feed->why->text ? NULL : feed->why, err,
				  "%s", why.text);
	return feed->round ? feed->round(feed) : 0;
}

struct host *feed_host(const struct feed *feed)
{
	return sampler_host(feed->sampler);
}

void feed_announce(const struct feed *feed, const char *doing)
{
	const struct source *src = sampler_source(feed->sampler);
	struct reason why;

	msg_info("%s, source %s%s%s", doing, src->ops->name,
		 src->ops->note ? ": " : "", src->ops->note ?: "");
	if (src->no_culprits)
		msg_warn("no culprits: %s", src->no_culprits);
	if (host_lacks_pod_names(feed_host(feed), &why))
		msg_warn("%s", why.text);
}

static bool is_listed(const struct extra *e, void *unused)
{
	return extra_is_list(e->group);
}

void feed_forget(struct feed *feed, struct feed_cgroup *cg)
{
	struct source *src = sampler_source(feed->sampler);
	struct snapshot *now = &cg->live->now;

	/* The intp metrics of a named cgroup follow its running totals. */
	if (!src->ops->forget || cg->named)
		return;
	src->ops->forget(src, cg->live->handle);
	array_for_each(stat, now->cat, nr_categories) {
		if (!(feed->flags & SOURCE_EVERY_VICTIM) || !stat->hist.len)
			hist_free(&stat->hist);
		*stat = (struct cat_stat){
			stat->present,
			.hist = { stat->hist.bucket, .cap = stat->hist.cap },
			.blamed = stat->blamed, .blame = stat->blame
		};
		if (stat->blamed)
			*stat->blame = (struct blame){};
	}
	culprits_free(&now->culprits);
	snapshot_drop_extras(now, is_listed, NULL);
}

static void name_container(struct meta *meta, struct host *host,
			   const char *path)
{
	struct identity id;

	if (meta->len >= MAX_NAMES || container_of_cgroup(meta, path))
		return;
	id = host_identify(host, cgroup_name(path));
	identity_record(meta, &id);
}

void feed_describe_path(struct meta *meta, struct host *host, const char *path)
{
	name_container(meta, host, path);
	settings_record_cpu(meta, host, path, true);
	settings_record(meta, host, HIER_MEMORY, path, true);
	settings_record(meta, host, HIER_BLKIO, path, true);
}

/* Each cgroup along @path whose name is from @first to @last bytes long. */
static void describe_path(struct meta *meta, const struct feed_cgroup *cg,
			  enum hier controller, const char *path, size_t first,
			  size_t last)
{
	struct host *host = cg->live->target->host;
	bool again = !(cg->samples % SAMPLES_A_SETTING);

	for (size_t len = max_u64(first, 2); len <= last; len++) {
		struct path part;

		if (path[len] && path[len] != '/')
			continue;
		part = path_of("%.*s", (int)len, path);
		name_container(meta, host, part.s);
		if (meta->len >= (len == first ? MAX_NAMES : MAX_LEAF_SETTINGS))
			continue;
		if (controller == HIER_CPU)
			settings_record_cpu(meta, host, part.s, again);
		else
			settings_record(meta, host, controller, part.s, again);
	}
}

static void describe_victim(struct meta *meta, const struct feed_cgroup *cg,
			    enum hier controller)
{
	describe_path(meta, cg, controller, path_of("/%s", cg->name).s, 0,
		      *cg->name == '/' ? 0 : strlen(cg->name) + 1);
}

static void describe_culprit(struct meta *meta, const struct feed_cgroup *cg,
			     const struct culprit *c)
{
	enum hier controller = c->cat == CAT_MEMSTALL || c->via == VIA_KSWAPD ?
				       HIER_MEMORY :
			       c->cat == CAT_IOWAIT ? HIER_BLKIO :
						      HIER_CPU;
	bool minor = c->ns < cg->delta->cat[c->cat].total_ns / 20;

	if (c->kind == CULPRIT_IRQ && !minor && meta->len < MAX_NAMES)
		settings_record_irq(meta, c->id);
	if (c->kind == CULPRIT_DEVICE && meta->len < MAX_NAMES)
		settings_record_disk(meta, c->name);
	if (*c->name != '/')
		return;
	if (c->kind == CULPRIT_LIMIT)
		describe_path(meta, cg, controller, c->name, 0,
			      strrchr(c->name, '/') - c->name);
	if (c->kind != CULPRIT_CGROUP)
		return;
	name_container(meta, cg->live->target->host, c->name);
	describe_path(meta, cg, controller, c->name,
		      branch_len(c->name, cg->name),
		      minor ? branch_len(c->name, cg->name) : strlen(c->name));
}

int feed_describe(struct meta *meta, const struct feed_cgroup *cg,
		  bool culprits)
{
	bool due = meta->len < MAX_DESCENDANTS_NAMES &&
		   !(cg->samples & (cg->samples - 1));

	if (!cg->live)
		return 0;
	if (culprits || due)
		name_container(meta, cg->live->target->host, cg->name);
	if (!culprits || !cg->delta || !cg->delta->culprits.len)
		return meta->err;
	describe_victim(meta, cg, HIER_CPU);
	if (cg->delta->cat[CAT_MEMSTALL].total_ns)
		describe_victim(meta, cg, HIER_MEMORY);
	for_each_culprit(c, &cg->delta->culprits)
		describe_culprit(meta, cg, c);
	return meta->err;
}
