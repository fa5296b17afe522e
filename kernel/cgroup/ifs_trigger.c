// SPDX-License-Identifier: GPL-2.0-only
/*
 * interference.trigger: wake a poller on one long event, or on a total within
 * a window
 *
 * Events come from ifs_alarm.c. A worker reads the totals ten times a window. For
 * the host's triggers the record path keeps a sum, so that no tree is flushed.
 * That has a price for each event and level, so tenants' triggers, which are slow,
 * and those of deep cgroups flush their own subtrees instead.
 *
 * All state is under ifs_watch_lock. What takes longer than that may be held
 * for is done by the writer before and after it links its trigger, and so is
 * charged to the writer. Pollers are woken outside the lock, since a tenant
 * chooses how many there are. Closing a file never sleeps, since it runs under
 * a mutex that kernfs shares between files, or within rmdir.
 *
 * A trigger belongs to its file, and is freed as soon as that is released: at
 * the last close, or by rmdir while the file is still open. It has no reference
 * count, so nothing keeps a pointer to it across a dropped lock:
 *
 *  - A worker that notifies takes a reference to the kernfs node instead.
 *  - A worker that reads a total leaves the pointer in ifs_totals::reading,
 *    where the release clears it, and takes a reference to the cgroup.
 *  - write() does not touch the trigger after it has linked it.
 *  - read() and poll() are kernfs operations, which the release waits for.
 */
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/timerqueue.h>

#include "cgroup-internal.h"
#include "ifs_watch.h"
#include "ifs_window.h"

#define IFS_WINDOW_MIN_US (100 * USEC_PER_MSEC)
#define IFS_WINDOW_MAX_US (10 * USEC_PER_SEC)
#define IFS_WINDOW_UNPRIV_US (2 * USEC_PER_SEC)

/* On one cgroup: for each tenant, and for all but the host together. */
#define IFS_CGROUP_TRIGGERS_MAX 64
#define IFS_CGROUP_TENANT_TRIGGERS_MAX 1024

/* A tenant's total may be this old, so that its many triggers share a flush. */
#define IFS_TENANT_TOTAL_AGE_MS 100

/**
 * struct ifs_trigger - the trigger of one open file; times are in ns
 * @watch: that of its cgroup, which releases the file before it is freed
 * @kn: the file to notify
 * @watch_node: entry in that watch's list
 * @cat: the category
 * @tenant: who opened the file
 * @min_ns: the threshold
 * @fired: set by the workers and cleared by poll()
 * @summed: its total comes from the sums of @watch
 * @seasoned: it has fired before, so waits that are older than it were told
 * @window: for a total; its length is 0 for an event
 * @due: when the total is next read, and its place in that order
 * @quiet_until: a total fires at most once a window
 */
struct ifs_trigger {
	struct ifs_watch *watch;
	struct kernfs_node *kn;
	struct list_head watch_node;
	enum ifs_category cat;
	unsigned long tenant;
	u64 min_ns;
	atomic_t fired;
	bool summed;
	bool seasoned;
	struct ifs_window window;
	struct timerqueue_node due;
	u64 quiet_until;
};

/**
 * struct ifs_totals - triggers on totals, and their worker
 * @queue: the triggers, by when they are due
 * @reading: the one whose total is being read, unless it has been closed
 * @work: reads those that are due
 */
struct ifs_totals {
	struct timerqueue_head queue;
	struct ifs_trigger *reading;
	struct delayed_work work;
};

static void ifs_totals_workfn(struct work_struct *work);

#define DEFINE_IFS_TOTALS(name)                                        \
	struct ifs_totals name = { .work = __DELAYED_WORK_INITIALIZER( \
					   name.work, ifs_totals_workfn, 0) }

/* Apart, so that no number of tenants makes the host's triggers late. */
static DEFINE_IFS_TOTALS(ifs_host_totals);
static DEFINE_IFS_TOTALS(ifs_tenant_totals);

static struct ifs_totals *ifs_totals_of(const struct ifs_trigger *t)
{
	return t->tenant == IFS_TENANT_HOST ? &ifs_host_totals :
					      &ifs_tenant_totals;
}

/* Returns the file for ifs_notify(), or NULL if its pollers know already. */
static struct kernfs_node *ifs_trigger_fire(struct ifs_trigger *t)
{
	if (atomic_xchg(&t->fired, 1))
		return NULL;

	kernfs_get(t->kn);
	return t->kn;
}

/* Takes the reference from ifs_trigger_fire(). Call it without the lock. */
static void ifs_notify(struct kernfs_node *kn)
{
	if (kn) {
		kernfs_notify(kn);
		kernfs_put(kn);
	}
}

/*
 * Hands an event that has grown from @from_ns to @ns to the triggers of @watch
 * that want it. They share a file.
 */
void ifs_trigger_deliver(struct ifs_watch *watch, enum ifs_category cat,
			 u64 from_ns, u64 ns)
{
	struct kernfs_node *kn = NULL;
	struct ifs_trigger *t;

	spin_lock(&ifs_watch_lock);
	list_for_each_entry(t, &watch->triggers, watch_node) {
		if (t->window.length || t->cat != cat || ns < t->min_ns ||
		    (t->seasoned && from_ns >= t->min_ns))
			continue;
		t->seasoned = true;
		if (kn)
			atomic_set(&t->fired, 1);
		else
			kn = ifs_trigger_fire(t);
	}
	spin_unlock(&ifs_watch_lock);
	ifs_notify(kn);
}

/* Sets the worker for the first that is due. Under ifs_watch_lock. */
static void ifs_totals_schedule(struct ifs_totals *totals)
{
	struct timerqueue_node *first = timerqueue_getnext(&totals->queue);
	u64 ns;

	if (!first)
		return;

	ns = ifs_elapsed(ktime_get_ns(), first->expires);
	mod_delayed_work(system_unbound_wq, &totals->work,
			 nsecs_to_jiffies(ns) + 1);
}

/* Returns whether @t is the first to be due. */
static bool ifs_total_enqueue(struct ifs_trigger *t, u64 now)
{
	t->due.expires = now + t->window.length / IFS_WINDOW_STEPS;
	return timerqueue_add(&ifs_totals_of(t)->queue, &t->due);
}

/* Returns as ifs_trigger_fire() does. */
static struct kernfs_node *ifs_total_step(struct ifs_trigger *t, u64 total)
{
	u64 now = ktime_get_ns();

	timerqueue_del(&ifs_totals_of(t)->queue, &t->due);
	ifs_total_enqueue(t, now);
	if (ifs_window_step(&t->window, now, total) < t->min_ns ||
	    now < t->quiet_until)
		return NULL;

	t->quiet_until = now + t->window.length;
	return ifs_trigger_fire(t);
}

/* Returns 0 for a cgroup that was removed, whose triggers are gone. */
static u64 ifs_read_total(struct ifs_group *group, enum ifs_category cat,
			  bool summed, unsigned long max_age)
{
	u64 total[IFS_NR_CATEGORIES];

	ifs_settle();
	if (summed)
		return ifs_alarm_sum(group->watch, cat);
	return ifs_group_read_totals(group, total, max_age) ? total[cat] : 0;
}

/* Checks the trigger that is first due. Returns false if none is. */
static bool ifs_totals_check(struct ifs_totals *totals, unsigned long max_age)
{
	struct kernfs_node *kn = NULL;
	struct timerqueue_node *first;
	enum ifs_category cat;
	struct cgroup *cgrp;
	bool summed;
	u64 total;

	spin_lock(&ifs_watch_lock);
	first = timerqueue_getnext(&totals->queue);
	if (!first || first->expires > ktime_get()) {
		ifs_totals_schedule(totals);
		spin_unlock(&ifs_watch_lock);
		return false;
	}
	totals->reading = container_of(first, struct ifs_trigger, due);
	cgrp = totals->reading->watch->cgrp;
	cat = totals->reading->cat;
	summed = totals->reading->summed;
	cgroup_get(cgrp);
	spin_unlock(&ifs_watch_lock);

	total = ifs_read_total(cgrp->ifs, cat, summed, max_age);
	cgroup_put(cgrp);

	spin_lock(&ifs_watch_lock);
	if (totals->reading)
		kn = ifs_total_step(totals->reading, total);
	spin_unlock(&ifs_watch_lock);
	ifs_notify(kn);
	return true;
}

static void ifs_totals_workfn(struct work_struct *work)
{
	struct ifs_totals *totals =
		container_of(work, struct ifs_totals, work.work);
	unsigned long max_age = 0;

	if (totals == &ifs_tenant_totals)
		max_age = msecs_to_jiffies(IFS_TENANT_TOTAL_AGE_MS);
	while (ifs_totals_check(totals, max_age))
		cond_resched();
}

/* Returns whether what @watch wants to hear of changed. Under ifs_watch_lock. */
static bool ifs_update_alarm(struct ifs_watch *watch, enum ifs_category cat)
{
	u64 ns = U64_MAX, old = watch->alarm_ns[cat];
	unsigned long summed = watch->summed;
	struct ifs_trigger *t;

	watch->summed &= ~BIT(cat);
	list_for_each_entry(t, &watch->triggers, watch_node) {
		if (t->cat != cat)
			continue;
		if (t->summed)
			watch->summed |= BIT(cat);
		else if (!t->window.length)
			ns = min(ns, t->min_ns);
	}
	watch->alarm_ns[cat] = ns;
	return ns != old || summed != watch->summed;
}

static bool ifs_trigger_fits(const struct ifs_trigger *new)
{
	const struct ifs_trigger *t;
	unsigned int alike = 0, tenants = 0;

	list_for_each_entry(t, &new->watch->triggers, watch_node) {
		alike += t->tenant == new->tenant;
		tenants += t->tenant != IFS_TENANT_HOST;
	}
	return alike < IFS_CGROUP_TRIGGERS_MAX &&
	       (new->tenant == IFS_TENANT_HOST ||
		tenants < IFS_CGROUP_TENANT_TRIGGERS_MAX);
}

/* On success @t belongs to the file, and rmdir may free it at any time. */
static int ifs_trigger_link(struct ifs_trigger *t, struct kernfs_open_file *of)
{
	struct cgroup_file_ctx *ctx;

	spin_lock(&ifs_watch_lock);
	ctx = ifs_file_ctx(of);
	if (!ctx || !ifs_trigger_fits(t)) {
		spin_unlock(&ifs_watch_lock);
		return ctx ? -ENOSPC : -ENODEV;
	}

	list_add(&t->watch_node, &t->watch->triggers);
	ifs_update_alarm(t->watch, t->cat);
	if (!t->window.length)
		ifs_alarm_get();
	else if (ifs_total_enqueue(t, ktime_get_ns()))
		ifs_totals_schedule(ifs_totals_of(t));
	/* Pairs with ifs_file_trigger(), which takes no lock. */
	smp_store_release(&ctx->ifs, t);
	spin_unlock(&ifs_watch_lock);
	return 0;
}

/* Returns whether @t was the last trigger of a cgroup that is being removed. */
static bool ifs_trigger_unlink(struct ifs_trigger *t)
{
	struct ifs_totals *totals = ifs_totals_of(t);
	bool last;

	spin_lock(&ifs_watch_lock);
	list_del(&t->watch_node);
	if (t->window.length) {
		timerqueue_del(&totals->queue, &t->due);
		if (totals->reading == t)
			totals->reading = NULL;
	} else {
		ifs_alarm_put();
	}
	if (ifs_update_alarm(t->watch, t->cat))
		ifs_watch_push_down_later(t->watch);
	last = list_empty(&t->watch->triggers) &&
	       cgroup_is_dead(t->watch->cgrp);
	spin_unlock(&ifs_watch_lock);
	return last;
}

static int ifs_sums_alloc(struct ifs_watch *watch)
{
	u64 __percpu *sums = __alloc_percpu_gfp(IFS_NR_CATEGORIES * sizeof(u64),
						sizeof(u64),
						GFP_KERNEL_ACCOUNT);

	if (!sums)
		return -ENOMEM;

	scoped_guard(spinlock, &ifs_watch_lock) {
		if (!watch->sums)
			swap(watch->sums, sums);
	}
	free_percpu(sums);
	return 0;
}

static int ifs_arm_total(struct ifs_trigger *t, struct kernfs_open_file *of,
			 struct ifs_group *group)
{
	bool summed = t->tenant == IFS_TENANT_HOST &&
		      group->level <= IFS_HUB_LEVEL_MAX;
	u64 total;
	int ret;

	if (summed && ifs_sums_alloc(group->watch))
		return -ENOMEM;

	t->summed = summed;
	total = ifs_read_total(group, t->cat, summed, 0);
	ifs_window_init(&t->window, t->window.length, ktime_get_ns(), total);
	timerqueue_init(&t->due);
	ret = ifs_trigger_link(t, of);
	if (!ret && summed)
		ifs_watch_push_down(group->watch);
	return ret;
}

/*
 * The order gives write() its meaning: every event that reaches the threshold
 * in this subtree after the return fires the trigger. None that was recorded
 * before the call does, unless a CPU is just then listing its watch.
 */
static int ifs_arm_event(struct ifs_trigger *t, struct kernfs_open_file *of,
			 struct ifs_group *group)
{
	int ret;

	/* Events from before now are not for this trigger. */
	ifs_alarm_flush(t->tenant == IFS_TENANT_HOST);
	ret = ifs_trigger_link(t, of);
	/* Even if the threshold was there: its writer may not be done yet. */
	if (!ret)
		ifs_watch_push_down(group->watch);
	return ret;
}

static char *ifs_next_word(char **text)
{
	*text = skip_spaces(*text ?: "");
	return **text ? strsep(text, " \t\n") : "";
}

static int ifs_category_find(const char *name)
{
	int cat;

	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++) {
		if (!strcmp(name, ifs_categories[cat].name))
			return cat;
	}
	return -EINVAL;
}

/* "CATEGORY event MIN_US" or "CATEGORY total MIN_US WINDOW_US" */
static int ifs_trigger_parse(struct ifs_trigger *t, char *text)
{
	int cat = ifs_category_find(ifs_next_word(&text));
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
		if (window_us % IFS_WINDOW_UNPRIV_US &&
		    t->tenant != IFS_TENANT_HOST)
			return -EINVAL;
	} else if (strcmp(mode, "event") || !ifs_has_hist(cat)) {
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

static struct ifs_trigger *ifs_file_trigger(struct kernfs_open_file *of)
{
	struct cgroup_file_ctx *ctx = of->priv;

	/* Pairs with ifs_trigger_link(). */
	return smp_load_acquire(&ctx->ifs);
}

/* kernfs lets one write to @of run at a time. */
ssize_t ifs_trigger_write(struct kernfs_open_file *of, char *buf, size_t nbytes,
			  loff_t off)
{
	unsigned long tenant = ifs_tenant_of(of);
	bool busy = ifs_file_trigger(of);
	struct ifs_trigger *t;
	int ret;

	/* Not before, since those two use the file's context. */
	CLASS(ifs_op, op)(of);

	t = kzalloc(sizeof(*t), GFP_KERNEL_ACCOUNT);
	if (!t)
		return -ENOMEM;

	t->watch = op.group->watch;
	t->kn = op.kn;
	t->tenant = tenant;
	ret = ifs_trigger_parse(t, buf);
	if (!ret)
		ret = busy ? -EBUSY : ifs_tenant_charge(tenant);
	if (ret)
		goto out_free;

	ret = t->window.length ? ifs_arm_total(t, of, op.group) :
				 ifs_arm_event(t, of, op.group);
	if (!ret)
		return nbytes;

	ifs_tenant_uncharge(tenant);
out_free:
	kfree(t);
	return ret;
}

int ifs_trigger_show(struct seq_file *sf, void *v)
{
	struct ifs_trigger *t = ifs_file_trigger(sf->private);

	if (!t)
		return 0;

	seq_printf(sf, "%s %s %llu", ifs_categories[t->cat].name,
		   t->window.length ? "total" : "event",
		   t->min_ns / NSEC_PER_USEC);
	if (t->window.length)
		seq_printf(sf, " %llu", t->window.length / NSEC_PER_USEC);
	seq_putc(sf, '\n');
	return 0;
}

/*
 * The poller joins the wait queue before it looks at @fired, and a worker sets
 * that before it notifies, so no wake-up is lost.
 */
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
	struct ifs_trigger *t = ifs_file_detach(of);

	if (!t)
		return;

	/* Lets the pollers find that the file is gone. */
	if (ifs_trigger_unlink(t))
		kernfs_notify(t->kn);
	ifs_tenant_uncharge(t->tenant);
	kfree(t);
}
