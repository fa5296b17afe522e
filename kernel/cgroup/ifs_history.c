// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who held a CPU while a task waited for it
 *
 * The task that ran last is the wrong guess: a kworker that ran for 5 us would
 * take the blame for a hog that ran for 20 ms. Each CPU keeps a history of its
 * turns, and a wait is split along that.
 *
 * Interrupts and work items would crowd the history out, and cannot take its
 * lock. So they are loans: a turn keeps how much of it went to others, and one
 * of those, drawn by time. On an idle CPU they are all that there is to wait
 * for, so the last burst of them gets a turn of its own.
 *
 * Locking
 *
 * The turns are under the run queue's lock, whose holder may be another CPU. It
 * puts the samples on its own ring. The loans are written by their CPU alone,
 * with interrupts off, and read without a barrier. A loan is a running sum, so
 * one that a remote reader misses goes to the next turn.
 */
#include <linux/mmu_context.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/slab.h>

#include "../sched/sched.h"
#include "ifs_history.h"
#include "ifs_watch.h"

#define IFS_RIVAL_LOOKS 3
/* Less than this of a turn stays with its task, which saves a sample. */
#define IFS_LEAST_LOAN_NS (16 * NSEC_PER_USEC)
#define IFS_BURST_GAP_NS (50 * NSEC_PER_USEC)

/* Allocated when first wanted and never freed, so a late writer is safe. */
DEFINE_PER_CPU(struct ifs_history *, ifs_history);

/* The turn @age before the latest. */
static struct ifs_turn *ifs_turn(struct ifs_history *h, unsigned int age)
{
	return &h->turn[(h->last - age) % IFS_HISTORY_SIZE];
}

/* Gives @key the @ns that it has just spent on top of the current task. */
void ifs_history_lend(u64 key, u64 ns)
{
	struct ifs_history *h = ifs_history_of(raw_smp_processor_id());
	u64 rivals_ns;

	if (!h)
		return;
	rivals_ns = h->lent_ns - READ_ONCE(h->taken_ns);
	if (ifs_task_is_idle(current)) {
		u64 now = local_clock(), start = now - ns;

		if (start > h->burst_end + IFS_BURST_GAP_NS ||
		    start < h->burst_start)
			WRITE_ONCE(h->burst_start, start);
		WRITE_ONCE(h->burst_end, now);
		rivals_ns = start - h->burst_start;
	}
	if (ifs_draw(h->lent_ns, rivals_ns + ns) < ns)
		WRITE_ONCE(h->lent_key, key);
	WRITE_ONCE(h->lent_ns, h->lent_ns + ns);
}

void ifs_history_open_job(void)
{
	struct ifs_history *h = ifs_history_of(raw_smp_processor_id());

	if (h) {
		h->job_start = local_clock();
		h->job_lent_ns = h->lent_ns;
	}
}

/* Lends @key the part of the job that no turn has yet, less its interrupts. */
void ifs_history_close_job(u64 key)
{
	struct ifs_history *h = ifs_history_of(raw_smp_processor_id());
	u64 start, nested_ns;

	if (!h)
		return;
	/* A remote CPU may be extending that turn, which miscounts one job. */
	start = max(h->job_start, data_race(ifs_turn(h, 0)->end));
	nested_ns = h->lent_ns - max(h->job_lent_ns, READ_ONCE(h->taken_ns));
	ifs_history_lend(key, ifs_elapsed(start + nested_ns, local_clock()));
}

void ifs_add_lent_turn(struct ifs_history *h, u64 key, u64 until)
{
	u64 ns = READ_ONCE(h->lent_ns) - h->taken_ns;
	u64 lent_key = READ_ONCE(h->lent_key);
	struct ifs_turn *turn;

	WRITE_ONCE(h->taken_ns, h->taken_ns + ns);
	if (ifs_key_kind(key) == IFS_KIND_IDLE) {
		ifs_add_turn(h, key, min(READ_ONCE(h->burst_start), until));
		ifs_add_turn(h, lent_key, min(READ_ONCE(h->burst_end), until));
		ifs_add_turn(h, key, until);
		return;
	}
	turn = ifs_add_turn(h, key, until);
	turn->lent_ns += ns;
	if (ifs_draw(until, turn->lent_ns) < ns)
		turn->lent_key = lent_key;
}

/* How much of @ns within the turn @age before the latest went to its loans. */
static u64 ifs_lent_part(struct ifs_history *h, unsigned int age, u64 ns)
{
	u64 start = max(ifs_turn(h, age + 1)->end, READ_ONCE(ifs_blame_since));
	u64 length = ifs_elapsed(start, ifs_turn(h, age)->end);
	u64 lent_ns = min(ifs_turn(h, age)->lent_ns, length);

	return lent_ns ? mul_u64_u64_div_u64(ns, lent_ns, length) : 0;
}

/* @rival_key, unless it is 0, answers for the turns of @own_key. */
struct ifs_split {
	struct ifs_shares shares;
	u64 own_key, rival_key;
};

static void ifs_split_add(struct ifs_split *split, u64 key, u64 ns)
{
	if (key == split->own_key)
		key = split->rival_key ?: key;
	ifs_shares_add(&split->shares, key, ns);
}

/*
 * Walks back from the latest turn, so the history bounds its time under the
 * lock. Each part is scaled by @times, in units of 2^-16. Returns how far it
 * got.
 */
static u64 ifs_share_out(struct ifs_split *split, struct ifs_history *h,
			 u64 from, u64 to, u64 times)
{
	unsigned int age;

	for (age = 0; age < IFS_HISTORY_SIZE - 1 && from < to; age++) {
		u64 start = max(ifs_turn(h, age + 1)->end, from), ns, lent_ns;

		if (start >= to)
			continue;
		ns = mul_u64_u64_shr(to - start, times, 16);
		lent_ns = ifs_lent_part(h, age, ns);
		if (lent_ns < IFS_LEAST_LOAN_NS)
			lent_ns = 0;
		ifs_split_add(split, ifs_turn(h, age)->lent_key, lent_ns);
		ifs_split_add(split, ifs_turn(h, age)->key, ns - lent_ns);
		to = start;
	}
	ifs_shares_emit(&split->shares);
	return to;
}

/*
 * Neighbours can crowd a cgroup's threads onto few CPUs, where they then wait
 * for each other. So this looks at a few other CPUs that @p may use. Unless one
 * is idle, the first one's holder answers for the time behind @p's own cgroup.
 */
static u64 ifs_rival_key(struct task_struct *p, int own_cpu, u64 seed)
{
	unsigned int cpu, looks = 0;
	u64 key = IFS_KEY_UNKNOWN;

	if (p->nr_cpus_allowed < 2)
		return key;
	for_each_cpu_wrap(cpu, p->cpus_ptr, ifs_draw(seed, nr_cpu_ids)) {
		struct task_struct *curr;

		if (cpu == own_cpu || !cpu_active(cpu))
			continue;
		curr = rcu_dereference_sched(cpu_rq(cpu)->curr);
		/* That CPU's lock is not held, and a stale answer will do. */
		if (data_race(!curr->pid || task_has_idle_policy(curr)))
			return IFS_KEY_UNKNOWN;
		key = key ?: ifs_task_key(curr);
		if (++looks == IFS_RIVAL_LOOKS)
			break;
	}
	if (ifs_key_kind(key) != IFS_KIND_CGROUP ||
	    ifs_key_id(key) == ifs_key_id(ifs_cgroup_key(p)))
		return IFS_KEY_UNKNOWN;
	return key | IFS_INFERRED;
}

/* A BPF scheduler may have held @p back, or kept it on a queue of many CPUs. */
static bool ifs_waited_here(struct task_struct *p)
{
	return !task_on_scx(p);
}

/* A task that gives up the rest of its period has lost nothing. */
static u64 ifs_budget_key(struct task_struct *p)
{
	if (p->ifs.held == IFS_BUDGET_YIELDED)
		return ifs_key(IFS_KIND_IDLE, 0);
	return ifs_key(IFS_KIND_LIMIT, p->ifs.held);
}

/*
 * What the history still has of the wait stands in for what it has forgotten.
 */
void ifs_split_wait(struct task_struct *p, struct ifs_group *group, int cpu,
		    u64 from, u64 to)
{
	struct ifs_split split = { { p, group, IFS_RUNDELAY_SLOT } };
	struct ifs_history *h = ifs_history_of(cpu);
	u64 since = READ_ONCE(ifs_blame_since), known;

	from = max(from, since);
	if (!h || !since || from >= to || !ifs_waited_here(p))
		return;
	if (p->ifs.held) {
		ifs_emit(p, group, IFS_RUNDELAY_SLOT, ifs_budget_key(p),
			 to - from, true);
		return;
	}
	split.own_key = ifs_task_key(p);
	split.rival_key = ifs_rival_key(p, cpu, to);
	known = ifs_share_out(&split, h, from, to, BIT(16));
	split.shares.marks = IFS_INFERRED;
	if (from < known && known < to)
		ifs_share_out(&split, h, known, to,
			      mul_u64_u64_div_u64(known - from, BIT(16),
						  to - known));
}

/* Gives all of @weight to whoever held @cpu at @when. */
void ifs_sample_wait(struct task_struct *p, struct ifs_group *group, int cpu,
		     u64 when, u32 weight)
{
	struct ifs_history *h = ifs_history_of(cpu);
	u64 since = READ_ONCE(ifs_blame_since), key;
	unsigned int age = 0;

	if (!h || !since || when < since || !ifs_waited_here(p))
		return;
	while (ifs_turn(h, age + 1)->end >= when) {
		if (++age == IFS_HISTORY_SIZE - 1)
			return;
	}
	if (p->ifs.held)
		key = ifs_budget_key(p);
	else if (ifs_draw(when, weight) < ifs_lent_part(h, age, weight))
		key = ifs_turn(h, age)->lent_key;
	else
		key = ifs_turn(h, age)->key;
	ifs_emit(p, group, IFS_RUNDELAY_SLOT, key, weight, false);
}

int ifs_history_alloc(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct ifs_history *h;

		if (ifs_history_of(cpu))
			continue;
		h = kvzalloc_node(sizeof(*h), GFP_KERNEL, cpu_to_node(cpu));
		if (!h)
			return -ENOMEM;
		/* Pairs with the dependent loads through ifs_history_of(). */
		smp_store_release(per_cpu_ptr(&ifs_history, cpu), h);
	}
	return 0;
}
