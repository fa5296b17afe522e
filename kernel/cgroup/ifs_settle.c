// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waits in progress
 *
 * A task that gets no CPU, lock or disk has lost time before its wait ends. Each
 * run queue lists such tasks, and whoever is about to look at the totals first
 * pays an instalment on each wait that is old enough. The end of a wait pays
 * the rest, and counts one event of the full length.
 *
 * The tick could not do it, since a CPU whose waiters are all throttled has
 * none. This way nothing is done while nobody looks, and no other CPU is
 * interrupted.
 *
 * Tenants get here by reading. So no sweep follows a complete one within
 * IFS_SETTLE_NS on the whole host, a lock is taken only where a wait is due,
 * and it is held for a few waits at a time. A sweep holds nothing in between,
 * so nobody waits for one that is stalled. Two at once share the work.
 */
#include <linux/mmu_context.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>

#include "../sched/sched.h"
#include "ifs_blame.h"

/* A sweep that took longer was stalled, and what it paid is no longer fresh. */
#define IFS_STALLED_NS (100 * NSEC_PER_MSEC)

/* When the last complete sweep ended, by ktime_get_ns(). */
static u64 ifs_settled;

/*
 * The CPU after that at which a sweep last stopped, so that each gets its turn.
 */
static unsigned int ifs_first_cpu;

static bool ifs_may_go_on(void)
{
	cond_resched();
	guard(irqsave)();
	return ifs_blame_has_room();
}

/*
 * Returns false if it stopped early, because this CPU's ring of samples was
 * filling up. The worker that drains it will do the rest. May sleep.
 */
bool ifs_settle(void)
{
	u64 start = ktime_get_ns(), before = local_clock() - IFS_SETTLE_NS, end;
	unsigned int cpu, first = READ_ONCE(ifs_first_cpu);

	if (start < READ_ONCE(ifs_settled) + IFS_SETTLE_NS)
		return true;
	for_each_cpu_wrap(cpu, cpu_possible_mask, first) {
		struct rq *rq = cpu_rq(cpu);

		while (ifs_waiters_settle(rq, before) ||
		       ifs_stalls_settle(&rq->ifs.stalls, before)) {
			if (ifs_may_go_on())
				continue;
			WRITE_ONCE(ifs_first_cpu, (cpu + 1) % nr_cpu_ids);
			return false;
		}
	}
	end = ktime_get_ns();
	if (end - start < IFS_STALLED_NS)
		WRITE_ONCE(ifs_settled, end);
	return true;
}
