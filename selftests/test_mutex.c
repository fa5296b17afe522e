// SPDX-License-Identifier: GPL-2.0-only
/* mutex and rwsem: the locks whose waiters may sleep. */
#include "lib/selftest.h"

#define SHORT_HOLD_US 24000

/* The holder is the control, on another CPU if there is one. */
static struct worker *holder, *waiter;
static struct snapshot *holder_before, *waiter_before;
static struct cgroup *victim;
static int hold_us;

static void set_up(void)
{
	struct cgroup *owner = cg_new("owner");

	victim = cg_new("victim");
	need_module();
	hold_us = time_is_counted() ? SHORT_HOLD_US : LONG_US;
	waiter = worker_new(victim, cpu_at(0));
	holder = worker_new(owner, cpu_at(1));
	waiter_before = snapshot(victim);
	holder_before = snapshot(owner);
}

static void expect_lock_wait(int cat, s64 ns)
{
	struct counters *got = since(waiter_before);

	expect_wait(got, cat, ns);
	expect_quiet("the waiter", got, cat == MUTEX ? RWSEM : MUTEX, ns);
	expect_quiet("the waiter", got, SPINLOCK, ns);
	expect_quiet("the holder", since(holder_before), cat, ns);
}

static void check_wait(int cat, const char *held, const char *wanted)
{
	char hold[64];

	snprintf(hold, sizeof(hold), "%s us=%d", held, hold_us);
	expect_lock_wait(cat, contend(holder, hold, waiter, wanted));
}

static void check(int cat, const char *held, const char *wanted)
{
	set_up();
	check_wait(cat, held, wanted);
}

/* With two CPUs, the waiter spins on the owner and never joins the list. */
static void test_mutex_running_holder(void)
{
	bool spins;

	set_up();
	spins = cpu_count() > 1;
	/* Or any kernel thread that wakes on either CPU would end the spin. */
	if (spins) {
		set_fifo(holder->pid, 10);
		set_fifo(waiter->pid, 10);
	}
	/* Beside idle CPUs, a long spin is nearly always broken off. */
	if (cpu_count() > 2)
		hold_us = SHORT_HOLD_US;
	check_wait(MUTEX, "mutex", "mutex");
	provoked(!spins || !waiter->report.switches, "the waiter left its CPU");
}

static void test_mutex_sleeping_holder(void)
{
	check(MUTEX, "mutex sleep=1", "mutex");
}

/* The attempt that backs off at once is no wait of its own. */
static void test_ww_mutex_back_off(void)
{
	check(MUTEX, "ww_mutex sleep=1", "ww_mutex");
	require_equal("back-offs", waiter->report.backoffs, 1);
}

static void test_rt_mutex_running_holder(void)
{
	check(MUTEX, "rt_mutex", "rt_mutex");
}

static void test_rt_mutex_sleeping_holder(void)
{
	check(MUTEX, "rt_mutex sleep=1", "rt_mutex");
}

static void test_rwsem_read(void)
{
	check(RWSEM, "rwsem_write sleep=1", "rwsem_read");
}

static void test_rwsem_write(void)
{
	check(RWSEM, "rwsem_write sleep=1", "rwsem_write");
}

static void test_rwsem_write_running_holder(void)
{
	check(RWSEM, "rwsem_write", "rwsem_write");
}

static void test_rwsem_write_behind_reader(void)
{
	check(RWSEM, "rwsem_read sleep=1", "rwsem_write");
}

static void test_percpu_read(void)
{
	check(RWSEM, "percpu_write sleep=1", "percpu_read");
}

static void test_percpu_write(void)
{
	check(RWSEM, "percpu_write sleep=1", "percpu_write");
}

static void test_percpu_write_behind_reader(void)
{
	check(RWSEM, "percpu_read sleep=1", "percpu_write");
}

static void on_signal(int sig)
{
}

static void job_interrupted(struct worker *self)
{
	struct sigaction action = { .sa_handler = on_signal };

	sigaction(SIGALRM, &action, NULL);
	ualarm(40000, 0);
	self->report = try_inject(self->command);
}

static void check_signal(int cat, const char *held, const char *wanted)
{
	set_up();
	worker_inject(holder, "hold %s us=100000 sleep=1 waiters=1", held);
	snprintf(waiter->command, sizeof(waiter->command), "wait %s", wanted);
	worker_start(waiter, job_interrupted, 0);
	worker_wait(waiter);
	provoked(waiter->report.err == -EINTR && waiter->report.count,
		 "the signal missed the wait");
	worker_wait(holder);
	expect_lock_wait(cat, waiter->report.wait_ns);
}

static void test_mutex_signal(void)
{
	check_signal(MUTEX, "mutex", "mutex");
}

static void test_rt_mutex_signal(void)
{
	check_signal(MUTEX, "rt_mutex", "rt_mutex");
}

static void test_rwsem_signal(void)
{
	check_signal(RWSEM, "rwsem_write", "rwsem_read");
}

/* Lock debugging sends even a free lock down the slow path. */
static void test_uncontended(void)
{
	static const char *const locks[] = {
		"mutex",       "ww_mutex",    "rt_mutex",     "rwsem_read",
		"rwsem_write", "percpu_read", "percpu_write",
	};
	struct counters *got;
	int i;

	set_up();
	for (i = 0; i < ARRAY_SIZE(locks); i++) {
		worker_inject(waiter, "hold %s count=20", locks[i]);
		worker_wait(waiter);
		require_equal(locks[i], waiter->report.count, 20);
	}
	got = since(waiter_before);
	require_equal("mutex events", got->of[MUTEX].events, 0);
	require_equal("rwsem events", got->of[RWSEM].events, 0);
}

static void job_wait_and_look(struct worker *self)
{
	s64 events = counters_read(victim, main_hierarchy())->of[MUTEX].events;

	self->report = inject("wait mutex");
	self->report.count =
		counters_read(victim, main_hierarchy())->of[MUTEX].events -
		events;
}

/* The wait is recorded after the lock is let go, and here no switch comes first. */
static void test_counted_on_return(void)
{
	set_up();
	worker_start(waiter, job_wait_and_look, 0);
	worker_inject(holder, "hold mutex us=%d sleep=1 waiters=1", hold_us);
	worker_wait(holder);
	worker_wait(waiter);
	provoked(waiter->report.wait_ns > holder->report.ns / 2,
		 "the waiter came late");
	require_equal("events that the waiter itself saw", waiter->report.count,
		      1);
}

static const struct test tests[] = {
	{ "counted_on_return", test_counted_on_return },
	{ "mutex_running_holder", test_mutex_running_holder },
	{ "mutex_sleeping_holder", test_mutex_sleeping_holder },
	{ "ww_mutex_back_off", test_ww_mutex_back_off },
	{ "rt_mutex_running_holder", test_rt_mutex_running_holder },
	{ "rt_mutex_sleeping_holder", test_rt_mutex_sleeping_holder },
	{ "rwsem_read", test_rwsem_read },
	{ "rwsem_write", test_rwsem_write },
	{ "rwsem_write_running_holder", test_rwsem_write_running_holder },
	{ "rwsem_write_behind_reader", test_rwsem_write_behind_reader },
	{ "percpu_read", test_percpu_read },
	{ "percpu_write", test_percpu_write },
	{ "percpu_write_behind_reader", test_percpu_write_behind_reader },
	{ "mutex_signal", test_mutex_signal },
	{ "rt_mutex_signal", test_rt_mutex_signal },
	{ "rwsem_signal", test_rwsem_signal },
	{ "uncontended", test_uncontended },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
