// SPDX-License-Identifier: GPL-2.0-only
/*
 * Steal time, by standing in for the hypervisor's steal clock. The kernel
 * exports none of what that takes, so the addresses come from /proc/kallsyms.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/static_call.h>

#include "inject.h"

enum {
	CALL_KEY,
	CALL_TRAMP,
	STAT_KEY,
	RQ_KEY,
	SYMBOLS
};

static const char *const names[SYMBOLS] = {
	[CALL_KEY] = "__SCK__pv_steal_clock",
	[CALL_TRAMP] = "__SCT__pv_steal_clock",
	[STAT_KEY] = "paravirt_steal_enabled",
	[RQ_KEY] = "paravirt_steal_rq_enabled",
};

/* Reads base_ns at since_ns, and grows by a percentage of the time. */
struct fake_clock {
	raw_spinlock_t lock; /* nests inside the runqueue locks */
	u64 base_ns;
	u64 since_ns;
	unsigned int percent;
};

static DEFINE_PER_CPU(struct fake_clock, clocks) = {
	.lock = __RAW_SPIN_LOCK_UNLOCKED(clocks.lock),
};

static DEFINE_MUTEX(steal_mutex);
static void *symbols[SYMBOLS];
static u64 (*real_clock)(int cpu);

/* Takes a line of /proc/kallsyms, if the kernel agrees with what it says. */
void inject_steal_symbol(const char *line)
{
	char found[KSYM_SYMBOL_LEN], name[32];
	unsigned long address;
	int i;

	if (sscanf(line, "%lx %*s %31s", &address, name) != 2)
		return;
	i = match_string(names, SYMBOLS, name);
	if (i < 0)
		return;
	sprint_symbol(found, address);
	if (str_has_prefix(found, name) &&
	    str_has_prefix(found + strlen(name), "+0x0/"))
		WRITE_ONCE(symbols[i], (void *)address);
}

static u64 clock_at(const struct fake_clock *clock, u64 now)
{
	u64 elapsed = now > clock->since_ns ? now - clock->since_ns : 0;

	return clock->base_ns + div_u64(elapsed * clock->percent, 100);
}

static u64 steal_clock(int cpu)
{
	struct fake_clock *clock = per_cpu_ptr(&clocks, cpu);
	unsigned long flags;
	u64 ns;

	raw_spin_lock_irqsave(&clock->lock, flags);
	ns = clock_at(clock, inject_now());
	raw_spin_unlock_irqrestore(&clock->lock, flags);
	return ns + real_clock(cpu);
}

/* Returns what was stolen at the previous rate. */
static u64 set_rate(int cpu, unsigned int percent)
{
	struct fake_clock *clock = per_cpu_ptr(&clocks, cpu);
	unsigned long flags;
	u64 now, stolen;

	raw_spin_lock_irqsave(&clock->lock, flags);
	now = inject_now();
	stolen = clock_at(clock, now) - clock->base_ns;
	clock->base_ns += stolen;
	clock->since_ns = now;
	clock->percent = percent;
	raw_spin_unlock_irqrestore(&clock->lock, flags);
	return stolen;
}

static int install(struct inject_job *job)
{
	struct static_call_key *call = symbols[CALL_KEY];

	guard(mutex)(&steal_mutex);
	if (real_clock)
		return 0;
	if (!IS_ENABLED(CONFIG_PARAVIRT_TIME_ACCOUNTING))
		return inject_fail(job, -EOPNOTSUPP,
				   "needs CONFIG_PARAVIRT_TIME_ACCOUNTING");
	if (!call || !symbols[STAT_KEY] || !symbols[RQ_KEY] ||
	    (IS_ENABLED(CONFIG_HAVE_STATIC_CALL) && !symbols[CALL_TRAMP]))
		return inject_fail(job, -ENOKEY,
				   "run: grep steal_ /proc/kallsyms > symbols");
	/* A steal clock must never step back, so this one is here to stay. */
	__module_get(THIS_MODULE);
	real_clock = call->func;
	__static_call_update(call, symbols[CALL_TRAMP], steal_clock);
	static_key_slow_inc(symbols[STAT_KEY]);
	static_key_slow_inc(symbols[RQ_KEY]);
	return 0;
}

/* Stalls the caller as a hypervisor would: not even interrupts get in. */
int inject_steal(struct inject_job *job)
{
	int err = install(job);

	if (err)
		return err;
	local_irq_disable();
	set_rate(smp_processor_id(), 100);
	inject_burn(job->us);
	inject_tally_add(&job->tally, set_rate(smp_processor_id(), 0));
	local_irq_enable();
	return 0;
}

int inject_steal_rate(struct inject_job *job)
{
	int cpu = job->cpu, err = install(job);

	if (err)
		return err;
	if (job->cpu == INJECT_THIS_CPU)
		cpu = raw_smp_processor_id();
	job->tally.ns += set_rate(cpu, job->percent);
	return 0;
}
