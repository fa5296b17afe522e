// SPDX-License-Identifier: GPL-2.0-only
/*
 * An index of containers and pods, from the files that the runtimes and the
 * kubelet keep on the node. No daemon is asked, so it works when one hangs.
 * A file that is missing, unreadable or malformed only leaves a name unknown.
 */
#include "cgroup/private.h"

#include <json-c/json.h>
#include <sys/stat.h>

#include "cgroup/path.h"
#include "util/index.h"

/* Users write some of these files. Thousands of containers take a few MB. */
#define MAX_JSON_BYTES (16 << 20)

/* Blame comes after a container went, and an incident is summed up later still. */
#define REMEMBERED_S 600
#define MOST_REMEMBERED 2048

#define CONTAINER_LOGS "/var/log/containers"
#define POD_LOGS "/var/log/pods"
/* What CRI-O and Docker call the container that holds a pod's namespaces. */
#define SANDBOX_NAME "POD"
/* On a node that is itself a container. */
#define DEEPEST_POD 6

#define STORAGE "/containers/storage/*-containers"
/* With userns-remap, Docker keeps everything in a folder named UID.GID. */
#define DOCKER_CONFIGS "{,/[0-9]*.[0-9]*}/containers/*/config.v2.json"
#define HOMES "{/root,/home/*}/.local/share"

struct record {
	struct round_entry entry; /* by a container's id or a pod's UID */
	struct container container;
	uint64_t missed_s; /* when a scan first did not find it, or 0 */
	bool configured; /* its own configuration has been read */
	/* A rename changes the file that gave the name. */
	char *name_file;
	uint64_t name_version;
	uint64_t named; /* one more than the last scan in which a file gave it */
};

struct container_index {
	struct round_table records; /* a round is a scan */
	uint64_t scanned_s;
	/* Of CONTAINER_LOGS: at the last scan, and when it was last looked at. */
	uint64_t logs_version, logs_checked_s;
	bool has_logs; /* the kubelet was seen to name a container there */
	const char *denied;
};

static const char unknown[] = "";

/* The first file to give a value wins. */
static void learn(const char **field, const char *value)
{
	if (*field != unknown || !value || !*value)
		return;
	value = strdup(value);
	if (value)
		*field = value;
}

static void release_record(void *entry)
{
	const struct record *record = entry;
	const struct container *c = &record->container;
	const char *const fields[] = { c->runtime, c->name, c->kube_name,
				       c->pod, c->namespace };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i] != unknown)
			free((void *)fields[i]);
	free(record->name_file);
}

static struct record *meet(struct container_index *index, const char *key)
{
	struct record *record =
		round_table_get(&index->records, 0, key, sizeof(*record));

	if (record && !record->container.name)
		record->container = (struct container){ unknown, unknown,
							unknown, unknown,
							unknown };
	if (record) {
		record->entry.round = index->records.round;
		record->missed_s = 0;
	}
	return record;
}

/* Differs once the file is written, replaced or removed. */
static uint64_t version_of(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return 0;
	return st.st_ctim.tv_sec * NSEC_PER_SEC + st.st_ctim.tv_nsec +
	       ((uint64_t)st.st_ino << 32) + st.st_size;
}

static bool may_be_renamed(const struct record *record)
{
	return record->name_file &&
	       version_of(record->name_file) != record->name_version;
}

/* In each scan, the first file to give a name wins. */
static void learn_name(struct container_index *index, struct record *record,
		       const char *name, const char *path, uint64_t version)
{
	const char **field = &record->container.name;

	if (record->named == index->records.round + 1 || !name || !*name)
		return;
	if (*field != unknown)
		free((void *)*field);
	*field = strdup(name) ?: unknown;
	free(record->name_file);
	record->name_file = strdup(path);
	record->name_version = version;
	record->named = index->records.round + 1;
}

static json_object *read_json(const char *path)
{
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode) ||
	    st.st_size > MAX_JSON_BYTES)
		return NULL;
	return json_object_from_file(path);
}

static const char *text_of(json_object *value)
{
	return json_object_is_type(value, json_type_string) ?
		       json_object_get_string(value) :
		       NULL;
}

static void learn_labels(struct container *c, json_object *labels)
{
	const struct {
		const char **field;
		const char *key;
	} keys[] = {
		{ &c->kube_name, "io.kubernetes.container.name" },
		{ &c->kube_name, "io.kubernetes.cri.container-name" },
		{ &c->pod, "io.kubernetes.pod.name" },
		{ &c->pod, "io.kubernetes.cri.sandbox-name" },
		{ &c->namespace, "io.kubernetes.pod.namespace" },
		{ &c->namespace, "io.kubernetes.cri.sandbox-namespace" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		learn(keys[i].field,
		      text_of(json_object_object_get(labels, keys[i].key)));
}

static const char *name_in(json_object *config)
{
	const char *name = text_of(json_object_object_get(config, "Name"));

	if (name)
		return name + (*name == '/');
	return text_of(json_object_object_get(
		json_object_object_get(config, "annotations"), "nerdctl/name"));
}

/* A configuration is read once, and again only if the name in it may differ. */
static bool is_due(struct container_index *index, struct record *record,
		   const char *path)
{
	if (!record->configured)
		return true;
	if (!record->name_file || strcmp(record->name_file, path) != 0)
		return false;
	if (may_be_renamed(record))
		return true;
	record->named = index->records.round + 1;
	return false;
}

/* Docker's config.v2.json, or an OCI config.json, in a directory named ID. */
static void read_config(struct container_index *index, char *path,
			const char *runtime)
{
	struct cgroup_owner owner;
	struct record *record;
	json_object *config;
	uint64_t version;

	cgroup_path_owner(path, &owner);
	record = owner.id[0] ? meet(index, owner.id) : NULL;
	if (!record || !is_due(index, record, path))
		return;
	version = version_of(path);
	config = read_json(path);
	if (!config)
		return;
	learn_name(index, record, name_in(config), path, version);
	learn(&record->container.runtime, runtime);
	learn_labels(&record->container,
		     json_object_object_get(config, "annotations"));
	learn_labels(
		&record->container,
		json_object_object_get(json_object_object_get(config, "Config"),
				       "Labels"));
	record->configured = true;
	json_object_put(config);
}

static json_object *item(json_object *array, size_t i)
{
	return json_object_is_type(array, json_type_array) ?
		       json_object_array_get_idx(array, i) :
		       NULL;
}

/* The list that podman and CRI-O share: [{"id": ..., "names": [...]}]. */
static void read_storage(struct container_index *index, char *path,
			 const char *runtime)
{
	uint64_t version = version_of(path);
	json_object *list = read_json(path);
	json_object *entry;

	for (size_t i = 0; (entry = item(list, i)); i++) {
		const char *id = text_of(json_object_object_get(entry, "id"));
		struct record *record = id ? meet(index, id) : NULL;

		if (record)
			learn_name(index, record,
				   text_of(item(json_object_object_get(entry,
								       "names"),
						0)),
				   path, version);
	}
	json_object_put(list);
}

/* A file with a container's name holds its id. A rename leaves config.json. */
static void read_nerdctl_name(struct container_index *index, char *path,
			      const char *runtime)
{
	uint64_t version = version_of(path);
	struct record *record = NULL;
	DEFINE_BUFFER(id);

	if (!file_read(path, &id) && cgroup_path_is_id(id.data))
		record = meet(index, id.data);
	if (record)
		learn_name(index, record, cgroup_path_leaf(path), path,
			   version);
}

/* Kubernetes allows no "_" in these names, so it can part them with one. */
static bool split_log_name(char *path, char *parts[3])
{
	char *rest = strrchr(path, '/') + 1;

	for (int i = 0; i < 3; i++)
		parts[i] = strsep(&rest, "_");
	return parts[2] && !rest;
}

/* NAMESPACE_POD_UID */
static void read_pod_log(struct container_index *index, char *path,
			 const char *runtime)
{
	struct record *record;
	char *parts[3];

	record = split_log_name(path, parts) ? meet(index, parts[2]) : NULL;
	if (!record)
		return;
	learn(&record->container.namespace, parts[0]);
	learn(&record->container.pod, parts[1]);
}

/* Only root may list POD_LOGS, but anyone can read the links into it. */
static void read_log_link(struct container_index *index, const char *path)
{
	struct path target = {};
	char *slash;

	if (readlink(path, target.s, sizeof(target.s) - 1) <= 0)
		return;
	/* POD_LOGS/NAMESPACE_POD_UID/CONTAINER/RESTARTS.log */
	for (int i = 0; i < 2 && (slash = strrchr(target.s, '/')); i++)
		*slash = '\0';
	if (strchr(target.s, '/'))
		read_pod_log(index, target.s, NULL);
}

/* POD_NAMESPACE_CONTAINER-ID.log */
static void read_container_log(struct container_index *index, char *path,
			       const char *runtime)
{
	struct record *record;
	char *parts[3], *id;

	read_log_link(index, path);
	*strrchr(path, '.') = '\0';
	id = split_log_name(path, parts) ? strrchr(parts[2], '-') : NULL;
	record = id && cgroup_path_is_id(id + 1) ? meet(index, id + 1) : NULL;
	if (!record)
		return;
	*id = '\0';
	index->has_logs = true;
	learn(&record->container.pod, parts[0]);
	learn(&record->container.namespace, parts[1]);
	learn(&record->container.kube_name, parts[2]);
}

static const struct place {
	const char *pattern;
	void (*read)(struct container_index *index, char *path,
		     const char *runtime);
	const char *runtime;
} places[] = {
	{ "{/var/lib," HOMES
	  ",/var/snap/docker/common}/{docker,var-lib-docker}" DOCKER_CONFIGS,
	  read_config, "docker" },
	{ "/var/lib/nerdctl/*/names/*/*", read_nerdctl_name, NULL },
	{ "/run{,/k3s}/containerd/io.containerd.runtime.v2.task/*/*/config.json",
	  read_config, "containerd" },
	{ "{/run,/var/lib}" STORAGE "/*/userdata/config.json", read_config,
	  NULL },
	{ "{/run,/var/lib," HOMES "}" STORAGE "/{,volatile-}containers.json",
	  read_storage, NULL },
	{ CONTAINER_LOGS "/*.log", read_container_log, NULL },
	{ POD_LOGS "/*", read_pod_log, NULL },
};

static void read_docker_data_root(struct host *host)
{
	json_object *config = read_json(
		path_of("%s/etc/docker/daemon.json", host->sysroot).s);
	const char *root = text_of(json_object_object_get(config, "data-root"));

	if (root)
		for_each_path(found, host->sysroot,
			      path_of("%s" DOCKER_CONFIGS, root).s)
			read_config(host->containers, found.path, "docker");
	json_object_put(config);
}

static const char *find_denied(const struct host *host)
{
	static const char *const dirs[] = {
		"/var/lib/docker/containers",
		"/run/containerd/io.containerd.runtime.v2.task",
		"/var/lib/containers/storage",
		POD_LOGS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++)
		if (eaccess(path_of("%s%s", host->sysroot, dirs[i]).s, R_OK) &&
		    errno == EACCES)
			return dirs[i];
	return NULL;
}

static uint64_t now_s(void)
{
	return clock_mono_ns() / NSEC_PER_SEC;
}

/* The newest come first in the list. */
static void remember_gone(struct container_index *index)
{
	size_t nr = 0;

	for (struct round_entry *e = index->records.all; e; e = e->next) {
		struct record *record = (struct record *)e;

		if (e->round == index->records.round)
			continue;
		record->missed_s = record->missed_s ?: index->scanned_s;
		if (index->scanned_s < record->missed_s + REMEMBERED_S &&
		    nr++ < MOST_REMEMBERED)
			e->round = index->records.round;
	}
}

/* 0 while it is so fresh that another change could leave the same time. */
static uint64_t logs_version(const struct host *host)
{
	struct stat st;

	if (stat(path_of("%s" CONTAINER_LOGS, host->sysroot).s, &st) ||
	    llabs(st.st_ctime - time(NULL)) <= 1)
		return 0;
	return st.st_ctim.tv_sec * NSEC_PER_SEC + st.st_ctim.tv_nsec;
}

void container_scan(struct host *host)
{
	if (!host->containers)
		host->containers = calloc(1, sizeof(*host->containers));
	if (!host->containers)
		return;
	host->containers->records.release = release_record;
	host->containers->scanned_s = now_s();
	host->containers->logs_version = logs_version(host);

	read_docker_data_root(host);
	array_for_each(place, places, ARRAY_SIZE(places))
		for_each_path(found, host->sysroot, place->pattern)
			place->read(host->containers, found.path,
				    place->runtime);
	remember_gone(host->containers);
	round_table_next(&host->containers->records);
	host->containers->denied = find_denied(host);
}

const struct container *container_get(const struct host *host, const char *key)
{
	const struct record *record =
		host->containers ?
			round_table_find(&host->containers->records, 0, key) :
			NULL;

	return record ? &record->container : NULL;
}

const char *container_denied(const struct host *host)
{
	return host->containers ? host->containers->denied : NULL;
}

void container_index_free(struct container_index *index)
{
	if (index)
		round_table_free(&index->records);
	free(index);
}

/* A sandbox never gets a link, and must not cost a scan each second. */
static bool has_new_logs(struct host *host)
{
	struct container_index *index = host->containers;
	bool due = index->logs_checked_s != now_s();

	index->logs_checked_s = now_s();
	return due && (!index->logs_version ||
		       logs_version(host) != index->logs_version);
}

static bool is_stale(struct host *host, const char *key, bool awaits_log)
{
	const struct container_index *index = host->containers;
	const struct record *record = round_table_find(&index->records, 0, key);

	if (!record && awaits_log && index->has_logs)
		return has_new_logs(host);
	return index->scanned_s != now_s() &&
	       (!record || may_be_renamed(record));
}

static const struct container *get_or_scan(struct host *host, const char *key,
					   bool awaits_log)
{
	if (!*key)
		return NULL;
	if (!host->containers || is_stale(host, key, awaits_log))
		container_scan(host);
	return container_get(host, key);
}

struct identity host_identify(struct host *host, const char *name)
{
	struct identity id = { name, host->identified, "", "", "" };
	const struct container *found, *pod;
	struct cgroup_owner owner;

	cgroup_path_owner(name, &owner);
	memcpy(host->identified, owner.id, sizeof(owner.id));
	id.runtime = owner.runtime;
	pod = get_or_scan(host, owner.id, *owner.pod_uid);
	if (!pod || !*pod->pod)
		pod = get_or_scan(host, owner.pod_uid, false);
	/* Only now: a scan frees what was found before it. */
	found = container_get(host, owner.id);
	if (found) {
		id.container = *found->kube_name ? found->kube_name :
						   found->name;
		if (!strcmp(found->kube_name, SANDBOX_NAME))
			id.container = "";
		id.runtime = *id.runtime ? id.runtime : found->runtime;
	}
	if (pod) {
		id.pod = pod->pod;
		id.namespace = pod->namespace;
	}
	return id;
}

static struct identity name_on_host(const void *host, const char *path,
				    struct phrase *buf)
{
	return host_identify((struct host *)host, cgroup_name(path));
}

struct namer host_namer(struct host *host)
{
	return (struct namer){ name_on_host, host };
}

bool host_is_sandbox(struct host *host, const char *name)
{
	size_t pod_len = pod_place(name).pod_len;
	const struct record *record;
	struct identity id;

	if (!pod_len || !name[pod_len])
		return false;
	id = host_identify(host, name);
	if (*id.container || !*id.pod)
		return false;
	record = round_table_find(&host->containers->records, 0,
				  id.container_id);
	return host->containers->has_logs || (record && record->configured);
}

static bool knows_a_pod(const struct container_index *index)
{
	for (const struct round_entry *e = index->records.all; e; e = e->next)
		if (*((const struct record *)e)->container.pod)
			return true;
	return false;
}

static int find_pod(const struct target_entry *entry, void *arg)
{
	return is_in_pod(entry->name) ? -EEXIST : 0;
}

bool host_shows_pods(struct host *host)
{
	enum hier hier = host_controller(host, HIER_CPU);

	return host->mount[hier].dir &&
	       host_walk(host, hier, DEEPEST_POD, find_pod, NULL) == -EEXIST;
}

bool host_lacks_pod_names(struct host *host, struct reason *why)
{
	static const char *const dirs[] = { POD_LOGS, CONTAINER_LOGS };
	struct phrase missing = {};

	array_for_each(dir, dirs, ARRAY_SIZE(dirs)) {
		struct path path = path_of("%s%s", host->sysroot, *dir);

		if (access(path.s, F_OK))
			phrase_join(&missing, " and ", path.s);
	}
	if (!*missing.s || !host_shows_pods(host))
		return false;
	container_scan(host);
	if (!host->containers || knows_a_pod(host->containers))
		return false;
	reason_set(
		why, 0,
		"pods run here, but their names are in %s, which ifstool cannot see; in a pod, mount the node's read-only",
		missing.s);
	return true;
}
