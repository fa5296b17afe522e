// SPDX-License-Identifier: GPL-2.0-only
/*
 * interference.trigger: wake a poller on one long event, or on a total within
 * a window
 *
 * The record path cannot wake anybody. It notes the longest event and queues
 * an irq_work, which queues a worker, which notifies. The irq_work is itself a
 * hardirq that a trigger could see, so no second one is queued until the
 * worker has run, a hold-off later. An isolated CPU queues none at all: the
 * worker polls for what it noted.
 *
 * Totals cost the record path nothing. The worker reads them ten times a
 * window.
 */
#include <linux/capability.h>
#include <linux/irq_work.h>
#include <linux/sched/isolation.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "cgroup-internal.h"
#include "ifs_watch.h"
#include "ifs_window.h"

#define IFS_HOLD_OFF_MS 10
#define IFS_ISOLATED_POLL_MS 100
#define IFS_WINDOW_MIN_US (100 * USEC_PER_MSEC)
#define IFS_WINDOW_MAX_US (10 * USEC_PER_SEC)
#define IFS_WINDOW_UNPRIV_US (2 * USEC_PER_SEC)

/* For each cgroup, with and without privilege; and for all that lack it. */
#define IFS_CGROUP_TRIGGERS_MAX 64
#define IFS_UNPRIV_TRIGGERS_MAX 4096

/**
 * struct ifs_trigger - the trigger of one open file; times are in ns
 * @group: the group that it watches
 * @kn: the file to notify
 * @watch_node: entry in that group's list
 * @node: entry in ifs_event_triggers or ifs_total_triggers
 * @cat: the category
 * @privileged: its file was opened with CAP_SYS_RESOURCE
 * @min_ns: the threshold
 * @fired: set by the workers and cleared by poll()
 * @window: for a total; its length is 0 for an event
 * @due: when the total is next read
 * @quiet_until: a total fires at most once a window
 */
struct ifs_trigger {
	struct ifs_group *group;
	struct kernfs_node *kn;
	struct list_head watch_node;
	struct list_head node;
	enum ifs_category cat;
	bool privileged;
	u64 min_ns;
	atomic_t fired;
	struct ifs_window window;
	u64 due;
	u64 quiet_until;
};

/* Under ifs_watch_mutex. */
static LIST_HEAD(ifs_event_triggers);
static LIST_HEAD(ifs_total_triggers);
static unsigned int ifs_unpriv_triggers;

static void ifs_event_workfn(struct work_struct *work);
static void ifs_total_workfn(struct work_struct *work);
static DECLARE_DELAYED_WORK(ifs_event_work, ifs_event_workfn);
static DECLARE_DELAYED_WORK(ifs_total_work, ifs_total_workfn);

/* Set from the queueing of ifs_kick until ifs_event_work runs. */
static atomic_t ifs_kicked;

static void ifs_kick_fn(struct irq_work *work)
{
	mod_delayed_work(system_unbound_wq, &ifs_event_work,
			 msecs_to_jiffies(IFS_HOLD_OFF_MS));
}
static DEFINE_IRQ_WORK(ifs_kick, ifs_kick_fn);

static bool ifs_any_cpu_isolated(void)
{
	return housekeeping_enabled(HK_TYPE_TICK) ||
	       housekeeping_enabled(HK_TYPE_DOMAIN);
}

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

static void ifs_raise_peak(atomic64_t *peak, s64 ns)
{
	s64 old = atomic64_read(peak);

	while (old < ns && !atomic64_try_cmpxchg(peak, &old, ns))
		;
}

/* Part of the record path, for an event that some trigger waits for. */
void ifs_trigger_hit(struct ifs_group *group, enum ifs_category cat, u64 ns)
{
	/* A group's own threshold is the lowest at or above it. */
	while (group && ns >= READ_ONCE(group->alarm_ns[cat])) {
		if (ns >= READ_ONCE(group->watch->alarm_ns[cat]))
			ifs_raise_peak(&group->watch->peak_ns[cat], ns);
		group = group->parent;
	}
	if (ifs_cpu_isolated(raw_smp_processor_id()))
		return;

	/*
	 * Peak before flag; ifs_event_workfn() mirrors it. A higher peak is no
	 * sign of a kick, since an isolated CPU may have left it.
	 */
	smp_mb();
	if (!atomic_read(&ifs_kicked) && !atomic_xchg(&ifs_kicked, 1))
		ifs_queue_kick();
}

static void ifs_trigger_fire(struct ifs_trigger *t)
{
	if (!atomic_xchg(&t->fired, 1))
		kernfs_notify(t->kn);
}

/* Hands the longest event of @cat to the triggers of @watch that want it. */
static void ifs_deliver_peak(struct ifs_watch *watch, enum ifs_category cat)
{
	struct ifs_trigger *t;
	u64 ns;

	if (!atomic64_read(&watch->peak_ns[cat]))
		return;

	ns = atomic64_xchg(&watch->peak_ns[cat], 0);
	list_for_each_entry(t, &watch->triggers, watch_node) {
		if (!t->window.length && t->cat == cat && ns >= t->min_ns)
			ifs_trigger_fire(t);
	}
}

static void ifs_poll_isolated(void)
{
	if (ifs_any_cpu_isolated() && !list_empty(&ifs_event_triggers))
		queue_delayed_work(system_unbound_wq, &ifs_event_work,
				   msecs_to_jiffies(IFS_ISOLATED_POLL_MS));
}

static void ifs_event_workfn(struct work_struct *work)
{
	struct ifs_trigger *t;

	guard(mutex)(&ifs_watch_mutex);
	atomic_xchg(&ifs_kicked, 0);
	list_for_each_entry(t, &ifs_event_triggers, node) {
		ifs_deliver_peak(t->group->watch, t->cat);
		cond_resched();
	}
	ifs_poll_isolated();
}

static u64 ifs_trigger_total(struct ifs_trigger *t)
{
	u64 total[IFS_NR_CATEGORIES];

	ifs_group_read_totals(t->group, total);
	return total[t->cat];
}

static void ifs_total_step(struct ifs_trigger *t)
{
	u64 total = ifs_trigger_total(t), now = ktime_get_ns();

	if (ifs_window_step(&t->window, now, total) >= t->min_ns &&
	    now >= t->quiet_until) {
		t->quiet_until = now + t->window.length;
		ifs_trigger_fire(t);
	}
	t->due = now + t->window.length / IFS_WINDOW_STEPS;
}

static void ifs_total_workfn(struct work_struct *work)
{
	u64 now, next = U64_MAX;
	unsigned long deadline;
	struct ifs_trigger *t;

	guard(mutex)(&ifs_watch_mutex);
	now = ktime_get_ns();
	deadline = jiffies + 1;
	list_for_each_entry(t, &ifs_total_triggers, node) {
		/* mkdir and rmdir wait for the mutex, so go on from here later. */
		if (time_after(jiffies, deadline)) {
			list_rotate_to_front(&t->node, &ifs_total_triggers);
			next = now;
			break;
		}
		if (now >= t->due)
			ifs_total_step(t);
		next = min(next, t->due);
		cond_resched();
	}
	if (next == U64_MAX)
		return;

	now = ktime_get_ns();
	queue_delayed_work(system_unbound_wq, &ifs_total_work,
			   nsecs_to_jiffies(ifs_elapsed(now, next)) + 1);
}

static void ifs_update_alarm(struct ifs_watch *watch, enum ifs_category cat)
{
	struct ifs_trigger *t;
	u64 ns = U64_MAX;

	list_for_each_entry(t, &watch->triggers, watch_node) {
		if (!t->window.length && t->cat == cat)
			ns = min(ns, t->min_ns);
	}
	WRITE_ONCE(watch->alarm_ns[cat], ns);
	ifs_watch_push_down(watch);
}

static void ifs_trigger_arm(struct ifs_trigger *t)
{
	struct ifs_watch *watch = t->group->watch;

	if (t->window.length) {
		ifs_window_init(&t->window, t->window.length, ktime_get_ns(),
				ifs_trigger_total(t));
		list_add(&t->watch_node, &watch->triggers);
		/* The worker resumes at the head: new ones must not cut in. */
		list_add_tail(&t->node, &ifs_total_triggers);
		mod_delayed_work(system_unbound_wq, &ifs_total_work, 0);
		return;
	}

	/* Events from before now are not for this trigger. */
	ifs_deliver_peak(watch, t->cat);
	list_add(&t->watch_node, &watch->triggers);
	list_add(&t->node, &ifs_event_triggers);
	ifs_update_alarm(watch, t->cat);
	ifs_poll_isolated();
}

static char *ifs_next_word(char **text)
{
	*text = skip_spaces(*text ?: "");
	return **text ? strsep(text, " \t\n") : "";
}

/* "CATEGORY event MIN_US" or "CATEGORY total MIN_US WINDOW_US" */
static int ifs_trigger_parse(struct ifs_trigger *t, char *text)
{
	int cat = match_string(ifs_category_names, IFS_NR_CATEGORIES,
			       ifs_next_word(&text));
	const char *mode = ifs_next_word(&text);
	u64 min_us, window_us = 0;

	if (cat < 0 || kstrtou64(ifs_next_word(&text), 10, &min_us) ||
	    !min_us || min_us > S64_MAX / NSEC_PER_USEC)
		return -EINVAL;

	if (!strcmp(mode, "total")) {
		if (kstrtou64(ifs_next_word(&text), 10, &window_us) ||
		    window_us < IFS_WINDOW_MIN_US ||
		    window_us > IFS_WINDOW_MAX_US)
			return -EINVAL;
		if (window_us % IFS_WINDOW_UNPRIV_US && !t->privileged)
			return -EINVAL;
	} else if (strcmp(mode, "event") || cat >= IFS_NR_HISTS) {
		return -EINVAL;
	}
	if (*ifs_next_word(&text))
		return -EINVAL;
	if (!ifs_category_measured(cat))
		return -EOPNOTSUPP;

	t->cat = cat;
	t->min_ns = min_us * NSEC_PER_USEC;
	t->window.length = window_us * NSEC_PER_USEC;
	return 0;
}

/* Tenants can neither use up the host's triggers nor swamp the workers. */
static bool ifs_trigger_fits(const struct ifs_trigger *new)
{
	const struct ifs_trigger *t;
	unsigned int alike = 0;

	list_for_each_entry(t, &new->group->watch->triggers, watch_node)
		alike += t->privileged == new->privileged;

	return alike < IFS_CGROUP_TRIGGERS_MAX &&
	       (new->privileged ||
		ifs_unpriv_triggers < IFS_UNPRIV_TRIGGERS_MAX);
}

ssize_t ifs_trigger_write(struct kernfs_open_file *of, char *buf, size_t nbytes,
			  loff_t off)
{
	struct ifs_trigger *t __free(kfree) =
		kzalloc(sizeof(*t), GFP_KERNEL_ACCOUNT);
	struct cgroup_file_ctx *ctx = of->priv;
	int ret;

	if (!t)
		return -ENOMEM;

	t->privileged =
		file_ns_capable(of->file, &init_user_ns, CAP_SYS_RESOURCE);
	ret = ifs_trigger_parse(t, buf);
	if (ret)
		return ret;
	t->group = of_css(of)->cgroup->ifs;
	t->kn = of->kn;

	guard(mutex)(&ifs_watch_mutex);
	if (ctx->ifs)
		return -EBUSY;
	if (!ifs_trigger_fits(t))
		return -ENOSPC;

	ifs_unpriv_triggers += !t->privileged;
	ifs_trigger_arm(t);
	/* Pairs with ifs_file_trigger(), which takes no lock. */
	smp_store_release(&ctx->ifs, no_free_ptr(t));
	return nbytes;
}

static struct ifs_trigger *ifs_file_trigger(struct kernfs_open_file *of)
{
	struct cgroup_file_ctx *ctx = of->priv;

	/* Pairs with ifs_trigger_write(). */
	return smp_load_acquire(&ctx->ifs);
}

int ifs_trigger_show(struct seq_file *sf, void *v)
{
	struct ifs_trigger *t = ifs_file_trigger(sf->private);

	if (!t)
		return 0;

	seq_printf(sf, "%s %s %llu", ifs_category_names[t->cat],
		   t->window.length ? "total" : "event",
		   t->min_ns / NSEC_PER_USEC);
	if (t->window.length)
		seq_printf(sf, " %llu", t->window.length / NSEC_PER_USEC);
	seq_putc(sf, '\n');
	return 0;
}

__poll_t ifs_trigger_poll(struct kernfs_open_file *of, poll_table *wait)
{
	struct ifs_trigger *t = ifs_file_trigger(of);

	if (!t)
		return DEFAULT_POLLMASK | EPOLLERR | EPOLLPRI;

	/* For its wait queue, which outlives the trigger. */
	kernfs_generic_poll(of, wait);
	return DEFAULT_POLLMASK | (atomic_xchg(&t->fired, 0) ? EPOLLPRI : 0);
}

/* Runs at the last close, or when the cgroup is removed if that comes first. */
void ifs_trigger_release(struct kernfs_open_file *of)
{
	struct ifs_trigger *t = ifs_file_trigger(of);

	if (!t)
		return;

	scoped_guard(mutex, &ifs_watch_mutex) {
		ifs_unpriv_triggers -= !t->privileged;
		list_del(&t->node);
		list_del(&t->watch_node);
		if (!t->window.length)
			ifs_update_alarm(t->group->watch, t->cat);
	}
	/* Lets a poller find that the file is gone. */
	kernfs_notify(t->kn);
	kfree(t);
}
