// SPDX-License-Identifier: GPL-2.0-only

#include "model/identity.h"

#define ID_LEAST_LEN 32

const char *cgroup_path_below(const char *path, const char *top)
{
	size_t len = strlen(top);

	if (!strcmp(top, "/"))
		return strcmp(path, "/") ? path : "";
	if (strncmp(path, top, len) != 0 || (path[len] && path[len] != '/'))
		return NULL;
	return path + len;
}

int identity_copy(struct identity *to, const struct identity *from)
{
	const char *const source[] = { from->name, from->container_id,
				       from->container, from->pod,
				       from->namespace };
	const char **field[] = { &to->name, &to->container_id, &to->container,
				 &to->pod, &to->namespace };
	size_t size = 0;
	char *next;

	for (size_t i = 0; i < ARRAY_SIZE(source); i++)
		size += strlen(source[i]) + 1;
	next = malloc(size);
	if (!next)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(source); i++) {
		*field[i] = next;
		next = stpcpy(next, source[i]) + 1;
	}
	return 0;
}

void identity_free(struct identity *id)
{
	free((void *)id->name);
	*id = (struct identity){};
}

int identity_update(struct identity *id, const struct identity *now)
{
	struct identity old = *id;

	if (!*now->container || !strcmp(now->container, old.container))
		return 0;
	if (identity_copy(id, now))
		return -ENOMEM;
	identity_free(&old);
	return 1;
}

const char *container_of_cgroup(const struct meta *meta, const char *path)
{
	if (!meta)
		return NULL;
	return meta_get(meta, phrase(META_CONTAINER "%s", cgroup_name(path)).s);
}

struct phrase container_name(const struct identity *id)
{
	if (*id->pod)
		return phrase("%s/%s%s%s", id->namespace, id->pod,
			      *id->container ? "/" : "", id->container);
	return *id->container ? phrase("%s", id->container) :
				phrase("%.12s", id->container_id);
}

struct phrase cgroup_title(const struct meta *meta, const char *path)
{
	const char *container = container_of_cgroup(meta, path);

	/* A long last part is the container's id, or the pod's. */
	if (container && strlen(basename(path)) >= ID_LEAST_LEN)
		return phrase("%s", container);
	if (container)
		return phrase("%s (%s)", container, cgroup_name(path));
	return phrase("%s", strcmp(path, "/") ? cgroup_name(path) :
						"the root cgroup");
}
