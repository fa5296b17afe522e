// SPDX-License-Identifier: GPL-2.0-only

#include "top/top.h"

#define BAR "########################################"
#define DOUBLINGS 65

/* A container's name is shorter than its cgroup's, and says more. */
static struct phrase name_culprit(const struct rows *rows,
				  const struct top_row *row)
{
	const struct culprit *culprit = rows_culprit(row);
	struct meta names __cleanup(meta_free) = {};
	const struct tree_node *node = NULL;

	if (!culprit)
		return (row->by_own && row->own ? row->own : &row->delta)
				       ->cat[CAT_THROTTLE]
				       .total_ns ?
			       phrase("its CPU %s",
				      is_in_pod(row->node.id.name) ? "limit" :
								     "quota") :
			       (struct phrase){};
	if (culprit->kind == CULPRIT_CGROUP)
		node = name_map_find(&rows->tree.by_name,
				     cgroup_name(culprit->name));
	if (node && (*node->id.container || *node->id.pod))
		return container_name(&node->id);
	node = is_in_pod(culprit->name) ?
		       name_map_nearest(&rows->tree.by_name, culprit->name) :
		       NULL;
	if (node)
		identity_record(&names, &node->id);
	return culprit_name(culprit, NAME_IN_PROSE, &names);
}

static struct phrase name_row(const struct top_row *row)
{
	struct meta names __cleanup(meta_free) = {};
	const struct identity *id = &row->node.id;
	struct phrase name = phrase("%s", id->name);

	identity_record(&names, id);
	if (names.len)
		name = cgroup_title(&names, id->name);
	phrase_add(&name, "%s", row->own_only ? " (own)" : "");
	return name;
}

void top_cells_fill(struct top_cells *cells, const struct rows *rows,
		    const struct top_row *row)
{
	const struct identity *id = &row->node.id;
	struct phrase *text = cells->text;
	struct column *next = cells->column;

	text[0] = name_row(row);
	text[1] = phrase("%s",
			 is_in_pod(id->name) ? pod_place(id->name).qos : "");
	text[2] = name_culprit(rows, row);
	*next++ = (struct column){ NULL, "cgroup", value_text(id->name) };
	*next++ =
		(struct column){ NULL, "container", value_name(id->container) };
	*next++ = (struct column){ NULL, "pod", value_name(id->pod) };
	*next++ =
		(struct column){ NULL, "namespace", value_name(id->namespace) };
	for (int key = 0; key < nr_top_rates; key++) {
		double rate = row->rate[key];

		*next++ = (struct column){
			top_rates[key].title.s, top_rates[key].key.s,
			value_number(round(rate * 1e3) / 1e3),
			short_text("%s%.*f", rows_at_least(row, key) ? ">" : "",
				   rate < 999.95, rate)
		};
	}
	*next++ = (struct column){ "NAME", NULL, value_text(text[0].s) };
	*next++ = (struct column){ rows->has_pods ? "QOS" : NULL, NULL,
				   value_text(text[1].s) };
	*next++ = (struct column){ "CULPRIT", NULL, value_text(text[2].s) };
	*next++ = (struct column){ NULL, "own", value_bool(row->own_only) };
	*next++ = (struct column){ NULL, "lower_bound",
				   value_bool(rows_at_least(row, TOP_LOST)) };
	*next++ =
		(struct column){ NULL, "culprit",
				 value_if(*text[2].s, value_text(text[2].s)) };
	cells->nr = next - cells->column;
}

struct phrase rows_heading(const struct rows *rows, const struct meta *meta)
{
	struct short_text utc = text_utc(rows->wall_ns);
	struct phrase when = phrase("%.8s UTC", strchr(utc.s, 'T') + 1);

	if (!rows->span_ns)
		return phrase("Measuring the first interval");
	if (rows->dated)
		when = phrase("%.10s %s", utc.s, when.s);
	if (rows->dated && rows->span_ns >= 2 * NSEC_PER_SEC)
		phrase_add(&when, " (%s)", text_duration(rows->span_ns).s);
	if (rows->gap_ns)
		phrase_add(&when, " after a gap of %s",
			   text_duration(rows->gap_ns).s);
	return phrase("%s, source %s, %zu of %zu cgroups, in ms per second",
		      when.s, meta_get(meta, "source") ?: "unknown",
		      rows->nr_shown, rows->tree.len);
}

int rows_print(const struct rows *rows, const struct meta *meta, size_t limit,
	       bool json, FILE *out)
{
	json_object *root = json ? json_object_new_object() : NULL;
	struct table table = { json ? NULL : out };
	struct top_cells cells;

	if (json) {
		json_set_text(root, "time", text_utc(rows->wall_ns).s);
		json_set_text(root, "source", meta_get(meta, "source"));
		json_set_number(root, "duration_s",
				(double)rows->span_ns / 1e9);
		table.json = json_list(root, "cgroups");
	} else {
		text_line(out, "%s", rows_heading(rows, meta).s);
	}
	array_for_each(row, rows->shown,
		       min_u64(rows->nr_shown, limit ?: SIZE_MAX)) {
		top_cells_fill(&cells, rows, *row);
		table_add(&table, cells.column, cells.nr);
	}
	return json ? json_print(root, out) : table_end(&table);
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
				 meta, .verbose = true };
	int err = evidence_copy(&ev, &rows->evidence);

	ev.victim = e.cgroup;

	if (!err && ev.intervals) {
		verdict_reach(&verdict, &ev, &limits);
		err = explanation_print(&e, out);
	}
	for_each_category(cat)
		if (ev.sum.cat[cat].hist.len)
			print_histogram(category_name(cat),
					&ev.sum.cat[cat].hist, out);
	evidence_free(&ev);
	return err;
}
