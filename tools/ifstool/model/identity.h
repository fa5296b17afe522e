/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a cgroup is called: its path, and its container's names. All of it is
 * users' text: escape it.
 */
#ifndef MODEL_IDENTITY_H
#define MODEL_IDENTITY_H

#include "model/meta.h"

/*
 * The key META_CONTAINER "docker/3f2a" holds container_name() of that cgroup.
 */
#define META_CONTAINER "container:"

/* Raw bytes, never NULL; "" where it does not apply or is not known. */
struct identity {
	const char *name; /* "a/b", or "/" */
	const char *container_id, *container, *pod, *namespace;
	const char *runtime; /* docker, containerd, cri-o or podman; not copied */
};

/* "a/b" for "/a/b"; the root stays "/". */
static inline const char *cgroup_name(const char *path)
{
	return path + (path[0] == '/' && path[1]);
}

/* What follows @top in @path: "" or "/...". NULL unless @path is within it. */
const char *cgroup_path_below(const char *path, const char *top);

/* Copies the strings; identity_free() releases them. Returns 0 or -ENOMEM. */
int identity_copy(struct identity *to, const struct identity *from);
void identity_free(struct identity *id);
/*
 * Takes over a container's new name. One that its runtime has forgotten keeps
 * the old. Returns 1 if it changed, 0 or -ENOMEM.
 */
int identity_update(struct identity *id, const struct identity *now);

/* The container in a cgroup, or NULL. @meta may be NULL. */
const char *container_of_cgroup(const struct meta *meta, const char *path);

/* "web", "shop/checkout-7d9/app", a short id for want of a name, or "". */
struct phrase container_name(const struct identity *id);

/*
 * "a/b"; where @meta has its container, "web", or "web (PATH)" for a part of
 * it.
 */
struct phrase cgroup_title(const struct meta *meta, const char *path);

#endif
