/* SPDX-License-Identifier: GPL-2.0-only */
/* A live feed that writes a capture. */
#ifndef FEED_RECORDER_H
#define FEED_RECORDER_H

#include "capture/writer.h"
#include "feed/feed.h"

/* Start it zeroed but for the feed's settings, its wake hook, and the first group. */
struct recorder {
	struct feed feed;
	const char *output;
	bool record_command; /* the whole kernel command line */
	bool quiet; /* do not say which source was chosen */
	int (*round)(void *owner); /* once a round is written */

	struct snapshot sum; /* of the named cgroups together, so far */
	/* The recorder's: */
	struct capture_writer *writer;
	size_t facts_written;
	uint64_t span_ns, round_span_ns;
	bool announced_old;
};

/* Opens the source and the output; feed_run() records. Close it either way. */
int recorder_open(struct recorder *rec);
/* Appends @closing to the description. NULL leaves the capture cut. */
int recorder_close(struct recorder *rec, const struct meta *closing);

#endif
