// SPDX-License-Identifier: GPL-2.0-only
/* The probes' JSON Lines; Documentation/reference/jitter-output.rst has the format. */
#include <stdlib.h>
#include <string.h>

#include "jitter/print.h"
#include "output/json.h"

static json_object *child(json_object *parent, const char *key)
{
	return json_set(parent, key, json_object_new_object());
}

static json_object *list(json_object *parent, const char *key)
{
	return json_set(parent, key, json_object_new_array());
}

static json_object *append(json_object *array, json_object *value)
{
	if (array && !json_object_array_add(array, value))
		return value;
	json_object_put(value);
	return NULL;
}

static void set_known(json_object *object, const char *key, bool known,
		      uint64_t value)
{
	json_set(object, key, known ? json_u64(value) : NULL);
}

static json_object *record_new(const char *type)
{
	json_object *record = json_object_new_object();

	json_set(record, "type", json_text(type));
	return record;
}

static int emit(struct jitter_run *run, json_object *record)
{
	return json_print(record, run->out) ?: jitter_flush(run->out);
}

static json_object *fact_value(const struct jitter_fact *fact)
{
	if (fact->type == JITTER_FACT_INT)
		return json_object_new_int64(strtol(fact->text, NULL, 10));
	if (fact->type == JITTER_FACT_BOOL)
		return json_object_new_boolean(!strcmp(fact->text, "true"));
	return json_text(fact->text);
}

static json_object *facts_new(const struct jitter_facts *facts)
{
	json_object *object = json_object_new_object();

	for (size_t i = 0; i < facts->nr; i++)
		json_set(object, facts->fact[i].key,
			 fact_value(&facts->fact[i]));
	return object;
}

int jitter_json_facts(const struct jitter_facts *facts, FILE *out)
{
	return json_print(facts_new(facts), out);
}

static int write_meta(struct jitter_run *run)
{
	json_object *meta = record_new("meta"), *metrics;

	json_set(meta, "format", json_object_new_int(JITTER_FORMAT));
	json_set(meta, "tool", json_text(jitter_tool_names[run->config.tool]));
	metrics = list(meta, "metrics");
	for (int i = 0; i < JITTER_NR_METRICS; i++)
		if (run->config.metrics & 1U << i)
			append(metrics, json_text(jitter_metrics[i].name));
	json_set(meta, "start_unix_ns", json_u64(run->start_unix_ns));
	json_set(meta, "start_monotonic_ns", json_u64(run->start_ns));
	json_set(meta, "settings", facts_new(&run->settings));
	json_set(meta, "probe", facts_new(&run->probe));
	json_set(meta, "host", facts_new(&run->host));
	json_set(meta, "build", facts_new(&run->build));
	return emit(run, meta);
}

static json_object *series_new(const struct jitter_key *key)
{
	json_object *series = json_object_new_object();

	json_set(series, "metric", json_text(jitter_metrics[key->metric].name));
	json_set(series, "unit", json_text(jitter_metrics[key->metric].unit));
	json_set(series, "cpu", json_object_new_int(key->cpu));
	if (key->kind == JITTER_NO_SOURCE)
		return series;
	json_set(series, "kind", json_text(jitter_kind_names[key->kind]));
	json_set(series, "number",
		 key->number < 0 ? NULL : json_object_new_int(key->number));
	json_set(series, "name", json_text(key->name));
	return series;
}

static int write_sample(struct jitter_run *run, const struct jitter_key *key,
			const struct jitter_sample *sample)
{
	json_object *record = record_new("sample");

	json_set(record, "series", series_new(key));
	json_set(record, "start_ns", json_u64(sample->start_ns));
	json_set(record, "end_ns", json_u64(sample->end_ns));
	json_set(record, "value", json_u64(sample->value));
	if (key->metric == JITTER_NAPI)
		json_set(record, "budget", json_u64(sample->budget));
	return json_print(record, run->out);
}

static json_object *set_stats(json_object *record, const struct jitter_run *run,
			      enum jitter_metric metric,
			      const struct jitter_population *population)
{
	const struct jitter_stats *stats = &population->stats;
	uint64_t threshold = run->config.threshold[metric];
	json_object *object = child(record, "stats");
	bool any = stats->count;

	json_set(object, "count", json_u64(stats->count));
	json_set(object, "sum", json_u64(stats->sum));
	set_known(object, "min", any, stats->min);
	json_set(object, "mean",
		 any ? json_number((double)stats->sum / (double)stats->count) :
		       NULL);
	set_known(object, "p50", any, jitter_stats_quantile(stats, 0.5));
	set_known(object, "p99", any, jitter_stats_quantile(stats, 0.99));
	set_known(object, "p999", any, jitter_stats_quantile(stats, 0.999));
	set_known(object, "max", any, stats->max);
	set_known(object, "threshold", threshold != JITTER_NO_THRESHOLD,
		  threshold);
	set_known(object, "over_threshold", threshold != JITTER_NO_THRESHOLD,
		  stats->over);
	if (metric != JITTER_NAPI)
		return object;
	set_known(object, "budget_max", any, population->budget.max);
	json_set(object, "at_budget", json_u64(population->budget.at));
	json_set(object, "over_budget", json_u64(population->budget.over));
	return object;
}

static void set_bins(json_object *stats, const struct finehist *hist)
{
	json_object *bins = list(stats, "bins");
	struct finehist_bin bin = {};

	while (finehist_next(hist, &bin)) {
		json_object *triple =
			append(bins, json_object_new_array_ext(3));

		append(triple, json_u64(bin.low));
		append(triple, json_u64(bin.high));
		append(triple, json_u64(bin.count));
	}
}

static void set_quality(json_object *record, unsigned int flaws)
{
	json_object *quality = child(record, "quality"), *reasons;

	json_set(quality, "status",
		 json_text(flaws ? "unqualified" : "qualified"));
	reasons = list(quality, "reasons");
	for (int i = 0; i < JITTER_NR_FLAWS; i++)
		if (flaws & 1U << i)
			append(reasons, json_text(jitter_flaws[i].name));
}

static void set_coverage(json_object *record, const struct jitter_run *run,
			 const struct jitter_span *span, bool counts)
{
	json_object *coverage = child(record, "coverage");
	bool passive = run->config.tool == JITTER_IRQ;

	set_known(coverage, "active_ns", !passive, span->active_ns);
	json_set(coverage, "active_percent",
		 passive ? NULL :
			   json_number(jitter_span_active_percent(span)));
	set_known(coverage, "max_unobserved_ns", !passive,
		  span->max_unobserved_ns);
	for (int i = 0; counts && i < JITTER_NR_COUNTS; i++)
		if (passive != (i == JITTER_DISCARDED))
			json_set(coverage, jitter_count_names[i],
				 json_u64(span->counts[i]));
}

static json_object *culprits_new(const struct jitter_explanation *explanation,
				 bool tasks)
{
	json_object *culprits = json_object_new_array();

	for (size_t i = 0; i < explanation->nr_culprits; i++) {
		const struct jitter_culprit *culprit = &explanation->culprit[i];
		json_object *entry;

		if (tasks != !strcmp(culprit->kind, JITTER_KIND_TASK))
			continue;
		entry = append(culprits, json_object_new_object());
		json_set(entry, "part",
			 json_text(jitter_part_names[culprit->part]));
		json_set(entry, "kind", json_text(culprit->kind));
		json_set(entry, "name", json_text(culprit->name));
		json_set(entry, "ns", json_u64(culprit->ns));
		json_set(entry, "estimated",
			 json_object_new_boolean(culprit->samples > 0));
	}
	return culprits;
}

static void set_explanation(json_object *record, const struct jitter_span *span)
{
	const struct jitter_explanation *explanation = &span->explanation;
	json_object *explain = child(record, "explain"), *parts;
	char rest[24];

	json_set(explain, "gap_ns", json_u64(span->gap_ns));
	parts = child(explain, "parts_ns");
	for (int i = 0; i < JITTER_NR_PARTS; i++)
		set_known(parts, jitter_part_names[i],
			  explanation->measured & 1U << i, explanation->ns[i]);
	snprintf(rest, sizeof(rest), "%" PRId64, jitter_span_unexplained(span));
	json_set(explain, "unexplained_ns", json_text(rest));
	set_known(explain, "steal_ns", explanation->has_steal,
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
		json_object *gaps = child(record, "gaps");

		json_set(gaps, "floor_ns", json_u64(run->config.gap_floor_ns));
		json_set(gaps, "count", json_u64(span->gap_count));
		json_set(gaps, "sum", json_u64(span->gap_ns));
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

	json_set(record, "index", json_u64(window->index));
	json_set(record, "start_ns", json_u64(window->start_ns));
	json_set(record, "end_ns", json_u64(window->end_ns));
	json_set(record, "partial", json_object_new_boolean(window->partial));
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

	json_set(record, "noticed_ns", json_u64(change->noticed_ns));
	json_set(record, "cpu", json_object_new_int(change->cpu));
	json_set(record, "online", json_object_new_boolean(change->online));
	json_set(record, "observed", json_object_new_boolean(change->observed));
	return emit(run, record);
}

static int add_total(json_object *totals, const struct jitter_run *run,
		     enum jitter_metric metric)
{
	json_object *total = append(totals, json_object_new_object());
	struct jitter_population pool = {};
	const struct jitter_key *max_key;
	int err = jitter_run_pool(run, metric, true, &pool, &max_key);

	json_set(total, "metric", json_text(jitter_metrics[metric].name));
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

	json_set(end, "execution", json_text(jitter_run_execution(run)));
	json_set(end, "exit_code", json_object_new_int(jitter_run_status(run)));
	json_set(end, "signal",
		 run->signal ? json_object_new_int(run->signal) : NULL);
	json_set(end, "error", json_text(run->error[0] ? run->error : NULL));
	json_set(child(end, "cleanup"), "confirmed",
		 json_object_new_boolean(!run->cleanup_failed));
	json_set(end, "scope", json_text("reported_windows"));
	json_set(end, "windows", json_u64(total->index));
	json_set(end, "duration_ns", json_u64(total->end_ns));
	json_set(end, "observations_aggregated", json_u64(total->observations));
	json_set(end, "observations_emitted", json_u64(run->emitted));
	totals = list(end, "totals");
	for (int i = 0; !err && i < JITTER_NR_METRICS; i++)
		if (run->config.metrics & 1U << i)
			err = add_total(totals, run, i);
	set_coverage(end, run, total, true);
	set_span(end, run, total);
	if (run->observed.nr)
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
