/* SPDX-License-Identifier: GPL-2.0-only */
/* The hardware counter: the TSC on x86, the virtual counter on arm64. */
#ifndef JITTER_COUNTER_H
#define JITTER_COUNTER_H

#include "jitter/run.h"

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

#endif
