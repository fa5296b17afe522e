/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps some file descriptors free for taking a sample. */
#ifndef UTIL_DESCRIPTORS_H
#define UTIL_DESCRIPTORS_H

#include <sys/resource.h>

#include "util/base.h"

/* What a walk of the cgroups, a read and a few new clients need at once. */
#define DESCRIPTORS_FOR_SAMPLING 28

/* Whether holding @fd leaves @spare. The kernel gives out the lowest first. */
static inline bool descriptor_leaves(int fd, unsigned int spare)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) ||
	       (rlim_t)fd + spare < limit.rlim_cur;
}

#endif
