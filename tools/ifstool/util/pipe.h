/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes to a pipe or socket whose reader may stall. They wait without limit
 * while the command should go on. Once it should end, a reader that takes
 * nothing for two seconds is given up, with a message and EPIPE.
 */
#ifndef UTIL_PIPE_H
#define UTIL_PIPE_H

#include "util/base.h"

/* Whether @fd has a reader that can stall it. */
bool pipe_is(int fd);

/* Writes all of @data, to any kind of file. Returns 0 or -errno. */
int pipe_write(int fd, const void *data, size_t len);

/* Has stdout and stderr write in this way. It may replace both pointers. */
void pipe_guard_stdio(void);

/*
 * The command should end from this CLOCK_MONOTONIC time on; 0 is never. A stop
 * signal that is blocked and pending counts too.
 */
void pipe_set_end(uint64_t mono_ns);

/* The command should end now. Safe in a signal handler. */
void pipe_hurry(void);

#endif
