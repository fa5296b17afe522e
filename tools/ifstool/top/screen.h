/* SPDX-License-Identifier: GPL-2.0-only */
/* A full-screen terminal, through ncursesw. All text is made safe here. */
#ifndef TOP_SCREEN_H
#define TOP_SCREEN_H

#include "util/base.h"

/* Other keys are their byte. */
enum screen_key {
	SCREEN_NO_KEY = -1,
	SCREEN_ESCAPE = 27,
	SCREEN_UP = 256,
	SCREEN_DOWN,
	SCREEN_LEFT,
	SCREEN_RIGHT,
	SCREEN_PAGE_UP,
	SCREEN_PAGE_DOWN,
	SCREEN_HOME,
	SCREEN_END,
	SCREEN_ENTER,
	SCREEN_ERASE,
	SCREEN_OTHER_KEY,
};

enum screen_style {
	SCREEN_PLAIN = 0,
	SCREEN_BOLD = 1,
	SCREEN_REVERSE = 2,
	SCREEN_ALIGN_RIGHT = 4,
	SCREEN_KEEP_TAIL = 8, /* cut a long text at its start */
};

/* Returns -ENOTTY if $TERM is unknown or cannot move its cursor. */
int screen_open(void);
void screen_close(void);

/* Call it after SIGWINCH. */
void screen_resize(void);
int screen_lines(void);
int screen_columns(void);

void screen_begin(void);
/* Fills exactly @width columns, or those left on the line. */
void screen_put(int line, int column, int width, unsigned int style,
		const char *text);
void screen_end(void);

/* The columns that screen_put() needs to show all of @text. */
int screen_width(const char *text);

/* Never waits. */
int screen_read_key(void);

#endif
