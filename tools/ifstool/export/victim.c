// SPDX-License-Identifier: GPL-2.0-only

#include "export/counters.h"

#define RANK_MEMORY_NS (60 * NSEC_PER_SEC)

/*
 * A hidden pair is remembered, so that it does not return with a lower count.
 */
#define POOL_PAIRS 16384

/*
 * A lesser victim notes a culprit that takes this share of a round, shows it
 * while its score is above the first figure, and forgets it below the second.
 */
#define MINOR_SHARE 1000
#define MINOR_SCORE 20e6
#define FADED_SCORE 1e6
#define RECENT_CULPRITS 32
#define PAIR_MARKS (PARTING_MARKS | CULPRIT_INFERRED)

double rank_decay(uint64_t span_ns)
{
	return exp(-(double)span_ns / (double)RANK_MEMORY_NS);
}

/* A bucket that straddles an edge, as openEuler's can, counts above it. */
static int add_hist(struct victim_hist **to, const struct cat_stat *stat)
{
	int edge = 0;

	if (!stat->hist.len)
		return 0;
	if (!*to)
		*to = calloc(1, sizeof(**to));
	if (!*to)
		return -ENOMEM;
	for_each_bucket(b, &stat->hist) {
		while (edge < VICTIM_EDGES && VICTIM_EDGE_NS(edge) < b->high_ns)
			edge++;
		(*to)->count[edge] += b->count;
	}
	(*to)->sum_ns += stat->total_ns;
	return 0;
}

static void add_unknown(struct victim_sums *sums, int cat, int64_t ns)
{
	int64_t left_ns = ns - (int64_t)sums->unknown_debt_ns[cat];

	sums->unknown_ns[cat] += left_ns > 0 ? left_ns : 0;
	sums->unknown_debt_ns[cat] = left_ns < 0 ? -left_ns : 0;
}

int victim_sums_add(struct victim_sums *sums, const struct snapshot *delta)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (add_hist(&sums->hist[cat], &delta->cat[cat]))
			return -ENOMEM;
		sums->other_ns[cat] += blame_of(&delta->cat[cat]).other_ns;
		add_unknown(sums, cat, blame_of(&delta->cat[cat]).unknown_ns);
		sums->any |= delta->cat[cat].total_ns || sums->other_ns[cat];
	}
	return 0;
}

static void move_hist(struct victim_hist **to, struct victim_hist **from)
{
	if (*to && *from) {
		for (int edge = 0; edge <= VICTIM_EDGES; edge++)
			(*to)->count[edge] += (*from)->count[edge];
		(*to)->sum_ns += (*from)->sum_ns;
		free(*from);
	} else if (*from) {
		*to = *from;
	}
	*from = NULL;
}

static void move_ns(uint64_t *to, uint64_t *from)
{
	*to += *from;
	*from = 0;
}

void victim_sums_move(struct victim_sums *to, struct victim_sums *from)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		move_hist(&to->hist[cat], &from->hist[cat]);
		move_ns(&to->other_ns[cat], &from->other_ns[cat]);
		move_ns(&to->unknown_ns[cat], &from->unknown_ns[cat]);
	}
	from->any = false;
}

void victim_post_sums(struct victim *d, const struct page_clock *clock,
		      bool met)
{
	struct victim_sums *to = &d->sums, *from = &d->pending;

	from->any = false;
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		struct victim_debuts *debut = &d->debut[cat];

		if (series_post(&debut->hist, clock, from->hist[cat]) && met)
			move_hist(&to->hist[cat], &from->hist[cat]);
		if (series_post(&debut->other, clock, from->other_ns[cat]) &&
		    met)
			move_ns(&to->other_ns[cat], &from->other_ns[cat]);
		if (series_post(&debut->unknown, clock,
				from->unknown_ns[cat]) &&
		    met)
			move_ns(&to->unknown_ns[cat], &from->unknown_ns[cat]);
		from->any |= from->hist[cat] || from->other_ns[cat] ||
			     from->unknown_ns[cat];
	}
}

static void free_pair(struct pair_pool *pool, struct pair *pair)
{
	LIST_REMOVE(pair, of_victim);
	TAILQ_REMOVE(&pool->pairs, pair, by_age);
	pool->len--;
	identity_free(&pair->who);
	free(pair);
}

/* What has no name in a pod is a part of the pod. */
static struct identity name_in_pod(const struct namer *namer, const char *path,
				   struct phrase *buf)
{
	struct identity id = namer->name(namer->ctx, path, buf);

	if (*id.container)
		return id;
	*buf = phrase("%.*s", (int)pod_place(path).pod_len, path);
	return (struct identity){ cgroup_name(buf->s), "", "", id.pod,
				  id.namespace };
}

/* The result points into @tree, @culprit, @buf or what @namer gave. */
static struct identity name_culprit(const struct tree *tree,
				    const struct namer *namer,
				    const struct culprit *culprit,
				    struct phrase *buf)
{
	struct identity id = { cgroup_name(culprit->name), "", "", "", "" };
	const struct tree_node *node;

	if (culprit->kind != CULPRIT_CGROUP) {
		*buf = culprit_name(culprit, NAME_IN_LABEL, NULL);
		id.name = buf->s;
		return id;
	}
	*buf = pod_family_name(culprit->name);
	if (*buf->s) {
		identity_split(&id, buf->s);
		return id;
	}
	node = name_map_nearest(&tree->by_name, culprit->name);
	node = node && !node->children ? node : NULL;
	if (is_in_pod(culprit->name) && !(node && *node->id.container_id)) {
		struct identity named = name_in_pod(namer, culprit->name, buf);

		if (*named.pod)
			return named;
	}
	return node ? node->id : id;
}

static struct pair *add_pair(struct victim *d, struct pair_pool *pool,
			     const struct culprit *culprit,
			     const struct identity *who)
{
	struct pair *pair = calloc(1, sizeof(*pair));

	if (!pair || identity_copy(&pair->who, who)) {
		free(pair);
		return NULL;
	}
	pair->cat = culprit->cat;
	pair->kind = culprit->kind;
	pair->via = culprit->via;
	pair->marks = culprit->marks & PAIR_MARKS;
	LIST_INSERT_HEAD(&d->pairs, pair, of_victim);
	TAILQ_INSERT_TAIL(&pool->pairs, pair, by_age);
	pool->len++;
	return pair;
}

static int remember(struct culprits *recent, const char *name,
		    const struct culprits *fresh, uint64_t span_ns)
{
	double decay = rank_decay(span_ns);
	int err = 0;

	for_each_culprit(c, recent)
		c->ns = (double)c->ns < FADED_SCORE ?
				0 :
				(uint64_t)((double)c->ns * decay);
	for_each_culprit(c, fresh)
		if (!err && c->kind == CULPRIT_CGROUP)
			err = culprits_append(recent, c);
	culprits_condense(recent, name, RECENT_CULPRITS);
	while (recent->len > 4 * RECENT_CULPRITS)
		free(recent->item[--recent->len].name);
	return err;
}

int victim_regroup(struct victim *d, const char *name,
		   const struct namer *namer, const struct snapshot *own,
		   struct culprits *round)
{
	const struct culprits *known = d ? &d->recent : round;
	struct culprits names = {};
	int err = 0;

	for_each_culprit(c, &own->culprits)
		err = err ?: culprits_append(round, c);
	culprits_join_families(round, name, namer, true);
	err = err || !d ? err : remember(&d->recent, name, round, own->span_ns);
	for_each_culprit(c, known)
		err = err ?: culprits_append(&names, c);
	culprits_roll_up(&names, name);
	/* What stands in for a cgroup is above it, and so a start of its path. */
	for_each_culprit(c, round) {
		const struct culprit *above = culprits_stand_in(&names, c);

		if (above)
			c->name[strlen(above->name)] = '\0';
	}
	culprits_free(&names);
	culprits_condense(round, name, SIZE_MAX);
	culprits_leave_families(round);
	return err;
}

bool pair_matters(const struct culprit *culprit, uint64_t span_ns)
{
	return culprit->ns > span_ns / MINOR_SHARE;
}

int victim_blame(struct victim *d, const struct culprit *culprit, bool create,
		 struct pair_pool *pool, const struct tree *tree,
		 const struct namer *namer, struct victim_sums *rest)
{
	struct phrase buf;
	struct pair *pair = d ? LIST_FIRST(&d->pairs) : NULL;
	struct identity who = {};
	int renamed;

	if (d)
		who = name_culprit(tree, namer, culprit, &buf);
	while (pair &&
	       (pair->cat != culprit->cat || pair->kind != culprit->kind ||
		pair->via != culprit->via ||
		pair->marks != (culprit->marks & PAIR_MARKS) ||
		strcmp(pair->who.name, who.name) != 0))
		pair = LIST_NEXT(pair, of_victim);
	if (!d || (!pair && !create)) {
		rest->other_ns[culprit->cat] += culprit->ns;
		return 0;
	}
	pair = pair ?: add_pair(d, pool, culprit, &who);
	renamed = pair ? identity_update(&pair->who, &who) : -ENOMEM;
	if (renamed < 0)
		return renamed;
	if (renamed)
		listing_rejoin(&pair->listing);
	pair->round_ns += culprit->ns;
	pair->score += (double)culprit->ns;
	return 0;
}

static double standing(const struct pair *pair)
{
	return pair->score * (pair->was_wanted ? RANK_STICKINESS : 1);
}

static bool want_worst_pair(struct victim *d, enum pair_room room,
			    struct page_clock *clock)
{
	struct pair *pair, *worst = NULL;

	LIST_FOREACH(pair, &d->pairs, of_victim)
	if (!pair->wanted && (!worst || standing(pair) > standing(worst)))
		worst = pair;
	if (!worst || (room == PAIRS_MINOR && (standing(worst) < MINOR_SCORE ||
					       !page_take_spare(clock, 1))))
		return false;
	worst->wanted = true;
	return true;
}

static void want_pairs(struct victim *d, enum pair_room room,
		       struct page_clock *clock)
{
	int left = room == PAIRS_PLANNED ? VICTIM_PAIRS : VICTIM_MINOR_PAIRS;
	struct pair *pair;

	LIST_FOREACH(pair, &d->pairs, of_victim)
	{
		pair->was_wanted = pair->wanted;
		pair->wanted = false;
		pair->listing.listed &= room != PAIRS_NONE;
	}
	while (room >= PAIRS_MINOR && left-- && want_worst_pair(d, room, clock))
		;
}

/* Returns the time that it does not show. */
static uint64_t post_pair(struct pair *pair, struct page_clock *clock)
{
	uint64_t rest_ns = pair->wanted ? 0 : pair->round_ns;

	pair->pending_ns += pair->round_ns - rest_ns;
	pair->round_ns = 0;
	if (!listing_update(&pair->listing, clock, pair->wanted,
			    pair->pending_ns, 1))
		rest_ns += pair->pending_ns;
	else if (listing_post(&pair->listing, clock, pair->pending_ns))
		pair->ns += pair->pending_ns;
	else
		return rest_ns;
	pair->pending_ns = 0;
	return rest_ns;
}

bool victim_post_pairs(struct victim *d, enum pair_room room, double decay,
		       struct page_clock *clock, struct pair_pool *pool,
		       struct victim_sums *rest)
{
	struct pair *pair, *next;
	bool changed = false;

	want_pairs(d, room, clock);
	for (pair = LIST_FIRST(&d->pairs); pair; pair = next) {
		uint64_t rest_ns = post_pair(pair, clock);

		next = LIST_NEXT(pair, of_victim);
		rest->other_ns[pair->cat] += rest_ns;
		rest->any |= rest_ns;
		pair->score *= decay;
		if (pair->listing.listed) {
			changed |= pair->listing.changed == clock->page;
			TAILQ_REMOVE(&pool->pairs, pair, by_age);
			TAILQ_INSERT_TAIL(&pool->pairs, pair, by_age);
		} else if (!pair->ns && pair->score < FADED_SCORE) {
			free_pair(pool, pair);
		}
	}
	return changed;
}

bool victim_prune(struct victim *d, struct pair_pool *pool)
{
	culprits_free(&d->recent);
	for (struct pair *next, *pair = LIST_FIRST(&d->pairs); pair;
	     pair = next) {
		next = LIST_NEXT(pair, of_victim);
		if (!pair->ns)
			free_pair(pool, pair);
	}
	return !LIST_EMPTY(&d->pairs) || d->listing.changed;
}

void pair_pool_trim(struct pair_pool *pool)
{
	struct pair *next, *pair = TAILQ_FIRST(&pool->pairs);

	for (; pair && pool->len > POOL_PAIRS && !pair->listing.listed;
	     pair = next) {
		next = TAILQ_NEXT(pair, by_age);
		free_pair(pool, pair);
	}
}

void victim_free(struct victim *d, struct pair_pool *pool)
{
	culprits_free(&d->recent);
	for (struct pair *next, *pair = LIST_FIRST(&d->pairs); pair;
	     pair = next) {
		next = LIST_NEXT(pair, of_victim);
		free_pair(pool, pair);
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		free(d->sums.hist[cat]);
		free(d->pending.hist[cat]);
	}
}
