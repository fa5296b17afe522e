/* SPDX-License-Identifier: GPL-2.0-only */
/* Child processes. */
#ifndef UTIL_CHILD_H
#define UTIL_CHILD_H

#include <signal.h>

#include "util/base.h"

/* A command that is forked now, and executed when its parent says so. */
struct child {
	pid_t pid; /* 0 once it is reaped */
	int gate; /* a socket to it, until it is released */
};

/* The command gets the signal mask @mask, and /dev/null as its input. */
int child_start(struct child *child, char **argv, const sigset_t *mask);

/* Returns once it has executed the command, or with the error of that. */
int child_release(struct child *child);

/* Does not wait. @status is as a shell gives it: 128 + N for signal N. */
bool child_ended(struct child *child, int *status);

/* Kills and reaps it, if that is still to do. Accepts a zeroed @child. */
void child_stop(struct child *child);

/* A sleeping child that cleans up after this process, even after SIGKILL. */
struct janitor {
	pid_t pid; /* 0: none */
	int lifeline; /* closing it sets the janitor to work */
};

/*
 * @clean runs in the child, with no descriptors, on a copy of memory as it is
 * now, and returns 0 or -errno. Call this before starting any thread.
 */
int janitor_start(struct janitor *janitor, int (*clean)(void *arg), void *arg);

/* Has it clean now, and returns the result; -ECHILD if it is gone. */
int janitor_finish(struct janitor *janitor);

#endif
