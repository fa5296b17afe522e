/* SPDX-License-Identifier: GPL-2.0-only */
/* What report and diff share: their inputs, the gate and the exit status. */
#ifndef COMPARE_OPTIONS_H
#define COMPARE_OPTIONS_H

#include "compare/result.h"
#include "compare/load.h"
#include "util/file.h"
#include "util/options.h"

struct inquiry {
	struct study_request request;
	enum basis basis;
	struct strings rules;
	bool point;
	struct path halves[NR_SIDES]; /* of a folder that holds both sides */
};

/* For OPT_GROUP(), on a struct inquiry. */
extern const struct opt inquiry_options[];

/* Takes operands as the paths that -b and -c left open. False after a message. */
bool inquiry_take_paths(struct inquiry *inquiry, int argc, char **argv,
			bool needs_curr);

/* False after a message. Call findings_free() either way. */
bool inquiry_run(struct inquiry *inquiry, struct findings *findings);

/* An enum status. */
int inquiry_status(const struct findings *findings);

#endif
