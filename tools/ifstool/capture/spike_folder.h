/* SPDX-License-Identifier: GPL-2.0-only */
/* A folder of captures that is kept under a size by removing the oldest. */
#ifndef CAPTURE_SPIKE_FOLDER_H
#define CAPTURE_SPIKE_FOLDER_H

#include "model/meta.h"
#include "model/snapshot.h"
#include "util/file.h"
#include "util/msg.h"

struct spike_folder {
	const char *dir;
	uint64_t max_bytes;
	bool gzip;
	uint64_t removed; /* captures, so far */
};

struct spike_capture {
	const char *cgroup;
	int64_t wall_ns; /* names the file */
	const struct meta *meta;
	struct snapshot *const *reading;
	size_t len;
};

/* Makes the folder if need be, and checks that it can be written. */
int spike_folder_open(const struct spike_folder *folder, struct reason *why);

/*
 * Writes a capture, which appears whole or not at all, and sets @path. Returns
 * -EFBIG, and removes nothing, if it alone is over the limit. Only files named
 * as this names them are counted or removed.
 */
int spike_folder_save(struct spike_folder *folder,
		      const struct spike_capture *capture, struct path *path,
		      struct reason *why);

#endif
