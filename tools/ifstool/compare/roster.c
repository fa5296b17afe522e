// SPDX-License-Identifier: GPL-2.0-only
#include "compare/roster.h"

#define MAX_SUBJECTS 65536

struct name_index {
	const char *name;
	size_t at;
};

struct subject *roster_add(struct roster *roster, const char *name)
{
	struct all_runs *all = roster->all;

	if (array_reserve(all->subjects, roster->cap, all->nr_subjects + 1))
		return NULL;
	all->subjects[all->nr_subjects].name = strdup(name);
	if (!all->subjects[all->nr_subjects].name)
		return NULL;
	return &all->subjects[all->nr_subjects++];
}

/* The first to have a name keeps it. */
static int index_name(struct roster *roster, const char *name,
		      const struct subject *subject)
{
	struct name_index *entry = malloc(sizeof(*entry));
	int err = -ENOMEM;

	if (entry) {
		*entry = (struct name_index){ name,
					      subject - roster->all->subjects };
		err = name_map_add(&roster->names, entry);
	}
	if (err)
		free(entry);
	return err == -EEXIST ? 0 : err;
}

int roster_index(struct roster *roster, size_t nr)
{
	int err = 0;

	name_map_clear(&roster->names, free);
	array_for_each(subject, roster->all->subjects, nr) {
		err = err ?: index_name(roster, subject->name, subject);
		array_for_each(alias, subject->aliases, subject->nr_aliases)
			err = err ?: index_name(roster, *alias, subject);
	}
	return err;
}

struct subject *roster_find(const struct roster *roster, const char *name)
{
	const struct name_index *entry = name_map_find(&roster->names, name);

	return entry ? &roster->all->subjects[entry->at] : NULL;
}

static uint64_t lost_ns(const struct subject *subject)
{
	uint64_t ns = 0;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct series *s =
			subject_series(subject, side, TIMELINE_LOST) ?:
				subject_series(subject, side, TIMELINE_STOLEN);

		ns += s ? s->total : 0;
	}
	return ns;
}

/* An ancestor has its descendants' time, and so comes before them. */
static int most_lost_first(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;
	uint64_t a_ns = lost_ns(a), b_ns = lost_ns(b);

	if (a_ns != b_ns)
		return a_ns < b_ns ? 1 : -1;
	return strcmp(a->name, b->name);
}

static int make_room(struct roster *roster)
{
	struct all_runs *all = roster->all;

	if (all->nr_subjects < MAX_SUBJECTS)
		return 0;
	roster_index(roster, 0);
	qsort(all->subjects, all->nr_subjects, sizeof(*all->subjects),
	      most_lost_first);
	for (; all->nr_subjects > MAX_SUBJECTS - MAX_SUBJECTS / 4;
	     roster->folded++)
		subject_clear(&all->subjects[--all->nr_subjects]);
	return roster_index(roster, all->nr_subjects);
}

static int add_alias(struct roster *roster, struct subject *subject,
		     const char *name)
{
	char *alias = strdup(name);

	if (alias && !array_push(subject->aliases, subject->nr_aliases,
				 subject->alias_cap, alias))
		return index_name(roster, alias, subject);
	free(alias);
	return -ENOMEM;
}

/* No path starts with two slashes. The depth tells a pod from its one container. */
static struct phrase title_key(const char *name, const char *title)
{
	int depth = 0;

	for (const char *c = name; *c; c++)
		depth += *c == '/';
	return strstr(title, name) ? (struct phrase){} :
				     phrase("//%d %s", depth, title);
}

struct subject *roster_enrol(struct roster *roster, const char *name,
			     const char *title, size_t file)
{
	struct subject *subject = roster_find(roster, name);
	struct phrase key = title_key(name, title);
	int err = 0;

	if (!subject && *key.s) {
		subject = roster_find(roster, key.s);
		/* Two in one file lived at different times, or side by side. */
		subject = subject && subject->last_file != file ? subject :
								  NULL;
		err = subject ? add_alias(roster, subject, name) : 0;
		if (subject)
			subject->was_renamed = true;
	}
	if (!subject) {
		subject = make_room(roster) ? NULL : roster_add(roster, name);
		err = subject ? index_name(roster, subject->name, subject) :
				-ENOMEM;
		if (!err && *key.s)
			err = add_alias(roster, subject, key.s);
	}
	if (err)
		return NULL;
	subject->last_file = file;
	return subject;
}
