// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/msg.h"
#include "util/text.h"

#define MSG_MAX 8192

static const char *program = "ifstool";
static bool progress_shown, silent;

bool msg_set_silent(bool on)
{
	bool was = silent;

	silent = on;
	return was;
}

void msg_set_program(const char *name)
{
	program = name;
}

void reason_fill(struct reason *why, const char *fmt, ...)
{
	struct reason fresh; /* an argument may point into @why */

	if (!why)
		return;
	format_args(fresh.text, sizeof(fresh.text), fmt);
	*why = fresh;
}

void msg_print(const char *level, const char *fmt, ...)
{
	char text[MSG_MAX], *rest = text;

	if (silent)
		return;
	msg_progress_end();
	format_args(text, sizeof(text), fmt);
	text_line(stderr, "%s: %s%s", program, level, strsep(&rest, "\n"));
	while (rest)
		text_line(stderr, "%s", strsep(&rest, "\n"));
}

void msg_progress(const char *fmt, ...)
{
	char text[256], safe[256];
	struct winsize win;

	if (silent || ioctl(STDERR_FILENO, TIOCGWINSZ, &win))
		return;
	format_args(text, sizeof(text), fmt);
	/* A line that wraps could not be replaced. */
	text_safe(safe, min_u64(win.ws_col ?: 80, sizeof(safe)), text);
	fprintf(stderr, "\r%s\033[K", safe);
	progress_shown = true;
}

void msg_progress_end(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}
