// SPDX-License-Identifier: GPL-2.0-only
/*
 * throttle, and how it is told from rundelay. The quota is on the parent:
 *
 *	limited		the quota, and cpu.stat as the truth
 *	limited/victim	the tasks
 */
#include "lib/selftest.h"

static struct cgroup *limited, *victim;
static struct snapshot *before;
static s64 start, throttled_before;

static struct worker *set_up(void)
{
	limited = cg_new("limited");
	victim = cg_child(limited, "victim");
	return worker_new(victim, cpu_at(0));
}

static void begin(s64 quota_ns, s64 period_ns)
{
	cg_set_quota(limited, quota_ns, period_ns);
	take_cpu(cpu_at(0));
	before = snapshot(victim);
	throttled_before = cg_throttled_ns(limited);
	start = now();
}

static s64 throttled(void)
{
	return cg_throttled_ns(limited) - throttled_before;
}

/* Each period starts with a wake-up, which takes an emulator a millisecond. */
static void test_one_task(void)
{
	s64 period = time_is_counted() ? 50 * MS : LONG_US * US;
	struct worker *w = set_up();
	struct counters *got;

	begin(period / 5, period);
	worker_start(w, job_spin, 8 * period);
	worker_wait(w);
	got = since(before);
	expect_near("throttle", got->of[THROTTLE].total, throttled(), 5, 0);
	expect_count("throttle events", got->of[THROTTLE].events, 4,
		     cg_throttled_count(limited) + 1, period);
	expect_range("rundelay", got->of[RUNDELAY].total, 0, throttled() / 50);
}

/* One of the two is already waiting for the other when the quota runs out. */
static void test_two_tasks(void)
{
	struct worker *a = set_up(), *b = worker_new(victim, cpu_at(0));
	struct counters *got;

	begin(30 * MS, 100 * MS);
	worker_start(a, job_spin, NO_LIMIT);
	worker_start(b, job_spin, NO_LIMIT);
	nap(500 * MS);
	a->stop = true;
	worker_stop(b);
	worker_wait(a);
	got = since(before);
	expect_near("throttle", got->of[THROTTLE].total, 2 * throttled(), 5, 0);
	expect_near("rundelay", got->of[RUNDELAY].total, a->cpu_ns + b->cpu_ns,
		    10, irq_time(got));
}

/* Returns early in a throttled stretch of most of @period_ns. */
static void run_into_quota(struct worker *w, s64 period_ns)
{
	s64 count, used;

	begin(period_ns / 20, period_ns);
	count = cg_throttled_count(limited);
	worker_start(w, job_spin, NO_LIMIT);
	while (cg_throttled_count(limited) == count)
		nap(5 * MS);
	do {
		used = cpu_time(w->pid);
		nap(5 * MS);
	} while (cpu_time(w->pid) != used);
}

/* The quota returns while a neighbour has the CPU: one wait, in two parts. */
static void test_then_neighbour(void)
{
	struct worker *w = set_up();
	struct counters *got;

	run_into_quota(w, 100 * MS);
	spin(200 * MS);
	worker_stop(w);
	got = since(before);
	expect_near("throttle", got->of[THROTTLE].total, throttled(), 5, 0);
	expect_near("rundelay", got->of[RUNDELAY].total,
		    w->ended - start - w->cpu_ns - throttled(), 5, 0);
	expect_count("long rundelay events",
		     events_over(&got->of[RUNDELAY], 50 * MS), 1, 1, 40 * MS);
}

static void check_requeue(void (*requeue)(struct worker *w))
{
	struct worker *w = set_up();
	s64 own_ns = cpu_time(0);
	struct counters *got;

	run_into_quota(w, 200 * MS);
	nap(80 * MS);
	requeue(w);
	worker_stop(w);
	own_ns = cpu_time(0) - own_ns;
	got = since(before);
	expect_near("throttle and rundelay",
		    got->of[THROTTLE].total + got->of[RUNDELAY].total,
		    w->ended - start - w->cpu_ns, 5, 0);
	/* The test itself is all that the victim can have waited for. */
	expect_range("rundelay", got->of[RUNDELAY].total, 0, own_ns + 10 * MS);
}

static void renice(struct worker *w)
{
	set_nice(w->pid, -1);
}

static void migrate(struct worker *w)
{
	pin(w->pid, cpu_at(1));
}

/* A real-time task is not subject to the quota, and runs at once. */
static void make_realtime(struct worker *w)
{
	w->stop = true;
	set_fifo(w->pid, 1);
}

static void test_renice(void)
{
	check_requeue(renice);
}

static void test_migration(void)
{
	need_cpus(2);
	check_requeue(migrate);
}

static void test_new_policy(void)
{
	check_requeue(make_realtime);
}

/* The quota takes nothing from a task that sleeps through it. */
/* Newer kernels let a task run on until it returns to user space. */
static bool throttles_by_task(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	bool found = false;
	char line[512];

	require(file, "/proc/kallsyms: %m");
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, " throttle_cfs_rq_work");
	fclose(file);
	return found;
}

static void test_sleeper(void)
{
	struct worker *w = set_up();
	struct cgroup *cg = cg_child(limited, "sleeper");
	struct worker *sleeper = worker_new(cg, cpu_at(0));
	struct snapshot *sleeper_before = snapshot(cg);
	struct counters *got;
	s64 woken;

	run_into_quota(w, 200 * MS);
	nap(60 * MS);
	w->stop = true;
	woken = now();
	worker_start(sleeper, job_spin, 0);
	worker_wait(sleeper);
	got = since(sleeper_before);
	if (throttles_by_task())
		expect_quiet("the sleeper", got, WAKELAT,
			     sleeper->began - woken);
	else
		expect_wait(got, WAKELAT, sleeper->began - woken);
	expect_wait(got, THROTTLE, sleeper->began - woken);
	expect_quiet("the sleeper", got, RUNDELAY, sleeper->began - woken);
}

static void job_mixed(struct worker *self)
{
	while (now() - self->began < self->ns) {
		spin(60 * MS);
		nap(30 * MS);
	}
}

/* Without CONFIG_IRQ_TIME_ACCOUNTING at work, run time includes interrupts. */
static bool run_time_has_interrupts(void)
{
	s64 used = cpu_time(0), ns = inject("hardirq us=1000 count=20").ns;

	return cpu_time(0) - used > ns * 3 / 4;
}

/* Every part is large enough that to lose or double it would show. */
static void test_conservation(void)
{
	static const int parts[] = { HARDIRQ, SOFTIRQ, RUNDELAY, THROTTLE,
				     SLEEP };
	struct worker *w = set_up();
	struct counters *got;
	s64 sum, wall;
	int i;

	need_module();
	spinner(cg_new("neighbour"), cpu_at(0));
	begin(15 * MS, 100 * MS);
	inject("storm us=1100 nest_us=1100 period_us=5300 cpu=%d", cpu_at(0));
	start = w->ended;
	worker_start(w, job_mixed, 10 * SEC);
	worker_wait(w);
	inject("calm");
	got = since(before);
	wall = w->ended - start;
	sum = w->cpu_ns - (run_time_has_interrupts() ? irq_time(got) : 0);
	note("run time: %lld", sum);
	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		expect_range(category_names[parts[i]], got->of[parts[i]].total,
			     wall / 45, wall);
		sum += got->of[parts[i]].total;
	}
	expect_near("the sum, against wall time", sum, wall, 2, 0);
}

static const struct test tests[] = {
	{ "one_task", test_one_task },
	{ "two_tasks", test_two_tasks },
	{ "then_neighbour", test_then_neighbour },
	{ "renice", test_renice },
	{ "migration", test_migration },
	{ "new_policy", test_new_policy },
	{ "sleeper", test_sleeper },
	{ "conservation", test_conservation },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
