// SPDX-License-Identifier: GPL-2.0-only
/* smt. The test is the victim, and lets nothing else run on its CPU. */
#include "lib/selftest.h"

#define RUN (300 * MS)

static struct cgroup *victim;
static struct worker *sibling;
static int sibling_cpu;

static void set_up(void)
{
	sibling_cpu = cpu_sibling(cpu_at(0));
	if (sibling_cpu < 0)
		skip("needs a core with two threads");
	sibling = worker_new(cg_new("sibling"), sibling_cpu);
	victim = cg_enter("victim", cpu_at(0));
	take_cpu(cpu_at(0));
	/* The sibling may still be freeing the last test's cgroups. */
	nap(RUN);
}

static void busy_sibling(void)
{
	worker_start(sibling, job_spin, NO_LIMIT);
	worker_wait_running(sibling);
}

/* A context switch brings the count up to date. */
static struct snapshot *settled_snapshot(void)
{
	stalls_count_from_here();
	nap(MS);
	return snapshot(victim);
}

static struct counters *settled_since(struct snapshot *before)
{
	nap(MS);
	return since(before);
}

/* At each of @reads, the count may be behind by @lag_ns and no more. */
static void check_no_switch(int reads, s64 step_ns, s64 lag_ns)
{
	struct snapshot *before;
	s64 outer_start, start, count, ns, smt;

	busy_sibling();
	stalls_count_from_here();
	/* The count in the snapshot dates from somewhere between the two. */
	outer_start = now();
	before = settled_snapshot();
	count = switches();
	start = now();
	while (reads--) {
		spin(step_ns);
		ns = now() - start;
		smt = since(before)->of[SMT].total;
		expect_range("smt", smt, ns * 95 / 100 - lag_ns,
			     (now() - outer_start) * 105 / 100);
	}
	provoked(switches() == count, "the test left its CPU");
}

static void test_no_context_switch(void)
{
	if (cpu_is_tickless(cpu_at(0)))
		skip("needs a tick on the last CPU");
	set_up();
	check_no_switch(6, RUN / 6, 10 * MS);
}

/* Another CPU stands in for the tick, once a second. */
static void test_tickless(void)
{
	if (!cpu_is_tickless(cpu_at(0)))
		skip("needs nohz_full on the last CPU");
	/* kcompactd wakes twice a second, on whichever CPU it last had. */
	if (!access("/proc/sys/vm/compaction_proactiveness", F_OK))
		set_vm("compaction_proactiveness", 0);
	nap(SEC / 2);
	set_up();
	/* A real-time task would be interrupted for the others' sake. */
	set_normal(0);
	check_no_switch(1, 2500 * MS, 1200 * MS);
}

static void test_idle_sibling(void)
{
	struct snapshot *before;

	set_up();
	before = settled_snapshot();
	spin(RUN);
	expect_quiet("the victim", settled_since(before), SMT, RUN);
}

static void test_sibling_busy_in_part(void)
{
	struct snapshot *before;

	set_up();
	before = settled_snapshot();
	worker_start(sibling, job_spin, RUN / 2);
	spin(RUN);
	provoked(sibling->ended > sibling->began, "the sibling is late");
	expect_near("smt", settled_since(before)->of[SMT].total,
		    sibling->ended - sibling->began, 10, 0);
}

/* Only the time on the CPU counts, though the sibling is busy all along. */
static void test_victim_busy_in_part(void)
{
	struct snapshot *before;
	struct counters *got;
	s64 used;
	int i;

	set_up();
	busy_sibling();
	before = settled_snapshot();
	used = cpu_time(0);
	for (i = 0; i < 100; i++) {
		spin(2 * MS);
		nap(4 * MS);
	}
	used = cpu_time(0) - used;
	got = since(before);
	expect_near("smt", got->of[SMT].total, used, 10, irq_time(got));
}

static void test_sibling_unplugged(void)
{
	struct snapshot *before;
	s64 start;

	set_up();
	need_hotplug(cpu_at(0));
	/* Swap the roles: the other thread may be the boot CPU. */
	pin(0, sibling_cpu);
	pin(sibling->pid, cpu_at(0));
	busy_sibling();
	require(!cpu_set_online(cpu_at(0), false), "cannot unplug a CPU");
	worker_stop(sibling);
	before = settled_snapshot();
	spin(RUN);
	expect_quiet("a lone thread", settled_since(before), SMT, RUN);

	require(!cpu_set_online(cpu_at(0), true), "cannot plug a CPU in");
	pin(sibling->pid, cpu_at(0));
	busy_sibling();
	before = settled_snapshot();
	start = now();
	spin(RUN);
	start = now() - start;
	expect_near("smt", settled_since(before)->of[SMT].total, start, 5, 0);
}

static const struct test tests[] = {
	{ "no_context_switch", test_no_context_switch },
	{ "tickless", test_tickless },
	{ "idle_sibling", test_idle_sibling },
	{ "sibling_busy_in_part", test_sibling_busy_in_part },
	{ "victim_busy_in_part", test_victim_busy_in_part },
	{ "sibling_unplugged", test_sibling_unplugged },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
