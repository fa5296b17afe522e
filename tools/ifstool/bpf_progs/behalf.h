/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For whom the kernel works, in the NET_RX softirq and in kworkers.
 *
 * A run of the softirq goes to the owner of one of its packets, drawn evenly. A
 * packet is its sender's if that sent it from this CPU; else its socket's; else
 * its sender's after all. One that is forwarded, or comes from outside to a
 * closed port, has no owner. A run with no packet only sends on those that were
 * steered to other CPUs, and goes to their sender.
 */
#ifndef BPF_PROGS_BEHALF_H
#define BPF_PROGS_BEHALF_H

#include "bpf_progs/history.h"

/* Who queued a packet or a work item, by its address. Collisions lose one. */
#define ERRANDS_SHIFT 13

ARRAY(struct errand, 1 << ERRANDS_SHIFT) errands SEC(".maps");

static __always_inline struct errand *errand_slot(__u64 address)
{
	__u32 slot = hash_bits(address, ERRANDS_SHIFT);

	return bpf_map_lookup_elem(&errands, &slot);
}

/* Returns whether the one who is counted now is to be the choice. */
static __always_inline bool vote_wins(struct vote *vote)
{
	return !vote->count++ || !random_part(vote->count);
}

static __always_inline bool in_net_rx(const struct cpu_state *cpu)
{
	return cpu->softirq_start_ns && cpu->net.running;
}

/* The cgroup at whose request this CPU is running the caller, or 0. */
static __always_inline __u64 asker(struct cpu_state *cpu)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (cpu->irq_depth)
		return 0;
	if (cpu->softirq_start_ns)
		return cpu->net.running ? cpu->net.packet_sender : 0;
	return task->flags & PF_KTHREAD ? 0 :
					  WHO(TRACER_CGROUP, cgroup_id(task));
}

static __always_inline __u64 device_of(__u64 packet)
{
	struct sk_buff *skb = (struct sk_buff *)packet;

	return (__u64)BPF_CORE_READ(skb, dev);
}

SEC("raw_tp/netif_rx")
int ifs_packet_sent(struct bpf_raw_tracepoint_args *ctx)
{
	struct errand *errand = errand_slot(ctx->args[0]);
	__u32 cpu_nr = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(cpu_nr);

	if (!cpu || !errand)
		return 0;
	/* A reply, or a packet passed on, is as local as what caused it. */
	*errand = (struct errand){
		ctx->args[0], asker(cpu), device_of(ctx->args[0]),
		in_net_rx(cpu) && !cpu->net.packet_is_local ? ~0U : cpu_nr
	};
	cpu->last_sender = errand->who;
	return 0;
}

SEC("raw_tp/netif_receive_skb")
int ifs_packet(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 cpu_nr = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(cpu_nr);
	struct errand *errand = errand_slot(ctx->args[0]);
	struct net_run *net;
	struct vote *vote;
	__u64 device;
	bool queued;

	if (!cpu || !errand || !in_net_rx(cpu))
		return 0;
	net = &cpu->net;
	/* The entry of a packet that was dropped may outlive it. */
	device = device_of(ctx->args[0]);
	queued = errand->address == ctx->args[0] && errand->device == device;
	/* A bridge hands a packet in again. */
	if (!queued && net->packet == ctx->args[0])
		return 0;
	net->packet = ctx->args[0];
	if (queued) {
		cpu->precedent = *errand;
		errand->address = 0;
	}
	/*
	 * A long backlog overflows the table. Those found stand for those lost.
	 */
	errand = &cpu->precedent;
	queued = errand->device == device;
	net->packet_sender = queued ? errand->who : 0;
	net->packet_is_local = net->packet_sender && errand->cpu == cpu_nr;
	/* One from outside was counted before it crossed a veth. */
	net->packets += !queued || net->packet_sender || errand->cpu != ~0U;
	vote = net->packet_is_local ? &net->local : &net->sender;
	if (net->packet_sender && vote_wins(vote))
		vote->who = net->packet_sender;
	return 0;
}

/* Where to put the receiver of the latest packet, if it is to be the choice. */
static __always_inline struct vote *receiver_vote(void)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	if (!cpu || !in_net_rx(cpu) || cpu->net.packet_is_local ||
	    cpu->irq_depth)
		return NULL;
	return vote_wins(&cpu->net.receiver) ? &cpu->net.receiver : NULL;
}

/* A socket stays in the cgroup that made it. */
static __always_inline int note_socket(struct sock *sock)
{
	struct vote *vote;

	if (!bpf_core_field_exists(sock->sk_cgrp_data))
		return 0;
	vote = receiver_vote();
	if (vote)
		vote->who =
			WHO(TRACER_CGROUP,
			    BPF_CORE_READ(sock, sk_cgrp_data.cgroup, kn, id));
	return 0;
}

SEC("raw_tp/tcp_probe")
int ifs_tcp(struct bpf_raw_tracepoint_args *ctx)
{
	return note_socket((struct sock *)ctx->args[0]);
}

SEC("raw_tp/sk_data_ready")
int ifs_datagram(struct bpf_raw_tracepoint_args *ctx)
{
	struct sock *sock = (struct sock *)ctx->args[0];
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	/* Spares a local packet the call of a helper. */
	if (!cpu || cpu->net.packet_is_local ||
	    BPF_CORE_READ(sock, sk_protocol) == IPPROTO_TCP)
		return 0;
	return note_socket(sock);
}

SEC("raw_tp/udp_fail_queue_rcv_skb")
int ifs_udp_full(struct bpf_raw_tracepoint_args *ctx)
{
	return note_socket((struct sock *)ctx->args[1]);
}

/* Ends a run of the softirq, and returns the cgroup that it was for, or 0. */
static __always_inline __u64 net_run_owner(struct cpu_state *cpu)
{
	struct net_run *net = &cpu->net;
	__u64 drawn = net->packets > 1 ? random_part(net->packets) : 0;
	__u64 sender = cpu->last_sender;

	net->running = false;
	cpu->last_sender = 0;
	if (!net->packet)
		return sender;
	if (drawn < net->local.count)
		return net->local.who;
	drawn -= net->local.count;
	if (drawn < net->receiver.count)
		return WHO_ID(net->receiver.who) ? net->receiver.who : 0;
	return drawn < net->sender.count ? net->sender.who : 0;
}

/* From now on the caller, a kernel thread, works for @who; or with 0 for nobody. */
static __always_inline void work_for(__u64 who)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	__u32 pid = bpf_get_current_pid_tgid();
	struct task_state *state = task_state(pid, who);

	if (cpu)
		ring_add(cpu, kthread_who(pid), bpf_ktime_get_ns());
	if (state)
		state->behalf = who;
}

/*
 * Work that work queues is inherited once, or a periodic job would be for ever.
 */
SEC("raw_tp/workqueue_queue_work")
int ifs_work_queued(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct errand *errand = errand_slot(ctx->args[2]);
	struct task_state *state;
	__u64 who;

	if (!cpu || !errand)
		return 0;
	who = asker(cpu);
	state = task->flags & PF_KTHREAD && task->pid && !cpu->irq_depth &&
				!cpu->softirq_start_ns ?
			task_state(task->pid, false) :
			NULL;
	if (state && state->behalf && !(state->behalf & BEHALF_INHERITED))
		who = state->behalf | BEHALF_INHERITED;
	*errand = (struct errand){ .address = ctx->args[2], .who = who };
	return 0;
}

/*
 * Requests that find the item pending are not seen, so its owner is inferred.
 */
SEC("raw_tp/workqueue_execute_start")
int ifs_work_start(struct bpf_raw_tracepoint_args *ctx)
{
	struct errand *errand = errand_slot(ctx->args[0]);
	struct task_state *state;

	if (!errand || errand->address != ctx->args[0] || !errand->who)
		return 0;
	errand->address = 0;
	state = task_state(bpf_get_current_pid_tgid(), true);
	if (state)
		state->behalf = WHO_BY(errand->who, WHO_KWORKER) | WHO_INFERRED;
	return 0;
}

SEC("raw_tp/workqueue_execute_end")
int ifs_work_end(void *ctx)
{
	work_for(0);
	return 0;
}

#endif
