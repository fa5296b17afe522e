// SPDX-License-Identifier: GPL-2.0-only
/* The verdicts: when each is given, its words, and its advice. */

#include "explain/explain.h"

#define MEASURE_AGAIN \
	"Measure again as root with --source kernel or bpf, which tell a neighbour from the cgroup's own threads."

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)min_u64(part, whole) / (double)max_u64(whole, 1);
}

struct short_text word_total(uint64_t ns, bool at_least)
{
	return short_text("%s%s", at_least ? "at least " : "",
			  text_ns((double)ns).s);
}

static uint64_t taken_ns(const struct verdict *v)
{
	return v->chief ? v->chief->ns : v->cause_ns;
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

/* For a category that is no part of "stolen", and so cannot be a share of it. */
static struct phrase wait_behind(const struct verdict *v, const char *who,
				 const char *victim, const char *what)
{
	struct phrase line = phrase("%s waited %s %s", victim,
				    text_ns((double)v->cause_ns).s, what);

	if (v->chief)
		phrase_add(&line, ", %.0f%% of it behind %s",
			   percent(v->chief->ns, v->cause_ns), who);
	return line;
}

static struct phrase word_quiet(const struct verdict *v, const char *who,
				const char *victim)
{
	uint64_t stolen_ns;

	if (!snapshot_stolen(v->basis, &stolen_ns))
		return phrase(
			"no verdict: nothing that %s can lose was measured",
			victim);
	return phrase(
		"quiet%s: %s lost %s in %s",
		v->certain ? "" : ", as far as was measured", victim,
		word_total(stolen_ns, snapshot_stolen_at_least(v->basis)).s,
		text_ns((double)v->basis->span_ns).s);
}

static struct phrase word_locks(const struct verdict *v, const char *who,
				const char *victim)
{
	return wait_behind(v, who, victim, "for kernel locks");
}

static struct phrase word_hypervisor(const struct verdict *v, const char *who,
				     const char *victim)
{
	return phrase("%s took %s from %s", who, text_ns((double)taken_ns(v)).s,
		      victim);
}

/* A source may not tell all of the throttling from run delay. */
static struct phrase word_quota(const struct verdict *v, const char *who,
				const char *victim)
{
	uint64_t unsplit_ns = snapshot_unsplit_ns(v->basis), lost_ns;

	snapshot_stolen(v->basis, &lost_ns);
	if (v->certain && unsplit_ns <= lost_ns / 50)
		return share_of_stolen(v, who, victim);
	lost_ns += unsplit_ns;
	return phrase(
		"a CPU quota took %.0f%% to %.0f%% of the %s that %s lost",
		percent(v->cause_ns, lost_ns),
		percent(v->cause_ns + unsplit_ns, lost_ns),
		text_ns((double)lost_ns).s, victim);
}

/* Weights count among siblings: returns the length of the two paths' parent. */
static size_t shared_len(const char *a, const char *b)
{
	size_t len = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		len = a[i] == '/' ? i + 1 : len;
	return len;
}

static struct phrase advise_weight(const char *victim, const char *culprit)
{
	const char *below = text_after(victim, culprit);
	size_t len = shared_len(victim, culprit);

	if (!strcmp(culprit, "/") || (below && *below == '/'))
		return phrase(
			"Move the processes that sit directly in %s into a cgroup of their own, and lower its cpu.weight.",
			cgroup_title(NULL, culprit).s);
	return phrase(
		"Lower the cpu.weight of %.*s, which competes with %.*s, or cap %s with cpu.max.",
		(int)(len + strcspn(culprit + len, "/")), culprit,
		(int)(len + strcspn(victim + len, "/")), victim, culprit);
}

static struct phrase advise_neighbour(const struct verdict *v,
				      const char *victim)
{
	if (!v->chief || v->chief->kind != CULPRIT_CGROUP || !*v->chief->name)
		return (struct phrase){};
	return advise_weight(victim, cgroup_name(v->chief->name));
}

static struct phrase advise_interrupts(const struct verdict *v,
				       const char *victim)
{
	if (v->chief && text_after(v->chief->name, "NET_"))
		return phrase(
			"Move the network's interrupts, and its RPS and XPS masks, off the CPUs of %s.",
			victim);
	return phrase("Move %s to CPUs that take fewer interrupts.", victim);
}

static struct phrase advise_unexplained(const struct verdict *v,
					const char *victim)
{
	if (v->cat == CAT_RUNDELAY)
		return phrase(MEASURE_AGAIN);
	return phrase("This ifstool has no verdict for %s: ask a newer one.",
		      category_name(v->cat));
}

const struct cause causes[] = {
	{ "quiet", .headline = word_quiet,
	  .advice = { "If it is slow only now and then, catch a spike with 'ifstool watch'. Otherwise look at disk, memory and network with 'ifstool intp'." } },
	{ "neighbour",
	  "many small neighbours",
	  { "Give {victim} CPUs of its own, by leaving them out of its neighbours' cpuset.cpus." },
	  .advise = advise_neighbour,
	  .culprits_advice = true },
	{ "own-quota",
	  "its CPU quota",
	  { "Raise the CPU limit (cpu.max) of {victim} or of its ancestor, or allow bursts with cpu.max.burst.",
	    "Run no more threads than the quota has CPUs: more use it up early in each period." },
	  .headline = word_quota },
	{ "own-threads",
	  "its own threads",
	  { "Run fewer threads in {victim}, or give it more CPUs: check cpuset.cpus and the threads' affinity.",
	    "If it has child cgroups, 'ifstool top' shows which of them take from which." },
	  .category = "rundelay",
	  .kind = "self" },
	{ "interrupts",
	  "interrupts",
	  { "'ifstool interrupts' shows the rate on each CPU, and 'ifstool irqjitter' the time in each handler." },
	  .advise = advise_interrupts,
	  .culprits_advice = true },
	{ "locks",
	  "kernel locks",
	  { "Find the lock and its callers with 'perf lock contention -ab'." },
	  .headline = word_locks },
	{ "hypervisor",
	  "the hypervisor",
	  { "The loss is outside this machine: ask for dedicated CPUs, or move it to another host." },
	  .headline = word_hypervisor },
	{ "unexplained", "waiting for a CPU", .advise = advise_unexplained },
};

const size_t nr_causes = ARRAY_SIZE(causes);
_Static_assert(ARRAY_SIZE(causes) <= CAUSES_MAX,
	       "weights have a place a cause");

const struct cause *category_cause(int cat)
{
	int row = table_find(causes, categories[cat].verdict ?: "");

	if (!category_is_cause(cat))
		return CAUSE_QUIET;
	return row < 0 ? CAUSE_UNEXPLAINED : &causes[row];
}

const struct cause *culprit_cause(const struct culprit *culprit)
{
	const struct kind_info *kind = &culprit_kinds[culprit->kind];

	array_for_each(cause, causes, nr_causes)
		if (cause->kind && !strcmp(cause->kind, kind->name) &&
		    category_find(cause->category) == culprit->cat)
			return cause;
	return kind->flags & KIND_BLAMELESS ? CAUSE_QUIET :
					      category_cause(culprit->cat);
}

/* Whether it is about a wait for a CPU whose culprits are mostly unknown. */
static bool is_blind(const struct verdict *v)
{
	return !v->certain && v->cat == CAT_RUNDELAY;
}

struct phrase verdict_headline(const struct verdict *v, const char *victim,
			       const struct meta *meta)
{
	uint64_t spike_ns = v->basis->cat[v->cat].total_ns;
	const char *category = category_name(v->cat);
	struct phrase name = cgroup_title(meta, victim), who;

	if (v->chief)
		who = culprit_name(v->chief, NAME_IN_PROSE, meta);
	else if (v->cause == CAUSE_UNEXPLAINED && !is_blind(v))
		who = phrase("something unknown");
	else
		who = phrase(
			"%s",
			(is_blind(v) ? CAUSE_UNEXPLAINED : v->cause)->subject ?:
				"");
	if (v->by_spike)
		return phrase(
			"%s took %.0f%% of the %s that %s lost in a spike of %s",
			who.s, percent(taken_ns(v), spike_ns),
			text_ns((double)spike_ns).s, name.s, category);
	if (v->cause->headline)
		return v->cause->headline(v, who.s, name.s);
	if (!category_is(v->cat, CATEGORY_STOLEN))
		return wait_behind(v, who.s, name.s,
				   phrase("in %s", category).s);
	return share_of_stolen(v, who.s, name.s);
}

static struct phrase fill_in(const char *text, const char *victim, uint64_t id)
{
	struct phrase out = {};

	while (*text) {
		size_t len = *text == '{' ? strcspn(text, "}") + 1 :
					    strcspn(text, "{");

		if (text_after(text, "{victim}"))
			phrase_add(&out, "%s", victim);
		else if (text_after(text, "{id}"))
			phrase_add(&out, "%" PRIu64, id);
		else
			phrase_add(&out, "%.*s", (int)len, text);
		text += len;
	}
	return out;
}

size_t verdict_advice(const struct verdict *v, const char *victim,
		      struct phrase steps[ADVICE_MAX])
{
	const char *of_kind = v->chief ? culprit_kinds[v->chief->kind].advice :
					 NULL;
	const struct cause *cause = v->cause;
	struct phrase name = cgroup_title(NULL, victim);
	size_t nr;

	steps[0] = (struct phrase){};
	if (is_blind(v) && cause->advise)
		steps[0] = phrase(MEASURE_AGAIN);
	else if (of_kind && cause->culprits_advice)
		steps[0] = fill_in(of_kind, name.s, v->chief->id);
	else if (cause->advise)
		steps[0] = cause->advise(v, name.s);
	nr = !!*steps[0].s;
	for (size_t i = 0; i < ARRAY_SIZE(cause->advice) && cause->advice[i];
	     i++)
		steps[nr++] = fill_in(cause->advice[i], name.s, 0);
	return nr;
}
