// SPDX-License-Identifier: GPL-2.0-only
/*
 * The source that needs no privilege, from what any kernel already counts. Each
 * total is a lower bound, and is marked as one when there is a sign that it
 * falls short.
 *
 * Waiting has two measures. The threads' schedstat is task time, but misses a
 * thread that is hidden or has exited, and a wait that has not ended. PSI
 * misses none of those, but counts once a moment in which several wait. The
 * larger is kept.
 *
 * Both include throttling, of which cpu.stat gives only the time for which each
 * CPU's queue was held. At least one thread was held for that long, which is
 * throttle, and none for longer, so the rest of each thread's wait is rundelay.
 * What lies between the two could be either, and is counted apart.
 */
#include <sys/stat.h>

#include "cgroup/path.h"
#include "cgroup/private.h"
#include "source/procfs/procfs.h"
#include "source/source.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode */
/* Counters that are read at different moments differ by this much. */
#define SKEW_NS (10 * NSEC_PER_MSEC)
/* Threads of a cgroup that are checked for a wait in progress. */
#define IDLE_PROBES 8

/* What a cgroup and its descendants did in one round. */
struct tally {
	uint64_t wait_ns, run_ns; /* of the threads that were seen */
	uint64_t rundelay_ns, throttle_ns;
	uint64_t held_most_ns; /* no moment under a quota is outside it */
	uint64_t stall_ns[2];
	size_t readable, hidden;
	bool has_quota;
	bool unseen; /* some waiting is in no schedstat that was read */
};

struct procfs_group {
	struct subtree_node node;
	struct tally tally;
	struct coarse_stalls stalls;
	size_t first_thread, nr_threads, nr_last_threads;
	bool has_psi, has_irq_psi, has_usage, has_waits, has_throttle;
	uint64_t psi_ns, irq_psi_ns, usage_ns; /* as last read */
	uint64_t stalled_ns, used_ns; /* their growth in this round */

	/* Since it was first met: */
	uint64_t rundelay_ns, throttle_ns, unsplit_ns;
	int64_t by_threads_ns, by_psi_ns; /* the two measures of rundelay */
	int64_t unsplit_sum_ns;
	int64_t unseen_use_ns; /* CPU time of no known thread; at most 0 */
	uint64_t short_rundelay, short_throttle; /* rounds that fell short */
};

struct procfs {
	struct subtrees trees;
	struct threads threads;
	struct quotas quotas;
	struct buffer text;
	struct host *host;
	bool has_schedstat, in_pid_namespace;
};

static bool read_pressure(struct procfs *procfs, const char *dir,
			  const char *resource, const char *line, uint64_t *ns)
{
	return !file_read(path_of("%s/%s.pressure", dir, resource).s,
			  &procfs->text) &&
	       !cpu_stat_parse_pressure(procfs->text.data, line, ns);
}

/* The first reading of a cgroup that is not new is only where counting starts. */
static uint64_t advance(const struct procfs_group *g, uint64_t *last_ns,
			uint64_t now_ns)
{
	uint64_t ns = sub_or_zero(now_ns, *last_ns);

	*last_ns = now_ns;
	return g->node.first && !g->node.born ? 0 : ns;
}

/* Each is tried once: with psi=0 the files exist, and every read fails. */
static void read_cgroup(struct procfs *procfs, struct procfs_group *g)
{
	bool first = g->node.first, v2 = g->node.hier == HIER_V2;
	uint64_t psi_ns = g->psi_ns, usage_ns = g->usage_ns;
	const char *dir = g->node.dir;

	if (first ? v2 : g->has_psi)
		g->has_psi |=
			read_pressure(procfs, dir, "cpu", "some", &psi_ns);
	if (first ? v2 : g->has_irq_psi)
		g->has_irq_psi |= read_pressure(procfs, dir, "irq", "full",
						&g->irq_psi_ns);
	if (first || g->has_usage)
		g->has_usage |=
			!cpu_stat_usage_at(dir, &procfs->text, &usage_ns);
	g->stalled_ns = advance(g, &g->psi_ns, psi_ns);
	g->used_ns = advance(g, &g->usage_ns, usage_ns);
}

/* The cgroup at @path where the cpu controller is; *@quota is NULL if none. */
static int quota_at(struct procfs *procfs, const char *path, bool born,
		    struct quota **quota)
{
	const struct host *host = procfs->host;
	const struct host_mount *cpu =
		&host->mount[host_controller(host, HIER_CPU)];
	const char *below = cpu->dir ? cgroup_path_below(path, cpu->root) :
				       NULL;
	char dir[PATH_MAX];

	*quota = NULL;
	if (!below || !target_path(dir, "%s%s", cpu->dir, below))
		return 0;
	*quota = quota_get(&procfs->quotas, cpu->dir, dir, born);
	return *quota ? 0 : -ENOMEM;
}

static struct path path_of_group(const struct procfs *procfs,
				 const struct procfs_group *g)
{
	const struct host_mount *mount = &procfs->host->mount[g->node.hier];
	const char *below = g->node.dir + strlen(mount->dir);

	return path_of("%s%s", *below && !mount->root[1] ? "" : mount->root,
		       below);
}

/* In another hierarchy, a thread need not be in the cgroup of the same name. */
static int quota_of_thread(struct procfs *procfs, struct thread *t,
			   struct quota *namesake)
{
	enum hier hier = host_controller(procfs->host, HIER_CPU);
	char path[PATH_MAX];

	if (hier != t->hier && t->quota && !thread_was_active(t)) {
		t->quota = quota_get(&procfs->quotas,
				     procfs->host->mount[hier].dir,
				     t->quota->entry.name, false);
		return t->quota ? 0 : -ENOMEM;
	}
	if (hier != t->hier && !host_path_of(procfs->host, t->tid, hier, path))
		return quota_at(procfs, path, false, &t->quota);
	t->quota = namesake;
	return 0;
}

/* A new thread may have waited elsewhere first, which the cgroup's counts show. */
static bool began_here(struct procfs *procfs, const struct procfs_group *g,
		       const struct thread *t)
{
	return (!g->has_psi || t->now.wait_ns <= g->stalled_ns + SKEW_NS) &&
	       (!g->has_usage || t->now.run_ns <= g->used_ns + SKEW_NS) &&
	       thread_is_newborn(&procfs->threads, t);
}

/*
 * Who is known to have had the thread for all of this round, or NULL. One that
 * moved waited somewhere below the ancestor of both places.
 */
static struct procfs_group *
holder_of(struct procfs *procfs, struct procfs_group *g, const struct thread *t)
{
	if (t->last_node)
		return (struct procfs_group *)subtree_common(t->last_node,
							     t->node);
	if (g->node.first && !g->node.born)
		return NULL;
	return began_here(procfs, g, t) ? g : NULL;
}

static int count_thread(struct procfs *procfs, struct procfs_group *g,
			struct thread *t, struct quota *namesake)
{
	uint64_t wait_ns = t->now.wait_ns - t->before.wait_ns, held_ns;
	struct procfs_group *holder = holder_of(procfs, g, t);
	const struct quota *old = t->quota;
	int err = quota_of_thread(procfs, t, namesake);

	held_ns = t->quota ? t->quota->most_ns : 0;
	/* What the quota that it left has done since is not known. */
	if (old && old != t->quota && (old->throttled_ns || old->most_ns))
		held_ns = max_u64(held_ns, wait_ns);
	g->tally.has_quota |= t->quota && t->quota->known;
	g->tally.unseen |= holder != g && wait_ns;
	if (!holder)
		return err;
	holder->tally.wait_ns += wait_ns;
	holder->tally.run_ns += t->now.run_ns - t->before.run_ns;
	holder->tally.rundelay_ns += sub_or_zero(wait_ns, held_ns);
	return err;
}

/* schedstat has a wait only once it ends. */
static bool has_starved_thread(struct procfs *procfs,
			       const struct procfs_group *g)
{
	struct threads *threads = &procfs->threads;
	uint64_t span_ns = threads->now_boot_ns - threads->before_boot_ns;

	if (g->has_psi && g->stalled_ns < span_ns / 2)
		return false;
	for (size_t i = 0; i < g->nr_threads;
	     i += g->nr_threads / IDLE_PROBES + 1) {
		const struct thread *t = threads->listed[g->first_thread + i];

		if (!thread_was_active(t) && thread_is_runnable(threads, t))
			return true;
	}
	return false;
}

static int count_task(pid_t tid, void *count)
{
	++*(size_t *)count;
	return 0;
}

/* Whether a v1 cgroup holds just @nr tasks. */
static bool holds_only(const struct quota *quota, size_t nr)
{
	size_t count = 0;
	struct stat st;

	return !stat(quota->entry.name, &st) && st.st_nlink == 2 &&
	       !target_list_tasks(quota->entry.name, "tasks", count_task,
				  &count) &&
	       count == nr;
}

/* Nested quotas hold the same threads, so the largest count is kept. */
static void count_throttle(struct procfs_group *g, const struct quota *namesake,
			   const struct quota *busiest, size_t nr_in_busiest)
{
	struct tally *tally = &g->tally;
	uint64_t ns = namesake ? namesake->held_ns : 0;

	if (busiest && busiest != namesake && busiest->held_ns &&
	    holds_only(busiest, nr_in_busiest))
		ns = max_u64(ns, busiest->held_ns);
	if (g->has_usage)
		ns = max_u64(ns, quota_held_alone(busiest, g->used_ns));
	tally->throttle_ns = max_u64(tally->throttle_ns, ns);
	tally->held_most_ns += busiest ? busiest->most_ns : 0;
	tally->has_quota |= namesake && namesake->known;
}

static int count_threads(struct procfs *procfs, struct procfs_group *g)
{
	struct thread **thread = procfs->threads.listed + g->first_thread;
	struct quota *namesake, *busiest;
	size_t stayed = 0, nr_in_busiest = 0;
	int err = quota_at(procfs, path_of_group(procfs, g).s, g->node.born,
			   &namesake);

	busiest = g->nr_threads || !g->tally.hidden ? NULL : namesake;
	for (size_t i = 0; !err && i < g->nr_threads; i++) {
		struct thread *t = thread[i];

		err = count_thread(procfs, g, t, namesake);
		stayed += t->last_node == t->node;
		if (t->quota &&
		    (!busiest || t->quota->most_ns > busiest->most_ns)) {
			busiest = t->quota;
			nr_in_busiest = 0;
		}
		nr_in_busiest += t->quota == busiest;
	}
	count_throttle(g, namesake, busiest, nr_in_busiest);
	g->tally.unseen |= stayed < g->nr_last_threads || g->node.lost_child ||
			   g->tally.hidden || has_starved_thread(procfs, g);
	g->nr_last_threads = g->nr_threads;
	return err;
}

/* Threads that came and went, or that v1 does not list, still use CPU time. */
static bool hides_threads(const struct procfs *procfs, struct procfs_group *g)
{
	bool hides;

	if (!g->has_usage)
		return procfs->in_pid_namespace && g->node.hier != HIER_V2;
	g->unseen_use_ns += (int64_t)(g->used_ns - g->tally.run_ns);
	hides = g->unseen_use_ns > (int64_t)(g->used_ns / 50 + SKEW_NS);
	if (g->unseen_use_ns > 0)
		g->unseen_use_ns = 0;
	return hides;
}

/* Raises *@total to @sum, so that it never falls. Returns by how much. */
static uint64_t raise_to(uint64_t *total, int64_t sum)
{
	uint64_t rise = sum > (int64_t)*total ? sum - *total : 0;

	*total += rise;
	return rise;
}

/* Leaves in the tally what the parent is to add. */
static void add_to_totals(struct procfs_group *g, bool hides)
{
	struct tally *tally = &g->tally;
	uint64_t held_ns = max_u64(tally->held_most_ns, tally->throttle_ns);
	uint64_t by_psi_ns, unsplit_ns;

	/* After a lead of one measure, the other need not catch up first. */
	if (!held_ns)
		g->by_psi_ns = (int64_t)g->rundelay_ns;
	g->by_psi_ns += (int64_t)(g->stalled_ns - held_ns);
	g->by_threads_ns += (int64_t)tally->rundelay_ns;
	tally->rundelay_ns = raise_to(&g->rundelay_ns, g->by_threads_ns);
	by_psi_ns = raise_to(&g->rundelay_ns, g->by_psi_ns);
	tally->rundelay_ns += by_psi_ns;
	if (hides)
		g->by_threads_ns = (int64_t)g->rundelay_ns;
	g->throttle_ns += tally->throttle_ns;

	tally->wait_ns = max_u64(tally->wait_ns, hides ? g->stalled_ns : 0);
	g->unsplit_sum_ns += (int64_t)(tally->wait_ns - tally->rundelay_ns -
				       tally->throttle_ns);
	if (!held_ns)
		g->unsplit_sum_ns = (int64_t)g->unsplit_ns;
	unsplit_ns = raise_to(&g->unsplit_ns, g->unsplit_sum_ns);

	tally->unseen |= hides;
	unsplit_ns = sub_or_zero(unsplit_ns, tally->wait_ns / 50);
	g->short_rundelay += tally->unseen || unsplit_ns;
	g->short_throttle += (tally->unseen && held_ns) || unsplit_ns;
}

static void add_tally(struct tally *sum, const struct tally *more)
{
	sum->wait_ns += more->wait_ns;
	sum->run_ns += more->run_ns;
	sum->rundelay_ns += more->rundelay_ns;
	sum->throttle_ns += more->throttle_ns;
	sum->held_most_ns += more->held_most_ns;
	sum->stall_ns[0] += more->stall_ns[0];
	sum->stall_ns[1] += more->stall_ns[1];
	sum->readable += more->readable;
	sum->hidden += more->hidden;
	sum->has_quota |= more->has_quota;
	sum->unseen |= more->unseen;
}

static int sum_up(struct procfs *procfs, struct procfs_group *g)
{
	struct procfs_group *parent = (struct procfs_group *)g->node.parent;
	const struct tally *tally = &g->tally;
	int err;

	read_cgroup(procfs, g);
	err = count_threads(procfs, g) ?:
		      stalls_advance(&g->stalls, &g->node, procfs->host,
				     path_of_group(procfs, g).s,
				     procfs->threads.now_boot_ns -
					     procfs->threads.before_boot_ns,
				     g->tally.stall_ns);
	if (!g->node.first || g->node.born)
		add_to_totals(g, hides_threads(procfs, g));
	g->has_throttle |= tally->has_quota;
	g->has_waits = g->has_psi || tally->readable ||
		       (!tally->hidden && procfs->has_schedstat);
	if (parent)
		add_tally(&parent->tally, tally);
	return err;
}

static int read_subtree(struct procfs *procfs)
{
	struct subtree_node **met = procfs->trees.met;
	struct threads *threads = &procfs->threads;
	size_t first = threads->nr;
	int err = 0;

	for (size_t i = 0; !err && i < procfs->trees.nr_met; i++) {
		struct procfs_group *g = (struct procfs_group *)met[i];

		g->tally = (struct tally){};
		g->first_thread = threads->nr;
		err = threads_list(threads, &g->node, &g->tally.hidden);
		g->nr_threads = threads->nr - g->first_thread;
		g->tally.readable = g->nr_threads;
	}
	threads_catch_up(threads, first);
	for (size_t i = procfs->trees.nr_met; !err && i--;)
		err = sum_up(procfs, (struct procfs_group *)met[i]);
	return err;
}

/* The IRQ figure is hardirq and softirq together, so it is neither's row. */
static int add_counters(const struct procfs_group *g, struct snapshot *out)
{
	const struct {
		bool present;
		const char *group, *name;
		uint64_t count;
	} counters[] = {
		{ g->has_psi, EXTRA_PSI, "cpu_some_ns", g->psi_ns },
		{ g->has_irq_psi, EXTRA_PSI, "irq_full_ns", g->irq_psi_ns },
		{ true, EXTRA_AT_LEAST, "rundelay", g->short_rundelay },
		{ true, EXTRA_AT_LEAST, "throttle", g->short_throttle },
		{ true, EXTRA_AT_LEAST, AT_LEAST_UNSPLIT, g->unsplit_ns },
	};
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(counters); i++)
		if (counters[i].present)
			err = snapshot_add_counter(out, counters[i].group,
						   counters[i].name,
						   counters[i].count);
	return err;
}

static int procfs_refresh(struct source *src)
{
	struct procfs *procfs = src->priv;

	subtrees_next_round(&procfs->trees);
	threads_next_round(&procfs->threads);
	round_table_next(&procfs->quotas.all);
	return 0;
}

static int procfs_read(struct source *src, void *handle, struct snapshot *out,
		       struct reason *why)
{
	const struct target *target = handle;
	struct procfs *procfs = src->priv;
	struct subtree_node *node;
	const struct procfs_group *g;
	int err = subtrees_walk(&procfs->trees, target, target->hier, &node);

	procfs->host = target->host;
	g = (struct procfs_group *)node;
	err = err			   ?:
		      read_subtree(procfs) ?:
		      add_counters(g, out) ?:
					     stalls_store(&g->stalls, out);
	if (err)
		return reason_set(why, err, "%s: %m", target->name);
	out->mono_ns = node->walked_ns;
	out->cat[CAT_RUNDELAY].present = g->has_waits;
	out->cat[CAT_RUNDELAY].total_ns = g->rundelay_ns;
	out->cat[CAT_THROTTLE].present = g->has_throttle;
	out->cat[CAT_THROTTLE].total_ns = g->throttle_ns;
	return 0;
}

struct probe {
	struct threads *threads;
	bool listed;
};

static int probe_thread(pid_t tid, void *arg)
{
	struct probe *probe = arg;

	probe->listed = true;
	return thread_is_readable(probe->threads, short_text("%d", tid).s);
}

static bool sees_anything(struct procfs *procfs, const struct target *target)
{
	enum hier hier = host_controller(target->host, HIER_CPU);
	struct probe probe = { &procfs->threads };
	int ret = target_walk_threads(target, probe_thread, &probe);
	uint64_t ns;

	if (ret > 0 || (!ret && !probe.listed && procfs->has_schedstat))
		return true;
	return target->dir[hier] &&
	       !file_read(path_of("%s/cpu.stat", target->dir[hier]).s,
			  &procfs->text) &&
	       !cpu_stat_parse_throttled(procfs->text.data, &ns);
}

static void warn_of_no_psi(const struct target *target)
{
	static bool warned;

	if (!warned)
		msg_warn(
			"%s has no readable cpu.pressure, so the waits of short-lived threads are missed; boot with psi=1",
			target->name);
	warned = true;
}

static int procfs_add(struct source *src, const struct target *target,
		      void **handle, struct reason *why)
{
	const char *v2 = target->dir[HIER_V2];
	uint64_t ns;

	*handle = (void *)target;
	if (target->depth ||
	    (v2 && read_pressure(src->priv, v2, "cpu", "some", &ns)))
		return 0;
	if (!sees_anything(src->priv, target))
		return reason_set(
			why, -EOPNOTSUPP,
			"%s: neither its cpu.pressure nor its threads' schedstat can be read; boot with psi=1 and cgroup v2, or run as root",
			target->name);
	if (v2)
		warn_of_no_psi(target);
	return 0;
}

static void procfs_remove(struct source *src, void *handle)
{
}

static void release_group(void *group)
{
	stalls_free(&((struct procfs_group *)group)->stalls);
	subtree_release(group);
}

static int procfs_open(struct source *src, struct reason *why)
{
	struct procfs *procfs = calloc(1, sizeof(*procfs));
	struct stat ns;

	if (!procfs)
		return no_memory(why);
	procfs->trees = (struct subtrees){ sizeof(struct procfs_group),
					   { .release = release_group } };
	procfs->has_schedstat = thread_is_readable(&procfs->threads, "self");
	procfs->in_pid_namespace =
		!stat(sysroot_path("/proc/self/ns/pid").s, &ns) &&
		ns.st_ino != FIRST_PID_NAMESPACE;
	if (!src->probe->dir[HIER_V2] ||
	    !pressure_read(&(struct pressure){}, src->probe->dir[HIER_V2], 0,
			   0))
		src->absent[CAT_MEMSTALL] = src->absent[CAT_IOWAIT] =
			"procfs needs cgroup v2's pressure files for it; boot with psi=1, or use the bpf source, as root";
	src->priv = procfs;
	return procfs_refresh(src);
}

static void procfs_close(struct source *src)
{
	struct procfs *procfs = src->priv;

	subtrees_free(&procfs->trees);
	threads_free(&procfs->threads);
	quotas_free(&procfs->quotas);
	buffer_free(&procfs->text);
	free(procfs);
}

static struct source_ops procfs_source = {
	.name = "procfs",
	.priority = 10,
	.note = "coarser: totals of rundelay, throttle, memstall and iowait only, from schedstat, PSI and the cgroup's counters",
	.categories = 1U << CAT_RUNDELAY | 1U << CAT_THROTTLE |
		      1U << CAT_MEMSTALL | 1U << CAT_IOWAIT,
	.lacks =
		"procfs does not count it by cgroup; use the bpf source, as root, or the patched kernel",
	.lacks_culprits =
		"procfs cannot tell who took the time; use the bpf source, as root, or the patched kernel",
	.open = procfs_open,
	.close = procfs_close,
	.add = procfs_add,
	.remove = procfs_remove,
	.refresh = procfs_refresh,
	.read = procfs_read,
};
SOURCE(procfs_source)
