// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>

#include "util/file.h"
#include "util/text.h"

#define MSG_MAX 8192

static const char *program = "ifstool";
static bool progress_shown, silent;

static bool (*listener)(void *ctx, const char *warning);
static void *listener_ctx;

void msg_listen(bool (*hear)(void *ctx, const char *warning), void *ctx)
{
	listener = hear;
	listener_ctx = ctx;
}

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

void reason_fill(struct reason *why, int err, const char *fmt, ...)
{
	struct reason fresh; /* an argument may point into @why */

	if (!why)
		return;
	errno = err ? -err : errno;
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

void msg_warn(const char *fmt, ...)
{
	char text[MSG_MAX];

	format_args(text, sizeof(text), fmt);
	if (!silent && (!listener || listener(listener_ctx, text)))
		msg_print("warning: ", "%s", text);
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

/* Debian and Ubuntu add levels above Linux's 2. The running kernel's counts. */
static bool is_closed(void)
{
	uint64_t level;

	return !file_read_u64("/proc/sys/kernel/perf_event_paranoid", &level) &&
	       level > 2;
}

const char *perf_strerror(int err)
{
	switch (-err) {
	case EACCES:
	case EPERM:
		if (is_closed())
			return "perf events need root or CAP_SYS_ADMIN while kernel.perf_event_paranoid is above 2; set it to 2, and CAP_PERFMON is enough";
		return "perf events need root, CAP_PERFMON or a lower kernel.perf_event_paranoid";
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return "this machine has no such hardware counter (a virtual machine needs a virtual PMU)";
	case EMFILE:
		return "too many open files for the perf events; raise ulimit -Hn";
	default:
		return strerror(-err);
	}
}
