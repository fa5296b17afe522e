/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of top: every cgroup's latest interval, sorted and filtered. */
#ifndef TOP_ROWS_H
#define TOP_ROWS_H

#include "feed/tree.h"
#include "explain/verdict.h"

enum board_key {
	BOARD_LOST,
	BOARD_TAKEN,
	BOARD_RUNDELAY,
	BOARD_THROTTLE,
	BOARD_IRQ,
	BOARD_LOCKS,
	BOARD_CPU,
	BOARD_RATES, /* the keys above are in ms per second */
	BOARD_NAME = BOARD_RATES,
	BOARD_KEYS,
};

struct board_row {
	struct tree_node node;
	struct snapshot delta; /* the latest, settled */
	struct snapshot *own; /* its own part of that, or NULL if it is all */
	bool removed; /* it stays for the interval in which it went */

	/* After board_arrange(): */
	double rate[BOARD_RATES]; /* NAN: not measured */
	bool by_own; /* the rates are of its own time */
	bool own_only; /* and it has children, which they leave out */
};

struct board_view {
	enum board_key sort;
	bool leaves; /* a cgroup with children shows only its own time, if any */
	char filter[128]; /* part of any of its names, in either case */
};

/* Start it zeroed. */
struct board {
	struct tree tree;
	struct board_view view;
	struct board_row *
		*shown; /* after board_arrange(), until the next round */
	size_t nr_shown, shown_cap;
	int64_t wall_ns;
	uint64_t span_ns; /* of the latest interval; 0 before the first */
	struct board_row *opened; /* NULL once it is removed */
	struct evidence history; /* of that row since it was opened */
};

/* "lost", as --sort takes it. */
const char *board_key_name(enum board_key key);

/* NULL if there is no memory. */
struct board_row *board_add(struct board *board, const struct identity *id);
void board_remove(struct board_row *row);

/* Frees the rows that were removed. */
void board_begin_round(struct board *board);

/* These return 0 or -ENOMEM. */
int board_sample(struct board *board, struct board_row *row,
		 const struct snapshot *delta, const struct snapshot *own);
int board_end_round(struct board *board);
/* Call it after the view has changed. */
int board_arrange(struct board *board);
/* Starts a history of @row, or with NULL ends it. */
int board_open(struct board *board, struct board_row *row);

/* Whether that rate is only a lower bound. */
bool board_at_least(const struct board_row *row, enum board_key key);

/* Who took the most from it, or NULL. */
const struct culprit *board_culprit(const struct board_row *row);

void board_free(struct board *board);

#endif
