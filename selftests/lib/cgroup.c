// SPDX-License-Identifier: GPL-2.0-only
/* Cgroups, kept alike in cgroup v2 and in the v1 cpu hierarchy. */
#include <ftw.h>
#include <glob.h>
#include <mntent.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "selftest.h"

struct cgroup root_cgroup, top_cgroup;

/* A move reaches the two hierarchies at different times. */
int cgroup_moves;

static char mounts[HIERARCHIES][256];
/* A hybrid host may have these in v1, under a name of their own. */
static struct controller {
	const char *name, *v1_name;
	char v1_mount[256];
	bool root_had_it;
} controllers[] = { { .name = "cpu" },
		    { .name = "memory", .v1_name = "memory" },
		    { .name = "io", .v1_name = "blkio" } };

#define for_each_controller(c) \
	for (c = controllers; c < controllers + ARRAY_SIZE(controllers); c++)

static bool delegates(const struct cgroup *cg, const char *controller)
{
	char text[256], *rest = text, *word;

	try_read(cg_file(cg, V2, "cgroup.subtree_control"), text, sizeof(text));
	while ((word = strsep(&rest, "\n ")))
		if (!strcmp(word, controller))
			return true;
	return false;
}

static int delegate(const struct cgroup *cg, char sign, const char *controller)
{
	char text[32];

	snprintf(text, sizeof(text), "%c%s", sign, controller);
	return try_write(cg_file(cg, V2, "cgroup.subtree_control"), text);
}

static int remove_dir(const char *path, const struct stat *st, int type,
		      struct FTW *ftw);

void cgroups_init(void)
{
	FILE *file = setmntent("/proc/self/mounts", "r");
	struct controller *c;
	struct mntent *mnt;
	char name[32];

	require(file, "/proc/self/mounts: %m");
	while ((mnt = getmntent(file))) {
		bool v2 = !strcmp(mnt->mnt_type, "cgroup2");
		bool v1 = !strcmp(mnt->mnt_type, "cgroup") &&
			  hasmntopt(mnt, "cpu");

		if ((v1 || v2) && !mounted(v2 ? V2 : V1))
			snprintf(mounts[v2 ? V2 : V1], sizeof(mounts[0]), "%s",
				 mnt->mnt_dir);
		for_each_controller(c)
			if (c->v1_name && !strcmp(mnt->mnt_type, "cgroup") &&
			    hasmntopt(mnt, c->v1_name))
				snprintf(c->v1_mount, sizeof(c->v1_mount), "%s",
					 mnt->mnt_dir);
	}
	endmntent(file);
	snprintf(name, sizeof(name), "ifs_test.%d", getpid());
	cg_name(&top_cgroup, &root_cgroup, name);
	for_each_controller(c)
		c->root_had_it = mounted(V2) &&
				 delegates(&root_cgroup, c->name);
}

void cgroups_restore(void)
{
	struct controller *c;
	char path[PATH_MAX];

	for_each_controller(c) {
		snprintf(path, sizeof(path), "%s%s", c->v1_mount,
			 top_cgroup.path);
		if (*c->v1_mount)
			nftw(path, remove_dir, 16, FTW_DEPTH | FTW_PHYS);
		else if (mounted(V2) && !c->root_had_it &&
			 delegates(&root_cgroup, c->name))
			delegate(&root_cgroup, '-', c->name);
	}
}

bool mounted(enum hierarchy hier)
{
	return mounts[hier][0];
}

enum hierarchy main_hierarchy(void)
{
	return mounted(V2) ? V2 : V1;
}

void need_v2(void)
{
	if (!mounted(V2))
		skip("needs cgroup v2");
}

/* The result lasts until the next call. */
const char *cg_file(const struct cgroup *cg, enum hierarchy hier,
		    const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s/%s", mounts[hier], cg->path, name);
	return path;
}

/* Counts the interference.* files in @dir. */
int count_files(const char *dir)
{
	char pattern[PATH_MAX];
	glob_t found;
	int count;

	require(!access(dir, R_OK), "%s: %m", dir);
	snprintf(pattern, sizeof(pattern), "%s/*interference*", dir);
	count = glob(pattern, 0, NULL, &found) ? 0 : (int)found.gl_pathc;
	globfree(&found);
	return count;
}

int cg_open(const struct cgroup *cg, const char *name, int flags)
{
	const char *path = cg_file(cg, main_hierarchy(), name);
	int fd = open(path, flags);

	require(fd >= 0, "%s: %m", path);
	return fd;
}

/* @text holds TEXT_MAX bytes. */
void cg_read(const struct cgroup *cg, const char *name, char *text)
{
	const char *path = cg_file(cg, main_hierarchy(), name);
	int err = try_read(path, text, TEXT_MAX);

	require(!err, "%s: %s", path, strerror(-err));
}

static void cg_set(const struct cgroup *cg, enum hierarchy hier,
		   const char *name, const char *text)
{
	int err = try_write(cg_file(cg, hier, name), text);

	require(!err, "writing '%s' to %s: %s", text, cg_file(cg, hier, name),
		strerror(-err));
}

static void cg_set_number(const struct cgroup *cg, enum hierarchy hier,
			  const char *name, s64 value)
{
	char text[32];

	snprintf(text, sizeof(text), "%lld", value);
	cg_set(cg, hier, name, text);
}

/* This and the next two try each hierarchy, and return 0 or the last -errno. */
int cg_mkdir(const struct cgroup *cg)
{
	int hier, err = 0;

	for (hier = 0; hier < HIERARCHIES; hier++)
		if (mounted(hier) && mkdir(cg_file(cg, hier, ""), 0755))
			err = -errno;
	return err;
}

int cg_rmdir(const struct cgroup *cg)
{
	int hier, err = 0;

	for (hier = 0; hier < HIERARCHIES; hier++)
		if (mounted(hier) && rmdir(cg_file(cg, hier, "")))
			err = -errno;
	return err;
}

int cg_try_move(const struct cgroup *cg, pid_t pid)
{
	int hier, err = 0;
	char text[16];

	cgroup_moves++;
	snprintf(text, sizeof(text), "%d", pid);
	for (hier = 0; hier < HIERARCHIES; hier++) {
		const char *path = cg_file(cg, hier, "cgroup.procs");

		if (mounted(hier))
			err = try_write(path, text) ?: err;
	}
	return err;
}

void cg_move(const struct cgroup *cg, pid_t pid)
{
	int err = cg_try_move(cg, pid);

	require(!err, "moving a task to %s: %s", cg->path, strerror(-err));
}

void cg_name(struct cgroup *cg, struct cgroup *parent, const char *name)
{
	int len = snprintf(cg->path, sizeof(cg->path), "%s/%s", parent->path,
			   name);

	require(len < (int)sizeof(cg->path), "path too long: %s", cg->path);
	cg->parent = parent;
}

struct cgroup *cg_child(struct cgroup *parent, const char *name)
{
	struct cgroup *cg = shared_alloc(sizeof(*cg));
	int err;

	cg_name(cg, parent, name);
	err = cg_mkdir(cg);
	require(!err, "creating %s: %s", cg->path, strerror(-err));
	return cg;
}

struct cgroup *cg_new(const char *name)
{
	return cg_child(&top_cgroup, name);
}

/* Makes the test itself the only task of a new cgroup, pinned to @cpu. */
struct cgroup *cg_enter(const char *name, int cpu)
{
	struct cgroup *cg = cg_new(name);

	pin(0, cpu);
	cg_move(cg, 0);
	return cg;
}

/* A task that was just reaped can keep its cgroup busy a moment longer. */
static int remove_dir(const char *path, const struct stat *st, int type,
		      struct FTW *ftw)
{
	int tries = 0;

	while (type == FTW_DP && rmdir(path)) {
		require(errno == EBUSY && ++tries < 1000, "rmdir %s: %m", path);
		nap(10 * MS);
	}
	return 0;
}

/* Removes @cg with all below it. */
void cg_remove(const struct cgroup *cg)
{
	int hier;

	for (hier = 0; hier < HIERARCHIES; hier++)
		if (mounted(hier))
			nftw(cg_file(cg, hier, ""), remove_dir, 16,
			     FTW_DEPTH | FTW_PHYS);
}

/* A zombie keeps its cgroup until it is reaped. */
static void note_holders(void)
{
	char text[TEXT_MAX];
	glob_t found;
	size_t i;

	if (glob("/proc/[0-9]*/cgroup", 0, NULL, &found))
		return;
	for (i = 0; i < found.gl_pathc; i++) {
		try_read(found.gl_pathv[i], text, sizeof(text));
		if (strstr(text, " (deleted)"))
			note("%s names a removed cgroup", found.gl_pathv[i]);
	}
	globfree(&found);
}

/* Waits until the kernel has let go of the removed cgroups below @cg. */
void cg_wait_freed(const struct cgroup *cg)
{
	s64 dying, deadline = now() + 30 * SEC;

	while (mounted(V2) &&
	       (dying = file_value(cg_file(cg, V2, "cgroup.stat"),
				   "nr_dying_descendants "))) {
		if (now() >= deadline) {
			note_holders();
			verdict(true, "%lld removed cgroups linger", dying);
		}
		nap(10 * MS);
	}
	/* The memory goes an RCU grace period later, and v1 shows nothing. */
	nap(200 * MS);
}

s64 cg_id(const struct cgroup *cg)
{
	struct stat st;

	require(!stat(cg_file(cg, V2, ""), &st), "%s: %m", cg->path);
	return (s64)st.st_ino;
}

/* Gives @cg and its siblings a v2 controller, from the root down. */
static void enable(const struct cgroup *cg, const char *controller)
{
	while (!delegates(cg->parent, controller)) {
		const struct cgroup *up = cg->parent;

		while (up->parent && !delegates(up->parent, controller))
			up = up->parent;
		if (delegate(up, '+', controller))
			skip("needs the cpu, memory and io controllers");
	}
}

static const char *v1_mount(const char *controller)
{
	struct controller *c;

	for_each_controller(c)
		if (!strcmp(c->name, controller))
			break;
	return c->v1_mount;
}

bool on_v1(const char *controller)
{
	return *v1_mount(controller);
}

/* For "memory" or "io". On v1, the processes that @cg has now are moved. */
void cg_control(const struct cgroup *cg, const char *controller)
{
	char path[PATH_MAX], text[TEXT_MAX], *rest = text, *pid;
	int len;

	if (!on_v1(controller)) {
		enable(cg, controller);
		return;
	}
	snprintf(path, sizeof(path), "%s%s/cgroup.procs", v1_mount(controller),
		 cg->path);
	for (len = (int)strlen(v1_mount(controller)) + 1; path[len]; len++) {
		if (path[len] != '/')
			continue;
		path[len] = '\0';
		mkdir(path, 0755);
		path[len] = '/';
	}
	cg_read(cg, "cgroup.procs", text);
	while ((pid = strsep(&rest, "\n")) && *pid)
		require(!try_write(path, pid), "%s: %m", path);
}

/* Writes a file of that controller, and returns "/CGROUP/FILE" until the next call. */
const char *cg_limit(const struct cgroup *cg, const char *controller,
		     const char *file, const char *fmt, ...)
{
	static char name[512];
	char path[PATH_MAX], text[128];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	cg_control(cg, controller);
	snprintf(name, sizeof(name), "%s/%s", cg->path, file);
	snprintf(path, sizeof(path), "%s%s",
		 on_v1(controller) ? v1_mount(controller) : mounts[V2], name);
	require(!try_write(path, text), "writing '%s' to %s: %m", text, path);
	return name;
}

void cg_set_quota(struct cgroup *cg, s64 quota_ns, s64 period_ns)
{
	char text[64];

	if (mounted(V1)) {
		cg_set_number(cg, V1, "cpu.cfs_period_us", period_ns / US);
		cg_set_number(cg, V1, "cpu.cfs_quota_us", quota_ns / US);
		return;
	}
	enable(cg, "cpu");
	snprintf(text, sizeof(text), "%lld %lld", quota_ns / US,
		 period_ns / US);
	cg_set(cg, V2, "cpu.max", text);
}

/* On v2's scale, where 100 is the default. */
void cg_set_weight(struct cgroup *cg, int weight)
{
	if (mounted(V1)) {
		cg_set_number(cg, V1, "cpu.shares", weight * 1024 / 100);
		return;
	}
	enable(cg, "cpu");
	cg_set_number(cg, V2, "cpu.weight", weight);
}

static s64 cpu_stat(const struct cgroup *cg, const char *key)
{
	char text[1024];

	try_read(cg_file(cg, mounted(V1) ? V1 : V2, "cpu.stat"), text,
		 sizeof(text));
	return keyed_value(text, key);
}

s64 cg_throttled_ns(const struct cgroup *cg)
{
	return mounted(V1) ? cpu_stat(cg, "throttled_time ") :
			     cpu_stat(cg, "throttled_usec ") * US;
}

s64 cg_throttled_count(const struct cgroup *cg)
{
	return cpu_stat(cg, "nr_throttled ");
}
