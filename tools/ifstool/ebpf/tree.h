/* SPDX-License-Identifier: GPL-2.0-only */
/* What the loader keeps for each watched cgroup. */
#ifndef EBPF_TREE_H
#define EBPF_TREE_H

#include "ebpf/tracer.h"
#include "source/source.h"
#include "util/index.h"

/* A victim's culprits, in bounded memory. No I/O. */
#define BLAME_TABLE_ENTRIES 16

/* One category's. Start it zeroed, and end with culprits_free(). */
struct blame_table {
	struct culprits culprits;
	uint64_t last_entry;
	uint64_t known_ns; /* the entries', and that of those that did not fit */
	uint64_t samples, dropped;
};

/* Adds the time and samples of @more, and copies its name if it is new. */
int blame_table_add(struct blame_table *table, const struct culprit *more);

/* Call once a round, so that old culprits give way. */
void blame_table_fade(struct blame_table *table);

/* Fills the blame of @cat in @out, which must already hold its total. */
int blame_table_read(const struct blame_table *table, int cat,
		     struct snapshot *out);

/*
 * Triggers for the BPF source. The programs wake nobody, since that would
 * disturb the CPU that they measure: a timer has the reader look at the sums.
 */
#define TRIGGER_STEPS 10 /* looks in a window */

struct bpf_trigger {
	struct bpf_trigger *next;
	struct trigger_spec spec;
	int timer_fd;
	bool passed; /* an event of min_ns has ended since the last look */
	unsigned int looks;
	struct trigger_look {
		uint64_t at_ns, total_ns;
	} look[TRIGGER_STEPS]; /* the latest ones */
};

/* Adds one to @list. @total_ns is the category's total so far. */
int bpf_trigger_add(struct bpf_trigger **list, const struct trigger_spec *spec,
		    uint64_t total_ns);

/* Tells each trigger on @list of an event. */
void bpf_trigger_event(struct bpf_trigger *list, int cat, uint64_t ns);

/* Whether it fires now. Time that has fired it once does not count again. */
bool bpf_trigger_look(struct bpf_trigger *trigger, uint64_t now_ns,
		      uint64_t total_ns);

void bpf_trigger_free(struct bpf_trigger **list);

/*
 * The watched cgroups of one hierarchy. The programs count an event once, for
 * the nearest of them; draining adds it to that one and to those above it.
 */

/* Leaves rows for the wide ones, and for those that were just removed. */
#define MAX_GROUPS 10000

struct row_span {
	unsigned int first, nr;
};

struct bpf_sum {
	uint64_t total_ns, self_ns, events;
	struct hist hist;
};

struct bpf_group {
	const char *name; /* within @path */
	struct bpf_tree *tree;
	const struct target *target; /* NULL once it is removed */
	char *path; /* "/a/b" */
	uint64_t id;
	struct bpf_group *parent; /* the nearest watched ancestor */
	struct row_span narrow, wide; /* wide: a row a CPU, if it is busy */
	uint64_t fresh_events; /* its rows', since the last round */
	struct bpf_sum cat[TRACER_CATS];
	struct blame_table blame[TRACER_CATS];
	struct culprits fresh; /* of its rows, in the last refresh */

	struct bpf_trigger *triggers;
};

struct bpf_tree {
	struct tracer *tracer;
	enum hier hier;
	bool blame, keep_fresh;
	struct bpf_group **group;
	size_t nr_groups, group_cap;
	size_t nr_removed, nr_wide;
	struct name_map by_name; /* of those that are not removed */
	bool relink; /* a new group may be the parent of older ones */
	uint64_t drained_ns; /* when, on CLOCK_MONOTONIC */
	struct tracer_losses losses;
	struct hist scratch;
	struct culprit_names names;
	struct bpf_group *owner[MAX_ROWS]; /* by row */
};

/*
 * @hier is HIER_V2 or HIER_CPU, and @flags are SOURCE_*. Sets @absent as
 * tracer_open() does.
 */
int bpf_tree_open(struct bpf_tree **out, enum hier hier, unsigned int flags,
		  const char **absent, struct reason *why);
/* Accepts NULL. */
void bpf_tree_close(struct bpf_tree *tree);

/* -EEXIST: it is watched already. -ENOSPC: there are too many. */
int bpf_tree_add(struct bpf_tree *tree, const struct target *target,
		 struct bpf_group **out);
/* What it gathered last still reaches its ancestors, in the next round. */
void bpf_tree_remove(struct bpf_group *group);

/* Restarts its counters from zero; its ancestors keep theirs. */
void bpf_tree_forget(struct bpf_group *group);

/* Brings the totals and histograms up to date. */
int bpf_tree_drain(struct bpf_tree *tree);
/* The same with blame and losses, and upkeep: once before each round. */
int bpf_tree_refresh(struct bpf_tree *tree);

#endif
