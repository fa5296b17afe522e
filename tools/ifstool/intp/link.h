/* SPDX-License-Identifier: GPL-2.0-only */
/* What a network interface says of its link. */
#ifndef INTP_LINK_H
#define INTP_LINK_H

#include <sys/types.h>

#include "util/base.h"

struct link {
	double bytes_per_s; /* one way; 0: unknown */
	bool physical; /* else its speed, if any, is only a convention */
};

/* In the network namespace of thread @tid; with 0, as sysfs shows it. */
struct link link_query(pid_t tid, const char *name);

#endif
