// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "jitter/probe.h"

struct cpu_probe {
	struct batch_probe base; /* first, for the casts */
	struct jitter_run *run;
	struct explainer *explainer;
	bool relaxed;
	uint64_t *ticks;
	uint32_t tally[TALLY_TICKS];
};

/* Inlined with @relaxed constant, so that the loops below do not test it. */
static __always_inline uint64_t read_counter(bool relaxed)
{
	return relaxed ? counter_relaxed() : counter_ordered();
}

static __always_inline void record_all(uint64_t *ticks, struct batch *batch,
				       bool relaxed)
{
	const uint64_t budget = batch->budget_ticks;
	const size_t wanted = batch->wanted;
	size_t nr = 0;

	ticks[0] = read_counter(relaxed);
	do {
		size_t stop = MIN(nr + BATCH_CHECK_RECORDS, wanted);

		while (nr < stop)
			ticks[++nr] = read_counter(relaxed);
	} while (nr < wanted && ticks[nr] - ticks[0] < budget);

	batch->start = ticks;
	batch->end = ticks + 1;
	batch->nr = nr;
	batch->first_ticks = ticks[0];
	batch->last_ticks = ticks[nr];
}

static int capture_all(struct batch_probe *base, struct batch *batch)
{
	struct cpu_probe *probe = (struct cpu_probe *)base;

	if (probe->relaxed)
		record_all(probe->ticks, batch, true);
	else
		record_all(probe->ticks, batch, false);
	return 0;
}

/*
 * The kernel counts all of the time, so gaps that are set against its figures
 * must cover all of it too. Tallying short samples in the loop leaves next to
 * nothing to do between batches, where a pause would go unobserved.
 */
static __always_inline void record_long(struct cpu_probe *probe,
					struct batch *batch, bool relaxed)
{
	uint64_t *start = probe->ticks,
		 *end = probe->ticks + probe->base.records;
	uint64_t left = jitter_run_wanted(probe->run);
	const uint64_t budget = batch->budget_ticks;
	const size_t wanted = batch->wanted;
	const uint64_t first = read_counter(relaxed);
	uint64_t last = first;
	size_t nr = 0;

	do {
		uint64_t now = read_counter(relaxed);

		if (now - last < TALLY_TICKS) {
			probe->tally[now - last]++;
		} else {
			start[nr] = last;
			end[nr++] = now;
		}
		last = now;
	} while (--left && nr < wanted && last - first < budget);

	batch->start = start;
	batch->end = end;
	batch->nr = nr;
	batch->first_ticks = first;
	batch->last_ticks = last;
}

static int capture_long(struct batch_probe *base, struct batch *batch)
{
	struct cpu_probe *probe = (struct cpu_probe *)base;

	explainer_poll(probe->explainer);
	memset(probe->tally, 0, sizeof(probe->tally));
	batch->tally = probe->tally;
	if (probe->relaxed)
		record_long(probe, batch, true);
	else
		record_long(probe, batch, false);
	return 0;
}

static int window_opened(struct batch_probe *base)
{
	return explainer_begin(((struct cpu_probe *)base)->explainer);
}

static int window_closing(struct batch_probe *base)
{
	return explainer_finish(((struct cpu_probe *)base)->explainer);
}

static int run_explained(struct cpu_probe *probe, const char *source)
{
	int ret = explainer_open(probe->run, source, &probe->explainer);

	probe->base.capture = capture_long;
	probe->base.window_opened = window_opened;
	probe->base.window_closing = window_closing;
	ret = ret ?: batch_run(probe->run, &probe->base);
	explainer_close(probe->explainer);
	return ret;
}

int cpu_probe(struct jitter_run *run, const struct cpu_options *options)
{
	struct cpu_probe probe = {
		.base = { .metric = JITTER_LOOP,
			  .records = options->batch,
			  .capture = capture_all },
		.run = run,
		.relaxed = options->relaxed,
	};

	int ret = counter_open(run, options->allow_unstable, &probe.base.hz);

	if (ret)
		return ret;
	probe.ticks = batch_alloc((run->config.explain ? 2 : 1) *
				  (options->batch + 1));
	if (!probe.ticks)
		return -ENOMEM;

	if (run->config.explain)
		ret = run_explained(&probe, options->source);
	else
		ret = batch_run(run, &probe.base);
	free(probe.ticks);
	return ret;
}
