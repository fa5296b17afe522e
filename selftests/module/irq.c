// SPDX-License-Identifier: GPL-2.0-only
/* Single bursts in hardirq and softirq context. */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/irq.h>
#include <linux/irq_sim.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/semaphore.h>
#include <linux/slab.h>

#include "inject.h"

struct shot {
	struct inject_job *job;
	struct irq_work work;
	struct tasklet_struct tasklet;
	struct hrtimer timer;
	struct completion done;
	bool in_ksoftirqd;
};

struct call {
	struct irq_work work;
	void (*fn)(void *arg);
	void *arg;
};

static char *irq_name = "ifs_inject";
module_param(irq_name, charp, 0444);
MODULE_PARM_DESC(irq_name, "Name of the interrupt that \"irq\" raises");

static char *sharer_name;
module_param(sharer_name, charp, 0444);
MODULE_PARM_DESC(sharer_name, "Name of a second, idle handler on that line");

struct inject_line inject_line;

/* irq_sim drops an interrupt that is raised while its handler runs. */
static DEFINE_SEMAPHORE(line_free, 1);
static struct shot *line_shot;

int inject_line_create(struct inject_line *line)
{
	line->domain = irq_domain_create_sim(NULL, 1);
	if (IS_ERR(line->domain))
		return PTR_ERR(line->domain);
	line->irq = irq_create_mapping(line->domain, 0);
	if (line->irq)
		return 0;
	irq_domain_remove_sim(line->domain);
	return -ENOSPC;
}

void inject_line_destroy(struct inject_line *line)
{
	irq_dispose_mapping(line->irq);
	irq_domain_remove_sim(line->domain);
}

/* The interrupt arrives on the calling CPU. */
void inject_line_raise(struct inject_line *line)
{
	irq_set_irqchip_state(line->irq, IRQCHIP_STATE_PENDING, true);
}

static void call_run(struct irq_work *work)
{
	struct call *call = container_of(work, struct call, work);

	call->fn(call->arg);
}

/* Runs @fn in a hardirq on top of the caller, and waits for it. */
void inject_in_hardirq(void (*fn)(void *arg), void *arg)
{
	struct call call = {
		.work = IRQ_WORK_INIT_HARD(call_run),
		.fn = fn,
		.arg = arg,
	};

	preempt_disable();
	irq_work_queue(&call.work);
	while (atomic_read_acquire(&call.work.node.a_flags) & IRQ_WORK_BUSY)
		cpu_relax();
	preempt_enable();
}

static void shot_burn(struct shot *shot)
{
	inject_tally_add(&shot->job->tally, inject_burn(shot->job->us));
	complete(&shot->done);
}

static void burn_work(struct irq_work *work)
{
	shot_burn(container_of(work, struct shot, work));
}

static enum hrtimer_restart burn_timer(struct hrtimer *timer)
{
	shot_burn(container_of(timer, struct shot, timer));
	return HRTIMER_NORESTART;
}

static void burn_call(void *arg)
{
	struct inject_job *job = arg;

	inject_tally_add(&job->tally, inject_burn(job->us));
}

static irqreturn_t line_handler(int irq, void *unused)
{
	struct shot *shot = xchg(&line_shot, NULL);

	if (!shot)
		return IRQ_NONE;
	shot_burn(shot);
	return IRQ_HANDLED;
}

static irqreturn_t sharer_handler(int irq, void *unused)
{
	return IRQ_NONE;
}

static void burn_nested(void *arg)
{
	struct inject_job *job = arg;

	job->tally.nested_ns += inject_burn(job->nest_us);
}

/* A softirq that merely interrupts ksoftirqd runs on the interrupt stack. */
static bool run_by_ksoftirqd(void)
{
	return (current->flags & PF_KTHREAD) &&
	       str_has_prefix(current->comm, "ksoftirqd/") &&
	       object_is_on_stack(__builtin_frame_address(0));
}

static void burn_tasklet(struct tasklet_struct *tasklet)
{
	struct shot *shot = from_tasklet(shot, tasklet, tasklet);
	struct inject_job *job = shot->job;
	u64 ns;

	/* After ten restarts the kernel hands the softirq to ksoftirqd. */
	if (shot->in_ksoftirqd && !run_by_ksoftirqd()) {
		tasklet_schedule(tasklet);
		return;
	}
	ns = inject_burn(job->us / 2);
	if (job->nest_us)
		inject_in_hardirq(burn_nested, job);
	ns += inject_burn(job->us - job->us / 2);
	inject_tally_add(&job->tally, ns);
	complete(&shot->done);
}

static void tasklet_work(struct irq_work *work)
{
	tasklet_schedule(&container_of(work, struct shot, work)->tasklet);
}

static void raise_work(void *arg)
{
	struct shot *shot = arg;

	irq_work_queue(&shot->work);
}

static void raise_timer(void *arg)
{
	struct shot *shot = arg;

	hrtimer_start(&shot->timer, 1, HRTIMER_MODE_REL_PINNED_HARD);
}

static void raise_line(void *shot)
{
	WRITE_ONCE(line_shot, shot);
	inject_line_raise(&inject_line);
}

static int shot_fire(struct shot *shot, smp_call_func_t raise)
{
	unsigned int cpu = shot->job->cpu;
	int this_cpu = get_cpu(), err = -ENXIO;

	if (cpu == INJECT_THIS_CPU)
		cpu = this_cpu;
	if (cpu_online(cpu))
		err = smp_call_function_single(cpu, raise, shot, false);
	/* Stay on the CPU, so that the caller is the one interrupted. */
	if (!err && cpu == this_cpu && !shot->in_ksoftirqd)
		while (!completion_done(&shot->done) &&
		       !local_softirq_pending())
			cpu_relax();
	put_cpu();
	if (err)
		return inject_fail(shot->job, err, "that CPU is offline");
	wait_for_completion(&shot->done);
	return 0;
}

static int shoot(struct inject_job *job, smp_call_func_t raise,
		 void (*work)(struct irq_work *), bool in_ksoftirqd)
{
	struct shot *shot = kzalloc(sizeof(*shot), GFP_KERNEL);
	int err;

	if (!shot)
		return -ENOMEM;
	shot->job = job;
	shot->work = IRQ_WORK_INIT_HARD(work);
	shot->in_ksoftirqd = in_ksoftirqd;
	tasklet_setup(&shot->tasklet, burn_tasklet);
	hrtimer_setup(&shot->timer, burn_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	init_completion(&shot->done);
	err = shot_fire(shot, raise);
	irq_work_sync(&shot->work);
	hrtimer_cancel(&shot->timer);
	tasklet_kill(&shot->tasklet);
	kfree(shot);
	return err;
}

int inject_hardirq(struct inject_job *job)
{
	return shoot(job, raise_work, burn_work, false);
}

int inject_irq(struct inject_job *job)
{
	int err = down_interruptible(&line_free);

	if (err)
		return err;
	err = shoot(job, raise_line, NULL, false);
	synchronize_irq(inject_line.irq);
	up(&line_free);
	return err;
}

int inject_timer(struct inject_job *job)
{
	return shoot(job, raise_timer, NULL, false);
}

int inject_call(struct inject_job *job)
{
	guard(preempt)();
	smp_call_function_many(job->cpu == INJECT_THIS_CPU ?
				       cpu_online_mask :
				       cpumask_of(job->cpu),
			       burn_call, job, true);
	return 0;
}

int inject_softirq(struct inject_job *job)
{
	return shoot(job, raise_work, tasklet_work, false);
}

int inject_ksoftirqd(struct inject_job *job)
{
	return shoot(job, raise_work, tasklet_work, true);
}

int __init inject_irq_init(void)
{
	unsigned long flags = IRQF_NO_THREAD | IRQF_SHARED;
	int err = inject_line_create(&inject_line);

	if (err)
		return err;
	err = request_irq(inject_line.irq, line_handler, flags, irq_name,
			  &irq_name);
	if (!err && sharer_name) {
		err = request_irq(inject_line.irq, sharer_handler, flags,
				  sharer_name, &sharer_name);
		if (err)
			free_irq(inject_line.irq, &irq_name);
	}
	if (err)
		inject_line_destroy(&inject_line);
	return err;
}

void inject_irq_exit(void)
{
	if (sharer_name)
		free_irq(inject_line.irq, &sharer_name);
	free_irq(inject_line.irq, &irq_name);
	inject_line_destroy(&inject_line);
}
