/* SPDX-License-Identifier: GPL-2.0-only */
/* All that is concluded from the runs, ready for any output. */
#ifndef COMPARE_RESULT_H
#define COMPARE_RESULT_H

#include "compare/gate.h"

struct result {
	struct all_runs all;
	/* One for each of the detailed subjects. */
	struct comparison cmp[RUNS_MAX_DETAILED];
	struct gate gate; /* on the first subject; may have no rules */
};

/*
 * Call with the runs loaded and the gate's rules added. Refuses runs whose
 * settings must match and do not. Returns 0, or -errno with @why.
 */
int result_draw(struct result *result, enum basis basis, struct reason *why);
void result_free(struct result *result);

#endif
