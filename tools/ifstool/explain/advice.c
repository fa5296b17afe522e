// SPDX-License-Identifier: GPL-2.0-only
/*
 * What to do about a verdict, in the files and values of the host that was
 * measured.
 */
#include "cgroup/path.h"
#include "cgroup/settings.h"
#include "explain/explain.h"
#include "util/parse.h"

#define MEASURE_AGAIN \
	"Measure again as root with --source kernel or bpf, which tell a neighbour from the cgroup's own threads."

/* A culprit is to weigh this much less than its victim. */
#define WEIGHT_RATIO 20
/* A sibling is to get this much less than the quota that it shares. */
#define CAP_RATIO 5
#define HEADROOM 1.25
#define LEAST_QUOTA_US 1000

/* One cgroup's settings, and its names. */
struct knobs {
	struct path path;
	struct phrase title;
	struct cpu_settings now;
};

static struct knobs knobs_of(const struct advice *a, const char *path,
			     size_t len)
{
	struct knobs k = { path_of("%.*s", (int)len, path) };

	k.title = cgroup_title(a->meta, k.path.s);
	k.now = settings_cpu(a->meta, *k.path.s ? k.path.s : "/");
	return k;
}

void advice_add(struct advice *a, struct phrase step)
{
	for (size_t i = 0; i < a->nr_steps; i++)
		if (!strcmp(a->step[i].s, step.s))
			return;
	if (*step.s && a->nr_steps < ADVICE_MAX)
		a->step[a->nr_steps++] = step;
}

static struct phrase victim_title(const struct advice *a)
{
	return cgroup_title(a->meta, a->victim);
}

/* systemd would undo a write to a unit's file. */
struct phrase advice_propose(struct advice *a, const char *mount,
			     const char *path, const char *file,
			     struct short_text from, struct short_text to,
			     const char *property)
{
	const char *unit = cgroup_path_leaf(path),
		   *type = strrchr(unit, '.') ?: "";
	struct action action = { path_of("%s%s/%s", mount, path, file), from,
				 to };
	const char *quote = strchr(to.s, ' ') ? "'" : "";
	struct phrase words = phrase("write %s%s%s to %s (now %s)", quote, to.s,
				     quote, action.file.s,
				     *from.s ? from.s : "empty");

	if (a->nr_actions < ACTIONS_MAX)
		a->action[a->nr_actions++] = action;
	/* The line is for pasting, so a tenant's name must need no quoting. */
	if (property && !strpbrk(unit, "'\n") &&
	    (!strcmp(type, ".service") || !strcmp(type, ".scope") ||
	     !strcmp(type, ".slice"))) {
		quote = unit[strspn(
				unit,
				"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@:")] ?
				"'" :
				"";
		phrase_add(&words, ", or run: systemctl set-property %s%s%s %s",
			   quote, unit, quote, property);
	}
	return words;
}

static struct phrase propose_weight(struct advice *a, const struct knobs *k,
				    uint64_t weight)
{
	return advice_propose(
		a, k->now.mount, k->path.s, k->now.dialect->weight_file,
		short_text("%" PRIu64, k->now.weight),
		short_text("%" PRIu64, weight),
		short_text("%s=%" PRIu64, k->now.dialect->weight_property,
			   weight)
			.s);
}

static struct short_text text_quota(const struct cpu_settings *s,
				    uint64_t quota_us)
{
	if (strcmp(s->dialect->quota_file, "cpu.max") != 0)
		return quota_us ? short_text("%" PRIu64, quota_us) :
				  short_text("-1");
	return quota_us ? short_text("%" PRIu64 " %" PRIu64, quota_us,
				     s->period_us) :
			  short_text("max %" PRIu64, s->period_us);
}

static struct phrase propose_quota(struct advice *a, const struct knobs *k,
				   double cpus)
{
	uint64_t quota_us = max_u64(
		(uint64_t)llround(fmin(cpus, 1e6) * (double)k->now.period_us),
		LEAST_QUOTA_US);

	if (is_in_pod(k->path.s))
		return advice_propose_resource(
			k->path.s, "limits.cpu",
			k->now.quota_us ? pod_cpus(quota_cpus(&k->now)) :
					  (struct short_text){},
			pod_cpus((double)quota_us / (double)k->now.period_us),
			!k->now.quota_us || quota_us < k->now.quota_us);
	return advice_propose(
		a, k->now.mount, k->path.s, k->now.dialect->quota_file,
		text_quota(&k->now, k->now.quota_us),
		text_quota(&k->now, quota_us),
		short_text("CPUQuota=%.0f%%", ceil(100 * cpus - 1e-6)).s);
}

/* Returns the weight that the victim's branch will have. */
static uint64_t advise_restoring(struct advice *a, const struct knobs *own)
{
	uint64_t usual = own->now.dialect->usual;

	if (own->now.idle)
		advice_add(
			a,
			phrase("%s is set to run only when nothing else wants to: %s.",
			       own->title.s,
			       advice_propose(
				       a, own->now.mount, own->path.s,
				       "cpu.idle", short_text("1"),
				       short_text("0"),
				       short_text(
					       "%s=%" PRIu64,
					       own->now.dialect->weight_property,
					       usual)
					       .s)
				       .s));
	else if (own->now.weight < usual)
		advice_add(a,
			   phrase("Raise the weight of %s: %s.", own->title.s,
				  propose_weight(a, own, usual).s));
	return own->now.idle ? usual : max_u64(own->now.weight, usual);
}

/* Each process of an ancestor competes with the whole branch below it. */
static void advise_outweighing(struct advice *a, const struct knobs *own,
			       const struct knobs *other)
{
	uint64_t weight =
		min_u64(max_u64(own->now.weight, own->now.dialect->usual) *
				WEIGHT_RATIO,
			own->now.dialect->most);

	if (own->now.idle)
		advise_restoring(a, own);
	if (own->now.weight && weight > own->now.weight)
		advice_add(a,
			   phrase("Raise the weight of %s: %s.", own->title.s,
				  propose_weight(a, own, weight).s));
	advice_add(
		a,
		phrase("Move the processes that sit directly in %s into a cgroup of their own, and lower its %s.",
		       other->title.s, own->now.dialect->weight_file));
}

/* Weights count among siblings: @own and @other are those that compete. */
static void advise_weights(struct advice *a, const struct knobs *own,
			   const struct knobs *other, const char *culprit)
{
	const struct cpu_dialect *dialect = other->now.dialect;
	uint64_t weight;

	if (!own->now.known || !other->now.known) {
		advice_add(
			a,
			phrase("Lower the %s of %s, which competes with %s, or cap %s with %s.",
			       dialect->weight_file, other->title.s,
			       own->title.s, cgroup_title(a->meta, culprit).s,
			       dialect->quota_file));
		return;
	}
	if (!own->now.weight || !other->now.weight) {
		advice_add(
			a,
			phrase("%s has no %s, so its threads compete one by one. Put it under the cpu controller (%s), and give it a weight of %" PRIu64
			       ".",
			       (own->now.weight ? other : own)->title.s,
			       dialect->weight_file,
			       dialect->usual == 100 ?
				       "write +cpu to its parent's cgroup.subtree_control" :
				       phrase("make it a cgroup in %s",
					      other->now.mount)
					       .s,
			       own->now.weight ?
				       dialect->usual / WEIGHT_RATIO :
				       dialect->usual * WEIGHT_RATIO));
		return;
	}
	weight = max_u64(advise_restoring(a, own) / WEIGHT_RATIO,
			 dialect->least);
	if (!other->now.idle && weight < other->now.weight)
		advice_add(
			a,
			phrase("Lower the weight of %s, which competes with %s: %s.",
			       other->title.s, own->title.s,
			       propose_weight(a, other, weight).s));
}

void advise_neighbour(struct advice *a, const struct verdict *v)
{
	const struct culprit *c = v->chief;
	struct path victim = path_of("/%s", a->victim);
	struct knobs own, other;

	if (!c || c->kind != CULPRIT_CGROUP || *c->name != '/')
		return;
	own = knobs_of(a, victim.s, branch_len(victim.s, cgroup_name(c->name)));
	other = knobs_of(a, c->name, branch_len(c->name, a->victim));
	if (c->via == VIA_JOURNAL) {
		advice_add(
			a,
			phrase("Weights do not reach the journal's thread, which works for %s. Limit its I/O, or keep that thread off the CPUs of %s.",
			       cgroup_title(a->meta, c->name).s,
			       victim_title(a).s));
		return;
	}
	if (c->via == VIA_KWORKER || c->via == VIA_WRITEBACK) {
		advice_add(
			a,
			phrase("Weights do not reach kworkers. Leave the CPUs of %s out of /sys/devices/virtual/workqueue/cpumask, or move %s off them.",
			       victim_title(a).s,
			       cgroup_title(a->meta, c->name).s));
		return;
	}
	if (c->marks & CULPRIT_REALTIME)
		advice_add(
			a,
			phrase("%s runs at real-time priority, above any weight. First take that away, with 'chrt --other --all-tasks --pid 0 PID', or move it to other CPUs.",
			       cgroup_title(a->meta, c->name).s));
	if (advice_is_kubelets(victim.s) || advice_is_kubelets(c->name))
		advise_requests(a, v, victim.s, c->name);
	else if (cgroup_path_below(victim.s, c->name))
		advise_outweighing(a, &own, &other);
	else
		advise_weights(a, &own, &other, c->name);
}

/*
 * All that the threads asked for, with room to spare, and twice as much at
 * least.
 */
static double wanted_cpus(const struct advice *a, const struct verdict *v,
			  double cpus)
{
	double held = (double)v->basis->cat[CAT_THROTTLE].total_ns /
		      (double)max_u64(v->basis->span_ns, 1);
	double wanted = ceil(10 * HEADROOM * (cpus + held)) / 10;
	uint64_t online;

	if (a->meta && !parse_u64(meta_get(a->meta, "cpus") ?: "", &online))
		wanted = fmin(wanted, (double)online);
	return fmax(wanted, 2 * cpus);
}

static const char *quota_noun(const struct knobs *k)
{
	return is_in_pod(k->path.s) ? "CPU limit" : "quota";
}

void advise_own_quota(struct advice *a, const struct verdict *v)
{
	const struct culprit *limit = verdict_limit(v);
	struct path path = advice_limit_owner(a, limit);
	struct knobs k = knobs_of(a, path.s, strlen(path.s));
	double cpus = wanted_cpus(a, v, quota_cpus(&k.now));

	if (limit && !strcmp(limit->name, LIMIT_DEADLINE))
		advice_add(
			a,
			phrase("Its deadline threads use up their runtime in each period. Raise that, with 'chrt --deadline --sched-runtime NS' or sched_setattr()."));
	else if (limit && !*path.s)
		advice_add(
			a,
			phrase("Its real-time threads run for longer than the kernel lets them. Have them sleep. Or raise kernel.sched_rt_runtime_us, and on cgroup v1 cpu.rt_runtime_us; from Linux 6.12, lower /sys/kernel/debug/sched/fair_server/cpu*/runtime."));
	else if (k.now.quota_us && k.now.mount)
		advice_add(a, phrase("Raise the %s of %s to %.3g CPUs: %s.",
				     quota_noun(&k), k.title.s, cpus,
				     propose_quota(a, &k, cpus).s));
	else
		advice_add(a, phrase("Raise the CPU limit (%s) of %s.",
				     is_in_pod(limit ? path.s : a->victim) ?
					     "limits.cpu" :
					     k.now.dialect->quota_file,
				     limit ? k.title.s :
					     phrase("%s or of its ancestor",
						    victim_title(a).s)
						     .s));
	advise_pods_limit_too(a, limit);
}

void advise_shared_quota(struct advice *a, const struct verdict *v)
{
	struct path path = limit_cgroup(verdict_limit(v));
	struct knobs shared = knobs_of(a, path.s, strlen(path.s)), spender;
	double cpus = quota_cpus(&shared.now) / CAP_RATIO;

	if (!v->chief ||
	    cgroup_path_below(path_of("/%s", a->victim).s, v->chief->name)) {
		advise_own_quota(a, v);
		return;
	}
	spender = knobs_of(a, v->chief->name, strlen(v->chief->name));
	if (!shared.now.quota_us || !spender.now.known || !spender.now.weight) {
		advice_add(
			a,
			phrase("Give %s a CPU limit (%s) of its own, well below the one that they share.",
			       spender.title.s,
			       is_in_pod(spender.path.s) ?
				       "limits.cpu" :
				       spender.now.dialect->quota_file));
		return;
	}
	advice_add(a, phrase("Cap %s at %.3g CPUs: %s.", spender.title.s, cpus,
			     propose_quota(a, &spender, cpus).s));
	advice_add(
		a,
		phrase("If it needs that CPU time, raise the %s of %s instead, in its %s (now %s).",
		       quota_noun(&shared), shared.title.s,
		       is_in_pod(path.s) ? "spec.resources" :
					   shared.now.dialect->quota_file,
		       is_in_pod(path.s) ?
			       pod_cpus(quota_cpus(&shared.now)).s :
			       text_quota(&shared.now, shared.now.quota_us).s));
}

static struct phrase word_irq(const struct advice *a, const struct culprit *c)
{
	const char *cpus = settings_irq(a->meta, c->id, c->name);

	if (cpus && !strcmp(cpus, IRQ_MANAGED))
		return phrase(
			"The kernel ties IRQ %" PRIu64
			" to the CPUs that use its device. Find who uses that, and run them and %s on different CPUs.",
			c->id, victim_title(a).s);
	return phrase(
		"Move the interrupt off the CPUs of %s: write others to " IRQ_AFFINITY_FILE
		"%s.",
		victim_title(a).s, c->id,
		cpus ? phrase(" (now %s)", cpus).s : "");
}

void advise_interrupts(struct advice *a, const struct verdict *v)
{
	const struct culprit *c = v->chief;

	if (c && c->kind == CULPRIT_IRQ)
		advice_add(a, word_irq(a, c));
	else if (c && c->kind == CULPRIT_CGROUP)
		advice_add(
			a,
			phrase("The packets of %s are handled on the CPUs of %s. Limit its traffic, or take those CPUs out of its interfaces' RPS masks (/sys/class/net/*/queues/rx-*/rps_cpus) and interrupts.",
			       cgroup_title(a->meta, c->name).s,
			       victim_title(a).s));
	else if (c && text_after(c->name, "NET_"))
		advice_add(
			a,
			phrase("Move the network's interrupts, and its RPS and XPS masks, off the CPUs of %s.",
			       victim_title(a).s));
	else
		advice_add(a,
			   phrase("Move %s to CPUs that take fewer interrupts.",
				  victim_title(a).s));
}

void advise_locks(struct advice *a, const struct verdict *v)
{
	struct listed sites[LISTED_MAX];
	struct phrase lock = phrase("the %s", category_name(v->cat));

	if (details_top(v->basis, EXTRA_LOCK_SITE, NULL, sites))
		phrase_add(&lock, " in %s", sites[0].name.s);
	if (v->chief && v->chief->kind == CULPRIT_CGROUP)
		advice_add(
			a,
			phrase("%s holds %s. Keep it away from what they share, such as a directory or the files in /proc/PID, or have it go there less often. A CPU limit would make it hold the lock longer.",
			       cgroup_title(a->meta, v->chief->name).s,
			       lock.s));
	else if (v->chief && v->chief->kind == CULPRIT_SELF)
		advice_add(
			a,
			phrase("Its own threads contend for %s. Have fewer of them do that at once.",
			       lock.s));
}

void advise_unexplained(struct advice *a, const struct verdict *v)
{
	if (v->cat == CAT_RUNDELAY)
		advice_add(a, phrase(MEASURE_AGAIN));
	else if (category_is(v->cat, CATEGORY_STALL) &&
		 v->basis->cat[v->cat].has_events &&
		 v->basis->cat[v->cat].blamed)
		advice_add(
			a,
			phrase("It may wait for a network file system or for compressed swap. 'ps -eo stat,wchan:32,comm' shows where its threads sleep."));
	else if (category_is(v->cat, CATEGORY_STALL))
		advice_add(
			a,
			phrase("Measure again as root with --source bpf, which names the limit or the neighbour behind a stall."));
	else
		advice_add(
			a,
			phrase("This ifstool has no verdict for %s: ask a newer one.",
			       category_name(v->cat)));
}

static void add_template(struct advice *a, const char *text)
{
	const char *slot = text ? strstr(text, "{victim}") : NULL;

	if (slot)
		advice_add(a, phrase("%.*s%s%s", (int)(slot - text), text,
				     victim_title(a).s,
				     text_after(slot, "{victim}")));
	else if (text)
		advice_add(a, phrase("%s", text));
}

/* What holds for any victim of that cause, best first; NULL past the last. */
static const char *generality(const struct advice *a, const struct cause *cause,
			      size_t i)
{
	if (cause->pod_advice && is_in_pod(a->victim))
		return i ? NULL : cause->pod_advice;
	return cause->advice[i];
}

static void add_particulars(struct advice *a, const struct verdict *v)
{
	const char *of_kind = v->chief ? culprit_kinds[v->chief->kind].advice :
					 NULL;
	size_t nr = a->nr_steps;

	if (verdict_is_blind(v) && v->cause->advise)
		advice_add(a, phrase(MEASURE_AGAIN));
	else if (of_kind && v->cause->culprits_advice)
		add_template(a, of_kind);
	else if (v->cause->advise)
		v->cause->advise(a, v);
	if (a->nr_steps == nr)
		add_template(a, generality(a, v->cause, 0));
}

void verdict_advice(const struct verdict *v, struct advice *a)
{
	struct verdict second = verdict_second(v);

	add_particulars(a, v);
	if (second.cause)
		add_particulars(a, &second);
	a->nr_main = a->nr_steps;
	for (size_t i = 0; i < ARRAY_SIZE(v->cause->advice); i++)
		add_template(a, generality(a, v->cause, i));
}
