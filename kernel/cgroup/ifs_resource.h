/* SPDX-License-Identifier: GPL-2.0-only */
/* Between the files that account and blame waits for memory and disks. */
#ifndef _CGROUP_IFS_RESOURCE_H
#define _CGROUP_IFS_RESOURCE_H

#include <linux/cgroup_ifs_stalls.h>
#include <linux/sched/clock.h>

#include "ifs_blame.h"
#include "ifs_watch.h"

/* A limit or a disk keeps this part of each wait, so that it is always named. */
#define IFS_NAMING_PART 32
/* Tenants choose the depth, so only so many levels are searched for a limit. */
#define IFS_LIMIT_LEVELS 32

static inline bool ifs_in_user_task(void)
{
	return in_task() && !(current->flags & PF_KTHREAD);
}

/* ifs_usage.c */

enum ifs_usage_kind {
	IFS_USAGE_DISK = 1,
	IFS_USAGE_JOURNAL,
	IFS_USAGE_GROWTH,
	IFS_USAGE_REGROWTH,
};

#define IFS_USAGE_KIND GENMASK_ULL(2, 0)

static inline u64 ifs_usage_id(enum ifs_usage_kind kind, u64 number)
{
	return number << 3 | kind;
}

/**
 * struct ifs_usage_query - some of the latest uses of a resource
 * @id: the resource
 * @from: the earliest time that counts, by local_clock()
 * @enough: earlier uses do not count once this much is found
 * @own_id: the id of the victim's cgroup, or 0
 * @own_from: its uses count only from this time
 * @own_key: and go to this key
 */
struct ifs_usage_query {
	u64 id;
	u64 from;
	u64 enough;
	u64 own_id;
	u64 own_from;
	u64 own_key;
};

void ifs_usage_note(u64 id, u64 key, u64 weight, u64 grain_ns);
u64 ifs_usage_total(const struct ifs_usage_query *query);
void ifs_usage_share(const struct ifs_usage_query *query, u64 total, u64 ns,
		     struct ifs_shares *shares);
u64 ifs_usage_draw(u64 id, u64 from);
u64 ifs_lasting_key(struct cgroup *cgrp);
u64 ifs_user_key(void);

/* ifs_memory.c */
void ifs_blame_memory(struct ifs_shares *shares, u64 ns);

/* ifs_disk.c */
#ifdef CONFIG_BLOCK
u64 ifs_io_limit(struct task_struct *p);
void ifs_use_mapping(struct address_space *mapping);
#else
static inline u64 ifs_io_limit(struct task_struct *p)
{
	return IFS_KEY_UNKNOWN;
}

static inline void ifs_use_mapping(struct address_space *mapping)
{
}
#endif

#endif /* _CGROUP_IFS_RESOURCE_H */
