/* SPDX-License-Identifier: GPL-2.0-only */
/* Users' text made safe to show, and numbers made easy to read. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdarg.h>
#include <stdio.h>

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

/* Three significant digits: "950 ns", "1.25 ms", "2.40 s". */
struct short_text text_ns(double ns);

/* A histogram's upper edge, rounded up: "<=1.28 us"; ">68.7 s" if open. */
struct short_text text_bound(uint64_t ns);

/* "2026-12-25T10:00:00.000000Z" */
struct short_text text_utc(int64_t wall_ns);

#endif
