/* SPDX-License-Identifier: GPL-2.0-only */
/* A victim's culprits, in bounded memory. No I/O. */
#ifndef EBPF_BLAME_H
#define EBPF_BLAME_H

#include "model/snapshot.h"

#define BLAME_TABLE_ENTRIES 16

/* One category's. Start it zeroed, and end with culprits_free(). */
struct blame_table {
	struct culprits culprits;
	uint64_t last_entry;
	uint64_t known_ns; /* the entries', and that of those that did not fit */
	uint64_t samples, dropped;
};

/* Adds the time and samples of @more, and copies its name if it is new. */
int blame_table_add(struct blame_table *table, const struct culprit *more);

/* Call once a round, so that old culprits give way. */
void blame_table_fade(struct blame_table *table);

/* Fills the blame of @cat in @out, which must already hold its total. */
int blame_table_read(const struct blame_table *table, int cat,
		     struct snapshot *out);

#endif
