// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "util/dir_list.h"

size_t dir_list(const char *dir, const char *pattern, glob_t *list)
{
	char quoted[2 * PATH_MAX + NAME_MAX], *end = quoted;

	for (size_t i = 0; dir[i] && i < PATH_MAX; i++) {
		if (strchr("*?[\\", dir[i]))
			*end++ = '\\';
		*end++ = dir[i];
	}
	snprintf(end, NAME_MAX, "/%s", pattern);
	*list = (glob_t){};
	return glob(quoted, 0, NULL, list) ? 0 : list->gl_pathc;
}
