// SPDX-License-Identifier: GPL-2.0-only
/* The probes' JSON Lines; Documentation/reference/jitter-output.rst has the format. */

#include "jitter/run.h"
#include "output/table.h"

static json_object *record_new(const char *type)
{
	json_object *record = json_object_new_object();

	json_set_text(record, "type", type);
	return record;
}

static int emit(struct jitter_run *run, json_object *record)
{
	return json_print(record, run->out) ?: jitter_flush(run->out);
}

static json_object *fact_value(const struct meta_item *fact)
{
	return fact->flags & META_LITERAL ? json_tokener_parse(fact->value) :
					    json_text(fact->value);
}

static json_object *facts_new(const struct meta *facts)
{
	json_object *object = json_object_new_object();

	for (size_t i = 0; i < facts->len; i++)
		json_set(object, facts->item[i].key,
			 fact_value(&facts->item[i]));
	return object;
}

int jitter_json_facts(const struct meta *facts, FILE *out)
{
	return json_print(facts_new(facts), out);
}

static int write_meta(struct jitter_run *run)
{
	json_object *meta = record_new("meta"), *metrics;

	json_set_number(meta, "format", JITTER_FORMAT);
	json_set_text(meta, "tool", jitter_tool_names[run->config.tool]);
	metrics = json_list(meta, "metrics");
	for (int i = 0; i < JITTER_NR_METRICS; i++)
		if (run->config.metrics & 1U << i)
			json_append(metrics, json_text(jitter_metrics[i].name));
	json_set_u64(meta, "start_unix_ns", run->start_unix_ns);
	json_set_u64(meta, "start_monotonic_ns", run->start_ns);
	json_set(meta, "settings", facts_new(&run->settings));
	json_set(meta, "probe", facts_new(&run->probe));
	json_set(meta, "host", facts_new(&run->host));
	json_set(meta, "build", facts_new(&run->build));
	return emit(run, meta);
}

static json_object *series_new(const struct jitter_key *key)
{
	json_object *series = json_object_new_object();

	json_set_text(series, "metric", jitter_metrics[key->metric].name);
	json_set_text(series, "unit", jitter_metrics[key->metric].unit);
	json_set_number(series, "cpu", key->cpu);
	if (key->kind == JITTER_NO_SOURCE)
		return series;
	json_set_text(series, "kind", jitter_kind_names[key->kind]);
	json_set(series, "number",
		 key->number < 0 ? NULL : json_object_new_int(key->number));
	json_set_text(series, "name", key->name);
	return series;
}

static int write_sample(struct jitter_run *run, const struct jitter_key *key,
			const struct jitter_sample *sample)
{
	json_object *record = record_new("sample");

	json_set(record, "series", series_new(key));
	json_set_u64(record, "start_ns", sample->start_ns);
	json_set_u64(record, "end_ns", sample->end_ns);
	json_set_u64(record, "value", sample->value);
	if (key->metric == JITTER_NAPI)
		json_set_u64(record, "budget", sample->budget);
	return json_print(record, run->out);
}

static json_object *set_stats(json_object *record, const struct jitter_run *run,
			      enum jitter_metric metric,
			      const struct jitter_population *population)
{
	const struct jitter_stats *stats = &population->stats;
	uint64_t threshold = run->config.threshold[metric];
	json_object *object = json_child(record, "stats");
	bool any = stats->count;

	json_set_u64(object, "count", stats->count);
	json_set_u64(object, "sum", stats->sum);
	json_set_known(object, "min", any, stats->min);
	json_set(object, "mean",
		 any ? json_number((double)stats->sum / (double)stats->count) :
		       NULL);
	json_set_known(object, "p50", any, jitter_stats_quantile(stats, 0.5));
	json_set_known(object, "p99", any, jitter_stats_quantile(stats, 0.99));
	json_set_known(object, "p999", any,
		       jitter_stats_quantile(stats, 0.999));
	json_set_known(object, "max", any, stats->max);
	json_set_known(object, "threshold", threshold != JITTER_NO_THRESHOLD,
		       threshold);
	json_set_known(object, "over_threshold",
		       threshold != JITTER_NO_THRESHOLD, stats->over);
	if (metric != JITTER_NAPI)
		return object;
	json_set_known(object, "budget_max", any, population->budget.max);
	json_set_u64(object, "at_budget", population->budget.at);
	json_set_u64(object, "over_budget", population->budget.over);
	return object;
}

static void set_bins(json_object *stats, const struct finehist *hist)
{
	json_object *bins = json_list(stats, "bins");
	struct finehist_bin bin = {};

	while (finehist_next(hist, &bin)) {
		json_object *triple =
			json_append(bins, json_object_new_array_ext(3));

		json_append(triple, json_u64(bin.low));
		json_append(triple, json_u64(bin.high));
		json_append(triple, json_u64(bin.count));
	}
}

static void set_quality(json_object *record, unsigned int flaws)
{
	json_object *quality = json_child(record, "quality"), *reasons;

	json_set_text(quality, "status", flaws ? "unqualified" : "qualified");
	reasons = json_list(quality, "reasons");
	for (int i = 0; i < JITTER_NR_FLAWS; i++)
		if (flaws & 1U << i)
			json_append(reasons, json_text(jitter_flaws[i].name));
}

static void set_coverage(json_object *record, const struct jitter_run *run,
			 const struct jitter_span *span, bool counts)
{
	json_object *coverage = json_child(record, "coverage");
	bool passive = run->config.tool == JITTER_IRQ;

	json_set_known(coverage, "active_ns", !passive, span->active_ns);
	json_set(coverage, "active_percent",
		 passive ? NULL :
			   json_number(jitter_span_active_percent(span)));
	json_set_known(coverage, "max_unobserved_ns", !passive,
		       span->max_unobserved_ns);
	for (int i = 0; counts && i < JITTER_NR_COUNTS; i++)
		if (passive != (i == JITTER_DISCARDED))
			json_set_u64(coverage, jitter_count_names[i],
				     span->counts[i]);
}

static json_object *culprits_new(const struct jitter_explanation *explanation,
				 bool tasks)
{
	json_object *culprits = json_object_new_array();

	for_each_culprit(culprit, &explanation->culprits) {
		json_object *entry;

		if (tasks != (culprit->kind == CULPRIT_TASK))
			continue;
		entry = json_item(culprits);
		json_set_text(entry, "part", jitter_part_names[culprit->cat]);
		json_set_text(entry, "kind", culprit_kinds[culprit->kind].name);
		json_set_text(entry, "name", culprit->name);
		json_set_u64(entry, "ns", culprit->ns);
		json_set_bool(entry, "estimated", culprit->samples > 0);
	}
	return culprits;
}

static void set_explanation(json_object *record, const struct jitter_span *span)
{
	const struct jitter_explanation *explanation = &span->explanation;
	json_object *explain = json_child(record, "explain"), *parts;

	json_set_u64(explain, "gap_ns", span->gap_ns);
	parts = json_child(explain, "parts_ns");
	for (int i = 0; i < JITTER_NR_PARTS; i++)
		json_set_known(parts, jitter_part_names[i],
			       explanation->measured & 1U << i,
			       explanation->ns[i]);
	json_set_text(explain, "unexplained_ns",
		      short_text("%" PRId64, jitter_span_unexplained(span)).s);
	json_set_known(explain, "steal_ns", explanation->has_steal,
		       explanation->steal_ns);
	json_set(explain, "culprits", culprits_new(explanation, false));
	json_set(explain, "tasks",
		 explanation->has_tasks ? culprits_new(explanation, true) :
					  NULL);
}

/* What a window record and the end record share. */
static void set_span(json_object *record, const struct jitter_run *run,
		     const struct jitter_span *span)
{
	set_quality(record, span->flaws);
	if (run->config.tool == JITTER_CPU) {
		json_object *gaps = json_child(record, "gaps");

		json_set_u64(gaps, "floor_ns", run->config.gap_floor_ns);
		json_set_u64(gaps, "count", span->gap_count);
		json_set_u64(gaps, "sum", span->gap_ns);
	}
	if (run->config.explain)
		set_explanation(record, span);
}

/* Without @series, a coverage record. */
static int print_window(struct jitter_run *run,
			const struct jitter_series *series)
{
	json_object *record = record_new(series ? "window" : "coverage");
	const struct jitter_span *window = &run->window;

	json_set_u64(record, "index", window->index);
	json_set_u64(record, "start_ns", window->start_ns);
	json_set_u64(record, "end_ns", window->end_ns);
	json_set_bool(record, "partial", window->partial);
	if (series) {
		json_set(record, "series", series_new(&series->key));
		set_bins(set_stats(record, run, series->key.metric,
				   &series->window),
			 &series->window.stats.hist);
	}
	/* Once a window, so that a reader may add up the counts. */
	set_coverage(record, run, window,
		     !series || run->config.tool != JITTER_IRQ);
	set_span(record, run, window);
	return json_print(record, run->out);
}

/* irqjitter leaves out idle sources, so its coverage record marks even an empty window. */
static int write_window(struct jitter_run *run)
{
	bool passive = run->config.tool == JITTER_IRQ;
	int err = 0;

	for (size_t i = 0; !err && i < run->nr_series; i++)
		if (!passive || run->series[i]->window.stats.count)
			err = print_window(run, run->series[i]);
	if (!err && passive)
		err = print_window(run, NULL);
	return err ?: jitter_flush(run->out);
}

static int write_hotplug(struct jitter_run *run,
			 const struct jitter_hotplug *change)
{
	json_object *record = record_new("hotplug");

	json_set_u64(record, "noticed_ns", change->noticed_ns);
	json_set_number(record, "cpu", change->cpu);
	json_set_bool(record, "online", change->online);
	json_set_bool(record, "observed", change->observed);
	return emit(run, record);
}

static int add_total(json_object *totals, const struct jitter_run *run,
		     enum jitter_metric metric)
{
	json_object *total = json_item(totals);
	struct jitter_population pool = {};
	const struct jitter_key *max_key;
	int err = jitter_run_pool(run, metric, true, &pool, &max_key);

	json_set_text(total, "metric", jitter_metrics[metric].name);
	set_stats(total, run, metric, &pool);
	json_set(total, "max_series", max_key ? series_new(max_key) : NULL);
	jitter_stats_free(&pool.stats);
	return err;
}

static int write_end(struct jitter_run *run)
{
	json_object *end = record_new("end"), *totals;
	const struct jitter_span *total = &run->total;
	int err = 0;

	json_set_text(end, "execution", jitter_run_execution(run));
	json_set_number(end, "exit_code", jitter_run_status(run));
	json_set(end, "signal",
		 run->signal ? json_object_new_int(run->signal) : NULL);
	json_set_text(end, "error",
		      run->error.text[0] ? run->error.text : NULL);
	json_set_bool(json_child(end, "cleanup"), "confirmed",
		      !run->cleanup_failed);
	json_set_text(end, "scope", "reported_windows");
	json_set_u64(end, "windows", total->index);
	json_set_u64(end, "duration_ns", total->end_ns);
	json_set_u64(end, "observations_aggregated", total->observations);
	json_set_u64(end, "observations_emitted", run->emitted);
	totals = json_list(end, "totals");
	for (int i = 0; !err && i < JITTER_NR_METRICS; i++)
		if (run->config.metrics & 1U << i)
			err = add_total(totals, run, i);
	set_coverage(end, run, total, true);
	set_span(end, run, total);
	if (run->observed.len)
		json_set(end, "mapping", facts_new(&run->observed));
	return emit(run, end) ?: err;
}

const struct jitter_sink jitter_json_sink = {
	.meta = write_meta,
	.sample = write_sample,
	.window = write_window,
	.hotplug = write_hotplug,
	.end = write_end,
};
