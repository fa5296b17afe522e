// SPDX-License-Identifier: GPL-2.0-only

#include "export/counters.h"
#include "output/exposition.h"

#define HEALTH_SERIES 15
#define INTP_SERIES ((size_t)2 * METRIC_NR)
#define OTHER "other"

typedef void entry_fn(struct exposition *x, const struct counters_entry *e,
		      size_t mark);

size_t prometheus_room(size_t max_series, size_t nr_intp)
{
	return max_series - HEALTH_SERIES -
	       min_u64(nr_intp * INTP_SERIES, max_series / 3);
}

/* @keys name the labels for the cgroup, container, pod and namespace. */
static size_t label_with(struct exposition *x, const char *const *keys,
			 const struct identity *id, exposition_label_fn *label)
{
	const char *name = id->name ?: OTHER;

	if (id->name && !strcmp(name, OTHER))
		name = "/" OTHER;

	label(x, keys[0], name);
	label(x, keys[1],
	      *id->container ? id->container :
			       short_text("%.12s", id->container_id).s);
	label(x, keys[2], id->pod);
	return label(x, keys[3], id->namespace);
}

/* Prometheus would fill a missing label with that of the exporter's own pod. */
static size_t label_cgroup(struct exposition *x, const struct identity *id)
{
	static const char *const keys[] = { "cgroup", "container", "pod",
					    "namespace" };
	static const struct identity other = { NULL, "", "", "", "" };

	exposition_unlabel(x, 0);
	return label_with(x, keys, id->name ? id : &other,
			  exposition_label_always);
}

static size_t label_category(struct exposition *x, size_t mark, int cat)
{
	exposition_unlabel(x, mark);
	return exposition_label(x, "category", category_name(cat));
}

static bool any_entry(const struct counters_entry *e)
{
	return true;
}

static bool has_pairs(const struct counters_entry *e)
{
	return e->detail;
}

static bool has_sums(const struct counters_entry *e)
{
	return e->detail && e->detail->listing.listed;
}

static void each_entry(struct exposition *x, const struct counters *l,
		       bool (*wanted)(const struct counters_entry *e),
		       entry_fn *fn)
{
	for (size_t i = 0; i <= l->nr_shown; i++) {
		const struct counters_entry *e = i < l->nr_shown ? l->shown[i] :
								   &l->other;

		if (wanted(e))
			fn(x, e, label_cgroup(x, &e->node.id));
	}
}

static void write_lost(struct exposition *x, const struct counters_entry *e,
		       size_t mark)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (!(e->shape.lost & 1U << cat) || !e->debut.lost_ns[cat])
			continue;
		label_category(x, mark, cat);
		exposition_seconds(x, "", e->total.lost_ns[cat]);
	}
}

static void write_taken(struct exposition *x, const struct counters_entry *e,
			size_t mark)
{
	if (e->shape.culprits && e->debut.taken_ns)
		exposition_seconds(x, "", e->total.taken_ns);
}

static void write_cpu(struct exposition *x, const struct counters_entry *e,
		      size_t mark)
{
	if (e->shape.cpu && e->debut.cpu_ns)
		exposition_seconds(x, "", e->total.cpu_ns);
}

static void write_hist(struct exposition *x, const struct victim_hist *hist,
		       size_t mark)
{
	uint64_t count = 0;

	for (int i = 0; i <= VICTIM_EDGES; i++) {
		count += hist->count[i];
		exposition_label(
			x, "le",
			i < VICTIM_EDGES ?
				short_text("%.10g",
					   (double)VICTIM_EDGE_NS(i) / 1e9)
					.s :
				"+Inf");
		exposition_count(x, "_bucket", count);
		exposition_unlabel(x, mark);
	}
	exposition_seconds(x, "_sum", hist->sum_ns);
	exposition_count(x, "_count", count);
}

static void write_hists(struct exposition *x, const struct counters_entry *e,
			size_t mark)
{
	static const struct victim_hist empty;

	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (e->shape.hists & 1U << cat && e->detail->debut[cat].hist)
			write_hist(x, e->detail->sums.hist[cat] ?: &empty,
				   label_category(x, mark, cat));
}

static void write_remainder(struct exposition *x, size_t mark, const char *name,
			    uint64_t ns)
{
	exposition_unlabel(x, mark);
	exposition_label(x, "kind", name);
	exposition_label(x, "culprit", name);
	exposition_seconds(x, "", ns);
}

static void write_pairs(struct exposition *x, const struct counters_entry *e,
			size_t mark)
{
	static const char *const keys[] = { "culprit", "culprit_container",
					    "culprit_pod",
					    "culprit_namespace" };
	const struct pair *pair;

	LIST_FOREACH(pair, &e->detail->pairs, of_victim)
	{
		if (!pair->listing.listed)
			continue;
		label_category(x, mark, pair->cat);
		exposition_label(x, "kind", culprit_kinds[pair->kind].name);
		label_with(x, keys, &pair->who, exposition_label);
		exposition_label(x, "via", culprit_vias[pair->via]);
		for (int i = 0; i < NR_MARKS; i++)
			exposition_label(x, culprit_marks[i],
					 pair->marks & 1U << i ? "yes" : "");
		exposition_seconds(x, "", pair->ns);
	}
	for (int cat = 0; has_sums(e) && cat < CAT_KNOWN; cat++) {
		size_t inner = label_category(x, mark, cat);

		if (!(e->shape.blamed & 1U << cat))
			continue;
		if (e->detail->debut[cat].other)
			write_remainder(x, inner, OTHER,
					e->detail->sums.other_ns[cat]);
		if (e->detail->debut[cat].unknown)
			write_remainder(x, inner, "unknown",
					e->detail->sums.unknown_ns[cat]);
	}
}

static void write_counters(struct exposition *x, const struct counters *l)
{
	exposition_family(
		x, "ifs_lost_seconds_total", "counter",
		"Task time lost in the cgroup, less that of any exported below it. Only spinlock, rundelay, throttle, softirq, hardirq, memstall and iowait add up.");
	each_entry(x, l, any_entry, write_lost);
	exposition_family(x, "ifs_taken_seconds_total", "counter",
			  "Task time that other cgroups lost to this one.");
	each_entry(x, l, any_entry, write_taken);
	exposition_family(x, "ifs_cpu_seconds_total", "counter",
			  "CPU time that the cgroup used.");
	each_entry(x, l, any_entry, write_cpu);
	exposition_family(
		x, "ifs_culprit_seconds_total", "counter",
		"Task time that the cgroup lost to one culprit. Short events are sampled.");
	if (l->show_pairs)
		each_entry(x, l, has_pairs, write_pairs);
	exposition_family(
		x, "ifs_event_duration_seconds", "histogram",
		"Length of each loss, while the cgroup is among the worst victims.");
	if (l->show_hists)
		each_entry(x, l, has_sums, write_hists);
}

static void write_metric(struct exposition *x,
			 const struct prometheus_page *page, int id, bool ratio)
{
	for (size_t i = 0; i < page->nr_intp; i++) {
		const struct metric_value *v = &page->intp[i].values[id];

		label_cgroup(x, page->intp[i].id);
		exposition_label(x, "metric",
				 ratio ? metric_info[id].name : "");
		exposition_label(x, "scope", metric_scope(v));
		exposition_label(x, "backend", v->backend);
		exposition_label(x, "status", v->degraded ? "degraded" : "ok");
		exposition_number(x, "%.9g",
				  ratio ? v->percent / 100 : v->value);
	}
}

static void write_intp(struct exposition *x, const struct prometheus_page *page)
{
	static const char *const units[METRIC_NR][2] = {
		[METRIC_NETP] = { "ifs_intp_netp_bytes_per_second",
				  "Bytes received and sent." },
		[METRIC_NETS] = { "ifs_intp_nets_cpus",
				  "CPUs busy in the network softirqs." },
		[METRIC_MBW] = { "ifs_intp_mbw_bytes_per_second",
				 "Memory bandwidth." },
		[METRIC_LLCMR] = { "ifs_intp_llcmr_misses_per_second",
				   "Last-level cache misses." },
		[METRIC_LLCOCC] = { "ifs_intp_llcocc_bytes",
				    "Last-level cache occupancy." },
		[METRIC_CPU] = { "ifs_intp_cpu_cpus", "CPUs in use." },
	};

	exposition_family(
		x, "ifs_intp_ratio", "gauge",
		"An intp metric as a share of its capacity, since the previous reading.");
	for (int id = 0; id < METRIC_NR; id++)
		write_metric(x, page, id, true);
	for (int id = 0; id < METRIC_NR; id++) {
		exposition_family(x, units[id][0], "gauge", units[id][1]);
		if (units[id][0])
			write_metric(x, page, id, false);
	}
}

struct health {
	const char *name;
	uint64_t value; /* in ns if the name says seconds */
	const char *help;
};

static void write_figure(struct exposition *x, const struct health *figure)
{
	exposition_family(x, figure->name,
			  strstr(figure->name, "_total") ? "counter" : "gauge",
			  figure->help);
	(strstr(figure->name, "_seconds") ?
		 exposition_seconds :
		 exposition_count)(x, "", figure->value);
}

static void write_health(struct exposition *x,
			 const struct prometheus_page *page)
{
	const struct counters *l = page->counters;
	const struct health figures[HEALTH_SERIES - 1] = {
		{ "ifs_export_cgroups", l->nr_cgroups,
		  "Cgroups that have time of their own to export." },
		{ "ifs_export_folded_cgroups", l->nr_folded,
		  "Cgroups that the limit on series folds into other." },
		{ "ifs_export_series", x->series + HEALTH_SERIES,
		  "Series on this page." },
		{ "ifs_export_max_series", page->max_series,
		  "The limit on series." },
		{ "ifs_export_dropped_series", l->dropped_series + x->refused,
		  "Series that the limit keeps off this page, at most." },
		{ "ifs_export_rounds_total", page->rounds,
		  "Times that all cgroups were read." },
		{ "ifs_export_round_duration_seconds", page->round_ns,
		  "How long the last round took." },
		{ "ifs_export_round_timestamp_seconds", page->wall_ns,
		  "When the last round ended." },
		{ "ifs_export_skipped_readings_total", page->skipped,
		  "Times that a cgroup could not be read." },
		{ "ifs_export_missed_events_total", l->missed_events,
		  "Events that the source missed." },
		{ "ifs_export_dropped_samples_total", l->dropped_samples,
		  "Samples of blame that the source dropped." },
		{ "ifs_export_lower_bound_readings_total", l->lower_bounds,
		  "Times that the source knew only a lower bound of a cgroup's loss." },
		{ "ifs_export_cpu_seconds_total", page->cpu_ns,
		  "CPU time that the exporter used." },
		{ "ifs_export_peak_resident_bytes", page->peak_bytes,
		  "The most memory that the exporter has held." },
	};

	x->max_series += HEALTH_SERIES;
	exposition_family(
		x, "ifs_export_info", "gauge",
		"The exporter's version and source, and whether it has culprits.");
	exposition_label(x, "version", IFSTOOL_VERSION);
	exposition_label(x, "source", page->source);
	exposition_label(x, "culprits", l->shape.culprits ? "yes" : "no");
	exposition_count(x, "", 1);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		write_figure(x, &figures[i]);
}

int prometheus_write(const struct prometheus_page *page, struct buffer *text)
{
	struct exposition x = { page->max_series - HEALTH_SERIES,
				.text = *text };

	x.text.len = 0;
	write_counters(&x, page->counters);
	write_intp(&x, page);
	write_health(&x, page);
	buffer_free(&x.labels);
	*text = x.text;
	return x.err;
}
