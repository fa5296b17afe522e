// SPDX-License-Identifier: GPL-2.0-only
#include <sys/resource.h>
#include <sys/stat.h>
#include <zlib.h>

#include "util/file.h"
#include "util/parse.h"

#define FILE_MAX_BYTES (64 << 20)

static struct path root;

void buffer_free(struct buffer *buf)
{
	free(buf->data);
	*buf = (struct buffer){};
}

int buffer_append(struct buffer *buf, const void *data, size_t len)
{
	if (array_reserve(buf->data, buf->cap, buf->len + len + 1))
		return -ENOMEM;
	memcpy(buf->data + buf->len, data, len);
	buf->len += len;
	buf->data[buf->len] = '\0';
	return 0;
}

static int read_from_start(int fd, struct buffer *buf, bool one_record)
{
	ssize_t got;

	buf->len = 0;
	do {
		if (buf->len > FILE_MAX_BYTES)
			return -EFBIG;
		if (array_reserve(buf->data, buf->cap, buf->len + 4097))
			return -ENOMEM;
		got = pread(fd, buf->data + buf->len, buf->cap - buf->len - 1,
			    (off_t)buf->len);
		if (got > 0)
			buf->len += got;
		buf->data[buf->len] = '\0';
	} while (got > 0 && (!one_record || buf->len == buf->cap - 1));
	return got < 0 ? -errno : 0;
}

int file_read_fd(int fd, struct buffer *buf)
{
	return read_from_start(fd, buf, false);
}

int file_read_record(int fd, struct buffer *buf)
{
	return read_from_start(fd, buf, true);
}

int file_read_at(int dirfd, const char *path, struct buffer *buf)
{
	int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = file_read_fd(fd, buf);
	close(fd);
	return err;
}

int file_read(const char *path, struct buffer *buf)
{
	return file_read_at(AT_FDCWD, path, buf);
}

struct phrase file_line(const char *path)
{
	DEFINE_BUFFER(buf);
	const char *text = file_read(path, &buf) || !buf.data ? "" : buf.data;

	return phrase("%.*s", (int)strcspn(text, "\n"), text);
}

int file_read_u64(const char *path, uint64_t *value)
{
	DEFINE_BUFFER(buf);
	int err = file_read(path, &buf);

	if (!err)
		err = parse_u64(strsep(&(char *){ buf.data }, "\n"), value);
	return err;
}

/* What is read from a pipe would be lost to its real reader. */
struct phrase file_head(const char *path)
{
	struct phrase head = {};
	struct stat st;
	gzFile file;

	if (!strcmp(path, "-") || stat(path, &st) || !S_ISREG(st.st_mode))
		return head;
	file = gzopen(path, "rbe");
	gzread(file, head.s, sizeof(head.s) - 1);
	gzclose(file);
	return head;
}

struct dir_listing dir_list(const char *dir, const char *pattern)
{
	char quoted[3 * PATH_MAX], *end = quoted;
	struct dir_listing list = {};

	for (size_t i = 0; dir[i] && i < PATH_MAX; i++) {
		if (strchr("*?[{\\", dir[i]))
			*end++ = '\\';
		*end++ = dir[i];
	}
	/* Each alternative in leading braces brings its own slash. */
	snprintf(end, PATH_MAX, "%s%s", strchr("/{", *pattern) ? "" : "/",
		 pattern);
	glob(quoted, GLOB_BRACE, NULL, &list.all);
	return list;
}

bool dir_next(struct dir_listing *list)
{
	if (list->next == list->all.gl_pathc)
		return false;
	list->path = list->all.gl_pathv[list->next++];
	list->name = basename(list->path);
	return true;
}

void dir_free(struct dir_listing *list)
{
	globfree(&list->all);
}

int file_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

bool file_same(const char *a, const char *b)
{
	struct stat sa, sb;

	return !stat(a, &sa) && !stat(b, &sb) && sa.st_dev == sb.st_dev &&
	       sa.st_ino == sb.st_ino;
}

int file_make_dirs(char *path)
{
	for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
	return mkdir(path, 0777) && errno != EEXIST ? -errno : 0;
}

void file_raise_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

void sysroot_set(const char *dir)
{
	size_t len;

	snprintf(root.s, sizeof(root.s), "%s", dir);
	len = strlen(root.s);
	while (len && root.s[len - 1] == '/')
		root.s[--len] = '\0';
}

const char *sysroot(void)
{
	return root.s;
}

struct path path_of(const char *fmt, ...)
{
	struct path path;
	va_list args;

	va_start(args, fmt);
	if (vsnprintf(path.s, sizeof(path.s), fmt, args) >= PATH_MAX)
		path.s[0] = '\0';
	va_end(args);
	return path;
}
