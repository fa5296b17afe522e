// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/param.h>

#include "jitter/probe.h"

#define BUDGET_NS 20000000
/* NTP slews CLOCK_MONOTONIC by up to 0.05%, and chrony by up to 8.3%. */
#define MISMATCH_SHARE 8
#define MISMATCH_SLACK_NS 100000

struct driver {
	struct jitter_run *run;
	struct batch_probe *probe;
	struct jitter_series *series;
	struct counter_anchor before;
	struct counter_anchor after;
	uint64_t covered_ns; /* where the last capture ended */
};

static struct counter_anchor take_anchor(struct driver *d)
{
	return d->probe->anchor ? d->probe->anchor(d->probe) : counter_anchor();
}

/* Places a reading between the batch's two anchors. */
static uint64_t time_of(const struct driver *d, uint64_t ticks)
{
	uint64_t span = d->after.ticks - d->before.ticks;
	uint64_t ns = d->before.ns - d->run->start_ns;

	if (ticks <= d->before.ticks || d->after.ticks <= d->before.ticks)
		return ns;
	return ns +
	       (uint64_t)((double)MIN(ticks - d->before.ticks, span) /
			  (double)span * (double)(d->after.ns - d->before.ns));
}

/* Fails across a suspend or a live migration, when the counter jumps or stops. */
static bool clocks_agree(const struct driver *d)
{
	uint64_t hz = d->probe->hz;
	uint64_t clock = d->after.ns - d->before.ns;
	uint64_t counter = counter_to_ns(d->after.ticks - d->before.ticks, hz);
	uint64_t error =
		counter_to_ns(d->before.error_ticks + d->after.error_ticks, hz);

	return MAX(clock, counter) - MIN(clock, counter) <=
	       clock / MISMATCH_SHARE + error + MISMATCH_SLACK_NS;
}

static int add_one(struct driver *d, uint64_t start, uint64_t end)
{
	struct jitter_sample sample = {};

	if (end < start) {
		jitter_run_count(d->run, JITTER_DISCARDED, 1);
		jitter_run_flaw(d->run, JITTER_COUNTER_BACKWARDS);
		return 0;
	}
	sample.start_ns = time_of(d, start);
	sample.end_ns = time_of(d, end);
	sample.value = counter_to_ns(end - start, d->probe->hz);
	return jitter_run_sample(d->run, d->series, &sample);
}

static int add_tally(struct driver *d, const uint32_t *tally)
{
	int ret = 0;

	for (uint64_t ticks = 0; !ret && ticks < TALLY_TICKS; ticks++)
		if (tally[ticks])
			ret = jitter_run_add(d->run, d->series,
					     counter_to_ns(ticks, d->probe->hz),
					     tally[ticks]);
	return ret;
}

static int add_range(struct driver *d, const struct batch *batch, size_t i,
		     size_t to)
{
	uint32_t tally[TALLY_TICKS] = {};
	int ret = 0;

	for (; !ret && i < to; i++) {
		if (!d->run->config.raw)
			i += tally_short(tally, batch->start + i,
					 batch->end + i, to - i);
		if (i < to)
			ret = add_one(d, batch->start[i], batch->end[i]);
	}
	return ret ?: add_tally(d, tally);
}

/* The first of ticks[low..high) that is at or after @ns. */
static size_t search(const struct driver *d, const uint64_t *ticks, size_t low,
		     size_t high, uint64_t ns)
{
	if (low == high || time_of(d, ticks[high - 1]) < ns)
		return high;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (time_of(d, ticks[middle]) < ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void cover(struct driver *d, uint64_t from_ns, uint64_t to_ns)
{
	struct jitter_span *window = &d->run->window;

	from_ns = MAX(from_ns, window->start_ns);
	if (to_ns > from_ns)
		window->active_ns += to_ns - from_ns;
}

static void note_unobserved(struct driver *d, uint64_t until_ns)
{
	struct jitter_span *window = &d->run->window;

	if (until_ns > d->covered_ns)
		window->max_unobserved_ns = MAX(window->max_unobserved_ns,
						until_ns - d->covered_ns);
}

/*
 * A sample belongs to the window in which it ends. The last window keeps all
 * that began within the duration, so that a stall at the very end is not lost.
 */
static int add_batch(struct driver *d, const struct batch *batch)
{
	uint64_t first_ns = time_of(d, batch->first_ticks);
	uint64_t last_ns = time_of(d, batch->last_ticks);
	struct jitter_run *run = d->run;
	size_t i = 0;

	for (;;) {
		uint64_t due = jitter_window_due(run);
		bool last = jitter_window_is_last(run);
		size_t to = search(d, last ? batch->start : batch->end, i,
				   batch->nr, due);
		int ret = add_range(d, batch, i, to);

		note_unobserved(d, MIN(first_ns, due));
		cover(d, first_ns, MIN(last_ns, due));
		if (ret || last || last_ns < due) {
			d->covered_ns = last_ns;
			return ret;
		}
		ret = jitter_window_close(run, due);
		if (ret)
			return ret;
		i = to;
	}
}

/*
 * A tally has no times, and an explanation covers whole captures, so such a
 * batch is not split: it aims at the window's end, and the window ends with it.
 */
static int add_whole(struct driver *d, const struct batch *batch)
{
	uint64_t first_ns = time_of(d, batch->first_ticks);

	note_unobserved(d, first_ns);
	d->covered_ns = time_of(d, batch->last_ticks);
	cover(d, first_ns, d->covered_ns);
	return add_tally(d, batch->tally) ?: add_range(d, batch, 0, batch->nr);
}

static void discard(struct driver *d, const struct batch *batch,
		    enum jitter_flaw why)
{
	uint64_t count = batch->nr;

	for (size_t i = 0; batch->tally && i < TALLY_TICKS; i++)
		count += batch->tally[i];
	jitter_run_count(d->run, JITTER_DISCARDED, count);
	jitter_run_flaw(d->run, why);
}

static int run_batch(struct driver *d)
{
	struct jitter_run *run = d->run;
	struct batch batch = { .wanted = MIN(d->probe->records,
					     jitter_run_wanted(run)) };
	uint64_t due = jitter_window_due(run), now;
	int ret;

	d->before = take_anchor(d);
	now = d->before.ns - run->start_ns;
	batch.budget_ticks = counter_to_ticks(
		MIN(BUDGET_NS, due - MIN(now, due)), d->probe->hz);
	ret = d->probe->capture(d->probe, &batch);
	d->after = take_anchor(d);
	if (ret)
		return ret;

	if (sched_getcpu() != run->config.cpu)
		discard(d, &batch, JITTER_MIGRATED);
	else if (!clocks_agree(d))
		discard(d, &batch, JITTER_CLOCK_MISMATCH);
	else
		return batch.tally ? add_whole(d, &batch) :
				     add_batch(d, &batch);
	return 0;
}

static int close_window(struct driver *d, uint64_t end_ns)
{
	int ret = d->probe->window_closing ?
			  d->probe->window_closing(d->probe) :
			  0;

	note_unobserved(d, end_ns);
	return ret ?: jitter_window_close(d->run, end_ns);
}

static int open_window(struct driver *d)
{
	return d->probe->window_opened ? d->probe->window_opened(d->probe) : 0;
}

/* Returns 1 when the run is over. */
static int step(struct driver *d)
{
	struct jitter_run *run = d->run;
	int ret = run_batch(d);
	uint64_t now = d->after.ns - run->start_ns,
		 due = jitter_window_due(run);
	uint64_t end = d->probe->window_closing ? now : due;

	if (ret)
		return ret;
	if (now >= due && jitter_window_is_last(run))
		return close_window(d, end) ?: 1;
	run->signal = session_signal();
	if (run->signal || !jitter_run_wanted(run) ||
	    run->total.flaws & (1U << JITTER_MIGRATED))
		return close_window(d, now) ?: 1;
	if (now >= due)
		return close_window(d, end) ?: open_window(d);
	return 0;
}

uint64_t *batch_alloc(size_t readings)
{
	uint64_t *ticks = reallocarray(NULL, readings, sizeof(*ticks));

	/* Zeroes could be optimised into calloc(), which touches nothing. */
	return ticks ? memset(ticks, 1, readings * sizeof(*ticks)) : NULL;
}

int batch_run(struct jitter_run *run, struct batch_probe *probe)
{
	struct driver d = { .run = run, .probe = probe };
	struct jitter_key key;
	int ret;

	jitter_key_init(&key, probe->metric, run->config.cpu);
	ret = jitter_run_series(run, &key, &d.series)	     ?:
		      session_start(run, take_anchor(&d).ns) ?:
							       open_window(&d);
	while (!ret)
		ret = step(&d);
	return MIN(ret, 0);
}
