// SPDX-License-Identifier: GPL-2.0-only

#include "jitter/probe.h"

int walk_init(struct walk *walk, enum walk_pattern pattern, uint32_t positions,
	      uint64_t seed)
{
	*walk = (struct walk){ .pattern = pattern,
			       .positions = positions,
			       .state = seed };
	if (pattern != WALK_PERMUTATION && pattern != WALK_CHASE)
		return 0;
	walk->order = calloc(positions, sizeof(*walk->order));
	if (!walk->order)
		return -ENOMEM;
	/* Fisher and Yates's shuffle, inside out. */
	for (uint32_t i = 0; i < positions; i++) {
		uint32_t j = walk_random(walk, i + 1);

		walk->order[i] = walk->order[j];
		walk->order[j] = i;
	}
	return 0;
}

void walk_free(struct walk *walk)
{
	free(walk->order);
	walk->order = NULL;
}

void *walk_link(const struct walk *walk, char *first, size_t stride)
{
	void *next = first + walk->order[0] * stride;

	for (uint32_t i = walk->positions; i--;) {
		void **slot = (void **)(first + walk->order[i] * stride);

		*slot = next;
		next = slot;
	}
	return next;
}
