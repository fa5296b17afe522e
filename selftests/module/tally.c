// SPDX-License-Identifier: GPL-2.0-only
/* Burning time, and the record of how much was burned on top of whom. */
#include <linux/cgroup.h>

#include "inject.h"

/* Reads in a row with one value before the clock is taken to be stuck. */
#define STUCK_READS 10000

/*
 * Returns the nanoseconds that passed. The no-ops let an emulator that counts
 * instructions as time get through a burn many times faster than real time.
 */
u64 inject_burn(unsigned int us)
{
	u64 start = inject_now(), now = start;
	unsigned int reads = 0;
	int i;

	while (now - start < (u64)us * NSEC_PER_USEC) {
		u64 last = now;

		for (i = 0; i < 8; i++)
			asm volatile(".rept 256; nop; .endr");
		now = inject_now();
		/* A jiffies clocksource stands still with interrupts off. */
		reads = now == last ? reads + 1 : 0;
		if (reads > STUCK_READS)
			break;
	}
	return now - start;
}

void inject_tally_init(struct inject_tally *tally)
{
	memset(tally, 0, sizeof(*tally));
	raw_spin_lock_init(&tally->lock);
}

static u64 current_cgroup(void)
{
	guard(rcu)();
	return cgroup_id(rcu_dereference(current->cgroups)->dfl_cgrp);
}

/* Returns NULL once the table is full: the totals still count the event. */
static struct inject_victim *current_victim(struct inject_tally *tally)
{
	u64 cgroup = current_cgroup();
	int cpu = smp_processor_id();
	struct inject_victim *v;

	for (v = tally->victims; v < tally->victims + INJECT_VICTIMS; v++) {
		if (!v->count) {
			v->pid = current->pid;
			v->cgroup = cgroup;
			v->cpu = cpu;
			strscpy(v->comm, current->comm);
		}
		if (v->pid == current->pid && v->cgroup == cgroup &&
		    v->cpu == cpu)
			return v;
	}
	return NULL;
}

void inject_tally_add(struct inject_tally *tally, u64 ns)
{
	struct inject_victim *victim;
	unsigned long flags;

	raw_spin_lock_irqsave(&tally->lock, flags);
	tally->count++;
	tally->ns += ns;
	victim = current_victim(tally);
	if (victim) {
		victim->count++;
		victim->ns += ns;
	}
	raw_spin_unlock_irqrestore(&tally->lock, flags);
}

static int print_victim(const struct inject_victim *v, char *text, size_t size)
{
	int len;

	len = scnprintf(text, size, "victim pid=%d cgroup=%llu cpu=%d ", v->pid,
			v->cgroup, v->cpu);
	return len + scnprintf(text + len, size - len,
			       "count=%llu ns=%llu comm=%*pE\n", v->count,
			       v->ns, (int)strlen(v->comm), v->comm);
}

int inject_tally_print(struct inject_tally *tally, char *text, size_t size)
{
	int len, i;

	raw_spin_lock_irq(&tally->lock);
	len = scnprintf(text, size, "count=%llu ns=%llu nested_ns=%llu ",
			tally->count, tally->ns, READ_ONCE(tally->nested_ns));
	len += scnprintf(text + len, size - len,
			 "wait_ns=%llu backoffs=%llu switches=%llu\n",
			 tally->wait_ns, tally->backoffs, tally->switches);
	for (i = 0; i < INJECT_VICTIMS && tally->victims[i].count; i++)
		len += print_victim(&tally->victims[i], text + len, size - len);
	raw_spin_unlock_irq(&tally->lock);
	return len;
}
