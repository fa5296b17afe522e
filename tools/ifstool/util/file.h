/* SPDX-License-Identifier: GPL-2.0-only */
/* Whole-file reads, and paths under --sysroot. Errors are -errno. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <glob.h>
#include <sys/resource.h>

#include "util/text.h"

/* Start it zeroed and reuse it. After a read, @data ends with a NUL. */
struct buffer {
	char *data;
	size_t len, cap;
};

void buffer_free(struct buffer *buf);

/* Declares one that is freed at the end of its block. */
#define DEFINE_BUFFER(name) struct buffer name __cleanup(buffer_free) = {}

int buffer_append(struct buffer *buf, const void *data, size_t len);

/* These replace the content of @buf; -EFBIG past 64 MiB. */
int file_read(const char *path, struct buffer *buf);
int file_read_at(int dirfd, const char *path, struct buffer *buf);
/* From offset 0, so that a descriptor can be read again. */
int file_read_fd(int fd, struct buffer *buf);
/* Saves a call, for a file that the kernel prints in one piece. */
int file_read_record(int fd, struct buffer *buf);

/* A file that holds one number. */
int file_read_u64(const char *path, uint64_t *value);

/* Its first line; "" if it cannot be read. */
struct phrase file_line(const char *path);
/* The start of a regular file, unpacked if it is gzip; else "". */
struct phrase file_head(const char *path);

struct dir_listing {
	char *path; /* the latest */
	const char *name; /* its last part */
	glob_t all;
	size_t next;
};

/* Visits the paths DIR/PATTERN. Only @pattern has wildcards and braces. */
#define for_each_path(found, dir, pattern)                  \
	for (struct dir_listing found __cleanup(dir_free) = \
		     dir_list(dir, pattern);                \
	     dir_next(&found);)

struct dir_listing dir_list(const char *dir, const char *pattern);
bool dir_next(struct dir_listing *list);
void dir_free(struct dir_listing *list);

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

/* open(path_of("%s/tasks", dir).s, ...); "" if it is too long. */
__printf(1, 2) struct path path_of(const char *fmt, ...);

void sysroot_set(const char *dir);

/* "" unless --sysroot was given; no trailing slash. */
const char *sysroot(void);

/* path_of() under the sysroot; @fmt is a literal. */
#define sysroot_path(fmt, ...) path_of("%s" fmt, sysroot(), ##__VA_ARGS__)

/* Keeps some file descriptors free for taking a sample. */

/* What a walk of the cgroups, a read and a few new clients need at once. */
#define DESCRIPTORS_FOR_SAMPLING 28

/* Whether holding @fd leaves @spare. The kernel gives out the lowest first. */
static inline bool descriptor_leaves(int fd, unsigned int spare)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) ||
	       (rlim_t)fd + spare < limit.rlim_cur;
}

/*
 * Files that users name for output, written so that what was there is not lost.
 * A symbolic link is followed and stays, and a new file takes the mode and owner
 * of the old. "-", a device, a FIFO and /dev/fd/N are written as they are.
 * Errors are -errno, with the path, the cause and a remedy in @why.
 */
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
