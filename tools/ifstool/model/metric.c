// SPDX-License-Identifier: GPL-2.0-only

#include "model/metric.h"

#define PERCENT "percent"
#define OWN_BYTES "own_bytes_per_s"
#define VIA "via:" /* then status:scope:backend */

const struct metric_info metric_info[METRIC_NR] = {
	[METRIC_NETP] = { "netp", "B/s", "bytes_per_s",
			  "bytes received and sent, over the link speed" },
	[METRIC_NETS] = { "nets", "CPUs", "cpus",
			  "time in the network softirqs, over all CPUs" },
	[METRIC_BLK] = { "blk", "ms/s", "busy_ms_per_s",
			 "busy time of the busiest disk" },
	[METRIC_MBW] = { "mbw", "B/s", "bytes_per_s",
			 "memory bandwidth, over the peak" },
	[METRIC_LLCMR] = { "llcmr", "misses/s", "misses_per_s",
			   "last-level cache misses, over references" },
	[METRIC_LLCOCC] = { "llcocc", "B", "bytes",
			    "last-level cache occupancy, over its size" },
	[METRIC_CPU] = { "cpu", "CPUs", "cpus", "CPU time, over all CPUs" },
};

void metric_clear(struct metric_value *v)
{
	*v = (struct metric_value){ NAN, NAN, NAN };
}

const char *metric_status(const struct metric_value *v)
{
	if (isnan(v->percent))
		return "unavailable";
	return v->degraded ? "degraded" : "ok";
}

const char *metric_scope(const struct metric_value *v)
{
	return v->of_target ? "target" : "host";
}

struct short_text metric_text(enum metric_id id, double value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	const char *unit = metric_info[id].unit;
	bool scaled = unit[0] == 'B' || id == METRIC_LLCMR;
	size_t step = 0;

	if (isnan(value))
		return short_text("-");
	while (scaled && value >= 999.5 && step + 1 < ARRAY_SIZE(prefixes)) {
		value /= 1000;
		step++;
	}
	return short_text("%.*f%s%s%s%s",
			  value >= 99.95 ? 0 :
			  value >= 9.995 ? 1 :
			  scaled	 ? 2 :
					   3,
			  value, unit[0] == 'B' ? " " : "", prefixes[step],
			  unit[0] == 'B' ? "" : " ", unit);
}

double metric_round(double value)
{
	return value >= 1e4 ? round(value) : round(value * 1e5) / 1e5;
}

int metric_find(const char *name)
{
	return table_find(metric_info, name);
}

static int store_gauge(struct snapshot *s, int id, const char *key,
		       double value)
{
	if (!isfinite(value))
		return 0;
	return snapshot_add_gauge(
		s, EXTRA_INTP, short_text("%s.%s", metric_info[id].name, key).s,
		value);
}

static int store_one(struct snapshot *s, int id, const struct metric_value *v)
{
	if (isnan(v->value) && isnan(v->own_bytes_per_s))
		return 0;
	if (store_gauge(s, id, PERCENT, round(v->percent * 1e3) / 1e3) ||
	    store_gauge(s, id, metric_info[id].key, metric_round(v->value)) ||
	    store_gauge(s, id, OWN_BYTES, round(v->own_bytes_per_s)))
		return -ENOMEM;
	return store_gauge(s, id,
			   short_text(VIA "%s:%s:%s",
				      v->degraded ? "degraded" : "ok",
				      metric_scope(v), v->backend)
				   .s,
			   1);
}

int metric_store(struct snapshot *s, const struct metric_value *values)
{
	int err = 0;

	for (int id = 0; id < METRIC_NR && !err; id++)
		err = store_one(s, id, &values[id]);
	return err;
}

/* A span is degraded if any window was, and the host's if any window was. */
static void load_via(struct metric_value *v, const char *via)
{
	const char *backend = strrchr(via, ':');

	v->of_target = strstr(via, ":target:") &&
		       (v->of_target || !v->backend[0]);
	v->degraded |= !text_after(via, "ok:");
	snprintf(v->backend, sizeof(v->backend), "%s",
		 backend ? backend + 1 : "");
}

static void load_gauge(struct metric_value *v, int id,
		       const struct extra *gauge)
{
	const char *key = text_after(gauge->name, metric_info[id].name);

	if (!key || *key++ != '.')
		return;
	if (!strcmp(key, PERCENT))
		v->percent = extra_mean(gauge);
	else if (!strcmp(key, metric_info[id].key))
		v->value = extra_mean(gauge);
	else if (!strcmp(key, OWN_BYTES))
		v->own_bytes_per_s = extra_mean(gauge);
	else if (text_after(key, VIA))
		load_via(v, key + strlen(VIA));
}

bool metric_load(const struct snapshot *span, struct metric_value *values)
{
	bool any = false;

	for (int id = 0; id < METRIC_NR; id++)
		metric_clear(&values[id]);
	array_for_each(e, span->extra, span->nr_extras) {
		if (!e->gauge || !e->count || strcmp(e->group, EXTRA_INTP) != 0)
			continue;
		for (int id = 0; id < METRIC_NR; id++) {
			load_gauge(&values[id], id, e);
			any |= !isnan(values[id].value);
		}
	}
	return any;
}

size_t metric_busiest(const struct snapshot *span, const char *group,
		      struct irq_source *sources, size_t max)
{
	size_t nr = 0;

	array_for_each(e, span->extra, span->nr_extras) {
		const char *name = text_after(e->name, IRQ_EXTRA_SOURCE);
		size_t at;

		if (!name || e->gauge || !e->count ||
		    strcmp(e->group, group) != 0)
			continue;
		for (at = nr; at && sources[at - 1].count < e->count; at--)
			if (at < max)
				sources[at] = sources[at - 1];
		if (at < max)
			sources[at] = (struct irq_source){ name, e->count };
		nr += nr < max;
	}
	return nr;
}
