/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_CGROUP_IFS_TYPES_H
#define _LINUX_CGROUP_IFS_TYPES_H

#include <linux/spinlock_types_raw.h>
#include <linux/types.h>

/*
 * The tasks that left one CPU in the middle of a stall, oldest payment first.
 */
struct ifs_stalls {
	raw_spinlock_t lock;
	struct list_head list;
};

/**
 * struct ifs_stall - a wait in which a task may sleep; see ifs_lock.c
 * @start: when it began, or 0 if there is none
 * @paid: up to when it is in the totals
 * @owner: the key of its culprit
 * @listed: where @node is, once the task has left its CPU; else NULL
 * @node: entry in that list
 * @cat: its category
 * @vague: it has no known owner, so whoever wakes the task stands for one
 */
struct ifs_stall {
	u64 start;
	u64 paid;
	u64 owner;
	struct ifs_stalls *listed;
	struct list_head node;
	u8 cat;
	bool vague;
};

/* A request that is ending: its disk or 0, and when it was made, by ktime_get(). */
struct ifs_served {
	dev_t disk;
	u64 made;
};

/**
 * struct ifs_resource - a task's waits for memory and disks; see ifs_resource.c
 * @flags: what it is doing
 * @reason: why it stalls for memory
 * @refaults: for how many more reclaims it passes for thrashing
 * @completing: the request that is being ended on this task's stack, or 0; the
 *	low bits are the interrupt_context_level() of that
 * @woken_by: the waker's @completing, for a wake-up from another CPU
 * @disk: the disk that it used last, or 0
 * @memcg: the memory cgroup whose limit it ran into, if that is known
 * @ns: the length of the event so far
 * @payer: the group that paid for its last piece, if that wants culprits
 * @blamed_ns: how much of that has been blamed
 * @blamed_at: up to when
 * @running: up to when its time on the CPU is paid, by ifs_task_clock()
 * @sleep: the part of the event in which it is asleep; @sleep.owner is the I/O
 *	limit that holds it
 */
struct ifs_resource {
	u8 flags;
	u8 reason;
	u8 refaults;
	dev_t disk;
	unsigned long completing;
	struct ifs_served woken_by;
	struct mem_cgroup *memcg;
	u64 ns;
	struct ifs_group *payer;
	u64 blamed_ns;
	u64 blamed_at;
	u64 running;
	struct ifs_stall sleep;
};

/**
 * struct ifs_task - where a task's time is going
 * @since: start of the current sleep or wait for a CPU
 * @paid: up to when that wait is in the totals, and blamed
 * @woken: time of the wake-up that has not led to running yet, or 0
 * @throttled: how much of the wait up to @paid was throttled
 * @throttle_base: the current run queue's throttle clock at @paid
 * @node: entry in that run queue's list of waiters
 * @state: running, waiting or sleeping
 * @held: the budget of its own that it waits for, or 0
 * @spinning: a spin is being timed, so spins nested in it are not
 * @inherited: this kworker's item was queued by another item
 * @stall: its wait for a sleeping lock
 * @stall_end: when it got that lock, until the wait is recorded; else 0
 * @spun: one more than the length of a spin that has yet to be recorded, or 0
 * @behalf: the key of the cgroup for which this kernel thread is working, or 0
 * @resource: its waits for memory and disks
 *
 * Times are in ns. Only the task itself writes @spinning, @inherited, @stall_end,
 * @spun and @behalf. The run queue lock protects what comes before @spinning, except that a
 * remote waker sets @woken while the task is on no queue.
 */
struct ifs_task {
	u64 since;
	u64 paid;
	u64 woken;
	u64 throttled;
	u64 throttle_base;
	struct list_head node;
	u8 state;
	u8 held;
	bool spinning;
	bool inherited;
	struct ifs_stall stall;
	u64 stall_end;
	u64 spun;
	u64 behalf;
	struct ifs_resource resource;
};

/**
 * struct ifs_throttle - how quotas have held a task; see task_throttle()
 * @ns: the sum of the intervals that have ended
 * @since: the start of the one in progress, or 0
 * @last_start: the start of the latest that has ended
 * @last_end: and its end
 */
struct ifs_throttle {
	u64 ns;
	u64 since;
	u64 last_start;
	u64 last_end;
};

/* A run queue's waits in progress. Its lock protects @waiters. */
struct ifs_rq {
	struct list_head waiters;
	struct ifs_stalls stalls;
};

#endif /* _LINUX_CGROUP_IFS_TYPES_H */
