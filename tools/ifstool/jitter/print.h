/* SPDX-License-Identifier: GPL-2.0-only */
/* The two forms of the probes' output. Both write to the FILE in run->out. */
#ifndef JITTER_PRINT_H
#define JITTER_PRINT_H

#include <stdio.h>

#include "jitter/run.h"

extern const struct jitter_sink jitter_text_sink;
extern const struct jitter_sink jitter_json_sink;

/* One line: a JSON object, or @title and then KEY=VALUE words. */
int jitter_json_facts(const struct meta *facts, FILE *out);
void jitter_text_facts(const char *title, const struct meta *facts, FILE *out);

/* Every window is flushed, so that a reader can follow and a kill loses little. */
static inline int jitter_flush(FILE *out)
{
	return fflush(out) || ferror(out) ? -(errno ?: EIO) : 0;
}

#endif
