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

/*
 * Builds the path below @top from its end, out of the names that the programs noted
 * for @family. A @top of 0 is the real root. -EXDEV: it is not below that.
 */
static int build_path(const struct tracer *tracer, uint64_t family, uint64_t id,
		      uint64_t top, struct path *path)
{
	char *end = path->s + sizeof(path->s) - 1, *start = end;
	struct tracer_name name;

	*end = '\0';
	for (; id != top; id = name.parent_id) {
		size_t len;

		if (!id)
			return -EXDEV;
		if (!tracer_name(tracer, family | id, &name))
			return -ENOENT;
		len = name.parent_id ? strnlen(name.text, sizeof(name.text)) :
				       0;
		/* A path that is too long gives way to an ancestor's. */
		if (len >= (size_t)(start - path->s))
			start = end;
		if (!len)
			continue;
		start -= len;
		memcpy(start, name.text, len);
		*--start = '/';
	}
	memmove(path->s, start, end - start + 1);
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
		int err = build_path(tracer, WHO(TRACER_CGROUP, 0), culprit->id,
				     names->top_id, &names->made);

		if (err == -ENOENT)
			return err;
		if (!err && asprintf(&path, "%s%s", names->top_path,
				     *names->made.s || *names->top_path ?
					     names->made.s :
					     "/") < 0)
			return -ENOMEM;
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

/* Of a limit that lies outside what we can see, only the file is named. */
static const char *name_limit(struct culprit_names *names,
			      const struct tracer *tracer, uint64_t who)
{
	const char *const files[] = {
		[TRACER_NODE] = LIMIT_NODE,
		[TRACER_FRAGMENTATION] = LIMIT_FRAGMENTATION,
		[TRACER_MEMORY_MAX] = names->memory_on_v1 ? LIMIT_MEMORY_V1 :
							    LIMIT_MEMORY_MAX,
		[TRACER_MEMORY_HIGH] = LIMIT_MEMORY_HIGH,
		[TRACER_IO_MAX] = names->io_on_v1 ? LIMIT_IO_V1 : LIMIT_IO_MAX,
	};
	const char *file = LIMIT_OF(who) < ARRAY_SIZE(files) ?
				   files[LIMIT_OF(who)] :
				   NULL,
		   *below;
	struct path path, top;

	if (!file || !LIMIT_CGROUP(who) ||
	    build_path(tracer, LIMIT_WHO(LIMIT_OF(who), 0), LIMIT_CGROUP(who),
		       0, &path) ||
	    build_path(tracer, WHO(TRACER_CGROUP, 0), names->top_id, 0, &top))
		return file;
	below = *top.s ? cgroup_path_below(path.s, top.s) : path.s;
	names->made = path_of("%s%s/%s", names->top_path, below ?: "", file);
	return below ? names->made.s : file;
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
	case TRACER_LIMIT:
		return named(culprit, CULPRIT_LIMIT,
			     name_limit(names, tracer, who));
	case TRACER_DEVICE:
		names->made = path_of("%" PRIu64 ":%" PRIu64,
				      id >> TRACER_MINOR_BITS,
				      id % (1U << TRACER_MINOR_BITS));
		return named(culprit, CULPRIT_DEVICE, names->made.s);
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
