// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compare/load.h"
#include "tests/unit/unit.h"

static struct timeline *load(const char *name)
{
	struct timeline *tl;
	struct reason why = {};
	char path[512];

	snprintf(path, sizeof(path), "%s/fuzz/jitter_read/%s",
		 getenv("FIXTURES") ?: "tests/fixtures", name);
	ck_assert(jitter_read_detect(path));
	ck_assert_msg(!jitter_read(path, 8, &tl, &why), "%s", why.text);
	return tl;
}

static uint64_t blamed(const struct timeline *tl, const char *parent,
		       const char *name)
{
	for (size_t i = 0; i < tl->nr_series; i++)
		if (tl->series[i]->parent == timeline_find(tl, parent) &&
		    !strcmp(tl->series[i]->name, name))
			return tl->series[i]->total;
	return 0;
}

TEST(gaps_are_split_from_the_loop_and_into_their_parts)
{
	struct timeline *tl = load("cpu.jsonl");
	const struct series *loop = timeline_find(tl, "loop");
	const struct series *gap = timeline_find(tl, "gap");

	ck_assert(!tl->flaw && tl->duration_ns == 2 * NSEC_PER_SEC);
	ck_assert(loop->is_sampling && loop->events == 1002 &&
		  loop->max_ns == 5000);
	ck_assert(!gap->is_sampling && gap->events == 2);
	ck_assert_double_eq(series_rate(gap), 5000);
	ck_assert_double_eq(series_rate(timeline_find(tl, "active")), 90);
	ck_assert_uint_eq(timeline_find(tl, "unexplained")->total, 5000);
	ck_assert_ptr_null(timeline_find(tl, "throttle"));
	ck_assert_uint_eq(blamed(tl, "hardirq", "local_timer"), 4000);
	/* A task and its cgroup are the same time, so only one is stacked. */
	ck_assert(blamed(tl, "tasks", "gzip") == 900 &&
		  !blamed(tl, "tasks", "/batch"));
	ck_assert(meta_find(&tl->settings, "samples")->flags &&
		  !meta_find(&tl->settings, "kernel")->flags);
	timeline_free(tl);
}

TEST(sources_pool_over_cpus_and_an_empty_window_is_a_measured_zero)
{
	struct timeline *tl = load("irq.jsonl");

	ck_assert_double_eq(series_rate(timeline_find(tl, "hardirq")), 250);
	ck_assert_double_eq(series_rate(timeline_find(tl, "softirq")), 0);
	ck_assert_uint_eq(timeline_find(tl, "hardirq")->events, 4);
	ck_assert_uint_eq(timeline_find(tl, "napi")->total, 64);
	ck_assert_uint_eq(blamed(tl, "hardirq", "IRQ 24 eth0"), 500);
	ck_assert_ptr_nonnull(strstr(tl->flaw, "unqualified"));
	timeline_free(tl);
}
