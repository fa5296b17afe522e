/* SPDX-License-Identifier: GPL-2.0-only */
/* The interactive view of top: what it draws, and what each key does. */
#ifndef TOP_TUI_H
#define TOP_TUI_H

#include <limits.h>

#include "top/print.h"

struct tui {
	struct rows *rows;
	const struct meta *meta;
	/* The rest starts zeroed. */
	enum {
		TUI_LIST,
		TUI_FILTER,
		TUI_OPENED,
		TUI_HELP
	} mode;
	long cursor, first_row, first_line;
	char followed[PATH_MAX]; /* the cursor stays on this cgroup as ranks change */
};

/* Returns 0 or -ENOMEM. */
int tui_draw(struct tui *b);

/* Acts on the keys typed so far. Returns 1 to quit, 0, or -ENOMEM. */
int tui_read_keys(struct tui *b);

#endif
