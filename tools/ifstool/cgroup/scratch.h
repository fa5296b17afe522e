/* SPDX-License-Identifier: GPL-2.0-only */
/* A cgroup of our own, for as long as a measurement takes. */
#ifndef CGROUP_SCRATCH_H
#define CGROUP_SCRATCH_H

#include "cgroup/target.h"
#include "util/janitor.h"
#include "util/msg.h"

struct scratch {
	struct target *target; /* give -G its dir[target->hier] */
	struct janitor janitor;
};

/*
 * Makes the cgroup PREFIX-PID below the caller's own, so that the caller's
 * limits still apply: on v2, or else on cpu and cpuacct. A child process
 * removes it even if the caller is killed, so call this before any thread.
 */
int scratch_create(struct scratch *scratch, struct host *host,
		   const char *prefix, struct reason *why);

/* Moves a process, with all of its threads, into it. */
int scratch_enter(const struct scratch *scratch, pid_t pid, struct reason *why);

/* The CPU time used in it so far. */
int scratch_cpu_ns(const struct scratch *scratch, uint64_t *ns);

/*
 * Moves the caller back out, kills whatever else is left inside and removes
 * the cgroup. Accepts a zeroed @scratch; @why may be NULL.
 */
int scratch_remove(struct scratch *scratch, struct reason *why);

#endif
