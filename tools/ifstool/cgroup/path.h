/* SPDX-License-Identifier: GPL-2.0-only */
/* The text in which the kernel and the runtimes name cgroups. No I/O. */
#ifndef CGROUP_PATH_H
#define CGROUP_PATH_H

#include "cgroup/target.h"

#define CONTAINER_ID_LEN 64

/* The set of hierarchies, as 1 << hier, in a list like "rw,cpu,cpuacct". */
unsigned int cgroup_path_controllers(const char *list);

/* A line of mountinfo or of /proc/PID/cgroup; the strings point into it. */
struct cgroup_line {
	unsigned int hiers; /* 1 << hier */
	char *path; /* the mount's root, or the process's cgroup */
	char *dir; /* mountinfo only: the mount point */
};

/* Both modify @line, and are false unless it is about a hierarchy we use. */
bool cgroup_path_parse_mount(char *line, struct cgroup_line *out);
bool cgroup_path_parse_pid(char *line, struct cgroup_line *out);

/* Drops empty and "." components, and so both outer slashes. False on "..". */
bool cgroup_path_clean(char *path);
/* Counts the leading "/.." of *@path and steps over them. */
unsigned int cgroup_path_skip_up(const char **path);
const char *cgroup_path_leaf(const char *path);

/* What the components of a path say about it; "" where they say nothing. */
struct cgroup_owner {
	char id[CONTAINER_ID_LEN + 1];
	const char *runtime;
	char pod_uid[POD_UID_MAX + 1];
	bool is_container; /* the last component is the container's own */
	bool is_pod; /* the last component is the pod's own */
};

/* The innermost container and pod win. Mount units and conmon are neither. */
void cgroup_path_owner(const char *path, struct cgroup_owner *owner);
bool cgroup_path_is_id(const char *text);

/*
 * How many bytes of @path name the pod that holds it; or else the innermost
 * container, service or scope; or else 0.
 */
size_t cgroup_path_workload(const char *path);

#endif
