// SPDX-License-Identifier: GPL-2.0-only
/*
 * Getting a long event from the record path to the triggers that wait for it
 *
 * The record path can neither wake anybody nor visit every ancestor. It notes
 * the longest event at the nearest cgroup that has an event trigger, puts that
 * on a list and queues an irq_work, which queues a worker. The worker notifies,
 * and hands the event on to the next such cgroup above.
 *
 * The irq_work is itself a hardirq that a trigger could see, so no second one
 * is queued until the worker has run, a hold-off later. An isolated CPU queues
 * none at all: the worker polls for what it noted, and for waits in progress.
 *
 * Ordering
 *
 *	ifs_alarm_hit()			ifs_alarm_workfn()
 *
 *	raise the peak			clear ifs_kicked
 *	set IFS_WATCH_HIT		take ifs_hits
 *	join ifs_hits			clear IFS_WATCH_HIT
 *	set ifs_kicked, kick		take the peak
 *
 * A full barrier separates each step that is taken from the next, and the two
 * go in opposite orders. So a writer that finds a flag already set may skip the
 * step that goes with it: the run that clears that flag has yet to take what
 * came before.
 *
 * Whoever sets IFS_WATCH_HIT owns @hit_node, and gives the list a reference.
 */
#include <linux/bitfield.h>
#include <linux/irq_work.h>
#include <linux/sched/isolation.h>
#include <linux/wait.h>

#include "ifs_watch.h"

#define IFS_HOLD_OFF_MS 10
#define IFS_POLL_MS 100

/* Watches that have a peak. The list holds a reference to each. */
static LLIST_HEAD(ifs_hits);

/* How many event triggers there are; under ifs_watch_lock. */
static unsigned int ifs_alarm_users;

static void ifs_alarm_workfn(struct work_struct *work);
static DECLARE_WORK(ifs_alarm_work, ifs_alarm_workfn);

/* Runs of that work, which alone writes these. */
static unsigned long ifs_runs_begun, ifs_runs_done;
static unsigned long ifs_next_sweep = INITIAL_JIFFIES;
static DECLARE_WAIT_QUEUE_HEAD(ifs_run_wait);

/* Apart from the work, so that a kick cannot put off a run that is awaited. */
static void ifs_delay_workfn(struct work_struct *work)
{
	queue_work(system_unbound_wq, &ifs_alarm_work);
}
static DECLARE_DELAYED_WORK(ifs_delay_work, ifs_delay_workfn);

/* Set from the queueing of ifs_kick until ifs_alarm_work runs. */
static atomic_t ifs_kicked;

static void ifs_kick_fn(struct irq_work *work)
{
	mod_delayed_work(system_unbound_wq, &ifs_delay_work,
			 msecs_to_jiffies(IFS_HOLD_OFF_MS));
}
static DEFINE_IRQ_WORK(ifs_kick, ifs_kick_fn);

static bool ifs_cpu_isolated(int cpu)
{
	return !housekeeping_cpu(cpu, HK_TYPE_TICK) ||
	       !housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
}

static void ifs_queue_kick(void)
{
	int cpu;

	if (likely(cpu_online(raw_smp_processor_id()))) {
		irq_work_queue(&ifs_kick);
		return;
	}

	/*
	 * A CPU that is going down still records, but takes no interrupt. If
	 * only isolated CPUs are left, the next poll does the work.
	 */
	for_each_online_cpu(cpu) {
		if (!ifs_cpu_isolated(cpu)) {
			irq_work_queue_on(&ifs_kick, cpu);
			return;
		}
	}
}

/*
 * A peak is the longest of some events, in us, and the least that triggers knew
 * of any of them before, rounded down and inverted. So a wait that is paid for
 * in instalments fires each trigger once, unless a younger one shares its peak.
 * Whole events are kept apart for that reason. Thresholds are whole
 * microseconds.
 */
#define IFS_PEAK_US GENMASK_ULL(63, 24)
#define IFS_PEAK_FROM GENMASK_ULL(23, 0)
#define IFS_PEAK_FROM_SHIFT 16

static u64 ifs_peak(u64 from_ns, u64 ns)
{
	return FIELD_PREP(IFS_PEAK_US, min_t(u64, ns / NSEC_PER_USEC,
					     FIELD_MAX(IFS_PEAK_US))) |
	       (IFS_PEAK_FROM -
		min_t(u64, from_ns >> IFS_PEAK_FROM_SHIFT, IFS_PEAK_FROM));
}

static void ifs_raise_peak(atomic64_t *peak, u64 more)
{
	s64 old = atomic64_read(peak), new;

	do {
		new = max(old & IFS_PEAK_US, more & IFS_PEAK_US) |
		      max(old & IFS_PEAK_FROM, more & IFS_PEAK_FROM);
	} while (new != old && !atomic64_try_cmpxchg(peak, &old, new));
}

/* Only the first IFS_HUB_LEVEL_MAX levels have sums, so this does not go far. */
static void ifs_add_to_sums(struct ifs_watch *watch, enum ifs_category cat,
			    u64 ns)
{
	/* Pairs with ifs_watch_inherit(). */
	while (watch && (watch = smp_load_acquire(&watch->summer))) {
		u64 *sum = raw_cpu_ptr(watch->sums) + cat;

		WRITE_ONCE(*sum, *sum + ns);
		watch = watch->parent;
	}
}

u64 ifs_alarm_sum(struct ifs_watch *watch, enum ifs_category cat)
{
	u64 ns = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		ns += READ_ONCE(per_cpu_ptr(watch->sums, cpu)[cat]);
	return ns;
}

/*
 * Part of the record path, for an event that some trigger waits for or adds up.
 * @alarmed is the group's own watch or an ancestor's, so its count cannot be zero.
 * It is NULL if the trigger is just coming or going.
 */
void ifs_alarm_hit(struct ifs_group *group, enum ifs_category cat, u64 from_ns,
		   u64 ns)
{
	struct ifs_watch *watch = READ_ONCE(group->watch->alarmed);

	if (!READ_ONCE(group->alarm_ns[cat]))
		ifs_add_to_sums(group->watch, cat, ns - from_ns);
	if (!watch || ns < READ_ONCE(group->watch->least_ns[cat]))
		return;

	ifs_raise_peak(&watch->peak[2 * cat + !!from_ns],
		       ifs_peak(from_ns, ns));
	/*
	 * Peak before flags. Pairs with ifs_alarm_workfn(), which clears them.
	 */
	smp_mb();
	if (!test_bit(IFS_WATCH_HIT, &watch->flags) &&
	    !test_and_set_bit(IFS_WATCH_HIT, &watch->flags)) {
		refcount_inc(&watch->refs);
		llist_add(&watch->hit_node, &ifs_hits);
	}

	/*
	 * Being listed is no sign of a kick: an isolated CPU may have done it.
	 */
	if (!ifs_cpu_isolated(raw_smp_processor_id()) &&
	    !atomic_read(&ifs_kicked) && !atomic_xchg(&ifs_kicked, 1))
		ifs_queue_kick();
}

static bool ifs_watch_deeper(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ifs_watch, visit_node)->level >
	       rb_entry(b, struct ifs_watch, visit_node)->level;
}

/* The deepest come first, so that each is visited once. */
static void ifs_visit_later(struct ifs_watch *watch, struct rb_root *visits)
{
	if (!RB_EMPTY_NODE(&watch->visit_node))
		return;

	refcount_inc(&watch->refs);
	rb_add(&watch->visit_node, visits, ifs_watch_deeper);
}

/*
 * Delivers the peaks of @watch, hands them up, and drops the tree's reference.
 */
static void ifs_visit(struct ifs_watch *watch, struct rb_root *visits)
{
	unsigned int i;

	rb_erase(&watch->visit_node, visits);
	RB_CLEAR_NODE(&watch->visit_node);

	for (i = 0; i < ARRAY_SIZE(watch->peak); i++) {
		struct ifs_watch *above;
		u64 peak;

		if (!atomic64_read(&watch->peak[i]))
			continue;
		peak = atomic64_xchg(&watch->peak[i], 0);
		ifs_trigger_deliver(
			watch, i / 2,
			(~peak & IFS_PEAK_FROM) << IFS_PEAK_FROM_SHIFT,
			FIELD_GET(IFS_PEAK_US, peak) * NSEC_PER_USEC);
		/* After the peak, which may be for a trigger armed just now. */
		above = watch->parent ? READ_ONCE(watch->parent->alarmed) :
					NULL;
		if (above) {
			ifs_raise_peak(&above->peak[i], peak);
			ifs_visit_later(above, visits);
		}
	}
	ifs_watch_put(watch);
}

static void ifs_alarm_poll(void)
{
	lockdep_assert_held(&ifs_watch_lock);

	if (ifs_alarm_users)
		queue_delayed_work(system_unbound_wq, &ifs_delay_work,
				   msecs_to_jiffies(IFS_POLL_MS));
}

/* A work item never runs twice at once, so @visit_node needs no lock. */
static void ifs_alarm_workfn(struct work_struct *work)
{
	struct rb_root visits = RB_ROOT;
	struct ifs_watch *watch, *next;
	struct llist_node *hits;
	struct rb_node *first;

	WRITE_ONCE(ifs_runs_begun, ifs_runs_begun + 1);
	/* A tenant's events can bring a run every hold-off, but not a sweep. */
	if (time_after_eq(jiffies, ifs_next_sweep)) {
		ifs_next_sweep = jiffies + msecs_to_jiffies(IFS_POLL_MS);
		/*
		 * This run takes what the instalments note: they need not kick.
		 */
		atomic_set(&ifs_kicked, 1);
		ifs_settle();
	}
	atomic_xchg(&ifs_kicked, 0);
	hits = llist_del_all(&ifs_hits);
	llist_for_each_entry_safe(watch, next, hits, hit_node) {
		/* Ordered both ways: a writer may reuse the node at once. */
		test_and_clear_bit(IFS_WATCH_HIT, &watch->flags);
		ifs_visit_later(watch, &visits);
		ifs_watch_put(watch);
		cond_resched();
	}

	while ((first = rb_first(&visits))) {
		ifs_visit(rb_entry(first, struct ifs_watch, visit_node),
			  &visits);
		cond_resched();
	}

	spin_lock(&ifs_watch_lock);
	ifs_alarm_poll();
	spin_unlock(&ifs_watch_lock);

	WRITE_ONCE(ifs_runs_done, ifs_runs_begun);
	wake_up_all(&ifs_run_wait);
}

void ifs_alarm_get(void)
{
	ifs_alarm_users++;
	ifs_alarm_poll();
}

void ifs_alarm_put(void)
{
	ifs_alarm_users--;
}

/* Waits for a whole run that begins after this call. */
static void ifs_await_next_run(void)
{
	unsigned long begun = READ_ONCE(ifs_runs_begun);

	queue_delayed_work(system_unbound_wq, &ifs_delay_work,
			   msecs_to_jiffies(IFS_HOLD_OFF_MS));
	wait_event(ifs_run_wait, READ_ONCE(ifs_runs_done) > begun);
}

/*
 * Delivers the events noted so far. The worker does it, because a caller that
 * was throttled half way would keep back those of others. Without @at_once it
 * keeps to the hold-off, so that a tenant cannot make it run more often. May
 * sleep.
 */
void ifs_alarm_flush(bool at_once)
{
	if (!llist_empty(&ifs_hits)) {
		if (at_once)
			queue_work(system_unbound_wq, &ifs_alarm_work);
		else
			ifs_await_next_run();
	}
	flush_work(&ifs_alarm_work);
}

/* An isolated CPU may have listed @watch after the last poll. */
void ifs_alarm_free(struct ifs_watch *watch)
{
	if (test_bit(IFS_WATCH_HIT, &watch->flags))
		queue_work(system_unbound_wq, &ifs_alarm_work);
}
