/* SPDX-License-Identifier: GPL-2.0-only */
/* Whole-file reads, and paths under --sysroot. Errors are -errno. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <glob.h>
#include <limits.h>

#include "util/base.h"
#include "util/text.h"

/* Start it zeroed and reuse it. After a read, @data ends with a NUL. */
struct buffer {
	char *data;
	size_t len, cap;
};

void buffer_free(struct buffer *buf);
int buffer_append(struct buffer *buf, const void *data, size_t len);

/* These replace the content of @buf; -EFBIG past 64 MiB. */
int file_read(const char *path, struct buffer *buf);
int file_read_at(int dirfd, const char *path, struct buffer *buf);
/* From offset 0, so that a descriptor can be read again. */
int file_read_fd(int fd, struct buffer *buf);

/* A file that holds one number. */
int file_read_u64(const char *path, uint64_t *value);

/* Its first line; "" if it cannot be read. */
struct phrase file_line(const char *path);
/* The start of a regular file, unpacked if it is gzip; else "". */
struct phrase file_head(const char *path);
/*
 * Lists the paths DIR/PATTERN, and returns how many. Only @pattern has wildcards
 * and braces. Call globfree() afterwards.
 */
size_t dir_list(const char *dir, const char *pattern, glob_t *list);
/* One write() to an existing file, as kernel control files need. */
int file_write(const char *path, const char *text);

/* Whether both paths exist and are the same file. */
bool file_same(const char *a, const char *b);

/* As mkdir -p. @path is changed, and then restored. */
int file_make_dirs(char *path);

/* Raises the soft limit on open files to the hard one. */
void file_raise_limit(void);

struct path {
	char s[PATH_MAX];
};

void sysroot_set(const char *dir);

/* "" unless --sysroot was given; no trailing slash. */
const char *sysroot(void);

/* open(sysroot_path("/proc/%d/cgroup", pid).s, ...); "" if it is too long. */
__printf(1, 2) struct path sysroot_path(const char *fmt, ...);

#endif
