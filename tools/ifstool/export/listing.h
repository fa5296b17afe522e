/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When a series may appear, grow and leave, so that increase() misses nothing.
 *
 * Prometheus sees only the growth between two scrapes. So a series that joins
 * the page is held at its old value, 0 if it is new, until every scraper has
 * met it, and one that is no longer wanted stays until all have seen its last
 * value. Pages are numbered from 1.
 */
#ifndef EXPORT_LISTING_H
#define EXPORT_LISTING_H

#include "util/base.h"

struct page_clock {
	uint64_t page; /* the one being made */
	uint64_t met; /* every scraper knows the series of this one */
	uint64_t seen; /* and has the values of this one */
	size_t spare; /* series left for those that the plan does not cover */
	size_t asked; /* of those, granted or not */
};

/* Start it zeroed. */
struct listing {
	bool listed;
	uint64_t joined, changed; /* pages */
};

static inline bool page_take_spare(struct page_clock *clock, size_t series)
{
	bool fits = series <= clock->spare;

	clock->asked += series;
	clock->spare -= fits ? series : 0;
	return fits;
}

/* Its labels have changed, which makes it a new series. */
static inline void listing_rejoin(struct listing *l)
{
	l->joined = UINT64_MAX;
}

/* Whether it is on this page. One that has @pending time waits to show it. */
static inline bool listing_update(struct listing *l, struct page_clock *clock,
				  bool wanted, bool pending, size_t series)
{
	if (l->joined == UINT64_MAX || (wanted && !l->listed))
		l->joined = clock->page > 1 ? clock->page : 0;
	l->listed = wanted ||
		    (l->listed && (pending || l->changed > clock->seen) &&
		     page_take_spare(clock, series));
	return l->listed;
}

/* Whether its @pending time is to be added now. */
static inline bool listing_post(struct listing *l,
				const struct page_clock *clock, bool pending)
{
	if (!l->listed || !pending)
		return false;
	l->changed = clock->page;
	return l->joined <= clock->met;
}

#endif
