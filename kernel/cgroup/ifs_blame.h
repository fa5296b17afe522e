/* SPDX-License-Identifier: GPL-2.0-only */
/* How the hooks name a culprit. They need interrupts off, as when recording. */
#ifndef _CGROUP_IFS_BLAME_H
#define _CGROUP_IFS_BLAME_H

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
	IFS_NR_KINDS,
};

/* A key is a kind and an id, never a pointer, so that it pins nothing. */
#define IFS_KIND_BITS 3
#define IFS_KEY_UNKNOWN 0

static_assert(BIT(IFS_KIND_BITS) >= IFS_NR_KINDS, "a kind would reach the id");

static inline u64 ifs_key(enum ifs_kind kind, u64 id)
{
	return id << IFS_KIND_BITS | kind;
}

static inline enum ifs_kind ifs_key_kind(u64 key)
{
	return key & (BIT(IFS_KIND_BITS) - 1);
}

static inline u64 ifs_key_id(u64 key)
{
	return key >> IFS_KIND_BITS;
}

static inline u64 ifs_task_key(struct task_struct *p)
{
	if (ifs_task_is_idle(p))
		return ifs_key(IFS_KIND_IDLE, 0);
	if (p->flags & PF_KTHREAD)
		return ifs_key(IFS_KIND_KTHREAD, 0);
	return ifs_key(IFS_KIND_CGROUP, cgroup_id(task_dfl_cgroup(p)));
}

/*
 * Since when some cgroup has wanted culprits, by local_clock(); 0 if none.
 * Written under ifs_blame_mutex and read without it. The histories have a hole
 * wherever it was 0, so no wait is split further back than this.
 */
extern u64 ifs_blame_since;

static __always_inline bool ifs_blame_active(void)
{
	return IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) &&
	       unlikely(READ_ONCE(ifs_blame_since));
}

static __always_inline bool ifs_group_blamed(struct ifs_group *group)
{
	return IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS) &&
	       unlikely(READ_ONCE(group->blamed));
}

void __ifs_blame(struct ifs_group *victim, unsigned int slot, u64 key, u64 ns);

/* Blames @key for an event of @ns. */
static __always_inline void ifs_blame(struct ifs_group *victim,
				      enum ifs_category cat, u64 key, u64 ns)
{
	__ifs_blame(victim, ifs_table_slot(cat), key, ns);
}

/* These two need the run queue lock of @cpu. */
void ifs_blame_note_ran(int cpu, struct task_struct *p, u64 until);
void ifs_blame_wait(struct ifs_group *victim, int cpu, u64 from, u64 to);

#endif /* _CGROUP_IFS_BLAME_H */
