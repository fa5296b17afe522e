// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/textfile.h"

/* Closes @fd. The collector runs as another user, so the umask decides the mode. */
static int fill(int fd, const struct buffer *text)
{
	mode_t mask = umask(0);
	FILE *out = fdopen(fd, "w");
	int err = 0;

	umask(mask);
	if (!out) {
		close(fd);
		return -ENOMEM;
	}
	if (fchmod(fd, 0666 & ~mask) ||
	    fwrite(text->data, 1, text->len, out) != text->len)
		err = -errno;
	return fclose(out) ? -errno : err;
}

int textfile_replace(const char *path, const struct buffer *text,
		     struct reason *why)
{
	struct path draft;
	struct stat st;
	int fd, err;

	if (!lstat(path, &st) && !S_ISREG(st.st_mode))
		return reason_set(
			why, -EINVAL,
			"--textfile %s: not a regular file, so it cannot be replaced; name a file that ends in .prom",
			path);
	/* The collector reads only names that end in .prom. */
	snprintf(draft.s, sizeof(draft.s), "%s.XXXXXX", path);
	fd = mkostemp(draft.s, O_CLOEXEC);
	err = fd < 0 ? -errno : fill(fd, text);
	if (!err && rename(draft.s, path))
		err = -errno;
	if (err && fd >= 0)
		unlink(draft.s);
	if (err)
		reason_set(
			why, err,
			"cannot write %s: %s; its folder must exist, be writable and have room",
			path, strerror(-err));
	return err;
}
