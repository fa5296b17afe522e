// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "model/metric.h"
#include "explain/explanation.h"
#include "output/table.h"
#include "util/text.h"

#define CULPRITS_SHOWN 5
#define BUSIEST_SHOWN 3
#define WRAP_COLUMNS 78
#define DATE_LEN 11 /* of "2026-12-25T" */

static const struct table_column loss_columns[] = {
	{ "CATEGORY" },	    { "LOST", true }, { "SHARE", true },
	{ "EVENTS", true }, { "P99", true },  { "MAX", true },
};

static const struct table_column blame_columns[] = {
	{ "CATEGORY" },	   { "TOOK", true }, { "SHARE", true },
	{ "ERROR", true }, { "CULPRIT" },
};

static const struct table_column metric_columns[] = {
	{ "METRIC" }, { "PERCENT", true }, { "VALUE", true },
	{ "OF" },     { "STATUS" },	   { "WHAT" },
};

static __printf(2, 3) void print_line(FILE *out, const char *fmt, ...)
{
	char text[sizeof(struct phrase)], safe[4 * sizeof(text)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	fprintf(out, "%s\n", text_safe(safe, sizeof(safe), text));
}

static void print_bullet(FILE *out, const char *text)
{
	for (char mark = '-'; *text; mark = ' ') {
		size_t len = strlen(text);

		if (len > WRAP_COLUMNS) {
			const char *space = memrchr(text, ' ', WRAP_COLUMNS);

			len = (space ?: strchrnul(text, ' ')) - text;
		}
		print_line(out, "%c %.*s", mark, (int)len, text);
		text += len + strspn(text + len, " ");
	}
}

static void cell_share(struct table *table, uint64_t part, uint64_t whole)
{
	if (whole)
		table_cell(table, "%.1f%%",
			   100.0 * (double)part / (double)whole);
	else
		table_cell(table, "-");
}

static void cell_quantile(struct table *table, const struct hist *hist,
			  double q)
{
	const struct bucket *bucket = hist_quantile(hist, q);

	if (bucket && bucket->high_ns == HIST_OPEN)
		table_cell(table, ">%s", text_ns((double)bucket->low_ns).s);
	else
		table_cell(table, "%s",
			   bucket ? text_bound(bucket->high_ns).s : "-");
}

/* The parts of "stolen" come first, and each group has its largest first. */
static size_t order_categories(const struct snapshot *s, int *order)
{
	size_t nr = 0;

	for_each_category(cat) {
		size_t at = nr;

		if (!s->cat[cat].present)
			continue;
		for (; at; at--) {
			int prev = order[at - 1];
			int rise = category_is_stolen(cat) -
				   category_is_stolen(prev);

			if (rise < 0 ||
			    (!rise &&
			     s->cat[cat].total_ns <= s->cat[prev].total_ns))
				break;
			order[at] = prev;
		}
		order[at] = cat;
		nr++;
	}
	return nr;
}

static int print_losses(const struct snapshot *s, FILE *out)
{
	struct table *table = table_new(loss_columns, ARRAY_SIZE(loss_columns));
	uint64_t stolen_ns = 0;
	int order[CAT_MAX];
	size_t nr = order_categories(s, order);

	snapshot_stolen(s, &stolen_ns);
	for (size_t i = 0; i < nr; i++) {
		const struct cat_stat *stat = &s->cat[order[i]];

		table_cell(table, "%s", category_name(order[i]));
		table_cell(table, "%s%s",
			   snapshot_at_least(s, order[i]) ? ">=" : "",
			   text_ns((double)stat->total_ns).s);
		cell_share(table, stat->total_ns,
			   category_is_stolen(order[i]) ? stolen_ns : 0);
		if (stat->has_events)
			table_cell(table, "%" PRIu64, stat->events);
		else
			table_cell(table, "-");
		cell_quantile(table, &stat->hist, 0.99);
		cell_quantile(table, &stat->hist, 1);
	}
	fputc('\n', out);
	return table_print(table, out);
}

/* Each sample stands for one quantum, and the rest of its time is exact. */
double explanation_error(const struct explanation *e, const struct culprit *c)
{
	double quantum_ns = (double)e->evidence->sum.blame[c->cat].quantum_ns;

	return fmin(quantum_ns * sqrt((double)c->samples) /
			    (double)max_u64(c->ns, 1),
		    1);
}

/* @part has the category, the time and the samples. */
static void row_blame(struct table *table, const struct explanation *e,
		      const struct snapshot *s, const struct culprit *part,
		      const char *name)
{
	if (!part->ns)
		return;
	table_cell(table, "%s", category_name(part->cat));
	table_cell(table, "%s", text_ns((double)part->ns).s);
	cell_share(table, part->ns, s->blame[part->cat].total_ns);
	if (part->samples)
		table_cell(table, "+-%.0f%%",
			   ceil(100 * explanation_error(e, part)));
	else
		table_cell(table, "-");
	table_cell(table, "%s", name);
}

static void rows_blame(struct table *table, const struct explanation *e,
		       const struct snapshot *s, int cat)
{
	struct culprit other = { cat, .ns = s->blame[cat].other_ns };
	struct culprit unknown = { cat, .ns = s->blame[cat].unknown_ns };
	size_t shown = 0;

	for (size_t i = 0; i < s->nr_culprits; i++) {
		const struct culprit *c = &s->culprit[i];

		if (c->cat == cat && shown++ < CULPRITS_SHOWN)
			row_blame(table, e, s, c, word_culprit(e->meta, c).s);
		else if (c->cat == cat)
			other.ns += c->ns;
	}
	row_blame(table, e, s, &other, "other");
	row_blame(table, e, s, &unknown, "unknown");
}

/* @only is a category, or -1 for all. */
static int print_culprits(const struct explanation *e, const struct snapshot *s,
			  int only, FILE *out)
{
	struct table *table = NULL;
	int order[CAT_MAX];
	size_t nr = order_categories(s, order);

	for (size_t i = 0; i < nr; i++) {
		int cat = order[i];

		if (cat >= CAT_KNOWN || !s->blame[cat].total_ns ||
		    (only >= 0 && cat != only))
			continue;
		table = table ?:
				table_new(blame_columns,
					  ARRAY_SIZE(blame_columns));
		if (!table)
			return -ENOMEM;
		rows_blame(table, e, s, cat);
	}
	if (!table)
		return 0;
	if (only < 0)
		fputc('\n', out);
	return table_print(table, out);
}

static struct short_text text_when(const struct explanation *e, int64_t wall_ns)
{
	struct short_text text = text_utc(wall_ns);
	size_t skip = e->undated ? DATE_LEN : 0;

	/* Milliseconds are enough here. */
	strcpy(strchr(text.s, '.') + 4, e->undated ? "" : "Z");
	memmove(text.s, text.s + skip, sizeof(text.s) - skip);
	return text;
}

static int print_spike(const struct explanation *e, FILE *out)
{
	const struct spike *spike = &e->evidence->spike;
	const char *trigger = meta_get(e->meta, META_TRIGGER);

	if (!spike->found || (!spike->marked && !e->verdict->by_spike))
		return 0;
	fputc('\n', out);
	print_line(out, "The spike%s%s: %s of %s in the %s from %s",
		   trigger ? " that fired " : "", trigger ?: "",
		   text_ns((double)spike->sum.cat[spike->cat].total_ns).s,
		   category_name(spike->cat),
		   text_ns((double)spike->sum.span_ns).s,
		   text_when(e, explanation_time(e, spike->from_ns)).s);
	return print_culprits(e, &spike->sum, spike->cat, out);
}

static void print_scope(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	const char *source = meta_get(e->meta, "source");
	uint64_t stolen_ns;

	print_line(out, "Verdict: %s%s", cause_name(e->verdict->cause),
		   e->verdict->certain ? "" : " (uncertain)");
	print_line(out, "Span:    %s from %s%s%s",
		   text_ns((double)sum->span_ns).s,
		   text_when(e, sum->wall_ns - (int64_t)sum->span_ns).s,
		   source ? ", source " : "", source ?: "");
	if (snapshot_stolen(sum, &stolen_ns))
		print_line(
			out, "Stolen:  %s%s%s",
			word_total(stolen_ns, snapshot_stolen_at_least(sum)).s,
			sum->has_cpu ? ", against a CPU time of " : "",
			sum->has_cpu ? text_ns((double)sum->cpu_ns).s : "");
}

static int print_metrics(const struct snapshot *sum, FILE *out)
{
	struct metric_value values[METRIC_NR];
	struct table *table;

	if (!metric_load(sum, values))
		return 0;
	table = table_new(metric_columns, ARRAY_SIZE(metric_columns));
	for (int id = 0; id < METRIC_NR; id++) {
		const struct metric_value *v = &values[id];

		if (isnan(v->value))
			continue;
		table_cell(table, "%s", metric_info[id].name);
		if (isnan(v->percent))
			table_cell(table, "-");
		else
			table_cell(table, "%.1f%%", v->percent);
		table_cell(table, "%s", metric_text(id, v->value).s);
		table_cell(table, "%s", metric_scope(v));
		table_cell(table, "%s", metric_status(v));
		table_cell(table, "%s", metric_info[id].help);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static void print_busiest(const struct snapshot *sum, FILE *out)
{
	struct irq_source top[BUSIEST_SHOWN];
	size_t nr = metric_busiest(sum, EXTRA_INTERRUPTS, top, BUSIEST_SHOWN);

	if (nr)
		fputs("\nBusiest interrupts on the host:\n", out);
	for (size_t i = 0; i < nr; i++)
		print_line(out, "%9.0f/s  %s",
			   (double)top[i].count * 1e9 / (double)sum->span_ns,
			   top[i].name);
}

static void gap_with_reason(const struct explanation *e, const char *what,
			    gap_fn *fn, void *ctx)
{
	char key[32];

	snprintf(key, sizeof(key), META_ABSENT "%s", what);
	fn(ctx, what, meta_get(e->meta, key) ?: "not in the capture");
}

static void gaps_of_categories(const struct explanation *e, gap_fn *fn,
			       void *ctx)
{
	const struct snapshot *sum = &e->evidence->sum;
	bool blamed = false;

	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		blamed |= sum->blame[cat].present;
		if (!sum->cat[cat].present)
			gap_with_reason(e, category_name(cat), fn, ctx);
	}
	if (!blamed)
		gap_with_reason(e, "culprits", fn, ctx);
}

void explanation_gaps(const struct explanation *e, gap_fn *fn, void *ctx)
{
	const struct snapshot *sum = &e->evidence->sum;
	struct metric_value values[METRIC_NR];
	uint64_t dropped = 0;
	char text[128];

	gaps_of_categories(e, fn, ctx);
	metric_load(sum, values);
	for (int id = 0; id < METRIC_NR; id++) {
		snprintf(text, sizeof(text), EXTRA_INTP ".%s",
			 metric_info[id].name);
		if (isnan(values[id].value) && meta_get(e->meta, text))
			fn(ctx, metric_info[id].name, meta_get(e->meta, text));
	}
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		dropped += sum->blame[cat].dropped;
	snprintf(text, sizeof(text),
		 "%" PRIu64 " were dropped, and their time is unknown",
		 dropped);
	if (dropped)
		fn(ctx, "samples of blame", text);
	snprintf(text, sizeof(text), "the source missed %" PRIu64,
		 snapshot_lost(sum));
	if (snapshot_lost(sum))
		fn(ctx, "events", text);
	if (snapshot_stolen_at_least(sum))
		fn(ctx, "all of the loss",
		   "the source could not see or place some of it, so totals are lower bounds");
	snprintf(text, sizeof(text),
		 "%s of waiting is either throttle or rundelay",
		 text_ns((double)snapshot_unsplit_ns(sum)).s);
	if (snapshot_unsplit_ns(sum))
		fn(ctx, "the quota's whole share", text);
	if (sum->resets)
		fn(ctx, "the time before each reset",
		   "the counters were reset in this span");
}

/* Neighbouring gaps that have the same reason share a line. */
struct gap_printer {
	FILE *out;
	bool begun;
	char what[256];
	struct phrase why;
};

static void flush_gap(struct gap_printer *p)
{
	char line[sizeof(p->what) + sizeof(p->why) + 2];

	if (!*p->what)
		return;
	if (!p->begun)
		fputs("\nNot measured:\n", p->out);
	p->begun = true;
	snprintf(line, sizeof(line), "%s: %s", p->what, p->why.s);
	print_bullet(p->out, line);
	*p->what = '\0';
}

static void print_gap(void *ctx, const char *what, const char *why)
{
	struct gap_printer *p = ctx;
	size_t len;

	if (strcmp(why, p->why.s) != 0)
		flush_gap(p);
	len = strlen(p->what);
	snprintf(p->what + len, sizeof(p->what) - len, "%s%s", len ? ", " : "",
		 what);
	snprintf(p->why.s, sizeof(p->why.s), "%s", why);
}

int explanation_print(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	struct gap_printer gaps = { out };
	struct phrase steps[ADVICE_MAX];
	size_t nr_steps = word_advice(e->cgroup, e->verdict, steps);
	int err;

	print_line(out, "%s",
		   word_verdict(e->meta, e->cgroup, e->verdict, e->evidence).s);
	fputc('\n', out);
	print_scope(e, out);
	err = print_spike(e, out);
	err = err ?: print_losses(sum, out);
	err = err ?: print_culprits(e, sum, -1, out);
	err = err ?: print_metrics(sum, out);
	print_busiest(sum, out);
	fputs("\nTry next:\n", out);
	for (size_t i = 0; i < nr_steps; i++)
		print_bullet(out, steps[i].s);
	explanation_gaps(e, print_gap, &gaps);
	flush_gap(&gaps);
	return err;
}
