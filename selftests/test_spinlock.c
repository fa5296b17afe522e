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

static void check(const char *hold, const char *wanted)
{
	struct counters *got;
	s64 ns;

	set_up(2);
	ns = contend(holder, hold, waiter, wanted);
	got = since(waiter_before);
	expect_spin(got, ns, irq_time(got));
}

static void test_one_waiter(void)
{
	check("spinlock us=24000", "spinlock");
}

static void test_rwlock_read(void)
{
	check("rwlock_write us=24000", "rwlock_read");
}

static void test_rwlock_write(void)
{
	check("rwlock_read us=24000", "rwlock_write");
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
	worker_inject(holder, "hold %s us=80000 waiters=2", held);
	worker_wait(holder);
	worker_wait(waiter);
	worker_wait(second);
	provoked(waiter->report.wait_ns > 40 * MS &&
			 second->report.wait_ns > 40 * MS,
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

	set_up(2);
	ns = contend(holder, "spinlock us=24000 nest_us=12000", waiter,
		     "spinlock");
	nested = holder->report.nested_ns;
	got = since(waiter_before);
	expect_range("hardirq", got->of[HARDIRQ].total, nested, NO_LIMIT);
	expect_spin(got, ns - nested, irq_time(got) - nested);
}

static void test_in_hardirq(void)
{
	struct counters *got;
	s64 ns;

	set_up(2);
	ns = contend(holder, "spinlock_irq us=24000", waiter, "spinlock_irq");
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
