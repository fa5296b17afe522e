/* SPDX-License-Identifier: GPL-2.0-only */
/* What the procfs source keeps between rounds. */
#ifndef SOURCE_PROCFS_PROCFS_H
#define SOURCE_PROCFS_PROCFS_H

#include "model/blame_table.h"
#include "source/pressure.h"
#include "source/subtree.h"

/* For how long CPU quotas held the queues of a cgroup, round by round. */

/* A cgroup of the hierarchy that has the cpu controller. */
struct quota {
	struct round_entry entry; /* by directory */
	struct quota *parent; /* NULL at the top, or where it adds nothing */
	bool known; /* it or an ancestor counts throttling */
	bool has_usage;

	/* In this round: */
	uint64_t held_ns; /* summed over CPUs, however many threads were queued */
	uint64_t most_ns; /* no thread in it was held for longer */
	uint64_t used_ns;

	/* As last read: */
	uint64_t throttled_ns, usage_ns;
};

/* Start it zeroed. */
struct quotas {
	struct round_table all;
	struct buffer text;
};

/*
 * The cgroup at @dir, below the mount point @top, read once a round. @born says
 * that it was made since the last. NULL if there is no memory.
 */
struct quota *quota_get(struct quotas *quotas, const char *top, const char *dir,
			bool born);

/* For how long they held a cgroup that used @used_ns, and nobody else. */
uint64_t quota_held_alone(const struct quota *quota, uint64_t used_ns);

void quotas_free(struct quotas *quotas);

/* Each thread's schedstat, from one round to the next. */
struct thread {
	struct round_entry entry;
	enum hier hier; /* a hybrid host lists it in two */
	pid_t tid;
	struct schedstat now, before;
	struct subtree_node *node;
	struct subtree_node
		*last_node; /* NULL if the last round did not list it */
	struct quota *quota; /* the caller's */
};

/* Start it zeroed. */
struct threads {
	struct thread **listed; /* in this round, in order */
	size_t nr, cap;
	struct round_table all;
	uint64_t now_boot_ns, before_boot_ns; /* when those rounds began */
	struct buffer text;
};

void threads_next_round(struct threads *threads);

/*
 * Appends the threads of a cgroup to the list, and counts those that cannot be
 * read in *@hidden. Returns 0 or -ENOMEM.
 */
int threads_list(struct threads *threads, struct subtree_node *node,
		 size_t *hidden);

/*
 * Where listing took long, reads the active ones from @first on again, so that
 * all are as of about the same moment.
 */
void threads_catch_up(struct threads *threads, size_t first);

static inline bool thread_was_active(const struct thread *t)
{
	return t->now.run_ns != t->before.run_ns ||
	       t->now.wait_ns != t->before.wait_ns;
}

/* Whether it was created since the last round began. */
bool thread_is_newborn(struct threads *threads, const struct thread *t);
bool thread_is_runnable(struct threads *threads, const struct thread *t);

/* Whether this kernel keeps schedstat, and lets us read that of @tid. */
bool thread_is_readable(struct threads *threads, const char *tid);

void threads_free(struct threads *threads);

/* memstall and iowait of one cgroup, from its pressure. Start it zeroed. */
struct coarse_stalls {
	struct pressure pressure;
	uint64_t refaults, io_bytes; /* as last read */
	uint64_t total_ns[2]; /* since it was first met; memstall, then iowait */
	struct blame_table blame[2]; /* only limits */
};

/*
 * Reads the v2 cgroup of @node, which is at @path, @span_ns after the last time.
 * @round_ns has what its children gained, and gets what it did. 0 or -ENOMEM.
 */
int stalls_advance(struct coarse_stalls *stalls,
		   const struct subtree_node *node, const struct host *host,
		   const char *path, uint64_t span_ns, uint64_t round_ns[2]);
int stalls_store(const struct coarse_stalls *stalls, struct snapshot *out);
void stalls_free(struct coarse_stalls *stalls);

#endif
