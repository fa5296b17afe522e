// SPDX-License-Identifier: GPL-2.0-only

#include "export/counters.h"

#define HIST_SERIES (VICTIM_EDGES + 3) /* with +Inf, _sum and _count */
/* A pod has time of its own only while its containers start and stop. */
#define PARENT_IDLE_NS (600 * NSEC_PER_SEC)

static struct counters_entry *entry_of(struct tree_node *node)
{
	return (struct counters_entry *)node;
}

int counters_init(struct counters *l, size_t top, size_t max_series)
{
	*l = (struct counters){ top, max_series };
	l->other.detail = &l->other_detail;
	l->other_detail.listing.listed = true;
	l->namer = tree_namer(&l->live);
	/* Its series are all there from the start, and so show what is measured. */
	memset(&l->other.debut, 1, sizeof(l->other.debut));
	memset(l->other_detail.debut, 1, sizeof(l->other_detail.debut));
	TAILQ_INIT(&l->retired);
	TAILQ_INIT(&l->pool.pairs);
	l->worst = calloc(top + 1, sizeof(*l->worst));
	return l->worst ? 0 : -ENOMEM;
}

static void widen_shape(struct counters_shape *shape, const struct snapshot *s)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (!s->cat[cat].present ||
		    category_is(cat, CATEGORY_NOT_EXPORTED))
			continue;
		shape->lost |= 1U << cat;
		if (s->cat[cat].has_events &&
		    !category_is(cat, CATEGORY_NO_LOSS))
			shape->hists |= 1U << cat;
		if (s->cat[cat].blamed)
			shape->blamed |= 1U << cat;
	}
	shape->cpu |= s->has_cpu;
	shape->culprits |= snapshot_has_culprits(s);
}

static void drop_detail(struct counters *l, struct counters_entry *e)
{
	if (e->detail)
		victim_free(e->detail, &l->pool);
	free(e->detail);
	e->detail = NULL;
}

static void free_entry(struct counters *l, struct counters_entry *e)
{
	drop_detail(l, e);
	free(e);
}

static struct counters_entry *unretire(struct counters *l,
				       struct counters_entry *e)
{
	TAILQ_REMOVE(&l->retired, e, retired);
	tree_remove(&l->gone, &e->node);
	return e;
}

static struct counters_entry *enter(struct counters *l,
				    const struct identity *id)
{
	struct counters_entry *e = name_map_find(&l->gone.by_name, id->name);

	e = e ? unretire(l, e) : calloc(1, sizeof(*e));
	if (!e || !tree_add(&l->live, &e->node, id))
		return e;
	free_entry(l, e);
	return NULL;
}

struct counters_entry *counters_add(struct counters *l,
				    const struct identity *id,
				    const struct snapshot *reading)
{
	struct counters_entry *e = name_map_find(&l->live.by_name, id->name);

	e = e ?: enter(l, id);
	if (!e)
		return NULL;
	e->removed = false;
	widen_shape(&e->shape, reading);
	widen_shape(&l->shape, reading);
	return e;
}

void counters_remove(struct counters *l, struct counters_entry *e)
{
	e->removed = true;
}

static bool has_time(const struct counters_totals *totals)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (totals->lost_ns[cat])
			return true;
	return totals->taken_ns;
}

static void retire(struct counters *l, struct counters_entry *e)
{
	struct identity id = {};
	bool counted;

	if (e->detail && !victim_prune(e->detail, &l->pool))
		drop_detail(l, e);
	counted = (e->detail || has_time(&e->total) || e->total.cpu_ns) &&
		  !identity_copy(&id, &e->node.id);
	tree_remove(&l->live, &e->node);
	if (counted && !tree_add(&l->gone, &e->node, &id))
		TAILQ_INSERT_TAIL(&l->retired, e, retired);
	else
		free_entry(l, e);
	identity_free(&id);
	if (l->gone.len > COUNTERS_RETIRED)
		free_entry(l, unretire(l, TAILQ_FIRST(&l->retired)));
}

static int need_detail(struct counters_entry *e)
{
	e->detail = e->detail ?: calloc(1, sizeof(*e->detail));
	return e->detail ? 0 : -ENOMEM;
}

/* A victim that is not among the worst keeps only the culprits that matter. */
static int add_detail(struct counters *l, struct counters_entry *e,
		      const struct snapshot *own, bool among_worst)
{
	struct victim_sums *sums = &l->other_detail.sums;
	int err = among_worst ? need_detail(e) : 0;
	struct culprits round = {};

	err = err   ?:
		      victim_sums_add(among_worst ? &e->detail->pending : sums,
				      own);
	err = err   ?:
		      victim_regroup(e->detail, e->node.id.name, &l->namer, own,
				     &round);
	for_each_culprit(c, &round) {
		bool create = c->ns &&
			      (among_worst || pair_matters(c, own->span_ns));

		if (err || c->cat >= CAT_KNOWN)
			continue;
		err = create ? need_detail(e) : 0;
		if (!err)
			err = victim_blame(e->detail, c, create, &l->pool,
					   &l->live, &l->namer, sums);
	}
	culprits_free(&round);
	return err;
}

/*
 * A cgroup gets series once it has time of its own. One with children keeps them
 * only while it has more now and then, unless it is topmost. Its CPU time does not
 * count, being the difference of readings that are a moment apart.
 */
static bool is_candidate(const struct counters_entry *e)
{
	bool fresh = has_time(&e->round);

	if (e->removed)
		return fresh;
	if (fresh || has_time(&e->pending))
		return true;
	if ((e->node.children && e->node.parent) ||
	    is_pod_group(e->node.id.name))
		return (e->wanted || has_time(&e->total)) &&
		       e->idle_ns < PARENT_IDLE_NS;
	return e->wanted || has_time(&e->total) || e->total.cpu_ns ||
	       e->round.cpu_ns;
}

/* Only the worst few deltas are held until the round shows which they are. */
static int nominate(struct counters *l, struct counters_entry *e,
		    const struct snapshot *delta)
{
	double standing = e->among_worst ? RANK_STICKINESS * e->suffered + 1 :
					   e->suffered;
	struct counters_candidate spare = l->worst[l->nr_worst];
	size_t at = l->nr_worst;

	while (at && l->worst[at - 1].standing < standing)
		at--;
	if (at == l->top)
		return add_detail(l, e, delta, false);
	memmove(&l->worst[at + 1], &l->worst[at],
		(l->nr_worst - at) * sizeof(spare));
	l->worst[at] = (struct counters_candidate){ e, standing, spare.delta };
	if (l->nr_worst < l->top)
		l->nr_worst++;
	else if (add_detail(l, l->worst[l->top].entry, &l->worst[l->top].delta,
			    false))
		return -ENOMEM;
	return snapshot_copy(&l->worst[at].delta, delta);
}

int counters_sample(struct counters *l, struct counters_entry *e,
		    const struct snapshot *own)
{
	/* A source counts its misses for the whole host, in every reading. */
	l->round_missed = max_u64(l->round_missed, snapshot_missed(own));
	l->lower_bounds += snapshot_stolen_at_least(own);
	l->span_ns = own->span_ns;
	widen_shape(&e->shape, own);
	widen_shape(&l->shape, own);
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (!category_is(cat, CATEGORY_NOT_EXPORTED))
			e->round.lost_ns[cat] += own->cat[cat].total_ns;
		/*
		 * Its rank is for histograms and culprits, which take events.
		 */
		if (category_is_cause(cat) &&
		    !category_is(cat, CATEGORY_NO_EVENTS))
			e->suffered += (double)own->cat[cat].total_ns;
		l->dropped_samples += blame_of(&own->cat[cat]).dropped;
	}
	e->round.cpu_ns += own->cpu_ns;
	if (tree_claim(&l->live, &e->node, own))
		return -ENOMEM;
	return is_candidate(e) ? nominate(l, e, own) : 0;
}

struct plan {
	size_t details; /* cgroups, not counting "other" */
	size_t detail_cost; /* in series, less its pairs */
	size_t room,
		reserved; /* series for the totals; of those, to be kept spare */
};

static size_t bits(unsigned int mask)
{
	return __builtin_popcount(mask);
}

/*
 * Details get at most half of the series, and histograms are the first to go.
 * Up to an eighth of the rest is kept spare, if the last page had use for it.
 */
static struct plan make_plan(struct counters *l, size_t nr_candidates)
{
	const struct counters_shape *shape = &l->shape;
	size_t total_cost =
		max_u64(bits(shape->lost) + shape->culprits + shape->cpu, 1);
	size_t hist_cost = bits(shape->hists) * HIST_SERIES;
	size_t pairs = shape->blamed ? VICTIM_PAIRS : 0;
	size_t pair_cost = 2 * bits(shape->blamed) + pairs;
	size_t room = sub_or_zero(l->max_series, total_cost), half = room / 2;
	size_t wanted = min_u64(l->top, nr_candidates), cost;
	struct plan plan = {};

	l->show_hists = 2 * (hist_cost + pair_cost) <= half;
	l->show_pairs = 2 * pair_cost <= half;
	cost = (l->show_hists ? hist_cost : 0) +
	       (l->show_pairs ? pair_cost : 0);
	plan.detail_cost = cost - (l->show_pairs ? pairs : 0);
	plan.details = cost ? min_u64(wanted, half / cost - 1) : 0;
	plan.room = room - (plan.details + 1) * cost;
	plan.reserved = min_u64(plan.room / 8, l->clock.asked);
	plan.details =
		min_u64(plan.details, (plan.room - plan.reserved) / total_cost);
	l->clock.asked = 0;
	l->dropped_series = (wanted + 1) * (hist_cost + pair_cost) -
			    (plan.details + 1) * cost;
	return plan;
}

static int grant_details(struct counters *l, size_t room)
{
	int err = 0;

	for (size_t i = 0; i < l->live.len; i++)
		entry_of(l->live.node[i])->among_worst = false;
	for (size_t i = 0; !err && i < l->nr_worst; i++) {
		struct counters_entry *e = l->worst[i].entry;

		e->among_worst = room && is_candidate(e);
		room -= e->among_worst;
		err = add_detail(l, e, &l->worst[i].delta, e->among_worst);
	}
	l->nr_worst = 0;
	return err;
}

static int by_name(const void *left, const void *right)
{
	const struct counters_entry *a = *(struct counters_entry *const *)left;
	const struct counters_entry *b = *(struct counters_entry *const *)right;

	return strcmp(a->node.id.name, b->node.id.name);
}

static double standing_of(const struct counters_entry *e)
{
	double score = e->suffered + e->inflicted;

	return e->wanted ? RANK_STICKINESS * score + 1 : score;
}

static int by_standing(const void *left, const void *right)
{
	const struct counters_entry *a = *(struct counters_entry *const *)left;
	const struct counters_entry *b = *(struct counters_entry *const *)right;

	if (a->among_worst != b->among_worst)
		return b->among_worst - a->among_worst;
	if (is_candidate(a) != is_candidate(b))
		return is_candidate(b) - is_candidate(a);
	if (standing_of(a) != standing_of(b))
		return standing_of(a) < standing_of(b) ? 1 : -1;
	return by_name(left, right);
}

/* Lists every entry in l->shown. Returns how many are candidates. */
static size_t gather(struct counters *l, uint64_t claimed_ns)
{
	size_t nr = 0;

	l->nr_cgroups = 0;
	for (size_t i = 0; i < l->live.len; i++) {
		struct counters_entry *e = entry_of(l->live.node[i]);

		e->round.taken_ns = e->node.own_taken_ns;
		e->idle_ns = has_time(&e->round) ? 0 : e->idle_ns + l->span_ns;
		e->inflicted += (double)e->round.taken_ns;
		claimed_ns -= e->round.taken_ns;
		l->shown[i] = e;
		nr += is_candidate(e);
		l->nr_cgroups += is_candidate(e) && !e->removed;
	}
	l->other.total.taken_ns += claimed_ns;
	return nr;
}

static void move_totals(struct counters_totals *to,
			struct counters_totals *from)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		to->lost_ns[cat] += from->lost_ns[cat];
	to->cpu_ns += from->cpu_ns;
	to->taken_ns += from->taken_ns;
	*from = (struct counters_totals){};
}

/* Those that it has had, and those that this round brings. */
static size_t series_of(const struct counters_entry *e)
{
	size_t nr = (e->debut.cpu_ns || e->round.cpu_ns) +
		    (e->debut.taken_ns || e->round.taken_ns);

	for (int cat = 0; cat < CAT_KNOWN; cat++)
		nr += e->debut.lost_ns[cat] || e->round.lost_ns[cat];
	return nr;
}

/* Gives the plan's room to the candidates in l->shown, in their order. */
static void choose_totals(struct counters *l, const struct plan *plan)
{
	bool full = false;

	l->clock.spare = plan->room;
	for (size_t i = 0; i < l->live.len; i++) {
		struct counters_entry *e = l->shown[i];
		size_t cost = series_of(e);
		bool candidate = is_candidate(e);

		full |= candidate && cost + plan->reserved > l->clock.spare;
		e->wanted = candidate && !full;
		l->clock.spare -= e->wanted ? cost : 0;
		l->dropped_series += candidate && full ? cost : 0;
	}
}

static void post_series(const struct page_clock *clock, bool met,
			uint64_t *debut, uint64_t *total, uint64_t *pending)
{
	if (!series_post(debut, clock, *pending) || !met)
		return;
	*total += *pending;
	*pending = 0;
}

static void post_totals(struct counters *l, struct counters_entry *e)
{
	struct listing *listing = &e->listing;
	bool pending, met;

	move_totals(e->wanted ? &e->pending : &l->other.total, &e->round);
	pending = has_time(&e->pending) || e->pending.cpu_ns;
	if (!listing_update(listing, &l->clock, e->wanted, pending,
			    series_of(e)))
		move_totals(&l->other.total, &e->pending);
	met = listing_post(listing, &l->clock, pending);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		post_series(&l->clock, met, &e->debut.lost_ns[cat],
			    &e->total.lost_ns[cat], &e->pending.lost_ns[cat]);
	post_series(&l->clock, met, &e->debut.cpu_ns, &e->total.cpu_ns,
		    &e->pending.cpu_ns);
	post_series(&l->clock, met, &e->debut.taken_ns, &e->total.taken_ns,
		    &e->pending.taken_ns);
}

static enum pair_room pair_room(const struct counters *l,
				const struct counters_entry *e)
{
	if (!e->listing.listed || !l->show_pairs)
		return PAIRS_NONE;
	if (e->among_worst)
		return PAIRS_PLANNED;
	return e->wanted ? PAIRS_MINOR : PAIRS_LEAVING;
}

/* The entry stays on the page for as long as any of these has to. */
static void post_detail(struct counters *l, struct counters_entry *e,
			const struct plan *plan, double decay)
{
	struct victim_sums *other = &l->other_detail.sums;
	struct victim *d = e->detail;
	bool changed = victim_post_pairs(d, pair_room(l, e), decay, &l->clock,
					 &l->pool,
					 e->among_worst ? &d->pending : other);

	d->listing.listed &= e->listing.listed;
	if (!listing_update(&d->listing, &l->clock, e->among_worst,
			    d->pending.any, plan->detail_cost))
		victim_sums_move(other, &d->pending);
	else
		victim_post_sums(d, &l->clock,
				 listing_post(&d->listing, &l->clock,
					      d->pending.any));
	if (changed || d->listing.changed == l->clock.page)
		e->listing.changed = l->clock.page;
}

/* Worst first, so that they have the first claim on the spare series. */
static void post_all(struct counters *l, const struct plan *plan)
{
	double decay = rank_decay(l->span_ns);
	size_t nr = l->live.len;

	qsort(l->shown, nr, sizeof(struct counters_entry *), by_standing);
	choose_totals(l, plan);
	l->nr_shown = 0;
	l->nr_folded = l->nr_cgroups;
	for (size_t i = 0; i < nr; i++) {
		struct counters_entry *e = l->shown[i];

		l->nr_folded -= e->wanted && !e->removed;
		post_totals(l, e);
		if (e->detail)
			post_detail(l, e, plan, decay);
		e->suffered *= decay;
		e->inflicted *= decay;
		if (e->listing.listed)
			l->shown[l->nr_shown++] = e;
		else if (e->removed)
			retire(l, e);
	}
	qsort(l->shown, l->nr_shown, sizeof(struct counters_entry *), by_name);
}

int counters_end_round(struct counters *l)
{
	uint64_t claimed_ns = tree_settle(&l->live);
	struct plan plan;

	if (array_reserve(l->shown, l->shown_cap, l->live.len + 1))
		return -ENOMEM;
	l->clock.page++;
	plan = make_plan(l, gather(l, claimed_ns));
	if (grant_details(l, plan.details))
		return -ENOMEM;
	post_all(l, &plan);
	pair_pool_trim(&l->pool);
	l->other.shape = l->shape;
	l->other.shape.cpu = false;
	l->missed_events += l->round_missed;
	l->round_missed = 0;
	return 0;
}

static void free_entries(struct counters *l, struct tree *tree)
{
	while (tree->len) {
		struct tree_node *node = tree->node[tree->len - 1];

		tree_remove(tree, node);
		free_entry(l, entry_of(node));
	}
	tree_free(tree);
}

void counters_free(struct counters *l)
{
	free_entries(l, &l->live);
	free_entries(l, &l->gone);
	victim_free(&l->other_detail, &l->pool);
	for (size_t i = 0; l->worst && i <= l->top; i++)
		snapshot_free(&l->worst[i].delta);
	free(l->worst);
	free(l->shown);
}
