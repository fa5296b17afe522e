// SPDX-License-Identifier: GPL-2.0-only
/*
 * The numbers that assets/data.js reads. Long arrays are packed into strings:
 * "3 z2 ? 5" is 3, two zeros, an unknown and 5. What is false or empty is left out.
 */

#include "output/table.h"
#include "report/parts.h"

#define RATE_DIGITS 4
#define BRIEF_DIGITS 3 /* for cgroups past the detailed ones */
#define EXACT_DIGITS 12

struct pack {
	FILE *out;
	char *text;
	size_t len, zeros;
	int digits;
};

static void pack_begin(struct pack *pack, int digits)
{
	*pack = (struct pack){ .digits = digits };
	pack->out = open_memstream(&pack->text, &pack->len);
}

static void pack_zeros(struct pack *pack)
{
	if (pack->zeros)
		fprintf(pack->out, pack->zeros > 1 ? " z%zu" : " 0",
			pack->zeros);
	pack->zeros = 0;
}

static void pack_add(struct pack *pack, double value)
{
	int spare = fabs(value) >= 1e4 ?
			    (int)log10(fabs(value)) + 1 - pack->digits :
			    0;

	if (!pack->out)
		return;
	if (value == 0) {
		pack->zeros++;
		return;
	}
	pack_zeros(pack);
	if (isnan(value))
		fputs(" ?", pack->out);
	else if (spare > 0)
		fprintf(pack->out, " %.0fe%d", value / pow(10, spare), spare);
	else if (value >= 1 && value < 1e8 && value == floor(value))
		fprintf(pack->out, " %u", (unsigned int)value);
	else
		fprintf(pack->out, " %.*g", pack->digits, value);
}

static json_object *pack_end(struct pack *pack)
{
	json_object *string = NULL;

	if (!pack->out)
		return NULL;
	pack_zeros(pack);
	if (!fclose(pack->out))
		string = json_object_new_string(pack->text + (pack->len > 0));
	free(pack->text);
	return string;
}

static void set_flag(json_object *object, const char *key, bool is)
{
	if (is)
		json_set_bool(object, key, true);
}

static void set_words(json_object *object, const char *key, const char *text)
{
	if (text)
		json_set_text(object, key, text);
}

static json_object *timeline_json(const struct timeline *tl)
{
	json_object *timeline = json_object_new_object();
	struct pack ends;

	pack_begin(&ends, EXACT_DIGITS);
	for (size_t i = 0; i < tl->nr_columns; i++) {
		double end_s = (double)tl->columns[i].to_ns / 1e9;

		pack_add(&ends, column_seconds(tl, i) < 0.5 ?
					end_s :
					round(end_s * 1e3) / 1e3);
	}
	json_set(timeline, "to", pack_end(&ends));
	json_set(timeline, "start",
		 tl->has_clock ? json_number((double)tl->start_ns / 1e9) :
				 NULL);
	json_set_number(timeline, "origin", (double)tl->origin_ns / 1e9);
	set_flag(timeline, "dated", tl->has_date);
	return timeline;
}

static json_object *trend_json(const struct series *s,
			       double (*value)(const struct series *, size_t),
			       int digits)
{
	struct pack pack;

	pack_begin(&pack, digits);
	for (size_t i = 0; i < s->timeline->nr_columns; i++)
		pack_add(&pack, value(s, i));
	return pack_end(&pack);
}

static void add_row(json_object *rows, const struct heat_row *row,
		    struct pack *cells)
{
	json_object *object = json_item(rows);

	json_set_number(object, "lo", (double)row->lo_ns);
	json_set_number(object, "hi", row_top_ns(row));
	set_flag(object, "open", row->hi_ns == HIST_OPEN);
	json_set(object, "cells", pack_end(cells));
}

static json_object *rows_json(const struct series *s)
{
	json_object *rows = json_object_new_array();

	for (size_t r = 0; r < s->nr_rows; r++) {
		struct pack cells;

		pack_begin(&cells, EXACT_DIGITS);
		for (size_t i = 0; i < s->timeline->nr_columns; i++)
			pack_add(&cells, (double)s->rows[r].cells[i]);
		add_row(rows, &s->rows[r], &cells);
	}
	return rows;
}

/* Length and share in turn. */
static json_object *tail_json(const struct series *s)
{
	struct tail_point points[TIMELINE_MAX_ROWS];
	size_t nr = tail_points(s, points);
	struct pack pack;

	pack_begin(&pack, RATE_DIGITS);
	for (size_t i = 0; i < nr; i++) {
		pack_add(&pack, points[i].ns);
		pack_add(&pack, points[i].share);
	}
	return pack_end(&pack);
}

static json_object *culprits_json(const struct series *s, int digits)
{
	json_object *list = json_object_new_array();
	struct culprit_layers layers;

	if (!s->total || !layers_find(&layers, s))
		return list;
	for (size_t layer = 0; layer < layers_layers(&layers); layer++) {
		json_object *object;
		struct pack mean;

		if (!layers_any(&layers, layer))
			continue;
		object = json_item(list);

		json_set_text(object, "name", layers_name(&layers, layer));
		set_flag(object, "rest", layer >= layers.nr_named);
		pack_begin(&mean, digits);
		for (size_t i = 0; i < s->timeline->nr_columns; i++)
			pack_add(&mean, layers_mean(&layers, layer, i));
		json_set(object, "mean", pack_end(&mean));
	}
	return list;
}

static json_object *side_json(const struct series *s, bool detailed)
{
	int digits = detailed ? RATE_DIGITS : BRIEF_DIGITS;
	json_object *side;

	if (!trend_exists(s))
		return NULL;
	side = json_object_new_object();
	json_set(side, "mean", trend_json(s, trend_mean, digits));
	if (trend_has_peaks(s) && (detailed || s->is_total))
		json_set(side, "peak", trend_json(s, trend_peak, digits));
	if (detailed || s->is_total)
		json_set(side, "culprits", culprits_json(s, digits));
	if (detailed) {
		json_set(side, "rows", rows_json(s));
		json_set(side, "tail", tail_json(s));
	}
	return side;
}

static json_object *difference_json(const struct series *base,
				    const struct series *curr)
{
	json_object *object, *rows;
	struct difference diff;
	struct pack pack;

	if (difference_of(&diff, base, curr) || !diff.nr_rows)
		return NULL;
	object = json_object_new_object();
	json_set_bool(object, "approximate", diff.approximate);
	json_set_number(object, "columns", (double)diff.nr_columns);
	json_set_number(object, "step", diff.column_s);
	rows = json_list(object, "rows");
	for (size_t r = 0; r < diff.nr_rows; r++) {
		pack_begin(&pack, RATE_DIGITS);
		for (size_t i = 0; i < diff.nr_columns; i++)
			pack_add(&pack, diff.cells[r * diff.nr_columns + i]);
		add_row(rows, &diff.rows[r], &pack);
	}
	free(diff.cells);
	return object;
}

static void add_series(json_object *list, const struct subject *subject,
		       const struct series *s, bool detailed)
{
	static const char *const kinds[] = {
		[SERIES_LATENCY] = "latency",
		[SERIES_COUNT] = "count",
		[SERIES_GAUGE] = "gauge",
	};
	const struct series *base = subject_series(subject, SIDE_BASE, s->name);
	const struct series *curr = subject_series(subject, SIDE_CURR, s->name);
	json_object *object, *sides;

	if (!chart_is_drawn(subject, s) ||
	    !(detailed || s->is_total || s->in_total))
		return;
	object = json_item(list);
	json_set_text(object, "name", s->name);
	set_flag(object, "total", s->is_total);
	if (part_colour(s) >= 0)
		json_set_number(object, "part", part_colour(s));
	sides = json_list(object, "sides");
	json_append(sides, side_json(base, detailed));
	if (curr)
		json_append(sides, side_json(curr, detailed));
	if (!detailed)
		return;
	json_set_text(object, "kind", kinds[s->kind]);
	set_words(object, "about", s->about);
	set_words(object, "unit", s->unit);
	set_flag(object, "sampling", s->is_sampling);
	json_set(object, "difference", difference_json(base, curr));
}

static void add_subject(json_object *subjects, const struct subject *subject,
			bool detailed)
{
	json_object *object = json_item(subjects);
	json_object *timelines = json_list(object, "timelines");
	json_object *list = json_list(object, "series");
	const struct series *s;

	json_set_text(object, "name", subject->name);
	json_set_text(object, "title", subject->title);
	if (subject->stands_alone)
		json_set_text(object, "workload",
			      subject->workload ?: subject->title);
	json_set_number(object, "weight", round(subject->weight));
	set_flag(object, "renamed", subject->was_renamed);
	set_flag(object, "grouped", subject->workload);
	set_flag(object, "sum", subject->is_sum);
	set_flag(object, "detailed", detailed);
	for (int side = 0; side < NR_SIDES; side++)
		json_append(timelines,
			    subject->side[side].pooled ?
				    timeline_json(subject->side[side].pooled) :
				    NULL);
	for (size_t at = 0; (s = subject_next_series(subject, &at));)
		add_series(list, subject, s, detailed);
}

static json_object *axis_json(const struct all_runs *all, int side)
{
	json_object *axis = json_object_new_object();
	struct pack ends;

	json_set_number(axis, "from",
			(double)all->extents[side]->from_ns / 1e9);
	pack_begin(&ends, EXACT_DIGITS);
	array_for_each(extent, all->extents[side], all->nr_extents[side])
		pack_add(&ends, (double)extent_end_ns(extent) / 1e9);
	json_set(axis, "runs", pack_end(&ends));
	return axis;
}

char *html_data(const struct all_runs *all)
{
	json_object *root = json_object_new_object();
	json_object *sides = json_list(root, "sides");
	json_object *axes = json_list(root, "axes");
	json_object *subjects = json_list(root, "subjects");
	const char *text;
	char *copy;

	set_flag(root, "chosen", all->chosen);
	for (int side = 0; side < all->nr_sides; side++) {
		json_append(sides, json_text(side_name(side)));
		json_append(axes, axis_json(all, side));
	}
	for (size_t i = 0; i < all->nr_shown; i++)
		add_subject(subjects, &all->subjects[i], i < all->nr_detailed);
	text = json_object_to_json_string_ext(
		root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
	copy = text ? strdup(text) : NULL;
	json_object_put(root);
	return copy;
}
