/* SPDX-License-Identifier: GPL-2.0-only */
/* How the hooks name a culprit. They need interrupts off, as when recording. */
#ifndef _CGROUP_IFS_BLAME_H
#define _CGROUP_IFS_BLAME_H

#include <linux/bitfield.h>
#include <linux/hash.h>
#include <linux/math64.h>
#include <linux/sched/rt.h>

#include "ifs.h"

/* Events this long are blamed exactly; shorter ones are sampled this often. */
#define IFS_QUANTUM_NS NSEC_PER_MSEC

/* Each has a row in ifs_kinds[]. */
enum ifs_kind {
	IFS_KIND_UNKNOWN,
	IFS_KIND_CGROUP,
	IFS_KIND_SELF,
	IFS_KIND_KTHREAD,
	IFS_KIND_IDLE,
	IFS_KIND_IRQ,
	IFS_KIND_VECTOR,
	IFS_KIND_SOFTIRQ,
	IFS_KIND_LIMIT,
	IFS_KIND_DEVICE,
	IFS_NR_KINDS,
};

/* Values of ifs_task::held. The first two are also the ids of those limits. */
enum ifs_budget {
	IFS_BUDGET_DEADLINE = 1,
	IFS_BUDGET_REALTIME,
	IFS_BUDGET_YIELDED,
};

/*
 * The other limits. The id of one that a cgroup sets also has that of its css,
 * by which it is found, and some of the cgroup's, since the former is reused.
 */
enum ifs_limit {
	IFS_LIMIT_NODE = IFS_BUDGET_YIELDED + 1,
	IFS_LIMIT_FRAGMENTATION,
	IFS_LIMIT_MEMORY_MAX,
	IFS_LIMIT_MEMORY_HIGH,
	IFS_LIMIT_IO_MAX,
	IFS_LIMIT_SWAP_HIGH,
};

#define IFS_LIMIT_WHICH GENMASK_ULL(3, 0)
#define IFS_LIMIT_CSS GENMASK_ULL(27, 4)
#define IFS_LIMIT_CGROUP GENMASK_ULL(51, 28)

/*
 * A key is an id, marks, a via and a kind. It is never a pointer, so that it
 * pins nothing.
 */
#define IFS_KIND_BITS 4
#define IFS_VIA_MASK GENMASK_ULL(7, 4)
#define IFS_MARK_MASK GENMASK_ULL(11, 8)
#define IFS_ID_SHIFT 12
#define IFS_KEY_UNKNOWN 0
static_assert(BIT(IFS_KIND_BITS) >= IFS_NR_KINDS, "a kind would reach the via");

/* How a culprit took the time, if not by running itself. */
#define IFS_VIA_NET_RX (1ULL << IFS_KIND_BITS)
#define IFS_VIA_KSOFTIRQD (2ULL << IFS_KIND_BITS)
#define IFS_VIA_KWORKER (3ULL << IFS_KIND_BITS)
#define IFS_VIA_WRITEBACK (4ULL << IFS_KIND_BITS)
#define IFS_VIA_JOURNAL (5ULL << IFS_KIND_BITS)
#define IFS_VIA_KSWAPD (6ULL << IFS_KIND_BITS)
/* Of a limit on memory: others hold most of what it allows. */
#define IFS_VIA_SHARED (7ULL << IFS_KIND_BITS)

#define IFS_INFERRED BIT_ULL(8)
#define IFS_REALTIME BIT_ULL(9)
#define IFS_BACKGROUND BIT_ULL(10)
#define IFS_CALLER BIT_ULL(11)

static inline u64 ifs_key(enum ifs_kind kind, u64 id)
{
	return id << IFS_ID_SHIFT | kind;
}

static inline enum ifs_kind ifs_key_kind(u64 key)
{
	return key & (BIT(IFS_KIND_BITS) - 1);
}

static inline u64 ifs_key_id(u64 key)
{
	return key >> IFS_ID_SHIFT;
}

static inline u64 ifs_limit_id(enum ifs_limit limit,
			       struct cgroup_subsys_state *css)
{
	return limit | FIELD_PREP(IFS_LIMIT_CSS, (u64)css->id) |
	       FIELD_PREP(IFS_LIMIT_CGROUP, cgroup_id(css->cgroup));
}

static inline u64 ifs_cgroup_key(struct task_struct *p)
{
	return ifs_key(IFS_KIND_CGROUP, cgroup_id(task_dfl_cgroup(p)));
}

/* Idle tasks are kernel threads too. @p may be running on another CPU. */
static __always_inline u64 ifs_task_key(struct task_struct *p)
{
	/* The flags that change meanwhile are others. */
	if (likely(!(data_race(p->flags) & PF_KTHREAD)))
		return ifs_cgroup_key(p) |
		       (rt_or_dl_prio(READ_ONCE(p->prio)) ? IFS_REALTIME : 0);
	if (ifs_task_is_idle(p))
		return ifs_key(IFS_KIND_IDLE, 0);
	return READ_ONCE(p->ifs.behalf) ?: ifs_key(IFS_KIND_KTHREAD, 0);
}

/* From 0 to just under @total, evenly spread over any run of seeds. */
static inline u64 ifs_draw(u64 seed, u64 total)
{
	return mul_u64_u32_shr(total, hash_64(seed, 32), 32);
}

static __always_inline bool ifs_blame_active(void)
{
	return IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) &&
	       unlikely(READ_ONCE(ifs_blame_since));
}

static __always_inline bool ifs_group_blamed(struct ifs_group *group)
{
	return IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) &&
	       unlikely(READ_ONCE(group->blamed_since));
}

/* ifs_blame.c. @p is the victim, in @group. */
void ifs_emit(struct task_struct *p, struct ifs_group *group, unsigned int slot,
	      u64 key, u64 ns, bool exact);
u32 ifs_next_stride(struct ifs_stride *stride);
bool __ifs_blame_has_room(void);
void __ifs_blame(struct task_struct *p, struct ifs_group *group,
		 unsigned int slot, u64 key, u64 ns);

#define IFS_SHARES 8

/**
 * struct ifs_shares - the culprits of one wait, merged to save room on the ring
 * @victim: who waited
 * @group: in which group
 * @slot: the category's table
 * @sampled: the time is a sample's, so one culprit is drawn to take it all
 * @marks: what to add to each key
 * @nr: how many there are so far
 * @key: their keys
 * @ns: and their times
 */
struct ifs_shares {
	struct task_struct *victim;
	struct ifs_group *group;
	unsigned int slot;
	bool sampled;
	u64 marks;
	unsigned int nr;
	u64 key[IFS_SHARES];
	u64 ns[IFS_SHARES];
};

void ifs_shares_add(struct ifs_shares *shares, u64 key, u64 ns);
void ifs_shares_emit(struct ifs_shares *shares);

/*
 * Adds a short event. If a sample falls within it, returns the time that the
 * sample stands for; it fell @stride->done before the event's end.
 */
static __always_inline u32 ifs_advance(struct ifs_stride *stride, u32 ns)
{
	stride->done += ns;
	return unlikely(stride->done >= stride->length) ?
		       ifs_next_stride(stride) :
		       0;
}

/* Whether this CPU's ring can take the blame for a long wait. */
static inline bool ifs_blame_has_room(void)
{
	return !ifs_blame_active() || __ifs_blame_has_room();
}

/* Blames @key for an event of @ns. */
static __always_inline void ifs_blame(struct task_struct *p,
				      struct ifs_group *group,
				      enum ifs_category cat, u64 key, u64 ns)
{
	__ifs_blame(p, group, ifs_table_slot(cat), key, ns);
}

/* ifs_history.c */
void ifs_history_lend(u64 key, u64 ns);
void ifs_history_open_job(void);
void ifs_history_close_job(u64 key);

/* ifs_behalf.c */
u64 ifs_asker(void);
void ifs_packets_begin(void);
u64 ifs_packets_owner(unsigned int vec_nr);
void ifs_work_for(u64 key);

/* ifs_calls.c */
#define IFS_CALL_BITS 2

void __ifs_note_waker(struct task_struct *p);

/* One wake-up in four, irregularly, or wakers that take turns could hide. */
static __always_inline bool ifs_call_is_sampled(struct task_struct *p)
{
	/* It may still be switching out, and either count will do. */
	return !hash_32(data_race(p->nvcsw), IFS_CALL_BITS);
}

/* The caller is waking @p, which cannot run meanwhile. */
static __always_inline void ifs_note_waker(struct task_struct *p)
{
	if (ifs_blame_active() &&
	    (ifs_in_lock_wait(p) || ifs_call_is_sampled(p)))
		__ifs_note_waker(p);
}

#endif /* _CGROUP_IFS_BLAME_H */
