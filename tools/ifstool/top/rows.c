// SPDX-License-Identifier: GPL-2.0-only

#include "top/top.h"

#define BIT(cat) (1U << (cat))
#define SHELL_LEAST_RATE 10 /* ms a second */

struct top_rate top_rates[TOP_MAX_RATES + 1];
int nr_top_rates;
struct phrase top_keys_help;

static struct top_rate *add_rate(const char *name)
{
	int known =
		find_name(top_rates, nr_top_rates, sizeof(*top_rates), name);
	struct top_rate *rate = &top_rates[nr_top_rates];

	if (known >= 0)
		return &top_rates[known];
	*rate = (struct top_rate){ name, short_text("%s", name),
				   short_text("%s_ms_per_s", name) };
	for (char *c = rate->title.s; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	phrase_join(&top_keys_help, ", ", name);
	nr_top_rates++;
	return rate;
}

static void __constructor list_rates(void)
{
	/* A narrow terminal drops columns from the right. */
	static const char *const first[] = { "lost",	 "taken", "rundelay",
					     "throttle", "irq",	  "iowait",
					     "memstall" };

	array_for_each(name, first, ARRAY_SIZE(first))
		add_rate(*name);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (categories[cat].column)
			add_rate(categories[cat].column)->categories |=
				BIT(cat);
	add_rate("cpu");
	top_rates[nr_top_rates].name = "name";
	phrase_add(&top_keys_help, " or name");
}

struct top_row *rows_add(struct rows *rows, const struct identity *id)
{
	struct top_row *row = name_map_find(&rows->tree.by_name, id->name);

	if (row) {
		row->removed = false;
		return row;
	}
	row = calloc(1, sizeof(*row));
	if (row && !tree_add(&rows->tree, &row->node, id))
		return row;
	free(row);
	return NULL;
}

void rows_remove(struct top_row *row)
{
	row->removed = true;
}

static void drop_own(struct top_row *row)
{
	if (row->own)
		snapshot_free(row->own);
	free(row->own);
	row->own = NULL;
}

static void free_rows(struct rows *rows, bool all)
{
	rows->nr_shown = 0;
	for (size_t i = rows->tree.len; i--;) {
		struct top_row *row = (struct top_row *)rows->tree.node[i];

		if (!all && !row->removed)
			continue;
		if (row == rows->opened)
			rows->opened = NULL;
		tree_remove(&rows->tree, &row->node);
		snapshot_free(&row->delta);
		drop_own(row);
		free(row);
	}
}

/* A row that gets no sample in this round has no figures in it. */
void rows_begin_round(struct rows *rows)
{
	free_rows(rows, false);
	if (rows->dated && rows->span_ns) {
		rows->last_wall_ns = rows->wall_ns;
		rows->span_ns = 0;
	}
	for (size_t i = 0; i < rows->tree.len; i++) {
		struct top_row *row = (struct top_row *)rows->tree.node[i];

		snapshot_clear(&row->delta);
		drop_own(row);
	}
}

static int remember(struct rows *rows, const struct snapshot *delta)
{
	rows->evidence.victim = rows->opened->node.id.name;
	rows->evidence.namer = tree_namer(&rows->tree);
	return evidence_add(&rows->evidence, delta,
			    rows->evidence.sum.span_ns + delta->span_ns);
}

static void settle(const struct rows *rows, const struct top_row *row,
		   struct snapshot *s)
{
	const struct namer namer = tree_namer(&rows->tree);

	snapshot_settle(s);
	culprits_roll_up_pods(&s->culprits, row->node.id.name, &namer);
}

static int keep_own(const struct rows *rows, struct top_row *row,
		    const struct snapshot *own)
{
	bool all = own->cpu_ns == row->delta.cpu_ns;

	for_each_category(cat)
		all &= own->cat[cat].total_ns == row->delta.cat[cat].total_ns;
	if (all && !row->node.children)
		return 0;
	row->own = calloc(1, sizeof(*row->own));
	if (!row->own || snapshot_add(row->own, own))
		return -ENOMEM;
	settle(rows, row, row->own);
	return 0;
}

int rows_sample(struct rows *rows, struct top_row *row,
		const struct snapshot *delta, const struct snapshot *own)
{
	int64_t from_ns = delta->wall_ns - (int64_t)delta->span_ns;

	/* In a merged step, some cgroups have only a part. */
	if (!rows->dated || delta->span_ns > rows->span_ns) {
		rows->gap_ns =
			rows->dated && rows->last_wall_ns ?
				sub_or_zero(from_ns, rows->last_wall_ns) :
				0;
		rows->wall_ns = delta->wall_ns;
		rows->span_ns = delta->span_ns;
	}
	if (snapshot_copy(&row->delta, delta) || keep_own(rows, row, own) ||
	    (row == rows->opened && remember(rows, delta)))
		return -ENOMEM;
	settle(rows, row, &row->delta);
	return tree_claim(&rows->tree, &row->node, own);
}

int rows_open(struct rows *rows, struct top_row *row)
{
	evidence_free(&rows->evidence);
	rows->evidence = (struct evidence){};
	rows->opened = row;
	return row && row->delta.span_ns ? remember(rows, &row->delta) : 0;
}

static const struct snapshot *shown_span(const struct top_row *row)
{
	return row->by_own && row->own ? row->own : &row->delta;
}

bool rows_at_least(const struct top_row *row, int key)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (top_rates[key].categories & BIT(cat) &&
		    snapshot_at_least(&row->delta, cat))
			return true;
	return key == TOP_LOST && snapshot_lost_at_least(&row->delta);
}

static bool measure(const struct top_row *row, int key, uint64_t *ns)
{
	const struct snapshot *delta = shown_span(row);
	bool present = false;

	if (key == TOP_LOST)
		return snapshot_lost(delta, ns);
	if (key == TOP_TAKEN) {
		*ns = row->own_only ? row->node.own_taken_ns :
				      row->node.taken_ns;
		return delta->cat[CAT_RUNDELAY].blamed;
	}
	if (key == nr_top_rates - 1) {
		*ns = delta->cpu_ns;
		return delta->has_cpu;
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (top_rates[key].categories & BIT(cat) &&
		    delta->cat[cat].present) {
			*ns += delta->cat[cat].total_ns;
			present = true;
		}
	}
	return present;
}

static void set_rates(const struct rows *rows, struct top_row *row)
{
	row->by_own = rows->view.leaves;
	row->own_only = rows->view.leaves && row->node.children;
	for (int key = 0; key < nr_top_rates; key++) {
		uint64_t ns = 0;
		bool known = measure(row, key, &ns) || ns;
		/*
		 * A new cgroup can be blamed before it has an interval of its
		 * own.
		 */
		uint64_t span_ns = row->delta.span_ns ?: rows->span_ns;

		if (key == nr_top_rates - 1)
			span_ns += row->delta.cpu_late_ns;
		row->rate[key] = known && span_ns ?
					 1e3 * (double)ns / (double)span_ns :
					 NAN;
	}
}

int rows_end_round(struct rows *rows)
{
	tree_settle(&rows->tree);
	return rows_arrange(rows);
}

static int compare_rows(const void *left, const void *right, void *arg)
{
	const struct top_row *a = *(struct top_row *const *)left;
	const struct top_row *b = *(struct top_row *const *)right;
	int key = *(int *)arg;

	if (key != nr_top_rates) {
		/*
		 * fmax() turns an unknown rate into -1, below every known one.
		 */
		double x = fmax(a->rate[key], -1), y = fmax(b->rate[key], -1);

		if (x != y)
			return x < y ? 1 : -1;
	}
	return strcmp(a->node.id.name, b->node.id.name);
}

/* The kubelet's own cgroups hold no work, only what lies between two readings. */
static bool has_time(const struct top_row *row)
{
	const char *name = row->node.id.name;
	bool is_shell = row->own_only && !*row->node.id.container &&
			(is_in_pod(name) || is_pod_group(name));

	for (int key = 0; key < nr_top_rates - 1; key++)
		if (row->rate[key] > (is_shell ? SHELL_LEAST_RATE : 0))
			return true;
	return false;
}

static bool is_shown(const struct top_view *view, const struct top_row *row)
{
	const struct tree_node *node = &row->node;

	if (view->leaves && node->children && !has_time(row))
		return false;
	/* A capture may have a pod's pause container, and no QoS class is a workload. */
	if (!has_time(row) && !node->children &&
	    (is_pod_group(node->id.name) ||
	     (*node->id.pod && *node->id.container_id && !*node->id.container &&
	      node->parent)))
		return false;
	/* One that went before it could be read has no figures to show. */
	if (row->removed && !row->delta.span_ns && !has_time(row))
		return false;
	return strcasestr(node->id.name, cgroup_name(view->filter)) ||
	       strcasestr(container_name(&node->id).s, view->filter);
}

int rows_arrange(struct rows *rows)
{
	rows->has_pods = false;
	rows->nr_shown = 0;
	if (array_reserve(rows->shown, rows->shown_cap, rows->tree.len + 1))
		return -ENOMEM;
	for (size_t i = 0; i < rows->tree.len; i++) {
		struct top_row *row = (struct top_row *)rows->tree.node[i];

		set_rates(rows, row);
		if (!is_shown(&rows->view, row))
			continue;
		rows->shown[rows->nr_shown++] = row;
		rows->has_pods |= is_in_pod(row->node.id.name);
	}
	qsort_r(rows->shown, rows->nr_shown, sizeof(struct top_row *),
		compare_rows, &rows->view.sort);
	return 0;
}

const struct culprit *rows_culprit(const struct top_row *row)
{
	const struct culprit *chief = verdict_main_culprit(shown_span(row));

	return chief && chief->cat == CAT_THROTTLE &&
			       chief->kind == CULPRIT_LIMIT &&
			       !strcmp(cgroup_name(limit_cgroup(chief).s),
				       row->node.id.name) ?
		       NULL :
		       chief;
}

void rows_free(struct rows *rows)
{
	free_rows(rows, true);
	evidence_free(&rows->evidence);
	tree_free(&rows->tree);
	free(rows->shown);
}
