/* SPDX-License-Identifier: GPL-2.0-only */
/* Groups of perf events, counted and summed over CPUs or threads. */
#ifndef INTP_PERF_H
#define INTP_PERF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define PERF_GROUP_MAX 2

struct perf_spec {
	uint32_t type;
	uint64_t config[3];
	double scale; /* what one count is worth */
};

/* Where to count. */
struct perf_place {
	int cpu; /* -1: wherever the thread runs */
	pid_t tid; /* with the threads that it starts later; 0: all tasks */
	int cgroup_fd; /* -1, or with a CPU: only this cgroup and those below */
	bool children; /* with a tid: the processes that it starts, too */
	bool user_only;
};

/* What read() returns for a group. */
struct perf_reading {
	uint64_t nr, enabled_ns, running_ns;
	uint64_t counts[PERF_GROUP_MAX];
};

/* The sum over all groups for one window. */
struct perf_window {
	double counts[PERF_GROUP_MAX];
	uint64_t enabled_ns, running_ns;
	unsigned int nr_counted; /* groups that ran, or had nothing to run for */
	unsigned int nr_missed; /* groups that never got a counter, or failed */
};

/* Zero-initialise. */
struct perf_set {
	struct perf_group *groups;
	size_t nr, cap;
	/* A thread on a hybrid CPU: time on other cores is not multiplexing. */
	bool unscaled;
};

/* Opens @nr events as one group, so that they are multiplexed together. */
int perf_set_add(struct perf_set *set, const struct perf_spec *specs, size_t nr,
		 const struct perf_place *place);
/*
 * The counts since the last read or the open, each group scaled by its own
 * times.
 */
void perf_set_read(struct perf_set *set, struct perf_window *window);
void perf_set_close(struct perf_set *set);

/* Adds one group's window to @window. */
void perf_window_add(struct perf_window *window,
		     const struct perf_reading *prev,
		     const struct perf_reading *curr, double scale);

struct metric_value;

/* Notes in @v what @window lacks; false if nothing at all was counted. */
bool perf_window_check(const struct perf_window *window,
		       struct metric_value *v);

/* Whether we may count all tasks on a CPU: 0 or -errno. */
int perf_probe(void);

/* The cause and the remedy for an error from perf_set_add() or perf_probe(). */
const char *perf_strerror(int err);

#endif
