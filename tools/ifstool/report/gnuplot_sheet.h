/* SPDX-License-Identifier: GPL-2.0-only */
/* The sheet that gnuplot.c lays out, and the panels drawn on it. */
#ifndef REPORT_GNUPLOT_SHEET_H
#define REPORT_GNUPLOT_SHEET_H

#include <stdio.h>

#include "compare/runs.h"

#define SHEET_WIDTH 1300 /* pixels, as are all sizes here */
#define PANEL_HEIGHT 215

struct sheet {
	FILE *out;
	const struct subject *subject;
	bool paired;
	double span_s; /* of the time axis */
	int top; /* of the current row, from the top of the sheet */
	int err;
};

/* A share of the current row: @width of @of columns, starting at @at. */
struct slot {
	int at, width, of;
};

/* Writes users' text as a string that gnuplot takes literally. */
void sheet_quote(FILE *out, const char *text);

/* The tail is left out where there are no events. */
void panel_tail(struct sheet *sheet, struct slot slot, const char *name);
void panel_trend(struct sheet *sheet, struct slot slot, const struct series *s);

/* Each fills the row, a panel a side, or returns false if it has nothing. */
bool panels_stolen(struct sheet *sheet);
bool panels_heat(struct sheet *sheet, const char *name);
bool panels_culprits(struct sheet *sheet, const char *name);

#endif
