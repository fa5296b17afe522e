// SPDX-License-Identifier: GPL-2.0-only

#include "explain/explain.h"

/*
 * A cgroup that hardly runs is measured against this much of the span instead
 * of its CPU time, or its few wake-ups would always look like a large loss.
 */
#define LEAST_BUSY 0.2

/* Past the first, a sum's smallest culprits are merged into their ancestors. */
#define MANY_CULPRITS 512
#define CULPRITS_KEPT 128

/*
 * Beside its callers, a cause counts from this share of all that was weighed.
 */
#define BESIDE_CALLERS 0.1
/*
 * Its own threads hide its callers only if they take this many times as much.
 */
#define THREADS_OVER_CALLERS 4
/* A second cause is given from this share of the first. */
#define SECOND_SHARE (1.0 / 3)
/* A spinlock's holder cannot be preempted, so contention alone is shorter. */
#define LONG_SPIN_NS (NSEC_PER_MSEC / 4)
/*
 * Healthy programs wait for their disks. That counts only from this share of the
 * span, as does pressure that nothing explains.
 */
#define NOTABLE_STALL 0.1
/* Beside its own I/O, another cause counts from this share of that. */
#define BESIDE_OWN_IO 0.25
/* A limit that others fill is named only if it has this many times any one's time. */
#define LIMIT_OVER_GROWER 4

void evidence_mark(struct evidence *ev, int cat, uint64_t from_ns,
		   uint64_t to_ns)
{
	if (categories[cat].part_of)
		cat = category_find(categories[cat].part_of);
	if (!category_is_cause(cat))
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
	for_each_category(cat) {
		const struct bucket *top = hist_top(&delta->cat[cat].hist);

		if (top && top->low_ns > *low_ns && category_is_cause(cat)) {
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
	int err = snapshot_add(&spike->sum, delta);
	struct blame blame = blame_of(&spike->sum.cat[spike->cat]);

	spike->found = true;
	spike->open = may_reopen &&
		      blame.unknown_ns > (int64_t)(blame.total_ns / 2);
	return err;
}

static int spike_follow(struct spike *spike, const struct snapshot *lead,
			const struct snapshot *delta, uint64_t end_ns)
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
		/*
		 * A long wait began to count before the interval in which it
		 * ended.
		 */
		if (snapshot_has_open_wait(lead, cat) &&
		    snapshot_add(&spike->sum, lead))
			return -ENOMEM;
		spike->from_ns = sub_or_zero(end_ns, spike->sum.span_ns +
							     delta->span_ns);
		spike->to_ns = end_ns;
		return spike_grow(spike, delta, true);
	}
	return spike->open ? spike_grow(spike, delta, false) : 0;
}

static int follow_lead(struct snapshot *lead, const struct snapshot *delta)
{
	for_each_category(cat)
		if (snapshot_has_open_wait(delta, cat))
			return snapshot_add(lead, delta);
	if (lead->span_ns)
		snapshot_clear(lead);
	return 0;
}

int evidence_add(struct evidence *ev, const struct snapshot *delta,
		 uint64_t end_ns)
{
	struct snapshot *const sums[] = { &ev->sum, &ev->lead, &ev->spike.sum };

	if (!ev->intervals++)
		ev->origin_wall_ns = delta->wall_ns - (int64_t)end_ns;
	else
		ev->absent_ns +=
			sub_or_zero(end_ns, ev->end_ns + delta->span_ns);
	ev->end_ns = end_ns;
	array_for_each(sum, sums, ARRAY_SIZE(sums)) {
		struct culprits *table = &(*sum)->culprits;

		if (table->len <= MANY_CULPRITS)
			continue;
		culprits_join_families(table, ev->victim, &ev->namer, false);
		culprits_condense(table, ev->victim, CULPRITS_KEPT);
	}
	return snapshot_add(&ev->sum, delta)				  ?:
		       spike_follow(&ev->spike, &ev->lead, delta, end_ns) ?:
		       follow_lead(&ev->lead, delta);
}

int evidence_copy(struct evidence *to, const struct evidence *from)
{
	*to = *from;
	to->sum = (struct snapshot){};
	to->lead = (struct snapshot){};
	to->spike.sum = (struct snapshot){};
	return snapshot_copy(&to->sum, &from->sum) ?:
		       snapshot_copy(&to->spike.sum, &from->spike.sum);
}

void evidence_free(struct evidence *ev)
{
	snapshot_free(&ev->sum);
	snapshot_free(&ev->lead);
	snapshot_free(&ev->spike.sum);
}

/* What speaks for one cause. */
struct weight {
	uint64_t measured_ns;
	double ns; /* with a share of the time that has no culprit */
	double largest_ns; /* from @cat */
	int cat;
	bool blind; /* most of the time that decides it has no culprit */
};

static void add_weight(struct weight *w, int cat, uint64_t measured_ns,
		       double ns, bool blind)
{
	w->measured_ns += measured_ns;
	w->ns += ns;
	w->blind |= blind && ns > 0;
	w->cat = ns > w->largest_ns ? cat : w->cat;
	w->largest_ns = fmax(ns, w->largest_ns);
}

/* The weights of all causes, from one span. */
struct scales {
	const struct snapshot *s;
	int only; /* a category, or -1 for all */
	bool background; /* no thread was seen to wait but those that asked to */
	struct weight of[CAUSES_MAX];
};

static bool is_all_background(const struct snapshot *s)
{
	bool any = false;

	for_each_culprit(c, &s->culprits) {
		if (!c->ns || c->cat == CAT_THROTTLE)
			continue;
		if (!(c->marks & CULPRIT_BACKGROUND))
			return false;
		any = true;
	}
	return any;
}

static const struct cause *counts_for(const struct culprit *c, bool background)
{
	return c->marks & CULPRIT_BACKGROUND && !background ? CAUSE_QUIET :
							      culprit_cause(c);
}

static struct weight *weight_of(struct scales *scales, const char *cause)
{
	return &scales->of[cause_named(cause) - causes];
}

/* The least that was spun while the holder's CPU, or its own, stood still. */
static uint64_t stalled_spin_ns(const struct snapshot *s)
{
	const struct cat_stat *stat = &s->cat[CAT_SPINLOCK];
	uint64_t ns = stat->has_events ? stat->total_ns : 0;

	for_each_bucket(b, &stat->hist)
		if (b->low_ns < LONG_SPIN_NS)
			ns = sub_or_zero(ns, b->count * b->high_ns);
	return min_u64(ns, snapshot_count(s, EXTRA_NODE, NODE_STEAL));
}

static bool is_notable(const struct snapshot *s, double ns)
{
	return ns >= NOTABLE_STALL * (double)s->span_ns;
}

uint64_t pressure_ns(const struct snapshot *s, int cat)
{
	if (cat == CAT_MEMSTALL)
		return snapshot_count(s, EXTRA_PSI, PSI_MEMORY);
	return sub_or_zero(snapshot_count(s, EXTRA_PSI, PSI_IO),
			   snapshot_count(s, EXTRA_PSI, PSI_IDLE_RING));
}

/* The two overlap, and that for memory also has the waits for a CPU within a stall. */
static void weigh_pressure(struct scales *scales)
{
	uint64_t io_ns = pressure_ns(scales->s, CAT_IOWAIT),
		 memory_ns = pressure_ns(scales->s, CAT_MEMSTALL);
	uint64_t stalled_ns, stolen_ns, ns;

	snapshot_sum(scales->s, CATEGORY_STALL, &stalled_ns);
	snapshot_stolen(scales->s, &stolen_ns);
	memory_ns = scales->s->cat[CAT_MEMSTALL].present ?
			    sub_or_zero(memory_ns, stolen_ns) :
			    memory_ns;
	ns = sub_or_zero(max_u64(io_ns, memory_ns), stalled_ns);
	if (ns > stalled_ns && is_notable(scales->s, (double)ns))
		add_weight(&scales->of[CAUSE_UNEXPLAINED - causes],
			   io_ns >= memory_ns ? CAT_IOWAIT : CAT_MEMSTALL, ns,
			   (double)ns, true);
}

static void weigh(struct scales *scales, int cat)
{
	const struct cat_stat *stat = &scales->s->cat[cat];
	const struct cause *usual = category_cause(cat);
	uint64_t part[CAUSES_MAX] = {}, total = stat->total_ns,
		 known = blame_of(stat).other_ns;
	/* Only for these does the culprit decide what kind of trouble it is. */
	bool is_stall = category_is(cat, CATEGORY_STALL),
	     vital = cat == CAT_RUNDELAY || is_stall;

	if (cat == CAT_SPINLOCK) {
		uint64_t ns = stalled_spin_ns(scales->s);

		add_weight(weight_of(scales, "hypervisor"), cat, ns, (double)ns,
			   false);
		total -= ns;
	}
	/* Only cgroups are many enough to overflow the table. */
	part[usual - causes] = known;
	for_each_culprit(c, &scales->s->culprits) {
		if (c->cat != cat)
			continue;
		part[counts_for(c, scales->background) - causes] += c->ns;
		known += c->ns;
	}
	/* A bare total, from procfs, may hide a quota too. */
	if (vital && (is_stall || !stat->has_events) && !known)
		usual = CAUSE_UNEXPLAINED;
	if (cat == CAT_IOWAIT && !known && scales->only < 0 &&
	    !is_notable(scales->s, (double)total))
		return;
	if (!known || part[usual - causes] == known || usual == CAUSE_QUIET) {
		add_weight(&scales->of[usual - causes], cat,
			   vital && known ? known : total, (double)total,
			   usual == CAUSE_UNEXPLAINED ||
				   (vital && known < (total + 1) / 2));
		return;
	}
	for (size_t i = 0; i < nr_causes; i++)
		add_weight(&scales->of[i], cat, part[i],
			   (double)part[i] * (double)total / (double)known,
			   usual == CAUSE_UNEXPLAINED ||
				   (vital && known < total / 2));
}

/* Two causes that are one trouble: @into gets all of the weight. */
static void pool(struct weight *into, struct weight *from)
{
	add_weight(into, from->cat, from->measured_ns, from->ns, from->blind);
	*from = (struct weight){};
}

/*
 * A server and its clients fill the CPUs that they have, however healthy. So
 * what else takes a fair part comes first.
 */
static void settle_callers(struct scales *scales, double floor_ns)
{
	struct weight *callers = weight_of(scales, "own-callers"),
		      *threads = weight_of(scales, "own-threads");
	double all_ns = 0, other_ns = 0;

	if (callers->ns * THREADS_OVER_CALLERS <= threads->ns)
		return;
	pool(callers, threads);
	for (struct weight *w = scales->of + 1; w < scales->of + nr_causes;
	     w++) {
		all_ns += w->ns;
		other_ns = fmax(other_ns, w == callers ? 0 : w->ns);
	}
	if (other_ns >= fmax(floor_ns, BESIDE_CALLERS * all_ns))
		*callers = (struct weight){};
}

/* A database waits for its own I/O however healthy, so likewise. */
static void settle_own_io(struct scales *scales, double floor_ns)
{
	struct weight *own = weight_of(scales, "own-io"),
		      *neighbours = weight_of(scales, "disk-neighbour");

	if (neighbours->ns < BESIDE_OWN_IO * own->ns)
		pool(own, neighbours);
	if (scales->only < 0 && !is_notable(scales->s, own->ns))
		*own = (struct weight){};
	for (struct weight *w = scales->of + 1; w < scales->of + nr_causes; w++)
		if (!causes[w - scales->of].is_own_doing &&
		    w->ns >= fmax(floor_ns, BESIDE_OWN_IO * own->ns))
			*own = (struct weight){};
}

/* A limit and those who fill it are one trouble. */
static void settle_memory(struct scales *scales)
{
	struct weight *own = weight_of(scales, "own-memory-limit"),
		      *others = weight_of(scales, "memory-neighbour");

	if (others->ns > own->ns)
		pool(others, own);
	else
		pool(own, others);
}

static uint64_t standing(const struct culprit *c)
{
	return c->via == VIA_SHARED ? c->rank_ns / LIMIT_OVER_GROWER :
				      c->rank_ns;
}

static const struct culprit *find_chief(const struct scales *scales,
					const struct cause *cause)
{
	const struct culprit *chief = NULL;

	for_each_culprit(c, &scales->s->culprits)
		if (c->ns && counts_for(c, scales->background) == cause &&
		    (scales->only < 0 || c->cat == scales->only) &&
		    (!chief || standing(c) > standing(chief)))
			chief = c;
	return chief;
}

static struct weight *heaviest(struct scales *scales, const struct weight *but)
{
	struct weight *worst = NULL;

	for (struct weight *w = scales->of + 1; w < scales->of + nr_causes; w++)
		worst = w != but && (!worst || w->ns > worst->ns) ? w : worst;
	return worst;
}

/* Leaves @v alone, and returns false, if no cause reaches @floor_ns. */
static bool judge(struct verdict *v, const struct snapshot *s, int only,
		  uint64_t floor_ns, bool by_pressure)
{
	struct scales scales = { s, only, is_all_background(s) };
	struct weight *quota = weight_of(&scales, "own-quota"),
		      *shared = weight_of(&scales, "shared-quota"), *worst,
		      *next, siblings = {};
	double unsplit_ns = only < 0 ? (double)snapshot_unsplit_ns(s) : 0,
	       least_ns = (double)max_u64(floor_ns, 1);

	for_each_category(cat)
		if (s->cat[cat].present && (only < 0 || cat == only))
			weigh(&scales, cat);
	if (shared->ns > quota->ns) {
		pool(shared, quota);
		quota = shared;
	} else {
		siblings = *shared;
		pool(quota, shared);
	}
	/* A quota did hold it, and may have for this long as well. */
	add_weight(quota, CAT_THROTTLE, 0, unsplit_ns, false);
	if (by_pressure)
		weigh_pressure(&scales);
	settle_memory(&scales);
	settle_own_io(&scales, least_ns);
	settle_callers(&scales, least_ns);
	worst = heaviest(&scales, NULL);
	if (worst->ns < least_ns)
		return false;
	v->cause = &causes[worst - scales.of];
	v->cat = worst->cat;
	v->basis = s;
	v->cause_ns = worst->measured_ns;
	v->certain = !worst->blind;
	if (worst == quota && unsplit_ns > 0)
		v->certain = (double)v->cause_ns >=
			     scales.of[nr_causes - 1].ns + unsplit_ns;
	v->chief = find_chief(&scales, v->cause);
	v->background = scales.background;
	least_ns = fmax(least_ns, SECOND_SHARE * worst->ns);
	/* Its own work queues up behind whatever the first cause is. */
	for (size_t i = 0; i < nr_causes; i++)
		scales.of[i].ns *= !causes[i].is_own_doing;
	/*
	 * Those who spent a lesser part of the quota may still be worth naming.
	 */
	if (siblings.ns)
		*shared = siblings;
	next = heaviest(&scales, worst);
	if (only < 0 && v->certain && !next->blind && next->measured_ns &&
	    next->ns >= least_ns)
		v->also = (struct second_cause){
			&causes[next - scales.of], next->cat, next->measured_ns,
			find_chief(&scales, &causes[next - scales.of])
		};
	return true;
}

struct verdict verdict_second(const struct verdict *v)
{
	return (struct verdict){ v->also.cause, v->also.cat, true,
				 false,		v->basis,    v->also.cause_ns,
				 v->also.chief };
}

const struct culprit *verdict_largest(const struct verdict *v,
				      enum culprit_kind kind)
{
	for_each_culprit(c, &v->basis->culprits)
		if (c->kind == kind && c->cat == v->cat)
			return c;
	return NULL;
}

const struct culprit *verdict_main_culprit(const struct snapshot *s)
{
	struct verdict v = {};

	if (judge(&v, s, -1, 1, false) && (v.chief || v.cat == CAT_THROTTLE))
		return v.chief;
	return s->culprits.len ? s->culprits.item : NULL;
}

static bool judge_spike(struct verdict *v, const struct spike *spike)
{
	uint64_t total = spike->sum.cat[spike->cat].total_ns;

	/*
	 * A quarter at least, so that a slow wake-up from idle blames no one.
	 */
	v->by_spike = spike->found &&
		      judge(v, &spike->sum, spike->cat, total / 4, false);
	return v->by_spike;
}

/* A source knows each task's share of a limit, but the victim may hold them all. */
static void settle(struct snapshot *s, const struct evidence *ev)
{
	const char *victim = ev->victim;
	struct path path = path_of("/%s", victim + (*victim == '/'));

	for_each_culprit(c, &s->culprits)
		if (c->via == VIA_SHARED &&
		    (!path.s[1] || cgroup_path_below(c->name, path.s)))
			c->via = VIA_NONE;
	snapshot_settle(s);
	culprits_roll_up_pods(&s->culprits, victim, &ev->namer);
}

void verdict_reach(struct verdict *v, struct evidence *ev,
		   const struct verdict_limits *limits)
{
	const struct snapshot *sum = &ev->sum;
	double busy_ns = (double)(sum->has_cpu ? sum->cpu_ns : sum->span_ns);

	settle(&ev->sum, ev);
	settle(&ev->spike.sum, ev);
	if (limits->one_thread)
		busy_ns = 0;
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
	if (!judge(v, sum, -1, v->floor_ns, !limits->one_thread) &&
	    ev->spike.longest_ns >= limits->spike_ns)
		judge_spike(v, &ev->spike);
}
