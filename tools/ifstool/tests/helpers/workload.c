// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads that measure themselves, as the truth for tests of the sources.
 *
 *   spin MS                      stay runnable for that long
 *   nap COUNT SLEEP_US BUSY_US   sleep, then use that much CPU time
 *   pingpong COUNT               pipe round trips with a child
 *
 * Each prints KEY=VALUE pairs. wait_ns is the scheduler's own count.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"

static void die(const char *what)
{
	perror(what);
	exit(2);
}

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 10);
}

static uint64_t waited_ns(void)
{
	FILE *file = fopen("/proc/self/schedstat", "r");
	char line[128] = "";

	if (!file)
		return 0;
	if (!fgets(line, sizeof(line), file))
		die("schedstat");
	fclose(file);
	return number(line + strcspn(line, " "));
}

static void run_for(clockid_t clock, uint64_t ns)
{
	uint64_t end_ns = clock_ns(clock) + ns;

	while (clock_ns(clock) < end_ns)
		for (volatile int i = 0; i < 200; i++)
			;
}

static void nap(uint64_t count, uint64_t sleep_us, uint64_t busy_us)
{
	while (count--) {
		usleep(sleep_us);
		run_for(CLOCK_THREAD_CPUTIME_ID, busy_us * NSEC_PER_USEC);
	}
}

static void pingpong(uint64_t count)
{
	int there[2], back[2];
	uint64_t start_ns;
	char byte = 0;

	if (pipe(there) || pipe(back))
		die("pipe");
	if (!fork()) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 &&
		       write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	close(back[1]);
	start_ns = clock_mono_ns();
	for (uint64_t i = 0; i < count; i++)
		if (write(there[1], &byte, 1) != 1 ||
		    read(back[0], &byte, 1) != 1)
			die("round trip");
	printf("trip_ns=%" PRIu64 " ",
	       (clock_mono_ns() - start_ns) / max_u64(count, 1));
	close(there[1]);
	wait(NULL);
}

int main(int argc, char **argv)
{
	uint64_t wait_ns = waited_ns();
	uint64_t wall_ns = clock_mono_ns();
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (argc == 3 && !strcmp(argv[1], "spin")) {
		run_for(CLOCK_MONOTONIC, number(argv[2]) * NSEC_PER_MSEC);
	} else if (argc == 5 && !strcmp(argv[1], "nap")) {
		nap(number(argv[2]), number(argv[3]), number(argv[4]));
	} else if (argc == 3 && !strcmp(argv[1], "pingpong")) {
		pingpong(number(argv[2]));
	} else {
		fputs("usage: workload spin MS | nap COUNT SLEEP_US BUSY_US | pingpong COUNT\n",
		      stderr);
		return 2;
	}
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	wall_ns = clock_mono_ns() - wall_ns;
	printf("wall_ns=%" PRIu64 " cpu_ns=%" PRIu64 " wait_ns=%" PRIu64 "\n",
	       wall_ns, cpu_ns, waited_ns() - wait_ns);
	return 0;
}
