// SPDX-License-Identifier: GPL-2.0-only
/* The whole host's softirq time by vector, less the hardirqs within it. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bpf_progs/shared.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct softirq_cpu);
} cpus SEC(".maps");

static __always_inline struct softirq_cpu *this_cpu(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&cpus, &only);
}

SEC("raw_tp")
int ifs_host_soft_in(void *ctx)
{
	struct softirq_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	cpu->irq_ns = 0;
	cpu->irq_depth = 0;
	cpu->start_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp")
int ifs_host_soft_out(struct bpf_raw_tracepoint_args *ctx)
{
	struct softirq_cpu *cpu = this_cpu();
	__u64 vector = ctx->args[0];
	__s64 ns;

	if (!cpu || !cpu->start_ns)
		return 0;
	ns = bpf_ktime_get_ns() - cpu->start_ns;
	cpu->start_ns = 0;
	ns -= cpu->irq_ns;
	if (ns > 0 && vector < TRACER_SOFTIRQS)
		cpu->total_ns[vector] += ns;
	return 0;
}

SEC("raw_tp")
int ifs_host_irq_in(void *ctx)
{
	struct softirq_cpu *cpu = this_cpu();

	if (cpu && cpu->start_ns && !cpu->irq_depth++)
		cpu->irq_start_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp")
int ifs_host_irq_out(void *ctx)
{
	struct softirq_cpu *cpu = this_cpu();

	if (cpu && cpu->irq_depth && !--cpu->irq_depth)
		cpu->irq_ns += bpf_ktime_get_ns() - cpu->irq_start_ns;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
