/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of top as text and JSON, and the page of an opened row. */
#ifndef TOP_PRINT_H
#define TOP_PRINT_H

#include "top/rows.h"
#include "explain/explanation.h"
#include "util/text.h"

/* The columns that follow the rates. */
enum board_text {
	BOARD_TEXT_CGROUP,
	BOARD_TEXT_CONTAINER,
	BOARD_TEXT_CULPRIT,
	BOARD_TEXTS,
};

/* @column counts the rates, then the texts. */
const char *board_title(int column);

/* "12.5", or "-" if it was not measured. */
struct short_text board_rate(const struct board_row *row, enum board_key key);

/* Users' text: escape it. */
struct phrase board_text(const struct board *board, const struct board_row *row,
			 enum board_text which);

/* The time, the source, the number of cgroups and the unit. */
struct phrase board_heading(const struct board *board, const struct meta *meta);

/* Each prints at most @limit rows, or all for 0. They return 0 or -errno. */
int board_print(const struct board *board, const struct meta *meta,
		size_t limit, FILE *out);
int board_print_json(const struct board *board, const struct meta *meta,
		     size_t limit, FILE *out);

/* The explanation and the histograms of the opened row. */
int board_print_opened(const struct board *board, const struct meta *meta,
		       FILE *out);

#endif
