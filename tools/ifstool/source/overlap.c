// SPDX-License-Identifier: GPL-2.0-only

#include "cgroup/private.h"
#include "source/sampler.h"

/* Values of own_time.v2_name that are no cgroup's name. */
#define NOT_FOLLOWED "."
#define SEVERAL ".."

struct task_survey {
	const struct target_set *set;
	struct host *host;
	const char *found; /* NULL until a task is met */
};

static struct own_time *on_v2(const struct target *target, bool counting)
{
	for (; target; target = target->parent) {
		struct own_time *own = target->priv;

		if (own && own->hier == HIER_V2 && own->counting >= counting)
			return own;
	}
	return NULL;
}

static int place_process(pid_t pid, void *arg)
{
	struct task_survey *survey = arg;
	const struct own_time *holder;
	char path[PATH_MAX];
	const char *name;

	if (host_path_of(survey->host, pid, HIER_V2, path))
		return 0;
	holder = on_v2(target_set_nearest(survey->set, path), false);
	name = holder ? holder->target->name : NOT_FOLLOWED;
	if (survey->found && strcmp(survey->found, name) != 0)
		name = SEVERAL;
	survey->found = name;
	return !strcmp(name, SEVERAL);
}

static int place_processes(const struct target_entry *entry, void *survey)
{
	return target_list_tasks(entry->dir, "cgroup.procs", place_process,
				 survey) > 0 ?
		       -ECANCELED :
		       0;
}

static int remember(struct own_time *own, const char *name)
{
	own->v2_unsure = own->v2_name && strcmp(own->v2_name, name) != 0;
	if (own->v2_name && !own->v2_unsure)
		return 0;
	free(own->v2_name);
	own->v2_name = strdup(name);
	return own->v2_name ? 0 : -ENOMEM;
}

static int find_tasks(struct own_time *own, const struct target_set *set)
{
	const struct target_entry top = { .dir = own->target->dir[own->hier] };
	struct task_survey survey = { set, own->target->host };
	int err;

	own->v2_unsure = false;
	/* Descendants that are not followed count as its own. */
	if (!place_processes(&top, &survey) && own->target->leaf)
		target_walk(own->target, own->hier, TARGET_ANY_DEPTH,
			    place_processes, &survey);
	if (!survey.found)
		return 0;
	err = remember(own, survey.found);
	/* An empty parent's own time is that of children that came and went. */
	for (struct target *t = own->target->parent; t && !err; t = t->parent) {
		struct own_time *above = t->priv;

		if (above && above->hier == own->hier && !above->v2_name)
			err = remember(above, survey.found);
	}
	return err;
}

static struct own_time *find_holder(const struct own_time *own,
				    const struct target_set *set)
{
	const char *name = own->v2_name;

	if (!name || own->v2_unsure || !strcmp(name, SEVERAL) ||
	    !strcmp(name, NOT_FOLLOWED))
		return NULL;
	return on_v2(target_set_nearest(set, name), true);
}

int overlap_survey(struct own_time *own, const struct target_set *set)
{
	int err = find_tasks(own, set);
	struct own_time *holder = find_holder(own, set);

	if (holder)
		holder->holds_v1 = true;
	return err;
}

/* Whether no followed cgroup in v2 can have counted its tasks. */
static bool is_apart(const struct own_time *own)
{
	if (!own->v2_name)
		return !on_v2(own->target, true);
	return !own->v2_unsure && !strcmp(own->v2_name, NOT_FOLLOWED);
}

int overlap_resolve(struct own_time *own, const struct target_set *set,
		    struct snapshot *span)
{
	struct own_time *holder = find_holder(own, set);

	if (holder && holder->span)
		return own_time_hand_over(holder, span);
	/* A removed cgroup's last span comes before the round's others. */
	if (holder && target_set_lost(set, own->target))
		return own_time_take(holder, span);
	if (!is_apart(own))
		remainder_clear(span);
	return 0;
}
