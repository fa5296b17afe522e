/* SPDX-License-Identifier: GPL-2.0-only */
/* What the container runtimes' files on this node say about their containers. */
#ifndef CGROUP_CONTAINERS_H
#define CGROUP_CONTAINERS_H

#include "cgroup/target.h"

/* A container or a pod. No string is NULL; what is unknown is "". */
struct container {

	const char *runtime;
	const char *name; /* the runtime's: "web", or "k8s_web_..." */
	const char *kube_name; /* within its pod */
	const char *pod;
	const char *namespace;
};

/* Reads the files of what is new or renamed, and forgets what is gone. */
void container_scan(struct host *host);
/* By a container's id or a pod's UID; NULL if unknown. Valid until the next scan. */
const struct container *container_get(const struct host *host, const char *key);
/* A runtime's directory that the last scan was not allowed to read, or NULL. */
const char *container_denied(const struct host *host);
void container_index_free(struct container_index *index);

#endif
