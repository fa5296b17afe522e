// SPDX-License-Identifier: GPL-2.0-only
#include "compare/quantile.h"

#include <math.h>

static uint64_t events_surely_within(const struct series *s, uint64_t limit_ns)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < s->nr_bins && s->bins[i].lo_ns <= limit_ns; i++)
		if (s->bins[i].hi_ns <= limit_ns)
			sum += s->bins[i].count;
	return sum;
}

/* Bins of unlike sources overlap, so their upper edges are not in order. */
static double upper_bound(const struct series *s, uint64_t rank)
{
	uint64_t lo_ns = 0, hi_ns = TIMELINE_OPEN_END;

	while (lo_ns < hi_ns) {
		uint64_t middle = lo_ns + (hi_ns - lo_ns) / 2;

		if (events_surely_within(s, middle) >= rank)
			hi_ns = middle;
		else
			lo_ns = middle + 1;
	}
	if (s->max_ns && s->max_ns < hi_ns)
		return (double)s->max_ns;
	return hi_ns == TIMELINE_OPEN_END ? INFINITY : (double)hi_ns;
}

struct quantile quantile_of(const struct series *s, unsigned int permille)
{
	uint64_t rank = s->events / 1000 * permille +
			(s->events % 1000 * permille + 999) / 1000;
	struct quantile q = { NAN, NAN, NAN };
	uint64_t below = 0;
	size_t at = 0;

	if (!s->nr_bins)
		return q;
	if (permille == 1000 && s->max_ns) {
		q.lo_ns = (double)s->max_ns;
		return (struct quantile){ q.lo_ns, q.lo_ns, q.lo_ns };
	}
	while (at + 1 < s->nr_bins && below + s->bins[at].count < rank)
		below += s->bins[at++].count;
	q.lo_ns = (double)s->bins[at].lo_ns;
	q.hi_ns = upper_bound(s, rank);
	q.guess_ns = q.lo_ns;
	if (isfinite(q.hi_ns))
		q.guess_ns += (q.hi_ns - q.lo_ns) *
			      ((double)(rank - below) - 0.5) /
			      (double)s->bins[at].count;
	return q;
}

bool quantile_same_edges(const struct series *a, const struct series *b)
{
	const struct bin *last = NULL;
	size_t i = 0, j = 0;

	while (i < a->nr_bins || j < b->nr_bins) {
		bool from_a = j == b->nr_bins ||
			      (i < a->nr_bins &&
			       a->bins[i].lo_ns <= b->bins[j].lo_ns);
		const struct bin *next = from_a ? &a->bins[i++] : &b->bins[j++];

		if (last && next->lo_ns < last->hi_ns &&
		    (next->lo_ns != last->lo_ns || next->hi_ns != last->hi_ns))
			return false;
		last = next;
	}
	return true;
}
