/* SPDX-License-Identifier: GPL-2.0-only */
/* A sleeping child that cleans up after this process, even after SIGKILL. */
#ifndef UTIL_JANITOR_H
#define UTIL_JANITOR_H

#include <sys/types.h>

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
