// SPDX-License-Identifier: GPL-2.0-only
#include "cgroup/path.h"

#define HEX "0123456789abcdef"

static const char *const hier_names[HIER_NR] = {
	[HIER_V2] = "v2",
	[HIER_CPU] = "cpu",
	[HIER_CPUACCT] = "cpuacct",
	[HIER_PERF_EVENT] = "perf_event",
	[HIER_BLKIO] = "blkio",
	[HIER_CPUSET] = "cpuset",
	[HIER_MEMORY] = "memory",
	[HIER_PIDS] = "pids",
	[HIER_SYSTEMD] = "name=systemd",
};

const char *hier_name(enum hier hier)
{
	return hier_names[hier];
}

static bool span_is(const char *text, size_t len, const char *word)
{
	return strlen(word) == len && !memcmp(text, word, len);
}

unsigned int cgroup_path_controllers(const char *list)
{
	unsigned int hiers = 0;

	while (*list) {
		size_t len = strcspn(list, ",");

		for (int h = HIER_CPU; h < HIER_NR; h++)
			if (span_is(list, len, hier_names[h]))
				hiers |= 1U << h;
		list += len + (list[len] == ',');
	}
	return hiers;
}

static bool split(char *text, char **fields, int nr)
{
	for (int i = 0; i < nr; i++)
		fields[i] = strsep(&text, "\n ");
	return fields[nr - 1];
}

/* ID PARENT DEVICE ROOT DIR OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS */
bool cgroup_path_parse_mount(char *line, struct cgroup_line *out)
{
	char *dash = strstr(line, " - ");
	char *head[5], *tail[3];

	if (!dash)
		return false;
	*dash = '\0';
	if (!split(line, head, 5) || !split(dash + 3, tail, 3))
		return false;
	out->path = text_unescape(head[3]);
	out->dir = text_unescape(head[4]);
	out->hiers = 0;
	if (!strcmp(tail[0], "cgroup2"))
		out->hiers = 1U << HIER_V2;
	else if (!strcmp(tail[0], "cgroup"))
		out->hiers = cgroup_path_controllers(tail[2]);
	return out->hiers && out->path[0] == '/' && out->dir[0] == '/';
}

/* ID:CONTROLLERS:PATH, where the path may hold further colons. */
bool cgroup_path_parse_pid(char *line, struct cgroup_line *out)
{
	const char *id = strsep(&line, ":");
	const char *controllers = strsep(&line, ":");

	if (!line)
		return false;
	out->path = strsep(&line, "\n");
	out->dir = NULL;
	if (!strcmp(id, "0") && !*controllers)
		out->hiers = 1U << HIER_V2;
	else
		out->hiers = cgroup_path_controllers(controllers);
	return out->hiers && out->path[0] == '/';
}

bool cgroup_path_clean(char *path)
{
	const char *in = path;
	char *out = path;

	while (*in) {
		size_t len = strcspn(in, "/");

		if (span_is(in, len, ".."))
			return false;
		if (len && !span_is(in, len, ".")) {
			if (out != path)
				*out++ = '/';
			memmove(out, in, len);
			out += len;
		}
		in += len + (in[len] == '/');
	}
	*out = '\0';
	return true;
}

unsigned int cgroup_path_skip_up(const char **path)
{
	unsigned int levels = 0;

	for (; cgroup_path_below(*path, "/.."); levels++)
		*path += strlen("/..");
	return levels;
}

const char *cgroup_path_leaf(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool cgroup_path_is_id(const char *text)
{
	return strspn(text, HEX) == CONTAINER_ID_LEN && !text[CONTAINER_ID_LEN];
}

static void strip_suffix(char *text, const char *suffix)
{
	size_t len = strlen(text), tail = strlen(suffix);

	if (len >= tail && !strcmp(text + len - tail, suffix))
		text[len - tail] = '\0';
}

static const char *runtime_of(const char *tag, size_t len)
{
	static const char *const tags[][2] = {
		{ "docker", "docker" },	     { "cri-containerd", "containerd" },
		{ "nerdctl", "containerd" }, { "crio", "cri-o" },
		{ "libpod", "podman" },	     { "libpod-payload", "podman" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (span_is(tag, len, tags[i][0]))
			return tags[i][1];
	return NULL;
}

/*
 * ID, TAG-ID or SLICE:TAG:ID, with or without ".scope". The whole tag must be
 * known, which is what keeps crio-conmon-ID and the like out.
 */
static bool read_container(char *part, bool under_docker,
			   struct cgroup_owner *owner)
{
	const char *runtime = under_docker ? "docker" : "";
	const char *id, *tag = strchr(part, ':');

	strip_suffix(part, ".scope");
	if (strlen(part) < CONTAINER_ID_LEN)
		return false;
	id = part + strlen(part) - CONTAINER_ID_LEN;
	if (!cgroup_path_is_id(id))
		return false;
	if (id != part) {
		tag = tag ? tag + 1 : part;
		if (tag >= id || (id[-1] != '-' && id[-1] != ':'))
			return false;
		runtime = runtime_of(tag, id - 1 - tag);
	}
	if (!runtime)
		return false;
	owner->runtime = runtime;
	memcpy(owner->id, id, sizeof(owner->id));
	return true;
}

size_t cgroup_path_workload(const char *path)
{
	size_t pod = 0, other = 0;

	for (size_t at = 0; path[at]; at += path[at] == '/') {
		size_t len = strcspn(path + at, "/");
		struct cgroup_owner owner;
		char part[NAME_MAX + 1];
		const char *suffix;

		snprintf(part, sizeof(part), "%.*s", (int)len, path + at);
		suffix = strrchr(part, '.') ?: "";
		at += len;
		if (pod_read_uid(part, owner.pod_uid))
			pod = at;
		else if (!strcmp(suffix, ".service") ||
			 !strcmp(suffix, ".scope") ||
			 read_container(part, true, &owner))
			other = at;
	}
	return pod ?: other;
}

void cgroup_path_owner(const char *path, struct cgroup_owner *owner)
{
	bool under_docker = false;

	*owner = (struct cgroup_owner){ .runtime = "" };
	while (*path) {
		size_t len = strcspn(path, "/");
		char part[NAME_MAX + 1];

		snprintf(part, sizeof(part), "%.*s", (int)len, path);
		owner->is_pod = pod_read_uid(part, owner->pod_uid);
		owner->is_container = read_container(part, under_docker, owner);
		if (owner->is_container)
			owner->is_pod = false;
		else if (owner->is_pod) /* a node that is itself a container */
			owner->id[0] = '\0';
		under_docker = span_is(path, len, "docker");
		path += len + (path[len] == '/');
	}
	if (!owner->id[0])
		owner->runtime = "";
}
