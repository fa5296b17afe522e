// SPDX-License-Identifier: GPL-2.0-only
#include "compare/timeline.h"
#include "model/category.h"
#include "model/culprit.h"

struct timeline *timeline_new(const char *subject, size_t max_columns)
{
	struct timeline *tl = calloc(1, sizeof(*tl));

	if (!tl)
		return NULL;
	tl->subject = strdup(subject);
	tl->max_columns = max_columns;
	tl->steps_per_column = 1;
	if (max_columns)
		tl->columns = calloc(max_columns, sizeof(*tl->columns));
	if (!tl->subject || (max_columns && !tl->columns)) {
		timeline_free(tl);
		return NULL;
	}
	return tl;
}

static void series_drop_timeline(struct series *s)
{
	for (size_t i = 0; i < s->nr_rows; i++)
		free(s->rows[i].cells);

	free(s->rows);
	free(s->points);
	s->rows = NULL;
	s->points = NULL;
	s->nr_rows = 0;
}

static void series_free(struct series *s)
{
	series_drop_timeline(s);
	hist_free(&s->hist);
	free(s->title);
	free(s->name);
	free(s);
}

void timeline_drop_timeline(struct timeline *tl)
{
	for (size_t i = 0; i < tl->nr_series; i++)
		series_drop_timeline(tl->series[i]);
	free(tl->columns);
	tl->columns = NULL;
	tl->nr_columns = 0;
	tl->max_columns = 0;
}

void timeline_free(struct timeline *tl)
{
	if (!tl)
		return;
	for (size_t i = 0; i < tl->nr_series; i++)
		series_free(tl->series[i]);
	free(tl->series);
	meta_free(&tl->settings);
	free(tl->columns);
	free(tl->subject);
	free(tl);
}

int timeline_set(struct timeline *tl, const char *key, const char *value,
		 bool must_match)
{
	if (tl->settings.len == TIMELINE_MAX_SETTINGS &&
	    !meta_find(&tl->settings, key))
		return -E2BIG;
	return meta_put(&tl->settings, key, value,
			must_match ? META_MUST_MATCH : 0);
}

static void point_merge(struct point *into, const struct point *from)
{
	into->sum += from->sum;
	into->seconds += from->seconds;
	if (from->peak > into->peak)
		into->peak = from->peak;
}

static void series_halve(struct series *s, size_t nr_columns)
{
	for (size_t i = 1; i < nr_columns; i++) {
		struct point moved = s->points[i];

		s->points[i] = (struct point){ 0 };
		point_merge(&s->points[i / 2], &moved);
	}
	for (size_t r = 0; r < s->nr_rows; r++) {
		uint64_t *cells = s->rows[r].cells;

		for (size_t i = 1; i < nr_columns; i++) {
			cells[i / 2] += cells[i];
			cells[i] = 0;
		}
	}
}

void timeline_halve(struct timeline *tl)
{
	if (!tl->nr_columns)
		return;
	for (size_t i = 0; i < tl->nr_series; i++)
		series_halve(tl->series[i], tl->nr_columns);
	for (size_t i = 1; i < tl->nr_columns; i++) {
		if (i % 2)
			tl->columns[i / 2].to_ns = tl->columns[i].to_ns;
		else
			tl->columns[i / 2] = tl->columns[i];
	}
	if (tl->nr_columns % 2 == 0)
		tl->steps_in_column += tl->steps_per_column;
	tl->nr_columns = (tl->nr_columns + 1) / 2;
	tl->steps_per_column *= 2;
}

static void open_column(struct timeline *tl, uint64_t from_ns, uint64_t to_ns)
{
	bool full = tl->steps_in_column == tl->steps_per_column;

	/* Where stamps repeat, a step has no length and joins its neighbour. */
	if (tl->nr_columns &&
	    (from_ns == to_ns || !tl->columns[tl->nr_columns - 1].to_ns)) {
		tl->columns[tl->nr_columns - 1].to_ns = to_ns;
		return;
	}
	if (!tl->nr_columns || full) {
		if (tl->nr_columns == tl->max_columns)
			timeline_halve(tl);
		tl->columns[tl->nr_columns++].from_ns = from_ns;
		tl->steps_in_column = 0;
	}
	tl->columns[tl->nr_columns - 1].to_ns = to_ns;
	tl->steps_in_column++;
}

void timeline_step(struct timeline *tl, uint64_t from_ns, uint64_t to_ns)
{
	tl->duration_ns += to_ns - from_ns;
	tl->step_s = (double)(to_ns - from_ns) / 1e9;
	tl->nr_steps++;
	if (tl->max_columns)
		open_column(tl, from_ns, to_ns);
}

void timeline_skip(struct timeline *tl, uint64_t gap_ns, uint64_t step_ns)
{
	uint64_t steps = min_u64(gap_ns / max_u64(step_ns, 1),
				 3 * tl->steps_per_column + tl->nr_steps / 8);

	tl->unrecorded_ns += gap_ns;
	for (steps = tl->max_columns ? max_u64(steps, 1) : 1; steps; steps--) {
		uint64_t ns = gap_ns / steps;

		timeline_step(tl, tl->duration_ns, tl->duration_ns + ns);
		gap_ns -= ns;
	}
}

static struct series *series_new(struct timeline *tl, const char *name)
{
	struct series *s = calloc(1, sizeof(*s));

	if (!s)
		return NULL;
	s->timeline = tl;
	s->name = strdup(name);
	if (tl->max_columns)
		s->points = calloc(tl->max_columns, sizeof(*s->points));
	if (!s->name || (tl->max_columns && !s->points)) {
		series_free(s);
		return NULL;
	}
	return s;
}

/*
 * Readers ask in the same order every step, so the search resumes where it
 * ended.
 */
static struct series *lookup(struct timeline *tl, const struct series *parent,
			     const char *name)
{
	size_t at = tl->next_series;

	for (size_t i = 0; i < tl->nr_series; i++, at++) {
		if (at >= tl->nr_series)
			at = 0;
		if (tl->series[at]->parent == parent &&
		    !strcmp(tl->series[at]->name, name)) {
			tl->next_series = at + 1;
			return tl->series[at];
		}
	}
	return NULL;
}

static struct series *find_or_add(struct timeline *tl,
				  const struct series *parent, const char *name,
				  enum series_kind kind)
{
	struct series *s = lookup(tl, parent, name);

	if (s)
		return s;
	if (tl->nr_series == TIMELINE_MAX_SERIES) {
		errno = E2BIG;
		return NULL;
	}
	if (array_reserve(tl->series, tl->series_cap, tl->nr_series + 1))
		return NULL;
	s = series_new(tl, name);
	if (!s)
		return NULL;
	s->kind = kind;
	s->parent = parent;
	tl->series[tl->nr_series++] = s;
	return s;
}

struct series *timeline_series(struct timeline *tl, const char *name,
			       enum series_kind kind)
{
	return find_or_add(tl, NULL, name, kind);
}

const struct series *timeline_find(const struct timeline *tl, const char *name)
{
	for (size_t i = 0; i < tl->nr_series; i++)
		if (!tl->series[i]->parent &&
		    !strcmp(tl->series[i]->name, name))
			return tl->series[i];
	return NULL;
}

bool timeline_takes_detail(const struct timeline *tl, const char *name)
{
	return tl->nr_series < TIMELINE_MAX_SERIES - 1024 ||
	       timeline_find(tl, name);
}

/* Adds the series at @at to @into, and frees it. */
static void merge_series(struct series *into, size_t at)
{
	struct timeline *tl = into->timeline;
	struct series *from = tl->series[at];

	into->total += from->total;
	point_merge(&into->whole, &from->whole);
	for (size_t i = 0; into->points && i < tl->nr_columns; i++)
		point_merge(&into->points[i], &from->points[i]);
	series_free(from);
	tl->nr_series--;
	memmove(&tl->series[at], &tl->series[at + 1],
		(tl->nr_series - at) * sizeof(struct series *));
}

/*
 * Gives cgroups' time to ancestors: all that a roll-up would, or that of the
 * small.
 */
static int regroup_culprits(const struct series *parent, bool roll_up)
{
	struct timeline *tl = parent->timeline;
	struct culprits table = {};
	int err = 0;

	array_for_each(s, tl->series, tl->nr_series)
		if (!err && (*s)->parent == parent && *(*s)->name == '/')
			err = culprits_append(
				&table,
				&(struct culprit){ .ns = (*s)->total,
						   .name = (*s)->name });
	if (roll_up)
		culprits_roll_up(&table, tl->subject);
	else
		culprits_condense(&table, tl->subject,
				  TIMELINE_MAX_CULPRITS / 4);
	for (size_t i = tl->nr_series; !err && table.len && i--;) {
		struct culprit old = { .name = tl->series[i]->name };
		const struct culprit *above =
			tl->series[i]->parent == parent ?
				culprits_stand_in(&table, &old) :
				NULL;
		struct series *into;

		if (!above || !strcmp(above->name, old.name))
			continue;
		into = find_or_add(tl, parent, above->name, SERIES_CULPRIT);
		if (into)
			merge_series(into, i);
		else
			err = -errno;
	}
	culprits_free(&table);
	return err;
}

int timeline_roll_up(struct timeline *tl)
{
	static const char *const sums[] = { TIMELINE_STOLEN, TIMELINE_LOST };
	int err = 0;

	for (int i = 0; !err && i < nr_categories + 2; i++) {
		const struct series *s = timeline_find(
			tl, i < 2 ? sums[i] : category_name(i - 2));

		err = s ? regroup_culprits(s, true) : 0;
	}
	return err;
}

/*
 * The place of the smallest named culprit, or -1 while there is room for more.
 */
static long surplus_culprit(const struct series *parent)
{
	const struct timeline *tl = parent->timeline;
	size_t nr = 0, at = 0;

	for (size_t i = 0; i < tl->nr_series; i++) {
		const struct series *s = tl->series[i];

		if (s->parent == parent &&
		    strcmp(s->name, TIMELINE_OTHER) != 0 &&
		    (!nr++ || s->total < tl->series[at]->total))
			at = i;
	}
	return nr < TIMELINE_MAX_CULPRITS ? -1 : (long)at;
}

/*
 * Makes room for one more: by merging small cgroups, or else through "other".
 */
static int evict_culprit(struct series *parent)
{
	struct series *other;
	long at;

	if (surplus_culprit(parent) >= 0 && regroup_culprits(parent, false))
		return -1;
	at = surplus_culprit(parent);
	if (at < 0)
		return 0;
	other = find_or_add(parent->timeline, parent, TIMELINE_OTHER,
			    SERIES_CULPRIT);
	if (other)
		merge_series(other, at);
	return other ? 0 : -1;
}

struct series *timeline_culprit(struct series *parent, const char *name)
{
	struct series *s = lookup(parent->timeline, parent, name);

	if (s)
		return s;
	if (strcmp(name, TIMELINE_OTHER) != 0 && evict_culprit(parent))
		return NULL;
	return find_or_add(parent->timeline, parent, name, SERIES_CULPRIT);
}

static void add_point(struct series *s, double sum)
{
	const struct timeline *tl = s->timeline;
	struct point step = { .sum = sum, .seconds = tl->step_s };

	if (step.seconds > 0)
		step.peak = sum / step.seconds;
	point_merge(&s->whole, &step);
	if (tl->nr_columns)
		point_merge(&s->points[tl->nr_columns - 1], &step);
}

void series_add_time(struct series *s, uint64_t ns)
{
	s->total += ns;
	add_point(s, (double)ns);
}

void series_add_count(struct series *s, uint64_t count)
{
	s->events += count;
	s->total += count;
	add_point(s, (double)count);
}

void series_add_level(struct series *s, double level)
{
	add_point(s, level * s->timeline->step_s);
}

static bool is_before(const struct heat_row *row, uint64_t lo_ns,
		      uint64_t hi_ns)
{
	return row->lo_ns < lo_ns ||
	       (row->lo_ns == lo_ns && row->hi_ns < hi_ns);
}

/* Widen a fine bin to the quarter doubling that holds its middle. */
static void row_edges(uint64_t *lo_ns, uint64_t *hi_ns)
{
	uint64_t width = *hi_ns - *lo_ns, middle = *lo_ns + width / 2, quarter;

	if (middle < 4 || middle >> 63 || width >= *lo_ns / 8)
		return;
	quarter = 1ULL << (61 - __builtin_clzll(middle));
	*lo_ns = middle / quarter * quarter;
	*hi_ns = *lo_ns + quarter;
}

/*
 * The cells of the row with these edges, added if need be. NULL with errno set.
 */
static uint64_t *row_cells(struct series *s, uint64_t lo_ns, uint64_t hi_ns)
{
	struct heat_row *rows = s->rows;
	uint64_t *cells;
	size_t at = s->last_row;

	/* Buckets come in rising order. */
	if (at >= s->nr_rows || !is_before(&rows[at], lo_ns, hi_ns))
		at = 0;
	while (at < s->nr_rows && is_before(&rows[at], lo_ns, hi_ns))
		at++;
	s->last_row = at - !!at;
	if (at < s->nr_rows && rows[at].lo_ns == lo_ns &&
	    rows[at].hi_ns == hi_ns)
		return rows[at].cells;
	if (s->nr_rows == TIMELINE_MAX_ROWS) {
		errno = E2BIG;
		return NULL;
	}
	rows = reallocarray(rows, s->nr_rows + 1, sizeof(*rows));
	if (!rows)
		return NULL;
	s->rows = rows;
	cells = calloc(s->timeline->max_columns, sizeof(*cells));
	if (!cells)
		return NULL;
	memmove(&rows[at + 1], &rows[at], (s->nr_rows++ - at) * sizeof(*rows));
	rows[at] = (struct heat_row){ lo_ns, hi_ns, cells };
	return cells;
}

int series_add_events(struct series *s, uint64_t lo_ns, uint64_t hi_ns,
		      uint64_t count)
{
	size_t nr_columns = s->timeline->nr_columns;
	uint64_t *cells;

	s->has_events = true;
	if (hist_add(&s->hist, lo_ns, hi_ns, count))
		return -ENOMEM;
	s->events += count;
	if (s->hist.len > TIMELINE_MAX_BINS)
		return -E2BIG;
	if (!count || !nr_columns)
		return 0;
	row_edges(&lo_ns, &hi_ns);
	cells = row_cells(s, lo_ns, hi_ns);
	if (!cells)
		return -errno;
	cells[nr_columns - 1] += count;
	return 0;
}

struct event_length series_quantile(const struct series *s,
				    unsigned int permille)
{
	struct quantile q = hist_quantile(&s->hist, permille / 1000.0);
	double lo = (double)q.low_ns,
	       hi = (double)min_u64(q.high_ns, s->max_ns ?: HIST_OPEN);

	if (!q.known)
		return (struct event_length){ NAN, NAN, NAN };
	if (permille == 1000 && s->max_ns)
		return (struct event_length){ (double)s->max_ns,
					      (double)s->max_ns,
					      (double)s->max_ns };
	if (q.high_ns == HIST_OPEN && !s->max_ns)
		return (struct event_length){ lo, INFINITY, lo };
	return (struct event_length){ lo, hi, lo + (hi - lo) * q.place };
}

double series_rate(const struct series *s)
{
	return s && s->whole.seconds > 0 ? s->whole.sum / s->whole.seconds :
					   NAN;
}

static int pool_events(struct series *into, const struct series *s)
{
	into->events += s->events;
	if (hist_merge(&into->hist, &s->hist))
		return -ENOMEM;
	return into->hist.len > TIMELINE_MAX_BINS ? -E2BIG : 0;
}

static int pool_parts(struct series *sum)
{
	const struct timeline *tl = sum->timeline;
	int err = 0;

	/* The events of only some parts would pass for those of the whole. */
	array_for_each(s, tl->series, tl->nr_series)
		if ((*s)->part_of & sum->sum_of && !(*s)->has_events)
			return 0;
	sum->has_events = true;
	array_for_each(s, tl->series, tl->nr_series)
		if (!err && (*s)->part_of & sum->sum_of)
			err = pool_events(sum, *s);
	return err;
}

int timeline_pool_sums(struct timeline *tl)
{
	int err = 0;

	array_for_each(s, tl->series, tl->nr_series)
		if (!err && (*s)->sum_of)
			err = pool_parts(*s);
	return err;
}

static struct series *twin_of(struct timeline *tl, const struct series *s)
{
	struct series *parent;

	if (!s->parent)
		return timeline_series(tl, s->name, s->kind);
	parent = timeline_series(tl, s->parent->name, s->parent->kind);
	return parent ? timeline_culprit(parent, s->name) : NULL;
}

static int append_totals(struct series *into, const struct series *s)
{
	into->unit = s->unit;
	into->about = s->about;
	into->has_events |= s->has_events;
	into->at_least |= s->at_least;
	into->part_of = s->part_of;
	into->sum_of = s->sum_of;
	into->is_detail = s->is_detail;
	into->is_sampling = s->is_sampling;
	if (s->max_ns > into->max_ns)
		into->max_ns = s->max_ns;
	into->total += s->total;
	into->own_doing_ns += s->own_doing_ns;
	point_merge(&into->whole, &s->whole);
	if (s->title && !into->title) {
		into->title = strdup(s->title);
		if (!into->title)
			return -ENOMEM;
	}
	return pool_events(into, s);
}

/* Column i of @s goes to column @map[i] of @into. */
static int append_timeline(struct series *into, const struct series *s,
			   const size_t *map)
{
	size_t nr_columns = s->timeline->nr_columns;

	for (size_t i = 0; i < nr_columns; i++)
		point_merge(&into->points[map[i]], &s->points[i]);
	for (size_t r = 0; r < s->nr_rows; r++) {
		uint64_t *cells =
			row_cells(into, s->rows[r].lo_ns, s->rows[r].hi_ns);

		if (!cells)
			return -errno;
		for (size_t i = 0; i < nr_columns; i++)
			cells[map[i]] += s->rows[r].cells[i];
	}
	return 0;
}

/* Extend the timeline by the columns of @run, and say where each one landed. */
static void append_columns(struct timeline *tl, const struct timeline *run,
			   size_t *map)
{
	uint64_t offset_ns =
		tl->nr_columns ? tl->columns[tl->nr_columns - 1].to_ns : 0;

	for (size_t i = 0; i < run->nr_columns; i++) {
		uint64_t width = tl->steps_per_column;

		open_column(tl, offset_ns + run->columns[i].from_ns,
			    offset_ns + run->columns[i].to_ns);
		for (size_t j = 0; width != tl->steps_per_column && j < i; j++)
			map[j] /= 2;
		map[i] = tl->nr_columns - 1;
	}
}

int timeline_append(struct timeline *tl, const struct timeline *run)
{
	size_t *map = calloc(run->nr_columns + 1, sizeof(*map));
	int err = 0;

	if (!map)
		return -ENOMEM;
	/* Runs laid end to end have no wall clock. */
	tl->has_clock = !tl->nr_steps && run->has_clock;
	tl->has_date = run->has_date;
	tl->start_ns = run->start_ns;
	tl->origin_ns = tl->nr_steps ? tl->origin_ns : run->origin_ns;
	tl->duration_ns += run->duration_ns;
	tl->unrecorded_ns += run->unrecorded_ns;
	tl->nr_steps += run->nr_steps;
	tl->cpu_ns += run->cpu_ns;
	tl->resets += run->resets;
	if (tl->max_columns)
		append_columns(tl, run, map);
	for (size_t i = 0; !err && i < run->nr_series; i++) {
		struct series *into;

		if (run->series[i]->is_detail &&
		    !timeline_takes_detail(tl, run->series[i]->name))
			continue;
		into = twin_of(tl, run->series[i]);
		err = into ? append_totals(into, run->series[i]) : -errno;
		if (into && !err && tl->max_columns)
			err = append_timeline(into, run->series[i], map);
	}
	free(map);
	return err;
}
