// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "jitter/run.h"

#define NR_CHAINS 4096

const struct jitter_flaw_info jitter_flaws[JITTER_NR_FLAWS] = {
	[JITTER_UNSTABLE_COUNTER] = { "unstable_counter",
				      "the counter's rate may vary, so times are not reliable" },
	[JITTER_COUNTER_BACKWARDS] = { "counter_backwards",
				       "the counter ran backwards; those samples were discarded" },
	[JITTER_CLOCK_MISMATCH] = { "clock_mismatch",
				    "the counter left the clock, as in a suspend or a migration; those samples were discarded" },
	[JITTER_MIGRATED] = { "cpu_migrated",
			      "the probe was moved off its CPU" },
	[JITTER_BUFFER_LOSS] = { "buffer_loss",
				 "the trace buffer overran; raise --buffer-kb, narrow --target-cpus or give the collector an idle CPU" },
	[JITTER_LATE_SAMPLES] = { "late_samples",
				  "some events arrived after their window was reported" },
	[JITTER_UNREADABLE] = { "records_skipped",
				"some trace records were unreadable or past the limit of sources" },
	[JITTER_HOTPLUG] = { "cpu_hotplug",
			     "an observed CPU went offline or came online" },
	[JITTER_EXPLAIN_LOSS] = { "explain_incomplete",
				  "the source missed events or a category, so the unexplained time is too high" },
	[JITTER_INTERRUPTED] = { "interrupted",
				 "a signal came before --duration or --samples was reached" },
	[JITTER_NO_OBSERVATIONS] = { "no_observations",
				     "nothing was measured" },
};

const char *const jitter_count_names[JITTER_NR_COUNTS] = {
	[JITTER_DISCARDED] = "discarded_samples",
	[JITTER_IRQ_NO_ENTRY] = "irq_exit_without_entry",
	[JITTER_IRQ_NO_EXIT] = "irq_entry_without_exit",
	[JITTER_SOFT_NO_RAISE] = "softirq_entry_without_observed_raise",
	[JITTER_SOFT_NO_ENTRY] = "softirq_exit_without_entry",
	[JITTER_SOFT_NO_EXIT] = "softirq_entry_without_exit",
	[JITTER_LATE] = "late_samples",
	[JITTER_BAD_RECORDS] = "bad_records",
	[JITTER_SERIES_DROPPED] = "samples_past_series_limit",
	[JITTER_HOTPLUGS] = "hotplug_changes",
	[JITTER_BUFFER_EVENTS] = "buffer_lost_events",
	[JITTER_BUFFER_MARKERS] = "buffer_loss_markers",
};

static const unsigned int count_flaws[JITTER_NR_COUNTS] = {
	[JITTER_LATE] = 1U << JITTER_LATE_SAMPLES,
	[JITTER_BAD_RECORDS] = 1U << JITTER_UNREADABLE,
	[JITTER_SERIES_DROPPED] = 1U << JITTER_UNREADABLE,
	[JITTER_HOTPLUGS] = 1U << JITTER_HOTPLUG,
	[JITTER_BUFFER_EVENTS] = 1U << JITTER_BUFFER_LOSS,
	[JITTER_BUFFER_MARKERS] = 1U << JITTER_BUFFER_LOSS,
};

const char *const jitter_kind_names[] = { NULL, "irq", "vector", "softirq",
					  "napi" };

void jitter_run_init(struct jitter_run *run, enum jitter_tool tool)
{
	memset(run, 0, sizeof(*run));
	run->config.tool = tool;
	run->config.cpu = -1;
	run->config.interval_ns = 1000000000;
	run->config.gap_floor_ns = 1000;
	for (int i = 0; i < JITTER_NR_METRICS; i++)
		run->config.threshold[i] = JITTER_NO_THRESHOLD;
}

void jitter_run_free(struct jitter_run *run)
{
	for (size_t i = 0; i < run->nr_series; i++) {
		jitter_stats_free(&run->series[i]->window.stats);
		jitter_stats_free(&run->series[i]->total.stats);
		free(run->series[i]);
	}
	free(run->series);
	free(run->chains);
	culprits_free(&run->window.explanation.culprits);
	culprits_free(&run->total.explanation.culprits);
	meta_free(&run->build);
	meta_free(&run->settings);
	meta_free(&run->host);
	meta_free(&run->probe);
	meta_free(&run->observed);
}

static int written(struct jitter_run *run, int ret)
{
	if (ret)
		jitter_fail(
			run, ret, "cannot write the output: %m%s",
			ret == -EPIPE ?
				"; bound a run with --duration or --samples" :
				"");
	return ret;
}

int jitter_run_start(struct jitter_run *run)
{
	int ret = run->build.err	    ?:
			  run->settings.err ?:
			  run->host.err	    ?:
					      run->probe.err;

	if (ret)
		return ret;
	run->started = true;
	run->window.flaws |= run->total.flaws;
	return written(run, run->sink->meta(run));
}

int jitter_run_status(const struct jitter_run *run)
{
	if (run->error.text[0])
		return 2;
	return run->total.flaws ? 3 : 0;
}

const char *jitter_run_execution(const struct jitter_run *run)
{
	if (run->error.text[0])
		return "failed";
	return run->total.flaws & (1U << JITTER_INTERRUPTED) ? "interrupted" :
							       "completed";
}

int jitter_run_end(struct jitter_run *run)
{
	const struct jitter_config *config = &run->config;

	if (!run->started)
		return jitter_run_status(run);
	/* A signal is the normal end of a run that has no bound. */
	if (run->signal && (config->duration_ns || config->samples))
		run->total.flaws |= 1U << JITTER_INTERRUPTED;
	/* A CPU with no interrupts is a result; a loop with no iterations is not. */
	if (!run->total.observations && config->tool != JITTER_IRQ)
		run->total.flaws |= 1U << JITTER_NO_OBSERVATIONS;
	written(run, run->sink->end(run));
	return jitter_run_status(run);
}

uint64_t jitter_run_wanted(const struct jitter_run *run)
{
	if (!run->config.samples)
		return UINT64_MAX;
	return run->config.samples - run->total.observations -
	       run->window.observations;
}

void jitter_key_init(struct jitter_key *key, enum jitter_metric metric, int cpu)
{
	memset(key, 0, sizeof(*key));
	key->metric = metric;
	key->cpu = cpu;
	key->number = -1;
}

static unsigned int key_hash(const struct jitter_key *key)
{
	unsigned int hash =
		((key->cpu * 16U + key->metric) * 1021U + key->number) * 31U;

	for (const char *c = key->name; *c; c++)
		hash = hash * 31U + (unsigned char)*c;
	return hash % NR_CHAINS;
}

int jitter_run_series(struct jitter_run *run, const struct jitter_key *key,
		      struct jitter_series **series)
{
	struct jitter_series **chain;

	if (!run->chains)
		run->chains = calloc(NR_CHAINS, sizeof(struct jitter_series *));
	if (!run->series)
		run->series = calloc(JITTER_MAX_SERIES,
				     sizeof(struct jitter_series *));
	if (!run->chains || !run->series)
		return -ENOMEM;

	chain = &run->chains[key_hash(key)];
	for (*series = *chain; *series; *series = (*series)->chain)
		if (!memcmp(&(*series)->key, key, sizeof(*key)))
			return 0;
	if (run->nr_series == JITTER_MAX_SERIES)
		return -E2BIG;
	*series = calloc(1, sizeof(**series));
	if (!*series)
		return -ENOMEM;
	(*series)->key = *key;
	(*series)->chain = *chain;
	*chain = *series;
	run->series[run->nr_series++] = *series;
	return 0;
}

int jitter_run_add(struct jitter_run *run, struct jitter_series *series,
		   uint64_t value, uint64_t count)
{
	int ret = jitter_stats_add(&series->window.stats, value, count);

	if (ret)
		return ret;
	if (value > run->config.threshold[series->key.metric])
		series->window.stats.over += count;
	if (series->key.metric == JITTER_LOOP &&
	    value >= run->config.gap_floor_ns) {
		run->window.gap_count += count;
		run->window.gap_ns += value * count;
	}
	run->window.observations += count;
	return 0;
}

int jitter_run_sample(struct jitter_run *run, struct jitter_series *series,
		      const struct jitter_sample *sample)
{
	struct jitter_budget *budget = &series->window.budget;
	int ret = jitter_run_add(run, series, sample->value, 1);

	/* netpoll passes a budget of 0, which no amount of work exhausts. */
	if (sample->budget) {
		budget->max = MAX(budget->max, sample->budget);
		budget->at += sample->value == sample->budget;
		budget->over += sample->value > sample->budget;
	}
	if (ret || !run->config.raw)
		return ret;
	run->emitted++;
	return written(run, run->sink->sample(run, &series->key, sample));
}

void jitter_run_count(struct jitter_run *run, enum jitter_count what,
		      uint64_t count)
{
	run->window.counts[what] += count;
	if (count)
		run->window.flaws |= count_flaws[what];
}

void jitter_run_flaw(struct jitter_run *run, enum jitter_flaw flaw)
{
	run->window.flaws |= 1U << flaw;
	run->total.flaws |= 1U << flaw;
}

int jitter_run_hotplug(struct jitter_run *run,
		       const struct jitter_hotplug *change)
{
	jitter_run_count(run, JITTER_HOTPLUGS, change->observed);
	return written(run, run->sink->hotplug(run, change));
}

bool jitter_window_is_last(const struct jitter_run *run)
{
	return run->config.duration_ns &&
	       run->window.start_ns + run->config.interval_ns >=
		       run->config.duration_ns;
}

uint64_t jitter_window_due(const struct jitter_run *run)
{
	if (jitter_window_is_last(run))
		return run->config.duration_ns;
	return run->window.start_ns + run->config.interval_ns;
}

static int population_merge(struct jitter_population *into,
			    const struct jitter_population *from)
{
	into->budget.max = MAX(into->budget.max, from->budget.max);
	into->budget.at += from->budget.at;
	into->budget.over += from->budget.over;
	return jitter_stats_merge(&into->stats, &from->stats);
}

static void explanation_merge(struct jitter_explanation *into,
			      const struct jitter_explanation *from)
{
	into->measured |= from->measured;
	for (int i = 0; i < JITTER_NR_PARTS; i++)
		into->ns[i] += from->ns[i];
	into->has_tasks |= from->has_tasks;
	into->has_steal |= from->has_steal;
	into->steal_ns += from->steal_ns;
	for_each_culprit(c, &from->culprits)
		jitter_explanation_blame(into, c);
	culprits_sort(&into->culprits);
}

static void span_merge(struct jitter_span *total,
		       const struct jitter_span *window)
{
	total->index++;
	total->end_ns = window->end_ns;
	total->flaws |= window->flaws;
	total->observations += window->observations;
	for (int i = 0; i < JITTER_NR_COUNTS; i++)
		total->counts[i] += window->counts[i];
	total->active_ns += window->active_ns;
	total->max_unobserved_ns =
		MAX(total->max_unobserved_ns, window->max_unobserved_ns);
	total->gap_count += window->gap_count;
	total->gap_ns += window->gap_ns;
	explanation_merge(&total->explanation, &window->explanation);
}

static int series_order(const void *left, const void *right)
{
	const struct jitter_key *a =
		&(*(struct jitter_series *const *)left)->key;
	const struct jitter_key *b =
		&(*(struct jitter_series *const *)right)->key;

	if (a->metric != b->metric)
		return a->metric < b->metric ? -1 : 1;
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return strcmp(a->name, b->name);
}

int jitter_window_close(struct jitter_run *run, uint64_t end_ns)
{
	struct jitter_span *window = &run->window;
	int ret;

	if (run->nr_sorted != run->nr_series)
		qsort(run->series, run->nr_series,
		      sizeof(struct jitter_series *), series_order);
	run->nr_sorted = run->nr_series;
	culprits_sort(&window->explanation.culprits);
	window->end_ns = end_ns;
	window->partial = end_ns - window->start_ns < run->config.interval_ns;
	ret = written(run, run->sink->window(run));
	if (ret)
		return ret;

	for (size_t i = 0; !ret && i < run->nr_series; i++) {
		struct jitter_series *series = run->series[i];

		ret = population_merge(&series->total, &series->window);
		jitter_stats_clear(&series->window.stats);
		series->window.budget = (struct jitter_budget){};
	}
	span_merge(&run->total, window);
	culprits_free(&window->explanation.culprits);
	*window = (struct jitter_span){
		.index = run->total.index,
		.start_ns = end_ns,
		.flaws = window->flaws & (1U << JITTER_UNSTABLE_COUNTER),
	};
	return ret;
}

int jitter_run_pool(const struct jitter_run *run, enum jitter_metric metric,
		    bool total, struct jitter_population *pool,
		    const struct jitter_key **max_key)
{
	int ret = 0;

	*max_key = NULL;
	for (size_t i = 0; !ret && i < run->nr_series; i++) {
		const struct jitter_series *series = run->series[i];
		const struct jitter_population *part = total ? &series->total :
							       &series->window;

		if (series->key.metric != metric || !part->stats.count)
			continue;
		if (!*max_key || part->stats.max > pool->stats.max)
			*max_key = &series->key;
		ret = population_merge(pool, part);
	}
	return ret;
}

double jitter_span_active_percent(const struct jitter_span *span)
{
	return 100.0 * (double)span->active_ns /
	       (double)(span->end_ns - span->start_ns);
}

uint64_t jitter_span_pair_gaps(const struct jitter_span *span)
{
	uint64_t sum = 0;

	for (int i = JITTER_FIRST_PAIR_GAP; i <= JITTER_LAST_PAIR_GAP; i++)
		sum += span->counts[i];
	return sum;
}

int64_t jitter_span_unexplained(const struct jitter_span *span)
{
	uint64_t rest = span->gap_ns;

	for (int i = 0; i < JITTER_NR_PARTS; i++)
		rest -= span->explanation.ns[i];
	return (int64_t)rest;
}
