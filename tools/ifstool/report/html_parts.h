/* SPDX-License-Identifier: GPL-2.0-only */
/* What html.c builds its page from. */
#ifndef REPORT_HTML_PARTS_H
#define REPORT_HTML_PARTS_H

#include <stdio.h>

#include "compare/result.h"

/* As fprintf(), but what a %s brings is escaped: only @format holds markup. */
__printf(2, 3) void html_printf(FILE *out, const char *format, ...);

/* The table of categories, and those of culprits and of the other series. */
void html_tables(FILE *out, const struct comparison *cmp);
/* Bars that split stolen time into its parts, on one scale. */
void html_shares(FILE *out, const struct all_runs *all, size_t first,
		 size_t nr);
void html_setup(FILE *out, const struct subject *subject, int nr_sides);

/* The charts' data for assets/page.js, as JSON to free(); NULL without memory. */
char *html_data(const struct all_runs *all);

#endif
