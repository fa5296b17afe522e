// SPDX-License-Identifier: GPL-2.0-only
/*
 * A busy loop's iterations take a handful of distinct lengths, nearly all under
 * 256 ticks. Narrowed to bytes, a whole chunk is counted with one vector pass
 * for each length, several times faster than by an increment for each sample.
 * Only the base vector unit is used: waking a wider one can stall the CPU.
 */
#include "jitter/probe.h"

#define CHUNK 240 /* a multiple of 16 whose counts fit a byte */
#define MAX_PASSES 12 /* past this, increments are faster */

static bool narrow(uint8_t *restrict bytes, const uint64_t *start,
		   const uint64_t *end)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < CHUNK; i++) {
		bits |= end[i] - start[i];
		bytes[i] = end[i] - start[i];
	}
	return bits <= UINT8_MAX;
}

/* The lowest byte from @from up; there must be one. */
static uint8_t lowest(const uint8_t *bytes, uint8_t from)
{
	uint8_t step = UINT8_MAX;

	for (size_t i = 0; i < CHUNK; i++) {
		uint8_t distance = bytes[i] - from;

		step = distance < step ? distance : step;
	}
	return from + step;
}

static uint8_t occurrences(const uint8_t *bytes, uint8_t value)
{
	uint8_t count = 0;

	for (size_t i = 0; i < CHUNK; i++)
		count += bytes[i] == value;
	return count;
}

static void count_bytes(uint32_t *tally, const uint8_t *bytes)
{
	unsigned int left = CHUNK, from = 0;

	for (int pass = 0; left && pass < MAX_PASSES; pass++) {
		uint8_t value = lowest(bytes, from);
		uint8_t count = occurrences(bytes, value);

		tally[value] += count;
		left -= count;
		from = value + 1;
	}
	for (size_t i = 0; left && i < CHUNK; i++)
		if (bytes[i] >= from)
			tally[bytes[i]]++;
}

size_t tally_short(uint32_t *tally, const uint64_t *start, const uint64_t *end,
		   size_t nr)
{
	uint8_t bytes[CHUNK];
	size_t i = 0;

	while (i < nr && end[i] - start[i] < TALLY_TICKS) {
		size_t stop = min_u64(i + CHUNK, nr);

		if (stop - i == CHUNK && narrow(bytes, start + i, end + i)) {
			count_bytes(tally, bytes);
			i = stop;
		}
		for (; i < stop && end[i] - start[i] < TALLY_TICKS; i++)
			tally[end[i] - start[i]]++;
	}
	return i;
}
