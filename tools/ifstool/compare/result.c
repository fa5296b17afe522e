// SPDX-License-Identifier: GPL-2.0-only
#include "compare/result.h"

#include "compare/setup.h"

static int refuse_unlike(const struct study *study, const struct setup_row *row,
			 struct reason *why)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (row->also[side])
			return reason_set(
				why, -EINVAL,
				"%s: its runs differ in the setting '%s' (%s and %s); keep runs of one kind in a folder",
				study->path[side], row->key,
				row->value[side] ?: SETUP_UNKNOWN,
				row->also[side]);
	return reason_set(
		why, -EINVAL,
		"the setting '%s' is %s in %s and %s in %s; run both with the same settings",
		row->key, row->value[SIDE_BASE] ?: SETUP_UNKNOWN,
		study->path[SIDE_BASE], row->value[SIDE_CURR] ?: SETUP_UNKNOWN,
		study->path[SIDE_CURR]);
}

static int check_settings(const struct study *study, struct reason *why)
{
	struct setup_row rows[RECORDING_MAX_SETTINGS];
	size_t nr = setup_list(study->subjects, rows);

	for (size_t i = 0; i < nr; i++)
		if (rows[i].must_match && rows[i].differs)
			return refuse_unlike(study, &rows[i], why);
	return 0;
}

static int check_cpu_time(const struct study *study, struct reason *why)
{
	for (int side = 0; side < study->nr_sides; side++) {
		const struct run_set *set = &study->subjects->side[side];

		for (size_t i = 0; i < set->nr_runs; i++)
			if (!set->runs[i]->cpu_ns)
				return reason_set(
					why, -ENODATA,
					"%s: a run has no CPU time to divide by; leave out --per, or record with 'ifstool run'",
					study->path[side]);
	}
	return 0;
}

int findings_draw(struct findings *findings, enum basis basis,
		  struct reason *why)
{
	const struct study *study = &findings->study;
	int err = check_settings(study, why);

	if (!err && basis == PER_CPU_SECOND)
		err = check_cpu_time(study, why);
	for (size_t i = 0; !err && i < study->nr_detailed; i++)
		if (compare_subject(&findings->cmp[i], &study->subjects[i],
				    basis))
			err = reason_set(why, -ENOMEM, "out of memory");
	return err ?: gate_judge(&findings->gate, findings->cmp, why);
}

void findings_free(struct findings *findings)
{
	gate_free(&findings->gate);
	for (size_t i = 0; i < STUDY_MAX_DETAILED; i++)
		compare_free(&findings->cmp[i]);
	study_free(&findings->study);
}
