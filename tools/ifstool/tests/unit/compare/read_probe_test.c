// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compare/read_probe.h"
#include "tests/unit/unit.h"

static struct recording *load(const char *name)
{
	struct recording *rec;
	struct reason why = {};
	char path[512];

	snprintf(path, sizeof(path), "%s/fuzz/jitter_read/%s",
		 getenv("FIXTURES") ?: "tests/fixtures", name);
	ck_assert(jitter_read_detect(path));
	ck_assert_msg(!jitter_read(path, 8, &rec, &why), "%s", why.text);
	return rec;
}

static uint64_t blamed(const struct recording *rec, const char *parent,
		       const char *name)
{
	for (size_t i = 0; i < rec->nr_series; i++)
		if (rec->series[i]->parent == recording_find(rec, parent) &&
		    !strcmp(rec->series[i]->name, name))
			return rec->series[i]->total;
	return 0;
}

TEST(gaps_are_split_from_the_loop_and_into_their_parts)
{
	struct recording *rec = load("cpu.jsonl");
	const struct series *loop = recording_find(rec, "loop");
	const struct series *gap = recording_find(rec, "gap");

	ck_assert(!rec->flaw && rec->duration_ns == 2 * NSEC_PER_SEC);
	ck_assert(loop->is_sampling && loop->events == 1002 &&
		  loop->max_ns == 5000);
	ck_assert(!gap->is_sampling && gap->events == 2);
	ck_assert_double_eq(series_rate(gap), 5000);
	ck_assert_double_eq(series_rate(recording_find(rec, "active")), 90);
	ck_assert_uint_eq(recording_find(rec, "unexplained")->total, 5000);
	ck_assert_ptr_null(recording_find(rec, "throttle"));
	ck_assert_uint_eq(blamed(rec, "hardirq", "local_timer"), 4000);
	/* A task and its cgroup are the same time, so only one is stacked. */
	ck_assert(blamed(rec, "tasks", "gzip") == 900 &&
		  !blamed(rec, "tasks", "/batch"));
	ck_assert(recording_get(rec, "samples")->must_match &&
		  !recording_get(rec, "kernel")->must_match);
	recording_free(rec);
}

TEST(sources_pool_over_cpus_and_an_empty_window_is_a_measured_zero)
{
	struct recording *rec = load("irq.jsonl");

	ck_assert_double_eq(series_rate(recording_find(rec, "hardirq")), 250);
	ck_assert_double_eq(series_rate(recording_find(rec, "softirq")), 0);
	ck_assert_uint_eq(recording_find(rec, "hardirq")->events, 4);
	ck_assert_uint_eq(recording_find(rec, "napi")->total, 64);
	ck_assert_uint_eq(blamed(rec, "hardirq", "IRQ 24 eth0"), 500);
	ck_assert_ptr_nonnull(strstr(rec->flaw, "unqualified"));
	recording_free(rec);
}
