// SPDX-License-Identifier: GPL-2.0-only

#include "compare/words.h"
#include "report/parts.h"

#define MAX_LAYERS (LAYERS_MAX_NAMED + 2)
#define KEY_WIDTH 170
#define COLORBOX_WIDTH 55

/* The light theme of assets/report.css. */
static const char *const side_colours[NR_SIDES] = { "#2563c9", "#b85200" };
static const char *const layer_colours[] = {
	"#3b6fd4", "#e08a1e", "#1f9e89", "#cf4f7c",
	"#8561c5", "#6aaed6", "#8c9a2b", "#a5673f",
};
static const char *const culprit_colours[] = {
	"#1b3a6b", "#f2b5a0", "#5c1f4a", "#b7dfa8",
	"#4a4a12", "#d9c2f0", "#0b5450", "#f0dc78",
};
/* Of "other", and of the hatching of "unknown". */
static const char *const rest_colours[] = { "#9aa3b0", "#5b6472" };

typedef struct short_text number_text(double value);

struct stack {
	const struct timeline *tl;
	const struct series *peak; /* drawn as a line over the layers, or NULL */
	struct culprit_layers layers; /* the layers, if it has a victim */
	const struct series *part[MAX_LAYERS];
	const char *colour[MAX_LAYERS];
	size_t nr;
};

struct heat_scale {
	double bottom, top; /* log10 of ns */
	double least, most; /* events per second */
};

static void begin_panel(struct sheet *sheet, struct slot slot, int key_width,
			const char *title)
{
	int left = SHEET_WIDTH * slot.at / slot.of + 75;
	int right =
		SHEET_WIDTH * (slot.at + slot.width) / slot.of - 20 - key_width;

	/* Alone in its row, a panel lines up with the trend beside the tail. */
	if (slot.of == 1)
		right = SHEET_WIDTH * 2 / 3 - 20;

	fprintf(sheet->out,
		"set lmargin at screen X(%d); set rmargin at screen X(%d)\n"
		"set tmargin at screen Y(%d); set bmargin at screen Y(%d)\n"
		"set key at screen X(%d), Y(%d) left top Left reverse samplen 1 font ',8'\n"
		"set colorbox user origin screen X(%d), Y(%d) size screen X(8), %d / H noborder\n"
		"set label ",
		left, right, sheet->top + 28, sheet->top + PANEL_HEIGHT - 32,
		right, sheet->top + 28, right + 6,
		sheet->top + PANEL_HEIGHT - 32, PANEL_HEIGHT - 60);
	sheet_quote(sheet->out, title);
	fprintf(sheet->out, " at screen X(%d), Y(%d) font ',9'\n", left,
		sheet->top + 14);
}

static void end_panel(struct sheet *sheet)
{
	fputs("\nunset label\n", sheet->out);
}

static const char *panel_title(char *buf, size_t size,
			       const struct sheet *sheet, int side,
			       const char *text)
{
	snprintf(buf, size, "%s%s%s", sheet->paired ? side_name(side) : "",
		 sheet->paired ? ": " : "", text);
	return buf;
}

/* The wall clock of @tl if it has one, else elapsed time. Returns where it starts. */
static double time_axis(struct sheet *sheet, const struct timeline *tl,
			struct slot slot)
{
	static const double steps[] = { 0.001, 0.01, 0.1,   0.2,  0.5,
					1,     2,    5,	    10,	  30,
					60,    120,  300,   600,  1800,
					3600,  7200, 21600, 43200 };
	double least = sheet->span_s *
		       (slot.of == 1 ? 1.5 : (double)slot.of / slot.width) / 12,
	       step = ceil(least / 86400) * 86400;
	bool clock = tl && tl->has_clock && least >= 0.2;
	double start = clock ? fmod((double)tl->start_ns / 1e9, 86400) : 0;
	const char *format = clock		 ? "'%H:%M:%S' time" :
			     sheet->span_s > 300 ? "'%tH:%tM:%tS' time" :
						   "'%g s' numeric";

	for (size_t i = ARRAY_SIZE(steps);
	     i-- && steps[i] >= (clock ? fmax(least, 1) : least);)
		step = steps[i];
	fprintf(sheet->out,
		"set xrange [%.6f:%.6f]; set xtics %g; set mxtics 1; set format x %s\n",
		start, start + sheet->span_s, step, format);
	return start;
}

static void linear_axis(FILE *out, double most, number_text *text)
{
	double top = most > 0 ? 1.08 * most : 1,
	       step = pow(10, floor(log10(top / 2)));

	step *= top / step > 12 ? 5 : top / step > 6 ? 2 : 1;
	fprintf(out, "set yrange [0:%g]; set ytics ('0' 0", top);
	for (int i = 1; most > 0 && i * step <= top; i++)
		fprintf(out, ", '%s' %g", text(i * step).s, i * step);
	fputs(")\n", out);
}

/* The axis itself holds log10 of the value. */
static void log_axis(FILE *out, const char *axis, double lo, double hi,
		     int room, number_text *text)
{
	int step = (int)ceil((hi - lo) / room), nr = 0;

	fprintf(out, "set %srange [%g:%g]; set %stics (", axis, lo, hi, axis);
	for (int decade = (int)floor(lo); decade <= hi; decade += step) {
		fprintf(out, "%s'%s' %d", nr++ ? ", " : "",
			text(pow(10, decade)).s, decade);
		if (hi - lo < 2)
			fprintf(out, ", '%s' %g, '%s' %g",
				text(2 * pow(10, decade)).s, decade + log10(2),
				text(5 * pow(10, decade)).s, decade + log10(5));
	}
	fputs(")\n", out);
}

static struct short_text round_time(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct short_text text;
	size_t unit = 0;

	for (; ns >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	snprintf(text.s, sizeof(text.s), "%g %s", ns, units[unit]);
	return text;
}

static double column_start(const struct timeline *tl, size_t column)
{
	return (double)tl->columns[column].from_ns / 1e9;
}

/* Two points a column, so that lines and areas come out as steps. */
static double put_steps(FILE *out, int block, const struct series *s,
			double start)
{
	const struct timeline *tl = s->timeline;
	double most = 0;

	fprintf(out, "$line%d << END\n", block);
	for (size_t i = 0; i < tl->nr_columns; i++) {
		double peak = trend_has_peaks(s) ? trend_peak(s, i) :
						   trend_mean(s, i);

		for (int end = 0; end < 2; end++)
			fprintf(out, "%.6f %.5g %.5g\n",
				start + column_start(tl, i) +
					end * column_seconds(tl, i),
				trend_mean(s, i), peak);
		most = fmax(most, peak);
	}
	fputs("END\n", out);
	return most;
}

void panel_trend(struct sheet *sheet, struct slot slot, const struct series *s)
{
	bool is_time = s->kind == SERIES_LATENCY && !s->is_sampling;
	double start = time_axis(sheet, sheet->paired ? NULL : s->timeline,
				 slot),
	       most = 0;
	const char *separator = "plot ";
	char title[512];

	snprintf(title, sizeof(title), "%s, %s%s", s->name,
		 s->unit	 ?:
			 is_time ? "time per second" :
				   "events per second",
		 trend_has_peaks(s) && slot.width > 1 ?
			 "; faint line: highest sample" :
			 "");
	begin_panel(sheet, slot, sheet->paired ? 65 : 0, title);
	for (int side = 0; side < NR_SIDES; side++) {
		const struct series *own =
			subject_series(sheet->subject, side, s->name);

		if (trend_exists(own))
			most = fmax(most,
				    put_steps(sheet->out, side, own, start));
	}
	linear_axis(sheet->out, most, is_time ? round_time : text_count);
	for (int side = 0; side < NR_SIDES; side++) {
		if (!trend_exists(
			    subject_series(sheet->subject, side, s->name)))
			continue;
		fprintf(sheet->out,
			"%s$line%d u 1:3 w l lc rgb '#90%s' notitle, $line%d u 1:2 w l lw 1.5 lc rgb '%s' t '%s'",
			separator, side, side_colours[side] + 1, side,
			side_colours[side],
			sheet->paired ? side_name(side) : "");
		separator = ", ";
	}
	end_panel(sheet);
}

static struct short_text tail_share(double share)
{
	struct short_text text;

	if (share > 5e-5)
		snprintf(text.s, sizeof(text.s), "%g%%%%", 100 * share);
	else
		snprintf(text.s, sizeof(text.s), "1/%.30s",
			 text_count(1 / share).s);
	return text;
}

void panel_tail(struct sheet *sheet, struct slot slot, const char *name)
{
	double shortest = INFINITY, longest = 0, rarest = 0.1;
	struct tail_point points[TIMELINE_MAX_ROWS];
	const char *separator = "plot ";
	size_t nr[NR_SIDES];

	for (int side = 0; side < NR_SIDES; side++) {
		const struct series *s =
			subject_series(sheet->subject, side, name);

		nr[side] = s ? tail_points(s, points) : 0;
		if (!nr[side])
			continue;
		fprintf(sheet->out, "$line%d << END\n", side);
		for (size_t i = 0; i < nr[side]; i++)
			fprintf(sheet->out, "%.4f %.4f\n", log10(points[i].ns),
				log10(points[i].share));
		fputs("END\n", sheet->out);
		shortest = fmin(shortest, points[0].ns);
		longest = fmax(longest, points[nr[side] - 1].ns);
		rarest = fmin(rarest, points[nr[side] - 1].share);
	}
	if (!longest)
		return;
	begin_panel(sheet, slot, 0, "tail: share of events at least this long");
	fputs("set format x '%g' numeric\n", sheet->out);
	log_axis(sheet->out, "x", log10(shortest) - 0.15, log10(longest) + 0.15,
		 6, round_time);
	log_axis(sheet->out, "y", log10(rarest) - 0.3, 0.2, 10, tail_share);
	for (int side = 0; side < NR_SIDES; side++) {
		if (!nr[side])
			continue;
		fprintf(sheet->out,
			"%s$line%d w lp pt 7 ps 0.3 lw 1.5 lc rgb '%s' notitle",
			separator, side, side_colours[side]);
		separator = ", ";
	}
	end_panel(sheet);
}

static double layer_mean(const struct stack *stack, size_t layer, size_t column)
{
	return fmax(0, stack->layers.victim ?
			       layers_mean(&stack->layers, layer, column) :
			       trend_mean(stack->part[layer], column));
}

static double stack_highest(const struct stack *stack)
{
	double most = 0;

	for (size_t i = 0; stack->nr && i < stack->tl->nr_columns; i++) {
		double top = 0;

		for (size_t layer = 0; layer < stack->nr; layer++)
			top += layer_mean(stack, layer, i);
		most = fmax(most,
			    stack->peak ? trend_peak(stack->peak, i) : top);
	}
	return most;
}

static void put_stack_data(FILE *out, const struct stack *stack, double start)
{
	fputs("$stack << END\n", out);
	for (size_t i = 0; i < 2 * stack->tl->nr_columns; i++) {
		double top = 0;

		fprintf(out, "%.6f",
			start + column_start(stack->tl, i / 2) +
				(i % 2 ? column_seconds(stack->tl, i / 2) : 0));
		for (size_t layer = 0; layer < stack->nr; layer++) {
			top += layer_mean(stack, layer, i / 2);
			fprintf(out, " %.5g", top);
		}
		fputc('\n', out);
	}
	fputs("END\n", out);
	if (stack->peak)
		put_steps(out, 0, stack->peak, start);
}

static void plot_layer(FILE *out, const struct stack *stack, size_t layer)
{
	const struct culprit_layers *layers = &stack->layers;
	const char *name = layers->victim ? layers_name(layers, layer) :
					    stack->part[layer]->name;
	size_t len = strlen(name);
	char title[64];

	/* The end of a path says the most. */
	snprintf(title, sizeof(title), "%s%s", len > 24 ? "..." : "",
		 len > 24 ? name + len - 21 : name);
	fprintf(out, "$stack u 1:%zu w filledcurves y=0 %slc rgb '%s' t ",
		layer + 2,
		layers->victim && layer > layers->nr_named ? "fs pattern 4 " :
							     "",
		stack->colour[layer]);
	sheet_quote(out, title);
}

static bool put_stacks(struct sheet *sheet, const struct stack *stacks,
		       const char *text)
{
	struct slot slot = { 0, 1,
			     !!stacks[SIDE_BASE].nr + !!stacks[SIDE_CURR].nr };
	double most = fmax(stack_highest(&stacks[SIDE_BASE]),
			   stack_highest(&stacks[SIDE_CURR]));
	char title[128];

	for (int side = 0; side < NR_SIDES; side++) {
		const struct stack *stack = &stacks[side];

		if (!stack->nr)
			continue;
		begin_panel(sheet, slot, KEY_WIDTH,
			    panel_title(title, sizeof(title), sheet, side,
					text));
		put_stack_data(sheet->out, stack,
			       time_axis(sheet, stack->tl, slot));
		linear_axis(sheet->out, most, round_time);
		for (size_t layer = stack->nr; layer--;) {
			fputs(layer + 1 == stack->nr ? "plot " : ", ",
			      sheet->out);
			plot_layer(sheet->out, stack, layer);
		}
		if (stack->peak)
			fputs(", $line0 u 1:3 w l lc rgb '#5b6472' t 'highest sample'",
			      sheet->out);
		end_panel(sheet);
		slot.at++;
	}
	return slot.of;
}

bool panels_total(struct sheet *sheet)
{
	struct stack stacks[NR_SIDES] = { 0 };

	for (int side = 0; side < NR_SIDES; side++) {
		const struct series *total = subject_series(
			sheet->subject, side, sheet->subject->total);
		struct stack *stack = &stacks[side];

		if (!trend_exists(total))
			continue;
		stack->tl = total->timeline;
		stack->peak = trend_has_peaks(total) ? total : NULL;
		for (size_t i = 0; i < stack->tl->nr_series; i++) {
			const struct series *s = stack->tl->series[i];

			if (part_colour(s) < 0)
				continue;
			stack->colour[stack->nr] =
				layer_colours[part_colour(s)];
			stack->part[stack->nr++] = s;
		}
	}
	return put_stacks(
		sheet, stacks,
		phrase("%s time per second", sheet->subject->total).s);
}

/* A culprit keeps the colour that it has in @other. */
static void colour_culprits(struct stack *stack, const struct stack *other,
			    size_t *used)
{
	size_t nr = stack->layers.nr_named;

	for (size_t i = 0; i < nr; i++) {
		for (size_t j = 0; j < other->layers.nr_named; j++)
			if (!strcmp(stack->layers.named[i]->name,
				    other->layers.named[j]->name))
				stack->colour[i] = other->colour[j];
		if (!stack->colour[i])
			stack->colour[i] =
				culprit_colours[(*used)++ %
						ARRAY_SIZE(culprit_colours)];
	}
	memcpy(&stack->colour[nr], rest_colours, sizeof(rest_colours));
}

bool panels_culprits(struct sheet *sheet, const char *name)
{
	struct stack stacks[NR_SIDES] = { 0 };
	size_t colours = 0;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct series *s =
			subject_series(sheet->subject, side, name);

		if (!layers_find(&stacks[side].layers, s) || !s->total)
			continue;
		stacks[side].tl = s->timeline;
		stacks[side].nr = layers_layers(&stacks[side].layers);
		colour_culprits(&stacks[side], &stacks[!side], &colours);
	}
	return put_stacks(sheet, stacks, "who took it, per second ");
}

static double cell_rate(const struct series *s, size_t row, size_t column)
{
	double seconds = column_seconds(s->timeline, column);

	return seconds > 0 ? (double)s->rows[row].cells[column] / seconds : 0;
}

static void widen_scale(struct heat_scale *scale, const struct series *s)
{
	for (size_t r = 0; r < s->nr_rows; r++) {
		scale->bottom =
			fmin(scale->bottom, log10(row_bottom_ns(&s->rows[r])));
		scale->top = fmax(scale->top, log10(row_top_ns(&s->rows[r])));
		for (size_t i = 0; i < s->timeline->nr_columns; i++) {
			if (!cell_rate(s, r, i))
				continue;
			scale->least = fmin(scale->least, cell_rate(s, r, i));
			scale->most = fmax(scale->most, cell_rate(s, r, i));
		}
	}
}

static void put_cell(FILE *out, const struct heat_row *row, double from,
		     double seconds, double shade)
{
	fprintf(out, "%.6f %.6f %.4f %.4f %.3f\n", from, from + seconds,
		log10(row_bottom_ns(row)), log10(row_top_ns(row)), shade);
}

/* The last cell is out of sight, so that there always is one. */
static void plot_cells(struct sheet *sheet, const struct heat_scale *scale,
		       double start)
{
	fprintf(sheet->out, "%.6f %.6f %g %g 0\nEND\n", start, start,
		scale->bottom, scale->bottom);
	log_axis(sheet->out, "y", scale->bottom - 0.05, scale->top + 0.05, 10,
		 round_time);
	fputs("plot $cells u 1:3:1:2:3:4:5 w boxxyerror lc palette fs solid 1 border notitle",
	      sheet->out);
	end_panel(sheet);
}

static void put_heat(struct sheet *sheet, struct slot slot,
		     const struct series *s, const struct heat_scale *scale)
{
	const struct timeline *tl = s->timeline;
	double start = time_axis(sheet, tl, slot);

	fputs("set palette defined (0 '#f3c34f', 1 '#f2923f', 2 '#e2553d', 3 '#a51d5c', 4 '#3a0f62')\n",
	      sheet->out);
	log_axis(sheet->out, "cb", log10(scale->least),
		 log10(scale->most) + 0.01, 6, text_count);
	fputs("$cells << END\n", sheet->out);
	for (size_t r = 0; r < s->nr_rows; r++)
		for (size_t i = 0; i < tl->nr_columns; i++)
			if (cell_rate(s, r, i))
				put_cell(sheet->out, &s->rows[r],
					 start + column_start(tl, i),
					 column_seconds(tl, i),
					 log10(cell_rate(s, r, i)));
	plot_cells(sheet, scale, start);
}

static void put_difference(struct sheet *sheet, struct slot slot,
			   const struct difference *diff,
			   const struct heat_scale *scale)
{
	struct short_text most = text_count(scale->most);

	begin_panel(sheet, slot, COLORBOX_WIDTH,
		    diff->approximate ?
			    "difference: approximate, as the buckets differ" :
			    "difference: current less base");
	time_axis(sheet, NULL, slot);
	fprintf(sheet->out,
		"set palette defined (0 '#143f8c', 1 '#5b9bdb', 2 '#ffffff', 3 '#ec7f58', 4 '#9c1420')\n"
		"set cbrange [-1:1]; set cbtics ('-%s' -1, '0' 0, '+%s' 1)\n$cells << END\n",
		most.s, most.s);
	for (size_t i = 0; i < diff->nr_rows * diff->nr_columns; i++)
		if (diff->cells[i])
			put_cell(sheet->out, &diff->rows[i / diff->nr_columns],
				 (double)(i % diff->nr_columns) *
					 diff->column_s,
				 diff->column_s,
				 copysign(sqrt(fabs(diff->cells[i]) /
					       scale->most),
					  diff->cells[i]));
	plot_cells(sheet, scale, 0);
}

bool panels_heat(struct sheet *sheet, const char *name)
{
	struct heat_scale scale = { INFINITY, -INFINITY, INFINITY, 0 };
	const struct series *s[NR_SIDES];
	struct slot slot = { 0, 1, 0 };
	struct difference diff;
	char title[128];

	for (int side = 0; side < NR_SIDES; side++) {
		s[side] = subject_series(sheet->subject, side, name);
		slot.of += s[side] && s[side]->has_events;
		if (s[side])
			widen_scale(&scale, s[side]);
	}
	if (!scale.most)
		return false;
	sheet->err = difference_of(&diff, s[SIDE_BASE], s[SIDE_CURR]) ?:
			     sheet->err;
	slot.of += diff.nr_rows > 0;
	for (int side = 0; side < NR_SIDES; side++) {
		if (!s[side] || !s[side]->has_events)
			continue;
		begin_panel(sheet, slot, COLORBOX_WIDTH,
			    panel_title(title, sizeof(title), sheet, side,
					"events per second, by length"));
		put_heat(sheet, slot, s[side], &scale);
		slot.at++;
	}
	if (diff.nr_rows)
		put_difference(sheet, slot, &diff, &scale);
	free(diff.cells);
	return true;
}
