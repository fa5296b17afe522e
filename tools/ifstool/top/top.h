/* SPDX-License-Identifier: GPL-2.0-only */
/* What top shows. */
#ifndef TOP_TOP_H
#define TOP_TOP_H

#include "explain/explain.h"
#include "feed/tree.h"

/* The rows of top: every cgroup's latest interval, sorted and filtered. */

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
	bool has_pods; /* among those */
	bool dated; /* the heading gives the day too */
	uint64_t gap_ns; /* of a history: not recorded, just before this interval */
	int64_t wall_ns,
		last_wall_ns; /* the end of that, and of the one before */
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

/* Whom a verdict would name; NULL for nobody, or for its own quota. */
const struct culprit *rows_culprit(const struct top_row *row);

void rows_free(struct rows *rows);

/* The rows of top as text and JSON, and the page of an opened row. */

/* After the rates come its name, its QoS class and its culprit. */
#define TOP_TEXTS 3
#define TOP_MAX_COLUMNS (TOP_MAX_RATES + TOP_TEXTS + 7)
#define TOP_FIRST_SHOWN 4

/* The columns of one row. Those that text shows start at TOP_FIRST_SHOWN. */
struct top_cells {
	struct column column[TOP_MAX_COLUMNS];
	size_t nr;
	struct phrase text[TOP_TEXTS];
};

void top_cells_fill(struct top_cells *cells, const struct rows *rows,
		    const struct top_row *row);
/* The time, the source, the number of cgroups and the unit. */
struct phrase rows_heading(const struct rows *rows, const struct meta *meta);
/* Prints at most @limit rows, or all for 0. Returns 0 or -errno. */
int rows_print(const struct rows *rows, const struct meta *meta, size_t limit,
	       bool json, FILE *out);
/* The explanation and the histograms of the opened row. */
int rows_print_opened(const struct rows *rows, const struct meta *meta,
		      FILE *out);

/* The interactive view of top: what it draws, and what each key does. */
enum tui_travel {
	TRAVEL_NONE,
	TRAVEL_NEXT,
	TRAVEL_BACK,
	TRAVEL_LATER,
	TRAVEL_EARLIER,
	TRAVEL_TO_TIME,
};

struct tui {
	struct rows *rows;
	const struct meta *meta;
	bool in_history;
	/* The rest starts zeroed. */
	enum {
		TUI_LIST,
		TUI_FILTER,
		TUI_TIME,
		TUI_OPENED,
		TUI_HELP
	} mode;
	long cursor, first_row, first_line;
	bool paused;
	enum tui_travel travel; /* for the caller to carry out, and clear */
	char time[64]; /* as it was typed */
	struct phrase notice; /* shown until the next key */
	char followed[PATH_MAX]; /* the cursor stays on this cgroup as ranks change */
};

/* Returns 0 or -ENOMEM. */
int tui_draw(struct tui *b);

/* Acts on the keys typed so far. Returns 1 to quit or to travel, 0, or -ENOMEM. */
int tui_read_keys(struct tui *b);

#endif
