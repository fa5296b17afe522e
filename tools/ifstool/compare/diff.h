/* SPDX-License-Identifier: GPL-2.0-only */
/* The outputs of "ifstool diff". Errors are -errno. */
#ifndef COMPARE_DIFF_H
#define COMPARE_DIFF_H

#include <stdio.h>

#include "compare/result.h"
#include "util/options.h"

enum diff_format {
	DIFF_TABLE,
	DIFF_MARKDOWN,
	DIFF_JSON
};

/* @only holds glob patterns for the metrics to show; none means the usual ones. */
int diff_print(const struct result *result, const struct strings *only,
	       enum diff_format format, FILE *out);

/* Does a pattern match the metric or its series? True if there is no pattern. */
bool diff_selects(const struct strings *only, const struct change *change);

#endif
