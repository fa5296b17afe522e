// SPDX-License-Identifier: GPL-2.0-only
#include "compare/result.h"

#include "model/metric.h"

static const struct {
	const char *name;
	unsigned int permille; /* 0 if it does not come from the bins */
} measures[NR_MEASURES] = {
	[MEASURE_TIME] = { "time", 0 },	   [MEASURE_EVENTS] = { "events", 0 },
	[MEASURE_P50] = { "p50", 500 },	   [MEASURE_P99] = { "p99", 990 },
	[MEASURE_P999] = { "p99.9", 999 }, [MEASURE_MAX] = { "max", 1000 },
	[MEASURE_LEVEL] = { "mean", 0 },
};

const char *measure_name(enum measure measure)
{
	return measures[measure].name;
}

const char *basis_name(enum basis basis)
{
	static const char *const names[NR_BASES] = { "second", "CPU second",
						     "run" };

	return names[basis];
}

static bool has_measure(const struct series *s, enum measure measure)
{
	if (!s)
		return false;
	if (s->kind == SERIES_GAUGE)
		return measure == MEASURE_LEVEL;
	if (s->kind == SERIES_COUNT)
		return measure == MEASURE_EVENTS;
	if (measure == MEASURE_TIME)
		return !s->is_sampling;
	return measure != MEASURE_LEVEL && s->has_events;
}

/* NaN if @s, which may be NULL, does not have it. */
static double run_value(const struct series *s, enum basis per,
			enum measure what)
{
	double amount, divisor = 1;

	if (!has_measure(s, what))
		return NAN;
	amount = (double)(what == MEASURE_TIME ? s->total : s->events);
	if (measures[what].permille)
		return series_quantile(s, measures[what].permille).guess_ns;
	if (what == MEASURE_LEVEL)
		return series_rate(s);
	if (per == PER_SECOND)
		divisor = s->whole.seconds;
	else if (per == PER_CPU_SECOND)
		divisor = (double)s->timeline->cpu_ns / 1e9;
	return divisor > 0 ? amount / divisor : NAN;
}

static struct figure figure_over_runs(const struct run_set *set,
				      const char *name, enum measure measure,
				      enum basis basis)
{
	struct figure figure = { .value = NAN,
				 .nr_runs = set->nr_runs,
				 .measured = set->nr_runs > 0 };

	for (size_t i = 0; i < set->nr_runs; i++) {
		const struct series *s = timeline_find(set->runs[i], name);
		double value = run_value(s, basis, measure);

		if (!isnan(value))
			moments_add(&figure.runs, value);
		/* A run without events has no percentile, but it was measured. */
		else if (!has_measure(s, measure) ||
			 !measures[measure].permille)
			figure.measured = false;
	}
	if (figure.runs.n)
		figure.value = figure.runs.mean;
	return figure;
}

static struct event_length
pool_figure(struct figure *figure, const struct series *s, enum measure measure)
{
	struct event_length q = { NAN, NAN, NAN };

	if (has_measure(s, measure))
		q = series_quantile(s, measures[measure].permille);
	figure->value = isinf(q.hi_ns) ? q.lo_ns : q.hi_ns;
	if (q.lo_ns < q.hi_ns)
		figure->bound = isinf(q.hi_ns) ? BOUND_AT_LEAST : BOUND_AT_MOST;
	return q;
}

static double ratio_of(double base, double curr)
{
	return base == curr ? 1 : curr / base;
}

/* A sum pools parts whose edges may differ from each other, on both sides alike. */
static bool same_edges(const struct series *base, const struct series *curr)
{
	if (!base->sum_of)
		return hist_same_edges(&base->hist, &curr->hist);
	for (size_t i = 0; i < base->timeline->nr_series; i++) {
		const struct series *part = base->timeline->series[i];
		const struct series *twin =
			part->part_of & base->sum_of ?
				timeline_find(curr->timeline, part->name) :
				NULL;

		if (twin && !hist_same_edges(&part->hist, &twin->hist))
			return false;
	}
	return true;
}

/*
 * Percentiles are shown as bin edges, which jump, and tested as interpolated
 * values, which guess. An interval covers both, so neither decides alone. Edges
 * that differ between the sides cannot be compared, so it then covers every
 * ratio that the two bins allow.
 */
static void pool_change(struct change *change, const struct series *base,
			const struct series *curr)
{
	struct event_length b =
		pool_figure(&change->side[SIDE_BASE], base, change->measure);
	struct event_length c =
		pool_figure(&change->side[SIDE_CURR], curr, change->measure);

	if (isnan(b.lo_ns) || isnan(c.lo_ns))
		return;
	change->unlike_edges = !same_edges(base, curr);
	if (change->unlike_edges || isinf(b.hi_ns) || isinf(c.hi_ns))
		change->floor = (struct interval){ c.lo_ns / b.hi_ns,
						   c.hi_ns / b.lo_ns };
}

/* Does every run on both sides have @part? */
static bool always_measured(const struct subject *subject, const char *part)
{
	for (int side = 0; side < NR_SIDES; side++)
		for (size_t i = 0; i < subject->side[side].nr_runs; i++)
			if (!timeline_find(subject->side[side].runs[i], part))
				return false;
	return true;
}

static bool same_parts(const struct subject *subject, const struct series *sum)
{
	const struct series *s;

	for (size_t at = 0; (s = subject_next_series(subject, &at));)
		if (s->part_of & sum->sum_of &&
		    !always_measured(subject, s->name))
			return false;
	return true;
}

/* A gauge's unit also says whether it is the host's, or an estimate. */
static bool same_unit(const struct subject *subject, const struct series *s)
{
	const struct series *curr = subject_series(subject, SIDE_CURR, s->name);

	return !s->unit || !curr || !curr->unit || !strcmp(s->unit, curr->unit);
}

static void fill_change(struct change *change, const struct comparison *cmp)
{
	const struct subject *subject = cmp->subject;
	const char *name = change->series->name;

	for (int side = 0; side < NR_SIDES; side++)
		change->side[side] = figure_over_runs(&subject->side[side],
						      name, change->measure,
						      cmp->basis);
	change->floor = (struct interval){ NAN, NAN };
	if (measures[change->measure].permille)
		pool_change(change, subject_series(subject, SIDE_BASE, name),
			    subject_series(subject, SIDE_CURR, name));
	change->ratio = ratio_of(change->side[SIDE_BASE].value,
				 change->side[SIDE_CURR].value);
	if (isnan(change->floor.lo))
		change->floor =
			(struct interval){ change->ratio, change->ratio };
	change->unlike_parts = change->series->sum_of ?
				       !same_parts(subject, change->series) :
				       !same_unit(subject, change->series);
	if (change->unlike_parts)
		change->ratio = NAN;
}

static int add_change(struct comparison *cmp, const struct series *s,
		      enum measure measure, bool shown)
{
	struct change *change;
	int len;

	if (array_reserve(cmp->changes, cmp->change_cap, cmp->nr_changes + 1))
		return -ENOMEM;
	change = &cmp->changes[cmp->nr_changes];
	*change = (struct change){ .series = s, .measure = measure };
	if (s->kind != SERIES_LATENCY)
		len = asprintf(&change->name, "%s", s->name);
	else
		len = asprintf(&change->name, "%s.%s", s->name,
			       measure_name(measure));
	if (len < 0)
		return -ENOMEM;
	/* A probe's loop is nearly all ordinary reads, so its tail lies further out. */
	change->minor = !shown || (measure == MEASURE_P999 && !s->is_sampling);
	fill_change(change, cmp);
	cmp->nr_changes++;
	return 0;
}

static int add_changes(struct comparison *cmp, const struct series *s)
{
	const struct series *curr =
		subject_series(cmp->subject, SIDE_CURR, s->name);
	bool shown = compare_is_shown(cmp->subject, s);
	int err = 0;

	for (enum measure measure = 0; !err && measure < NR_MEASURES; measure++)
		if (has_measure(s, measure) || has_measure(curr, measure))
			err = add_change(cmp, s, measure, shown);
	return err;
}

int compare_subject(struct comparison *cmp, const struct subject *subject,
		    enum basis basis)
{
	const struct series *s;
	int err = 0;

	*cmp = (struct comparison){ .subject = subject, .basis = basis };
	/* Time first, whatever the order in the input. */
	for (int pass = 0; pass < 2; pass++)
		for (size_t at = 0;
		     !err && (s = subject_next_series(subject, &at));)
			if ((s->kind == SERIES_LATENCY) == (pass == 0))
				err = add_changes(cmp, s);
	if (err)
		compare_free(cmp);
	return err;
}

void compare_free(struct comparison *cmp)
{
	for (size_t i = 0; i < cmp->nr_changes; i++)
		free(cmp->changes[i].name);
	free(cmp->changes);
	*cmp = (struct comparison){ 0 };
}

const struct change *compare_find(const struct comparison *cmp,
				  const char *series, enum measure measure)
{
	for (size_t i = 0; i < cmp->nr_changes; i++)
		if (cmp->changes[i].measure == measure &&
		    !strcmp(cmp->changes[i].series->name, series))
			return &cmp->changes[i];
	return NULL;
}

double compare_run_value(const struct comparison *cmp,
			 const struct change *change, int side, size_t run)
{
	const struct series *s = timeline_find(
		cmp->subject->side[side].runs[run], change->series->name);

	return run_value(s, cmp->basis, change->measure);
}

struct interval change_interval(const struct change *change, double alpha)
{
	const struct moments *base = &change->side[SIDE_BASE].runs;
	const struct moments *curr = &change->side[SIDE_CURR].runs;
	struct interval over_runs;

	if (isnan(change->ratio) || base->n < COMPARE_MIN_RUNS ||
	    curr->n < COMPARE_MIN_RUNS)
		return (struct interval){ NAN, NAN };
	over_runs = stats_ratio_interval(base, curr, alpha);
	return (struct interval){ fmin(over_runs.lo, change->floor.lo),
				  fmax(over_runs.hi, change->floor.hi) };
}

bool change_is_pace(const struct change *change)
{
	return change->series->is_sampling && change->measure == MEASURE_EVENTS;
}

int change_direction(const struct change *change)
{
	struct interval interval = change_interval(change, COMPARE_ALPHA);

	return (interval.lo > 1) - (interval.hi < 1);
}

int change_proven(const struct comparison *cmp, const struct change *change)
{
	return subject_flaw(cmp->subject) ? 0 : change_direction(change);
}

struct change subject_change(const struct subject *subject)
{
	struct change change = {
		.series = subject_series(subject, subject_last_side(subject),
					 subject->total),
		.side = { { NAN }, { NAN } },
		.ratio = NAN,
	};

	if (change.series)
		fill_change(&change, &(struct comparison){ subject });
	return change;
}

int subject_proven(const struct all_runs *all, const struct subject *subject)
{
	struct change change = subject_change(subject);
	struct interval interval = change_interval(
		&change, COMPARE_ALPHA / (double)all->nr_subjects);

	return subject_flaw(subject) ? 0 :
				       (interval.lo > 1) - (interval.hi < 1);
}

/* Are both CPUs, as "interrupts.cpu3", or both sources, of the same count? */
static bool same_family(const char *a, const char *b)
{
	size_t len = strcspn(a, ".");

	return !strncmp(a, b, len + 1) &&
	       !text_after(a + len, "." IRQ_EXTRA_CPU) ==
		       !text_after(b + len, "." IRQ_EXTRA_CPU);
}

/* Ties go by name, so that a thousand equal CPUs are not all shown. */
static size_t busier_details(const struct series *s)
{
	const struct timeline *tl = s->timeline;
	size_t nr = 0;

	for (size_t i = 0; i < tl->nr_series && nr < COMPARE_MAX_DETAILS; i++) {
		const struct series *rival = tl->series[i];

		if (rival->is_detail && rival->total >= s->total &&
		    same_family(s->name, rival->name))
			nr += rival->total > s->total ||
			      strcmp(rival->name, s->name) < 0;
	}
	return nr;
}

bool compare_is_shown(const struct subject *subject, const struct series *s)
{
	if (!s->is_detail)
		return s->is_total || !(s->sum_of & CATEGORY_STALL);
	for (int side = 0; side < NR_SIDES; side++) {
		const struct series *own =
			subject_series(subject, side, s->name);

		if (own && own->total &&
		    busier_details(own) < COMPARE_MAX_DETAILS)
			return true;
	}
	return false;
}
