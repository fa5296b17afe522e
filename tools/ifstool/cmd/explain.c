// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "capture/reader.h"
#include "cmd/command.h"
#include "feed/live.h"
#include "util/moment.h"
#include "explain/explanation.h"
#include "intp/metrics.h"
#include "source/trigger.h"
#include "util/parse.h"
#include "util/text.h"
#include "util/ticker.h"

#define DEFAULT_DURATION_NS (5 * NSEC_PER_SEC)
#define INTERVAL_NS (500 * NSEC_PER_MSEC)
#define TEXT_CGROUPS 3

struct explain_config {
	struct selection selection;
	struct metrics_config metrics;
	uint64_t duration_ns;
	struct moment from, to;
	struct verdict_limits limits;
	bool json;
};

struct explained {
	char *name;
	struct evidence evidence;
	struct verdict verdict;
	struct metrics *metrics; /* live only */
	uint64_t first_mono_ns;
	size_t index; /* in the list, until it is sorted */
};

struct explain {
	const struct explain_config *config;
	struct explained **subject;
	size_t len, cap;
	struct meta meta;
	struct capture capture;
	bool partial;
};

static struct explained *add_subject(struct explain *in, const char *name,
				     uint64_t first_mono_ns)
{
	struct explained *s;

	if (array_reserve(&in->subject, &in->cap, in->len + 1,
			  sizeof(struct explained *)))
		return NULL;
	s = calloc(1, sizeof(*s));
	if (!s)
		return NULL;
	s->index = in->len;
	in->subject[in->len++] = s;
	s->first_mono_ns = first_mono_ns;
	s->name = strdup(name);
	return s->name ? s : NULL;
}

static void subject_free(struct explained *s)
{
	evidence_free(&s->evidence);
	free(s->name);
	free(s);
}

static void explain_free(struct explain *in)
{
	for (size_t i = 0; i < in->len; i++)
		subject_free(in->subject[i]);
	free(in->subject);
	meta_free(&in->meta);
	capture_free(&in->capture);
}

static int live_extend(void *ctx, struct watched *cg, struct snapshot *reading)
{
	struct explain *in = ctx;
	struct explained *s = cg->user;
	struct reason why;

	if (!s) {
		s = add_subject(in, cg->name, reading->mono_ns);
		if (!s)
			return -ENOMEM;
		cg->user = s;
		if (metrics_open(&s->metrics, &in->config->metrics, cg->target,
				 &why)) {
			msg_error("%s", why.text);
			return -ECANCELED;
		}
	}
	return metrics_sample(s->metrics, reading);
}

static int live_sample(void *ctx, struct watched *cg,
		       const struct snapshot *before,
		       const struct snapshot *delta)
{
	struct explain *in = ctx;
	struct explained *s = cg->user;

	if (!delta) {
		s->first_mono_ns = cg->now.mono_ns;
		return metrics_describe(s->metrics, &in->meta);
	}
	return live_name_containers(&in->meta, cg, delta) ?:
		       evidence_add(&s->evidence, delta,
				    cg->now.mono_ns - s->first_mono_ns);
}

static void live_drop(void *ctx, struct watched *cg, bool gone)
{
	struct explain *in = ctx;
	struct explained *s = cg->user;

	if (s)
		metrics_close(s->metrics);
	if (gone)
		msg_warn("%s was removed; explaining it up to then", cg->name);
	in->partial |= gone;
}

static int measure(struct explain *in, struct sampler *sampler)
{
	uint64_t duration_ns = in->config->duration_ns ?: DEFAULT_DURATION_NS;
	struct ticker ticker;
	int event = TICKER_TICK, err = live_round(sampler);

	if (err || ticker_open(&ticker, INTERVAL_NS, duration_ns))
		return err ?: -ECANCELED;
	while (!err && event == TICKER_TICK) {
		msg_progress("measuring for %s; Ctrl-C ends it sooner",
			     text_ns((double)duration_ns).s);
		event = ticker_wait(&ticker, NULL, 0);
		err = live_round(sampler);
	}
	msg_progress_end();
	ticker_close(&ticker);
	return err == -ENODEV ? 0 : err;
}

static int gather_live(struct explain *in, struct sampler **sampler)
{
	const struct explain_config *config = in->config;
	const struct sampler_hooks hooks = { live_sample, live_extend,
					     live_drop, in };

	if (!live_selects_any(&config->selection)) {
		msg_error(
			"give a capture to explain, or a cgroup with -G; 'ifstool top' shows which cgroups lose time");
		return -EINVAL;
	}
	if (config->from.kind || config->to.kind) {
		msg_error(
			"--from and --to select part of a capture; to measure live, use -d");
		return -EINVAL;
	}
	*sampler = live_open(&config->selection, 0, &hooks);
	if (!*sampler)
		return -EINVAL;
	return live_describe(*sampler, INTERVAL_NS, &in->meta) ?:
		       measure(in, *sampler);
}

static bool is_wanted(const struct strings *names, const struct meta *meta,
		      const char *cgroup)
{
	const char *container = container_of_cgroup(meta, cgroup);

	for (size_t i = 0; i < names->len; i++) {
		const char *name = cgroup_name(names->item[i]);
		const char *rest = text_after(name, cgroup_name(cgroup));

		if ((rest && !rest[strspn(rest, "/")]) ||
		    (container && !strcmp(name, container)))
			return true;
	}
	return !names->len;
}

/* A capture that watch saved says where its spike is. */
static void mark_spike(struct evidence *ev, const struct meta *meta)
{
	int cat = category_find(meta_get(meta, META_SPIKE_CATEGORY) ?: "");
	uint64_t from_ns, to_ns;

	if (cat >= 0 &&
	    !parse_u64(meta_get(meta, META_SPIKE_FROM) ?: "", &from_ns) &&
	    !parse_u64(meta_get(meta, META_SPIKE_TO) ?: "", &to_ns))
		evidence_mark(ev, cat, from_ns, to_ns);
}

/* An interval belongs to the range if its middle does. */
static bool in_range(const struct explain *in, const struct snapshot *delta)
{
	const struct capture_cgroup *first = in->capture.cgroup[0];
	const struct moment *from = &in->config->from, *to = &in->config->to;
	int64_t middle_ns = (int64_t)(delta->mono_ns - delta->span_ns / 2 -
				      first->first_mono_ns);

	return (!from->kind ||
		middle_ns >= moment_offset(from, first->first_wall_ns)) &&
	       (!to->kind ||
		middle_ns <= moment_offset(to, first->first_wall_ns));
}

static int file_sample(void *ctx, struct capture_cgroup *cg,
		       const struct snapshot *now, const struct snapshot *delta)
{
	struct explain *in = ctx;
	struct explained *s = cg->user;

	if (!s && is_wanted(&in->config->selection.cgroups, &in->capture.meta,
			    cg->name)) {
		s = add_subject(in, cg->name, now->mono_ns);
		if (!s)
			return -ENOMEM;
		cg->user = s;
		mark_spike(&s->evidence, &in->capture.meta);
	}
	if (!s || !delta || !in_range(in, delta))
		return 0;
	return evidence_add(&s->evidence, delta,
			    now->mono_ns - s->first_mono_ns);
}

static bool file_release(void *ctx, struct capture_cgroup *cg)
{
	struct explain *in = ctx;
	struct explained *s = cg->user;

	if (!s || in->config->selection.cgroups.len)
		return !s;
	in->subject[s->index] = in->subject[--in->len];
	in->subject[s->index]->index = s->index;
	subject_free(s);
	return true;
}

static bool has_evidence(const struct explain *in)
{
	for (size_t i = 0; i < in->len; i++)
		if (in->subject[i]->evidence.sum.span_ns)
			return true;
	return false;
}

static int check_capture(const struct explain *in, const char *path)
{
	const struct capture_cgroup *first = in->capture.cgroup[0];
	const struct explain_config *config = in->config;

	if (has_evidence(in))
		return 0;
	if (!in->len)
		msg_error("%s has no cgroup '%s'; it has '%s'%s", path,
			  config->selection.cgroups.item[0], first->name,
			  in->capture.nr_cgroups > 1 ?
				  " and others that 'ifstool summary' lists" :
				  "");
	else if ((config->from.kind || config->to.kind) && first->sum.span_ns)
		msg_error(
			"%s has no interval between --from and --to; it lasts %s from %s",
			path, text_ns((double)first->sum.span_ns).s,
			text_utc(first->first_wall_ns).s);
	else
		msg_error("%s covers no time; record at least two samples",
			  path);
	return -ENODATA;
}

static int gather_file(struct explain *in, const char *path)
{
	const struct explain_config *config = in->config;
	const struct selection *selection = &config->selection;
	struct reason why = { "out of memory" };

	if (config->duration_ns || selection->pids.len || selection->pods.len ||
	    selection->source) {
		msg_error(
			"-d, -p, --pod and --source measure live; in a capture, choose with -G, --from and --to");
		return -EINVAL;
	}
	in->capture.release = file_release;
	if (capture_read(&in->capture, path, file_sample, in, &why) ||
	    meta_copy(&in->meta, &in->capture.meta)) {
		msg_error("%s", why.text);
		return -EINVAL;
	}
	if (in->capture.folded && !selection->cgroups.len)
		msg_warn(CAPTURE_FOLDED_NOTE, path, in->capture.folded);
	in->partial = in->capture.cut;
	return check_capture(in, path);
}

static int worst_first(const void *left, const void *right)
{
	const struct explained *a = *(struct explained *const *)left;
	const struct explained *b = *(struct explained *const *)right;

	if (a->verdict.cause_ns != b->verdict.cause_ns)
		return a->verdict.cause_ns < b->verdict.cause_ns ? 1 : -1;
	/* A descendant says more than an ancestor that holds the same loss. */
	return strcmp(b->name, a->name);
}

static int print_subject(const struct explain *in, const struct explained *s,
			 size_t rank)
{
	const struct explanation e = { s->name, &s->evidence, &s->verdict,
				       &in->meta, in->capture.undated };
	struct phrase line;

	if (in->config->json)
		return explanation_print_json(&e, stdout);
	if (rank && rank <= TEXT_CGROUPS)
		puts(rank < TEXT_CGROUPS ?
			     "\n" :
			     "\n\nThe other cgroups; choose one with -G:");
	if (rank < TEXT_CGROUPS)
		return explanation_print(&e, stdout);
	puts(text_safe(line.s, sizeof(line.s),
		       word_verdict(e.meta, e.cgroup, e.verdict, e.evidence).s));
	return 0;
}

static int conclude(struct explain *in)
{
	size_t rank = 0;
	int err = 0;

	if (!has_evidence(in)) {
		msg_error("the cgroup was removed before it could be measured");
		return -ENODATA;
	}
	for (size_t i = 0; i < in->len; i++)
		verdict_reach(&in->subject[i]->verdict,
			      &in->subject[i]->evidence, &in->config->limits);
	qsort(in->subject, in->len, sizeof(struct explained *), worst_first);
	for (size_t i = 0; !err && i < in->len; i++)
		if (in->subject[i]->evidence.sum.span_ns)
			err = print_subject(in, in->subject[i], rank++);
	if (err)
		msg_error("cannot print the explanation: %s", strerror(-err));
	return err;
}

static int run_explain(void *config, int argc, char **argv)
{
	struct explain in = { config };
	struct sampler *sampler = NULL;
	int err;

	if (argc > 1) {
		msg_error("unexpected argument '%s'; explain takes one capture",
			  argv[1]);
		return STATUS_ERROR;
	}
	err = argc ? gather_file(&in, argv[0]) : gather_live(&in, &sampler);
	err = err ?: conclude(&in);
	sampler_close(sampler);
	explain_free(&in);
	if (err)
		return STATUS_ERROR;
	return in.partial ? STATUS_PARTIAL : STATUS_DONE;
}

static const char *opt_moment(const char *text, void *field)
{
	return moment_parse(text, field) ?
		       "a time from the start (90, 1.5m), a UTC time of day (10:00:05) or a date and time (2026-12-25T10:00:05Z)" :
		       NULL;
}

static const char *opt_percent(const char *text, void *field)
{
	char number[32];
	double value;
	size_t len = strlen(text);

	snprintf(number, sizeof(number), "%.*s",
		 (int)(len - (len && text[len - 1] == '%')), text);
	if (len >= sizeof(number) || parse_double(number, &value) || value < 0)
		return "a percentage such as 5";
	*(double *)field = value / 100;
	return NULL;
}

#define AT(member) offsetof(struct explain_config, member)

static const struct opt options[] = {
	OPT_GROUP(selection_options, AT(selection)),
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
	  "how long to measure (default 5)" },
	{ 0, "from", "TIME", opt_moment, AT(from),
	  "skip the capture before TIME" },
	{ 0, "to", "TIME", opt_moment, AT(to), "skip the capture after TIME" },
	{ 0, "min-share", "PERCENT", opt_percent, AT(limits.share),
	  "a cause counts from this share of the cgroup's CPU time (default 5)" },
	{ 0, "min-spike", "TIME", opt_threshold, AT(limits.spike_ns),
	  "or from one event this long (default 100ms)" },
	{ 0, "json", NULL, opt_flag, AT(json),
	  "print one JSON object for each cgroup" },
	OPT_GROUP(metrics_options, AT(metrics)),
	{},
};

static const struct explain_config defaults = { .limits = VERDICT_DEFAULTS };

static struct command explain = {
	.name = "explain",
	.summary = "Say who took a cgroup's time, and what to try next",
	.usage = "[OPTION]... CAPTURE | -G CGROUP",
	.details =
		"Examples:\n"
		"  ifstool explain -G shop/checkout -d 10\n"
		"  ifstool explain capture.csv --from 10:02:00 --to 10:02:30\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(struct explain_config),
	.operands = true,
	.run = run_explain,
};
COMMAND(explain);
