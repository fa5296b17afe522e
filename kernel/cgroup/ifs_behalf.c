// SPDX-License-Identifier: GPL-2.0-only
/*
 * For whom the kernel works, in the network's softirq and in kworkers
 *
 * A run of the softirq goes to the owner of one of its packets, drawn evenly. A
 * packet is its sender's if that sent it from this CPU; else its socket's; else
 * its sender's after all. One that is forwarded, or comes from outside to a
 * closed port, has no owner. A run with no packet only sends on those that were
 * steered to other CPUs, and goes to their sender. A work item belongs to
 * whoever queued it.
 *
 * Neither a packet nor an item has room for that, so it is kept in a table, by
 * address. Any CPU writes any entry, without a lock. After a collision or a
 * race, an errand has no owner or another's: the entries hold keys, and
 * pointers that are only compared, so they are safe to get wrong. The votes are
 * private to their CPU's softirq work.
 */
#include <linux/slab.h>
#include <net/sock.h>

#include "ifs_blame.h"
#include "ifs_watch.h"

#define IFS_ERRAND_BITS 13
#define IFS_NOT_LOCAL (-1)

/* A packet has the @dev that is to receive it, and the @cpu that sent it. */
struct ifs_errand {
	const void *address;
	const struct net_device *dev;
	u64 key;
	int cpu;
};

/* One of @count cgroups, drawn evenly. */
struct ifs_vote {
	u64 key;
	unsigned int count;
};

/**
 * struct ifs_packets - what the running softirq has received
 * @count: how many packets
 * @latest: the last of them
 * @sender: its sender's key, if it came from this host
 * @is_local: it was sent from this CPU
 * @local: the senders of such packets
 * @receivers: the sockets of the others
 * @senders: and their senders
 */
struct ifs_packets {
	unsigned int count;
	const struct sk_buff *latest;
	u64 sender;
	bool is_local;
	struct ifs_vote local;
	struct ifs_vote receivers;
	struct ifs_vote senders;
};

static DEFINE_PER_CPU(struct ifs_packets, ifs_packets);
/* The last packet that was found in the table. */
static DEFINE_PER_CPU(struct ifs_errand, ifs_precedent);
/* Of a packet, since the last run of NET_RX. */
static DEFINE_PER_CPU(u64, ifs_last_sender);
static DEFINE_PER_CPU(u64, ifs_draws);

/* Allocated when first wanted and never freed, so a late writer is safe. */
static struct ifs_errand *ifs_errands __read_mostly;

static struct ifs_errand *ifs_errand_slot(const void *address)
{
	struct ifs_errand *table = READ_ONCE(ifs_errands);

	return table ? &table[hash_ptr(address, IFS_ERRAND_BITS)] : NULL;
}

static void ifs_errand_put(const void *address, const struct net_device *dev,
			   u64 key, int cpu)
{
	struct ifs_errand *errand = ifs_errand_slot(address);

	if (!errand)
		return;
	WRITE_ONCE(errand->dev, dev);
	WRITE_ONCE(errand->key, key);
	WRITE_ONCE(errand->cpu, cpu);
	WRITE_ONCE(errand->address, address);
}

/*
 * The result has no @address if there was no such errand. The entry of a packet
 * that was dropped outlives it, so the device must match too.
 */
static struct ifs_errand ifs_errand_take(const void *address,
					 const struct net_device *dev)
{
	struct ifs_errand *errand = ifs_errand_slot(address);

	if (!errand || READ_ONCE(errand->address) != address ||
	    READ_ONCE(errand->dev) != dev)
		return (struct ifs_errand){};
	WRITE_ONCE(errand->address, NULL);
	return (struct ifs_errand){ address, dev, READ_ONCE(errand->key),
				    READ_ONCE(errand->cpu) };
}

static bool ifs_in_softirq(void)
{
	return interrupt_context_level() == 1;
}

/* The cgroup at whose request this CPU is running the caller, or 0. */
u64 ifs_asker(void)
{
	if (ifs_in_softirq())
		return __this_cpu_read(ifs_packets.sender);
	if (!in_task() || current->flags & PF_KTHREAD)
		return IFS_KEY_UNKNOWN;
	guard(rcu)();
	return ifs_cgroup_key(current);
}

static unsigned int ifs_pick(unsigned int count)
{
	return ifs_draw(__this_cpu_inc_return(ifs_draws), count);
}

static void ifs_vote(struct ifs_vote *vote, u64 key)
{
	if (!vote->count++ || (vote->key != key && !ifs_pick(vote->count)))
		vote->key = key;
}

/* A reply, or a packet that is passed on, is as local as what caused it. */
void __cgroup_ifs_packet_sent(const struct sk_buff *skb)
{
	bool relayed = ifs_in_softirq() &&
		       !__this_cpu_read(ifs_packets.is_local);
	u64 key = ifs_asker();

	this_cpu_write(ifs_last_sender, key);
	ifs_errand_put(skb, skb->dev, key,
		       relayed ? IFS_NOT_LOCAL : raw_smp_processor_id());
}

/* Threaded NAPI and busy polling are a task's own time. */
void __cgroup_ifs_packet_received(const struct sk_buff *skb)
{
	struct ifs_errand errand = ifs_errand_take(skb, skb->dev), *precedent;
	struct ifs_packets *packets;

	if (!ifs_in_softirq())
		return;
	packets = this_cpu_ptr(&ifs_packets);
	/* A bridge hands a packet in again. */
	if (!errand.address && packets->latest == skb)
		return;
	/*
	 * A long backlog overflows the table. Those found stand for those lost.
	 */
	precedent = this_cpu_ptr(&ifs_precedent);
	if (errand.address)
		*precedent = errand;
	else if (precedent->dev == skb->dev)
		errand = *precedent;
	/* One from outside was counted before it crossed a veth. */
	packets->count += !errand.address || errand.key || !packets->count;
	packets->latest = skb;
	packets->sender = errand.key;
	packets->is_local = errand.key && errand.cpu == smp_processor_id();
	if (errand.key)
		ifs_vote(packets->is_local ? &packets->local :
					     &packets->senders,
			 errand.key);
}

/* A socket stays in the cgroup that made it, and pins that. */
void __cgroup_ifs_packet_delivered(struct sock *sk)
{
#ifdef CONFIG_SOCK_CGROUP_DATA
	struct cgroup *cgrp = sock_cgroup_ptr(&sk->sk_cgrp_data);

	if (cgrp && ifs_in_softirq() && __this_cpu_read(ifs_packets.count) &&
	    !__this_cpu_read(ifs_packets.is_local))
		ifs_vote(this_cpu_ptr(&ifs_packets.receivers),
			 ifs_key(IFS_KIND_CGROUP, cgroup_id(cgrp)));
#endif
}

/* Softirqs begin: for the last sender, only if there are packets to hand over. */
void ifs_packets_begin(void)
{
#ifdef CONFIG_RPS
	if (__this_cpu_read(softnet_data.rps_ipi_list))
		return;
#endif
	__this_cpu_write(ifs_last_sender, IFS_KEY_UNKNOWN);
}

/* Ends a run of a softirq, and returns the cgroup that it was for, or 0. */
u64 ifs_packets_owner(unsigned int vec_nr)
{
	struct ifs_packets *packets = this_cpu_ptr(&ifs_packets);
	u64 key = IFS_KEY_UNKNOWN, sender = IFS_KEY_UNKNOWN;
	unsigned int drawn;

	if (vec_nr == NET_RX_SOFTIRQ) {
		sender = __this_cpu_read(ifs_last_sender);
		__this_cpu_write(ifs_last_sender, IFS_KEY_UNKNOWN);
	}
	if (!packets->count)
		return sender;
	drawn = ifs_pick(packets->count);
	if (drawn < packets->local.count)
		key = packets->local.key;
	else if (drawn < packets->local.count + packets->receivers.count)
		key = packets->receivers.key;
	else if (drawn < packets->local.count + packets->senders.count)
		key = packets->senders.key;
	*packets = (struct ifs_packets){};
	return key;
}

/*
 * What an item queues is inherited once, or a periodic job would belong to its
 * starter for ever. The via on the key tells that it was.
 */
void __cgroup_ifs_work_queued(const struct work_struct *work)
{
	u64 key = ifs_asker();

	if (in_task() && current->ifs.behalf && !current->ifs.inherited)
		key = current->ifs.behalf;
	ifs_errand_put(work, NULL, key, IFS_NOT_LOCAL);
}

/* From now on the caller, a kernel thread, works for @key; or with 0 for nobody. */
void ifs_work_for(u64 key)
{
	if (key == current->ifs.behalf)
		return;

	guard(irqsave)();
	/* With nobody armed no turns are kept, and the loan would never end. */
	if (current->ifs.behalf && ifs_blame_active())
		ifs_history_close_job(current->ifs.behalf);
	if (key)
		ifs_history_open_job();
	WRITE_ONCE(current->ifs.behalf, key);
}

/*
 * Requests that find the item pending are not seen, so its owner is inferred.
 */
void __cgroup_ifs_work_begin(const struct work_struct *work)
{
	u64 key = ifs_errand_take(work, NULL).key;

	if (!key || !in_task())
		return;

	current->ifs.inherited = key & IFS_VIA_MASK;
	ifs_work_for((key & ~IFS_VIA_MASK) | IFS_VIA_KWORKER | IFS_INFERRED);
}

void __cgroup_ifs_work_end(void)
{
	if (in_task())
		ifs_work_for(0);
}

int ifs_behalf_alloc(void)
{
	struct ifs_errand *table;

	if (ifs_errands)
		return 0;
	table = kvcalloc(BIT(IFS_ERRAND_BITS), sizeof(*table), GFP_KERNEL);
	/* Pairs with the dependent loads through ifs_errand_slot(). */
	smp_store_release(&ifs_errands, table);
	return table ? 0 : -ENOMEM;
}
