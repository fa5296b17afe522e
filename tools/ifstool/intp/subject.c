// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>

#include "intp/backend.h"
#include "util/parse.h"

int tids_add(struct tids *tids, pid_t tid)
{
	return array_push(tids->tid, tids->nr, tids->cap, tid);
}

static int compare_tids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

void tids_sort(struct tids *tids)
{
	if (tids->nr)
		qsort(tids->tid, tids->nr, sizeof(pid_t), compare_tids);
}

bool tids_has(const struct tids *tids, pid_t tid)
{
	return tids->nr &&
	       bsearch(&tid, tids->tid, tids->nr, sizeof(tid), compare_tids);
}

/* In a cgroup namespace "/" is a container, and has the files of a child. */
static bool is_root(const struct target *cgroup)
{
	bool v2 = cgroup->hier == HIER_V2, has_file;
	int dir;

	if (strcmp(cgroup->name, "/") != 0)
		return false;
	dir = target_open_dir(cgroup, cgroup->hier);
	if (dir < 0)
		return false;
	has_file =
		!faccessat(dir, v2 ? "cgroup.type" : "release_agent", F_OK, 0);
	close(dir);
	return has_file != v2;
}

static bool read_stat(pid_t pid, struct pid_stat *stat, struct buffer *buf)
{
	return !file_read(sysroot_path("/proc/%d/stat", pid).s, buf) &&
	       !proc_parse_pid_stat(buf->data, stat) && !stat->ended;
}

/* A thread's id stands for its process, which counts once. */
static int add_process(struct metric_target *s, pid_t pid, struct buffer *buf)
{
	struct process process = { .pid = pid };
	uint64_t tgid;

	if (!file_read(sysroot_path("/proc/%d/status", pid).s, buf) &&
	    !proc_parse_key(buf->data, "Tgid", &tgid))
		process.pid = (pid_t)tgid;
	for (size_t i = 0; i < s->nr_processes; i++)
		if (s->process[i].pid == process.pid)
			return 0;
	if (!read_stat(process.pid, &process.stat, buf))
		return 0;
	return array_push(s->process, s->nr_processes, s->process_cap, process);
}

int subject_open(struct metric_target *subject, const struct target *cgroup,
		 const pid_t *pids, size_t nr_pids)
{
	DEFINE_BUFFER(buf);
	int err = 0;

	*subject = (struct metric_target){ .by_pid = !cgroup && nr_pids };
	if (cgroup && !is_root(cgroup))
		subject->cgroup = cgroup;
	if (!subject->by_pid)
		return 0;
	for (size_t i = 0; i < nr_pids && !err; i++)
		err = add_process(subject, pids[i], &buf);
	return err || subject->nr_processes ? err : -ESRCH;
}

void subject_close(struct metric_target *subject)
{
	free(subject->process);
	*subject = (struct metric_target){};
}

void subject_refresh(struct metric_target *s, struct buffer *buf)
{
	size_t kept = 0;

	for (size_t i = 0; i < s->nr_processes; i++) {
		struct process process = s->process[i];

		if (read_stat(process.pid, &process.stat, buf) &&
		    process.stat.start_ticks == s->process[i].stat.start_ticks)
			s->process[kept++] = process;
	}
	s->nr_ended = s->nr_processes - kept;
	s->nr_processes = kept;
	s->gone = s->by_pid && !kept;
	if (s->cgroup) {
		int dir = target_open_dir(s->cgroup, s->cgroup->hier);

		s->gone = dir == -ENODEV;
		if (dir >= 0)
			close(dir);
	}
}

static int walk_process(pid_t pid, thread_visitor *fn, void *arg)
{
	DIR *dir = opendir(sysroot_path("/proc/%d/task", pid).s);
	const struct dirent *entry;
	uint64_t tid;
	int ret = 0;

	if (!dir)
		return 0; /* it has just ended */
	while (!ret && (entry = readdir(dir)))
		if (!parse_u64(entry->d_name, &tid))
			ret = fn((pid_t)tid, arg);
	closedir(dir);
	return ret;
}

int subject_walk_threads(const struct metric_target *subject,
			 thread_visitor *fn, void *arg)
{
	int ret = 0;

	if (subject->cgroup)
		ret = target_walk_threads(subject->cgroup, fn, arg);
	for (size_t i = 0; i < subject->nr_processes && !ret; i++)
		ret = walk_process(subject->process[i].pid, fn, arg);
	return ret;
}

static int add_thread(pid_t tid, void *tids)
{
	return tids_add(tids, tid);
}

int subject_threads(const struct metric_target *subject, struct tids *tids)
{
	int err;

	tids->nr = 0;
	err = subject_walk_threads(subject, add_thread, tids);
	tids_sort(tids);
	return err;
}

bool subject_has_foreign_ids(const struct metric_target *subject)
{
	char self[16] = "";
	uint64_t pid;

	return subject->by_pid &&
	       readlink(sysroot_path("/proc/self").s, self, sizeof(self) - 1) >
		       0 &&
	       !parse_u64(self, &pid) && (pid_t)pid != getpid();
}
