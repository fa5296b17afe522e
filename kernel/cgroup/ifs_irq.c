// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time taken by interrupts
 *
 * The clock is the raw sched_clock(). Every interval here stays on one CPU,
 * and local_clock() would cut a long one short at a tick when the TSC is
 * unstable. IRQ time accounting is not used, because it may be off.
 *
 * All state is private to its CPU, and hardirqs are the only concurrency. They
 * write the hard_* fields, and softirq work reads @hard_ns with interrupts off,
 * together with the clock. The other fields belong to softirq work, which does
 * not nest and stays on its CPU. The spin hooks read both sums, with interrupts
 * off. A hardirq within a hardirq is part of the outer one.
 *
 * The idle task and ksoftirqd are no victims of these, but a victim may be
 * waiting behind them. So while culprits are wanted, their work is timed too.
 *
 * Each exit hook makes the same test as its entry hook, and current cannot
 * change in between, so the two always come in pairs.
 */
#include <linux/interrupt.h>
#include <linux/sched/clock.h>

#include "ifs_blame.h"

/**
 * struct ifs_irq - interrupts on top of tasks on one CPU; times are in ns
 * @hard_ns: all hardirq time so far
 * @soft_ns: all softirq time so far
 * @hard_start: when the outermost hardirq began; 0 if it is not being timed
 * @hard_key: the source that it is serving
 * @hard_blamed: how much of it went to sources before that one
 * @soft_start: when softirq work began, by ifs_softirq_clock()
 * @blaming: that work is being timed by vector
 * @in_thread: and is that of ksoftirqd
 * @vec_start: when the current vector began, by the same clock
 */
struct ifs_irq {
	u64 hard_ns;
	u64 soft_ns;
	u64 hard_start;
	u64 hard_key;
	u64 hard_blamed;
	u64 soft_start;
	bool blaming;
	bool in_thread;
	u64 vec_start;
};

static DEFINE_PER_CPU_ALIGNED(struct ifs_irq, ifs_irq);

/* On an idle CPU, a shorter interrupt is a part of waking it. */
#define IFS_WAKING_NS (50 * NSEC_PER_USEC)

/* Stands still during hardirqs. Needs interrupts off. */
static notrace u64 ifs_softirq_clock(void)
{
	return sched_clock_noinstr() - raw_cpu_read(ifs_irq.hard_ns);
}

/* Stands still during hardirqs and softirqs. Needs interrupts off. */
notrace u64 ifs_task_clock(void)
{
	return ifs_softirq_clock() - raw_cpu_read(ifs_irq.soft_ns);
}

void __cgroup_ifs_hardirq_enter(void)
{
	if (hardirq_count() != HARDIRQ_OFFSET)
		return;
	if (ifs_task_is_idle(current) && !ifs_blame_active()) {
		__this_cpu_write(ifs_irq.hard_start, 0);
		return;
	}
	__this_cpu_write(ifs_irq.hard_start, sched_clock_noinstr());
	__this_cpu_write(ifs_irq.hard_blamed, 0);
	__cgroup_ifs_note_vector(IFS_VECTOR_OTHER);
}

/*
 * Gives the current source what is left of the hardirq's first @ns, as taken from
 * those who wait for this CPU and from @group, which is NULL for the idle task.
 */
static __always_inline void ifs_blame_hardirq(struct ifs_group *group, u64 ns)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);
	u64 part = ifs_elapsed(irq->hard_blamed, ns);

	irq->hard_blamed = ns;
	if (group || ns >= IFS_WAKING_NS)
		ifs_history_lend(irq->hard_key, part);
	if (group && ifs_group_blamed(group))
		ifs_blame(current, group, IFS_HARDIRQ, irq->hard_key, part);
}

void __cgroup_ifs_note_irq(unsigned int irq)
{
	u64 start = raw_cpu_read(ifs_irq.hard_start);

	/*
	 * A GIC serves all that is pending in one entry, the tick included. So
	 * do x86's posted MSIs, within a second irq_enter().
	 */
	if (ifs_blame_active() && start && in_hardirq() && !in_nmi() &&
	    ifs_key_kind(__this_cpu_read(ifs_irq.hard_key)) == IFS_KIND_IRQ)
		ifs_blame_hardirq(ifs_task_is_idle(current) ?
					  NULL :
					  ifs_task_group(current),
				  ifs_elapsed(start, sched_clock_noinstr()));
	raw_cpu_write(ifs_irq.hard_key, ifs_key(IFS_KIND_IRQ, irq));
}

void __cgroup_ifs_note_vector(enum ifs_vector vector)
{
	raw_cpu_write(ifs_irq.hard_key, ifs_key(IFS_KIND_VECTOR, vector));
}

void __cgroup_ifs_hardirq_exit(void)
{
	u64 start = __this_cpu_read(ifs_irq.hard_start), ns;
	bool idle = ifs_task_is_idle(current);
	struct ifs_group *group;

	if (hardirq_count() != HARDIRQ_OFFSET || (idle && !start))
		return;
	ns = ifs_elapsed(start, sched_clock_noinstr());
	__this_cpu_add(ifs_irq.hard_ns, ns);
	group = idle ? NULL : ifs_task_group(current);
	if (!idle)
		ifs_record(current, group, IFS_HARDIRQ, ns);
	if (ifs_blame_active())
		ifs_blame_hardirq(group, ns);
	if (!idle)
		ifs_resource_interrupted();
}

/* ksoftirqd interrupts nobody: the tasks behind it count rundelay. */
static bool ifs_softirq_counts(bool ksoftirqd)
{
	return !ksoftirqd && !ifs_task_is_idle(current);
}

void __cgroup_ifs_softirq_enter(bool ksoftirqd)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);

	irq->blaming = ifs_blame_active();
	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) && irq->blaming)
		ifs_packets_begin();
	else if (!ifs_softirq_counts(ksoftirqd))
		return;
	irq->in_thread = ksoftirqd;
	irq->soft_start = ifs_softirq_clock();
	irq->vec_start = irq->soft_start;
}

void __cgroup_ifs_softirq_ran(unsigned int vec_nr)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);
	u64 owner, key, ns;

	if (!IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS))
		return;
	/* Culprits can be wanted from any moment, and votes must not linger. */
	owner = ifs_packets_owner(vec_nr);
	if (likely(!irq->blaming))
		return;
	guard(irqsave)();
	ns = ifs_elapsed(irq->vec_start, ifs_softirq_clock());
	irq->vec_start += ns;
	key = owner ?: ifs_key(IFS_KIND_SOFTIRQ, vec_nr);
	if (irq->in_thread)
		key |= IFS_VIA_KSOFTIRQD;
	else if (owner)
		key |= IFS_VIA_NET_RX;
	if (ifs_softirq_counts(irq->in_thread)) {
		struct ifs_group *group = ifs_task_group(current);

		if (ifs_group_blamed(group))
			ifs_blame(current, group, IFS_SOFTIRQ, key, ns);
		/* What a task's own packets cost is a part of its turn. */
		if (owner == ifs_cgroup_key(current))
			return;
	}
	ifs_history_lend(key, ns);
}

void __cgroup_ifs_softirq_exit(bool ksoftirqd)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);
	u64 ns;

	if (!ifs_softirq_counts(ksoftirqd))
		return;
	ns = ifs_elapsed(irq->soft_start, ifs_softirq_clock());
	irq->soft_ns += ns;
	ifs_record(current, ifs_task_group(current), IFS_SOFTIRQ, ns);
}
