/* SPDX-License-Identifier: GPL-2.0-only */
/* What every file may need: the C library's common headers, and small helpers. */
#ifndef UTIL_BASE_H
#define UTIL_BASE_H

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define __printf(fmt, args) __attribute__((format(printf, fmt, args)))
#define __constructor __attribute__((constructor))
#define __cleanup(fn) __attribute__((cleanup(fn)))

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* a - b, or 0 if b is larger. */
static inline uint64_t sub_or_zero(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* Makes room in @items, which has @cap, for @want. New room is zeroed. */
#define array_reserve(items, cap, want) \
	((size_t)(want) <= (cap) ?      \
		 0 :                    \
		 array_grow(&(items), &(cap), want, sizeof(typeof(*(items)))))
int array_grow(void *items, size_t *cap, size_t want, size_t size);

/* Appends one. Like array_reserve(), it gives 0 or -ENOMEM. */
#define array_push(items, len, cap, ...)         \
	(array_reserve(items, cap, (len) + 1) ?: \
		 ((items)[(len)++] = (__VA_ARGS__), 0))

/* @p points to each item in turn. The array must not move meanwhile. */
#define array_for_each(p, items, len) \
	for (typeof(&*(items)) p = (items); p && p != (items) + (len); p++)

/*
 * In a table whose rows start with a name, finds @name in any letter case.
 * Gives the row's index or -ENOENT.
 */
#define table_find(table, name) \
	find_name(table, ARRAY_SIZE(table), sizeof((table)[0]), name)
int find_name(const void *table, size_t nr, size_t size, const char *name);

/* Quick for long paths, by words. Only where a collision does no harm. */
uint32_t hash_bytes(const char *bytes, size_t len);

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline uint64_t clock_mono_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t clock_wall_ns(void)
{
	return (int64_t)clock_ns(CLOCK_REALTIME);
}

#endif
