// SPDX-License-Identifier: GPL-2.0-only
/* Processes that play victim, hog or control, and time themselves. */
#include <stdarg.h>
#include <sys/wait.h>

#include "selftest.h"

/* Fields of /proc/PID/stat. */
#define STAT_STATE 3
#define STAT_PROCESSOR 39

static _Noreturn void serve(struct worker *w)
{
	char byte;

	while (read(w->go[0], &byte, 1) == 1) {
		s64 cpu_ns;

		w->began = now();
		cpu_ns = cpu_time(0);
		w->running = true;
		w->job(w);
		w->cpu_ns = cpu_time(0) - cpu_ns;
		w->ended = now();
		write_fd(w->done[1], ".");
	}
	_exit(0);
}

/* Returns once the worker is asleep in @cg; a negative @cpu pins it nowhere. */
struct worker *worker_new(const struct cgroup *cg, int cpu)
{
	struct worker *w = shared_alloc(sizeof(*w));
	pid_t pid;

	require(!pipe(w->go) && !pipe(w->done), "pipe: %m");
	pid = fork();
	require(pid >= 0, "fork: %m");
	if (!pid)
		serve(w);
	w->pid = pid;
	close(w->go[0]);
	close(w->done[1]);
	if (cpu >= 0)
		pin(pid, cpu);
	/* A first job takes the page faults, and gets it to its CPU. */
	worker_start(w, job_spin, 0);
	worker_wait(w);
	cg_move(cg, pid);
	return w;
}

void worker_start(struct worker *w, void (*job)(struct worker *self), s64 ns)
{
	w->job = job;
	w->ns = ns;
	w->running = false;
	w->stop = false;
	require(!write_fd(w->go[1], "."), "cannot wake a worker: %m");
}

static void job_inject(struct worker *self)
{
	self->report = inject("%s", self->command);
}

void worker_inject(struct worker *w, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(w->command, sizeof(w->command), fmt, args);
	va_end(args);
	worker_start(w, job_inject, 0);
}

void worker_wait_running(struct worker *w)
{
	while (!w->running)
		nap(MS);
}

static const char *stat_field(const struct worker *w, int field)
{
	static char text[1024];
	const char *at;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", w->pid);
	try_read(path, text, sizeof(text));
	at = strrchr(text, ')');
	for (; at && field >= STAT_STATE; field--)
		at = strchr(at + 1, ' ');
	require(at, "%s is too short", path);
	return at + 1;
}

void worker_wait_asleep(struct worker *w)
{
	while (*stat_field(w, STAT_STATE) != 'S')
		nap(200 * US);
}

int worker_cpu(const struct worker *w)
{
	return (int)strtol(stat_field(w, STAT_PROCESSOR), NULL, 10);
}

/* Returns once the job is done and the worker adds to no counter any more. */
void worker_wait(struct worker *w)
{
	char byte;

	require(read(w->done[0], &byte, 1) == 1, "a worker died");
	worker_wait_asleep(w);
}

void worker_stop(struct worker *w)
{
	w->stop = true;
	worker_wait(w);
}

void worker_kill(struct worker *w)
{
	kill(w->pid, SIGKILL);
	waitpid(w->pid, NULL, 0);
	close(w->go[1]);
	close(w->done[0]);
}

/* Spins for self->ns or until stopped, noting its longest time off the CPU. */
void job_spin(struct worker *self)
{
	s64 last = self->began;
	bool stop;

	self->longest_gap = 0;
	do {
		s64 time;

		spin_once();
		stop = self->stop;
		time = now();
		if (time - last > self->longest_gap)
			self->longest_gap = time - last;
		last = time;
	} while (!stop && last - self->began < self->ns);
}

/* A worker that is spinning on return, until it is stopped. */
struct worker *spinner(const struct cgroup *cg, int cpu)
{
	struct worker *w = worker_new(cg, cpu);

	worker_start(w, job_spin, NO_LIMIT);
	worker_wait_running(w);
	return w;
}

/* A sleeping worker that will take @cpu from any normal task. */
struct worker *fifo_hog(const struct cgroup *cg, int cpu)
{
	struct worker *w = worker_new(cg, cpu);

	set_fifo(w->pid, 10);
	return w;
}

/*
 * Lets a fifo_hog() on the caller's CPU run for @ns, and returns how long the
 * caller, which never sleeps meanwhile, was kept from running.
 */
s64 stalled_by(struct worker *hog, s64 ns)
{
	s64 start = now(), stall;
	char byte;

	worker_start(hog, job_spin, ns);
	while (!hog->running)
		spin_once();
	stall = now() - start;
	require(read(hog->done[0], &byte, 1) == 1, "the hog died");
	provoked(hog->ended - start <= stall, "the hog lost the CPU too early");
	return stall;
}

/* From now on nothing else runs on @cpu, unless the caller sleeps. */
void take_cpu(int cpu)
{
	pin(0, cpu);
	set_fifo(0, 20);
}

/* Makes @waiter wait for @lock during "hold @hold"; returns for how long. */
s64 contend(struct worker *holder, const char *hold, struct worker *waiter,
	    const char *lock)
{
	worker_inject(waiter, "wait %s", lock);
	worker_inject(holder, "hold %s waiters=1", hold);
	worker_wait(holder);
	worker_wait(waiter);
	provoked(waiter->report.wait_ns > holder->report.ns / 2,
		 "the waiter came late");
	return waiter->report.wait_ns;
}
