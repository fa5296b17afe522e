/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Triggers and culprits: what is armed on a v2 cgroup and covers its subtree.
 */
#ifndef _CGROUP_IFS_WATCH_H
#define _CGROUP_IFS_WATCH_H

#include <linux/poll.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>

#include "ifs.h"

/*
 * Bits of ifs_watch.flags. The first two are set while the watch is on a lockless
 * list, and the last once its cgroup may be blamed after it is gone.
 */
enum {
	IFS_WATCH_HIT,
	IFS_WATCH_DROPPED,
	IFS_WATCH_REMEMBERED,
};

#define IFS_NR_PEERS 8

/* A cgroup that calls, or is called: see ifs_calls.c. @called is in jiffies. */
struct ifs_peer {
	u64 id;
	u32 cover_ns;
	u32 called;
};

/**
 * struct ifs_watch - what is armed on one cgroup
 * @refs: held by that cgroup, by each child, and by walks and workers
 * @cgrp: that cgroup, or NULL once it is freed
 * @parent: NULL for the root
 * @level: 0 for the root
 * @children: the watches of its children, dying ones too
 * @sibling: entry in that list
 * @stale_node: entry in the list of those that wait to be pushed down
 * @flags: IFS_WATCH_*
 * @triggers: its triggers
 * @alarm_ns: the shortest event that one of them waits for
 * @least_ns: the same, of this watch and those above
 * @summed: the categories whose totals one of them takes from @sums
 * @sums: by category, time in the subtree while it was @summed; allocated when
 *	first wanted, and kept for as long as the cgroup
 * @summer: the nearest watch, this or one above, that has @sums
 * @alarmed: the nearest watch, this or one above, that has an event trigger
 * @peak: what was left here since the worker looked; for each category, of whole
 *	events and then of instalments
 * @hit_node: entry in the list of those that have such an event
 * @visit_node: entry in the tree of those that the worker has yet to visit
 * @armed_at: since when culprits are wanted here, by local_clock(), or else 0;
 *	written under ifs_blame_mutex as well
 * @blamer: the nearest watch, this or one above, that is so armed
 * @dropped: this cgroup's samples that found no room since the last drain,
 *	by slot
 * @dropped_node: entry in the list of those that have such samples
 * @culprits: allocated when first armed, and kept for as long as the cgroup;
 *	written under ifs_blame_mutex as well
 * @peers: the cgroups with which it has lately exchanged wake-ups
 *
 * ifs_watch_lock protects all but the atomics, @peers and the last three nodes.
 * @least_ns, @summer, @alarmed and @blamer are read without it: an ancestor is always safe to use,
 * and one that is no longer armed leads on to the next.
 */
struct ifs_watch {
	refcount_t refs;
	struct cgroup *cgrp;
	struct ifs_watch *parent;
	unsigned int level;
	struct list_head children;
	struct list_head sibling;
	struct list_head stale_node;
	unsigned long flags;

	struct list_head triggers;
	u64 alarm_ns[IFS_NR_CATEGORIES];
	u64 least_ns[IFS_NR_CATEGORIES];
	unsigned long summed;
	u64 __percpu *sums;
	struct ifs_watch *summer;
	struct ifs_watch *alarmed;
	atomic64_t peak[2 * IFS_NR_CATEGORIES];
	struct llist_node hit_node;
	struct rb_node visit_node;

	u64 armed_at;
	struct ifs_watch *blamer;
	atomic_long_t dropped[IFS_NR_TABLES];
	struct llist_node dropped_node;
	struct ifs_culprits *culprits;
	struct ifs_peer peers[IFS_NR_PEERS];
};

/* ifs_watch.c, which explains the locking */
extern spinlock_t ifs_watch_lock;

void ifs_watch_put(struct ifs_watch *watch);
void ifs_watch_push_down(struct ifs_watch *top);
void ifs_watch_push_down_later(struct ifs_watch *top);
struct cgroup_file_ctx *ifs_file_ctx(struct kernfs_open_file *of);
void *ifs_file_detach(struct kernfs_open_file *of);

/* ifs_tenant.c */
#define IFS_TENANT_HOST 0

unsigned long ifs_tenant_of(struct kernfs_open_file *of);
int ifs_tenant_charge(unsigned long tenant);
void ifs_tenant_uncharge(unsigned long tenant);

/* ifs_alarm.c; the first two under ifs_watch_lock */
void ifs_alarm_get(void);
void ifs_alarm_put(void);
void ifs_alarm_flush(bool at_once);
u64 ifs_alarm_sum(struct ifs_watch *watch, enum ifs_category cat);
void ifs_alarm_free(struct ifs_watch *watch);

/* ifs_trigger.c */
void ifs_trigger_deliver(struct ifs_watch *watch, enum ifs_category cat,
			 u64 from_ns, u64 ns);
int ifs_trigger_show(struct seq_file *sf, void *v);
ssize_t ifs_trigger_write(struct kernfs_open_file *of, char *buf, size_t nbytes,
			  loff_t off);
__poll_t ifs_trigger_poll(struct kernfs_open_file *of, poll_table *wait);
void ifs_trigger_release(struct kernfs_open_file *of);

/* ifs_blame.c; all under ifs_blame_mutex */
extern struct mutex ifs_blame_mutex;

/*
 * @key took @ns from @victim, in the category whose table is @slot. That rests on so
 * many @samples, or with none is exact.
 */
struct ifs_sample {
	struct ifs_group *victim;
	u64 key;
	u64 ns;
	unsigned int slot;
	unsigned int samples;
};

int ifs_blame_alloc(void);
void ifs_blame_get(void);
void ifs_blame_put(void);
bool ifs_blame_drain(void);

/* ifs_behalf.c, ifs_calls.c, ifs_history.c and ifs_usage.c; likewise */
int ifs_behalf_alloc(void);
u64 ifs_calls_cover(struct ifs_watch *victim, u64 id, u64 ns);
int ifs_history_alloc(void);
int ifs_usage_alloc(void);

/* ifs_names.c; all but the first two under ifs_blame_mutex */
int ifs_names_add(struct cgroup *cgrp);
void ifs_names_remove(struct cgroup *cgrp);
void ifs_names_remember(struct ifs_watch *watch);
struct cgroup *ifs_find_cgroup(u64 id);
const char *ifs_cgroup_path(struct cgroup *cgrp);
const char *ifs_kind_name(u64 key);
bool ifs_limit_on_v1(u64 id);
char *ifs_copy_name(u64 key);

/* ifs_culprits.c; the first two under ifs_blame_mutex */
void ifs_culprits_add(const struct ifs_sample *sample);
void ifs_culprits_add_dropped(struct ifs_watch *victim);
void ifs_culprits_offline(struct ifs_watch *watch);
void ifs_culprits_free(struct ifs_watch *watch);
int ifs_culprits_open(struct kernfs_open_file *of);
int ifs_culprits_show(struct seq_file *sf, void *v);
int ifs_follow_show(struct seq_file *sf, void *v);
ssize_t ifs_culprits_write(struct kernfs_open_file *of, char *buf,
			   size_t nbytes, loff_t off);
void ifs_culprits_release(struct kernfs_open_file *of);

#endif /* _CGROUP_IFS_WATCH_H */
