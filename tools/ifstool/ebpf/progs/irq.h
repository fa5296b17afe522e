/* SPDX-License-Identifier: GPL-2.0-only */
/* hardirq and softirq on top of a watched task. Others cost no clock read. */
#ifndef EBPF_PROGS_IRQ_H
#define EBPF_PROGS_IRQ_H

#include "ebpf/progs/blame.h"
#include "ebpf/progs/smt.h"

/* A handler inside another is part of it, but is the better one to name. */
static __always_inline void hardirq_enter(__u64 who, __u64 action)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 route = task_route(task), cpu_nr;
	struct cpu_state *cpu;

	if (!route && !(use_smt && task->pid))
		return;
	cpu_nr = bpf_get_smp_processor_id();
	cpu = cpu_state(cpu_nr);
	if (!cpu)
		return;
	if (use_smt)
		smt_tick(cpu, cpu_nr, task, route);
	if (!route)
		return;
	cpu->irq_who = who;
	cpu->irq_action = action;
	if (cpu->irq_depth++)
		return;
	cpu->irq_route = route;
	cpu->irq_start_ns = bpf_ktime_get_ns();
}

SEC("raw_tp/irq_handler_entry")
int ifs_irq_entry(struct bpf_raw_tracepoint_args *ctx)
{
	hardirq_enter(WHO(TRACER_IRQ, (__u32)ctx->args[0]), ctx->args[1]);
	return 0;
}

/* The timer and IPIs of x86 bypass irq_handler_entry: each has its own. */
SEC("raw_tp")
int ifs_vector_entry(struct bpf_raw_tracepoint_args *ctx)
{
	hardirq_enter(WHO(TRACER_VECTOR, (__u32)ctx->args[0]), 0);
	return 0;
}

/* Ends both kinds. */
SEC("raw_tp")
int ifs_irq_exit(void *ctx)
{
	__u32 cpu_nr = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(cpu_nr);
	struct irqaction *action;
	__u64 ns;

	if (!cpu || !cpu->irq_depth || --cpu->irq_depth)
		return 0;
	ns = bpf_ktime_get_ns() - cpu->irq_start_ns;
	cpu->hardirq_ns += ns;
	action = (struct irqaction *)cpu->irq_action;
	if (record_blamed(cpu->irq_route, cpu_nr, TRACER_HARDIRQ, ns,
			  cpu->irq_who) &&
	    action)
		name_note(cpu->irq_who, (__u64)BPF_CORE_READ(action, name), 0);
	return 0;
}

/* Softirqs are ksoftirqd's job. Those who wait for it see rundelay. */
static __always_inline bool is_ksoftirqd(struct task_struct *task)
{
	static const char name[] = "ksoftirqd/";

	if (!(task->flags & PF_KTHREAD))
		return false;
#pragma unroll
	for (unsigned int i = 0; i < sizeof(name) - 1; i++)
		if (task->comm[i] != name[i])
			return false;
	return true;
}

SEC("raw_tp/softirq_entry")
int ifs_softirq_entry(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 route = task_route(task);
	struct cpu_state *cpu;

	if (!route || is_ksoftirqd(task))
		return 0;
	cpu = cpu_state(bpf_get_smp_processor_id());
	if (!cpu)
		return 0;
	cpu->softirq_route = route;
	cpu->softirq_base_ns = cpu->hardirq_ns;
	cpu->softirq_start_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp/softirq_exit")
int ifs_softirq_exit(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 cpu_nr = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u64 ns;

	if (!cpu || !cpu->softirq_start_ns)
		return 0;
	ns = bpf_ktime_get_ns() - cpu->softirq_start_ns;
	ns = elapsed(cpu->hardirq_ns - cpu->softirq_base_ns, ns);
	cpu->softirq_start_ns = 0;
	cpu->softirq_ns += ns;
	record_blamed(cpu->softirq_route, cpu_nr, TRACER_SOFTIRQ, ns,
		      WHO(TRACER_SOFTIRQ_VECTOR, (__u32)ctx->args[0]));
	return 0;
}

#endif
