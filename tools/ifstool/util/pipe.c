// SPDX-License-Identifier: GPL-2.0-only
/*
 * O_NONBLOCK would reach every process that shares the pipe, so this polls and
 * then writes no more than a ready pipe is sure to take.
 */
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "util/text.h"
#include "util/ticker.h"

#define SLICE_MS 100
#define PATIENCE_MS 2000

static volatile sig_atomic_t hurried;
static uint64_t end_ns;
static bool gave_up;

void pipe_set_end(uint64_t mono_ns)
{
	end_ns = mono_ns;
}

void pipe_hurry(void)
{
	hurried = true;
}

bool pipe_is(int fd)
{
	struct stat st;

	return !fstat(fd, &st) &&
	       (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
}

static bool should_end(void)
{
	sigset_t pending;

	sigpending(&pending);
	return hurried || (end_ns && clock_mono_ns() >= end_ns) ||
	       sigismember(&pending, SIGINT) ||
	       sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
}

static bool await_room(int fd)
{
	struct pollfd room = { fd, POLLOUT };
	int waited_ms = 0;

	while (poll(&room, 1, gave_up ? 0 : SLICE_MS) <= 0) {
		if (gave_up)
			return false;
		waited_ms += should_end() ? SLICE_MS : 0;
		if (waited_ms <= PATIENCE_MS)
			continue;
		gave_up = true;
		if (fd != STDERR_FILENO)
			msg_error(
				"the reader of the output took nothing for %d s after the end of the run, so the rest is dropped; write to a file to keep it all",
				PATIENCE_MS / 1000);
		return false;
	}
	return true;
}

int pipe_write(int fd, const void *data, size_t len)
{
	bool stalls = pipe_is(fd);
	const char *at = data;

	while (len) {
		ssize_t done;

		if (stalls && !await_room(fd))
			return -EPIPE;
		done = write(fd, at, stalls ? min_u64(len, PIPE_BUF) : len);
		if (done < 0 && (errno == EINTR || (stalls && errno == EAGAIN)))
			continue;
		if (done <= 0)
			return done ? -errno : -EIO;
		at += done;
		len -= done;
	}
	return 0;
}

static ssize_t write_stream(void *fd, const char *data, size_t len)
{
	int err = pipe_write(*(int *)fd, data, len);

	if (!err)
		return (ssize_t)len;
	errno = -err;
	return 0;
}

static FILE *guard(FILE *stream, int *fd, int buffering)
{
	static const cookie_io_functions_t calls = { .write = write_stream };
	FILE *guarded = pipe_is(*fd) ? fopencookie(fd, "w", calls) : NULL;

	if (!guarded)
		return stream;
	fflush(stream);
	setvbuf(guarded, NULL, buffering, 0);
	return guarded;
}

void pipe_guard_stdio(void)
{
	static int out = STDOUT_FILENO, err = STDERR_FILENO;
	static bool done;

	if (done)
		return;
	done = true;
	stdout = guard(stdout, &out, _IOFBF);
	stderr = guard(stderr, &err, _IONBF);
}
