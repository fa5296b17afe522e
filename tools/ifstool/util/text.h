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
	char s[40];
};

/* Three significant digits: "950 ns", "1.25 ms", "2.40 s". */
struct short_text text_ns(double ns);

/* A histogram's upper edge, rounded up: "<=1.28 us"; ">68.7 s" if open. */
struct short_text text_bound(uint64_t ns);

/* "2026-12-25T10:00:00.000000Z" */
struct short_text text_utc(int64_t wall_ns);

#endif
