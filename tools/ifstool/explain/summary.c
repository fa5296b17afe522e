// SPDX-License-Identifier: GPL-2.0-only

#include "explain/explain.h"
#include "model/metric.h"

/* NAN if the span is empty. */
static double per_second(uint64_t amount, uint64_t span_ns)
{
	return span_ns ? (double)amount * NSEC_PER_SEC / (double)span_ns : NAN;
}

struct phrase summary_headline(const struct snapshot *sum)
{
	const char *mark = ":";
	struct phrase line;
	uint64_t stolen_ns;

	if (!snapshot_stolen(sum, &stolen_ns))
		return phrase("stolen time is unknown");
	line = phrase("stolen %s",
		      word_total(stolen_ns, snapshot_stolen_at_least(sum)).s);
	if (sum->span_ns)
		phrase_add(&line, " (%s/s)",
			   text_ns(per_second(stolen_ns, sum->span_ns)).s);
	for_each_category(cat) {
		if (!category_is(cat, CATEGORY_STOLEN) ||
		    !sum->cat[cat].total_ns)
			continue;
		phrase_add(&line, "%s %s %s", mark, category_name(cat),
			   text_ns((double)sum->cat[cat].total_ns).s);
		mark = ",";
	}
	mark = "; also";
	for_each_category(cat) {
		if (!category_is(cat, CATEGORY_STALL) ||
		    !sum->cat[cat].total_ns)
			continue;
		phrase_add(&line, "%s %s %s", mark, category_name(cat),
			   word_total(sum->cat[cat].total_ns,
				      snapshot_at_least(sum, cat))
				   .s);
		mark = ",";
	}
	return line;
}

/* The open bucket has no upper edge, so its lower one is shown, as "over". */
static struct column bound(const char *title, const char *key,
			   struct quantile q)
{
	if (q.high_ns == HIST_OPEN)
		return (struct column){
			title, key, value_number(INFINITY),
			short_text(">%s", text_ns((double)q.low_ns).s)
		};
	return (struct column){ title, key,
				value_if(q.known, value_ns(q.high_ns)),
				text_bound(q.high_ns) };
}

static struct column over(const char *key, struct quantile q)
{
	return (struct column){ NULL, q.high_ns == HIST_OPEN ? key : NULL,
				value_ns(q.low_ns) };
}

json_object *category_row(struct table *table, const struct snapshot *sum,
			  int cat, const char *mark)
{
	const struct cat_stat *stat = &sum->cat[cat];
	const struct hist *hist = &stat->hist;
	const struct quantile p50 = hist_quantile(hist, 0.5),
			      p99 = hist_quantile(hist, 0.99),
			      max = hist_quantile(hist, 1);
	bool at_least = snapshot_at_least(sum, cat);
	struct short_text total = short_text("%s%s", at_least ? ">=" : "",
					     text_ns((double)stat->total_ns).s);
	double rate = per_second(stat->total_ns, stat->span_ns);
	uint64_t lost_ns;
	bool is_part = snapshot_lost(sum, &lost_ns) && lost_ns &&
		       category_is(cat, CATEGORY_LOST);
	const struct column row[] = {
		{ "CATEGORY", NULL, value_text(category_name(cat)),
		  short_text("%s%s", category_name(cat), mark) },
		{ "TIME", "total_ns", value_ns(stat->total_ns), total },
		{ "LOST", NULL, value_ns(stat->total_ns), total },
		percent_column("SHARE", NULL,
			       is_part ? 100.0 * (double)stat->total_ns /
						 (double)lost_ns :
					 NAN),
		{ NULL, "lower_bound", value_bool(at_least) },
		{ NULL, "self_ns",
		  value_if(stat->has_self, value_ns(stat->self_ns)) },
		{ "EVENTS", "events",
		  value_if(stat->has_events, value_count(stat->events)) },
		{ "PER SECOND", "ns_per_s", value_number(rate), text_ns(rate) },
		bound("P50", "p50_ns", p50),
		over("p50_over_ns", p50),
		bound("P99", "p99_ns", p99),
		over("p99_over_ns", p99),
		bound("MAX", "max_ns", max),
		over("max_over_ns", max),
	};

	return table_row(table, row);
}

static int print_categories(const struct snapshot *sum, FILE *out)
{
	struct table table = {
		out, .view = ",CATEGORY,TIME,PER SECOND,EVENTS,P50,P99,MAX,",
		.apart = true
	};
	const char *mark = "; not measured:";
	int err;

	for_each_category(cat)
		if (sum->cat[cat].present)
			category_row(&table, sum, cat,
				     category_is(cat, CATEGORY_STOLEN) ? " *" :
									 "");
	err = table_end(&table);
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
	int err;

	text_line(out, "%s: %" PRIu64 " sample%s over %s", cgroup, samples,
		  samples == 1 ? "" : "s", text_ns((double)sum->span_ns).s);
	if (samples < 2)
		return 0;
	fprintf(out, "%s\n", summary_headline(sum).s);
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
	if (snapshot_missed(sum))
		fprintf(out,
			"Events that the source lost: %" PRIu64
			"; totals may be low\n",
			snapshot_missed(sum));
	return err;
}

static void set_buckets(json_object *category, const struct cat_stat *stat)
{
	json_object *list =
		json_set(category, "buckets",
			 stat->has_events ? json_object_new_array() : NULL);

	for_each_bucket(b, &stat->hist) {
		json_object *item = json_item(list);

		json_set_u64(item, "low_ns", b->low_ns);
		json_set_known(item, "high_ns", b->high_ns != HIST_OPEN,
			       b->high_ns);
		json_set_u64(item, "count", b->count);
	}
}

json_object *summary_json(const char *cgroup, uint64_t samples,
			  const struct snapshot *sum)
{
	json_object *root = json_object_new_object(), *groups;
	struct table table = {};
	uint64_t ns;

	json_set_text(root, "cgroup", cgroup);
	json_set_number(root, "samples", (double)samples);
	json_set_number(root, "duration_s", (double)sum->span_ns / 1e9);
	json_set_number(root, "resets", (double)sum->resets);
	json_set_known(root, "stolen_ns", snapshot_stolen(sum, &ns), ns);
	json_set_known(root, "lost_ns", snapshot_lost(sum, &ns), ns);
	json_set_known(root, "cpu_ns", sum->has_cpu, sum->cpu_ns);
	table.json = json_child(root, "categories");
	for_each_category(cat)
		if (sum->cat[cat].present)
			set_buckets(category_row(&table, sum, cat, ""),
				    &sum->cat[cat]);
	groups = json_child(root, "series");
	array_for_each(e, sum->extra, sum->nr_extras)
		json_set(json_object_object_get(groups, e->group) ?:
				 json_child(groups, e->group),
			 e->name,
			 e->gauge ? json_number(extra_mean(e)) :
				    json_u64(e->count));
	return root;
}

json_object *gaps_json(const struct meta *meta)
{
	json_object *list = json_object_new_array();

	array_for_each(item, meta->item, meta->len) {
		const char *from = text_after(item->key, META_GAP);
		struct phrase to = phrase("%s", item->value ?: "");
		char *cause = to.s;
		json_object *gap;

		if (!from)
			continue;
		gap = json_item(list);
		json_set_text(gap, "from", from);
		json_set_text(gap, "to", strsep(&cause, " "));
		json_set_text(gap, "cause", cause);
	}
	return list;
}
