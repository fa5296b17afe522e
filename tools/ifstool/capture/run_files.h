/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that a path stands for: itself, or the runs in a folder. */
#ifndef CAPTURE_RUN_FILES_H
#define CAPTURE_RUN_FILES_H

#include "util/msg.h"

#define RUN_FILES_MAX 100000

struct run_files {
	char **path; /* in natural order: run-9 before run-10 */
	size_t len;
};

/* Returns 0, or -errno with @why. Free @files either way. */
int run_files_list(struct run_files *files, const char *path,
		   struct reason *why);
void run_files_free(struct run_files *files);

/* Does @name end as a capture's or a probe's output does? */
bool run_files_is_run(const char *name);

/* Is @path a regular file that starts as one of those does? */
bool run_files_holds_run(const char *path);

#endif
