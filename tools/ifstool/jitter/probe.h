/* SPDX-License-Identifier: GPL-2.0-only */
/* The timed loops of cpujitter and memjitter. */
#ifndef JITTER_PROBE_H
#define JITTER_PROBE_H

#include "jitter/run.h"

/* The hardware counter: the TSC on x86, the virtual counter on arm64. */
#if defined(__x86_64__)
#define COUNTER_NAME "tsc"

static inline uint64_t counter_relaxed(void)
{
	return __builtin_ia32_rdtsc();
}

static inline void counter_fence(void)
{
	__asm__ volatile("lfence" ::: "memory");
}

static inline void counter_load_fence(void)
{
	/* The lfence before the read already waits for earlier loads. */
}
#elif defined(__aarch64__)
#define COUNTER_NAME "cntvct_el0"

static inline uint64_t counter_relaxed(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

static inline void counter_fence(void)
{
	__asm__ volatile("isb" ::: "memory");
}

/* isb alone does not wait for a load's data. */
static inline void counter_load_fence(void)
{
	__asm__ volatile("dsb ld" ::: "memory");
}
#else
/* counter_open() refuses, so these never run. */
#define COUNTER_NAME NULL

static inline uint64_t counter_relaxed(void)
{
	return 0;
}

static inline void counter_fence(void)
{
}

static inline void counter_load_fence(void)
{
}
#endif

/* Earlier instructions finish before the read, and later ones start after it. */
static inline uint64_t counter_ordered(void)
{
	uint64_t ticks;

	counter_fence();
	ticks = counter_relaxed();
	counter_fence();
	return ticks;
}

/* One instant on both time scales, right to within error_ticks. */
struct counter_anchor {
	uint64_t ticks;
	uint64_t ns;
	uint64_t error_ticks;
};

/* Checks and calibrates the counter on this CPU, in 350 ms. */
int counter_open(struct jitter_run *run, bool allow_unstable, uint64_t *hz);
/* Against CLOCK_MONOTONIC. */
struct counter_anchor counter_anchor(void);
/* Rounds to nearest. UINT64_MAX if the result does not fit. */
uint64_t counter_to_ns(uint64_t ticks, uint64_t hz);
uint64_t counter_to_ticks(uint64_t ns, uint64_t hz);

/* What surrounds every probe: its CPU, its signals and the facts of its host. */

/* Picks a CPU if none was given, moves there and catches the stop signals. */
int session_open(struct jitter_run *run);
/* Moves to the run's CPU again, as after a change of cgroup. */
int session_pin(struct jitter_run *run);
/* Makes @start_ns, on CLOCK_MONOTONIC, time 0, and writes the meta record. */
int session_start(struct jitter_run *run, uint64_t start_ns);
/* The stop signal that has arrived, or 0. */
int session_signal(void);
/* Restores the affinity that session_open() found. */
void session_close(void);

/*
 * Counts short samples by their length in ticks. A probe is blind while it
 * does this, so its speed decides ACTIVE%.
 */
#define TALLY_TICKS 1024

/*
 * Counts samples in tally[end - start] until one is TALLY_TICKS or longer, or
 * runs backwards. Returns how many of the @nr it counted.
 */
size_t tally_short(uint32_t *tally, const uint64_t *start, const uint64_t *end,
		   size_t nr);

/*
 * Drives cpujitter and memjitter: capture a batch of counter readings, then,
 * outside the timed loop, check it, split it into windows and add it up.
 */
#define BATCH_MAX_RECORDS (1 << 22)
/* A loop looks at its time budget once in this many records. */
#define BATCH_CHECK_RECORDS 256

struct batch {
	/* Set by the driver. A capture may stop early, but records at least one. */
	size_t wanted;
	uint64_t budget_ticks;

	/* Set by the capture. Sample i lasts from start[i] to end[i]. */
	const uint64_t *start;
	const uint64_t *end;
	size_t nr;
	uint64_t first_ticks;
	uint64_t last_ticks;
	/* Or NULL: TALLY_TICKS counts of further samples, all in the open window. */
	const uint32_t *tally;
};

struct batch_probe {
	enum jitter_metric metric;
	size_t records;
	uint64_t hz;
	int (*capture)(struct batch_probe *probe, struct batch *batch);
	/* Optional: bracket the captures of one window, leaving out its output. */
	int (*window_opened)(struct batch_probe *probe);
	int (*window_closing)(struct batch_probe *probe);
	/* For tests; NULL means counter_anchor(). */
	struct counter_anchor (*anchor)(struct batch_probe *probe);
};

/* Room for counter readings, already faulted in. NULL when out of memory. */
uint64_t *batch_alloc(size_t readings);

/* Starts the run and measures until its bound, a signal or an error. */
int batch_run(struct jitter_run *run, struct batch_probe *probe);

/* The order in which memjitter visits positions; the same for a seed on every machine. */
#define WALK_MAX_POSITIONS (1U << 28)

enum walk_pattern {
	WALK_SEQUENTIAL,
	WALK_RANDOM,
	WALK_PERMUTATION,
	WALK_CHASE
};

struct walk {
	enum walk_pattern pattern;
	uint32_t positions;
	uint32_t step; /* within the pass; 0 at its start */
	uint64_t state;
	uint32_t *order; /* of a permutation or a chase */
};

int walk_init(struct walk *walk, enum walk_pattern pattern, uint32_t positions,
	      uint64_t seed);
void walk_free(struct walk *walk);

/* Below @limit, by a 64-bit linear congruential generator's high half. */
static inline uint32_t walk_random(struct walk *walk, uint32_t limit)
{
	walk->state = walk->state * UINT64_C(6364136223846793005) +
		      UINT64_C(1442695040888963407);
	return (walk->state >> 32) * limit >> 32;
}

/* But for WALK_RANDOM, each pass visits every position once. */
static inline uint32_t walk_next(struct walk *walk)
{
	uint32_t step = walk->step;

	walk->step = step + 1 == walk->positions ? 0 : step + 1;
	if (walk->pattern == WALK_RANDOM)
		return walk_random(walk, walk->positions);
	return walk->order ? walk->order[step] : step;
}

/* Stores in each position the address of the next, closing one cycle. Returns its start. */
void *walk_link(const struct walk *walk, char *first, size_t stride);

/*
 * memjitter's memory and the policies asked for it. A policy that cannot be
 * met fails the run with its reason; nothing is retried with a weaker one.
 */
#define MAPPING_MAX_NODE 4095

enum mapping_lock {
	MAPPING_UNLOCKED,
	MAPPING_LOCK_RESIDENT,
	MAPPING_LOCK_ONFAULT
};
enum mapping_thp {
	MAPPING_THP_SYSTEM,
	MAPPING_THP_NEVER,
	MAPPING_THP_PREFER
};

struct mapping_policy {
	uint64_t bytes;
	int lock; /* enum mapping_lock */
	int thp; /* enum mapping_thp */
	int node; /* -1 inherits the NUMA policy */
	uint64_t hugetlb_bytes; /* 0 for ordinary pages */
};

struct mapping {
	struct jitter_run *run;
	struct mapping_policy policy;
	char *data;
	size_t pages; /* base pages */
	/* Inaccessible space around it, so that smaps shows it alone. */
	void *frame;
	size_t frame_bytes;
};

/* The flags of mmap() for this policy. */
int mapping_flags(const struct mapping_policy *policy);
/* Words a failure of mmap(), and returns @err. */
int mapping_refused(struct jitter_run *run, const struct mapping_policy *policy,
		    int err);

/* Maps it untouched, unless it is locked resident. Close it even on failure. */
int mapping_open(struct mapping *map, struct jitter_run *run,
		 const struct mapping_policy *policy);
/* Touches every base page, and confirms that all are resident. */
int mapping_populate(struct mapping *map);
/* Gives up every page, by a new mapping or by madvise(), and confirms it. */
int mapping_reset(struct mapping *map, bool remap);
/* What the kernel shows of it now; a fact that it does not show is unknown. */
void mapping_observe(const struct mapping *map, struct meta *facts);
void mapping_close(struct mapping *map);

/* Which tasks had the CPU while this thread was kept waiting, from perf's switch records. */
struct switches;

int switches_open(int cpu, struct switches **out);
/*
 * Blames what happened since the last call in @into, or drops it if @into is
 * NULL. Returns whether the kernel lost records. Without a new task, it makes
 * no system call.
 */
bool switches_drain(struct switches *switches, struct jitter_explanation *into);
void switches_close(struct switches *switches);

/* cpujitter --explain: what the kernel says was taken from the probe. */
struct explainer;

/*
 * Moves this process to a cgroup of its own, watched by @source: "kernel",
 * "bpf", or "auto" for the first that works. Close it even on failure.
 */
int explainer_open(struct jitter_run *run, const char *source,
		   struct explainer **out);
int explainer_begin(struct explainer *explainer);
/* Call between batches: it names short-lived tasks while they still exist. */
void explainer_poll(struct explainer *explainer);
/* Adds what was taken since explainer_begin() to the open window. */
int explainer_finish(struct explainer *explainer);
void explainer_close(struct explainer *explainer);

/* cpujitter: the gaps between reads of the counter on one CPU. */
#define CPU_DEFAULT_BATCH 65536

struct cpu_options {
	size_t batch;
	bool relaxed;
	bool allow_unstable;
	const char *source; /* for --explain */
};

int cpu_probe(struct jitter_run *run, const struct cpu_options *options);

/* memjitter: the time of single memory operations. */
#define MEM_DEFAULT_BATCH 16384

struct mem_options {
	enum jitter_metric metric;
	struct mapping_policy policy;
	int pattern; /* enum walk_pattern */
	uint64_t positions;
	uint64_t stride;
	uint64_t offset;
	uint64_t seed;
	bool remap; /* how first-touch resets; else madvise() */
	size_t batch;
	bool allow_unstable;
};

/* Leaves the mapping's last state in run->observed. */
int mem_probe(struct jitter_run *run, const struct mem_options *options);

#endif
