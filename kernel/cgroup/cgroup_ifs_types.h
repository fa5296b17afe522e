/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_CGROUP_IFS_TYPES_H
#define _LINUX_CGROUP_IFS_TYPES_H

#include <linux/types.h>

/**
 * struct ifs_task - where a task's time is going
 * @since: start of the current sleep or wait for a CPU
 * @queued: start of the part of that wait spent on the current run queue
 * @woken: time of the wake-up that has not led to running yet, or 0
 * @throttled: time of the wait spent throttled on earlier run queues
 * @throttle_base: the current run queue's throttle clock at @queued
 * @state: running, waiting or sleeping
 * @spinning: a spin is being timed, so spins nested in it are not
 *
 * Times are in ns. Only the task itself touches @spinning. The run queue lock
 * protects the rest, except that a remote waker sets @woken while the task is
 * on no queue.
 */
struct ifs_task {
	u64 since;
	u64 queued;
	u64 woken;
	u64 throttled;
	u64 throttle_base;
	u8 state;
	bool spinning;
};

#endif /* _LINUX_CGROUP_IFS_TYPES_H */
