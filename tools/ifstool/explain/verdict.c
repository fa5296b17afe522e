// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "explain/verdict.h"

/*
 * A cgroup that hardly runs is measured against this much of the span instead
 * of its CPU time, or its few wake-ups would always look like a large loss.
 */
#define LEAST_BUSY 0.2

const char *cause_name(enum cause cause)
{
	static const char *const names[CAUSES] = {
		"quiet",      "neighbour", "own-quota",	 "own-threads",
		"interrupts", "locks",	   "hypervisor", "unexplained",
	};

	return names[cause];
}

/* Waiting for a CPU counts as a neighbour's doing until blame says otherwise. */
static enum cause category_cause(int cat)
{
	switch (cat) {
	case CAT_RUNDELAY:
		return CAUSE_NEIGHBOUR;
	case CAT_THROTTLE:
		return CAUSE_OWN_QUOTA;
	case CAT_HARDIRQ:
	case CAT_SOFTIRQ:
		return CAUSE_INTERRUPTS;
	case CAT_SPINLOCK:
	case CAT_MUTEX:
	case CAT_RWSEM:
		return CAUSE_LOCKS;
	case CAT_STEAL:
		return CAUSE_HYPERVISOR;
	default:
		return CAUSE_QUIET;
	}
}

static enum cause culprit_cause(const struct culprit *culprit)
{
	if (culprit->cat == CAT_RUNDELAY && culprit->kind == CULPRIT_SELF)
		return CAUSE_OWN_THREADS;
	if (culprit->kind == CULPRIT_IDLE)
		return CAUSE_QUIET;
	return category_cause(culprit->cat);
}

bool cause_includes(enum cause cause, const struct culprit *culprit)
{
	return cause != CAUSE_QUIET && culprit_cause(culprit) == cause;
}

const struct culprit *largest_culprit(const struct snapshot *s, int cat)
{
	for (size_t i = 0; i < s->nr_culprits; i++)
		if (s->culprit[i].cat == cat && s->culprit[i].ns)
			return &s->culprit[i];
	return NULL;
}

void evidence_mark(struct evidence *ev, int cat, uint64_t from_ns,
		   uint64_t to_ns)
{
	/* Blame for a late wake-up is recorded as run delay. */
	if (cat == CAT_WAKELAT)
		cat = CAT_RUNDELAY;
	if (category_cause(cat) == CAUSE_QUIET)
		return;
	ev->spike.marked = true;
	ev->spike.cat = cat;
	ev->spike.from_ns = from_ns;
	ev->spike.to_ns = to_ns;
}

/* Returns the category of the longest event that could be a cause, or -1. */
static int longest_event(const struct snapshot *delta, uint64_t *low_ns)
{
	int longest = -1;

	*low_ns = 0;
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		const struct bucket *top;

		if (category_cause(cat) == CAUSE_QUIET)
			continue;
		top = hist_quantile(&delta->cat[cat].hist, 1);
		if (top && top->low_ns > *low_ns) {
			*low_ns = top->low_ns;
			longest = cat;
		}
	}
	return longest;
}

/* Samples of blame can arrive one reading after the time that they explain. */
static int spike_grow(struct spike *spike, const struct snapshot *delta,
		      bool may_reopen)
{
	const struct blame *blame = &spike->sum.blame[spike->cat];
	int err = snapshot_add(&spike->sum, delta);

	spike->found = true;
	spike->open = may_reopen && blame->present &&
		      blame->unknown_ns > (int64_t)(blame->total_ns / 2);
	return err;
}

static int spike_follow(struct spike *spike, const struct snapshot *delta,
			uint64_t end_ns)
{
	uint64_t middle_ns = sub_or_zero(end_ns, delta->span_ns / 2), low_ns;
	int cat = spike->marked ? -1 : longest_event(delta, &low_ns);

	if (spike->marked && middle_ns >= spike->from_ns &&
	    middle_ns <= spike->to_ns)
		return spike_grow(spike, delta, true);
	if (cat >= 0 && low_ns > spike->longest_ns) {
		snapshot_clear(&spike->sum);
		spike->cat = cat;
		spike->longest_ns = low_ns;
		spike->from_ns = sub_or_zero(end_ns, delta->span_ns);
		spike->to_ns = end_ns;
		return spike_grow(spike, delta, true);
	}
	return spike->open ? spike_grow(spike, delta, false) : 0;
}

int evidence_add(struct evidence *ev, const struct snapshot *delta,
		 uint64_t end_ns)
{
	if (!ev->intervals++)
		ev->origin_wall_ns = delta->wall_ns - (int64_t)end_ns;
	return snapshot_add(&ev->sum, delta) ?:
		       spike_follow(&ev->spike, delta, end_ns);
}

int evidence_copy(struct evidence *to, const struct evidence *from)
{
	*to = *from;
	to->sum = (struct snapshot){};
	to->spike.sum = (struct snapshot){};
	return snapshot_copy(&to->sum, &from->sum) ?:
		       snapshot_copy(&to->spike.sum, &from->spike.sum);
}

void evidence_free(struct evidence *ev)
{
	snapshot_free(&ev->sum);
	snapshot_free(&ev->spike.sum);
}

struct weights {
	uint64_t measured_ns[CAUSES];
	double ns[CAUSES]; /* with run delay that has no culprit shared out */
	bool blind; /* most run delay has no culprit */
};

static void weigh_rundelay(struct weights *w, const struct snapshot *s)
{
	uint64_t total = s->cat[CAT_RUNDELAY].total_ns;
	uint64_t part[CAUSES] = {}, known;

	/* Only cgroups are many enough to overflow the table. */
	part[CAUSE_NEIGHBOUR] = s->blame[CAT_RUNDELAY].other_ns;
	for (size_t i = 0; i < s->nr_culprits; i++)
		if (s->culprit[i].cat == CAT_RUNDELAY)
			part[culprit_cause(&s->culprit[i])] += s->culprit[i].ns;
	known = part[CAUSE_NEIGHBOUR] + part[CAUSE_OWN_THREADS] +
		part[CAUSE_QUIET];
	w->blind = known < total / 2;
	if (!known) {
		/* A bare total, from procfs, may hide a quota too. */
		enum cause cause = s->cat[CAT_RUNDELAY].has_events ?
					   CAUSE_NEIGHBOUR :
					   CAUSE_UNEXPLAINED;

		w->measured_ns[cause] = total;
		w->ns[cause] = (double)total;
		return;
	}
	for (int cause = CAUSE_NEIGHBOUR; cause < CAUSES; cause++) {
		w->measured_ns[cause] += part[cause];
		w->ns[cause] +=
			(double)part[cause] * (double)total / (double)known;
	}
}

/* @only is a category, or -1 for all. */
static void weigh(struct weights *w, const struct snapshot *s, int only)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		enum cause cause = category_cause(cat);

		if (!s->cat[cat].present || cause == CAUSE_QUIET ||
		    (only >= 0 && cat != only))
			continue;
		if (cat == CAT_RUNDELAY) {
			weigh_rundelay(w, s);
			continue;
		}
		w->measured_ns[cause] += s->cat[cat].total_ns;
		w->ns[cause] += (double)s->cat[cat].total_ns;
	}
}

static const struct culprit *find_chief(const struct snapshot *s,
					enum cause cause, int only)
{
	for (size_t i = 0; i < s->nr_culprits; i++) {
		const struct culprit *culprit = &s->culprit[i];

		if (culprit->ns && cause_includes(cause, culprit) &&
		    (only < 0 || culprit->cat == only))
			return culprit;
	}
	return NULL;
}

/* Leaves @v alone, and returns false, if no cause reaches @floor_ns. */
static bool judge(struct verdict *v, const struct snapshot *s, int only,
		  uint64_t floor_ns)
{
	enum cause worst = CAUSE_NEIGHBOUR;
	double unsplit_ns = only < 0 ? (double)snapshot_unsplit_ns(s) : 0;
	struct weights w = {};

	weigh(&w, s, only);
	/* A quota did hold it, and may have for this long as well. */
	w.ns[CAUSE_OWN_QUOTA] += unsplit_ns;
	for (int cause = CAUSE_NEIGHBOUR; cause < CAUSES; cause++)
		if (w.ns[cause] > w.ns[worst])
			worst = cause;
	if (w.ns[worst] < (double)max_u64(floor_ns, 1))
		return false;
	v->cause = worst;
	v->basis = s;
	v->cause_ns = w.measured_ns[worst];
	v->chief = find_chief(s, worst, only);
	v->certain = !w.blind ||
		     (worst != CAUSE_NEIGHBOUR && worst != CAUSE_OWN_THREADS &&
		      worst != CAUSE_UNEXPLAINED);
	if (worst == CAUSE_OWN_QUOTA && unsplit_ns > 0)
		v->certain = (double)v->cause_ns >=
			     w.ns[CAUSE_UNEXPLAINED] + unsplit_ns;
	return true;
}

static bool judge_spike(struct verdict *v, const struct spike *spike)
{
	uint64_t total = spike->sum.cat[spike->cat].total_ns;

	/* A quarter at least, so that a slow wake-up from idle blames no one. */
	v->by_spike = spike->found &&
		      judge(v, &spike->sum, spike->cat, total / 4);
	return v->by_spike;
}

void verdict_reach(struct verdict *v, struct evidence *ev,
		   const struct verdict_limits *limits)
{
	const struct snapshot *sum = &ev->sum;
	double busy_ns = (double)(sum->has_cpu ? sum->cpu_ns : sum->span_ns);

	snapshot_settle(&ev->sum);
	snapshot_settle(&ev->spike.sum);
	if (busy_ns < LEAST_BUSY * (double)sum->span_ns)
		busy_ns = LEAST_BUSY * (double)sum->span_ns;
	*v = (struct verdict){
		.cause = CAUSE_QUIET,
		.certain = sum->cat[CAT_RUNDELAY].present &&
			   !snapshot_stolen_at_least(sum),
		.basis = sum,
		.floor_ns = (uint64_t)(limits->share * busy_ns),
	};
	if (ev->spike.marked && judge_spike(v, &ev->spike))
		return;
	if (!judge(v, sum, -1, v->floor_ns) &&
	    ev->spike.longest_ns >= limits->spike_ns)
		judge_spike(v, &ev->spike);
}
