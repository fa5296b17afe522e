// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interference statistics (IFS): how much time was taken from a cgroup
 *
 * An event is a stretch of time in which a task wanted to get on with its work
 * and could not. Its length is added to a total, and when it ends is counted in
 * a histogram, of the cgroup that the task is then in. Values are task time:
 * two tasks that wait 1 ms make 2 ms. The idle task is never a victim.
 *
 * A task's life divides into parts that do not overlap:
 *
 *	on a CPU	its own work, spinlock, softirq, hardirq
 *	runnable	rundelay, throttle
 *	blocked		sleep
 *
 * memstall takes its time from the task's own work and from sleep, and iowait
 * from sleep, so both add to the five that are neither.
 *
 * A 3 ms hardirq within 12 ms of softirq work makes one event of each
 * length, and a spin that they interrupt is not made longer. The remaining
 * categories (wakelat, mutex, rwsem, smt, steal) are other views of the same
 * time and must not be added to these.
 *
 * A long wait for a CPU, a sleeping lock, memory or a disk joins the total in instalments: see
 * ifs_settle.c. What precedes irq_enter() or follows irq_exit() stays in the
 * task's own time, as do NMIs.
 *
 * The files and their meaning are in Documentation/admin-guide/cgroup-ifs.rst.
 *
 * From an event to a reader
 *
 *	hooks			record path		process context
 *
 *	ifs_sched.c  -+-> ifs_rows.c ----------> ifs_counters.c -> ifs_files.c
 *	ifs_irq.c     |
 *	ifs_lock.c    +-> a peak, an irq_work -> ifs_alarm.c ----> ifs_trigger.c
 *	ifs_spin.c    |
 *	ifs_smt.c     +-> a per-CPU ring ------> ifs_blame.c ----> ifs_culprits.c
 *	ifs_steal.c
 *
 * The record path runs with interrupts off, under a run queue lock or in the
 * slow path of any other lock. So it takes none, and each of the three arrows
 * is a lockless hand-over, explained in the file that it leads to. The second
 * and third are used only for cgroups that ifs_watch.c has marked.
 *
 * Lock order
 *
 *	cgroup_mutex			ifs_blame_mutex
 *	  ifs_watch_lock		  ifs_watch_lock
 *					  ifs_group::lock
 *					  irq_desc::lock, kernfs_rename_lock
 *					  rq::lock
 *					    ifs_stalls::lock
 *
 * The two mutexes never nest, nor do ifs_watch_lock and a group's. Interrupts take
 * none of those four. ifs_watch.c says why tenants reach only the spinlocks.
 *
 * Lifetime
 *
 * This file ties a group to the life of its cgroup:
 *
 *	mkdir	__cgroup_ifs_alloc(), before a task or a file can reach it
 *	rmdir	__cgroup_ifs_offline(): the files are gone, with their triggers
 *	retire	ifs_retire_workfn(), a grace period after its last user. The
 *		counters go, though pages may keep the cgroup dying for days.
 *	free	__cgroup_ifs_free(), from a worker, after the last reference and
 *		a grace period; or at once, unused, if cgroup_create() fails
 *
 * The record path holds no reference. It finds the group through a task's
 * css_set with interrupts off, which the grace period waits for. What it left
 * behind may still point to the group: the trail, a sample on a ring, an entry
 * on a lockless list, a row. Retiring clears the trail and the rows, and freeing
 * drains the samples; the list of alarms counts references to the watch instead. A child
 * pins its parent, so every ancestor of a live group may be used freely.
 */
#define pr_fmt(fmt) "cgroup_ifs: " fmt

#include <linux/init.h>
#include <linux/kstrtox.h>

#include "cgroup-internal.h"
#include "ifs.h"

const struct ifs_category_desc ifs_categories[IFS_NR_CATEGORIES] = {
#define IFS_CATEGORY(...) { __VA_ARGS__ },
#include <linux/cgroup_ifs_list.h>
#undef IFS_CATEGORY
};

DEFINE_STATIC_KEY_FALSE(cgroup_ifs_key);
EXPORT_SYMBOL_GPL(cgroup_ifs_key);

static bool ifs_wanted __initdata =
	IS_ENABLED(CONFIG_CGROUP_IFS_DEFAULT_ENABLED);

static int __init ifs_setup(char *str)
{
	if (kstrtobool(str, &ifs_wanted))
		pr_warn("ignoring '%s': use cgroup_ifs=0 or cgroup_ifs=1\n",
			str);
	return 1;
}
__setup("cgroup_ifs=", ifs_setup);

void ifs_record_slowly(struct task_struct *p, struct ifs_group *group,
		       unsigned int kind, u64 ns)
{
	ifs_charge(p, group, kind, ns, ifs_bucket(ns));
	if (kind == IFS_WOKEN) {
		ifs_check_alarm(group, IFS_WAKELAT, 0, ns);
		kind = IFS_RUNDELAY;
	}
	ifs_check_alarm(group, kind, 0, ns);
}

/* One at a time, or a tenant's rmdirs could occupy every CPU and delay triggers. */
static struct workqueue_struct *ifs_retire_wq __ro_after_init;

static void ifs_retire_workfn(struct work_struct *work)
{
	struct ifs_group *group =
		container_of(to_rcu_work(work), struct ifs_group, retirement);

	ifs_group_retire(group);
	ifs_group_put(group->parent);
	cgroup_put(group->removed);
}

/* Any context but the record path. A root never loses its last user. */
void ifs_group_put(struct ifs_group *group)
{
	if (refcount_dec_and_test(&group->users)) {
		INIT_RCU_WORK(&group->retirement, ifs_retire_workfn);
		queue_rcu_work(ifs_retire_wq, &group->retirement);
	}
}

static int ifs_attach(struct cgroup *cgrp, struct ifs_group *parent)
{
	int ret;

	cgrp->ifs = ifs_group_alloc(parent);
	if (!cgrp->ifs)
		return -ENOMEM;

	ret = cgroup_on_dfl(cgrp) ? ifs_watch_alloc(cgrp) : 0;
	if (ret) {
		ifs_group_release(cgrp->ifs);
		cgrp->ifs = NULL;
	} else if (parent) {
		refcount_inc(&parent->users);
	}
	return ret;
}

/*
 * Runs before the first fork, so the hooks see every task from its start. The
 * key never changes afterwards: hooks that come in pairs rely on that.
 */
void __init __cgroup_ifs_init(void)
{
	ifs_counters_init();
	if (!ifs_wanted)
		return;

	ifs_retire_wq = alloc_ordered_workqueue("cgroup_ifs_retire", 0);
	if (!ifs_retire_wq || ifs_attach(&cgrp_dfl_root.cgrp, NULL))
		pr_err("out of memory, staying off\n");
	else
		static_branch_enable(&cgroup_ifs_key);
}

int __cgroup_ifs_alloc(struct cgroup *cgrp)
{
	struct ifs_group *parent = cgroup_parent(cgrp)->ifs;

	if (cgroup_on_dfl(cgrp))
		return ifs_attach(cgrp, parent);
	if ((cgrp->root->subsys_mask & IFS_V1_CONTROLLERS) && ifs_v1_root)
		return ifs_attach(cgrp, parent ?: ifs_v1_root);
	return 0;
}

/* A new css_set leads to a live cgroup, or to one that an older set leads to. */
void __cgroup_ifs_get(struct cgroup *cgrp)
{
	if (cgrp->ifs)
		refcount_inc(&cgrp->ifs->users);
}

void __cgroup_ifs_put(struct cgroup *cgrp)
{
	if (cgrp->ifs)
		ifs_group_put(cgrp->ifs);
}

/* The cgroup's files are gone, but tasks that are exiting may still record. */
void __cgroup_ifs_offline(struct cgroup *cgrp)
{
	if (!cgrp->ifs)
		return;

	cgroup_get(cgrp);
	cgrp->ifs->removed = cgrp;
	if (cgroup_on_dfl(cgrp))
		ifs_watch_offline(cgrp->ifs);
	ifs_group_put(cgrp->ifs);
}

void __cgroup_ifs_free(struct cgroup *cgrp)
{
	if (!cgrp->ifs)
		return;

	if (cgrp->ifs->watch)
		ifs_watch_free(cgrp->ifs);
	if (!cgrp->ifs->removed)
		ifs_group_put(cgrp->ifs->parent);
	ifs_group_release(cgrp->ifs);
}
