/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much a total has grown within a sliding window, from periodic readings.
 */
#ifndef _CGROUP_IFS_WINDOW_H
#define _CGROUP_IFS_WINDOW_H

#include <linux/math64.h>
#include <linux/minmax.h>

#define IFS_WINDOW_STEPS 10

/* Times are in ns. */
struct ifs_window {
	u64 length;
	unsigned int next;
	struct {
		u64 time;
		u64 total;
	} past[IFS_WINDOW_STEPS];
};

static inline void ifs_window_init(struct ifs_window *win, u64 length, u64 now,
				   u64 total)
{
	unsigned int i;

	win->length = length;
	win->next = 0;
	for (i = 0; i < IFS_WINDOW_STEPS; i++) {
		win->past[i].time = now;
		win->past[i].total = total;
	}
}

/*
 * Takes a reading and returns the growth within the window. Growth since an
 * older reading counts in proportion, so a late timer raises no false alarm.
 */
static inline u64 ifs_window_step(struct ifs_window *win, u64 now, u64 total)
{
	u64 most = 0;
	unsigned int i;

	for (i = 0; i < IFS_WINDOW_STEPS; i++) {
		u64 growth = total - win->past[i].total;
		u64 age = now - win->past[i].time;

		if (age > win->length)
			growth = mul_u64_u64_div_u64(growth, win->length, age);
		most = max(most, growth);
	}

	win->past[win->next].time = now;
	win->past[win->next].total = total;
	win->next = (win->next + 1) % IFS_WINDOW_STEPS;
	return most;
}

#endif /* _CGROUP_IFS_WINDOW_H */
