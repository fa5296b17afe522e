// SPDX-License-Identifier: GPL-2.0-only
/* Advice as requests and limits: the kubelet would undo a write to a pod's files. */
#include "cgroup/settings.h"
#include "explain/explain.h"
#include "util/parse.h"

/* The kubelet gives 1024 shares for a CPU, and on v2 scales those to a weight. */
#define SHARES_A_CPU 1024.0
#define SHARES_A_WEIGHT (262142.0 / 9999)
#define LEAST_SHARES 2
#define REQUEST_STEP 0.1
#define SMALL_REQUEST 0.5

bool advice_is_kubelets(const char *path)
{
	struct pod_place place = pod_place(path);

	return place.pod_len || place.group_len;
}

struct phrase advice_propose_resource(const char *path, const char *resource,
				      struct short_text now,
				      struct short_text to, bool lowers)
{
	struct pod_place place = pod_place(path);
	struct phrase words = phrase("set %s to %s (now %s)", resource, to.s,
				     *now.s ? now.s : "none");

	if (place.pod_len && !path[place.pod_len])
		phrase_add(
			&words,
			", in the pod's spec.resources or as the sum of its containers'");
	if (is_guaranteed(path))
		phrase_add(
			&words,
			", with a request to match so that it stays Guaranteed");
	else if (lowers)
		phrase_add(&words, ", with a request that is no higher");
	return words;
}

static uint64_t limit_of(const struct advice *a, const char *path, int cat)
{
	return cat == CAT_MEMSTALL ? settings_memory(a->meta, path).max :
				     settings_cpu(a->meta, path).quota_us;
}

/* A pod's limit is mostly the sum of its containers', and so that of its only one. */
struct path advice_limit_owner(const struct advice *a,
			       const struct culprit *limit)
{
	struct path path = limit_cgroup(limit),
		    victim = path_of("/%s", a->victim);
	size_t len = pod_place(victim.s).pod_len;

	return len && len == strlen(path.s) &&
			       cgroup_path_below(victim.s, path.s) &&
			       limit_of(a, victim.s, limit->cat) ==
				       limit_of(a, path.s, limit->cat) ?
		       victim :
		       path;
}

void advise_pods_limit_too(struct advice *a, const struct culprit *limit)
{
	if (strcmp(advice_limit_owner(a, limit).s, limit_cgroup(limit).s) != 0)
		advice_add(
			a,
			phrase("If its pod has that limit in spec.resources, raise it there too."));
}

/*
 * The CPUs that the pod around @path requests: the roundest figure that gives its
 * weight. A container's weight would not do, as runtimes scale it in two ways.
 * NAN if it was not recorded.
 */
static double pod_request(const struct advice *a, const char *path)
{
	static const double steps[] = { 1, 0.1, 0.05, 0.01 };
	size_t len = pod_place(path).pod_len;
	struct cpu_settings now =
		settings_cpu(a->meta, path_of("%.*s", (int)len, path).s);
	double least = (double)now.weight, width = 1;

	if (!len || !now.weight)
		return NAN;
	if (now.weight <= now.dialect->least)
		return 0;
	if (now.dialect->least != LEAST_SHARES) {
		least = LEAST_SHARES + (least - 1) * SHARES_A_WEIGHT;
		width += SHARES_A_WEIGHT;
	}
	array_for_each(step, steps, ARRAY_SIZE(steps)) {
		double cpus = ceil(least / SHARES_A_CPU / *step - 1e-9) * *step;

		if (cpus * SHARES_A_CPU < least + width)
			return cpus;
	}
	return least / SHARES_A_CPU;
}

/* "is Burstable and requests about 100m" */
static struct phrase word_standing(const struct advice *a, const char *path)
{
	const char *qos = pod_place(path).qos;
	struct phrase words = phrase("is %s", qos);
	double cpus = pod_request(a, path);

	if (!strcmp(qos, "BestEffort"))
		phrase_add(&words, " and requests nothing");
	else if (cpus > 0)
		phrase_add(&words, " and requests about %s", pod_cpus(cpus).s);
	else if (!isnan(cpus))
		phrase_add(&words, " and requests next to no CPU");
	return words;
}

/*
 * What its threads asked for; and towards outweighing the culprit, up to twice that.
 * No more than the node has left, or the pod could not be placed.
 */
static double wanted_request(const struct advice *a, const struct verdict *v,
			     const char *victim, const char *culprit)
{
	const struct snapshot *s = v->basis;
	double asked = (double)(s->cpu_ns + s->cat[CAT_RUNDELAY].total_ns) /
		       (double)max_u64(s->span_ns, 1);
	double theirs = fmax(pod_request(a, culprit), 0);
	double cpus = fmax(asked, fmin(fmax(theirs, 2 * pod_request(a, victim)),
				       fmax(2 * asked, SMALL_REQUEST)));
	uint64_t online;

	if (a->meta && !parse_u64(meta_get(a->meta, "cpus") ?: "", &online))
		cpus = fmin(cpus, (double)online - theirs - SMALL_REQUEST);
	return fmax(round(cpus / REQUEST_STEP), 1) * REQUEST_STEP;
}

static double limit_cpus(const struct advice *a, const char *path)
{
	struct cpu_settings now = settings_cpu(a->meta, path);

	return now.quota_us ? quota_cpus(&now) : INFINITY;
}

static void raise_request(struct advice *a, const struct verdict *v,
			  const char *victim, const char *culprit)
{
	double cpus = wanted_request(a, v, victim, culprit);
	struct pod_place place = pod_place(victim);
	struct phrase step = phrase(
		"Raise requests.cpu%s of %s to %s, as CPU time is shared out by requests.",
		is_guaranteed(victim) || cpus > limit_cpus(a, victim) ?
			" and limits.cpu" :
			"",
		cgroup_title(a->meta, victim).s, pod_cpus(cpus).s);

	if (cpus < pod_request(a, victim) + REQUEST_STEP / 2)
		return;
	phrase_add(&step, " Its pod %s", word_standing(a, victim).s);
	if (shared_len(victim, culprit) < place.pod_len &&
	    *pod_place(culprit).qos && !is_pod_group(culprit))
		phrase_add(&step, "; the culprit's %s",
			   word_standing(a, culprit).s);
	advice_add(a, phrase("%s.", step.s));
}

static void limit_culprit(struct advice *a, const char *culprit)
{
	struct phrase title = culprit_title(a->meta, culprit);
	const char *lead = a->nr_steps ? "Or hold" : "Hold";
	double request = pod_request(a, culprit);

	if (is_pod_group(culprit))
		advice_add(
			a,
			phrase("%s back %s, none of which stands out: a LimitRange gives each a limits.cpu.",
			       lead, title.s));
	else if (*pod_family_name(culprit).s)
		advice_add(
			a,
			phrase("%s back %s: set limits.cpu in the template of those pods, or run fewer at once.",
			       lead, title.s));
	else if (isfinite(limit_cpus(a, culprit)))
		advice_add(
			a,
			phrase("%s back %s: lower its limits.cpu (now %s), and its request if that is then higher.",
			       lead, title.s,
			       pod_cpus(limit_cpus(a, culprit)).s));
	else
		advice_add(
			a,
			phrase("%s back %s: set its limits.cpu%s.", lead,
			       title.s,
			       request > 0 ?
				       phrase(" to the %s that its pod requests",
					      pod_cpus(request).s)
					       .s :
				       ""));
}

/* "shop/web-*" for a pod that has a family, or is one; else "". */
static struct phrase family_of(const struct advice *a, const char *path)
{
	const struct namer namer = meta_namer(a->meta);
	struct phrase buf;
	struct identity id = namer.name(namer.ctx, path, &buf);
	bool scheduled;
	int stem = (int)pod_stem(id.pod, &scheduled);

	return stem ? phrase("%s/%.*s" FAMILY_END, id.namespace, stem, id.pod) :
		      pod_family_name(path);
}

static bool are_replicas(const struct advice *a, const char *victim,
			 const char *culprit)
{
	struct phrase family = family_of(a, victim);

	return *family.s &&
	       shared_len(victim, culprit) < pod_place(victim).pod_len &&
	       !strcmp(family.s, family_of(a, culprit).s);
}

static void confine_outsider(struct advice *a, const char *culprit)
{
	const char *type = strrchr(basename(culprit), '.') ?: "";

	advice_add(
		a,
		phrase("The processes of %s are outside Kubernetes, where no request reaches them. Keep them to CPUs that the kubelet's reservedSystemCPUs sets aside.%s",
		       cgroup_title(a->meta, culprit).s,
		       strcmp(type, ".service") ?
			       "" :
			       " Unless it is the kubelet or the runtime, CPUQuota= can cap it too."));
}

void advise_requests(struct advice *a, const struct verdict *v,
		     const char *victim, const char *culprit)
{
	if (!advice_is_kubelets(culprit)) {
		confine_outsider(a, culprit);
		return;
	}
	if (are_replicas(a, victim, culprit)) {
		advice_add(
			a,
			phrase("The pods of %s compete with each other, so a request or a limit would change both sides. Spread them over more nodes, with topologySpreadConstraints.",
			       family_of(a, victim).s));
		return;
	}
	if (is_in_pod(victim))
		raise_request(a, v, victim, culprit);
	limit_culprit(a, culprit);
}
