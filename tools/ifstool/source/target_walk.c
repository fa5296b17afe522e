// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walking a cgroup's descendants.
 *
 * A cgroup directory lists dozens of control files, and most cgroups are
 * leaves. A directory's link count is two plus its subdirectories, so one stat
 * tells a leaf and it is never read. fts and nftw would read every one.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/target_private.h"

struct walk {
	char dir[PATH_MAX];
	char name[PATH_MAX]; /* with a leading slash; "" for the root */
	size_t top_len; /* of dir at the start */
	unsigned int max_depth;
	int (*fn)(const struct target_entry *entry, void *arg);
	int (*shortcut)(const struct target_entry *entry, void *arg);
	void *arg;
};

static bool append(char *path, size_t len, const char *name)
{
	size_t extra = strlen(name);

	if (len + extra + 2 > PATH_MAX)
		return false;
	path[len] = '/';
	memcpy(path + len + 1, name, extra + 1);
	return true;
}

static bool may_be_cgroup(const struct dirent *ent)
{
	return (ent->d_type == DT_DIR || ent->d_type == DT_UNKNOWN) &&
	       strcmp(ent->d_name, ".") != 0 && strcmp(ent->d_name, "..") != 0;
}

static int walk_dir(struct walk *walk, int fd, uint64_t id, unsigned int depth);

/* NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth */
static int visit(struct walk *walk, int parent, const char *name,
		 struct target_entry *entry)
{
	struct stat st;
	int ret = walk->shortcut ? walk->shortcut(entry, walk->arg) : 0;
	int fd;

	if (ret)
		return ret < 0 ? ret : 0;
	if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISDIR(st.st_mode))
		return 0;
	entry->id = st.st_ino;
	ret = walk->fn(entry, walk->arg);
	if (ret || st.st_nlink == 2 || entry->depth >= walk->max_depth)
		return ret < 0 ? ret : 0;
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		return walk_dir(walk, fd, st.st_ino, entry->depth);
	return errno == EMFILE || errno == ENFILE ? -errno : 0;
}

/* Consumes @fd. NOLINTNEXTLINE(misc-no-recursion) */
static int walk_dir(struct walk *walk, int fd, uint64_t id, unsigned int depth)
{
	size_t dir_len = strlen(walk->dir), name_len = strlen(walk->name);
	struct target_entry entry = {
		.name = walk->name + 1,
		.dir = walk->dir,
		.below = walk->dir + walk->top_len + 1,
		.parent_id = id,
		.depth = depth + 1,
	};
	const struct dirent *ent;
	DIR *dir = fdopendir(fd);
	int ret = 0;

	if (!dir) {
		close(fd);
		return -ENOMEM;
	}
	while (!ret && (ent = readdir(dir))) {
		/* Its owner may nest deeper than a path can say: that is left out. */
		if (!may_be_cgroup(ent) ||
		    !append(walk->dir, dir_len, ent->d_name) ||
		    !append(walk->name, name_len, ent->d_name))
			continue;
		entry.id = ent->d_ino;
		ret = visit(walk, fd, ent->d_name, &entry);
	}
	closedir(dir);
	return ret;
}

static int walk_from(struct walk *walk, const struct target *target,
		     enum hier hier)
{
	int fd = target_open_dir(target, hier);

	if (fd < 0)
		return fd;
	if (!walk->max_depth)
		return close(fd);
	target_path(walk->dir, "%s", target->dir[hier]);
	if (strcmp(target->name, "/") != 0)
		target_path(walk->name, "/%s", target->name);
	walk->top_len = strlen(walk->dir);
	return walk_dir(walk, fd, target->id[hier], 0);
}

int target_walk(const struct target *target, enum hier hier,
		unsigned int max_depth,
		int (*fn)(const struct target_entry *entry, void *arg),
		void *arg)
{
	struct walk walk = { .max_depth = max_depth, .fn = fn, .arg = arg };

	return walk_from(&walk, target, hier);
}

int target_rewalk(const struct target *target,
		  int (*shortcut)(const struct target_entry *entry, void *arg),
		  int (*fn)(const struct target_entry *entry, void *arg),
		  void *arg)
{
	struct walk walk = { .max_depth = TARGET_ANY_DEPTH,
			     .fn = fn,
			     .shortcut = shortcut,
			     .arg = arg };

	return walk_from(&walk, target, HIER_V2);
}

int host_walk(struct host *host, enum hier hier, unsigned int max_depth,
	      int (*fn)(const struct target_entry *entry, void *arg), void *arg)
{
	struct target *top;
	int ret = target_new(host, hier, host->mount[hier].root, &top);

	if (ret)
		return ret;
	ret = fn(&(struct target_entry){ .name = top->name,
					 .dir = top->dir[hier],
					 .below = "",
					 .id = top->id[hier] },
		 arg);
	if (!ret)
		ret = target_walk(top, hier, max_depth, fn, arg);
	target_free(top);
	return ret < 0 ? ret : 0;
}
