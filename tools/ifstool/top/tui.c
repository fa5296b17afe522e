// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "top/tui.h"
#include "top/screen.h"

#define HEADER_LINES 2
#define RATE_WIDTH 6
#define NAME_ROOM 44 /* rates give way until the names have this much */
#define FAR 1000000L

static const char help[] =
	"Every figure is in ms of task time per second, descendants included.\n"
	"A dash means that it was not measured, and > marks a lower bound.\n\n"
	"LOST      stolen: rundelay, throttle, hardirq, softirq and spinlock\n"
	"TAKEN     what other cgroups lost waiting for its CPU or its locks\n"
	"RUNDELAY  waiting for a CPU\n"
	"THROTTLE  held back by a CPU quota\n"
	"IRQ       hardirq and softirq\n"
	"LOCKS     spinlock, mutex and rwsem\n"
	"CPU       CPU time used; 1000 is one CPU\n\n"
	"Up Down j k PgUp PgDn Home End   move\n"
	"Enter                            open: verdict, culprits, histograms\n"
	"Left Right < > s                 sort by another column\n"
	"t                                sort by LOST or TAKEN in turn\n"
	"/                                filter by cgroup, container or pod\n"
	"l                                show only own time, not descendants'\n"
	"Esc                              go back, or clear the filter\n"
	"q                                go back, or quit\n";

struct layout {
	int width[TOP_RATES + TOP_TEXTS]; /* 0: left out */
};

static long clamp(long value, long low, long high)
{
	value = value > high ? high : value;
	return value < low ? low : value;
}

static long page_rows(void)
{
	return clamp(screen_lines() - HEADER_LINES - 1, 1, FAR);
}

/* LOST, TAKEN and the sorted column always show. Returns the room left. */
static int lay_out_rates(struct layout *layout, enum top_key sort)
{
	int room = screen_columns();

	for (int key = 0; key < TOP_RATES; key++) {
		layout->width[key] = (int)clamp((long)strlen(rows_title(key)),
						RATE_WIDTH, FAR);
		room -= layout->width[key] + 1;
	}
	for (int key = TOP_RATES - 1; key > TOP_TAKEN && room < NAME_ROOM;
	     key--) {
		if (key == (int)sort)
			continue;
		room += layout->width[key] + 1;
		layout->width[key] = 0;
	}
	return room;
}

/* The widest name gives up columns first. */
static void lay_out_texts(struct layout *layout, const struct tui *b,
			  size_t end, int room)
{
	int *width = layout->width + TOP_RATES;

	for (int which = 0; which < TOP_TEXTS; which++) {
		for (size_t i = b->first_row; i < end; i++)
			width[which] = (int)max_u64(
				width[which],
				screen_width(rows_text(b->rows,
						       b->rows->shown[i], which)
						     .s));
		if (width[which] || which != TOP_TEXT_CONTAINER)
			width[which] = (int)max_u64(
				width[which],
				strlen(rows_title(TOP_RATES + which)));
		room -= width[which] + !!width[which];
	}
	for (; room < -1; room++) {
		int *widest = width;

		for (int which = 1; which < TOP_TEXTS; which++)
			widest = width[which] > *widest ? &width[which] :
							  widest;
		*widest -= *widest > 1;
	}
}

/* @row NULL draws the titles. */
static void draw_row(const struct tui *b, const struct layout *layout, int line,
		     const struct top_row *row, unsigned int style)
{
	int x = 0;

	screen_put(line, 0, screen_columns(), style, "");
	for (int column = 0; column < TOP_RATES + TOP_TEXTS; column++) {
		int width = layout->width[column];
		unsigned int look = style;

		if (column < TOP_RATES)
			look |= SCREEN_ALIGN_RIGHT;
		if (!row && column == (int)b->rows->view.sort)
			look |= SCREEN_REVERSE;
		if (!row)
			screen_put(line, x, width, look, rows_title(column));
		else if (column < TOP_RATES)
			screen_put(line, x, width, look,
				   rows_rate(row, column).s);
		else
			screen_put(
				line, x, width, look | SCREEN_KEEP_TAIL,
				rows_text(b->rows, row, column - TOP_RATES).s);
		x += width + !!width;
	}
}

static void place_cursor(struct tui *b)
{
	const struct rows *rows = b->rows;

	for (size_t i = 0; *b->followed && i < rows->nr_shown; i++)
		if (!strcmp(rows->shown[i]->node.id.name, b->followed))
			b->cursor = (long)i;
	b->cursor = clamp(b->cursor, 0, (long)rows->nr_shown - 1);
	b->first_row =
		clamp(b->first_row, b->cursor - page_rows() + 1, b->cursor);
	b->first_row =
		clamp(b->first_row, 0, (long)rows->nr_shown - page_rows());
}

static void draw_status(const char *text)
{
	screen_put(screen_lines() - 1, 0, screen_columns(), SCREEN_BOLD, text);
}

static void draw_list_status(const struct tui *b)
{
	const struct top_view *view = &b->rows->view;
	char text[256];

	if (b->mode == TUI_FILTER)
		snprintf(text, sizeof(text), "Filter: %s_", view->filter);
	else
		snprintf(
			text, sizeof(text),
			"By %s%s%s%s | Enter open  s sort  / filter  ? help  q quit",
			top_key_name(view->sort),
			view->leaves ? ", leaves" : "",
			*view->filter ? ", matching " : "", view->filter);
	draw_status(text);
}

static void draw_list(struct tui *b)
{
	const struct rows *rows = b->rows;
	struct layout layout = {};
	size_t end;

	place_cursor(b);
	end = min_u64(rows->nr_shown, b->first_row + page_rows());
	lay_out_texts(&layout, b, end, lay_out_rates(&layout, rows->view.sort));
	screen_put(0, 0, screen_columns(), SCREEN_PLAIN,
		   rows_heading(rows, b->meta).s);
	draw_row(b, &layout, 1, NULL, SCREEN_BOLD);
	for (long i = b->first_row; i < (long)end; i++)
		draw_row(b, &layout, (int)(HEADER_LINES + i - b->first_row),
			 rows->shown[i],
			 i == b->cursor ? SCREEN_REVERSE : SCREEN_PLAIN);
	draw_list_status(b);
}

/* Draws the lines from @first on. Returns how many @text has, once wrapped. */
static long draw_lines(const char *text, long first)
{
	long line = 0;

	for (; *text; line++) {
		size_t len = strcspn(text, "\n");
		struct phrase part;

		if (len > (size_t)screen_columns()) {
			const char *space =
				memrchr(text, ' ', screen_columns() + 1);

			len = space && space > text ? (size_t)(space - text) :
						      strcspn(text, "\n ");
		}
		snprintf(part.s, sizeof(part.s), "%.*s", (int)len, text);
		if (line - first < screen_lines() - 1)
			screen_put((int)(line - first), 0, screen_columns(),
				   SCREEN_PLAIN, part.s);
		text += len + !!text[len];
	}
	return line;
}

static void draw_page(struct tui *b, const char *text)
{
	b->first_line = clamp(b->first_line, 0,
			      draw_lines(text, FAR) - screen_lines() + 1);
	draw_lines(text, b->first_line);
	draw_status("Up Down PgUp PgDn scroll  q back");
}

static int draw_opened(struct tui *b)
{
	char *text = NULL;
	size_t len;
	FILE *out;
	int err;

	if (!b->rows->opened) {
		draw_page(b, "This cgroup was removed.");
		return 0;
	}
	out = open_memstream(&text, &len);
	if (!out)
		return -ENOMEM;
	err = rows_print_opened(b->rows, b->meta, out);
	if (fclose(out) || err)
		err = -ENOMEM;
	else
		draw_page(b, len ? text : "Measuring the first interval");
	free(text);
	return err;
}

int tui_draw(struct tui *b)
{
	int err = 0;

	screen_begin();
	if (b->mode == TUI_OPENED)
		err = draw_opened(b);
	else if (b->mode == TUI_HELP)
		draw_page(b, help);
	else
		draw_list(b);
	screen_end();
	return err;
}

static long motion(int key)
{
	switch (key) {
	case SCREEN_UP:
	case 'k':
		return -1;
	case SCREEN_DOWN:
	case 'j':
		return 1;
	case SCREEN_PAGE_UP:
		return -page_rows();
	case SCREEN_PAGE_DOWN:
	case ' ':
		return page_rows();
	case SCREEN_HOME:
		return -FAR;
	case SCREEN_END:
		return FAR;
	default:
		return 0;
	}
}

/* At the top, the cursor stays with whichever cgroup is first. */
static void move_cursor(struct tui *b, long by)
{
	b->cursor = clamp(b->cursor + by, 0, (long)b->rows->nr_shown - 1);
	snprintf(b->followed, sizeof(b->followed), "%s",
		 b->cursor ? b->rows->shown[b->cursor]->node.id.name : "");
}

static bool change_view(struct top_view *view, int key)
{
	if (key == SCREEN_RIGHT || key == '>' || key == 's')
		view->sort = (view->sort + 1) % TOP_KEYS;
	else if (key == SCREEN_LEFT || key == '<')
		view->sort = (view->sort + TOP_KEYS - 1) % TOP_KEYS;
	else if (key == 't')
		view->sort = view->sort == TOP_TAKEN ? TOP_LOST : TOP_TAKEN;
	else if (key == 'l')
		view->leaves = !view->leaves;
	else if (key == SCREEN_ESCAPE)
		*view->filter = '\0';
	else
		return false;
	return true;
}

static int rearrange(struct tui *b)
{
	move_cursor(b, -FAR);
	return rows_arrange(b->rows);
}

static int key_in_list(struct tui *b, int key)
{
	struct rows *rows = b->rows;

	if (change_view(&rows->view, key))
		return rearrange(b);
	b->first_line = 0;
	if (key == SCREEN_ENTER && rows->nr_shown) {
		b->mode = TUI_OPENED;
		return rows_open(rows, rows->shown[b->cursor]);
	}
	if (key == '/')
		b->mode = TUI_FILTER;
	else if (key == '?' || key == 'h')
		b->mode = TUI_HELP;
	else
		move_cursor(b, motion(key));
	return key == 'q';
}

static int key_in_filter(struct tui *b, int key)
{
	char *filter = b->rows->view.filter;
	size_t len = strlen(filter);

	if (key == SCREEN_ENTER || key == SCREEN_ESCAPE)
		b->mode = TUI_LIST;
	if (key == SCREEN_ESCAPE)
		len = 0;
	/* A character goes with all of its UTF-8 continuation bytes. */
	while (key == SCREEN_ERASE && len && (filter[--len] & 0xc0) == 0x80)
		;
	if (key >= ' ' && key <= UINT8_MAX &&
	    len < sizeof(b->rows->view.filter) - 1)
		filter[len++] = (char)key;
	filter[len] = '\0';
	return rearrange(b);
}

static int key_in_page(struct tui *b, int key)
{
	b->first_line += motion(key);
	if (key != 'q' && key != SCREEN_ESCAPE && key != SCREEN_LEFT)
		return 0;
	b->mode = TUI_LIST;
	return rows_open(b->rows, NULL);
}

int tui_read_keys(struct tui *b)
{
	int result = 0;

	while (!result) {
		int key = screen_read_key();

		if (key == SCREEN_NO_KEY)
			break;
		place_cursor(b);
		if (b->mode == TUI_LIST)
			result = key_in_list(b, key);
		else if (b->mode == TUI_FILTER)
			result = key_in_filter(b, key);
		else
			result = key_in_page(b, key);
	}
	return result;
}
