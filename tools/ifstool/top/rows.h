/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of top: every cgroup's latest interval, sorted and filtered. */
#ifndef TOP_ROWS_H
#define TOP_ROWS_H

#include "feed/tree.h"
#include "explain/verdict.h"

/* The rates are LOST, TAKEN, each column that categories name, and CPU. */
enum {
	TOP_LOST,
	TOP_TAKEN,
	TOP_MAX_RATES = CAT_KNOWN + 3
};

struct top_rate {
	const char *name; /* as --sort takes it */
	struct short_text title, key;
	unsigned int categories; /* a bit for each that it sums */
};

/* After the last rate comes the key "name". */
extern struct top_rate top_rates[TOP_MAX_RATES + 1];
extern int nr_top_rates;
/* "lost, taken, ... or name" */
extern struct phrase top_keys_help;

struct top_row {
	struct tree_node node;
	struct snapshot delta; /* the latest, settled */
	struct snapshot *own; /* its own part of that, or NULL if it is all */
	bool removed; /* it stays for the interval in which it went */

	/* After rows_arrange(): */
	double rate[TOP_MAX_RATES]; /* NAN: not measured */
	bool by_own; /* the rates are of its own time */
	bool own_only; /* and it has children, which they leave out */
};

struct top_view {
	int sort;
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
bool rows_at_least(const struct top_row *row, int key);

/* Who took the most from it, or NULL. */
const struct culprit *rows_culprit(const struct top_row *row);

void rows_free(struct rows *rows);

#endif
