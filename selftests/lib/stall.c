// SPDX-License-Identifier: GPL-2.0-only
/*
 * How long the host kept this machine from running, by the host's own count.
 *
 *	$IFS_HOST_THREADS	the schedstat files of the emulator's threads
 *	$IFS_HOST_STAT		the host's /proc/stat, as it may be a guest too
 *
 * Without them, the machine's own steal time is all the evidence there is.
 */
#include "selftest.h"

#define THREADS_MAX 64
#define STAT_STEAL 8
#define SCHEDSTAT_RUN_DELAY 2

/* Kept open, since the work of reading them adds to the delays. */
static int stat_fd, thread_fds[THREADS_MAX], threads;

struct delays {
	s64 steal, of[THREADS_MAX];
};

struct window {
	struct delays start;
	bool narrowed;
};

/* Shared with the test. */
static struct window *window;

static int open_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	require(fd >= 0, "%s: %m", path);
	return fd;
}

/* The @nth number of a file, from 1. */
static s64 nth_number(int fd, int nth)
{
	char text[256] = "", *at = text;
	s64 value = 0;

	require(pread(fd, text, sizeof(text) - 1, 0) > 0, "no statistics: %m");
	at += strcspn(at, "0123456789");
	while (nth--)
		value = strtoll(at, &at, 10);
	return value;
}

static s64 read_steal(int fd)
{
	return nth_number(fd, STAT_STEAL) * (SEC / sysconf(_SC_CLK_TCK));
}

s64 steal_time(const char *stat_path)
{
	int fd = open_file(stat_path);
	s64 ns = read_steal(fd);

	close(fd);
	return ns;
}

void stalls_init(void)
{
	char *paths = strdup(getenv("IFS_HOST_THREADS") ?: ""), *path;

	window = shared_alloc(sizeof(*window));
	stat_fd = open_file(getenv("IFS_HOST_STAT") ?: "/proc/stat");
	for (path = strtok(paths, " "); path && threads < THREADS_MAX;
	     path = strtok(NULL, " "))
		thread_fds[threads++] = open_file(path);
	free(paths);
}

static void read_delays(struct delays *delays)
{
	int i;

	delays->steal = read_steal(stat_fd);
	for (i = 0; i < threads; i++)
		delays->of[i] = nth_number(thread_fds[i], SCHEDSTAT_RUN_DELAY);
}

void stalls_reset(void)
{
	window->narrowed = false;
	read_delays(&window->start);
}

/*
 * The measurement starts here, and earlier stalls excuse nothing. Only a test's
 * first call counts, and may sleep. snapshot() makes one.
 */
void stalls_count_from_here(void)
{
	if (window->narrowed || !threads)
		return;
	window->narrowed = true;
	read_delays(&window->start);
}

/* Threads are stalled side by side, so their delays do not add up. */
s64 stalled_ns(void)
{
	struct delays end;
	s64 longest = 0;
	int i;

	if (!getenv("IFS_HOST_STAT") && steal_is_injected())
		return 0;
	read_delays(&end);
	for (i = 0; i < threads; i++)
		if (end.of[i] - window->start.of[i] > longest)
			longest = end.of[i] - window->start.of[i];
	return end.steal - window->start.steal + longest;
}
