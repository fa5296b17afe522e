// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "explain/advice.h"
#include "util/text.h"

#define MEASURE_AGAIN \
	"Measure again as root with --source kernel or bpf, which tell a neighbour from the cgroup's own threads."

static __printf(1, 2) struct phrase say(const char *fmt, ...)
{
	struct phrase phrase;
	va_list args;

	va_start(args, fmt);
	vsnprintf(phrase.s, sizeof(phrase.s), fmt, args);
	va_end(args);
	return phrase;
}

const char *container_of_cgroup(const struct meta *meta, const char *path)
{
	if (!meta)
		return NULL;
	return meta_get(meta, say(META_CONTAINER "%s", cgroup_name(path)).s);
}

struct phrase word_container(const struct identity *id)
{
	if (*id->pod)
		return say("%s/%s%s%s", id->namespace, id->pod,
			   *id->container ? "/" : "", id->container);
	return *id->container ? say("%s", id->container) :
				say("%.12s", id->container_id);
}

struct phrase word_cgroup(const struct meta *meta, const char *path)
{
	const char *container = container_of_cgroup(meta, path);

	if (container)
		return say("%s (%s)", container, cgroup_name(path));
	return say("%s",
		   strcmp(path, "/") ? cgroup_name(path) : "the root cgroup");
}

struct phrase word_culprit(const struct meta *meta,
			   const struct culprit *culprit)
{
	switch (culprit->kind) {
	case CULPRIT_CGROUP:
		if (!*culprit->name)
			return say("cgroup %" PRIu64, culprit->id);
		return word_cgroup(meta, culprit->name);
	case CULPRIT_SELF:
		return say("its own threads");
	case CULPRIT_KTHREAD:
		return say("kernel threads");
	case CULPRIT_IDLE:
		return say("waking an idle CPU");
	case CULPRIT_HIDDEN:
		return say("cgroups outside this namespace");
	case CULPRIT_IRQ:
		return say("IRQ %" PRIu64 " (%s)", culprit->id, culprit->name);
	case CULPRIT_SOFTIRQ:
		return say("softirq %s", culprit->name);
	default:
		return say("interrupt %s", culprit->name);
	}
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)min_u64(part, whole) / (double)max_u64(whole, 1);
}

/* The subject of the verdict where no single culprit is known. */
static const char *word_cause(const struct verdict *v)
{
	static const char *const subjects[CAUSES] = {
		[CAUSE_NEIGHBOUR] = "many small neighbours",
		[CAUSE_OWN_QUOTA] = "its CPU quota",
		[CAUSE_OWN_THREADS] = "its own threads",
		[CAUSE_INTERRUPTS] = "interrupts",
		[CAUSE_LOCKS] = "kernel locks",
		[CAUSE_HYPERVISOR] = "the hypervisor",
		[CAUSE_UNEXPLAINED] = "waiting for a CPU",
	};

	return !v->certain && !v->chief ? "waiting for a CPU" :
					  subjects[v->cause];
}

struct short_text word_total(uint64_t ns, bool at_least)
{
	struct short_text text;

	snprintf(text.s, sizeof(text.s), "%s%.24s", at_least ? "at least " : "",
		 text_ns((double)ns).s);
	return text;
}

static struct phrase word_quiet(const char *victim, const struct verdict *v)
{
	uint64_t stolen_ns;

	if (!snapshot_stolen(v->basis, &stolen_ns))
		return say("no verdict: nothing that %s can lose was measured",
			   victim);
	return say("quiet%s: %s lost %s in %s",
		   v->certain ? "" : ", as far as was measured", victim,
		   word_total(stolen_ns, snapshot_stolen_at_least(v->basis)).s,
		   text_ns((double)v->basis->span_ns).s);
}

/* Mutexes, rwsems and steal overlap "stolen", so are not a share of it. */
static struct phrase word_locks(const struct meta *meta, const char *victim,
				const struct verdict *v)
{
	struct phrase wait = say("%s waited %s for kernel locks", victim,
				 text_ns((double)v->cause_ns).s);

	if (!v->chief)
		return wait;
	return say("%s, %.0f%% of it behind %s", wait.s,
		   percent(v->chief->ns, v->cause_ns),
		   word_culprit(meta, v->chief).s);
}

/* For a source that cannot tell all of the throttling from run delay. */
static struct phrase word_unsplit(const char *victim, const struct verdict *v)
{
	uint64_t unsplit_ns = snapshot_unsplit_ns(v->basis), lost_ns = 0;

	snapshot_stolen(v->basis, &lost_ns);
	lost_ns += unsplit_ns;
	return say("a CPU quota took %.0f%% to %.0f%% of the %s that %s lost",
		   percent(v->cause_ns, lost_ns),
		   percent(v->cause_ns + unsplit_ns, lost_ns),
		   text_ns((double)lost_ns).s, victim);
}

struct phrase word_verdict(const struct meta *meta, const char *victim,
			   const struct verdict *v, const struct evidence *ev)
{
	struct phrase name = word_cgroup(meta, victim);
	uint64_t taken_ns = v->chief ? v->chief->ns : v->cause_ns, lost_ns = 0;
	struct phrase who = v->chief ? word_culprit(meta, v->chief) :
				       say("%s", word_cause(v));

	if (v->cause == CAUSE_QUIET)
		return word_quiet(name.s, v);
	if (v->by_spike) {
		lost_ns = v->basis->cat[ev->spike.cat].total_ns;
		return say(
			"%s took %.0f%% of the %s that %s lost in a spike of %s",
			who.s, percent(taken_ns, lost_ns),
			text_ns((double)lost_ns).s, name.s,
			category_name(ev->spike.cat));
	}
	if (v->cause == CAUSE_LOCKS)
		return word_locks(meta, name.s, v);
	if (v->cause == CAUSE_HYPERVISOR)
		return say("the hypervisor took %s from %s",
			   text_ns((double)taken_ns).s, name.s);
	snapshot_stolen(v->basis, &lost_ns);
	if (v->cause == CAUSE_OWN_QUOTA &&
	    (!v->certain || snapshot_unsplit_ns(v->basis) > lost_ns / 50))
		return word_unsplit(name.s, v);
	return say("%s took %.0f%% of the %s%s that %s lost%s", who.s,
		   percent(taken_ns, lost_ns), text_ns((double)lost_ns).s,
		   snapshot_stolen_at_least(v->basis) ? " or more" : "", name.s,
		   v->certain ? "" : "; who held the CPU is mostly unknown");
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
		return say(
			"Move the processes that sit directly in %s into a cgroup of their own, and lower its cpu.weight.",
			word_cgroup(NULL, culprit).s);
	return say(
		"Lower the cpu.weight of %.*s, which competes with %.*s, or cap %s with cpu.max.",
		(int)(len + strcspn(culprit + len, "/")), culprit,
		(int)(len + strcspn(victim + len, "/")), victim, culprit);
}

static size_t advise_neighbour(const char *victim, const struct verdict *v,
			       struct phrase *steps)
{
	const struct culprit *chief = v->chief;
	size_t nr = 0;

	if (!v->certain)
		steps[nr++] = say(MEASURE_AGAIN);
	else if (chief && chief->kind == CULPRIT_KTHREAD)
		steps[nr++] = say(
			"Find the kernel threads with 'ps -eo psr,pcpu,comm --sort=-pcpu'. For ksoftirqd, see 'ifstool interrupts'; for kworker, narrow /sys/devices/virtual/workqueue/cpumask.");
	else if (chief && chief->kind == CULPRIT_HIDDEN)
		steps[nr++] = say(
			"Run this on the host, where the neighbours' names are visible.");
	else if (chief && *chief->name)
		steps[nr++] = advise_weight(victim, cgroup_name(chief->name));
	steps[nr++] = say(
		"Give %s CPUs of its own, by leaving them out of its neighbours' cpuset.cpus.",
		victim);
	return nr;
}

static size_t advise_interrupts(const char *victim, const struct verdict *v,
				struct phrase *steps)
{
	const struct culprit *chief = v->chief;

	if (chief && chief->kind == CULPRIT_IRQ)
		steps[0] = say(
			"Move the interrupt off the CPUs of %s: write others to /proc/irq/%" PRIu64
			"/smp_affinity_list.",
			victim, chief->id);
	else if (chief && text_after(chief->name, "NET_"))
		steps[0] = say(
			"Move the network's interrupts, and its RPS and XPS masks, off the CPUs of %s.",
			victim);
	else
		steps[0] = say("Move %s to CPUs that take fewer interrupts.",
			       victim);
	steps[1] = say(
		"'ifstool interrupts' shows the rate on each CPU, and 'ifstool irqjitter' the time in each handler.");
	return 2;
}

size_t word_advice(const char *victim, const struct verdict *v,
		   struct phrase steps[ADVICE_MAX])
{
	struct phrase name = word_cgroup(NULL, victim);

	switch (v->cause) {
	case CAUSE_NEIGHBOUR:
		return advise_neighbour(name.s, v, steps);
	case CAUSE_INTERRUPTS:
		return advise_interrupts(name.s, v, steps);
	case CAUSE_OWN_QUOTA:
		steps[0] = say(
			"Raise the CPU limit (cpu.max) of %s or of its ancestor, or allow bursts with cpu.max.burst.",
			name.s);
		steps[1] = say(
			"Run no more threads than the quota has CPUs: more use it up early in each period.");
		return 2;
	case CAUSE_OWN_THREADS:
		steps[1] = say(
			"If it has child cgroups, 'ifstool top' shows which of them take from which.");
		steps[0] = say(
			"Run fewer threads in %s, or give it more CPUs: check cpuset.cpus and the threads' affinity.",
			name.s);
		return 2;
	case CAUSE_LOCKS:
		steps[0] = say(
			"Find the lock and its callers with 'perf lock contention -ab'.");
		return 1;
	case CAUSE_UNEXPLAINED:
		steps[0] = say(MEASURE_AGAIN);
		return 1;
	case CAUSE_HYPERVISOR:
		steps[0] = say(
			"The loss is outside this machine: ask for dedicated CPUs, or move it to another host.");
		return 1;
	default:
		steps[0] = say(
			"If it is slow only now and then, catch a spike with 'ifstool watch'. Otherwise look at disk, memory and network with 'ifstool intp'.");
		return 1;
	}
}
