// SPDX-License-Identifier: GPL-2.0-only
/*
 * What -G and --pod mean. A path is taken as it is. Anything else is a search
 * of the live cgroups, so a stopped container that keeps its name on disk
 * neither matches nor makes a running one ambiguous.
 */

#include "cgroup/path.h"
#include "cgroup/private.h"

#define MAX_LISTED 6

/* Only the best rank counts: as in Docker, a name beats another's prefix. */
enum rank {
	RANK_NONE,
	RANK_PREFIX,
	RANK_NAME,
	RANK_ID,
	RANK_STRAY
};

struct match {
	char path[PATH_MAX];
	char id[CONTAINER_ID_LEN + 1];
	enum hier hier;
};

struct search {
	struct host *host;
	const char *word;
	const char *runtime; /* that the container must have, or NULL */
	enum hier hier; /* being walked */
	enum rank rank;
	struct match matches[MAX_LISTED];
	size_t nr;
	bool more;
	struct near_names near;
};

static bool is_listed(const struct search *search, const struct match *match)
{
	array_for_each(old, search->matches, search->nr) {
		if (!strcmp(old->path, match->path))
			return true;
		/*
		 * A service that starts podman often has its container's name.
		 */
		if (!*old->id && *match->id &&
		    cgroup_path_below(match->path, old->path))
			return true;
		/* One container may have another path on another hierarchy. */
		if (old->hier != match->hier && *match->id &&
		    !strcmp(old->id, match->id))
			return true;
	}
	return false;
}

/* Notes the cgroup named by the first @len bytes of @name. */
static int note(struct search *search, enum rank rank, const char *name,
		size_t len, const char *id)
{
	struct match match = { .hier = search->hier };

	if (rank == RANK_NONE || rank < search->rank)
		return 0;
	if (rank > search->rank) {
		search->rank = rank;
		search->nr = 0;
		search->more = false;
	}
	target_path(match.path, "/%.*s", (int)len, name);
	snprintf(match.id, sizeof(match.id), "%s", id);
	if (is_listed(search, &match))
		return 0;
	if (search->nr < MAX_LISTED)
		search->matches[search->nr++] = match;
	else
		search->more = true;
	return 0;
}

static bool ends_with_parts(const char *path, const char *word)
{
	const char *tail = path + sub_or_zero(strlen(path), strlen(word));

	return !strcmp(tail, word) && (tail == path || tail[-1] == '/');
}

/*
 * NAME, or for Kubernetes CONTAINER, POD/CONTAINER or NAMESPACE/POD/CONTAINER.
 */
static bool has_name(const struct container *c, const char *word)
{
	return !strcmp(c->name, word) ||
	       (*c->kube_name &&
		ends_with_parts(
			phrase("%s/%s/%s", c->namespace, c->pod, c->kube_name).s,
			word));
}

static enum rank rank_container(const struct search *search,
				const struct cgroup_owner *owner)
{
	const struct container *known = container_get(search->host, owner->id);
	const char *runtime = owner->runtime;

	if (!*runtime && known)
		runtime = known->runtime;
	if (search->runtime && *runtime &&
	    strcmp(runtime, search->runtime) != 0)
		return RANK_NONE;
	if (!strcasecmp(owner->id, search->word))
		return RANK_ID;
	if (known && has_name(known, search->word))
		return RANK_NAME;
	if (!strncasecmp(owner->id, search->word, strlen(search->word)))
		return RANK_PREFIX;
	return RANK_NONE;
}

/* As systemctl does, takes a name without a type for a service. */
static bool is_unit(const char *leaf, const char *word)
{
	const char *type = strrchr(leaf, '.');
	size_t len = strlen(word);

	if (!type || strncmp(leaf, word, len) != 0)
		return false;
	if (!strcmp(leaf + len, ".service"))
		return true;
	return !leaf[len] &&
	       (!strcmp(type, ".service") || !strcmp(type, ".scope") ||
		!strcmp(type, ".slice"));
}

static int match_name(const struct target_entry *entry, void *arg)
{
	struct search *search = arg;
	enum rank rank = RANK_NONE;
	const struct container *known;
	struct cgroup_owner owner;
	bool is_hosts;

	cgroup_path_owner(entry->name, &owner);
	/* A container that runs systemd has units with the host's names. */
	is_hosts = owner.is_container || !owner.id[0];
	if (owner.is_container)
		rank = rank_container(search, &owner);
	if (!rank && !search->runtime && is_hosts &&
	    is_unit(cgroup_path_leaf(entry->name), search->word))
		rank = RANK_NAME;
	note(search, rank, entry->name, strlen(entry->name), owner.id);
	known = owner.is_container ? container_get(search->host, owner.id) :
				     NULL;
	if (!search->nr && is_hosts)
		near_names_offer(&search->near,
				 !known ? entry->name :
				 *known->kube_name ?
					  phrase("%s/%s/%s", known->namespace,
						 known->pod, known->kube_name)
						  .s :
					  known->name);
	return rank == RANK_ID ? TARGET_WALK_PRUNE : 0;
}

static bool is_wanted_pod(struct search *search, const char *key)
{
	const struct container *known = container_get(search->host, key);
	char full[PATH_MAX];

	if (!known || !target_path(full, "%s/%s", known->namespace, known->pod))
		return false;
	near_names_offer(&search->near, full);
	return !strcmp(full, search->word);
}

/* A pod is known by its UID, or else as the parent of one of its containers. */
static int match_pod(const struct target_entry *entry, void *arg)
{
	const char *leaf = cgroup_path_leaf(entry->name);
	struct search *search = arg;
	struct cgroup_owner owner;

	cgroup_path_owner(entry->name, &owner);
	if (!owner.pod_uid[0] || (!is_wanted_pod(search, owner.pod_uid) &&
				  !is_wanted_pod(search, owner.id)))
		return 0;
	if (owner.is_pod)
		return note(search, RANK_NAME, entry->name, strlen(entry->name),
			    "");
	if (!owner.is_container)
		return 0;
	if (strchr(leaf, ':') || !entry->depth)
		return note(search, RANK_STRAY, entry->name,
			    strlen(entry->name), owner.id);
	return note(search, RANK_NAME, entry->name, leaf - 1 - entry->name, "");
}

static void search_all(struct search *search, target_visitor *fn)
{
	container_scan(search->host);
	for (enum hier h = 0; h < HIER_NR; h++) {
		search->hier = h;
		if (search->host->mount[h].dir &&
		    !host_shares_mount(search->host, h))
			host_walk(search->host, h, TARGET_ANY_DEPTH, fn,
				  search);
	}
}

static int list_matches(const struct search *search, struct reason *why)
{
	for (size_t i = 0; i < search->nr; i++) {
		struct identity id = host_identify(search->host,
						   search->matches[i].path + 1);

		reason_set(why, 0,
			   *id.container ? "%s\n  %.1000s (%s)" :
					   "%s\n  %.1000s",
			   why->text, id.name, container_name(&id).s);
	}
	if (search->more)
		reason_set(why, 0, "%s\n  and more", why->text);
	return -ENOTUNIQ;
}

static int miss(const struct search *search, const char *spec, const char *what,
		const char *remedy, struct reason *why)
{
	const char *denied = container_denied(search->host);
	struct reason lack;

	if (search->near.nr)
		return reason_set(why, -ENOENT, "%s: no such %s%s", spec, what,
				  near_names_ask(&search->near).s);
	if (host_lacks_pod_names(search->host, &lack))
		return reason_set(why, -ENOENT, "%s: not found: %s", spec,
				  lack.text);
	if (denied)
		return reason_set(
			why, -ENOENT,
			"%s: no such %s; names in %s can be read only by root, so give an id or a path",
			spec, what, denied);
	return reason_set(why, -ENOENT, "%s: no such %s; %s", spec, what,
			  remedy);
}

static int take_match(const struct search *search, const char *spec,
		      struct target **out, struct reason *why)
{
	const struct match *match = &search->matches[0];
	int ret;

	if (search->nr > 1) {
		reason_set(why, 0, "%s is ambiguous; give -G one of:", spec);
		return list_matches(search, why);
	}
	ret = target_new(search->host, match->hier, match->path, out);
	return reason_if(why, ret, "%s: %m", spec);
}

/* docker/ID as in a cgroupfs path, and RUNTIME://ID as kubectl prints it. */
static void read_runtime(struct search *search)
{
	static const char *const prefixes[][2] = {
		{ "docker/", "docker" },
		{ "docker:/", "docker" },
		{ "containerd:/", "containerd" },
		{ "cri-o:/", "cri-o" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t len = strlen(prefixes[i][0]);

		if (!strncmp(search->word, prefixes[i][0], len)) {
			search->word += len;
			search->runtime = prefixes[i][1];
			return;
		}
	}
}

int target_rank(const char *spec, const char *name, const char *container)
{
	struct search search = { .word = cgroup_name(spec) };
	const char *rest = text_after(search.word, name);
	struct cgroup_owner owner;

	if (rest && !rest[strspn(rest, "/")])
		return TARGET_BY_PATH;
	if (is_unit(cgroup_path_leaf(name), search.word) ||
	    (container && ends_with_parts(container, search.word)))
		return RANK_NAME;
	read_runtime(&search);
	cgroup_path_owner(name, &owner);
	if (container && ends_with_parts(container, search.word))
		return RANK_NAME;
	return owner.is_container && *search.word &&
			       !strncasecmp(owner.id, search.word,
					    strlen(search.word)) ?
		       RANK_PREFIX :
		       RANK_NONE;
}

static int find_by_name(struct host *host, const char *spec, const char *word,
			struct target **out, struct reason *why)
{
	struct search search = { .host = host, .word = word, .near = { word } };

	read_runtime(&search);
	if (*search.word)
		search_all(&search, match_name);
	if (search.nr)
		return take_match(&search, spec, out, why);
	if (strchr(word, '/') && !target_find_pod(host, word, out, why))
		return 0;
	return miss(
		&search, spec, "cgroup, running container or unit",
		"/proc/PID/cgroup shows a process's path, and -p PID takes it",
		why);
}

/* @below is "" or "/...", from the top of the mount. */
static int find_in_mount(struct host *host, enum hier hier, const char *below,
			 struct target **out)
{
	const char *root = host->mount[hier].root;
	char path[PATH_MAX];

	if (!target_path(path, "%s%s", root[1] || !*below ? root : "", below))
		return -ENOENT;
	return target_new(host, hier, path, out);
}

static int find_full_path(struct host *host, const char *prefix,
			  const char *path, struct target **out)
{
	char joined[PATH_MAX], real[PATH_MAX];

	/* realpath() follows links such as cpu -> cpu,cpuacct. */
	if (!target_path(joined, "%s%s", prefix, path) ||
	    !realpath(joined, real))
		return -ENOENT;
	for (enum hier h = 0; h < HIER_NR; h++) {
		const char *dir = host->mount[h].dir;
		const char *below = dir ? cgroup_path_below(real, dir) : NULL;

		if (!below || find_in_mount(host, h, below, out))
			continue;
		/*
		 * The user chose v1: its namesake in v2 may hold other tasks.
		 */
		if (h != HIER_V2)
			target_drop(*out, HIER_V2);
		return 0;
	}
	return -ENOENT;
}

/* From the hierarchy's root, or else from the top of a mount that is lower. */
static int find_path(struct host *host, const char *path, struct target **out)
{
	int ret = -ENOENT;

	for (enum hier h = 0; h < HIER_NR && ret == -ENOENT; h++) {
		if (!host->mount[h].dir)
			continue;
		ret = target_new(host, h, path, out);
		if (ret == -ENOENT)
			ret = find_in_mount(host, h, path[1] ? path : "", out);
	}
	return ret;
}

int target_find(struct host *host, const char *spec, struct target **out,
		struct reason *why)
{
	char path[PATH_MAX];
	int ret = -ENOENT;

	if (!*spec)
		return reason_set(
			why, -EINVAL,
			"the cgroup's name is empty; -G / is the whole host");
	/* "0::" is how a line pasted from /proc/PID/cgroup begins. */
	if (!target_path(path, "/%s",
			 spec + (strncmp(spec, "0::/", 4) ? 0 : 3)))
		return reason_set(why, -ENAMETOOLONG,
				  "%.40s...: longer than any cgroup's path",
				  spec);
	if (!cgroup_path_clean(path + 1))
		return reason_set(
			why, -EINVAL,
			"%s: '..' could lead out of the cgroup hierarchy; give the path from its root",
			spec);
	if (*spec == '/')
		ret = find_full_path(host, host->sysroot, path, out);
	if (ret && *spec == '/' && *host->sysroot)
		ret = find_full_path(host, "", path, out);
	if (ret)
		ret = find_path(host, path, out);
	if (ret == -ENOENT)
		return find_by_name(host, spec, path + 1, out, why);
	return reason_if(why, ret, "%s: %m", spec);
}

int target_find_pod(struct host *host, const char *pod, struct target **out,
		    struct reason *why)
{
	struct search search = { .host = host, .word = pod, .near = { pod } };
	const char *slash = strchr(pod, '/');

	if (!slash || slash == pod || !slash[1])
		return reason_set(
			why, -EINVAL,
			"'%s' is not NAMESPACE/NAME; for example, --pod default/web-0",
			pod);
	search_all(&search, match_pod);
	if (!search.nr && !host_shows_pods(host))
		return reason_set(
			why, -ENOENT,
			"%s: no pod's cgroup is in %s; in a pod, mount the node's /sys/fs/cgroup there, and its /var/log/pods and /var/log/containers, read-only",
			pod,
			host->mount[host_controller(host, HIER_CPU)].dir ?:
				"/sys/fs/cgroup");
	if (!search.nr)
		return miss(&search, pod, "pod runs on this node",
			    "'kubectl get pod -o wide' shows where it does",
			    why);
	if (search.rank != RANK_STRAY)
		return take_match(&search, pod, out, why);
	reason_set(
		why, 0,
		"%s: no one cgroup holds this pod's containers; give -G for each:",
		pod);
	return list_matches(&search, why);
}
