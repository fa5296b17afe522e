// SPDX-License-Identifier: GPL-2.0-only
/* The procfs source on a made-up tree, whose counters the test moves. */
#include "source/procfs/source.c" /* NOLINT: nothing else would link it in */
#include "tests/unit/mock_tree.h"

#define MS NSEC_PER_MSEC
#define LONG_AGO 0
#define JUST_NOW (UINT64_C(1) << 50)

static struct host *host;
static struct target *watched;
static struct source source;
static void *watched_handle;
static struct snapshot reading, last, delta;

static void thread(int tid, uint64_t born_ticks, uint64_t waited_ms)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/schedstat", tid);
	tree_write(path, "5 %" PRIu64 " 1\n", waited_ms * MS);
	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	tree_write(
		path,
		"%d (a) b) S 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 %" PRIu64
		" 23\n",
		tid, born_ticks);
}

static void stalled(uint64_t some_ms)
{
	tree_write(CG "/a/cpu.pressure",
		   "some avg10=0.00 total=%" PRIu64 "\nfull avg10=0 total=7\n",
		   some_ms * 1000);
}

static void throttled(const char *path, uint64_t ms)
{
	tree_write(path, "nr_throttled 3\nthrottled_usec %" PRIu64 "\n",
		   ms * 1000);
}

static void begin(const char *threads)
{
	host = tree_open();
	tree_write(CG "/a/cgroup.threads", "%s", threads);
}

static int attach(struct reason *why)
{
	struct reason error;

	ck_assert_int_eq(target_find(host, "a", &watched, &error), 0);
	source.probe = watched;
	ck_assert_int_eq(procfs_open(&source, why), 0);
	return procfs_add(&source, watched, &watched_handle, why);
}

static int take(void)
{
	if (!watched)
		ck_assert_int_eq(attach(NULL), 0);
	snapshot_copy(&last, &reading);
	snapshot_clear(&reading);
	procfs_refresh(&source);
	return procfs_read(&source, watched_handle, &reading, NULL) ?:
		       snapshot_delta(&delta, &reading, &last);
}

static uint64_t rundelay_ms(void)
{
	ck_assert_int_eq(take(), 0);
	ck_assert(reading.cat[CAT_RUNDELAY].present);
	return reading.cat[CAT_RUNDELAY].total_ns / MS;
}

static uint64_t throttle_ms(void)
{
	ck_assert(reading.cat[CAT_THROTTLE].present);
	return reading.cat[CAT_THROTTLE].total_ns / MS;
}

/* Of the last interval. */
static bool is_marked(void)
{
	return snapshot_at_least(&delta, CAT_RUNDELAY);
}

static void used(const char *path, uint64_t used_ms, uint64_t throttled_ms)
{
	tree_write(path, "usage_usec %" PRIu64 "\nthrottled_usec %" PRIu64 "\n",
		   used_ms * 1000, throttled_ms * 1000);
}

static void end(void)
{
	procfs_remove(&source, watched_handle);
	procfs_close(&source);
	snapshot_free(&reading);
	snapshot_free(&last);
	snapshot_free(&delta);
	target_free(watched);
	tree_close(host);
}

TEST(threads_add_up_with_descendants_and_the_rest_is_absent)
{
	begin("10\n0\n");
	tree_write(CG "/a/b/cgroup.threads", "11\n");
	thread(10, LONG_AGO, 1000);
	thread(11, LONG_AGO, 2000);
	ck_assert_uint_eq(rundelay_ms(), 0);
	thread(10, LONG_AGO, 1030);
	thread(11, LONG_AGO, 2012);
	ck_assert_uint_eq(rundelay_ms(), 42);
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		ck_assert_int_eq(reading.cat[cat].present, cat == CAT_RUNDELAY);
		ck_assert(!reading.cat[cat].has_events);
	}
	end();
}

TEST(a_new_thread_counts_whole_and_a_moved_one_from_now)
{
	begin("10\n");
	thread(10, LONG_AGO, 100);
	rundelay_ms();
	tree_write(CG "/a/cgroup.threads", "11\n12\n");
	thread(11, JUST_NOW, 7);
	thread(12, LONG_AGO, 5000);
	ck_assert_uint_eq(rundelay_ms(), 7);
	thread(12, LONG_AGO, 5001);
	ck_assert_uint_eq(rundelay_ms(), 8);
	end();
}

TEST(pressure_covers_threads_that_were_never_seen)
{
	begin("10\n");
	thread(10, LONG_AGO, 100);
	stalled(900);
	rundelay_ms();
	thread(10, LONG_AGO, 110);
	stalled(950);
	ck_assert_uint_eq(rundelay_ms(), 50);
	thread(10, LONG_AGO, 300);
	ck_assert_uint_eq(rundelay_ms(), 200);
	end();
}

TEST(throttling_is_not_run_delay_and_no_total_falls)
{
	begin("10\n");
	thread(10, LONG_AGO, 0);
	throttled(CG "/a/cpu.stat", 500);
	rundelay_ms();
	thread(10, LONG_AGO, 100);
	throttled(CG "/a/cpu.stat", 570);
	ck_assert_uint_eq(rundelay_ms(), 30);
	ck_assert_uint_eq(throttle_ms(), 70);
	ck_assert(!is_marked());
	throttled(CG "/a/cpu.stat", 600);
	ck_assert_uint_eq(rundelay_ms(), 30);
	end();
}

TEST(nested_quotas_count_once_and_siblings_add_up)
{
	begin("");
	for (int round = 0; round < 2; round++) {
		tree_write(CG "/a/b/cgroup.threads", "10\n");
		tree_write(CG "/a/c/cgroup.threads", "11\n");
		thread(10, LONG_AGO, round * 800);
		thread(11, LONG_AGO, round * 500);
		throttled(CG "/a/cpu.stat.local", round * 500);
		throttled(CG "/a/b/cpu.stat.local", round * 800);
		throttled(CG "/a/c/cpu.stat.local", round * 500);
		ck_assert_uint_eq(rundelay_ms(), 0);
	}
	ck_assert_uint_eq(throttle_ms(), 1300);
	end();
}

/* Four threads share a CPU that a quota closes for 800 ms of a second. */
TEST(threads_queued_behind_a_quota_are_not_run_delay)
{
	begin("10\n11\n12\n13\n");
	for (int round = 0; round < 2; round++) {
		for (int tid = 10; tid < 14; tid++)
			thread(tid, LONG_AGO, round * 950);
		throttled(CG "/a/cpu.stat", round * 800);
		ck_assert_uint_eq(rundelay_ms(), round * 600);
	}
	ck_assert_uint_eq(throttle_ms(), 800);
	ck_assert(snapshot_at_least(&delta, CAT_THROTTLE));
	ck_assert_uint_eq(snapshot_unsplit_ns(&delta), 2400 * MS);
	end();
}

/* The cgroup has no cpu controller, and so no count of its own. */
TEST(an_ancestors_quota_is_throttle_only_if_nobody_else_ran_under_it)
{
	begin("10\n");
	thread(10, LONG_AGO, 0);
	tree_write(CG "/a/cpu.stat", "usage_usec 0\n");
	used(CG "/cpu.stat", 0, 0);
	rundelay_ms();
	thread(10, LONG_AGO, 800);
	tree_write(CG "/a/cpu.stat", "usage_usec 5000\n");
	used(CG "/cpu.stat", 5, 800);
	ck_assert_uint_eq(rundelay_ms(), 0);
	ck_assert_uint_eq(throttle_ms(), 800);
	thread(10, LONG_AGO, 1600);
	used(CG "/cpu.stat", 200, 1600);
	ck_assert_uint_eq(rundelay_ms(), 0);
	ck_assert_uint_eq(throttle_ms(), 800);
	ck_assert_uint_eq(snapshot_unsplit_ns(&delta), 800 * MS);
	end();
}

TEST(a_thread_that_moves_leaves_its_waits_with_the_common_ancestor)
{
	struct reason error;
	struct target *to;

	begin("");
	tree_write(CG "/a/from/cgroup.threads", "10\n");
	tree_write(CG "/a/to/cgroup.threads", "%s", "");
	thread(10, LONG_AGO, 0);
	rundelay_ms();
	tree_write(CG "/a/from/cgroup.threads", "%s", "");
	tree_write(CG "/a/to/cgroup.threads", "10\n");
	thread(10, LONG_AGO, 700);
	ck_assert_uint_eq(rundelay_ms(), 700);
	ck_assert_int_eq(target_find(host, "a/to", &to, &error), 0);
	snapshot_clear(&last);
	ck_assert_int_eq(procfs_read(&source, to, &last, NULL), 0);
	ck_assert_uint_eq(last.cat[CAT_RUNDELAY].total_ns, 0);
	ck_assert(snapshot_at_least(&last, CAT_RUNDELAY));
	target_free(to);
	end();
}

TEST(a_new_thread_that_waited_elsewhere_first_is_not_believed)
{
	begin("");
	stalled(0);
	rundelay_ms();
	tree_write(CG "/a/cgroup.threads", "10\n");
	thread(10, JUST_NOW, 700);
	stalled(20);
	ck_assert_uint_eq(rundelay_ms(), 20);
	ck_assert(is_marked());
	end();
}

TEST(each_sign_of_unseen_waits_marks_a_lower_bound)
{
	begin("10\n11\n");
	thread(10, LONG_AGO, 0);
	thread(11, LONG_AGO, 0);
	used(CG "/a/cpu.stat", 0, 0);
	rundelay_ms();
	thread(10, LONG_AGO, 10);
	rundelay_ms();
	ck_assert_msg(!is_marked(), "the control is marked");
	tree_write(CG "/a/cgroup.threads", "10\n");
	rundelay_ms();
	ck_assert_msg(is_marked(), "a thread exited");
	used(CG "/a/cpu.stat", 500, 0);
	rundelay_ms();
	ck_assert_msg(is_marked(), "threads came and went");
	rundelay_ms();
	ck_assert_msg(!is_marked(), "the mark outlasts its cause");
	tree_write("/proc/10/stat", "10 (a) R 4\n");
	rundelay_ms();
	ck_assert_msg(is_marked(), "a runnable thread never ran");
	thread(10, LONG_AGO, 10);
	tree_write(CG "/a/cgroup.threads", "10\n0\n");
	rundelay_ms();
	ck_assert_msg(is_marked(), "a thread is in another PID namespace");
	end();
}

TEST(an_ancestors_quota_shows_in_the_local_file)
{
	begin("10\n");
	thread(10, LONG_AGO, 0);
	throttled(CG "/a/cpu.stat", 0);
	throttled(CG "/a/cpu.stat.local", 5);
	rundelay_ms();
	throttled(CG "/a/cpu.stat.local", 45);
	rundelay_ms();
	ck_assert_uint_eq(reading.cat[CAT_THROTTLE].total_ns, 40 * MS);
	end();
}

TEST(hidden_threads_are_refused_and_not_taken_for_quiet)
{
	struct reason why;

	begin("10\n");
	ck_assert_int_eq(attach(&why), -EOPNOTSUPP);
	ck_assert_ptr_nonnull(strstr(why.text, "psi=1"));
	end();
}

TEST(a_removed_cgroup_is_reported)
{
	begin("10\n");
	thread(10, LONG_AGO, 0);
	rundelay_ms();
	tree_delete(CG "/a");
	ck_assert_int_eq(take(), -ENODEV);
	end();
}

TEST(units_differ_between_versions)
{
	uint64_t ns;

	ck_assert(!cpu_stat_parse_throttled("a 1\nthrottled_time 12\n", &ns));
	ck_assert_uint_eq(ns, 12);
	ck_assert(!cpu_stat_parse_throttled("throttled_usec 12", &ns));
	ck_assert_uint_eq(ns, 12000);
	ck_assert_int_eq(cpu_stat_parse_throttled("usage_usec 1\n", &ns),
			 -ENOENT);
	ck_assert_int_eq(cpu_stat_parse_throttled(
				 "throttled_usec 18446744073709552", &ns),
			 -ERANGE);
	ck_assert_int_eq(cpu_stat_parse_pressure("some a=1\nfull total=2\n",
						 "some", &ns),
			 -ENOENT);
	ck_assert_int_eq(cpu_stat_parse_schedstat("0 0 0\n",
						  &(struct schedstat){}),
			 -ENOENT);
}
