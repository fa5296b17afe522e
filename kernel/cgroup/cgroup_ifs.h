/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks of the cgroup interference statistics (IFS). Each is a no-op behind a
 * static key until IFS is enabled, and is compiled out without it.
 */
#ifndef _LINUX_CGROUP_IFS_H
#define _LINUX_CGROUP_IFS_H

#include <linux/cleanup.h>
#include <linux/jump_label.h>
#include <linux/types.h>

struct cgroup;
struct rq;
struct sk_buff;
struct sock;
struct task_struct;
struct work_struct;

enum ifs_category {
#define IFS_CATEGORY(id, ...) id,
#include <linux/cgroup_ifs_list.h>
#undef IFS_CATEGORY
	IFS_NR_CATEGORIES,
};

/* Interrupts that have no IRQ number. The values show in the culprits file. */
enum ifs_vector {
	IFS_VECTOR_TIMER,
	IFS_VECTOR_CALL,
	IFS_VECTOR_WORK,
	IFS_VECTOR_OTHER,
	IFS_NR_VECTORS,
};

/*
 * A wait for a sleeping lock, memory or a journal. It lives on the stack and starts out zeroed. One
 * that begins within another of its sort does not count.
 */
struct ifs_wait {
	bool counts;
};

#ifdef CONFIG_CGROUP_IFS
DECLARE_STATIC_KEY_FALSE(cgroup_ifs_key);

#define cgroup_ifs_enabled() static_branch_unlikely(&cgroup_ifs_key)
#else
#define cgroup_ifs_enabled() false
#endif

/* Whatever follows is referenced only where cgroup_ifs_enabled() may hold. */

void __cgroup_ifs_init(void);
int __cgroup_ifs_alloc(struct cgroup *cgrp);
void __cgroup_ifs_get(struct cgroup *cgrp);
void __cgroup_ifs_put(struct cgroup *cgrp);
void __cgroup_ifs_offline(struct cgroup *cgrp);
void __cgroup_ifs_free(struct cgroup *cgrp);

static inline void cgroup_ifs_init(void)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS))
		__cgroup_ifs_init();
}

static inline int cgroup_ifs_alloc(struct cgroup *cgrp)
{
	return cgroup_ifs_enabled() ? __cgroup_ifs_alloc(cgrp) : 0;
}

/* For each css_set that leads to @cgrp. The counters go with the last. */
static inline void cgroup_ifs_get(struct cgroup *cgrp)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_get(cgrp);
}

static inline void cgroup_ifs_put(struct cgroup *cgrp)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_put(cgrp);
}

static inline void cgroup_ifs_offline(struct cgroup *cgrp)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_offline(cgrp);
}

static inline void cgroup_ifs_free(struct cgroup *cgrp)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_free(cgrp);
}

/* Interrupts. All but cgroup_ifs_softirq_ran() need interrupts off. */

void __cgroup_ifs_hardirq_enter(void);
void __cgroup_ifs_hardirq_exit(void);
void __cgroup_ifs_note_irq(unsigned int irq);
void __cgroup_ifs_note_vector(enum ifs_vector vector);
void __cgroup_ifs_softirq_enter(bool ksoftirqd);
void __cgroup_ifs_softirq_ran(unsigned int vec_nr);
void __cgroup_ifs_softirq_exit(bool ksoftirqd);

#define cgroup_ifs_culprits_enabled() \
	(IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) && cgroup_ifs_enabled())

static __always_inline void cgroup_ifs_hardirq_enter(void)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_hardirq_enter();
}

static __always_inline void cgroup_ifs_hardirq_exit(void)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_hardirq_exit();
}

static __always_inline void cgroup_ifs_note_irq(unsigned int irq)
{
	if (cgroup_ifs_culprits_enabled())
		__cgroup_ifs_note_irq(irq);
}

static __always_inline void cgroup_ifs_note_vector(enum ifs_vector vector)
{
	if (cgroup_ifs_culprits_enabled())
		__cgroup_ifs_note_vector(vector);
}

static __always_inline void cgroup_ifs_softirq_enter(bool ksoftirqd)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_softirq_enter(ksoftirqd);
}

static __always_inline void cgroup_ifs_softirq_ran(unsigned int vec_nr)
{
	if (cgroup_ifs_culprits_enabled())
		__cgroup_ifs_softirq_ran(vec_nr);
}

static __always_inline void cgroup_ifs_softirq_exit(bool ksoftirqd)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_softirq_exit(ksoftirqd);
}

/* Locks. guard(cgroup_ifs_spin)() times the rest of a spinning slow path. */

u64 __cgroup_ifs_spin_begin(void);
void __cgroup_ifs_spin_end(u64 start);
bool __cgroup_ifs_wait_begin(enum ifs_category cat, struct task_struct *owner);
void __cgroup_ifs_wait_end(void);
void __cgroup_ifs_resume(void);

static __always_inline u64 cgroup_ifs_spin_begin(void)
{
	return cgroup_ifs_enabled() ? __cgroup_ifs_spin_begin() : 0;
}

static __always_inline void cgroup_ifs_spin_end(u64 start)
{
	if (cgroup_ifs_enabled() && start)
		__cgroup_ifs_spin_end(start);
}

DEFINE_CLASS(cgroup_ifs_spin, u64, cgroup_ifs_spin_end(_T),
	     cgroup_ifs_spin_begin(), void)

/* @owner is NULL, or was read with preemption disabled ever since. */
static __always_inline void cgroup_ifs_wait_begin(struct ifs_wait *wait,
						  enum ifs_category cat,
						  struct task_struct *owner)
{
	if (cgroup_ifs_enabled())
		wait->counts = __cgroup_ifs_wait_begin(cat, owner);
}

/* Does nothing if the wait never began. */
static __always_inline void cgroup_ifs_wait_end(const struct ifs_wait *wait)
{
	if (cgroup_ifs_enabled() && wait->counts)
		__cgroup_ifs_wait_end();
}

/* Records the caller's last waits, before it returns to user space or moves. */
static __always_inline void cgroup_ifs_resume(void)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_resume();
}

/*
 * Work that the kernel does for a cgroup. Packets and items are only addresses.
 */
void __cgroup_ifs_packet_sent(const struct sk_buff *skb);
void __cgroup_ifs_packet_received(const struct sk_buff *skb);
void __cgroup_ifs_packet_delivered(struct sock *sk);
void __cgroup_ifs_work_queued(const struct work_struct *work);
void __cgroup_ifs_work_begin(const struct work_struct *work);
void __cgroup_ifs_work_end(void);

/*
 * Since when some cgroup has wanted culprits, by local_clock(); 0 if none.
 * Written under ifs_blame_mutex and read without it. The histories have a hole
 * wherever it was 0, so no wait is split further back than this.
 */
extern u64 ifs_blame_since;

static __always_inline bool cgroup_ifs_blaming(void)
{
	return cgroup_ifs_culprits_enabled() && READ_ONCE(ifs_blame_since);
}

static __always_inline void cgroup_ifs_packet_sent(const struct sk_buff *skb)
{
	if (cgroup_ifs_blaming())
		__cgroup_ifs_packet_sent(skb);
}

static __always_inline void
cgroup_ifs_packet_received(const struct sk_buff *skb)
{
	if (cgroup_ifs_blaming())
		__cgroup_ifs_packet_received(skb);
}

static __always_inline void cgroup_ifs_packet_delivered(struct sock *sk)
{
	if (cgroup_ifs_blaming())
		__cgroup_ifs_packet_delivered(sk);
}

static __always_inline void
cgroup_ifs_work_queued(const struct work_struct *work)
{
	if (cgroup_ifs_blaming())
		__cgroup_ifs_work_queued(work);
}

static __always_inline void
cgroup_ifs_work_begin(const struct work_struct *work)
{
	if (cgroup_ifs_blaming())
		__cgroup_ifs_work_begin(work);
}

static __always_inline void cgroup_ifs_work_end(void)
{
	if (cgroup_ifs_culprits_enabled())
		__cgroup_ifs_work_end();
}

/* The scheduler. Those that take a run queue need its lock. */

void __cgroup_ifs_rq_init(struct rq *rq);
void __cgroup_ifs_fork(struct task_struct *p);
void __cgroup_ifs_wake_remote(struct task_struct *p, u64 now);
void __cgroup_ifs_enqueue(struct rq *rq, struct task_struct *p);
void __cgroup_ifs_dequeue(struct rq *rq, struct task_struct *p);
void __cgroup_ifs_switch(struct rq *rq, struct task_struct *prev,
			 struct task_struct *next);
void __cgroup_ifs_tick(struct rq *rq);
void __cgroup_ifs_steal(struct rq *rq, u64 ns);

static inline void cgroup_ifs_rq_init(struct rq *rq)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS))
		__cgroup_ifs_rq_init(rq);
}

static __always_inline void cgroup_ifs_fork(struct task_struct *p)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_fork(p);
}

static __always_inline void cgroup_ifs_wake_remote(struct task_struct *p,
						   u64 now)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_wake_remote(p, now);
}

static __always_inline void cgroup_ifs_enqueue(struct rq *rq,
					       struct task_struct *p)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_enqueue(rq, p);
}

static __always_inline void cgroup_ifs_dequeue(struct rq *rq,
					       struct task_struct *p)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_dequeue(rq, p);
}

static __always_inline void cgroup_ifs_switch(struct rq *rq,
					      struct task_struct *prev,
					      struct task_struct *next)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_switch(rq, prev, next);
}

static __always_inline void cgroup_ifs_tick(struct rq *rq)
{
	if (IS_ENABLED(CONFIG_CGROUP_IFS_SMT) && cgroup_ifs_enabled())
		__cgroup_ifs_tick(rq);
}

static __always_inline void cgroup_ifs_steal(struct rq *rq, u64 ns)
{
	if (cgroup_ifs_enabled() && ns)
		__cgroup_ifs_steal(rq, ns);
}

#endif /* _LINUX_CGROUP_IFS_H */
