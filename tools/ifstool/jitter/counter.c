// SPDX-License-Identifier: GPL-2.0-only
#include <sys/prctl.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "jitter/probe.h"

#define GIGA 1000000000ULL
#define SEGMENTS 7
#define SEGMENT_NS 50000000
#define MAX_SPREAD_PPM 1000
#define MIN_HZ 1000000
/* Keeps remainder * 10^9 within 64 bits. */
#define MAX_HZ (16 * GIGA)

static uint64_t scale(uint64_t value, uint64_t times, uint64_t over)
{
	uint64_t part = (value % over * times + over / 2) / over;
	uint64_t result;

	if (__builtin_mul_overflow(value / over, times, &result) ||
	    __builtin_add_overflow(result, part, &result))
		return UINT64_MAX;
	return result;
}

uint64_t counter_to_ns(uint64_t ticks, uint64_t hz)
{
	return scale(ticks, GIGA, hz);
}

uint64_t counter_to_ticks(uint64_t ns, uint64_t hz)
{
	return scale(ns, hz, GIGA);
}

/* Keeps the tightest of several brackets, since an interrupt may land in one. */
static struct counter_anchor bracket(clockid_t clock, int tries)
{
	struct counter_anchor best = { .error_ticks = UINT64_MAX };

	while (tries--) {
		uint64_t before = counter_ordered(), half;
		struct timespec now;

		clock_gettime(clock, &now);
		half = (counter_ordered() - before) / 2;
		if (half < best.error_ticks)
			best = (struct counter_anchor){ before + half,
							now.tv_sec * GIGA +
								now.tv_nsec,
							half };
	}
	return best;
}

struct counter_anchor counter_anchor(void)
{
	return bracket(CLOCK_MONOTONIC, 2);
}

static uint64_t segment_hz(void)
{
	struct counter_anchor from = bracket(CLOCK_MONOTONIC_RAW, 16), to;

	do {
		/* A little over, as the sleep's clock may be slewed. */
		nanosleep(&(struct timespec){ .tv_nsec = SEGMENT_NS +
							 SEGMENT_NS / 500 },
			  NULL);
		to = bracket(CLOCK_MONOTONIC_RAW, 16);
	} while (to.ns - from.ns < SEGMENT_NS);
	if (to.ticks < from.ticks)
		return 0;
	return (double)(to.ticks - from.ticks) * GIGA /
	       (double)(to.ns - from.ns);
}

static int rate_order(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool declared_invariant(void)
{
#ifdef __x86_64__
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) &&
	       (edx & (1U << 8));
#else
	return true; /* the arm64 architecture fixes the rate */
#endif
}

static int distrust(struct jitter_run *run, bool allowed, const char *why)
{
	if (!allowed)
		return jitter_fail(
			run, -ENOTSUP, "the counter of CPU %d %s; %s",
			run->config.cpu, why,
			"--allow-unstable-counter runs anyway, unqualified");
	jitter_run_flaw(run, JITTER_UNSTABLE_COUNTER);
	return 0;
}

static int calibrate(struct jitter_run *run, bool allow_unstable, uint64_t *hz)
{
	uint64_t rates[SEGMENTS], spread_ppm;

	for (int i = 0; i < SEGMENTS; i++)
		rates[i] = segment_hz();
	qsort(rates, SEGMENTS, sizeof(*rates), rate_order);
	*hz = rates[SEGMENTS / 2];
	if (*hz < MIN_HZ || *hz > MAX_HZ)
		return jitter_fail(
			run, -ERANGE,
			"the counter runs at %llu Hz, outside 1 MHz to 16 GHz",
			(unsigned long long)*hz);

	spread_ppm = scale(rates[SEGMENTS - 1] - rates[0], 1000000, *hz);
	meta_u64(&run->probe, "counter_hz", *hz);
	meta_int(&run->probe, "calibration_segments", SEGMENTS);
	meta_u64(&run->probe, "calibration_spread_ppm", spread_ppm);
	meta_text(&run->probe, "physical_accuracy_ns", NULL);
	if (spread_ppm > MAX_SPREAD_PPM)
		return distrust(run, allow_unstable,
				"changed its rate by over 0.1% in calibration");
	return 0;
}

int counter_open(struct jitter_run *run, bool allow_unstable, uint64_t *hz)
{
	const char *name = COUNTER_NAME;
	bool invariant = declared_invariant();
	int access = PR_TSC_ENABLE;

	if (!name)
		return jitter_fail(
			run, -ENOTSUP,
			"this probe needs the counter of x86-64 or arm64");
	if (!prctl(PR_GET_TSC, &access) && access != PR_TSC_ENABLE)
		return jitter_fail(
			run, -EPERM,
			"PR_SET_TSC forbids reading the counter here");
	meta_text(&run->probe, "counter", name);
	meta_bool(&run->probe, "counter_invariant", invariant);
	if (!invariant &&
	    distrust(run, allow_unstable, "is not declared invariant"))
		return -ENOTSUP;
	return calibrate(run, allow_unstable, hz);
}
