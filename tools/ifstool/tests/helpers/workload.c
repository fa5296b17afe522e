// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads that measure themselves, as the truth for tests of the sources.
 *
 *   workload [-c CPU] [-g CGROUP]... [-l CGROUP] [-f PRIORITY] [-r PIPE] LOAD
 *
 *   spin MS                      stay runnable for that long
 *   nap COUNT SLEEP_US BUSY_US   sleep, then use that much CPU time
 *   witness SLEEP_US             read the clock that often, until SIGTERM, and
 *                                report the two longest times it could not
 *   pingpong COUNT               pipe round trips with a child
 *   read FILE COUNT              that many reads of 4 KiB, past the cache
 *   scan FILE COUNT              read all of it that often, through the cache
 *   hold MIB                     fill that much memory, and sleep
 *   faults COUNT                 that many page faults in fresh memory
 *   ring MS                      wait that long in io_uring for a timer
 *   inject FILE COMMAND          a command of the injection module
 *
 * It pins itself (-c), enters cgroups (-g), turns real-time (-f) and says so
 * down a pipe (-r). It leaves for another cgroup (-l) before it exits, so
 * that the first ones see little but the load. It prints KEY=VALUE pairs;
 * wait_ns is the scheduler's own count. Those called outer_ include entering
 * and leaving, so what a cgroup saw lies between the two.
 */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/time_types.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base.h"

/* More than a timer's slack and a wake-up take. */
#define LATE_NS (200 * NSEC_PER_USEC)

static volatile sig_atomic_t stopped;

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

static void stop(int sig)
{
	stopped = 1;
}

/* Late readings in a row are one gap: a lesser task had no turn between them. */
static void witness(uint64_t sleep_us)
{
	uint64_t last_ns = clock_mono_ns(), gap_ns = 0, longest = 0, second = 0;

	signal(SIGTERM, stop);
	while (!stopped) {
		uint64_t step_ns;

		if (sleep_us)
			usleep(sleep_us);
		step_ns = clock_mono_ns() - last_ns;
		last_ns += step_ns;
		gap_ns += step_ns;
		if (step_ns > sleep_us * NSEC_PER_USEC + LATE_NS && !stopped)
			continue;
		second = max_u64(second, min_u64(longest, gap_ns));
		longest = max_u64(longest, gap_ns);
		gap_ns = 0;
	}
	printf("longest_ns=%" PRIu64 " second_ns=%" PRIu64 " ", longest,
	       second);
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

static void read_file(const char *path, int flags, uint64_t reads,
		      uint64_t passes)
{
	static _Alignas(4096) char buffer[65536];
	size_t size = flags & O_DIRECT ? 4096 : sizeof(buffer);
	int fd = open(path, flags);

	/* Without readahead, each read is one wait. */
	if (fd < 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM))
		die(path);
	while (reads && passes) {
		ssize_t got = read(fd, buffer, size);

		if (got < 0 || (!got && lseek(fd, 0, SEEK_SET)))
			die(path);
		reads -= !!got;
		passes -= !got;
	}
	close(fd);
}

static void fault(uint64_t count)
{
	const size_t page = (size_t)getpagesize(), pages = 256;
	char *heap = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (heap == MAP_FAILED)
		die("mmap");
	for (uint64_t i = 0; i < count; i++) {
		if (i % pages == 0)
			madvise(heap, pages * page, MADV_DONTNEED);
		heap[i % pages * page] = 1;
	}
}

static void hold(uint64_t mib)
{
	if (mmap(NULL, mib << 20, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
		 0) == MAP_FAILED)
		die("mmap");
	pause();
}

static void idle_in_ring(uint64_t ms)
{
	struct __kernel_timespec delay = { (long)(ms / 1000),
					   (long)(ms % 1000 * NSEC_PER_MSEC) };
	struct io_uring_params params = {};
	int fd = (int)syscall(SYS_io_uring_setup, 1, &params);
	char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
					    MAP_SHARED, fd, IORING_OFF_SQES);

	if (fd < 0 || queues == MAP_FAILED || request == MAP_FAILED)
		die("io_uring");
	*request = (struct io_uring_sqe){ IORING_OP_TIMEOUT,
					  .addr = (uintptr_t)&delay, .len = 1 };
	++*(unsigned int *)(queues + params.sq_off.tail);
	if (syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL,
		    0) != 1)
		die("io_uring_enter");
}

static void inject(const char *path, const char *command)
{
	int fd = open(path, O_RDWR);
	char report[256] = "";

	if (fd < 0 || write(fd, command, strlen(command)) < 0 ||
	    read(fd, report, sizeof(report) - 1) < 0)
		die(command);
	close(fd);
	report[strcspn(report, "\n")] = '\0';
	for (char *pair = strtok(report, " "); pair; pair = strtok(NULL, " "))
		printf("injected_%s ", pair);
}

static void pin(const char *cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(number(cpu), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		die("sched_setaffinity");
}

static void enter(const char *cgroup)
{
	int dir = open(cgroup, O_RDONLY);
	int fd = openat(dir, "cgroup.procs", O_WRONLY);

	if (fd < 0 || write(fd, "0", 1) != 1)
		die(cgroup);
	close(fd);
	close(dir);
}

static void set_fifo(const char *priority)
{
	struct sched_param param = { (int)number(priority) };

	if (sched_setscheduler(0, SCHED_FIFO, &param))
		die("sched_setscheduler");
}

static void announce(const char *pipe)
{
	int fd = open(pipe, O_WRONLY);

	if (fd < 0 || write(fd, "\n", 1) != 1)
		die(pipe);
	close(fd);
}

/* Options act in the order given. Returns the cgroup to leave for. */
static const char *prepare(int argc, char **argv)
{
	const char *last_cgroup = NULL;
	int option;

	while ((option = getopt(argc, argv, "+c:f:g:l:r:")) > 0) {
		if (option == 'c')
			pin(optarg);
		else if (option == 'f')
			set_fifo(optarg);
		else if (option == 'g')
			enter(optarg);
		else if (option == 'l')
			last_cgroup = optarg;
		else if (option == 'r')
			announce(optarg);
		else
			exit(2);
	}
	return last_cgroup;
}

static bool run_load(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[0], "spin"))
		run_for(CLOCK_MONOTONIC, number(argv[1]) * NSEC_PER_MSEC);
	else if (argc == 4 && !strcmp(argv[0], "nap"))
		nap(number(argv[1]), number(argv[2]), number(argv[3]));
	else if (argc == 2 && !strcmp(argv[0], "witness"))
		witness(number(argv[1]));
	else if (argc == 2 && !strcmp(argv[0], "pingpong"))
		pingpong(number(argv[1]));
	else if (argc == 3 && !strcmp(argv[0], "read"))
		read_file(argv[1], O_RDONLY | O_DIRECT, number(argv[2]),
			  UINT64_MAX);
	else if (argc == 3 && !strcmp(argv[0], "scan"))
		read_file(argv[1], O_RDONLY, UINT64_MAX, number(argv[2]));
	else if (argc == 2 && !strcmp(argv[0], "hold"))
		hold(number(argv[1]));
	else if (argc == 2 && !strcmp(argv[0], "faults"))
		fault(number(argv[1]));
	else if (argc == 2 && !strcmp(argv[0], "ring"))
		idle_in_ring(number(argv[1]));
	else if (argc == 3 && !strcmp(argv[0], "inject"))
		inject(argv[1], argv[2]);
	else
		return false;
	return true;
}

struct times {
	uint64_t wall_ns, cpu_ns, wait_ns;
};

static struct times times_since(struct times start)
{
	uint64_t wait_ns = waited_ns();

	return (struct times){ clock_mono_ns() - start.wall_ns,
			       clock_ns(CLOCK_THREAD_CPUTIME_ID) - start.cpu_ns,
			       wait_ns - start.wait_ns };
}

static void print_times(const char *prefix, struct times t)
{
	printf("%swall_ns=%" PRIu64 " %scpu_ns=%" PRIu64 " %swait_ns=%" PRIu64
	       " %ssleep_ns=%" PRIu64 "\n",
	       prefix, t.wall_ns, prefix, t.cpu_ns, prefix, t.wait_ns, prefix,
	       sub_or_zero(t.wall_ns, t.cpu_ns + t.wait_ns));
}

int main(int argc, char **argv)
{
	struct times outer = {}, inner = {};
	const char *last_cgroup;

	/* From a network file system, a page fault would be a sleep. */
	mlockall(MCL_CURRENT);
	outer = times_since(outer);
	last_cgroup = prepare(argc, argv);
	inner = times_since(inner);
	if (!run_load(argc - optind, argv + optind)) {
		fputs("workload: unknown load; see " __FILE__ "\n", stderr);
		return 2;
	}
	inner = times_since(inner);
	if (last_cgroup)
		enter(last_cgroup);
	print_times("outer_", times_since(outer));
	print_times("", inner);
	return 0;
}
