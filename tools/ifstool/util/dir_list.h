/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UTIL_DIR_LIST_H
#define UTIL_DIR_LIST_H

#include <glob.h>

/*
 * Lists the paths DIR/PATTERN, sorted, and returns how many. Only @pattern has
 * wildcards. Call globfree() afterwards.
 */
size_t dir_list(const char *dir, const char *pattern, glob_t *list);

#endif
