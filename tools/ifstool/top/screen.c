// SPDX-License-Identifier: GPL-2.0-only
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "top/screen.h"
#include "util/text.h"

#define MAX_CHARS 4096
#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&0x1f)

static SCREEN *terminal;

int screen_open(void)
{
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal)
		return -ENOTTY;
	if (!tigetstr("cup")) {
		screen_close();
		return -ENOTTY;
	}
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return 0;
}

void screen_close(void)
{
	if (!terminal)
		return;
	endwin();
	delscreen(terminal);
	terminal = NULL;
}

void screen_resize(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row &&
	    size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

int screen_lines(void)
{
	return LINES;
}

int screen_columns(void)
{
	return COLS;
}

void screen_begin(void)
{
	erase();
}

void screen_end(void)
{
	refresh();
}

/* Returns the width. What the locale cannot show becomes a question mark. */
static int widen(wchar_t *wide, const char *text)
{
	char safe[MAX_CHARS];
	int width = 0;

	for (text = text_safe(safe, sizeof(safe), text); *text; wide++) {
		int len = mbtowc(wide, text, MB_CUR_MAX);

		if (len < 1 || wcwidth(*wide) < 0)
			*wide = L'?';
		text += len < 1 ? 1 : len;
		width += wcwidth(*wide);
	}
	*wide = L'\0';
	return width;
}

int screen_width(const char *text)
{
	wchar_t wide[MAX_CHARS];

	return widen(wide, text);
}

/* Cuts @wide, which is *@used columns wide, to @width, and marks the cut. */
static wchar_t *shorten(wchar_t *wide, int *used, int width, bool keep_tail)
{
	wchar_t *end = wide + wcslen(wide);

	while (*used > width - 1)
		*used -= wcwidth(keep_tail ? *wide++ : *--end);
	*used += 1;
	if (keep_tail)
		*--wide = L'~';
	else
		wcscpy(end, L"~");
	return wide;
}

void screen_put(int line, int column, int width, unsigned int style,
		const char *text)
{
	chtype look = (style & SCREEN_BOLD ? A_BOLD : 0) |
		      (style & SCREEN_REVERSE ? A_REVERSE : 0);
	wchar_t buf[MAX_CHARS], *wide = buf;
	int used = widen(wide, text);

	if (width > COLS - column)
		width = COLS - column;
	if (width < 1 || line < 0 || line >= LINES)
		return;
	if (used > width)
		wide = shorten(wide, &used, width, style & SCREEN_KEEP_TAIL);
	attrset(look);
	mvhline(line, column, ' ' | look, width);
	mvaddwstr(line,
		  column + (style & SCREEN_ALIGN_RIGHT ? width - used : 0),
		  wide);
}

int screen_read_key(void)
{
	static const int keys[][2] = {
		{ ERR, SCREEN_NO_KEY },
		{ KEY_UP, SCREEN_UP },
		{ KEY_DOWN, SCREEN_DOWN },
		{ KEY_LEFT, SCREEN_LEFT },
		{ KEY_RIGHT, SCREEN_RIGHT },
		{ KEY_PPAGE, SCREEN_PAGE_UP },
		{ KEY_NPAGE, SCREEN_PAGE_DOWN },
		{ KEY_HOME, SCREEN_HOME },
		{ KEY_END, SCREEN_END },
		{ KEY_ENTER, SCREEN_ENTER },
		{ '\n', SCREEN_ENTER },
		{ KEY_BACKSPACE, SCREEN_ERASE },
		{ '\b', SCREEN_ERASE },
		{ 0x7f, SCREEN_ERASE },
	};
	int key = getch();

	if (key == CONTROL('L'))
		clearok(curscr, TRUE);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (key == keys[i][0])
			return keys[i][1];
	return key > UINT8_MAX ? SCREEN_OTHER_KEY : key;
}
