/* SPDX-License-Identifier: GPL-2.0-only */
/* The event loop: deadlines, stop signals and the caller's descriptors. */
#ifndef UTIL_TICKER_H
#define UTIL_TICKER_H

#include <poll.h>
#include <signal.h>

#include "util/text.h"

enum ticker_event {
	TICKER_TICK, /* a deadline passed */
	TICKER_END, /* the duration is over: take the closing sample */
	TICKER_SIGNAL, /* see @signal */
	TICKER_FD, /* see the revents of the caller's descriptors */
};

struct ticker {
	uint64_t start_ns; /* CLOCK_MONOTONIC */
	uint64_t interval_ns; /* 0: no ticks */
	uint64_t end_ns; /* 0: no end */
	uint64_t next_ns;
	uint64_t missed; /* deadlines skipped because the caller was late */
	int signal;
	bool ending; /* the duration is over, or a stop signal came */
	struct pollfd *fds; /* the caller may set these once it is open */
	size_t nr_fds;
	bool open;
	int timer_fd, signal_fd;
	sigset_t caught;
	sigset_t saved_mask; /* for a child to restore before exec */
};

/*
 * Deadlines are now + n * @interval_ns, n >= 1, so they do not drift. Blocks
 * SIGINT, SIGTERM and SIGHUP (unless ignored, as by nohup) until
 * ticker_close(), and reports them as events. A duration of 0 is endless.
 * A stalled pipe holds up neither a signal nor the end.
 */
int ticker_open(struct ticker *t, uint64_t interval_ns, uint64_t duration_ns,
		struct reason *why);

/* Reports one more signal, such as SIGWINCH or SIGCHLD. */
int ticker_catch(struct ticker *t, int signal);

/*
 * Gives @fn each event, up to the one that sets t->ending. Returns 0 then, or
 * else the first result of @fn that is not 0.
 */
int ticker_run(struct ticker *t, int (*fn)(void *ctx, enum ticker_event event),
	       void *ctx, struct reason *why);

/* Accepts one that is zeroed or closed. */
void ticker_close(struct ticker *t);

/*
 * Writes to a pipe or socket whose reader may stall. They wait without limit
 * while the command should go on. Once it should end, a reader that takes
 * nothing for two seconds is given up, with a message and EPIPE.
 */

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
