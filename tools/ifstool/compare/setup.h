/* SPDX-License-Identifier: GPL-2.0-only */
/* How the runs were set up, and where they differ. */
#ifndef COMPARE_SETUP_H
#define COMPARE_SETUP_H

#include "compare/runs.h"

#define SETUP_UNKNOWN "not recorded"

struct setup_row {
	const char *key;
	const char *value[NR_SIDES]; /* in the first run, or NULL */
	const char *also[NR_SIDES]; /* another run's other value, or NULL */
	bool differs; /* between the sides, or within one */
	bool unknown; /* it is hidden, and whether it differs cannot be told */
	bool must_match;
};

/* Fills @rows, which has room for TIMELINE_MAX_SETTINGS, and returns their number. */
size_t setup_list(const struct subject *subject, struct setup_row *rows);

#endif
