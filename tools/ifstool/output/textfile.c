// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "output/textfile.h"
#include "util/output.h"

int textfile_replace(const char *path, const struct buffer *text,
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
