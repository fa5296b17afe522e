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
struct task_struct;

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

/* A wait for a sleeping lock. It lives on the stack and starts out zeroed. */
struct ifs_wait {
	u64 start;
	u64 owner;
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
void __cgroup_ifs_softirq_enter(void);
void __cgroup_ifs_softirq_ran(unsigned int vec_nr);
void __cgroup_ifs_softirq_exit(void);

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

/* ksoftirqd interrupts nobody: the tasks behind it count rundelay. */
static __always_inline void cgroup_ifs_softirq_enter(bool ksoftirqd)
{
	if (cgroup_ifs_enabled() && !ksoftirqd)
		__cgroup_ifs_softirq_enter();
}

static __always_inline void cgroup_ifs_softirq_ran(unsigned int vec_nr)
{
	if (cgroup_ifs_culprits_enabled())
		__cgroup_ifs_softirq_ran(vec_nr);
}

static __always_inline void cgroup_ifs_softirq_exit(bool ksoftirqd)
{
	if (cgroup_ifs_enabled() && !ksoftirqd)
		__cgroup_ifs_softirq_exit();
}

/* Locks. guard(cgroup_ifs_spin)() times the rest of a spinning slow path. */

u64 __cgroup_ifs_spin_begin(void);
void __cgroup_ifs_spin_end(u64 start);
void __cgroup_ifs_wait_begin(struct ifs_wait *wait, struct task_struct *owner);
void __cgroup_ifs_wait_end(const struct ifs_wait *wait, enum ifs_category cat);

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
						  struct task_struct *owner)
{
	if (cgroup_ifs_enabled())
		__cgroup_ifs_wait_begin(wait, owner);
}

/* Does nothing if the wait never began. */
static __always_inline void cgroup_ifs_wait_end(const struct ifs_wait *wait,
						enum ifs_category cat)
{
	if (cgroup_ifs_enabled() && wait->start)
		__cgroup_ifs_wait_end(wait, cat);
}

/* The scheduler. Those that take a run queue need its lock. */

void __cgroup_ifs_fork(struct task_struct *p);
void __cgroup_ifs_wake_remote(struct task_struct *p, u64 now);
void __cgroup_ifs_enqueue(struct rq *rq, struct task_struct *p);
void __cgroup_ifs_dequeue(struct rq *rq, struct task_struct *p);
void __cgroup_ifs_switch(struct rq *rq, struct task_struct *prev,
			 struct task_struct *next);
void __cgroup_ifs_tick(struct rq *rq);
void __cgroup_ifs_steal(struct rq *rq, u64 ns);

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
