// SPDX-License-Identifier: GPL-2.0-only

#include "capture/rows.h"
#include "util/parse.h"

static const char *const names[] = {
	[ROW_TOTAL] = "total_time_ns",
	[ROW_SELF] = "self_time_ns",
	[ROW_EVENTS] = "events",
	[ROW_BLAME_TOTAL] = "blame_total_ns",
	[ROW_BLAME_OTHER] = "blame_other_ns",
	[ROW_BLAME_UNKNOWN] = "blame_unknown_ns",
	[ROW_BLAME_SAMPLES] = "blame_samples",
	[ROW_BLAME_DROPPED] = "blame_dropped",
	[ROW_BLAME_QUANTUM] = "blame_quantum_ns",
	[ROW_BUCKET] = "bucket_",
	[ROW_CULPRIT_NS] = "culprit_ns",
	[ROW_CULPRIT_SAMPLES] = "culprit_samples",
	[ROW_COUNTER] = "counter_",
	[ROW_GAUGE] = "gauge_",
	[ROW_CPU] = "cpu_time_ns",
	[ROW_WRAP32] = "wrap32",
	[ROW_FULL] = "full",
	[ROW_UNRECORDED] = "unrecorded",
	[ROW_MONOTONIC] = "monotonic_ns",
	[ROW_FORMAT] = "format",
	[ROW_SPARSE] = "sparse",
	[ROW_HAS_END] = "has_end",
	[ROW_END] = "end",
	[ROW_GONE] = "gone",
};

const char *row_name(enum row_kind kind)
{
	return names[kind];
}

uint64_t *row_blame_field(const struct blame *blame, enum row_kind kind)
{
	static const size_t offsets[] = {
		offsetof(struct blame, total_ns),
		offsetof(struct blame, other_ns),
		offsetof(struct blame, unknown_ns),
		offsetof(struct blame, samples),
		offsetof(struct blame, dropped),
		offsetof(struct blame, quantum_ns),
	};

	return (uint64_t *)((char *)blame + offsets[kind - ROW_BLAME_TOTAL]);
}

static enum row_kind find_kind(const char *metric, int first, int last)
{
	for (int kind = first; kind <= last; kind++) {
		bool whole = kind < ROW_BUCKET || kind > ROW_GAUGE;

		if (!strncasecmp(metric, names[kind],
				 strlen(names[kind]) + whole))
			return kind;
	}
	return ROW_UNKNOWN;
}

/* Stops at a colon, after which a key may hold a cgroup's name. */
static char *lower(char *text)
{
	for (char *c = text; *c && *c != ':'; c++)
		*c = (char)tolower((unsigned char)*c);
	return text;
}

static void parse_meta(struct row_key *key, char *metric)
{
	char *equals = strchr(metric, '=');

	key->kind = find_kind(metric, ROW_CPU, ROW_GONE);
	if (!equals)
		return;
	*equals = '\0';
	key->kind = ROW_FACT;
	key->group = lower(metric);
	key->name = equals + 1;
}

/* " kind=cgroup entry=7 id=4211 name=/batch/etl" */
static int parse_culprit(struct row_key *key, char *text)
{
	struct culprit *c = &key->culprit;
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
		else
			culprit_take_word(c, word);
	}
	c->cat = key->cat;
	if (kind < 0)
		key->kind = ROW_UNKNOWN;
	else
		c->kind = kind;
	return err;
}

static int parse_measure(struct row_key *key, char *category, char *rest,
			 struct reason *why)
{
	enum row_kind kind = key->kind;
	bool defines = kind == ROW_TOTAL || kind == ROW_BUCKET;

	if (!*category)
		return reason_set(why, -EINVAL, "the category is empty");
	key->cat = defines ? category_add(category) : category_find(category);
	if (key->cat == -E2BIG)
		return reason_set(
			why, -E2BIG,
			"category '%.40s' is over 63 bytes long, or is past the limit of %d categories",
			category, CAT_MAX);
	if (key->cat < 0)
		key->kind = ROW_UNKNOWN;
	else if (kind == ROW_BUCKET &&
		 hist_parse_label(rest, &key->low_ns, &key->high_ns))
		return reason_set(
			why, -EINVAL,
			"'%.60s' is not a bucket such as [256 ns, 512 ns)",
			rest);
	else if (kind > ROW_BUCKET && parse_culprit(key, rest))
		return reason_set(why, -EINVAL,
				  "a culprit's entry or id is not a number");
	return 0;
}

int row_parse(struct row_key *key, char *category, char *metric,
	      struct reason *why)
{
	*key = (struct row_key){};
	text_unescape(category);
	text_unescape(metric);
	if (!strcasecmp(category, ROW_META)) {
		parse_meta(key, metric);
		return 0;
	}
	key->kind = find_kind(metric, ROW_TOTAL, ROW_GAUGE);
	if (key->kind == ROW_UNKNOWN)
		return 0;
	metric += strlen(names[key->kind]);
	if (key->kind < ROW_COUNTER)
		return parse_measure(key, category, metric, why);
	key->group = lower(category);
	key->name = key->kind == ROW_GAUGE ? lower(metric) : metric;
	return 0;
}
