// SPDX-License-Identifier: GPL-2.0-only
/* hardirq and softirq. */
#include "lib/selftest.h"

/* The middle of the bucket from 2.62 to 3.14 ms. */
#define BURST_US 2880
#define BURSTS 8

static struct cgroup *enter_victim(void)
{
	struct cgroup *victim;

	need_module();
	victim = cg_enter("victim", cpu_at(0));
	set_fifo(0, 20);
	return victim;
}

/* What the same interrupts cost when empty, and the ticks of as long a time. */
static struct counters *background(struct cgroup *cg, const char *command,
				   int count, int us)
{
	struct snapshot *before = snapshot(cg);

	inject("%s us=0 count=%d", command, count);
	spin(US * us * count);
	return since(before);
}

static void expect_time(const struct counters *got, const struct counters *idle,
			int cat, s64 ns)
{
	expect_range("background", idle->of[cat].total, 0, ns / 2);
	expect_near(category_names[cat], got->of[cat].total, ns, 5,
		    idle->of[cat].total);
}

static void check_bursts(const char *command, int cat, int count, int us)
{
	struct cgroup *victim = enter_victim();
	struct counters *idle = background(victim, command, count, us), *got;
	struct snapshot *before = snapshot(victim);
	struct report report = inject("%s us=%d count=%d", command, us, count);
	int other = cat == HARDIRQ ? SOFTIRQ : HARDIRQ;
	s64 each = report.ns / count;

	got = since(before);
	provoked(report.victims == 1 && report.pid == getpid(),
		 "%s was hit instead", report.comm);
	expect_time(got, idle, cat, report.ns);
	expect_count("long events", events_over(&got->of[cat], each / 2), count,
		     count, each / 2);
	expect_count("events in the bursts' bucket",
		     events_between(&got->of[cat], each, each * 105 / 100),
		     count, count, each / 20);
	expect_range(category_names[other], got->of[other].total, 0,
		     idle->of[other].total + report.ns / 20);
}

static void test_hardirq(void)
{
	check_bursts("hardirq", HARDIRQ, BURSTS, BURST_US);
}

static void test_numbered_irq(void)
{
	check_bursts("irq", HARDIRQ, BURSTS, BURST_US);
}

static void test_softirq(void)
{
	check_bursts("softirq", SOFTIRQ, BURSTS, BURST_US);
}

/* Under tsc=unstable, the scheduler's clock would cut this to one tick. */
static void test_long_hardirq(void)
{
	check_bursts("hardirq", HARDIRQ, 1, 24000);
}

/* 3 ms of hardirq inside 12 ms of softirq: not 15, and not two halves. */
static void test_nesting(void)
{
	struct cgroup *victim = enter_victim();
	struct counters *idle, *got;
	struct snapshot *before;
	struct report report;

	idle = background(victim, "softirq nest_us=1", 1, 15000);
	before = snapshot(victim);
	report = inject("softirq us=12000 nest_us=3000");
	got = since(before);
	provoked(report.pid == getpid(), "%s was hit instead", report.comm);
	expect_time(got, idle, SOFTIRQ, report.ns);
	expect_one_event("softirq", &got->of[SOFTIRQ], report.ns);
	expect_time(got, idle, HARDIRQ, report.nested_ns);
	expect_one_event("hardirq", &got->of[HARDIRQ], report.nested_ns);
}

/* To its victim, ksoftirqd is a task like any other. */
static void test_ksoftirqd(void)
{
	struct cgroup *victim = cg_new("victim");
	struct snapshot *root, *before;
	struct report report;
	struct worker *w;

	need_module();
	w = spinner(victim, cpu_at(0));
	take_cpu(cpu_at(0));
	root = snapshot(&root_cgroup);
	before = snapshot(victim);
	report = inject("ksoftirqd us=40000");
	worker_stop(w);
	require(!strncmp(report.comm, "ksoftirqd/", 10), "%s ran it",
		report.comm);
	expect_quiet("the machine", since(root), SOFTIRQ, report.ns);
	expect_range("rundelay", since(before)->of[RUNDELAY].total,
		     report.ns * 95 / 100, NO_LIMIT);
}

/* The interrupts come from a CPU on which a control runs meanwhile. */
static void check_control(const char *command, int cat)
{
	struct cgroup *victim = cg_new("victim"), *control = cg_new("control");
	struct snapshot *victim_before, *control_before;
	struct counters *got;
	struct report report;
	struct worker *w;

	need_cpus(2);
	need_module();
	w = spinner(victim, cpu_at(0));
	spinner(control, cpu_at(1));
	take_cpu(cpu_at(1));
	/* An emulator takes milliseconds over code that runs for the first time. */
	inject("%s us=0 cpu=%d", command, cpu_at(0));
	victim_before = snapshot(victim);
	control_before = snapshot(control);
	report = inject("%s us=%d cpu=%d", command, LONG_US, cpu_at(0));
	provoked(report.pid == w->pid, "%s was hit instead", report.comm);
	/* The report is made before the interrupt ends. */
	nap(2 * MS);
	got = since(victim_before);
	expect_wait_less(got, cat, report.ns,
			 cat == SOFTIRQ ? got->of[HARDIRQ].total : 0);
	expect_quiet("the control", since(control_before), cat, report.ns);
}

static void test_hardirq_control(void)
{
	check_control("hardirq", HARDIRQ);
}

static void test_softirq_control(void)
{
	check_control("softirq", SOFTIRQ);
}

static void test_idle_is_no_victim(void)
{
	struct snapshot *root;
	struct counters *got;
	struct report report;

	need_module();
	take_cpu(cpu_at(0));
	root = snapshot(&root_cgroup);
	inject("storm us=10000 nest_us=10000 period_us=40000 cpu=%d",
	       cpu_at(0));
	nap(110 * MS);
	inject("calm");
	got = since(root);
	report = module_report("storm");
	provoked(report.victims == 1 && !report.pid, "the CPU was not idle");
	expect_count("long hardirqs", events_over(&got->of[HARDIRQ], 8 * MS), 0,
		     0, 7 * MS);
	expect_count("long softirqs", events_over(&got->of[SOFTIRQ], 8 * MS), 0,
		     0, 7 * MS);
}

static const struct test tests[] = {
	{ "hardirq", test_hardirq },
	{ "numbered_irq", test_numbered_irq },
	{ "softirq", test_softirq },
	{ "long_hardirq", test_long_hardirq },
	{ "nesting", test_nesting },
	{ "ksoftirqd", test_ksoftirqd },
	{ "hardirq_control", test_hardirq_control },
	{ "softirq_control", test_softirq_control },
	{ "idle_is_no_victim", test_idle_is_no_victim },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
