/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory that the BPF programs and their loader share. */
#ifndef BPF_PROGS_SHARED_H
#define BPF_PROGS_SHARED_H

#include <linux/types.h>

/* The categories that BPF can measure, in the order of the model's. */
enum tracer_cat {
	TRACER_SPINLOCK,
	TRACER_MUTEX,
	TRACER_SMT,
	TRACER_RUNDELAY,
	TRACER_WAKELAT,
	TRACER_THROTTLE,
	TRACER_SOFTIRQ,
	TRACER_HARDIRQ,
	TRACER_SLEEP,
	TRACER_RWSEM,
	TRACER_STEAL, /* only keeps its place */
	TRACER_MEMSTALL,
	TRACER_IOWAIT,
	TRACER_CATS,
};

/* A row's place for what is both rundelay and wakelat, to be counted once. */
#define TRACER_WOKEN TRACER_CATS
#define TRACER_PLACES (TRACER_WOKEN + 1)

#define TRACER_BUCKETS 98
#define TRACER_SOFTIRQS 10
#define TRACER_SIBLINGS 7
#define TRACER_NAME_BYTES 256
/* How far below the real root the top of a mounted hierarchy may be. */
#define TRACER_HIDDEN_LEVELS 64

/*
 * BPF has no instruction that finds the top bit, so a duration's bucket is
 * looked up. Each level is 256 times coarser than the one before.
 */
#define BUCKET_LEVELS 4
#define BUCKET_STEPS 1024
#define BUCKET_SHIFT(level) (6 + 8 * (level))

/* Where @ns is in the table of buckets. */
static inline __attribute__((always_inline)) __u64 bucket_step(__u64 ns)
{
	__u64 step = ns >> BUCKET_SHIFT(0);

	if (step < BUCKET_STEPS)
		return step;
	step >>= 8;
	if (step < BUCKET_STEPS)
		return BUCKET_STEPS + step;
	step >>= 8;
	if (step < BUCKET_STEPS)
		return 2 * BUCKET_STEPS + step;
	step >>= 8;
	if (step < BUCKET_STEPS)
		return 3 * BUCKET_STEPS + step;
	return BUCKET_LEVELS * BUCKET_STEPS - 1;
}

/*
 * A peak is the longest of some waits, and the least that triggers knew of any
 * of them before, rounded down. So each wait fires a trigger once.
 */
#define PEAK_FROM_BITS 20
#define PEAK_FROM_SHIFT 16
#define PEAK_FROM_MAX ((1ULL << PEAK_FROM_BITS) - 1)
#define PEAK_NS(peak) ((peak) >> PEAK_FROM_BITS)
#define PEAK_FROM_NS(peak) ((~(peak)&PEAK_FROM_MAX) << PEAK_FROM_SHIFT)

/*
 * What a watched cgroup has gathered since it was last read. Programs add
 * atomically and the reader swaps with zero, so each event is taken once.
 */
struct tracer_row {
	__u64 total_ns[2]
		      [TRACER_PLACES]; /* its own tasks; unwatched descendants */
	__u64 blame_clock_ns[TRACER_CATS]; /* short events; never taken */
	__u64 peak[TRACER_CATS]; /* of those that passed a trigger's limit */
	__u32 blame_dropped[TRACER_CATS]; /* attempts that found no room */
	__u32 paid_up[TRACER_CATS]; /* an event ended that was paid in advance */
	__u32 buckets[TRACER_PLACES][TRACER_BUCKETS];
} __attribute__((aligned(64)));

/* Rows come in chunks, so that memory follows the number of cgroups. */
#define CHUNK_ROWS 256
#define MAX_CHUNKS 64
#define MAX_ROWS (CHUNK_ROWS * MAX_CHUNKS)

/*
 * A route says where a task's events go: to the nearest watched cgroup at or
 * above its own. That has up to 16 rows, which CPUs share. 0 is nowhere.
 */
#define ROUTE_ROW(route) ((route)&0xffff)
#define ROUTE_CPU_SHIFT 16
#define ROUTE_CPU_MASK(route) (((route) >> ROUTE_CPU_SHIFT) & 0xf)
#define ROUTE_BELOW_SHIFT 20 /* set if the task is in a descendant */
#define ROUTE_WATCHED (1U << 21)
#define ROUTE_BACKGROUND (1U << 22) /* the task asked to wait; never cached */

/* A culprit is its kind, an id, a via and marks, in one word. 0 is unknown. */
enum tracer_kind {
	TRACER_CGROUP = 1,
	TRACER_KTHREAD,
	TRACER_IDLE,
	TRACER_IRQ,
	TRACER_VECTOR,
	TRACER_SOFTIRQ_VECTOR,
	TRACER_BUDGET, /* the victim's own: an enum tracer_budget */
	TRACER_SITE, /* no culprit: the hash of a stack */
	TRACER_LIMIT, /* see LIMIT_WHO() */
	TRACER_DEVICE, /* by the kernel's dev_t */
};

enum tracer_budget {
	TRACER_DEADLINE = 1,
	TRACER_REALTIME,
	TRACER_YIELDED, /* it gave up the rest of its period, and lost nothing */
};

enum tracer_limit {
	TRACER_NODE,
	TRACER_FRAGMENTATION,
	TRACER_MEMORY_MAX,
	TRACER_MEMORY_HIGH,
	TRACER_IO_MAX,
};

/* @cgroup is an id in the hierarchy of the limit's own controller, or 0. */
#define LIMIT_WHO(limit, cgroup) \
	WHO(TRACER_LIMIT, (__u64)(limit) << 48 | (cgroup))
#define LIMIT_OF(who) ((who) >> 48 & 7)
#define LIMIT_CGROUP(who) ((who) & ((1ULL << 48) - 1))

#define TRACER_MINOR_BITS 20
#define TRACER_DEVICES 8192

#define WHO(kind, id) ((__u64)(kind) << 59 | (id))
#define WHO_KIND(who) ((who) >> 59 & 0xf)
#define WHO_ID(who) ((who) & ((1ULL << 51) - 1))
#define WHO_PLAIN(who) WHO(WHO_KIND(who), WHO_ID(who))

/* These have the values of the model's VIA_* and CULPRIT_*. */
#define WHO_VIA(who) ((who) >> 55 & 0xf)
#define WHO_NET_RX (1ULL << 55)
#define WHO_KSOFTIRQD (2ULL << 55)
#define WHO_KWORKER (3ULL << 55)
#define WHO_WRITEBACK (5ULL << 55)
#define WHO_JOURNAL (6ULL << 55)
#define WHO_KSWAPD (7ULL << 55)
#define WHO_SHARED (8ULL << 55)
#define WHO_BY(who, via) (((who) & ~(0xfULL << 55)) | (via))
#define WHO_MARKS(who) ((who) >> 51 & 0xf)
#define WHO_INFERRED (1ULL << 51)
#define WHO_REALTIME (2ULL << 51)
#define WHO_BACKGROUND (4ULL << 51)

/*
 * In place of a category: wake-ups by a cgroup, of which one in four is seen.
 */
#define TRACER_CALLS TRACER_CATS
#define CALL_STRIDE 4

/* A wait this old is paid in instalments, by ifs_settle() on so many slots. */
#define SETTLE_AGE_NS 20000000
#define SETTLE_SLOTS 4096

#define BLAME_QUANTUM_SHIFT 18
#define BLAME_QUANTUM_NS (1ULL << BLAME_QUANTUM_SHIFT)
#define BLAME_ENTRIES 32768

/*
 * Short events are laid end to end on a clock, and each quantum of that clock
 * but the first has one sampling point, at an irregular offset. Returns how
 * many points the event at [@clock_ns, @clock_ns + @ns) covers: at most two, as
 * it is shorter than a quantum. Each stands for one quantum, so an event's
 * expected weight is its length, and the weights never exceed the clock.
 */
static inline __attribute__((always_inline)) __u32 blame_points(__u64 clock_ns,
								__u64 ns)
{
	__u64 quantum = clock_ns >> BLAME_QUANTUM_SHIFT;
	__u32 points = 0;

	for (int i = 0; i < 2; i++, quantum++) {
		__u64 offset = quantum * 0x9e3779b97f4a7c15ULL >>
			       (64 - BLAME_QUANTUM_SHIFT);
		__u64 point = (quantum << BLAME_QUANTUM_SHIFT) + offset;

		if (point - clock_ns < ns && quantum)
			points++;
	}
	return points;
}

struct blame_key {
	__u32 row;
	__u32 cat;
	__u64 who;
};

struct blame_sum {
	__u64 ns;
	__u64 samples;
};

enum tracer_detail {
	DETAIL_THREAD, /* of the victim */
	DETAIL_PROCESS, /* in the cgroup @who */
	DETAIL_SITE, /* @who is where the victim waited for a lock */
};

#define DETAIL_ENTRIES 8192
/* Where every cgroup has lists, a shorter time is sampled. A power of two. */
#define DETAIL_QUANTUM_NS (1U << 22)

/* A task's name, as words. */
struct tracer_comm {
	__u64 word[2];
};

struct detail_key {
	__u32 row;
	__u32 detail;
	__u64 who;
	struct tracer_comm comm;
};

/* An IRQ's name, a stack's functions, or one component of a cgroup's path. */
struct tracer_name {
	__u64 parent_id;
	char text[TRACER_NAME_BYTES];
};

/* A CPU and the other threads of its core, which the loader fills in. */
struct tracer_core {
	__u64 busy_clock; /* see smt.h */
	__u32 nr_siblings;
	__u32 siblings[TRACER_SIBLINGS];
} __attribute__((aligned(64)));

/* What ifs_features() finds in the running kernel. */
#define FEATURE_THROTTLE 1
#define FEATURE_QUEUED_SPINLOCKS 2
#define FEATURE_PARAVIRT 4
#define FEATURE_PARAVIRT_SPINLOCKS 8

/* One CPU's entry for softirq.bpf.c. */
struct softirq_cpu {
	__u64 total_ns[TRACER_SOFTIRQS];
	__u64 start_ns;
	__u64 irq_start_ns;
	__u64 irq_ns;
	__u64 irq_depth;
};

#endif
