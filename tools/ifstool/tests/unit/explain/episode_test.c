// SPDX-License-Identifier: GPL-2.0-only
#include "explain/chronicle.h"
#include "tests/unit/unit.h"

static struct detector detector = { "db" };
static struct incidents found;
static int64_t now_ns;

/* Seconds in which it ran and lost so many ms. @who NULL is itself. */
static void live(int seconds, uint64_t cpu_ms, int cat, uint64_t lost_ms,
		 char *who)
{
	struct snapshot s = { .span_ns = NSEC_PER_SEC,
			      .has_cpu = true,
			      .cpu_ns = cpu_ms * NSEC_PER_MSEC };
	uint64_t ns = lost_ms * NSEC_PER_MSEC;

	s.cat[cat] = (struct cat_stat){ true, true, .total_ns = ns };
	blame_make(&s.cat[cat])->total_ns = ns;
	culprits_append(&s.culprits,
			&(struct culprit){ cat,
					   who ? CULPRIT_CGROUP : CULPRIT_SELF,
					   .ns = ns, .name = who ?: "self" });
	for (; seconds--; now_ns += SECOND_NS)
		ck_assert(!detector_observe(
			&detector,
			&(struct observation){ &s, NULL, now_ns,
					       now_ns + SECOND_NS },
			&found));
	snapshot_free(&s);
}

static size_t incidents(void)
{
	detector_end(&detector, &found);
	return found.len;
}

TEST(a_stall_has_its_own_seconds_and_a_lull_does_not_split_it)
{
	live(60, 300, CAT_RUNDELAY, 10, "/batch");
	live(2, 50, CAT_RUNDELAY, 900, "/job");
	live(3, 300, CAT_RUNDELAY, 10, "/batch");
	live(2, 50, CAT_RUNDELAY, 900, "/job");
	live(60, 300, CAT_RUNDELAY, 10, "/batch");
	ck_assert_uint_eq(incidents(), 1);
	ck_assert_int_eq(found.item->from_ns, 60 * SECOND_NS);
	ck_assert_int_eq(found.item->to_ns, 67 * SECOND_NS);
	ck_assert_uint_eq(found.item->lost_ns, 3630 * NSEC_PER_MSEC);
	ck_assert_str_eq(found.item->culprit, "job");
}

TEST(each_visit_of_a_job_is_an_incident)
{
	for (int minute = 0; minute < 30; minute++) {
		live(56, 300, CAT_RUNDELAY, 10, "/batch");
		live(4, 50, CAT_RUNDELAY, 900, "/job");
	}
	ck_assert_uint_eq(incidents(), 30);
}

TEST(a_job_that_always_waits_has_none)
{
	uint64_t seed = 1;

	for (int phase = 0; phase < 2000; phase++) {
		uint64_t ms = 400 + unit_random(&seed) % 550;

		live(1 + (int)(unit_random(&seed) % 4), 1000 - ms, CAT_RUNDELAY,
		     ms, "/batch");
	}
	ck_assert_uint_eq(incidents(), 0);
}

TEST(a_job_that_waits_whenever_it_runs_has_one)
{
	for (int minute = 0; minute < 200; minute++) {
		live(40, 0, CAT_RUNDELAY, 0, "/batch");
		live(20, 200, CAT_RUNDELAY, 800, "/batch");
	}
	ck_assert_uint_eq(incidents(), 1);
}

TEST(more_load_or_its_own_threads_are_none)
{
	live(60, 100, CAT_RUNDELAY, 30, "/batch");
	live(60, 2000, CAT_RUNDELAY, 600, "/batch");
	live(60, 2000, CAT_RUNDELAY, 9000, NULL);
	ck_assert_uint_eq(incidents(), 0);
}

TEST(a_database_that_always_waits_for_its_disk_has_one_for_a_neighbour)
{
	live(60, 100, CAT_IOWAIT, 900, NULL);
	live(4, 10, CAT_IOWAIT, 990, "/backup");
	ck_assert_uint_eq(incidents(), 1);
	ck_assert_str_eq(found.item->verdict, "disk-neighbour");
}

TEST(a_lasting_change_is_one_and_hides_no_other)
{
	live(60, 800, CAT_RUNDELAY, 10, "/batch");
	live(600, 700, CAT_RUNDELAY, 300, "/batch");
	live(4, 50, CAT_RUNDELAY, 950, "/job");
	live(20000, 700, CAT_RUNDELAY, 300, "/batch");
	ck_assert_uint_eq(incidents(), 2);
	ck_assert_str_eq(found.item[0].culprit, "job");
	ck_assert_int_eq(found.item[1].to_ns - found.item[1].from_ns,
			 INCIDENT_MAX_NS);
}

TEST(a_service_that_waits_already_has_one_when_that_doubles)
{
	live(60, 250, CAT_RUNDELAY, 150, "/batch");
	live(4, 250, CAT_RUNDELAY, 370, "/job");
	ck_assert_uint_eq(incidents(), 1);
}
