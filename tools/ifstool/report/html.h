/* SPDX-License-Identifier: GPL-2.0-only */
/* The report as one HTML file that needs no network. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include <stdio.h>

#include "compare/result.h"

#define HTML_COLUMNS 1200 /* of a timeline: about one a pixel */

/* Coarsens the timelines if the page would be too large. 0 or -errno. */
int html_write(struct result *result, FILE *out);

#endif
