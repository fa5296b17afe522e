// SPDX-License-Identifier: GPL-2.0-only
#include "compare/result.h"

/* The least standing of a sum's culprit that is worth a name. */
#define LEAST_STANDING 0.02

static double largest_column(const struct series *s)
{
	double most = 0;

	array_for_each(point, s->points, s->timeline->nr_columns)
		most = fmax(most, point->sum);
	return most;
}

/* A sum's culprits are looked at in a zoom, where a short, sharp one may be all. */
static double standing_of(const struct series *culprit)
{
	const struct series *victim = culprit->parent;

	if (!victim->sum_of)
		return (double)culprit->total;
	return (double)culprit->total / (double)max_u64(victim->total, 1) +
	       largest_column(culprit) / fmax(largest_column(victim), 1);
}

static void rank_culprit(struct culprit_layers *layers,
			 const struct series *culprit)
{
	double standing = standing_of(culprit);
	size_t at = layers->nr_named;

	if (layers->victim->sum_of && standing < LEAST_STANDING)
		return;
	if (layers->nr_named < LAYERS_MAX_NAMED)
		layers->nr_named++;
	for (; at && standing_of(layers->named[at - 1]) < standing; at--)
		if (at < LAYERS_MAX_NAMED)
			layers->named[at] = layers->named[at - 1];
	if (at < LAYERS_MAX_NAMED)
		layers->named[at] = culprit;
}

bool layers_find(struct culprit_layers *layers, const struct series *s)
{
	bool recorded = false;

	*layers = (struct culprit_layers){ .victim = s };
	for (size_t i = 0; s && i < s->timeline->nr_series; i++) {
		const struct series *culprit = s->timeline->series[i];

		if (culprit->parent != s)
			continue;
		recorded = true;
		if (strcmp(culprit->name, TIMELINE_OTHER) != 0)
			rank_culprit(layers, culprit);
	}
	return recorded;
}

size_t layers_layers(const struct culprit_layers *layers)
{
	return layers->nr_named + 2;
}

const char *layers_name(const struct culprit_layers *layers, size_t layer)
{
	if (layer < layers->nr_named)
		return series_title(layers->named[layer]);
	return layer == layers->nr_named ? TIMELINE_OTHER : "unknown";
}

double layers_unknown_share(const struct culprit_layers *layers)
{
	const struct series *victim = layers->victim;
	uint64_t known_ns = 0;

	array_for_each(s, victim->timeline->series, victim->timeline->nr_series)
		known_ns += (*s)->parent == victim ? (*s)->total : 0;
	return (double)sub_or_zero(victim->total, known_ns) /
	       (double)max_u64(victim->total, 1);
}

double layers_mean(const struct culprit_layers *layers, size_t layer,
		   size_t column)
{
	const struct series *victim = layers->victim;
	const struct timeline *tl = victim->timeline;
	double seconds = victim->points[column].seconds, named = 0, all = 0;

	if (seconds <= 0)
		return NAN;
	if (layer < layers->nr_named)
		return layers->named[layer]->points[column].sum / seconds;
	for (size_t i = 0; i < layers->nr_named; i++)
		named += layers->named[i]->points[column].sum;
	for (size_t i = 0; i < tl->nr_series; i++)
		if (tl->series[i]->parent == victim)
			all += tl->series[i]->points[column].sum;
	if (layer == layers->nr_named)
		return (all - named) / seconds;
	return (victim->points[column].sum - all) / seconds;
}

bool layers_any(const struct culprit_layers *layers, size_t layer)
{
	const struct series *victim = layers->victim;
	double ns = 0;

	for (size_t i = 0; i < victim->timeline->nr_columns; i++)
		if (victim->points[i].seconds > 0)
			ns += layers_mean(layers, layer, i) *
			      victim->points[i].seconds;
	return ns >= 1;
}

static double rate_of(const struct series *victim, const char *name)
{
	double rate = NAN;

	for (size_t i = 0; victim && i < victim->timeline->nr_series; i++) {
		const struct series *s = victim->timeline->series[i];

		if (s->parent != victim)
			continue;
		if (!strcmp(s->name, name))
			return (double)s->total / victim->whole.seconds;
		rate = 0;
	}
	return rate;
}

/* As for every rate, each run counts the same. */
static double mean_rate(const struct run_set *set, const char *category,
			const char *name)
{
	struct moments rates = { 0 };

	for (size_t i = 0; i < set->nr_runs; i++) {
		double rate =
			rate_of(timeline_find(set->runs[i], category), name);

		if (!isnan(rate))
			moments_add(&rates, rate);
	}
	return rates.n ? rates.mean : NAN;
}

static size_t add_share(struct culprit_share *shares, size_t nr,
			const struct subject *subject,
			const struct series *culprit)
{
	struct culprit_share part = { culprit->name, series_title(culprit) };
	bool matters = false;

	for (size_t i = 0; i < nr; i++)
		if (!strcmp(shares[i].name, culprit->name))
			return nr;
	for (int side = 0; side < NR_SIDES; side++) {
		const char *category = culprit->parent->name;
		double rate = mean_rate(&subject->side[side], category,
					culprit->name);

		part.rate[side] = rate;
		/* Sampling can put a culprit a little over the total. */
		part.share[side] =
			rate > 0 ? fmin(1, rate / subject_rate(subject, side,
							       category)) :
				   rate;
		matters |= part.share[side] >= SHARE_LEAST;
	}
	shares[nr] = part;
	return nr + matters;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct culprit_share *a = left, *b = right;
	double gap = fmax(b->rate[SIDE_BASE], b->rate[SIDE_CURR]) -
		     fmax(a->rate[SIDE_BASE], a->rate[SIDE_CURR]);

	return gap ? (gap > 0) - (gap < 0) : strcmp(a->name, b->name);
}

size_t culprit_shares(struct culprit_share *shares,
		      const struct subject *subject, const char *category)
{
	size_t nr = 0;

	for (int side = 0; side < NR_SIDES; side++) {
		struct culprit_layers layers;

		layers_find(&layers, subject_series(subject, side, category));
		for (size_t i = 0;
		     i < layers.nr_named && !layers.victim->sum_of; i++)
			nr = add_share(shares, nr, subject, layers.named[i]);
	}
	qsort(shares, nr, sizeof(*shares), heaviest_first);
	return nr;
}
