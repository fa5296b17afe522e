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

void msg_set_silent(bool on)
{
	silent = on;
}

void msg_set_program(const char *name)
{
	program = name;
}

void reason_fill(struct reason *why, const char *fmt, ...)
{
	struct reason fresh; /* an argument may point into @why */
	va_list args;

	if (!why)
		return;
	va_start(args, fmt);
	vsnprintf(fresh.text, sizeof(fresh.text), fmt, args);
	va_end(args);
	*why = fresh;
}

static void print(const char *level, const char *fmt, va_list args)
{
	char text[MSG_MAX], safe[MSG_MAX], *rest = text;

	if (silent)
		return;
	msg_progress_end();
	vsnprintf(text, sizeof(text), fmt, args);
	text_safe(safe, sizeof(safe), strsep(&rest, "\n"));
	fprintf(stderr, "%s: %s%s\n", program, level, safe);
	while (rest) {
		text_safe(safe, sizeof(safe), strsep(&rest, "\n"));
		fprintf(stderr, "%s\n", safe);
	}
}

void msg_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print("", fmt, args);
	va_end(args);
}

void msg_warn(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print("warning: ", fmt, args);
	va_end(args);
}

void msg_info(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print("", fmt, args);
	va_end(args);
}

void msg_progress(const char *fmt, ...)
{
	char text[256], safe[256];
	struct winsize win;
	va_list args;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &win))
		return;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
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
