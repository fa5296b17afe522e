// SPDX-License-Identifier: GPL-2.0-only
/* Waits that have not ended: they count once, and with their culprit. */
#include <poll.h>

#include "lib/selftest.h"

/* Long against the 20 ms by which a reading may lag. */
#define SPAN_NS (600 * MS)

static struct cgroup *victim, *hog;
static struct snapshot *before;

/* From here on the caller keeps the worker from its CPU, by never sleeping. */
static struct worker *starve(void)
{
	struct worker *w;

	victim = cg_new("victim");
	w = worker_new(victim, cpu_at(0));
	hog = cg_enter("hog", cpu_at(0));
	take_cpu(cpu_at(0));
	/*
	 * The scheduler lends normal tasks the CPU once a second, from about
	 * now.
	 */
	nap(SEC + 100 * MS);
	before = snapshot(victim);
	worker_start(w, job_spin, 0);
	return w;
}

static void expect_open(int cat, s64 ns)
{
	struct counters *got = since(before);

	expect_near(category_names[cat], got->of[cat].total, ns, 5, 0);
	expect_count("long events so far", events_over(&got->of[cat], ns / 3),
		     0, 0, ns / 3);
}

static void test_starved(void)
{
	struct worker *w = starve();
	s64 start = now();

	spin(SPAN_NS);
	provoked(!w->running, "the victim ran");
	expect_open(RUNDELAY, now() - start);
	expect_open(WAKELAT, now() - start);
	spin(SPAN_NS / 4);
	worker_wait(w);
	expect_wait(since(before), RUNDELAY, w->began - start);
	expect_wait(since(before), WAKELAT, w->began - start);
}

static void test_armed_later(void)
{
	s64 start;
	int fd;

	need_v2();
	starve();
	spin(SPAN_NS / 4);
	fd = culprits_hold(victim);
	start = now();
	spin(SPAN_NS);
	expect_near(
		"blamed on the hog",
		blame_find(culprits_read(fd, RUNDELAY), "cgroup", hog->path)->ns,
		now() - start, 5, 0);
}

/* The CPU is idle meanwhile, so it has no tick. */
static void test_throttled(void)
{
	struct worker *w;
	s64 used;

	victim = cg_new("victim");
	w = worker_new(victim, cpu_at(0));
	cg_set_quota(victim, 10 * MS, SEC);
	worker_start(w, job_spin, NO_LIMIT);
	for (used = cg_throttled_count(victim);
	     cg_throttled_count(victim) == used;)
		nap(5 * MS);
	nap(50 * MS);
	used = cpu_time(w->pid);
	before = snapshot(victim);
	nap(SPAN_NS);
	provoked(cpu_time(w->pid) == used, "the victim ran");
	expect_open(THROTTLE, SPAN_NS);
	expect_quiet("the victim", since(before), RUNDELAY, SPAN_NS);
}

static void test_mutex(void)
{
	struct cgroup *owner = cg_new("owner");
	struct worker *holder, *waiter;
	int fd = -1;

	need_module();
	victim = cg_new("victim");
	holder = worker_new(owner, cpu_at(0));
	waiter = worker_new(victim, cpu_at(0));
	before = snapshot(victim);
	worker_inject(waiter, "wait mutex");
	worker_inject(holder, "hold mutex us=%lld sleep=1 waiters=1",
		      2 * SPAN_NS / US);
	nap(SPAN_NS / 2);
	if (mounted(V2))
		fd = culprits_hold(victim);
	nap(SPAN_NS);
	expect_open(MUTEX, SPAN_NS * 3 / 2);
	if (fd >= 0)
		expect_near("blamed on the owner",
			    blame_find(culprits_read(fd, MUTEX), "cgroup",
				       owner->path)
				    ->ns,
			    SPAN_NS, 5, 0);
	worker_wait(holder);
	worker_wait(waiter);
	expect_wait(since(before), MUTEX, waiter->report.wait_ns);
}

static bool fires(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLPRI }, 1, 300) >
	       0;
}

static int arm(const char *rule)
{
	int fd = cg_open(victim, "interference.trigger", O_RDWR);

	require(!write_fd(fd, rule), "'%s': %m", rule);
	return fd;
}

static void test_triggers(void)
{
	struct worker *holder, *waiter;
	int early, high;

	need_v2();
	need_module();
	victim = cg_new("victim");
	holder = worker_new(cg_new("owner"), cpu_at(0));
	waiter = worker_new(victim, cpu_at(0));
	early = arm("mutex event 50000");
	high = arm("mutex event 1900000");
	worker_inject(waiter, "wait mutex");
	worker_inject(holder, "hold mutex us=2000000 sleep=1 waiters=1");
	expect(fires(early), "an event trigger did not fire during the wait");
	expect(!fires(early), "it fired twice for one wait");
	expect(fires(arm("mutex event 50000")),
	       "one armed during the wait did not fire");
	expect(fires(arm("mutex total 50000 100000")),
	       "a total trigger did not fire");
	expect(!fires(high), "a higher threshold fired early");
	worker_wait(waiter);
	expect(fires(high), "the higher threshold did not fire");
	expect(!fires(early), "the first fired again at the end");
}

static const struct test tests[] = {
	{ "starved", test_starved },	 { "armed_later", test_armed_later },
	{ "throttled", test_throttled }, { "mutex", test_mutex },
	{ "triggers", test_triggers },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
