/* SPDX-License-Identifier: GPL-2.0-only */
/* The facts about the host and the source that open a capture. */
#ifndef SOURCE_DESCRIBE_H
#define SOURCE_DESCRIBE_H

#include "model/meta.h"
#include "source/source.h"

/* Sets tool, source, kernel, cmdline, cpus, host and interval_ns. */
int source_describe(const struct source *src, uint64_t interval_ns,
		    struct meta *meta);

#endif
