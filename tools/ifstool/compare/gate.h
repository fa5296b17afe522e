/* SPDX-License-Identifier: GPL-2.0-only */
/* Limits on a comparison, such as "softirq.time>+10%". */
#ifndef COMPARE_GATE_H
#define COMPARE_GATE_H

#include "compare/change.h"
#include "util/msg.h"

/* In rising order of precedence. */
enum gate_result {
	GATE_PASS,
	GATE_INCONCLUSIVE,
	GATE_REGRESSION
};

/* Fails when current / base is above the limit, or with @below, under it. */
struct rule {
	const char *text;
	char metric[256];
	bool below;
	double limit;
};

/* One rule on one metric. */
struct check {
	const struct rule *rule;
	const struct change *change; /* NULL if neither side has the metric */
	enum gate_result verdict;
	struct interval interval; /* widened for all the checks, or NaN */
	double runs_needed; /* a side; NaN if more runs would not help */
	const char *doubt; /* why it is inconclusive */
};

struct gate {
	struct rule *rules;
	size_t nr_rules;
	bool point; /* judge by the ratio alone */

	struct check *checks;
	size_t nr_checks;
	enum gate_result verdict;
};

/* Each returns 0, or -errno with @why. @text must outlive the gate. */
int gate_add(struct gate *gate, const char *text, struct reason *why);
int gate_judge(struct gate *gate, const struct comparison *cmp,
	       struct reason *why);
void gate_free(struct gate *gate);

const char *gate_result_name(enum gate_result verdict);

#endif
