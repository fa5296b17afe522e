/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a plain or compressed file, a line at a time, with progress. */
#ifndef CAPTURE_INPUT_H
#define CAPTURE_INPUT_H

#include <zlib.h>

#include "util/text.h"

#define INPUT_LINE_MAX (64 << 10)

struct input {
	const char *path;
	gzFile file;
	char *buffer;
	char *at, *end; /* what is unread; *end is a NUL */
	uint64_t line; /* of the last one taken */
	uint64_t size; /* on disk; 0 if unknown */
	uint64_t progress_ns; /* when progress is next shown */
	bool eof;
	bool cut; /* the compressed stream stops short */
};

int input_open(struct input *in, const char *path, struct reason *why);

/*
 * Makes the next line whole at in->at and returns its length, less its end.
 * Returns -ENODATA when none is left, and fills @why for other errors.
 */
int input_peek(struct input *in, struct reason *why);

/* Takes the line that ends at @eol. Returns false if it has no line end. */
static inline bool input_take(struct input *in, char *eol)
{
	in->line++;
	in->at = eol + (eol < in->end) + (eol[0] == '\r' && eol[1] == '\n');
	return eol < in->end;
}

void input_close(struct input *in);

#endif
