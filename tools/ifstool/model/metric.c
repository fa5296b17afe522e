// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/metric.h"
#include "compare/timeline.h"
#include "util/text.h"

#define PERCENT "percent"
#define OWN_BYTES "own_bytes_per_s"
#define VIA "via:" /* then status:scope:backend */
#define KEY_MAX 256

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
	struct short_text text = { "-" };
	size_t step = 0;

	if (isnan(value))
		return text;
	while (scaled && value >= 999.5 && step + 1 < ARRAY_SIZE(prefixes)) {
		value /= 1000;
		step++;
	}
	snprintf(text.s, sizeof(text.s), "%.*f%s%s%s%s",
		 value >= 99.95 ? 0 :
		 value >= 9.995 ? 1 :
		 scaled		? 2 :
				  3,
		 value, unit[0] == 'B' ? " " : "", prefixes[step],
		 unit[0] == 'B' ? "" : " ", unit);
	return text;
}

double metric_round(double value)
{
	return value >= 1e4 ? round(value) : round(value * 1e5) / 1e5;
}

int metric_find(const char *name)
{
	for (int id = 0; id < METRIC_NR; id++)
		if (!strcasecmp(name, metric_info[id].name))
			return id;
	return -ENOENT;
}

static int store_gauge(struct snapshot *s, int id, const char *key,
		       double value)
{
	char name[KEY_MAX];

	if (!isfinite(value))
		return 0;
	snprintf(name, sizeof(name), "%s.%s", metric_info[id].name, key);
	return snapshot_add_gauge(s, EXTRA_INTP, name, value);
}

static int store_one(struct snapshot *s, int id, const struct metric_value *v)
{
	char via[64];

	if (isnan(v->value) && isnan(v->own_bytes_per_s))
		return 0;
	snprintf(via, sizeof(via), VIA "%s:%s:%s",
		 v->degraded ? "degraded" : "ok", metric_scope(v), v->backend);
	if (store_gauge(s, id, PERCENT, round(v->percent * 1e3) / 1e3) ||
	    store_gauge(s, id, metric_info[id].key, metric_round(v->value)) ||
	    store_gauge(s, id, OWN_BYTES, round(v->own_bytes_per_s)))
		return -ENOMEM;
	return store_gauge(s, id, via, 1);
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
	for (size_t i = 0; i < span->nr_extras; i++) {
		const struct extra *e = &span->extra[i];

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

	for (size_t i = 0; i < span->nr_extras; i++) {
		const struct extra *e = &span->extra[i];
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

static int record_level(struct timeline *rec, int id, const char *suffix,
			const char *unit, double level)
{
	char name[KEY_MAX];
	struct series *s;

	if (!isfinite(level))
		return 0;
	snprintf(name, sizeof(name), EXTRA_INTP ".%s%s", metric_info[id].name,
		 suffix);
	s = timeline_series(rec, name, SERIES_GAUGE);
	if (!s)
		return -errno;
	s->unit = unit;
	series_add_level(s, level);
	return 0;
}

/* The percentage, or where there is none the value in its own unit. */
static int record_metric(struct timeline *rec, int id,
			 const struct metric_value *v)
{
	static const char *const units[2][2] = {
		{ "% (host)", "% (host, degraded)" },
		{ "%", "% (degraded)" },
	};
	const char *unit = units[v->of_target][v->degraded];
	int err = record_level(rec, id, "", unit, v->percent);

	if (!err && isnan(v->percent))
		err = record_level(rec, id,
				   v->of_target ? ".value" : ".host_value",
				   metric_info[id].unit, v->value);
	return err ?: record_level(rec, id, ".own", "B/s", v->own_bytes_per_s);
}

static int record_count(struct timeline *rec, const struct extra *e)
{
	const char *part = text_after(e->name, IRQ_EXTRA_SOURCE) ?: e->name;
	bool total = !strcmp(e->name, IRQ_EXTRA_TOTAL);
	char name[KEY_MAX];
	struct series *s;

	snprintf(name, sizeof(name), "%s%s%s", e->group, total ? "" : ".",
		 total ? "" : part);
	if (!total && !timeline_takes_detail(rec, name))
		return 0;
	s = timeline_series(rec, name, SERIES_COUNT);
	if (!s)
		return -errno;
	s->is_detail = !total;
	series_add_count(s, e->count);
	return 0;
}

int metric_record(struct timeline *rec, const struct snapshot *delta)
{
	struct metric_value values[METRIC_NR];
	int err = 0;

	if (!delta->nr_extras)
		return 0;
	metric_load(delta, values);
	for (int id = 0; id < METRIC_NR && !err; id++)
		err = record_metric(rec, id, &values[id]);
	for (size_t i = 0; i < delta->nr_extras && !err; i++) {
		const struct extra *e = &delta->extra[i];

		if (!e->gauge && (!strcmp(e->group, EXTRA_INTERRUPTS) ||
				  !strcmp(e->group, EXTRA_SOFTIRQS)))
			err = record_count(rec, e);
	}
	return err;
}
