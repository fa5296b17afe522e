// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/tracer.h"

#include <sys/stat.h>

int culprit_names_root(struct culprit_names *names,
		       const struct host_mount *mount)
{
	struct stat top;

	if (names->top_path)
		return 0;
	if (stat(mount->dir, &top))
		return -errno;
	names->top_id = top.st_ino;
	names->top_path = strdup(strcmp(mount->root, "/") ? mount->root : "");
	return names->top_path ? 0 : -ENOMEM;
}

/* Builds the path from its end, out of the names that the programs noted. */
static int build_path(struct culprit_names *names, const struct tracer *tracer,
		      uint64_t id, char **path)
{
	struct tracer_name *name = &names->latest;
	char below[PATH_MAX], *start = below + sizeof(below) - 1;

	*start = '\0';
	for (; id != names->top_id; id = name->parent_id) {
		size_t len;

		if (!id)
			return 0;
		if (!tracer_name(tracer, WHO(TRACER_CGROUP, id), name))
			return -ENOENT;
		len = strnlen(name->text, sizeof(name->text));
		/* A path that is too long gives way to an ancestor's. */
		if (len >= (size_t)(start - below))
			start = below + sizeof(below) - 1;
		if (!len)
			continue;
		start -= len;
		memcpy(start, name->text, len);
		*--start = '/';
	}
	if (asprintf(path, "%s%s", names->top_path,
		     *start || *names->top_path ? start : "/") < 0)
		return -ENOMEM;
	return 0;
}

static int find_cgroup(struct culprit_names *names, const struct tracer *tracer,
		       struct culprit *culprit)
{
	struct cached_path *cached =
		&names->cache[culprit->id * 0x9e3779b97f4a7c15 >> 32 &
			      (NAME_CACHE_SLOTS - 1)];

	if (cached->id != culprit->id) {
		char *path = NULL;
		int err = build_path(names, tracer, culprit->id, &path);

		if (err)
			return err;
		free(cached->path);
		*cached = (struct cached_path){ culprit->id, path };
	}
	culprit->kind = cached->path ? CULPRIT_CGROUP : CULPRIT_HIDDEN;
	culprit->name = cached->path ?: "hidden";
	if (!cached->path)
		culprit->id = 0;
	return 0;
}

static int named(struct culprit *culprit, enum culprit_kind kind,
		 const char *name)
{
	culprit->kind = kind;
	culprit->name = (char *)name;
	return name ? 0 : -ENOENT;
}

int culprit_names_find(struct culprit_names *names, const struct tracer *tracer,
		       uint64_t who, struct culprit *culprit)
{
	uint64_t id = WHO_ID(who);

	culprit->id = id;
	culprit->via = WHO_VIA(who);
	culprit->marks = WHO_MARKS(who);
	switch (WHO_KIND(who)) {
	case TRACER_CGROUP:
		return find_cgroup(names, tracer, culprit);
	case TRACER_KTHREAD:
		return named(culprit, CULPRIT_KTHREAD, "kthread");
	case TRACER_IDLE:
		return named(culprit, CULPRIT_IDLE, "idle");
	case TRACER_IRQ:
		if (!tracer_name(tracer, WHO_PLAIN(who), &names->latest))
			return -ENOENT;
		return named(culprit, CULPRIT_IRQ, names->latest.text);
	case TRACER_VECTOR:
		return named(culprit, CULPRIT_VECTOR, attach_vector_name(id));
	case TRACER_SOFTIRQ_VECTOR:
		return named(culprit, CULPRIT_SOFTIRQ, softirq_name(id));
	case TRACER_BUDGET:
		culprit->id = 0;
		return named(culprit, CULPRIT_LIMIT,
			     id == TRACER_DEADLINE ? LIMIT_DEADLINE :
						     LIMIT_REALTIME);
	default:
		return -ENOENT;
	}
}

static void empty_cache(struct culprit_names *names)
{
	for (int slot = 0; slot < NAME_CACHE_SLOTS; slot++) {
		free(names->cache[slot].path);
		names->cache[slot] = (struct cached_path){};
	}
}

void culprit_names_rename(struct culprit_names *names, struct tracer *tracer,
			  uint64_t id, const char *leaf)
{
	struct tracer_name *name = &names->latest;
	uint64_t who = WHO(TRACER_CGROUP, id);

	if (!tracer_name(tracer, who, name) || !strcmp(name->text, leaf))
		return;
	snprintf(name->text, sizeof(name->text), "%s", leaf);
	tracer_rename(tracer, who, name);
	empty_cache(names);
}

void culprit_names_free(struct culprit_names *names)
{
	empty_cache(names);
	free(names->top_path);
}
