// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include "capture/row_key.h"
#include "util/parse.h"
#include "util/text.h"

static const char *const names[] = {
	[SERIES_TOTAL] = "total_time_ns",
	[SERIES_SELF] = "self_time_ns",
	[SERIES_EVENTS] = "events",
	[SERIES_BLAME_TOTAL] = "blame_total_ns",
	[SERIES_BLAME_OTHER] = "blame_other_ns",
	[SERIES_BLAME_UNKNOWN] = "blame_unknown_ns",
	[SERIES_BLAME_SAMPLES] = "blame_samples",
	[SERIES_BLAME_DROPPED] = "blame_dropped",
	[SERIES_BLAME_QUANTUM] = "blame_quantum_ns",
	[SERIES_BUCKET] = "bucket_",
	[SERIES_CULPRIT_NS] = "culprit_ns",
	[SERIES_CULPRIT_SAMPLES] = "culprit_samples",
	[SERIES_COUNTER] = "counter_",
	[SERIES_GAUGE] = "gauge_",
	[SERIES_CPU] = "cpu_time_ns",
	[SERIES_WRAP32] = "wrap32",
	[SERIES_FULL] = "full",
	[SERIES_MONOTONIC] = "monotonic_ns",
	[SERIES_FORMAT] = "format",
	[SERIES_SPARSE] = "sparse",
	[SERIES_HAS_END] = "has_end",
	[SERIES_END] = "end",
	[SERIES_GONE] = "gone",
};

const char *series_name(enum series_kind kind)
{
	return names[kind];
}

uint64_t *series_blame_field(const struct blame *blame, enum series_kind kind)
{
	static const size_t offsets[] = {
		offsetof(struct blame, total_ns),
		offsetof(struct blame, other_ns),
		offsetof(struct blame, unknown_ns),
		offsetof(struct blame, samples),
		offsetof(struct blame, dropped),
		offsetof(struct blame, quantum_ns),
	};

	return (uint64_t *)((char *)blame + offsets[kind - SERIES_BLAME_TOTAL]);
}

static enum series_kind find_kind(const char *metric, int first, int last)
{
	for (int kind = first; kind <= last; kind++) {
		bool whole = kind < SERIES_BUCKET || kind > SERIES_GAUGE;

		if (!strncasecmp(metric, names[kind],
				 strlen(names[kind]) + whole))
			return kind;
	}
	return SERIES_UNKNOWN;
}

/* Stops at a colon, after which a key may hold a cgroup's name. */
static char *lower(char *text)
{
	for (char *c = text; *c && *c != ':'; c++)
		*c = (char)tolower((unsigned char)*c);
	return text;
}

static void parse_meta(struct series *series, char *metric)
{
	char *equals = strchr(metric, '=');

	series->kind = find_kind(metric, SERIES_CPU, SERIES_GONE);
	if (!equals)
		return;
	*equals = '\0';
	series->kind = SERIES_FACT;
	series->group = lower(metric);
	series->name = equals + 1;
}

/* " kind=cgroup entry=7 id=4211 name=/batch/etl" */
static int parse_culprit(struct series *series, char *text)
{
	struct culprit *c = &series->culprit;
	char *name = strcasestr(text, " name=");
	int kind = -ENOENT, err = 0;

	if (name) {
		*name = '\0';
		c->name = name + strlen(" name=");
	}
	for (lower(text); text && !err;) {
		const char *word = strsep(&text, " ");

		if (text_after(word, "kind="))
			kind = culprit_kind_find(word + strlen("kind="));
		else if (text_after(word, "entry="))
			err = parse_u64(word + strlen("entry="), &c->entry);
		else if (text_after(word, "id="))
			err = parse_u64(word + strlen("id="), &c->id);
	}
	c->cat = series->cat;
	if (kind < 0)
		series->kind = SERIES_UNKNOWN;
	else
		c->kind = kind;
	return err;
}

static int parse_measure(struct series *series, char *category, char *rest,
			 struct reason *why)
{
	enum series_kind kind = series->kind;
	bool defines = kind == SERIES_TOTAL || kind == SERIES_BUCKET;
	bool blames = !defines && kind >= SERIES_BLAME_TOTAL;

	if (!*category)
		return reason_set(why, -EINVAL, "the category is empty");
	series->cat = defines ? category_add(category) :
				category_find(category);
	if (series->cat == -E2BIG)
		return reason_set(
			why, -E2BIG,
			"category '%.40s' is over 63 bytes long, or is past the limit of %d categories",
			category, CAT_MAX);
	if (series->cat < 0 || (blames && series->cat >= CAT_KNOWN))
		series->kind = SERIES_UNKNOWN;
	else if (kind == SERIES_BUCKET &&
		 hist_parse_label(rest, &series->low_ns, &series->high_ns))
		return reason_set(
			why, -EINVAL,
			"'%.60s' is not a bucket such as [256 ns, 512 ns)",
			rest);
	else if (kind > SERIES_BUCKET && parse_culprit(series, rest))
		return reason_set(why, -EINVAL,
				  "a culprit's entry or id is not a number");
	return 0;
}

int series_parse(struct series *series, char *category, char *metric,
		 struct reason *why)
{
	*series = (struct series){};
	text_unescape(category);
	text_unescape(metric);
	if (!strcasecmp(category, SERIES_META)) {
		parse_meta(series, metric);
		return 0;
	}
	series->kind = find_kind(metric, SERIES_TOTAL, SERIES_GAUGE);
	if (series->kind == SERIES_UNKNOWN)
		return 0;
	metric += strlen(names[series->kind]);
	if (series->kind < SERIES_COUNTER)
		return parse_measure(series, category, metric, why);
	series->group = lower(category);
	series->name = series->kind == SERIES_GAUGE ? lower(metric) : metric;
	return 0;
}
