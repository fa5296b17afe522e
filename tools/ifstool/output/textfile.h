/* SPDX-License-Identifier: GPL-2.0-only */
/* A file for node_exporter's textfile collector. */
#ifndef OUTPUT_TEXTFILE_H
#define OUTPUT_TEXTFILE_H

#include "util/file.h"
#include "util/msg.h"

/* A reader sees all of the old content or all of the new. Returns 0 or -errno. */
int textfile_replace(const char *path, const struct buffer *text,
		     struct reason *why);

#endif
