/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Waits that have not ended. The loader runs ifs_settle() before it reads, and
 * that adds to the totals and the blame what each long wait has gained. The
 * event is counted at the end, in full.
 *
 * A wait can end on another CPU meanwhile. Both sides swap the time into the
 * task's paid word and pay only from what they found there, so nothing counts
 * twice. A short wait is never paid for here, and is spared the swap.
 */
#ifndef BPF_PROGS_SETTLE_H
#define BPF_PROGS_SETTLE_H

#include "bpf_progs/lock.h"
#include "bpf_progs/sched.h"

/*
 * When this round of settling began, by CLOCK_MONOTONIC and by the run queues.
 */
__u64 settle_now_ns, settle_clock_ns;

/* The clock of an idle CPU is stale, so this takes that of the caller's. */
static __always_inline void read_clocks(void)
{
	settle_clock_ns = bpf_get_current_task_btf()->se.cfs_rq->rq->clock;
	settle_now_ns = bpf_ktime_get_ns();
}

/* These work on any task's address. */
static __always_inline bool is_waiting(struct task_struct *task)
{
	if (bpf_core_field_exists(task->se.sched_delayed) &&
	    BPF_CORE_READ(task, se.sched_delayed))
		return false;
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_rq) &&
	       BPF_CORE_READ(task, se.cfs_rq, rq, curr) != task;
}

/* If not, it has run since in a cgroup that is not watched. */
static __always_inline bool has_stamps_of(const struct task_state *state,
					  struct task_struct *task)
{
	return state->switches == (__u32)(BPF_CORE_READ(task, nvcsw) +
					  BPF_CORE_READ(task, nivcsw));
}

__noinline __u32 other_task_route(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	__u32 route = is_wanted(task) ? route_search((__u64)cgroup_read(task)) :
					0;

	return route ? route | BACKGROUND(task, BPF_CORE_READ) : 0;
}

/* When the wait for a CPU that @state shows began, or 0. */
static __always_inline __u64 waiting_since(const struct task_state *state)
{
	if (state->phase == TASK_PREEMPTED)
		return state->left_ns;
	if (state->phase == TASK_ASLEEP && state->woken_ns)
		return larger(state->woken_ns, state->left_ns);
	return state->woken_ns;
}

static __always_inline bool is_due(__u64 since_ns, __u64 paid_ns)
{
	return since_ns && elapsed(larger(since_ns, paid_ns), settle_now_ns) >=
				   SETTLE_AGE_NS;
}

/* Pays for the wait, and returns the run delay whose time is known. */
__noinline __u64 settle_totals(__u32 route, __u32 pid)
{
	struct task_state *state = task_state(pid, false);
	__u64 word, fresh, ns, throttle_ns = 0;
	struct throttle_reading now = {};
	struct task_struct *task;
	struct cfs_rq *cfs_rq;

	if (!state)
		return 0;
	/* The word first: if the wait ends after this, the swap below fails. */
	word = READ_ONCE(state->paid_ns);
	ns = waiting_since(state);
	task = (struct task_struct *)state->task;
	if (!is_due(ns, word) || !is_waiting(task))
		return 0;
	if (state->phase == TASK_PREEMPTED && !has_stamps_of(state, task))
		return 0;
	cfs_rq = BPF_CORE_READ(task, se.cfs_rq);
	if (state->throttle_queue == (__u64)cfs_rq &&
	    BPF_CORE_READ(task, prio) >= MAX_RT_PRIO) {
		now = THROTTLE_READ(cfs_rq, BPF_CORE_READ);
		throttle_ns = throttled_part(state, now, settle_clock_ns,
					     settle_now_ns - ns);
	}
	if (word > ns)
		throttle_ns =
			larger(throttle_ns, state->paid_throttle_ns[word & 1]);
	ns = settle_now_ns - ns;
	fresh = (settle_now_ns & ~1ULL) | (~word & 1);
	state->paid_throttle_ns[fresh & 1] = throttle_ns;
	if (__sync_val_compare_and_swap(&state->paid_ns, word, fresh) != word)
		return 0;
	ns = record_unpaid(state, route, word, settle_now_ns, ns, &throttle_ns,
			   false);
	detail_thread(route, (__u64)task, ns + throttle_ns);
	return now.open ? 0 : ns;
}

__noinline int settle_lock(__u32 route, __u32 pid)
{
	struct task_state *state = task_state(pid, false);
	__u64 word, since_ns, paid_ns;

	if (!state)
		return 0;
	word = READ_ONCE(state->lock_paid_ns);
	since_ns = READ_ONCE(state->lock) ? state->lock_start_ns : 0;
	if (!is_due(since_ns, word) ||
	    __sync_val_compare_and_swap(&state->lock_paid_ns, word,
					settle_now_ns) != word)
		return 0;
	paid_ns = elapsed(since_ns, word);
	record_rest(route, state->lock_cat, settle_now_ns - since_ns, paid_ns,
		    false);
	return lock_blame(route, pid, settle_now_ns - since_ns - paid_ns, 0);
}

__noinline int settle_sleep(__u32 route, __u32 pid)
{
	struct task_state *state = task_state(pid, false);
	struct task_struct *task;
	__u64 word;

	if (!state)
		return 0;
	word = READ_ONCE(state->sleep_paid_ns);
	task = (struct task_struct *)state->task;
	/* One that was woken is paid for when it runs. */
	if (!sleep_counts(state) || state->woken_ns > state->left_ns ||
	    !is_due(state->left_ns, word) || !BPF_CORE_READ(task, __state) ||
	    !has_stamps_of(state, task))
		return 0;
	if (__sync_val_compare_and_swap(&state->sleep_paid_ns, word,
					settle_now_ns) != word)
		return 0;
	return sleep_pay(route, pid, word, settle_now_ns, false);
}

static long settle_slot(__u32 index, __u32 *first)
{
	__u32 slot = *first + index, route, pid;
	struct task_state *state = bpf_map_lookup_elem(&tasks, &slot);
	struct task_struct *task;
	__u64 ns;

	if (!state || !state->pid ||
	    (!state->lock && !sleep_counts(state) &&
	     !is_due(waiting_since(state), 0)))
		return 0;
	pid = state->pid;
	task = (struct task_struct *)state->task;
	route = BPF_CORE_READ(task, pid) == (int)pid ?
			other_task_route((__u64)task) :
			0;
	if (!route)
		return 0;
	settle_lock(route, pid);
	settle_sleep(route, pid);
	ns = settle_totals(route, pid);
	if (blame_armed && ns >= BLAME_QUANTUM_NS)
		blame_wait(route,
			   (__u64)BPF_CORE_READ(task, se.cfs_rq, rq, cpu)
					   << 32 |
				   pid,
			   settle_now_ns, ns, ns);
	return 0;
}

/* Attached to nothing. Preemption is off, so each run takes only some slots. */
SEC("raw_tp")
int ifs_settle(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 first = ctx->args[0];

	if (!first)
		read_clocks();
	bpf_loop(SETTLE_SLOTS, settle_slot, &first, 0);
	return 0;
}

static __always_inline void seed_wait(struct task_state *state,
				      struct task_struct *task)
{
	__u64 age_ns = 0;

	if (bpf_core_field_exists(task->sched_info.last_queued) &&
	    task->sched_info.last_queued)
		age_ns = elapsed(task->sched_info.last_queued, settle_clock_ns);
	throttle_start(state, task);
	state->paid_ns = settle_now_ns & ~1ULL;
	state->paid_throttle_ns[0] =
		state->throttle_queue && state->throttle_open ? age_ns : 0;
	state->left_ns = settle_now_ns - age_ns;
	state->switches = switches_of(task);
	state->moves = 0;
	state->held = task->prio < MAX_RT_PRIO ? budget_spent(task, false) : 0;
	state->phase = TASK_PREEMPTED;
}

/* Since Linux 6.15, the detector of hung tasks may note which lock it is. */
static __always_inline unsigned long blocker_of(struct task_struct *task)
{
	unsigned long word = bpf_core_field_exists(task->blocker) ?
				     BPF_CORE_READ(task, blocker) :
				     0;

	return (word & BLOCKER_TYPE) == BLOCKER_SEMAPHORE ? 0 : word;
}

/* Takes up the waits that began before their cgroup was watched. */
SEC("iter/task")
int ifs_seed(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct task_state *state;
	unsigned long blocker;
	struct cpu_state *cpu;
	bool waiting;
	__u32 how;

	if (!task)
		return 0;
	/* A CPU that one task holds may never switch. */
	cpu = cpu_state(task->se.cfs_rq->rq->cpu);
	if (cpu && !cpu->rq)
		cpu->rq = (__u64)task->se.cfs_rq->rq;
	waiting = is_waiting(task);
	blocker = blocker_of(task);
	how = task->flags & PF_KTHREAD ? 0 : task->__state;
	if (!task_route(task) ||
	    (!waiting && !blocker && !(how & TASK_UNINTERRUPTIBLE)))
		return 0;
	state = task_state(task->pid, true);
	if (!state)
		return 0;
	state->task = (__u64)task;
	if (waiting && !waiting_since(state))
		seed_wait(state, task);
	if (cpu && !waiting && !blocker &&
	    (state->phase != TASK_ASLEEP ||
	     state->switches != switches_of(task))) {
		state->switches = switches_of(task);
		state->left_ns = settle_now_ns;
		state->woken_ns = 0;
		begin_sleep(state, task, cpu, how);
	}
	if (!blocker || state->lock)
		return 0;
	state->lock_cat = (blocker & BLOCKER_TYPE) == BLOCKER_MUTEX ?
				  TRACER_MUTEX :
				  TRACER_RWSEM;
	state->lock_start_ns = settle_now_ns;
	state->lock = blocker & ~BLOCKER_TYPE;
	if (blame_armed)
		lock_note_holder(state, state->lock_cat == TRACER_MUTEX ?
						LCB_F_MUTEX :
						LCB_F_WRITE);
	/* If it got the lock meanwhile, no end will come. */
	if (blocker_of(task) != blocker)
		state->lock = 0;
	return 0;
}

#endif
