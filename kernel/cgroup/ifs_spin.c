// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time spent spinning for a lock
 *
 * Lockdep, the tracers and BPF take arch spinlocks too, and come through here
 * when those are contended. Hence the raw interrupt masking, and the flag that
 * keeps a second spin out until the first one is recorded. The flag also makes
 * one event of an rwlock and the spinlock inside it.
 *
 * A spin ends with the lock held, so it is recorded later: see ifs_pay_later().
 */
#include <linux/kprobes.h>

#include "ifs.h"

/* Needs interrupts off. */
void __ifs_spin_pay(void)
{
	u64 ns = current->ifs.spun - 1;

	current->ifs.spun = 0;
	ifs_record(current, ifs_task_group(current), IFS_SPINLOCK, ns);
}

/* Returns the time to pass to __cgroup_ifs_spin_end(), or 0 to skip that. */
notrace u64 __cgroup_ifs_spin_begin(void)
{
	unsigned long flags;
	u64 start;

	/* A spin within an interrupt is part of that interrupt's time. */
	if (!in_task() || ifs_task_is_idle(current) || current->ifs.spinning ||
	    !rcu_is_watching())
		return 0;

	current->ifs.spinning = true;
	raw_local_irq_save(flags);
	start = ifs_task_clock();
	ifs_spin_pay(current);
	raw_local_irq_restore(flags);
	return start ?: 1;
}
NOKPROBE_SYMBOL(__cgroup_ifs_spin_begin);

notrace void __cgroup_ifs_spin_end(u64 start)
{
	unsigned long flags;
	u64 ns;

	raw_local_irq_save(flags);
	ns = ifs_elapsed(start, ifs_task_clock());
	current->ifs.spun = ns + 1;
	/* A spin is no part of the memstall that it may be in. */
	current->ifs.resource.running += ns;
	ifs_pay_later();
	raw_local_irq_restore(flags);
	current->ifs.spinning = false;
}
NOKPROBE_SYMBOL(__cgroup_ifs_spin_end);
