// SPDX-License-Identifier: GPL-2.0-only
/*
 * Triggers and culprits cover a subtree, but the record path looks at one
 * group only. So what is armed on a cgroup is copied down to its descendants.
 *
 * The walk has lists of its own: a new cgroup joins its parent's some time
 * after its group was set up, and would miss what was armed in between.
 *
 * Locking
 *
 * A tenant can be throttled or starved for seconds wherever it can be
 * preempted. If it then held a mutex, or were next in line for one, all who
 * need that mutex would wait as long, some with cgroup_mutex held. So what a
 * tenant can reach, mkdir and rmdir included, takes spinlocks only, each for a
 * time that does not grow with the tree:
 *
 *	ifs_watch_lock	the watches, the triggers, and what each file has armed
 *	ifs_group::lock	the statistics; see ifs_counters.c
 *
 * Neither nests in the other, and interrupts take neither. Both nest in
 * ifs_blame_mutex, which is for workers and for those with CAP_PERFMON.
 * ifs_op_begin() keeps rmdir from waiting for a file operation.
 */
#include <linux/slab.h>

#include "cgroup-internal.h"
#include "ifs_watch.h"

DEFINE_SPINLOCK(ifs_watch_lock);

/* Watches that wait to be pushed down. The list holds a reference to each. */
static LIST_HEAD(ifs_stale_watches);

/* A watch stays in the tree until its last reference goes. May sleep. */
void ifs_watch_put(struct ifs_watch *watch)
{
	while (watch) {
		struct ifs_watch *parent = watch->parent;

		if (!refcount_dec_and_lock(&watch->refs, &ifs_watch_lock))
			return;
		list_del(&watch->sibling);
		spin_unlock(&ifs_watch_lock);
		free_percpu(watch->sums);
		kfree(watch);
		watch = parent;
		cond_resched();
	}
}

/*
 * Copies the parent's state and adds the watch's own. The record path reads the
 * group's fields and then the watch's with no barrier between, and copes with
 * any mixture of old and new: see ifs_alarm_hit().
 */
static void ifs_watch_inherit(struct ifs_watch *watch)
{
	struct ifs_watch *alarmed = NULL, *blamer = NULL, *summer = NULL;
	struct ifs_group *group;
	unsigned int cat;

	lockdep_assert_held(&ifs_watch_lock);

	if (!watch->cgrp)
		return;

	group = watch->cgrp->ifs;
	if (watch->parent) {
		alarmed = watch->parent->alarmed;
		blamer = watch->parent->blamer;
		summer = watch->parent->summer;
	}
	/* Pairs with ifs_add_to_sums(), which needs the sums zeroed. */
	smp_store_release(&watch->summer, watch->sums ? watch : summer);
	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++) {
		u64 ns = watch->alarm_ns[cat];

		if (ns != U64_MAX)
			alarmed = watch;
		if (watch->parent)
			ns = min(ns, watch->parent->least_ns[cat]);
		WRITE_ONCE(watch->least_ns[cat], ns);
		if (watch->summed & BIT(cat) ||
		    (group->parent && !group->parent->alarm_ns[cat]))
			ns = 0;
		WRITE_ONCE(group->alarm_ns[cat], ns);
	}
	WRITE_ONCE(group->alarm_ns[IFS_WOKEN],
		   min(group->alarm_ns[IFS_RUNDELAY],
		       group->alarm_ns[IFS_WAKELAT]));
	WRITE_ONCE(watch->alarmed, alarmed);
	WRITE_ONCE(watch->blamer, watch->armed_at ? watch : blamer);
	WRITE_ONCE(group->blamed_since,
		   max(watch->armed_at,
		       blamer ? group->parent->blamed_since : 0));
}

/*
 * One move from @pos in a pre-order walk of @top's subtree; NULL at its end.
 * @fresh says whether the walk has just reached a watch, or is back from below.
 */
static struct ifs_watch *ifs_watch_move(struct ifs_watch *pos,
					struct ifs_watch *top, bool *fresh)
{
	if (*fresh && !list_empty(&pos->children))
		return list_first_entry(&pos->children, struct ifs_watch,
					sibling);
	if (pos == top)
		return NULL;

	*fresh = !list_is_last(&pos->sibling, &pos->parent->children);
	return *fresh ? list_next_entry(pos, sibling) : pos->parent;
}

/*
 * Makes a change to what is armed on @top take effect. Between moves
 * this holds only a reference, and may sleep. Walks can overtake each other,
 * because each copies what the parent has at that moment.
 */
void ifs_watch_push_down(struct ifs_watch *top)
{
	struct ifs_watch *pos, *next;
	bool fresh = true;

	refcount_inc(&top->refs);
	for (pos = top; pos; pos = next) {
		scoped_guard(spinlock, &ifs_watch_lock) {
			if (fresh)
				ifs_watch_inherit(pos);
			next = ifs_watch_move(pos, top, &fresh);
			if (next)
				refcount_inc(&next->refs);
		}
		ifs_watch_put(pos);
		cond_resched();
	}
}

static struct ifs_watch *ifs_take_stale(void)
{
	struct ifs_watch *watch;

	spin_lock(&ifs_watch_lock);
	watch = list_first_entry_or_null(&ifs_stale_watches, struct ifs_watch,
					 stale_node);
	if (watch)
		list_del_init(&watch->stale_node);
	spin_unlock(&ifs_watch_lock);
	return watch;
}

static void ifs_stale_workfn(struct work_struct *work)
{
	struct ifs_watch *watch;

	while ((watch = ifs_take_stale())) {
		ifs_watch_push_down(watch);
		ifs_watch_put(watch);
	}
}
static DECLARE_WORK(ifs_stale_work, ifs_stale_workfn);

/* For a threshold that rose: until then, events are noted that nobody wants. */
void ifs_watch_push_down_later(struct ifs_watch *top)
{
	lockdep_assert_held(&ifs_watch_lock);

	if (!list_empty(&top->stale_node))
		return;

	refcount_inc(&top->refs);
	list_add_tail(&top->stale_node, &ifs_stale_watches);
	queue_work(system_unbound_wq, &ifs_stale_work);
}

/* For use after ifs_op_begin(). Returns NULL if rmdir has released the file. */
struct cgroup_file_ctx *ifs_file_ctx(struct kernfs_open_file *of)
{
	lockdep_assert_held(&ifs_watch_lock);

	return of->priv;
}

/* For ->release(), whose caller frees the context. Returns what it armed. */
void *ifs_file_detach(struct kernfs_open_file *of)
{
	struct cgroup_file_ctx *ctx = of->priv;

	spin_lock(&ifs_watch_lock);
	of->priv = NULL;
	spin_unlock(&ifs_watch_lock);
	return ctx->ifs;
}

/*
 * Joins the parent's list and inherits in one critical section. So a walk
 * either finds this watch, or had updated the parent before it was copied.
 */
int ifs_watch_alloc(struct cgroup *cgrp)
{
	struct ifs_watch *watch __free(kfree) =
		kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	struct ifs_group *group = cgrp->ifs;

	if (!watch)
		return -ENOMEM;

	refcount_set(&watch->refs, 1);
	watch->cgrp = cgrp;
	watch->level = group->level;
	INIT_LIST_HEAD(&watch->children);
	INIT_LIST_HEAD(&watch->stale_node);
	INIT_LIST_HEAD(&watch->triggers);
	RB_CLEAR_NODE(&watch->visit_node);
	memset64(watch->alarm_ns, U64_MAX, IFS_NR_CATEGORIES);

	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) && group->parent &&
	    ifs_names_add(cgrp))
		return -ENOMEM;

	spin_lock(&ifs_watch_lock);
	if (group->parent) {
		watch->parent = group->parent->watch;
		refcount_inc(&watch->parent->refs);
		/* At the front, so that mkdir cannot keep a walk going. */
		list_add(&watch->sibling, &watch->parent->children);
	}
	ifs_watch_inherit(watch);
	group->watch = no_free_ptr(watch);
	spin_unlock(&ifs_watch_lock);
	return 0;
}

/* Whatever an open file had armed went when kernfs released that file. */
void ifs_watch_offline(struct ifs_group *group)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS))
		ifs_culprits_offline(group->watch);
}

/*
 * The watch can outlive its cgroup, in the hands of a walk or of the alarm
 * worker. A walk finds @cgrp cleared, under the lock; the worker finds no
 * triggers.
 */
void ifs_watch_free(struct ifs_group *group)
{
	struct ifs_watch *watch = group->watch;

	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS))
		ifs_culprits_free(watch);
	if (IS_ENABLED(CONFIG_CGROUP_IFS_TRIGGERS))
		ifs_alarm_free(watch);
	scoped_guard(spinlock, &ifs_watch_lock)
		watch->cgrp = NULL;
	ifs_watch_put(watch);
}
