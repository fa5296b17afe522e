/* SPDX-License-Identifier: GPL-2.0-only */
/* The running programs of ebpf/progs/ifs.bpf.c, and access to their maps. */
#ifndef EBPF_TRACER_H
#define EBPF_TRACER_H

#include "ebpf/progs/shared.h"
#include "util/msg.h"

struct tracer;

struct tracer_config {
	bool use_v1; /* follow the v1 cpu hierarchy instead of v2 */
	bool blame;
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

/* Empties the table of blame into @fn, until that returns an error. */
int tracer_take_blames(struct tracer *tracer, tracer_blame_fn *fn, void *arg);
bool tracer_name(const struct tracer *tracer, uint64_t who,
		 struct tracer_name *name);
void tracer_rename(struct tracer *tracer, uint64_t who,
		   const struct tracer_name *name);

void tracer_losses(const struct tracer *tracer, struct tracer_losses *losses);

/* Fills the table in which the programs look up a duration's bucket. */
void tracer_fill_buckets(__u8 table[BUCKET_LEVELS * BUCKET_STEPS]);

#endif
