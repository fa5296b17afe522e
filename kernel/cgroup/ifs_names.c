// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names of culprits
 *
 * A key is turned into a name when it enters a table, a moment after its event.
 * A cgroup that filled memory or dirtied files does harm for longer than it
 * exists, so the last few of those keep their names.
 */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdesc.h>
#include <linux/kdev_t.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "ifs_blame.h"
#include "ifs_watch.h"

#define IFS_NR_DEPARTED 256

/* @heir is the id of its parent, or of the nearest ancestor that is left. */
struct ifs_departed {
	u64 id;
	u64 heir;
	char *path;
};

/* Under ifs_blame_mutex. */
static struct ifs_departed ifs_departed[IFS_NR_DEPARTED];
static unsigned int ifs_departures;

static const char *const ifs_vector_names[IFS_NR_VECTORS] = {
	[IFS_VECTOR_TIMER] = "local_timer",
	[IFS_VECTOR_CALL] = "call_function",
	[IFS_VECTOR_WORK] = "irq_work",
	[IFS_VECTOR_OTHER] = "other",
};

/*
 * v2 cgroups by id. Unlike kernfs, this still finds those just removed. One
 * that a key can name leaves under ifs_blame_mutex, before it is freed. So a
 * holder of the mutex needs no reference to what it finds here.
 */
static DEFINE_XARRAY(ifs_cgroups);

/* Scratch space for one name; under ifs_blame_mutex. */
static char ifs_name_buf[PATH_MAX];

static struct cgroup *ifs_find_living(u64 id)
{
	if (id == cgroup_id(&cgrp_dfl_root.cgrp))
		return &cgrp_dfl_root.cgrp;
	return xa_load(&ifs_cgroups, id);
}

static struct ifs_departed *ifs_find_departed(u64 id)
{
	struct ifs_departed *gone;

	for (gone = ifs_departed; gone < ifs_departed + IFS_NR_DEPARTED;
	     gone++) {
		if (gone->id == id && gone->path)
			return gone;
	}
	return NULL;
}

/* The cgroup @id; for one that is remembered, its heir; else NULL. */
struct cgroup *ifs_find_cgroup(u64 id)
{
	struct cgroup *cgrp = ifs_find_living(id);
	struct ifs_departed *gone = cgrp ? NULL : ifs_find_departed(id);

	return gone ? ifs_find_living(gone->heir) : cgrp;
}

/*
 * cgroup_path() takes the square of the depth, with interrupts off. A path that
 * is too long is still good as far as it goes.
 */
const char *ifs_cgroup_path(struct cgroup *cgrp)
{
	char *pos = ifs_name_buf, *end = pos + sizeof(ifs_name_buf);
	int level;

	for (level = 1; level <= cgrp->level && end - pos > 1; level++) {
		*pos++ = '/';
		cgroup_name(cgrp->ancestors[level], pos, end - pos);
		pos += strlen(pos);
	}
	return cgrp->level ? ifs_name_buf : "/";
}

/* The handlers' names, as in /proc/interrupts. */
static const char *ifs_irq_name(u64 irq)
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

static const char *ifs_cgroup_name(u64 id)
{
	struct cgroup *cgrp = ifs_find_living(id);

	return cgrp ? ifs_cgroup_path(cgrp) : ifs_find_departed(id)->path;
}

static const char *ifs_vector_name(u64 id)
{
	return ifs_vector_names[id];
}

static const char *ifs_softirq_name(u64 id)
{
	return softirq_to_name[id];
}

/* The cgroup may be of either version. Once it is gone, only the file is named. */
static __maybe_unused const char *
ifs_limit_path(u64 id, struct cgroup_subsys *ss, const char *file)
{
	struct cgroup_subsys_state *css;

	guard(rcu)();
	css = css_from_id(FIELD_GET(IFS_LIMIT_CSS, id), ss);
	if (!css || ifs_limit_id(id & IFS_LIMIT_WHICH, css) != id ||
	    !css_tryget_online(css))
		return file;

	if (css->parent)
		ifs_cgroup_path(css->cgroup);
	else
		*ifs_name_buf = '\0';
	css_put(css);
	strlcat(ifs_name_buf, "/", sizeof(ifs_name_buf));
	if (strlcat(ifs_name_buf, file, sizeof(ifs_name_buf)) >=
	    sizeof(ifs_name_buf))
		return file;
	return ifs_name_buf;
}

bool ifs_limit_on_v1(u64 id)
{
	switch (id & IFS_LIMIT_WHICH) {
#ifdef CONFIG_MEMCG
	case IFS_LIMIT_MEMORY_MAX:
		return !cgroup_subsys_on_dfl(memory_cgrp_subsys);
#endif
#ifdef CONFIG_BLK_CGROUP
	case IFS_LIMIT_IO_MAX:
		return !cgroup_subsys_on_dfl(io_cgrp_subsys);
#endif
	default:
		return false;
	}
}

static const char *ifs_limit_name(u64 id)
{
	switch (id & IFS_LIMIT_WHICH) {
	case IFS_BUDGET_DEADLINE:
		return "sched_runtime";
	case IFS_BUDGET_REALTIME:
		return "sched_rt_runtime_us";
	case IFS_LIMIT_FRAGMENTATION:
		return "fragmentation";
#ifdef CONFIG_MEMCG
	case IFS_LIMIT_MEMORY_MAX:
		return ifs_limit_path(id, &memory_cgrp_subsys,
				      ifs_limit_on_v1(id) ?
					      "memory.limit_in_bytes" :
					      "memory.max");
	case IFS_LIMIT_MEMORY_HIGH:
		return ifs_limit_path(id, &memory_cgrp_subsys, "memory.high");
	case IFS_LIMIT_SWAP_HIGH:
		return ifs_limit_path(id, &memory_cgrp_subsys,
				      "memory.swap.high");
#endif
#ifdef CONFIG_BLK_CGROUP
	case IFS_LIMIT_IO_MAX:
		return ifs_limit_path(id, &io_cgrp_subsys,
				      ifs_limit_on_v1(id) ? "blkio.throttle" :
							    "io.max");
#endif
	default:
		return "node_memory";
	}
}

static const char *ifs_device_name(u64 id)
{
	return format_dev_t(ifs_name_buf, id);
}

/* A kind that has only one member has no @member_name. */
static const struct {
	const char *name;
	const char *(*member_name)(u64 id);
} ifs_kinds[] = {
	[IFS_KIND_CGROUP] = { "cgroup", ifs_cgroup_name },
	[IFS_KIND_SELF] = { "self" },
	[IFS_KIND_KTHREAD] = { "kthread" },
	[IFS_KIND_IDLE] = { "idle" },
	[IFS_KIND_IRQ] = { "irq", ifs_irq_name },
	[IFS_KIND_VECTOR] = { "vector", ifs_vector_name },
	[IFS_KIND_SOFTIRQ] = { "softirq", ifs_softirq_name },
	[IFS_KIND_LIMIT] = { "limit", ifs_limit_name },
	[IFS_KIND_DEVICE] = { "device", ifs_device_name },
};

static_assert(ARRAY_SIZE(ifs_kinds) == IFS_NR_KINDS);

const char *ifs_kind_name(u64 key)
{
	return ifs_kinds[ifs_key_kind(key)].name;
}

/* Returns NULL for a kind that has only one member, or if memory is short. */
char *ifs_copy_name(u64 key)
{
	const char *(*name)(u64 id) = ifs_kinds[ifs_key_kind(key)].member_name;

	if (!name)
		return NULL;
	return kstrdup(name(ifs_key_id(key)), GFP_KERNEL | __GFP_NOWARN);
}

int ifs_names_add(struct cgroup *cgrp)
{
	return xa_insert(&ifs_cgroups, cgroup_id(cgrp), cgrp, GFP_KERNEL);
}

void ifs_names_remove(struct cgroup *cgrp)
{
	xa_erase(&ifs_cgroups, cgroup_id(cgrp));
}

/* For a cgroup that is about to be freed. */
void ifs_names_remember(struct ifs_watch *watch)
{
	u64 id = cgroup_id(watch->cgrp), heir = cgroup_id(watch->parent->cgrp);
	struct ifs_departed *gone;

	for (gone = ifs_departed; gone < ifs_departed + IFS_NR_DEPARTED;
	     gone++) {
		if (gone->heir == id)
			gone->heir = heir;
	}
	if (!test_bit(IFS_WATCH_REMEMBERED, &watch->flags))
		return;

	gone = &ifs_departed[ifs_departures++ % IFS_NR_DEPARTED];
	kfree(gone->path);
	*gone = (struct ifs_departed){ id, heir,
				       kstrdup(ifs_cgroup_path(watch->cgrp),
					       GFP_KERNEL | __GFP_NOWARN) };
}
