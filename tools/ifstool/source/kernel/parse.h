/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsers for the kernel's interference.* files. */
#ifndef SOURCE_KERNEL_PARSE_H
#define SOURCE_KERNEL_PARSE_H

#include "model/snapshot.h"

/*
 * Each cuts @text up in place and adds to @out. They return 0, -ENOMEM,
 * -EBADMSG if the text is not that file, or -EPROTO for a later version.
 */
int kernel_parse_raw(char *text, struct snapshot *out);
int kernel_parse_culprits(char *text, struct snapshot *out);

/* Sets *@odd_line to the first line that it had to skip, or to NULL. */
int kernel_parse_stat(char *text, struct snapshot *out, const char **odd_line);

#endif
