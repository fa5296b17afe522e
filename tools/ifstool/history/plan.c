// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a range of time to blocks and gaps. Where the clock was set back and two
 * recordings have the same times, the later one counts.
 */
#include "history/store.h"

/* A range up to the first is read by seconds, and up to the second by minutes. */
#define FINE_NS (30 * MINUTE_NS)
#define MEDIUM_NS DAY_NS
/* A recorder that runs has written all but this and an interval. */
#define LAG_NS (2 * HISTORY_BLOCK_NS)
#define FAR_NS (INT64_C(1) << 62)
#define GAPS_LISTED 50

/* A part of a recording that no later one covers. */
struct stretch {
	int64_t recording, from_ns, to_ns, interval_ns;
	struct short_text cause; /* of the gap before it */
};

struct planner {
	struct history_plan *plan;
	struct store *store;
	struct stretch *stretch; /* in order of time */
	size_t nr, cap;
	int level;
};

static int64_t bounded(int64_t ns)
{
	return ns < 0 ? 0 : (int64_t)min_u64(ns, FAR_NS);
}

static int insert_stretch(struct planner *p, size_t at, struct stretch s)
{
	if (array_reserve(p->stretch, p->cap, p->nr + 1))
		return -ENOMEM;
	memmove(p->stretch + at + 1, p->stretch + at,
		(p->nr++ - at) * sizeof(s));
	p->stretch[at] = s;
	return 0;
}

static void note_hidden(struct history_plan *plan, int64_t recording,
			int64_t from_ns, int64_t to_ns)
{
	if (from_ns < plan->to_ns && to_ns > plan->from_ns)
		plan->hidden = recording;
}

/* Recordings come oldest first, and each takes its times from the earlier. */
static int lay_over(struct planner *p, struct stretch new)
{
	size_t at = p->nr;

	while (at && p->stretch[at - 1].to_ns > new.from_ns)
		at--;
	while (at < p->nr && p->stretch[at].from_ns < new.to_ns) {
		struct stretch *old = &p->stretch[at], tail = *old;

		note_hidden(p->plan, old->recording,
			    (int64_t)max_u64(old->from_ns, new.from_ns),
			    (int64_t)min_u64(old->to_ns, new.to_ns));
		tail.from_ns = new.to_ns;
		old->to_ns = new.from_ns;
		if (old->from_ns < old->to_ns)
			at++;
		else
			memmove(old, old + 1, (--p->nr - at) * sizeof(*old));
		if (tail.from_ns < tail.to_ns && insert_stretch(p, at, tail))
			return -ENOMEM;
	}
	return insert_stretch(p, at, new);
}

static int list_stretches(struct planner *p, uint64_t only)
{
	int err = 0;

	for_each_record(row, p->store,
			"SELECT id, from_ns, to_ns, interval_ns, cause FROM"
			" recordings WHERE ?1 IN (0, id) ORDER BY id",
			(int64_t)only) {
		struct stretch s = { record_number(row, 0),
				     bounded(record_number(row, 1)),
				     bounded(record_number(row, 2)),
				     bounded(record_number(row, 3)) % DAY_NS,
				     short_text("%s", record_text(row, 4)) };

		if (!p->nr && !*p->plan->origin.s)
			p->plan->origin = s.cause;
		if (!err && s.from_ns < s.to_ns)
			err = lay_over(p, s);
	}
	return err;
}

/* A time of day is the latest that is no later than @by_ns. */
static int64_t resolve(const struct moment *moment, int64_t start_ns,
		       int64_t by_ns)
{
	if (moment->kind == MOMENT_OFFSET)
		return bounded(start_ns + moment->ns % FAR_NS);
	if (moment->kind == MOMENT_CLOCK)
		return bounded(by_ns - (by_ns - moment->ns + DAY_NS) % DAY_NS);
	return bounded(moment->ns);
}

/* Without --to it ends now, unless all is asked for or it begins later. */
static int set_range(struct planner *p, const struct time_range *range)
{
	int64_t now_ns = clock_wall_ns(),
		start_ns = bounded(store_run(
			p->store, "SELECT min(from_ns) FROM recordings"));
	struct history_plan *plan = p->plan;

	plan->from_ns = range->from.kind ?
				resolve(&range->from, start_ns, now_ns) :
				start_ns;
	if (range->to.kind)
		plan->to_ns = resolve(&range->to, start_ns,
				      range->from.kind ?
					      plan->from_ns + DAY_NS - 1 :
					      now_ns) -
			      range->to_excluded;
	else
		plan->to_ns = range->from.kind && plan->from_ns < now_ns ?
				      now_ns :
				      FAR_NS;
	/* A range may pass midnight, but one that takes most of a day to is reversed. */
	if (range->from.kind &&
	    (plan->to_ns < plan->from_ns ||
	     (range->to.kind == MOMENT_CLOCK &&
	      plan->to_ns / DAY_NS > plan->from_ns / DAY_NS &&
	      plan->to_ns - plan->from_ns > 20 * HOUR_NS)))
		return reason_set(
			&p->store->why, -EINVAL,
			"--to must be later than --from, which is %s; times are UTC unless they end with an offset",
			text_second(plan->from_ns).s);
	if (range->to.kind == MOMENT_CLOCK && plan->to_ns > now_ns)
		plan->future_ns = plan->to_ns;
	return 0;
}

int plan_add_gap(struct history_plan *plan, int64_t from_ns, int64_t to_ns,
		 const char *cause)
{
	struct history_gap gap = { (int64_t)max_u64(from_ns, plan->from_ns),
				   (int64_t)min_u64(to_ns, plan->to_ns),
				   short_text("%s", cause) };

	if (gap.from_ns >= gap.to_ns)
		return 0;
	plan->partial |= !!from_ns;
	if (plan->nr_gaps) {
		struct history_gap *last = &plan->gap[plan->nr_gaps - 1];

		if (last->to_ns == from_ns && !strcmp(last->cause.s, cause)) {
			last->to_ns = gap.to_ns;
			return 0;
		}
	}
	return array_push(plan->gap, plan->nr_gaps, plan->gap_cap, gap);
}

/* With no range at all, the history ends where it does. */
static int find_gaps(struct planner *p, const struct time_range *range)
{
	const struct stretch *last = &p->stretch[p->nr - 1];
	int64_t end_ns = 0, now_ns = clock_wall_ns();
	struct history_plan *plan = p->plan;
	int err = 0;

	array_for_each(s, p->stretch, p->nr) {
		err = err   ?:
			      plan_add_gap(plan, end_ns, s->from_ns,
					   end_ns ? s->cause.s :
						    plan->origin.s);
		end_ns = s->to_ns;
	}
	if (now_ns > end_ns + LAG_NS + last->interval_ns)
		plan->stopped_ns = end_ns;
	if (!err && plan->stopped_ns && (range->from.kind || range->to.kind)) {
		err = plan_add_gap(plan, end_ns, now_ns, CAUSE_STOPPED);
		end_ns = now_ns;
	}
	plan->to_ns = (int64_t)min_u64(bounded(plan->to_ns), end_ns);
	return err;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level is lower than the last */
static int choose(struct planner *p, const struct planned *above,
		  int64_t least_parent, int64_t most_parent)
{
	struct history_plan *plan = p->plan;
	int err = 0;

	for_each_record(row, p->store,
			SELECT_SPANS
			"WHERE parent IN (?1, ?2) AND last_ns >= ?3 AND"
			" first_ns <= ?4 AND recording = ?5 AND level < ?6"
			" ORDER BY last_ns",
			least_parent, most_parent, above->least_ns,
			above->most_ns, above->span.recording,
			above->span.level) {
		struct planned one = { record_span(p->store, row),
				       above->least_ns, above->most_ns };
		const struct span *s = &one.span;
		bool within = s->first_ns >= one.least_ns &&
			      s->last_ns <= one.most_ns;

		if (err)
			break;
		if (s->detail && (s->level > p->level || !within)) {
			err = choose(p, &one, s->id, s->id);
			continue;
		}
		err = array_push(plan->item, plan->len, plan->cap, one);
	}
	return err;
}

static struct planned window_of(const struct history_plan *plan,
				const struct stretch *s)
{
	return (struct planned){
		{ .recording = s->recording, .level = LEVEL_HOUR + 1 },
		(int64_t)max_u64(s->from_ns, plan->from_ns),
		(int64_t)min_u64(s->to_ns - 1, bounded(plan->to_ns))
	};
}

static int choose_all(struct planner *p)
{
	int64_t length_ns = 0;
	int err = 0;

	array_for_each(s, p->stretch, p->nr)
		length_ns += bounded(window_of(p->plan, s).most_ns -
				     window_of(p->plan, s).least_ns);
	if (p->level == PLAN_BY_LENGTH)
		p->level = (length_ns > FINE_NS) + (length_ns > MEDIUM_NS);
	array_for_each(s, p->stretch, p->nr) {
		struct planned all = window_of(p->plan, s);

		if (!err && p->level >= 0 && all.least_ns <= all.most_ns)
			err = choose(p, &all, PARENT_NEVER, PARENT_AWAITED);
	}
	return err ?: (length_ns ? 0 : -ENODATA);
}

static int refuse_range(struct planner *p, const char *dir)
{
	const struct history_plan *plan = p->plan;

	return reason_set(
		&p->store->why, -ENODATA,
		"%s has nothing in that range%s%s; it goes from %s to %s, and times are UTC unless they end with an offset",
		dir, plan->nr_gaps ? ": " : "",
		plan->nr_gaps ? plan->gap->cause.s : "",
		text_second(p->stretch->from_ns).s,
		text_second(p->stretch[p->nr - 1].to_ns).s);
}

int plan_make(struct history_plan *plan, struct store *store,
	      const struct history_request *request, int level)
{
	struct planner p = { plan, store, .level = level };
	int err;

	store_run(store, "BEGIN");
	err = set_range(&p, &request->range) ?:
		      list_stretches(&p, request->recording);
	if (!err && !store->err && !p.nr)
		err = reason_set(
			&store->why, -ENODATA, "%s has %s", request->dir,
			request->recording ?
				"no recording of that number" :
				"nothing recorded yet; wait five seconds");
	if (!err && !store->err) {
		err = find_gaps(&p, &request->range) ?: choose_all(&p);
		if (err == -ENODATA ||
		    (!err && !store->err && level >= 0 && !plan->len))
			err = refuse_range(&p, request->dir);
	}
	free(p.stretch);
	if (err == -ENOMEM)
		return no_memory(&store->why);
	return store_end(store) ?: err;
}

static int earliest_first(const void *left, const void *right)
{
	const struct history_gap *a = left, *b = right;

	return (a->from_ns > b->from_ns) - (a->from_ns < b->from_ns);
}

int plan_describe(struct history_plan *plan, struct meta *meta)
{
	uint64_t missing_ns = 0;

	if (plan->nr_gaps)
		qsort(plan->gap, plan->nr_gaps, sizeof(*plan->gap),
		      earliest_first);
	array_for_each(gap, plan->gap, plan->nr_gaps) {
		missing_ns += gap->to_ns - gap->from_ns;
		if (gap - plan->gap < GAPS_LISTED)
			meta_set(meta,
				 phrase(META_GAP "%.23sZ",
					text_utc(gap->from_ns).s)
					 .s,
				 "%.23sZ %s", text_utc(gap->to_ns).s,
				 gap->cause.s);
	}
	if (missing_ns)
		meta_u64(meta, META_UNRECORDED, missing_ns);
	if (plan->nr_gaps > GAPS_LISTED)
		meta_set(meta, META_NOTE "gaps",
			 "only the first %d of %zu gaps are listed",
			 GAPS_LISTED, plan->nr_gaps);
	if (plan->widened)
		meta_text(
			meta, META_NOTE "merged",
			"the seconds at an end of the range were merged, or the recorder was held up then; all of that longer sample counts");
	if (plan->future_ns)
		meta_set(
			meta, META_NOTE "future",
			"--to is %s, which is still to come; times are UTC unless they end with an offset",
			text_second(plan->future_ns).s);
	if (plan->hidden)
		meta_set(
			meta, META_NOTE "clock",
			"the clock was set back, so some of these times came twice; this shows the later, and --recording %" PRId64
			" the earlier",
			plan->hidden);
	return meta->err;
}

void plan_free(struct history_plan *plan)
{
	free(plan->item);
	free(plan->gap);
	*plan = (struct history_plan){};
}
