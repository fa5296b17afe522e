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

	if (*now->container ? !strcmp(now->container, old.container) :
			      !*now->pod || *old.pod)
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

void identity_split(struct identity *id, char *name)
{
	if (strchr(name, '/')) {
		id->namespace = strsep(&name, "/");
		id->pod = strsep(&name, "/");
	}
	id->container = name ?: "";
}

void identity_record(struct meta *meta, const struct identity *id)
{
	if (*id->container || *id->pod)
		meta_text(meta, phrase(META_CONTAINER "%s", id->name).s,
			  container_name(id).s);
}

/* "shop/web-0" for what lies in that pod, if @meta has it or any part of it. */
static struct phrase pod_around(const struct meta *meta, const char *path)
{
	size_t len = meta ? pod_place(path).pod_len : 0;
	struct phrase pod = phrase("%.*s", (int)len, path);
	const char *name = len ? container_of_cgroup(meta, pod.s) : NULL;

	for (size_t i = 0; len && !name && i < meta->len; i++) {
		const char *part =
			text_after(meta->item[i].key, META_CONTAINER);

		if (part && cgroup_path_below(part, cgroup_name(pod.s)))
			name = meta->item[i].value;
	}
	if (!name || !strchr(name, '/'))
		return (struct phrase){};
	return phrase("%.*s",
		      (int)(strchrnul(strchr(name, '/') + 1, '/') - name),
		      name);
}

struct phrase cgroup_title(const struct meta *meta, const char *path)
{
	const char *container = container_of_cgroup(meta, path);
	struct phrase title;

	/* A long last part is the container's id, or the pod's. */
	if (container && strlen(basename(path)) >= ID_LEAST_LEN)
		return phrase("%s", container);
	if (container)
		return phrase("%s (%s)", container,
			      is_in_pod(path) ? basename(path) :
						cgroup_name(path));
	title = is_in_pod(path) ? pod_around(meta, path) :
				  pod_family_name(path);
	if (*title.s)
		return title;
	return phrase("%s", strcmp(path, "/") ? cgroup_name(path) :
						"the root cgroup");
}

struct phrase culprit_title(const struct meta *meta, const char *path)
{
	const char *qos = pod_place(path).qos;

	if (!is_pod_group(path))
		return cgroup_title(meta, path);
	return *qos ? phrase("the %s pods", qos) : phrase("the node's pods");
}

static struct identity name_from_meta(const void *meta, const char *path,
				      struct phrase *buf)
{
	struct identity id = { cgroup_name(path), "", "", "", "", "" };
	const char *name = container_of_cgroup(meta, path);

	*buf = name ? phrase("%s", name) : pod_around(meta, path);
	identity_split(&id, buf->s);
	return id;
}

struct namer meta_namer(const struct meta *meta)
{
	return (struct namer){ name_from_meta, meta };
}
