// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as plain text that fits a commit message, Markdown or JSON. */
#include <fnmatch.h>

#include "compare/result.h"
#include "compare/words.h"
#include "output/table.h"

#define LINE_WIDTH 72
#define CGROUPS_LISTED 12
#define NAME_WIDTH 28 /* what the other columns leave of a line */

struct page {
	const struct result *result;
	const struct comparison *cmp;
	const struct strings *only;
	FILE *out;
	struct table table;
};

/* Breaks lines at spaces; a word that is too long stays whole. */
static void put_wrapped(FILE *out, const char *text, int indent)
{
	int room = LINE_WIDTH;

	while (*text) {
		int len = (int)text_wrap(text, room);

		fprintf(out, "%*s%.*s\n", LINE_WIDTH - room, "", len, text);
		text += len + strspn(text + len, " ");
		room = LINE_WIDTH - indent;
	}
}

/* A paragraph, or with @item one entry of a list. */
static __printf(3, 4) void say(struct page *page, bool item, const char *format,
			       ...)
{
	char text[2 * PATH_MAX], safe[sizeof(text)];

	format_args(text, sizeof(text), format);
	if (!item)
		fputc('\n', page->out);
	if (!page->table.markdown) {
		put_wrapped(page->out, text_safe(safe, sizeof(safe), text),
			    item ? 2 : 0);
		return;
	}
	fputs(item ? "- " : "", page->out);
	markdown_put(page->out, text);
	fputc('\n', page->out);
}

bool diff_selects(const struct strings *only, const struct change *change)
{
	for (size_t i = 0; i < only->len; i++)
		if (!fnmatch(only->item[i], change->name, FNM_CASEFOLD) ||
		    !fnmatch(only->item[i], change->series->name, FNM_CASEFOLD))
			return true;
	return !only->len;
}

/* A series with nothing on either side gets one row, not five. */
static bool is_shown(const struct page *page, const struct change *change)
{
	bool any = change->side[SIDE_BASE].value > 0 ||
		   change->side[SIDE_CURR].value > 0;

	if (page->only->len || page->table.json)
		return diff_selects(page->only, change);
	return !change->minor && (any || change->measure == MEASURE_TIME ||
				  change->series->kind != SERIES_LATENCY);
}

static struct column name_column(const struct page *page, const char *title,
				 const char *key, const char *name)
{
	struct column column = { title, key, value_text(name) };
	char start[NAME_WIDTH - 2];

	if (!page->table.markdown && strlen(name) > NAME_WIDTH)
		column.shown = short_text(
			"%s...", text_safe(start, sizeof(start), name));
	return column;
}

/* An end that is unbounded is null. */
static json_object *interval_json(struct interval interval)
{
	json_object *ends = isnan(interval.lo) ? NULL : json_object_new_array();

	json_append(ends, json_number(interval.lo));
	json_append(ends, json_number(interval.hi));
	return ends;
}

static void change_row(struct page *page, const struct change *change,
		       bool intervals)
{
	struct interval interval = change_interval(change, COMPARE_ALPHA);
	const char *unit = change->series->unit;
	struct phrase name = unit ? phrase("%s, %s", change->name, unit) :
				    phrase("%s%s", change->name,
					   change->unlike_edges ? " ~" : "");
	enum basis basis = page->cmp->basis;
	const struct column row[] = {
		name_column(page, "metric", NULL, name.s),
		{ NULL, "name", value_text(change->name) },
		{ "base", "base", value_number(change->side[SIDE_BASE].value),
		  text_figure(change, SIDE_BASE, basis) },
		{ "current", "curr",
		  value_number(change->side[SIDE_CURR].value),
		  text_figure(change, SIDE_CURR, basis) },
		{ "change", "ratio", value_number(change->ratio),
		  text_ratio(change->ratio) },
		{ intervals ? "95% interval" : NULL, "interval",
		  value_json(interval_json(interval)),
		  short_text("%s%s", text_interval(interval).s,
			     change_proven(page->cmp, change) ? " *" : "") },
		{ NULL, "unit",
		  value_text(change->measure == MEASURE_LEVEL  ? unit :
			     change->measure == MEASURE_EVENTS ? "events" :
								 "ns") },
		{ NULL, change->unlike_edges ? "unlike_edges" : NULL,
		  value_bool(true) },
	};

	table_row(&page->table, row);
}

static void culprit_rows(struct page *page)
{
	array_for_each(change, page->cmp->changes, page->cmp->nr_changes) {
		struct culprit_share shares[SHARES_MAX];
		const char *category = change->series->name;
		size_t nr = change->measure == MEASURE_TIME &&
					    is_shown(page, change) ?
				    culprit_shares(shares, page->cmp->subject,
						   category) :
				    0;

		array_for_each(c, shares, nr) {
			const struct column row[] = {
				{ "of", "category", value_text(category) },
				name_column(page, "culprit", NULL, c->title),
				{ NULL, "name", value_text(c->name) },
				{ "base", "base",
				  value_number(c->rate[SIDE_BASE]),
				  text_rate(c->rate[SIDE_BASE]) },
				{ "current", "curr",
				  value_number(c->rate[SIDE_CURR]),
				  text_rate(c->rate[SIDE_CURR]) },
			};

			table_row(&page->table, row);
		}
	}
}

static void print_changes(struct page *page)
{
	const struct run_set *sides = page->cmp->subject->side;
	bool intervals = min_u64(sides[SIDE_BASE].nr_runs,
				 sides[SIDE_CURR].nr_runs) >= COMPARE_MIN_RUNS;
	bool latency = true, unlike_edges = false, clear = false;

	array_for_each(change, page->cmp->changes, page->cmp->nr_changes) {
		if (!is_shown(page, change))
			continue;
		if (latency != (change->series->kind == SERIES_LATENCY))
			table_end(&page->table);
		latency = change->series->kind == SERIES_LATENCY;
		unlike_edges |= change->unlike_edges;
		clear |= change_proven(page->cmp, change) != 0;
		change_row(page, change, intervals);
	}
	table_end(&page->table);
	if (page->cmp->basis != PER_SECOND)
		say(page, false, "Times and counts are per %s.",
		    basis_name(page->cmp->basis));
	if (clear)
		say(page, false,
		    "* The interval leaves out 0%%. By chance, up to one row in 20 does so.");
	if (unlike_edges)
		say(page, false,
		    "~ The sides' buckets have different edges, so the change may come from them alone. The interval and the gate allow for it.");
}

static void print_setup(struct page *page)
{
	struct setup_row rows[TIMELINE_MAX_SETTINGS];
	size_t nr = setup_list(page->cmp->subject, rows), shown = 0;

	for (const struct setup_row *row = rows; row < rows + nr; row++) {
		if (!row->differs)
			continue;
		if (!shown++)
			say(page, false, "The set-up differs:");
		for (int side = 0; side < NR_SIDES; side++)
			say(page, true, "%s (%s): %s%s%s", row->key,
			    side_name(side), row->value[side] ?: SETUP_UNKNOWN,
			    row->also[side] ? "; in other runs: " : "",
			    row->also[side] ?: "");
	}
	for (const struct setup_row *row = rows; row < rows + nr; row++) {
		if (!row->unknown)
			continue;
		shown++;
		say(page, false,
		    "Whether %s differs is unknown: it is hidden, and these runs' digests of it cannot be compared. Record both sides as one user on one host, or with --record-command.",
		    row->key);
	}
	if (!shown)
		say(page, false,
		    nr ? "The recorded set-up is the same on both sides." :
			 "The set-up was not recorded.");
}

static void print_gate(struct page *page)
{
	const struct gate *gate = &page->result->gate;

	if (!gate->nr_checks)
		return;
	if (gate->nr_checks > 1 && !gate->point)
		say(page, false, "Gate: %s (intervals widened for %zu checks)",
		    gate_result_name(gate->verdict), gate->nr_checks);
	else
		say(page, false, "Gate: %s", gate_result_name(gate->verdict));
	for (size_t i = 0; i < gate->nr_checks; i++)
		say(page, true, "%s: %s",
		    gate_result_name(gate->checks[i].verdict),
		    text_check(gate, &gate->checks[i]).s);
}

static void cgroup_row(struct page *page, const struct subject *subject)
{
	struct change change = subject_change(subject);
	const char *state = subject_is_paired(subject)	    ? "both" :
			    subject->side[SIDE_CURR].pooled ? "new" :
							      "gone";
	const struct column row[] = {
		name_column(page, "cgroup", NULL, subject->title),
		{ NULL, "cgroup", value_text(subject->name) },
		{ NULL, "title", value_text(subject->title) },
		{ NULL, "state", value_text(state) },
		{ "base", "base", value_number(change.side[SIDE_BASE].value),
		  text_rate(change.side[SIDE_BASE].value) },
		{ "current", "curr", value_number(change.side[SIDE_CURR].value),
		  text_rate(change.side[SIDE_CURR].value) },
		{ "change", NULL, value_text(state),
		  subject_is_paired(subject) ?
			  short_text("%s%s", text_ratio(change.ratio).s,
				     subject_proven(&page->result->all,
						    subject) ?
					     " *" :
					     "") :
			  short_text("%s", state) },
		{ NULL, "ratio", value_number(change.ratio) },
		{ NULL, "interval",
		  value_json(interval_json(
			  change_interval(&change, COMPARE_ALPHA))) },
		{ NULL, "notes", value_name(subject->notes) },
	};

	table_row(&page->table, row);
}

/* The first of those on both sides, and the first of those that came or went. */
static void print_cgroups(struct page *page)
{
	const struct all_runs *all = &page->result->all;
	size_t listed[2] = {}, left_out = all->nr_subjects, noted = 0;
	bool proven = false;

	array_for_each(subject, all->subjects, all->nr_shown) {
		if ((subject->is_sum && !subject->has_changed) ||
		    listed[subject_is_paired(subject)]++ >= CGROUPS_LISTED)
			continue;
		cgroup_row(page, subject);
		proven |= subject_proven(all, subject) != 0;
		left_out--;
	}
	table_end(&page->table);
	if (proven)
		say(page, false,
		    "* The interval leaves out 0%%, even when widened for %zu cgroups.",
		    all->nr_subjects);
	say(page, false, "%s-G compares any one in full.",
	    left_out ?
		    phrase("Left out are %zu that changed less, or are sums of others. ",
			   left_out)
			    .s :
		    "");
	array_for_each(subject, all->subjects, all->nr_shown)
		if (subject->notes && noted++ < CGROUPS_LISTED)
			say(page, false, "Note: %s", subject->notes);
	if (noted > CGROUPS_LISTED)
		say(page, false, "There are notes on %zu more cgroups.",
		    noted - CGROUPS_LISTED);
}

static void print_headline(struct page *page, const struct headline *headline)
{
	struct phrase safe;

	if (page->table.markdown) {
		fputs("### ", page->out);
		markdown_put(page->out, headline->text.s);
		fputc('\n', page->out);
	} else {
		put_wrapped(page->out,
			    text_safe(safe.s, sizeof(safe.s), headline->text.s),
			    0);
	}
	array_for_each(line, headline->line, headline->nr_lines)
		say(page, false, "%s", line->s);
}

static void print_subject(struct page *page)
{
	const struct all_runs *all = &page->result->all;
	struct headline headline;

	headline_write(&headline, page->cmp);
	if (all->nr_subjects > 1) {
		fputc('\n', page->out);
		headline.text =
			phrase("%s: %s", all->subjects->title, headline.text.s);
	}
	print_headline(page, &headline);
	fputc('\n', page->out);
	for (int side = 0; side < NR_SIDES; side++)
		say(page, true, "%s: %s, %s", side_name(side), all->path[side],
		    text_extent(&page->cmp->subject->side[side]).s);
	print_changes(page);
	page->table.view = ",culprit,of,base,current,";
	culprit_rows(page);
	table_end(&page->table);
	print_setup(page);
}

static int print_page(struct page *page)
{
	const struct all_runs *all = &page->result->all;
	struct headline overview;

	if (all->nr_subjects > 1) {
		overview_write(&overview, page->result);
		print_headline(page, &overview);
		print_cgroups(page);
	}
	if (subject_is_paired(all->subjects) &&
	    (all->nr_subjects == 1 || all->subjects->has_changed))
		print_subject(page);
	for_each_note(note, all)
		say(page, false, "Note: %s.", note->text);
	print_gate(page);
	return page->table.err;
}

static const char *const side_keys[NR_SIDES] = { "base", "curr" };

static void set_setup(json_object *root, const struct subject *subject)
{
	json_object *list = json_list(root, "setup_differences");
	json_object *unknown = json_list(root, "setup_unknown");
	struct setup_row rows[TIMELINE_MAX_SETTINGS];
	size_t nr = setup_list(subject, rows);

	array_for_each(row, rows, nr) {
		json_object *item = row->differs ? json_item(list) : NULL;

		if (row->unknown)
			json_set_text(json_item(unknown), "key", row->key);
		json_set_text(item, "key", row->key);
		for (int side = 0; side < NR_SIDES; side++)
			json_set_text(item, side_keys[side], row->value[side]);
		json_set_bool(item, "varies",
			      row->also[SIDE_BASE] || row->also[SIDE_CURR]);
	}
}

static void set_checks(json_object *list, const struct gate *gate)
{
	array_for_each(check, gate->checks, gate->nr_checks) {
		json_object *item = json_item(list);

		json_set_text(item, "rule", check->rule->text);
		json_set_text(item, "name",
			      check->change ? check->change->name :
					      check->rule->metric);
		json_set_text(item, "verdict",
			      gate_result_name(check->verdict));
		json_set_number(item, "limit", check->rule->limit);
		json_set(item, "interval", interval_json(check->interval));
		json_set_number(item, "runs_needed", check->runs_needed);
		json_set_text(item, "reason", check->doubt);
	}
}

static void set_cgroups(struct page *page, json_object *root)
{
	const struct subject *from, *to;
	json_object *moved = overview_moved(&page->result->all, &from, &to) ?
				     json_object_new_object() :
				     NULL;

	page->table = (struct table){ .json = json_list(root, "cgroups") };
	array_for_each(subject, page->result->all.subjects,
		       page->result->all.nr_shown)
		cgroup_row(page, subject);
	json_set_text(moved, "from", from->name);
	json_set_text(moved, "to", to->name);
	json_set(root, "moved", moved);
}

static int print_json(struct page *page)
{
	json_object *root = json_object_new_object(), *notes;
	const struct all_runs *all = &page->result->all;
	const struct gate *gate = &page->result->gate;
	struct headline headline;

	overview_write(&headline, page->result);
	json_set_text(root, "verdict",
		      gate->nr_checks ? gate_result_name(gate->verdict) : NULL);
	json_set_text(root, "headline", headline.text.s);
	json_set_text(root, "per", basis_name(page->cmp->basis));
	for (int side = 0; side < NR_SIDES; side++) {
		const struct run_set *set = &all->subjects->side[side];
		json_object *object = json_child(root, side_keys[side]);

		json_set_text(object, "path", all->path[side]);
		json_set_text(object, "subject",
			      set->pooled ? set->pooled->subject : NULL);
		json_set_number(object, "runs", (double)set->nr_runs);
		json_set_number(object, "duration_s",
				set->pooled ? (double)timeline_measured_ns(
						      set->pooled) /
						      1e9 :
					      0);
	}
	if (all->nr_subjects > 1)
		set_cgroups(page, root);
	page->table = (struct table){ .json = json_list(root, "metrics") };
	array_for_each(change, page->cmp->changes, page->cmp->nr_changes)
		if (is_shown(page, change))
			change_row(page, change, true);
	page->table.json = json_list(root, "culprits");
	culprit_rows(page);
	set_checks(json_list(root, "checks"), gate);
	set_setup(root, page->cmp->subject);
	json_set_bool(root, "partial", all->partial);
	notes = json_list(root, "notes");
	for_each_note(note, all)
		json_append(notes, json_text(note->text));
	return json_print(root, page->out);
}

int diff_print(const struct result *result, const struct strings *only,
	       enum diff_format format, FILE *out)
{
	struct page page = { result,
			     result->cmp,
			     only,
			     out,
			     { out, .markdown = format == DIFF_MARKDOWN,
			       .apart = true } };

	return format == DIFF_JSON ? print_json(&page) : print_page(&page);
}
