// SPDX-License-Identifier: GPL-2.0-only
/*
 * spinlock. The machine decides which slow path is under test: an x86 guest
 * without paravirtual locks uses test-and-set; elsewhere the first waiter takes
 * the pending bit and the second one queues.
 */
#include "lib/selftest.h"

/* The holder is the control. */
static struct worker *holder, *waiter;
static struct snapshot *holder_before, *waiter_before;

static struct worker *pinned(const char *name, int cpu, struct snapshot **snap)
{
	struct cgroup *cg = cg_new(name);
	struct worker *w = fifo_hog(cg, cpu);

	*snap = snapshot(cg);
	return w;
}

static void set_up(int cpus)
{
	need_cpus(cpus);
	need_module();
	waiter = pinned("victim", cpu_at(0), &waiter_before);
	holder = pinned("owner", cpu_at(1), &holder_before);
}

static void expect_spin(const struct counters *got, s64 ns, s64 ticks_ns)
{
	expect_wait_less(got, SPINLOCK, ns, ticks_ns);
	expect_quiet("the holder", since(holder_before), SPINLOCK, ns);
}

/* Returns the wait. */
static s64 spin_behind(const char *held, const char *wanted, int nest_us)
{
	char hold[64];

	set_up(2);
	snprintf(hold, sizeof(hold), "%s us=%d nest_us=%d", held,
		 LONG_US + nest_us, nest_us);
	return contend(holder, hold, waiter, wanted);
}

static void check(const char *held, const char *wanted)
{
	s64 ns = spin_behind(held, wanted, 0);
	struct counters *got;

	got = since(waiter_before);
	expect_spin(got, ns, irq_time(got));
}

static void test_one_waiter(void)
{
	check("spinlock", "spinlock");
}

static void test_rwlock_read(void)
{
	check("rwlock_write", "rwlock_read");
}

static void test_rwlock_write(void)
{
	check("rwlock_read", "rwlock_write");
}

static void check_two(const char *held, const char *wanted)
{
	struct snapshot *second_before;
	struct worker *second;
	struct counters *got;

	set_up(3);
	second = pinned("second", cpu_at(2), &second_before);
	worker_inject(waiter, "wait %s", wanted);
	worker_inject(second, "wait %s", wanted);
	worker_inject(holder, "hold %s us=%d waiters=2", held, LONG_US);
	worker_wait(holder);
	worker_wait(waiter);
	worker_wait(second);
	provoked(waiter->report.wait_ns > LONG_US * US / 2 &&
			 second->report.wait_ns > LONG_US * US / 2,
		 "a waiter came late");
	got = since(waiter_before);
	expect_spin(got, waiter->report.wait_ns, irq_time(got));
	got = since(second_before);
	expect_spin(got, second->report.wait_ns, irq_time(got));
}

static void test_two_waiters(void)
{
	check_two("spinlock", "spinlock");
}

/* The second spins on the rwlock's inner spinlock, which is the same wait. */
static void test_rwlock_two_waiters(void)
{
	check_two("rwlock_write", "rwlock_write");
}

static void test_less_interrupts(void)
{
	struct counters *got;
	s64 ns, nested;

	ns = spin_behind("spinlock", "spinlock", LONG_US / 2);
	nested = holder->report.nested_ns;
	got = since(waiter_before);
	expect_range("hardirq", got->of[HARDIRQ].total, nested, NO_LIMIT);
	expect_spin(got, ns - nested, irq_time(got) - nested);
}

static void test_in_hardirq(void)
{
	struct counters *got;
	s64 ns;

	ns = spin_behind("spinlock_irq", "spinlock_irq", 0);
	got = since(waiter_before);
	expect_one_event("hardirq", &got->of[HARDIRQ], ns);
	expect_quiet("the waiter", got, SPINLOCK, ns);
}

/* The scheduler's own locks may add a few events. */
static void test_uncontended(void)
{
	static const char *const locks[] = { "spinlock", "rwlock_read",
					     "rwlock_write" };
	int i;

	set_up(1);
	for (i = 0; i < ARRAY_SIZE(locks); i++) {
		worker_inject(waiter, "hold %s count=500", locks[i]);
		worker_wait(waiter);
		require_equal(locks[i], waiter->report.count, 500);
	}
	require_range("spinlock events",
		      since(waiter_before)->of[SPINLOCK].events, 0,
		      cpu_count() > 1 ? 10 : 0);
}

static const struct test tests[] = {
	{ "one_waiter", test_one_waiter },
	{ "rwlock_read", test_rwlock_read },
	{ "rwlock_write", test_rwlock_write },
	{ "two_waiters", test_two_waiters },
	{ "rwlock_two_waiters", test_rwlock_two_waiters },
	{ "less_interrupts", test_less_interrupts },
	{ "in_hardirq", test_in_hardirq },
	{ "uncontended", test_uncontended },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
