// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time spent waiting for memory and for disks: memstall and iowait
 *
 * A memstall is what lies between two hooks, of which the outermost pair wins.
 * It may run, sleep and wait for a CPU, and is paid for piece by piece: on a CPU
 * by ifs_task_clock(), less its spins, and asleep up to the wake-up. So it holds
 * no time that is stolen.
 *
 * iowait is one uninterruptible sleep outside a memstall, for I/O or in a
 * journal. io_uring claims to wait for I/O whatever it waits for, and AIO never
 * does. So any other sleep counts only if it is a disk's completion that ends it,
 * and from when that request was made; or whole, if a limit was holding the
 * task's own I/O when it began. It has no instalments.
 *
 * Kernel threads have neither. They wait for those whom they work for.
 *
 * Locking
 *
 * While the task is on a CPU, its state is its own, with interrupts off where
 * the scheduler's hooks could come between. While it sleeps, the state passes to
 * whoever holds the lock of the list that it is on, and then to the enqueue,
 * which takes it off that list. ifs_lock.c describes the lists.
 */
#include "ifs_resource.h"

/* A slow disk may serve nobody between two instalments, and still be busy. */
#define IFS_PATIENCE_NS NSEC_PER_SEC

/* By CPU alone: one for each cgroup as well would cost more than the totals. */
static DEFINE_PER_CPU(struct ifs_stride, ifs_resource_stride);

static void ifs_start_event(struct ifs_resource *res, u64 now)
{
	res->ns = 0;
	res->blamed_ns = 0;
	res->blamed_at = now;
}

/* Splits @ns among those whom the disk served. False if that is better put off. */
static bool ifs_blame_disk(struct ifs_shares *shares, u64 ns, bool ended)
{
	struct ifs_resource *res = &shares->victim->ifs.resource;
	struct ifs_usage_query served = {
		.id = ifs_usage_id(IFS_USAGE_DISK, res->disk),
		.from = res->blamed_at,
		.enough = U64_MAX,
	};
	u64 total, device_ns;

	if (res->sleep.owner || !res->disk) {
		ifs_shares_add(shares, res->sleep.owner, ns);
		return true;
	}

	total = ifs_usage_total(&served);
	if (!total && !ended && res->ns - res->blamed_ns < IFS_PATIENCE_NS)
		return false;

	device_ns = total ? ns / IFS_NAMING_PART : ns;
	ifs_shares_add(shares, ifs_key(IFS_KIND_DEVICE, res->disk), device_ns);
	ifs_usage_share(&served, total, ns - device_ns, shares);
	return true;
}

static noinline bool ifs_blame_sample(struct task_struct *p,
				      enum ifs_category cat, u64 ns,
				      bool sampled, bool ended)
{
	struct ifs_shares shares = { p, p->ifs.resource.payer,
				     ifs_table_slot(cat), sampled };

	if (cat == IFS_MEMSTALL)
		ifs_blame_memory(&shares, ns);
	else if (!ifs_blame_disk(&shares, ns, ended))
		return false;
	ifs_shares_emit(&shares);
	return true;
}

/* Follows a payment, with interrupts still off, which keeps the payer alive. */
static __always_inline void ifs_blame_event(struct task_struct *p,
					    enum ifs_category cat, u64 now,
					    bool ended)
{
	struct ifs_resource *res = &p->ifs.resource;
	u64 ns = res->ns - res->blamed_ns;
	bool sampled;

	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) && res->payer) {
		/* What came before a table was armed is not for it to explain. */
		ns = min(ns,
			 ifs_elapsed(READ_ONCE(res->payer->blamed_since), now));
		sampled = ns < IFS_QUANTUM_NS;
		if (sampled)
			ns = ifs_advance(this_cpu_ptr(&ifs_resource_stride),
					 ns);
		if (ns && !ifs_blame_sample(p, cat, ns, sampled, ended))
			return;
	}
	res->blamed_ns = res->ns;
	res->blamed_at = now;
}

static __always_inline void
ifs_pay_piece(struct task_struct *p, enum ifs_category cat, u64 ns, bool ended)
{
	struct ifs_resource *res = &p->ifs.resource;
	struct ifs_group *group = ifs_task_group(p);

	/* Its table is not for what another group paid, or it did before arming. */
	if (res->payer != group)
		res->blamed_ns = res->ns;
	res->payer = ifs_group_blamed(group) ? group : NULL;
	res->ns += ns;
	ifs_pay(p, group, cat, ns, res->ns, ended);
}

static void ifs_pay_running(struct task_struct *p, bool ended)
{
	u64 ns = ifs_elapsed(p->ifs.resource.running, ifs_task_clock());

	p->ifs.resource.running += ns;
	ifs_pay_piece(p, IFS_MEMSTALL, ns, ended);
}

static __always_inline void
ifs_pay_sleep(struct task_struct *p, enum ifs_category cat, u64 now, bool ended)
{
	struct ifs_stall *sleep = &p->ifs.resource.sleep;
	u64 ns = ifs_elapsed(sleep->paid, now);

	WRITE_ONCE(sleep->paid, sleep->paid + ns);
	ifs_pay_piece(p, cat, ns, ended);
}

bool __cgroup_ifs_memstall_begin(enum ifs_memstall reason,
				 struct mem_cgroup *memcg)
{
	struct ifs_resource *res = &current->ifs.resource;

	if (current->flags & PF_KTHREAD || res->flags & IFS_IN_MEMSTALL)
		return false;

	guard(irqsave)();
	ifs_start_event(res, local_clock());
	res->reason = reason;
	res->memcg = memcg;
	res->running = ifs_task_clock();
	res->flags |= IFS_IN_MEMSTALL;
	return true;
}

void __cgroup_ifs_memstall_end(void)
{
	guard(irqsave)();
	ifs_pay_running(current, true);
	ifs_blame_event(current, IFS_MEMSTALL, local_clock(), true);
	current->ifs.resource.flags &= ~IFS_IN_MEMSTALL;
}

/* No sweep reaches a stall that keeps its CPU, so a hardirq pays as it ends. */
void __ifs_resource_interrupted(void)
{
	struct ifs_resource *res = &current->ifs.resource;
	u64 now = local_clock();

	/* The task's clock has yet to hear of a softirq or a spin in progress. */
	if (in_serving_softirq() || data_race(current->ifs.spinning) ||
	    ifs_elapsed(res->blamed_at, now) < IFS_SETTLE_NS)
		return;
	ifs_pay_running(current, false);
	ifs_blame_event(current, IFS_MEMSTALL, now, false);
}

/* @p is the current task, and is being switched out. */
void __ifs_resource_leave_cpu(struct ifs_stalls *stalls, struct task_struct *p,
			      bool asleep, u64 now)
{
	struct ifs_resource *res = &p->ifs.resource;
	bool memstall = ifs_resource_flags(p) & IFS_IN_MEMSTALL, certain;

	if (memstall)
		ifs_pay_running(p, false);
	/* After an oops, a stall has no end. */
	if (!asleep || p->flags & PF_KTHREAD ||
	    READ_ONCE(p->__state) == TASK_DEAD)
		return;

	/* The state itself may already be the waker's. */
	certain = memstall ||
		  (p->sched_contributes_to_load &&
		   (ifs_in_iowait(p) || res->flags & IFS_IN_JOURNAL));
	if (!memstall) {
		u64 limit = IFS_KEY_UNKNOWN;

		if (res->flags & IFS_HELD || (certain && ifs_blame_active()))
			limit = ifs_io_limit(p);
		/* A bio that it waits for like this is done when it wakes. */
		if (!limit || certain)
			res->flags &= ~IFS_HELD;
		if (!limit && !certain)
			return;
		ifs_start_event(res, now);
		res->sleep.owner = limit;
	} else {
		res->flags &= ~IFS_HELD;
	}
	res->sleep.start = now ?: 1;
	res->sleep.cat = memstall ? IFS_MEMSTALL : IFS_IOWAIT;
	WRITE_ONCE(res->sleep.paid, now);
	if (certain)
		ifs_stall_list(stalls, &res->sleep);
}

/* Pays an instalment, under the lock of the list that @p is on. */
void ifs_resource_pay(struct task_struct *p, u64 now)
{
	struct ifs_stall *sleep = &p->ifs.resource.sleep;

	if (sleep->cat == IFS_MEMSTALL) {
		ifs_pay_sleep(p, IFS_MEMSTALL, now, false);
		ifs_blame_event(p, IFS_MEMSTALL, now, false);
		return;
	}
	if (ifs_blame_active())
		sleep->owner = ifs_io_limit(p);
	ifs_pay_sleep(p, IFS_IOWAIT, now, false);
	ifs_blame_event(p, IFS_IOWAIT, now, false);
}

/* A thread that reaps the requests of others was idle before this one was @made. */
static void ifs_start_in_hindsight(struct task_struct *p, u64 made)
{
	struct ifs_resource *res = &p->ifs.resource;
	u64 age = ifs_elapsed(made, ktime_get_mono_fast_ns());
	u64 from = max(p->ifs.since, ifs_elapsed(age, local_clock()));

	ifs_start_event(res, from);
	res->sleep.owner = IFS_KEY_UNKNOWN;
	WRITE_ONCE(res->sleep.paid, from);
}

/* @served is the request whose end woke @p, if one did. */
u64 __ifs_resource_wake(struct task_struct *p, struct ifs_served served,
			u64 now)
{
	struct ifs_resource *res = &p->ifs.resource;
	bool begun = res->sleep.start, certain = res->sleep.listed;

	ifs_stall_unlist(&res->sleep);
	res->sleep.start = 0;
	/* A sweep may have paid for the time that a remote wake-up took to arrive. */
	if (certain)
		now = max(now, res->sleep.paid);
	if (certain && res->sleep.cat == IFS_MEMSTALL) {
		ifs_pay_sleep(p, IFS_MEMSTALL, now, false);
		return now;
	}
	/* A completion may also release a lock, whose wait has its own category. */
	if (!certain && (!served.disk || !served.made ||
			 p->flags & PF_KTHREAD || p->ifs.stall.start))
		return now;

	if (!begun)
		ifs_start_in_hindsight(p, served.made);
	res->disk = served.disk ?: res->disk;
	ifs_pay_sleep(p, IFS_IOWAIT, now, true);
	ifs_blame_event(p, IFS_IOWAIT, now, true);
	return now;
}
