/* SPDX-License-Identifier: GPL-2.0-only */
/* A victim's culprits so far, in bounded memory. */
#ifndef MODEL_BLAME_TABLE_H
#define MODEL_BLAME_TABLE_H

#include "model/snapshot.h"

#define BLAME_TABLE_ENTRIES 32

/* One category's. Start it zeroed, and end with culprits_free(). */
struct blame_table {
	struct culprits culprits;
	uint64_t last_entry;
	uint64_t known_ns; /* the entries', and that of those that did not fit */
	uint64_t samples, dropped;
};

/*
 * Adds those of @round that are of @cat, which are sorted and all different.
 * The largest get entries, in place of any that gained nothing.
 */
int blame_table_add(struct blame_table *table, int cat,
		    const struct culprits *round);

/* Fills the blame of @cat in @out, which must already hold its total. */
int blame_table_read(const struct blame_table *table, int cat,
		     struct snapshot *out);

#endif
