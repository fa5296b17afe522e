// SPDX-License-Identifier: GPL-2.0-only
/*
 * For LD_PRELOAD: time stands still, and jumps to each deadline of ifstool's
 * timer. Before the Nth jump ends, "$ON_TICK N" runs to move a mock host's
 * counters. Folders are listed by name. So a live command gives the same output
 * on every run. The file $WALL_SHIFT may hold seconds to add to the wall clock.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <time.h>

#define EPOCH_S 1798192800 /* 2026-12-25T10:00:00Z */
#define BOOT_S 1000

static struct timespec now = { BOOT_S }, deadline;
static int timer_fd = -1, ticks;

/* By descriptor. */
static struct {
	struct dirent64 **entry;
	int nr, next;
} listings[1024];

struct dirent64 *readdir64(DIR *dir)
{
	typeof(&listings[0]) list = &listings[dirfd(dir)];

	if (!list->entry)
		list->nr = scandirat64(dirfd(dir), ".", &list->entry, NULL,
				       alphasort64);
	return list->next < list->nr ? list->entry[list->next++] : NULL;
}

int closedir(DIR *dir)
{
	typeof(closedir) *real = dlsym(RTLD_NEXT, __func__);

	listings[dirfd(dir)] = (typeof(listings[0])){};
	return real(dir);
}

static long wall_shift_s(void)
{
	FILE *file = getenv("WALL_SHIFT") ? fopen(getenv("WALL_SHIFT"), "r") :
					    NULL;
	char text[32] = "";

	if (file && !fgets(text, sizeof(text), file))
		abort();
	if (file)
		fclose(file);
	return strtol(text, NULL, 10);
}

int clock_gettime(clockid_t clock, struct timespec *out)
{
	*out = now;
	if (clock == CLOCK_REALTIME)
		out->tv_sec += EPOCH_S - BOOT_S + wall_shift_s();
	else if (clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
		*out = (struct timespec){};
	return 0;
}

int timerfd_settime(int fd, int flags, const struct itimerspec *when,
		    struct itimerspec *old)
{
	timer_fd = fd;
	deadline = when->it_value;
	return 0;
}

int poll(struct pollfd *fds, nfds_t nr, int timeout_ms)
{
	const struct timespec timeout = { timeout_ms / 1000,
					  timeout_ms % 1000 * 1000000L };
	char command[4096];

	if (nr < 2 || fds[1].fd != timer_fd)
		return ppoll(fds, nr, timeout_ms < 0 ? NULL : &timeout, NULL);
	unsetenv("LD_PRELOAD");
	snprintf(command, sizeof(command), "%s %d", getenv("ON_TICK"), ++ticks);
	if (system(command))
		abort();
	now = deadline;
	for (nfds_t i = 0; i < nr; i++)
		fds[i].revents = i == 1 ? POLLIN : 0;
	return 1;
}
