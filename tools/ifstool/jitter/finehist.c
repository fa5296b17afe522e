// SPDX-License-Identifier: GPL-2.0-only

#include "jitter/run.h"
#include "model/hist.h"

static unsigned int bin_of(uint64_t value)
{
	unsigned int shift;

	if (value < FINEHIST_BLOCK)
		return value;
	shift = 63 - __builtin_clzll(value) - FINEHIST_BITS;
	return shift * FINEHIST_BLOCK + (value >> shift);
}

static void bin_edges(unsigned int index, struct finehist_bin *bin)
{
	unsigned int block = index / FINEHIST_BLOCK;
	unsigned int shift = block ? block - 1 : 0;

	bin->low = (uint64_t)(index - shift * FINEHIST_BLOCK) << shift;
	bin->high = bin->low + ((1ULL << shift) - 1);
}

uint64_t finehist_low_edge(uint64_t value)
{
	struct finehist_bin bin;

	bin_edges(bin_of(value), &bin);
	return bin.low;
}

int finehist_add(struct finehist *hist, uint64_t value, uint64_t count)
{
	unsigned int index = bin_of(value);
	uint64_t **block = &hist->block[index / FINEHIST_BLOCK];

	if (!*block)
		*block = calloc(FINEHIST_BLOCK, sizeof(**block));
	if (!*block)
		return -ENOMEM;
	(*block)[index % FINEHIST_BLOCK] += count;
	return 0;
}

int finehist_merge(struct finehist *into, const struct finehist *from)
{
	struct finehist_bin bin = {};
	int ret = 0;

	while (!ret && finehist_next(from, &bin))
		ret = finehist_add(into, bin.low, bin.count);
	return ret;
}

void finehist_clear(struct finehist *hist)
{
	for (unsigned int i = 0; i < FINEHIST_BLOCKS; i++)
		if (hist->block[i])
			memset(hist->block[i], 0,
			       FINEHIST_BLOCK * sizeof(uint64_t));
}

void finehist_free(struct finehist *hist)
{
	for (unsigned int i = 0; i < FINEHIST_BLOCKS; i++) {
		free(hist->block[i]);
		hist->block[i] = NULL;
	}
}

bool finehist_next(const struct finehist *hist, struct finehist_bin *bin)
{
	while (bin->next < FINEHIST_BLOCKS * FINEHIST_BLOCK) {
		const uint64_t *block = hist->block[bin->next / FINEHIST_BLOCK];
		unsigned int index = bin->next;

		bin->next += block ? 1 : FINEHIST_BLOCK;
		if (block && block[index % FINEHIST_BLOCK]) {
			bin->count = block[index % FINEHIST_BLOCK];
			bin_edges(index, bin);
			return true;
		}
	}
	return false;
}

uint64_t finehist_quantile(const struct finehist *hist, double q)
{
	struct finehist_bin bin = {};
	uint64_t count = 0, rank;

	while (finehist_next(hist, &bin))
		count += bin.count;
	rank = quantile_rank(count, q);

	bin.next = 0;
	while (finehist_next(hist, &bin) && bin.count < rank)
		rank -= bin.count;
	return bin.high;
}
