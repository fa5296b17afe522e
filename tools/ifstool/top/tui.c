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
	int width[BOARD_RATES + BOARD_TEXTS]; /* 0: left out */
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
static int lay_out_rates(struct layout *layout, enum board_key sort)
{
	int room = screen_columns();

	for (int key = 0; key < BOARD_RATES; key++) {
		layout->width[key] = (int)clamp((long)strlen(board_title(key)),
						RATE_WIDTH, FAR);
		room -= layout->width[key] + 1;
	}
	for (int key = BOARD_RATES - 1; key > BOARD_TAKEN && room < NAME_ROOM;
	     key--) {
		if (key == (int)sort)
			continue;
		room += layout->width[key] + 1;
		layout->width[key] = 0;
	}
	return room;
}

/* The widest name gives up columns first. */
static void lay_out_texts(struct layout *layout, const struct browser *b,
			  size_t end, int room)
{
	int *width = layout->width + BOARD_RATES;

	for (int which = 0; which < BOARD_TEXTS; which++) {
		for (size_t i = b->first_row; i < end; i++)
			width[which] = (int)max_u64(
				width[which],
				screen_width(board_text(b->board,
							b->board->shown[i],
							which)
						     .s));
		if (width[which] || which != BOARD_TEXT_CONTAINER)
			width[which] = (int)max_u64(
				width[which],
				strlen(board_title(BOARD_RATES + which)));
		room -= width[which] + !!width[which];
	}
	for (; room < -1; room++) {
		int *widest = width;

		for (int which = 1; which < BOARD_TEXTS; which++)
			widest = width[which] > *widest ? &width[which] :
							  widest;
		*widest -= *widest > 1;
	}
}

/* @row NULL draws the titles. */
static void draw_row(const struct browser *b, const struct layout *layout,
		     int line, const struct board_row *row, unsigned int style)
{
	int x = 0;

	screen_put(line, 0, screen_columns(), style, "");
	for (int column = 0; column < BOARD_RATES + BOARD_TEXTS; column++) {
		int width = layout->width[column];
		unsigned int look = style;

		if (column < BOARD_RATES)
			look |= SCREEN_ALIGN_RIGHT;
		if (!row && column == (int)b->board->view.sort)
			look |= SCREEN_REVERSE;
		if (!row)
			screen_put(line, x, width, look, board_title(column));
		else if (column < BOARD_RATES)
			screen_put(line, x, width, look,
				   board_rate(row, column).s);
		else
			screen_put(line, x, width, look | SCREEN_KEEP_TAIL,
				   board_text(b->board, row,
					      column - BOARD_RATES)
					   .s);
		x += width + !!width;
	}
}

static void place_cursor(struct browser *b)
{
	const struct board *board = b->board;

	for (size_t i = 0; *b->followed && i < board->nr_shown; i++)
		if (!strcmp(board->shown[i]->node.id.name, b->followed))
			b->cursor = (long)i;
	b->cursor = clamp(b->cursor, 0, (long)board->nr_shown - 1);
	b->first_row =
		clamp(b->first_row, b->cursor - page_rows() + 1, b->cursor);
	b->first_row =
		clamp(b->first_row, 0, (long)board->nr_shown - page_rows());
}

static void draw_status(const char *text)
{
	screen_put(screen_lines() - 1, 0, screen_columns(), SCREEN_BOLD, text);
}

static void draw_list_status(const struct browser *b)
{
	const struct board_view *view = &b->board->view;
	char text[256];

	if (b->mode == BROWSE_FILTER)
		snprintf(text, sizeof(text), "Filter: %s_", view->filter);
	else
		snprintf(
			text, sizeof(text),
			"By %s%s%s%s | Enter open  s sort  / filter  ? help  q quit",
			board_key_name(view->sort),
			view->leaves ? ", leaves" : "",
			*view->filter ? ", matching " : "", view->filter);
	draw_status(text);
}

static void draw_list(struct browser *b)
{
	const struct board *board = b->board;
	struct layout layout = {};
	size_t end;

	place_cursor(b);
	end = min_u64(board->nr_shown, b->first_row + page_rows());
	lay_out_texts(&layout, b, end,
		      lay_out_rates(&layout, board->view.sort));
	screen_put(0, 0, screen_columns(), SCREEN_PLAIN,
		   board_heading(board, b->meta).s);
	draw_row(b, &layout, 1, NULL, SCREEN_BOLD);
	for (long i = b->first_row; i < (long)end; i++)
		draw_row(b, &layout, (int)(HEADER_LINES + i - b->first_row),
			 board->shown[i],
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

static void draw_page(struct browser *b, const char *text)
{
	b->first_line = clamp(b->first_line, 0,
			      draw_lines(text, FAR) - screen_lines() + 1);
	draw_lines(text, b->first_line);
	draw_status("Up Down PgUp PgDn scroll  q back");
}

static int draw_opened(struct browser *b)
{
	char *text = NULL;
	size_t len;
	FILE *out;
	int err;

	if (!b->board->opened) {
		draw_page(b, "This cgroup was removed.");
		return 0;
	}
	out = open_memstream(&text, &len);
	if (!out)
		return -ENOMEM;
	err = board_print_opened(b->board, b->meta, out);
	if (fclose(out) || err)
		err = -ENOMEM;
	else
		draw_page(b, len ? text : "Measuring the first interval");
	free(text);
	return err;
}

int browser_draw(struct browser *b)
{
	int err = 0;

	screen_begin();
	if (b->mode == BROWSE_OPENED)
		err = draw_opened(b);
	else if (b->mode == BROWSE_HELP)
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
static void move_cursor(struct browser *b, long by)
{
	b->cursor = clamp(b->cursor + by, 0, (long)b->board->nr_shown - 1);
	snprintf(b->followed, sizeof(b->followed), "%s",
		 b->cursor ? b->board->shown[b->cursor]->node.id.name : "");
}

static bool change_view(struct board_view *view, int key)
{
	if (key == SCREEN_RIGHT || key == '>' || key == 's')
		view->sort = (view->sort + 1) % BOARD_KEYS;
	else if (key == SCREEN_LEFT || key == '<')
		view->sort = (view->sort + BOARD_KEYS - 1) % BOARD_KEYS;
	else if (key == 't')
		view->sort = view->sort == BOARD_TAKEN ? BOARD_LOST :
							 BOARD_TAKEN;
	else if (key == 'l')
		view->leaves = !view->leaves;
	else if (key == SCREEN_ESCAPE)
		*view->filter = '\0';
	else
		return false;
	return true;
}

static int rearrange(struct browser *b)
{
	move_cursor(b, -FAR);
	return board_arrange(b->board);
}

static int key_in_list(struct browser *b, int key)
{
	struct board *board = b->board;

	if (change_view(&board->view, key))
		return rearrange(b);
	b->first_line = 0;
	if (key == SCREEN_ENTER && board->nr_shown) {
		b->mode = BROWSE_OPENED;
		return board_open(board, board->shown[b->cursor]);
	}
	if (key == '/')
		b->mode = BROWSE_FILTER;
	else if (key == '?' || key == 'h')
		b->mode = BROWSE_HELP;
	else
		move_cursor(b, motion(key));
	return key == 'q';
}

static int key_in_filter(struct browser *b, int key)
{
	char *filter = b->board->view.filter;
	size_t len = strlen(filter);

	if (key == SCREEN_ENTER || key == SCREEN_ESCAPE)
		b->mode = BROWSE_LIST;
	if (key == SCREEN_ESCAPE)
		len = 0;
	/* A character goes with all of its UTF-8 continuation bytes. */
	while (key == SCREEN_ERASE && len && (filter[--len] & 0xc0) == 0x80)
		;
	if (key >= ' ' && key <= UINT8_MAX &&
	    len < sizeof(b->board->view.filter) - 1)
		filter[len++] = (char)key;
	filter[len] = '\0';
	return rearrange(b);
}

static int key_in_page(struct browser *b, int key)
{
	b->first_line += motion(key);
	if (key != 'q' && key != SCREEN_ESCAPE && key != SCREEN_LEFT)
		return 0;
	b->mode = BROWSE_LIST;
	return board_open(b->board, NULL);
}

int browser_read_keys(struct browser *b)
{
	int result = 0;

	while (!result) {
		int key = screen_read_key();

		if (key == SCREEN_NO_KEY)
			break;
		place_cursor(b);
		if (b->mode == BROWSE_LIST)
			result = key_in_list(b, key);
		else if (b->mode == BROWSE_FILTER)
			result = key_in_filter(b, key);
		else
			result = key_in_page(b, key);
	}
	return result;
}
