// SPDX-License-Identifier: GPL-2.0-only
/* What -p means: a process has a path on each hierarchy, and they may differ. */

#include "cgroup/path.h"
#include "cgroup/private.h"
#include "util/proc_parse.h"

/* "" where the process has no path, or the hierarchy is not mounted. */
struct membership {
	char path[HIER_NR][PATH_MAX];
};

struct outside {
	const char *rest; /* of the path, below the ancestor */
	unsigned int depth; /* of the ancestor */
	char found[PATH_MAX];
	unsigned int nr;
};

static int try_ancestor(const struct target_entry *entry, void *arg)
{
	struct outside *outside = arg;

	if (entry->depth == outside->depth &&
	    !access(path_of("%s%s", entry->dir, outside->rest).s, F_OK)) {
		target_path(outside->found, "%s%s%s", entry->depth ? "/" : "",
			    entry->depth ? entry->name : "", outside->rest);
		outside->nr++;
	}
	return 0;
}

/*
 * The kernel gives paths from the root of our cgroup namespace, as in
 * "/../docker-ID.scope". With the host's hierarchy mounted we know how deep
 * that root is and not its name, so try each cgroup at the ancestor's depth.
 */
static void place_from_outside(struct host *host, enum hier hier, char *path)
{
	struct outside outside = { .rest = path };
	unsigned int up = cgroup_path_skip_up(&outside.rest);

	if (up > host->mount[hier].up)
		return;
	outside.depth = host->mount[hier].up - up;
	if (!strcmp(outside.rest, "/"))
		outside.rest = "";
	host_walk(host, hier, outside.depth, try_ancestor, &outside);
	if (outside.nr == 1)
		target_path(path, "%s", *outside.found ? outside.found : "/");
	else
		target_path(path, "/..");
}

static bool is_exiting(const char *task)
{
	DEFINE_BUFFER(buf);
	struct pid_stat stat;

	/* A saved tree may have no stat. */
	if (file_read(path_of("%s/stat", task).s, &buf) ||
	    proc_parse_pid_stat(buf.data, &stat))
		return access(task, F_OK);
	return stat.exiting;
}

/* @task is the directory of a process or a thread in /proc. */
static int read_task(struct host *host, const char *task, struct membership *in)
{
	FILE *file = fopen(path_of("%s/cgroup", task).s, "re");
	struct cgroup_line entry;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return -errno;
	memset(in, 0, sizeof(*in));
	while (getline(&line, &size, file) > 0) {
		if (!cgroup_path_parse_pid(line, &entry))
			continue;
		for (enum hier h = 0; h < HIER_NR; h++) {
			if (!(entry.hiers & 1U << h) || !host->mount[h].dir)
				continue;
			target_path(in->path[h], "%s", entry.path);
			if (host->mount[h].up)
				place_from_outside(host, h, in->path[h]);
		}
	}
	free(line);
	fclose(file);
	/* Asked afterwards, since it may have begun to exit during the read. */
	return is_exiting(task) ? -ESRCH : 0;
}

/*
 * A main thread can exit while others work on. v1 then shows it in the root,
 * and v2 where it was, even after the process has moved. So ask a live thread.
 */
static int read_membership(struct host *host, pid_t pid, struct membership *in)
{
	struct path dir = path_of("%s/proc/%d", host->sysroot, pid);
	int ret = read_task(host, dir.s, in);

	if (ret != -ESRCH)
		return ret;
	for_each_path(thread, dir.s, "task/*")
		ret = ret ? read_task(host, thread.path, in) : 0;
	return ret ? -ESRCH : 0;
}

int host_path_of(struct host *host, pid_t pid, enum hier hier, char *path)
{
	struct membership in = { 0 };
	int ret = read_membership(host, pid, &in);

	if (ret)
		return ret;
	target_path(path, "%s", in.path[hier]);
	return *path && !cgroup_path_below(path, "/..") ? 0 : -ENOENT;
}

/*
 * A container comes first, since an older runtime leaves a hybrid host's v2
 * path at its own service. The root comes last: it is the whole host.
 */
static int merit(const char *path)
{
	struct cgroup_owner owner;

	cgroup_path_owner(path, &owner);
	if (owner.id[0])
		return 3;
	if (!*path)
		return 0;
	return path[1] ? 2 : 1;
}

/* A directory of the same name that the process is not in is another cgroup. */
static void drop_namesakes(struct target *target, const struct membership *in,
			   enum hier best)
{
	const char *leaf = cgroup_path_leaf(in->path[best]);

	for (enum hier h = 0; h < HIER_NR; h++) {
		bool same = !strcmp(in->path[h], in->path[best]);

		if (strchr(leaf, ':'))
			same = !strcmp(cgroup_path_leaf(in->path[h]), leaf);
		if (!same)
			target_drop(target, h);
	}
}

int target_find_pid(struct host *host, pid_t pid, struct target **out,
		    struct reason *why)
{
	struct membership in = { 0 };
	enum hier best = HIER_V2;
	char clean[PATH_MAX];
	int ret = read_membership(host, pid, &in);

	if (ret == -ESRCH)
		return reason_set(
			why, ret,
			"process %d has ended; give one that runs, or its cgroup with -G",
			pid);
	if (ret)
		return reason_set(why, ret, "process %d: %s", pid,
				  strerror(ret == -ENOENT ? ESRCH : -ret));
	for (enum hier h = 0; h < HIER_NR; h++)
		if (merit(in.path[h]) > merit(in.path[best]))
			best = h;
	target_path(clean, "%s", in.path[best]);
	if (!*clean || !cgroup_path_clean(clean))
		return reason_set(
			why, -ENOENT,
			"process %d: its cgroup cannot be seen from here; run on the host, or in its cgroup namespace (--cgroupns=host)",
			pid);
	ret = target_new(host, best, in.path[best], out);
	if (ret)
		return reason_set(
			why, ret,
			"process %d: its cgroup %s is not in %s: it was removed, or is outside that mount",
			pid, in.path[best], host->mount[best].dir);
	drop_namesakes(*out, &in, best);
	return 0;
}
