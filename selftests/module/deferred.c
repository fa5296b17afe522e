// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work that the kernel does later, on the caller's CPU: items, and a tasklet.
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/workqueue.h>

#include "inject.h"

#define AMBUSH_DELAY_NS NSEC_PER_MSEC

struct deferred {
	struct inject_job *job;
	struct work_struct work;
	struct tasklet_struct tasklet;
	struct hrtimer timer;
	struct completion done;
};

static void burn_item(struct work_struct *work)
{
	struct inject_job *job = container_of(work, struct deferred, work)->job;
	u64 ns = inject_burn(job->us / 2);

	if (job->sleep)
		usleep_range(100, 101);
	inject_tally_add(&job->tally, ns + inject_burn(job->us / 2));
}

static void queue_item(void *work)
{
	queue_work(system_highpri_wq, work);
}

static int run_item(struct inject_job *job, bool stray)
{
	struct deferred item = { .job = job };

	INIT_WORK_ONSTACK(&item.work, burn_item);
	if (stray)
		inject_in_hardirq(queue_item, &item.work);
	else
		queue_item(&item.work);
	flush_work(&item.work);
	destroy_work_on_stack(&item.work);
	return 0;
}

int inject_work(struct inject_job *job)
{
	return run_item(job, false);
}

int inject_stray_work(struct inject_job *job)
{
	return run_item(job, true);
}

static void wake_and_burn(struct tasklet_struct *tasklet)
{
	struct deferred *trap = container_of(tasklet, struct deferred, tasklet);

	complete(&trap->done);
	inject_tally_add(&trap->job->tally, inject_burn(trap->job->us));
}

static enum hrtimer_restart spring(struct hrtimer *timer)
{
	tasklet_schedule(&container_of(timer, struct deferred, timer)->tasklet);
	return HRTIMER_NORESTART;
}

/* The caller sleeps, and is woken at the start of the tasklet. */
int inject_ambush(struct inject_job *job)
{
	struct deferred trap = { .job = job };

	init_completion(&trap.done);
	tasklet_setup(&trap.tasklet, wake_and_burn);
	hrtimer_setup_on_stack(&trap.timer, spring, CLOCK_MONOTONIC,
			       HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&trap.timer, AMBUSH_DELAY_NS,
		      HRTIMER_MODE_REL_PINNED_HARD);
	wait_for_completion(&trap.done);
	hrtimer_cancel(&trap.timer);
	tasklet_kill(&trap.tasklet);
	destroy_hrtimer_on_stack(&trap.timer);
	return 0;
}
