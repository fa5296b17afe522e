/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a cgroup is called: its path, and its container's names. All of it is
 * users' text: escape it.
 */
#ifndef MODEL_IDENTITY_H
#define MODEL_IDENTITY_H

#include "model/meta.h"
#include "model/pod.h"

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
 * Takes over a container's or pod's new name. One that its runtime has forgotten
 * keeps the old. Returns 1 if it changed, 0 or -ENOMEM.
 */
int identity_update(struct identity *id, const struct identity *now);

/* The container in a cgroup, or NULL. @meta may be NULL. */
const char *container_of_cgroup(const struct meta *meta, const char *path);

/* "web", "shop/checkout-7d9/app", a short id for want of a name, or "". */
struct phrase container_name(const struct identity *id);

/* The reverse, for a pod's names. The strings point into @name, and change it. */
void identity_split(struct identity *id, char *name);
/* Notes container_name() in @meta, if @id has a name. */
void identity_record(struct meta *meta, const struct identity *id);

/*
 * "a/b"; where @meta has its container, "web", or "web (PATH)" for a part of
 * it. What has no name in a pod goes by the pod's.
 */
struct phrase cgroup_title(const struct meta *meta, const char *path);
/* The same, but "the BestEffort pods" and the like for the kubelet's groups. */
struct phrase culprit_title(const struct meta *meta, const char *path);

/* Says what a cgroup is called. The strings last until the next call, or as @buf does. */
struct namer {
	struct identity (*name)(const void *ctx, const char *path,
				struct phrase *buf);
	const void *ctx;
};

/* It knows only the names within pods. @meta may be NULL. */
struct namer meta_namer(const struct meta *meta);

#endif
