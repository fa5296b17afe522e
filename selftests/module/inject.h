/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IFS_INJECT_H
#define IFS_INJECT_H

#include <linux/interrupt.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/timekeeping.h>

#ifndef HAS_HRTIMER_SETUP
#define hrtimer_setup(timer, fn, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (fn))
#define hrtimer_setup_on_stack(timer, fn, clock, mode) \
	(hrtimer_init_on_stack(timer, clock, mode), (timer)->function = (fn))
#endif

/* Without this flag, an IRQ moves at once unless its chip says otherwise. */
#ifndef HAS_IRQ_MOVE_PCNTXT
#define IRQ_MOVE_PCNTXT 0
#endif

#define INJECT_VICTIMS 8
#define INJECT_TEXT 2048
#define INJECT_THIS_CPU UINT_MAX

struct inject_victim {
	u64 cgroup;
	u64 count;
	u64 ns;
	pid_t pid;
	int cpu;
	char comm[TASK_COMM_LEN];
};

/* What really happened, as against what was asked for. */
struct inject_tally {
	raw_spinlock_t lock; /* count, ns and victims; taken in hardirq */
	u64 count;
	u64 ns;
	u64 nested_ns;
	u64 wait_ns;
	u64 backoffs;
	u64 switches;
	struct inject_victim victims[INJECT_VICTIMS];
};

/* One command: its arguments, named as they are typed, and its outcome. */
struct inject_job {
	const char *lock;
	unsigned int us;
	unsigned int cpu;
	unsigned int count;
	unsigned int gap_us;
	unsigned int nest_us;
	unsigned int period_us;
	unsigned int percent;
	unsigned int sleep;
	unsigned int waiters;
	const char *error;
	struct inject_tally tally;
};

/* An interrupt line of irq_sim, in a domain of its own. */
struct inject_line {
	struct irq_domain *domain;
	unsigned int irq;
};

/* The timekeeper's clock, where the accounting under test uses sched_clock. */
static inline u64 inject_now(void)
{
	/* It retries if it raced with an update, which KCSAN cannot tell. */
	return data_race(ktime_get_mono_fast_ns());
}

static inline int inject_fail(struct inject_job *job, int err, const char *why)
{
	job->error = why;
	return err;
}

/* tally.c */
u64 inject_burn(unsigned int us);
void inject_tally_init(struct inject_tally *tally);
void inject_tally_add(struct inject_tally *tally, u64 ns);
int inject_tally_print(struct inject_tally *tally, char *text, size_t size);

/* irq.c */
extern struct inject_line inject_line;
int inject_line_create(struct inject_line *line);
void inject_line_destroy(struct inject_line *line);
void inject_line_raise(struct inject_line *line);
void inject_in_hardirq(void (*fn)(void *arg), void *arg);
int inject_hardirq(struct inject_job *job);
int inject_irq(struct inject_job *job);
int inject_timer(struct inject_job *job);
int inject_call(struct inject_job *job);
int inject_softirq(struct inject_job *job);
int inject_ksoftirqd(struct inject_job *job);
int inject_irq_init(void);
void inject_irq_exit(void);

/* deferred.c */
int inject_work(struct inject_job *job);
int inject_stray_work(struct inject_job *job);
int inject_ambush(struct inject_job *job);

/* storm.c */
extern struct inject_line inject_storm_line;
extern struct inject_tally inject_storm_tally;
int inject_storm(struct inject_job *job);
int inject_calm(struct inject_job *job);
int inject_storm_init(void);
void inject_storm_exit(void);

/* locks.c */
int inject_hold(struct inject_job *job);
int inject_wait(struct inject_job *job);
int inject_locks_init(void);
void inject_locks_exit(void);

/* memory.c */
int inject_huge_pages(struct inject_job *job);
int inject_reclaim(struct inject_job *job);

/* sched.c */
int inject_drowse(struct inject_job *job);

/* steal.c */
void inject_steal_symbol(const char *line);
int inject_steal(struct inject_job *job);
int inject_steal_rate(struct inject_job *job);

#endif /* IFS_INJECT_H */
