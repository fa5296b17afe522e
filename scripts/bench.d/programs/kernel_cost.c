// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints "NAME VALUE" lines for scripts/bench.d/kernel. Times are in ns, which
 * are instructions under "scripts/vm --icount".
 *
 * usage: kernel_cost CGROUP2_MOUNT cost|memory
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 15
#define TRIPS 1000
#define TICKS 31
#define MANY 2000
#define FEW 200
#define DEEPEST 8
#define IN_TURN 64

static const char *mount_point;

static uint64_t now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static unsigned long long median(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static void go(const char *dir)
{
	if (chdir(dir))
		err(2, "%s", dir);
}

static void make_cgroup(const char *name)
{
	if (mkdir(name, 0755))
		err(2, "mkdir %s", name);
}

static void put(const char *dir, const char *file, const char *text)
{
	char path[4096];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", dir, file);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(2, "%s", path);
	close(fd);
}

static void join(const char *dir)
{
	put(dir, "cgroup.procs", "0");
}

static const char *child_name(int number)
{
	static char name[16];

	snprintf(name, sizeof(name), "%d", number);
	return name;
}

static void make_children(int count)
{
	make_cgroup("ifs-bench");
	go("ifs-bench");
	for (int i = 0; i < count; i++)
		make_cgroup(child_name(i));
}

static void remove_children(int count)
{
	for (int i = 0; i < count; i++)
		rmdir(child_name(i));
	go("..");
	rmdir("ifs-bench");
}

static void bounce(int from, int to)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		err(2, "pipe");
}

static void pass_on(int from, int to)
{
	char byte;

	if (read(from, &byte, 1) != 1)
		_exit(2);
	for (;;)
		bounce(from, to);
}

/*
 * Two steps of a byte round a ring of processes on the caller's CPU. If they are
 * @apart, all but the caller join children of the working directory.
 */
static unsigned long long round_trip(int members, bool apart)
{
	int pipes[IN_TURN][2], laps = 2 * TRIPS / members;
	uint64_t ns[ROUNDS];
	pid_t pid[IN_TURN];

	for (int i = 0; i < members; i++)
		if (pipe(pipes[i]))
			err(2, "pipe");
	for (int i = 1; i < members; i++) {
		pid[i] = fork();
		if (pid[i] < 0)
			err(2, "fork");
		if (pid[i])
			continue;
		if (apart)
			join(child_name(i));
		pass_on(pipes[i][0], pipes[(i + 1) % members][1]);
	}

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = now_ns();

		for (int lap = 0; lap < laps; lap++)
			bounce(pipes[0][0], pipes[1][1]);
		ns[round] = 2 * (now_ns() - start) / laps / members;
	}

	for (int i = 1; i < members; i++)
		kill(pid[i], SIGKILL);
	while (wait(NULL) > 0)
		;
	for (int i = 0; i < 2 * members; i++)
		close(pipes[i / 2][i % 2]);
	return median(ns, ROUNDS);
}

/* The gap that a timer interrupt makes in a loop that reads the clock. */
static unsigned long long interrupt(void)
{
	uint64_t ns[TICKS], last = now_ns();

	for (int seen = 0; seen < TICKS;) {
		uint64_t now = now_ns();

		if (now - last > 700)
			ns[seen++] = now - last;
		last = now;
	}
	return median(ns, TICKS);
}

/* With @busy, there is something new to collect for each read. */
static void time_read(const char *name, const char *file, int busy)
{
	static char text[65536];
	int fd = open(file, O_RDONLY);
	uint64_t ns[ROUNDS];

	if (fd < 0)
		return;
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start;

		if (busy)
			usleep(100);
		start = now_ns();
		if (pread(fd, text, sizeof(text), 0) <= 0)
			err(2, "%s", file);
		ns[round] = now_ns() - start;
	}
	close(fd);
	if (name)
		printf("%s %llu\n", name, median(ns, ROUNDS));
}

static void time_depth_3(void)
{
	printf("interrupt %llu\n", interrupt());
	time_read("read_pressure", "cpu.pressure", 1);
	time_read("read_stat", "interference.stat", 1);
	time_read("read_raw", "interference.raw", 1);
	time_read("read_changes", "interference.changes", 1);
	if (access("interference.culprits", F_OK))
		return;

	put(".", "interference.culprits", "1");
	printf("trip_armed %llu\n", round_trip(2, false));
	printf("interrupt_armed %llu\n", interrupt());
	time_read("read_culprits", "interference.culprits", 1);
	put(".", "interference.culprits", "0");
}

/* From depth 1, so that they are at depth 3. */
static void time_turns(void)
{
	make_children(IN_TURN);
	join(child_name(0));
	printf("ring %llu\n", round_trip(IN_TURN, false));
	printf("turns %llu\n", round_trip(IN_TURN, true));
	if (!access("interference.culprits", F_OK)) {
		put(".", "interference.culprits", "1");
		printf("ring_armed %llu\n", round_trip(IN_TURN, false));
		printf("turns_armed %llu\n", round_trip(IN_TURN, true));
	}
	join("..");
	remove_children(IN_TURN);
}

static void time_depths(void)
{
	for (int depth = 1; depth <= DEEPEST; depth++) {
		make_cgroup("ifs-bench");
		go("ifs-bench");
		join(".");
		if (depth == 1 || depth == 3 || depth == DEEPEST)
			printf("trip_%d %llu\n", depth, round_trip(2, false));
		if (depth == 1)
			time_turns();
		if (depth == 3)
			time_depth_3();
	}

	join(mount_point);
	for (int depth = 1; depth <= DEEPEST; depth++) {
		go("..");
		rmdir("ifs-bench");
	}
}

/* Every child has run. The events are as many, so the text is as long. */
static void time_parent(const char *name, int children)
{
	make_children(children);
	for (int i = 0; i < MANY; i++) {
		join(child_name(i % children));
		usleep(1);
	}
	join(mount_point);
	/* Rows that were busy are looked at until a grace period has passed. */
	time_read(NULL, "interference.raw", 0);
	make_cgroup("grace");
	rmdir("grace");
	sleep(1);
	time_read(name, "interference.raw", 0);
	remove_children(children);
}

static long long kernel_bytes(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	long long kib = 0;
	char line[128];

	if (!file)
		err(2, "/proc/meminfo");
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "Slab:", 5) ||
		    !strncmp(line, "Percpu:", 7) ||
		    !strncmp(line, "VmallocUsed:", 12))
			kib += strtoll(strchr(line, ':') + 1, NULL, 10);
	}
	fclose(file);
	return kib * 1024;
}

/* A socket keeps the cgroup that made it dying. */
static void measure_memory(void)
{
	const struct rlimit files = { 2UL * MANY, 2UL * MANY };
	long long before;

	if (!access("interference.culprits", F_OK)) {
		put(".", "interference.culprits", "1");
		put(".", "interference.culprits", "0");
	}
	before = kernel_bytes();
	printf("base %lld\n", before);
	make_children(MANY);
	printf("bytes %lld\n", (kernel_bytes() - before) / MANY);

	if (setrlimit(RLIMIT_NOFILE, &files))
		err(2, "setrlimit");
	for (int i = 0; i < MANY; i++) {
		join(child_name(i));
		if (socket(AF_UNIX, SOCK_DGRAM, 0) < 0)
			err(2, "socket");
	}
	join(mount_point);
	remove_children(MANY);
	sleep(3);
	printf("dying %lld\n", (kernel_bytes() - before) / MANY);
}

static void pin(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(2, "sched_setaffinity");
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: kernel_cost CGROUP2_MOUNT cost|memory");
	mount_point = argv[1];
	go(mount_point);
	pin();

	if (!strcmp(argv[2], "memory")) {
		measure_memory();
		return 0;
	}
	time_depths();
	if (!access("interference.raw", F_OK)) {
		time_parent("parent_few", FEW);
		time_parent("parent_many", MANY);
	}
	return 0;
}
