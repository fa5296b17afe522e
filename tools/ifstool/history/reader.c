// SPDX-License-Identifier: GPL-2.0-only
/* A range of the history, sample by sample, as a capture's reader gives them. */
#include "history/store.h"
#include "model/metric.h"

/* Past so many, cgroups that are gone count only in their ancestors. */
#define MOST_CGROUPS 20000
#define MOST_SETTINGS 4096
#define PROGRESS_NS (200 * NSEC_PER_MSEC)

struct past_cgroup {
	struct capture_cgroup cg; /* first: capture_free() frees it */
	struct buffer facts;
	uint64_t weight_ns; /* what it lost if it is chosen, and what it took */
	size_t block; /* the latest that has it */
	bool described;
};

struct history_reader {
	struct capture *capture;
	const struct history_request *request;
	capture_sample_fn *fn;
	void *ctx;
	bool stopped; /* by a callback, whose error needs no words from us */

	struct store store;
	struct history_plan plan;
	struct block block;
	struct name_map by_name;
	struct buffer node_facts;
	struct snapshot delta, root;
	size_t blocks;
	int64_t from_ns, to_ns; /* of the latest step */
	uint64_t progress_ns;
};

static struct phrase container_key(const struct past_cgroup *p)
{
	return phrase(META_CONTAINER "%s", p->cg.name);
}

static int put_container(struct meta *meta, const struct past_cgroup *p)
{
	const char *name = facts_container(&p->facts);

	return name ? meta_text(meta, container_key(p).s, name) : 0;
}

static bool differ(const struct buffer *a, const struct buffer *b)
{
	return a->len != b->len ||
	       (a->len && memcmp(a->data, b->data, a->len) != 0);
}

static int call(struct history_reader *r, struct past_cgroup *p, bool is_delta)
{
	int err = r->fn(r->ctx, &p->cg, &r->delta, is_delta ? &r->delta : NULL);

	r->stopped = err;
	return err;
}

static struct past_cgroup *find_or_add(struct history_reader *r,
				       const char *name)
{
	struct past_cgroup *p = name_map_find(&r->by_name, name);
	struct capture *capture = r->capture;

	if (p)
		return p;
	p = calloc(1, sizeof(*p));
	if (p)
		p->cg = (struct capture_cgroup){ strdup(name),
						 capture->nr_cgroups,
						 .gone = true };
	if (p && p->cg.name &&
	    !array_push(capture->cgroup, capture->nr_cgroups,
			capture->cgroup_cap, &p->cg))
		return name_map_add(&r->by_name, p) ? NULL : p;
	free(p ? p->cg.name : NULL);
	free(p);
	return NULL;
}

/* One that is not chosen is offered when it is new, or has a new name. */
static int introduce(struct history_reader *r, struct block_cgroup *listed)
{
	struct past_cgroup *p = find_or_add(r, listed->name);
	struct meta *meta = &r->capture->meta;
	bool fresh;

	if (!p)
		return -ENOMEM;
	listed->user = p;
	p->block = r->blocks;
	fresh = p->cg.gone;
	p->cg.gone = false;
	if (differ(&p->facts, &listed->facts)) {
		bool renamed = strcmp(facts_container(&p->facts) ?: "",
				      facts_container(&listed->facts) ?: "");

		if (facts_copy(&p->facts, &listed->facts) ||
		    (renamed && put_container(meta, p)) ||
		    (r->request->eager && meta->len < MOST_SETTINGS &&
		     facts_unpack(&p->facts, p->cg.name, meta)))
			return -ENOMEM;
		fresh |= renamed;
	}
	if (!fresh || p->cg.user)
		return 0;
	snapshot_clear(&r->delta);
	r->delta.wall_ns = p->cg.first_wall_ns = r->from_ns;
	r->delta.mono_ns = p->cg.first_mono_ns = r->from_ns;
	p->cg.samples = 1;
	return call(r, p, false);
}

static bool is_metric(const struct extra *e)
{
	return !strcmp(e->group, EXTRA_INTP) ||
	       !strcmp(e->group, EXTRA_INTERRUPTS) ||
	       !strcmp(e->group, EXTRA_SOFTIRQS);
}

static int add_node_metrics(struct history_reader *r)
{
	int err = 0;

	array_for_each(e, r->delta.extra, r->delta.nr_extras)
		if (is_metric(e))
			return 0;
	array_for_each(e, r->root.extra, r->root.nr_extras)
		if (!err && is_metric(e))
			err = snapshot_add_extra(&r->delta, e);
	return err;
}

static int read_root(struct history_reader *r)
{
	struct wire_in rows = r->block.rows;
	struct block_cgroup *listed;
	int err = 0;

	snapshot_clear(&r->root);
	while (!err && (listed = block_next_row(&r->block)))
		if (!strcmp(listed->name, "/"))
			err = block_read_row(&r->block, &r->root);
	r->block.rows = rows;
	return err;
}

static void weigh(struct history_reader *r, struct past_cgroup *victim)
{
	uint64_t lost_ns;

	snapshot_lost(&r->delta, &lost_ns);
	victim->weight_ns += lost_ns + 1;
	for_each_culprit(c, &r->delta.culprits) {
		struct past_cgroup *p =
			*c->name == '/' ?
				name_map_nearest(&r->by_name, c->name) :
				NULL;

		if (p)
			p->weight_ns += c->ns;
	}
}

static int deliver(struct history_reader *r, const struct block_cgroup *listed)
{
	struct past_cgroup *p = listed->user;
	struct snapshot *delta = &r->delta;
	int err;

	if (!p)
		return -EBADMSG;
	p->cg.gone = listed->gone && r->block.step + 1 == listed->end_step;
	if (!p->cg.user)
		return 0;
	err = block_read_row(&r->block, delta) ?: add_node_metrics(r);
	if (err)
		return err;
	/* In a merged step, one that was removed has only the start. */
	delta->wall_ns = p->cg.gone && delta->span_ns < r->block.step_ns ?
				 r->from_ns + (int64_t)delta->span_ns :
				 r->to_ns;
	delta->mono_ns = delta->wall_ns;
	if (!p->cg.intervals++)
		p->cg.first_wall_ns =
			(int64_t)sub_or_zero(delta->wall_ns, delta->span_ns);
	p->cg.samples++;
	weigh(r, p);
	return (r->request->no_sums ? 0 : snapshot_add(&p->cg.sum, delta)) ?:
		       call(r, p, true);
}

static int end_step(struct history_reader *r)
{
	int err = r->request->step ? r->request->step(r->ctx) : 0;

	r->stopped = err;
	return err;
}

static int read_step(struct history_reader *r, int64_t from_ns)
{
	struct block *b = &r->block;
	struct block_cgroup *listed;
	int err = r->to_ns && r->to_ns != from_ns ? end_step(r) : 0;

	r->from_ns = from_ns;
	r->to_ns = from_ns + (int64_t)b->step_ns;
	array_for_each(cg, b->cgroup, b->nr_cgroups)
		if (!err && !cg->user && cg->first_step <= b->step &&
		    b->step < cg->end_step)
			err = introduce(r, cg);
	if (!err && r->request->node_metrics)
		err = read_root(r);
	while (!err && (listed = block_next_row(b)))
		err = deliver(r, listed);
	return err ?: end_step(r);
}

/* Returns whether it is no longer needed. */
static bool let_go(struct history_reader *r, struct past_cgroup *p)
{
	struct capture *capture = r->capture;
	struct past_cgroup *heir;

	if (!p->cg.gone || !p->cg.index)
		return false;
	if (!p->cg.user && !p->weight_ns)
		return true;
	if (capture->nr_cgroups <= MOST_CGROUPS)
		return false;
	if (!p->cg.user)
		return true;
	heir = name_map_above(&r->by_name, p->cg.name);
	if (!heir || (capture->release && !capture->release(r->ctx, &p->cg)))
		return false;
	for_each_category(cat)
		heir->cg.sum.cat[cat].self_ns += p->cg.sum.cat[cat].self_ns;
	capture->folded++;
	return true;
}

static void sweep(struct history_reader *r)
{
	struct capture *capture = r->capture;
	size_t kept = 0;

	array_for_each(cg, capture->cgroup, capture->nr_cgroups) {
		struct past_cgroup *p = (struct past_cgroup *)*cg;

		p->cg.gone |= p->block != r->blocks;
		if (!let_go(r, p)) {
			p->cg.index = kept;
			capture->cgroup[kept++] = &p->cg;
			continue;
		}
		if (facts_container(&p->facts))
			meta_remove(&capture->meta, container_key(p).s);
		name_map_remove(&r->by_name, p);
		snapshot_free(&p->cg.sum);
		buffer_free(&p->facts);
		free(p->cg.name);
		free(p);
	}
	capture->nr_cgroups = kept;
}

static int read_block(struct history_reader *r, const struct planned *one)
{
	struct block *b = &r->block;
	int err = store_load(&r->store, one->span.id, b);
	bool any = false;

	if (!err && differ(&r->node_facts, &b->node_facts))
		err = facts_copy(&r->node_facts, &b->node_facts) ?:
			      facts_unpack(&r->node_facts, NULL,
					   &r->capture->meta);
	while (!err && block_next_step(b)) {
		int64_t from_ns = one->span.from_ns + (int64_t)b->from_ns,
			middle_ns = from_ns + (int64_t)b->step_ns / 2;

		/* The plan has judged a block of one step, which may be long. */
		if (!b->step && !b->steps.left)
			r->plan.widened |= one->span.first_ns < one->least_ns ||
					   one->span.last_ns > one->most_ns;
		else if (middle_ns < one->least_ns || middle_ns > one->most_ns)
			continue;
		r->blocks += !any;
		any = true;
		err = read_step(r, from_ns);
	}
	if (any && !err)
		sweep(r);
	return err ?: (block_is_bad(b) ? -EBADMSG : 0);
}

static int read_planned(struct history_reader *r, const struct planned *one)
{
	int err = read_block(r, one);

	if (clock_mono_ns() >= r->progress_ns) {
		r->progress_ns = clock_mono_ns() + PROGRESS_NS;
		msg_progress("reading %s", text_second(one->span.from_ns).s);
	}
	if (r->stopped || (err != -EBADMSG && err != -ESTALE))
		return err;
	return plan_add_gap(
		&r->plan, one->span.from_ns, one->span.to_ns,
		err == -EBADMSG ?
			"a block is damaged" :
			"it was merged or removed during the reading");
}

static int heaviest_first(const void *left, const void *right)
{
	const struct past_cgroup *a = *(struct past_cgroup *const *)left;
	const struct past_cgroup *b = *(struct past_cgroup *const *)right;

	return (a->weight_ns < b->weight_ns) - (a->weight_ns > b->weight_ns);
}

/* The names and settings of those that matter most, and of their ancestors. */
static int describe(struct history_reader *r)
{
	struct capture *capture = r->capture;
	struct past_cgroup **order =
		calloc(capture->nr_cgroups + 1, sizeof(void *));
	size_t most = r->request->max_facts ?: SIZE_MAX, nr = 0, settings = 0;
	struct meta *meta = &capture->meta;

	if (!order)
		return -ENOMEM;
	array_for_each(cg, capture->cgroup, capture->nr_cgroups)
		if (((struct past_cgroup *)*cg)->weight_ns)
			order[nr++] = (struct past_cgroup *)*cg;
	qsort(order, nr, sizeof(void *), heaviest_first);
	/* With none chosen, the others' names serve as suggestions. */
	if (nr)
		meta_free(meta);
	facts_unpack(&r->node_facts, NULL, meta);
	plan_describe(&r->plan, meta);
	for (size_t i = 0; i < nr && meta->len < most / 2; i++)
		put_container(meta, order[i]);
	most = min_u64(most, meta->len + MOST_SETTINGS);
	for (size_t i = 0; i < nr; i++) {
		for (struct past_cgroup *p = order[i];
		     p && !p->described && meta->len + settings < most;
		     p = name_map_above(&r->by_name, p->cg.name)) {
			size_t before = meta->len;

			p->described = true;
			put_container(meta, p);
			facts_unpack(&p->facts, p->cg.name, meta);
			settings = max_u64(settings, 2 * (meta->len - before));
		}
	}
	free(order);
	return meta->err;
}

static int level_for(const struct history_request *request)
{
	if (request->grain == HISTORY_BY_LENGTH)
		return PLAN_BY_LENGTH;
	return request->grain == HISTORY_COARSEST ? LEVEL_HOUR : LEVEL_SECONDS;
}

static void reader_free(struct history_reader *r)
{
	array_for_each(cg, r->capture->cgroup, r->capture->nr_cgroups)
		buffer_free(&((struct past_cgroup *)*cg)->facts);
	name_map_clear(&r->by_name, NULL);
	snapshot_free(&r->delta);
	snapshot_free(&r->root);
	buffer_free(&r->node_facts);
	block_free(&r->block);
	plan_free(&r->plan);
	store_close(&r->store);
	msg_progress_end();
}

int history_read(struct capture *capture, const struct history_request *request,
		 capture_sample_fn *fn, void *ctx, struct reason *why)
{
	struct history_reader r = { capture, request, fn, ctx,
				    .progress_ns =
					    clock_mono_ns() + PROGRESS_NS };
	int err = store_open(&r.store, request->dir, false) ?:
			  plan_make(&r.plan, &r.store, request,
				    level_for(request));

	capture->native = true;
	capture->in_range = true;
	array_for_each(one, r.plan.item, r.plan.len)
		err = err ?: read_planned(&r, one);
	err = err ?: describe(&r);
	capture->cut = r.plan.partial;
	if (!err && !capture->nr_cgroups)
		err = reason_set(&r.store.why, -ENODATA,
				 "%s has no sample in that range%s%s",
				 request->dir, r.plan.nr_gaps ? ": " : "",
				 r.plan.nr_gaps ? r.plan.gap->cause.s : "");
	if (err && !r.stopped)
		reason_set(why, err, "%s",
			   err == -ENOMEM ? "out of memory" : r.store.why.text);
	reader_free(&r);
	return err;
}

static int64_t last_middle(struct store *store, const struct planned *one)
{
	int64_t ns = one->span.first_ns;
	struct block b = {};

	if (!one->span.level && !store_load(store, one->span.id, &b)) {
		while (block_next_step(&b)) {
			int64_t middle_ns =
				one->span.from_ns +
				(int64_t)(b.from_ns + b.step_ns / 2);

			ns = middle_ns <= one->most_ns ? middle_ns : ns;
		}
	}
	block_free(&b);
	return ns;
}

/* Mostly it is close by. After a gap, all that is older has to be listed. */
int history_step_back(const struct history_request *request, int64_t *ns,
		      struct reason *why)
{
	struct history_request earlier = *request;
	struct history_plan plan = {};
	struct store store;
	int err = store_open(&store, request->dir, false);

	earlier.range = (struct time_range){ { MOMENT_DATE, *ns - HOUR_NS },
					     { MOMENT_DATE, *ns - 1 } };
	err = err ?: plan_make(&plan, &store, &earlier, LEVEL_SECONDS);
	if (err == -ENODATA) {
		plan_free(&plan);
		earlier.range.from = (struct moment){};
		err = plan_make(&plan, &store, &earlier, LEVEL_SECONDS);
	}
	if (!err)
		*ns = last_middle(&store, &plan.item[plan.len - 1]);
	plan_free(&plan);
	store_close(&store);
	return reason_if(why, err == -ENODATA ? 0 : err, "%s", store.why.text);
}
