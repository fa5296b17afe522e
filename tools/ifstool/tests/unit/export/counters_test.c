// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "export/counters.h"
#include "tests/unit/unit.h"

#define CGROUPS 40

struct world {
	struct counters counters;
	struct counters_entry *entry[CGROUPS]; /* NULL while it is removed */
	struct counters_entry
		*ever[CGROUPS]; /* the counters keep those with counts */
	uint64_t lost_ns, last_ns[CGROUPS], events;
	uint64_t seed;
};

/* One event, all of it blamed on another cgroup. */
static void fill(struct snapshot *s, uint64_t ns, int culprit)
{
	char name[16];

	snprintf(name, sizeof(name), "/c%d", culprit);
	snapshot_clear(s);
	s->span_ns = 30 * NSEC_PER_SEC;
	s->cat[CAT_RUNDELAY].present = true;
	s->cat[CAT_RUNDELAY].has_events = true;
	s->cat[CAT_RUNDELAY].total_ns = ns;
	blame_make(&s->cat[CAT_RUNDELAY]);
	hist_add_index(&s->cat[CAT_RUNDELAY].hist, hist_index(ns), 1);
	culprits_append(&s->culprits, &(struct culprit){ CAT_RUNDELAY, .ns = ns,
							 .name = name });
}

static struct counters_entry *add(struct counters *l, int i,
				  const struct snapshot *s)
{
	char name[16];

	snprintf(name, sizeof(name), "c%d", i);
	return counters_add(l, &(struct identity){ name, "", "", "", "" }, s);
}

static void play_round(struct world *w)
{
	struct snapshot s = {};

	for (int i = 0; i < CGROUPS; i++) {
		uint64_t ns = 1 + (unit_random(&w->seed) >>
				   (28 + unit_random(&w->seed) % 30));

		fill(&s, ns,
		     (i + 1 + (int)(unit_random(&w->seed) % (CGROUPS - 1))) %
			     CGROUPS);
		if (!w->entry[i]) {
			w->entry[i] = add(&w->counters, i, &s);
			w->ever[i] = w->entry[i];
		} else if (w->entry[i]->total.lost_ns[CAT_RUNDELAY] &&
			   unit_random(&w->seed) % 10 == 0) {
			counters_remove(&w->counters, w->entry[i]);
			w->entry[i] = NULL;
		} else {
			ck_assert_int_eq(counters_sample(&w->counters,
							 w->entry[i], &s),
					 0);
			w->lost_ns += ns;
			w->events++;
		}
	}
	/* A scraper that sees one page in three. */
	if (!(unit_random(&w->seed) % 3))
		w->counters.clock.met = w->counters.clock.page;
	w->counters.clock.seen = w->counters.clock.met;
	ck_assert_int_eq(counters_end_round(&w->counters), 0);
	snapshot_free(&s);
}

struct sums {
	uint64_t lost_ns, taken_ns, blamed_ns, events;
};

static void add_detail(struct sums *sums, const struct victim_sums *d)
{
	sums->blamed_ns += d->other_ns[CAT_RUNDELAY];
	for (int i = 0; d->hist[CAT_RUNDELAY] && i <= VICTIM_EDGES; i++)
		sums->events += d->hist[CAT_RUNDELAY]->count[i];
}

static void add_up(struct sums *sums, const struct counters_entry *e)
{
	const struct pair *pair;

	sums->lost_ns += e->total.lost_ns[CAT_RUNDELAY] +
			 e->pending.lost_ns[CAT_RUNDELAY];
	sums->taken_ns += e->total.taken_ns + e->pending.taken_ns;
	if (!e->detail)
		return;
	add_detail(sums, &e->detail->sums);
	add_detail(sums, &e->detail->pending);
	LIST_FOREACH(pair, &e->detail->pairs, of_victim)
	sums->blamed_ns += pair->ns + pair->pending_ns;
}

static void check_books(struct world *w)
{
	struct sums sums = {};

	add_up(&sums, &w->counters.other);
	for (int i = 0; i < CGROUPS; i++) {
		add_up(&sums, w->ever[i]);
		ck_assert_uint_ge(w->ever[i]->total.lost_ns[CAT_RUNDELAY],
				  w->last_ns[i]);
		w->last_ns[i] = w->ever[i]->total.lost_ns[CAT_RUNDELAY];
	}
	ck_assert_uint_eq(sums.lost_ns, w->lost_ns);
	ck_assert_uint_eq(sums.taken_ns, w->lost_ns);
	ck_assert_uint_eq(sums.blamed_ns, w->lost_ns);
	ck_assert_uint_eq(sums.events, w->events);
}

/* The health series are written last, so they show whether the plan fitted. */
static void check_page(const struct counters *l, size_t max_series)
{
	struct prometheus_page page = { l, .max_series = max_series,
					.source = "test" };
	struct buffer text = {};
	size_t series = 0;
	char line[64];

	ck_assert_int_eq(prometheus_write(&page, &text), 0);
	for (const char *c = strchr(text.data, '\n'); c[1];
	     c = strchr(c + 1, '\n'))
		series += c[1] != '#';
	ck_assert_uint_le(series, max_series);
	snprintf(line, sizeof(line), "\nifs_export_dropped_series %zu\n",
		 l->dropped_series);
	ck_assert_ptr_nonnull(strstr(text.data, line));
	buffer_free(&text);
}

TEST(time_is_counted_once_under_any_limit_as_cgroups_and_ranks_change)
{
	for (size_t max = PROMETHEUS_MIN_SERIES; max < 1000; max += max / 4) {
		struct world w = { .seed = max };

		ck_assert_int_eq(counters_init(&w.counters, max % 7,
					       prometheus_room(max, 0)),
				 0);
		for (int round = 0; round < 60; round++) {
			play_round(&w);
			check_books(&w);
			check_page(&w.counters, max);
		}
		counters_free(&w.counters);
	}
}

TEST(unknown_time_that_is_explained_later_is_not_counted_twice)
{
	static const int64_t steps[] = { 10, -8, 5, 5 };
	static const uint64_t shown[] = { 10, 10, 10, 12 };
	struct snapshot s = {};
	struct victim_sums d = {};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		blame_make(&s.cat[CAT_RUNDELAY])->unknown_ns = steps[i];
		ck_assert_int_eq(victim_sums_add(&d, &s), 0);
		ck_assert_uint_eq(d.unknown_ns[CAT_RUNDELAY], shown[i]);
	}
}

TEST(every_edge_is_one_of_the_sources)
{
	for (int i = 0; i < VICTIM_EDGES; i++)
		ck_assert_uint_eq(hist_low_ns(hist_index(VICTIM_EDGE_NS(i))),
				  VICTIM_EDGE_NS(i));
}

TEST(removed_cgroups_are_forgotten_in_the_end)
{
	struct snapshot s = {};
	struct counters l;

	ck_assert_int_eq(counters_init(&l, 1, 1000), 0);
	l.clock.met = UINT64_MAX;
	l.clock.seen = UINT64_MAX;
	for (int i = 0; i < COUNTERS_RETIRED + 100; i++) {
		struct counters_entry *e;

		fill(&s, 1000, -1);
		e = add(&l, i, &s);
		ck_assert_int_eq(counters_sample(&l, e, &s) ?:
					 counters_end_round(&l),
				 0);
		counters_remove(&l, e);
	}
	ck_assert_int_eq(counters_end_round(&l) ?: counters_end_round(&l), 0);
	ck_assert_uint_eq(l.gone.len, COUNTERS_RETIRED);
	ck_assert_uint_eq(l.pool.len, COUNTERS_RETIRED);
	snapshot_free(&s);
	counters_free(&l);
}

static double value_of(const struct counters *l, const char *series)
{
	struct prometheus_page page = { l, .max_series = 20000,
					.source = "test" };
	struct buffer text = {};
	const char *line;
	double value;

	ck_assert_int_eq(prometheus_write(&page, &text), 0);
	line = strstr(text.data, series);
	value = line ? strtod(line + strlen(series), NULL) : -1;
	buffer_free(&text);
	return value;
}

#define LABELS(cgroup) \
	"{cgroup=\"" cgroup "\",container=\"\",pod=\"\",namespace=\"\""
#define PAIR(victim, culprit)                                     \
	"ifs_culprit_seconds_total" LABELS(                       \
		victim) ",category=\"rundelay\",kind=\"cgroup\"," \
			"culprit=\"" culprit "\"} "

TEST(a_victim_outside_the_worst_has_its_culprit_which_starts_at_zero)
{
	struct scrapers scrapers = {};
	struct counters_entry *e[3];
	struct snapshot s = {};
	struct counters l;

	ck_assert_int_eq(counters_init(&l, 1, 1000), 0);
	fill(&s, 0, 0);
	for (int i = 0; i < 3; i++)
		e[i] = add(&l, i, &s);
	ck_assert_int_eq(counters_end_round(&l), 0);
	scrapers_served(&scrapers, 'A', 1, 0);
	scrapers_served(&scrapers, 'B', 1, 0);

	fill(&s, 9 * NSEC_PER_SEC, 2);
	ck_assert_int_eq(counters_sample(&l, e[0], &s), 0);
	fill(&s, 4 * NSEC_PER_SEC, 2);
	ck_assert_int_eq(counters_sample(&l, e[1], &s), 0);
	/* It stays at zero until both scrapers have met it. */
	for (const char *client = "AAB"; *client; client++) {
		scrapers_report(&scrapers, 0, &l.clock);
		ck_assert_int_eq(counters_end_round(&l), 0);
		ck_assert_double_eq(value_of(&l, PAIR("c0", "c2")), 0);
		ck_assert_double_eq(value_of(&l, PAIR("c1", "c2")), 0);
		scrapers_served(&scrapers, *client, l.clock.page, 0);
	}
	scrapers_report(&scrapers, 0, &l.clock);
	ck_assert_int_eq(counters_end_round(&l), 0);
	ck_assert_double_eq(value_of(&l, PAIR("c0", "c2")), 9);
	ck_assert_double_eq(value_of(&l, PAIR("c1", "c2")), 4);
	ck_assert_double_eq(
		value_of(&l, "ifs_taken_seconds_total" LABELS("c2") "} "), 13);
	snapshot_free(&s);
	counters_free(&l);
}

TEST(a_scraper_that_left_is_not_waited_for_unless_it_was_the_last)
{
	struct scrapers scrapers = {};
	struct page_clock clock;

	scrapers_served(&scrapers, 'A', 3, 0);
	scrapers_served(&scrapers, 'B', 7, NSEC_PER_SEC);
	scrapers_report(&scrapers, 2 * NSEC_PER_SEC, &clock);
	ck_assert_uint_eq(clock.met, 3);
	scrapers_report(&scrapers, 3600 * NSEC_PER_SEC, &clock);
	ck_assert_uint_eq(clock.met, 7);
	for (int id = 0; id < 3 * SCRAPERS_MAX; id++)
		scrapers_served(&scrapers, id, 10 + id,
				(2 + id) * NSEC_PER_SEC);
	scrapers_report(&scrapers, 60 * NSEC_PER_SEC, &clock);
	ck_assert_uint_eq(clock.seen, 10 + 2 * SCRAPERS_MAX);
}

TEST(a_categorys_series_comes_with_its_first_loss_and_starts_at_zero)
{
	static const char series[] =
		"ifs_lost_seconds_total{cgroup=\"c0\",container=\"\",pod=\"\",namespace=\"\",category=\"throttle\"} ";
	static const double shown[] = { -1, -1, 0, 2 };
	struct counters_entry *e = NULL;
	struct snapshot s = {};
	struct counters l;

	ck_assert_int_eq(counters_init(&l, 1, 1000), 0);
	for (size_t page = 0; page < ARRAY_SIZE(shown); page++) {
		fill(&s, 1000, 1);
		s.cat[CAT_THROTTLE].present = true;
		s.cat[CAT_THROTTLE].total_ns = page == 2 ? 2 * NSEC_PER_SEC : 0;
		e = e ?: add(&l, 0, &s);
		l.clock.met = page;
		ck_assert_int_eq(counters_sample(&l, e, &s) ?:
					 counters_end_round(&l),
				 0);
		ck_assert_double_eq(value_of(&l, series), shown[page]);
	}
	snapshot_free(&s);
	counters_free(&l);
}
