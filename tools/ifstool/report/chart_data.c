// SPDX-License-Identifier: GPL-2.0-only
#include "compare/words.h"
#include "model/category.h"
#include "report/parts.h"

#define TAIL_STEP 1.1
#define DIFFERENCE_MAX_COLUMNS 160
/* openEuler prints edges to three digits: a sliver this thin is not a real overlap. */
#define SLIVER 0.03

double column_seconds(const struct timeline *tl, size_t column)
{
	return (double)(tl->columns[column].to_ns -
			tl->columns[column].from_ns) /
	       1e9;
}

double trend_mean(const struct series *s, size_t column)
{
	const struct point *point = &s->points[column];
	double events = 0;

	if (point->seconds <= 0)
		return NAN;
	if (!s->is_sampling)
		return point->sum / point->seconds;
	for (size_t r = 0; r < s->nr_rows; r++)
		events += (double)s->rows[r].cells[column];
	return events / point->seconds;
}

double trend_peak(const struct series *s, size_t column)
{
	double mean = trend_mean(s, column);

	return s->points[column].peak > mean ? s->points[column].peak : mean;
}

bool trend_has_peaks(const struct series *s)
{
	return !s->is_sampling &&
	       s->timeline->nr_steps > s->timeline->nr_columns;
}

bool trend_exists(const struct series *s)
{
	for (size_t i = 0; s && i < s->timeline->nr_columns; i++)
		if (s->points[i].seconds > 0)
			return true;
	return false;
}

bool chart_is_drawn(const struct subject *subject, const struct series *s)
{
	return compare_is_shown(subject, s) && (s->is_total || !s->sum_of) &&
	       (trend_exists(subject_series(subject, SIDE_BASE, s->name)) ||
		trend_exists(subject_series(subject, SIDE_CURR, s->name)));
}

double row_bottom_ns(const struct heat_row *row)
{
	if (row->lo_ns)
		return (double)row->lo_ns;
	return row->hi_ns == HIST_OPEN ? 0.5 : fmax((double)row->hi_ns, 1) / 2;
}

double row_top_ns(const struct heat_row *row)
{
	if (row->hi_ns == HIST_OPEN || (double)row->hi_ns <= row_bottom_ns(row))
		return 2 * row_bottom_ns(row);
	return (double)row->hi_ns;
}

size_t tail_points(const struct series *s, struct tail_point *points)
{
	double left = (double)s->events, all = left;
	size_t nr = 0;

	for (size_t i = 0; i < s->hist.len && nr + 2 <= TIMELINE_MAX_ROWS;
	     i++) {
		double lo = (double)s->hist.bucket[i].low_ns,
		       hi = (double)s->hist.bucket[i].high_ns;
		bool last = i + 1 == s->hist.len;

		/* Thin out fine bins, but keep the last. */
		if (lo && (!nr || lo >= TAIL_STEP * points[nr - 1].ns || last))
			points[nr++] = (struct tail_point){ lo, left / all };
		left -= (double)s->hist.bucket[i].count;
		/* The curve is flat across empty bins. */
		if (!last && hi && left > 0 &&
		    (double)s->hist.bucket[i + 1].low_ns > TAIL_STEP * hi)
			points[nr++] = (struct tail_point){ hi, left / all };
	}
	return nr;
}

int part_colour(const struct series *s)
{
	return s->in_total ? categories[category_find(s->name)].colour - 1 : -1;
}

/* The cgroups of "ifstool run" all have one name; the command says more. */
const char *side_title(const struct subject *subject, int side)
{
	const struct run_set *set = &subject->side[side];

	if (!set->nr_runs)
		return subject->title;
	return meta_get(&set->runs[0]->settings, "command") ?:
		       side == subject_last_side(subject) ?
		       subject->title :
	       meta_get(&set->runs[0]->settings, "container") ?:
		       set->pooled->subject;
}

double rank_amount(const struct all_runs *all, const struct subject *subject,
		   int side)
{
	const struct series *s = subject_series(subject, side, subject->total);

	if (all->nr_sides > 1)
		return subject_total_rate(subject, side);
	return s ? (double)s->total : NAN;
}

double rank_scale(const struct all_runs *all)
{
	double most = 1;

	array_for_each(subject, all->subjects, all->nr_shown)
		for (int side = 0; !subject->is_sum && side < all->nr_sides;
		     side++)
			most = fmax(most, rank_amount(all, subject, side));
	return most;
}

struct rank_words rank_words(const struct all_runs *all, size_t at)
{
	static const char *const tones[] = { "better", "", "worse" };
	const struct subject *subject = &all->subjects[at];
	const struct finding *finding = subject_finding(subject);
	double ratio = subject_change(subject).ratio;
	struct rank_words words = { .tone = "" };

	for (int side = 0; side < all->nr_sides; side++)
		words.figure[side] =
			(all->nr_sides > 1 ? text_rate : text_time)(
				rank_amount(all, subject, side));
	if (all->nr_sides > 1 && !subject_is_paired(subject)) {
		words.note = phrase(subject->side[SIDE_CURR].pooled ? "new" :
								      "gone");
	} else if (all->nr_sides > 1) {
		words.note = phrase("%s", isinf(ratio) ? "up from nothing" :
							 text_ratio(ratio).s);
		words.tone = tones[subject_proven(all, subject) + 1];
	} else if (finding && !subject->is_sum) {
		words.note = phrase("%s", finding->label);
		words.tone = tones[1 + finding->is_trouble];
	}
	if (subject->is_sum)
		phrase_join(&words.note, ", ",
			    "mostly the sum of its children");
	return words;
}

/* The rows of both sides, if any two are the same or apart. */
static bool share_rows(struct difference *diff, const struct series *a,
		       const struct series *b)
{
	size_t i = 0, j = 0;

	while (i < a->nr_rows || j < b->nr_rows) {
		bool from_a = j == b->nr_rows ||
			      (i < a->nr_rows &&
			       a->rows[i].lo_ns <= b->rows[j].lo_ns);
		const struct heat_row *next = from_a ? &a->rows[i++] :
						       &b->rows[j++];
		const struct heat_row *last =
			diff->nr_rows ? &diff->rows[diff->nr_rows - 1] : NULL;

		if (last && last->lo_ns == next->lo_ns &&
		    last->hi_ns == next->hi_ns)
			continue;
		if ((last && next->lo_ns < last->hi_ns) ||
		    diff->nr_rows == TIMELINE_MAX_ROWS)
			return false;
		diff->rows[diff->nr_rows++] =
			(struct heat_row){ next->lo_ns, next->hi_ns, NULL };
	}
	return true;
}

static void use_doublings(struct difference *diff)
{
	for (diff->nr_rows = 0; diff->nr_rows < 63; diff->nr_rows++)
		diff->rows[diff->nr_rows] =
			(struct heat_row){ 1ULL << diff->nr_rows,
					   2ULL << diff->nr_rows, NULL };
}

/* The part of @row that lies in @target, on a logarithmic scale. */
static double row_share(const struct heat_row *row,
			const struct heat_row *target)
{
	double bottom = row_bottom_ns(row), top = row_top_ns(row);
	double share = log(fmin(top, row_top_ns(target)) /
			   fmax(bottom, row_bottom_ns(target))) /
		       log(top / bottom);

	if (share < SLIVER)
		return 0;
	return share > 1 - SLIVER ? 1 : share;
}

/* Adds @weight x the rate in @row to @out, each column by the time that it overlaps. */
static void spread_row(const struct difference *diff, double *out,
		       const struct timeline *tl, const struct heat_row *row,
		       double weight)
{
	for (size_t i = 0; i < tl->nr_columns; i++) {
		double from =
			(double)tl->columns[i].from_ns / 1e9 / diff->column_s;
		double to = (double)tl->columns[i].to_ns / 1e9 / diff->column_s;

		if (!row->cells[i] || to <= from ||
		    from >= (double)diff->nr_columns)
			continue;
		for (size_t c = (size_t)from;
		     c < diff->nr_columns && (double)c < to; c++)
			out[c] += weight * (double)row->cells[i] /
				  column_seconds(tl, i) *
				  (fmin(to, (double)c + 1) -
				   fmax(from, (double)c));
	}
}

static void spread_side(struct difference *diff, const struct series *s,
			double sign)
{
	for (size_t r = 0; r < s->nr_rows; r++) {
		for (size_t t = 0; t < diff->nr_rows; t++) {
			double share = row_share(&s->rows[r], &diff->rows[t]);

			if (!share)
				continue;
			diff->approximate |= share < 1;
			spread_row(diff, diff->cells + t * diff->nr_columns,
				   s->timeline, &s->rows[r], sign * share);
		}
	}
}

static size_t columns_before(const struct timeline *tl, uint64_t end_ns)
{
	size_t nr = 1;

	while (nr < tl->nr_columns && tl->columns[nr].from_ns < end_ns)
		nr++;
	return nr;
}

static void choose_columns(struct difference *diff, const struct timeline *a,
			   const struct timeline *b)
{
	uint64_t end_ns = min_u64(a->columns[a->nr_columns - 1].to_ns,
				  b->columns[b->nr_columns - 1].to_ns);

	diff->nr_columns = min_u64(min_u64(columns_before(a, end_ns),
					   columns_before(b, end_ns)),
				   DIFFERENCE_MAX_COLUMNS);
	diff->column_s = (double)end_ns / 1e9 / (double)diff->nr_columns;
}

int difference_of(struct difference *diff, const struct series *base,
		  const struct series *curr)
{
	memset(diff, 0, sizeof(*diff));
	if (!trend_exists(base) || !trend_exists(curr) || !base->has_events ||
	    !curr->has_events || !(base->nr_rows + curr->nr_rows))
		return 0;
	if (!share_rows(diff, base, curr))
		use_doublings(diff);
	choose_columns(diff, base->timeline, curr->timeline);
	diff->cells =
		calloc(diff->nr_rows * diff->nr_columns, sizeof(*diff->cells));
	if (!diff->cells) {
		diff->nr_rows = 0;
		return -ENOMEM;
	}
	spread_side(diff, curr, 1);
	spread_side(diff, base, -1);
	/* Equal rates can leave a rounding error, which must not show as a change. */
	for (size_t i = 0; i < diff->nr_rows * diff->nr_columns; i++)
		if (fabs(diff->cells[i]) * diff->column_s < 1e-3)
			diff->cells[i] = 0;
	return 0;
}
