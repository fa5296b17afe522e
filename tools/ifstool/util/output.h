/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files that users name for output, written so that what was there is not lost.
 * A symbolic link is followed and stays, and a new file takes the mode and owner
 * of the old. "-", a device, a FIFO and /dev/fd/N are written as they are.
 * Errors are -errno, with the path, the cause and a remedy in @why.
 */
#ifndef UTIL_OUTPUT_H
#define UTIL_OUTPUT_H

#include "util/file.h"
#include "util/msg.h"

#define OUTPUT_OLD ".old"

/* Gives @path all of @content in one step, or leaves it as it was. */
int output_replace(const char *path, const struct buffer *content,
		   struct reason *why);

/* The same for node_exporter's textfile collector: a regular file only. */
int output_textfile(const char *path, const struct buffer *text,
		    struct reason *why);
/*
 * Ends the work on a file that was written under the name @draft: without @err
 * it becomes @path, and otherwise it is removed. Returns the first error.
 */
int output_publish(const char *draft, const char *path, int err,
		   struct reason *why);
/* Finds out, before long work, whether @path may be replaced. */
int output_check(const char *path, struct reason *why);

/* A file that grows under its own name, and has one writer at a time. */
struct output {
	const char *name; /* for messages; the caller's */
	int fd;
	struct path path; /* with links followed; "" unless a regular file */
	bool made, begun;
	bool kept; /* an earlier file is now at @path plus OUTPUT_OLD */
};

/* Changes no earlier file. -EBUSY if it has a writer. Close @out either way. */
int output_open(struct output *out, const char *path, struct reason *why);

/* The first write moves an earlier file aside, unless that is empty. */
int output_write(struct output *out, const void *data, size_t len,
		 struct reason *why);

/* Removes a new file that got nothing. */
int output_close(struct output *out);

/* Takes the file or folder @fd until it is closed; false if another has it. */
bool output_claim(int fd);

#endif
