// SPDX-License-Identifier: GPL-2.0-only
#include "compare/result.h"

static int refuse_unlike(const struct all_runs *all,
			 const struct setup_row *row, struct reason *why)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (row->also[side])
			return reason_set(
				why, -EINVAL,
				"%s: its runs differ in the setting '%s' (%s and %s); keep runs of one kind in a folder",
				all->path[side], row->key,
				row->value[side] ?: SETUP_UNKNOWN,
				row->also[side]);
	return reason_set(
		why, -EINVAL,
		"the setting '%s' is %s in %s and %s in %s; run both with the same settings",
		row->key, row->value[SIDE_BASE] ?: SETUP_UNKNOWN,
		all->path[SIDE_BASE], row->value[SIDE_CURR] ?: SETUP_UNKNOWN,
		all->path[SIDE_CURR]);
}

static int check_settings(const struct all_runs *all, struct reason *why)
{
	struct setup_row rows[TIMELINE_MAX_SETTINGS];
	size_t nr = setup_list(all->subjects, rows);

	for (size_t i = 0; i < nr; i++)
		if (rows[i].must_match && rows[i].differs)
			return refuse_unlike(all, &rows[i], why);
	return 0;
}

static int check_cpu_time(const struct all_runs *all, struct reason *why)
{
	for (int side = 0; side < all->nr_sides; side++) {
		const struct run_set *set = &all->subjects->side[side];

		for (size_t i = 0; i < set->nr_runs; i++)
			if (!set->runs[i]->cpu_ns)
				return reason_set(
					why, -ENODATA,
					"%s: a run has no CPU time to divide by; leave out --per, or record with 'ifstool run'",
					all->path[side]);
	}
	return 0;
}

int result_draw(struct result *result, enum basis basis, struct reason *why)
{
	const struct all_runs *all = &result->all;
	int err = check_settings(all, why);

	if (!err && basis == PER_CPU_SECOND)
		err = check_cpu_time(all, why);
	result->cmp = calloc(all->nr_shown, sizeof(*result->cmp));
	if (!result->cmp)
		return no_memory(why);
	for (size_t i = 0; !err && i < all->nr_shown; i++)
		if (compare_subject(&result->cmp[i], &all->subjects[i], basis))
			err = no_memory(why);
	return err ?: gate_judge(&result->gate, result->cmp, why);
}

void result_free(struct result *result)
{
	gate_free(&result->gate);
	for (size_t i = 0; result->cmp && i < result->all.nr_shown; i++)
		compare_free(&result->cmp[i]);
	free(result->cmp);
	runs_free(&result->all);
}
