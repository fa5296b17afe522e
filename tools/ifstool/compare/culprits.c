// SPDX-License-Identifier: GPL-2.0-only
#include "compare/culprits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/stats.h"

static void rank_suspect(struct suspects *suspects,
			 const struct series *culprit)
{
	size_t at = suspects->nr_named;

	if (suspects->nr_named < SUSPECTS_MAX)
		suspects->nr_named++;
	for (; at && suspects->named[at - 1]->total < culprit->total; at--)
		if (at < SUSPECTS_MAX)
			suspects->named[at] = suspects->named[at - 1];
	if (at < SUSPECTS_MAX)
		suspects->named[at] = culprit;
}

bool suspects_find(struct suspects *suspects, const struct series *s)
{
	bool recorded = false;

	*suspects = (struct suspects){ .victim = s };
	for (size_t i = 0; s && i < s->recording->nr_series; i++) {
		const struct series *culprit = s->recording->series[i];

		if (culprit->parent != s)
			continue;
		recorded = true;
		if (strcmp(culprit->name, RECORDING_OTHER) != 0)
			rank_suspect(suspects, culprit);
	}
	return recorded;
}

size_t suspects_layers(const struct suspects *suspects)
{
	return suspects->nr_named + 2;
}

const char *suspects_name(const struct suspects *suspects, size_t layer)
{
	if (layer < suspects->nr_named)
		return suspects->named[layer]->name;
	return layer == suspects->nr_named ? RECORDING_OTHER : "unknown";
}

double suspects_mean(const struct suspects *suspects, size_t layer,
		     size_t column)
{
	const struct series *victim = suspects->victim;
	const struct recording *rec = victim->recording;
	double seconds = victim->points[column].seconds, named = 0, all = 0;

	if (seconds <= 0)
		return NAN;
	if (layer < suspects->nr_named)
		return suspects->named[layer]->points[column].sum / seconds;
	for (size_t i = 0; i < suspects->nr_named; i++)
		named += suspects->named[i]->points[column].sum;
	for (size_t i = 0; i < rec->nr_series; i++)
		if (rec->series[i]->parent == victim)
			all += rec->series[i]->points[column].sum;
	if (layer == suspects->nr_named)
		return (all - named) / seconds;
	return (victim->points[column].sum - all) / seconds;
}

bool suspects_any(const struct suspects *suspects, size_t layer)
{
	const struct series *victim = suspects->victim;
	double ns = 0;

	for (size_t i = 0; i < victim->recording->nr_columns; i++)
		if (victim->points[i].seconds > 0)
			ns += suspects_mean(suspects, layer, i) *
			      victim->points[i].seconds;
	return ns >= 1;
}

static double rate_of(const struct series *victim, const char *name)
{
	double rate = NAN;

	for (size_t i = 0; victim && i < victim->recording->nr_series; i++) {
		const struct series *s = victim->recording->series[i];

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
			rate_of(recording_find(set->runs[i], category), name);

		if (!isnan(rate))
			moments_add(&rates, rate);
	}
	return rates.n ? rates.mean : NAN;
}

static size_t add_charge(struct charge *charges, size_t nr,
			 const struct subject *subject,
			 const struct series *culprit)
{
	struct charge charge = { .name = culprit->name };
	bool matters = false;

	for (size_t i = 0; i < nr; i++)
		if (!strcmp(charges[i].name, culprit->name))
			return nr;
	for (int side = 0; side < NR_SIDES; side++) {
		const char *category = culprit->parent->name;
		double rate = mean_rate(&subject->side[side], category,
					culprit->name);

		charge.rate[side] = rate;
		/* Sampling can put a culprit a little over the total. */
		charge.share[side] =
			rate > 0 ? fmin(1, rate / subject_rate(subject, side,
							       category)) :
				   rate;
		matters |= charge.share[side] >= CHARGE_LEAST_SHARE;
	}
	charges[nr] = charge;
	return nr + matters;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct charge *a = left, *b = right;
	double gap = fmax(b->rate[SIDE_BASE], b->rate[SIDE_CURR]) -
		     fmax(a->rate[SIDE_BASE], a->rate[SIDE_CURR]);

	return gap ? (gap > 0) - (gap < 0) : strcmp(a->name, b->name);
}

size_t charges_list(struct charge *charges, const struct subject *subject,
		    const char *category)
{
	size_t nr = 0;

	for (int side = 0; side < NR_SIDES; side++) {
		struct suspects suspects;

		suspects_find(&suspects,
			      subject_series(subject, side, category));
		for (size_t i = 0; i < suspects.nr_named; i++)
			nr = add_charge(charges, nr, subject,
					suspects.named[i]);
	}
	qsort(charges, nr, sizeof(*charges), heaviest_first);
	return nr;
}
