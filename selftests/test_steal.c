// SPDX-License-Identifier: GPL-2.0-only
/* steal, from a steal clock that the module puts in the hypervisor's place. */
#include "lib/selftest.h"

static void need_steal(void)
{
	need_module();
	if (!steal_setup())
		skip("needs CONFIG_PARAVIRT_TIME_ACCOUNTING");
}

/* First, since the module's clock stays once it is in. */
static void test_absent_without_clock(void)
{
	need_module();
	if (steal_time("/proc/stat") || steal_is_injected())
		skip("the machine has a steal clock");
	require(!snapshot(&root_cgroup)->first.of[STEAL].present,
		"steal has a row, though nothing measures it");
}

static void test_stall(void)
{
	struct cgroup *victim, *control = cg_new("control");
	struct snapshot *before, *control_before;
	s64 ns;

	need_steal();
	spinner(control, cpu_at(1));
	victim = cg_enter("victim", cpu_at(0));
	take_cpu(cpu_at(0));
	control_before = snapshot(control);
	before = snapshot(victim);
	ns = inject("steal us=2000 count=20").ns;
	/* The steal clock is read at a tick or a switch. */
	nap(MS);
	expect_near("steal", since(before)->of[STEAL].total, ns, 5, 0);
	expect_quiet("the control", since(control_before), STEAL, ns);
}

static void test_shared_by_run_time(void)
{
	struct cgroup *a = cg_new("a"), *b = cg_new("b");
	struct snapshot *a_before, *b_before;
	s64 ns;

	need_steal();
	spinner(a, cpu_at(0));
	spinner(b, cpu_at(0));
	take_cpu(cpu_at(0));
	a_before = snapshot(a);
	b_before = snapshot(b);
	inject("steal_rate percent=30");
	nap(400 * MS);
	ns = inject("steal_rate percent=0").ns;
	expect_near("steal of a", since(a_before)->of[STEAL].total, ns / 2, 10,
		    0);
	expect_near("steal of b", since(b_before)->of[STEAL].total, ns / 2, 10,
		    0);
}

static void test_idle_is_no_victim(void)
{
	struct snapshot *before;
	s64 ns;

	need_steal();
	take_cpu(cpu_at(0));
	before = snapshot(&root_cgroup);
	inject("steal_rate percent=50");
	nap(200 * MS);
	ns = inject("steal_rate percent=0").ns;
	expect_range("stolen from the CPU", ns, 95 * MS, NO_LIMIT);
	expect_quiet("the machine", since(before), STEAL, ns);
}

static const struct test tests[] = {
	{ "absent_without_clock", test_absent_without_clock },
	{ "stall", test_stall },
	{ "shared_by_run_time", test_shared_by_run_time },
	{ "idle_is_no_victim", test_idle_is_no_victim },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
