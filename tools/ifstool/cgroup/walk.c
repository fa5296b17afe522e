// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walking a cgroup's descendants.
 *
 * A cgroup directory lists dozens of control files, and most cgroups are
 * leaves. A directory's link count is two plus its subdirectories, so one stat
 * tells a leaf and it is never read. fts and nftw would read every one.
 */
#include <dirent.h>
#include <sys/stat.h>

#include "cgroup/private.h"

#define OPEN_LEVELS 8

struct dir_walk {
	char dir[PATH_MAX];
	char name[PATH_MAX]; /* with a leading slash; "" for the root */
	size_t top_len; /* of dir at the start */
	unsigned int max_depth;
	target_visitor *fn;
	target_visitor *shortcut;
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

/* Returns 1 if the cgroup has children to walk. */
static int visit(struct dir_walk *walk, int parent, const char *name,
		 struct target_entry *entry)
{
	struct stat st;
	int ret = walk->shortcut ? walk->shortcut(entry, walk->arg) : 0;

	if (ret)
		return ret < 0 ? ret : 0;
	if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISDIR(st.st_mode))
		return 0;
	entry->id = st.st_ino;
	ret = walk->fn(entry, walk->arg);
	if (ret < 0)
		return ret;
	return !ret && st.st_nlink != 2 && entry->depth < walk->max_depth;
}

static int unless_removed(int err)
{
	return err == EMFILE || err == ENFILE || err == ENOMEM ? -err : 0;
}

static int walk_dir(struct dir_walk *walk, int fd, uint64_t id,
		    unsigned int depth);

/*
 * Deep down, *@dir is closed meanwhile, or a tenant's nesting could use up our
 * descriptors. It is left NULL if it has gone. NOLINTNEXTLINE(misc-no-recursion)
 */
static int descend(struct dir_walk *walk, DIR **dir, const char *name,
		   const struct target_entry *entry)
{
	size_t dir_len = strlen(walk->dir) - strlen(name) - 1;
	int fd = openat(dirfd(*dir), name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	long place = telldir(*dir);
	int ret;

	if (fd < 0)
		return unless_removed(errno);
	if (entry->depth <= OPEN_LEVELS)
		return walk_dir(walk, fd, entry->id, entry->depth);
	closedir(*dir);
	ret = walk_dir(walk, fd, entry->id, entry->depth);
	walk->dir[dir_len] = '\0';
	*dir = opendir(walk->dir);
	if (!*dir)
		return ret ?: unless_removed(errno);
	seekdir(*dir, place);
	return ret;
}

/* Consumes @fd. NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth */
static int walk_dir(struct dir_walk *walk, int fd, uint64_t id,
		    unsigned int depth)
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
	while (!ret && dir && (ent = readdir(dir))) {
		/* Its owner may nest deeper than a path can say: that is left out. */
		if (!may_be_cgroup(ent) ||
		    !append(walk->dir, dir_len, ent->d_name) ||
		    !append(walk->name, name_len, ent->d_name))
			continue;
		entry.id = ent->d_ino;
		ret = visit(walk, dirfd(dir), ent->d_name, &entry);
		if (ret > 0)
			ret = descend(walk, &dir, ent->d_name, &entry);
	}
	if (dir)
		closedir(dir);
	return ret;
}

static int walk_from(struct dir_walk *walk, const struct target *target,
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
		unsigned int max_depth, target_visitor *fn, void *arg)
{
	struct dir_walk walk = { .max_depth = max_depth, .fn = fn, .arg = arg };

	return walk_from(&walk, target, hier);
}

int target_rewalk(const struct target *target, enum hier hier,
		  target_visitor *shortcut, target_visitor *fn, void *arg)
{
	struct dir_walk walk = { .max_depth = TARGET_ANY_DEPTH,
				 .fn = fn,
				 .shortcut = shortcut,
				 .arg = arg };

	return walk_from(&walk, target, hier);
}

int host_walk(struct host *host, enum hier hier, unsigned int max_depth,
	      target_visitor *fn, void *arg)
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
