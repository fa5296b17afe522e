// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding who took the time, on the record path
 *
 * The hooks cannot keep a ranking, which needs a lock. They put samples on a
 * per-CPU ring, and a worker takes them to ifs_culprits.c. An event of a
 * quantum or more is passed on whole. Shorter ones are laid end to end and
 * sampled about once a quantum, so each is picked in proportion to its length;
 * the strides vary, or they could fall in step with a periodic load.
 *
 * For a wait on the run queue there is no single culprit, and the task that
 * ran last is the wrong guess: a kworker that ran for 5 us would take the
 * blame for a hog that ran for 20 ms. Each CPU keeps a history of who held it,
 * and the wait is split along that. Time that the history no longer covers is
 * blamed on nobody.
 *
 * Ordering
 *
 * A ring has one writer, its CPU with interrupts off, and one reader, whoever
 * holds ifs_blame_mutex:
 *
 *	ifs_emit()			ifs_blame_drain()
 *
 *	load-acquire tail (A)		load-acquire head (B)
 *	write the entry			read the entries
 *	store-release head (B)		store-release tail (A)
 *
 * B makes an entry whole before it is read, and A has it read before it is
 * written again. A full ring drops the sample and counts that, so the writer
 * never waits.
 *
 * A history belongs to a run queue, not to the CPU that runs the code: when a
 * waiting task is dequeued, its wait so far is split by the CPU that does so.
 * That one holds the run queue's lock, and puts the samples on its own ring.
 */
#include <linux/prandom.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "ifs_blame.h"
#include "ifs_watch.h"

#define IFS_RING_SIZE 1024
#define IFS_HISTORY_SIZE 256
#define IFS_SHARES 8
#define IFS_DRAIN_MS 100
#define IFS_DRAIN_BUSY_MS 10
#define IFS_RUNDELAY_SLOT ifs_table_slot(IFS_RUNDELAY)

/* @key held the CPU from the end of the turn before until @end. */
struct ifs_turn {
	u64 end;
	u64 key;
};

/**
 * struct ifs_blame_cpu - sampling state of one CPU
 * @head: samples written; this CPU writes it with interrupts off
 * @random: state for the lengths of strides; likewise
 * @last: index of the latest turn; under this CPU's run queue lock
 * @history: the latest turns; likewise
 * @ring: samples from @tail to @head
 * @tail: samples read; under ifs_blame_mutex
 */
struct ifs_blame_cpu {
	unsigned int head;
	u32 random;
	unsigned int last;
	struct ifs_turn history[IFS_HISTORY_SIZE];
	struct ifs_sample ring[IFS_RING_SIZE];
	unsigned int tail;
};

/* Allocated when first wanted and never freed, so a late writer is safe. */
static DEFINE_PER_CPU(struct ifs_blame_cpu *, ifs_blame_cpu);

DEFINE_MUTEX(ifs_blame_mutex);

/* The watches of victims whose samples found no room. */
static LLIST_HEAD(ifs_dropped);

u64 ifs_blame_since __read_mostly;
static unsigned int ifs_blame_users;

static struct ifs_blame_cpu *ifs_blame_of(int cpu)
{
	return READ_ONCE(per_cpu(ifs_blame_cpu, cpu));
}

/*
 * Leaves the ancestors to ifs_drain_dropped(), which has interrupts on. Whoever
 * sets the flag owns @dropped_node. The list holds no reference, since a drain
 * precedes the freeing of each watch.
 */
static void ifs_count_drop(struct ifs_watch *victim, unsigned int slot)
{
	/* Returns a value, so the count is ordered before the flag. */
	atomic_long_inc_return(&victim->dropped[slot]);
	if (!test_and_set_bit(IFS_WATCH_DROPPED, &victim->flags))
		llist_add(&victim->dropped_node, &ifs_dropped);
}

static void ifs_emit(struct ifs_group *victim, unsigned int slot, u64 key,
		     u64 ns, bool exact)
{
	struct ifs_blame_cpu *cpu = ifs_blame_of(raw_smp_processor_id());

	if (!cpu || key == IFS_KEY_UNKNOWN)
		return;

	/* The reader is done with the entry. Pairs with ifs_blame_drain(). */
	if (cpu->head - smp_load_acquire(&cpu->tail) == IFS_RING_SIZE) {
		ifs_count_drop(victim->watch, slot);
		return;
	}
	cpu->ring[cpu->head % IFS_RING_SIZE] = (struct ifs_sample){
		.victim = victim,
		.key = key,
		.ns = ns,
		.slot = slot,
		.exact = exact,
	};
	/* Publishes the entry. Pairs with ifs_blame_drain(). */
	smp_store_release(&cpu->head, cpu->head + 1);
}

static noinline u32 ifs_next_stride(struct ifs_stride *stride)
{
	struct ifs_blame_cpu *cpu = ifs_blame_of(raw_smp_processor_id());
	u32 weight = 0;

	if (!cpu) {
		stride->done = 0;
		return 0;
	}

	while (stride->done >= stride->length) {
		stride->done -= stride->length;
		weight += stride->length;
		cpu->random = next_pseudo_random32(cpu->random);
		stride->length = IFS_QUANTUM_NS / 2 +
				 reciprocal_scale(cpu->random, IFS_QUANTUM_NS);
	}
	return weight;
}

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

void __ifs_blame(struct ifs_group *victim, unsigned int slot, u64 key, u64 ns)
{
	bool exact = ns >= IFS_QUANTUM_NS;

	if (!exact)
		ns = ifs_advance(&raw_cpu_ptr(victim->cpu)->stride[slot], ns);
	if (ns)
		ifs_emit(victim, slot, key, ns, exact);
}

/* Notes that @p has held @cpu since the last call. */
void ifs_blame_note_ran(int cpu, struct task_struct *p, u64 until)
{
	struct ifs_blame_cpu *state = ifs_blame_of(cpu);
	u64 key = ifs_task_key(p);
	struct ifs_turn *turn;

	if (unlikely(!state))
		return;

	turn = &state->history[state->last];
	until = max(until, turn->end);
	if (turn->key != key) {
		state->last = (state->last + 1) % IFS_HISTORY_SIZE;
		turn = &state->history[state->last];
		turn->key = key;
	}
	turn->end = until;
}

/* A wait often spans many turns of few cgroups; this saves room on the ring. */
struct ifs_shares {
	unsigned int nr;
	u64 key[IFS_SHARES];
	u64 ns[IFS_SHARES];
};

static void ifs_shares_emit(struct ifs_shares *shares, struct ifs_group *victim)
{
	unsigned int i;

	for (i = 0; i < shares->nr; i++)
		ifs_emit(victim, IFS_RUNDELAY_SLOT, shares->key[i],
			 shares->ns[i], true);
	shares->nr = 0;
}

static void ifs_shares_add(struct ifs_shares *shares, struct ifs_group *victim,
			   u64 key, u64 ns)
{
	unsigned int i;

	for (i = 0; i < shares->nr; i++) {
		if (shares->key[i] == key) {
			shares->ns[i] += ns;
			return;
		}
	}
	if (shares->nr == IFS_SHARES)
		ifs_shares_emit(shares, victim);
	shares->key[shares->nr] = key;
	shares->ns[shares->nr++] = ns;
}

/* The turn @age before the latest. */
static const struct ifs_turn *ifs_turn(const struct ifs_blame_cpu *state,
				       unsigned int age)
{
	return &state->history[(state->last - age) % IFS_HISTORY_SIZE];
}

/*
 * Walks back from the latest turn, so the history bounds its time under the
 * lock.
 */
static noinline void ifs_split_wait(struct ifs_group *victim, int cpu, u64 from,
				    u64 to)
{
	struct ifs_blame_cpu *state = ifs_blame_of(cpu);
	u64 since = READ_ONCE(ifs_blame_since);
	struct ifs_shares shares;
	unsigned int age;

	if (!state || !since)
		return;

	shares.nr = 0;
	from = max(from, since);
	for (age = 0; age < IFS_HISTORY_SIZE - 1 && from < to; age++) {
		u64 start = max(ifs_turn(state, age + 1)->end, from);

		if (start >= to)
			continue;
		ifs_shares_add(&shares, victim, ifs_turn(state, age)->key,
			       to - start);
		to = start;
	}
	ifs_shares_emit(&shares, victim);
}

/* Gives all of @weight to whoever held @cpu at @when. */
static noinline void ifs_sample_wait(struct ifs_group *victim, int cpu,
				     u64 when, u32 weight)
{
	struct ifs_blame_cpu *state = ifs_blame_of(cpu);
	u64 since = READ_ONCE(ifs_blame_since);
	unsigned int age;

	if (!state || !since || when < since)
		return;

	for (age = 0; age < IFS_HISTORY_SIZE - 1; age++) {
		if (ifs_turn(state, age + 1)->end < when) {
			ifs_emit(victim, IFS_RUNDELAY_SLOT,
				 ifs_turn(state, age)->key, weight, false);
			return;
		}
	}
}

/* Blames those who held @cpu during a wait. Its history must reach @to. */
void ifs_blame_wait(struct ifs_group *victim, int cpu, u64 from, u64 to)
{
	u64 ns = ifs_elapsed(from, to);
	struct ifs_stride *stride;
	u32 weight;

	if (ns >= IFS_QUANTUM_NS) {
		ifs_split_wait(victim, cpu, from, to);
		return;
	}

	stride = &raw_cpu_ptr(victim->cpu)->stride[IFS_RUNDELAY_SLOT];
	weight = ifs_advance(stride, ns);
	if (weight)
		ifs_sample_wait(victim, cpu, to - stride->done, weight);
}

static void ifs_drain_dropped(void)
{
	struct llist_node *first = llist_del_all(&ifs_dropped);
	struct ifs_watch *victim, *next;

	llist_for_each_entry_safe(victim, next, first, dropped_node) {
		/* Ordered both ways: a writer may reuse the node at once. */
		test_and_clear_bit(IFS_WATCH_DROPPED, &victim->flags);
		ifs_culprits_add_dropped(victim);
		cond_resched();
	}
}

/*
 * Ranks the samples taken so far, and returns whether a ring was filling up.
 * Samples point to their victims, so this runs before any group is freed.
 */
bool ifs_blame_drain(void)
{
	bool busy = false;
	int cpu;

	lockdep_assert_held(&ifs_blame_mutex);

	for_each_possible_cpu(cpu) {
		struct ifs_blame_cpu *state = ifs_blame_of(cpu);
		unsigned int head, tail;

		if (!state)
			continue;

		/* Pairs with the release in ifs_emit(). */
		head = smp_load_acquire(&state->head);
		if (head == state->tail)
			continue;

		busy |= head - state->tail > IFS_RING_SIZE / 16;
		for (tail = state->tail; tail != head; tail++)
			ifs_culprits_add(&state->ring[tail % IFS_RING_SIZE]);
		/* Pairs with the acquire in ifs_emit(). */
		smp_store_release(&state->tail, tail);
		cond_resched();
	}
	ifs_drain_dropped();
	return busy;
}

static void ifs_blame_workfn(struct work_struct *work)
{
	unsigned int ms;

	guard(mutex)(&ifs_blame_mutex);
	ms = ifs_blame_drain() ? IFS_DRAIN_BUSY_MS : IFS_DRAIN_MS;
	if (ifs_blame_users)
		queue_delayed_work(system_unbound_wq, to_delayed_work(work),
				   msecs_to_jiffies(ms));
}
static DECLARE_DELAYED_WORK(ifs_blame_work, ifs_blame_workfn);

/*
 * Must have succeeded once before ifs_blame_get(). Keeps what it got on
 * failure.
 */
int ifs_blame_alloc(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct ifs_blame_cpu *state;

		if (ifs_blame_of(cpu))
			continue;
		state = kvzalloc_node(sizeof(*state), GFP_KERNEL,
				      cpu_to_node(cpu));
		if (!state)
			return -ENOMEM;
		state->random = get_random_u32();
		/* Pairs with the dependent loads through ifs_blame_of(). */
		smp_store_release(per_cpu_ptr(&ifs_blame_cpu, cpu), state);
	}
	return 0;
}

/*
 * Starts the histories and the worker for one more cgroup. The switch is a
 * variable, because changing a static key would interrupt isolated CPUs.
 */
void ifs_blame_get(void)
{
	lockdep_assert_held(&ifs_blame_mutex);

	if (!ifs_blame_users++) {
		WRITE_ONCE(ifs_blame_since, local_clock());
		queue_delayed_work(system_unbound_wq, &ifs_blame_work,
				   msecs_to_jiffies(IFS_DRAIN_BUSY_MS));
	}
}

/* The worker runs once more, and then does not queue itself again. */
void ifs_blame_put(void)
{
	lockdep_assert_held(&ifs_blame_mutex);

	if (!--ifs_blame_users)
		WRITE_ONCE(ifs_blame_since, 0);
}
