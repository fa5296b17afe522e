/* SPDX-License-Identifier: GPL-2.0-only */
/* The report, as a page or a picture. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "compare/result.h"
#include "history/history.h"
#include "util/file.h"

/* The report's figures as a gnuplot script, and gnuplot run on it. */
#define GNUPLOT_COLUMNS 240 /* of a timeline: each cell is a shape in an SVG */

enum gnuplot_format {
	GNUPLOT_NONE,
	GNUPLOT_SCRIPT,
	GNUPLOT_SVG,
	GNUPLOT_PNG,
	GNUPLOT_PDF,
};

/* By the end of the name. */
enum gnuplot_format gnuplot_format_of(const char *path);

/*
 * The script holds its data, names no file and draws to standard output. Of
 * many cgroups it ranks the first few, and draws the first. Returns 0 or -errno.
 */
int gnuplot_write(const struct result *result, enum gnuplot_format format,
		  FILE *out);

/* Replaces the script in @content by its picture. 0, or -errno with @why. */
int gnuplot_run(struct buffer *content, struct reason *why);

/* The report as one HTML file that needs no network. */
#define HTML_COLUMNS 1200 /* of a timeline: about one a pixel */

/*
 * Coarsens the timelines if the page would be too large. With @survey, of a
 * history, it opens on the incidents. Returns 0 or -errno.
 */
int html_write(struct result *result, const struct history_survey *survey,
	       FILE *out);

#endif
