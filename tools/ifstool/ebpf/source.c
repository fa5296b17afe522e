// SPDX-License-Identifier: GPL-2.0-only
/*
 * The source for stock kernels. The programs in progs/ follow one
 * hierarchy, so a hybrid host gets a second set if some cgroup is only in v1.
 */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "ebpf/tree.h"

/* Triggers that are due together share one drain. */
#define DRAIN_REUSE_NS (5 * NSEC_PER_MSEC)

#define BLAMED_CATS                                                   \
	(1U << CAT_RUNDELAY | 1U << CAT_HARDIRQ | 1U << CAT_SOFTIRQ | \
	 1U << CAT_MUTEX | 1U << CAT_RWSEM | 1U << CAT_MEMSTALL |     \
	 1U << CAT_IOWAIT)

struct bpf_trees {
	struct bpf_tree *on[HIER_CPU + 1];
};

/* Returns HIER_V2 or HIER_CPU. */
static int choose_hierarchy(const struct target *target, struct reason *why)
{
	enum hier hier = target->dir[HIER_V2] ? HIER_V2 : HIER_CPU;
	struct statfs fs;

	if (!target->dir[hier])
		return reason_set(
			why, -EOPNOTSUPP,
			"%s is in neither cgroup v2 nor the cpu hierarchy, which are those that BPF follows; try --source procfs",
			target->name);
	if (statfs(target->dir[hier], &fs))
		return reason_set(why, -ENODEV, "%s: %s", target->dir[hier],
				  strerror(errno));
	if (fs.f_type != CGROUP2_SUPER_MAGIC && fs.f_type != CGROUP_SUPER_MAGIC)
		return reason_set(
			why, -EOPNOTSUPP,
			"%s is not a cgroup of the running kernel, so BPF cannot watch it",
			target->dir[hier]);
	return hier;
}

static int open_tree(struct source *src, const struct host *host,
		     enum hier hier, struct reason *why)
{
	struct bpf_trees *trees = src->priv;
	struct bpf_tree **other = &trees->on[hier == HIER_V2];

	if (trees->on[hier])
		return 0;
	if (*other && !(*other)->nr_groups) {
		bpf_tree_close(*other);
		*other = NULL;
	}
	return bpf_tree_open(&trees->on[hier], host, hier, src, why);
}

static int bpf_open(struct source *src, struct reason *why)
{
	int hier = choose_hierarchy(src->probe, why);
	int err;

	if (hier < 0)
		return hier;
	src->priv = calloc(1, sizeof(struct bpf_trees));
	if (!src->priv)
		return no_memory(why);
	err = open_tree(src, src->probe->host, hier, why);
	if (err)
		free(src->priv);
	return err;
}

static void bpf_close(struct source *src)
{
	struct bpf_trees *trees = src->priv;

	for (size_t i = 0; i < ARRAY_SIZE(trees->on); i++)
		bpf_tree_close(trees->on[i]);
	free(trees);
}

static int bpf_add(struct source *src, const struct target *target,
		   void **handle, struct reason *why)
{
	int hier = choose_hierarchy(target, why);
	int err = hier < 0 ? hier : open_tree(src, target->host, hier, why);
	struct bpf_trees *trees = src->priv;
	struct bpf_group *group;

	if (err)
		return err;
	err = bpf_tree_add(trees->on[hier], target, &group);
	if (err == -ENOSPC)
		return reason_set(
			why, err,
			"%s: BPF follows at most %d cgroups one by one; select fewer",
			target->name, MAX_GROUPS);
	if (err)
		return reason_set(why, err, "cannot watch %s: %m",
				  target->name);
	*handle = group;
	return 0;
}

static void bpf_remove(struct source *src, void *handle)
{
	bpf_tree_remove(handle);
}

static int bpf_refresh(struct source *src)
{
	struct bpf_trees *trees = src->priv;
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(trees->on); i++)
		if (trees->on[i])
			err = bpf_tree_refresh(trees->on[i]);
	return err;
}

static bool is_gone(const struct bpf_group *group)
{
	int fd = target_open_dir(group->target, group->tree->hier);

	if (fd >= 0)
		close(fd);
	return fd == -ENODEV;
}

static int read_category(const struct bpf_group *group, int cat,
			 struct snapshot *out)
{
	const struct bpf_sum *sum = &group->cat[cat];
	const struct bpf_tree *tree = group->tree;
	struct cat_stat *stat = &out->cat[cat];

	stat->present = true;
	stat->has_events = true;
	stat->has_self = true;
	stat->total_ns = sum->total_ns;
	stat->self_ns = sum->self_ns;
	stat->events = sum->events;
	if (hist_copy(&stat->hist, &sum->hist))
		return -ENOMEM;
	if (!tree->blame || !(BLAMED_CATS & 1U << cat))
		return 0;
	if (!blame_make(stat))
		return -ENOMEM;
	stat->blame->quantum_ns = BLAME_QUANTUM_NS;
	return blame_table_read(&group->blame[cat], cat, out);
}

static int bpf_read(struct source *src, void *handle, struct snapshot *out,
		    struct reason *why)
{
	const struct bpf_group *group = handle;
	const struct tracer_losses *losses = &group->tree->losses;
	int err = 0;

	out->mono_ns = group->tree->drained_ns;
	for (int cat = 0; !err && cat < TRACER_CATS; cat++)
		if (!src->absent[cat])
			err = read_category(group, cat, out);
	if (!err)
		err = snapshot_add_counter(out, EXTRA_LOST, "bpf_missed_runs",
					   losses->missed_runs);
	if (!err)
		err = snapshot_add_counter(out, EXTRA_LOST, "bpf_tasks_full",
					   losses->task_table_full);
	array_for_each(d, group->details.item, group->details.len)
		err = err   ?:
			      snapshot_add_counter(out, d->group, d->name,
						   d->ns);
	return reason_if(why, err, "%s: %m", group->target->name);
}

static int bpf_own_culprits(void *handle, struct snapshot *own)
{
	const struct bpf_group *group = handle;
	int err = 0;

	for_each_culprit(c, &group->fresh)
		err = err ?: culprits_append(&own->culprits, c);
	return err;
}

static void bpf_forget(struct source *src, void *handle)
{
	bpf_tree_forget(handle);
}

static int bpf_trigger(struct source *src, void *handle,
		       const struct trigger_spec *spec, struct pollfd *poll,
		       struct reason *why)
{
	const char *absent = src->absent[spec->cat];
	struct bpf_group *group = handle;
	int err;

	if (absent)
		return reason_set(why, -EOPNOTSUPP, "no trigger on %s: %s",
				  category_name(spec->cat), absent);
	err = bpf_tree_drain(group->tree);
	if (!err)
		err = bpf_trigger_add(&group->triggers, spec,
				      group->cat[spec->cat].total_ns);
	if (err)
		return reason_set(why, err, "cannot set a trigger on %s: %m",
				  group->target->name);
	if (!spec->window_ns)
		tracer_note_longest(group->tree->tracer, spec->cat,
				    spec->min_ns);
	*poll = (struct pollfd){ .fd = group->triggers->timer_fd,
				 .events = POLLIN };
	return 0;
}

static int bpf_trigger_ack(struct source *src, void *handle,
			   const struct pollfd *poll)
{
	struct bpf_group *group = handle;
	struct bpf_trigger *trigger = group->triggers;
	uint64_t now_ns = clock_mono_ns(), expirations;

	while (trigger && trigger->timer_fd != poll->fd)
		trigger = trigger->next;
	if (!trigger || read(poll->fd, &expirations, sizeof(expirations)) < 0)
		return 0;
	if (now_ns - group->tree->drained_ns >= DRAIN_REUSE_NS &&
	    bpf_tree_drain(group->tree))
		return -ENOMEM;
	if (bpf_trigger_look(trigger, now_ns,
			     group->cat[trigger->spec.cat].total_ns))
		return 1;
	return is_gone(group) ? -ENODEV : 0;
}

static struct source_ops bpf_source = {
	.name = "bpf",
	.priority = 20,
	.categories = (1U << TRACER_CATS) - 1,
	.lacks = "BPF does not measure it; use the patched kernel",
	.has_threads = true,
	.open = bpf_open,
	.close = bpf_close,
	.add = bpf_add,
	.remove = bpf_remove,
	.refresh = bpf_refresh,
	.read = bpf_read,
	.own_culprits = bpf_own_culprits,
	.forget = bpf_forget,
	.trigger = bpf_trigger,
	.trigger_ack = bpf_trigger_ack,
};
SOURCE(bpf_source)
