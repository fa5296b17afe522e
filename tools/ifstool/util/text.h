/* SPDX-License-Identifier: GPL-2.0-only */
/* Users' text made safe to show, and numbers made easy to read. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include "util/base.h"

/*
 * Copies @text as valid UTF-8 with no control characters: other bytes become
 * \xNN. Cuts at a whole character if @size is too small. Returns @buf.
 */
char *text_safe(char *buf, size_t size, const char *text);

/* The same, uncut, in memory that the caller frees; NULL if there is none. */
char *text_safe_dup(const char *text);

/* Bytes in the printable character at @s, or 0 if there is none. */
size_t text_printable_len(const char *s);

/* Decodes the kernel's \ooo escapes in place. Returns @text. */
char *text_unescape(char *text);

/* Returns what follows @prefix in @text, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);

/* Returned by value, for use as an argument: printf("%s", text_ns(t).s). */
struct short_text {
	char s[72];
};

struct phrase {
	char s[2048];
};

/* In a function that takes @fmt and "...". */
#define format_args(buf, size, fmt)              \
	do {                                     \
		va_list args;                    \
		va_start(args, fmt);             \
		vsnprintf(buf, size, fmt, args); \
		va_end(args);                    \
	} while (0)

/* Like snprintf(), these cut what does not fit. */
__printf(1, 2) struct short_text short_text(const char *fmt, ...);
__printf(1, 2) struct phrase phrase(const char *fmt, ...);
__printf(2, 3) void phrase_add(struct phrase *to, const char *fmt, ...);
/* Adds @item, after @separator unless it is the first. */
void phrase_join(struct phrase *to, const char *separator, const char *item);

/* Prints a line, made safe. */
__printf(2, 3) void text_line(FILE *out, const char *fmt, ...);
/* The bytes of @text for a line of @width: up to a space, or one long word. */
size_t text_wrap(const char *text, size_t width);

/*
 * The names closest to one that was not found. Start it zeroed but for @word.
 */
struct near_names {
	const char *word;
	struct near_name {
		char text[256];
		size_t edits;
	} best[3];
	size_t nr;
};

/* Considers @name, by its whole and by its last part. */
void near_names_offer(struct near_names *near, const char *name);

/* "; did you mean a or b?", or "" if none is close. */
struct phrase near_names_ask(const struct near_names *near);

/* Three significant digits: "950 ns", "1.25 ms", "2.40 s". */
struct short_text text_ns(double ns);

/* A histogram's upper edge, rounded up: "<=1.28 us"; ">68.7 s" if open. */
struct short_text text_bound(uint64_t ns);

/* "2026-12-25T10:00:00.000000Z" */
struct short_text text_utc(int64_t wall_ns);
/* "2026-12-25T10:00:00Z" */
struct short_text text_second(int64_t wall_ns);

/* As text_ns(), and then "12.5 min" and "3.0 h". */
struct short_text text_duration(uint64_t ns);

/* Messages on stderr, and reasons that lower layers hand up. */

/* Exit statuses. */
enum status {
	STATUS_DONE = 0,
	STATUS_GATE_FAILED = 1,
	STATUS_ERROR = 2,
	STATUS_PARTIAL = 3,
};

/* Why a call failed: the object, the cause and the remedy. */
struct reason {
	char text[2048];
};

__printf(3, 4) void reason_fill(struct reason *why, int err, const char *fmt,
				...);

/*
 * Fills @why, which may be NULL, and yields @err, whose words %m stands for. It
 * is a macro so that the compiler and the analyser see which value comes back.
 */
#define reason_set(why, err, ...)                          \
	({                                                 \
		int reason_err = (err);                    \
		reason_fill(why, reason_err, __VA_ARGS__); \
		reason_err;                                \
	})

/* The same, but it leaves @why alone if @err is 0. */
#define reason_if(why, err, ...)                                     \
	({                                                           \
		int failure = (err);                                 \
		failure ? reason_set(why, failure, __VA_ARGS__) : 0; \
	})

#define no_memory(why) reason_set(why, -ENOMEM, "out of memory")

/*
 * Each prints "ifstool: TEXT\n". Control bytes other than newline, and invalid
 * UTF-8, are escaped, so users' names can be passed as they are.
 */
__printf(2, 3) void msg_print(const char *level, const char *fmt, ...);
#define msg_error(...) msg_print("", __VA_ARGS__)
#define msg_info(...) msg_print("", __VA_ARGS__)
__printf(1, 2) void msg_warn(const char *fmt, ...);

/* Shows each warning to @hear, which returns whether to print it. NULL ends that. */
void msg_listen(bool (*hear)(void *ctx, const char *warning), void *ctx);

/* A line that the next message replaces. Shown only on a terminal. */
__printf(1, 2) void msg_progress(const char *fmt, ...);
void msg_progress_end(void);

/* Drops all messages while it is on. Returns whether it was. */
bool msg_set_silent(bool on);

void msg_set_program(const char *name);

/* The cause and the remedy for an error from perf_event_open(). */
const char *perf_strerror(int err);

#endif
