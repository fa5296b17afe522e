// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cgroup hierarchies of a host.
 *
 * libcgroup says where each controller is mounted. It cannot look under a
 * sysroot, misses the v2 tree of a hybrid host and the systemd hierarchy, and
 * does not know which cgroup is at the top of a mount: mountinfo gives those.
 */
#include <glob.h>
#include <libcgroup.h>

#include "cgroup/path.h"
#include "cgroup/private.h"

#define CGROUP_DIR "/sys/fs/cgroup"

bool target_path(char *buf, const char *format, ...)
{
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(buf, PATH_MAX, format, args);
	va_end(args);
	return len >= 0 && len < PATH_MAX;
}

static void forget_mounts(struct host *host)
{
	for (int h = 0; h < HIER_NR; h++) {
		free(host->mount[h].dir);
		free(host->mount[h].root);
		host->mount[h] = (struct host_mount){ 0 };
	}
}

static int set_mount(struct host_mount *mount, const char *dir,
		     const char *root)
{
	free(mount->dir);
	free(mount->root);
	/* A mount from outside our namespace: name cgroups from its top. */
	mount->up = cgroup_path_skip_up(&root);
	mount->root = strdup(*root ? root : "/");
	mount->dir = strdup(dir);
	return mount->root && mount->dir ? 0 : -ENOMEM;
}

static void ask_libcgroup(char *dirs[HIER_NR])
{
	if (cgroup_init())
		return;
	for (int h = HIER_CPU; h < HIER_NR; h++)
		if (cgroup_get_subsys_mount_point(hier_name(h), &dirs[h]))
			dirs[h] = NULL;
}

/*
 * A hierarchy may be mounted many times. Take the mount that shows the most
 * of it, libcgroup's among equals, and a later one that covers the same place.
 */
static bool is_better(const struct host_mount *old, const char *dir,
		      const char *root, const char *libcgroup_dir)
{
	unsigned int up = cgroup_path_skip_up(&root);
	size_t len = *root ? strlen(root) : 1;

	if (!old->dir || !strcmp(old->dir, dir))
		return true;
	if (up != old->up)
		return up > old->up;
	if (len != strlen(old->root))
		return len < strlen(old->root);
	return libcgroup_dir && !strcmp(libcgroup_dir, dir);
}

/* Takes the mounts within @within and finds them at @prefix + their path. */
static int read_mounts(struct host *host, FILE *file, const char *within,
		       const char *prefix, char *libcgroup_dirs[HIER_NR])
{
	struct cgroup_line mount;
	char dir[PATH_MAX];
	char *line = NULL;
	size_t size = 0;
	int ret = 0;

	rewind(file);
	while (!ret && getline(&line, &size, file) > 0) {
		if (!cgroup_path_parse_mount(line, &mount) ||
		    !cgroup_path_below(mount.dir, within) ||
		    !target_path(dir, "%s%s", prefix, mount.dir) ||
		    access(dir, F_OK))
			continue;
		for (int h = 0; h < HIER_NR && !ret; h++)
			if (mount.hiers & 1U << h &&
			    is_better(&host->mount[h], dir, mount.path,
				      libcgroup_dirs[h]))
				ret = set_mount(&host->mount[h], dir,
						mount.path);
	}
	free(line);
	return ret;
}

static bool has_v1(const struct host *host)
{
	for (int h = HIER_CPU; h < HIER_NR; h++)
		if (host->mount[h].dir)
			return true;
	return false;
}

static bool has_mounts(const struct host *host)
{
	return host->mount[HIER_V2].dir || has_v1(host);
}

/*
 * In a container that has the host mounted, SYSROOT/proc/self is still our own
 * process, so the mounts that matter already begin with the sysroot. In a
 * saved tree they are the paths of the machine that it came from.
 */
static int read_mountinfo(struct host *host, const char *process)
{
	char *libcgroup_dirs[HIER_NR] = { 0 };
	FILE *file =
		fopen(path_of("%s/proc/%s/mountinfo", host->sysroot, process).s,
		      "re");
	int ret = 0;

	if (!file)
		return 0;
	if (*host->sysroot)
		ret = read_mounts(host, file, host->sysroot, "",
				  libcgroup_dirs);
	else
		ask_libcgroup(libcgroup_dirs);
	if (!ret && !has_mounts(host))
		ret = read_mounts(host, file, "/", host->sysroot,
				  libcgroup_dirs);
	for (int h = 0; h < HIER_NR; h++)
		free(libcgroup_dirs[h]);
	fclose(file);
	return ret;
}

static unsigned int hiers_by_name(const char *name)
{
	if (!strcmp(name, "unified"))
		return 1U << HIER_V2;
	if (!strcmp(name, "systemd"))
		return 1U << HIER_SYSTEMD;
	return cgroup_path_controllers(name);
}

/* A sysroot that has sys and no proc: go by the customary names. */
static int assume_mounts(struct host *host)
{
	struct path top = path_of("%s" CGROUP_DIR, host->sysroot);
	char path[PATH_MAX];
	int ret = 0;

	if (access(top.s, F_OK))
		return 0;
	if (access(path_of("%s/cgroup.controllers", top.s).s, F_OK))
		for_each_path(dir, top.s, "*")
			for (int h = 0; h < HIER_NR && !ret; h++)
				if (hiers_by_name(dir.name) & 1U << h &&
				    realpath(dir.path, path))
					ret = set_mount(&host->mount[h], path,
							"/");
	if (ret || has_mounts(host))
		return ret;
	return set_mount(&host->mount[HIER_V2], top.s, "/");
}

static int find_mounts(struct host *host, struct reason *why)
{
	int ret = read_mountinfo(host, "self");

	if (!ret && !has_mounts(host) && *host->sysroot)
		ret = read_mountinfo(host, "1");
	if (!ret && !has_mounts(host) && *host->sysroot)
		ret = assume_mounts(host);
	if (ret)
		return reason_set(why, ret, "%m");
	if (has_mounts(host))
		return 0;
	if (*host->sysroot)
		return reason_set(
			why, -ENOENT,
			"%s: no cgroup hierarchy under it; --sysroot takes the directory that holds proc and sys, and in a pod the node's " CGROUP_DIR
			" must be mounted below it",
			host->sysroot);
	return reason_set(
		why, -ENOENT,
		"no cgroup hierarchy is mounted; try: mount -t cgroup2 none %s",
		CGROUP_DIR);
}

int host_open(const char *sysroot, struct host **out, struct reason *why)
{
	struct host *host = calloc(1, sizeof(*host));
	int ret;

	if (!host)
		return no_memory(why);
	host->sysroot = realpath(sysroot && *sysroot ? sysroot : "/", NULL);
	if (host->sysroot) {
		if (!strcmp(host->sysroot, "/"))
			host->sysroot[0] = '\0';
		ret = find_mounts(host, why);
	} else {
		ret = reason_set(why, -errno, "--sysroot %s: %m", sysroot);
	}
	if (ret)
		host_close(host);
	else
		*out = host;
	return ret;
}

void host_close(struct host *host)
{
	if (!host)
		return;
	container_index_free(host->containers);
	forget_mounts(host);
	free(host->sysroot);
	free(host);
}

const char *host_layout(const struct host *host)
{
	if (!host->mount[HIER_V2].dir)
		return "v1";
	return has_v1(host) ? "hybrid" : "v2";
}

enum hier host_controller(const struct host *host, enum hier controller)
{
	return host->mount[controller].dir ? controller : HIER_V2;
}

bool host_shares_mount(const struct host *host, enum hier hier)
{
	for (enum hier h = 0; h < hier; h++)
		if (host->mount[h].dir &&
		    !strcmp(host->mount[h].dir, host->mount[hier].dir))
			return true;
	return false;
}
