// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/detail.h"
#include "analysis/wording.h"

#define RANK_MEMORY_NS (60 * NSEC_PER_SEC)

/* A hidden pair is remembered, so that it does not return with a lower count. */
#define POOL_PAIRS 16384

double rank_decay(uint64_t span_ns)
{
	return exp(-(double)span_ns / (double)RANK_MEMORY_NS);
}

/* A bucket that straddles an edge, as openEuler's can, counts above it. */
static int add_hist(struct detail_hist **to, const struct cat_stat *stat)
{
	int edge = 0;

	if (!stat->hist.len)
		return 0;
	if (!*to)
		*to = calloc(1, sizeof(**to));
	if (!*to)
		return -ENOMEM;
	for_each_bucket(b, &stat->hist) {
		while (edge < DETAIL_EDGES && DETAIL_EDGE_NS(edge) < b->high_ns)
			edge++;
		(*to)->count[edge] += b->count;
	}
	(*to)->sum_ns += stat->total_ns;
	return 0;
}

static void add_unknown(struct detail *d, int cat, int64_t ns)
{
	int64_t left_ns = ns - (int64_t)d->unknown_debt_ns[cat];

	d->unknown_ns[cat] += left_ns > 0 ? left_ns : 0;
	d->unknown_debt_ns[cat] = left_ns < 0 ? -left_ns : 0;
}

static void free_pair(struct pair_pool *pool, struct pair *pair)
{
	LIST_REMOVE(pair, of_victim);
	TAILQ_REMOVE(&pool->pairs, pair, by_age);
	pool->len--;
	identity_free(&pair->who);
	free(pair);
}

/* The result points into @tree, @culprit or @buf. */
static struct identity name_culprit(const struct tree *tree,
				    const struct culprit *culprit,
				    struct phrase *buf)
{
	struct identity id = { culprit->name, "", "", "", "" };
	const struct tree_node *node;

	if (culprit->kind == CULPRIT_CGROUP) {
		node = tree_nearest(tree, culprit->name);
		if (node && !node->children)
			return node->id;
		id.name = cgroup_name(culprit->name);
	} else if (culprit->kind == CULPRIT_IRQ) {
		*buf = word_culprit(NULL, culprit);
		id.name = buf->s;
	} else if (culprit->kind < CULPRIT_IRQ) {
		id.name = culprit_kind_name(culprit->kind);
	}
	return id;
}

static struct pair *find_pair(struct detail *d, struct pair_pool *pool,
			      const struct culprit *culprit,
			      const struct identity *who)
{
	struct pair *pair;

	LIST_FOREACH(pair, &d->pairs, of_victim)
	if (pair->cat == culprit->cat && pair->kind == culprit->kind &&
	    !strcmp(pair->who.name, who->name))
		return pair;
	pair = calloc(1, sizeof(*pair));
	if (!pair || identity_copy(&pair->who, who)) {
		free(pair);
		return NULL;
	}
	pair->cat = culprit->cat;
	pair->kind = culprit->kind;
	LIST_INSERT_HEAD(&d->pairs, pair, of_victim);
	TAILQ_INSERT_TAIL(&pool->pairs, pair, by_age);
	pool->len++;
	return pair;
}

static double standing(const struct pair *pair)
{
	return pair->score * (pair->was_shown ? RANK_STICKINESS : 1);
}

static void show_worst_pair(struct detail *d, struct pair_pool *pool)
{
	struct pair *pair, *worst = NULL;

	LIST_FOREACH(pair, &d->pairs, of_victim)
	if (!pair->shown && (!worst || standing(pair) > standing(worst)))
		worst = pair;
	if (!worst)
		return;
	worst->shown = true;
	worst->ns += worst->round_ns;
	worst->round_ns = 0;
	TAILQ_REMOVE(&pool->pairs, worst, by_age);
	TAILQ_INSERT_TAIL(&pool->pairs, worst, by_age);
}

static void rank_pairs(struct detail *d, struct pair_pool *pool)
{
	struct pair *pair, *next;

	for (int i = 0; i < DETAIL_PAIRS; i++)
		show_worst_pair(d, pool);
	for (pair = LIST_FIRST(&d->pairs); pair; pair = next) {
		next = LIST_NEXT(pair, of_victim);
		d->other_ns[pair->cat] += pair->round_ns;
		pair->round_ns = 0;
		if (!pair->ns)
			free_pair(pool, pair);
	}
	for (pair = TAILQ_FIRST(&pool->pairs); pair && pool->len > POOL_PAIRS;
	     pair = next) {
		next = TAILQ_NEXT(pair, by_age);
		free_pair(pool, pair);
	}
}

static int add_pairs(struct detail *d, const struct snapshot *delta,
		     struct pair_pool *pool, const struct tree *tree)
{
	double decay = rank_decay(delta->span_ns);
	struct pair *pair;

	LIST_FOREACH(pair, &d->pairs, of_victim)
	{
		pair->score *= decay;
		pair->was_shown = pair->shown;
		pair->shown = false;
	}
	for (size_t i = 0; i < delta->nr_culprits; i++) {
		const struct culprit *culprit = &delta->culprit[i];
		struct phrase buf;
		struct identity who = name_culprit(tree, culprit, &buf);

		pair = find_pair(d, pool, culprit, &who);
		if (!pair)
			return -ENOMEM;
		pair->round_ns += culprit->ns;
		pair->score += (double)culprit->ns;
	}
	rank_pairs(d, pool);
	return 0;
}

int detail_add(struct detail *d, const struct snapshot *delta,
	       struct pair_pool *pool, const struct tree *tree)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (add_hist(&d->hist[cat], &delta->cat[cat]))
			return -ENOMEM;
		d->other_ns[cat] += delta->blame[cat].other_ns;
		add_unknown(d, cat, delta->blame[cat].unknown_ns);
	}
	if (pool)
		return add_pairs(d, delta, pool, tree);
	for (size_t i = 0; i < delta->nr_culprits; i++)
		d->other_ns[delta->culprit[i].cat] += delta->culprit[i].ns;
	return 0;
}

void detail_free(struct detail *d, struct pair_pool *pool)
{
	for (struct pair *next, *pair = LIST_FIRST(&d->pairs); pair;
	     pair = next) {
		next = LIST_NEXT(pair, of_victim);
		free_pair(pool, pair);
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		free(d->hist[cat]);
}
