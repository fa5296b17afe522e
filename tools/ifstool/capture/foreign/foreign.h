/* SPDX-License-Identifier: GPL-2.0-only */
/* Captures as openEuler's tool and spreadsheets leave them. */
#ifndef CAPTURE_FOREIGN_FOREIGN_H
#define CAPTURE_FOREIGN_FOREIGN_H

#include <csv.h>

#include "capture/input.h"
#include "util/file.h"

/* Cells that survive a spreadsheet, and numbers that came back from one. */
#define CELL_MAX 4608 /* bytes of text; more is cut. A whole path fits. */
#define CELL_ROOM (4 * CELL_MAX + 8)

/*
 * Writes @text, quoted if need be, and returns its end. Bytes that a terminal
 * or a spreadsheet would act on or drop become \ooo, which text_unescape()
 * reverses.
 */
char *cell_put(char *out, const char *text);

/* Cuts spaces, no-break ones too, from both ends, in place. */
char *cell_trim(char *text);

/*
 * Reads a whole number, which may be negative, grouped in thousands, or have
 * a zero fraction or an exponent. *@grouping, at first 0, remembers the file's
 * thousands mark. Fails if digits were lost or the meaning is unclear.
 */
int cell_count(const char *text, char *grouping, uint64_t *count,
	       bool *negative, struct reason *why);

/* Reads a number with a decimal point or comma. */
int cell_real(const char *text, double *value, struct reason *why);

/* Finds a capture's header, then splits rows into its five columns. */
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

/* Timestamps in any common spelling, and a steady clock made from them. */
struct stamp {
	int64_t ns; /* since the epoch if @dated, else since midnight */
	bool dated;
	bool unclear; /* it had a date, but day and month could be either way */
	bool coarse; /* it lacks the seconds, or the hours */
	bool fraction; /* it shows parts of a second */
};

/* A stamp with no zone is taken as UTC. Returns 0 or -EINVAL. */
int stamp_parse(const char *text, struct stamp *stamp);

/* For captures with no monotonic time. Start it zeroed. */
struct stamp_clock {
	bool started;
	int64_t days_ns; /* midnights passed */
	int64_t wall_ns; /* the last stamp, with those days */
	int64_t latest_ns; /* the latest since the clock was last set back */
	uint64_t mono_ns;
};

/* Returns true if the wall clock was set back, so that the step is unknown. */
bool stamp_clock_advance(struct stamp_clock *clock, const struct stamp *stamp);

#endif
