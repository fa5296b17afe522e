// SPDX-License-Identifier: GPL-2.0-only
/*
 * Triggers and culprits cover a subtree, but the record path looks at one
 * group only. So what is armed on a cgroup is copied down to its descendants.
 *
 * The walk has lists of its own: a new cgroup joins its parent's some time
 * after its group was set up, and would miss what was armed in between.
 */
#include <linux/slab.h>

#include "ifs_watch.h"

DEFINE_MUTEX(ifs_watch_mutex);

static void ifs_watch_inherit(struct ifs_watch *watch)
{
	struct ifs_group *group = watch->cgrp->ifs, *parent = group->parent;
	unsigned int cat;

	WRITE_ONCE(group->blamed, watch->armed || (parent && parent->blamed));
	for (cat = 0; cat < IFS_NR_HISTS; cat++) {
		u64 above = parent ? parent->alarm_ns[cat] : U64_MAX;

		WRITE_ONCE(group->alarm_ns[cat],
			   min(watch->alarm_ns[cat], above));
	}
}

/* The watch after @pos in a pre-order walk of @top's subtree, or NULL. */
static struct ifs_watch *ifs_watch_next(struct ifs_watch *pos,
					struct ifs_watch *top)
{
	if (!list_empty(&pos->children))
		return list_first_entry(&pos->children, struct ifs_watch,
					sibling);

	while (pos != top) {
		struct ifs_watch *parent = pos->cgrp->ifs->parent->watch;

		if (!list_is_last(&pos->sibling, &parent->children))
			return list_next_entry(pos, sibling);
		pos = parent;
	}
	return NULL;
}

/* Makes a change to @top->armed or @top->alarm_ns take effect. */
void ifs_watch_push_down(struct ifs_watch *top)
{
	struct ifs_watch *pos;

	lockdep_assert_held(&ifs_watch_mutex);

	for (pos = top; pos; pos = ifs_watch_next(pos, top)) {
		ifs_watch_inherit(pos);
		cond_resched();
	}
}

int ifs_watch_alloc(struct cgroup *cgrp)
{
	struct ifs_watch *watch __free(kfree) =
		kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	struct ifs_group *group = cgrp->ifs;

	if (!watch)
		return -ENOMEM;

	watch->cgrp = cgrp;
	INIT_LIST_HEAD(&watch->children);
	INIT_LIST_HEAD(&watch->triggers);
	memset64(watch->alarm_ns, U64_MAX, IFS_NR_HISTS);

	guard(mutex)(&ifs_watch_mutex);
	if (group->parent) {
		if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) &&
		    ifs_culprits_alloc(watch))
			return -ENOMEM;
		list_add_tail(&watch->sibling, &group->parent->watch->children);
	}
	ifs_watch_inherit(watch);
	group->watch = no_free_ptr(watch);
	return 0;
}

/* Whatever an open file had armed went when kernfs released that file. */
void ifs_watch_offline(struct ifs_group *group)
{
	guard(mutex)(&ifs_watch_mutex);
	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS))
		ifs_culprits_offline(group->watch);
}

void ifs_watch_free(struct ifs_group *group)
{
	guard(mutex)(&ifs_watch_mutex);
	if (IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS))
		ifs_culprits_free(group->watch);
	list_del(&group->watch->sibling);
	kfree(group->watch);
}
