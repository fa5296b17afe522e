/* SPDX-License-Identifier: GPL-2.0-only */
/* All that is concluded from a study, ready for any output. */
#ifndef COMPARE_RESULT_H
#define COMPARE_RESULT_H

#include "compare/gate.h"

struct findings {
	struct study study;
	/* One for each of the study's detailed subjects. */
	struct comparison cmp[STUDY_MAX_DETAILED];
	struct gate gate; /* on the first subject; may have no rules */
};

/*
 * Call with the study loaded and the gate's rules added. Refuses runs whose
 * settings must match and do not. Returns 0, or -errno with @why.
 */
int findings_draw(struct findings *findings, enum basis basis,
		  struct reason *why);
void findings_free(struct findings *findings);

#endif
