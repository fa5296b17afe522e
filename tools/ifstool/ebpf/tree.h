/* SPDX-License-Identifier: GPL-2.0-only */
/* What the loader keeps for each watched cgroup. */
#ifndef EBPF_TREE_H
#define EBPF_TREE_H

#include "ebpf/tracer.h"
#include "model/blame_table.h"
#include "source/source.h"
#include "util/index.h"

/*
 * Each call between a cgroup and the victim covers this much of the victim's
 * wait behind it, and so much cover can be kept for later rounds.
 */
#define CALL_COVERS_NS (10 * NSEC_PER_MSEC)
#define CALLS_KEPT_NS (200 * NSEC_PER_MSEC)

/*
 * Marks what @peers cover of @round, and spends that. Their ns is their cover.
 */
int blame_mark_callers(struct culprits *round, struct culprits *peers);

struct detail {
	const char *group; /* EXTRA_* */
	char *name;
	uint64_t ns, round; /* in which it last grew */
};

/*
 * The largest threads, processes and lock sites of a victim. Start it zeroed.
 */
struct details {
	struct detail *item;
	size_t len, cap;
};

/* @path is a process's cgroup, or NULL. */
int details_add(struct details *details, const struct detail *more,
		const char *path, const char *victim);
void details_free(struct details *details);
/* The function that asked for a lock, out of the names in a stack; or NULL. */
const char *details_site(char *stack);

/*
 * Triggers for the BPF source. The programs wake nobody, since that would
 * disturb the CPU that they measure: a timer has the reader look at the sums.
 */
#define TRIGGER_STEPS 10 /* looks in a window */

struct bpf_trigger {
	struct bpf_trigger *next;
	struct trigger_spec spec;
	int timer_fd;
	bool passed; /* an event has reached min_ns since the last look */
	bool seasoned; /* one has before, so waits older than the trigger were told */
	unsigned int looks;
	struct trigger_look {
		uint64_t at_ns, total_ns;
	} look[TRIGGER_STEPS]; /* the latest ones */
};

/* Adds one to @list. @total_ns is the category's total so far. */
int bpf_trigger_add(struct bpf_trigger **list, const struct trigger_spec *spec,
		    uint64_t total_ns);

/*
 * Tells each trigger on @list of an event that has grown from @from_ns to @ns.
 */
void bpf_trigger_event(struct bpf_trigger *list, int cat, uint64_t from_ns,
		       uint64_t ns);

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
	struct culprits round; /* with its descendants', during a refresh */
	struct culprits peers;
	struct details details;

	struct bpf_trigger *triggers;
};

struct bpf_tree {
	struct tracer *tracer;
	enum hier hier;
	bool blame, details, keep_fresh, every_victim;
	bool unseeded; /* a new group may have tasks that wait already */
	uint64_t rounds, settled_ns;
	uint64_t survey_due_ns; /* of block devices */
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

/* @hier is HIER_V2 or HIER_CPU. Sets @src->absent as tracer_open() does. */
int bpf_tree_open(struct bpf_tree **out, const struct host *host,
		  enum hier hier, struct source *src, struct reason *why);
/* Accepts NULL. */
void bpf_tree_close(struct bpf_tree *tree);

/* -EEXIST: it is watched already. -ENOSPC: there are too many. */
int bpf_tree_add(struct bpf_tree *tree, const struct target *target,
		 struct bpf_group **out);
/* What it gathered last still reaches its ancestors, in the next round. */
void bpf_tree_remove(struct bpf_group *group);

/* Restarts its counters from zero; its ancestors keep theirs. */
void bpf_tree_forget(struct bpf_group *group);

/* Takes the blame from the programs, to each victim and its ancestors. */
int bpf_tree_charge(struct bpf_tree *tree);

/* Brings the totals and histograms up to date. */
int bpf_tree_drain(struct bpf_tree *tree);
/* The same with blame and losses, and upkeep: once before each round. */
int bpf_tree_refresh(struct bpf_tree *tree);

#endif
