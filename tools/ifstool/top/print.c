// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "top/print.h"
#include "output/json.h"
#include "output/table.h"

#define COLUMNS (TOP_RATES + TOP_TEXTS)
#define BAR "########################################"
#define DOUBLINGS 65

static const struct table_column columns[COLUMNS] = {
	{ "LOST", true },     { "TAKEN", true }, { "RUNDELAY", true },
	{ "THROTTLE", true }, { "IRQ", true },	 { "LOCKS", true },
	{ "CPU", true },      { "CGROUP" },	 { "CONTAINER" },
	{ "CULPRIT" },
};

const char *rows_title(int column)
{
	return columns[column].title;
}

struct short_text rows_rate(const struct top_row *row, enum top_key key)
{
	struct short_text text = { "-" };
	double rate = row->rate[key];

	if (!isnan(rate))
		snprintf(text.s, sizeof(text.s), "%s%.*f",
			 rows_at_least(row, key) ? ">" : "", rate < 999.95,
			 rate);
	return text;
}

/* A container's name is shorter than its cgroup's, and says more. */
static struct phrase name_culprit(const struct rows *rows,
				  const struct top_row *row)
{
	const struct culprit *culprit = rows_culprit(row);
	const struct tree_node *node = NULL;

	if (!culprit)
		return row->rate[TOP_THROTTLE] > 0 ?
			       (struct phrase){ "its CPU quota" } :
			       (struct phrase){};
	if (culprit->kind == CULPRIT_CGROUP)
		node = tree_find(&rows->tree, cgroup_name(culprit->name));
	if (node && (*node->id.container || *node->id.pod))
		return word_container(&node->id);
	return word_culprit(NULL, culprit);
}

struct phrase rows_text(const struct rows *rows, const struct top_row *row,
			enum rows_text which)
{
	struct phrase text;

	if (which == TOP_TEXT_CONTAINER)
		return word_container(&row->node.id);
	if (which == TOP_TEXT_CULPRIT)
		return name_culprit(rows, row);
	snprintf(text.s, sizeof(text.s), "%s%s", row->node.id.name,
		 row->own_only ? " (own)" : "");
	return text;
}

struct phrase rows_heading(const struct rows *rows, const struct meta *meta)
{
	struct phrase text = { "Measuring the first interval" };

	if (rows->span_ns)
		snprintf(
			text.s, sizeof(text.s),
			"%.8s UTC, source %s, %zu of %zu cgroups, in ms per second",
			strchr(text_utc(rows->wall_ns).s, 'T') + 1,
			meta_get(meta, "source"), rows->nr_shown,
			rows->tree.len);
	return text;
}

int rows_print(const struct rows *rows, const struct meta *meta, size_t limit,
	       FILE *out)
{
	struct table *table = table_new(columns, COLUMNS);

	fprintf(out, "%s\n", rows_heading(rows, meta).s);
	for (size_t i = 0; i < min_u64(rows->nr_shown, limit ?: SIZE_MAX);
	     i++) {
		const struct top_row *row = rows->shown[i];

		for (int key = 0; key < TOP_RATES; key++)
			table_cell(table, "%s", rows_rate(row, key).s);
		for (int which = 0; which < TOP_TEXTS; which++)
			table_cell(table, "%s", rows_text(rows, row, which).s);
	}
	return table_print(table, out);
}

static void set_name(json_object *object, const char *key, const char *name)
{
	json_set(object, key, *name ? json_text(name) : NULL);
}

static json_object *new_row(const struct rows *rows, const struct top_row *row)
{
	json_object *object = json_object_new_object();
	const struct identity *id = &row->node.id;
	char key[32];

	set_name(object, "cgroup", id->name);
	set_name(object, "container", id->container);
	set_name(object, "pod", id->pod);
	set_name(object, "namespace", id->namespace);
	for (int i = 0; i < TOP_RATES; i++) {
		snprintf(key, sizeof(key), "%s_ms_per_s", top_key_name(i));
		json_set(object, key,
			 json_number(round(row->rate[i] * 1e3) / 1e3));
	}
	json_set(object, "own", json_object_new_boolean(row->own_only));
	json_set(object, "lower_bound",
		 json_object_new_boolean(rows_at_least(row, TOP_LOST)));
	set_name(object, "culprit", name_culprit(rows, row).s);
	return object;
}

int rows_print_json(const struct rows *rows, const struct meta *meta,
		    size_t limit, FILE *out)
{
	json_object *root = json_object_new_object(), *list;

	json_set(root, "time", json_text(text_utc(rows->wall_ns).s));
	json_set(root, "source", json_text(meta_get(meta, "source")));
	json_set(root, "duration_s", json_number((double)rows->span_ns / 1e9));
	list = json_set(root, "cgroups", json_object_new_array());
	for (size_t i = 0; i < min_u64(rows->nr_shown, limit ?: SIZE_MAX); i++)
		json_object_array_add(list, new_row(rows, rows->shown[i]));
	return json_print(root, out);
}

/* One line for each doubling, from the first that has events to the last. */
static void print_histogram(const char *name, const struct hist *hist,
			    FILE *out)
{
	uint64_t count[DOUBLINGS] = {}, most = 1;
	int first = DOUBLINGS, last = -1;

	for_each_bucket(b, hist) {
		int doubling = 64 - __builtin_clzll((b->high_ns - 1) | 1);

		if (b->high_ns == HIST_OPEN)
			doubling = 65 - __builtin_clzll(b->low_ns | 1);
		doubling = (int)min_u64(doubling, DOUBLINGS - 1);
		count[doubling] += b->count;
		most = max_u64(most, count[doubling]);
		first = doubling < first ? doubling : first;
		last = doubling > last ? doubling : last;
	}
	fprintf(out, "\nEvents of %s, by length:\n", name);
	for (int i = first; i <= last; i++) {
		bool open = i == last &&
			    hist->bucket[hist->len - 1].high_ns == HIST_OPEN;

		fprintf(out, "%2s%9s %10" PRIu64 " %.*s\n", open ? ">" : "<",
			text_ns(ldexp(1, i - open)).s, count[i],
			(int)ceil((double)count[i] / (double)most *
				  (double)strlen(BAR)),
			BAR);
	}
}

int rows_print_opened(const struct rows *rows, const struct meta *meta,
		      FILE *out)
{
	static const struct verdict_limits limits = VERDICT_DEFAULTS;
	struct evidence ev = {};
	struct verdict verdict;
	struct explanation e = { rows->opened->node.id.name, &ev, &verdict,
				 meta };
	int err = evidence_copy(&ev, &rows->evidence);

	if (!err && ev.intervals) {
		verdict_reach(&verdict, &ev, &limits);
		err = explanation_print(&e, out);
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (ev.sum.cat[cat].hist.len)
			print_histogram(category_name(cat),
					&ev.sum.cat[cat].hist, out);
	evidence_free(&ev);
	return err;
}
