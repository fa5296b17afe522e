/* SPDX-License-Identifier: GPL-2.0-only */
/* From cgroups' own time to the exporter's page. */
#ifndef EXPORT_COUNTERS_H
#define EXPORT_COUNTERS_H

#include <sys/queue.h>

#include "feed/tree.h"
#include "model/metric.h"

/*
 * When a series may appear, grow and leave, so that increase() misses nothing.
 *
 * Prometheus sees only the growth between two scrapes. So a series that joins
 * the page is held at its old value, 0 if it is new, until every scraper has
 * met it, and one that is no longer wanted stays until all have seen its last
 * value. Pages are numbered from 1.
 */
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

/*
 * A series that was never anything but zero is left out. *@debut is the page on
 * which it first had @pending time, or 0. Returns whether that may be added now.
 */
static inline bool series_post(uint64_t *debut, const struct page_clock *clock,
			       bool pending)
{
	if (pending && !*debut)
		*debut = clock->page;
	return pending && *debut <= clock->met;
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

/* Which of the exporter's pages all of its readers have seen. */
#define SCRAPERS_MAX 16

/* Start it zeroed. */
struct scrapers {
	struct scraper {
		uint64_t id, page, at_ns;
	} client[SCRAPERS_MAX];
	size_t nr;
	bool has_file;
	uint64_t written[2]; /* to the textfile: the last page, and the one before */
	uint64_t aged[2],
		aged_at_ns; /* pages that stood long enough, or will */
};

void scrapers_served(struct scrapers *s, uint64_t id, uint64_t page,
		     uint64_t now_ns);
void scrapers_wrote(struct scrapers *s, uint64_t page, uint64_t now_ns);

/* Sets @clock's met and seen. */
void scrapers_report(const struct scrapers *s, uint64_t now_ns,
		     struct page_clock *clock);

/* The histograms and culprits that the exporter keeps for a victim. */

/* One edge for each doubling from 256 ns to 8.6 s: a subset of the sources'. */
#define VICTIM_EDGES 26
#define VICTIM_EDGE_NS(i) (UINT64_C(256) << (i))

/* The culprits shown for one of the worst victims, and for any other. */
#define VICTIM_PAIRS 12
#define VICTIM_MINOR_PAIRS 4

/*
 * What is shown keeps its place against anything less than this many times
 * worse.
 */
#define RANK_STICKINESS 2

struct victim_hist {
	uint64_t count[VICTIM_EDGES + 1]; /* not cumulative; the last is open */
	uint64_t sum_ns;
};

/* What only the worst victims show. Start it zeroed. */
struct victim_sums {
	struct victim_hist *hist[CAT_KNOWN]; /* NULL until it has an event */
	uint64_t other_ns[CAT_KNOWN], unknown_ns[CAT_KNOWN];
	/*
	 * Unknown time can be explained later, but a counter cannot give it
	 * back.
	 */
	uint64_t unknown_debt_ns[CAT_KNOWN];
	bool any;
};

/* A victim and a culprit. It counts only while it is listed. */
struct pair {
	LIST_ENTRY(pair) of_victim;
	TAILQ_ENTRY(pair) by_age;
	int cat;
	enum culprit_kind kind;
	unsigned char via, marks;
	struct identity who;
	struct listing listing;
	uint64_t ns, pending_ns, round_ns;
	double score;
	bool wanted, was_wanted;
};

/* Every victim's pairs, the longest hidden first. */
struct pair_pool {
	TAILQ_HEAD(, pair) pairs;
	size_t len;
};

/* For series_post(). */
struct victim_debuts {
	uint64_t hist, other, unknown;
};

/* Start it zeroed. */
struct victim {
	struct listing listing; /* of the sums */
	struct victim_sums sums, pending;
	struct victim_debuts debut[CAT_KNOWN];

	LIST_HEAD(, pair) pairs;
	struct culprits
		recent; /* cgroups, fading: they decide how a branch is named */
};

/* How much of a rank is left after @span_ns. */
double rank_decay(uint64_t span_ns);

/*
 * Counts the histograms of @delta, and its time that has no named culprit.
 * Returns 0 or -ENOMEM.
 */
int victim_sums_add(struct victim_sums *sums, const struct snapshot *delta);

/* Adds @from to @to, and empties it. */
void victim_sums_move(struct victim_sums *to, struct victim_sums *from);

/* Adds to the sums what is pending for series that all have met, if @met. */
void victim_post_sums(struct victim *d, const struct page_clock *clock,
		      bool met);

/*
 * Fills @round with the culprits of @own, the victim @name's, rolled up as over
 * the last minutes. So a stream of jobs is one series. @d may be NULL.
 */
int victim_regroup(struct victim *d, const char *name,
		   const struct namer *namer, const struct snapshot *own,
		   struct culprits *round);

/* Whether a victim that is not among the worst should show this culprit. */
bool pair_matters(const struct culprit *culprit, uint64_t span_ns);

/*
 * Notes this round's time of @culprit, under the name of its row in @tree; a
 * pod that has none goes by what @namer says.
 * Without @create, it goes to @rest unless @d has such a pair. 0 or -ENOMEM.
 */
int victim_blame(struct victim *d, const struct culprit *culprit, bool create,
		 struct pair_pool *pool, const struct tree *tree,
		 const struct namer *namer, struct victim_sums *rest);

enum pair_room {
	PAIRS_NONE, /* the victim is not on the page */
	PAIRS_LEAVING, /* only to show what is pending */
	PAIRS_MINOR, /* a few that matter, from the spare series */
	PAIRS_PLANNED,
};

/*
 * Ends a round: chooses the pairs to list, and adds the time of the rest to
 * @rest. Returns whether a listed one has changed or is about to.
 */
bool victim_post_pairs(struct victim *d, enum pair_room room, double decay,
		       struct page_clock *clock, struct pair_pool *pool,
		       struct victim_sums *rest);

/* Of a victim that is gone: keeps what was shown. Returns whether any was. */
bool victim_prune(struct victim *d, struct pair_pool *pool);

/* Forgets the longest hidden pairs, where there are too many. */
void pair_pool_trim(struct pair_pool *pool);

void victim_free(struct victim *d, struct pair_pool *pool);

/*
 * The exporter's counters, and which of them fit under its limit of series.
 *
 * Each cgroup's own time is added to exactly one series: the cgroup's if that
 * is wanted on the page, or else "other". A hidden series keeps its value. So
 * no counter falls when ranks change, and a sum of rates counts nothing twice.
 */

/* Removed cgroups whose counters are kept, in case the name comes back. */
#define COUNTERS_RETIRED 2048

/* What is measured. The masks have a bit for each category. */
struct counters_shape {
	unsigned int lost, hists, blamed;
	bool cpu, culprits;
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
	struct counters_totals debut; /* pages, for series_post() */
	uint64_t idle_ns; /* since it last had time of its own */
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
	struct namer namer; /* it may set one that remembers removed containers */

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

/* The exporter's page: its metrics' names, labels and help. */

/* The intp metrics of one cgroup, or of the host. */
struct prometheus_intp {
	const struct identity *id;
	const struct metric_value *values; /* METRIC_NR */
};

struct prometheus_page {
	const struct counters *counters;
	const struct prometheus_intp *intp;
	size_t nr_intp, max_series;
	/* The exporter's own health: */
	const char *source;
	uint64_t rounds, skipped, round_ns, cpu_ns;
	int64_t wall_ns;
	uint64_t peak_bytes;
};

/*
 * The least limit that holds the exporter's health and the totals of "other".
 */
#define PROMETHEUS_MIN_SERIES 50

/* The series that are left for the counters. */
size_t prometheus_room(size_t max_series, size_t nr_intp);

/* Replaces the content of @text. Returns 0 or -ENOMEM. */
int prometheus_write(const struct prometheus_page *page, struct buffer *text);

#endif
