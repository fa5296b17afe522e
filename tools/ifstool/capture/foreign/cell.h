/* SPDX-License-Identifier: GPL-2.0-only */
/* Cells that survive a spreadsheet, and numbers that came back from one. */
#ifndef CAPTURE_FOREIGN_CELL_H
#define CAPTURE_FOREIGN_CELL_H

#include "util/msg.h"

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

#endif
