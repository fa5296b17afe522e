// SPDX-License-Identifier: GPL-2.0-only
#include "cgroup/target.h"

#include <ftw.h>
#include <signal.h>
#include <sys/stat.h>

#include "cgroup/path.h"
#include "cgroup/private.h"

/* A killed task that is in uninterruptible I/O can take this long to leave. */
#define REMOVE_TIMEOUT_NS (10 * NSEC_PER_SEC)

static bool is_ours(const struct target *target, enum hier hier)
{
	if (!target->dir[hier] || host_shares_mount(target->host, hier))
		return false;
	return hier == target->hier ||
	       (hier == HIER_CPUACCT && target->hier == HIER_CPU);
}

static int write_pid(const char *dir, const char *file, pid_t pid)
{
	return file_write(path_of("%s/%s", dir, file).s,
			  short_text("%d", pid).s);
}

static int kill_thread(pid_t tid, void *arg)
{
	kill(tid, SIGKILL);
	return 0;
}

static int remove_dir(const char *path, const struct stat *st, int type,
		      struct FTW *where)
{
	return type == FTW_DP && rmdir(path) && errno != ENOENT ? errno : 0;
}

static int try_destroy(const struct target *target)
{
	/* cgroup.kill cannot be outrun by fork(), but needs v2 and Linux 5.14. */
	if (write_pid(target->dir[target->hier], "cgroup.kill", 1))
		target_walk_threads(target, kill_thread, NULL);
	for (enum hier h = 0; h < HIER_NR; h++) {
		int ret = 0;

		if (is_ours(target, h))
			ret = nftw(target->dir[h], remove_dir, 16,
				   FTW_DEPTH | FTW_PHYS);
		if (ret > 0)
			return -ret;
	}
	return 0;
}

static int destroy(void *target)
{
	uint64_t end_ns = clock_mono_ns() + REMOVE_TIMEOUT_NS;
	int ret;

	while ((ret = try_destroy(target)) == -EBUSY &&
	       clock_mono_ns() < end_ns)
		usleep(2000);
	return ret;
}

static int make_dir(const struct host *host, enum hier hier, const char *path)
{
	const struct host_mount *mount = &host->mount[hier];
	const char *below = mount->dir ? cgroup_path_below(path, mount->root) :
					 NULL;
	char dir[PATH_MAX];

	if (!below || !target_path(dir, "%s%s", mount->dir, below))
		return -ENOENT;
	/* An empty one may be left from a process that had our id. */
	rmdir(dir);
	return mkdir(dir, 0755) ? -errno : 0;
}

static int refused(struct reason *why, int err, const char *action,
		   const char *name)
{
	bool denied = err == -EACCES || err == -EPERM || err == -EROFS;

	return reason_set(
		why, err, "cannot %s the cgroup %s: %m%s", action, name,
		denied ?
			"; run as root, or under 'systemd-run --user --scope -p Delegate=yes'" :
			"");
}

int scratch_create(struct scratch *scratch, struct host *host,
		   const char *prefix, struct reason *why)
{
	enum hier hier = host->mount[HIER_V2].dir ? HIER_V2 : HIER_CPU;
	char own[PATH_MAX], path[PATH_MAX];
	int ret;

	*scratch = (struct scratch){ 0 };
	if (host_path_of(host, getpid(), hier, own))
		return reason_set(
			why, -ENOENT,
			"cannot find our own cgroup on v2 or the cpu hierarchy; mount one of them");
	target_path(path, "%s/%s-%d", own[1] ? own : "", prefix, getpid());
	ret = make_dir(host, hier, path);
	if (ret)
		return refused(why, ret, "make", path);
	if (hier == HIER_CPU && host->mount[HIER_CPUACCT].dir &&
	    !host_shares_mount(host, HIER_CPUACCT))
		make_dir(host, HIER_CPUACCT, path);
	ret = target_new(host, hier, path, &scratch->target);
	if (!ret)
		ret = janitor_start(&scratch->janitor, destroy,
				    scratch->target);
	if (!ret)
		return 0;
	if (scratch->target)
		destroy(scratch->target);
	target_free(scratch->target);
	scratch->target = NULL;
	return refused(why, ret, "make", path);
}

static int move(const struct target *target, const char *file, pid_t pid)
{
	int ret = 0;

	for (enum hier h = 0; h < HIER_NR && !ret; h++)
		if (is_ours(target, h))
			ret = write_pid(target->dir[h], file, pid);
	return ret;
}

int scratch_enter(const struct scratch *scratch, pid_t pid, struct reason *why)
{
	int ret = move(scratch->target, "cgroup.procs", pid);

	return ret ? refused(why, ret, "enter", scratch->target->name) : 0;
}

static int is_caller(pid_t tid, void *arg)
{
	return tid == getpid();
}

int scratch_remove(struct scratch *scratch, struct reason *why)
{
	struct target *target = scratch->target;
	int ret = 0;

	if (!target)
		return 0;
	/* If we cannot leave, the janitor waits until we have exited. */
	if (target_walk_threads(target, is_caller, NULL) == 1)
		ret = move(target, "../cgroup.procs", getpid());
	ret = ret ?: janitor_finish(&scratch->janitor);
	if (ret == -ECHILD)
		ret = destroy(target);
	if (ret)
		refused(why, ret, "remove", target->name);
	target_free(target);
	scratch->target = NULL;
	return ret;
}
