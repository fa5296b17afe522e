// SPDX-License-Identifier: GPL-2.0-only
/* From a live feed's rounds to the history's blocks. */
#include "explain/chronicle.h"

#include "cgroup/settings.h"
#include "history/block.h"

#define LISTED_A_STEP 4
/* A busy cgroup's settings are read again after so many samples. */
#define SAMPLES_A_READING 64
/* By then, a runtime has set its limits and written its name. */
#define SETTLED_SAMPLES 4
/* The wall clock may drift from the monotonic one by this much. */
#define CLOCK_STEP_NS (SECOND_NS / 2)
#define MOST_NODE_FACTS 256
/* Tenants choose how deep and how many their cgroups are. */
#define LEVELS_DESCRIBED 8
#define MOST_EPISODE_FACTS 64
/* A culprit is described from this part of a loss, and of the interval. */
#define NOTABLE_PART 20
#define LEAST_PART 200

struct tracked {
	char *name;
	struct buffer facts;
	struct detector detector;
	uint64_t block; /* in which it is listed, at @place */
	size_t place;
	uint64_t described; /* in which round */
	bool born, stirred; /* since it was last listed, and described */
};

struct chronicle {
	struct feed *feed;
	struct history_writer *writer;
	struct name_map by_name;
	struct meta node; /* settings that are no tracked cgroup's */
	struct block_writer block;
	struct history_batch *batch; /* with the times of the block */
	struct incidents found;
	uint64_t blocks;

	/* The step of the round that is being taken: */
	uint64_t round;
	int64_t from_ns, to_ns;
	int64_t clock_offset_ns; /* wall less monotonic */
	bool clock_stepped;
	int err; /* from a hook that can return none */
};

static const char *opt_max_size(const char *text, void *field)
{
	if (opt_size(text, field) || *(uint64_t *)field < HISTORY_LEAST_BYTES)
		return "a size of at least 8M, such as 500M or 2G";
	return NULL;
}

static const char *opt_age(const char *text, void *field)
{
	if (opt_time(text, field) || *(uint64_t *)field > 3650 * DAY_NS)
		return "a time such as 12h or 30d, of at most 3650d";
	return NULL;
}

#define AT(member) offsetof(struct history_config, member)

const struct opt chronicle_options[] = {
	{ 0, "keep", "TIME", opt_age, AT(keep_ns),
	  "how much recorded time the history keeps (default 7d)" },
	{ 0, "detail", "TIME", opt_age, AT(detail_ns),
	  "how much of that keeps each sample, not only minutes (default 12h)" },
	{ 0, "max-size", "SIZE", opt_max_size, AT(max_bytes),
	  "the most that the history's folder may hold (default 1G)" },
	{},
};

static struct path path_of_cgroup(const char *name)
{
	return path_of("/%s", name + (*name == '/'));
}

/* A runtime forgets a container's name before its cgroup goes. */
static int describe(struct chronicle *ch, struct tracked *t, struct host *host)
{
	struct meta meta __cleanup(meta_free) = {};
	struct path path = path_of_cgroup(t->name);
	struct phrase key = phrase(META_CONTAINER "%s", t->name);
	struct wire_out out = {};
	const char *container;

	if (t->described == ch->round)
		return 0;
	feed_describe_path(&meta, host, path.s);
	container = meta_get(&meta, key.s) ?: facts_container(&t->facts);
	if (container) {
		wire_put_text(&out, FACT_CONTAINER);
		wire_put_text(&out, container);
	}
	meta_remove(&meta, key.s);
	facts_pack(&out, &meta, path.s, &ch->node);
	buffer_free(&t->facts);
	t->facts = out.bytes;
	t->described = ch->round;
	t->stirred = false;
	if (out.failed || meta.err)
		return -ENOMEM;
	return t->block == ch->blocks ?
		       facts_copy(&ch->block.cgroup[t->place].facts,
				  &t->facts) :
		       0;
}

/* With @into, it reads them afresh, and puts their containers' names there. */
static int describe_along(struct chronicle *ch, struct host *host,
			  struct path path, struct meta *into)
{
	int err = 0;

	for (int level = 0;
	     !err && path.s[0] && path.s[1] && level < LEVELS_DESCRIBED;
	     level++, *strrchr(path.s, '/') = '\0') {
		struct tracked *t = name_map_find(&ch->by_name, path.s + 1);

		if (!t && ch->node.len < MOST_NODE_FACTS &&
		    !settings_cpu(&ch->node, path.s).known)
			feed_describe_path(&ch->node, host, path.s);
		if (!t || !into)
			continue;
		err = describe(ch, t, host);
		if (facts_container(&t->facts) &&
		    into->len < MOST_EPISODE_FACTS)
			meta_text(into, phrase(META_CONTAINER "%s", t->name).s,
				  facts_container(&t->facts));
	}
	return err;
}

/* A headline gives a limit's value. */
static int describe_limit(struct chronicle *ch, struct host *host,
			  struct path path, struct meta *into)
{
	struct tracked *t = name_map_find(&ch->by_name, cgroup_name(path.s));
	int err = describe_along(ch, host, path, into);

	if (err || !t || !into || into->len >= MOST_EPISODE_FACTS)
		return err;
	return facts_unpack(&t->facts, t->name, into);
}

static int describe_culprit(struct chronicle *ch, struct host *host,
			    const struct culprit *c, struct meta *into)
{
	if (c->kind == CULPRIT_IRQ && ch->node.len < MOST_NODE_FACTS)
		settings_record_irq(&ch->node, c->id);
	if (c->kind == CULPRIT_DEVICE && ch->node.len < MOST_NODE_FACTS)
		settings_record_disk(&ch->node, c->name);
	/* Where all is tracked, a cgroup that is not has gone. */
	if (*c->name != '/' ||
	    (!into && !selection_count(&ch->feed->query->selection)))
		return 0;
	if (c->kind == CULPRIT_LIMIT)
		return describe_limit(ch, host, limit_cgroup(c), into);
	return c->kind == CULPRIT_CGROUP ?
		       describe_along(ch, host, path_of("%s", c->name), into) :
		       0;
}

static int describe_culprits(struct chronicle *ch, const struct feed_cgroup *cg,
			     struct meta *into)
{
	const struct snapshot *delta = cg->delta;
	int err = 0;

	for_each_culprit(c, &delta->culprits) {
		uint64_t total_ns = delta->cat[c->cat].total_ns;

		if (!err && total_ns >= delta->span_ns / LEAST_PART &&
		    (c->ns >= total_ns / NOTABLE_PART ||
		     c->kind == CULPRIT_LIMIT || c->kind == CULPRIT_DEVICE))
			err = describe_culprit(ch, cg->live->target->host, c,
					       into);
	}
	return err;
}

/* Ever less often, as a long episode's culprits are mostly the same. */
static int describe_episodes(struct chronicle *ch, struct tracked *t,
			     const struct feed_cgroup *cg)
{
	int err = 0;

	for (int level = 0; !err && level < EPISODE_LEVELS; level++) {
		struct episode *e = t->detector.episode[level];
		uint64_t nr = e ? e->evidence.intervals : 0;

		if (!e || e->to_ns != ch->to_ns || nr & (nr - 1))
			continue;
		err = describe_along(ch, cg->live->target->host, path_of_cgroup(t->name), &e->meta) ?:
			      describe_culprits(ch, cg, &e->meta) ?:
			      meta_copy(&e->meta, &ch->node);
	}
	return err;
}

static int list_in_block(struct chronicle *ch, struct tracked *t)
{
	long place;

	if (t->block == ch->blocks)
		return 0;
	place = block_list(&ch->block, t->name, &t->facts);
	if (place < 0)
		return (int)place;
	t->block = ch->blocks;
	t->place = place;
	return 0;
}

static struct tracked *tracked_of(const struct chronicle *ch,
				  const struct feed_cgroup *cg)
{
	return cg->gone ? NULL : name_map_find(&ch->by_name, cg->name);
}

static int pack_block(struct chronicle *ch, struct history_batch *batch)
{
	struct wire_out facts = {};
	int err;

	facts_pack(&facts, ch->feed->meta, NULL, NULL);
	facts_pack(&facts, &ch->node, NULL, NULL);
	err = block_finish(&ch->block, &facts.bytes, &batch->packed);
	buffer_free(&facts.bytes);
	return err ?: (facts.failed || ch->node.err ? -ENOMEM : 0);
}

/* With @ending, no episode goes on into the next block. */
static int commit(struct chronicle *ch, bool ending)
{
	struct history_batch *batch = ch->batch;
	int err = 0;

	for_each_feed_cgroup(cg, ch->feed) {
		struct tracked *t = tracked_of(ch, cg);

		if (t && ending)
			err = detector_end(&t->detector, &ch->found) ?: err;
		else if (t)
			err = detector_report(&t->detector, &ch->found) ?: err;
	}
	ch->batch = NULL;
	ch->blocks++;
	if (!batch || !ch->block.nr_steps) {
		history_batch_free(batch);
		return err;
	}
	err = pack_block(ch, batch) ?: err;
	batch->incidents = ch->found;
	ch->found = (struct incidents){};
	if (!err)
		return history_write(ch->writer, batch);
	history_batch_free(batch);
	return err;
}

/* Being held up between two readings of the clocks must not pass for a step. */
static bool follow_clock(struct chronicle *ch)
{
	int64_t before_ns = (int64_t)clock_mono_ns(), wall_ns = clock_wall_ns(),
		after_ns = (int64_t)clock_mono_ns();
	int64_t mono_ns = wall_ns - ch->clock_offset_ns;

	if (ch->round && mono_ns > before_ns - CLOCK_STEP_NS &&
	    mono_ns < after_ns + CLOCK_STEP_NS)
		return false;
	ch->clock_offset_ns = wall_ns - after_ns;
	return ch->round;
}

static bool fits_block(const struct chronicle *ch, int64_t middle_ns)
{
	return middle_ns / HISTORY_BLOCK_NS ==
	       ch->batch->first_ns / HISTORY_BLOCK_NS;
}

/* The recorder was held up. Such a step is a block, which stands for all of its time. */
static bool is_overlong(const struct chronicle *ch)
{
	return ch->to_ns - ch->from_ns >
	       2 * (int64_t)ch->feed->interval_ns + SECOND_NS;
}

static int64_t half_sample(const struct chronicle *ch)
{
	return (is_overlong(ch) ? (int64_t)ch->feed->interval_ns :
				  ch->to_ns - ch->from_ns) /
	       2;
}

/* Parents are listed first, though their deltas come last. */
static int begin_block(struct chronicle *ch)
{
	int err = 0;

	ch->batch = malloc(sizeof(*ch->batch));
	if (!ch->batch)
		return -ENOMEM;
	*ch->batch = (struct history_batch){
		.from_ns = ch->from_ns,
		.first_ns = ch->from_ns + half_sample(ch),
		.interval_ns = ch->feed->interval_ns,
		.clock_stepped = ch->clock_stepped,
	};
	ch->clock_stepped = false;
	for_each_feed_cgroup(cg, ch->feed)
		if (!err && tracked_of(ch, cg))
			err = list_in_block(ch, tracked_of(ch, cg));
	return err;
}

static int begin_step(struct chronicle *ch)
{
	int64_t last_mono_ns = ch->to_ns - ch->clock_offset_ns;
	bool stepped;
	int err = 0;

	if (ch->err || ch->round == ch->feed->rounds)
		return ch->err;
	stepped = follow_clock(ch);
	ch->clock_stepped |= stepped;
	ch->round = ch->feed->rounds;
	ch->from_ns = last_mono_ns + ch->clock_offset_ns;
	ch->to_ns = (int64_t)ch->feed->round_start_ns + ch->clock_offset_ns;
	if (stepped ||
	    (ch->batch && (is_overlong(ch) ||
			   !fits_block(ch, ch->from_ns + half_sample(ch)))))
		err = commit(ch, stepped);
	return err || ch->batch || ch->round == 1 ? err : begin_block(ch);
}

static void free_tracked(void *tracked)
{
	struct tracked *t = tracked;

	buffer_free(&t->facts);
	free(t->name);
	free(t);
}

static int track(struct chronicle *ch, const struct feed_cgroup *cg)
{
	struct tracked *t = calloc(1, sizeof(*t));
	int err;

	if (!t)
		return -ENOMEM;
	t->name = strdup(cg->name);
	t->detector.cgroup = t->name;
	t->detector.namer = host_namer(feed_host(ch->feed));
	t->born = ch->round > 1;
	err = t->name ? name_map_add(&ch->by_name, t) : -ENOMEM;
	if (err) {
		free_tracked(t);
		return err == -EEXIST ? 0 : err;
	}
	return describe(ch, t, cg->live->target->host) ?:
		       (ch->batch ? list_in_block(ch, t) : 0);
}

/* Each is read a moment after the round began, which is no reason for a length of its own. */
static uint64_t span_of(const struct snapshot *delta, uint64_t step_ns)
{
	return delta->span_ns > step_ns + step_ns / 2 + 100 * NSEC_PER_MSEC ?
		       delta->span_ns :
		       step_ns;
}

static int add_delta(struct chronicle *ch, struct tracked *t,
		     const struct feed_cgroup *cg)
{
	const struct target *target = cg->live->target;
	const struct observation seen = { cg->delta,
					  target->leaf ? NULL : cg->own,
					  ch->from_ns, ch->to_ns };
	uint64_t step_ns = ch->to_ns - ch->from_ns,
		 turn = cg->samples + target->id[target->hier];
	int err = list_in_block(ch, t);

	if (err)
		return err;
	ch->block.cgroup[t->place].born |= t->born;
	t->born = false;
	block_add_row(&ch->block, t->place, cg->delta,
		      span_of(cg->delta, step_ns), step_ns);
	t->stirred |= !remainder_is_empty(cg->delta);
	if ((cg->samples == SETTLED_SAMPLES && ch->round > SETTLED_SAMPLES) ||
	    (t->stirred && !(turn % SAMPLES_A_READING)))
		err = describe(ch, t, target->host);
	err = err ?: describe_culprits(ch, cg, NULL);
	err = err ?: detector_observe(&t->detector, &seen, &ch->found);
	return err ?: describe_episodes(ch, t, cg);
}

int chronicle_sample(struct chronicle *ch, const struct feed_cgroup *cg)
{
	struct tracked *t = ch ? tracked_of(ch, cg) : NULL;
	int err = ch ? begin_step(ch) : 0;

	if (!ch || err)
		return err;
	if (!t)
		return track(ch, cg);
	return cg->delta && ch->batch ? add_delta(ch, t, cg) : 0;
}

void chronicle_gone(struct chronicle *ch, const struct feed_cgroup *cg)
{
	struct tracked *t = ch ? name_map_find(&ch->by_name, cg->name) : NULL;

	if (!t)
		return;
	if (t->block == ch->blocks)
		ch->block.cgroup[t->place].gone = true;
	ch->err = ch->err ?: detector_end(&t->detector, &ch->found);
	name_map_remove(&ch->by_name, t);
	free_tracked(t);
}

/* An IRQ's CPUs change, and a cgroup that is not tracked may be long gone. */
static int renew_node(struct chronicle *ch)
{
	struct host *host = feed_host(ch->feed);
	int err = 0;

	meta_free(&ch->node);
	for_each_feed_cgroup(cg, ch->feed)
		if (!err && cg->named && tracked_of(ch, cg)) {
			tracked_of(ch, cg)->described = 0;
			err = describe(ch, tracked_of(ch, cg), host) ?:
				      describe_along(ch, host,
						     path_of_cgroup(cg->name),
						     NULL);
		}
	return err;
}

int chronicle_round(struct chronicle *ch)
{
	int err = ch ? begin_step(ch) : 0;

	if (!ch || err)
		return err;
	if (ch->round == 1)
		err = source_describe_boot(false, ch->feed->meta);
	if (ch->batch) {
		block_end_step(&ch->block, ch->to_ns - ch->from_ns);
		ch->batch->to_ns = ch->to_ns;
		ch->batch->last_ns = is_overlong(ch) ?
					     ch->to_ns - half_sample(ch) :
					     ch->from_ns + half_sample(ch);
		if (!is_overlong(ch) &&
		    fits_block(ch,
			       ch->to_ns + (int64_t)ch->feed->interval_ns / 2))
			return 0;
		err = commit(ch, false);
	}
	if (err || ch->feed->exhausted || (ch->blocks - 1) % SAMPLES_A_READING)
		return err;
	return renew_node(ch);
}

int chronicle_open(struct chronicle **out, const struct history_config *config,
		   struct feed *feed, struct metrics_config *metrics)
{
	struct chronicle *ch = calloc(1, sizeof(*ch));
	int err = ch ? history_writer_open(&ch->writer, config, feed->why) :
		       no_memory(feed->why);

	*out = err ? NULL : ch;
	if (err) {
		free(ch);
		return err;
	}
	ch->feed = feed;
	ch->blocks = 1;
	ch->block.listed = LISTED_A_STEP;
	/* The counts of each interrupt would outweigh all the rest. */
	metrics->list = metrics->list ?: "intp";
	feed->metrics = metrics;
	feed->flags |= SOURCE_CULPRITS | SOURCE_DETAILS | SOURCE_BORROW |
		       SOURCE_EVERY_VICTIM | FEED_TREE;
	return 0;
}

bool chronicle_close(struct chronicle *ch)
{
	bool whole;

	if (!ch)
		return true;
	whole = !ch->round || !commit(ch, true);
	whole &= history_writer_close(ch->writer);
	name_map_clear(&ch->by_name, free_tracked);
	block_writer_free(&ch->block);
	incidents_free(&ch->found);
	meta_free(&ch->node);
	free(ch);
	return whole;
}
