// SPDX-License-Identifier: GPL-2.0-only
/* A capture's cumulative readings, made from deltas. */
#include "capture/capture.h"

/* Past so many culprits or listed names, those that gained nothing go. */
#define MANY 64

static bool is_gauge(const struct extra *e, void *unused)
{
	return e->gauge;
}

static bool is_idle_name(const struct extra *e, void *delta)
{
	size_t hint = 0;

	return extra_is_list(e->group) &&
	       !snapshot_match_extra(delta, e, &hint);
}

/* A reader takes a series only from two readings that both have it. */
static int foresee(struct snapshot *reading, const struct snapshot *delta)
{
	size_t hint = 0;
	int err = 0;

	reading->has_cpu |= delta->has_cpu;
	for_each_category(cat) {
		struct cat_stat *stat = &reading->cat[cat];

		stat->present |= delta->cat[cat].present;
		stat->has_events |= delta->cat[cat].has_events;
		stat->has_self |= delta->cat[cat].has_self;
		if (delta->cat[cat].blamed && !blame_make(stat))
			return -ENOMEM;
	}
	array_for_each(e, delta->extra, delta->nr_extras)
		if (!err && !e->gauge && !extra_is_list(e->group) &&
		    !snapshot_match_extra(reading, e, &hint))
			err = snapshot_add_counter(reading, e->group, e->name,
						   0);
	return err;
}

static void drop_idle_culprits(struct snapshot *reading,
			       const struct snapshot *delta)
{
	for_each_culprit(c, &reading->culprits) {
		bool gains = false;

		for_each_culprit(more, &delta->culprits)
			gains |= culprit_same(c, more);
		if (!gains && reading->cat[c->cat].blamed)
			reading->cat[c->cat].blame->other_ns += c->ns;
		c->ns *= gains;
	}
	culprits_drop_empty(&reading->culprits);
}

static int advance(struct rebuilt *r, const struct snapshot *delta)
{
	struct snapshot *reading = &r->latest;
	uint64_t mono_ns = reading->mono_ns + delta->span_ns;
	int err;

	snapshot_drop_extras(reading, is_gauge, NULL);
	if (reading->nr_extras > MANY + delta->nr_extras)
		snapshot_drop_extras(reading, is_idle_name, (void *)delta);
	if (reading->culprits.len > MANY + delta->culprits.len)
		drop_idle_culprits(reading, delta);
	err = snapshot_add(reading, delta);
	reading->mono_ns = mono_ns;
	for_each_culprit(c, &reading->culprits)
		c->entry = c->entry ?: ++r->entries;
	r->held = true;
	return err;
}

int rebuilt_flush(struct rebuilt *r, struct capture_writer *writer,
		  const char *cgroup)
{
	int err;

	if (!r->held)
		return 0;
	err = r->anew ? capture_write_anew(writer, cgroup, &r->latest) :
			capture_write(writer, cgroup, &r->latest, &r->written);
	r->held = false;
	r->anew = false;
	return err ?: snapshot_copy(&r->written, &r->latest);
}

int rebuilt_add(struct rebuilt *r, struct capture_writer *writer,
		const char *cgroup, const struct snapshot *delta)
{
	uint64_t from_ns = sub_or_zero(delta->mono_ns, delta->span_ns),
		 last_ns = r->latest.mono_ns;
	int err = 0;

	if (!r->held || from_ns > last_ns) {
		err = rebuilt_flush(r, writer, cgroup);
		snapshot_clear(&r->latest);
		r->latest.wall_ns = delta->wall_ns - (int64_t)delta->span_ns;
		r->latest.mono_ns = max_u64(from_ns, last_ns);
		r->held = true;
		r->anew = true;
	}
	err = err ?: foresee(&r->latest, delta);
	err = err ?: rebuilt_flush(r, writer, cgroup);
	return err ?: advance(r, delta);
}

void rebuilt_free(struct rebuilt *r)
{
	snapshot_free(&r->latest);
	snapshot_free(&r->written);
}
