/* SPDX-License-Identifier: GPL-2.0-only */
/* What a comparison shows, in sentences. They hold users' text: escape them. */
#ifndef COMPARE_HEADLINE_H
#define COMPARE_HEADLINE_H

#include "compare/gate.h"
#include "util/text.h"

#define HEADLINE_MAX_LINES 6

struct headline {
	struct phrase text;
	int direction; /* 1 if the runs prove it worse, -1 better, else 0 */
	struct phrase line[HEADLINE_MAX_LINES];
	size_t nr_lines;
	size_t first_caveat; /* the lines from here on limit those before */
};

void headline_write(struct headline *headline, const struct comparison *cmp);

/* "10 runs, 30.0 s in all" or "1 run of 30.0 s". */
struct phrase text_extent(const struct run_set *set);
/* One check of a gate, without its verdict. */
struct phrase text_check(const struct gate *gate, const struct check *check);

#endif
