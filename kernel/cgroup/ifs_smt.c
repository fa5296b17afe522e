// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time that a task runs while another thread of its core is busy
 *
 * Each CPU has a clock that runs while any of its siblings is busy, and what
 * that gains while a task runs is its smt time. The clock fits one word, which
 * a sibling starts or stops without a lock on its way out of or into idle.
 *
 * Threads of a core switch at the same moment, each under its own run queue
 * lock. Each changes its flag, then has a full barrier, then updates the
 * others' clocks from all the flags. An update that raced with a later change
 * of a flag is put right by its own second look, so the last one leaves every
 * clock in the right state. The loop repeats only while a sibling keeps going
 * in and out of idle.
 */
#include <linux/cpuhotplug.h>
#include <linux/mmu_context.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/sched/smt.h>

#include "../sched/sched.h"
#include "ifs.h"

/* While set, the rest of the word is an offset to the time, not a reading. */
#define IFS_SMT_BUSY 1ULL

/**
 * struct ifs_thread - what a CPU shares with its siblings
 * @busy: it is not idle; written under its run queue lock, or with SMT off
 * @clock: runs while another thread of its core is @busy
 */
struct ifs_thread {
	bool busy;
	u64 clock;
};

static DEFINE_PER_CPU_SHARED_ALIGNED(struct ifs_thread, ifs_thread);

/**
 * struct ifs_smt - the running task's exposure; under the run queue lock
 * @settled: when it was last brought up to date
 * @siblings_ns: the CPU's clock then
 * @event_ns: its smt time since it was switched in
 * @epoch: ifs_smt_epoch then
 */
struct ifs_smt {
	u64 settled;
	u64 siblings_ns;
	u64 event_ns;
	unsigned int epoch;
};

static DEFINE_PER_CPU(struct ifs_smt, ifs_smt);

/*
 * Readings from before a CPU came or went cannot be compared with later ones.
 */
static unsigned int ifs_smt_epoch __read_mostly = 1;

static u64 ifs_busy_read(u64 word, u64 now)
{
	return (word & ~IFS_SMT_BUSY) + (word & IFS_SMT_BUSY ? now : 0);
}

static bool ifs_sibling_busy(int cpu)
{
	int sibling;

	for_each_cpu(sibling, cpu_smt_mask(cpu)) {
		if (sibling != cpu &&
		    READ_ONCE(per_cpu(ifs_thread, sibling).busy))
			return true;
	}
	return false;
}

/*
 * Starts or stops the clock of @cpu as its siblings require, and reads it. It
 * looks again after a change, in case one of them saw the clock as it was.
 */
static u64 ifs_busy_update(int cpu, u64 now)
{
	u64 *clock = &per_cpu(ifs_thread, cpu).clock;

	for (;;) {
		u64 word = READ_ONCE(*clock), ns = ifs_busy_read(word, now);
		bool busy = ifs_sibling_busy(cpu);

		if (busy == !!(word & IFS_SMT_BUSY))
			return ns;
		cmpxchg(clock, word,
			busy ? (ns - now) | IFS_SMT_BUSY : ns & ~IFS_SMT_BUSY);
	}
}

static void ifs_busy_publish(int cpu, bool busy, u64 now)
{
	struct ifs_thread *thread = per_cpu_ptr(&ifs_thread, cpu);
	int sibling;

	if (thread->busy == busy)
		return;

	WRITE_ONCE(thread->busy, busy);
	/* Flag before clocks. Pairs with cmpxchg() in ifs_busy_update(). */
	smp_mb();
	for_each_cpu(sibling, cpu_smt_mask(cpu)) {
		if (sibling != cpu)
			ifs_busy_update(sibling, now);
	}
}

/* Returns the smt time of @cpu since the last call. */
static u64 ifs_smt_settle(struct ifs_smt *smt, int cpu, u64 now)
{
	unsigned int epoch = READ_ONCE(ifs_smt_epoch);
	/* A sibling that was unplugged has left the clock running. */
	u64 siblings_ns = ifs_busy_update(cpu, now), ns = 0;

	if (likely(smt->epoch == epoch))
		ns = min(ifs_elapsed(smt->siblings_ns, siblings_ns),
			 ifs_elapsed(smt->settled, now));
	smt->epoch = epoch;
	smt->settled = now;
	smt->siblings_ns = siblings_ns;
	return ns;
}

/* One event is a task's smt time from switch-in to switch-out. */
void ifs_smt_switch(struct rq *rq, struct task_struct *prev,
		    struct task_struct *next, u64 now)
{
	struct ifs_smt *smt = this_cpu_ptr(&ifs_smt);
	u64 ns = ifs_smt_settle(smt, cpu_of(rq), now);

	if (prev != rq->idle && smt->event_ns + ns)
		ifs_pay(prev, ifs_task_group(prev), IFS_SMT, ns,
			smt->event_ns + ns, true);
	smt->event_ns = 0;
	ifs_busy_publish(cpu_of(rq), next != rq->idle, now);
}

/* Makes the total grow for a task that never switches out. */
void __cgroup_ifs_tick(struct rq *rq)
{
	struct ifs_smt *smt = per_cpu_ptr(&ifs_smt, cpu_of(rq));
	u64 now = max(rq->clock, smt->settled), ns;
	struct task_struct *curr = rcu_dereference_sched(rq->curr);
	bool busy = curr != rq->idle;

	if (!sched_smt_active())
		return;

	ns = ifs_smt_settle(smt, cpu_of(rq), now);
	if (busy && ns) {
		smt->event_ns += ns;
		ifs_pay(curr, ifs_task_group(curr), IFS_SMT, ns, smt->event_ns,
			false);
	}
	/* Switches went unseen for as long as no core had siblings. */
	ifs_busy_publish(cpu_of(rq), busy, now);
}

static int ifs_smt_hotplug(unsigned int cpu)
{
	unsigned int other;

	WRITE_ONCE(ifs_smt_epoch, ifs_smt_epoch + 1);
	if (sched_smt_active())
		return 0;

	/* The hooks are off, and a CPU that went idle since would seem busy. */
	for_each_possible_cpu(other) {
		WRITE_ONCE(per_cpu(ifs_thread, other).busy, false);
		per_cpu(ifs_smt, other).event_ns = 0;
	}
	return 0;
}

static int __init ifs_smt_init(void)
{
	if (!cgroup_ifs_enabled())
		return 0;

	return min(0, cpuhp_setup_state_nocalls(
			      CPUHP_AP_ONLINE_DYN, "cgroup/ifs:online",
			      ifs_smt_hotplug, ifs_smt_hotplug));
}
early_initcall(ifs_smt_init);
