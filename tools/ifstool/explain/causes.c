// SPDX-License-Identifier: GPL-2.0-only
/* The verdicts: when each is given, and its words. */

#include "cgroup/settings.h"
#include "explain/explain.h"

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)min_u64(part, whole) / (double)max_u64(whole, 1);
}

struct short_text word_total(uint64_t ns, bool at_least)
{
	return short_text("%s%s", at_least ? "at least " : "",
			  text_ns((double)ns).s);
}

/*
 * A culprit may take time in several ways. A limit stands for its whole cause.
 */
static uint64_t taken_ns(const struct verdict *v)
{
	uint64_t ns = 0;

	if (!v->chief || v->chief->kind == CULPRIT_LIMIT)
		return v->cause_ns;
	for_each_culprit(c, &v->basis->culprits) {
		struct culprit alike = *v->chief;

		alike.cat =
			v->by_spike || !category_is(v->cat, CATEGORY_STOLEN) ||
					!category_is(c->cat, CATEGORY_STOLEN) ?
				v->chief->cat :
				c->cat;
		alike.via = c->via;
		alike.marks = (c->marks & ~CULPRIT_BACKGROUND) |
			      (v->chief->marks & CULPRIT_BACKGROUND);
		if (culprit_same(c, &alike) && culprit_cause(c) == v->cause)
			ns += c->ns;
	}
	return ns ?: v->chief->ns;
}

static struct phrase share_of_stolen(const struct verdict *v, const char *who,
				     const char *victim)
{
	uint64_t lost_ns;

	snapshot_stolen(v->basis, &lost_ns);
	return phrase("%s took %.0f%% of the %s%s that %s lost%s", who,
		      percent(taken_ns(v), lost_ns), text_ns((double)lost_ns).s,
		      snapshot_stolen_at_least(v->basis) ? " or more" : "",
		      victim,
		      v->certain ? "" : "; who held the CPU is mostly unknown");
}

/*
 * For a category that is no part of "stolen", and so cannot be a share of it.
 */
static struct phrase wait_behind(const struct verdict *v, const char *who,
				 const char *victim, const char *what)
{
	struct phrase line = phrase("%s waited %s %s", victim,
				    text_ns((double)v->cause_ns).s, what);

	if (v->chief)
		phrase_add(&line, ", %.0f%% of it behind %s",
			   percent(taken_ns(v), v->cause_ns), who);
	return line;
}

/*
 * What the kernel does for the victim is a part of the victim's work. RCU's
 * callbacks run where they were queued, and so mostly on top of who did that.
 */
static bool is_own_work(const struct culprit *c)
{
	return (c->kind == CULPRIT_SELF && c->via && c->via != VIA_QUOTA) ||
	       (c->kind == CULPRIT_SOFTIRQ && !strcmp(c->name, "RCU"));
}

/* Why a large loss is no trouble. */
static const char *word_excuse(const struct verdict *v, uint64_t stolen_ns)
{
	uint64_t own_ns = 0, niced_ns = 0;

	for_each_culprit(c, &v->basis->culprits) {
		if (c->marks & CULPRIT_BACKGROUND)
			niced_ns += c->ns;
		else if (is_own_work(c))
			own_ns += c->ns;
	}
	if (stolen_ns < v->floor_ns || own_ns + niced_ns <= stolen_ns / 2)
		return "";
	return own_ns > niced_ns ? ", mostly to the kernel's work for it" :
				   ", mostly in threads that asked to wait";
}

static struct phrase word_quiet(const struct verdict *v, const char *who,
				const char *victim, const struct meta *meta)
{
	uint64_t stolen_ns;

	if (!snapshot_stolen(v->basis, &stolen_ns))
		return phrase(
			"no verdict: nothing that %s can lose was measured",
			victim);
	return phrase(
		"quiet%s: %s lost %s in %s%s",
		v->certain ? "" : ", as far as was measured", victim,
		word_total(stolen_ns, snapshot_stolen_at_least(v->basis)).s,
		text_ns((double)v->basis->span_ns).s,
		word_excuse(v, stolen_ns));
}

static struct phrase word_locks(const struct verdict *v, const char *who,
				const char *victim, const struct meta *meta)
{
	return wait_behind(v, who, victim, "for kernel locks");
}

static struct phrase word_hypervisor(const struct verdict *v, const char *who,
				     const char *victim,
				     const struct meta *meta)
{
	if (v->cat == CAT_SPINLOCK)
		return phrase("%s spun %s for locks while %s held CPUs back",
			      victim, text_ns((double)v->cause_ns).s, who);
	return phrase("%s took %s from %s", who, text_ns((double)taken_ns(v)).s,
		      victim);
}

struct path limit_cgroup(const struct culprit *limit)
{
	const char *slash = limit ? strrchr(limit->name, '/') : NULL;

	return slash ? path_of("%.*s", (int)(slash - limit->name),
			       limit->name) :
		       (struct path){};
}

static struct short_text word_value(const struct verdict *v,
				    const struct meta *meta)
{
	struct path path = limit_cgroup(verdict_limit(v));
	struct cpu_settings now = settings_cpu(meta, *path.s ? path.s : "/");

	if (!now.quota_us)
		return (struct short_text){};
	return short_text(" (a limit of %.3g CPUs)",
			  (double)now.quota_us / (double)now.period_us);
}

/* "its CPU quota", or "the CPU quota of shop" */
static struct phrase name_limit(const struct culprit *limit, const char *victim,
				const struct meta *meta)
{
	struct path path = limit_cgroup(limit);
	struct phrase name = cgroup_title(meta, path.s);

	if (!*path.s)
		return phrase("its %s budget",
			      strcmp(limit->name, LIMIT_DEADLINE) ?
				      "real-time" :
				      "deadline");
	return strcmp(name.s, victim) ? phrase("the CPU quota of %s", name.s) :
					phrase("its CPU quota");
}

/* A source may not tell all of the throttling from run delay. */
static struct phrase word_quota(const struct verdict *v, const char *who,
				const char *victim, const struct meta *meta)
{
	uint64_t unsplit_ns = snapshot_unsplit_ns(v->basis), lost_ns;

	snapshot_stolen(v->basis, &lost_ns);
	if (v->certain && unsplit_ns <= lost_ns / 50)
		return phrase("%s%s", share_of_stolen(v, who, victim).s,
			      word_value(v, meta).s);
	lost_ns += unsplit_ns;
	return phrase(
		"a CPU quota took %.0f%% to %.0f%% of the %s that %s lost",
		percent(v->cause_ns, lost_ns),
		percent(v->cause_ns + unsplit_ns, lost_ns),
		text_ns((double)lost_ns).s, victim);
}

static struct phrase word_shared_quota(const struct verdict *v, const char *who,
				       const char *victim,
				       const struct meta *meta)
{
	struct phrase line = share_of_stolen(v, who, victim);

	phrase_add(&line, ", by spending %s%s",
		   verdict_limit(v) ?
			   name_limit(verdict_limit(v), victim, meta).s :
			   "a CPU quota that they share",
		   word_value(v, meta).s);
	return line;
}

static struct phrase word_callers(const struct verdict *v, const char *who,
				  const char *victim, const struct meta *meta)
{
	return share_of_stolen(
		v,
		v->chief ? phrase("%s, which it serves or calls,", who).s : who,
		victim);
}

static bool is_budget(const struct culprit *c)
{
	return c->kind == CULPRIT_LIMIT && c->cat == CAT_RUNDELAY;
}

static bool is_spender(const struct culprit *c)
{
	return c->via == VIA_QUOTA && c->kind == CULPRIT_CGROUP;
}

static bool is_own_thread(const struct culprit *c)
{
	return c->kind == CULPRIT_SELF && c->cat == CAT_RUNDELAY && !c->via;
}

static bool is_caller(const struct culprit *c)
{
	return c->marks & CULPRIT_CALLER;
}

static bool is_interrupt(const struct culprit *c)
{
	return c->cat == CAT_RUNDELAY &&
	       (c->via == VIA_NET_RX || c->via == VIA_KSOFTIRQD ||
		c->kind == CULPRIT_IRQ || c->kind == CULPRIT_VECTOR ||
		c->kind == CULPRIT_SOFTIRQ);
}

const struct cause causes[] = {
	{ "quiet", .claims = is_own_work, .headline = word_quiet,
	  .advice = { "If it is slow only now and then, catch a spike with 'ifstool watch'. Otherwise look at disk, memory and network with 'ifstool intp'." } },
	{ "neighbour",
	  "many small neighbours",
	  { "Give {victim} CPUs of its own, by leaving them out of its neighbours' cpuset.cpus." },
	  .advise = advise_neighbour,
	  .culprits_advice = true },
	{ "own-quota",
	  "its CPU quota",
	  { "Run no more threads than the quota has CPUs: more use it up early in each period.",
	    "Or allow bursts, with cpu.max.burst or cpu.cfs_burst_us." },
	  .claims = is_budget,
	  .headline = word_quota,
	  .advise = advise_own_quota },
	{ "shared-quota", "its siblings", .claims = is_spender,
	  .headline = word_shared_quota, .advise = advise_shared_quota },
	{ "own-threads",
	  "its own threads",
	  { "Run fewer threads in {victim}, or give it more CPUs: check cpuset.cpus and the threads' affinity.",
	    "If it has child cgroups, 'ifstool top' shows which of them take from which." },
	  .claims = is_own_thread },
	{ "own-callers",
	  "its own callers",
	  { "Nothing unrelated is in its way, and holding its callers back would only slow {victim} down. For more throughput, give them more CPUs between them." },
	  .claims = is_caller,
	  .headline = word_callers },
	{ "interrupts",
	  "interrupts",
	  { "'ifstool interrupts' shows the rate on each CPU, and 'ifstool irqjitter' the time in each handler." },
	  .claims = is_interrupt,
	  .advise = advise_interrupts,
	  .culprits_advice = true },
	{ "locks",
	  "kernel locks",
	  { "Find the lock and its callers with 'perf lock contention -ab'." },
	  .headline = word_locks,
	  .advise = advise_locks },
	{ "hypervisor",
	  "the hypervisor",
	  { "The loss is outside this machine: ask for dedicated CPUs, or move it to another host." },
	  .headline = word_hypervisor },
	{ "unexplained", "waiting for a CPU", .advise = advise_unexplained },
};

const size_t nr_causes = ARRAY_SIZE(causes);
_Static_assert(ARRAY_SIZE(causes) <= CAUSES_MAX,
	       "weights have a place a cause");

const struct cause *cause_named(const char *name)
{
	int row = table_find(causes, name);

	return row < 0 ? CAUSE_UNEXPLAINED : &causes[row];
}

const struct cause *category_cause(int cat)
{
	return category_is_cause(cat) ?
		       cause_named(categories[cat].verdict ?: "") :
		       CAUSE_QUIET;
}

const struct cause *culprit_cause(const struct culprit *culprit)
{
	const struct kind_info *kind = &culprit_kinds[culprit->kind];

	array_for_each(cause, causes, nr_causes)
		if (cause->claims && cause->claims(culprit))
			return cause;
	return kind->flags & KIND_BLAMELESS ? CAUSE_QUIET :
					      category_cause(culprit->cat);
}

static struct phrase name_taker(const struct verdict *v, const char *victim,
				const struct meta *meta)
{
	if (v->chief && v->chief->kind == CULPRIT_LIMIT)
		return name_limit(v->chief, victim, meta);
	if (v->chief && v->chief->kind == CULPRIT_CGROUP && v->chief->via &&
	    !is_spender(v->chief))
		return phrase("%s of %s",
			      v->chief->via == VIA_KWORKER ?
				      "the kernel work" :
				      "the network traffic",
			      culprit_name(v->chief, NAME_IN_PROSE, meta).s);
	if (v->chief)
		return culprit_name(v->chief, NAME_IN_PROSE, meta);
	if (v->cause == CAUSE_UNEXPLAINED && !verdict_is_blind(v))
		return phrase("something unknown");
	return phrase(
		"%s",
		(verdict_is_blind(v) ? CAUSE_UNEXPLAINED : v->cause)->subject ?:
			"");
}

static struct phrase word_cause(const struct verdict *v, const char *victim,
				const struct meta *meta)
{
	uint64_t spike_ns = v->basis->cat[v->cat].total_ns;
	const char *category = category_name(v->cat);
	struct phrase who = name_taker(v, victim, meta);

	if (v->by_spike)
		return phrase(
			"%s took %.0f%% of the %s that %s lost in a spike of %s",
			who.s, percent(taken_ns(v), spike_ns),
			text_ns((double)spike_ns).s, victim, category);
	if (v->cause->headline)
		return v->cause->headline(v, who.s, victim, meta);
	if (!category_is(v->cat, CATEGORY_STOLEN))
		return wait_behind(v, who.s, victim,
				   phrase("in %s", category).s);
	return share_of_stolen(v, who.s, victim);
}

struct phrase verdict_headline(const struct verdict *v, const char *victim,
			       const struct meta *meta)
{
	struct phrase name = cgroup_title(meta, victim),
		      line = word_cause(v, name.s, meta);
	struct verdict second = verdict_second(v);
	uint64_t lost_ns;

	if (!second.cause)
		return line;
	snapshot_stolen(v->basis, &lost_ns);
	if (!category_is(v->cat, CATEGORY_STOLEN) ||
	    !category_is(second.cat, CATEGORY_STOLEN))
		phrase_add(&line, "; and %s",
			   word_cause(&second, name.s, meta).s);
	else
		phrase_add(&line, "; and %s took %.0f%%%s",
			   name_taker(&second, name.s, meta).s,
			   percent(taken_ns(&second), lost_ns),
			   second.cat == CAT_THROTTLE && second.chief &&
					   is_spender(second.chief) ?
				   ", by spending a quota that they share" :
				   "");
	return line;
}
