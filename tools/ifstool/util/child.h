/* SPDX-License-Identifier: GPL-2.0-only */
/* A command that is forked now, and executed when its parent says so. */
#ifndef UTIL_CHILD_H
#define UTIL_CHILD_H

#include <signal.h>

#include "util/base.h"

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

#endif
