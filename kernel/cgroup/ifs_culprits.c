// SPDX-License-Identifier: GPL-2.0-only
/*
 * interference.culprits: who took the time from a cgroup
 *
 * Samples from ifs_blame.c are ranked for the victim and for each armed
 * ancestor. A culprit's name is copied when it enters a table, and so outlives
 * it. Everything here is under ifs_watch_mutex.
 */
#include <linux/capability.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdesc.h>
#include <linux/seq_buf.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/xarray.h>

#include "cgroup-internal.h"
#include "ifs_blame.h"
#include "ifs_rank.h"
#include "ifs_watch.h"

#define IFS_RANK_HALF_LIFE (10 * HZ)

/**
 * struct ifs_table - the culprits of one class
 * @rank: the ranking
 * @samples: how many samples, as against whole events, went into it
 * @total_ns: the category's time while armed, up to the last look
 * @seen_ns: the category's whole total at that look
 */
struct ifs_table {
	struct ifs_rank rank;
	u64 samples;
	u64 total_ns;
	u64 seen_ns;
};

/**
 * struct ifs_culprits - the tables of one cgroup
 * @on: armed until further notice
 * @holds: open files that keep it armed
 * @aged: when the ranks were last halved, in jiffies
 * @table: by class
 */
struct ifs_culprits {
	bool on;
	unsigned int holds;
	unsigned long aged;
	struct ifs_table table[IFS_NR_CLASSES];
};

static const enum ifs_category ifs_class_category[IFS_NR_CLASSES] = {
	[IFS_CLASS_RUNDELAY] = IFS_RUNDELAY, [IFS_CLASS_HARDIRQ] = IFS_HARDIRQ,
	[IFS_CLASS_SOFTIRQ] = IFS_SOFTIRQ,   [IFS_CLASS_MUTEX] = IFS_MUTEX,
	[IFS_CLASS_RWSEM] = IFS_RWSEM,
};

static const char *const ifs_kind_names[IFS_NR_KINDS] = {
	[IFS_KIND_CGROUP] = "cgroup",	[IFS_KIND_SELF] = "self",
	[IFS_KIND_KTHREAD] = "kthread", [IFS_KIND_IDLE] = "idle",
	[IFS_KIND_IRQ] = "irq",		[IFS_KIND_VECTOR] = "vector",
	[IFS_KIND_SOFTIRQ] = "softirq",
};

static const char *const ifs_vector_names[IFS_NR_VECTORS] = {
	[IFS_VECTOR_TIMER] = "local_timer",
	[IFS_VECTOR_CALL] = "call_function",
	[IFS_VECTOR_WORK] = "irq_work",
	[IFS_VECTOR_OTHER] = "other",
};

/* v2 cgroups by id. Unlike kernfs, this still finds those just removed. */
static DEFINE_XARRAY(ifs_cgroups);

/* Scratch space for one name. */
static char ifs_name_buf[PATH_MAX];

static struct cgroup *ifs_find_cgroup(u64 id)
{
	if (id == cgroup_id(&cgrp_dfl_root.cgrp))
		return &cgrp_dfl_root.cgrp;
	return xa_load(&ifs_cgroups, id);
}

static const char *ifs_cgroup_path(struct cgroup *cgrp)
{
	/* A path that is too long is still good as far as it goes. */
	ifs_name_buf[0] = '\0';
	cgroup_path(cgrp, ifs_name_buf, sizeof(ifs_name_buf));
	return ifs_name_buf;
}

/* The handlers' names, as in /proc/interrupts. */
static const char *ifs_irq_name(unsigned int irq)
{
	struct irqaction *action;
	struct irq_desc *desc;
	struct seq_buf buf;

	seq_buf_init(&buf, ifs_name_buf, sizeof(ifs_name_buf));

	guard(rcu)();
	desc = irq_to_desc(irq);
	if (desc) {
		guard(raw_spinlock_irq)(&desc->lock);
		for (action = desc->action; action; action = action->next)
			seq_buf_printf(&buf, "%s%s", action->name ?: "",
				       action->next ? "," : "");
	}
	return seq_buf_str(&buf);
}

/* Returns NULL for a kind that has only one member, or if memory is short. */
static char *ifs_copy_name(u64 key)
{
	u64 id = ifs_key_id(key);
	const char *name;

	switch (ifs_key_kind(key)) {
	case IFS_KIND_CGROUP:
		name = ifs_cgroup_path(ifs_find_cgroup(id));
		break;
	case IFS_KIND_IRQ:
		name = ifs_irq_name(id);
		break;
	case IFS_KIND_VECTOR:
		name = ifs_vector_names[id];
		break;
	case IFS_KIND_SOFTIRQ:
		name = softirq_to_name[id];
		break;
	default:
		return NULL;
	}
	return kstrdup(name, GFP_KERNEL | __GFP_NOWARN);
}

static void ifs_culprits_age(struct ifs_culprits *culprits)
{
	unsigned long halvings =
		(jiffies - culprits->aged) / IFS_RANK_HALF_LIFE;
	unsigned int cls;

	if (!halvings)
		return;

	culprits->aged += halvings * IFS_RANK_HALF_LIFE;
	for (cls = 0; cls < IFS_NR_CLASSES; cls++)
		ifs_rank_age(&culprits->table[cls].rank, halvings);
}

static void ifs_table_add(struct ifs_table *table, u64 key,
			  const struct ifs_sample *sample)
{
	struct ifs_entry *entry = ifs_rank_find(&table->rank, key);

	if (!entry->ns) {
		kfree(entry->name);
		entry->name = ifs_copy_name(key);
	}
	ifs_entry_add(entry, sample->ns);
	entry->samples += !sample->exact;
	table->samples += !sample->exact;
}

void ifs_culprits_add(const struct ifs_sample *sample)
{
	struct cgroup *culprit = NULL;
	struct ifs_group *group;
	u64 key = sample->key;

	if (ifs_key_kind(key) == IFS_KIND_CGROUP) {
		culprit = ifs_find_cgroup(ifs_key_id(key));
		if (!culprit)
			return;
	}

	for (group = sample->victim; group; group = group->parent) {
		struct ifs_watch *watch = group->watch;

		if (!watch->armed)
			continue;
		if (culprit && cgroup_is_descendant(culprit, watch->cgrp))
			key = ifs_key(IFS_KIND_SELF, 0);
		ifs_culprits_age(watch->culprits);
		ifs_table_add(&watch->culprits->table[sample->cls], key,
			      sample);
	}
}

/* Samples come first, so that the totals cover every event behind them. */
static void ifs_culprits_settle(struct ifs_watch *watch)
{
	u64 total[IFS_NR_CATEGORIES];
	unsigned int cls;

	ifs_blame_drain();
	ifs_group_read_totals(watch->cgrp->ifs, total);

	for (cls = 0; cls < IFS_NR_CLASSES; cls++) {
		struct ifs_table *table = &watch->culprits->table[cls];
		u64 ns = total[ifs_class_category[cls]];

		if (watch->armed)
			table->total_ns += ns - table->seen_ns;
		table->seen_ns = ns;
	}
}

/* Arms or disarms as @on and @holds now require. Only arming can fail. */
static int ifs_culprits_update(struct ifs_watch *watch)
{
	bool armed = watch->culprits->on || watch->culprits->holds;

	if (armed == watch->armed)
		return 0;
	if (armed && ifs_blame_get())
		return -ENOMEM;

	ifs_culprits_settle(watch);
	WRITE_ONCE(watch->armed, armed);
	ifs_watch_push_down(watch);
	if (!armed)
		ifs_blame_put();
	return 0;
}

int ifs_culprits_alloc(struct ifs_watch *watch)
{
	return xa_insert(&ifs_cgroups, cgroup_id(watch->cgrp), watch->cgrp,
			 GFP_KERNEL);
}

void ifs_culprits_offline(struct ifs_watch *watch)
{
	if (!watch->culprits)
		return;

	watch->culprits->on = false;
	ifs_culprits_update(watch);
}

void ifs_culprits_free(struct ifs_watch *watch)
{
	unsigned int cls, i;

	/* Samples may have this cgroup as their victim, or need its name. */
	ifs_blame_drain();
	xa_erase(&ifs_cgroups, cgroup_id(watch->cgrp));

	if (!watch->culprits)
		return;

	for (cls = 0; cls < IFS_NR_CLASSES; cls++) {
		for (i = 0; i < IFS_RANK_SIZE; i++)
			kfree(watch->culprits->table[cls].rank.entry[i].name);
	}
	kfree(watch->culprits);
}

/* @path as seen from the namespace at @root, or NULL if it lies outside. */
static const char *ifs_path_in_ns(const char *path, const char *root)
{
	size_t len = strlen(root);

	if (len == 1)
		return path;
	if (!path || strncmp(path, root, len))
		return NULL;
	if (!path[len])
		return "/";
	return path[len] == '/' ? path + len : NULL;
}

static void ifs_entry_show(struct seq_file *sf, const char *category,
			   const struct ifs_entry *entry, const char *ns_root)
{
	const char *kind = ifs_kind_names[ifs_key_kind(entry->key)];
	const char *name = entry->name;
	u64 id = ifs_key_id(entry->key);

	if (ifs_key_kind(entry->key) == IFS_KIND_CGROUP) {
		name = ifs_path_in_ns(name, ns_root);
		if (!name) {
			kind = "hidden";
			id = 0;
		}
	}

	seq_printf(sf,
		   "%s kind=%s entry=%llu id=%llu ns=%llu samples=%llu name=",
		   category, kind, entry->serial, id, entry->ns,
		   entry->samples);
	seq_escape_str(sf, name ?: kind,
		       ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
	seq_putc(sf, '\n');
}

static void ifs_table_show(struct seq_file *sf, struct ifs_watch *watch,
			   enum ifs_class cls, const char *ns_root)
{
	static const struct ifs_table never_armed;
	const char *category = ifs_category_names[ifs_class_category[cls]];
	const struct ifs_table *table =
		watch->culprits ? &watch->culprits->table[cls] : &never_armed;
	u64 blamed_ns = ifs_rank_sum(&table->rank);
	/* A wait that changes run queues is blamed in part before it ends. */
	u64 total_ns = max(table->total_ns, blamed_ns);
	unsigned int i;

	seq_printf(sf, "%s total_ns=%llu other_ns=%llu unknown_ns=%llu",
		   category, total_ns, table->rank.other_ns,
		   total_ns - blamed_ns);
	seq_printf(sf, " samples=%llu dropped=%lu quantum_ns=%lu\n",
		   table->samples, atomic_long_read(&watch->dropped[cls]),
		   IFS_QUANTUM_NS);

	for (i = 0; i < IFS_RANK_SIZE && table->rank.entry[i].serial; i++)
		ifs_entry_show(sf, category, &table->rank.entry[i], ns_root);
}

int ifs_culprits_show(struct seq_file *sf, void *v)
{
	struct kernfs_open_file *of = sf->private;
	struct ifs_watch *watch = of_css(of)->cgroup->ifs->watch;
	struct cgroup_file_ctx *ctx = of->priv;
	const char *ns_root;
	unsigned int cls;

	guard(mutex)(&ifs_watch_mutex);
	if (watch->armed)
		ifs_culprits_settle(watch);

	ns_root = ifs_cgroup_path(ctx->ns->root_cset->dfl_cgrp);
	seq_printf(sf, "version 1\narmed %d\n", watch->armed);
	for (cls = 0; cls < IFS_NR_CLASSES; cls++)
		ifs_table_show(sf, watch, cls, ns_root);
	return 0;
}

/* Even without names, this file tells when other tenants ran. */
int ifs_culprits_open(struct kernfs_open_file *of)
{
	return perfmon_capable() ? 0 : -EPERM;
}

ssize_t ifs_culprits_write(struct kernfs_open_file *of, char *buf,
			   size_t nbytes, loff_t off)
{
	struct ifs_watch *watch = of_css(of)->cgroup->ifs->watch;
	struct cgroup_file_ctx *ctx = of->priv;
	bool hold = sysfs_streq(buf, "hold");
	bool on = sysfs_streq(buf, "1");
	struct ifs_culprits *culprits;

	if (!hold && !on && !sysfs_streq(buf, "0"))
		return -EINVAL;

	guard(mutex)(&ifs_watch_mutex);
	if (!watch->culprits)
		watch->culprits =
			kzalloc(sizeof(*culprits), GFP_KERNEL_ACCOUNT);
	culprits = watch->culprits;
	if (!culprits)
		return -ENOMEM;

	if (!hold) {
		culprits->on = on;
	} else if (!ctx->ifs) {
		ctx->ifs = watch;
		culprits->holds++;
	}

	if (ifs_culprits_update(watch)) {
		/* It was not armed, so this write was all that asked for it. */
		ctx->ifs = NULL;
		culprits->holds = 0;
		culprits->on = false;
		return -ENOMEM;
	}
	return nbytes;
}

void ifs_culprits_release(struct kernfs_open_file *of)
{
	struct cgroup_file_ctx *ctx = of->priv;
	struct ifs_watch *watch = ctx->ifs;

	if (!watch)
		return;

	guard(mutex)(&ifs_watch_mutex);
	watch->culprits->holds--;
	ifs_culprits_update(watch);
}
