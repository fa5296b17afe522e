/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Time beside a busy sibling thread. Each CPU publishes how long it has been
 * busy in one word, written only as it enters or leaves idle: that time, or
 * while it is busy (the low bit) the clock less that time.
 */
#ifndef BPF_PROGS_SMT_H
#define BPF_PROGS_SMT_H

#include "bpf_progs/route.h"

/* A task that never leaves its CPU is charged by interrupts this far apart. */
#define SMT_SETTLE_NS 1000000

static __always_inline __u64 smt_busy_ns(__u64 word, __u64 now_ns)
{
	return word & 1 ? now_ns - (word >> 1) : word >> 1;
}

static __always_inline void smt_publish(struct tracer_core *core, bool busy,
					__u64 now_ns)
{
	__u64 word = core->busy_clock;

	if ((word & 1) != busy)
		core->busy_clock = (now_ns - (word >> 1)) << 1 | busy;
}

static __always_inline __u64 smt_siblings_ns(struct tracer_core *core,
					     __u64 now_ns)
{
	__u64 sum_ns = 0;

	for (__u32 i = 0; i < TRACER_SIBLINGS && i < core->nr_siblings; i++) {
		struct tracer_core *sibling =
			bpf_map_lookup_elem(&cores, &core->siblings[i]);

		if (sibling)
			sum_ns += smt_busy_ns(READ_ONCE(sibling->busy_clock),
					      now_ns);
	}
	return sum_ns;
}

/*
 * Charges the task that has been running (@route), and starts the clock for
 * the one that runs from now on (@next_route; @busy unless it is idle).
 */
__noinline int smt_settle(__u32 cpu_nr, __u64 now_ns, __u32 route,
			  __u32 next_route, bool busy)
{
	struct tracer_core *core = bpf_map_lookup_elem(&cores, &cpu_nr);
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u64 start_ns, busy_ns, ns;
	struct tracer_row *row;

	if (!core || !cpu)
		return 0;
	smt_publish(core, busy, now_ns);
	start_ns = cpu->smt_start_ns;
	cpu->smt_start_ns = next_route ? now_ns : 0;
	if (!route && !next_route)
		return 0;
	busy_ns = smt_siblings_ns(core, now_ns);
	ns = smaller(elapsed(cpu->smt_base_ns, busy_ns),
		     elapsed(start_ns, now_ns));
	cpu->smt_base_ns = busy_ns;
	row = route && start_ns && ns ? route_row(route, cpu_nr) : NULL;
	if (row)
		record(row, route, TRACER_SMT, ns);
	return 0;
}

/* From an interrupt on top of @task, which is not the idle task. */
static __always_inline void smt_tick(struct cpu_state *cpu, __u32 cpu_nr,
				     struct task_struct *task, __u32 route)
{
	__u64 now_ns = task->se.cfs_rq->rq->clock;

	if (now_ns - cpu->smt_start_ns >= SMT_SETTLE_NS)
		smt_settle(cpu_nr, now_ns, route, route, true);
}

#endif
