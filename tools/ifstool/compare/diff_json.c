// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "compare/setup.h"
#include "compare/culprits.h"
#include "compare/diff.h"
#include "output/json.h"
#include "compare/headline.h"

static const char *const side_keys[NR_SIDES] = { "base", "curr" };

static json_object *add_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

/* An end that is unbounded is null. */
static json_object *interval_json(struct interval interval)
{
	json_object *ends;

	if (isnan(interval.lo))
		return NULL;
	ends = json_object_new_array();
	json_object_array_add(ends, json_number(interval.lo));
	json_object_array_add(ends, json_number(interval.hi));
	return ends;
}

static const char *unit_of(const struct change *change)
{
	if (change->measure == MEASURE_LEVEL)
		return change->series->unit;
	return change->measure == MEASURE_EVENTS ? "events" : "ns";
}

static void add_metric(json_object *metrics, const struct change *change)
{
	json_object *metric = add_object(metrics);

	json_set(metric, "name", json_text(change->name));
	for (int side = 0; side < NR_SIDES; side++)
		json_set(metric, side_keys[side],
			 json_number(change->side[side].value));
	json_set(metric, "ratio", json_number(change->ratio));
	json_set(metric, "interval",
		 interval_json(change_interval(change, COMPARE_ALPHA)));
	json_set(metric, "unit", json_text(unit_of(change)));
	if (change->unlike_edges)
		json_set(metric, "unlike_edges", json_object_new_boolean(true));
}

static void add_culprits(json_object *culprits, const struct subject *subject,
			 const char *category)
{
	struct culprit_share shares[SHARES_MAX];
	size_t nr = culprit_shares(shares, subject, category);

	for (size_t i = 0; i < nr; i++) {
		json_object *culprit = add_object(culprits);

		json_set(culprit, "category", json_text(category));
		json_set(culprit, "name", json_text(shares[i].name));
		for (int side = 0; side < NR_SIDES; side++)
			json_set(culprit, side_keys[side],
				 json_number(shares[i].rate[side]));
	}
}

static void set_side(json_object *root, const struct all_runs *all, int side)
{
	const struct run_set *set = &all->subjects->side[side];
	json_object *object =
		json_set(root, side_keys[side], json_object_new_object());

	json_set(object, "path", json_text(all->path[side]));
	json_set(object, "subject", json_text(set->pooled->subject));
	json_set(object, "runs", json_number((double)set->nr_runs));
	json_set(object, "duration_s",
		 json_number((double)set->pooled->duration_ns / 1e9));
}

static void set_setup(json_object *root, const struct subject *subject)
{
	json_object *list =
		json_set(root, "setup_differences", json_object_new_array());
	json_object *unknown =
		json_set(root, "setup_unknown", json_object_new_array());
	struct setup_row rows[TIMELINE_MAX_SETTINGS];
	size_t nr = setup_list(subject, rows);

	for (const struct setup_row *row = rows; row < rows + nr; row++) {
		json_object *item;

		if (row->unknown)
			json_set(add_object(unknown), "key",
				 json_text(row->key));
		if (!row->differs)
			continue;
		item = add_object(list);
		json_set(item, "key", json_text(row->key));
		for (int side = 0; side < NR_SIDES; side++)
			json_set(item, side_keys[side],
				 json_text(row->value[side]));
		json_set(item, "varies",
			 json_object_new_boolean(row->also[SIDE_BASE] ||
						 row->also[SIDE_CURR]));
	}
}

static void set_checks(json_object *root, const struct gate *gate)
{
	json_object *list = json_set(root, "checks", json_object_new_array());

	for (size_t i = 0; i < gate->nr_checks; i++) {
		const struct check *check = &gate->checks[i];
		json_object *item = add_object(list);

		json_set(item, "rule", json_text(check->rule->text));
		json_set(item, "name",
			 json_text(check->change ? check->change->name :
						   check->rule->metric));
		json_set(item, "verdict",
			 json_text(gate_result_name(check->verdict)));
		json_set(item, "limit", json_number(check->rule->limit));
		json_set(item, "interval", interval_json(check->interval));
		json_set(item, "runs_needed", json_number(check->runs_needed));
		json_set(item, "reason", json_text(check->doubt));
	}
}

int diff_print_json(const struct result *result, const struct strings *only,
		    FILE *out)
{
	json_object *root = json_object_new_object(), *metrics, *culprits,
		    *notes;
	const struct comparison *cmp = result->cmp;
	const struct all_runs *all = &result->all;
	const struct gate *gate = &result->gate;
	struct headline headline;

	headline_write(&headline, cmp);
	json_set(root, "verdict",
		 json_text(gate->nr_checks ? gate_result_name(gate->verdict) :
					     NULL));
	json_set(root, "headline", json_text(headline.text.s));
	json_set(root, "per", json_text(basis_name(cmp->basis)));
	for (int side = 0; side < NR_SIDES; side++)
		set_side(root, all, side);
	metrics = json_set(root, "metrics", json_object_new_array());
	culprits = json_set(root, "culprits", json_object_new_array());
	for (size_t i = 0; i < cmp->nr_changes; i++) {
		const struct change *change = &cmp->changes[i];

		if (!diff_selects(only, change))
			continue;
		add_metric(metrics, change);
		if (change->measure == MEASURE_TIME)
			add_culprits(culprits, cmp->subject,
				     change->series->name);
	}
	set_checks(root, gate);
	set_setup(root, cmp->subject);
	json_set(root, "partial", json_object_new_boolean(all->partial));
	notes = json_set(root, "notes", json_object_new_array());
	for (size_t i = 0; i < min_u64(all->nr_notes, RUNS_MAX_NOTES); i++)
		json_object_array_add(notes, json_text(all->notes[i]));
	return json_print(root, out);
}
