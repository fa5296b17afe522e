/* SPDX-License-Identifier: GPL-2.0-only */
/* Small definitions that every file may need. */
#ifndef UTIL_BASE_H
#define UTIL_BASE_H

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define __printf(fmt, args) __attribute__((format(printf, fmt, args)))
#define __constructor __attribute__((constructor))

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

/*
 * Makes room for @want items of @size bytes. @items is the address of the
 * array's pointer. New room is zeroed. Returns 0 or -ENOMEM.
 */
int array_reserve(void *items, size_t *cap, size_t want, size_t size);

#endif
