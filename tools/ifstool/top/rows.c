// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "top/rows.h"
#include "explain/advice.h"

#define BIT(cat) (1U << (cat))

static const struct {
	const char *name;
	unsigned int categories;
} keys[BOARD_KEYS] = {
	[BOARD_LOST] = { "lost" },
	[BOARD_TAKEN] = { "taken" },
	[BOARD_RUNDELAY] = { "rundelay", BIT(CAT_RUNDELAY) },
	[BOARD_THROTTLE] = { "throttle", BIT(CAT_THROTTLE) },
	[BOARD_IRQ] = { "irq", BIT(CAT_HARDIRQ) | BIT(CAT_SOFTIRQ) },
	[BOARD_LOCKS] = { "locks",
			  BIT(CAT_SPINLOCK) | BIT(CAT_MUTEX) | BIT(CAT_RWSEM) },
	[BOARD_CPU] = { "cpu" },
	[BOARD_NAME] = { "name" },
};

const char *board_key_name(enum board_key key)
{
	return keys[key].name;
}

struct board_row *board_add(struct board *board, const struct identity *id)
{
	struct board_row *row =
		(struct board_row *)tree_find(&board->tree, id->name);

	if (row) {
		row->removed = false;
		return row;
	}
	row = calloc(1, sizeof(*row));
	if (row && !tree_add(&board->tree, &row->node, id))
		return row;
	free(row);
	return NULL;
}

void board_remove(struct board_row *row)
{
	row->removed = true;
}

static void drop_own(struct board_row *row)
{
	if (row->own)
		snapshot_free(row->own);
	free(row->own);
	row->own = NULL;
}

static void free_rows(struct board *board, bool all)
{
	board->nr_shown = 0;
	for (size_t i = board->tree.len; i--;) {
		struct board_row *row = (struct board_row *)board->tree.node[i];

		if (!all && !row->removed)
			continue;
		if (row == board->opened)
			board->opened = NULL;
		tree_remove(&board->tree, &row->node);
		snapshot_free(&row->delta);
		drop_own(row);
		free(row);
	}
}

/* A row that gets no sample in this round has no figures in it. */
void board_begin_round(struct board *board)
{
	free_rows(board, false);
	for (size_t i = 0; i < board->tree.len; i++) {
		struct board_row *row = (struct board_row *)board->tree.node[i];

		snapshot_clear(&row->delta);
		drop_own(row);
	}
}

static int remember(struct board *board, const struct snapshot *delta)
{
	return evidence_add(&board->history, delta,
			    board->history.sum.span_ns + delta->span_ns);
}

static int keep_own(struct board_row *row, const struct snapshot *own)
{
	bool all = own->cpu_ns == row->delta.cpu_ns;

	for (int cat = 0; cat < CAT_KNOWN; cat++)
		all &= own->cat[cat].total_ns == row->delta.cat[cat].total_ns;
	if (all && !row->node.children)
		return 0;
	row->own = calloc(1, sizeof(*row->own));
	if (!row->own || snapshot_add(row->own, own))
		return -ENOMEM;
	snapshot_settle(row->own);
	return 0;
}

int board_sample(struct board *board, struct board_row *row,
		 const struct snapshot *delta, const struct snapshot *own)
{
	board->wall_ns = delta->wall_ns;
	board->span_ns = delta->span_ns;
	if (snapshot_copy(&row->delta, delta) || keep_own(row, own) ||
	    (row == board->opened && remember(board, delta)))
		return -ENOMEM;
	snapshot_settle(&row->delta);
	return tree_claim(&board->tree, &row->node, own);
}

int board_open(struct board *board, struct board_row *row)
{
	evidence_free(&board->history);
	board->history = (struct evidence){};
	board->opened = row;
	return row && row->delta.span_ns ? remember(board, &row->delta) : 0;
}

static const struct snapshot *shown_span(const struct board_row *row)
{
	return row->by_own && row->own ? row->own : &row->delta;
}

bool board_at_least(const struct board_row *row, enum board_key key)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (keys[key].categories & BIT(cat) &&
		    snapshot_at_least(&row->delta, cat))
			return true;
	return key == BOARD_LOST && snapshot_stolen_at_least(&row->delta);
}

static bool measure(const struct board_row *row, enum board_key key,
		    uint64_t *ns)
{
	const struct snapshot *delta = shown_span(row);
	bool present = false;

	if (key == BOARD_LOST)
		return snapshot_stolen(delta, ns);
	if (key == BOARD_TAKEN) {
		*ns = row->own_only ? row->node.own_taken_ns :
				      row->node.taken_ns;
		return delta->blame[CAT_RUNDELAY].present;
	}
	if (key == BOARD_CPU) {
		*ns = delta->cpu_ns;
		return delta->has_cpu;
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (keys[key].categories & BIT(cat) &&
		    delta->cat[cat].present) {
			*ns += delta->cat[cat].total_ns;
			present = true;
		}
	}
	return present;
}

static void set_rates(const struct board *board, struct board_row *row)
{
	row->by_own = board->view.leaves;
	row->own_only = board->view.leaves && row->node.children;
	for (int key = 0; key < BOARD_RATES; key++) {
		uint64_t ns = 0;
		bool known = measure(row, key, &ns) || ns;
		/* A new cgroup can be blamed before it has an interval of its own. */
		uint64_t span_ns = row->delta.span_ns ?: board->span_ns;

		row->rate[key] = known && span_ns ?
					 1e3 * (double)ns / (double)span_ns :
					 NAN;
	}
}

int board_end_round(struct board *board)
{
	tree_settle(&board->tree);
	return board_arrange(board);
}

static int compare_rows(const void *left, const void *right, void *arg)
{
	const struct board_row *a = *(struct board_row *const *)left;
	const struct board_row *b = *(struct board_row *const *)right;
	enum board_key key = *(enum board_key *)arg;

	if (key != BOARD_NAME) {
		/* fmax() turns an unknown rate into -1, below every known one. */
		double x = fmax(a->rate[key], -1), y = fmax(b->rate[key], -1);

		if (x != y)
			return x < y ? 1 : -1;
	}
	return strcmp(a->node.id.name, b->node.id.name);
}

static bool has_time(const struct board_row *row)
{
	for (int key = 0; key < BOARD_CPU; key++)
		if (row->rate[key] > 0)
			return true;
	return false;
}

static bool is_shown(const struct board_view *view, const struct board_row *row)
{
	const struct tree_node *node = &row->node;

	if (view->leaves && node->children && !has_time(row))
		return false;
	/* One that went before it could be read has no figures to show. */
	if (row->removed && !row->delta.span_ns && !has_time(row))
		return false;
	return strcasestr(node->id.name, cgroup_name(view->filter)) ||
	       strcasestr(word_container(&node->id).s, view->filter);
}

int board_arrange(struct board *board)
{
	board->nr_shown = 0;
	if (array_reserve(&board->shown, &board->shown_cap, board->tree.len + 1,
			  sizeof(struct board_row *)))
		return -ENOMEM;
	for (size_t i = 0; i < board->tree.len; i++) {
		struct board_row *row = (struct board_row *)board->tree.node[i];

		set_rates(board, row);
		if (is_shown(&board->view, row))
			board->shown[board->nr_shown++] = row;
	}
	qsort_r(board->shown, board->nr_shown, sizeof(struct board_row *),
		compare_rows, &board->view.sort);
	return 0;
}

const struct culprit *board_culprit(const struct board_row *row)
{
	const struct snapshot *delta = shown_span(row);

	/* Under a quota, a few waits would otherwise name a bystander. */
	if (!delta->nr_culprits ||
	    delta->culprit[0].ns <= delta->cat[CAT_THROTTLE].total_ns)
		return NULL;
	return &delta->culprit[0];
}

void board_free(struct board *board)
{
	free_rows(board, true);
	evidence_free(&board->history);
	tree_free(&board->tree);
	free(board->shown);
}
