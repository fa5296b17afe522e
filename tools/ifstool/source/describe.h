/* SPDX-License-Identifier: GPL-2.0-only */
/* The facts about the host and the source that open a capture. */
#ifndef SOURCE_DESCRIBE_H
#define SOURCE_DESCRIBE_H

#include "model/meta.h"
#include "source/source.h"

/* Sets tool, source, kernel, cpus, host, interval_ns and what is absent. */
int source_describe(const struct source *src, uint64_t interval_ns,
		    struct meta *meta);

/* Sets cmdline and cmdline_rest: see model/secret.h. */
int source_describe_boot(bool show, struct meta *meta);

/* The help of --record-command, where there is no other command. */
#define DESCRIBE_SHOW_HELP \
	"record the whole kernel command line, with any secrets"

#endif
