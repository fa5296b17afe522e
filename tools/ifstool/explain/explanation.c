// SPDX-License-Identifier: GPL-2.0-only

#include "explain/explain.h"
#include "history/history.h"
#include "model/metric.h"
#include "util/parse.h"

#define CULPRITS_SHOWN 5
#define BRIEF_CULPRITS 4
#define BRIEF_NAMES 3
#define BUSIEST_SHOWN 3
#define WRAP_COLUMNS 78
#define DATE_LEN 11 /* of "2026-12-25T" */

typedef void gap_fn(void *ctx, const char *what, const char *why);

/* Later lines are indented by the length of @mark. */
static void print_wrapped(FILE *out, const char *mark, const char *text)
{
	for (int indent = (int)strlen(mark); *text; mark = "") {
		size_t len = text_wrap(text, WRAP_COLUMNS - (strlen(text) >
							     WRAP_COLUMNS));

		text_line(out, "%*s%.*s", indent, mark, (int)len, text);
		text += len + strspn(text + len, " ");
	}
}

/* The parts of "lost" come first, and each group has its largest first. */
static size_t order_categories(const struct snapshot *s, int *order)
{
	size_t nr = 0;

	for_each_category(cat) {
		size_t at = nr;

		if (!s->cat[cat].present)
			continue;
		for (; at; at--) {
			int prev = order[at - 1];
			int rise = category_is(cat, CATEGORY_LOST) -
				   category_is(prev, CATEGORY_LOST);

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

static json_object *listed_json(const struct snapshot *s, const char *group,
				const struct culprit *within)
{
	struct table table = { .json = json_object_new_array() };
	struct listed top[LISTED_MAX];
	size_t nr = details_top(s, group, within, top);

	array_for_each(one, top, nr) {
		const struct column row[] = {
			{ NULL, "name", value_text(one->name.s) },
			{ NULL, "ns", value_ns(one->ns) },
			{ NULL,
			  strcmp(group, EXTRA_THREAD) ? NULL : "background",
			  value_bool(one->background) },
		};

		table_row(&table, row);
	}
	if (nr)
		return table.json;
	json_object_put(table.json);
	return NULL;
}

/* " (via net_rx, caller)" */
static struct phrase word_manner(const struct culprit *c)
{
	struct phrase words =
		phrase("%s%s", c->via ? "via " : "", culprit_vias[c->via]);

	for (int i = 0; i < NR_MARKS; i++)
		if (c->marks & 1U << i)
			phrase_join(&words, ", ",
				    1U << i == CULPRIT_BACKGROUND ?
					    "from background threads" :
					    culprit_marks[i]);
	return *words.s ? phrase(" (%s)", words.s) : words;
}

/*
 * @kind is the culprit's; or "other" or "unknown", for which @c has only a
 * time.
 */
static void culprit_row(struct table *table, const struct explanation *e,
			const struct snapshot *s, const struct culprit *c,
			const char *kind)
{
	struct phrase name = c->name ? culprit_name(c,
						    table->json ? NAME_IN_JSON :
								  NAME_IN_PROSE,
						    e->meta) :
				       phrase("%s", kind);
	/*
	 * Each sample stands for one quantum, and the rest of its time is
	 * exact.
	 */
	double error = fmin(
		1, (double)blame_of(&e->evidence->sum.cat[c->cat]).quantum_ns *
			   sqrt((double)c->samples) /
			   (double)max_u64(c->ns, 1));
	struct phrase shown = phrase("%s%s", name.s, word_manner(c).s);
	struct phrase family = pod_family_name(c->name ?: "");
	bool is_cgroup = c->name && c->kind == CULPRIT_CGROUP;
	const struct column row[] = {
		{ "CATEGORY", "category", value_text(category_name(c->cat)) },
		{ "CULPRIT", NULL, value_text(shown.s) },
		{ NULL, "name", value_text(name.s) },
		{ "TOOK", "ns", value_ns(c->ns) },
		percent_column(
			"SHARE", NULL,
			100.0 * (double)c->ns /
				(double)blame_of(&s->cat[c->cat]).total_ns),
		{ NULL, "kind", value_text(kind) },
		{ NULL, is_cgroup ? "container" : NULL,
		  value_text(*family.s ?
				     family.s :
				     container_of_cgroup(e->meta, name.s)) },
		{ NULL,
		  culprit_kinds[c->kind].flags & KIND_NUMBERED ? kind : NULL,
		  value_number((double)c->id) },
		{ NULL, c->name ? "samples" : NULL, value_count(c->samples) },
		{ "ERROR", c->name ? "error" : NULL, value_number(error),
		  c->samples ? short_text("+-%.0f%%", ceil(100 * error)) :
			       short_text("-") },
		{ NULL, c->name ? "via" : NULL,
		  value_name(culprit_vias[c->via]) },
	};
	json_object *object = table_row(table, row);

	for (int i = 0; object && c->name && i < NR_MARKS; i++)
		json_set_bool(object, culprit_marks[i], c->marks & 1U << i);
	if (object && is_cgroup)
		json_set(object, "processes",
			 c->marks & CULPRIT_BACKGROUND ?
				 NULL :
				 listed_json(s, EXTRA_PROCESS, c));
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

/* In ns a second; NAN if it is not known. */
static double lost_rate(const struct snapshot *sum)
{
	uint64_t lost_ns;

	return snapshot_lost(sum, &lost_ns) ?
		       1e9 * (double)lost_ns / (double)sum->span_ns :
		       NAN;
}

static struct phrase word_usual(const struct explanation *e)
{
	const struct usual *usual = e->usual;
	double rate = lost_rate(&e->evidence->sum),
	       ratio = rate / usual->lost_per_s;
	struct short_text how = short_text("%.*f times", ratio < 10, ratio);

	if (!usual->samples || isnan(rate))
		return phrase(
			"not known; the day before has none of this cgroup");
	if (fmax(rate, usual->lost_per_s) < NSEC_PER_MSEC ||
	    (ratio > 1 / 1.5 && ratio < 1.5))
		how = short_text("about");
	else if (ratio < 1 || ratio >= 1000)
		how = short_text(ratio < 1 ? "less than" : "far more than");
	return phrase("%s/s is %s its median of %s/s in the %s before",
		      text_ns(rate).s, how.s, text_ns(usual->lost_per_s).s,
		      text_duration(usual->within_ns).s);
}

static void print_past(const struct explanation *e, FILE *out)
{
	uint64_t ns;

	if (e->usual)
		text_line(out, "Usual:   %s", word_usual(e).s);
	if (!parse_u64(meta_get(e->meta, META_UNRECORDED) ?: "", &ns))
		text_line(out, "Gaps:    %s more of the range was not recorded",
			  text_duration(ns).s);
}

static void print_scope(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	const char *source = meta_get(e->meta, "source");
	uint64_t lost_ns;

	text_line(out, "Verdict: %s", verdict_label(e->verdict).s);
	if (e->verbose && container_of_cgroup(e->meta, e->cgroup))
		text_line(out, "Cgroup:  %s", e->cgroup);
	if (is_in_pod(e->cgroup))
		text_line(out, "QoS:     %s", pod_place(e->cgroup).qos);
	text_line(out, "Span:    %s from %s%s%s", text_duration(sum->span_ns).s,
		  text_when(e, sum->wall_ns - (int64_t)(sum->span_ns +
							e->evidence->absent_ns))
			  .s,
		  source ? ", source " : "", source ?: "");
	if (snapshot_lost(sum, &lost_ns))
		text_line(out, "Lost:    %s%s%s",
			  word_total(lost_ns, snapshot_lost_at_least(sum)).s,
			  sum->has_cpu ? ", against a CPU time of " : "",
			  sum->has_cpu ? text_ns((double)sum->cpu_ns).s : "");
	print_past(e, out);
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

	for_each_category(cat) {
		dropped += blame_of(&sum->cat[cat]).dropped;
		if (cat < CAT_KNOWN && !sum->cat[cat].present)
			gap_with_reason(e, category_name(cat), fn, ctx);
	}
	if (!snapshot_has_culprits(sum))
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
	if (snapshot_missed(sum))
		fn(ctx, "events",
		   phrase("the source missed %" PRIu64, snapshot_missed(sum)).s);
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
		print_wrapped(p->out, "- ",
			      phrase("%s: %s", p->what.s, p->why.s).s);
		*p->what.s = '\0';
	}
	phrase_join(&p->what, ", ", what);
	p->why = phrase("%s", why);
}

/*
 * On one screen: only what could hide a cause, and why there are no culprits.
 */
static void note_gap(void *ctx, const char *what, const char *why)
{
	int cat = category_find(what);

	if (cat >= 0 ? category_is_cause(cat) :
		       find_name(metric_info, METRIC_NR, sizeof(*metric_info),
				 what) < 0)
		phrase_join(ctx, ", ",
			    strcmp(what, "culprits") ?
				    what :
				    phrase("%s (%s)", what, why).s);
}

static void print_listed(const char *title, const struct snapshot *s,
			 const char *group, const struct culprit *within,
			 const struct explanation *e, FILE *out)
{
	struct listed top[LISTED_MAX];
	size_t nr = details_top(s, group, within, top), shown = 0;
	struct phrase line = {};

	for (size_t i = 0; i < nr; i++) {
		/* The largest of each sort is always worth its place. */
		bool leads = !i || top[i].background != top[i - 1].background;

		if (e->verbose || leads ||
		    (top[i].ns >= top[0].ns / 20 && ++shown < BRIEF_NAMES))
			phrase_join(&line, ", ",
				    phrase("%s %s%s", top[i].name.s,
					   text_ns((double)top[i].ns).s,
					   top[i].background ? " (background)" :
							       "")
					    .s);
	}
	if (nr)
		text_line(out, "%s %s", title, line.s);
}

static void print_details(const struct explanation *e, FILE *out)
{
	const struct verdict *v = e->verdict;

	if (v->cause == CAUSE_QUIET && !e->verbose)
		return;
	print_listed("Its threads that waited:", v->basis, EXTRA_THREAD, NULL,
		     e, out);
	if (v->chief)
		print_listed("The culprit's processes:", v->basis,
			     EXTRA_PROCESS, v->chief, e, out);
	if (e->verbose || !category_is(v->cat, CATEGORY_LOST))
		print_listed("It waited for locks in:", v->basis,
			     EXTRA_LOCK_SITE, NULL, e, out);
}

/* Those that the verdict names, then the largest; or else the categories. */
static int print_evidence(const struct explanation *e, FILE *out)
{
	struct table table = { out, .view = ",CATEGORY,TOOK,SHARE,CULPRIT,",
			       .apart = true };
	const struct verdict *v = e->verdict;
	const struct snapshot *s = v->basis;
	const struct culprit *const named[] = { v->chief, v->also.chief };
	int order[CAT_MAX];

	array_for_each(c, named, ARRAY_SIZE(named))
		if (*c)
			culprit_row(&table, e, s, *c, NULL);
	for_each_culprit(c, &s->culprits)
		if (table.rows < BRIEF_CULPRITS && c != named[0] &&
		    c != named[1] && c->ns >= s->culprits.item->ns / 20 &&
		    (v->chief || v->cause == CAUSE_QUIET))
			culprit_row(&table, e, s, c, NULL);
	if (table.rows)
		return table_end(&table);
	table.view = ",CATEGORY,LOST,SHARE,EVENTS,P99,MAX,";
	for (size_t i = 0, nr = order_categories(s, order); i < nr; i++)
		if (order[i] == v->cat ||
		    (s->cat[order[i]].total_ns && category_is_cause(order[i]) &&
		     table.rows < BRIEF_CULPRITS))
			category_row(&table, s, order[i], "");
	return table_end(&table);
}

static int print_measurements(const struct explanation *e, FILE *out)
{
	struct table table = { out,
			       .view = ",CATEGORY,LOST,SHARE,EVENTS,P99,MAX,",
			       .apart = true };
	const struct snapshot *sum = &e->evidence->sum;
	int order[CAT_MAX], err;

	for (size_t i = 0, nr = order_categories(sum, order); i < nr; i++)
		category_row(&table, sum, order[i], "");
	table_end(&table);
	err = print_culprits(e, sum, -1, out);
	table.view = ",METRIC,PERCENT,VALUE,OF,STATUS,WHAT,";
	metric_rows(&table, sum);
	table_end(&table);
	print_busiest(sum, out);
	return err ?: table.err;
}

int explanation_print(const struct explanation *e, FILE *out)
{
	struct advice advice = { e->cgroup, e->meta };
	struct gap_printer gaps = { out };
	int err;

	verdict_advice(e->verdict, &advice);
	text_line(out, "%s",
		  verdict_headline(e->verdict, e->cgroup, e->meta).s);
	fputc('\n', out);
	print_scope(e, out);
	print_details(e, out);
	err = has_spike(e) ? print_spike(e, out) : 0;
	if (e->verbose)
		err = err ?: print_measurements(e, out);
	else if (!e->verdict->by_spike)
		err = err ?: print_evidence(e, out);
	fputs(e->usual ? "\nTry next (\"now\" is the time explained):\n" :
			 "\nTry next:\n",
	      out);
	for (size_t i = 0;
	     i < (e->verbose ? advice.nr_steps : advice_brief_len(&advice));
	     i++)
		print_wrapped(out, "- ", advice.step[i].s);
	if (e->verbose) {
		list_gaps(e, print_gap, &gaps);
		print_gap(&gaps, "", "");
		return err;
	}
	list_gaps(e, note_gap, &gaps.what);
	fputc('\n', out);
	print_wrapped(out, "",
		      phrase("%s%s%s--verbose shows the rest.",
			     *gaps.what.s ? "Not measured: " : "", gaps.what.s,
			     *gaps.what.s ? ". " : "")
			      .s);
	return err;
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

static void set_advice(json_object *root, const struct explanation *e)
{
	struct advice advice = { e->cgroup, e->meta };
	json_object *steps = json_list(root, "advice");
	struct table table = { .json = json_list(root, "actions") };

	verdict_advice(e->verdict, &advice);
	array_for_each(step, advice.step, advice.nr_steps)
		json_append(steps, json_text(step->s));
	array_for_each(action, advice.action, advice.nr_actions) {
		const struct column row[] = {
			{ NULL, "file", value_text(action->file.s) },
			{ NULL, "from", value_text(action->from.s) },
			{ NULL, "to", value_text(action->to.s) },
		};

		table_row(&table, row);
	}
}

static json_object *second_json(const struct explanation *e)
{
	const struct second_cause *also = &e->verdict->also;
	json_object *object = json_object_new_object();

	json_set_text(object, "verdict", also->cause->name);
	json_set_u64(object, "ns", also->cause_ns);
	json_set_text(
		object, "culprit",
		also->chief ?
			culprit_name(also->chief, NAME_IN_JSON, e->meta).s :
			NULL);
	return object;
}

static json_object *usual_json(const struct explanation *e)
{
	json_object *object = json_object_new_object();

	json_set_number(object, "lost_ns_per_s", e->usual->lost_per_s);
	json_set_number(object, "ratio",
			lost_rate(&e->evidence->sum) / e->usual->lost_per_s);
	json_set_number(object, "samples", (double)e->usual->samples);
	json_set_number(object, "within_s", (double)e->usual->within_ns / 1e9);
	return object;
}

int explanation_print_json(const struct explanation *e, FILE *out)
{
	const struct snapshot *sum = &e->evidence->sum;
	const struct verdict *v = e->verdict;
	struct table table = {
		.view = ",total_ns,lower_bound,events,p99_ns,max_ns,"
	};
	json_object *root = json_object_new_object();
	uint64_t ns;

	json_set_text(root, "cgroup", e->cgroup);
	json_set_text(root, "container",
		      container_of_cgroup(e->meta, e->cgroup));
	json_set_known(root, "stolen_ns", snapshot_stolen(sum, &ns), ns);
	json_set_known(root, "lost_ns", snapshot_lost(sum, &ns), ns);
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
	json_set(root, "also", v->also.cause ? second_json(e) : NULL);
	json_set(root, "threads", listed_json(sum, EXTRA_THREAD, NULL));
	json_set(root, "lock_sites", listed_json(sum, EXTRA_LOCK_SITE, NULL));
	set_advice(root, e);
	list_gaps(e, set_gap, json_child(root, "not_measured"));
	if (e->usual)
		json_set(root, "usual",
			 e->usual->samples ? usual_json(e) : NULL);
	if (e->usual || meta_get(e->meta, META_UNRECORDED))
		json_set(root, "gaps", gaps_json(e->meta));
	return json_print(root, out);
}
