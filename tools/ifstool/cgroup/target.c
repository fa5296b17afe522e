// SPDX-License-Identifier: GPL-2.0-only
/* One cgroup: its directory on each hierarchy, its files and its threads. */
#include <sys/stat.h>

#include "cgroup/path.h"
#include "cgroup/private.h"

static int place(struct target *target, enum hier hier, const char *path)
{
	const struct host_mount *mount = &target->host->mount[hier];
	const char *below = mount->dir ? cgroup_path_below(path, mount->root) :
					 NULL;
	char dir[PATH_MAX];
	struct stat st;

	if (!below || !target_path(dir, "%s%s", mount->dir, below))
		return -ENOENT;
	if (lstat(dir, &st))
		return errno == EACCES ? -EACCES : -ENOENT;
	if (!S_ISDIR(st.st_mode))
		return -ENOENT;
	target->id[hier] = st.st_ino;
	target->dir[hier] = strdup(dir);
	return target->dir[hier] ? 0 : -ENOMEM;
}

/*
 * containerd with the cgroupfs driver under a kubelet with the systemd one
 * makes SLICE:cri-containerd:ID below its own cgroup, which is its service on
 * some hierarchies and the root on the rest.
 */
static int place_stray(struct target *target, enum hier hier, const char *path)
{
	static const char *const parents[] = {
		"", "/system.slice/containerd.service"
	};
	const char *leaf = cgroup_path_leaf(path);
	const char *root = target->host->mount[hier].root;
	struct cgroup_owner owner;
	char other[PATH_MAX];
	int ret = -ENOENT;

	cgroup_path_owner(leaf, &owner);
	if (!root || !owner.is_container || !strchr(leaf, ':'))
		return ret;
	if (!strcmp(cgroup_path_leaf(root), leaf))
		return place(target, hier, root);
	for (int i = 0; i < 2 && ret == -ENOENT; i++)
		if (target_path(other, "%s/%s", parents[i], leaf))
			ret = place(target, hier, other);
	return ret;
}

static void choose_hier(struct target *target)
{
	target->hier = HIER_V2;
	while (target->hier < HIER_NR - 1 && !target->dir[target->hier])
		target->hier++;
}

int target_new(struct host *host, enum hier hier, const char *path,
	       struct target **out)
{
	struct target *target = calloc(1, sizeof(*target));
	int ret;

	if (!target)
		return -ENOMEM;
	target->host = host;
	target->name = strdup(path[1] ? path + 1 : path);
	ret = target->name ? place(target, hier, path) : -ENOMEM;
	for (enum hier h = 0; h < HIER_NR && !ret; h++) {
		int found = h == hier ? 0 : place(target, h, path);

		if (found == -ENOENT)
			found = place_stray(target, h, path);
		if (found == -ENOMEM)
			ret = found;
	}
	if (ret) {
		target_free(target);
		return ret;
	}
	choose_hier(target);
	*out = target;
	return 0;
}

void target_drop(struct target *target, enum hier hier)
{
	free(target->dir[hier]);
	target->dir[hier] = NULL;
	target->id[hier] = 0;
	choose_hier(target);
}

void target_free(struct target *target)
{
	if (!target)
		return;
	for (int h = 0; h < HIER_NR; h++)
		free(target->dir[h]);
	free(target->name);
	free(target);
}

int target_open_dir(const struct target *target, enum hier hier)
{
	struct stat st;
	int fd;

	if (!target->dir[hier])
		return -ENOENT;
	fd = open(target->dir[hier], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? -ENODEV : -errno;
	if (fstat(fd, &st) || st.st_ino != target->id[hier]) {
		close(fd);
		return -ENODEV;
	}
	return fd;
}

int target_open_on(const struct target *target, enum hier hier,
		   const char *file, int flags)
{
	int dir = target_open_dir(target, hier);
	int fd;

	if (dir < 0)
		return dir;
	fd = openat(dir, file, flags | O_CLOEXEC);
	if (fd < 0)
		fd = -errno;
	close(dir);
	return fd;
}

int target_open_file(const struct target *target, const char *file, int flags,
		     enum hier *hier)
{
	for (enum hier h = 0; h < HIER_NR; h++) {
		int fd = target_open_on(target, h, file, flags);

		if (fd == -ENOENT || (fd == -ENODEV && h != target->hier))
			continue;
		if (hier)
			*hier = h;
		return fd;
	}
	return -ENOENT;
}

int target_list_tasks(const char *dir, const char *file, thread_visitor *fn,
		      void *arg)
{
	struct path path = path_of("%s/%s", dir, file);
	FILE *list = fopen(path.s, "re");
	char line[32];
	int ret = 0;

	if (!*path.s)
		return -ENAMETOOLONG;
	if (!list)
		return -errno;
	while (!ret && fgets(line, sizeof(line), list))
		ret = fn((pid_t)strtol(line, NULL, 10), arg);
	fclose(list);
	return ret;
}

struct thread_walk {
	const char *file;
	thread_visitor *fn;
	void *arg;
	int result;
};

static int meet_thread(pid_t tid, void *arg)
{
	struct thread_walk *walk = arg;

	walk->result = tid > 0 ? walk->fn(tid, walk->arg) : 0;
	return walk->result ? -ECANCELED : 0;
}

static int read_child_threads(const struct target_entry *entry, void *arg)
{
	struct thread_walk *walk = arg;
	int ret = target_list_tasks(entry->dir, walk->file, meet_thread, walk);

	return ret == -ENOENT || ret == -ENODEV ? 0 : ret;
}

int target_walk_threads(const struct target *target, thread_visitor *fn,
			void *arg)
{
	struct thread_walk walk = { hier_threads_file(target->hier), fn, arg };
	int ret = target_open_dir(target, target->hier);

	if (ret < 0)
		return ret;
	close(ret);
	ret = target_list_tasks(target->dir[target->hier], walk.file,
				meet_thread, &walk);
	if (!ret)
		ret = target_walk(target, target->hier, TARGET_ANY_DEPTH,
				  read_child_threads, &walk);
	return walk.result ? walk.result : ret;
}
