// SPDX-License-Identifier: GPL-2.0-only
/*
 * Contended locks. The calling tasks hold and wait, so their cgroups apply.
 *
 * A holder that expects waiters meets them first, so that each of them finds
 * the lock taken, whichever was started first:
 *
 *	holder				waiter
 *	until all have arrived		arrived++
 *	lock; round++			until round changes
 *	until all are trying		trying++; lock
 *	burn; unlock			unlock
 *
 * Both sides poll, since the holder of a raw spinlock may wake nobody.
 */
#include <linux/delay.h>
#include <linux/percpu-rwsem.h>
#include <linux/rtmutex.h>
#include <linux/sched/signal.h>
#include <linux/ww_mutex.h>

#include "inject.h"

#define ARRIVE_TIMEOUT_NS (20 * NSEC_PER_SEC)
#define TRY_TIMEOUT_NS (2 * NSEC_PER_SEC)
#define POLL_US 100

struct meeting {
	atomic_t arrived;
	atomic_t trying;
	atomic_t round;
	int waiter_cpu;
	u64 blocked_at;
};

/* One acquisition. */
struct turn {
	const struct lock_type *type;
	struct inject_job *job;
	bool holder;
	u64 start;
	unsigned long switches;
	int err;
};

struct lock_type {
	const char *name;
	void (*take)(struct turn *turn);
	struct meeting *meeting;
	bool spins;
	/* For a holder whose waiters have a long way to the lock. */
	bool (*has_waiter)(void);
};

static DEFINE_SPINLOCK(spinlock);
static DEFINE_RAW_SPINLOCK(irq_spinlock);
static DEFINE_RWLOCK(rwlock);
static DEFINE_MUTEX(mutex);
static DEFINE_WD_CLASS(ww_class);
static struct ww_mutex ww_mutex;
static DECLARE_RWSEM(rwsem);
static struct percpu_rw_semaphore percpu_sem;
static struct meeting at_spinlock, at_irq_spinlock, at_rwlock, at_mutex;
static struct meeting at_ww_mutex, at_rwsem, at_percpu;

static void nap(unsigned int us)
{
	usleep_range(us, us + 1);
}

static bool all_trying(struct turn *turn)
{
	const struct lock_type *type = turn->type;

	return atomic_read(&type->meeting->trying) >= turn->job->waiters &&
	       (!type->has_waiter || type->has_waiter());
}

static int call_waiters(struct turn *turn)
{
	struct meeting *meeting = turn->type->meeting;
	u64 deadline = inject_now() + TRY_TIMEOUT_NS;

	atomic_set(&meeting->trying, 0);
	atomic_inc_return(&meeting->round);
	while (!all_trying(turn)) {
		if (inject_now() > deadline)
			return inject_fail(turn->job, -ETIMEDOUT,
					   "the waiters could not get a CPU");
		if (turn->job->sleep)
			nap(POLL_US);
		else if (turn->type->spins || !cond_resched())
			cpu_relax();
	}
	if (turn->type->has_waiter)
		WRITE_ONCE(meeting->blocked_at, inject_now());
	return 0;
}

static void burn_on_waiter(void *arg)
{
	struct inject_job *job = arg;

	job->tally.nested_ns += inject_burn(job->nest_us);
}

static void keep(struct turn *turn)
{
	struct inject_job *job = turn->job;
	int cpu = READ_ONCE(turn->type->meeting->waiter_cpu);
	u64 start = inject_now();

	if (job->sleep) {
		nap(job->us);
	} else {
		inject_burn(job->us / 2);
		if (job->nest_us)
			smp_call_function_single(cpu, burn_on_waiter, job, 1);
		inject_burn(job->us - job->us / 2);
	}
	inject_tally_add(&job->tally, inject_now() - start);
}

static unsigned long own_switches(void)
{
	return current->nvcsw + current->nivcsw;
}

/* Ends the wait, with the lock held unless @err; returns whether it is. */
static bool took(struct turn *turn, int err)
{
	u64 blocked_at = READ_ONCE(turn->type->meeting->blocked_at);
	struct inject_job *job = turn->job;

	job->tally.wait_ns += inject_now() - max(turn->start, blocked_at);
	job->tally.switches += own_switches() - turn->switches;
	turn->err = err;
	if (!turn->holder)
		inject_tally_add(&job->tally, 0);
	if (err || !turn->holder)
		return !err;
	if (job->waiters)
		turn->err = call_waiters(turn);
	if (!turn->err)
		keep(turn);
	return true;
}

static void trying(struct turn *turn)
{
	struct meeting *meeting = turn->type->meeting;

	if (!turn->holder) {
		WRITE_ONCE(meeting->waiter_cpu, raw_smp_processor_id());
		atomic_inc_return(&meeting->trying);
	}
	turn->switches = own_switches();
	turn->start = inject_now();
}

static void take_spinlock(struct turn *turn)
{
	trying(turn);
	spin_lock(&spinlock);
	took(turn, 0);
	spin_unlock(&spinlock);
}

static void take_with_irqs_off(void *turn)
{
	unsigned long flags;

	trying(turn);
	raw_spin_lock_irqsave(&irq_spinlock, flags);
	took(turn, 0);
	raw_spin_unlock_irqrestore(&irq_spinlock, flags);
}

static void take_irq_spinlock(struct turn *turn)
{
	if (turn->holder)
		take_with_irqs_off(turn);
	else
		inject_in_hardirq(take_with_irqs_off, turn);
}

static void take_rwlock_read(struct turn *turn)
{
	trying(turn);
	read_lock(&rwlock);
	took(turn, 0);
	read_unlock(&rwlock);
}

static void take_rwlock_write(struct turn *turn)
{
	trying(turn);
	write_lock(&rwlock);
	took(turn, 0);
	write_unlock(&rwlock);
}

static void take_mutex(struct turn *turn)
{
	trying(turn);
	if (took(turn, mutex_lock_interruptible(&mutex)))
		mutex_unlock(&mutex);
}

/* A younger context that already holds a lock must back off and try again. */
static void lock_ww_second(struct turn *turn, struct ww_acquire_ctx *ctx)
{
	struct ww_mutex first;
	int err;

	ww_mutex_init(&first, &ww_class);
	turn->err = ww_mutex_lock(&first, ctx);
	trying(turn);
	err = ww_mutex_lock(&ww_mutex, ctx);
	ww_mutex_unlock(&first);
	ww_mutex_destroy(&first);
	if (err == -EDEADLK) {
		turn->job->tally.backoffs++;
		ww_mutex_lock_slow(&ww_mutex, ctx);
	}
}

static void take_ww_mutex(struct turn *turn)
{
	struct ww_acquire_ctx ctx;
	int err = 0;

	ww_acquire_init(&ctx, &ww_class);
	if (turn->holder) {
		trying(turn);
		err = ww_mutex_lock_interruptible(&ww_mutex, &ctx);
	} else {
		lock_ww_second(turn, &ctx);
	}
	if (took(turn, err))
		ww_mutex_unlock(&ww_mutex);
	ww_acquire_fini(&ctx);
}

#ifdef CONFIG_RT_MUTEXES
static DEFINE_RT_MUTEX(rt_mutex);
static struct meeting at_rt_mutex;

static void take_rt_mutex(struct turn *turn)
{
	trying(turn);
	if (took(turn, rt_mutex_lock_interruptible(&rt_mutex)))
		rt_mutex_unlock(&rt_mutex);
}
#endif

static void take_rwsem_read(struct turn *turn)
{
	trying(turn);
	if (took(turn, down_read_interruptible(&rwsem)))
		up_read(&rwsem);
}

static void take_rwsem_write(struct turn *turn)
{
	trying(turn);
	if (took(turn, down_write_killable(&rwsem)))
		up_write(&rwsem);
}

static void take_percpu_read(struct turn *turn)
{
	trying(turn);
	percpu_down_read(&percpu_sem);
	took(turn, 0);
	percpu_up_read(&percpu_sem);
}

static void take_percpu_write(struct turn *turn)
{
	trying(turn);
	percpu_down_write(&percpu_sem);
	took(turn, 0);
	percpu_up_write(&percpu_sem);
}

/* A writer first sits out an RCU grace period, which is not contention. */
static bool percpu_has_writer(void)
{
	return atomic_read(&percpu_sem.block);
}

static const struct lock_type types[] = {
	{ "spinlock", take_spinlock, &at_spinlock, true },
	{ "spinlock_irq", take_irq_spinlock, &at_irq_spinlock, true },
	{ "rwlock_read", take_rwlock_read, &at_rwlock, true },
	{ "rwlock_write", take_rwlock_write, &at_rwlock, true },
	{ "mutex", take_mutex, &at_mutex },
	{ "ww_mutex", take_ww_mutex, &at_ww_mutex },
#ifdef CONFIG_RT_MUTEXES
	{ "rt_mutex", take_rt_mutex, &at_rt_mutex },
#endif
	{ "rwsem_read", take_rwsem_read, &at_rwsem },
	{ "rwsem_write", take_rwsem_write, &at_rwsem },
	{ "percpu_read", take_percpu_read, &at_percpu, false,
	  percpu_has_writer },
	{ "percpu_write", take_percpu_write, &at_percpu },
};

static int find_type(struct turn *turn)
{
	struct inject_job *job = turn->job;
	const struct lock_type *type;

	for (type = types; type < types + ARRAY_SIZE(types); type++)
		if (job->lock && !strcmp(job->lock, type->name))
			turn->type = type;
	if (!turn->type)
		return inject_fail(job, -ENOENT, "no such lock");
	if (turn->type->spins && job->sleep)
		return inject_fail(job, -EINVAL, "that lock forbids sleep=1");
	if (job->nest_us && (!job->waiters || job->sleep ||
			     turn->type->meeting == &at_irq_spinlock))
		return inject_fail(job, -EINVAL,
				   "nest_us needs a waiter to interrupt");
	return 0;
}

static int poll_again(struct inject_job *job, u64 deadline)
{
	if (signal_pending(current))
		return -EINTR;
	if (inject_now() > deadline)
		return inject_fail(job, -ETIMEDOUT,
				   "\"wait\" and \"hold waiters=N\" must pair");
	nap(POLL_US);
	return 0;
}

int inject_hold(struct inject_job *job)
{
	struct turn turn = { .job = job, .holder = true };
	u64 deadline = inject_now() + ARRIVE_TIMEOUT_NS;
	int err = find_type(&turn);

	while (!err && atomic_read(&turn.type->meeting->arrived) < job->waiters)
		err = poll_again(job, deadline);
	if (err)
		return err;
	turn.type->take(&turn);
	return turn.err;
}

int inject_wait(struct inject_job *job)
{
	u64 deadline = inject_now() + ARRIVE_TIMEOUT_NS;
	struct turn turn = { .job = job };
	int round, err = find_type(&turn);
	struct meeting *meeting;

	if (err)
		return err;
	meeting = turn.type->meeting;
	round = atomic_read(&meeting->round);
	atomic_inc_return(&meeting->arrived);
	while (!err && atomic_read(&meeting->round) == round)
		err = poll_again(job, deadline);
	atomic_dec(&meeting->arrived);
	if (err)
		return err;
	turn.type->take(&turn);
	return turn.err;
}

int __init inject_locks_init(void)
{
	ww_mutex_init(&ww_mutex, &ww_class);
	return percpu_init_rwsem(&percpu_sem);
}

void inject_locks_exit(void)
{
	percpu_free_rwsem(&percpu_sem);
}
