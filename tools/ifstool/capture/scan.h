/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a capture's text into rows with a meaning and a value. */
#ifndef CAPTURE_SCAN_H
#define CAPTURE_SCAN_H

#include "capture/foreign/columns.h"
#include "capture/row_key.h"

#define SCAN_SLOTS 16384 /* a power of two */

/* All of it lasts until the next row is read. */
struct capture_row {
	const char *stamp, *cgroup; /* both NULL: as in the last row */
	const struct row_key *meaning;
	uint64_t count;
	double real; /* instead, for a gauge */
	bool unended; /* the file ends with it, so the value may be cut */
};

/* Start it zeroed. */
struct scan {
	struct input input;
	struct columns columns;
	uint64_t headers; /* repeats of the header so far */
	bool torn; /* the file ends within a row, which was dropped */

	char grouping;
	bool warned;
	struct row_key meaning;
	struct buffer place; /* the last row's "STAMP,CGROUP,", or empty */
	struct known_key *last, *slot[SCAN_SLOTS];
	size_t nr_keys;
};

int scan_open(struct scan *scan, const char *path, struct reason *why);

/* Skips blank and unknown rows. -ENODATA at the end of the file. */
int scan_next(struct scan *scan, struct capture_row *row, struct reason *why);

void scan_close(struct scan *scan);

#endif
