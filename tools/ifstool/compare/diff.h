/* SPDX-License-Identifier: GPL-2.0-only */
/* The outputs of "ifstool diff". Each returns 0 or -errno. */
#ifndef COMPARE_DIFF_H
#define COMPARE_DIFF_H

#include <stdio.h>

#include "compare/result.h"
#include "util/options.h"

/* @only holds glob patterns for the metrics to show; none means the usual ones. */
int diff_print_table(const struct result *result, const struct strings *only,
		     FILE *out);
int diff_print_markdown(const struct result *result, const struct strings *only,
			FILE *out);
int diff_print_json(const struct result *result, const struct strings *only,
		    FILE *out);

/* Does a pattern match the metric or its series? True if there is no pattern. */
bool diff_selects(const struct strings *only, const struct change *change);

#endif
