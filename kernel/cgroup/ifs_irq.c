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
 * @hard_start: when the outermost hardirq began
 * @hard_key: the source that it is serving
 * @hard_blamed: how much of it went to sources before that one
 * @soft_start: when softirq work began, by ifs_softirq_clock()
 * @blaming: that work is being timed by vector
 * @vec_start: when the current vector began, by the same clock
 * @vec_ns: the time of each vector within that work
 */
struct ifs_irq {
	u64 hard_ns;
	u64 soft_ns;
	u64 hard_start;
	u64 hard_key;
	u64 hard_blamed;
	u64 soft_start;
	bool blaming;
	u64 vec_start;
	u64 vec_ns[NR_SOFTIRQS];
};

static DEFINE_PER_CPU_ALIGNED(struct ifs_irq, ifs_irq);

/* Stands still during hardirqs. Needs interrupts off. */
static notrace u64 ifs_softirq_clock(void)
{
	return sched_clock() - raw_cpu_read(ifs_irq.hard_ns);
}

/* Stands still during hardirqs and softirqs. Needs interrupts off. */
notrace u64 ifs_task_clock(void)
{
	return ifs_softirq_clock() - raw_cpu_read(ifs_irq.soft_ns);
}

static __always_inline bool ifs_hardirq_counts(void)
{
	return !ifs_task_is_idle(current) && hardirq_count() == HARDIRQ_OFFSET;
}

void __cgroup_ifs_hardirq_enter(void)
{
	if (!ifs_hardirq_counts())
		return;

	__this_cpu_write(ifs_irq.hard_start, sched_clock());
	__this_cpu_write(ifs_irq.hard_blamed, 0);
	__cgroup_ifs_note_vector(IFS_VECTOR_OTHER);
}

/* Gives the current source what is left of the hardirq's first @ns. */
static void ifs_blame_hardirq(struct ifs_group *group, u64 ns)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);

	ifs_blame(group, IFS_HARDIRQ, irq->hard_key,
		  ifs_elapsed(irq->hard_blamed, ns));
	irq->hard_blamed = ns;
}

void __cgroup_ifs_note_irq(unsigned int irq)
{
	/*
	 * A GIC serves all that is pending in one entry, the tick included. So
	 * do x86's posted MSIs, within a second irq_enter().
	 */
	if (ifs_blame_active() && !ifs_task_is_idle(current) && in_hardirq() &&
	    !in_nmi() &&
	    ifs_key_kind(__this_cpu_read(ifs_irq.hard_key)) == IFS_KIND_IRQ) {
		struct ifs_group *group = ifs_task_group(current);
		u64 start = __this_cpu_read(ifs_irq.hard_start);

		if (ifs_group_blamed(group))
			ifs_blame_hardirq(group,
					  ifs_elapsed(start, sched_clock()));
	}
	raw_cpu_write(ifs_irq.hard_key, ifs_key(IFS_KIND_IRQ, irq));
}

void __cgroup_ifs_note_vector(enum ifs_vector vector)
{
	raw_cpu_write(ifs_irq.hard_key, ifs_key(IFS_KIND_VECTOR, vector));
}

void __cgroup_ifs_hardirq_exit(void)
{
	struct ifs_group *group;
	u64 ns;

	if (!ifs_hardirq_counts())
		return;

	ns = sched_clock();
	ns = ifs_elapsed(__this_cpu_read(ifs_irq.hard_start), ns);
	__this_cpu_add(ifs_irq.hard_ns, ns);

	group = ifs_task_group(current);
	ifs_record(current, group, IFS_HARDIRQ, ns);
	if (ifs_group_blamed(group))
		ifs_blame_hardirq(group, ns);
}

void __cgroup_ifs_softirq_enter(void)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);

	if (ifs_task_is_idle(current))
		return;

	irq->soft_start = ifs_softirq_clock();
	if (ifs_group_blamed(ifs_task_group(current))) {
		irq->blaming = true;
		irq->vec_start = irq->soft_start;
	}
}

void __cgroup_ifs_softirq_ran(unsigned int vec_nr)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);
	u64 now;

	if (likely(!irq->blaming))
		return;

	scoped_guard(irqsave)
		now = ifs_softirq_clock();
	irq->vec_ns[vec_nr] += ifs_elapsed(irq->vec_start, now);
	irq->vec_start = now;
}

static void ifs_blame_softirqs(struct ifs_irq *irq, struct ifs_group *group)
{
	unsigned int vec;

	for (vec = 0; vec < NR_SOFTIRQS; vec++) {
		if (!irq->vec_ns[vec])
			continue;
		ifs_blame(group, IFS_SOFTIRQ, ifs_key(IFS_KIND_SOFTIRQ, vec),
			  irq->vec_ns[vec]);
		irq->vec_ns[vec] = 0;
	}
	irq->blaming = false;
}

void __cgroup_ifs_softirq_exit(void)
{
	struct ifs_irq *irq = this_cpu_ptr(&ifs_irq);
	struct ifs_group *group;
	u64 ns;

	if (ifs_task_is_idle(current))
		return;

	ns = ifs_elapsed(irq->soft_start, ifs_softirq_clock());
	irq->soft_ns += ns;

	group = ifs_task_group(current);
	ifs_record(current, group, IFS_SOFTIRQ, ns);
	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) && unlikely(irq->blaming))
		ifs_blame_softirqs(irq, group);
}
