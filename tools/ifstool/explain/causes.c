// SPDX-License-Identifier: GPL-2.0-only
/* The verdicts: when each is given, and its words. */

#include "cgroup/settings.h"
#include "explain/explain.h"

/* Beside time that is mostly unknown, a culprit with less is not worth a headline. */
#define BYSTANDER_PERCENT 10

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)min_u64(part, whole) / (double)max_u64(whole, 1);
}

struct short_text word_total(uint64_t ns, bool at_least)
{
	return short_text("%s%s", at_least ? "at least " : "",
			  text_ns((double)ns).s);
}

struct short_text word_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	return short_text("%.3g %s", value, units[unit]);
}

/*
 * A culprit may take time in several ways. A limit stands for its whole cause.
 */
static uint64_t taken_ns(const struct verdict *v)
{
	uint64_t ns = 0;

	if (!v->chief || v->chief->kind == CULPRIT_LIMIT ||
	    (v->chief->kind == CULPRIT_SELF && v->cat == CAT_MEMSTALL))
		return v->cause_ns;
	for_each_culprit(c, &v->basis->culprits) {
		struct culprit alike = *v->chief;

		alike.cat =
			v->by_spike || !category_is(v->cat, CATEGORY_LOST) ||
					!category_is(c->cat, CATEGORY_LOST) ?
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

static struct phrase share_of_lost(const struct verdict *v, const char *who,
				   const char *victim)
{
	uint64_t lost_ns;

	snapshot_lost(v->basis, &lost_ns);
	return phrase("%s took %.0f%% of the %s%s that %s lost%s", who,
		      percent(taken_ns(v), lost_ns), text_ns((double)lost_ns).s,
		      snapshot_lost_at_least(v->basis) ? " or more" : "",
		      victim,
		      v->certain ? "" :
		      category_is(v->cat, CATEGORY_STALL) ?
				   "; the cause of most of it is unknown" :
				   "; who held the CPU is mostly unknown");
}

/*
 * For a category that is no part of "lost", and so cannot be a share of it.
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
	return (c->kind == CULPRIT_SELF && c->via && c->via != VIA_QUOTA &&
		!category_is(c->cat, CATEGORY_STALL)) ||
	       (c->kind == CULPRIT_SOFTIRQ && !strcmp(c->name, "RCU"));
}

static bool is_own_io(const struct culprit *c)
{
	return c->cat == CAT_IOWAIT &&
	       (c->kind == CULPRIT_SELF || c->kind == CULPRIT_DEVICE);
}

/* Why a large loss is no trouble. */
static const char *word_excuse(const struct verdict *v, uint64_t lost_ns)
{
	uint64_t own_ns = 0, niced_ns = 0, io_ns = 0;

	for_each_culprit(c, &v->basis->culprits) {
		if (c->marks & CULPRIT_BACKGROUND)
			niced_ns += c->ns;
		else if (is_own_work(c))
			own_ns += c->ns;
		else if (is_own_io(c))
			io_ns += c->ns;
	}
	if (lost_ns >= v->floor_ns && io_ns > lost_ns / 2)
		return ", mostly to its own I/O";
	if (lost_ns < v->floor_ns || own_ns + niced_ns <= lost_ns / 2)
		return "";
	return own_ns > niced_ns ? ", mostly to the kernel's work for it" :
				   ", mostly in threads that asked to wait";
}

static struct phrase word_quiet(const struct verdict *v, const char *who,
				const char *victim, const struct meta *meta)
{
	uint64_t lost_ns;

	if (!snapshot_lost(v->basis, &lost_ns))
		return phrase(
			"no verdict: nothing that %s can lose was measured",
			victim);
	return phrase("quiet%s: %s lost %s in %s%s",
		      v->certain ? "" : ", as far as was measured", victim,
		      word_total(lost_ns, snapshot_lost_at_least(v->basis)).s,
		      text_ns((double)v->basis->span_ns).s,
		      word_excuse(v, lost_ns));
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

static struct short_text word_value(const struct verdict *v,
				    const struct meta *meta)
{
	const struct culprit *limit = verdict_limit(v);
	struct path path = limit_cgroup(limit);
	struct cpu_settings cpu = settings_cpu(meta, *path.s ? path.s : "/");
	struct io_setting io[IO_SETTINGS_MAX];

	if (v->cat == CAT_MEMSTALL && *path.s) {
		struct memory_settings memory = settings_memory(meta, path.s);
		uint64_t bytes =
			memory_limit_in(&memory, basename(limit->name));

		if (bytes != NO_MEMORY_LIMIT && bytes == memory.max &&
		    is_in_pod(path.s))
			return short_text(" (limits.memory %s)",
					  pod_bytes(bytes).s);
		if (bytes != NO_MEMORY_LIMIT && is_pod_group(path.s))
			return short_text(" (%s)", pod_bytes(bytes).s);
		if (bytes != NO_MEMORY_LIMIT)
			return short_text(" (%s of %s)", basename(limit->name),
					  word_bytes(bytes).s);
	}
	if (v->cat == CAT_IOWAIT && *path.s &&
	    settings_io(meta, path.s, io) == 1)
		return short_text(" (%s=%" PRIu64 " on %.32s)",
				  io_limit_names[io->which].key, io->value,
				  meta_disk_name(meta, io->disk.s));
	if (category_is(v->cat, CATEGORY_STALL) || !cpu.quota_us)
		return (struct short_text){};
	if (is_in_pod(path.s))
		return short_text(" (limits.cpu %s)",
				  pod_cpus(quota_cpus(&cpu)).s);
	return short_text(" (a limit of %.3g CPUs)", quota_cpus(&cpu));
}

/* "its CPU quota", or "the memory limit of shop" */
static struct phrase name_limit(const struct culprit *limit, const char *victim,
				const struct meta *meta)
{
	static const char *const ownerless[][2] = {
		{ LIMIT_DEADLINE, "its deadline budget" },
		{ LIMIT_REALTIME, "its real-time budget" },
		{ LIMIT_NODE, "the node's memory" },
		{ LIMIT_FRAGMENTATION, "the fragmentation of memory" },
	};
	const char *what = limit->cat == CAT_MEMSTALL ? "memory limit" :
			   limit->cat == CAT_IOWAIT   ? "I/O limit" :
			   is_in_pod(limit->name)     ? "CPU limit" :
							"CPU quota";
	int row = table_find(ownerless, limit->name);
	struct path path = limit_cgroup(limit);
	struct phrase name = cgroup_title(meta, path.s);

	if (row >= 0)
		return phrase("%s", ownerless[row][1]);
	if (!*path.s)
		return phrase("the %s of a cgroup above", what);
	if (limit->cat == CAT_MEMSTALL && is_pod_group(path.s))
		return phrase("the node's allocatable memory");
	if (is_in_pod(path.s) && *(text_after(victim, name.s) ?: "") == '/')
		return phrase("its pod's %s", what);
	return strcmp(name.s, victim) ? phrase("the %s of %s", what, name.s) :
					phrase("its %s", what);
}

/* A source may not tell all of the throttling from run delay. */
static struct phrase word_quota(const struct verdict *v, const char *who,
				const char *victim, const struct meta *meta)
{
	uint64_t unsplit_ns = snapshot_unsplit_ns(v->basis), lost_ns;

	snapshot_lost(v->basis, &lost_ns);
	if (v->certain && unsplit_ns <= lost_ns / 50)
		return phrase("%s%s", share_of_lost(v, who, victim).s,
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
	struct phrase line = share_of_lost(v, who, victim);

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
	return share_of_lost(
		v,
		v->chief ? phrase("%s, which it serves or calls,", who).s : who,
		victim);
}

static struct phrase word_limit(const struct verdict *v, const char *who,
				const char *victim, const struct meta *meta)
{
	return phrase("%s%s", share_of_lost(v, who, victim).s,
		      word_value(v, meta).s);
}

static struct phrase name_disk(const struct verdict *v, const struct meta *meta)
{
	const struct culprit *disk = verdict_largest(v, CULPRIT_DEVICE);

	return disk ? culprit_name(disk, NAME_IN_PROSE, meta) :
		      phrase("its disk");
}

static struct phrase word_own_io(const struct verdict *v, const char *who,
				 const char *victim, const struct meta *meta)
{
	return phrase("%s waited %s for its own I/O on %s, which %s", victim,
		      text_ns((double)v->cause_ns).s, name_disk(v, meta).s,
		      v->chief && v->chief->kind == CULPRIT_DEVICE ?
			      "completed next to nothing" :
			      "nobody else loads much");
}

static struct phrase word_disk_neighbour(const struct verdict *v,
					 const char *who, const char *victim,
					 const struct meta *meta)
{
	return phrase("%s, by keeping %s busy", share_of_lost(v, who, victim).s,
		      name_disk(v, meta).s);
}

static struct phrase word_memory_neighbour(const struct verdict *v,
					   const char *who, const char *victim,
					   const struct meta *meta)
{
	const struct culprit *limit = verdict_limit(v);
	struct phrase line = share_of_lost(v, who, victim);

	if (v->chief && v->chief->kind == CULPRIT_LIMIT)
		phrase_add(
			&line, "%s%s", word_value(v, meta).s,
			v->chief->via ?
				"; others hold most of that memory, and none was seen to grow" :
				"");
	else
		phrase_add(&line, ", by filling %s%s",
			   v->chief && v->chief->via == VIA_KSWAPD ?
				   "the node's memory" :
			   limit ? name_limit(limit, victim, meta).s :
				   "memory that they share",
			   word_value(v, meta).s);
	return line;
}

/* What the kernel's pressure files show, or else a total that has no culprit. */
static struct phrase word_stall(const struct verdict *v, const char *victim)
{
	const struct snapshot *s = v->basis;
	double io = percent(pressure_ns(s, CAT_IOWAIT), s->span_ns),
	       memory = percent(pressure_ns(s, CAT_MEMSTALL), s->span_ns);

	if (fmax(io, memory) < 1)
		return phrase("%s waited %s for %s, and the cause is unknown",
			      victim, text_ns((double)v->cause_ns).s,
			      v->cat == CAT_IOWAIT ? "I/O" : "memory");
	return phrase(
		"%s was stalled on I/O for %.0f%% of the time and on memory for %.0f%%, by its pressure files, and the cause is unknown",
		victim, io, memory);
}

static bool is_io_limit(const struct culprit *c)
{
	return c->cat == CAT_IOWAIT && c->kind == CULPRIT_LIMIT;
}

static bool is_own_memory(const struct culprit *c)
{
	if (c->cat != CAT_MEMSTALL)
		return false;
	return c->kind == CULPRIT_SELF ||
	       (c->kind == CULPRIT_LIMIT && c->via != VIA_SHARED &&
		strcmp(c->name, LIMIT_FRAGMENTATION) != 0);
}

/* kswapd's time on a CPU has the same cause and cure as the stalls that go with it. */
static bool is_reclaim_for_other(const struct culprit *c)
{
	return c->kind == CULPRIT_CGROUP && c->via == VIA_KSWAPD;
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
	  .advice = { "If it is slow only now and then, catch a spike with 'ifstool watch'. Otherwise look at disk, memory and network with 'ifstool intp'." },
	  .pod_advice =
		  "If it is slow only now and then, 'kubectl ifs incidents' lists the times at which it lost far more than usual." },
	{ "neighbour",
	  "many small neighbours",
	  { "Give {victim} CPUs of its own, by leaving them out of its neighbours' cpuset.cpus." },
	  .advise = advise_neighbour,
	  .pod_advice =
		  "Keep the two apart with a podAntiAffinity. Or give {victim} CPUs of its own: make its pod Guaranteed, in whole CPUs, under the kubelet's static CPU manager.",
	  .culprits_advice = true },
	{ "own-quota",
	  "its CPU quota",
	  { "Run no more threads than the quota has CPUs: more use it up early in each period.",
	    "Or allow bursts, with cpu.max.burst or cpu.cfs_burst_us." },
	  .claims = is_budget,
	  .headline = word_quota,
	  .advise = advise_own_quota,
	  .pod_advice =
		  "Run no more threads than limits.cpu has CPUs, as with GOMAXPROCS: more use it up early in each period." },
	{ "shared-quota", "its siblings", .claims = is_spender,
	  .headline = word_shared_quota, .advise = advise_shared_quota },
	{ "own-threads",
	  "its own threads",
	  { "Run fewer threads in {victim}, or give it more CPUs: check cpuset.cpus and the threads' affinity.",
	    "If it has child cgroups, 'ifstool top' shows which of them take from which." },
	  .is_own_doing = true,
	  .claims = is_own_thread,
	  .pod_advice =
		  "Run fewer threads in {victim}, or more replicas of it on other nodes." },
	{ "own-callers",
	  "its own callers",
	  { "Nothing unrelated is in its way, and holding its callers back would only slow {victim} down. For more throughput, give them more CPUs between them." },
	  .is_own_doing = true,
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
	{ "own-io",
	  "its own I/O",
	  { "Nobody else is in its way. For more throughput, {victim} needs a faster disk, more memory for its cache, or fewer synchronous writes.",
	    "'iostat -x 1' shows the disk's time for each request." },
	  .is_own_doing = true,
	  .claims = is_own_io,
	  .headline = word_own_io },
	{ "own-io-limit", "its I/O limit", .claims = is_io_limit,
	  .headline = word_limit, .advise = advise_io_limit },
	{ "disk-neighbour",
	  "other users of its disk",
	  { "Give {victim} a disk of its own. Or share this one by io.weight, which needs io.cost.qos or the bfq scheduler." },
	  .headline = word_disk_neighbour,
	  .advise = advise_disk_neighbour,
	  .pod_advice = "Give {victim} a volume on a disk of its own." },
	{ "own-memory-limit",
	  "its memory limit",
	  { "If the memory of {victim} only ever grows, it leaks, and more will only put the stall off." },
	  .claims = is_own_memory,
	  .headline = word_limit,
	  .advise = advise_memory_limit },
	{ "memory-neighbour",
	  "other users of its memory",
	  { "'systemd-cgtop -m' shows who holds how much memory." },
	  .claims = is_reclaim_for_other,
	  .headline = word_memory_neighbour,
	  .advise = advise_memory_neighbour,
	  .pod_advice =
		  "'kubectl top pods -A --sort-by=memory' shows who holds how much memory." },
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

bool culprit_is_foreign(const struct culprit *culprit)
{
	const struct cause *cause = culprit_cause(culprit);

	return !(culprit->marks & CULPRIT_BACKGROUND) && cause != CAUSE_QUIET &&
	       !cause->is_own_doing;
}

static struct phrase name_taker(const struct verdict *v, const char *victim,
				const struct meta *meta)
{
	static const char *const ways[NR_VIAS] = {
		[VIA_NET_RX] = "the network traffic",
		[VIA_KSOFTIRQD] = "the network traffic",
		[VIA_KWORKER] = "the kernel work",
		[VIA_WRITEBACK] = "the writeback",
		[VIA_JOURNAL] = "the journal commits",
	};
	/* A limit is the trouble, whichever of the victim's own tasks fill it. */
	const struct culprit *chief = v->chief && is_own_memory(v->chief) ?
					      verdict_limit(v) ?: v->chief :
					      v->chief;

	if (chief && chief->kind == CULPRIT_LIMIT)
		return name_limit(chief, victim, meta);
	if (chief && chief->kind == CULPRIT_CGROUP && ways[chief->via] &&
	    !category_is(chief->cat, CATEGORY_STALL))
		return phrase("%s of %s", ways[chief->via],
			      culprit_name(chief, NAME_IN_PROSE, meta).s);
	if (chief)
		return culprit_name(chief, NAME_IN_PROSE, meta);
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
	uint64_t category_ns = v->basis->cat[v->cat].total_ns;
	const char *category = category_name(v->cat);
	struct phrase who = name_taker(v, victim, meta);

	if (v->by_spike)
		return phrase(
			"%s took %.0f%% of the %s that %s lost in a spike of %s",
			who.s, percent(taken_ns(v), category_ns),
			text_ns((double)category_ns).s, victim, category);
	if (v->cause == CAUSE_UNEXPLAINED &&
	    category_is(v->cat, CATEGORY_STALL))
		return word_stall(v, victim);
	if (verdict_is_blind(v) && v->chief &&
	    percent(taken_ns(v), category_ns) < BYSTANDER_PERCENT)
		return phrase(
			"who held the CPU for most of the %s that %s waited is unknown",
			text_ns((double)category_ns).s, victim);
	if (v->cause->headline)
		return v->cause->headline(v, who.s, victim, meta);
	if (!category_is(v->cat, CATEGORY_LOST))
		return wait_behind(v, who.s, victim,
				   phrase("in %s", category).s);
	return share_of_lost(v, who.s, victim);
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
	snapshot_lost(v->basis, &lost_ns);
	if (!category_is(v->cat, CATEGORY_LOST) ||
	    !category_is(second.cat, CATEGORY_LOST))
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
