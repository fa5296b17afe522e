// SPDX-License-Identifier: GPL-2.0-only
/* rundelay, wakelat and sleep. */
#include <sys/param.h>
#include <sys/wait.h>

#include "lib/selftest.h"

#define STALL (48 * MS)
#define HALF (LONG_US * US / 2)

static void test_hog(void)
{
	struct cgroup *neighbour = cg_new("hog"), *control = cg_new("control");
	struct worker *hog = fifo_hog(neighbour, cpu_at(0));
	struct cgroup *victim = cg_enter("victim", cpu_at(0));
	struct snapshot *before, *hog_before, *control_before;
	struct counters *got;
	s64 ns;

	if (cpu_count() > 1)
		spinner(control, cpu_at(1));
	hog_before = snapshot(neighbour);
	control_before = snapshot(control);
	before = snapshot(victim);
	ns = stalled_by(hog, LONG_US * US);
	got = since(before);
	/* The wait lies between the hog's run and our gap, which a stall can part. */
	ns = MIN(ns, MAX(got->of[RUNDELAY].total, hog->ended - hog->began));
	expect_wait(got, RUNDELAY, ns);
	expect_quiet("the victim", got, WAKELAT, ns);
	expect_quiet("the victim", got, SLEEP, ns);
	require_equal("throttle", got->of[THROTTLE].total, 0);
	expect_quiet("the hog", since(hog_before), RUNDELAY, ns);
	expect_quiet("the control", since(control_before), RUNDELAY, ns);
}

static void test_two_spinners(void)
{
	struct snapshot *before[2];
	struct worker *w[2];
	s64 start, wall;
	int i;

	for (i = 0; i < 2; i++) {
		struct cgroup *cg = cg_new(i ? "b" : "a");

		w[i] = worker_new(cg, cpu_at(0));
		before[i] = snapshot(cg);
	}
	take_cpu(cpu_at(0));
	for (i = 0; i < 2; i++)
		worker_start(w[i], job_spin, NO_LIMIT);
	start = now();
	nap(500 * MS);
	w[0]->stop = true;
	worker_stop(w[1]);
	worker_wait(w[0]);
	wall = now() - start;
	for (i = 0; i < 2; i++)
		expect_near("rundelay", since(before[i])->of[RUNDELAY].total,
			    wall / 2, 5, 0);
}

/* Keeps a spinner waiting, and calls @disturb on it halfway. */
static void check_one_wait(void (*disturb)(struct worker *w))
{
	struct cgroup *victim = cg_new("victim");
	struct worker *w = worker_new(victim, cpu_at(0));
	struct snapshot *before = snapshot(victim);
	struct counter *got;

	take_cpu(cpu_at(0));
	worker_start(w, job_spin, NO_LIMIT);
	worker_wait_running(w);
	spin(HALF);
	disturb(w);
	spin(HALF);
	worker_stop(w);
	got = &since(before)->of[RUNDELAY];
	/* The gap that the victim saw also holds the interrupts around it. */
	expect_range("rundelay", got->total, 2 * HALF * 95 / 100,
		     w->longest_gap * 105 / 100);
	expect_one_event("rundelay", got, got->total);
}

static void renice(struct worker *w)
{
	set_nice(w->pid, -1);
}

static void make_realtime(struct worker *w)
{
	set_fifo(w->pid, 1);
}

static void test_renice_while_waiting(void)
{
	check_one_wait(renice);
}

static void test_new_policy_while_waiting(void)
{
	check_one_wait(make_realtime);
}

static struct worker *far_hog;

static void migrate(struct worker *w)
{
	worker_start(far_hog, job_spin, HALF);
	while (!far_hog->running)
		spin_once();
	pin(w->pid, cpu_at(1));
	require_equal("CPU", worker_cpu(w), cpu_at(1));
}

static void test_migration_while_waiting(void)
{
	need_cpus(2);
	far_hog = fifo_hog(cg_new("hog"), cpu_at(1));
	check_one_wait(migrate);
}

/* A task that is preempted on its way to sleep still wants the CPU. */
static void test_preempted_before_sleep(void)
{
	struct cgroup *victim = cg_new("victim");
	struct snapshot *before;
	struct counters *got;
	struct worker *w;
	s64 start;

	need_module();
	w = worker_new(victim, cpu_at(0));
	take_cpu(cpu_at(0));
	stalls_count_from_here();
	worker_inject(w, "drowse us=30000");
	worker_wait_running(w);
	/* Its wait begins as this ends, so all that follows is measured. */
	nap(10 * MS);
	start = now();
	before = snapshot(victim);
	worker_wait_asleep(w);
	spin(STALL);
	start = now() - start;
	worker_wait(w);
	provoked(w->report.ns > STALL, "the victim was not preempted");
	got = since(before);
	expect_wait(got, RUNDELAY, start);
	expect_quiet("the victim", got, SLEEP, STALL);
	expect_quiet("the victim", got, WAKELAT, STALL);
}

/* Wakes @w and keeps it from the CPU; returns the time of the wake-up. */
static s64 wake_and_stall(struct worker *w)
{
	s64 woken = now();

	worker_start(w, job_spin, 0);
	spin(STALL);
	worker_wait(w);
	return woken;
}

static void test_wake_up(void)
{
	struct cgroup *victim = cg_new("victim");
	struct worker *w = worker_new(victim, cpu_at(0));
	struct snapshot *before = snapshot(victim);
	s64 asleep = w->ended, woken;
	struct counters *got;

	take_cpu(cpu_at(0));
	nap(3 * STALL);
	woken = wake_and_stall(w);
	got = since(before);
	expect_wait(got, SLEEP, woken - asleep);
	expect_wait(got, WAKELAT, w->began - woken);
	expect_wait(got, RUNDELAY, w->began - woken);
}

static s64 runnable_tasks(void)
{
	return file_value("/proc/stat", "procs_running ");
}

/* An idle CPU queues its own wake-ups, and this one is deep in an interrupt. */
static void test_wake_list(void)
{
	struct cgroup *victim = cg_new("victim");
	struct worker *w, *injector;
	struct snapshot *before;
	s64 woken, runnable;

	need_cpus(2);
	need_module();
	w = worker_new(victim, cpu_at(0));
	injector = fifo_hog(cg_new("injector"), cpu_at(1));
	take_cpu(cpu_at(1));
	before = snapshot(victim);
	worker_inject(injector, "hardirq us=%d cpu=%d", LONG_US + 20000,
		      cpu_at(0));
	nap(20 * MS);
	runnable = runnable_tasks();
	woken = now();
	worker_start(w, job_spin, 0);
	runnable = runnable_tasks() - runnable;
	worker_wait(w);
	worker_wait(injector);
	provoked(!injector->report.pid && w->began - woken > 20 * MS,
		 "the wake-up missed the interrupt");
	/* If another task is runnable there, the waker does the queueing. */
	provoked(!runnable, "the wake-up missed the wake list");
	expect_wait(since(before), WAKELAT, w->began - woken);
}

static void test_fork(void)
{
	struct cgroup *victim = cg_enter("victim", cpu_at(0));
	s64 born, *began = shared_alloc(sizeof(*began));
	struct snapshot *before;
	struct counters *got;
	pid_t pid;

	take_cpu(cpu_at(0));
	before = snapshot(victim);
	pid = fork();
	require(pid >= 0, "fork: %m");
	if (!pid) {
		*began = now();
		_exit(0);
	}
	born = now();
	spin(2 * STALL);
	waitpid(pid, NULL, 0);
	got = since(before);
	expect_wait(got, WAKELAT, *began - born);
	expect_wait(got, RUNDELAY, *began - born);
	expect_quiet("parent and child", got, SLEEP, 2 * STALL);
}

/* A wake-up that finds the task running must leave no stamp behind. */
static void test_self_wake(void)
{
	struct cgroup *victim = cg_enter("victim", cpu_at(0));
	struct snapshot *before;
	struct counters *got;
	s64 start;

	need_module();
	take_cpu(cpu_at(0));
	before = snapshot(victim);
	inject("drowse us=0");
	spin(STALL);
	start = now();
	nap(SEC);
	start = now() - start;
	got = since(before);
	expect_wait(got, SLEEP, start);
	expect_quiet("the sleeper", got, WAKELAT, STALL);
}

/* Sleeps straight after running; the next worker_start() only wakes it. */
static void job_run_ahead(struct worker *self)
{
	char byte;

	spin(MS);
	self->ended = now();
	require(read(self->go[0], &byte, 1) == 1, "read: %m");
	self->began = now();
}

static void need_delayed_dequeue(void)
{
	char text[4096];

	try_read("/sys/kernel/debug/sched/features", text, sizeof(text));
	if (strstr(text, "NO_DELAY_DEQUEUE"))
		skip("needs the DELAY_DEQUEUE scheduler feature");
}

/*
 * EEVDF leaves a sleeper that ran ahead of its share on the run queue. The
 * rival is in the same cgroup, since a task alone in its queue is never ahead.
 */
static struct worker *delayed_sleeper(struct cgroup *cg)
{
	struct worker *w = worker_new(cg, cpu_at(0));

	need_delayed_dequeue();
	spinner(cg, cpu_at(0));
	take_cpu(cpu_at(0));
	set_nice(w->pid, 19);
	/* Later, its sleep would let the sleeper be dequeued. */
	stalls_count_from_here();
	w->ended = 0;
	worker_start(w, job_run_ahead, 0);
	/* On a slow kernel, to poll faster would starve a task at nice 19. */
	while (!w->ended)
		nap(3 * MS);
	worker_wait_asleep(w);
	/* The test, the rival and the sleeper. */
	provoked(runnable_tasks() >= 3, "the sleeper left the run queue");
	return w;
}

static void check_delayed(void (*disturb)(struct worker *w))
{
	struct cgroup *victim = cg_new("victim");
	struct worker *w = delayed_sleeper(victim);
	/* It may have been preempted between its last word and its sleep. */
	s64 awake = w->ended, asleep = now(), woken;
	struct snapshot *before = snapshot(victim);
	struct counters *got;

	disturb(w);
	nap(300 * MS);
	/* Now it need not wait for the rival. */
	set_fifo(w->pid, 1);
	woken = now();
	worker_start(w, job_spin, 0);
	worker_wait(w);
	got = since(before);
	expect_range("sleep", got->of[SLEEP].total, (woken - asleep) * 95 / 100,
		     (woken - awake) * 105 / 100);
	expect_one_event("sleep", &got->of[SLEEP], got->of[SLEEP].total);
	expect_count("long waits", events_over(&got->of[RUNDELAY], 100 * MS), 0,
		     0, 80 * MS);
}

static void move_away(struct worker *w)
{
	pin(w->pid, cpu_at(1));
}

static void test_delayed_sleeper_reniced(void)
{
	check_delayed(renice);
}

static void test_delayed_sleeper_migrated(void)
{
	need_cpus(2);
	check_delayed(move_away);
}

/* The test keeps the CPU, so the sleeper is still queued when it is woken. */
static void test_delayed_sleeper_woken(void)
{
	struct cgroup *victim = cg_new("victim");
	struct worker *w = delayed_sleeper(victim);
	struct snapshot *before = snapshot(victim);
	s64 asleep = w->ended, woken;
	struct counters *got;

	spin(4 * STALL);
	woken = wake_and_stall(w);
	got = since(before);
	expect_wait(got, SLEEP, woken - asleep);
	expect_wait(got, WAKELAT, w->began - woken);
}

static const struct test tests[] = {
	{ "hog", test_hog },
	{ "two_spinners", test_two_spinners },
	{ "renice_while_waiting", test_renice_while_waiting },
	{ "new_policy_while_waiting", test_new_policy_while_waiting },
	{ "migration_while_waiting", test_migration_while_waiting },
	{ "preempted_before_sleep", test_preempted_before_sleep },
	{ "wake_up", test_wake_up },
	{ "wake_list", test_wake_list },
	{ "fork", test_fork },
	{ "self_wake", test_self_wake },
	{ "delayed_sleeper_reniced", test_delayed_sleeper_reniced },
	{ "delayed_sleeper_migrated", test_delayed_sleeper_migrated },
	{ "delayed_sleeper_woken", test_delayed_sleeper_woken },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
