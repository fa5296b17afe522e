/* SPDX-License-Identifier: GPL-2.0-only */
/* Aligned text tables. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include <stdio.h>

#include "util/base.h"

struct table_column {
	const char *title;
	bool right;
};

struct table;

/*
 * Running out of memory is remembered and reported by table_print(), so the
 * other calls need no checks and accept a NULL table.
 */
struct table *table_new(const struct table_column *columns, size_t count);

/* Fills the next cell, left to right, then down. The text is made safe. */
__printf(2, 3) void table_cell(struct table *table, const char *fmt, ...);

/* Prints and frees. Returns 0 or -errno. */
int table_print(struct table *table, FILE *out);

#endif
