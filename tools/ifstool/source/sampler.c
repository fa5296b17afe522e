// SPDX-License-Identifier: GPL-2.0-only

#include "cgroup/path.h"
#include "source/pressure.h"
#include "source/quota_blame.h"
#include "source/sampler.h"
#include "util/proc_parse.h"

#define MAX_WARNINGS 3
/* A cgroup in which nothing was counted has its files read once in so many rounds. */
#define IDLE_CPU_ROUNDS 16
#define IDLE_PRESSURE_ROUNDS 4

/* What lies between a cgroup's last two readings. */
struct sampled_span {
	struct snapshot before, delta, own;
};

/* One target's part in a round. */
struct turn {
	size_t at; /* its place in the order of reading */
	size_t last; /* that of the last of it and its descendants */
	struct target *target; /* of the turn at this place in that order */
};

struct sampler {
	struct host *host;
	struct target_set *set;
	struct source source;
	struct sampler_hooks hooks;
	struct watched **cg;
	size_t nr, cap;
	struct turn *turn;
	size_t turn_cap;
	struct sampled_span latest;
	struct quota_survey quotas;
	struct buffer diskstats; /* of this round */
	uint64_t rounds, skipped;
	uint64_t mono_ns; /* of the latest reading, as is @wall_ns */
	int64_t wall_ns;
	uint64_t steal_ns, steal_round; /* the node's, and when it was read */
	bool recursive;
	bool hybrid; /* it counts cgroups in both versions */
	bool refreshed; /* the source, in this round */
	int err; /* from a call that cannot return one */
};

static void skip(struct sampler *s, const struct reason *why)
{
	if (s->skipped++ < MAX_WARNINGS)
		msg_warn("%s; skipped%s", why->text,
			 s->skipped == MAX_WARNINGS ?
				 ", and further cases will only be counted" :
				 "");
}

static int watch(struct sampler *s, struct target *target, struct reason *why)
{
	const struct source_ops *ops = s->source.ops;
	struct watched *cg = calloc(1, sizeof(*cg));
	int err;

	if (!cg)
		return no_memory(why);
	cg->name = target->name;
	cg->target = target;
	cg->cpu_fd = -1;
	cg->selected = !target->depth;
	reason_set(why, 0, "cannot measure %s", cg->name);
	err = ops->add(&s->source, target, &cg->handle, why);
	if (err) {
		free(cg);
		return err;
	}
	cg->books.target = target;
	cg->books.hier = ops->hierarchy ? ops->hierarchy(cg->handle) :
					  target->hier;
	cg->books.detailed = s->source.flags & SOURCE_OWN_DETAIL;
	target->priv = cg;
	return 0;
}

static void free_interval(struct sampled_span *interval)
{
	snapshot_free(&interval->before);
	snapshot_free(&interval->delta);
	snapshot_free(&interval->own);
}

static void release_interval(struct watched *cg)
{
	if (cg->interval)
		free_interval(cg->interval);
	free(cg->interval);
	cg->interval = NULL;
	cg->books.span = NULL;
}

static void unwatch(struct sampler *s, struct target *target, bool gone)
{
	struct watched *cg = target->priv;

	if (!cg)
		return;
	if (gone && own_time_step_aside(&cg->books))
		s->err = -ENOMEM;
	if (s->hooks.drop)
		s->hooks.drop(s->hooks.ctx, cg, gone);
	s->source.ops->remove(&s->source, cg->handle);
	if (cg->cpu_fd >= 0)
		close(cg->cpu_fd);
	release_interval(cg);
	snapshot_delete(cg->origin);
	own_time_free(&cg->books);
	snapshot_free(&cg->now);
	free(cg);
	target->priv = NULL;
}

static bool is_left_to_pod(const struct sampler *s, const struct target *target)
{
	return s->source.flags & SOURCE_NO_SANDBOXES &&
	       host_is_sandbox(s->host, target->name);
}

/* A descendant that cannot be measured must not end a long run. */
static void on_added(struct target *target, void *sampler)
{
	struct reason why;
	int err = is_left_to_pod(sampler, target) ?
			  0 :
			  watch(sampler, target, &why);

	if (err && err != -ENODEV)
		skip(sampler, &why);
}

/* These count in an ancestor until there is room for them, or they have a name. */
static void watch_refused(struct sampler *s)
{
	struct reason why;

	for (size_t i = 0; i < s->set->nr; i++)
		if (!s->set->targets[i]->priv && s->set->targets[i]->depth &&
		    !is_left_to_pod(s, s->set->targets[i]) &&
		    watch(s, s->set->targets[i], &why) == -ENOSPC)
			return;
}

static int list_watched(struct sampler *s, struct reason *why)
{
	s->nr = 0;
	if (array_reserve(s->cg, s->cap, s->set->nr))
		return no_memory(why);
	for (size_t i = 0; i < s->set->nr; i++)
		if (s->set->targets[i]->priv)
			s->cg[s->nr++] = s->set->targets[i]->priv;
	return s->nr ? 0 : reason_set(why, -ENODEV, "the cgroup was removed");
}

/* The named ones first, so that no limit of the source refuses them. */
static int watch_all(struct sampler *s, struct reason *why)
{
	int err = 0;

	for (size_t i = 0; !err && i < s->set->nr; i++)
		if (!s->set->targets[i]->depth)
			err = watch(s, s->set->targets[i], why);
	for (size_t i = 0; !err && i < s->set->nr; i++)
		if (s->set->targets[i]->depth)
			on_added(s->set->targets[i], s);
	return err ?: list_watched(s, why);
}

int sampler_open(struct sampler **sampler, const struct selection *selection,
		 const char *source, unsigned int flags,
		 const struct sampler_hooks *hooks, struct reason *why)
{
	struct sampler *s = calloc(1, sizeof(*s));
	int err;

	*sampler = NULL;
	if (!s)
		return no_memory(why);
	if (hooks)
		s->hooks = *hooks;
	s->recursive = selection->max_depth;
	s->quotas.look_below = !s->recursive;
	file_raise_limit();
	err = host_open(sysroot(), &s->host, why) ?:
		      target_set_open(s->host, selection, &s->set, why);
	if (!err && !s->set->nr)
		err = reason_set(why, -ENODEV, "the cgroup was removed");
	err = err   ?:
		      source_open(&s->source, source, flags, s->set->targets[0],
				  why);
	if (!err && flags & SOURCE_EVERY_VICTIM)
		target_set_notify(s->set);
	if (!err && flags & SOURCE_BORROW)
		source_add_details(&s->source, s->set->targets[0]);
	err = err ?: watch_all(s, why);
	if (err)
		sampler_close(s);
	else
		*sampler = s;
	return err;
}

static int call_hook(struct sampler *s, struct watched *cg,
		     const struct snapshot *before,
		     const struct snapshot *delta)
{
	const struct sampler_hooks *hooks = &s->hooks;

	cg->samples++;
	return hooks->sample ? hooks->sample(hooks->ctx, cg, before, delta) : 0;
}

static void start_own_time(struct snapshot *first)
{
	for_each_category(cat) {
		first->cat[cat].has_self = first->cat[cat].present;
		first->cat[cat].self_ns = 0;
	}
}

static void sum_own_time(struct watched *cg, struct sampled_span *iv)
{
	for_each_category(cat) {
		struct cat_stat *now = &cg->now.cat[cat];
		struct cat_stat *delta = &iv->delta.cat[cat];

		now->has_self = now->present;
		delta->has_self = delta->present;
		delta->self_ns = cg->own->cat[cat].total_ns;
		now->self_ns = delta->self_ns;
		if (!iv->delta.resets)
			now->self_ns += iv->before.cat[cat].self_ns;
	}
}

static bool is_own_task(const struct watched *cg, const struct culprit *c,
			bool inner)
{
	const char *below;

	if (c->kind != CULPRIT_CGROUP)
		return false;
	below = cgroup_path_below(c->name + !!c->name[1], cg->name);
	return below && (!*below || !inner);
}

static bool has_own_culprits(const struct sampler *s)
{
	return s->source.flags & SOURCE_OWN_DETAIL &&
	       s->source.ops->own_culprits;
}

/*
 * Replaces the culprits that subtraction left with those that the source saw.
 */
static int name_own_culprits(struct sampler *s, struct watched *cg,
			     struct snapshot *own, bool inner)
{
	int err;

	for_each_culprit(c, &own->culprits)
		c->ns = c->cat == CAT_THROTTLE ? c->ns : 0;
	culprits_drop_empty(&own->culprits);
	err = s->source.ops->own_culprits(cg->handle, own);
	for_each_category(cat) {
		if (!own->cat[cat].blamed)
			continue;
		own->cat[cat].blame->other_ns = 0;
		own->cat[cat].blame->unknown_ns =
			(int64_t)own->cat[cat].total_ns;
	}
	for_each_culprit(c, &own->culprits) {
		if (own->cat[c->cat].blamed)
			own->cat[c->cat].blame->unknown_ns -= (int64_t)c->ns;
		if (is_own_task(cg, c, inner))
			c->kind = CULPRIT_SELF;
	}
	return err;
}

static bool overlaps(const struct sampler *s, const struct watched *cg)
{
	return s->hybrid && cg->books.hier != HIER_V2;
}

static int deliver(struct sampler *s, struct watched *cg,
		   struct sampled_span *iv)
{
	struct snapshot *own = cg->books.span;
	int err = 0;

	if (own && has_own_culprits(s))
		err = name_own_culprits(s, cg, own, cg->books.divided);
	if (own)
		own_time_close(&cg->books);
	if (own && !cg->books.counting)
		remainder_clear(own);
	else if (!err && overlaps(s, cg))
		err = overlap_resolve(&cg->books, s->set, own);
	cg->own = own ?: &iv->delta;
	if (s->recursive)
		sum_own_time(cg, iv);
	err = err ?: call_hook(s, cg, &iv->before, &iv->delta);
	cg->own = NULL;
	return err;
}

static int open_own_time(struct own_time *books, struct sampled_span *iv)
{
	if (!books->detailed)
		snapshot_copy_totals(&iv->own, &iv->delta);
	else if (snapshot_copy(&iv->own, &iv->delta))
		return -ENOMEM;
	return own_time_open(books, &iv->own);
}

/* Most cgroups are leaves, whose own time is all of it and needs no copy. */
static int close_interval(struct sampler *s, struct watched *cg, bool inner)
{
	struct sampled_span *iv = &s->latest;
	struct own_time *books = &cg->books;
	int err = snapshot_delta(&iv->delta, &cg->now, &iv->before);

	if (!err && books->counting)
		err = own_time_report(books, &iv->delta);
	if (!err && inner) {
		cg->interval = malloc(sizeof(*iv));
		if (!cg->interval)
			return -ENOMEM;
		*cg->interval = *iv;
		*iv = (struct sampled_span){};
		iv = cg->interval;
	}
	if (!err && (inner || books->owed || !books->counting ||
		     overlaps(s, cg) || has_own_culprits(s)))
		err = open_own_time(books, iv);
	return err || inner ? err : deliver(s, cg, iv);
}

/*
 * A v1 cgroup can be renamed, and so appear with a past that was already shown.
 * Readers of a capture take a name that returns to count from zero.
 */
static int count_from_origin(struct sampler *s, struct watched *cg)
{
	struct snapshot *since = &s->latest.delta;
	bool wrap32 = cg->now.wrap32;

	if (!cg->samples && s->rounds > 1 && cg->books.hier != HIER_V2 &&
	    !s->source.ops->forget && !cg->origin &&
	    !remainder_is_empty(&cg->now)) {
		cg->origin = calloc(1, sizeof(*cg->origin));
		if (!cg->origin || snapshot_copy(cg->origin, &cg->now))
			return -ENOMEM;
	}
	if (!cg->origin)
		return 0;
	if (snapshot_delta(since, &cg->now, cg->origin))
		return -ENOMEM;
	if (since->resets) {
		snapshot_delete(cg->origin);
		cg->origin = NULL;
		return 0;
	}
	since->wrap32 = wrap32;
	return snapshot_copy(&cg->now, since);
}

/* Only a guest has any. It tells why a spin for a lock was long. */
static int add_node_steal(struct sampler *s, struct snapshot *now)
{
	struct cpu_ticks ticks;

	if (!now->cat[CAT_SPINLOCK].present ||
	    !(s->source.flags & SOURCE_CULPRITS))
		return 0;
	if (s->steal_round != s->rounds &&
	    !proc_parse_stat(file_line(sysroot_path("/proc/stat").s).s, &ticks))
		s->steal_ns = ticks.field[CPU_STEAL] *
			      (NSEC_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK));
	s->steal_round = s->rounds;
	return s->steal_ns ? snapshot_add_counter(now, EXTRA_NODE, NODE_STEAL,
						  s->steal_ns) :
			     0;
}

static bool has_moved(const struct snapshot *before, const struct snapshot *now)
{
	for_each_category(cat)
		if (now->cat[cat].total_ns != before->cat[cat].total_ns)
			return true;
	return false;
}

void watched_read_cpu(struct watched *cg, bool often)
{
	struct snapshot *now = &cg->now;
	int tries = READ_TRIES;
	uint64_t start_ns;

	do {
		start_ns = clock_mono_ns();
		now->has_cpu =
			!(often ? cpu_stat_usage_again(cg->target, &cg->cpu_fd,
						       &now->cpu_ns) :
				  cpu_stat_usage_ns(cg->target, &now->cpu_ns));
	} while (read_again(start_ns, &tries));
	now->cpu_late_ns = (int64_t)(start_ns - now->mono_ns);
}

/*
 * Each file costs an open, and most cgroups of a node are idle. The counters are
 * cumulative, so what is passed over comes with the next reading.
 */
static int add_context_thriftily(struct sampler *s, struct watched *cg)
{
	const struct watched *parent =
		cg->target->parent ? cg->target->parent->priv : NULL;
	const struct snapshot *before = &s->latest.before;
	uint64_t turn = s->rounds + cg->target->id[cg->target->hier];
	struct snapshot *now = &cg->now;
	bool busy = !cg->samples || has_moved(before, now);

	now->has_cpu = before->has_cpu;
	now->cpu_ns = before->cpu_ns;
	if (busy || !(turn % IDLE_CPU_ROUNDS))
		watched_read_cpu(cg, true);
	/* A parent's pressure rises with that of any task below it. */
	if (!cg->samples ||
	    (!(parent && parent->calm) &&
	     (busy || !cg->calm || !(turn % IDLE_PRESSURE_ROUNDS))))
		return pressure_add(cg->target, before, now);
	return pressure_carry(before, now);
}

/* What a verdict needs beside the source's counts. */
static int add_context(struct sampler *s, struct watched *cg)
{
	bool wanted = cg->selected || s->source.flags & SOURCE_EVERY_VICTIM;
	int err = wanted ? add_node_steal(s, &cg->now) : 0;

	if (cg->selected)
		watched_read_cpu(cg, false);
	if (wanted && !cg->selected)
		err = err ?: add_context_thriftily(s, cg);
	else if (wanted || !cg->now.cat[CAT_IOWAIT].present)
		err = err   ?:
			      pressure_add(cg->target, &s->latest.before,
					   &cg->now);
	cg->calm = wanted && pressure_is_still(&s->latest.before, &cg->now);
	if (err || !wanted || !(s->source.flags & SOURCE_CULPRITS))
		return err;
	return pressure_add_disks(&cg->now, &s->diskstats);
}

/* Two hierarchies are counted a moment apart, but a capture's times never fall. */
static void date_reading(struct sampler *s, struct snapshot *now)
{
	uint64_t now_ns = clock_mono_ns(), taken_ns = now->mono_ns ?: now_ns;

	if (taken_ns > s->mono_ns) {
		s->mono_ns = taken_ns;
		s->wall_ns = clock_wall_ns() - (int64_t)(now_ns - taken_ns);
	}
	now->mono_ns = s->mono_ns;
	now->wall_ns = s->wall_ns;
}

static int take_reading(struct sampler *s, struct watched *cg,
			struct reason *why)
{
	int err;

	snapshot_clear(&cg->now);
	why->text[0] = '\0';
	err = s->source.ops->read(&s->source, cg->handle, &cg->now, why);
	err = err ?: count_from_origin(s, cg);
	if (err)
		return err;
	date_reading(s, &cg->now);
	err = add_context(s, cg);
	if (err || !(s->source.flags & SOURCE_CULPRITS))
		return err;
	return quota_blame(&s->quotas, cg->target, &s->latest.before, &cg->now);
}

static int skip_reading(struct sampler *s, struct watched *cg, int err,
			struct reason *why)
{
	if (err == -ENOMEM || snapshot_copy(&cg->now, &s->latest.before))
		return -ENOMEM;
	if (err == -ENODEV) {
		unwatch(s, cg->target, true);
		return 0;
	}
	if (!why->text[0])
		reason_set(why, 0, "cannot read %s: %s", cg->name,
			   strerror(-err));
	skip(s, why);
	if (!own_time_is_covered(&cg->books))
		return 0;
	cg->books.behind = true;
	return own_time_step_aside(&cg->books);
}

/*
 * The last reading is copied aside, not swapped with a spare: swapping would
 * let each cgroup's arrays grow to the size of the busiest one's.
 */
static int sample_one(struct sampler *s, struct watched *cg, bool inner)
{
	const struct sampler_hooks *hooks = &s->hooks;
	struct reason why;
	int err = snapshot_copy(&s->latest.before, &cg->now);

	if (err)
		return err;
	err = take_reading(s, cg, &why);
	if (err)
		return skip_reading(s, cg, err, &why);
	cg->books.behind = false;
	err = hooks->extend ? hooks->extend(hooks->ctx, cg, &cg->now) : 0;
	if (err || cg->samples)
		return err ?: close_interval(s, cg, inner);
	if (s->recursive)
		start_own_time(&cg->now);
	return call_hook(s, cg, NULL, NULL);
}

static int refresh_source(struct sampler *s)
{
	bool due = !s->refreshed && s->source.ops->refresh;

	s->refreshed = true;
	return due ? s->source.ops->refresh(&s->source) : 0;
}

/* A source may still have what the cgroup lost since the last round. */
static void on_removed(struct target *target, void *sampler)
{
	struct watched *cg = target->priv;
	struct sampler *s = sampler;

	if (cg && cg->samples && !s->err) {
		int err = refresh_source(s) ?: sample_one(s, cg, false);

		s->err = s->err ?: err;
	}
	unwatch(s, target, true);
}

static bool on_v1(const struct target *target)
{
	const struct watched *cg = target->priv;

	return cg && cg->books.hier != HIER_V2;
}

/*
 * Parents are read before their children. After the first round, cgroups in v1
 * come after all in v2: see overlap.c.
 */
static int plan_round(struct sampler *s)
{
	struct target **targets = s->set->targets;
	size_t nr = s->set->nr, at = 0, nr_v1 = 0, nr_watched = 0;

	if (array_reserve(s->turn, s->turn_cap, nr))
		return -ENOMEM;
	for (size_t i = 0; i < nr; i++) {
		nr_watched += !!targets[i]->priv;
		nr_v1 += on_v1(targets[i]);
	}
	s->hybrid = nr_v1 && nr_v1 < nr_watched;
	nr_v1 = s->rounds > 1 ? nr_v1 : 0;
	for (size_t i = 0, rest = nr - nr_v1; i < nr; i++) {
		s->turn[i].at = nr_v1 && on_v1(targets[i]) ? rest++ : at++;
		s->turn[i].last = s->turn[i].at;
		s->turn[s->turn[i].at].target = targets[i];
	}
	for (size_t i = nr; i--;) {
		struct target *parent = targets[i]->parent;

		if (parent && s->turn[parent->place].last < s->turn[i].last)
			s->turn[parent->place].last = s->turn[i].last;
	}
	return 0;
}

static int deliver_held(struct sampler *s, struct watched *cg)
{
	int err = cg->interval ? deliver(s, cg, cg->interval) : 0;

	release_interval(cg);
	return err;
}

/*
 * Delivers each cgroup, from @target up, whose last descendant was just read.
 */
static int deliver_finished(struct sampler *s, struct target *target, size_t at)
{
	int err = 0;

	for (; !err && target && s->turn[target->place].last == at;
	     target = target->parent) {
		struct watched *cg = target->priv;

		if (cg && !cg->books.holds_v1)
			err = deliver_held(s, cg);
	}
	return err;
}

static int deliver_holders(struct sampler *s)
{
	int err = 0;

	for (size_t i = s->set->nr; !err && i--;) {
		struct watched *cg = s->set->targets[i]->priv;

		if (!cg || !cg->books.holds_v1)
			continue;
		cg->books.holds_v1 = false;
		err = deliver_held(s, cg);
	}
	return err;
}

static int read_all(struct sampler *s)
{
	int err = plan_round(s);

	for (size_t i = 0; !err && s->hybrid && i < s->set->nr; i++)
		if (on_v1(s->set->targets[i]))
			err = overlap_survey(s->set->targets[i]->priv, s->set);
	for (size_t at = 0; !err && at < s->set->nr; at++) {
		struct target *target = s->turn[at].target;
		bool inner = s->turn[target->place].last != at;
		struct watched *cg = target->priv;

		if (cg)
			err = sample_one(s, cg, inner || cg->books.holds_v1);
		err = err ?: deliver_finished(s, target, at);
	}
	return err || !s->hybrid ? err : deliver_holders(s);
}

/* From now on their next deltas cover what their descendants will report. */
static void open_books(struct sampler *s)
{
	for (size_t i = 0; i < s->nr; i++)
		s->cg[i]->books.counting = s->cg[i]->samples &&
					   !s->cg[i]->books.behind;
}

/* Without descriptors for a walk, the cgroups that are known are still read. */
static int follow_changes(struct sampler *s)
{
	static const struct target_set_ops changes = { on_added, on_removed };
	struct reason why;
	int err = target_set_refresh(s->set, &changes, s);

	if (err == -EMFILE || err == -ENFILE) {
		reason_set(&why, 0,
			   "cannot look for new cgroups: %s; raise 'ulimit -n'",
			   strerror(-err));
		skip(s, &why);
		return 0;
	}
	if (!err)
		watch_refused(s);
	return err;
}

int sampler_round(struct sampler *s, struct reason *why)
{
	int err, listed;

	s->refreshed = false;
	s->diskstats.len = 0;
	quota_survey_next_round(&s->quotas);
	err = s->rounds++ ? follow_changes(s) : 0;
	err = err ?: s->err ?: refresh_source(s);
	err = err ?: read_all(s) ?: s->err;
	listed = list_watched(s, why);
	open_books(s);
	if (err)
		return reason_set(why, err, "cannot take a sample: %s",
				  strerror(abs(err)));
	return listed;
}

size_t sampler_count(const struct sampler *s)
{
	return s->nr;
}

struct watched *sampler_get(const struct sampler *s, size_t index)
{
	return s->cg[index];
}

struct source *sampler_source(struct sampler *s)
{
	return &s->source;
}

struct host *sampler_host(struct sampler *s)
{
	return s->host;
}

uint64_t sampler_skipped(const struct sampler *s)
{
	return s->skipped;
}

void sampler_close(struct sampler *s)
{
	if (!s)
		return;
	for (size_t i = s->set ? s->set->nr : 0; i--;)
		unwatch(s, s->set->targets[i], false);
	source_close(&s->source);
	target_set_close(s->set);

	host_close(s->host);
	free_interval(&s->latest);
	quota_survey_free(&s->quotas);
	buffer_free(&s->diskstats);
	free(s->turn);
	free(s->cg);
	free(s);
}
