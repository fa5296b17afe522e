/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finding cgroups: the hierarchies of a host, what -G, -p and --pod mean on
 * it, the descendants of a cgroup, and the container that a cgroup holds.
 *
 * Functions return 0 or a negative errno. Nothing here is thread-safe.
 */
#ifndef CGROUP_TARGET_H
#define CGROUP_TARGET_H

#include "model/identity.h"
#include "util/child.h"
#include "util/file.h"
#include "util/options.h"
#include "util/text.h"

/* v2, then the v1 hierarchies by controller. Co-mounted ones share a mount. */
enum hier {
	HIER_V2,
	HIER_CPU,
	HIER_CPUACCT,
	HIER_PERF_EVENT,
	HIER_BLKIO,
	HIER_CPUSET,
	HIER_MEMORY,
	HIER_PIDS,
	HIER_SYSTEMD,
	HIER_NR,
};

struct host_mount {
	char *dir; /* mount point, under the sysroot; NULL if not mounted */
	char *root; /* the cgroup mounted there: "/", or "/docker/ID" */
	unsigned int up; /* levels above our cgroup namespace's root */
};

struct host {
	char *sysroot; /* "" for the running system; no trailing slash */
	struct host_mount mount[HIER_NR];
	struct container_index *containers; /* private */
	char identified[65]; /* private: the id that host_identify() gave */
};

/* @sysroot may be NULL, "" or "/". Fails if no hierarchy is mounted. */
int host_open(const char *sysroot, struct host **out, struct reason *why);
void host_close(struct host *host);
/* "v2", "v1" or "hybrid". */
const char *host_layout(const struct host *host);
/* "v2", or the controller's name. */
const char *hier_name(enum hier hier);

/*
 * One cgroup. dir[h] is NULL where the hierarchy is not mounted or the cgroup
 * has no directory of its own there: a container whose perf_event cgroup is
 * "/" has no dir[HIER_PERF_EVENT], since that would count the whole host.
 */
struct target {
	char *name; /* "docker/3f2a...": no leading slash; the root is "/" */
	struct host *host;
	enum hier hier; /* the first hierarchy that has a directory */
	char *dir[HIER_NR]; /* full paths, under the sysroot */
	uint64_t id[HIER_NR]; /* the directory's inode, which is the cgroup id */
	struct target *parent; /* in a target_set: the nearest above, or NULL */
	unsigned int depth; /* levels below the target that the user named */
	size_t place; /* in the set's list */
	bool leaf; /* the set has nothing below it */
	void *priv; /* the caller's */

	/* Private to target_set: */
	unsigned int seen;
	int watch[2]; /* inotify's */
	bool changed, unwatched;
	bool settled; /* nothing below it has come or gone, so it is not walked */
};

/*
 * -G: a path in the hierarchy (leading slash or not; "/" is the root), a full
 * path, docker/ID under either driver, a container's id, unique prefix or
 * name, or a systemd unit. -ENOENT: no match. -ENOTUNIQ: several, which @why
 * lists. -EINVAL: empty, or has "..".
 */
int target_find(struct host *host, const char *spec, struct target **out,
		struct reason *why);
/*
 * How well -G @spec fits a recorded cgroup and its container, which may be NULL:
 * from 0 for not at all, to TARGET_BY_PATH. Only the best that is found counts.
 */
#define TARGET_BY_PATH 9
int target_rank(const char *spec, const char *name, const char *container);
/* -p: the cgroup of a process. */
int target_find_pid(struct host *host, pid_t pid, struct target **out,
		    struct reason *why);
/* --pod NAMESPACE/NAME: the cgroup that holds all of the pod's containers. */
int target_find_pod(struct host *host, const char *pod, struct target **out,
		    struct reason *why);
void target_free(struct target *target);

/*
 * Returns an O_RDONLY | O_CLOEXEC descriptor of the target's directory on
 * @hier. -ENOENT: it has none there. -ENODEV: removed since it was found,
 * even if another cgroup now has its path.
 */
int target_open_dir(const struct target *target, enum hier hier);
/* Opens @file in that directory, adding O_CLOEXEC to @flags. */
int target_open_on(const struct target *target, enum hier hier,
		   const char *file, int flags);
/*
 * Opens @file in the first of v2, cpu, cpuacct and the others that has it,
 * adding O_CLOEXEC to @flags. Returns the descriptor and, unless @hier is
 * NULL, where it was found. Errors are those of target_open_dir() and open().
 */
int target_open_file(const struct target *target, const char *file, int flags,
		     enum hier *hier);
/*
 * The hierarchy that has @controller on this host: itself if it is mounted as
 * v1, else HIER_V2. For example, the directory for perf_event_open() is
 * target_open_dir(t, host_controller(t->host, HIER_PERF_EVENT)).
 */
enum hier host_controller(const struct host *host, enum hier controller);

typedef int thread_visitor(pid_t tid, void *arg);

/*
 * Calls @fn for each number in the list @file of the cgroup at @dir. 0 stands
 * for a task outside our PID namespace. A result that is not 0 ends the list
 * and is returned.
 */
int target_list_tasks(const char *dir, const char *file, thread_visitor *fn,
		      void *arg);
/* The list of threads. */
static inline const char *hier_threads_file(enum hier hier)
{
	return hier == HIER_V2 ? "cgroup.threads" : "tasks";
}

/* Calls @fn for each thread in the target and below it, until it is not 0. */
int target_walk_threads(const struct target *target, thread_visitor *fn,
			void *arg);

/* A descendant, as a walk meets it. The strings last until @fn returns. */
struct target_entry {
	const char *name; /* like target.name */
	const char *dir; /* full path */
	const char *below; /* the part of both below the start: "a/b" */
	uint64_t id;
	uint64_t parent_id;
	unsigned int depth; /* 1 for a child */
};

typedef int target_visitor(const struct target_entry *entry, void *arg);

#define TARGET_WALK_PRUNE 1 /* from @fn: skip this cgroup's descendants */
#define TARGET_ANY_DEPTH (~0U)

/*
 * Calls @fn for each descendant on @hier, parents first, down to @max_depth.
 * A negative result from @fn ends the walk and is returned. Cgroups that
 * vanish meanwhile are skipped. A leaf costs one stat and no open.
 */
int target_walk(const struct target *target, enum hier hier,
		unsigned int max_depth, target_visitor *fn, void *arg);

/* Which cgroups the user asked for. Start it zeroed. */
struct selection {
	struct strings cgroups; /* -G */
	struct strings pids; /* -p */
	struct strings pods; /* --pod */
	unsigned int max_depth; /* levels of descendants, or TARGET_ANY_DEPTH */
	bool containers; /* --pod means each of its containers */
};

/* How many it names. */
static inline size_t selection_count(const struct selection *selection)
{
	return selection->cgroups.len + selection->pids.len +
	       selection->pods.len;
}

/* Looks up one of them: the cgroups count first, then the pids, then the pods. */
int selection_resolve(const struct selection *selection, size_t index,
		      struct host *host, struct target **out,
		      struct reason *why);

/*
 * The named cgroups and their descendants, followed as they come and go. A
 * struct target keeps its address, and its priv, for as long as it is listed.
 */
struct target_set {
	struct target **targets; /* parents before children, no repeats */
	size_t nr;

	struct target_set_state *state; /* private */
};

/* Either may be NULL. A target is freed when removed() returns. */
struct target_set_ops {
	void (*added)(struct target *target, void *arg);
	void (*removed)(struct target *target, void *arg);
};

/* Resolves every name, or fails on the first miss, and lists descendants. */
int target_set_open(struct host *host, const struct selection *selection,
		    struct target_set **out, struct reason *why);
/*
 * Reports the changes since the last call or the open, removals first. A
 * cgroup made again at the same path is a removal and an addition. Descendants
 * are those on target.hier and, on a hybrid host, on the cpu hierarchy too.
 * @ops may be NULL.
 */
int target_set_refresh(struct target_set *set, const struct target_set_ops *ops,
		       void *arg);
/* Makes refreshes cheap where little changes, at an inotify watch a cgroup. */
void target_set_notify(struct target_set *set);
/* The member at @path (leading slash or not) or nearest above it, or NULL. */
struct target *target_set_nearest(const struct target_set *set,
				  const char *path);
/* Whether @target is being removed, and not just renamed. */
bool target_set_lost(const struct target_set *set, const struct target *target);
void target_set_close(struct target_set *set);

/*
 * Describes the container or pod that the cgroup called @name (as target.name,
 * or with a leading slash) is or lies within, from the runtimes' files. The
 * files are indexed once, and again at most once a second for an unknown id. A
 * name outlasts its container by ten minutes. The strings last until the next call.
 */
struct identity host_identify(struct host *host, const char *name);
struct namer host_namer(struct host *host);
/*
 * Whether that cgroup lies in a pod and has no name, though the pod's containers
 * get theirs: the pause container, a runtime's helper, or one that is just starting.
 */
bool host_is_sandbox(struct host *host, const char *name);
/* Whether there are pods, but no names for want of the kubelet's folders. @why says which. */
bool host_lacks_pod_names(struct host *host, struct reason *why);

/* A cgroup of our own, for as long as a measurement takes. */
struct scratch {
	struct target *target; /* give -G its dir[target->hier] */
	struct janitor janitor;
};

/*
 * Makes the cgroup PREFIX-PID below the caller's own, so that the caller's
 * limits still apply: on v2, or else on cpu and cpuacct. A child process
 * removes it even if the caller is killed, so call this before any thread.
 */
int scratch_create(struct scratch *scratch, struct host *host,
		   const char *prefix, struct reason *why);

/* Moves a process, with all of its threads, into it. */
int scratch_enter(const struct scratch *scratch, pid_t pid, struct reason *why);

/*
 * Moves the caller back out, kills whatever else is left inside and removes
 * the cgroup. Accepts a zeroed @scratch; @why may be NULL.
 */
int scratch_remove(struct scratch *scratch, struct reason *why);

/* What any kernel says of CPU time: cpu.stat, pressure files and schedstat. */
struct schedstat {
	uint64_t run_ns, wait_ns;
};

/* The CPU time used by a cgroup and its descendants, on v2 or cpuacct. */
int cpu_stat_usage_ns(const struct target *target, uint64_t *ns);
/* The same, often: it keeps the file open in *@fd, which starts as -1, if it can. */
int cpu_stat_usage_again(const struct target *target, int *fd, uint64_t *ns);
/* The same from one directory, if it has either file. */
int cpu_stat_usage_at(const char *dir, struct buffer *text, uint64_t *ns);

/* The parsers return -ENOENT if @text lacks the value. */

/* cpu.stat or cpu.stat.local, of v1 or v2. */
int cpu_stat_parse_throttled(const char *text, uint64_t *ns);
/* The total of the "some" or "full" line of a pressure file. */
int cpu_stat_parse_pressure(const char *text, const char *line, uint64_t *ns);
/* /proc/TID/schedstat. */
int cpu_stat_parse_schedstat(const char *text, struct schedstat *stat);

#endif
