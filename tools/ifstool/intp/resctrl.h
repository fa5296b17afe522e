/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps a subject's threads in resctrl monitoring groups of our own.
 *
 * Each group lies under the control group that its threads are in already, so
 * no cache allocation changes. The owner holds a flock() on each of its groups:
 * one with our prefix and no lock was left by a killed run, whichever PID
 * namespace that ran in.
 */
#ifndef INTP_RESCTRL_H
#define INTP_RESCTRL_H

#include "intp/subject.h"
#include "util/msg.h"

#define RESCTRL_DIR "/sys/fs/resctrl"

struct resctrl;

/* Who is in our groups. */
struct resctrl_cover {
	size_t nr_threads, nr_covered;
	struct reason why; /* the others are not */
};

/*
 * Removes stale groups, and makes ours. The host needs none: its control groups
 * count everything. With @take, threads are borrowed from other tools' groups.
 */
int resctrl_open(struct resctrl **out, const struct metric_target *subject,
		 bool take, struct reason *why);

/* At most once a second, adds threads that came and drops those that left. */
const struct resctrl_cover *resctrl_follow(struct resctrl *r);

/* The groups to add up, as full paths; NULL after the last. */
const char *resctrl_group(const struct resctrl *r, size_t index);

/* Gives borrowed threads back, and removes our groups. Accepts NULL. */
void resctrl_close(struct resctrl *r);

#endif
