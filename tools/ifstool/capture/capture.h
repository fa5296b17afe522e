/* SPDX-License-Identifier: GPL-2.0-only */
/* Captures: reading and writing them, and the folders that hold them. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "model/meta.h"
#include "model/snapshot.h"
#include "util/file.h"
#include "util/moment.h"
#include "util/text.h"

#define CAPTURE_MAX_FACTS 1024

/* Reads a capture in one pass, in memory that does not grow with its length. */
struct capture_cgroup {
	char *name;
	size_t index; /* in order of appearance */
	uint64_t samples;
	uint64_t intervals; /* those in the range */
	bool gone; /* it was removed after its latest sample */
	int64_t first_wall_ns;
	uint64_t first_mono_ns;
	struct snapshot sum; /* of those so far: span_ns is the duration */
	void *user; /* the caller's */
};

/* Start it zeroed but for @range and @release, and end with capture_free() even after an error. */
struct capture {
	/* An interval is in it if its middle is. It counts from the first sample. */
	struct time_range range;
	bool in_range; /* the latest interval */
	bool native; /* a parent includes its children, unlike in openEuler's */
	struct meta meta; /* empty for openEuler's captures */
	struct capture_cgroup **cgroup;
	size_t nr_cgroups, cgroup_cap;
	uint64_t folded; /* cgroups left out: see capture/rows.h */
	/*
	 * Asked before @cg is folded and freed. It lets go of cg->user and
	 * returns true, or returns false to keep @cg. NULL lets any go.
	 */
	bool (*release)(void *ctx, struct capture_cgroup *cg);
	bool undated; /* times of day only: wall_ns counts from the first midnight */
	bool cut; /* it stops before its end; an unfinished sample was dropped */
};

/*
 * Called for each sample, in file order, once cg->sum is up to date.
 * @delta is NULL for a cgroup's first sample and after a gap, and its span_ns is 0 where
 * stamps repeat. Both snapshots last only for the call. Nonzero stops the
 * reading and is returned.
 */
typedef int capture_sample_fn(void *ctx, struct capture_cgroup *cg,
			      const struct snapshot *now,
			      const struct snapshot *delta);

/*
 * Reads @path (plain or gzip; "-" is stdin). @fn may be NULL. Prints warnings
 * and progress itself. On an error of its own, returns -errno and puts the
 * file, the line and the cause in @why. A file with no sample is an error.
 */
int capture_read(struct capture *capture, const char *path,
		 capture_sample_fn *fn, void *ctx, struct reason *why);

/* A remark on capture->folded, for the path and that number. */
#define CAPTURE_FOLDED_NOTE                 \
	"%s: of its many cgroups, %" PRIu64 \
	" that lost least are counted only in their ancestors; -G reads any one in full"

void capture_free(struct capture *capture);

/* Writes a capture, sample by sample. Errors are -errno. */
struct capture_writer;

/*
 * A name that ends in .gz is compressed, and "-" is stdout. An existing file
 * is moved aside, only at the first flush. @meta is copied and goes before the
 * first sample. @path must outlive the writer. With @sparse, unchanged rows are left out.
 */
int capture_create(struct capture_writer **writer, const char *path,
		   const struct meta *meta, bool sparse, struct reason *why);

/* @before is the cgroup's last reading in this file, or NULL. */
int capture_write(struct capture_writer *writer, const char *cgroup,
		  const struct snapshot *now, const struct snapshot *before);

/* A reading that ends no interval: the time before it was not recorded. */
int capture_write_anew(struct capture_writer *writer, const char *cgroup,
		       const struct snapshot *now);

/* Notes that a cgroup was removed, so that readers can forget it. */
int capture_write_gone(struct capture_writer *writer, const char *cgroup);

/* More about the run, such as an exit status, after at least one sample. */
int capture_write_meta(struct capture_writer *writer, const struct meta *meta);

/* The last row. Readers take a capture that lacks it as cut short. */
int capture_write_end(struct capture_writer *writer);

/* Hands all rows to the kernel: call it after each round. */
int capture_flush(struct capture_writer *writer);

const struct output *capture_output(const struct capture_writer *writer);

/*
 * Flushes and frees, and words the first error of any write. Removes a new file
 * that got no sample. Accepts NULL.
 */
int capture_close(struct capture_writer *writer, struct reason *why);

/*
 * Writes one cgroup's deltas as readings, each one delta late. Start it zeroed.
 * A delta that does not follow on from the last begins anew.
 */
struct rebuilt {
	struct snapshot latest, written;
	uint64_t entries;
	bool held,
		anew; /* @latest is still to be written; and ends no interval */
};

int rebuilt_add(struct rebuilt *r, struct capture_writer *writer,
		const char *cgroup, const struct snapshot *delta);
int rebuilt_flush(struct rebuilt *r, struct capture_writer *writer,
		  const char *cgroup);
void rebuilt_free(struct rebuilt *r);

/* The files that a path stands for: itself, or the runs in a folder. */
#define RUN_FILES_MAX 100000

struct run_files {
	char **path; /* in natural order: run-9 before run-10 */
	size_t len, cap;
};

/* Returns 0, or -errno with @why. Free @files either way. */
int run_files_list(struct run_files *files, const char *path,
		   struct reason *why);
void run_files_free(struct run_files *files);

/* Does @name end as a capture's or a probe's output does? */
bool run_files_is_run(const char *name);

/* Is @path a regular file that starts as one of those does? */
bool run_files_holds_run(const char *path);

/* A folder of captures that is kept under a size by removing the oldest. */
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
