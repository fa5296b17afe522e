// SPDX-License-Identifier: GPL-2.0-only
/* Lays the sheet out from the top: verdict, table, then rows of panels. */
#include "report/report.h"

#include "compare/words.h"
#include "report/parts.h"

#define MARGIN 20
#define LINE_HEIGHT 20
#define BESIDE_A_ROW 3
#define RANKS_SHOWN 12
/* In characters. */
#define HEADLINE_WIDTH 85
#define TEXT_WIDTH 160

#define MUTED "tc rgb '#5b6472'"

/*
 * Octal escapes are expanded after backquotes and macros, so nothing in @text
 * can run. One that starts with 0 takes four digits.
 */
void sheet_quote(FILE *out, const char *text)
{
	char safe[4096];

	fputc('"', out);
	for (const char *c = text_safe(safe, sizeof(safe), text); *c; c++) {
		/* The SVG terminal would pass "&#x" on as markup. */
		if (c[0] == '&' && c[1] == '#')
			fputs("\\\\x26", out);
		else if (strchr("\"'`\\@$", *c))
			fprintf(out, *c < 0100 ? "\\%04o" : "\\%03o", *c);
		else
			fputc(*c, out);
	}
	fputc('"', out);
}

static void put_label(struct sheet *sheet, int x, const char *style,
		      const char *text)
{
	fputs("set label ", sheet->out);
	sheet_quote(sheet->out, text);
	fprintf(sheet->out, " at screen X(%d), Y(%d) %s\n", x,
		sheet->top + LINE_HEIGHT / 2, style);
}

static void put_line(struct sheet *sheet, const char *style, const char *text)
{
	put_label(sheet, MARGIN, style, text);
	sheet->top += LINE_HEIGHT;
}

static void put_wrapped(struct sheet *sheet, const char *style, int width,
			const char *text)
{
	while (*text) {
		int len = (int)text_wrap(text, width);

		put_line(sheet, style, phrase("%.*s", len, text).s);
		sheet->top += width == HEADLINE_WIDTH ? LINE_HEIGHT / 2 : 0;
		text += len + strspn(text + len, " ");
	}
}

static void put_headline(struct sheet *sheet, const struct headline *headline)
{
	put_wrapped(sheet, "font 'sans Bold,16'", HEADLINE_WIDTH,
		    headline->text.s);
	array_for_each(line, headline->line, headline->nr_lines)
		put_wrapped(sheet, "", TEXT_WIDTH, line->s);
}

static void put_overview(struct sheet *sheet, const struct result *result)
{
	const struct all_runs *all = &result->all;
	struct headline headline;

	overview_write(&headline, result);
	put_headline(sheet, &headline);
	sheet->top += LINE_HEIGHT / 2;
	for (size_t at = 0; at < min_u64(all->nr_shown, RANKS_SHOWN); at++) {
		struct rank_words words = rank_words(all, at);

		put_label(sheet, 190, "right font ',9'",
			  phrase("%s%s%s", words.figure[SIDE_BASE].s,
				 all->nr_sides > 1 ? " → " : "",
				 words.figure[SIDE_CURR].s)
				  .s);
		put_label(sheet, 210, "font ',9'",
			  phrase("%s: %s", all->subjects[at].title,
				 words.note.s)
				  .s);
		sheet->top += LINE_HEIGHT;
	}
	put_line(sheet, MUTED,
		 "The rest is about the first. Choose another with -G.");
	sheet->top += LINE_HEIGHT;
}

static void put_finding(struct sheet *sheet)
{
	const struct finding *finding = subject_finding(sheet->subject);

	if (!finding)
		return;
	put_wrapped(sheet, "", TEXT_WIDTH,
		    phrase("Verdict: %s%s", finding->label,
			   text_finding(sheet->subject).s)
			    .s);
	array_for_each(step, finding->step, finding->nr_steps)
		put_wrapped(sheet, "", TEXT_WIDTH, phrase("- %s", *step).s);
}

static void put_verdict(struct sheet *sheet, const struct result *result)
{
	const struct all_runs *all = &result->all;
	const struct gate *gate = &result->gate;
	struct headline headline;

	headline_write(&headline, result->cmp);
	put_headline(sheet, &headline);
	array_for_each(check, gate->checks, gate->nr_checks)
		put_line(sheet, "",
			 phrase("%s: %s", gate_result_name(check->verdict),
				text_check(gate, check).s)
				 .s);
	put_finding(sheet);
	for (int side = 0; side < all->nr_sides; side++)
		put_line(sheet, MUTED,
			 phrase("%s%s%s, %s, %s",
				all->nr_sides > 1 ? side_name(side) : "",
				all->nr_sides > 1 ? ": " : "",
				side_title(sheet->subject, side),
				all->path[side],
				text_extent(&sheet->subject->side[side]).s)
				 .s);
	for_each_note(note, all)
		put_wrapped(sheet, "tc rgb '#8a6100'", TEXT_WIDTH, note->text);
}

static void put_cell(struct sheet *sheet, int x, const struct comparison *cmp,
		     const struct change *change)
{
	int side = sheet->subject->side[SIDE_BASE].pooled ? SIDE_BASE :
							    SIDE_CURR;
	struct phrase text = { "-" };

	if (change && sheet->paired)
		text = phrase("%s → %s (%s)",
			      text_figure(change, SIDE_BASE, cmp->basis).s,
			      text_figure(change, SIDE_CURR, cmp->basis).s,
			      text_ratio(change->ratio).s);
	else if (change)
		text = phrase("%s", text_figure(change, side, cmp->basis).s);
	put_label(sheet, x, "right font ',9'", text.s);
}

static void put_table(struct sheet *sheet, const struct comparison *cmp)
{
	static const enum measure shown[] = { MEASURE_TIME, MEASURE_EVENTS,
					      MEASURE_P50, MEASURE_P99,
					      MEASURE_MAX };
	const int left = 110,
		  step = (SHEET_WIDTH - MARGIN - left) / (int)ARRAY_SIZE(shown);
	const struct series *s;
	char text[64];

	sheet->top += LINE_HEIGHT / 2;
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		snprintf(text, sizeof(text),
			 shown[i] < MEASURE_P50 ? "%s per %s" : "%s",
			 measure_name(shown[i]), basis_name(cmp->basis));
		put_label(sheet, left + step * (int)(i + 1),
			  "right font 'sans Bold,9'", text);
	}
	sheet->top += LINE_HEIGHT;
	for (size_t at = 0; (s = subject_next_series(sheet->subject, &at));) {
		if (s->kind != SERIES_LATENCY)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
			put_cell(sheet, left + step * (int)(i + 1), cmp,
				 compare_find(cmp, s->name, shown[i]));
		put_line(sheet, "font 'sans Bold,9'", s->name);
	}
}

static void put_heading(struct sheet *sheet, const char *name,
			const char *about)
{
	sheet->top += LINE_HEIGHT;
	put_line(sheet, "font 'sans Bold,11'",
		 phrase("%s%s%s", name, about ? ": " : "", about ?: "").s);
}

static bool counted_any(const struct subject *subject, const char *name)
{
	for (int side = 0; side < NR_SIDES; side++) {
		const struct series *s = subject_series(subject, side, name);

		if (s && (s->total || s->events))
			return true;
	}
	return false;
}

static void put_category(struct sheet *sheet, const struct series *s)
{
	put_heading(sheet, s->name, s->about);
	panel_trend(sheet, (struct slot){ 0, 2, 3 }, s);
	panel_tail(sheet, (struct slot){ 2, 1, 3 }, s->name);
	sheet->top += PANEL_HEIGHT;
	if (panels_heat(sheet, s->name))
		sheet->top += PANEL_HEIGHT;
	if (panels_culprits(sheet, s->name))
		sheet->top += PANEL_HEIGHT;
}

static void put_panels(struct sheet *sheet)
{
	const struct subject *subject = sheet->subject;
	const struct series *s;
	int beside = 0;

	sheet->top += LINE_HEIGHT;
	if (panels_total(sheet))
		sheet->top += PANEL_HEIGHT;
	for (size_t at = 0; (s = subject_next_series(subject, &at));)
		if (s->kind == SERIES_LATENCY && !s->sum_of &&
		    counted_any(subject, s->name))
			put_category(sheet, s);
	for (size_t at = 0; (s = subject_next_series(subject, &at));) {
		if (s->kind == SERIES_LATENCY || !chart_is_drawn(subject, s))
			continue;
		if (!beside)
			put_heading(sheet, "Resources and interrupts", NULL);
		else if (beside % BESIDE_A_ROW == 0)
			sheet->top += PANEL_HEIGHT;
		panel_trend(sheet,
			    (struct slot){ beside++ % BESIDE_A_ROW, 1,
					   BESIDE_A_ROW },
			    s);
	}
	sheet->top += MARGIN + (beside ? PANEL_HEIGHT : 0);
}

static void put_preamble(FILE *out, enum gnuplot_format format, int height)
{
	fprintf(out,
		"# Written by ifstool. To draw it:\n"
		"#   gnuplot FILE.gp >FILE.svg\n"
		"#   gnuplot -e 'format=\"png\"' FILE.gp >FILE.png    (or pdf)\n"
		"if (!exists('format')) format = '%s'\n"
		"W = %d.0; H = %d.0\n",
		format == GNUPLOT_PNG ? "png" :
		format == GNUPLOT_PDF ? "pdf" :
					"svg",
		SHEET_WIDTH, height);
	fputs("X(px) = px / W; Y(px) = 1 - px / H\n"
	      "set encoding utf8\n"
	      "if (format eq 'png') set terminal pngcairo noenhanced size W,H font 'sans,10'\n"
	      "if (format eq 'pdf') set terminal pdfcairo noenhanced size W/144,H/144 font 'sans,10' fontscale 0.5 lw 0.5\n"
	      "if (format eq 'svg') set terminal svg noenhanced size W,H dynamic font 'sans,10' fontscale 1.3 background 'white'\n"
	      "set border 3 lc rgb '#9aa3b0'\n"
	      "set tics nomirror out scale 0.5 font ',8' tc rgb '#5b6472'\n"
	      "set grid ytics lt 1 lc rgb '#eceef2'\n"
	      "set style fill solid 1 noborder\n"
	      "set multiplot\n",
	      out);
}

int gnuplot_write(const struct result *result, enum gnuplot_format format,
		  FILE *out)
{
	struct sheet sheet = { .subject = result->all.subjects, .top = MARGIN };
	const struct run_set *sides = sheet.subject->side;
	char *body = NULL;
	size_t len;

	sheet.paired = subject_is_paired(sheet.subject);
	for (int side = 0; side < NR_SIDES; side++)
		if (sides[side].pooled)
			sheet.span_s = fmax(
				sheet.span_s,
				(double)sides[side].pooled->duration_ns / 1e9);
	/* The terminal needs the height, which is known only at the end. */
	sheet.out = open_memstream(&body, &len);
	if (!sheet.out)
		return -ENOMEM;
	if (result->all.nr_subjects > 1)
		put_overview(&sheet, result);
	put_verdict(&sheet, result);
	put_table(&sheet, result->cmp);
	put_panels(&sheet);
	fputs("unset border; unset tics; unset grid; unset colorbox\n"
	      "plot [0:1][0:1] 2 notitle\nunset multiplot\n",
	      sheet.out);
	if (fclose(sheet.out))
		sheet.err = -ENOMEM;
	if (!sheet.err) {
		put_preamble(out, format, sheet.top);
		fputs(body, out);
	}
	free(body);
	return sheet.err;
}
