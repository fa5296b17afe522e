/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a capture's header, then splits rows into its five columns. */
#ifndef CAPTURE_FOREIGN_COLUMNS_H
#define CAPTURE_FOREIGN_COLUMNS_H

#include <csv.h>

#include "capture/input.h"
#include "util/file.h"

enum capture_column {
	COLUMN_STAMP,
	COLUMN_CGROUP,
	COLUMN_CATEGORY,
	COLUMN_METRIC,
	COLUMN_VALUE,
	COLUMNS,
};

#define COLUMNS_MAX 256 /* cells after these are ignored */

/* Start it zeroed. */
struct columns {
	char *cell[COLUMNS]; /* of the last row, trimmed; "" if it lacks one */
	bool unended; /* that row ends the file and has no line end */
	bool torn; /* and it stops within quotes */
	bool overfull; /* it has text past the header's last column */
	char separator;
	bool in_order; /* the header has our five columns only, in our order */

	size_t position[COLUMNS], width; /* in the header */
	struct csv_parser parser;
	struct buffer text; /* the row's cells, each with its NUL */
	size_t start[COLUMNS_MAX], nr_cells;
	bool row_done, failed;
};

int columns_find_header(struct columns *cols, struct input *in,
			struct reason *why);

/* Reads one row, which may span lines. -ENODATA at the end of the file. */
int columns_read(struct columns *cols, struct input *in, struct reason *why);

/* Whether the last row repeats the header. */
bool columns_at_header(const struct columns *cols);

void columns_free(struct columns *cols);

#endif
