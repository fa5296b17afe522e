// SPDX-License-Identifier: GPL-2.0-only
/*
 * A periodic interrupt that behaves like a busy device's: it has a number and
 * a name, may leave work to a softirq, and goes where smp_affinity says.
 */
#include <linux/hrtimer.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "inject.h"

#define MIN_PERIOD_US 100

static char *storm_name = "ifs_storm";
module_param(storm_name, charp, 0444);
MODULE_PARM_DESC(storm_name, "Name of the interrupt that \"storm\" raises");

struct inject_line inject_storm_line;
struct inject_tally inject_storm_tally;

static DEFINE_MUTEX(storm_mutex);
static struct irq_chip chip;
static struct hrtimer timer;
static unsigned int hardirq_us, softirq_us, period_us;
static unsigned int target_cpu;
static bool raging;
static u64 rest_until;

static unsigned int storm_cpu(void)
{
	unsigned int cpu = READ_ONCE(target_cpu);

	return cpu_online(cpu) ? cpu : cpumask_first(cpu_online_mask);
}

static int set_affinity(struct irq_data *data, const struct cpumask *mask,
			bool force)
{
	unsigned int cpu = cpumask_first_and(mask, cpu_online_mask);

	if (cpu >= nr_cpu_ids)
		return -EINVAL;
	WRITE_ONCE(target_cpu, cpu);
	irq_data_update_effective_affinity(data, cpumask_of(cpu));
	return IRQ_SET_MASK_OK;
}

/* However slow the machine, tasks keep half of the planned pause. */
static void rest(void)
{
	u64 pause_us = period_us - hardirq_us - softirq_us;

	WRITE_ONCE(rest_until, inject_now() + pause_us * NSEC_PER_USEC / 2);
}

static void burn_softirq(struct tasklet_struct *unused)
{
	u64 *sum = &inject_storm_tally.nested_ns;
	u64 ns = inject_burn(softirq_us);

	WRITE_ONCE(*sum, *sum + ns);
	rest();
}

static DECLARE_TASKLET(tasklet, burn_softirq);

static irqreturn_t handler(int irq, void *unused)
{
	inject_tally_add(&inject_storm_tally, inject_burn(hardirq_us));
	if (softirq_us)
		tasklet_schedule(&tasklet);
	rest();
	return IRQ_HANDLED;
}

static void start_timer(void *unused)
{
	hrtimer_start(&timer, (u64)period_us * NSEC_PER_USEC,
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static void move_timer(struct work_struct *unused)
{
	/* A timer whose callback still runs would stay on its old CPU. */
	hrtimer_cancel(&timer);
	while (READ_ONCE(raging) &&
	       smp_call_function_single(storm_cpu(), start_timer, NULL, true))
		cond_resched();
}

static DECLARE_WORK(move_work, move_timer);

static enum hrtimer_restart tick(struct hrtimer *unused)
{
	if (!READ_ONCE(raging))
		return HRTIMER_NORESTART;
	if (smp_processor_id() != storm_cpu()) {
		schedule_work(&move_work);
		return HRTIMER_NORESTART;
	}
	if (inject_now() >= READ_ONCE(rest_until))
		inject_line_raise(&inject_storm_line);
	hrtimer_forward_now(&timer, (u64)period_us * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static void storm_stop(void)
{
	WRITE_ONCE(raging, false);
	/* The timer and the work start each other until both see the flag. */
	hrtimer_cancel(&timer);
	cancel_work_sync(&move_work);
	hrtimer_cancel(&timer);
	synchronize_irq(inject_storm_line.irq);
	tasklet_kill(&tasklet);
}

static void tally_clear(struct inject_tally *tally)
{
	raw_spin_lock_irq(&tally->lock);
	tally->count = 0;
	tally->ns = 0;
	tally->nested_ns = 0;
	memset(tally->victims, 0, sizeof(tally->victims));
	raw_spin_unlock_irq(&tally->lock);
}

int inject_storm(struct inject_job *job)
{
	unsigned int irq = inject_storm_line.irq;

	if (job->period_us < MIN_PERIOD_US)
		return inject_fail(job, -EINVAL, "period_us is below 100");
	if (job->us + job->nest_us > job->period_us / 10 * 9)
		return inject_fail(job, -EINVAL,
				   "us + nest_us is over 90% of period_us");
	if (job->cpu != INJECT_THIS_CPU &&
	    irq_set_affinity(irq, cpumask_of(job->cpu)) &&
	    IS_ENABLED(CONFIG_SMP))
		return inject_fail(job, -ENXIO, "that CPU is offline");

	mutex_lock(&storm_mutex);
	storm_stop();
	tally_clear(&inject_storm_tally);
	hardirq_us = job->us;
	softirq_us = job->nest_us;
	period_us = job->period_us;
	WRITE_ONCE(raging, true);
	move_timer(NULL);
	mutex_unlock(&storm_mutex);
	return 0;
}

int inject_calm(struct inject_job *job)
{
	mutex_lock(&storm_mutex);
	storm_stop();
	mutex_unlock(&storm_mutex);
	return 0;
}

int __init inject_storm_init(void)
{
	int err = inject_line_create(&inject_storm_line);
	unsigned int irq = inject_storm_line.irq;

	if (err)
		return err;
	inject_tally_init(&inject_storm_tally);
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);

	/* irq_sim's own chip has no affinity. */
	chip = *irq_get_chip(irq);
	chip.irq_set_affinity = set_affinity;
	irq_set_chip(irq, &chip);
	irq_set_status_flags(irq, IRQ_MOVE_PCNTXT);

	err = request_irq(irq, handler, IRQF_NO_THREAD, storm_name, NULL);
	if (err)
		inject_line_destroy(&inject_storm_line);
	return err;
}

void inject_storm_exit(void)
{
	storm_stop();
	free_irq(inject_storm_line.irq, NULL);
	inject_line_destroy(&inject_storm_line);
}
