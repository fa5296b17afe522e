// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "analysis/ledger.h"

#define HIST_SERIES (DETAIL_EDGES + 3) /* with +Inf, _sum and _count */

static struct ledger_entry *entry_of(struct tree_node *node)
{
	return (struct ledger_entry *)node;
}

int ledger_init(struct ledger *l, size_t top, size_t max_series)
{
	*l = (struct ledger){ top, max_series };
	l->other.detail = &l->other_detail;
	TAILQ_INIT(&l->retired);
	TAILQ_INIT(&l->pool.pairs);
	l->worst = calloc(top + 1, sizeof(*l->worst));
	return l->worst ? 0 : -ENOMEM;
}

static void widen_shape(struct ledger_shape *shape, const struct snapshot *s)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		/* Sleep is no loss, and would swamp any sum over categories. */
		if (!s->cat[cat].present || cat == CAT_SLEEP)
			continue;
		shape->lost |= 1U << cat;
		if (s->cat[cat].has_events && cat != CAT_SMT)
			shape->hists |= 1U << cat;
		if (s->blame[cat].present)
			shape->blamed |= 1U << cat;
	}
	shape->cpu |= s->has_cpu;
}

static void free_entry(struct ledger *l, struct ledger_entry *e)
{
	if (e->detail)
		detail_free(e->detail, &l->pool);
	free(e->detail);
	free(e);
}

static struct ledger_entry *unretire(struct ledger *l, struct ledger_entry *e)
{
	TAILQ_REMOVE(&l->retired, e, retired);
	tree_remove(&l->gone, &e->node);
	return e;
}

struct ledger_entry *ledger_add(struct ledger *l, const struct identity *id,
				const struct snapshot *reading)
{
	struct ledger_entry *e = entry_of(tree_find(&l->gone, id->name));

	e = e ? unretire(l, e) : calloc(1, sizeof(*e));
	if (!e)
		return NULL;
	if (tree_add(&l->live, &e->node, id)) {
		free_entry(l, e);
		return NULL;
	}
	widen_shape(&e->shape, reading);
	widen_shape(&l->shape, reading);
	return e;
}

void ledger_remove(struct ledger *l, struct ledger_entry *e)
{
	static const struct ledger_totals zero;
	bool counted = e->detail || memcmp(&e->total, &zero, sizeof(zero)) != 0;
	struct identity id = {};

	counted = counted && !identity_copy(&id, &e->node.id);
	l->nr_shown = 0;
	tree_remove(&l->live, &e->node);
	if (counted && !tree_add(&l->gone, &e->node, &id))
		TAILQ_INSERT_TAIL(&l->retired, e, retired);
	else
		free_entry(l, e);
	identity_free(&id);
	if (l->gone.len > LEDGER_RETIRED)
		free_entry(l, unretire(l, TAILQ_FIRST(&l->retired)));
}

static int fold_detail(struct ledger *l, const struct snapshot *delta)
{
	return detail_add(&l->other_detail, delta, NULL, NULL);
}

/* Only the worst few deltas are held until the round shows which they are. */
static int nominate(struct ledger *l, struct ledger_entry *e,
		    const struct snapshot *delta)
{
	double standing = e->detailed ? RANK_STICKINESS * e->suffered + 1 :
					e->suffered;
	struct ledger_candidate spare = l->worst[l->nr_worst];
	size_t at = l->nr_worst;

	while (at && l->worst[at - 1].standing < standing)
		at--;
	if (at == l->top)
		return fold_detail(l, delta);
	memmove(&l->worst[at + 1], &l->worst[at],
		(l->nr_worst - at) * sizeof(spare));
	l->worst[at] = (struct ledger_candidate){ e, standing, spare.delta };
	if (l->nr_worst < l->top)
		l->nr_worst++;
	else if (fold_detail(l, &l->worst[l->top].delta))
		return -ENOMEM;
	return snapshot_copy(&l->worst[at].delta, delta);
}

int ledger_sample(struct ledger *l, struct ledger_entry *e,
		  const struct snapshot *delta)
{
	uint64_t stolen_ns = 0;

	/* A source counts its misses for the whole host, in every reading. */
	l->round_missed = max_u64(l->round_missed, snapshot_lost(delta));
	l->span_ns = delta->span_ns;
	if (e->node.children)
		return 0;
	widen_shape(&e->shape, delta);
	widen_shape(&l->shape, delta);
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		e->round.lost_ns[cat] = delta->cat[cat].total_ns;
		l->dropped_samples += delta->blame[cat].dropped;
	}
	e->round.cpu_ns = delta->cpu_ns;
	snapshot_stolen(delta, &stolen_ns);
	e->suffered += (double)(stolen_ns + delta->cat[CAT_MUTEX].total_ns +
				delta->cat[CAT_RWSEM].total_ns);
	return tree_claim(&l->live, &e->node, delta) ?: nominate(l, e, delta);
}

struct plan {
	size_t totals, details; /* cgroups, not counting "other" */
};

static size_t bits(unsigned int mask)
{
	return __builtin_popcount(mask);
}

/* Details get at most half of the series, and histograms are the first to go. */
static struct plan make_plan(struct ledger *l)
{
	const struct ledger_shape *shape = &l->shape;
	size_t total_cost = max_u64(bits(shape->lost) + !!shape->blamed, 1);
	size_t hist_cost = bits(shape->hists) * HIST_SERIES;
	/* A victim's CPU time is shown with its pairs. */
	size_t pair_cost = 2 * bits(shape->blamed) + shape->cpu +
			   (shape->blamed ? DETAIL_PAIRS : 0);
	size_t room = sub_or_zero(l->max_series, total_cost), half = room / 2;
	size_t wanted = min_u64(l->top, l->nr_cgroups), cost;
	struct plan plan;

	l->show_hists = 2 * (hist_cost + pair_cost) <= half;
	l->show_pairs = 2 * pair_cost <= half;
	cost = (l->show_hists ? hist_cost : 0) +
	       (l->show_pairs ? pair_cost : 0);
	plan.details = cost ? min_u64(wanted, half / cost - 1) : 0;
	room -= (plan.details + 1) * cost;
	plan.totals = min_u64(l->nr_cgroups, room / total_cost);
	plan.details = min_u64(plan.details, plan.totals);
	l->dropped_series = (l->nr_cgroups - plan.totals) * total_cost +
			    (wanted + 1) * (hist_cost + pair_cost) -
			    (plan.details + 1) * cost;
	return plan;
}

static int grant_details(struct ledger *l, size_t room)
{
	int err = 0;

	for (size_t i = 0; i < l->live.len; i++)
		entry_of(l->live.node[i])->detailed = false;
	for (size_t i = 0; !err && i < l->nr_worst; i++) {
		struct ledger_entry *e = l->worst[i].entry;

		if (!room || e->node.children) {
			err = fold_detail(l, &l->worst[i].delta);
			continue;
		}
		e->detail = e->detail ?: calloc(1, sizeof(*e->detail));
		if (!e->detail)
			return -ENOMEM;
		room--;
		e->detailed = true;
		err = detail_add(e->detail, &l->worst[i].delta, &l->pool,
				 &l->live);
	}
	l->nr_worst = 0;
	return err;
}

static int by_name(const void *left, const void *right)
{
	const struct ledger_entry *a = *(struct ledger_entry *const *)left;
	const struct ledger_entry *b = *(struct ledger_entry *const *)right;

	return strcmp(a->node.id.name, b->node.id.name);
}

static double standing_of(const struct ledger_entry *e)
{
	double score = e->suffered + e->inflicted;

	return e->shown ? RANK_STICKINESS * score + 1 : score;
}

static int by_standing(const void *left, const void *right)
{
	const struct ledger_entry *a = *(struct ledger_entry *const *)left;
	const struct ledger_entry *b = *(struct ledger_entry *const *)right;

	if (a->detailed != b->detailed)
		return b->detailed - a->detailed;
	if (standing_of(a) != standing_of(b))
		return standing_of(a) < standing_of(b) ? 1 : -1;
	return by_name(left, right);
}

static int list_leaves(struct ledger *l)
{
	l->nr_cgroups = 0;
	if (array_reserve(&l->shown, &l->shown_cap, l->live.len + 1,
			  sizeof(struct ledger_entry *)))
		return -ENOMEM;
	for (size_t i = 0; i < l->live.len; i++) {
		struct ledger_entry *e = entry_of(l->live.node[i]);

		if (e->node.children) {
			e->shown = false;
			continue;
		}
		e->inflicted += (double)e->node.taken_ns;
		l->shown[l->nr_cgroups++] = e;
	}
	return 0;
}

static void choose_shown(struct ledger *l, size_t room)
{
	if (room < l->nr_cgroups)
		qsort(l->shown, l->nr_cgroups, sizeof(struct ledger_entry *),
		      by_standing);
	for (size_t i = 0; i < l->nr_cgroups; i++)
		l->shown[i]->shown = i < room;
	l->nr_shown = room;
	qsort(l->shown, room, sizeof(struct ledger_entry *), by_name);
}

static void post_totals(struct ledger *l, uint64_t claimed_ns)
{
	double decay = rank_decay(l->span_ns);

	for (size_t i = 0; i < l->live.len; i++) {
		struct ledger_entry *e = entry_of(l->live.node[i]);
		struct ledger_totals *to = e->shown ? &e->total :
						      &l->other.total;

		for (int cat = 0; cat < CAT_KNOWN; cat++)
			to->lost_ns[cat] += e->round.lost_ns[cat];
		to->cpu_ns += e->round.cpu_ns;
		if (e->shown) {
			to->taken_ns += e->node.taken_ns;
			claimed_ns -= e->node.taken_ns;
		}
		e->round = (struct ledger_totals){};
		e->suffered *= decay;
		e->inflicted *= decay;
	}
	l->other.total.taken_ns += claimed_ns;
}

int ledger_end_round(struct ledger *l)
{
	uint64_t claimed_ns = tree_settle(&l->live);
	struct plan plan;

	if (list_leaves(l))
		return -ENOMEM;
	plan = make_plan(l);
	if (grant_details(l, plan.details))
		return -ENOMEM;
	choose_shown(l, plan.totals);
	post_totals(l, claimed_ns);
	l->other.shape = l->shape;
	l->other.shape.cpu = false;
	l->other.detailed = true;
	l->missed_events += l->round_missed;
	l->round_missed = 0;
	return 0;
}

static void free_entries(struct ledger *l, struct tree *tree)
{
	while (tree->len) {
		struct tree_node *node = tree->node[tree->len - 1];

		tree_remove(tree, node);
		free_entry(l, entry_of(node));
	}
	tree_free(tree);
}

void ledger_free(struct ledger *l)
{
	free_entries(l, &l->live);
	free_entries(l, &l->gone);
	detail_free(&l->other_detail, &l->pool);
	for (size_t i = 0; l->worst && i <= l->top; i++)
		snapshot_free(&l->worst[i].delta);
	free(l->worst);
	free(l->shown);
}
