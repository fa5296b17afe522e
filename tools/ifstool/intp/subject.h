/* SPDX-License-Identifier: GPL-2.0-only */
/* What the metrics are about: a cgroup, some processes, or the host. */
#ifndef INTP_SUBJECT_H
#define INTP_SUBJECT_H

#include "util/proc_parse.h"
#include "cgroup/target.h"
#include "util/file.h"

struct process {
	pid_t pid;
	struct pid_stat stat;
	uint64_t cpu_ns, io_bytes; /* the backends' last readings */
};

struct metric_target {
	const struct target *cgroup; /* NULL for the root, which is the host */
	bool by_pid;
	struct process *process; /* those that still run */
	size_t nr_processes, process_cap;
	unsigned int nr_ended; /* in the latest refresh */
	bool gone;
};

/* Thread ids. Start it zeroed, and free @tid. */
struct tids {
	pid_t *tid;
	size_t nr, cap;
};

int tids_add(struct tids *tids, pid_t tid);
void tids_sort(struct tids *tids);
/* @tids must be sorted. */
bool tids_has(const struct tids *tids, pid_t tid);

/* Leaves out processes that do not exist; -ESRCH if none does. */
int subject_open(struct metric_target *subject, const struct target *cgroup,
		 const pid_t *pids, size_t nr_pids);
void subject_close(struct metric_target *subject);

/* Reads each process's stat again, and notes what has ended. */
void subject_refresh(struct metric_target *subject, struct buffer *buf);

/* Replaces the content of @tids with the subject's threads, sorted. */
int subject_threads(const struct metric_target *subject, struct tids *tids);
/* Calls @fn for each of them, in no order, until it is not 0. */
int subject_walk_threads(const struct metric_target *subject,
			 int (*fn)(pid_t tid, void *arg), void *arg);

/* Whether its ids come from the /proc of another PID namespace than ours. */
bool subject_has_foreign_ids(const struct metric_target *subject);
#define SUBJECT_FOREIGN_IDS \
	"these PIDs belong to another PID namespace; use -G, or share the host's"

static inline bool subject_is_host(const struct metric_target *subject)
{
	return !subject->cgroup && !subject->by_pid;
}

#endif
