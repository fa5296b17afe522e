// SPDX-License-Identifier: GPL-2.0-only

#include "capture/rows.h"

#define MAX_CGROUPS 100000 /* with those that came and went */
#define MAX_LIVE 50000
#define MAX_SERIES 8000000 /* of 24 bytes each, in all cgroups together */
#define MAX_FOLDED_LIVE (1 << 20) /* as many files as a process can have open */

/* What is left of a cgroup that was folded while it still had samples to come. */
struct folded {
	char *name;
	uint64_t self_ns[CAT_KNOWN];
};

/* What to get down to. */
struct goal {
	size_t cgroups, live, series;
};

struct cgroup_state *fold_find(struct cgroup_states *all, const char *name)
{
	all->found = name_map_find(&all->folded, name);
	return all->found ? &all->stand_in : NULL;
}

void fold_sample(struct cgroup_states *all, const struct snapshot *rows)
{
	struct folded *folded = all->found;
	struct cgroup_state *heir = NULL;

	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		uint64_t now_ns = rows->cat[cat].self_ns;
		uint64_t was_ns = folded->self_ns[cat];

		if (!rows->cat[cat].has_self)
			continue;
		heir = heir ?: name_map_above(&all->by_name, folded->name);
		/* A counter that fell was reset. */
		if (heir && all->capture->in_range)
			heir->cg.sum.cat[cat].self_ns +=
				now_ns - (now_ns < was_ns ? 0 : was_ns);
		folded->self_ns[cat] = now_ns;
	}
}

void fold_forget(struct cgroup_states *all)
{
	name_map_remove(&all->folded, all->found);
	free(all->found);
	all->found = NULL;
	all->nr_folded--;
}

static int remember(struct cgroup_states *all, const struct cgroup_state *state)
{
	size_t size = strlen(state->cg.name) + 1;
	struct folded *folded = malloc(sizeof(*folded) + size);

	if (!folded)
		return -ENOMEM;
	folded->name = memcpy(folded + 1, state->cg.name, size);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		folded->self_ns[cat] = state->last->cat[cat].self_ns;
	if (name_map_add(&all->folded, folded)) {
		free(folded);
		return -ENOMEM;
	}
	all->nr_folded++;
	return 0;
}

/* Returns 1 if it was folded, 0 if it must stay, or -ENOMEM. */
static int fold_one(struct cgroup_states *all, struct cgroup_state *state)
{
	struct cgroup_state *heir =
		name_map_above(&all->by_name, state->cg.name);
	struct capture *capture = all->capture;

	if (!heir || (state->last && all->nr_folded == MAX_FOLDED_LIVE) ||
	    (capture->release && !capture->release(all->ctx, &state->cg)))
		return 0;
	if (state->last && remember(all, state))
		return -ENOMEM;
	for_each_category(cat)
		heir->cg.sum.cat[cat].self_ns += state->cg.sum.cat[cat].self_ns;
	capture->folded++;
	states_remove(all, state);
	return 1;
}

static uint64_t lost_ns(const struct cgroup_state *state)
{
	uint64_t ns = 0;

	snapshot_lost(&state->cg.sum, &ns);
	return ns;
}

/* The gone before the live, then those that lost least, then the newest. */
static int first_to_fold(const void *left, const void *right)
{
	const struct cgroup_state *a = *(struct cgroup_state *const *)left;
	const struct cgroup_state *b = *(struct cgroup_state *const *)right;
	uint64_t a_ns = lost_ns(a), b_ns = lost_ns(b);

	if (!a->last != !b->last)
		return a->last ? 1 : -1;
	if (a_ns != b_ns)
		return a_ns < b_ns ? -1 : 1;
	return a->cg.index > b->cg.index ? -1 : 1;
}

static void close_ranks(struct capture *capture)
{
	size_t nr = 0;

	for (size_t i = 0; i < capture->nr_cgroups; i++) {
		if (!capture->cgroup[i])
			continue;
		capture->cgroup[i]->index = nr;
		capture->cgroup[nr++] = capture->cgroup[i];
	}
	capture->nr_cgroups = nr;
}

/* The first cgroup stays: the capture's times count from its first sample. */
static int fold_down(struct cgroup_states *all, const struct goal *goal)
{
	struct capture *capture = all->capture;
	size_t nr = capture->nr_cgroups - 1, left = capture->nr_cgroups;
	struct cgroup_state **order = calloc(nr + 1, sizeof(void *));
	int ret = 0;

	if (!order)
		return -ENOMEM;
	memcpy(order, capture->cgroup + 1, nr * sizeof(void *));
	qsort(order, nr, sizeof(void *), first_to_fold);
	for (size_t i = 0; i < nr && ret >= 0; i++) {
		if (left <= goal->cgroups && all->series <= goal->series &&
		    (!order[i]->last || all->live <= goal->live))
			continue;
		ret = fold_one(all, order[i]);
		left -= ret > 0;
	}
	free(order);
	close_ranks(capture);
	return ret < 0 ? ret : 0;
}

static bool meets(const struct cgroup_states *all, const struct goal *goal)
{
	return all->capture->nr_cgroups <= goal->cgroups &&
	       all->live <= goal->live && all->series <= goal->series;
}

/* Well under a limit that was passed, so that sorting is rare. */
static size_t aim(size_t used, size_t limit)
{
	return used > limit ? limit - limit / 4 : limit;
}

int fold_make_room(struct cgroup_states *all, bool native)
{
	const struct goal goal = { aim(all->capture->nr_cgroups, MAX_CGROUPS),
				   aim(all->live, MAX_LIVE),
				   aim(all->series, MAX_SERIES) };

	if (meets(all, &goal))
		return 0;
	/* In openEuler's captures, a parent leaves out its children. */
	if (native && fold_down(all, &goal))
		return -ENOMEM;
	if (meets(all, &goal))
		return 0;
	return reason_set(
		all->why, -E2BIG,
		"too many series: the limit is %d cgroups at once, %d in all and %d series, and no recorded ancestor counts the rest; split the file by cgroup",
		MAX_LIVE, MAX_CGROUPS, MAX_SERIES);
}
