/* SPDX-License-Identifier: GPL-2.0-only */
/* The running programs of bpf_progs/ifs.bpf.c, and access to their maps. */
#ifndef EBPF_TRACER_H
#define EBPF_TRACER_H

#include "cgroup/target.h"
#include "bpf_progs/shared.h"
#include "model/snapshot.h"
#include "util/file.h"
#include "util/text.h"

struct tracer;

struct tracer_config {
	bool use_v1; /* follow the v1 cpu hierarchy instead of v2 */
	bool io_on_v1;
	bool blame, details;
	bool waits_only; /* neither interrupts nor work on a cgroup's behalf */
	const char *thread; /* as source_thread */
	bool sample_details;
};

/* Counts since the open, for the whole host. */
struct tracer_losses {
	uint64_t missed_runs;
	uint64_t task_table_full;
};

typedef int tracer_blame_fn(const struct blame_key *key,
			    const struct blame_sum *sum, void *arg);

/* Sets @absent, by category, for those that this kernel does not show. */
int tracer_open(struct tracer **out, const struct tracer_config *config,
		const char **absent, struct reason *why);
/* Accepts NULL. */
void tracer_close(struct tracer *tracer);

/* How many rows it takes to keep the CPUs apart: a power of two, up to 16. */
unsigned int tracer_spread(const struct tracer *tracer);

/* Makes the chunk that holds row @index, if there is none yet. */
int tracer_reserve(struct tracer *tracer, unsigned int index);
struct tracer_row *tracer_row(const struct tracer *tracer, unsigned int index);

/* Sends a cgroup's events to the @nr rows from @first on. */
int tracer_watch(struct tracer *tracer, uint64_t id, unsigned int first,
		 unsigned int nr);
/* Call it for each watched cgroup, with the levels in its path. */
void tracer_watch_depth(struct tracer *tracer, unsigned int levels);
void tracer_unwatch(struct tracer *tracer, uint64_t id);

/* From now on, rows note the longest event of at least @ns. */
void tracer_note_longest(struct tracer *tracer, int cat, uint64_t ns);

/* Tells the programs that a partition or a stacked device is on @disk. */
void tracer_stack_device(struct tracer *tracer, dev_t device, dev_t disk);
/* Does that for all that the host has now. */
void devices_survey(struct tracer *tracer);

/*
 * Adds to the rows what waits in progress have gained. @seed looks for old
 * ones.
 */
int tracer_settle(struct tracer *tracer, bool seed);

typedef int tracer_detail_fn(const struct detail_key *key,
			     const struct blame_sum *sum, void *arg);
int tracer_take_details(struct tracer *tracer, tracer_detail_fn *fn, void *arg);

/* Empties the table of blame into @fn, until that returns an error. */
int tracer_take_blames(struct tracer *tracer, tracer_blame_fn *fn, void *arg);
bool tracer_name(const struct tracer *tracer, uint64_t who,
		 struct tracer_name *name);
void tracer_rename(struct tracer *tracer, uint64_t who,
		   const struct tracer_name *name);

void tracer_losses(const struct tracer *tracer, struct tracer_losses *losses);

/* Fills the table in which the programs look up a duration's bucket. */
void tracer_fill_buckets(__u8 table[BUCKET_LEVELS * BUCKET_STEPS]);

/* Loading BPF programs, and hanging them on tracepoints that may be missing. */
struct bpf_object_skeleton;
struct bpf_program;

/*
 * Start it zeroed. Nothing is pinned, so the programs go with the descriptors,
 * however the process ends.
 */
struct attachments {
	int fd[80];
	int nr;
};

/* Call first: checks what any program needs, and quiets libbpf. */
int attach_prepare(struct reason *why);
int attach_load(struct bpf_object_skeleton *skeleton, struct reason *why);

/* For a program whose section names its tracepoint. */
int attach_typed(struct attachments *links, const struct bpf_program *program);

/* One that is missing costs only detail, and is no error. */
int attach_if_there(struct attachments *links,
		    const struct bpf_program *program, const char *name);

/*
 * Both or neither, the end first so that no start is left open. -ENOENT: the
 * kernel lacks one of the tracepoints.
 */
int attach_pair(struct attachments *links, const struct bpf_program *start,
		const char *start_name, const struct bpf_program *end,
		const char *end_name);

/* Device interrupts; and on x86 those that bypass their tracepoints. */
int attach_hardirqs(struct attachments *links, const struct bpf_program *device,
		    const struct bpf_program *vector,
		    const struct bpf_program *end);

/* The name of an x86 system vector, or NULL. */
const char *attach_vector_name(uint64_t vector);

/* Runs that the kernel skipped because the program was already on that CPU. */
uint64_t attach_missed_runs(const struct bpf_object_skeleton *skeleton);

void attach_close(struct attachments *links);

/* Whether this kernel's contended spinlocks pass the lock tracepoints. */

/* NULL if they do, else why not. @features are FEATURE_*. */
const char *spinlock_untraced(unsigned int features);

/* From the word that stands for a culprit to its kind and name. */
#define NAME_CACHE_SLOTS 2048

/* Start it zeroed. */
struct culprit_names {
	uint64_t top_id; /* the highest cgroup that we can see */
	char *top_path;
	bool memory_on_v1, io_on_v1;
	struct cached_path {
		uint64_t id;
		char *path; /* NULL: it is not at or below the top */
	} cache[NAME_CACHE_SLOTS];
	struct tracer_name latest;
	struct path made; /* the latest name that is not in the cache */
};

/* Paths start from what is mounted at @mount; the rest is hidden. */
int culprit_names_root(struct culprit_names *names,
		       const struct host_mount *mount);

/*
 * Sets the kind, id and name, which lasts until the next call. -ENOENT: its
 * name was not noted.
 */
int culprit_names_find(struct culprit_names *names, const struct tracer *tracer,
		       uint64_t who, struct culprit *culprit);

/* A v1 cgroup may have been noted under another name than @leaf. */
void culprit_names_rename(struct culprit_names *names, struct tracer *tracer,
			  uint64_t id, const char *leaf);

void culprit_names_free(struct culprit_names *names);

#endif
