/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The exporter's counters, and which of them fit under its limit of series.
 *
 * Each cgroup's own time is added to exactly one series: the cgroup's if that is
 * wanted on the page, or else "other". A hidden series keeps its value. So no
 * counter falls when ranks change, and a sum of rates counts nothing twice.
 */
#ifndef EXPORT_COUNTERS_H
#define EXPORT_COUNTERS_H

#include "export/victim.h"

/* Removed cgroups whose counters are kept, in case the name comes back. */
#define COUNTERS_RETIRED 2048

/* What is measured. The masks have a bit for each category. */
struct counters_shape {
	unsigned int lost, hists, blamed;
	bool cpu;
};

struct counters_totals {
	uint64_t lost_ns[CAT_KNOWN], cpu_ns, taken_ns;
};

struct counters_entry {
	struct tree_node node;

	TAILQ_ENTRY(counters_entry) retired;
	struct counters_shape shape;
	struct listing listing;
	struct counters_totals total, pending, round;
	struct victim *detail; /* NULL until it has histograms or a culprit */
	double suffered, inflicted; /* recent ns, for its rank */
	bool wanted, among_worst;
	bool removed;
};

struct counters_candidate {
	struct counters_entry *entry;
	double standing;
	struct snapshot delta;
};

struct counters {
	size_t top; /* victims that get histograms and culprits */
	size_t max_series; /* for the counters' own */

	struct page_clock clock; /* the caller sets met and seen */

	/* After counters_end_round(), until the next change: */
	struct counters_entry **shown; /* sorted by name */
	size_t nr_shown;
	struct counters_entry other;
	struct counters_shape shape; /* of every cgroup so far */
	bool show_hists, show_pairs;
	size_t nr_cgroups, nr_folded, dropped_series;
	uint64_t missed_events, dropped_samples, lower_bounds;

	/* Private: */
	TAILQ_HEAD(, counters_entry) retired;
	struct tree live, gone;
	struct pair_pool pool;
	struct victim other_detail;
	struct counters_candidate *worst; /* this round's, worst first */
	size_t nr_worst, shown_cap;
	uint64_t round_missed, span_ns;
};

/* Calls that return an int give 0 or -ENOMEM. */
int counters_init(struct counters *l, size_t top, size_t max_series);

/* @reading shows what is measured. NULL if there is no memory. */
struct counters_entry *counters_add(struct counters *l,
				    const struct identity *id,
				    const struct snapshot *reading);
/* Its series stay until they have been seen. The caller is done with @e. */
void counters_remove(struct counters *l, struct counters_entry *e);

/* @own is the cgroup's own time in this round. */
int counters_sample(struct counters *l, struct counters_entry *e,
		    const struct snapshot *own);
int counters_end_round(struct counters *l);

void counters_free(struct counters *l);

#endif
