// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "model/metric.h"
#include "explain/explanation.h"
#include "output/json.h"
#include "util/text.h"

static json_object *new_part(int cat, const char *kind, const char *name,
			     uint64_t ns)
{
	json_object *part = json_object_new_object();

	json_set(part, "category", json_text(category_name(cat)));
	json_set(part, "name", json_text(name));
	json_set(part, "ns", json_u64(ns));
	json_set(part, "kind", json_text(kind));
	return part;
}

static json_object *new_culprit(const struct explanation *e,
				const struct culprit *c)
{
	const char *kind = culprit_kind_name(c->kind), *name = c->name;
	json_object *part;

	if (c->kind == CULPRIT_CGROUP)
		name = cgroup_name(name);
	else if (c->kind < CULPRIT_IRQ)
		name = kind;
	part = new_part(c->cat, kind, name, c->ns);
	if (c->kind == CULPRIT_CGROUP)
		json_set(part, "container",
			 json_text(container_of_cgroup(e->meta, name)));
	if (c->kind == CULPRIT_IRQ)
		json_set(part, "irq", json_object_new_uint64(c->id));
	json_set(part, "samples", json_u64(c->samples));
	json_set(part, "error", json_number(explanation_error(e, c)));
	return part;
}

static void add_remainder(json_object *list, int cat, const char *name,
			  uint64_t ns)
{
	if (ns)
		json_object_array_add(list, new_part(cat, name, name, ns));
}

/* The culprit that the verdict names comes first. @only: a category, or -1. */
static json_object *new_culprits(const struct explanation *e,
				 const struct snapshot *s, int only)
{
	const struct culprit *chief = e->verdict->chief, *first = NULL;
	json_object *list = json_object_new_array();

	for (size_t i = 0; chief && !first && i < s->nr_culprits; i++)
		if (culprit_same(&s->culprit[i], chief) &&
		    (only < 0 || chief->cat == only))
			first = &s->culprit[i];
	if (first)
		json_object_array_add(list, new_culprit(e, first));
	for (size_t i = 0; i < s->nr_culprits; i++) {
		const struct culprit *c = &s->culprit[i];

		if (c != first && c->ns && (only < 0 || c->cat == only))
			json_object_array_add(list, new_culprit(e, c));
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (only >= 0 && cat != only)
			continue;
		add_remainder(list, cat, "other", s->blame[cat].other_ns);
		add_remainder(list, cat, "unknown", s->blame[cat].unknown_ns);
	}
	return list;
}

static json_object *new_quantile(const struct hist *hist, double q)
{
	const struct bucket *bucket = hist_quantile(hist, q);

	return bucket && bucket->high_ns != HIST_OPEN ?
		       json_u64(bucket->high_ns) :
		       NULL;
}

static json_object *new_categories(const struct snapshot *s)
{
	json_object *all = json_object_new_object();

	for_each_category(cat) {
		const struct cat_stat *stat = &s->cat[cat];
		json_object *one;
		char key[256];

		if (!stat->present)
			continue;
		text_safe(key, sizeof(key), category_name(cat));
		one = json_set(all, key, json_object_new_object());
		json_set(one, "total_ns", json_u64(stat->total_ns));
		json_set(one, "lower_bound",
			 json_object_new_boolean(snapshot_at_least(s, cat)));
		json_set(one, "events",
			 stat->has_events ? json_u64(stat->events) : NULL);
		json_set(one, "p99_ns", new_quantile(&stat->hist, 0.99));
		json_set(one, "max_ns", new_quantile(&stat->hist, 1));
	}
	return all;
}

static json_object *new_spike(const struct explanation *e)
{
	const struct spike *spike = &e->evidence->spike;
	json_object *object;

	if (!spike->found || (!spike->marked && !e->verdict->by_spike))
		return NULL;
	object = json_object_new_object();
	json_set(object, "trigger", json_text(meta_get(e->meta, META_TRIGGER)));
	json_set(object, "category", json_text(category_name(spike->cat)));
	json_set(object, "offset_s", json_number((double)spike->from_ns / 1e9));
	json_set(object, "duration_s",
		 json_number((double)spike->sum.span_ns / 1e9));
	json_set(object, "total_ns",
		 json_u64(spike->sum.cat[spike->cat].total_ns));
	json_set(object, "culprits", new_culprits(e, &spike->sum, spike->cat));
	return object;
}

static json_object *new_metrics(const struct snapshot *sum)
{
	json_object *all = json_object_new_object();
	struct metric_value values[METRIC_NR];

	metric_load(sum, values);
	for (int id = 0; id < METRIC_NR; id++) {
		json_object *one = json_set(all, metric_info[id].name,
					    json_object_new_object());
		const struct metric_value *v = &values[id];

		json_set(one, "v", json_number(v->percent));
		json_set(one, "status", json_text(metric_status(v)));
		if (isnan(v->value))
			continue;
		json_set(one, metric_info[id].key, json_number(v->value));
		json_set(one, "scope", json_text(metric_scope(v)));
		json_set(one, "backend", json_text(v->backend));
	}
	return all;
}

static json_object *new_advice(const struct explanation *e)
{
	struct phrase steps[ADVICE_MAX];
	size_t nr = word_advice(e->cgroup, e->verdict, steps);
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < nr; i++)
		json_object_array_add(list, json_text(steps[i].s));
	return list;
}

static void add_gap(void *gaps, const char *what, const char *why)
{
	json_set(gaps, what, json_text(why));
}

int explanation_print_json(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	const struct verdict *v = e->verdict;
	json_object *root = json_object_new_object();
	uint64_t ns;

	json_set(root, "cgroup", json_text(e->cgroup));
	json_set(root, "container",
		 json_text(container_of_cgroup(e->meta, e->cgroup)));
	json_set(root, "stolen_ns",
		 snapshot_stolen(sum, &ns) ? json_u64(ns) : NULL);
	json_set(root, "verdict", json_text(cause_name(v->cause)));
	json_set(root, "certain", json_object_new_boolean(v->certain));
	json_set(root, "headline",
		 json_text(word_verdict(e->meta, e->cgroup, v, e->evidence).s));
	json_set(root, "source", json_text(meta_get(e->meta, "source")));
	json_set(root, "duration_s", json_number((double)sum->span_ns / 1e9));
	json_set(root, "cpu_ns", sum->has_cpu ? json_u64(sum->cpu_ns) : NULL);
	json_set(root, "culprits", new_culprits(e, sum, -1));
	json_set(root, "categories", new_categories(sum));
	json_set(root, "spike", new_spike(e));
	json_set(root, "intp", new_metrics(sum));
	json_set(root, "advice", new_advice(e));
	explanation_gaps(e, add_gap,
			 json_set(root, "not_measured",
				  json_object_new_object()));
	return json_print(root, out);
}
