// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "model/metric.h"
#include "explain/summary.h"
#include "output/table.h"
#include "util/text.h"

static const struct {
	const char *name;
	double q;
} quantiles[] = { { "p50", 0.5 }, { "p99", 0.99 }, { "max", 1 } };

/* NAN if the span is empty. */
static double per_second(uint64_t amount, uint64_t span_ns)
{
	return span_ns ? (double)amount * NSEC_PER_SEC / (double)span_ns : NAN;
}

struct reason summary_headline(const struct snapshot *sum)
{
	const char *mark = ":";
	struct reason line;
	uint64_t stolen_ns;

	if (!snapshot_stolen(sum, &stolen_ns))
		return (struct reason){ "stolen time is unknown" };
	reason_set(&line, 0, "stolen %s%s",
		   snapshot_stolen_at_least(sum) ? "at least " : "",
		   text_ns((double)stolen_ns).s);
	if (sum->span_ns)
		reason_set(&line, 0, "%s (%s/s)", line.text,
			   text_ns(per_second(stolen_ns, sum->span_ns)).s);
	for_each_category(cat) {
		if (!category_is_stolen(cat) || !sum->cat[cat].total_ns)
			continue;
		reason_set(&line, 0, "%s%s %s %s", line.text, mark,
			   category_name(cat),
			   text_ns((double)sum->cat[cat].total_ns).s);
		mark = ",";
	}
	return line;
}

static void add_row(struct table *table, const struct snapshot *sum, int cat)
{
	const struct cat_stat *stat = &sum->cat[cat];

	table_cell(table, "%s%s", category_name(cat),
		   category_is_stolen(cat) ? " *" : "");
	table_cell(table, "%s%s", snapshot_at_least(sum, cat) ? ">=" : "",
		   text_ns((double)stat->total_ns).s);
	table_cell(
		table, "%s",
		stat->span_ns ?
			text_ns(per_second(stat->total_ns, stat->span_ns)).s :
			"-");
	if (stat->has_events)
		table_cell(table, "%" PRIu64, stat->events);
	else
		table_cell(table, "-");
	for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++) {
		const struct bucket *b =
			hist_quantile(&stat->hist, quantiles[i].q);

		if (b && b->high_ns == HIST_OPEN)
			table_cell(table, ">%s", text_ns((double)b->low_ns).s);
		else
			table_cell(table, "%s",
				   b ? text_bound(b->high_ns).s : "-");
	}
}

static int print_categories(const struct snapshot *sum, FILE *out)
{
	static const struct table_column columns[] = {
		{ "CATEGORY" },	    { "TIME", true }, { "PER SECOND", true },
		{ "EVENTS", true }, { "P50", true },  { "P99", true },
		{ "MAX", true },
	};
	struct table *table = table_new(columns, ARRAY_SIZE(columns));
	const char *mark = "; not measured:";
	int err;

	for_each_category(cat)
		if (sum->cat[cat].present)
			add_row(table, sum, cat);
	fputc('\n', out);
	err = table_print(table, out);
	fputs("* part of stolen", out);
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (sum->cat[cat].present)
			continue;
		fprintf(out, "%s %s", mark, category_name(cat));
		mark = ",";
	}
	fputc('\n', out);
	return err;
}

static void print_metrics(const struct snapshot *sum, FILE *out)
{
	struct metric_value values[METRIC_NR];
	const char *mark = "Mean load:";

	if (!metric_load(sum, values))
		return;
	for (int id = 0; id < METRIC_NR; id++) {
		const struct metric_value *v = &values[id];

		if (isnan(v->percent) && isnan(v->value))
			continue;
		fprintf(out, "%s %s %s", mark, metric_info[id].name,
			v->degraded ? "about " : "");
		if (isnan(v->percent))
			fputs(metric_text(id, v->value).s, out);
		else
			fprintf(out, "%.1f%%", v->percent);
		fputs(v->of_target ? "" : " (host)", out);
		mark = ",";
	}
	fputc('\n', out);
}

int summary_print(const char *cgroup, uint64_t samples,
		  const struct snapshot *sum, FILE *out)
{
	char name[4096];
	int err;

	fprintf(out, "%s: %" PRIu64 " sample%s over %s\n",
		text_safe(name, sizeof(name), cgroup), samples,
		samples == 1 ? "" : "s", text_ns((double)sum->span_ns).s);
	if (samples < 2)
		return 0;
	fprintf(out, "%s\n", summary_headline(sum).text);
	err = print_categories(sum, out);
	if (sum->has_cpu)
		fprintf(out, "CPU time used: %s\n",
			text_ns((double)sum->cpu_ns).s);
	print_metrics(sum, out);
	if (sum->resets)
		fprintf(out,
			"Counter resets: %" PRIu64
			"; what accrued between a sample and a reset is lost\n",
			sum->resets);
	if (snapshot_lost(sum))
		fprintf(out,
			"Events that the source lost: %" PRIu64
			"; totals may be low\n",
			snapshot_lost(sum));
	return err;
}

/* The open bucket has no upper edge, so it gives NAME_over_ns instead. */
static void set_quantile(json_object *object, const char *name,
			 const struct bucket *b)
{
	bool open = b && b->high_ns == HIST_OPEN;
	char key[16];

	snprintf(key, sizeof(key), "%s_ns", name);
	json_set(object, key, b && !open ? json_u64(b->high_ns) : NULL);
	snprintf(key, sizeof(key), "%s_over_ns", name);
	if (open)
		json_set(object, key, json_u64(b->low_ns));
}

static json_object *buckets_json(const struct hist *hist)
{
	json_object *list = json_object_new_array();

	for_each_bucket(b, hist) {
		json_object *item = json_object_new_object();

		json_set(item, "low_ns", json_u64(b->low_ns));
		json_set(item, "high_ns",
			 b->high_ns == HIST_OPEN ? NULL : json_u64(b->high_ns));
		json_set(item, "count", json_u64(b->count));
		json_object_array_add(list, item);
	}
	return list;
}

static json_object *category_json(const struct snapshot *sum, int cat)
{
	const struct cat_stat *stat = &sum->cat[cat];
	json_object *object = json_object_new_object();

	json_set(object, "total_ns", json_u64(stat->total_ns));
	json_set(object, "lower_bound",
		 json_object_new_boolean(snapshot_at_least(sum, cat)));
	json_set(object, "self_ns",
		 stat->has_self ? json_u64(stat->self_ns) : NULL);
	json_set(object, "events",
		 stat->has_events ? json_u64(stat->events) : NULL);
	json_set(object, "ns_per_s",
		 json_number(per_second(stat->total_ns, stat->span_ns)));
	for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
		set_quantile(object, quantiles[i].name,
			     hist_quantile(&stat->hist, quantiles[i].q));
	json_set(object, "buckets",
		 stat->has_events ? buckets_json(&stat->hist) : NULL);
	return object;
}

static json_object *extras_json(const struct snapshot *sum)
{
	json_object *groups = json_object_new_object();

	for (size_t i = 0; i < sum->nr_extras; i++) {
		const struct extra *e = &sum->extra[i];
		json_object *group = json_object_object_get(groups, e->group) ?:
					     json_set(groups, e->group,
						      json_object_new_object());

		json_set(group, e->name,
			 e->gauge ? json_number(extra_mean(e)) :
				    json_u64(e->count));
	}
	return groups;
}

json_object *summary_json(const char *cgroup, uint64_t samples,
			  const struct snapshot *sum)
{
	json_object *object = json_object_new_object(), *categories;
	uint64_t stolen_ns;

	json_set(object, "cgroup", json_text(cgroup));
	json_set(object, "samples", json_object_new_uint64(samples));
	json_set(object, "duration_s",
		 json_number((double)sum->span_ns / NSEC_PER_SEC));
	json_set(object, "resets", json_object_new_uint64(sum->resets));
	json_set(object, "stolen_ns",
		 snapshot_stolen(sum, &stolen_ns) ? json_u64(stolen_ns) : NULL);
	json_set(object, "cpu_ns", sum->has_cpu ? json_u64(sum->cpu_ns) : NULL);
	categories = json_set(object, "categories", json_object_new_object());
	for_each_category(cat)
		if (sum->cat[cat].present)
			json_set(categories, category_name(cat),
				 category_json(sum, cat));
	json_set(object, "series", extras_json(sum));
	return object;
}
