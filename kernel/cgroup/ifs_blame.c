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
 * A wait on the run queue has no single culprit: see ifs_history.c.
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
 */
#include <linux/prandom.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "ifs_blame.h"
#include "ifs_watch.h"

#define IFS_RING_SIZE 1024
#define IFS_DRAIN_MS 100
#define IFS_DRAIN_BUSY_MS 10
#define IFS_DRAIN_ROUNDS 64
#define IFS_MERGE_BITS 6

/**
 * struct ifs_blame_cpu - sampling state of one CPU
 * @head: samples written; this CPU writes it with interrupts off
 * @random: state for the lengths of strides; likewise
 * @ring: samples from @tail to @head
 * @tail: samples read; under ifs_blame_mutex
 */
struct ifs_blame_cpu {
	unsigned int head;
	u32 random;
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
static unsigned long ifs_next_sweep = INITIAL_JIFFIES;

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

/* A task that asked to wait, by its nice value or its policy. */
static u64 ifs_victim_marks(struct task_struct *p)
{
	/* A change of priority may be under way, and either value will do. */
	return data_race((task_nice(p) > 0 && !rt_or_dl_task(p)) ||
			 p->policy == SCHED_IDLE) ?
		       IFS_BACKGROUND :
		       0;
}

void ifs_emit(struct task_struct *p, struct ifs_group *victim,
	      unsigned int slot, u64 key, u64 ns, bool exact)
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
		.key = key | ifs_victim_marks(p),
		.ns = ns,
		.slot = slot,
		.samples = !exact,
	};
	/* Publishes the entry. Pairs with ifs_blame_drain(). */
	smp_store_release(&cpu->head, cpu->head + 1);
}

static void ifs_shares_draw(struct ifs_shares *shares)
{
	u64 all_ns = 0, drawn;
	unsigned int i;

	for (i = 0; i < shares->nr; i++)
		all_ns += shares->ns[i];
	drawn = ifs_draw(local_clock(), all_ns);
	for (i = 0; drawn >= shares->ns[i]; i++)
		drawn -= shares->ns[i];
	shares->key[0] = shares->key[i];
	shares->ns[0] = all_ns;
	shares->nr = 1;
}

void ifs_shares_emit(struct ifs_shares *shares)
{
	unsigned int i;

	if (shares->sampled && shares->nr)
		ifs_shares_draw(shares);
	for (i = 0; i < shares->nr; i++)
		ifs_emit(shares->victim, shares->group, shares->slot,
			 shares->key[i] | shares->marks, shares->ns[i],
			 !shares->sampled);
	shares->nr = 0;
}

void ifs_shares_add(struct ifs_shares *shares, u64 key, u64 ns)
{
	unsigned int i;

	if (!ns || key == IFS_KEY_UNKNOWN)
		return;

	for (i = 0; i < shares->nr; i++) {
		if (shares->key[i] == key) {
			shares->ns[i] += ns;
			return;
		}
	}
	if (shares->nr == IFS_SHARES)
		ifs_shares_emit(shares);
	shares->key[shares->nr] = key;
	shares->ns[shares->nr++] = ns;
}

bool __ifs_blame_has_room(void)
{
	struct ifs_blame_cpu *cpu = ifs_blame_of(raw_smp_processor_id());

	return !cpu || cpu->head - READ_ONCE(cpu->tail) < IFS_RING_SIZE / 2;
}

u32 ifs_next_stride(struct ifs_stride *stride)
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

void __ifs_blame(struct task_struct *p, struct ifs_group *victim,
		 unsigned int slot, u64 key, u64 ns)
{
	bool exact = ns >= IFS_QUANTUM_NS;

	if (!exact)
		ns = ifs_advance(&raw_cpu_ptr(victim->cpu)->stride[slot], ns);
	if (ns)
		ifs_emit(p, victim, slot, key, ns, exact);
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
 * Ranking costs far more than sampling, and one worker does it for all CPUs. But a
 * CPU has few pairs of victim and culprit, so those are merged first: the further
 * the worker is behind, the less each sample costs it.
 */
static void ifs_rank_ring(struct ifs_blame_cpu *state, unsigned int head)
{
	/* Under ifs_blame_mutex. */
	static struct ifs_sample merged[BIT(IFS_MERGE_BITS)];
	unsigned long used = 0;
	unsigned int tail, i;

	for (tail = state->tail; tail != head; tail++) {
		const struct ifs_sample *new =
			&state->ring[tail % IFS_RING_SIZE];
		struct ifs_sample *old;

		i = hash_64(new->key + new->slot + (unsigned long)new->victim,
			    IFS_MERGE_BITS);
		old = &merged[i];
		if (!__test_and_set_bit(i, &used)) {
			*old = *new;
		} else if (old->victim == new->victim && old->key == new->key &&
			   old->slot == new->slot) {
			old->ns += new->ns;
			old->samples += new->samples;
		} else {
			ifs_culprits_add(old);
			*old = *new;
		}
	}
	/* Pairs with the acquire in ifs_emit(). */
	smp_store_release(&state->tail, tail);
	for_each_set_bit(i, &used, BIT(IFS_MERGE_BITS))
		ifs_culprits_add(&merged[i]);
}

static bool ifs_drain_rings(void)
{
	bool busy = false;
	int cpu;

	lockdep_assert_held(&ifs_blame_mutex);

	for_each_possible_cpu(cpu) {
		struct ifs_blame_cpu *state = ifs_blame_of(cpu);
		unsigned int head;

		if (!state)
			continue;

		/* Pairs with the release in ifs_emit(). */
		head = smp_load_acquire(&state->head);
		if (head == state->tail)
			continue;

		busy |= head - state->tail > IFS_RING_SIZE / 16;
		ifs_rank_ring(state, head);
		cond_resched();
	}
	ifs_drain_dropped();
	return busy;
}

/*
 * Ranks all that there is to blame so far, and returns whether a ring was
 * filling up. Samples point to their victims, so this runs before any group is
 * freed.
 */
bool ifs_blame_drain(void)
{
	/* What the sweep adds is no reason to come back sooner. */
	bool busy = ifs_drain_rings(), settled;
	int rounds = 0;

	do {
		settled = ifs_settle();
		ifs_drain_rings();
	} while (!settled && ++rounds < IFS_DRAIN_ROUNDS);
	return busy;
}

static void ifs_blame_workfn(struct work_struct *work)
{
	unsigned int ms;
	bool busy;

	guard(mutex)(&ifs_blame_mutex);
	if (time_after_eq(jiffies, ifs_next_sweep)) {
		busy = ifs_blame_drain();
		ifs_next_sweep = jiffies + msecs_to_jiffies(IFS_DRAIN_MS);
	} else {
		busy = ifs_drain_rings();
	}
	ms = busy ? IFS_DRAIN_BUSY_MS : IFS_DRAIN_MS;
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
	if (IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) && ifs_usage_alloc())
		return -ENOMEM;
	return ifs_history_alloc() ?: ifs_behalf_alloc();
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
