/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of top as text and JSON, and the page of an opened row. */
#ifndef TOP_PRINT_H
#define TOP_PRINT_H

#include "explain/explanation.h"
#include "top/rows.h"

/* After the rates come the cgroup, its container and its culprit. */
#define TOP_TEXTS 3
#define TOP_MAX_COLUMNS (TOP_MAX_RATES + TOP_TEXTS + 7)
#define TOP_FIRST_SHOWN 4

/* The columns of one row. Those that text shows start at TOP_FIRST_SHOWN. */
struct top_cells {
	struct column column[TOP_MAX_COLUMNS];
	size_t nr;
	struct phrase text[TOP_TEXTS];
};

void top_cells_fill(struct top_cells *cells, const struct rows *rows,
		    const struct top_row *row);
/* The time, the source, the number of cgroups and the unit. */
struct phrase rows_heading(const struct rows *rows, const struct meta *meta);
/* Prints at most @limit rows, or all for 0. Returns 0 or -errno. */
int rows_print(const struct rows *rows, const struct meta *meta, size_t limit,
	       bool json, FILE *out);
/* The explanation and the histograms of the opened row. */
int rows_print_opened(const struct rows *rows, const struct meta *meta,
		      FILE *out);

#endif
