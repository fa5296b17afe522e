/* SPDX-License-Identifier: GPL-2.0-only */
/* A made-up sysroot with one cgroup v2 hierarchy, removed when a test ends. */
#ifndef TESTS_UNIT_SOURCE_TREE_H
#define TESTS_UNIT_SOURCE_TREE_H

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cgroup/target.h"
#include "tests/unit/unit.h"
#include "util/file.h"

#define CG "/sys/fs/cgroup"

static inline int tree_unlink(const char *path, const struct stat *st, int type,
			      struct FTW *where)
{
	return remove(path);
}

static inline void tree_delete(const char *path)
{
	nftw(sysroot_path("%s", path).s, tree_unlink, 16, FTW_DEPTH | FTW_PHYS);
}

/* Makes the directories that lead to @path too. */
__printf(2, 3) static inline void tree_write(const char *path, const char *fmt,
					     ...)
{
	struct path full = sysroot_path("%s", path);
	va_list args;
	FILE *file;

	for (char *slash = full.s; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(full.s, 0755);
		*slash = '/';
	}
	file = fopen(full.s, "w");
	ck_assert_ptr_nonnull(file);
	va_start(args, fmt);
	vfprintf(file, fmt, args);
	va_end(args);
	ck_assert_int_eq(fclose(file), 0);
}

static inline struct host *tree_open(void)
{
	static struct path dir = { "/tmp/ifstool-tree-XXXXXX" };
	struct reason error;
	struct host *host;

	ck_assert_ptr_nonnull(mkdtemp(dir.s));
	sysroot_set(dir.s);
	tree_write(CG "/cgroup.controllers", "cpu\n");
	ck_assert_int_eq(host_open(dir.s, &host, &error), 0);
	return host;
}

static inline void tree_close(struct host *host)
{
	host_close(host);
	tree_delete("/");
}

#endif
