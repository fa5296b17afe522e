/* SPDX-License-Identifier: GPL-2.0-only */
/* The JSON Lines of cpujitter, memjitter and irqjitter, read as a timeline. */
#ifndef COMPARE_READ_PROBE_H
#define COMPARE_READ_PROBE_H

#include "compare/timeline.h"
#include "util/msg.h"

#define JITTER_MAX_LINE_BYTES (1 << 20)

/* Whether the file, plain or gzipped, starts like JSON and not like CSV. */
bool jitter_read_detect(const char *path);

/*
 * The subject is the probe's name. Settings that define the measurement are
 * must_match, and a run that is cut short, failed or unqualified has a flaw.
 * Returns 0, or -errno with the file, the line and the cause in @why.
 */
int jitter_read(const char *path, size_t max_columns, struct timeline **out,
		struct reason *why);

#endif
