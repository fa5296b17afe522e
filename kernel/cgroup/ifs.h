/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters of the interference statistics. ifs_counters.c explains them. */
#ifndef _CGROUP_IFS_H
#define _CGROUP_IFS_H

#include <linux/atomic.h>
#include <linux/cgroup.h>
#include <linux/llist.h>
#include <linux/percpu.h>
#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/workqueue.h>

#include "ifs_category.h"
#include "ifs_hist.h"
#include "ifs_rows.h"

/* The deepest level that can be a hub, which bounds a writer's walk. */
#define IFS_HUB_LEVEL_MAX 16

/* Progress towards the next sample of short events, in ns. */
struct ifs_stride {
	u32 done;
	u32 length;
};

/**
 * struct ifs_cpu - all that a group keeps for each CPU
 * @row: by kind, the number of its row in that CPU's pool, or 0. It is negative
 *	if a reader has looked since the last event.
 * @stride: sampling state of the culprits, private to this CPU
 */
struct ifs_cpu {
	s16 row[IFS_NR_ROW_KINDS];
	struct ifs_stride stride[IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) *
				 IFS_NR_CPU_TABLES];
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
 * struct ifs_books - all that was flushed to a group, and when it last changed
 * @stats: the statistics
 * @now: counts the flushes that changed something, and skips 0
 * @changed: by category, @now at its last change
 * @count_changed: likewise by bucket. Only the low bits, so a few seem new.
 */
struct ifs_books {
	struct ifs_stats stats;
	u32 now;
	u32 changed[IFS_NR_CATEGORIES];
	u8 count_changed[IFS_NR_HISTS][IFS_NR_BUCKETS];
};

/* What a group has gained outside its rows. Any CPU adds, and a flush takes. */
struct ifs_inbox {
	atomic64_t own_ns[IFS_NR_CATEGORIES];
	atomic64_t passed_ns[IFS_NR_CATEGORIES];
	atomic64_t count[IFS_NR_HISTS][IFS_NR_BUCKETS];
};

/* The news of a category: a bit for each word of buckets, and one for its time. */
#define IFS_NEWS_TIME BIT(IFS_ROW_WORDS)

/**
 * struct ifs_group - the interference statistics of one cgroup
 * @cpu: where its rows are
 * @parent: NULL for a root; outlives this group
 * @hub: @parent, or the ancestor at IFS_HUB_LEVEL_MAX if that is higher up
 * @level: 0 for a root
 * @blamed_since: by local_clock(), the latest arming of culprits that is in force
 *	here or above; 0 if there is none
 * @alarm_ns: by kind of row, the shortest event that a trigger here or above wants to hear of
 * @inbox: gains that have no row, or that children passed up
 * @watch: triggers and culprits; NULL in a v1 hierarchy
 * @news: by category, the parts of @inbox that may hold something
 * @queued: bit 0 is set while this group is in @hub's @dirty or @taken
 * @dirty: groups whose hub this is, and whose subtrees recorded something
 * @dirty_node: entry in that list
 * @lock: @own_lock; below IFS_HUB_LEVEL_MAX, that of @hub
 * @own_lock: taken by no interrupt, and never together with another group's
 * @taken: what was taken from @dirty and has yet to move to @pending
 * @pending: groups to flush before this one, deepest first
 * @round: counts the starts and ends of flushes, so it is odd during one
 * @flushed_at: when the last one ended, in jiffies
 * @books: everything flushed so far; NULL once the group is retired
 * @baseline: the statistics at the last reset of interference.stat, or NULL
 * @pending_node: entry in @hub's @pending
 * @wanted: the @round at which this group may leave that
 * @users: its cgroup until rmdir, css_sets, children and file operations
 * @removed: its cgroup, from rmdir on. A group that is freed without this is that
 *	of a failed mkdir: it has recorded nothing, and cgroup_mutex is held.
 * @retirement: frees the counters, after the last of @users
 * @dirty_cpus: CPUs that have a row which a flush must look at
 *
 * The members fall in parts, kept apart because the record path reads the first
 * for every event:
 *
 * @cpu to @watch are set once, but for @blamed_since and @alarm_ns. Those are written
 * under ifs_watch_lock and read without it: for a moment after a change, an
 * event is noted that nobody wants, or missed by a write() that has yet to
 * return.
 *
 * @news to @dirty_node, and @dirty_cpus, are the trail. Any CPU changes them
 * with atomics, about once between two reads. Whoever sets @queued owns
 * @dirty_node until a reader clears it.
 *
 * @taken to @baseline are under @lock, and the next two under that of @hub.
 */
struct ifs_group {
	struct ifs_cpu __percpu *cpu;
	struct ifs_group *parent;
	struct ifs_group *hub;
	unsigned int level;
	u64 blamed_since;
	u64 alarm_ns[IFS_NR_ROW_KINDS];
	struct ifs_inbox *inbox;
	struct ifs_watch *watch;

	atomic_t news[IFS_NR_CATEGORIES] ____cacheline_aligned_in_smp;
	unsigned long queued;
	struct llist_head dirty;
	struct llist_node dirty_node;

	spinlock_t *lock;
	spinlock_t own_lock; /* see above */
	struct llist_node *taken;
	struct rb_root_cached pending;
	u64 round;
	unsigned long flushed_at;
	struct ifs_books *books;
	struct ifs_stats *baseline;
	struct rb_node pending_node;
	u64 wanted;

	refcount_t users;
	struct cgroup *removed;
	struct rcu_work retirement;

	unsigned long dirty_cpus[];
};

/* ifs.c */
void ifs_group_put(struct ifs_group *group);
void ifs_record_slowly(struct task_struct *p, struct ifs_group *group,
		       unsigned int kind, u64 ns);

/* ifs_counters.c */
void ifs_counters_init(void);
struct ifs_stats *ifs_stats_alloc(gfp_t gfp);
struct ifs_group *ifs_group_alloc(struct ifs_group *parent);
void ifs_group_retire(struct ifs_group *group);
void ifs_group_release(struct ifs_group *group);
void ifs_group_announce(struct ifs_group *group, enum ifs_category cat,
			int news);
void ifs_group_leave_trail(struct ifs_group *group);
const struct ifs_books *ifs_group_open(struct ifs_group *group);
void ifs_group_close(struct ifs_group *group);
bool ifs_group_read_totals(struct ifs_group *group, u64 *total,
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
int ifs_changes_show(struct seq_file *sf, void *v);

/* ifs_disk.c */
struct ifs_served __ifs_completing(void);

/* ifs_irq.c */
u64 ifs_task_clock(void);

/* ifs_lock.c */
void ifs_stall_list(struct ifs_stalls *stalls, struct ifs_stall *stall);
void ifs_stall_unlist(struct ifs_stall *stall);
void ifs_locks_leave_cpu(struct ifs_stalls *stalls, struct task_struct *p);
bool ifs_stalls_settle(struct ifs_stalls *stalls, u64 before);

/* ifs_resource.c */
void __ifs_resource_leave_cpu(struct ifs_stalls *stalls, struct task_struct *p,
			      bool asleep, u64 now);
u64 __ifs_resource_wake(struct task_struct *p, struct ifs_served served,
			u64 now);
void __ifs_resource_interrupted(void);
void ifs_resource_pay(struct task_struct *p, u64 now);

/* ifs_sched.c */
bool ifs_throttle_measured(void);
bool ifs_waiters_settle(struct rq *rq, u64 before);

/* ifs_settle.c */
#define IFS_SETTLE_NS (10 * NSEC_PER_MSEC)
#define IFS_SETTLE_BATCH 8

bool ifs_settle(void);

/* ifs_smt.c */
void ifs_smt_switch(struct rq *rq, struct task_struct *prev,
		    struct task_struct *next, u64 now);

/* ifs_spin.c */
void __ifs_spin_pay(void);

/* ifs_steal.c */
bool ifs_steal_measured(void);

/* ifs_v1.c */
extern struct ifs_group *ifs_v1_root;

struct ifs_group *ifs_v1_group(struct cgroup_subsys_state *css);
void ifs_v1_charge(struct task_struct *p, unsigned int kind, u64 ns,
		   unsigned int bucket);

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

/*
 * Adds @ns to a total, and one to @bucket, if that needs nothing but plain stores
 * to this CPU's row: ifs_rows.c says why those are safe.
 */
static __always_inline bool ifs_try_charge(struct ifs_group *group,
					   unsigned int kind, u64 ns,
					   unsigned int bucket)
{
	long number = this_cpu_read(group->cpu->row[kind]);

	return likely(number > 0) &&
	       ifs_row_add(raw_cpu_read(ifs_rows) + number, ns, bucket);
}

static __always_inline void ifs_group_charge(struct ifs_group *group,
					     unsigned int kind, u64 ns,
					     unsigned int bucket)
{
	if (!ifs_try_charge(group, kind, ns, bucket))
		ifs_group_charge_slowly(group, kind, ns, bucket);
}

static __always_inline void ifs_charge(struct task_struct *p,
				       struct ifs_group *group,
				       unsigned int kind, u64 ns,
				       unsigned int bucket)
{
	ifs_group_charge(group, kind, ns, bucket);
	if (ifs_v1_mounted())
		ifs_v1_charge(p, kind, ns, bucket);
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

/*
 * Records that @p, whose v2 group is @group, lost @ns in one event. All that is
 * rare is in one last call, so that the caller need save no register for it.
 */
static __always_inline void ifs_record(struct task_struct *p,
				       struct ifs_group *group,
				       unsigned int kind, u64 ns)
{
	if (unlikely(ifs_v1_mounted() ||
		     ns >= READ_ONCE(group->alarm_ns[kind]) ||
		     !ifs_try_charge(group, kind, ns, ifs_bucket(ns))))
		ifs_record_slowly(p, group, kind, ns);
}

/*
 * Adds @ns to an event that has lasted @event_ns. Unless it has @ended, only
 * the total and the triggers hear of it.
 */
static inline void ifs_pay(struct task_struct *p, struct ifs_group *group,
			   enum ifs_category cat, u64 ns, u64 event_ns,
			   bool ended)
{
	ifs_charge(p, group, cat, ns,
		   ended ? ifs_bucket(event_ns) : IFS_NO_BUCKET);
	if (ns)
		ifs_check_alarm(group, cat, event_ns - ns, event_ns);
}

/*
 * The end of a wait for a lock comes while that lock is held, so it is only
 * stamped. It is recorded when the task next waits, leaves its CPU or returns to
 * user space, and this sees to the last. A worker never returns, and the flag
 * would keep one of io_uring's from going to sleep.
 */
static __always_inline void ifs_pay_later(void)
{
	if (!(current->flags & (PF_KTHREAD | PF_USER_WORKER)) &&
	    !test_thread_flag(TIF_NOTIFY_RESUME))
		set_thread_flag(TIF_NOTIFY_RESUME);
}

static __always_inline void ifs_spin_pay(struct task_struct *curr)
{
	if (unlikely(curr->ifs.spun))
		__ifs_spin_pay();
}

/* Whether @p waits for a sleeping lock. A waker may find it still recording one. */
static __always_inline bool ifs_in_lock_wait(struct task_struct *p)
{
	return READ_ONCE(p->ifs.stall.start) && !READ_ONCE(p->ifs.stall_end);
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

/* False if a wake-up of @p by the caller is sure to end no such wait. */
static __always_inline bool ifs_resource_may_wake(struct task_struct *p)
{
	return IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) &&
	       (p->ifs.resource.sleep.start ||
		READ_ONCE(current->ifs.resource.completing));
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
