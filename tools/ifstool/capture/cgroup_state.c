// SPDX-License-Identifier: GPL-2.0-only

#include "capture/rows.h"

enum warning {
	WARN_STAMP,
	WARN_DATE,
	WARN_SET_BACK,
	WARN_SHRANK,
	WARN_VANISHED,
	WARN_PATCHY,
	WARN_DETAILS,
};

static const char *const warnings[] = {
	[WARN_STAMP] =
		"the stamp is not a full time; durations are exact, but times of day are not",
	[WARN_DATE] =
		"day and month could be either way round, so only the time of day is used; write dates as YYYY-MM-DD",
	[WARN_SET_BACK] =
		"the clock was set back; that interval's counts are kept, but its length is unknown and adds nothing to the duration",
	[WARN_SHRANK] =
		"a bucket shrank though no total did, which is taken as a reset; if rows were deleted or edited, the results are wrong",
	[WARN_VANISHED] =
		"the sample lacks a bucket that the last one had; if rows were deleted, the results are wrong",
	[WARN_PATCHY] =
		"a category is in only some samples, so its totals cover less than the whole capture",
	[WARN_DETAILS] =
		"there are too many CPUs and sources of interrupts to list; further ones count only in the totals",
};

static void warn_once(struct cgroup_states *all, const struct origin *at,
		      enum warning which)
{
	if (!(all->warned >> which & 1))
		msg_warn("%s: line %" PRIu64 ": at '%.40s': %s", at->path,
			 at->line, at->stamp, warnings[which]);
	all->warned |= 1U << which;
}

static int add_state(struct cgroup_states *all, const char *name,
		     struct cgroup_state **out)
{
	struct capture *capture = all->capture;
	struct cgroup_state *state;

	if (array_reserve(capture->cgroup, capture->cgroup_cap,
			  capture->nr_cgroups + 1))
		return -ENOMEM;
	state = calloc(1, sizeof(*state));
	if (!state)
		return -ENOMEM;
	state->cg.index = capture->nr_cgroups;
	state->cg.name = strdup(name);
	capture->cgroup[capture->nr_cgroups++] = &state->cg;
	*out = state;
	return state->cg.name ? name_map_add(&all->by_name, state) : -ENOMEM;
}

int states_find(struct cgroup_states *all, const char *cell, bool add,
		struct cgroup_state **state)
{
	char *name = strdup(cell);
	const char *plain;
	int err = 0;

	if (!name)
		return -ENOMEM;
	plain = cgroup_name(text_unescape(name));
	*state = name_map_find(&all->by_name, plain) ?: fold_find(all, plain);
	if (!*state && add)
		err = add_state(all, plain, state);
	free(name);
	return err;
}

/* Our stamps only label the samples, so a spoilt one costs no number. */
static int time_native(struct cgroup_states *all, struct cgroup_state *state,
		       struct snapshot *now, const struct stamp *stamp)
{
	struct stamp_clock *clock = &state->clock;

	if (now->mono_ns < clock->mono_ns)
		return reason_set(all->why, -EINVAL,
				  "monotonic_ns falls; " ROWS_ALTERED);
	if (now->mono_ns >> 62)
		return reason_set(all->why, -EINVAL,
				  "monotonic_ns is over a century");
	now->wall_ns = stamp->ns;
	if (clock->started && (!stamp->dated || stamp->coarse))
		now->wall_ns = (int64_t)(clock->wall_ns + now->mono_ns -
					 clock->mono_ns);
	clock->started = true;
	clock->wall_ns = now->wall_ns;
	clock->mono_ns = now->mono_ns;
	return 0;
}

static int time_sample(struct cgroup_states *all, struct cgroup_state *state,
		       struct snapshot *now, const struct origin *at)
{
	int64_t was_ns = state->clock.wall_ns;
	struct stamp stamp;
	bool bad = stamp_parse(at->stamp, &stamp);

	if (bad)
		stamp = (struct stamp){ .coarse = true };
	if (stamp.coarse && !at->native)
		return reason_set(
			all->why, -EINVAL, "the timestamp '%.40s' %s",
			at->stamp,
			bad ? "is not a time such as 14:02:10" :
			      "has lost its seconds or hours; use the original capture, or import the column as text");
	if (stamp.unclear || stamp.coarse)
		warn_once(all, at, stamp.unclear ? WARN_DATE : WARN_STAMP);
	all->capture->undated |= !stamp.dated;
	if (at->native)
		return time_native(all, state, now, &stamp);
	if (stamp_clock_advance(&state->clock, &stamp))
		warn_once(all, at, WARN_SET_BACK);
	state->rises += state->cg.samples && state->clock.wall_ns > was_ns;
	state->falls += state->cg.samples && state->clock.wall_ns < was_ns;
	now->wall_ns = state->clock.wall_ns;
	now->mono_ns = state->clock.mono_ns;
	return 0;
}

static size_t count_series(const struct snapshot *s)
{
	/* One with a name takes about four buckets' memory. */
	size_t series = 4 * (s->culprits.len + s->nr_extras);

	for_each_category(cat)
		series += s->cat[cat].hist.len;
	return series;
}

static int check_size(struct cgroup_states *all, struct cgroup_state *state,
		      const struct snapshot *now)
{
	const struct snapshot *sum = &state->cg.sum;
	bool over = sum->nr_extras > SAMPLE_MAX_EXTRAS;

	all->series -= state->series;
	state->series = count_series(sum) + count_series(now);
	all->series += state->series;
	for_each_category(cat)
		over |= sum->cat[cat].hist.len > SAMPLE_MAX_BUCKETS;
	if (over)
		return reason_set(
			all->why, -E2BIG,
			"too many series: the limits are %d buckets a category and %d counters a cgroup",
			SAMPLE_MAX_BUCKETS, SAMPLE_MAX_EXTRAS);
	return 0;
}

/* Interrupts that come and go, as with hot-plugged devices, have no bound. */
static void drop_new_details(struct snapshot *delta, const struct snapshot *sum)
{
	size_t room = sub_or_zero(SAMPLE_MAX_DETAILS, sum->nr_extras);
	size_t hint = 0, kept = 0;

	if (delta->nr_extras <= room)
		return;
	for (size_t i = 0; i < delta->nr_extras; i++) {
		struct extra extra = delta->extra[i];

		if (sample_is_detail(&extra) &&
		    !snapshot_match_extra(sum, &extra, &hint)) {
			if (!room) {
				free(extra.group); /* and its name with it */
				continue;
			}
			room--;
		}
		delta->extra[kept++] = extra;
	}
	delta->nr_extras = kept;
}

static uint32_t categories_of(const struct snapshot *s)
{
	uint32_t set = 0;

	for_each_category(cat)
		set |= (uint32_t)s->cat[cat].present << cat;
	return set;
}

static bool bucket_vanished(const struct snapshot *now,
			    const struct snapshot *last)
{
	for_each_category(cat)
		if (now->cat[cat].present &&
		    !hist_covers(&now->cat[cat].hist, &last->cat[cat].hist))
			return true;
	return false;
}

/* Looks for the traces that sorting or deleting rows leaves. */
static int check_step(struct cgroup_states *all, const struct snapshot *now,
		      const struct snapshot *last, const struct origin *at)
{
	uint32_t is = categories_of(now), was = categories_of(last);

	if (!at->native && !(is & was))
		return reason_set(
			all->why, -EINVAL,
			"this sample has no category in common with the last; " ROWS_ALTERED);
	if (!now->wrap32 && !all->delta.resets && bucket_vanished(now, last))
		warn_once(all, at, WARN_VANISHED);
	if (is != was)
		warn_once(all, at, WARN_PATCHY);
	if (all->delta.resets && !snapshot_total_fell(now, last))
		warn_once(all, at, WARN_SHRANK);
	return 0;
}

/* A cgroup made again under an old name has counted from 0. */
static int start_from_zero(struct cgroup_state *state,
			   const struct snapshot *now)
{
	state->last = calloc(1, sizeof(*state->last));
	if (!state->last)
		return -ENOMEM;
	state->last->mono_ns = state->clock.mono_ns;
	for_each_category(cat)
		state->last->cat[cat].present = now->cat[cat].present;
	return 0;
}

static int sum_in_range(struct capture *capture, struct capture_cgroup *cg,
			const struct snapshot *delta)
{
	const struct capture_cgroup *first = capture->cgroup[0];
	uint64_t middle_ns = sub_or_zero(delta->mono_ns - delta->span_ns / 2,
					 first->first_mono_ns);

	capture->in_range = range_holds(&capture->range, (int64_t)middle_ns,
					first->first_wall_ns);
	cg->intervals += capture->in_range;
	return capture->in_range ? snapshot_add(&cg->sum, delta) : 0;
}

int states_advance(struct cgroup_states *all, struct cgroup_state *state,
		   struct snapshot *now, const struct origin *at)
{
	struct capture_cgroup *cg = &state->cg;
	bool fresh = !state->last;
	int err = fresh ? start_from_zero(state, now) : 0;

	all->live += fresh;
	cg->gone = false;
	err = err ?: time_sample(all, state, now, at);
	if (err)
		return err;
	if (cg->samples++ && !at->unrecorded) {
		err = snapshot_delta(&all->delta, now, state->last);
		err = err ?: check_step(all, now, state->last, at);
		all->delta.resets |= fresh;
		drop_new_details(&all->delta, &cg->sum);
		state->resets += all->delta.resets;
		err = err ?: sum_in_range(all->capture, cg, &all->delta);
		if (cg->sum.nr_extras >= SAMPLE_MAX_DETAILS)
			warn_once(all, at, WARN_DETAILS);
	} else if (cg->samples == 1) {
		cg->first_wall_ns = now->wall_ns;
		cg->first_mono_ns = now->mono_ns;
	}
	err = err ?: check_size(all, state, now);
	return err ?: snapshot_copy(state->last, now);
}

void states_forget(struct cgroup_states *all, struct cgroup_state *state)
{
	if (state == &all->stand_in)
		fold_forget(all);
	if (!state->last)
		return;
	all->live--;
	all->series -= state->series;
	state->series = count_series(&state->cg.sum);
	all->series += state->series;
	snapshot_free(state->last);
	free(state->last);
	state->last = NULL;
}

void states_remove(struct cgroup_states *all, struct cgroup_state *state)
{
	states_forget(all, state);
	name_map_remove(&all->by_name, state);
	all->series -= state->series;
	all->capture->cgroup[state->cg.index] = NULL;
	snapshot_free(&state->cg.sum);
	free(state->cg.name);
	free(state);
}

int states_finish(struct cgroup_states *all)
{
	struct capture *capture = all->capture;

	for (size_t i = capture->nr_cgroups; i--;) {
		struct cgroup_state *state =
			(struct cgroup_state *)capture->cgroup[i];

		if (state->falls > state->rises && state->resets > state->rises)
			return reason_set(
				all->why, -EINVAL,
				"the samples run from newest to oldest; sort them oldest first");
		if (state->cg.samples)
			continue;
		/* Only the last one to appear can have none. */
		capture->nr_cgroups--;
		free(state->cg.name);
		free(state);
	}
	return 0;
}

void states_free(struct cgroup_states *all)
{
	for (size_t i = 0; i < all->capture->nr_cgroups; i++)
		states_forget(all,
			      (struct cgroup_state *)all->capture->cgroup[i]);
	name_map_clear(&all->by_name, NULL);
	name_map_clear(&all->folded, free);
	snapshot_free(&all->delta);
}
