/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * hardirq and softirq on top of a watched task. On top of others they are timed
 * only for blame, since a victim may be waiting behind them.
 */
#ifndef BPF_PROGS_IRQ_H
#define BPF_PROGS_IRQ_H

#include "bpf_progs/behalf.h"
#include "bpf_progs/smt.h"

/* On an idle CPU, a shorter interrupt is a part of waking it. */
#define WAKING_IRQ_NS 50000

/* A handler inside another is part of it, but is the better one to name. */
static __always_inline void hardirq_enter(__u64 who, __u64 action)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 route = task_route(task), cpu_nr;
	struct cpu_state *cpu;

	if (!route && !blame_armed && !(use_smt && task->pid))
		return;
	cpu_nr = bpf_get_smp_processor_id();
	cpu = cpu_state(cpu_nr);
	if (!cpu)
		return;
	if (use_smt && task->pid)
		smt_tick(cpu, cpu_nr, task, route);
	if (!route && !blame_armed)
		return;
	cpu->irq_who = who;
	cpu->irq_action = action;
	/* The next run of NET_RX may be this device's. */
	if (action)
		cpu->last_sender = 0;
	if (cpu->irq_depth++)
		return;
	cpu->irq_route = route ? route | BACKGROUND(task, READ_DIRECT) : 0;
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
	bool idle = !(__u32)bpf_get_current_pid_tgid();
	struct irqaction *action;
	__u64 now_ns, ns, who;

	if (!cpu)
		return 0;
	cpu->completing = 0;
	if (!cpu->irq_depth || --cpu->irq_depth)
		return 0;
	now_ns = bpf_ktime_get_ns();
	ns = now_ns - cpu->irq_start_ns;
	who = cpu->irq_who;
	action = (struct irqaction *)cpu->irq_action;
	cpu->hardirq_ns += ns;
	if (cpu->irq_route)
		record_blamed(cpu->irq_route, cpu_nr, TRACER_HARDIRQ, ns, who);
	if (!blame_armed ||
	    (idle && (ns < WAKING_IRQ_NS || cpu->softirq_start_ns)))
		return 0;
	ring_interrupt(cpu_nr, who, ns, now_ns, idle);
	/* A line's name is noted once a round, which changes the salt. */
	if (action &&
	    cpu->irq_noted[who % IRQ_NOTES] != (route_salt ^ (__u32)who)) {
		cpu->irq_noted[who % IRQ_NOTES] = route_salt ^ (__u32)who;
		name_note(who, (__u64)BPF_CORE_READ(action, name), 0);
	}
	return 0;
}

/* Softirqs are ksoftirqd's job. Those who wait for it see rundelay. */
#define is_ksoftirqd(task) IS_KTHREAD_CALLED(task, "ksoftirqd/")

SEC("raw_tp/softirq_entry")
int ifs_softirq_entry(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 route = is_ksoftirqd(task) ? 0 : task_route(task);
	struct cpu_state *cpu;

	if (!route && !blame_armed)
		return 0;
	cpu = cpu_state(bpf_get_smp_processor_id());
	if (!cpu)
		return 0;
	if (blame_armed && (__u32)ctx->args[0] == NET_RX_SOFTIRQ)
		cpu->net = (struct net_run){ .running = true };
	cpu->softirq_route = route ? route | BACKGROUND(task, READ_DIRECT) : 0;
	cpu->softirq_base_ns = cpu->hardirq_ns;
	cpu->softirq_start_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp/softirq_exit")
int ifs_softirq_exit(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 who = WHO(TRACER_SOFTIRQ_VECTOR, (__u32)ctx->args[0]);
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 cpu_nr = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(cpu_nr);
	__u64 now_ns, ns, owner = 0;

	if (!cpu)
		return 0;
	cpu->completing = 0;
	if (!cpu->softirq_start_ns)
		return 0;
	now_ns = bpf_ktime_get_ns();
	ns = elapsed(cpu->hardirq_ns - cpu->softirq_base_ns,
		     now_ns - cpu->softirq_start_ns);
	cpu->softirq_start_ns = 0;
	cpu->softirq_ns += ns;
	if (blame_armed && cpu->net.running)
		owner = net_run_owner(cpu);
	if (cpu->softirq_route)
		record_blamed(cpu->softirq_route, cpu_nr, TRACER_SOFTIRQ, ns,
			      owner ? owner | WHO_NET_RX : who);
	if (!blame_armed)
		return 0;
	if (is_ksoftirqd(task))
		who = (owner ?: who) | WHO_KSOFTIRQD;
	else if (owner && task->pid && WHO_ID(owner) == cgroup_id(task))
		return 0;
	else if (owner)
		who = owner | WHO_NET_RX;
	return ring_interrupt(cpu_nr, who, ns, now_ns, !task->pid);
}

#endif
