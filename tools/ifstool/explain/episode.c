// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a cgroup loses far more than it usually does. An interval must stand out
 * twice: in loss for each second, so that a job which always waits does not; and
 * in loss for the CPU time that it got, so that one which is only busier does not.
 */
#include "explain/chronicle.h"

/* Shares of an interval. */
#define LEAST_LOSS 0.1
#define FULLY_ACTIVE 0.05
/* An interval stands out at this many times the usual loss for its CPU time, */
#define TIMES_USUAL 1.5
/* and this many deviations over the mean, within these multiples of the mean. */
#define DEVIATIONS 3
#define LEAST_RISE 0.25
#define MOST_RISE 2

#define MEMORY_S 1200.0 /* of active time */
#define WARM_UP_NS (5 * NSEC_PER_SEC)
#define LULL_NS (5 * NSEC_PER_SEC)
#define LEAST_EXCESS_NS 2e8
/* A cgroup with children is judged only while this much of its loss is its own. */
#define OWN_PART 0.8

/* One interval, in shares of its length. */
struct loss_rates {
	double seconds, cpu, lost[NR_LOSSES];
};

static uint64_t unexplained_ns(const struct snapshot *s)
{
	uint64_t stalled_ns, lost_ns;

	snapshot_sum(s, CATEGORY_STALL, &stalled_ns);
	snapshot_lost(s, &lost_ns);
	return max_u64(sub_or_zero(pressure_ns(s, CAT_IOWAIT), stalled_ns),
		       sub_or_zero(pressure_ns(s, CAT_MEMSTALL), lost_ns));
}

/* What a healthy cgroup does to itself is left out. */
static struct loss_rates rates_of(const struct snapshot *s)
{
	double span_ns = (double)s->span_ns;
	struct loss_rates r = { span_ns / 1e9,
				s->has_cpu ? (double)s->cpu_ns / span_ns : 1 };
	uint64_t ns[NR_LOSSES] = { [CAT_KNOWN] = unexplained_ns(s) };

	for (int cat = 0; cat < CAT_KNOWN; cat++)
		ns[cat] = category_is_cause(cat) ? s->cat[cat].total_ns : 0;
	for_each_culprit(c, &s->culprits)
		if (c->cat < CAT_KNOWN && ns[c->cat] && !culprit_is_foreign(c))
			ns[c->cat] = sub_or_zero(ns[c->cat], c->ns);
	for (int i = 0; i < NR_LOSSES; i++)
		r.lost[i] = (double)ns[i] / span_ns;
	return r;
}

static void learn(struct usual_loss *b, const struct loss_rates *r)
{
	double demand = r->cpu, weight, kept;

	array_for_each(lost, r->lost, NR_LOSSES)
		demand += *lost;
	b->seen_ns += (uint64_t)(r->seconds * 1e9);
	weight = fmin(1, demand / FULLY_ACTIVE) * r->seconds;
	kept = 1 / (1 + weight / MEMORY_S);
	b->active_s = kept * b->active_s + weight;
	b->cpu_s = kept * b->cpu_s + weight * r->cpu;
	for (int i = 0; i < NR_LOSSES; i++) {
		b->lost_s[i] = kept * b->lost_s[i] + weight * r->lost[i];
		b->squares[i] =
			kept * b->squares[i] + weight * r->lost[i] * r->lost[i];
	}
}

static void absorb(struct usual_loss *b, const struct usual_loss *more)
{
	double kept = exp(-more->active_s / MEMORY_S);

	b->active_s = kept * b->active_s + more->active_s;
	b->cpu_s = kept * b->cpu_s + more->cpu_s;
	for (int i = 0; i < NR_LOSSES; i++) {
		b->lost_s[i] = kept * b->lost_s[i] + more->lost_s[i];
		b->squares[i] = kept * b->squares[i] + more->squares[i];
	}
}

/* By how much its losses that stand out exceed the usual; 0 if none does. */
static double excess_of(const struct usual_loss *b, const struct loss_rates *r)
{
	double active_s = b->active_s + 1e-3, excess = 0;

	for (int i = 0; i < NR_LOSSES; i++) {
		double mean = b->lost_s[i] / active_s, spread, per_cpu;

		if (r->lost[i] < LEAST_LOSS)
			continue;
		spread = sqrt(fmax(0, b->squares[i] / active_s - mean * mean));
		spread = fmin(fmax(DEVIATIONS * spread, LEAST_RISE * mean),
			      MOST_RISE * mean);
		per_cpu = b->lost_s[i] / (b->cpu_s + 1e-3);
		if (r->lost[i] >= mean + spread + LEAST_LOSS / 2 &&
		    r->lost[i] >= TIMES_USUAL * per_cpu * r->cpu + LEAST_LOSS)
			excess += r->lost[i] - mean;
	}
	return excess;
}

static int note(const struct episode *e, const struct verdict *v,
		struct incidents *found)
{
	const char *cgroup = e->evidence.victim;
	struct phrase headline = verdict_headline(v, cgroup, &e->meta),
		      culprit = v->chief ? culprit_name(v->chief, NAME_IN_JSON,
							&e->meta) :
					   (struct phrase){};
	struct incident incident = {
		e->from_ns,
		e->to_ns,
		.cgroup = cgroup,
		.container = container_of_cgroup(&e->meta, cgroup) ?: "",
		.verdict = v->cause->name,
		.culprit = culprit.s,
		.headline = headline.s,
	};

	snapshot_lost(v->basis, &incident.lost_ns);
	incident.weight_ns = max_u64(incident.lost_ns, v->cause_ns);
	return incidents_add(found, &incident);
}

/* A pod that came and went was never described, and its name is soon forgotten. */
static void name_chief(struct episode *e, const struct culprit *chief)
{
	const struct namer *namer = &e->evidence.namer;
	struct identity id;
	struct phrase buf;

	if (!chief || !namer->name || !is_in_pod(chief->name) ||
	    chief->kind != CULPRIT_CGROUP)
		return;
	id = namer->name(namer->ctx, chief->name, &buf);
	identity_record(&e->meta, &id);
}

static int report(struct episode *e, struct incidents *found)
{
	static const struct verdict_limits limits = VERDICT_DEFAULTS;
	struct evidence ev = {};
	struct verdict v;
	int err;

	if (!e->changed || e->excess_ns < LEAST_EXCESS_NS)
		return 0;
	e->changed = false;
	culprits_join_families(&e->evidence.sum.culprits, e->evidence.victim,
			       &e->evidence.namer, false);
	err = evidence_copy(&ev, &e->evidence);
	if (!err)
		verdict_reach(&v, &ev, &limits);
	if (!err && verdict_is_trouble(&v)) {
		name_chief(e, v.chief);
		name_chief(e, v.also.chief);
		err = note(e, &v, found);
	}
	evidence_free(&ev);
	return err;
}

/* Those within it end too. What it lost becomes a part of the usual. */
static int end_from(struct detector *d, int level, struct incidents *found)
{
	int err = 0;

	for (int i = EPISODE_LEVELS - 1; i >= level; i--) {
		struct episode *e = d->episode[i];

		if (!e)
			continue;
		err = report(e, found) ?: err;
		absorb(&d->usual[i], &e->during);
		evidence_free(&e->evidence);
		snapshot_free(&e->lull);
		meta_free(&e->meta);
		free(e);
		d->episode[i] = NULL;
	}
	return err;
}

static int extend(struct episode *e, const struct observation *seen,
		  double excess)
{
	int err = 0;

	if (e->lull.span_ns)
		err = evidence_add(&e->evidence, &e->lull,
				   seen->from_ns - e->from_ns);
	snapshot_clear(&e->lull);
	e->to_ns = seen->to_ns;
	e->excess_ns += excess * (double)seen->delta->span_ns;
	e->changed = true;
	return err   ?:
		       evidence_add(&e->evidence, seen->delta,
				    seen->to_ns - e->from_ns);
}

static int begin(struct detector *d, int level, const struct observation *seen)
{
	d->episode[level] = calloc(1, sizeof(struct episode));
	if (!d->episode[level])
		return -ENOMEM;
	d->episode[level]->from_ns = seen->from_ns;
	d->episode[level]->evidence.victim = d->cgroup;
	d->episode[level]->evidence.namer = d->namer;
	if (level + 1 < EPISODE_LEVELS)
		d->usual[level + 1] = (struct usual_loss){};
	return 0;
}

static bool is_its_own(const struct observation *seen)
{
	uint64_t all_ns, own_ns;

	if (!seen->own)
		return true;
	snapshot_lost(seen->delta, &all_ns);
	snapshot_lost(seen->own, &own_ns);
	return (double)own_ns >= OWN_PART * (double)all_ns &&
	       (double)seen->own->cpu_ns >=
		       OWN_PART * (double)seen->delta->cpu_ns;
}

/* A parent's own time may be only that of children which were not yet found. */
static bool is_known(const struct usual_loss *b, const struct observation *seen)
{
	return seen->own ? b->active_s * 1e9 >= WARM_UP_NS :
			   b->seen_ns >= WARM_UP_NS;
}

int detector_observe(struct detector *d, const struct observation *seen,
		     struct incidents *found)
{
	struct loss_rates r = {};
	int err = 0;

	if (seen->delta->span_ns && is_its_own(seen))
		r = rates_of(seen->delta);
	for (int level = 0; !err && level < EPISODE_LEVELS; level++) {
		struct usual_loss *usual = &d->usual[level];
		double excess = is_known(usual, seen) ? excess_of(usual, &r) :
							0;
		struct episode *e;

		if (!d->episode[level] && !excess) {
			learn(usual, &r);
			break;
		}
		if (!d->episode[level] && begin(d, level, seen))
			return -ENOMEM;
		e = d->episode[level];
		learn(&e->during, &r);
		err = excess ? extend(e, seen, excess) :
			       snapshot_add(&e->lull, seen->delta);
		if (e->lull.span_ns >= LULL_NS ||
		    seen->to_ns - e->from_ns >= INCIDENT_MAX_NS)
			return end_from(d, level, found) ?: err;
	}
	return err;
}

int detector_report(struct detector *d, struct incidents *found)
{
	int err = 0;

	array_for_each(e, d->episode, EPISODE_LEVELS)
		if (!err && *e)
			err = report(*e, found);
	return err;
}

int detector_end(struct detector *d, struct incidents *found)
{
	return end_from(d, 0, found);
}
