/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of top: every cgroup's latest interval, sorted and filtered. */
#ifndef TOP_ROWS_H
#define TOP_ROWS_H

#include "feed/tree.h"
#include "explain/verdict.h"

enum top_key {
	TOP_LOST,
	TOP_TAKEN,
	TOP_RUNDELAY,
	TOP_THROTTLE,
	TOP_IRQ,
	TOP_LOCKS,
	TOP_CPU,
	TOP_RATES, /* the keys above are in ms per second */
	TOP_NAME = TOP_RATES,
	TOP_KEYS,
};

struct top_row {
	struct tree_node node;
	struct snapshot delta; /* the latest, settled */
	struct snapshot *own; /* its own part of that, or NULL if it is all */
	bool removed; /* it stays for the interval in which it went */

	/* After rows_arrange(): */
	double rate[TOP_RATES]; /* NAN: not measured */
	bool by_own; /* the rates are of its own time */
	bool own_only; /* and it has children, which they leave out */
};

struct top_view {
	enum top_key sort;
	bool leaves; /* a cgroup with children shows only its own time, if any */
	char filter[128]; /* part of any of its names, in either case */
};

/* Start it zeroed. */
struct rows {
	struct tree tree;
	struct top_view view;
	struct top_row **shown; /* after rows_arrange(), until the next round */
	size_t nr_shown, shown_cap;
	int64_t wall_ns;
	uint64_t span_ns; /* of the latest interval; 0 before the first */
	struct top_row *opened; /* NULL once it is removed */
	struct evidence evidence; /* of that row since it was opened */
};

/* "lost", as --sort takes it. */
const char *top_key_name(enum top_key key);

/* NULL if there is no memory. */
struct top_row *rows_add(struct rows *rows, const struct identity *id);
void rows_remove(struct top_row *row);

/* Frees the rows that were removed. */
void rows_begin_round(struct rows *rows);

/* These return 0 or -ENOMEM. */
int rows_sample(struct rows *rows, struct top_row *row,
		const struct snapshot *delta, const struct snapshot *own);
int rows_end_round(struct rows *rows);
/* Call it after the view has changed. */
int rows_arrange(struct rows *rows);
/* Starts a history of @row, or with NULL ends it. */
int rows_open(struct rows *rows, struct top_row *row);

/* Whether that rate is only a lower bound. */
bool rows_at_least(const struct top_row *row, enum top_key key);

/* Who took the most from it, or NULL. */
const struct culprit *rows_culprit(const struct top_row *row);

void rows_free(struct rows *rows);

#endif
