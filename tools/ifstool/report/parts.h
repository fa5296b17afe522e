/* SPDX-License-Identifier: GPL-2.0-only */
/* What the page and the picture are built from. */
#ifndef REPORT_PARTS_H
#define REPORT_PARTS_H

#include "compare/result.h"
#include "compare/runs.h"
#include "history/history.h"

/* The numbers behind the charts, the same for HTML and for gnuplot. */

/* Does @s, of either side, get a chart? */
bool chart_is_drawn(const struct subject *subject, const struct series *s);

/* Per second in one column; NaN where it was not measured. A probe's loop gives events. */
double trend_mean(const struct series *s, size_t column);
/* The highest single step in the column. */
double trend_peak(const struct series *s, size_t column);
/* Does any column hold several steps, so that the peak says more than the mean? */
bool trend_has_peaks(const struct series *s);
/* Is there anything to draw? @s may be NULL. */
bool trend_exists(const struct series *s);

double column_seconds(const struct timeline *tl, size_t column);
/* A row's edges for a logarithmic axis: one with an edge at 0 or none gets a doubling. */
double row_bottom_ns(const struct heat_row *row);
double row_top_ns(const struct heat_row *row);

struct tail_point {
	double ns;
	double share; /* of the events that lasted at least this long */
};

/* Fills @points, which has room for TIMELINE_MAX_ROWS, and returns their number. */
size_t tail_points(const struct series *s, struct tail_point *points);

/* A part of the total has the same colour, 0 to 7, in every report. Else -1. */
int part_colour(const struct series *s);

/* Current less base, in events per second, over the time that both cover. */
struct difference {
	struct heat_row rows[TIMELINE_MAX_ROWS]; /* without cells */
	size_t nr_rows, nr_columns;
	double column_s;
	double *cells; /* row after row; free() it */
	bool approximate; /* some bucket had to be split between rows */
};

/* Leaves no rows if a side is missing or has no histogram. Returns 0 or -ENOMEM. */
int difference_of(struct difference *diff, const struct series *base,
		  const struct series *curr);

/* What to call a subject on one side. */
const char *side_title(const struct subject *subject, int side);

/* A bar among many: the time lost, or in a comparison its rate. NaN if unknown. */
double rank_amount(const struct all_runs *all, const struct subject *subject,
		   int side);
/* The amount of the longest. Sums of other cgroups get no bar. */
double rank_scale(const struct all_runs *all);

struct rank_words {
	struct short_text figure[NR_SIDES];
	struct phrase note; /* its verdict, or its change */
	const char *tone; /* "better", "worse" or "" */
};

struct rank_words rank_words(const struct all_runs *all, size_t at);

/* The files in assets/, and dygraphs, as strings. */
extern const char asset_style[], asset_dygraphs[], asset_script[];

/* What html.c builds its page from. */

/* As fprintf(), but what a %s brings is escaped: only @format holds markup. */
__printf(2, 3) void html_printf(FILE *out, const char *format, ...);

/* The table of categories, and those of culprits and of the other series. */
void html_tables(FILE *out, const struct comparison *cmp);
/* The colour of a part of the total; nothing for another series. */
void html_swatch(FILE *out, const struct series *s);
/* A bar for each side of one subject; and a list of many, on one scale. */
void html_shares(FILE *out, const struct all_runs *all);
void html_ranking(FILE *out, const struct all_runs *all);
/* Opens a box in which a wide table scrolls, by keyboard too. */
#define SCROLL(label)                                                             \
	"<div class=\"scroll\" tabindex=\"0\" role=\"group\" aria-label=\"" label \
	"\">"
/* Says, while the charts are zoomed, that the figures beside it are not. */
#define HTML_UNZOOMED \
	"<span class=\"unzoomed\">Of the whole span, not of the zoom.</span>"
/* A timeline and a table of the incidents in the history at @dir. */
void html_incidents(FILE *out, const struct history_survey *survey,
		    const char *dir);
void html_setup(FILE *out, const struct subject *subject, int nr_sides);

/* The charts' data for assets/data.js, as JSON to free(); NULL without memory. */
char *html_data(const struct all_runs *all);

/* The sheet that gnuplot.c lays out, and the panels drawn on it. */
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
bool panels_total(struct sheet *sheet);
bool panels_heat(struct sheet *sheet, const char *name);
bool panels_culprits(struct sheet *sheet, const char *name);

#endif
