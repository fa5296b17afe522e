/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a capture, sample by sample. Errors are -errno. */
#ifndef CAPTURE_WRITER_H
#define CAPTURE_WRITER_H

#include "model/meta.h"
#include "model/snapshot.h"
#include "util/output.h"

struct capture_writer;

/*
 * A name that ends in .gz is compressed, and "-" is stdout. An existing file
 * is moved aside, only at the first flush. @meta is copied and goes before the
 * first sample. @path must outlive the writer. With @sparse, unchanged rows are left out.
 */
int capture_create(struct capture_writer **writer, const char *path,
		   const struct meta *meta, bool sparse, struct reason *why);

/* @before is the cgroup's last reading in this file, or NULL. */
int capture_write(struct capture_writer *writer, const char *cgroup,
		  const struct snapshot *now, const struct snapshot *before);

/* Notes that a cgroup was removed, so that readers can forget it. */
int capture_write_gone(struct capture_writer *writer, const char *cgroup);

/* More about the run, such as an exit status, after at least one sample. */
int capture_write_meta(struct capture_writer *writer, const struct meta *meta);

/* The last row. Readers take a capture that lacks it as cut short. */
int capture_write_end(struct capture_writer *writer);

/* Hands all rows to the kernel: call it after each round. */
int capture_flush(struct capture_writer *writer);

const struct output *capture_output(const struct capture_writer *writer);

/*
 * Flushes and frees, and words the first error of any write. Removes a new file
 * that got no sample. Accepts NULL.
 */
int capture_close(struct capture_writer *writer, struct reason *why);

#endif
