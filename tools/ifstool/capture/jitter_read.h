/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the JSON Lines of cpujitter, memjitter and irqjitter, plain or gzipped. */
#ifndef IFS_CAPTURE_JITTER_READ_H
#define IFS_CAPTURE_JITTER_READ_H

#include "model/jitter.h"

#define JITTER_MAX_LINE_BYTES (1 << 20)

/* One window, pooled over CPUs and sources. Times count from the run's start. */
struct jitter_file_window {
	uint64_t start_ns;
	uint64_t end_ns;
	struct jitter_stats stats[JITTER_NR_METRICS];
};

struct jitter_file {
	enum jitter_tool tool;
	/* One bit for each enum jitter_metric; set before the first window. */
	unsigned int measured;
	struct jitter_facts
		settings; /* must be alike in runs that are compared */
	struct jitter_facts
		host; /* may differ: kernel, cmdline, cpu_model, ... */
	uint64_t start_unix_ns;
	uint64_t duration_ns;
	uint64_t windows;
	struct jitter_stats total[JITTER_NR_METRICS];
	/* Cut short, failed or unqualified: it must not pass a gate. */
	bool partial;
	char why[256];
	/* After a failure: the line and the cause, without the file's name. */
	char error[256];
};

/* Called in time order. A negative errno stops the reading and is returned. */
typedef int (*jitter_window_fn)(const struct jitter_file *file,
				const struct jitter_file_window *window,
				void *ctx);

/* Whether the file starts like JSON Lines, as opposed to a CSV capture. */
bool jitter_file_detect(const char *path);

/* @fn may be NULL. Call jitter_file_free() whatever these return. */
int jitter_file_read(const char *path, struct jitter_file *file,
		     jitter_window_fn fn, void *ctx);
int jitter_file_parse(const char *text, size_t size, struct jitter_file *file,
		      jitter_window_fn fn, void *ctx);
void jitter_file_free(struct jitter_file *file);

/* True if the runs must not be compared; @why then names the setting and both values. */
bool jitter_file_unlike(const struct jitter_file *a,
			const struct jitter_file *b, char *why, size_t size);

#endif
