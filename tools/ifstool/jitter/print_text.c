// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes' tables. Rows appear as windows close, so widths are fixed. No
 * field holds a blank, and every line that is not a row starts with '#'.
 */

#include "jitter/run.h"

#define COMPACT "%9s %4s %11s %8s %10s %9s %9s %10s %7s %6s %-11s %4s"
#define DETAILS " %-18s %-28s %4s %10s %9s %11s"
#define TRIPLE " %8s %10s %10s"
#define DIAGNOSTICS " %9s %5s %7s %5s %4s"
#define RAW "%15s %4s %-24s %-28s %10s %4s %6s\n"

static const struct {
	enum jitter_metric metric;
	const char *label;
} overview[] = {
	{ JITTER_HARDIRQ, "IRQ" },
	{ JITTER_SOFTIRQ, "SOFT" },
	{ JITTER_WAIT, "WAIT" },
};

/* Text that stays one field. */
static struct phrase word(const char *text)
{
	char safe[260];
	struct phrase out = {};
	char *at = out.s;

	for (const char *c = text_safe(safe, sizeof(safe), text); *c; c++)
		at = *c == ' ' ? stpcpy(at, "\\x20") : mempcpy(at, c, 1);
	return out;
}

static struct short_text number(bool known, uint64_t value)
{
	return known ? short_text("%" PRIu64, value) : short_text("NA");
}

static struct short_text decimal(double value, int places)
{
	return isfinite(value) ? short_text("%.*f", places, value) :
				 short_text("NA");
}

static struct short_text seconds(uint64_t ns, int places)
{
	return decimal((double)ns / 1e9, places);
}

static struct short_text mean(const struct jitter_stats *stats)
{
	return decimal((double)stats->sum / (double)stats->count, 1);
}

static struct short_text quantile(const struct jitter_stats *stats, double q)
{
	return number(stats->count, jitter_stats_quantile(stats, q));
}

/* "irq:36:virtio1-req.0", "softirq:3:NET_RX", "napi:eth0" */
static struct phrase source(const struct jitter_key *key)
{
	if (!key || key->kind == JITTER_NO_SOURCE)
		return phrase("NA");
	if (key->kind == JITTER_DEVICE)
		return word(phrase("napi:%s", key->name).s);
	return word(phrase("%s:%d:%s", jitter_kind_names[key->kind],
			   key->number, key->name)
			    .s);
}

static struct phrase quality(unsigned int flaws)
{
	struct phrase out = phrase("%s", flaws ? "" : "ok");

	for (int i = 0; i < JITTER_NR_FLAWS; i++)
		if (flaws & 1U << i)
			phrase_join(&out, ",", jitter_flaws[i].name);
	return out;
}

static bool is_overview(const struct jitter_config *config)
{
	return config->tool == JITTER_IRQ && !config->details && !config->raw;
}

void jitter_text_facts(const char *title, const struct meta *facts, FILE *out)
{
	fputs(title, out);
	for (size_t i = 0; i < facts->len; i++)
		fprintf(out, " %s=%s", facts->item[i].key,
			word(facts->item[i].value ?: "NA").s);
	fputc('\n', out);
}

static void print_header(const struct jitter_config *config, FILE *out)
{
	if (config->raw) {
		fprintf(out, RAW, "TIME(s)", "CPU", "METRIC", "SOURCE", "VALUE",
			"UNIT", "BUDGET");
		return;
	}
	if (is_overview(config))
		fprintf(out, "%9s" TRIPLE TRIPLE TRIPLE DIAGNOSTICS, "TIME(s)",
			"IRQ_N", "IRQ_P99<=", "IRQ_MAX", "SOFT_N",
			"SOFT_P99<=", "SOFT_MAX", "WAIT_N",
			"WAIT_P99<=", "WAIT_MAX", "PAIR_GAPS", "LATE", "BUFFER",
			"OTHER", "PART");
	else
		fprintf(out, COMPACT, "TIME(s)", "CPU", "COUNT", "MIN", "AVG",
			"P99<=", "P99.9<=", "MAX", "ACTIVE%", "LOSS", "QUALITY",
			"PART");
	if (config->details)
		fprintf(out, DETAILS, "METRIC", "SOURCE", "UNIT", "BUDGET_MAX",
			"AT_BUDGET", "OVER_BUDGET");
	fputc('\n', out);
}

static int write_meta(struct jitter_run *run)
{
	fprintf(run->out,
		"# jitter probe %s on CPU %d, Linux %s; times in ns\n",
		jitter_tool_names[run->config.tool], run->config.cpu,
		word(meta_get(&run->host, "kernel") ?: "NA").s);
	jitter_text_facts("# SETTINGS", &run->settings, run->out);
	jitter_text_facts("# PROBE", &run->probe, run->out);
	print_header(&run->config, run->out);
	return jitter_flush(run->out);
}

static int write_sample(struct jitter_run *run, const struct jitter_key *key,
			const struct jitter_sample *sample)
{
	const struct jitter_metric_info *metric = &jitter_metrics[key->metric];
	int len = fprintf(run->out, RAW, seconds(sample->end_ns, 9).s,
			  number(true, key->cpu).s, metric->name, source(key).s,
			  number(true, sample->value).s, metric->unit,
			  number(key->metric == JITTER_NAPI, sample->budget).s);

	return len < 0 ? -errno : 0;
}

static void print_threshold(const struct jitter_run *run, const char *label,
			    enum jitter_metric metric,
			    const struct jitter_stats *stats)
{
	if (run->config.threshold[metric] != JITTER_NO_THRESHOLD)
		fprintf(run->out, " %s>%" PRIu64 "=%" PRIu64, label,
			run->config.threshold[metric], stats->over);
}

/* The kernel may count a loss in another window than the one with the hole. */
static struct short_text lost(const struct jitter_span *span)
{
	uint64_t count = span->counts[JITTER_DISCARDED] +
			 span->counts[JITTER_BUFFER_EVENTS];

	return number(count || !(span->flaws & 1U << JITTER_BUFFER_LOSS),
		      count);
}

static void print_parts(const struct jitter_span *span, FILE *out)
{
	const struct jitter_explanation *explanation = &span->explanation;

	fprintf(out, " gaps=%" PRIu64, span->gap_ns);
	for (int i = 0; i < JITTER_NR_PARTS; i++)
		if (i <= JITTER_PART_TASKS || explanation->ns[i])
			fprintf(out, " %s=%s", jitter_part_names[i],
				number(explanation->measured & 1U << i,
				       explanation->ns[i])
					.s);
	fprintf(out, " unexplained=%" PRId64, jitter_span_unexplained(span));
}

/* Without @key, the row of a window in which irqjitter saw nothing. */
static void print_row(const struct jitter_run *run,
		      const struct jitter_key *key,
		      const struct jitter_population *population)
{
	const struct jitter_stats *stats = &population->stats;
	const struct jitter_budget *budget = &population->budget;
	const struct jitter_span *window = &run->window;
	bool napi = key && key->metric == JITTER_NAPI;

	fprintf(run->out, COMPACT, seconds(window->end_ns, 3).s,
		number(key, key ? key->cpu : 0).s, number(true, stats->count).s,
		number(stats->count, stats->min).s, mean(stats).s,
		quantile(stats, 0.99).s, quantile(stats, 0.999).s,
		number(stats->count, stats->max).s,
		decimal(run->config.details ?
				NAN :
				jitter_span_active_percent(window),
			1)
			.s,
		lost(window).s, quality(window->flaws).s,
		window->partial ? "yes" : "no");
	if (run->config.details)
		fprintf(run->out, DETAILS,
			key ? jitter_metrics[key->metric].name : "NA",
			source(key).s,
			key ? jitter_metrics[key->metric].unit : "NA",
			number(napi, budget->max).s, number(napi, budget->at).s,
			number(napi, budget->over).s);
	if (key)
		print_threshold(run, "", key->metric, stats);
	if (run->config.explain)
		print_parts(window, run->out);
	fputc('\n', run->out);
}

static void print_counts(const struct jitter_span *span, FILE *out)
{
	bool any = false;

	for (int i = 0; i < JITTER_NR_COUNTS; i++) {
		if (!span->counts[i])
			continue;
		fprintf(out, "%s %s=%" PRIu64, any ? "" : "# DIAGNOSTICS",
			jitter_count_names[i], span->counts[i]);
		any = true;
	}
	if (any)
		fputc('\n', out);
}

static void print_rows(const struct jitter_run *run)
{
	for (size_t i = 0; i < run->nr_series; i++) {
		const struct jitter_series *series = run->series[i];

		if (series->window.stats.count || !run->config.details)
			print_row(run, &series->key, &series->window);
	}
	if (run->config.details && !run->window.observations)
		print_row(run, NULL, &(struct jitter_population){});
}

static void print_overview_row(const struct jitter_run *run,
			       const struct jitter_population *pools)
{
	const struct jitter_population *napi = &pools[JITTER_NAPI];
	const struct jitter_span *window = &run->window;
	const uint64_t *counts = window->counts;

	fprintf(run->out, "%9s", seconds(window->end_ns, 3).s);
	for (size_t i = 0; i < ARRAY_SIZE(overview); i++) {
		const struct jitter_stats *stats =
			&pools[overview[i].metric].stats;

		fprintf(run->out, TRIPLE, number(true, stats->count).s,
			quantile(stats, 0.99).s,
			number(stats->count, stats->max).s);
	}
	fprintf(run->out, DIAGNOSTICS,
		number(true, jitter_span_pair_gaps(window)).s,
		number(true, counts[JITTER_LATE]).s, lost(window).s,
		number(true, counts[JITTER_BAD_RECORDS] +
				     counts[JITTER_SERIES_DROPPED] +
				     counts[JITTER_HOTPLUGS])
			.s,
		window->partial ? "yes" : "no");
	for (size_t i = 0; i < ARRAY_SIZE(overview); i++)
		print_threshold(run, overview[i].label, overview[i].metric,
				&pools[overview[i].metric].stats);
	if (run->config.metrics & 1U << JITTER_NAPI)
		fprintf(run->out,
			" NAPI_N=%" PRIu64 " NAPI_WORK=%" PRIu64
			" AT_BUDGET=%" PRIu64,
			napi->stats.count, napi->stats.sum, napi->budget.at);
	fputc('\n', run->out);
}

static int print_overview(const struct jitter_run *run)
{
	struct jitter_population pools[JITTER_NR_METRICS] = {};
	const struct jitter_key *max_key;
	int err = 0;

	for (int i = 0; !err && i < JITTER_NR_METRICS; i++)
		err = jitter_run_pool(run, i, false, &pools[i], &max_key);
	if (!err)
		print_overview_row(run, pools);
	for (int i = 0; i < JITTER_NR_METRICS; i++)
		jitter_stats_free(&pools[i].stats);
	return err;
}

static int write_window(struct jitter_run *run)
{
	if (is_overview(&run->config))
		return print_overview(run) ?: jitter_flush(run->out);
	if (!run->config.raw)
		print_rows(run);
	print_counts(&run->window, run->out);
	return jitter_flush(run->out);
}

static int write_hotplug(struct jitter_run *run,
			 const struct jitter_hotplug *change)
{
	fprintf(run->out, "# HOTPLUG time=%s cpu=%d state=%s observed=%s\n",
		seconds(change->noticed_ns, 3).s, change->cpu,
		change->online ? "online" : "offline",
		change->observed ? "yes" : "no");
	return jitter_flush(run->out);
}

/* @key names the series or, if @pooled, the one that holds the maximum. */
static void print_total(const struct jitter_run *run, enum jitter_metric metric,
			const struct jitter_population *total,
			const struct jitter_key *key, bool pooled)
{
	const struct jitter_stats *stats = &total->stats;
	const char *prefix = pooled ? "MAX_" : "";

	fprintf(run->out,
		"# TOTAL METRIC=%s UNIT=%s COUNT=%" PRIu64 " SUM=%" PRIu64
		" MIN=%s AVG=%s P99<=%s P99.9<=%s MAX=%s %sCPU=%s",
		jitter_metrics[metric].name, jitter_metrics[metric].unit,
		stats->count, stats->sum, number(stats->count, stats->min).s,
		mean(stats).s, quantile(stats, 0.99).s,
		quantile(stats, 0.999).s, number(stats->count, stats->max).s,
		prefix, number(key, key ? key->cpu : 0).s);
	if (run->config.tool == JITTER_IRQ)
		fprintf(run->out, " %sSOURCE=%s", prefix, source(key).s);
	else
		fprintf(run->out, " ACTIVE%%=%s",
			decimal(jitter_span_active_percent(&run->total), 1).s);
	if (metric == JITTER_NAPI)
		fprintf(run->out,
			" BUDGET_MAX=%s AT_BUDGET=%" PRIu64
			" OVER_BUDGET=%" PRIu64,
			number(stats->count, total->budget.max).s,
			total->budget.at, total->budget.over);
	print_threshold(run, "", metric, stats);
	fputc('\n', run->out);
}

static int print_pooled_total(const struct jitter_run *run,
			      enum jitter_metric metric)
{
	struct jitter_population pool = {};
	const struct jitter_key *max_key;
	int err = jitter_run_pool(run, metric, true, &pool, &max_key);

	if (!err && (pool.stats.count || metric != JITTER_UNHANDLED))
		print_total(run, metric, &pool, max_key, true);
	jitter_stats_free(&pool.stats);
	return err;
}

static void print_share(const struct jitter_run *run, const char *label,
			const char *mark, int64_t ns)
{
	fprintf(run->out, "# EXPLAIN %-12s %1s%12" PRId64 " ns %6s%%", label,
		mark, ns,
		decimal(100.0 * (double)ns / (double)run->total.gap_ns, 1).s);
}

static void print_culprits(const struct jitter_run *run, enum jitter_part part,
			   bool tasks)
{
	const struct jitter_explanation *explanation = &run->total.explanation;
	int left = 8;

	for (size_t i = 0; left && i < explanation->culprits.len; i++) {
		const struct culprit *culprit = &explanation->culprits.item[i];
		char name[sizeof(struct phrase)];

		if (culprit->cat != (int)part ||
		    tasks != (culprit->kind == CULPRIT_TASK))
			continue;
		print_share(
			run,
			short_text("  %s", culprit_kinds[culprit->kind].name).s,
			culprit->samples ? "~" : "", (int64_t)culprit->ns);
		fprintf(run->out, "  %s\n",
			text_safe(name, sizeof(name), culprit->name));
		left--;
	}
}

static void print_explanation(const struct jitter_run *run)
{
	const struct jitter_explanation *explanation = &run->total.explanation;
	int64_t rest = jitter_span_unexplained(&run->total);

	for (int i = 0; i < JITTER_NR_PARTS; i++) {
		if (!(explanation->measured & 1U << i)) {
			fprintf(run->out, "# EXPLAIN %-12s %13s",
				jitter_part_names[i], "NA");
		} else {
			print_share(run, jitter_part_names[i], "",
				    (int64_t)explanation->ns[i]);
		}
		fputc('\n', run->out);
		print_culprits(run, i, true);
		print_culprits(run, i, false);
	}
	print_share(run, "unexplained", "", rest);
	fputs(rest < 0 ?
		      "  the kernel counted time that is in no gap\n" :
		      "  the hypervisor, firmware, NMIs, or entering and leaving the kernel\n",
	      run->out);
	if (explanation->has_steal) {
		print_share(run, "steal", "", (int64_t)explanation->steal_ns);
		fputs("  as the hypervisor reports it; overlaps the rows above\n",
		      run->out);
	}
}

static int write_end(struct jitter_run *run)
{
	const struct jitter_span *total = &run->total;
	bool pooled = is_overview(&run->config);
	int err = 0;

	fprintf(run->out,
		"# SUMMARY scope=reported_windows windows=%" PRIu64
		" duration=%s observations=%" PRIu64 "\n",
		total->index, seconds(total->end_ns, 3).s, total->observations);
	for (int i = 0; pooled && !err && i < JITTER_NR_METRICS; i++)
		if (run->config.metrics & 1U << i)
			err = print_pooled_total(run, i);
	for (size_t i = 0; !pooled && i < run->nr_series; i++)
		print_total(run, run->series[i]->key.metric,
			    &run->series[i]->total, &run->series[i]->key,
			    false);
	if (run->config.tool == JITTER_CPU)
		fprintf(run->out,
			"# GAPS FLOOR=%" PRIu64 " COUNT=%" PRIu64
			" SUM=%" PRIu64 " MAX_UNOBSERVED=%" PRIu64 "\n",
			run->config.gap_floor_ns, total->gap_count,
			total->gap_ns, total->max_unobserved_ns);
	if (run->config.explain)
		print_explanation(run);
	print_counts(total, run->out);
	fprintf(run->out,
		"# END execution=%s exit_code=%d quality=%s cleanup=%s\n",
		jitter_run_execution(run), jitter_run_status(run),
		quality(total->flaws).s,
		run->cleanup_failed ? "failed" : "confirmed");
	return jitter_flush(run->out) ?: err;
}

const struct jitter_sink jitter_text_sink = { write_meta, write_sample,
					      write_window, write_hotplug,
					      write_end };
