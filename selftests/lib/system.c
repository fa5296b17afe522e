// SPDX-License-Identifier: GPL-2.0-only
/* Clocks, small files, CPUs and credentials. */
#include <ctype.h>
#include <grp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <time.h>

#include "selftest.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define NOPS_PER_SPIN 4096

static cpu_set_t usable;

static s64 read_clock(clockid_t clock)
{
	struct timespec ts;

	require(!clock_gettime(clock, &ts), "clock_gettime: %m");
	return ts.tv_sec * SEC + ts.tv_nsec;
}

s64 now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* Leaves out interrupts, given CONFIG_IRQ_TIME_ACCOUNTING. 0 is the caller. */
s64 cpu_time(pid_t pid)
{
	clockid_t clock = CLOCK_THREAD_CPUTIME_ID;

	require(!pid || !clock_getcpuclockid(pid, &clock), "no task %d", pid);
	return read_clock(clock);
}

s64 switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* An emulator that counts instructions as time runs no-ops almost for free. */
void spin_once(void)
{
	int i;

	for (i = 0; i < NOPS_PER_SPIN / 256; i++)
		asm volatile(".rept 256; nop; .endr");
}

/* Returns the longest time for which the caller did not run. */
s64 spin(s64 ns)
{
	s64 start = now(), last = start, gap = 0;

	while (last - start < ns) {
		s64 time;

		spin_once();
		time = now();
		if (time - last > gap)
			gap = time - last;
		last = time;
	}
	return gap;
}

void nap(s64 ns)
{
	struct timespec ts = { .tv_sec = ns / SEC, .tv_nsec = ns % SEC };

	while (nanosleep(&ts, &ts) && errno == EINTR)
		;
}

/* Under QEMU's -icount a no-op takes 1 ns or more; anywhere else, far less. */
bool time_is_counted(void)
{
	int round, i;

	for (round = 0; round < 10; round++) {
		s64 start = now();

		for (i = 0; i < 100; i++)
			spin_once();
		if (now() - start < 100LL * NOPS_PER_SPIN)
			return false;
	}
	return true;
}

void *shared_alloc(size_t size)
{
	void *mem = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(mem != MAP_FAILED, "mmap: %m");
	return mem;
}

/* Reads from the start. This and the next three return 0 or -errno. */
int read_fd(int fd, char *text, size_t size)
{
	size_t used = 0;
	ssize_t len;

	lseek(fd, 0, SEEK_SET);
	while ((len = read(fd, text + used, size - 1 - used)) > 0)
		used += len;
	text[used] = '\0';
	return len < 0 ? -errno : 0;
}

int try_read(const char *path, char *text, size_t size)
{
	int err, fd = open(path, O_RDONLY);

	text[0] = '\0';
	if (fd < 0)
		return -errno;
	err = read_fd(fd, text, size);
	close(fd);
	return err;
}

int write_fd(int fd, const char *text)
{
	return write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

int try_write(const char *path, const char *text)
{
	int err, fd = open(path, O_WRONLY);

	if (fd < 0)
		return -errno;
	err = write_fd(fd, text);
	close(fd);
	return err;
}

static const char *find_word(const char *text, const char *word)
{
	const char *at = strstr(text, word);

	while (at && at > text && !isspace((unsigned char)at[-1]))
		at = strstr(at + 1, word);
	return at;
}

/* The number after the first word that starts with @key, separator included. */
s64 keyed_value(const char *text, const char *key)
{
	const char *at = find_word(text, key);

	require(at, "no '%s' in '%.200s'", key, text);
	return strtoll(at + strlen(key), NULL, 10);
}

s64 file_value(const char *path, const char *key)
{
	static char text[TEXT_MAX];

	require(!try_read(path, text, sizeof(text)), "%s: %m", path);
	return keyed_value(text, key);
}

bool booted_with(const char *word)
{
	char text[4096];

	try_read("/proc/cmdline", text, sizeof(text));
	return find_word(text, word);
}

/* Also takes in isolated CPUs, which a process does not start out with. */
void cpus_init(void)
{
	memset(&usable, 0xff, sizeof(usable));
	sched_setaffinity(0, sizeof(usable), &usable);
	require(!sched_getaffinity(0, sizeof(usable), &usable),
		"sched_getaffinity: %m");
}

void cpus_restore(void)
{
	int i;

	if (sysconf(_SC_NPROCESSORS_ONLN) >= cpu_count())
		return;
	for (i = 0; i < cpu_count(); i++)
		cpu_set_online(cpu_at(i), true);
}

int cpu_count(void)
{
	return CPU_COUNT(&usable);
}

/*
 * Counts down from the last CPU, which is the one that can be unplugged or
 * made tickless, and wraps around.
 */
int cpu_at(int index)
{
	int cpu, left = index % cpu_count();

	for (cpu = CPU_SETSIZE - 1; cpu > 0; cpu--)
		if (CPU_ISSET(cpu, &usable) && !left--)
			break;
	return cpu;
}

void need_cpus(int count)
{
	char reason[32];

	snprintf(reason, sizeof(reason), "needs %d CPUs", count);
	if (cpu_count() < count)
		skip(reason);
}

static bool in_cpu_list(const char *path, int cpu)
{
	char text[4096], *at = text;

	try_read(path, text, sizeof(text));
	while (isdigit((unsigned char)*at)) {
		long first = strtol(at, &at, 10);
		long last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
		at += *at == ',';
	}
	return false;
}

/* Returns -1 if @cpu has its core to itself. */
int cpu_sibling(int cpu)
{
	char path[128];
	int i;

	snprintf(path, sizeof(path),
		 CPU_DIR "/cpu%d/topology/thread_siblings_list", cpu);
	for (i = 0; i < cpu_count(); i++)
		if (cpu_at(i) != cpu && in_cpu_list(path, cpu_at(i)))
			return cpu_at(i);
	return -1;
}

bool cpu_is_tickless(int cpu)
{
	return in_cpu_list(CPU_DIR "/nohz_full", cpu);
}

int cpu_set_online(int cpu, bool online)
{
	char path[128];

	snprintf(path, sizeof(path), CPU_DIR "/cpu%d/online", cpu);
	return try_write(path, online ? "1" : "0");
}

void need_hotplug(int cpu)
{
	need_cpus(2);
	if (cpu_set_online(cpu, true))
		skip("needs CPU hotplug");
}

void pin(pid_t pid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	require(!sched_setaffinity(pid, sizeof(set), &set),
		"cannot run on CPU %d: %m", cpu);
}

/* Children go back to the normal policy. */
void set_fifo(pid_t pid, int priority)
{
	struct sched_param param = { .sched_priority = priority };

	if (sched_setscheduler(pid, SCHED_FIFO | SCHED_RESET_ON_FORK, &param))
		skip("needs SCHED_FIFO in a cgroup: no CONFIG_RT_GROUP_SCHED");
}

void set_normal(pid_t pid)
{
	struct sched_param param = {};

	require(!sched_setscheduler(pid, SCHED_OTHER, &param),
		"sched_setscheduler: %m");
}

void set_nice(pid_t pid, int nice)
{
	require(!setpriority(PRIO_PROCESS, pid, nice), "setpriority: %m");
}

/* The columns of /proc/interrupts are the online CPUs. */
s64 ipis_received(int cpu)
{
	static char text[TEXT_MAX];
	char *line, *rest = text;
	int i, column = 0;
	s64 sum = 0;

	for (i = 0; i < cpu_count(); i++)
		column += cpu_at(i) < cpu;
	require(!try_read("/proc/interrupts", text, sizeof(text)),
		"/proc/interrupts: %m");
	while ((line = strsep(&rest, "\n"))) {
		if (!strstr(line, "Rescheduling") &&
		    !strstr(line, "Function call") && !strstr(line, "IRQ work"))
			continue;
		strsep(&line, ":");
		for (i = 0; i < column; i++)
			strtoll(line, &line, 10);
		sum += strtoll(line, NULL, 10);
	}
	return sum;
}

/* Mounts on /tmp are then the test's own, and end with it. */
void private_tmp(void)
{
	require(!unshare(CLONE_NEWNS) &&
			!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
			!mount("tmpfs", "/tmp", "tmpfs", 0, NULL),
		"cannot have a /tmp of its own: %m");
}

void become_nobody(void)
{
	require(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY),
		"cannot drop privilege: %m");
}
