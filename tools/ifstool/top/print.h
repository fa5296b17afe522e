/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of top as text and JSON, and the page of an opened row. */
#ifndef TOP_PRINT_H
#define TOP_PRINT_H

#include "top/rows.h"
#include "explain/explanation.h"
#include "util/text.h"

/* The columns that follow the rates. */
enum rows_text {
	TOP_TEXT_CGROUP,
	TOP_TEXT_CONTAINER,
	TOP_TEXT_CULPRIT,
	TOP_TEXTS,
};

/* @column counts the rates, then the texts. */
const char *rows_title(int column);

/* "12.5", or "-" if it was not measured. */
struct short_text rows_rate(const struct top_row *row, enum top_key key);

/* Users' text: escape it. */
struct phrase rows_text(const struct rows *rows, const struct top_row *row,
			enum rows_text which);

/* The time, the source, the number of cgroups and the unit. */
struct phrase rows_heading(const struct rows *rows, const struct meta *meta);

/* Each prints at most @limit rows, or all for 0. They return 0 or -errno. */
int rows_print(const struct rows *rows, const struct meta *meta, size_t limit,
	       FILE *out);
int rows_print_json(const struct rows *rows, const struct meta *meta,
		    size_t limit, FILE *out);

/* The explanation and the histograms of the opened row. */
int rows_print_opened(const struct rows *rows, const struct meta *meta,
		      FILE *out);

#endif
