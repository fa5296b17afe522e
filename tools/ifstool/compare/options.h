/* SPDX-License-Identifier: GPL-2.0-only */
/* What report and diff share: their inputs, the gate and the exit status. */
#ifndef COMPARE_OPTIONS_H
#define COMPARE_OPTIONS_H

#include "compare/result.h"
#include "compare/load.h"
#include "util/file.h"
#include "util/options.h"

struct compare_config {
	struct runs_request request;
	int basis;
	struct strings rules;
	bool point;
	struct path halves[NR_SIDES]; /* of a folder that holds both sides */
};

/* For OPT_GROUP(), on a struct compare_config. */
extern const struct opt compare_options[];

/*
 * Takes operands as the paths that -b and -c left open. Like the next, it returns
 * 0, or -errno with @why.
 */
int compare_take_paths(struct compare_config *inputs, int argc, char **argv,
		       bool needs_curr, struct reason *why);
/* Call result_free() either way. */
int compare_run(struct compare_config *inputs, struct result *result,
		struct reason *why);
/* An enum status. */
int compare_status(const struct result *result);

#endif
