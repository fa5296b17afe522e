// SPDX-License-Identifier: GPL-2.0-only
#include <json-c/json.h>
#include <zlib.h>

#include "compare/load.h"
#include "jitter/run.h"
#include "util/parse.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define TABLE_HEADING "# jitter"
#define MAX_SOURCES 256 /* named in one window; the rest are "other" */
/* Far above any run, and low enough that no later sum can wrap. */
#define MAX_TOTAL (UINT64_C(1) << 56)

struct probe_input {
	const char *path;
	struct reason *why;
	unsigned long line;
	size_t max_columns;
	struct timeline *tl;
	struct series *series[JITTER_NR_METRICS];
	bool ended;
	int err; /* the first failure; after it, getters return 0 or NULL */

	/* The open window, which several records may fill. */
	uint64_t start_ns, end_ns;
	uint64_t sum[JITTER_NR_METRICS];
	struct culprits sources; /* their cat is a metric */
};

__printf(2, 3) static void bad(struct probe_input *r, const char *fmt, ...)
{
	char cause[512];

	format_args(cause, sizeof(cause), fmt);
	if (!r->err)
		r->err = reason_set(r->why, -EINVAL, "%s: line %lu: %s",
				    r->path, r->line, cause);
}

static void check(struct probe_input *r, int err)
{
	if (err == -E2BIG)
		bad(r, "more bins or settings than a probe writes");
	else if (err && !r->err)
		r->err = reason_set(r->why, err, "%s: %m", r->path);
}

/* NULL if it is missing, null or of another type. */
static json_object *optional(json_object *object, const char *key,
			     json_type type)
{
	json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

static json_object *required(struct probe_input *r, json_object *object,
			     const char *key, json_type type)
{
	json_object *value = optional(object, key, type);

	if (!value)
		bad(r,
		    "\"%s\" is missing or is not of type %s; give the probe's whole, unedited output",
		    key, json_type_to_name(type));
	return value;
}

static const char *text_of(struct probe_input *r, json_object *object,
			   const char *key)
{
	return json_object_get_string(required(r, object, key, json_type_string)) ?:
		       "";
}

static size_t length_of(json_object *array)
{
	return json_object_is_type(array, json_type_array) ?
		       json_object_array_length(array) :
		       0;
}

static uint64_t as_u64(struct probe_input *r, json_object *value,
		       const char *what)
{
	uint64_t number = 0;

	if (!parse_u64(json_object_get_string(value) ?: "", &number) &&
	    number <= INT64_MAX)
		return number;
	bad(r, "\"%s\" is missing or is not a whole number below 2^63", what);
	return 0;
}

static uint64_t u64_of(struct probe_input *r, json_object *object,
		       const char *key)
{
	return as_u64(r, json_object_object_get(object, key), key);
}

static bool fits(struct probe_input *r, uint64_t total, uint64_t more)
{
	if (more > MAX_TOTAL || total + more > MAX_TOTAL)
		bad(r, "a total passes 2^56, which no run reaches");
	return !r->err;
}

static struct series *series_of(struct probe_input *r, const char *name,
				enum series_kind kind)
{
	struct series *s = timeline_series(r->tl, name, kind);

	check(r, s ? 0 : -errno);
	return s;
}

static void read_facts(struct probe_input *r, json_object *facts,
		       bool must_match)
{
	if (!facts)
		return;
	json_object_object_foreach(facts, key, value)
		if (value || must_match)
			check(r, timeline_set(r->tl, key,
					      json_object_get_string(value) ?:
						      "none",
					      must_match));
}

static void declare_metric(struct probe_input *r, const char *name)
{
	int metric = jitter_metric_find(name);
	struct series *s;

	if (metric < 0)
		return;
	s = series_of(r, jitter_metrics[metric].brief,
		      metric == JITTER_NAPI ? SERIES_COUNT : SERIES_LATENCY);
	if (!s)
		return;
	s->about = jitter_metrics[metric].help;
	s->has_events = metric != JITTER_NAPI;
	s->is_sampling = jitter_metrics[metric].tool != JITTER_IRQ &&
			 metric != JITTER_GAP;
	r->series[metric] = s;
	if (metric == JITTER_LOOP)
		declare_metric(r, jitter_metrics[JITTER_GAP].name);
}

static void read_meta(struct probe_input *r, json_object *meta)
{
	json_object *metrics = required(r, meta, "metrics", json_type_array);
	uint64_t format = u64_of(r, meta, "format");
	const char *tool = text_of(r, meta, "tool");

	if (format != JITTER_FORMAT)
		bad(r,
		    "format %" PRIu64
		    " is not known; this ifstool reads format %d",
		    format, JITTER_FORMAT);
	if (r->err)
		return;
	r->tl = timeline_new(tool, r->max_columns);
	check(r, r->tl ? timeline_set(r->tl, "tool", tool, true) : -ENOMEM);
	if (r->err)
		return;
	r->tl->start_ns = (int64_t)u64_of(r, meta, "start_unix_ns");
	r->tl->has_clock = true;
	r->tl->has_date = true;
	r->tl->flaw = "was cut short";
	read_facts(r, optional(meta, "host", json_type_object), false);
	/* An older probe wrote the kernel's whole command line. */
	if (!meta_get(&r->tl->settings, secret_rest_key(SECRET_CMDLINE)))
		check(r, secret_hide(&r->tl->settings, SECRET_CMDLINE));
	read_facts(r, required(r, meta, "settings", json_type_object), true);
	for (size_t i = 0; i < length_of(metrics); i++)
		declare_metric(
			r,
			json_object_get_string(json_object_array_get_idx(metrics, i)) ?:
				"");
}

static void blame(struct probe_input *r, struct series *parent,
		  const char *name, uint64_t ns)
{
	struct series *culprit = timeline_culprit(parent, name);

	check(r, culprit ? 0 : -errno);
	if (culprit)
		series_add_time(culprit, ns);
}

/* Adds up one source over the CPUs of the open window. */
static void note_source(struct probe_input *r, int metric, json_object *series,
			uint64_t ns)
{
	struct culprit source = { metric, CULPRIT_VECTOR, .ns = ns }, dropped;

	source.name = (char *)text_of(r, series, "name");
	if (!strcmp(text_of(r, series, "kind"), "irq")) {
		source.kind = CULPRIT_IRQ;
		source.id = u64_of(r, series, "number");
	}
	check(r, culprits_add(&r->sources, &source, MAX_SOURCES, &dropped));
	if (dropped.ns)
		blame(r, r->series[dropped.cat], TIMELINE_OTHER, dropped.ns);
}

static void close_window(struct probe_input *r)
{
	for (int i = 0; r->tl->nr_steps && i < JITTER_NR_METRICS; i++) {
		if (!r->series[i] || !fits(r, r->series[i]->total, r->sum[i]))
			continue;
		if (i == JITTER_NAPI)
			series_add_count(r->series[i], r->sum[i]);
		else
			series_add_time(r->series[i], r->sum[i]);
		r->sum[i] = 0;
	}
	for_each_culprit(c, &r->sources)
		blame(r, r->series[c->cat],
		      culprit_name(c, NAME_IN_REPORT, NULL).s, c->ns);
	culprits_clear(&r->sources);
}

static void enter_window(struct probe_input *r, json_object *record)
{
	uint64_t start_ns = u64_of(r, record, "start_ns");
	uint64_t end_ns = u64_of(r, record, "end_ns");

	if (r->tl->nr_steps && start_ns == r->start_ns && end_ns == r->end_ns)
		return;
	if (start_ns != r->end_ns || end_ns < start_ns)
		bad(r,
		    "this window does not follow the last: records are missing, repeated or out of order");
	if (!fits(r, 0, end_ns))
		return;
	close_window(r);
	r->start_ns = start_ns;
	r->end_ns = end_ns;
	timeline_step(r->tl, start_ns, end_ns);
}

/* Adds the bins from @floor_ns up, and returns how many events they hold. */
static uint64_t read_bins(struct probe_input *r, struct series *s,
			  json_object *stats, uint64_t floor_ns)
{
	json_object *bins = required(r, stats, "bins", json_type_array);
	uint64_t before = s->events;

	for (size_t i = 0; !r->err && i < length_of(bins); i++) {
		json_object *bin = json_object_array_get_idx(bins, i);
		uint64_t n[3] = {};

		for (size_t j = 0; j < ARRAY_SIZE(n) && j < length_of(bin); j++)
			n[j] = as_u64(r, json_object_array_get_idx(bin, j),
				      "bins");
		if (length_of(bin) != ARRAY_SIZE(n) || n[1] < n[0])
			bad(r, "a bin is not [low, high, count]");
		else if (n[0] >= floor_ns && fits(r, s->events, n[2]))
			check(r, series_add_events(s, n[0], n[1], n[2]));
	}
	return s->events - before;
}

/* @totals has the count and the sum of the events in @stats from @floor_ns up. */
static void read_population(struct probe_input *r, int metric,
			    json_object *totals, json_object *stats,
			    uint64_t floor_ns)
{
	uint64_t count = u64_of(r, totals, "count"),
		 sum = u64_of(r, totals, "sum");
	struct series *s = r->series[metric];

	if (fits(r, r->sum[metric], sum))
		r->sum[metric] += sum;
	if (metric == JITTER_NAPI)
		return;
	if (read_bins(r, s, stats, floor_ns) != count)
		bad(r, "the bins do not add up to \"count\"");
	if (count)
		s->max_ns = max_u64(s->max_ns, u64_of(r, stats, "max"));
}

static void read_part(struct probe_input *r, const char *part,
		      const char *about, uint64_t ns, json_object *culprits)
{
	struct series *s = series_of(r, part, SERIES_LATENCY);

	if (!s || !fits(r, s->total, ns))
		return;
	s->about = about;
	series_add_time(s, ns);
	for (size_t i = 0; !r->err && i < length_of(culprits); i++) {
		json_object *culprit = json_object_array_get_idx(culprits, i);

		if (!strcmp(text_of(r, culprit, "part"), part))
			blame(r, s, text_of(r, culprit, "name"),
			      min_u64(u64_of(r, culprit, "ns"), ns));
	}
}

static void read_explanation(struct probe_input *r, json_object *explain,
			     uint64_t gap_ns)
{
	json_object *parts = required(r, explain, "parts_ns", json_type_object);
	json_object *tasks = optional(explain, "tasks", json_type_array);
	json_object *culprits = optional(explain, "culprits", json_type_array);

	for (int i = 0; i < JITTER_NR_PARTS; i++) {
		const char *part = jitter_part_names[i];
		uint64_t ns;

		if (!json_object_object_get(parts, part))
			continue;
		ns = u64_of(r, parts, part);
		read_part(r, part, "a part of the gap time", ns,
			  i == JITTER_PART_TASKS && tasks ? tasks : culprits);
		gap_ns = sub_or_zero(gap_ns, ns);
	}
	read_part(r, "unexplained", "gap time that no kernel activity explains",
		  gap_ns, NULL);
}

static void read_coverage(struct probe_input *r, json_object *coverage)
{
	uint64_t span_ns = r->end_ns - r->start_ns;
	struct series *s;

	if (!span_ns || !json_object_object_get(coverage, "active_ns"))
		return;
	s = series_of(r, "active", SERIES_GAUGE);
	if (!s)
		return;
	s->unit = "%";
	series_add_level(s, 100.0 * (double)u64_of(r, coverage, "active_ns") /
				    (double)span_ns);
}

static void read_window(struct probe_input *r, json_object *window)
{
	json_object *series = required(r, window, "series", json_type_object);
	json_object *stats = required(r, window, "stats", json_type_object);
	json_object *explain = optional(window, "explain", json_type_object);
	int metric = jitter_metric_find(text_of(r, series, "metric"));

	enter_window(r, window);
	if (r->err || metric < 0 || !r->series[metric])
		return;
	read_population(r, metric, stats, stats, 0);
	read_coverage(r, optional(window, "coverage", json_type_object));
	if (metric == JITTER_LOOP) {
		json_object *gaps =
			required(r, window, "gaps", json_type_object);

		read_population(r, JITTER_GAP, gaps, stats,
				u64_of(r, gaps, "floor_ns"));
		if (explain)
			read_explanation(r, explain, u64_of(r, gaps, "sum"));
	} else if (jitter_metrics[metric].tool == JITTER_IRQ &&
		   metric != JITTER_NAPI) {
		note_source(r, metric, series, u64_of(r, stats, "sum"));
	}
}

static void read_end(struct probe_input *r, json_object *end)
{
	const char *execution = text_of(r, end, "execution");
	json_object *reasons = optional(json_object_object_get(end, "quality"),
					"reasons", json_type_array);

	r->ended = true;
	if (u64_of(r, end, "duration_ns") != r->end_ns)
		bad(r,
		    "the run lasted longer than its windows: records are missing");
	if (!u64_of(r, end, "exit_code")) {
		r->tl->flaw = NULL;
	} else if (!strcmp(execution, "failed")) {
		r->tl->flaw = "is of a probe that failed";
	} else if (!strcmp(execution, "completed")) {
		r->tl->flaw =
			"is unqualified: see \"quality\" in its end record";
		check(r, timeline_set(r->tl, "quality",
				      json_object_get_string(reasons) ?: "",
				      false));
	}
}

static void read_record(struct probe_input *r, json_object *record)
{
	const char *type = text_of(r, record, "type");
	bool meta = !strcmp(type, "meta");

	if (r->tl && (meta || r->ended))
		bad(r,
		    "a second run starts here; keep one run a file, and give the folder");
	else if (meta)
		read_meta(r, record);
	else if (!r->tl)
		bad(r,
		    "the meta record must come first; give the probe's whole output");
	else if (!strcmp(type, "window"))
		read_window(r, record);
	else if (!strcmp(type, "coverage"))
		enter_window(r, record);
	else if (!strcmp(type, "end"))
		read_end(r, record);
}

/* Records may span lines, as after jq. Returns the bytes of the unfinished one. */
static size_t read_text(struct probe_input *r, json_tokener *tokener,
			const char *text, size_t pending)
{
	size_t len = strlen(text);
	json_object *record;

	if (!pending && !text[strspn(text, BLANKS)])
		return 0;
	if (pending + len > JITTER_MAX_LINE_BYTES)
		bad(r, "a record is longer than %d bytes",
		    JITTER_MAX_LINE_BYTES);
	if (text_after(text, TABLE_HEADING))
		bad(r, "this is a probe's table; run the probe with --json");
	record = json_tokener_parse_ex(tokener, text, (int)len);
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		return pending + len;
	if (!json_object_is_type(record, json_type_object))
		bad(r,
		    "not a JSON record; keep stderr and other text out of the file");
	if (!r->err)
		read_record(r, record);
	json_object_put(record);
	json_tokener_reset(tokener);
	return 0;
}

static void read_records(struct probe_input *r, gzFile file,
			 json_tokener *tokener)
{
	size_t pending = 0;
	char text[16384];
	int status;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	for (r->line = 1; !r->err && gzgets(file, text, sizeof(text));
	     r->line += !!strchr(text, '\n'))
		pending = read_text(r, tokener,
				    text_after(text, BYTE_ORDER_MARK) ?: text,
				    pending);
	gzerror(file, &status);
	if (status == Z_BUF_ERROR && r->tl)
		r->tl->flaw = "was cut short";
	if (status != Z_OK && status != Z_BUF_ERROR)
		bad(r, "cannot be read further: %s",
		    status == Z_ERRNO ? strerror(errno) : "damaged gzip data");
}

int jitter_read(const char *path, size_t max_columns, struct timeline **out,
		struct reason *why)
{
	struct probe_input r = { .path = path,
				 .why = why,
				 .max_columns = max_columns };
	json_tokener *tokener = json_tokener_new();
	gzFile file = gzopen(path, "rbe");

	check(&r, !file ? -errno : tokener ? 0 : -ENOMEM);
	if (!r.err)
		read_records(&r, file, tokener);
	if (!r.err && r.tl)
		close_window(&r);
	if (!r.err && (!r.tl || !r.tl->nr_steps))
		r.err = reason_set(
			why, -ENODATA,
			"%s: has no complete window; run the probe again with --json",
			path);
	if (tokener)
		json_tokener_free(tokener);
	gzclose(file);
	culprits_free(&r.sources);
	if (r.err)
		timeline_free(r.tl);
	*out = r.err ? NULL : r.tl;
	return r.err;
}

bool jitter_read_detect(const char *path)
{
	struct phrase head = file_head(path);
	const char *text = text_after(head.s, BYTE_ORDER_MARK) ?: head.s;

	text += strspn(text, BLANKS);
	return *text == '{' || text_after(text, TABLE_HEADING);
}
