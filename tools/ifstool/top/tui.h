/* SPDX-License-Identifier: GPL-2.0-only */
/* The interactive view of top: what it draws, and what each key does. */
#ifndef TOP_TUI_H
#define TOP_TUI_H

#include <limits.h>

#include "top/print.h"

struct browser {
	struct board *board;
	const struct meta *meta;
	/* The rest starts zeroed. */
	enum {
		BROWSE_LIST,
		BROWSE_FILTER,
		BROWSE_OPENED,
		BROWSE_HELP
	} mode;
	long cursor, first_row, first_line;
	char followed[PATH_MAX]; /* the cursor stays on this cgroup as ranks change */
};

/* Returns 0 or -ENOMEM. */
int browser_draw(struct browser *b);

/* Acts on the keys typed so far. Returns 1 to quit, 0, or -ENOMEM. */
int browser_read_keys(struct browser *b);

#endif
