// SPDX-License-Identifier: GPL-2.0-only
#include "explain/explain.h"

/* The name in @e if it is one of @group, of the culprit if there is one. */
static struct short_text name_in(const struct extra *e, const char *group,
				 const struct culprit *within)
{
	const char *path = strstr(e->name, DETAIL_SEPARATOR "/");
	bool is_thread = !strcmp(group, EXTRA_THREAD) &&
			 !strcmp(e->group, EXTRA_BACKGROUND);

	if (!is_thread && strcmp(e->group, group) != 0)
		return (struct short_text){};
	if (!within)
		return short_text("%s", e->name);
	if (!path || within->kind != CULPRIT_CGROUP || within->via)
		return (struct short_text){};
	/* The root, as a culprit, is only the processes that sit in it. */
	if (within->name[1] ?
		    !cgroup_path_below(path + strlen(DETAIL_SEPARATOR),
				       within->name) :
		    strcmp(path, DETAIL_SEPARATOR "/") != 0)
		return (struct short_text){};
	return short_text("%.*s", (int)(path - e->name), e->name);
}

/* Keeps @top sorted: those that did not ask to wait come first. */
static size_t insert(struct listed *top, size_t nr, const struct listed *more)
{
	size_t at = nr;

	for (size_t i = 0; i < nr; i++)
		if (!strcmp(top[i].name.s, more->name.s) &&
		    top[i].background == more->background)
			return nr;
	for (; at && (top[at - 1].background == more->background ?
			      top[at - 1].ns < more->ns :
			      top[at - 1].background);
	     at--)
		if (at < LISTED_MAX)
			top[at] = top[at - 1];
	if (at < LISTED_MAX)
		top[at] = *more;
	return min_u64(nr + 1, LISTED_MAX);
}

size_t details_top(const struct snapshot *s, const char *group,
		   const struct culprit *within, struct listed top[LISTED_MAX])
{
	size_t nr = 0;

	array_for_each(e, s->extra, s->nr_extras) {
		struct listed one = { name_in(e, group, within), e->count,
				      !strcmp(e->group, EXTRA_BACKGROUND) };

		if (!*one.name.s)
			continue;
		/* A program can run in many cgroups of the culprit. */
		array_for_each(other, s->extra, within ? s->nr_extras : 0)
			if (other != e &&
			    !strcmp(name_in(other, group, within).s,
				    one.name.s))
				one.ns += other->count;
		nr = insert(top, nr, &one);
	}
	return nr;
}
