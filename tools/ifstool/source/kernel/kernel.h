/* SPDX-License-Identifier: GPL-2.0-only */
/* A patched kernel's files. */
#ifndef SOURCE_KERNEL_KERNEL_H
#define SOURCE_KERNEL_KERNEL_H

#include "model/snapshot.h"
#include "source/subtree.h"

/* Parsers for the kernel's interference.* files. */

/*
 * Each cuts @text up in place and adds to @out, or where the text has only
 * changes, brings @out up to date. They return 0, -ENOMEM,
 * -EBADMSG if the text is not that file, or -EPROTO for a later version.
 */
int kernel_parse_raw(char *text, struct snapshot *out);
int kernel_parse_culprits(char *text, struct snapshot *out);
/* Before culprits are used, gives the time of a later kernel's kinds to "other". */
void kernel_fold_unknown_kinds(struct snapshot *out);

/* Sets *@odd_line to the first line that it had to skip, or to NULL. */
int kernel_parse_stat(char *text, struct snapshot *out, const char **odd_line);

/* openEuler's interference.stat leaves out descendants, so they are added. */
#define KERNEL_STAT "interference.stat"

struct flat_reader {
	struct subtrees trees;
	struct buffer text;
	struct snapshot reading, delta;
	bool warned;
};

void flat_open(struct flat_reader *flat);
void flat_close(struct flat_reader *flat);

/* Returns 0, or the error of reading or parsing the target's own file. */
int flat_read(struct flat_reader *flat, const struct target *target,
	      enum hier hier, struct snapshot *out);

#endif
