// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as plain text that fits a commit message, or as Markdown. */
#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "compare/setup.h"
#include "compare/culprits.h"
#include "compare/diff.h"
#include "compare/headline.h"
#include "output/table.h"
#include "compare/figures_text.h"

#define LINE_WIDTH 72
#define NAME_WIDTH 28 /* what the other columns leave of a line */
#define TEXT_MAX 8192

struct page {
	const struct result *result;
	const struct comparison *cmp;
	const struct strings *only;
	FILE *out;
	bool markdown;
	int err;

	/* The table being filled. It is begun by its first row. */
	const struct table_column *columns;
	size_t nr_columns;
	struct table *table;
	bool begun;
};

static void put_markdown(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("\\`*_[]<>|&~$@#", *text))
			fputc('\\', out);
		fputc(*text, out);
	}
}

/* Breaks lines at spaces; a word that is too long stays whole. */
static void put_wrapped(FILE *out, const char *text, int indent)
{
	int room = LINE_WIDTH;

	while (*text) {
		const char *end = text + strlen(text);

		if (end - text > room)
			end = memrchr(text, ' ', room + 1) ?:
							     strchrnul(text, ' ');
		fprintf(out, "%*s%.*s\n", LINE_WIDTH - room, "",
			(int)(end - text), text);
		text = end + strspn(end, " ");
		room = LINE_WIDTH - indent;
	}
}

/* A paragraph, or with @item one entry of a list. */
static __printf(3, 4) void say(struct page *page, bool item, const char *format,
			       ...)
{
	char text[TEXT_MAX], safe[TEXT_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	text_safe(safe, sizeof(safe), text);
	if (!item)
		fputc('\n', page->out);
	if (!page->markdown) {
		put_wrapped(page->out, safe, item ? 2 : 0);
		return;
	}
	fputs(item ? "- " : "", page->out);
	put_markdown(page->out, safe);
	fputc('\n', page->out);
}

static void markdown_row(struct page *page, const char *const *cells)
{
	char safe[TEXT_MAX];

	for (size_t i = 0; i < page->nr_columns; i++) {
		fputs("| ", page->out);
		put_markdown(page->out,
			     text_safe(safe, sizeof(safe),
				       cells ? cells[i] :
					       page->columns[i].title));
		fputc(' ', page->out);
	}
	fputs("|\n", page->out);
}

static void begin_table(struct page *page)
{
	page->begun = true;
	fputc('\n', page->out);
	if (!page->markdown) {
		page->table = table_new(page->columns, page->nr_columns);
		return;
	}
	markdown_row(page, NULL);
	for (size_t i = 0; i < page->nr_columns; i++)
		fputs(page->columns[i].right ? "|--:" : "|:--", page->out);
	fputs("|\n", page->out);
}

static void add_row(struct page *page, const char *const *cells)
{
	char name[NAME_WIDTH - 2];

	if (!page->begun)
		begin_table(page);
	if (page->markdown) {
		markdown_row(page, cells);
		return;
	}
	if (strlen(cells[0]) > NAME_WIDTH)
		table_cell(page->table, "%s...",
			   text_safe(name, sizeof(name), cells[0]));
	else
		table_cell(page->table, "%s", cells[0]);
	for (size_t i = 1; i < page->nr_columns; i++)
		table_cell(page->table, "%s", cells[i]);
}

static void end_table(struct page *page)
{
	if (page->begun && !page->markdown)
		page->err = table_print(page->table, page->out) ?: page->err;
	page->begun = false;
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

	if (page->only->len)
		return diff_selects(page->only, change);
	return !change->minor && (any || change->measure == MEASURE_TIME ||
				  change->series->kind != SERIES_LATENCY);
}

static void add_change(struct page *page, const struct change *change)
{
	enum basis basis = page->cmp->basis;
	struct short_text base = text_figure(change, SIDE_BASE, basis);
	struct short_text curr = text_figure(change, SIDE_CURR, basis);
	struct short_text ratio = text_ratio(change->ratio);
	struct short_text interval =
		text_interval(change_interval(change, COMPARE_ALPHA));
	char name[512], marked[sizeof(interval.s) + 2];

	if (change->series->unit)
		snprintf(name, sizeof(name), "%s, %s", change->name,
			 change->series->unit);
	else
		snprintf(name, sizeof(name), "%s%s", change->name,
			 change->unlike_edges ? " ~" : "");
	snprintf(marked, sizeof(marked), "%s%s", interval.s,
		 change_direction(change) ? " *" : "");
	add_row(page,
		(const char *[]){ name, base.s, curr.s, ratio.s, marked });
}

static void print_changes(struct page *page)
{
	static const struct table_column columns[] = {
		{ "metric" },	    { "base", true },	{ "current", true },
		{ "change", true }, { "95% interval" },
	};
	const struct run_set *sides = page->cmp->subject->side;
	bool intervals = min_u64(sides[SIDE_BASE].nr_runs,
				 sides[SIDE_CURR].nr_runs) >= COMPARE_MIN_RUNS;
	bool latency = true, unlike_edges = false, clear = false;

	page->columns = columns;
	page->nr_columns = ARRAY_SIZE(columns) - !intervals;
	for (size_t i = 0; i < page->cmp->nr_changes; i++) {
		const struct change *change = &page->cmp->changes[i];

		if (!is_shown(page, change))
			continue;
		if (latency != (change->series->kind == SERIES_LATENCY))
			end_table(page);
		latency = change->series->kind == SERIES_LATENCY;
		unlike_edges |= change->unlike_edges;
		clear |= change_direction(change) != 0;
		add_change(page, change);
	}
	end_table(page);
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

static void print_culprits(struct page *page)
{
	static const struct table_column columns[] = {
		{ "culprit" },
		{ "of" },
		{ "base", true },
		{ "current", true },
	};

	page->columns = columns;
	page->nr_columns = ARRAY_SIZE(columns);
	for (size_t i = 0; i < page->cmp->nr_changes; i++) {
		const struct change *change = &page->cmp->changes[i];
		struct culprit_share shares[SHARES_MAX];
		size_t nr;

		if (change->measure != MEASURE_TIME || !is_shown(page, change))
			continue;
		nr = culprit_shares(shares, page->cmp->subject,
				    change->series->name);
		for (const struct culprit_share *c = shares; c < shares + nr;
		     c++) {
			struct short_text base = text_rate(c->rate[SIDE_BASE]);
			struct short_text curr = text_rate(c->rate[SIDE_CURR]);

			add_row(page,
				(const char *[]){ c->name, change->series->name,
						  base.s, curr.s });
		}
	}
	end_table(page);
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

static int print_page(struct page *page)
{
	const struct all_runs *all = &page->result->all;
	struct sentence safe;
	struct headline headline;

	page->cmp = page->result->cmp;
	headline_write(&headline, page->cmp);
	text_safe(safe.s, sizeof(safe.s), headline.text.s);
	if (page->markdown) {
		fputs("### ", page->out);
		put_markdown(page->out, safe.s);
		fputc('\n', page->out);
	} else {
		put_wrapped(page->out, safe.s, 0);
	}
	for (size_t i = 0; i < headline.nr_lines; i++)
		say(page, false, "%s", headline.line[i].s);
	fputc('\n', page->out);
	for (int side = 0; side < NR_SIDES; side++)
		say(page, true, "%s: %s, %s", side_name(side), all->path[side],
		    text_extent(&page->cmp->subject->side[side]).s);
	print_changes(page);
	print_culprits(page);
	print_setup(page);
	for (size_t i = 0; i < min_u64(all->nr_notes, RUNS_MAX_NOTES); i++)
		say(page, false, "Note: %s.", all->notes[i]);
	print_gate(page);
	return page->err;
}

int diff_print_table(const struct result *result, const struct strings *only,
		     FILE *out)
{
	struct page page = { .result = result, .only = only, .out = out };

	return print_page(&page);
}

int diff_print_markdown(const struct result *result, const struct strings *only,
			FILE *out)
{
	struct page page = {
		.result = result, .only = only, .out = out, .markdown = true
	};

	return print_page(&page);
}
