// SPDX-License-Identifier: GPL-2.0-only
/*
 * The numbers that assets/page.js draws. Long arrays are packed into strings:
 * "3 z2 ? 5" is 3, two zeros, an unknown and 5.
 */

#include "output/table.h"
#include "report/parts.h"

#define RATE_DIGITS 4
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
	if (!pack->out)
		return;
	if (value == 0) {
		pack->zeros++;
		return;
	}
	pack_zeros(pack);
	if (isnan(value))
		fputs(" ?", pack->out);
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

static json_object *timeline_json(const struct run_set *set)
{
	const struct timeline *tl = set->pooled;
	json_object *timeline = json_object_new_object();
	struct pack ends, runs;
	uint64_t end_ns = 0;

	pack_begin(&ends, EXACT_DIGITS);
	for (size_t i = 0; i < tl->nr_columns; i++)
		pack_add(&ends, (double)tl->columns[i].to_ns / 1e9);
	json_set(timeline, "to", pack_end(&ends));
	pack_begin(&runs, EXACT_DIGITS);
	for (size_t i = 0; i < set->nr_runs; i++) {
		end_ns += set->runs[i]->duration_ns;
		pack_add(&runs, (double)end_ns / 1e9);
	}
	json_set(timeline, "runs", pack_end(&runs));
	json_set(timeline, "start",
		 tl->has_clock ? json_number((double)tl->start_ns / 1e9) :
				 NULL);
	json_set_bool(timeline, "dated", tl->has_date);
	return timeline;
}

static json_object *trend_json(const struct series *s,
			       double (*value)(const struct series *, size_t))
{
	struct pack pack;

	pack_begin(&pack, RATE_DIGITS);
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
	if (row->hi_ns == HIST_OPEN)
		json_set_bool(object, "open", true);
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

static json_object *culprits_json(const struct series *s)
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
		if (layer >= layers.nr_named)
			json_set_text(object, "rest",
				      layer == layers.nr_named ? "rest" :
								 "line");
		pack_begin(&mean, RATE_DIGITS);
		for (size_t i = 0; i < s->timeline->nr_columns; i++)
			pack_add(&mean, layers_mean(&layers, layer, i));
		json_set(object, "mean", pack_end(&mean));
	}
	return list;
}

static json_object *side_json(const struct series *s)
{
	json_object *side;

	if (!trend_exists(s))
		return NULL;
	side = json_object_new_object();
	json_set_number(side, "rate", series_rate(s));
	json_set(side, "mean", trend_json(s, trend_mean));
	json_set(side, "peak",
		 trend_has_peaks(s) ? trend_json(s, trend_peak) : NULL);
	json_set(side, "rows", rows_json(s));
	json_set(side, "tail", tail_json(s));
	json_set(side, "culprits", culprits_json(s));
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
		       const struct series *s)
{
	static const char *const kinds[] = {
		[SERIES_LATENCY] = "latency",
		[SERIES_COUNT] = "count",
		[SERIES_GAUGE] = "gauge",
	};
	const struct series *base = subject_series(subject, SIDE_BASE, s->name);
	const struct series *curr = subject_series(subject, SIDE_CURR, s->name);
	json_object *object, *sides;

	if (!chart_is_drawn(subject, s))
		return;
	object = json_item(list);
	json_set_text(object, "name", s->name);
	json_set_text(object, "kind", kinds[s->kind]);
	json_set_text(object, "about", s->about ?: "");
	json_set_text(object, "unit", s->unit);
	json_set_bool(object, "total", s->is_total);
	json_set_bool(object, "sampling", s->is_sampling);
	json_set(object, "part",
		 part_colour(s) < 0 ? NULL : json_number(part_colour(s)));
	sides = json_list(object, "sides");
	json_append(sides, side_json(base));
	json_append(sides, side_json(curr));
	json_set(object, "difference", difference_json(base, curr));
}

static void add_subject(json_object *subjects, const struct subject *subject)
{
	json_object *object = json_item(subjects);
	json_object *timelines = json_list(object, "timelines");
	json_object *list = json_list(object, "series");
	const struct series *s;

	for (int side = 0; side < NR_SIDES; side++)
		json_append(timelines,
			    subject->side[side].pooled ?
				    timeline_json(&subject->side[side]) :
				    NULL);
	for (size_t at = 0; (s = subject_next_series(subject, &at));)
		add_series(list, subject, s);
}

char *html_data(const struct all_runs *all)
{
	json_object *root = json_object_new_object();
	json_object *sides = json_list(root, "sides");
	json_object *subjects = json_list(root, "subjects");
	const char *text;
	char *copy;

	json_set_number(root, "from", (double)all->from_ns / 1e9);
	for (int side = 0; side < all->nr_sides; side++)
		json_append(sides, json_text(side_name(side)));
	for (size_t i = 0; i < all->nr_detailed; i++)
		add_subject(subjects, &all->subjects[i]);
	text = json_object_to_json_string_ext(
		root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
	copy = text ? strdup(text) : NULL;
	json_object_put(root);
	return copy;
}
