/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes Prometheus's text format, version 0.0.4, into memory. */
#ifndef OUTPUT_EXPOSITION_H
#define OUTPUT_EXPOSITION_H

#include "util/file.h"

/* Start it zeroed but for max_series. Running out of memory sets @err. */
struct exposition {
	size_t max_series;
	size_t series, refused; /* written, and left out for the limit */
	int err;
	struct buffer text;
	struct buffer labels; /* of the next samples */
	const char *name, *type, *help; /* NULL help: the header is written */
};

/* Starts a metric. One that gets no sample is left out. */
void exposition_family(struct exposition *x, const char *name, const char *type,
		       const char *help);

/*
 * Adds a label. Any bytes are allowed, and different values stay different.
 * Returns a mark that includes this label.
 */
typedef size_t exposition_label_fn(struct exposition *x, const char *key,
				   const char *value);
exposition_label_fn exposition_label_always;
/* Leaves it out if @value is empty. */
exposition_label_fn exposition_label;

/* Drops the labels added after @mark; 0 drops all. */
void exposition_unlabel(struct exposition *x, size_t mark);

/* Each writes a sample of the metric's name followed by @suffix. */
void exposition_count(struct exposition *x, const char *suffix, uint64_t count);
void exposition_seconds(struct exposition *x, const char *suffix, uint64_t ns);
/* One that is not finite is left out. */
void exposition_number(struct exposition *x, const char *format, double value);

#endif
