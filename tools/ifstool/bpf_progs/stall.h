/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * memstall and iowait. A reclaim lies between two tracepoints, and is paid for
 * piece by piece, so that it holds no time that is stolen. The rest are sleeps,
 * which are sorted as they begin, by what the task has just done.
 *
 * io_uring claims to wait for I/O whatever it waits for, and AIO and journals never
 * do. Such a sleep counts only if a disk, or a journal's thread, ends it. A task
 * that has waited for a journal is then taken at its word until it sleeps idly.
 * No tracepoint shows a limit taking a bio, so the first wait for one only marks
 * the task.
 *
 * Kernel threads have neither. They wait for those whom they work for.
 */
#ifndef BPF_PROGS_STALL_H
#define BPF_PROGS_STALL_H

#include "bpf_progs/disk.h"

/* Stands still while time is stolen on this CPU. */
static __always_inline __u64 task_clock(const struct cpu_state *cpu,
					__u64 now_ns)
{
	return now_ns - cpu->hardirq_ns - cpu->softirq_ns - cpu->spin_ns;
}

static __always_inline bool in_memstall(struct task_struct *task)
{
	return bpf_core_field_exists(task->in_memstall) &&
	       BPF_CORE_READ_BITFIELD(task, in_memstall);
}

/* Blames @ns, which ended at @piece->to_ns. */
static __always_inline void stall_blame(struct stall_piece *piece,
					struct task_state *state,
					bool is_memory, __u64 ns)
{
	struct tracer_row *row =
		blame_armed && ns ?
			route_row(piece->route, bpf_get_smp_processor_id()) :
			NULL;
	struct task_struct *task = (struct task_struct *)state->task;

	piece->weight_ns =
		row ? blame_weight(row,
				   is_memory ? TRACER_MEMSTALL : TRACER_IOWAIT,
				   ns) :
		      0;
	if (!piece->weight_ns)
		return;
	piece->route |= BACKGROUND(task, BPF_CORE_READ);
	detail_thread(piece->route, state->task, piece->weight_ns);
	if (is_memory)
		blame_memory(piece);
	else
		blame_disk(piece);
}

/* Pays for the part of a reclaim that the task has spent on this CPU. */
__noinline int reclaim_pay(__u32 route, __u32 pid, __u64 now_ns, bool ended)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct stall_piece piece = { .route = route,
				     .pid = pid,
				     .to_ns = now_ns };
	struct task_state *state = task_state(pid, false);
	__u64 ns;

	if (!cpu || !state)
		return 0;
	ns = elapsed(state->stall_from_ns, task_clock(cpu, now_ns));
	record_rest(route, TRACER_MEMSTALL, state->stall_ns + ns,
		    state->stall_ns, ended);
	state->stall_ns += ns;
	stall_blame(&piece, state, true, ns);
	return 0;
}

static __always_inline int reclaim_begin(enum stall_reason reason)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state;
	__u64 cgroup;

	/* Whoever lowers a limit, or asks for reclaim or compaction, passes here too. */
	if (!cpu || task->flags & PF_KTHREAD ||
	    (has_psi && reason != FOR_NODE && !in_memstall(task)))
		return 0;
	state = task_state(task->pid, true);
	if (!state)
		return 0;
	state->task = (__u64)task;
	cgroup = memory_limit_find(task->pid, reason);
	if (blame_armed)
		limit_note(cpu, state->stall_limit, cgroup);
	state->stall_ns = 0;
	state->stall_from_ns = task_clock(cpu, bpf_ktime_get_ns());
	state->stall |= STALL_RECLAIMING;
	return 0;
}

SEC("raw_tp")
int ifs_reclaim_memcg(void *ctx)
{
	return reclaim_begin(FOR_MEMCG);
}

SEC("raw_tp")
int ifs_reclaim_node(void *ctx)
{
	return reclaim_begin(FOR_NODE);
}

SEC("raw_tp")
int ifs_compact(void *ctx)
{
	return reclaim_begin(FOR_COMPACTION);
}

/* Ends all three. The first argument of a reclaim's end is how many pages it freed. */
SEC("raw_tp")
int ifs_reclaim_end(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = task->pid ? task_state(task->pid, false) :
					       NULL;
	__u32 route = task_route(task);

	if (!state || !(state->stall & STALL_RECLAIMING))
		return 0;
	state->stall = (state->stall & ~STALL_RECLAIMING) | STALL_RECLAIMED;
	if (blame_armed && LIMIT_OF(state->stall_limit) != TRACER_FRAGMENTATION)
		note_growth(task, state, state->stall_limit, 0, ctx->args[0]);
	return route ? reclaim_pay(route, task->pid, bpf_ktime_get_ns(), true) :
		       0;
}

static __always_inline bool awaits_disk(const struct task_state *state)
{
	return state->stall & (STALL_SUBMITTED | STALL_ASYNC);
}

/* @how is the state in which it sleeps; the last two are the task's own marks. */
static __always_inline enum sleep_kind
sort_sleep(const struct task_state *state, __u32 how, bool for_io,
	   bool for_memory)
{
	if (state->stall & STALL_RECLAIMING || for_memory)
		return SLEEP_MEMSTALL;
	if ((how & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) !=
	    TASK_UNINTERRUPTIBLE)
		return for_io || awaits_disk(state) ? SLEEP_FOR_DISK :
						      SLEEP_PLAIN;
	if (for_io)
		return state->stall & STALL_REREADING ? SLEEP_MEMSTALL :
							SLEEP_IOWAIT;
	if (state->lock)
		return SLEEP_PLAIN;
	/* The penalty of memory.high, where PSI is off. */
	if (how == TASK_KILLABLE && state->stall & STALL_RECLAIMED &&
	    LIMIT_OF(state->stall_limit) == TRACER_MEMORY_HIGH)
		return SLEEP_MEMSTALL;
	return state->stall & STALL_JOURNAL ? SLEEP_IOWAIT : SLEEP_FOR_JOURNAL;
}

/* For a sleep that began at @state->left_ns. Returns as memory_limit_find() does. */
__noinline __u64 stall_sleep(__u32 pid, __u32 how, bool for_io, bool for_memory)
{
	struct task_state *state = task_state(pid, false);
	enum sleep_kind kind;
	__u64 cgroup = 0;

	if (!state)
		return 0;
	kind = sort_sleep(state, how, for_io, for_memory);
	state->stall_from_ns = state->left_ns;
	if (!(state->stall & STALL_RECLAIMING)) {
		state->stall_ns = 0;
		state->stall_limit = 0;
		if (blame_armed && kind == SLEEP_MEMSTALL)
			cgroup = memory_limit_find(pid, FOR_EVICTED);
		else if ((blame_armed && kind == SLEEP_IOWAIT) ||
			 (kind == SLEEP_FOR_DISK && awaits_disk(state)))
			cgroup = io_limit_find(pid);
	}
	/* One readahead can take several waits. */
	state->stall &= STALL_RECLAIMING | STALL_ASYNC |
			(how & TASK_UNINTERRUPTIBLE ?
				 STALL_JOURNAL | STALL_REREADING :
				 0);
	/* Last, since it opens the wait to ifs_settle(). */
	state->sleep_kind = kind;
	return cgroup;
}

static __always_inline bool is_completing(void)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	return cpu && cpu->completing;
}

/* The waker tells which disk it was, and settles what is in doubt. */
__noinline int stall_woken(__u32 pid)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct task_struct *waker = bpf_get_current_task_btf();
	struct task_state *state = task_state(pid, false), *journal;

	if (!cpu || !state)
		return 0;
	if (cpu->completing && state->sleep_kind != SLEEP_FOR_JOURNAL) {
		state->disk = cpu->completing;
		if (state->sleep_kind == SLEEP_FOR_DISK) {
			/* One that reaps the requests of others was idle until then. */
			if (!state->stall_limit)
				state->stall_from_ns =
					larger(state->left_ns,
					       cpu->completing_made_ns);
			state->sleep_kind = SLEEP_SERVED;
			state->stall |= STALL_ASYNC;
		}
	} else if (state->sleep_kind != SLEEP_FOR_DISK &&
		   state->sleep_kind != SLEEP_MEMSTALL && !cpu->irq_depth &&
		   !cpu->softirq_start_ns &&
		   IS_KTHREAD_CALLED(waker, "jbd2/")) {
		journal = task_state(waker->pid, false);
		state->disk = journal && journal->disk ? journal->disk :
							 state->disk;
		state->sleep_kind = SLEEP_IOWAIT;
		state->stall |= STALL_JOURNAL;
	}
	return 0;
}

static __always_inline bool sleep_counts(const struct task_state *state)
{
	return state->sleep_kind == SLEEP_MEMSTALL ||
	       state->sleep_kind == SLEEP_IOWAIT ||
	       state->sleep_kind == SLEEP_SERVED;
}

/* A slow disk may serve nobody between two instalments, and still be busy. */
#define PATIENCE_NS SECOND_NS

/* Pays for a sleep up to @until_ns, from the word that was in sleep_paid_ns. */
__noinline int sleep_pay(__u32 route, __u32 pid, __u64 word, __u64 until_ns,
			 bool woken)
{
	struct stall_piece piece = { .route = route,
				     .pid = pid,
				     .to_ns = until_ns };
	struct task_state *state = task_state(pid, false);
	__u64 from_ns, ns, paid_ns;
	bool is_memory;

	if (!state)
		return 0;
	is_memory = state->sleep_kind == SLEEP_MEMSTALL;
	from_ns = state->sleep_kind == SLEEP_SERVED ? state->stall_from_ns :
						      state->left_ns;
	ns = state->stall_ns + elapsed(from_ns, until_ns);
	paid_ns = state->stall_ns + elapsed(from_ns, word);
	record_rest(route, is_memory ? TRACER_MEMSTALL : TRACER_IOWAIT, ns,
		    paid_ns, woken && !(state->stall & STALL_RECLAIMING));
	if (woken)
		state->stall_ns = ns;

	piece.from_ns = state->stall_from_ns;
	ns = elapsed(piece.from_ns, until_ns);
	if (!woken && !is_memory && !state->stall_limit && ns < PATIENCE_NS &&
	    !has_served(state, piece.from_ns))
		return 0;
	state->stall_from_ns = until_ns;
	stall_blame(&piece, state, is_memory, ns);
	return 0;
}

/* @slept: the stamps are those of the sleep that has just ended. */
__noinline int stall_arrive(__u32 route, __u32 pid, __u64 now_ns, bool slept)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct task_state *state = task_state(pid, false);
	__u64 word = 0;

	if (!cpu || !state)
		return 0;
	if (slept && sleep_counts(state)) {
		if (now_ns - state->left_ns >= SETTLE_AGE_NS / 2)
			word = __sync_lock_test_and_set(&state->sleep_paid_ns,
							now_ns);
		sleep_pay(route, pid, word, state->woken_ns, true);
	}
	state->sleep_kind = SLEEP_PLAIN;
	if (state->stall & STALL_RECLAIMING)
		state->stall_from_ns = task_clock(cpu, now_ns);
	return 0;
}

#endif
