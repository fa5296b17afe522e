// SPDX-License-Identifier: GPL-2.0-only
/*
 * Scaling against the real kernel. Software events never wait for a counter,
 * but one that is bound to a CPU is enabled and not running while its thread is
 * on another, which reads the same as multiplexing.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <unistd.h>

#include "intp/perf.h"
#include "model/metric.h"
#include "tests/unit/unit.h"

static void spin_on(int cpu, uint64_t ms)
{
	uint64_t end_ns;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(set), &set), 0);
	end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NSEC_PER_MSEC;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		;
}

static void pick_cpus(int cpus[2])
{
	cpu_set_t allowed;
	int nr = 0;

	ck_assert_int_eq(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	for (int cpu = 0; cpu < CPU_SETSIZE && nr < 2; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			cpus[nr++] = cpu;
	ck_assert_msg(nr == 2, "needs two CPUs");
}

TEST(a_group_that_ran_a_quarter_of_the_time_is_scaled_to_all_of_it)
{
	static const struct perf_spec clocks[] = {
		{ PERF_TYPE_SOFTWARE, { PERF_COUNT_SW_TASK_CLOCK }, 1 },
		{ PERF_TYPE_SOFTWARE, { PERF_COUNT_SW_CPU_CLOCK }, 1 },
	};
	struct perf_place place = { .tid = gettid(),
				    .cgroup_fd = -1,
				    .user_only = true };
	struct metric_value v = {};
	struct perf_set set = {};
	struct perf_window w;
	int cpus[2], err;

	pick_cpus(cpus);
	place.cpu = cpus[0];
	spin_on(cpus[1], 0);
	err = perf_set_add(&set, clocks, 2, &place);
	ck_assert_msg(!err, "%s", perf_strerror(err));
	spin_on(cpus[1], 10);
	perf_set_read(&set, &w);
	ck_assert(!perf_window_check(&w, &v));

	spin_on(cpus[1], 150);
	spin_on(cpus[0], 50);
	perf_set_read(&set, &w);
	ck_assert(perf_window_check(&w, &v) && v.degraded);
	ck_assert_uint_lt(w.running_ns, w.enabled_ns / 2);
	/* These clocks also run while a hypervisor has the CPU. */
	for (int i = 0; i < 2; i++)
		ck_assert_msg(w.counts[i] > 190e6 && w.counts[i] < 400e6,
			      "%g ns", w.counts[i]);
	perf_set_close(&set);
}
