// SPDX-License-Identifier: GPL-2.0-only

#include "explain/explain.h"
#include "model/metric.h"

#define CULPRITS_SHOWN 5
#define BUSIEST_SHOWN 3
#define WRAP_COLUMNS 78
#define DATE_LEN 11 /* of "2026-12-25T" */

typedef void gap_fn(void *ctx, const char *what, const char *why);

static void print_bullet(FILE *out, const char *text)
{
	for (char mark = '-'; *text; mark = ' ') {
		size_t len = text_wrap(text, WRAP_COLUMNS - (strlen(text) >
							     WRAP_COLUMNS));

		text_line(out, "%c %.*s", mark, (int)len, text);
		text += len + strspn(text + len, " ");
	}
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
			int rise = category_is(cat, CATEGORY_STOLEN) -
				   category_is(prev, CATEGORY_STOLEN);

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

/* @kind is the culprit's; or "other" or "unknown", for which @c has only a time. */
static void culprit_row(struct table *table, const struct explanation *e,
			const struct snapshot *s, const struct culprit *c,
			const char *kind)
{
	struct phrase name = c->name ? culprit_name(c,
						    table->json ? NAME_IN_JSON :
								  NAME_IN_PROSE,
						    e->meta) :
				       phrase("%s", kind);
	/* Each sample stands for one quantum, and the rest of its time is exact. */
	double error = fmin(
		1, (double)blame_of(&e->evidence->sum.cat[c->cat]).quantum_ns *
			   sqrt((double)c->samples) /
			   (double)max_u64(c->ns, 1));
	bool is_cgroup = c->name && c->kind == CULPRIT_CGROUP;
	const struct column row[] = {
		{ "CATEGORY", "category", value_text(category_name(c->cat)) },
		{ "CULPRIT", "name", value_text(name.s) },
		{ "TOOK", "ns", value_ns(c->ns) },
		percent_column(
			"SHARE", NULL,
			100.0 * (double)c->ns /
				(double)blame_of(&s->cat[c->cat]).total_ns),
		{ NULL, "kind", value_text(kind) },
		{ NULL, is_cgroup ? "container" : NULL,
		  value_text(container_of_cgroup(e->meta, name.s)) },
		{ NULL,
		  culprit_kinds[c->kind].flags & KIND_NUMBERED ? kind : NULL,
		  value_number((double)c->id) },
		{ NULL, c->name ? "samples" : NULL, value_count(c->samples) },
		{ "ERROR", c->name ? "error" : NULL, value_number(error),
		  c->samples ? short_text("+-%.0f%%", ceil(100 * error)) :
			       short_text("-") },
	};

	table_row(table, row);
}

static void rest_rows(struct table *table, const struct explanation *e,
		      const struct snapshot *s, int cat, uint64_t unlisted_ns)
{
	const struct blame blame = blame_of(&s->cat[cat]);
	struct culprit other = { cat, .ns = blame.other_ns + unlisted_ns };
	struct culprit unknown = { cat, .ns = blame.unknown_ns };

	if (other.ns)
		culprit_row(table, e, s, &other, "other");
	if (unknown.ns)
		culprit_row(table, e, s, &unknown, "unknown");
}

/* The largest few of each category. @only is a category, or -1 for all. */
static int print_culprits(const struct explanation *e, const struct snapshot *s,
			  int only, FILE *out)
{
	struct table table = { out,
			       .view = ",CATEGORY,TOOK,SHARE,ERROR,CULPRIT,",
			       .apart = only < 0 };
	int order[CAT_MAX];
	size_t nr = order_categories(s, order);

	for (size_t i = 0; i < nr; i++) {
		uint64_t unlisted_ns = 0, shown = 0;

		if (only >= 0 && order[i] != only)
			continue;
		for_each_culprit(c, &s->culprits) {
			if (c->cat != order[i] || !c->ns)
				continue;
			if (shown++ < CULPRITS_SHOWN)
				culprit_row(&table, e, s, c, NULL);
			else
				unlisted_ns += c->ns;
		}
		rest_rows(&table, e, s, order[i], unlisted_ns);
	}
	return table_end(&table);
}

/* All of them, and first the one that the verdict names. */
static void set_culprits(json_object *parent, const struct explanation *e,
			 const struct snapshot *s, int only)
{
	struct table table = { .json = json_list(parent, "culprits") };
	const struct culprit *chief = e->verdict->chief;

	for (int first = 1; first >= 0; first--)
		for_each_culprit(c, &s->culprits)
			if (c->ns && (only < 0 || c->cat == only) &&
			    first == (chief && culprit_same(c, chief)))
				culprit_row(&table, e, s, c,
					    culprit_kinds[c->kind].name);
	for_each_category(cat)
		if (only < 0 || cat == only)
			rest_rows(&table, e, s, cat, 0);
}

static void metric_rows(struct table *table, const struct snapshot *sum)
{
	struct metric_value values[METRIC_NR];

	metric_load(sum, values);
	for (int id = 0; id < METRIC_NR; id++) {
		const struct metric_value *v = &values[id];
		const struct column row[] = {
			{ "METRIC", NULL, value_text(metric_info[id].name) },
			percent_column("PERCENT", "v", v->percent),
			{ "STATUS", "status", value_text(metric_status(v)) },
			{ "VALUE", metric_info[id].key, value_number(v->value),
			  metric_text(id, v->value) },
			{ "OF", "scope", value_text(metric_scope(v)) },
			{ NULL, "backend", value_text(v->backend) },
			{ "WHAT", NULL, value_text(metric_info[id].help) },
		};

		if (!isnan(v->value))
			table_row(table, row);
		else if (table->json)
			table_add(table, row, 3);
	}
}

static bool has_spike(const struct explanation *e)
{
	return e->evidence->spike.found &&
	       (e->evidence->spike.marked || e->verdict->by_spike);
}

/* Milliseconds are enough here. */
static struct short_text text_when(const struct explanation *e, int64_t wall_ns)
{
	struct short_text utc = text_utc(wall_ns);

	return e->undated ? short_text("%.12s", utc.s + DATE_LEN) :
			    short_text("%.23sZ", utc.s);
}

static int print_spike(const struct explanation *e, FILE *out)
{
	const struct spike *spike = &e->evidence->spike;
	const char *trigger = meta_get(e->meta, META_TRIGGER);

	fputc('\n', out);
	text_line(out, "The spike%s%s: %s of %s in the %s from %s",
		  trigger ? " that fired " : "", trigger ?: "",
		  text_ns((double)spike->sum.cat[spike->cat].total_ns).s,
		  category_name(spike->cat),
		  text_ns((double)spike->sum.span_ns).s,
		  text_when(e, e->evidence->origin_wall_ns +
				       (int64_t)spike->from_ns)
			  .s);
	return print_culprits(e, &spike->sum, spike->cat, out);
}

static void print_scope(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	const char *source = meta_get(e->meta, "source");
	uint64_t stolen_ns;

	text_line(out, "Verdict: %s%s", e->verdict->cause->name,
		  e->verdict->certain ? "" : " (uncertain)");
	text_line(out, "Span:    %s from %s%s%s",
		  text_ns((double)sum->span_ns).s,
		  text_when(e, sum->wall_ns - (int64_t)sum->span_ns).s,
		  source ? ", source " : "", source ?: "");
	if (snapshot_stolen(sum, &stolen_ns))
		text_line(
			out, "Stolen:  %s%s%s",
			word_total(stolen_ns, snapshot_stolen_at_least(sum)).s,
			sum->has_cpu ? ", against a CPU time of " : "",
			sum->has_cpu ? text_ns((double)sum->cpu_ns).s : "");
}

static void print_busiest(const struct snapshot *sum, FILE *out)
{
	struct irq_source top[BUSIEST_SHOWN];
	size_t nr = metric_busiest(sum, EXTRA_INTERRUPTS, top, BUSIEST_SHOWN);

	if (nr)
		fputs("\nBusiest interrupts on the host:\n", out);
	for (size_t i = 0; i < nr; i++)
		text_line(out, "%9.0f/s  %s",
			  (double)top[i].count * 1e9 / (double)sum->span_ns,
			  top[i].name);
}

static void gap_with_reason(const struct explanation *e, const char *what,
			    gap_fn *fn, void *ctx)
{
	fn(ctx, what,
	   meta_get(e->meta, phrase(META_ABSENT "%s", what).s) ?:
		   "not in the capture");
}

/* Calls @fn with each thing that was not measured. */
static void list_gaps(const struct explanation *e, gap_fn *fn, void *ctx)
{
	const struct snapshot *sum = &e->evidence->sum;
	uint64_t dropped = 0, unsplit_ns = snapshot_unsplit_ns(sum);
	struct metric_value values[METRIC_NR];
	bool blamed = false;

	for_each_category(cat) {
		blamed |= sum->cat[cat].blamed;
		dropped += blame_of(&sum->cat[cat]).dropped;
		if (cat < CAT_KNOWN && !sum->cat[cat].present)
			gap_with_reason(e, category_name(cat), fn, ctx);
	}
	if (!blamed)
		gap_with_reason(e, "culprits", fn, ctx);
	metric_load(sum, values);
	for (int id = 0; id < METRIC_NR; id++) {
		const char *name = metric_info[id].name;
		const char *why =
			meta_get(e->meta, phrase(EXTRA_INTP ".%s", name).s);

		if (why && isnan(values[id].value))
			fn(ctx, name, why);
	}
	if (dropped)
		fn(ctx, "samples of blame",
		   phrase("%" PRIu64 " were dropped, and their time is unknown",
			  dropped)
			   .s);
	if (snapshot_lost(sum))
		fn(ctx, "events",
		   phrase("the source missed %" PRIu64, snapshot_lost(sum)).s);
	if (snapshot_stolen_at_least(sum))
		fn(ctx, "all of the loss",
		   "the source could not see or place some of it, so totals are lower bounds");
	if (unsplit_ns)
		fn(ctx, "the quota's whole share",
		   phrase("%s of waiting is either throttle or rundelay",
			  text_ns((double)unsplit_ns).s)
			   .s);
	if (sum->resets)
		fn(ctx, "the time before each reset",
		   "the counters were reset in this span");
}

/* Neighbouring gaps that have the same reason share a line. */
struct gap_printer {
	FILE *out;
	struct phrase what, why;
};

static void print_gap(void *ctx, const char *what, const char *why)
{
	struct gap_printer *p = ctx;

	if (!*p->what.s && *what)
		fputs("\nNot measured:\n", p->out);
	if (*p->what.s && strcmp(why, p->why.s) != 0) {
		print_bullet(p->out, phrase("%s: %s", p->what.s, p->why.s).s);
		*p->what.s = '\0';
	}
	phrase_join(&p->what, ", ", what);
	p->why = phrase("%s", why);
}

int explanation_print(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	struct table table = { out,
			       .view = ",CATEGORY,LOST,SHARE,EVENTS,P99,MAX,",
			       .apart = true };
	struct gap_printer gaps = { out };
	struct phrase steps[ADVICE_MAX];
	size_t nr_steps = verdict_advice(e->verdict, e->cgroup, steps);
	int order[CAT_MAX], err;

	text_line(out, "%s",
		  verdict_headline(e->verdict, e->cgroup, e->meta).s);
	fputc('\n', out);
	print_scope(e, out);
	err = has_spike(e) ? print_spike(e, out) : 0;
	for (size_t i = 0, nr = order_categories(sum, order); i < nr; i++)
		category_row(&table, sum, order[i], "");
	table_end(&table);
	err = err ?: print_culprits(e, sum, -1, out);
	table.view = ",METRIC,PERCENT,VALUE,OF,STATUS,WHAT,";
	metric_rows(&table, sum);
	table_end(&table);
	print_busiest(sum, out);
	fputs("\nTry next:\n", out);
	for (size_t i = 0; i < nr_steps; i++)
		print_bullet(out, steps[i].s);
	list_gaps(e, print_gap, &gaps);
	print_gap(&gaps, "", "");
	return err ?: table.err;
}

static json_object *spike_json(const struct explanation *e)
{
	const struct spike *spike = &e->evidence->spike;
	json_object *object = json_object_new_object();

	json_set_text(object, "trigger", meta_get(e->meta, META_TRIGGER));
	json_set_text(object, "category", category_name(spike->cat));
	json_set_number(object, "offset_s", (double)spike->from_ns / 1e9);
	json_set_number(object, "duration_s", (double)spike->sum.span_ns / 1e9);
	json_set_u64(object, "total_ns", spike->sum.cat[spike->cat].total_ns);
	set_culprits(object, e, &spike->sum, spike->cat);
	return object;
}

static void set_gap(void *gaps, const char *what, const char *why)
{
	json_set_text(gaps, what, why);
}

int explanation_print_json(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	const struct verdict *v = e->verdict;
	struct table table = {
		.view = ",total_ns,lower_bound,events,p99_ns,max_ns,"
	};
	json_object *root = json_object_new_object(), *advice;
	struct phrase steps[ADVICE_MAX];
	uint64_t ns;

	json_set_text(root, "cgroup", e->cgroup);
	json_set_text(root, "container",
		      container_of_cgroup(e->meta, e->cgroup));
	json_set_known(root, "stolen_ns", snapshot_stolen(sum, &ns), ns);
	json_set_text(root, "verdict", v->cause->name);
	json_set_bool(root, "certain", v->certain);
	json_set_text(root, "headline",
		      verdict_headline(v, e->cgroup, e->meta).s);
	json_set_text(root, "source", meta_get(e->meta, "source"));
	json_set_number(root, "duration_s", (double)sum->span_ns / 1e9);
	json_set_known(root, "cpu_ns", sum->has_cpu, sum->cpu_ns);
	set_culprits(root, e, sum, -1);
	table.json = json_child(root, "categories");
	for_each_category(cat)
		if (sum->cat[cat].present)
			category_row(&table, sum, cat, "");
	json_set(root, "spike", has_spike(e) ? spike_json(e) : NULL);
	metric_rows(&(struct table){ .json = json_child(root, "intp") }, sum);
	advice = json_list(root, "advice");
	for (size_t i = 0, nr = verdict_advice(v, e->cgroup, steps); i < nr;
	     i++)
		json_append(advice, json_text(steps[i].s));
	list_gaps(e, set_gap, json_child(root, "not_measured"));
	return json_print(root, out);
}
