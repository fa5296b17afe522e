/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters of the interference statistics. ifs_counters.c explains them. */
#ifndef _CGROUP_IFS_H
#define _CGROUP_IFS_H

#include <linux/atomic.h>
#include <linux/cgroup.h>
#include <linux/llist.h>
#include <linux/percpu.h>
#include <linux/rbtree.h>

#include "ifs_category.h"
#include "ifs_hist.h"

#define IFS_COUNT_BITS 8
#define IFS_COUNT_MAX (BIT(IFS_COUNT_BITS) - 1)
#define IFS_COUNTS_PER_WORD (64 / IFS_COUNT_BITS)
#define IFS_HIST_WORDS DIV_ROUND_UP(IFS_NR_BUCKETS, IFS_COUNTS_PER_WORD)

/* The deepest level that can be a hub, which bounds a writer's walk. */
#define IFS_HUB_LEVEL_MAX 16

/* Progress towards the next sample of short events, in ns. */
struct ifs_stride {
	u32 done;
	u32 length;
};

/**
 * struct ifs_cpu - what one CPU has recorded for one group
 * @dirty: categories that changed since a reader last looked
 * @total: time in ns, written by this CPU alone
 * @stride: sampling state of the culprits, private to this CPU
 * @counts: events that no reader has taken yet, by slot, packed by bucket
 * @seen: how much of @total readers have taken; under the flush lock
 */
struct ifs_cpu {
	unsigned long dirty;
	u64 total[IFS_NR_CATEGORIES];
#ifdef CONFIG_CGROUP_IFS_CULPRITS
	struct ifs_stride stride[IFS_NR_CPU_TABLES];
#endif
	atomic64_t counts[IFS_NR_CPU_HISTS][IFS_HIST_WORDS];
	u64 seen[IFS_NR_CATEGORIES];
};

/*
 * @total and @count include descendants; @self does not. Times are in ns, by
 * category; @count is by slot.
 */
struct ifs_stats {
	u64 total[IFS_NR_CATEGORIES];
	u64 self[IFS_NR_CATEGORIES];
	u64 count[IFS_NR_HISTS][IFS_NR_BUCKETS];
};

/**
 * struct ifs_group - the interference statistics of one cgroup
 * @cpu: per-CPU counters
 * @parent: NULL for a root; outlives this group
 * @hub: @parent, or the ancestor at IFS_HUB_LEVEL_MAX if that is higher up
 * @level: 0 for a root
 * @offline: its cgroup was removed. A group that is freed without this is that
 *	of a failed mkdir: it has recorded nothing, and cgroup_mutex is held.
 * @blamed_since: by local_clock(), the latest arming of culprits that is in force
 *	here or above; 0 if there is none
 * @alarm_ns: the shortest event that a trigger here or above waits for
 * @spill: counts that outgrew or have no place in @cpu, or that children passed up
 * @watch: triggers and culprits; NULL in a v1 hierarchy
 * @queued: bit 0 is set while this group is in @hub's @dirty or @taken
 * @dirty: groups whose hub this is, and whose subtrees recorded something
 * @dirty_node: entry in that list
 * @taken: what was taken from @dirty and has yet to move to @pending
 * @pending: groups to flush before this one, deepest first
 * @pending_node: entry in that tree
 * @round: counts the starts and ends of flushes, so it is odd during one
 * @flushed_at: when the last one ended, in jiffies
 * @wanted: the @round at which this group may leave @hub's @pending
 * @passed: categories in which children passed something up
 * @passed_ns: the time that they passed up
 * @stats: everything flushed so far
 * @baseline: @stats at the last reset of interference.stat, or NULL
 * @dirty_cpus: CPUs whose @cpu->dirty is set
 *
 * The members fall in three parts, kept apart because the record path reads
 * the first for every event:
 *
 * @cpu to @watch are set once, but for @blamed_since and @alarm_ns. Those are written
 * under ifs_watch_lock and read without it: for a moment after a change, an
 * event is noted that nobody wants, or missed by a write() that has yet to
 * return.
 *
 * @queued to @dirty_node, and @dirty_cpus, are the trail. Any CPU changes them
 * with atomics, about once between two reads. Whoever sets @queued owns
 * @dirty_node until a reader clears it.
 *
 * @taken to @baseline are under ifs_flush_lock.
 */
struct ifs_group {
	struct ifs_cpu __percpu *cpu;
	struct ifs_group *parent;
	struct ifs_group *hub;
	unsigned int level;
	bool offline;
	u64 blamed_since;
	u64 alarm_ns[IFS_NR_CATEGORIES];
	atomic64_t (*spill)[IFS_NR_BUCKETS];
	struct ifs_watch *watch;

	unsigned long queued ____cacheline_aligned_in_smp;
	struct llist_head dirty;
	struct llist_node dirty_node;

	struct llist_node *taken;
	struct rb_root_cached pending;
	struct rb_node pending_node;
	u64 round;
	unsigned long flushed_at;
	u64 wanted;
	unsigned long passed;
	u64 passed_ns[IFS_NR_CATEGORIES];
	struct ifs_stats *stats;
	struct ifs_stats *baseline;

	unsigned long dirty_cpus[];
};

/* ifs_counters.c */
void ifs_counters_init(void);
struct ifs_stats *ifs_stats_alloc(gfp_t gfp);
struct ifs_group *ifs_group_alloc(struct ifs_group *parent);
void ifs_group_release(struct ifs_group *group);
void ifs_group_free(struct ifs_group *group);
void ifs_group_spill(struct ifs_group *group, unsigned int slot,
		     unsigned int bucket);
void ifs_group_mark_dirty(struct ifs_group *group, enum ifs_category cat);
void ifs_group_read(struct ifs_group *group, struct ifs_stats *stats);
void ifs_group_read_totals(struct ifs_group *group, u64 *total,
			   unsigned long max_age);
void ifs_group_read_view(struct ifs_group *group, struct ifs_stats *stats);
int ifs_group_reset_view(struct ifs_group *group);

/* ifs_alarm.c */
void ifs_alarm_hit(struct ifs_group *group, enum ifs_category cat, u64 from_ns,
		   u64 ns);

/* ifs_files.c */
#define IFS_LABEL_SIZE 32

/* An operation on a file, which keeps @cgrp and @group from being freed. */
struct ifs_op {
	struct kernfs_node *kn;
	struct cgroup *cgrp;
	struct ifs_group *group;
};

struct ifs_op ifs_op_begin(struct kernfs_open_file *of);
void ifs_op_end(const struct ifs_op *op);

DEFINE_CLASS(ifs_op, struct ifs_op, ifs_op_end(&_T), ifs_op_begin(of),
	     struct kernfs_open_file *of)

bool ifs_category_measured(enum ifs_category cat);
void ifs_bucket_label(char *label, u64 low_ns);
int ifs_stat_show(struct seq_file *sf, void *v);
ssize_t ifs_stat_write(struct kernfs_open_file *of, char *buf, size_t nbytes,
		       loff_t off);
int ifs_raw_show(struct seq_file *sf, void *v);

/* ifs_disk.c */
struct ifs_served __ifs_completing(void);

/* ifs_irq.c */
u64 ifs_task_clock(void);

/* ifs_lock.c */
void ifs_stall_list(struct ifs_stalls *stalls, struct ifs_stall *stall);
void ifs_stall_unlist(struct ifs_stall *stall);
void ifs_stall_leave_cpu(struct ifs_stalls *stalls, struct task_struct *p);
bool ifs_stalls_settle(struct ifs_stalls *stalls, u64 before);

/* ifs_resource.c */
void __ifs_resource_leave_cpu(struct ifs_stalls *stalls, struct task_struct *p,
			      bool asleep, u64 now);
u64 __ifs_resource_wake(struct task_struct *p, struct ifs_served served,
			u64 now);
void __ifs_resource_interrupted(void);
void ifs_resource_pay(struct task_struct *p, u64 now);

/* ifs_sched.c */
bool ifs_waiters_settle(struct rq *rq, u64 before);

/* ifs_settle.c */
#define IFS_SETTLE_NS (10 * NSEC_PER_MSEC)
#define IFS_SETTLE_BATCH 8

bool ifs_settle(void);

/* ifs_smt.c */
void ifs_smt_switch(struct rq *rq, struct task_struct *prev,
		    struct task_struct *next, u64 now);

/* ifs_steal.c */
bool ifs_steal_measured(void);

/* ifs_v1.c */
extern struct ifs_group *ifs_v1_root;

struct ifs_group *ifs_v1_group(struct cgroup_subsys_state *css);
void ifs_v1_charge(struct task_struct *p, enum ifs_category cat, u64 ns,
		   u64 event_ns);

#ifdef CONFIG_CGROUP_IFS_V1
#define ifs_v1_mounted() (!cgroup_subsys_on_dfl(cpu_cgrp_subsys))
#define IFS_V1_CONTROLLERS BIT(cpu_cgrp_id)
#else
#define ifs_v1_mounted() false
#define IFS_V1_CONTROLLERS 0
#endif

/* ifs_watch.c */
#ifdef CONFIG_CGROUP_IFS_WATCH
int ifs_watch_alloc(struct cgroup *cgrp);
void ifs_watch_offline(struct ifs_group *group);
void ifs_watch_free(struct ifs_group *group);
#else
static inline int ifs_watch_alloc(struct cgroup *cgrp)
{
	return 0;
}

static inline void ifs_watch_offline(struct ifs_group *group)
{
}

static inline void ifs_watch_free(struct ifs_group *group)
{
}
#endif

/* Unlike is_idle_task(), this holds while a CPU is still coming up. */
static __always_inline bool ifs_task_is_idle(const struct task_struct *p)
{
	return !p->pid;
}

/* Clocks of different CPUs may disagree a little. */
static __always_inline u64 ifs_elapsed(u64 from, u64 to)
{
	return (s64)(to - from) > 0 ? to - from : 0;
}

/*
 * The rest of this file is the record path. It needs interrupts off, which
 * keeps the counters to one writer and the groups alive. It runs under any
 * lock and inside the spinlock slow path, so it must not lock, allocate, print
 * or wake.
 */

/*
 * Takes no lock against a move of @p: the event goes to the group before the
 * move or the one after, and both outlive this RCU read-side section.
 */
static __always_inline struct ifs_group *ifs_task_group(struct task_struct *p)
{
	return task_dfl_cgroup(p)->ifs;
}

#define IFS_NO_EVENT U64_MAX

/*
 * Adds @ns to a total and, if @event, counts an event of @event_ns.
 *
 * The common case tests the dirty flag and writes only this CPU's counters,
 * which no other writer touches. It is safe as in the store-buffering pattern:
 *
 *	writer			ifs_drain_cpu()
 *
 *	write the counters	clear pcpu->dirty
 *	full barrier		full barrier
 *	read pcpu->dirty	read the counters
 *
 * Either the reader sees the new counters, or the writer sees the flag clear
 * and leaves a trail for the next read.
 */
static __always_inline void ifs_group_charge(struct ifs_group *group,
					     enum ifs_category cat, u64 ns,
					     u64 event_ns, bool event)
{
	struct ifs_cpu *pcpu = raw_cpu_ptr(group->cpu);

	WRITE_ONCE(pcpu->total[cat], pcpu->total[cat] + ns);

	if (event && unlikely(IFS_SLOW_MASK & BIT(cat))) {
		/* Returns a value, and so stands for the barrier below. */
		atomic64_inc_return(
			&group->spill[ifs_hist_slot(cat)][ifs_bucket(event_ns)]);
	} else if (event) {
		unsigned int slot = ifs_hist_slot(cat);
		unsigned int bucket = ifs_bucket(event_ns);
		unsigned int shift =
			bucket % IFS_COUNTS_PER_WORD * IFS_COUNT_BITS;
		atomic64_t *word =
			&pcpu->counts[slot][bucket / IFS_COUNTS_PER_WORD];
		u64 old = atomic64_fetch_add(BIT_ULL(shift), word);

		/*
		 * The add is fully ordered, and stands for the barrier below.
		 */
		if (unlikely((old >> shift & IFS_COUNT_MAX) ==
			     IFS_COUNT_MAX - 1))
			ifs_group_spill(group, slot, bucket);
	} else {
		/*
		 * Counters before flag. Pairs with xchg() in ifs_drain_cpu().
		 */
		smp_mb();
	}

	if (unlikely(!test_bit(cat, &pcpu->dirty)))
		ifs_group_mark_dirty(group, cat);
}

/* Tells the triggers of an event that has grown from @from_ns to @ns. */
static __always_inline void ifs_check_alarm(struct ifs_group *group,
					    enum ifs_category cat, u64 from_ns,
					    u64 ns)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS_TRIGGERS) &&
	    unlikely(ns >= READ_ONCE(group->alarm_ns[cat])))
		ifs_alarm_hit(group, cat, from_ns, ns);
}

/* Records that @p, whose v2 group is @group, lost @ns in one event. */
static __always_inline void ifs_record(struct task_struct *p,
				       struct ifs_group *group,
				       enum ifs_category cat, u64 ns)
{
	ifs_group_charge(group, cat, ns, ns, true);
	ifs_check_alarm(group, cat, 0, ns);
	if (ifs_v1_mounted())
		ifs_v1_charge(p, cat, ns, ns);
}

/*
 * For time that accrues bit by bit. @event_ns is IFS_NO_EVENT if none ended.
 * The caller tells the triggers.
 */
static inline void ifs_charge(struct task_struct *p, struct ifs_group *group,
			      enum ifs_category cat, u64 ns, u64 event_ns)
{
	ifs_group_charge(group, cat, ns, event_ns, event_ns != IFS_NO_EVENT);
	if (ifs_v1_mounted())
		ifs_v1_charge(p, cat, ns, event_ns);
}

/*
 * Adds @ns to an event that has lasted @event_ns. Unless it has @ended, only
 * the total and the triggers hear of it.
 */
static inline void ifs_pay(struct task_struct *p, struct ifs_group *group,
			   enum ifs_category cat, u64 ns, u64 event_ns,
			   bool ended)
{
	ifs_charge(p, group, cat, ns, ended ? event_ns : IFS_NO_EVENT);
	if (ns)
		ifs_check_alarm(group, cat, event_ns - ns, event_ns);
}

/* Values of ifs_resource::flags. */
#define IFS_IN_MEMSTALL BIT(0)
#define IFS_IN_JOURNAL BIT(1)
/* A limit took a bio from it, and may still have it. */
#define IFS_HELD BIT(2)
/* It has added to the page cache since it last charged a batch of pages. */
#define IFS_CACHED BIT(3)

/* The part of the scheduler and of interrupts in the waits of ifs_resource.c. */

static __always_inline bool ifs_in_iowait(struct task_struct *p)
{
	/* A remote waker may be writing another bit of that word. */
	return data_race((bool)p->in_iowait);
}

/* For an interrupt or a preemption, which may come in the middle of a change. */
static __always_inline u8 ifs_resource_flags(struct task_struct *p)
{
	/* The task changes IFS_IN_MEMSTALL with interrupts off, but not the rest. */
	return data_race(p->ifs.resource.flags);
}

static __always_inline void ifs_resource_interrupted(void)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) &&
	    unlikely(ifs_resource_flags(current) & IFS_IN_MEMSTALL))
		__ifs_resource_interrupted();
}

static __always_inline void ifs_resource_leave_cpu(struct ifs_stalls *stalls,
						   struct task_struct *p,
						   bool asleep, u64 now)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) &&
	    unlikely(ifs_resource_flags(p) & ~IFS_CACHED || ifs_in_iowait(p)))
		__ifs_resource_leave_cpu(stalls, p, asleep, now);
}

static __always_inline void ifs_resource_arrive(struct task_struct *p)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) &&
	    unlikely(ifs_resource_flags(p) & IFS_IN_MEMSTALL))
		p->ifs.resource.running = ifs_task_clock();
}

/* The request that the caller is ending, if any. */
static __always_inline struct ifs_served ifs_completing(void)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) && IS_ENABLED(CONFIG_BLOCK) &&
	    unlikely(READ_ONCE(current->ifs.resource.completing)))
		return __ifs_completing();
	return (struct ifs_served){};
}

/* Unless the wake-up is @remote, the caller is the waker. Returns the sleep's end. */
static __always_inline u64 ifs_resource_wake(struct task_struct *p, bool remote,
					     u64 now)
{
	struct ifs_served served = remote ? p->ifs.resource.woken_by :
					    ifs_completing();

	if (IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) &&
	    unlikely(p->ifs.resource.sleep.start || served.disk))
		return __ifs_resource_wake(p, served, now);
	return now;
}

#endif /* _CGROUP_IFS_H */
