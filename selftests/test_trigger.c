// SPDX-License-Identifier: GPL-2.0-only
/* interference.trigger. */
#include <poll.h>
#include <sys/resource.h>

#include "lib/selftest.h"

#define TRIGGER "interference.trigger"

/* Ample for a notification; the time that a silent trigger is given too. */
#define PATIENCE_MS 400

static struct cgroup *victim;
static struct worker *hog;

static void set_up(void)
{
	need_v2();
	hog = fifo_hog(cg_new("hog"), cpu_at(0));
	victim = cg_enter("victim", cpu_at(0));
}

static int arm(const struct cgroup *cg, const char *rule)
{
	int fd = cg_open(cg, TRIGGER, O_RDWR);

	require(!write_fd(fd, rule), "'%s': %m", rule);
	return fd;
}

static int wait_for(int fd, int timeout_ms)
{
	struct pollfd pollfd = { .fd = fd, .events = POLLPRI };

	require(poll(&pollfd, 1, timeout_ms) >= 0, "poll: %m");
	return pollfd.revents;
}

static void expect_fired(const char *what, int fd)
{
	expect_count(what, wait_for(fd, PATIENCE_MS) == POLLPRI, 1, 1,
		     PATIENCE_MS * MS / 2);
}

/* What was planted is @margin_ns short of the threshold. */
static void expect_silent(const char *what, int fd, s64 margin_ns)
{
	expect_count(what, !!wait_for(fd, PATIENCE_MS), 0, 0, margin_ns);
}

static void stall(s64 ns)
{
	stalled_by(hog, ns);
	worker_wait_asleep(hog);
}

static void test_event(void)
{
	int fd, i;

	set_up();
	fd = arm(victim, "rundelay event 40000\n");
	for (i = 0; i < 4; i++)
		stall(20 * MS);
	expect_silent("after four short stalls", fd, 20 * MS);
	stall(50 * MS);
	expect_fired("after a long stall", fd);
	expect_silent("polled again", fd, 40 * MS);
	stall(50 * MS);
	expect_fired("after another", fd);
}

/* Each descriptor has its own threshold, category and cgroup. */
static void test_several(void)
{
	int low, high, other_category, other_cgroup;

	set_up();
	low = arm(victim, "rundelay event 20000");
	high = arm(victim, "rundelay event 90000");
	other_category = arm(victim, "mutex event 20000");
	other_cgroup = arm(cg_new("control"), "rundelay event 20000");
	stall(30 * MS);
	expect_fired("the low threshold", low);
	expect_silent("the high threshold", high, 60 * MS);
	expect_count("another category", !!wait_for(other_category, 0), 0, 0,
		     20 * MS);
	require_equal("another cgroup", wait_for(other_cgroup, 0), 0);
	close(low);
	stall(100 * MS);
	expect_fired("the high threshold, left alone", high);
}

static void test_descendants(void)
{
	int fd;

	set_up();
	fd = arm(&top_cgroup, "rundelay event 40000");
	stall(50 * MS);
	expect_fired("a child that was there", fd);
	cg_move(cg_child(cg_new("born"), "later"), 0);
	expect_silent("in between", fd, 40 * MS);
	stall(50 * MS);
	expect_fired("a grandchild made since", fd);
}

static void test_not_for_the_past(void)
{
	int first;

	set_up();
	first = arm(victim, "rundelay event 40000");
	stall(50 * MS);
	expect_fired("the first trigger", first);
	expect_silent("a later event trigger",
		      arm(victim, "rundelay event 40000"), 40 * MS);
	expect_silent("a later total trigger",
		      arm(victim, "rundelay total 40000 200000"), 40 * MS);
}

static void test_total(void)
{
	int fd, i;

	set_up();
	fd = arm(victim, "rundelay total 80000 200000");
	for (i = 0; i < 6; i++) {
		stall(20 * MS);
		nap(130 * MS);
	}
	expect_count("stalls spread over many windows", !!wait_for(fd, 0), 0, 0,
		     40 * MS);
	for (i = 0; i < 6; i++)
		stall(20 * MS);
	expect_fired("the same stalls in one window", fd);
}

/* In task time, a threshold may well exceed its window. */
/* A level that is armed too must not keep the time from those above it. */
static void test_nested_totals(void)
{
	static const char rule[] = "rundelay total 80000 200000";
	int own, above, beside, i;

	set_up();
	above = arm(victim->parent, rule);
	own = arm(victim, rule);
	beside = arm(cg_new("beside"), rule);
	close(arm(victim, rule));
	for (i = 0; i < 6; i++)
		stall(20 * MS);
	expect_fired("the victim's", own);
	expect_fired("its parent's", above);
	require(!wait_for(beside, 0), "an empty cgroup's fired");
}

static void test_total_once_a_window(void)
{
	struct cgroup *busy = cg_new("busy");
	int fd, i, fired = 0;
	s64 start;

	need_v2();
	for (i = 0; i < 4; i++)
		spinner(busy, cpu_at(0));
	fd = arm(busy, "rundelay total 300000 200000");
	for (start = now(); now() - start < SEC;)
		fired += wait_for(fd, 10) == POLLPRI;
	expect_count("notifications in five windows", fired, 3, 6, 200 * MS);
}

/* More than the worker reads in one go, at least on a slow CPU. */
static void test_many_totals(void)
{
	static int fds[48 * 64];
	const struct rlimit files = { 4096, 4096 };
	int i, fired = 0;

	set_up();
	require(!setrlimit(RLIMIT_NOFILE, &files), "setrlimit: %m");
	for (i = 0; i < ARRAY_SIZE(fds); i++) {
		if (i % 64 == 0)
			victim = cg_child(victim, "d");
		fds[i] = arm(victim, "rundelay total 100000 4000000");
	}
	for (i = 0; i < ARRAY_SIZE(fds); i++)
		fired += !!wait_for(fds[i], 0);
	require_equal("before the stall", fired, 0);
	cg_move(victim, getpid());
	stall(120 * MS);
	while (fired < ARRAY_SIZE(fds) && wait_for(fds[fired], 4000) == POLLPRI)
		fired++;
	expect_unless_stalled(SEC, fired == ARRAY_SIZE(fds),
			      "only %d fired after it", fired);
}

static void check_context(const char *rule, const char *command)
{
	int fd;

	set_up();
	need_module();
	fd = arm(victim, rule);
	inject("%s", command);
	expect_fired(rule, fd);
}

static void test_hardirq(void)
{
	check_context("hardirq event 8000", "hardirq us=10000");
}

static void test_softirq(void)
{
	check_context("softirq event 8000", "softirq us=10000");
}

static void check_lock(const char *rule, const char *hold, const char *lock)
{
	struct worker *owner, *w;
	int fd;

	set_up();
	need_module();
	owner = worker_new(cg_new("owner"), cpu_at(1));
	w = worker_new(victim, cpu_at(0));
	fd = arm(victim, rule);
	contend(owner, hold, w, lock);
	expect_fired(rule, fd);
}

static void test_mutex(void)
{
	check_lock("mutex event 8000", "mutex us=20000 sleep=1", "mutex");
}

/* The hook runs with the contended lock held, where it may wake nobody. */
static void test_spinlock(void)
{
	need_cpus(2);
	check_lock("spinlock event 8000", "spinlock us=20000", "spinlock");
}

/* The notification is an interrupt too, and must not feed on itself. */
static void test_no_feedback(void)
{
	struct snapshot *before;
	int fd;

	set_up();
	fd = arm(victim, "hardirq event 1");
	before = snapshot(victim);
	spin(200 * MS);
	expect_count("hardirqs in 200 ms", since(before)->of[HARDIRQ].events, 0,
		     400, MS);
	close(fd);
}

static void test_bad_rules(void)
{
	static const char *const rules[] = {
		"\n",
		"rundelay",
		"rundelay event",
		"rundelay event 0",
		"rundelay event -5",
		"rundelay event 5ms",
		"rundelay event 5 200000",
		"rundelay event 18446744073709551615",
		"rundelay often 5",
		"nothing event 5",
		"steal event 5",
		"rundelay total 5",
		"rundelay total 0 200000",
		"rundelay total 5 99999",
		"rundelay total 5 10000001",
		"rundelay total 5 200000 1",
	};
	int fd, i;

	set_up();
	fd = cg_open(victim, TRIGGER, O_RDWR);
	for (i = 0; i < ARRAY_SIZE(rules); i++) {
		int err = write_fd(fd, rules[i]);

		require(err == -EINVAL || err == -ERANGE, "'%s' gave %d",
			rules[i], err);
	}
	require_equal("a good rule next", write_fd(fd, "rundelay event 20000"),
		      0);
	require_equal("a second", write_fd(fd, "rundelay event 900000"),
		      -EBUSY);
	stall(30 * MS);
	expect_fired("the first rule", fd);
	arm(victim, "rundelay total 5 100000");
	arm(victim, "rundelay total 5 10000000");
}

static void test_unprivileged(void)
{
	const char *path;
	int fd;

	set_up();
	path = cg_file(victim, V2, TRIGGER);
	require(!chown(path, NOBODY, NOBODY), "chown: %m");
	become_nobody();
	fd = cg_open(victim, TRIGGER, O_RDWR);
	require(write_fd(fd, "rundelay total 5000 1000000"),
		"took a 1 s window");
	require_equal("a 2 s window",
		      write_fd(fd, "rundelay total 5000 2000000"), 0);
}

static void test_limit(void)
{
	int count, fd = -1, err = 0;

	set_up();
	for (count = 0; count < 1000 && !err; count++) {
		fd = cg_open(victim, TRIGGER, O_RDWR);
		err = write_fd(fd, "rundelay event 5000");
	}
	require_range("triggers on one cgroup", count - 1, 8, 998);
	close(fd - 1);
	require_equal("after one is closed",
		      write_fd(fd, "rundelay event 5000"), 0);
}

static void job_remove(struct worker *self)
{
	nap(50 * MS);
	cg_remove(victim);
}

static void test_rmdir_wakes_poller(void)
{
	int event, total;

	need_v2();
	victim = cg_new("victim");
	event = arm(victim, "rundelay event 1000");
	total = arm(victim, "rundelay total 1000 100000");
	worker_start(worker_new(&top_cgroup, -1), job_remove, 0);
	require(wait_for(event, 20000) & POLLERR, "no POLLERR while polling");
	require(wait_for(total, 20000) & POLLERR, "no POLLERR afterwards");
	require_equal("write", write_fd(event, "sleep event 1"), -ENODEV);
}

/* For lockdep and KASAN: both ends meet a notification that is under way. */
static void test_teardown_while_firing(void)
{
	int round;

	need_v2();
	spinner(cg_new("hog"), cpu_at(0));
	for (round = 0; round < 10; round++) {
		struct cgroup *cg = cg_new("victim");
		struct worker *w = spinner(cg, cpu_at(0));
		int event = arm(cg, "rundelay event 1");
		int total = arm(cg, "rundelay total 1 100000");

		expect_fired("the trigger", event);
		nap(round * 2 * MS);
		close(round % 2 ? event : total);
		worker_kill(w);
		cg_remove(cg);
		close(round % 2 ? total : event);
	}
	cg_wait_freed(&top_cgroup);
}

/* A tickless CPU only leaves word, which the housekeeping CPU comes for. */
static void test_isolated_cpu(void)
{
	int fd, i, cpu = cpu_at(0);
	s64 ipis;

	need_v2();
	need_module();
	if (!cpu_is_tickless(cpu))
		skip("needs nohz_full on the last CPU");
	victim = cg_new("victim");
	pin(0, cpu_at(1));
	spinner(victim, cpu);
	fd = arm(victim, "hardirq event 5000");
	ipis = ipis_received(cpu);
	for (i = 0; i < 8; i++) {
		inject("call us=6000 cpu=%d", cpu);
		expect_fired("the trigger", fd);
	}
	require_range("IPIs beyond the planted ones",
		      ipis_received(cpu) - ipis - i, 0, 3);
}

static const struct test tests[] = {
	{ "event", test_event },
	{ "several", test_several },
	{ "descendants", test_descendants },
	{ "not_for_the_past", test_not_for_the_past },
	{ "total", test_total },
	{ "nested_totals", test_nested_totals },
	{ "total_once_a_window", test_total_once_a_window },
	{ "many_totals", test_many_totals },
	{ "hardirq", test_hardirq },
	{ "softirq", test_softirq },
	{ "mutex", test_mutex },
	{ "spinlock", test_spinlock },
	{ "no_feedback", test_no_feedback },
	{ "bad_rules", test_bad_rules },
	{ "unprivileged", test_unprivileged },
	{ "limit", test_limit },
	{ "rmdir_wakes_poller", test_rmdir_wakes_poller },
	{ "teardown_while_firing", test_teardown_while_firing },
	{ "isolated_cpu", test_isolated_cpu },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
