/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages on stderr, and reasons that lower layers hand up. */
#ifndef UTIL_MSG_H
#define UTIL_MSG_H

#include "util/base.h"

/* Why a call failed: the object, the cause and the remedy. */
struct reason {
	char text[2048];
};

__printf(2, 3) void reason_fill(struct reason *why, const char *fmt, ...);

/*
 * Fills @why, which may be NULL, and yields @err. It is a macro so that the
 * compiler and the analyser see which value comes back.
 */
#define reason_set(why, err, ...)              \
	({                                     \
		int reason_err = (err);        \
		reason_fill(why, __VA_ARGS__); \
		reason_err;                    \
	})

#define no_memory(why) reason_set(why, -ENOMEM, "out of memory")

/*
 * Each prints "ifstool: TEXT\n". Control bytes other than newline, and invalid
 * UTF-8, are escaped, so users' names can be passed as they are.
 */
__printf(2, 3) void msg_print(const char *level, const char *fmt, ...);
#define msg_error(...) msg_print("", __VA_ARGS__)
#define msg_warn(...) msg_print("warning: ", __VA_ARGS__)
#define msg_info(...) msg_print("", __VA_ARGS__)

/* A line that the next message replaces. Shown only on a terminal. */
__printf(1, 2) void msg_progress(const char *fmt, ...);
void msg_progress_end(void);

/* Drops all messages while it is on. Returns whether it was. */
bool msg_set_silent(bool on);

void msg_set_program(const char *name);

#endif
