// SPDX-License-Identifier: GPL-2.0-only

#include "top/screen.h"
#include "top/top.h"

#define HEADER_LINES 2
#define RATE_WIDTH 6
#define NAME_ROOM 44 /* rates give way until the names have this much */
#define FAR 1000000L

static const char help_head[] =
	"Every figure is in ms of task time per second, descendants included.\n"
	"A dash means that it was not measured, and > marks a lower bound.\n\n"
	"LOST      the sum of ";
static const char help_keys[] =
	"CPU       CPU time used; 1000 is one CPU\n\n"
	"Up Down j k PgUp PgDn Home End   move\n"
	"Enter                            open: verdict, culprits, histograms\n"
	"Left Right < > s                 sort by another column\n"
	"t                                sort by LOST or TAKEN in turn\n"
	"/                                filter by cgroup, container or pod\n"
	"l                                show only own time, not descendants'\n"
	"Esc                              go back, or clear the filter\n"
	"q                                go back, or quit\n";
static const char help_travel[] =
	"[ ]                              one sample back or on\n"
	"{ }                              a minute back or on\n"
	"g                                go to a time: 03:12, -2h, 2026-12-25T03:12\n"
	"p                                pause or play\n";

struct layout {
	int width[TOP_MAX_RATES + TOP_TEXTS]; /* 0: left out */
};

static const char *title_of(int column)
{
	static const char *const texts[TOP_TEXTS] = { "NAME", "QOS",
						      "CULPRIT" };

	return column < nr_top_rates ? top_rates[column].title.s :
				       texts[column - nr_top_rates];
}

static struct phrase help(const struct tui *b)
{
	struct phrase text = {}, parts = {};

	for_each_category(cat)
		if (category_is(cat, CATEGORY_LOST))
			phrase_join(&parts, ", ", category_name(cat));
	text = phrase("%s%s\nTAKEN     what other cgroups lost to it\n",
		      help_head, parts.s);
	for (int key = TOP_TAKEN + 1; key < nr_top_rates; key++) {
		const char *title = title_of(key);

		for_each_category(cat) {
			if (!(top_rates[key].categories & 1U << cat))
				continue;
			phrase_add(&text, "%-9s %s: %s\n", title,
				   category_name(cat), categories[cat].help);
			title = "";
		}
	}
	phrase_add(&text, "%s%s", help_keys, b->in_history ? help_travel : "");
	return text;
}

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
static int lay_out_rates(struct layout *layout, int sort)
{
	int room = screen_columns();

	for (int key = 0; key < nr_top_rates; key++) {
		layout->width[key] = (int)clamp((long)strlen(title_of(key)),
						RATE_WIDTH, FAR);
		room -= layout->width[key] + 1;
	}
	for (int key = nr_top_rates - 1; key > TOP_TAKEN && room < NAME_ROOM;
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
	int *width = layout->width + nr_top_rates;
	struct top_cells cells;

	for (size_t i = b->first_row; i < end; i++) {
		top_cells_fill(&cells, b->rows, b->rows->shown[i]);
		for (int which = 0; which < TOP_TEXTS; which++)
			width[which] =
				(int)max_u64(width[which],
					     screen_width(cells.text[which].s));
	}
	for (int which = 0; which < TOP_TEXTS; which++) {
		/* Without any pod, that column is left out. */
		if (width[which] || which != 1)
			width[which] = (int)max_u64(
				width[which],
				strlen(title_of(nr_top_rates + which)));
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
	struct top_cells cells;
	int x = 0;

	if (row)
		top_cells_fill(&cells, b->rows, row);
	screen_put(line, 0, screen_columns(), style, "");
	for (int column = 0; column < nr_top_rates + TOP_TEXTS; column++) {
		int width = layout->width[column];
		unsigned int look = style;

		if (column < nr_top_rates)
			look |= SCREEN_ALIGN_RIGHT;
		if (!row && column == (int)b->rows->view.sort)
			look |= SCREEN_REVERSE;
		if (row && column >= nr_top_rates)
			look |= SCREEN_KEEP_TAIL;
		screen_put(
			line, x, width, look,
			row ? column_text(
				      &cells.column[TOP_FIRST_SHOWN + column])
					.s :
			      title_of(column));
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
	else if (b->mode == TUI_TIME)
		snprintf(text, sizeof(text), "Go to (UTC): %s_", b->time);
	else if (b->in_history)
		snprintf(
			text, sizeof(text),
			"%s, by %s%s%s%s | [ ] step  { } minute  g go to  p %s  ? help",
			b->paused ? "Paused" : "Playing",
			top_rates[view->sort].name,
			view->leaves ? ", leaves" : "",
			*view->filter ? ", matching " : "", view->filter,
			b->paused ? "play" : "pause");
	else
		snprintf(
			text, sizeof(text),
			"By %s%s%s%s | Enter open  s sort  / filter  ? help  q quit",
			top_rates[view->sort].name,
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
		int len = (int)text_wrap(text, screen_columns());

		if (line - first < screen_lines() - 1)
			screen_put((int)(line - first), 0, screen_columns(),
				   SCREEN_PLAIN, phrase("%.*s", len, text).s);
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
		draw_page(b, help(b).s);
	else
		draw_list(b);
	if (*b->notice.s)
		draw_status(b->notice.s);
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
		view->sort = (view->sort + 1) % (nr_top_rates + 1);
	else if (key == SCREEN_LEFT || key == '<')
		view->sort = (view->sort + nr_top_rates) % (nr_top_rates + 1);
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

static void edit_line(struct tui *b, char *line, size_t size, int key)
{
	size_t len = strlen(line);

	if (key == SCREEN_ENTER || key == SCREEN_ESCAPE)
		b->mode = TUI_LIST;
	if (key == SCREEN_ESCAPE)
		len = 0;
	/* A character goes with all of its UTF-8 continuation bytes. */
	while (key == SCREEN_ERASE && len && (line[--len] & 0xc0) == 0x80)
		;
	if (key >= ' ' && key <= UINT8_MAX && len < size - 1)
		line[len++] = (char)key;
	line[len] = '\0';
}

static int key_in_filter(struct tui *b, int key)
{
	edit_line(b, b->rows->view.filter, sizeof(b->rows->view.filter), key);
	return rearrange(b);
}

static int key_in_time(struct tui *b, int key)
{
	edit_line(b, b->time, sizeof(b->time), key);
	b->travel = key == SCREEN_ENTER && *b->time ? TRAVEL_TO_TIME :
						      TRAVEL_NONE;
	return !!b->travel;
}

/* Returns whether it was one of the history's keys. */
static bool key_in_history(struct tui *b, int key)
{
	static const char keys[] = { [TRAVEL_NEXT] = ']',
				     [TRAVEL_BACK] = '[',
				     [TRAVEL_LATER] = '}',
				     [TRAVEL_EARLIER] = '{' };

	for (size_t i = TRAVEL_NEXT; i < ARRAY_SIZE(keys); i++)
		b->travel = key == keys[i] ? i : b->travel;
	if (key == 'g' && b->mode == TUI_LIST) {
		*b->time = '\0';
		b->mode = TUI_TIME;
	}
	b->paused = key == 'p' ? !b->paused :
				 b->paused || b->travel || key == 'g';
	return b->travel || key == 'g' || key == 'p';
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
		*b->notice.s = '\0';
		if (b->mode == TUI_FILTER)
			result = key_in_filter(b, key);
		else if (b->mode == TUI_TIME)
			result = key_in_time(b, key);
		else if (b->in_history && key_in_history(b, key))
			result = !!b->travel;
		else if (b->mode == TUI_LIST)
			result = key_in_list(b, key);
		else
			result = key_in_page(b, key);
	}
	return result;
}
