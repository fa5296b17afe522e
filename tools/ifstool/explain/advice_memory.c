// SPDX-License-Identifier: GPL-2.0-only
/* What to do about a stall for memory. */
#include "cgroup/settings.h"
#include "explain/explain.h"

#define MIB (UINT64_C(1) << 20)
/* A neighbour that fills memory with its cache is to keep this much less. */
#define CACHE_RATIO 8
#define LEAST_CAP (16 * MIB)

/* One cgroup's settings, and its names. */
struct memory_knobs {
	const char *path, *mount;
	struct phrase title;
	struct memory_settings now;
	bool on_v1;
};

static struct memory_knobs knobs_of(const struct advice *a, const char *path)
{
	struct memory_knobs k = { path, .title = cgroup_title(a->meta, path),
				  .now = settings_memory(a->meta, path) };

	k.mount = settings_mount(a->meta, HIER_MEMORY, &k.on_v1);
	return k;
}

static uint64_t whole_mib(uint64_t bytes)
{
	return (bytes + MIB - 1) / MIB * MIB;
}

static struct phrase propose(struct advice *a, const struct memory_knobs *k,
			     const char *file, uint64_t bytes)
{
	static const char *const properties[][2] = {
		{ LIMIT_MEMORY_MAX, "MemoryMax" },
		{ LIMIT_MEMORY_HIGH, "MemoryHigh" },
		{ "memory.low", "MemoryLow" },
		{ LIMIT_MEMORY_V1, "MemoryLimit" },
	};
	int row = table_find(properties, file);

	if (is_in_pod(k->path))
		return advice_propose_resource(k->path, "limits.memory",
					       k->now.max == NO_MEMORY_LIMIT ?
						       (struct short_text){} :
						       pod_bytes(k->now.max),
					       pod_bytes(bytes),
					       bytes < k->now.max);
	return advice_propose(
		a, k->mount, k->path, file,
		short_text("%s", settings_file(a->meta, k->path, file) ?: ""),
		short_text("%" PRIu64, bytes),
		row < 0 ? NULL :
			  phrase("%s=%" PRIu64 "M", properties[row][1],
				 bytes / MIB)
				  .s);
}

/*
 * How much it lacks is not known, so one that stalls much is taken to lack more. On
 * a fast disk, even one that misses all the time stalls for only half of it.
 */
static uint64_t wanted_bytes(const struct verdict *v, uint64_t bytes)
{
	uint64_t stalled_ns;

	snapshot_sum(v->basis, CATEGORY_STALL, &stalled_ns);
	return whole_mib(bytes * (stalled_ns > v->basis->span_ns / 4 ? 4 : 2));
}

static void raise_limit(struct advice *a, const struct verdict *v,
			const struct culprit *limit, const char *lead)
{
	struct path path = advice_limit_owner(a, limit);
	struct memory_knobs k = knobs_of(a, path.s);
	const char *file = basename(limit->name);
	uint64_t now = memory_limit_in(&k.now, file), bytes;
	struct phrase writes = {};

	if (is_pod_group(path.s)) {
		advice_add(
			a,
			phrase("The pods use all that the node can allocate. Raise their requests.memory to what they use, so that fewer are scheduled here."));
		return;
	}
	/* The kubelet derives a pod's other files from its limits.memory. */
	if (is_in_pod(path.s)) {
		file = "limits.memory";
		now = k.now.max;
		k.now.with_swap = NO_MEMORY_LIMIT;
	}
	if (!k.now.known || now == NO_MEMORY_LIMIT) {
		advice_add(a,
			   phrase("%s the %s of %s.", lead, file,
				  *path.s ? k.title.s : "the cgroup above it"));
		return;
	}
	bytes = wanted_bytes(v, now);
	/* v1 refuses a limit above that with swap. */
	if (k.now.with_swap < bytes)
		phrase_join(&writes, ", and ",
			    propose(a, &k, "memory.memsw.limit_in_bytes",
				    k.now.with_swap - now + bytes)
				    .s);
	if (now < k.now.max && k.now.max < bytes)
		phrase_join(&writes, ", and ",
			    propose(a, &k, LIMIT_MEMORY_MAX,
				    k.now.max - now + bytes)
				    .s);
	phrase_join(&writes, ", and ", propose(a, &k, file, bytes).s);
	advice_add(
		a,
		phrase("%s the memory limit of %s to %s, and see how much it then uses: %s.",
		       lead, k.title.s, word_bytes(bytes).s, writes.s));
	advise_pods_limit_too(a, limit);
}

void advise_memory_limit(struct advice *a, const struct verdict *v)
{
	const struct culprit *limit = verdict_limit(v);

	if (!limit)
		advice_add(
			a,
			phrase("Raise the memory limit of %s or of its ancestor.",
			       cgroup_title(a->meta, a->victim).s));
	else if (!strcmp(limit->name, LIMIT_NODE))
		advice_add(
			a,
			phrase("%s uses more memory than the node has. Have it use less, or move it to a larger one.",
			       cgroup_title(a->meta, a->victim).s));
	else
		raise_limit(a, v, limit, "Raise");
}

/* Protection is handed down, so each cgroup below the limit's needs it. */
static void protect_victim(struct advice *a, const struct verdict *v,
			   const char *limit_path)
{
	struct path victim = path_of("/%s", a->victim);
	struct memory_knobs own = knobs_of(a, victim.s);
	uint64_t bytes = wanted_bytes(v, own.now.usage);
	struct phrase writes = {};

	/* A request may not pass the limit, and a Guaranteed pod has reached it. */
	if (own.now.known && bytes && is_in_pod(victim.s) &&
	    !is_guaranteed(victim.s))
		advice_add(
			a,
			phrase("Raise requests.memory of %s to %s, so that the scheduler leaves it room.",
			       own.title.s,
			       pod_bytes(min_u64(bytes, own.now.max)).s));
	if (!own.now.known || own.on_v1 || !bytes ||
	    advice_is_kubelets(victim.s))
		return;
	for (size_t len = strlen(limit_path) + 1; len <= strlen(victim.s);
	     len++) {
		struct path part = path_of("%.*s", (int)len, victim.s);
		struct memory_knobs k = knobs_of(a, part.s);

		if ((!victim.s[len] || victim.s[len] == '/') && k.now.known &&
		    k.now.low < bytes)
			phrase_join(&writes, ", and ",
				    propose(a, &k, "memory.low", bytes).s);
	}
	if (*writes.s)
		advice_add(a,
			   phrase("Protect %s of the memory of %s: %s.",
				  word_bytes(bytes).s, own.title.s, writes.s));
}

/* Returns whether that frees memory, which a leak's does not without swap. */
static bool cap_grower(struct advice *a, const char *path)
{
	struct memory_knobs k = knobs_of(a, path);
	const char *file = k.on_v1 ? LIMIT_MEMORY_V1 : LIMIT_MEMORY_HIGH;
	uint64_t bytes = whole_mib(max_u64(
		k.now.usage / CACHE_RATIO + 2 * k.now.anonymous, LEAST_CAP));

	if (advice_is_kubelets(path) && (!k.now.known || !is_in_pod(path))) {
		advice_add(
			a,
			phrase("Set a limits.memory for %s, well below the node's memory.",
			       culprit_title(a->meta, path).s));
		return false;
	}
	if (!k.now.known) {
		advice_add(
			a,
			phrase("%s is gone, or has no memory cgroup of its own. Give it one with a small %s.",
			       k.title.s, file));
		return false;
	}
	/* A limit below what it holds would stop it dead, or have it killed. */
	if (k.now.anonymous > k.now.usage / 2) {
		advice_add(
			a,
			phrase("%s holds %s that is not cache. If it leaks, restart it, and give it a %s of its own.",
			       k.title.s, word_bytes(k.now.anonymous).s,
			       is_in_pod(path) ? "limits.memory" :
			       k.on_v1	       ? LIMIT_MEMORY_V1 :
						 LIMIT_MEMORY_MAX));
		return false;
	}
	advice_add(
		a,
		phrase("What %s reads and writes pushes other pages out. Cap its memory at %s: %s.%s",
		       k.title.s, word_bytes(bytes).s,
		       propose(a, &k, file, bytes).s,
		       is_in_pod(path) ?
			       " It is killed if it needs more than that beside its cache." :
			       ""));
	return true;
}

void advise_memory_neighbour(struct advice *a, const struct verdict *v)
{
	const struct culprit *c = v->chief, *limit = verdict_limit(v);
	struct path path = limit_cgroup(limit);
	bool frees = false;

	if (c && !strcmp(c->name, LIMIT_FRAGMENTATION)) {
		advice_add(
			a,
			phrase("It waits for large pages to be put together. Write defer to /sys/kernel/mm/transparent_hugepage/defrag, or raise vm.compaction_proactiveness."));
		return;
	}
	if (c && c->kind == CULPRIT_CGROUP && *c->name == '/')
		frees = cap_grower(a, c->name);
	if (!frees && limit && *path.s)
		raise_limit(a, v, limit,
			    c == limit ? "Raise" : "Meanwhile, raise");
	else
		protect_victim(a, v, path.s);
}
