// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time that the hypervisor took from a running task. The scheduler learns of
 * it as a difference between two readings, not as events, so it has a total
 * and no histogram.
 *
 * The hook is in update_rq_clock(), which another CPU may call. The run queue
 * lock keeps rq->curr in place, and the time goes to the calling CPU's counters
 * of that task's group.
 */
#include <linux/mmu_context.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>

#include "../sched/sched.h"
#include "ifs.h"

void __cgroup_ifs_steal(struct rq *rq, u64 ns)
{
	struct task_struct *curr = rcu_dereference_sched(rq->curr);

	if (curr != rq->idle)
		ifs_pay(curr, ifs_task_group(curr), IFS_STEAL, ns, ns, false);
}

bool ifs_steal_measured(void)
{
#ifdef CONFIG_PARAVIRT_TIME_ACCOUNTING
	return static_key_enabled(&paravirt_steal_rq_enabled);
#else
	return false;
#endif
}
