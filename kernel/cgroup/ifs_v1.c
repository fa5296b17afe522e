// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interference statistics in the v1 hierarchy that has the cpu controller
 *
 * While that is mounted, each event is recorded there as well as in v2. The
 * controller's root moves from one hierarchy to another as they are mounted,
 * so its group is kept here and not in a cgroup.
 *
 * The controller moves only while it has no css but its root. So an event that
 * races with a mount or an unmount goes to ifs_v1_root, or is in v2 alone. The
 * root's group is never freed, and any other lives as long as its css.
 */
#include "ifs.h"

struct ifs_group *ifs_v1_root __ro_after_init;

/* The group of a css of the cpu controller. */
struct ifs_group *ifs_v1_group(struct cgroup_subsys_state *css)
{
	return css->parent ? css->cgroup->ifs : ifs_v1_root;
}

void ifs_v1_charge(struct task_struct *p, unsigned int kind, u64 ns,
		   unsigned int bucket)
{
	struct ifs_group *group = ifs_v1_group(task_css(p, cpu_cgrp_id));

	if (likely(group))
		ifs_group_charge(group, kind, ns, bucket);
}

/* The names have no prefix in openEuler, where readers of these came from. */
static struct cftype ifs_v1_files[] = {
	{
		.name = "interference.stat",
		.flags = CFTYPE_NO_PREFIX,
		.seq_show = ifs_stat_show,
		.write = ifs_stat_write,
	},
	{
		.name = "interference.raw",
		.flags = CFTYPE_NO_PREFIX,
		.seq_show = ifs_raw_show,
	},
	{
		.name = "interference.changes",
		.flags = CFTYPE_NO_PREFIX,
		.seq_show = ifs_changes_show,
	},
	{} /* terminate */
};

static int __init ifs_v1_init(void)
{
	if (!cgroup_ifs_enabled())
		return 0;

	ifs_v1_root = ifs_group_alloc(NULL);
	if (!ifs_v1_root)
		return -ENOMEM;

	return cgroup_add_legacy_cftypes(&cpu_cgrp_subsys, ifs_v1_files);
}
subsys_initcall(ifs_v1_init);
