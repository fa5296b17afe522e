/* SPDX-License-Identifier: GPL-2.0-only */
/* Triggers and culprits: what is armed on a v2 cgroup and covers its subtree. */
#ifndef _CGROUP_IFS_WATCH_H
#define _CGROUP_IFS_WATCH_H

#include <linux/poll.h>

#include "ifs.h"

/**
 * struct ifs_watch - what is armed on one cgroup
 * @cgrp: that cgroup
 * @children: the watches of its children, dying ones too
 * @sibling: entry in that list
 * @triggers: its triggers
 * @alarm_ns: the shortest event that one of them waits for
 * @peak_ns: the longest such event in the subtree since the worker looked
 * @armed: culprits are wanted here
 * @dropped: samples that were meant for @culprits and found no room
 * @culprits: allocated when first armed, and kept for as long as the cgroup
 *
 * All is under ifs_watch_mutex, but the record path reads @alarm_ns and @armed
 * and updates the atomics.
 */
struct ifs_watch {
	struct cgroup *cgrp;
	struct list_head children;
	struct list_head sibling;

	struct list_head triggers;
	u64 alarm_ns[IFS_NR_HISTS];
	atomic64_t peak_ns[IFS_NR_HISTS];

	bool armed;
	atomic_long_t dropped[IFS_NR_CLASSES];
	struct ifs_culprits *culprits;
};

/* Nests inside cgroup_mutex and kernfs's locks, and outside the flush mutex. */
extern struct mutex ifs_watch_mutex;

void ifs_watch_push_down(struct ifs_watch *top);

/* ifs_trigger.c */
int ifs_trigger_show(struct seq_file *sf, void *v);
ssize_t ifs_trigger_write(struct kernfs_open_file *of, char *buf, size_t nbytes,
			  loff_t off);
__poll_t ifs_trigger_poll(struct kernfs_open_file *of, poll_table *wait);
void ifs_trigger_release(struct kernfs_open_file *of);

/* ifs_blame.c; all under ifs_watch_mutex */
struct ifs_sample {
	struct ifs_group *victim;
	u64 key;
	u64 ns;
	enum ifs_class cls;
	bool exact;
};

int ifs_blame_get(void);
void ifs_blame_put(void);
bool ifs_blame_drain(void);

/* ifs_culprits.c; the first four under ifs_watch_mutex */
int ifs_culprits_alloc(struct ifs_watch *watch);
void ifs_culprits_offline(struct ifs_watch *watch);
void ifs_culprits_free(struct ifs_watch *watch);
void ifs_culprits_add(const struct ifs_sample *sample);
int ifs_culprits_open(struct kernfs_open_file *of);
int ifs_culprits_show(struct seq_file *sf, void *v);
ssize_t ifs_culprits_write(struct kernfs_open_file *of, char *buf,
			   size_t nbytes, loff_t off);
void ifs_culprits_release(struct kernfs_open_file *of);

#endif /* _CGROUP_IFS_WATCH_H */
