// SPDX-License-Identifier: GPL-2.0-only
/*
 * The source that needs no privilege, from what any kernel already counts.
 *
 * Time spent waiting for a CPU has two measures, and each can only fall short.
 * The sum of the threads' schedstat is task time, but misses what a thread
 * waited between the last reading and its exit. PSI misses no thread, but
 * counts once a moment in which several wait. The larger of the two is kept.
 *
 * Both include throttling. That is taken from cpu.stat and subtracted, so that
 * rundelay and throttle add up. cpu.stat counts the time for which each CPU's
 * queue was held: the wait of a second thread in that queue stays in rundelay.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/cpu_stat.h"
#include "source/source.h"
#include "source/target_private.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"

#define STAT_STARTTIME 22 /* the field of /proc/TID/stat */

/* A thread's or a cgroup's counter, read once a round however many cover it. */
struct counter {
	enum counter_kind {
		THREAD,
		QUOTA,
		QUOTA_WITH_ANCESTORS
	} kind;
	uint64_t id;
	uint64_t ns;
	uint64_t delta_ns; /* since the round before */
};

struct procfs {
	void *now, *before; /* tsearch() trees of struct counter */
	uint64_t round;
	uint64_t now_boot_ns, before_boot_ns; /* when those rounds began */
	bool has_schedstat;
	struct buffer buf;
};

/* The totals run from the first reading. */
struct group {
	struct procfs *procfs;
	const struct target *target;
	uint64_t round; /* of the last reading; 0 before the first */
	bool has_psi, has_irq_psi, has_throttle;
	uint64_t psi_start_ns;
	uint64_t threads_ns, throttle_ns, rundelay_ns;
	unsigned int listed, readable; /* threads, in this reading */
};

static int compare_counters(const void *left, const void *right)
{
	const struct counter *a = left, *b = right;

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

static const struct counter *find(void *const *tree, const struct counter *key)
{
	struct counter **slot = tfind(key, tree, compare_counters);

	return slot ? *slot : NULL;
}

static bool born_since(struct procfs *procfs, uint64_t tid, uint64_t boot_ns)
{
	uint64_t tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK), ticks;
	const char *field;

	if (file_read(sysroot_path("/proc/%" PRIu64 "/stat", tid).s,
		      &procfs->buf))
		return false;
	/* Field 2, the name, ends at the last parenthesis. */
	field = strrchr(procfs->buf.data, ')');
	for (int i = 2; field && i < STAT_STARTTIME; i++) {
		field = strchr(field, ' ');
		if (field)
			field++;
	}
	return field && !parse_u64_prefix(&field, &ticks) &&
	       ticks >= boot_ns / tick_ns;
}

/* A thread that moved in from elsewhere brings waits that are not ours. */
static int remember(struct procfs *procfs, struct counter *fresh)
{
	const struct counter *old = find(&procfs->before, fresh);
	struct counter *copy = malloc(sizeof(*copy));

	if (old && old->ns <= fresh->ns)
		fresh->delta_ns = fresh->ns - old->ns;
	else if (fresh->kind != THREAD ||
		 (procfs->before_boot_ns &&
		  born_since(procfs, fresh->id, procfs->before_boot_ns)))
		fresh->delta_ns = fresh->ns;
	if (copy)
		*copy = *fresh;
	if (copy && tsearch(copy, &procfs->now, compare_counters))
		return 0;
	free(copy);
	return -ENOMEM;
}

static int read_counter(struct procfs *procfs, struct counter *counter,
			const char *path)
{
	const struct counter *known = find(&procfs->now, counter);
	int ret;

	if (known) {
		*counter = *known;
		return 0;
	}
	ret = file_read(path, &procfs->buf);
	if (!ret && counter->kind == THREAD)
		ret = cpu_stat_parse_schedstat(procfs->buf.data, &counter->ns);
	else if (!ret)
		ret = cpu_stat_parse_throttled(procfs->buf.data, &counter->ns);
	return ret ? ret : remember(procfs, counter);
}

static int add_thread(pid_t tid, void *arg)
{
	struct counter counter = { .kind = THREAD, .id = tid };
	struct group *group = arg;
	int ret = read_counter(group->procfs, &counter,
			       sysroot_path("/proc/%d/schedstat", tid).s);

	group->listed++;
	if (ret)
		return ret == -ENOMEM ? ret : 0;
	group->readable++;
	if (group->round)
		group->threads_ns += counter.delta_ns;
	return 0;
}

static int add_quota(struct group *group, enum counter_kind kind,
		     const char *dir, uint64_t id)
{
	struct counter counter = { .kind = kind, .id = id };
	char path[PATH_MAX];
	int ret;

	if (!target_path(path, "%s/cpu.stat%s", dir,
			 kind == QUOTA ? "" : ".local"))
		return -ENOENT;
	ret = read_counter(group->procfs, &counter, path);
	if (!ret && group->round)
		group->throttle_ns += counter.delta_ns;
	return ret;
}

/* Without the cpu controller here, nothing below has a quota either. */
static int add_descendant(const struct target_entry *entry, void *group)
{
	int ret = add_quota(group, QUOTA, entry->dir, entry->id);

	return ret && ret != -ENOMEM ? TARGET_WALK_PRUNE : ret;
}

/* cpu.stat.local, since Linux 6.6, covers the ancestors' quotas as well. */
static int read_throttle(struct group *group)
{
	const struct target *target = group->target;
	enum hier hier = host_controller(target->host, HIER_CPU);
	const char *dir = target->dir[hier];
	int ret = -ENOENT;

	if (dir)
		ret = add_quota(group, QUOTA_WITH_ANCESTORS, dir,
				target->id[hier]);
	if (dir && ret == -ENOENT)
		ret = add_quota(group, QUOTA, dir, target->id[hier]);
	group->has_throttle = !ret;
	if (!ret)
		ret = target_walk(target, hier, TARGET_ANY_DEPTH,
				  add_descendant, group);
	return ret == -ENOMEM ? ret : 0;
}

static bool read_pressure(struct group *group, const char *resource,
			  const char *line, uint64_t *ns)
{
	const char *dir = group->target->dir[HIER_V2];
	struct buffer *buf = &group->procfs->buf;
	char path[PATH_MAX];

	return dir && target_path(path, "%s/%s.pressure", dir, resource) &&
	       !file_read(path, buf) &&
	       !cpu_stat_parse_pressure(buf->data, line, ns);
}

/* The IRQ figure is hardirq and softirq together, so it is neither's row. */
static int add_pressure(struct group *group, struct snapshot *out,
			uint64_t *wait_ns)
{
	uint64_t ns;
	int ret = 0;

	if (group->has_psi && read_pressure(group, "cpu", "some", &ns)) {
		if (!group->round)
			group->psi_start_ns = ns;
		*wait_ns = sub_or_zero(ns, group->psi_start_ns);
		ret = snapshot_add_counter(out, "psi", "cpu_some_ns", ns);
	}
	if (!ret && group->has_irq_psi &&
	    read_pressure(group, "irq", "full", &ns))
		ret = snapshot_add_counter(out, "psi", "irq_full_ns", ns);
	return ret;
}

static int procfs_refresh(struct source *src)
{
	struct procfs *procfs = src->priv;

	tdestroy(procfs->before, free);
	procfs->before = procfs->now;
	procfs->before_boot_ns = procfs->now_boot_ns;
	procfs->now = NULL;
	procfs->now_boot_ns = clock_ns(CLOCK_BOOTTIME);
	procfs->round++;
	return 0;
}

static bool sees_waits(const struct group *group)
{
	return group->has_psi || group->readable ||
	       (!group->listed && group->procfs->has_schedstat);
}

static int read_group(struct group *group, struct snapshot *out)
{
	uint64_t wait_ns = 0;
	int ret;

	group->listed = 0;
	group->readable = 0;
	ret = target_walk_threads(group->target, add_thread, group);
	if (ret == -ENODEV || ret == -ENOMEM)
		return ret;
	if (ret) /* the list cannot be read: that is not an empty cgroup */
		group->listed++;
	ret = read_throttle(group) ?: add_pressure(group, out, &wait_ns);
	wait_ns = max_u64(wait_ns, group->threads_ns);
	/* The two counters move at different moments; a total must not fall. */
	group->rundelay_ns = max_u64(group->rundelay_ns,
				     sub_or_zero(wait_ns, group->throttle_ns));
	return ret;
}

static int procfs_read(struct source *src, void *handle, struct snapshot *out,
		       struct reason *why)
{
	struct group *group = handle;
	int ret;

	if (group->round == group->procfs->round)
		procfs_refresh(src);
	ret = read_group(group, out);
	group->round = group->procfs->round;
	if (ret)
		return reason_set(why, ret, "%s: %s", group->target->name,
				  strerror(-ret));
	out->cat[CAT_RUNDELAY].present = sees_waits(group);
	out->cat[CAT_RUNDELAY].total_ns = group->rundelay_ns;
	out->cat[CAT_THROTTLE].present = group->has_throttle;
	out->cat[CAT_THROTTLE].total_ns = group->throttle_ns;
	return 0;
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
	struct group probe = { .procfs = src->priv, .target = target };
	struct group *group;
	uint64_t ns;

	/* Tried once: with psi=0 the files exist, and every read fails. */
	probe.has_psi = read_pressure(&probe, "cpu", "some", &ns);
	probe.has_irq_psi = read_pressure(&probe, "irq", "full", &ns);
	if (!probe.has_psi && target_walk_threads(target, add_thread, &probe))
		probe.listed++;
	if (!sees_waits(&probe))
		read_throttle(&probe);
	if (!sees_waits(&probe) && !probe.has_throttle)
		return reason_set(
			why, -EOPNOTSUPP,
			"%s: neither its cpu.pressure nor its threads' schedstat can be read; boot with psi=1 and cgroup v2, or run as root",
			target->name);
	if (!probe.has_psi && target->dir[HIER_V2])
		warn_of_no_psi(target);
	group = malloc(sizeof(*group));
	if (!group)
		return reason_set(why, -ENOMEM, "%s", strerror(ENOMEM));
	*group = probe;
	*handle = group;
	return 0;
}

static void procfs_remove(struct source *src, void *handle)
{
	free(handle);
}

static int procfs_open(struct source *src, struct reason *why)
{
	struct procfs *procfs = calloc(1, sizeof(*procfs));
	uint64_t ns;

	if (!procfs)
		return reason_set(why, -ENOMEM, "%s", strerror(ENOMEM));
	procfs->round = 1;
	procfs->has_schedstat =
		!file_read(sysroot_path("/proc/self/schedstat").s,
			   &procfs->buf) &&
		!cpu_stat_parse_schedstat(procfs->buf.data, &ns);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (cat != CAT_RUNDELAY && cat != CAT_THROTTLE)
			src->absent[cat] =
				"procfs does not count it by cgroup; use the bpf source, as root, or the patched kernel";
	src->no_culprits =
		"procfs cannot tell who took the time; use the bpf source, as root, or the patched kernel";
	src->priv = procfs;
	return 0;
}

static void procfs_close(struct source *src)
{
	struct procfs *procfs = src->priv;

	tdestroy(procfs->before, free);
	tdestroy(procfs->now, free);
	buffer_free(&procfs->buf);
	free(procfs);
}

static struct source_ops procfs_source = {
	.name = "procfs",
	.priority = 10,
	.note = "coarser: totals of rundelay and throttle only, from schedstat, PSI and cpu.stat",
	.open = procfs_open,
	.close = procfs_close,
	.add = procfs_add,
	.remove = procfs_remove,
	.refresh = procfs_refresh,
	.read = procfs_read,
};
SOURCE(procfs_source)
