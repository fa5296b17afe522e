// SPDX-License-Identifier: GPL-2.0-only
#include "util/text.h"

#define LONGEST 255

/* Insertions, deletions, changes and swaps, in any letter case. */
static size_t edits_between(const char *a, const char *b)
{
	size_t rows[3][LONGEST + 1], len_a = strlen(a), len_b = strlen(b);

	if (len_a > LONGEST || len_b > LONGEST)
		return SIZE_MAX;
	for (size_t i = 0; i <= len_a; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3];

		row[0] = i;
		for (size_t j = 1; j <= len_b; j++) {
			row[j] = j;
			if (!i)
				continue;
			row[j] = min_u64(min_u64(row[j - 1], above[j]) + 1,
					 above[j - 1] + !!strncasecmp(a + i - 1,
								      b + j - 1,
								      1));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] &&
			    a[i - 2] == b[j - 1])
				row[j] = min_u64(row[j],
						 rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[len_a % 3][len_b];
}

void near_names_offer(struct near_names *near, const char *name)
{
	const char *leaf = basename(name), *wanted = basename(near->word);
	struct short_text stem =
		short_text("%.*s", (int)strcspn(leaf, "."), leaf);
	size_t edits = min_u64(edits_between(wanted, leaf),
			       edits_between(wanted, stem.s)),
	       most = (strlen(wanted) + 1) / 3, at;

	if (strlen(wanted) > 2 && strcasestr(leaf, wanted))
		edits = min_u64(edits, most);
	if (!*wanted || edits > min_u64(most, 3) || strlen(name) > LONGEST)
		return;
	/*
	 * Of those with the same last part, the one whose path is closest
	 * leads.
	 */
	edits = edits * (LONGEST + 1) +
		min_u64(edits_between(near->word, name), LONGEST);
	array_for_each(old, near->best, near->nr)
		if (!strcmp(old->text, name))
			return;
	for (at = near->nr; at && near->best[at - 1].edits > edits; at--)
		if (at < ARRAY_SIZE(near->best))
			near->best[at] = near->best[at - 1];
	if (at == ARRAY_SIZE(near->best))
		return;
	near->nr += near->nr < ARRAY_SIZE(near->best);
	near->best[at].edits = edits;
	snprintf(near->best[at].text, sizeof(near->best[at].text), "%s", name);
}

struct phrase near_names_ask(const struct near_names *near)
{
	struct phrase names = {};

	array_for_each(name, near->best, near->nr)
		phrase_join(&names, " or ", name->text);
	return near->nr ? phrase("; did you mean %s?", names.s) : names;
}
