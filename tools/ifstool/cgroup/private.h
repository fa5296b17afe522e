/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared by the files that implement cgroup/target.h. */
#ifndef CGROUP_PRIVATE_H
#define CGROUP_PRIVATE_H

#include <glob.h>

#include "cgroup/target.h"

/* Formats a path into @buf, of PATH_MAX bytes. False if it does not fit. */
__printf(2, 3) bool target_path(char *buf, const char *format, ...);

/* Whether an earlier hierarchy has the same mount, as cpu has for cpuacct. */
bool host_shares_mount(const struct host *host, enum hier hier);

/*
 * Makes the target at @path ("/a/b") on @hier and finds it on the other
 * hierarchies. -ENOENT if @hier has no such directory.
 */
int target_new(struct host *host, enum hier hier, const char *path,
	       struct target **out);
/* Forgets the target's directory on @hier; it must have another. */
void target_drop(struct target *target, enum hier hier);

/* Copies the path of a task on @hier to @path, of PATH_MAX bytes. */
int host_path_of(struct host *host, pid_t pid, enum hier hier, char *path);

/*
 * target_walk() over all that is below @target. Each entry is offered to
 * @shortcut before it is stat'ed; TARGET_WALK_PRUNE from that ends its visit.
 */
int target_rewalk(const struct target *target, enum hier hier,
		  target_visitor *shortcut, target_visitor *fn, void *arg);

/* Visits the top of the mount (depth 0), then walks it as target_walk(). */
int host_walk(struct host *host, enum hier hier, unsigned int max_depth,
	      target_visitor *fn, void *arg);

/* What the container runtimes' files on this node say about their containers. */

/* A container or a pod. No string is NULL; what is unknown is "". */
struct container {
	const char *runtime;
	const char *name; /* the runtime's: "web", or "k8s_web_..." */
	const char *kube_name; /* within its pod */
	const char *pod;
	const char *namespace;
};

/* Reads the files of what is new or renamed, and forgets what is long gone. */
void container_scan(struct host *host);
/* By a container's id or a pod's UID; NULL if unknown. Valid until the next scan. */
const struct container *container_get(const struct host *host, const char *key);
/* A runtime's directory that the last scan was not allowed to read, or NULL. */
const char *container_denied(const struct host *host);
void container_index_free(struct container_index *index);
/* Whether any pod's cgroup is in sight. */
bool host_shows_pods(struct host *host);

/* @fd is an inotify descriptor. */
void notify_watch(int fd, struct target *target);
void notify_unwatch(int fd, const struct target *target);
/* Sets each member's settled. */
void notify_mark(int fd, const struct target_set *set, unsigned int round);

#endif
