/* SPDX-License-Identifier: GPL-2.0-only */
/* What every context switch does for ifs_history.c, under the run queue lock. */
#ifndef _CGROUP_IFS_HISTORY_H
#define _CGROUP_IFS_HISTORY_H

#include "ifs_blame.h"

#define IFS_HISTORY_SIZE 256
#define IFS_RUNDELAY_SLOT ifs_table_slot(IFS_RUNDELAY)

/* @key held the CPU from the end of the turn before until @end. */
struct ifs_turn {
	u64 end;
	u64 key;
	u64 lent_ns;
	u64 lent_key;
};

/**
 * struct ifs_history - who has held one CPU; times are in ns
 * @last: index of the latest turn
 * @taken_ns: how much of @lent_ns the turns have
 * @lent_ns: all loans so far
 * @lent_key: one of those since @taken_ns, or on an idle CPU of the last burst
 * @burst_start: when that burst began
 * @burst_end: when it ended
 * @job_start: when the latest work item that has an owner began
 * @job_lent_ns: @lent_ns then
 * @turn: the latest turns
 */
struct ifs_history {
	unsigned int last;
	u64 taken_ns;
	u64 lent_ns;
	u64 lent_key;
	u64 burst_start;
	u64 burst_end;
	u64 job_start;
	u64 job_lent_ns;
	struct ifs_turn turn[IFS_HISTORY_SIZE];
};

DECLARE_PER_CPU(struct ifs_history *, ifs_history);

void ifs_add_lent_turn(struct ifs_history *h, u64 key, u64 until);
void ifs_split_wait(struct task_struct *p, struct ifs_group *group, int cpu,
		    u64 from, u64 to);
void ifs_sample_wait(struct task_struct *p, struct ifs_group *group, int cpu,
		     u64 when, u32 weight);

static __always_inline struct ifs_history *ifs_history_of(int cpu)
{
	return READ_ONCE(per_cpu(ifs_history, cpu));
}

static __always_inline struct ifs_turn *ifs_add_turn(struct ifs_history *h,
						     u64 key, u64 until)
{
	struct ifs_turn *turn = &h->turn[h->last];

	until = max(until, turn->end);
	if (turn->key != key) {
		h->last = (h->last + 1) % IFS_HISTORY_SIZE;
		turn = &h->turn[h->last];
		turn->key = key;
		turn->lent_ns = 0;
	}
	turn->end = until;
	return turn;
}

/* Notes that @p has held the CPU of @h since the last call. */
static __always_inline void ifs_history_note(struct ifs_history *h,
					     struct task_struct *p, u64 until)
{
	u64 key = ifs_task_key(p);

	if (unlikely(!h))
		return;
	if (unlikely(READ_ONCE(h->lent_ns) != h->taken_ns))
		ifs_add_lent_turn(h, key, until);
	else
		ifs_add_turn(h, key, until);
}

/*
 * Blames those who held @cpu during a wait of @p. Its history must reach @to.
 */
static __always_inline void ifs_blame_wait(struct task_struct *p,
					   struct ifs_group *group, int cpu,
					   u64 from, u64 to)
{
	u64 ns = ifs_elapsed(from, to);
	struct ifs_stride *stride;
	u32 weight;

	if (!IS_ENABLED(CONFIG_CGROUP_IFS_CULPRITS))
		return;
	if (unlikely(ns >= IFS_QUANTUM_NS)) {
		ifs_split_wait(p, group, cpu, from, to);
		return;
	}
	stride = raw_cpu_ptr(group->cpu)->stride + IFS_RUNDELAY_SLOT;
	weight = ifs_advance(stride, ns);
	if (unlikely(weight))
		ifs_sample_wait(p, group, cpu, to - stride->done, weight);
}

#endif /* _CGROUP_IFS_HISTORY_H */
