// SPDX-License-Identifier: GPL-2.0-only
/*
 * interference.stat for people and openEuler's tool; .raw and .changes for programs
 *
 * All rows of a read are of one flush.
 */
#include <linux/log2.h>
#include <linux/sched/smt.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "cgroup-internal.h"
#include "ifs_watch.h"

/*
 * rmdir waits, with cgroup_mutex held, for the operations on a cgroup's files.
 * So one that takes long or can give up the CPU trades kernfs's protection for
 * a reference. From here on the file may be released, and @of->priv freed.
 */
struct ifs_op ifs_op_begin(struct kernfs_open_file *of)
{
	struct cgroup_subsys_state *css = of_css(of);
	struct ifs_op op = { of->kn, css->cgroup, css->cgroup->ifs };

	if (IS_ENABLED(CONFIG_CGROUP_IFS_V1) && css->ss)
		op.group = ifs_v1_group(css);
	cgroup_get(op.cgrp);
	refcount_inc(&op.group->users);
	kernfs_break_active_protection(op.kn);
	return op;
}

void ifs_op_end(const struct ifs_op *op)
{
	ifs_group_put(op->group);
	cgroup_put(op->cgrp);
	kernfs_unbreak_active_protection(op->kn);
}

bool ifs_category_measured(enum ifs_category cat)
{
	switch (cat) {
	case IFS_SPINLOCK:
		/* Only the generic queued spinlock has the hook. */
		return !IS_ENABLED(CONFIG_SMP) ||
		       (IS_ENABLED(CONFIG_QUEUED_SPINLOCKS) &&
			!IS_ENABLED(CONFIG_PPC_QUEUED_SPINLOCKS));
	case IFS_SMT:
		return IS_ENABLED(CONFIG_CGROUP_IFS_SMT) && sched_smt_active();
	case IFS_THROTTLE:
		return ifs_throttle_measured();
	case IFS_STEAL:
		return ifs_steal_measured();
	case IFS_MEMSTALL:
	case IFS_IOWAIT:
		return IS_ENABLED(CONFIG_CGROUP_IFS_STALLS);
	default:
		return true;
	}
}

/* A row of zeroes would pass for a measurement. */
static bool ifs_has_row(const struct ifs_stats *stats, enum ifs_category cat)
{
	/*
	 * Siblings can be unplugged; what they caused until then still shows.
	 */
	return ifs_category_measured(cat) ||
	       (cat == IFS_SMT && stats->total[cat]);
}

static u64 ifs_sum(const u64 *count, unsigned int from, unsigned int to)
{
	u64 sum = 0;

	while (from < to)
		sum += count[from++];
	return sum;
}

/* Whole nanoseconds, or a larger unit cut to two decimals. */
static int ifs_edge_text(char *buf, size_t size, u64 ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	u64 hundredths = ns / 10;
	unsigned int unit = 0;

	if (ns < NSEC_PER_USEC)
		return scnprintf(buf, size, "%llu ns", ns);

	for (; hundredths >= 100000 && unit < ARRAY_SIZE(units) - 1; unit++)
		hundredths /= 1000;
	return scnprintf(buf, size, "%llu.%02llu %s", hundredths / 100,
			 hundredths % 100, units[unit]);
}

/* Names the doubling that starts at @low_ns, in IFS_LABEL_SIZE bytes. */
void ifs_bucket_label(char *label, u64 low_ns)
{
	char low[IFS_LABEL_SIZE / 2], high[IFS_LABEL_SIZE / 2];

	ifs_edge_text(low, sizeof(low), low_ns);
	ifs_edge_text(high, sizeof(high), 2 * low_ns ?: ifs_bucket_low(1));
	if (low_ns == ifs_bucket_low(IFS_OPEN_BUCKET))
		scnprintf(label, IFS_LABEL_SIZE, "[%s .... )", low);
	else
		scnprintf(label, IFS_LABEL_SIZE, "[%s, %s)", low, high);
}

static void ifs_stat_show_hist(struct seq_file *sf, const char *name,
			       const u64 *count)
{
	unsigned int bucket = IFS_NR_BUCKETS;
	char label[IFS_LABEL_SIZE];
	u64 events = 0;

	if (!ifs_sum(count, 0, IFS_NR_BUCKETS))
		return;

	seq_printf(sf, "%s distribution\n", name);
	while (bucket--) {
		u64 low_ns = ifs_bucket_low(bucket);

		events += count[bucket];
		if (!events || (low_ns && !is_power_of_2(low_ns)))
			continue;
		ifs_bucket_label(label, low_ns);
		seq_printf(sf, "%-24s: %llu\n", label, events);
		events = 0;
	}
	seq_putc(sf, '\n');
}

/* The layout is openEuler's, and its tool breaks on any addition to a row. */
int ifs_stat_show(struct seq_file *sf, void *v)
{
	CLASS(ifs_op, op)(sf->private);
	struct ifs_stats *stats __free(kfree) = ifs_stats_alloc(GFP_KERNEL);
	unsigned int cat;

	if (!stats)
		return -ENOMEM;

	ifs_settle();
	ifs_group_read_view(op.group, stats);

	seq_printf(sf, "%-18s%s\n", "Interference", "Total Time (ns)");
	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++) {
		if (ifs_has_row(stats, cat))
			seq_printf(sf, "%-18s%llu\n", ifs_categories[cat].name,
				   stats->total[cat]);
	}
	seq_putc(sf, '\n');

	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++) {
		if (ifs_has_hist(cat))
			ifs_stat_show_hist(sf, ifs_categories[cat].name,
					   stats->count[ifs_hist_slot(cat)]);
	}
	return 0;
}

/* False resets this file's view and true does nothing, as in openEuler. */
ssize_t ifs_stat_write(struct kernfs_open_file *of, char *buf, size_t nbytes,
		       loff_t off)
{
	CLASS(ifs_op, op)(of);
	bool keep;

	if (kstrtobool(strstrip(buf), &keep))
		return -EINVAL;
	if (keep)
		return nbytes;

	ifs_settle();
	return ifs_group_reset_view(op.group) ?: nbytes;
}

/* Monitors read this for thousands of cgroups, so it avoids seq_printf(). */
static void ifs_raw_show_bucket(struct seq_file *sf, unsigned int bucket,
				u64 count)
{
	seq_put_decimal_ull(sf, " ", ifs_bucket_low(bucket));
	if (bucket == IFS_OPEN_BUCKET)
		seq_puts(sf, "-inf");
	else
		seq_put_decimal_ull(sf, "-", ifs_bucket_low(bucket + 1));
	seq_put_decimal_ull(sf, "=", count);
}

static void ifs_raw_show_hist(struct seq_file *sf, const u64 *count)
{
	unsigned int bucket;

	seq_put_decimal_ull(sf, " events=", ifs_sum(count, 0, IFS_NR_BUCKETS));
	for (bucket = 0; bucket < IFS_NR_BUCKETS; bucket++) {
		if (count[bucket])
			ifs_raw_show_bucket(sf, bucket, count[bucket]);
	}
}

static void ifs_raw_show_changed(struct seq_file *sf,
				 const struct ifs_books *books,
				 unsigned int slot, u32 since)
{
	const u64 *count = books->stats.count[slot];
	const u8 *changed = books->count_changed[slot];
	u8 first = since + 1, span = min(books->now - since - 1, U8_MAX);
	unsigned int bucket;

	for (bucket = 0; bucket < IFS_NR_BUCKETS; bucket++) {
		if (unlikely(count[bucket]) &&
		    (u8)(changed[bucket] - first) <= span)
			ifs_raw_show_bucket(sf, bucket, count[bucket]);
	}
}

/* Shows what changed after the books' time @since, or with 0 all. Returns that time. */
static u32 ifs_raw_show_since(struct seq_file *sf, u32 since)
{
	CLASS(ifs_op, op)(sf->private);
	const struct ifs_books *books;
	unsigned int cat;
	u32 now;

	ifs_settle();
	books = ifs_group_open(op.group);
	now = books->now;

	seq_puts(sf, since ? "version 1\npartial 1\n" : "version 1\n");
	for (cat = 0; cat < IFS_NR_CATEGORIES; cat++) {
		if ((since && books->changed[cat] - since - 1 >= now - since) ||
		    !ifs_has_row(&books->stats, cat))
			continue;
		seq_puts(sf, ifs_categories[cat].name);
		seq_put_decimal_ull(sf, " total_ns=", books->stats.total[cat]);
		seq_put_decimal_ull(sf, " self_ns=", books->stats.self[cat]);
		if (ifs_has_hist(cat) && since)
			ifs_raw_show_changed(sf, books, ifs_hist_slot(cat),
					     since);
		else if (ifs_has_hist(cat))
			ifs_raw_show_hist(
				sf, books->stats.count[ifs_hist_slot(cat)]);
		seq_putc(sf, '\n');
	}
	ifs_group_close(op.group);
	return now;
}

int ifs_raw_show(struct seq_file *sf, void *v)
{
	ifs_raw_show_since(sf, 0);
	return 0;
}

/*
 * What the open file has seen is in @sf->poll_event, since rmdir can free its
 * context in the middle of a read.
 */
int ifs_changes_show(struct seq_file *sf, void *v)
{
	/* Only a whole text can tell that a row has gone, or come back. */
	bool steady = ifs_throttle_measured();
	u32 now = ifs_raw_show_since(sf, steady ? sf->poll_event : 0);

	/* After an overflow, this is called again with a larger buffer. */
	if (!seq_has_overflowed(sf))
		sf->poll_event = steady ? now : 0;
	return 0;
}

struct cftype cgroup_ifs_files[] = {
	{
		.name = "interference.stat",
		.seq_show = ifs_stat_show,
		.write = ifs_stat_write,
	},
	{
		.name = "interference.raw",
		.seq_show = ifs_raw_show,
	},
	{
		.name = "interference.changes",
		.seq_show = ifs_changes_show,
	},
#ifdef CONFIG_CGROUP_IFS_TRIGGERS
	{
		.name = "interference.trigger",
		.seq_show = ifs_trigger_show,
		.write = ifs_trigger_write,
		.poll = ifs_trigger_poll,
		.release = ifs_trigger_release,
	},
#endif
#ifdef CONFIG_CGROUP_IFS_CULPRITS
	{
		.name = "interference.culprits",
		/* The capability checked at open is what guards it. */
		.flags = CFTYPE_WORLD_WRITABLE,
		.open = ifs_culprits_open,
		.seq_show = ifs_culprits_show,
		.write = ifs_culprits_write,
		.release = ifs_culprits_release,
	},
	{
		.name = "interference.follow",
		.open = ifs_culprits_open,
		.seq_show = ifs_follow_show,
		.release = ifs_culprits_release,
	},
#endif
	{} /* terminate */
};
