// SPDX-License-Identifier: GPL-2.0-only
#include "compare/result.h"

static bool differ(struct setup_row *row, const char *a, const char *b)
{
	enum secret_match match;

	if (!a || !b)
		return a != b;
	if (!secret_is_rest(row->key))
		return strcmp(a, b) != 0;
	match = secret_compare(a, b);
	row->unknown |= match == SECRET_UNKNOWN;
	return match == SECRET_DIFFERS;
}

static void fill_side(struct setup_row *row, const struct run_set *set,
		      int side)
{
	for (size_t i = 0; i < set->nr_runs && !row->also[side]; i++) {
		const char *value = meta_get(&set->runs[i]->settings, row->key);

		if (!i)
			row->value[side] = value;
		else if (differ(row, value, row->value[side]))
			row->also[side] = value ? value : SETUP_UNKNOWN;
	}
	if (row->also[side])
		row->differs = true;
}

static const char *word_rest(struct setup_row *row, const char *value,
			     const char *first)
{
	if (!value || !strcmp(value, SETUP_UNKNOWN))
		return value;
	if (first && secret_hides(first) && secret_hides(value) &&
	    differ(row, first, value))
		return "hidden, and different";
	return secret_shown(row->key, value);
}

/* Digests give way to words. */
static void mask_rest(struct setup_row *row)
{
	const char *base = row->value[SIDE_BASE];

	for (int side = 0; side < NR_SIDES; side++) {
		row->also[side] =
			word_rest(row, row->also[side], row->value[side]);
		row->value[side] = word_rest(row, row->value[side],
					     side == SIDE_BASE ? NULL : base);
	}
	row->unknown &= !row->differs;
}

static size_t add_row(const struct subject *subject,
		      const struct meta_item *setting, struct setup_row *rows,
		      size_t nr)
{
	struct setup_row *row = &rows[nr];

	for (size_t i = 0; i < nr; i++) {
		if (!strcmp(rows[i].key, setting->key)) {
			rows[i].must_match |= setting->flags & META_MUST_MATCH;
			return nr;
		}
	}
	if (nr == TIMELINE_MAX_SETTINGS)
		return nr;
	*row = (struct setup_row){ .key = setting->key,
				   .must_match = setting->flags &
						 META_MUST_MATCH };
	for (int side = 0; side < NR_SIDES; side++)
		fill_side(row, &subject->side[side], side);
	if (subject->side[SIDE_BASE].nr_runs &&
	    subject->side[SIDE_CURR].nr_runs)
		row->differs |= differ(row, row->value[SIDE_BASE],
				       row->value[SIDE_CURR]);
	if (secret_is_rest(row->key))
		mask_rest(row);
	return nr + 1;
}

size_t setup_list(const struct subject *subject, struct setup_row *rows)
{
	size_t nr = 0;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct run_set *set = &subject->side[side];

		for (size_t i = 0; i < set->nr_runs; i++)
			for (size_t j = 0; j < set->runs[i]->settings.len; j++)
				nr = add_row(subject,
					     &set->runs[i]->settings.item[j],
					     rows, nr);
	}
	return nr;
}
