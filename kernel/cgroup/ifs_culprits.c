// SPDX-License-Identifier: GPL-2.0-only
/*
 * interference.culprits and interference.follow: who took the time from a cgroup
 *
 * Samples from ifs_blame.c are ranked for the victim and for each armed
 * ancestor. A culprit's name is copied when it enters a table, and so outlives
 * it.
 *
 * A tenant can spread its load over more cgroups than a table has entries. So
 * once a table is half full, a newcomer needs a fair part of the recent time of
 * its branch, which is the child of its common ancestor with the victim. Until
 * then its time goes to the nearest ancestor that has as much.
 *
 * The tables are under ifs_blame_mutex, which is for workers and for those with
 * CAP_PERFMON. rmdir and the closing of a file must not wait for it, so they
 * note what is wanted under ifs_watch_lock and leave the rest to a worker.
 */
#include <linux/capability.h>
#include <linux/sched/clock.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "cgroup-internal.h"
#include "ifs_blame.h"
#include "ifs_rank.h"
#include "ifs_watch.h"

#define IFS_RANK_HALF_LIFE (10 * HZ)
#define IFS_FAIR_PART 16
#define IFS_HEAT_BITS 8
/* Between a branch and a culprit, only so many levels can stand for it. */
#define IFS_BRANCH_LEVELS 6

/**
 * struct ifs_table - the culprits of one category
 * @rank: the ranking
 * @heat: the recent time of subtrees, by a hash of their ids; NULL until needed
 * @samples: how many samples, as against whole events, went into it
 * @dropped: how many found no room on the way
 * @total_ns: the category's time while armed, up to the last look
 * @seen_ns: the category's whole total at that look
 * @changed: ifs_epoch when any of it last changed
 */
struct ifs_table {
	struct ifs_rank rank;
	u64 *heat;
	u64 samples;
	u64 dropped;
	u64 total_ns;
	u64 seen_ns;
	u32 changed;
};

/**
 * struct ifs_culprits - the tables of one cgroup
 * @watch: that of the cgroup
 * @on: armed until further notice
 * @holds: open files that keep it armed
 * @released_node: entry in ifs_released
 * @aged: when the ranks were last halved, in jiffies
 * @table: by slot
 *
 * @on to @released_node are under ifs_watch_lock.
 */
struct ifs_culprits {
	struct ifs_watch *watch;
	bool on;
	unsigned int holds;
	struct list_head released_node;
	unsigned long aged;
	struct ifs_table table[IFS_NR_TABLES];
};

/*
 * Values of seq_file::poll_event: an open file shows everything; or follows, and
 * does so once; or else shows only what changed in that epoch or later.
 */
enum {
	IFS_SHOW_ALL,
	IFS_SHOW_ALL_ONCE,
	IFS_FIRST_EPOCH,
};

/* Each read of changes starts a new one; under ifs_blame_mutex. */
static u32 ifs_epoch = IFS_FIRST_EPOCH;

/* Those that may have to be disarmed; under ifs_watch_lock. */
static LIST_HEAD(ifs_released);

/* What a key shows beside its kind, where its bits under @mask are @value. */
static const struct {
	u64 mask;
	u64 value;
	const char *text;
} ifs_words[] = {
	{ IFS_VIA_MASK, IFS_VIA_NET_RX, "via=net_rx" },
	{ IFS_VIA_MASK, IFS_VIA_KSOFTIRQD, "via=ksoftirqd" },
	{ IFS_VIA_MASK, IFS_VIA_KWORKER, "via=kworker" },
	{ IFS_VIA_MASK, IFS_VIA_WRITEBACK, "via=writeback" },
	{ IFS_VIA_MASK, IFS_VIA_JOURNAL, "via=journal" },
	{ IFS_VIA_MASK, IFS_VIA_KSWAPD, "via=kswapd" },
	{ IFS_VIA_MASK, IFS_VIA_SHARED, "via=shared" },
	{ IFS_INFERRED, IFS_INFERRED, "inferred=1" },
	{ IFS_REALTIME, IFS_REALTIME, "realtime=1" },
	{ IFS_BACKGROUND, IFS_BACKGROUND, "background=1" },
	{ IFS_CALLER, IFS_CALLER, "caller=1" },
};

static void ifs_culprits_age(struct ifs_culprits *culprits)
{
	unsigned long halvings =
		(jiffies - culprits->aged) / IFS_RANK_HALF_LIFE;
	struct ifs_table *table;
	unsigned int i;

	if (!halvings)
		return;

	culprits->aged += halvings * IFS_RANK_HALF_LIFE;
	for (table = culprits->table; table < culprits->table + IFS_NR_TABLES;
	     table++) {
		ifs_rank_age(&table->rank, halvings);
		for (i = 0; table->heat && i < BIT(IFS_HEAT_BITS); i++)
			table->heat[i] >>= min(halvings, 63UL);
	}
}

/* Adds @ns to the heat of @cgrp, and returns that. Collisions only raise it. */
static u64 ifs_warm(struct ifs_table *table, struct cgroup *cgrp, u64 ns)
{
	return table->heat[hash_64(cgroup_id(cgrp), IFS_HEAT_BITS)] += ns;
}

/* @culprit, or the ancestor that stands for it in a table of @victim. */
static struct cgroup *ifs_stand_in(struct ifs_table *table,
				   struct cgroup *victim,
				   struct cgroup *culprit, u64 ns)
{
	int level = min(culprit->level, victim->level), last;
	struct cgroup *best;
	u64 least_ns;

	while (culprit->ancestors[level] != victim->ancestors[level])
		level--;
	if (culprit->level <= ++level)
		return culprit;
	best = culprit->ancestors[level];
	least_ns = ifs_warm(table, best, ns) / IFS_FAIR_PART;
	last = min(culprit->level - 1, level + IFS_BRANCH_LEVELS);
	while (level++ < last) {
		if (ifs_warm(table, culprit->ancestors[level], ns) >= least_ns)
			best = culprit->ancestors[level];
	}
	return ifs_warm(table, culprit, ns) >= least_ns ? culprit : best;
}

/* The key under which @watch ranks a sample of @culprit, or of one that it is heir to. */
static u64 ifs_rank_key(struct ifs_watch *watch, struct cgroup *culprit,
			const struct ifs_sample *sample)
{
	struct ifs_table *table = &watch->culprits->table[sample->slot];
	u64 words = sample->key & (IFS_VIA_MASK | IFS_MARK_MASK);
	bool welcome = ifs_rank_welcomes(&table->rank, sample->key);

	if (cgroup_is_descendant(culprit, watch->cgrp))
		return ifs_key(IFS_KIND_SELF, 0) |
		       (words & ~(IFS_CALLER | IFS_REALTIME));
	/* A whole branch may be gone, and then has nobody to stand for it. */
	if (cgroup_is_descendant(watch->cgrp, culprit))
		return sample->key;

	if (!welcome && !table->heat)
		table->heat = kcalloc(BIT(IFS_HEAT_BITS), sizeof(u64),
				      GFP_KERNEL | __GFP_NOWARN);
	if (table->heat)
		culprit = ifs_stand_in(table, watch->cgrp, culprit, sample->ns);
	return welcome ? sample->key :
			 ifs_key(IFS_KIND_CGROUP, cgroup_id(culprit)) | words;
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
	entry->samples += sample->samples;
	table->samples += sample->samples;
	entry->changed = ifs_epoch;
	table->changed = ifs_epoch;
}

/*
 * The nearest armed watch, @watch or one above it; NULL if there is none. The
 * mutex keeps @armed_at still. @blamer is only a short cut, and is checked.
 */
static struct ifs_watch *ifs_next_armed(struct ifs_watch *watch)
{
	while (watch && !watch->armed_at)
		watch = watch->parent ? READ_ONCE(watch->parent->blamer) : NULL;
	return watch;
}

/* Ranks a sample at each armed level from its victim up. */
static void ifs_rank_sample(const struct ifs_sample *sample,
			    struct cgroup *culprit)
{
	struct ifs_watch *watch;

	for (watch = ifs_next_armed(sample->victim->watch); watch && sample->ns;
	     watch = ifs_next_armed(watch->parent)) {
		ifs_culprits_age(watch->culprits);
		ifs_table_add(&watch->culprits->table[sample->slot],
			      culprit ? ifs_rank_key(watch, culprit, sample) :
					sample->key,
			      sample);
		cond_resched();
	}
}

/* How many samples @ns of @whole rests on. */
static unsigned int ifs_samples_in(const struct ifs_sample *whole, u64 ns)
{
	return ns ? DIV64_U64_ROUND_UP(ns * whole->samples, whole->ns) : 0;
}

/* A culprit that is freed and forgotten is left out, and its time shows as unknown. */
void ifs_culprits_add(const struct ifs_sample *sample)
{
	struct ifs_sample called = *sample, rest = *sample;
	u64 id = ifs_key_id(sample->key);
	struct cgroup *culprit = NULL;

	if (ifs_key_kind(sample->key) == IFS_KIND_CGROUP) {
		culprit = ifs_find_cgroup(id);
		if (!culprit)
			return;
	}
	if (culprit && !(sample->key & IFS_BACKGROUND) &&
	    (sample->slot == ifs_table_slot(IFS_RUNDELAY) ||
	     sample->slot == ifs_table_slot(IFS_SOFTIRQ))) {
		called.ns =
			ifs_calls_cover(sample->victim->watch, id, sample->ns);
		called.key |= IFS_CALLER;
		rest.ns -= called.ns;
		called.samples = ifs_samples_in(sample, called.ns);
		rest.samples = ifs_samples_in(sample, rest.ns);
		ifs_rank_sample(&called, culprit);
	}
	ifs_rank_sample(&rest, culprit);
}

void ifs_culprits_add_dropped(struct ifs_watch *victim)
{
	struct ifs_watch *watch;
	unsigned int slot;

	for (slot = 0; slot < IFS_NR_TABLES; slot++) {
		long dropped = atomic_long_xchg(&victim->dropped[slot], 0);

		for (watch = ifs_next_armed(victim); watch && dropped;
		     watch = ifs_next_armed(watch->parent)) {
			watch->culprits->table[slot].dropped += dropped;
			watch->culprits->table[slot].changed = ifs_epoch;
		}
	}
}

/* Samples come first, so that the totals cover every event behind them. */
static void ifs_culprits_settle(struct ifs_watch *watch)
{
	struct ifs_table *table = watch->culprits->table;
	u64 total[IFS_NR_CATEGORIES];
	unsigned int cat;

	ifs_blame_drain();
	if (!ifs_group_read_totals(watch->cgrp->ifs, total, 0))
		return;

	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++) {
		if (!ifs_has_table(cat))
			continue;
		if (watch->armed_at && total[cat] != table->seen_ns) {
			table->total_ns += total[cat] - table->seen_ns;
			table->changed = ifs_epoch;
		}
		table->seen_ns = total[cat];
		table++;
	}
}

/*
 * Arms or disarms as @on and @holds now require.
 *
 * The histories run before any group is marked, and until the last is unmarked.
 * The totals are settled before @armed_at changes, so that @total_ns covers the
 * time armed and no more. A file that is closed after the lock is dropped here
 * lists the tables again, so its change is not lost.
 */
static void ifs_culprits_update(struct ifs_watch *watch)
{
	struct ifs_culprits *culprits = watch->culprits;
	bool armed;

	lockdep_assert_held(&ifs_blame_mutex);

	if (!culprits)
		return;

	scoped_guard(spinlock, &ifs_watch_lock) {
		list_del_init(&culprits->released_node);
		armed = culprits->on || culprits->holds;
	}
	if (armed == !!watch->armed_at)
		return;
	if (armed)
		ifs_blame_get();

	ifs_culprits_settle(watch);
	scoped_guard(spinlock, &ifs_watch_lock)
		watch->armed_at = armed ? local_clock() ?: 1 : 0;
	ifs_watch_push_down(watch);
	if (!armed)
		ifs_blame_put();
}

/* Returns false if there was nothing to do. */
static bool ifs_update_released(void)
{
	struct ifs_culprits *culprits;

	guard(mutex)(&ifs_blame_mutex);
	scoped_guard(spinlock, &ifs_watch_lock)
		culprits = list_first_entry_or_null(
			&ifs_released, struct ifs_culprits, released_node);
	if (culprits)
		ifs_culprits_update(culprits->watch);
	return culprits;
}

static void ifs_released_workfn(struct work_struct *work)
{
	while (ifs_update_released())
		cond_resched();
}
static DECLARE_WORK(ifs_released_work, ifs_released_workfn);

static void ifs_culprits_update_later(struct ifs_culprits *culprits)
{
	lockdep_assert_held(&ifs_watch_lock);

	list_move_tail(&culprits->released_node, &ifs_released);
	queue_work(system_unbound_wq, &ifs_released_work);
}

void ifs_culprits_offline(struct ifs_watch *watch)
{
	spin_lock(&ifs_watch_lock);
	if (watch->culprits) {
		watch->culprits->on = false;
		ifs_culprits_update_later(watch->culprits);
	}
	spin_unlock(&ifs_watch_lock);
}

void ifs_culprits_free(struct ifs_watch *watch)
{
	unsigned int slot, i;

	/* A failed mkdir must not wait for the mutex, and has no need to. */
	if (!watch->cgrp->ifs->removed) {
		ifs_names_remove(watch->cgrp);
		return;
	}

	guard(mutex)(&ifs_blame_mutex);
	/* The worker may not have got to it. */
	ifs_culprits_update(watch);
	/* Samples may have this cgroup as their victim, or need its name. */
	ifs_blame_drain();
	ifs_names_remember(watch);
	ifs_names_remove(watch->cgrp);

	if (!watch->culprits)
		return;

	for (slot = 0; slot < IFS_NR_TABLES; slot++) {
		for (i = 0; i < IFS_RANK_SIZE; i++)
			kfree(watch->culprits->table[slot].rank.entry[i].name);
		kfree(watch->culprits->table[slot].heat);
	}
	kfree(watch->culprits);
}

/*
 * @path as seen from the namespace at @root, which is "" for the first one; or
 * NULL if it lies outside.
 */
static const char *ifs_path_in_ns(const char *path, const char *root)
{
	size_t len = strlen(root);

	if (len <= 1)
		return path;
	if (!path || strncmp(path, root, len))
		return NULL;
	if (!path[len])
		return "/";
	return path[len] == '/' ? path + len : NULL;
}

static void ifs_entry_show(struct seq_file *sf, const char *category,
			   const struct ifs_rank *rank, unsigned int place,
			   const char *ns_root)
{
	const struct ifs_entry *entry = &rank->entry[place];
	const char *kind = ifs_kind_name(entry->key);
	const char *name = entry->name;
	u64 id = ifs_key_id(entry->key);
	unsigned int i;

	if (ifs_key_kind(entry->key) == IFS_KIND_CGROUP) {
		name = ifs_path_in_ns(name, ns_root);
		if (!name) {
			kind = "hidden";
			id = 0;
		}
	} else if (ifs_key_kind(entry->key) == IFS_KIND_LIMIT && name &&
		   *name == '/') {
		/* A path on v1 cannot be placed in a namespace's v2 tree. */
		if (*ns_root && ifs_limit_on_v1(id))
			name = kbasename(name);
		else
			name = ifs_path_in_ns(name, ns_root) ?: kbasename(name);
		if (*name != '/')
			id &= IFS_LIMIT_WHICH;
	}

	/* Monitors read this for thousands of cgroups, so it avoids seq_printf(). */
	seq_puts(sf, category);
	seq_puts(sf, " kind=");
	seq_puts(sf, kind);
	seq_put_decimal_ull(sf, " entry=", entry->serial);
	seq_put_decimal_ull(sf, " id=", id);
	seq_put_decimal_ull(sf, " ns=", entry->ns);
	seq_put_decimal_ull(sf, " samples=", entry->samples);
	if (sf->poll_event != IFS_SHOW_ALL)
		seq_put_decimal_ull(sf, " place=", place);
	for (i = 0; i < ARRAY_SIZE(ifs_words); i++) {
		if ((entry->key & ifs_words[i].mask) == ifs_words[i].value)
			seq_printf(sf, " %s", ifs_words[i].text);
	}
	seq_puts(sf, " name=");
	seq_escape_str(sf, name ?: kind,
		       ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
	seq_putc(sf, '\n');
}

/* An epoch of long ago may wrap, and is then shown needlessly. */
static bool ifs_is_wanted(struct seq_file *sf, u32 changed)
{
	u32 since = sf->poll_event;

	return since < IFS_FIRST_EPOCH || changed - since <= ifs_epoch - since;
}

static void ifs_table_show(struct seq_file *sf, struct ifs_watch *watch,
			   enum ifs_category cat, const char *ns_root)
{
	static const struct ifs_table never_armed;
	const char *category = ifs_categories[cat].name;
	const struct ifs_table *table =
		watch->culprits ? &watch->culprits->table[ifs_table_slot(cat)] :
				  &never_armed;
	u64 blamed_ns, total_ns;
	unsigned int i;

	if (!ifs_is_wanted(sf, table->changed))
		return;

	blamed_ns = ifs_rank_sum(&table->rank);
	/* A sample can stand for a little time from before the arming. */
	total_ns = max(table->total_ns, blamed_ns);
	seq_puts(sf, category);
	seq_put_decimal_ull(sf, " total_ns=", total_ns);
	seq_put_decimal_ull(sf, " other_ns=", table->rank.other_ns);
	seq_put_decimal_ull(sf, " unknown_ns=", total_ns - blamed_ns);
	seq_put_decimal_ull(sf, " samples=", table->samples);
	seq_put_decimal_ull(sf, " dropped=", table->dropped);
	seq_put_decimal_ull(sf, " quantum_ns=", IFS_QUANTUM_NS);
	seq_putc(sf, '\n');

	for (i = 0; i < IFS_RANK_SIZE && table->rank.entry[i].serial; i++) {
		if (ifs_is_wanted(sf, table->rank.entry[i].changed))
			ifs_entry_show(sf, category, &table->rank, i, ns_root);
	}
}

/* These lead the file. The rest follow in the order of the other files. */
static const u8 ifs_first[] = { IFS_RUNDELAY, IFS_HARDIRQ, IFS_SOFTIRQ };

static int ifs_tables_alloc(struct ifs_watch *watch)
{
	struct ifs_culprits *culprits;

	if (watch->culprits)
		return 0;

	culprits = kzalloc(sizeof(*culprits), GFP_KERNEL_ACCOUNT);
	if (!culprits)
		return -ENOMEM;

	culprits->watch = watch;
	INIT_LIST_HEAD(&culprits->released_node);
	spin_lock(&ifs_watch_lock);
	watch->culprits = culprits;
	spin_unlock(&ifs_watch_lock);
	return 0;
}

/* With @hold, for as long as @of is open; else as @on says. */
static int ifs_culprits_arm(struct kernfs_open_file *of,
			    struct ifs_watch *watch, bool hold, bool on)
{
	lockdep_assert_held(&ifs_blame_mutex);

	if (ifs_tables_alloc(watch) || ((hold || on) && ifs_blame_alloc()))
		return -ENOMEM;

	scoped_guard(spinlock, &ifs_watch_lock) {
		struct cgroup_file_ctx *ctx = ifs_file_ctx(of);

		if (!ctx)
			return -ENODEV;
		if (!hold) {
			watch->culprits->on = on;
		} else if (!ctx->ifs) {
			ctx->ifs = watch->culprits;
			watch->culprits->holds++;
		}
	}
	return 0;
}

/*
 * A monitor in a container is given a mount that reaches above its namespace.
 * It can list every name there, so those are no secret from it.
 */
static struct cgroup *ifs_top_in_view(struct cgroup *ns_top, struct file *file)
{
	struct kernfs_node *mounted =
		kernfs_node_from_dentry(file->f_path.mnt->mnt_root);
	int level;

	for (level = 0; level < ns_top->level; level++) {
		if (ns_top->ancestors[level]->kn == mounted)
			return ns_top->ancestors[level];
	}
	return ns_top;
}

static const char *ifs_view_root(struct cgroup_namespace *ns, struct file *file,
				 bool follow)
{
	struct cgroup *top = ns->root_cset->dfl_cgrp;

	if (ns == &init_cgroup_ns)
		return "";
	return ifs_cgroup_path(follow ? ifs_top_in_view(top, file) : top);
}

static int ifs_tables_show(struct seq_file *sf, struct cgroup_namespace *ns,
			   bool follow)
{
	CLASS(ifs_op, op)(sf->private);
	struct kernfs_open_file *of = sf->private;
	struct ifs_watch *watch = op.group->watch;
	unsigned long left = IFS_TABLE_MASK;
	const char *ns_root;
	unsigned int i;

	guard(mutex)(&ifs_blame_mutex);
	/* Not at the open, which cannot give up kernfs's protection to wait. */
	if (follow && sf->poll_event == IFS_SHOW_ALL) {
		int err = ifs_culprits_arm(of, watch, true, false);

		if (err)
			return err;
		sf->poll_event = IFS_SHOW_ALL_ONCE;
	}
	/*
	 * A holder that has left must show, whether or not the worker has run.
	 */
	ifs_culprits_update(watch);
	if (watch->armed_at)
		ifs_culprits_settle(watch);

	ns_root = ifs_view_root(ns, of->file, follow);
	seq_puts(sf, "version 1\n");
	seq_puts(sf, watch->armed_at ? "armed 1\n" : "armed 0\n");
	for (i = 0; i < ARRAY_SIZE(ifs_first); i++) {
		ifs_table_show(sf, watch, ifs_first[i], ns_root);
		left &= ~BIT(ifs_first[i]);
	}
	for_each_set_bit(i, &left, IFS_NR_CATEGORIES)
		ifs_table_show(sf, watch, i, ns_root);

	/* After an overflow, this is called again with a larger buffer. */
	if (follow && !seq_has_overflowed(sf)) {
		ifs_epoch = max_t(u32, ifs_epoch + 1, IFS_FIRST_EPOCH);
		sf->poll_event = ifs_epoch;
	}
	return 0;
}

static int ifs_show_in_ns(struct seq_file *sf, bool follow)
{
	struct kernfs_open_file *of = sf->private;
	struct cgroup_file_ctx *ctx = of->priv;
	struct cgroup_namespace *ns = ctx->ns;
	int err;

	/* The file's own reference can go in the middle of the operation. */
	get_cgroup_ns(ns);
	err = ifs_tables_show(sf, ns, follow);
	put_cgroup_ns(ns);
	return err;
}

int ifs_culprits_show(struct seq_file *sf, void *v)
{
	return ifs_show_in_ns(sf, false);
}

int ifs_follow_show(struct seq_file *sf, void *v)
{
	return ifs_show_in_ns(sf, true);
}

/* Even without names, this file tells when other tenants ran. */
int ifs_culprits_open(struct kernfs_open_file *of)
{
	return perfmon_capable() ? 0 : -EPERM;
}

ssize_t ifs_culprits_write(struct kernfs_open_file *of, char *buf,
			   size_t nbytes, loff_t off)
{
	CLASS(ifs_op, op)(of);
	struct ifs_watch *watch = op.group->watch;
	bool hold = sysfs_streq(buf, "hold");
	bool on = sysfs_streq(buf, "1");
	int err;

	if (!hold && !on && !sysfs_streq(buf, "0"))
		return -EINVAL;

	guard(mutex)(&ifs_blame_mutex);
	err = ifs_culprits_arm(of, watch, hold, on);
	if (err)
		return err;
	ifs_culprits_update(watch);
	return nbytes;
}

void ifs_culprits_release(struct kernfs_open_file *of)
{
	struct ifs_culprits *culprits = ifs_file_detach(of);

	if (!culprits)
		return;

	spin_lock(&ifs_watch_lock);
	if (!--culprits->holds)
		ifs_culprits_update_later(culprits);
	spin_unlock(&ifs_watch_lock);
}
