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

bool advice_is_kubelets(const char *path)
{
	struct pod_place place = pod_place(path);

	return place.pod_len || place.group_len;
}

struct phrase advice_propose_resource(const char *path, const char *resource,
				      struct short_text now,
				      struct short_text to)
{
	struct pod_place place = pod_place(path);
	struct phrase words = phrase("set %s to %s (now %s)", resource, to.s,
				     *now.s ? now.s : "none");

	if (place.pod_len && !path[place.pod_len])
		phrase_add(
			&words,
			", in the pod's spec.resources or as the sum of its containers'");
	if (!strcmp(place.qos, "Guaranteed"))
		phrase_add(
			&words,
			", with a request to match so that it stays Guaranteed");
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

/* What its threads asked for, and enough to outweigh the culprit, if the node has that. */
static double wanted_request(const struct advice *a, const struct verdict *v,
			     const char *victim, const char *culprit)
{
	const struct snapshot *s = v->basis;
	double asked = (double)(s->cpu_ns + s->cat[CAT_RUNDELAY].total_ns) /
		       (double)max_u64(s->span_ns, 1);
	double cpus = fmax(fmax(asked, 2 * pod_request(a, victim)),
			   pod_request(a, culprit));
	uint64_t online;

	if (a->meta && !parse_u64(meta_get(a->meta, "cpus") ?: "", &online))
		cpus = fmin(cpus, fmax((double)online - 1, (double)online / 2));
	return fmax(round(cpus / REQUEST_STEP), 1) * REQUEST_STEP;
}

static void raise_request(struct advice *a, const struct verdict *v,
			  const char *victim, const char *culprit)
{
	double cpus = wanted_request(a, v, victim, culprit);
	struct pod_place place = pod_place(victim);
	struct phrase step = phrase(
		"Raise requests.cpu%s of %s to %s, as CPU time is shared out by requests.",
		strcmp(place.qos, "Guaranteed") ? "" : " and limits.cpu",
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
	struct cpu_settings now = settings_cpu(a->meta, culprit);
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
	else if (now.quota_us)
		advice_add(a,
			   phrase("%s back %s: lower its limits.cpu (now %s).",
				  lead, title.s,
				  pod_cpus((double)now.quota_us /
					   (double)now.period_us)
					  .s));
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

void advise_requests(struct advice *a, const struct verdict *v,
		     const char *victim, const char *culprit)
{
	/* Between the kubelet's cgroups and the rest, no request counts. */
	if (is_in_pod(victim) && advice_is_kubelets(culprit))
		raise_request(a, v, victim, culprit);
	if (advice_is_kubelets(culprit))
		limit_culprit(a, culprit);
	else
		advice_add(
			a,
			phrase("%s runs outside Kubernetes, where no request reaches it. Cap it, as with CPUQuota= for a unit, or move it to the kubelet's reservedSystemCPUs.",
			       cgroup_title(a->meta, culprit).s));
}
