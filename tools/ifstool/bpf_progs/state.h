/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Options, maps, and the state of each CPU and task. Whatever a context switch
 * touches is a plain array, since the kernel inlines those look-ups.
 */
#ifndef BPF_PROGS_STATE_H
#define BPF_PROGS_STATE_H

#include "bpf_progs/kernel.h"
#include "bpf_progs/shared.h"

/* Fixed before loading, so the verifier removes what is not used. */
const volatile bool use_v1;
const volatile bool use_smt;
const volatile bool blame_armed;
const volatile bool want_details, sample_details;
const volatile bool has_psi;
const volatile bool
	io_by_tasks; /* the io controller's cgroups are not those of ids */
const volatile __u64 node_pages;
const volatile bool wakes_show_receivers; /* sockets cannot all be asked */
/* Only threads whose name is this under the mask are victims. */
const volatile struct tracer_comm thread_name, thread_mask;
const volatile __u32 task_mask;
const volatile __u32 cpu_mask; /* all ones, and covers every CPU's number */
const volatile __u8 bucket_table[BUCKET_LEVELS * BUCKET_STEPS];

/* Written by the loader while the programs run. */
__u64 started_ns; /* when the programs were attached */
__u32 route_salt; /* changing it empties the cache of routes */
__u32 deepest_level; /* no watched cgroup is further from the root */
__u64 trigger_ns[TRACER_CATS]; /* the lowest limit of any event trigger */

/* Losses. */
__u64 task_table_full;

#define HISTORY 512

/* Time within a stint that went to others, and one of them, drawn by time. */
struct lent_time {
	__u64 ns;
	__u64 who;
};

/* Who ran on a CPU until @end_ns. */
struct stint {
	__u64 end_ns;
	__u64 who;
	struct lent_time lent;
};

/* One of @count cgroups, drawn evenly. */
struct vote {
	__u64 who;
	__u32 count;
};

/*
 * Who queued a packet or a work item; a packet has its @device and sending
 * @cpu.
 */
struct errand {
	__u64 address;
	__u64 who;
	__u64 device;
	__u32 cpu;
};

/* For whom the NET_RX softirq that is running has worked: see behalf.h. */
struct net_run {
	__u64 packet; /* the latest */
	__u64 packet_sender; /* its cgroup, if it came from this host */
	bool running;
	bool packet_is_local; /* it was sent from this CPU */
	__u32 packets;
	struct vote local, receiver, sender;
};

/* While a wait is blamed: who gets the part of it that was behind @own. */
struct rival {
	__u64 own;
	__u64 who;
	struct tracer_comm process;
};

#define SITE_FRAMES 7
#define IRQ_NOTES 16

/* Written only by its own CPU. */
struct cpu_state {
	__u64 rq; /* the run queue's address */
	__u32 last_stint;
	__u32 irq_depth;
	__u64 softirq_start_ns;
	__u64 spin_lock;
	struct lent_time lent; /* in the stint that is open */
	__u64 smt_start_ns;
	__u64 smt_base_ns;

	__u64 irq_start_ns;
	__u64 irq_who;
	__u64 irq_action;
	__u32 irq_route;
	__u32 softirq_route;
	__u64 hardirq_ns; /* running sums, for subtracting nested time */
	__u64 softirq_ns;
	__u64 softirq_base_ns;
	__u64 spin_start_ns;
	__u64 spin_base_ns;
	__u64 spin_ns;
	__u32 completing; /* the disk whose request this interrupt is ending */
	__u64 completing_made_ns;
	__u64 served_ns; /* when it last noted such a request */
	__u64 limit_noted;

	__u32 irq_noted[IRQ_NOTES];
	struct net_run net;
	__u64 last_sender; /* of a packet, since the last run */
	struct errand precedent; /* the last packet that was in the table */
	struct rival rival;
	__u64 site[SITE_FRAMES];

	struct stint history[HISTORY];
	struct tracer_comm process[HISTORY]; /* one in each stint */
} __attribute__((aligned(64)));

enum task_phase {
	TASK_ON_CPU,
	TASK_PREEMPTED,
	TASK_ASLEEP
};

/* What a task has lately done; see stall.h. */
#define STALL_RECLAIMING 1
#define STALL_RECLAIMED 2
#define STALL_SUBMITTED 4
#define STALL_JOURNAL 8
#define STALL_CACHED 16 /* added to the page cache */
#define STALL_DIRTIED 32
#define STALL_REREADING 64
#define STALL_ASYNC 128 /* ever, not lately: waited for a disk interruptibly */

/* The last two are iowait only if that is what ends them. */
enum sleep_kind {
	SLEEP_PLAIN,
	SLEEP_MEMSTALL,
	SLEEP_IOWAIT,
	SLEEP_SERVED, /* iowait, from stall_from_ns */
	SLEEP_FOR_DISK,
	SLEEP_FOR_JOURNAL
};

/* The first cache line is all that an ordinary switch needs. */
struct task_state {
	__u32 pid; /* 0 if the slot is free */
	__u32 switches; /* tells whether the stamps are of the last switch */
	__u64 left_ns; /* when it left the CPU */
	__u64 woken_ns;
	__u64 throttle_base_ns;
	__u64 throttle_queue; /* the cfs_rq that was read; 0: no quota applies */
	__u8 throttle_open;
	__u8 phase;
	__u8 moves; /* migrations during this wait, counted up to 2 */
	__u8 lock_cat;
	__u8 held; /* this wait is for its own enum tracer_budget */
	__u8 lock_vague; /* whoever wakes it is the best guess at the holder */
	__u8 stall; /* STALL_* */
	__u8 sleep_kind;
	__u64 task;
	__u64 lock;

	__u64 moved_ns[2]; /* the last migration, and the one before */
	__u16 moved_from;
	__u8 refaults; /* for how many more reclaims it passes for thrashing */
	__u32 disk; /* the one that it used last */
	__u64 lock_start_ns;
	__u64 lock_owner;
	struct tracer_comm lock_process;
	__u64 behalf; /* for whom a kernel thread is working */

	/*
	 * Up to when the waits were paid: see settle.h. The low bit of @paid_ns
	 * says which @paid_throttle_ns goes with it.
	 */
	__u64 paid_ns;
	__u64 paid_throttle_ns[2];
	__u64 lock_paid_ns;
	__u64 sleep_paid_ns;

	__u64 stall_limit;
	__u64 stall_ns; /* the length of a reclaim before this turn or sleep */
	__u64 stall_from_ns; /* of this turn, by task_clock(); of a sleep, its unblamed part */
} __attribute__((aligned(64)));

/* BPF_F_MMAPABLE also aligns the entries to cache lines. */
#define ARRAY(entry, entries)                      \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);  \
		__uint(map_flags, BPF_F_MMAPABLE); \
		__uint(max_entries, entries);      \
		__uint(key_size, sizeof(__u32));   \
		__uint(value_size, sizeof(entry)); \
	}

#define ROUTE_CACHE_SHIFT 13

/* The loader sizes these three. */
ARRAY(struct cpu_state, 1) cpus SEC(".maps");
ARRAY(struct tracer_core, 1) cores SEC(".maps");
ARRAY(struct task_state, 1) tasks SEC(".maps");
ARRAY(__u64, 1 << ROUTE_CACHE_SHIFT) routes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, MAX_CHUNKS);
	__type(key, __u32);
	__array(values, ARRAY(struct tracer_row, CHUNK_ROWS));
} chunks SEC(".maps");

/* Cgroup id to route. Only the loader adds to it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_ROWS);
	__type(key, __u64);
	__type(value, __u32);
} watched SEC(".maps");

/* Emptied by each round of reads. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, BLAME_ENTRIES);
	__type(key, struct blame_key);
	__type(value, struct blame_sum);
} blames SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, DETAIL_ENTRIES);
	__type(key, struct detail_key);
	__type(value, struct blame_sum);
} details SEC(".maps");

/* Culprit to name, noted while it exists so that the name outlives it. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
	__type(key, __u64);
	__type(value, struct tracer_name);
} names SEC(".maps");

static __always_inline struct cpu_state *cpu_state(__u32 cpu)
{
	return bpf_map_lookup_elem(&cpus, &cpu);
}

/* A task's slot is one of TASK_PROBES, nearly always the first. */
#define TASK_PROBES 8

static __always_inline struct task_state *task_slot(__u32 pid, __u32 probe)
{
	__u32 stride = (pid * 0x9e3779b1U >> 12) | 1;
	__u32 slot = (pid + probe * stride) & task_mask;

	return bpf_map_lookup_elem(&tasks, &slot);
}

/* Returns which probe finds the task's slot, or -1. */
__noinline int task_search(__u32 pid, bool create)
{
	struct task_state *state;

	for (int probe = 0; probe < TASK_PROBES; probe++) {
		state = task_slot(pid, probe);
		if (state && state->pid == pid)
			return probe;
	}
	if (!create)
		return -1;
	for (int probe = 0; probe < TASK_PROBES; probe++) {
		__u32 holder;

		state = task_slot(pid, probe);
		if (!state)
			break;
		/* Its waker and its own CPU may both be doing this. */
		holder = __sync_val_compare_and_swap(&state->pid, 0, pid);
		if (!holder || holder == pid)
			return probe;
	}
	__sync_fetch_and_add(&task_table_full, 1);
	return -1;
}

static __always_inline struct task_state *task_state(__u32 pid, bool create)
{
	struct task_state *state = task_slot(pid, 0);
	int probe;

	if (likely(state && state->pid == pid))
		return state;
	probe = task_search(pid, create);
	return probe < 0 ? NULL : task_slot(pid, probe);
}

static __always_inline void task_forget(__u32 pid)
{
	struct task_state *state = task_state(pid, false);

	if (!state)
		return;
	state->phase = TASK_ON_CPU;
	state->woken_ns = 0;
	state->lock = 0;
	state->lock_vague = 0;
	state->behalf = 0;
	state->stall = 0;
	state->sleep_kind = SLEEP_PLAIN;
	state->refaults = 0;
	state->disk = 0;
	state->stall_limit = 0;
	__sync_lock_test_and_set(&state->pid, 0);
}

/* The clock that BPF reads can step back a little while it is adjusted. */
static __always_inline __u64 elapsed(__u64 from_ns, __u64 to_ns)
{
	__s64 ns = to_ns - from_ns;

	return ns > 0 ? ns : 0;
}

static __always_inline __u64 smaller(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __always_inline __u64 larger(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

static __always_inline __u32 hash_bits(__u64 number, __u32 bits)
{
	return number * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

/* From 0 to just under @ns. */
static __always_inline __u64 random_part(__u64 ns)
{
	return ns * (bpf_get_prandom_u32() >> 16) >> 16;
}

#endif
