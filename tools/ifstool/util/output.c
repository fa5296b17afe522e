// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/text.h"
#include "util/ticker.h"

#define WRITE (O_WRONLY | O_CLOEXEC | O_NOCTTY)

/* Hidden, and with no ending that a reader of the folder looks for. */
#define DRAFT ".ifstool-XXXXXX"

static int failed(const char *path, int err, struct reason *why)
{
	if (err == -EBUSY)
		return reason_set(
			why, err,
			"cannot write %s: another process is writing it, or it is a mount point; choose another name",
			path);
	return reason_set(
		why, err,
		"cannot write %s: %m; choose a place that exists, is writable and has room",
		path);
}

/* Where the file system has no locks, there is nothing to go by. */
bool output_claim(int fd)
{
	return !flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
}

static bool leads_to(const char *path, int fd)
{
	struct stat named, held;

	return !stat(path, &named) && !fstat(fd, &held) &&
	       named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

static bool is_stdout(const char *path)
{
	return !strcmp(path, "-") || leads_to(path, STDOUT_FILENO);
}

/* A file that the shell opened for us must stay the same file. */
static bool is_stream(const char *path)
{
	struct stat st;

	return is_stdout(path) || leads_to(path, STDERR_FILENO) ||
	       text_after(path, "/dev/fd/") ||
	       text_after(path, "/proc/self/fd/") ||
	       (!stat(path, &st) && !S_ISREG(st.st_mode));
}

static int open_stream(const char *path)
{
	int fd = is_stdout(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) :
				   open(path, WRITE | O_APPEND);

	return fd < 0 ? -errno : fd;
}

/* The kernel follows the link first, so that fs.protected_symlinks holds. */
static int follow(const char *path, struct path *real)
{
	struct stat st;
	bool dangles;
	int fd, err;

	if (snprintf(real->s, sizeof(real->s), "%s", path) >= PATH_MAX)
		return -ENAMETOOLONG;
	if (lstat(path, &st) || !S_ISLNK(st.st_mode))
		return 0;
	dangles = stat(path, &st);
	fd = open(path, WRITE | O_CREAT, 0666);
	if (fd < 0)
		return -errno;
	err = realpath(path, real->s) ? 0 : -errno;
	if (!err && !leads_to(real->s, fd))
		err = -EBUSY;
	if (!err && dangles)
		unlink(real->s);
	close(fd);
	return err;
}

/* Some file systems have no owners or modes, so a failure is no error. */
static void inherit(int fd, const struct stat *old)
{
	mode_t mode = old->st_mode & 0777;

	/* Another group must not gain what the old one had. */
	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, -1, old->st_gid))
		mode = (mode & 0707) | (mode & 0007) << 3;
	fchmod(fd, mode);
}

static int open_draft(const char *path, struct path *draft)
{
	const char *slash = strrchr(path, '/');
	mode_t mask = umask(0);
	struct stat old;
	int fd;

	umask(mask);
	snprintf(draft->s, sizeof(draft->s), "%.*s" DRAFT,
		 slash ? (int)(slash + 1 - path) : 0, path);
	fd = mkostemp(draft->s, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (stat(path, &old))
		fchmod(fd, 0666 & ~mask);
	else
		inherit(fd, &old);
	return fd;
}

/* Closes @fd, which may be an error instead. */
static int fill(int fd, const struct buffer *content)
{
	int err;

	if (fd < 0)
		return fd;
	err = pipe_write(fd, content->data, content->len);
	return close(fd) && !err ? -errno : err;
}

int output_publish(const char *draft, const char *path, int err,
		   struct reason *why)
{
	if (!err && rename(draft, path))
		err = failed(path, -errno, why);
	if (err)
		unlink(draft);
	return err;
}

static int replace_file(const char *path, const struct buffer *content)
{
	sigset_t all, saved;
	struct path draft;
	int fd, err;

	/* No signal may leave the draft behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &saved);
	fd = open_draft(path, &draft);
	err = fd < 0 ? fd :
		       output_publish(draft.s, path, fill(fd, content), NULL);
	sigprocmask(SIG_SETMASK, &saved, NULL);
	return err;
}

int output_replace(const char *path, const struct buffer *content,
		   struct reason *why)
{
	struct path real;
	int err;

	if (is_stream(path))
		err = fill(open_stream(path), content);
	else
		err = follow(path, &real) ?: replace_file(real.s, content);
	return err ? failed(path, err, why) : 0;
}

int output_textfile(const char *path, const struct buffer *text,
		    struct reason *why)
{
	struct stat st;

	if (!lstat(path, &st) && !S_ISREG(st.st_mode))
		return reason_set(
			why, -EINVAL,
			"--textfile %s: not a regular file, so it cannot be replaced; name a file that ends in .prom",
			path);
	return output_replace(path, text, why);
}

static int check_file(const char *path)
{
	struct path draft;
	struct output out;
	int fd, err = output_open(&out, path, NULL);

	output_close(&out);
	fd = err ?: open_draft(out.path.s, &draft);
	if (fd < 0)
		return fd;
	unlink(draft.s);
	return close(fd);
}

int output_check(const char *path, struct reason *why)
{
	struct stat st;
	int err = 0;

	/* To open a FIFO and close it would send its reader away. */
	if (!is_stream(path))
		err = check_file(path);
	else if (is_stdout(path))
		return 0;
	else if (stat(path, &st) || eaccess(path, W_OK))
		err = -errno;
	else if (S_ISDIR(st.st_mode))
		err = -EISDIR;
	return err ? failed(path, err, why) : 0;
}

/* A rival may have moved the file aside between our open and our lock. */
static int open_file(struct output *out, bool may_exist, mode_t mode)
{
	int fd = open(out->path.s, WRITE | O_CREAT | O_EXCL, mode);
	bool made = fd >= 0;

	if (!made && errno == EEXIST && may_exist)
		fd = open(out->path.s, WRITE | O_CREAT, mode);
	if (fd < 0)
		return errno == EEXIST ? -EBUSY : -errno;
	if (!output_claim(fd) || !leads_to(out->path.s, fd)) {
		close(fd);
		return -EBUSY;
	}
	if (out->fd >= 0)
		close(out->fd);
	out->fd = fd;
	out->made = made;
	return 0;
}

int output_open(struct output *out, const char *path, struct reason *why)
{
	int err;

	*out = (struct output){ .fd = -1 };
	out->name = strcmp(path, "-") ? path : "to standard output";
	if (is_stream(path)) {
		out->fd = open_stream(path);
		err = out->fd < 0 ? out->fd : 0;
		/* A lock on an inherited descriptor would outlive us. */
		if (!err && !is_stdout(path) && pipe_is(out->fd) &&
		    !output_claim(out->fd))
			err = -EBUSY;
	} else {
		err = follow(path, &out->path) ?: open_file(out, true, 0666);
	}
	return err ? failed(path, err, why) : 0;
}

static int keep_old(struct output *out, struct reason *why)
{
	char name[PATH_MAX + sizeof(OUTPUT_OLD)];
	struct stat old;
	int err;

	if (!out->path.s[0] || fstat(out->fd, &old) || !old.st_size)
		return 0;
	snprintf(name, sizeof(name), "%s" OUTPUT_OLD, out->path.s);
	if (rename(out->path.s, name))
		return reason_set(
			why, -errno,
			"cannot keep the earlier %s as %s: %m; move or empty it, or choose another name",
			out->path.s, name);
	out->kept = true;
	err = open_file(out, false, old.st_mode & 0700);
	if (err)
		return reason_set(why, err,
				  "cannot make %s: %m; the earlier file is %s",
				  out->path.s, name);
	inherit(out->fd, &old);
	return 0;
}

int output_write(struct output *out, const void *data, size_t len,
		 struct reason *why)
{
	int err = out->begun ? 0 : keep_old(out, why);

	if (err)
		return err;
	out->begun = true;
	err = pipe_write(out->fd, data, len);
	return reason_if(why, err, "cannot write %s: %m%s", out->name,
			 out->path.s[0] ? "; what was written so far is kept" :
					  "");
}

int output_close(struct output *out)
{
	if (out->made && !out->begun)
		unlink(out->path.s);
	return out->fd >= 0 && close(out->fd) ? -errno : 0;
}
