// SPDX-License-Identifier: GPL-2.0-only
/*
 * smt with more than two threads to a core. The test is the victim. To count
 * two busy siblings twice would show only between two ticks, so its CPU should
 * have none.
 */
#include "lib/selftest.h"

#define RUN (500 * MS)

/* Of a CPU's line in /proc/schedstat. */
#define RUN_TIME_FIELD 7

static struct worker *siblings[2];
static struct cgroup *victim;

static void set_up(void)
{
	int i, found = 0;

	/* Every other thread of its core gives cpu_at(0) as its sibling. */
	for (i = 1; i < cpu_count() && found < 2; i++)
		if (cpu_sibling(cpu_at(i)) == cpu_at(0))
			siblings[found++] = worker_new(&top_cgroup, cpu_at(i));
	if (found < 2)
		skip("needs a core with three threads");
	victim = cg_enter("victim", cpu_at(0));
	/* A sibling may still be freeing the last test's cgroups. */
	nap(RUN);
}

static void spin_until_ended(const struct worker *w, s64 start)
{
	while (w->ended < start)
		spin(MS);
}

/* For how long tasks have held the other CPUs, summed over those. */
static s64 others_busy(void)
{
	char text[TEXT_MAX], key[16], *at;
	s64 sum = 0, ns = 0;
	int i, field;

	if (try_read("/proc/schedstat", text, sizeof(text)))
		skip("needs CONFIG_SCHEDSTATS");
	for (i = 1; i < cpu_count(); i++) {
		snprintf(key, sizeof(key), "cpu%d ", cpu_at(i));
		at = strstr(text, key);
		require(at, "/proc/schedstat has no %s", key);
		at += strlen(key);
		for (field = 0; field < RUN_TIME_FIELD; field++)
			ns = strtoll(at, &at, 10);
		sum += ns;
	}
	return sum;
}

static s64 overlap(const struct worker *a, const struct worker *b)
{
	s64 from = a->began > b->began ? a->began : b->began;
	s64 to = a->ended < b->ended ? a->ended : b->ended;

	return to > from ? to - from : 0;
}

/* The second sibling starts with the first, or when that has ended. */
static void check(bool together)
{
	struct snapshot *before;
	s64 start, least, most, smt;
	struct worker *a, *b;

	set_up();
	a = siblings[0];
	b = siblings[1];
	most = others_busy();
	before = snapshot(victim);
	/* No task has more smt time than run time, so leave room for too much. */
	spin(RUN);
	start = now();
	worker_start(a, job_spin, RUN);
	if (!together)
		spin_until_ended(a, start);
	worker_start(b, job_spin, RUN);
	spin_until_ended(a, start);
	spin_until_ended(b, start);
	spin(RUN);
	/* A context switch brings the count up to date. */
	nap(MS);
	smt = since(before)->of[SMT].total;
	most = others_busy() - most - overlap(a, b);
	least = a->ended - a->began + b->ended - b->began - overlap(a, b);
	expect_range("smt", smt, least * 9 / 10, most * 11 / 10);
}

static void test_siblings_in_turn(void)
{
	check(false);
}

static void test_siblings_together(void)
{
	check(true);
}

static const struct test tests[] = {
	{ "siblings_in_turn", test_siblings_in_turn },
	{ "siblings_together", test_siblings_together },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
