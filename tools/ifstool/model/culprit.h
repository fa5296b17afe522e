/* SPDX-License-Identifier: GPL-2.0-only */
/* Who took the time. */
#ifndef MODEL_CULPRIT_H
#define MODEL_CULPRIT_H

#include "model/identity.h"
#include "util/file.h"

/* Rows of culprit_kinds[]. One that no code singles out needs no name here. */
enum culprit_kind {
	CULPRIT_CGROUP,
	CULPRIT_SELF, /* tasks of the victim or its descendants */
	CULPRIT_KTHREAD,
	CULPRIT_IDLE, /* the CPU was idle: wake-up latency */
	CULPRIT_HIDDEN, /* outside the reader's cgroup namespace */
	CULPRIT_IRQ,
	CULPRIT_VECTOR,
	CULPRIT_SOFTIRQ,
	CULPRIT_TASK, /* only cpujitter sees these */
	CULPRIT_LIMIT, /* "/a/b/cpu.max"; with no cgroup, only a LIMIT_* */
	CULPRIT_DEVICE, /* "254:0" */
};

#define LIMIT_DEADLINE "sched_runtime"
#define LIMIT_REALTIME "sched_rt_runtime_us"
#define LIMIT_NODE "node_memory"
#define LIMIT_FRAGMENTATION "fragmentation"
#define LIMIT_MEMORY_MAX "memory.max"
#define LIMIT_MEMORY_HIGH "memory.high"
#define LIMIT_SWAP_HIGH "memory.swap.high"
#define LIMIT_MEMORY_V1 "memory.limit_in_bytes"
#define LIMIT_IO_MAX "io.max"
#define LIMIT_IO_V1 "blkio.throttle" /* any of its four files */

#define KIND_ANONYMOUS 1U /* its culprits have no names of their own */
#define KIND_NUMBERED 2U /* their ids tell them apart, and are shown */
#define KIND_BLAMELESS 4U /* its time leads to no verdict */

struct kind_info {
	const char *name;
	unsigned int flags;
	const char *words; /* what stands for it, or before a culprit's name */
	/* The first thing to try, or NULL. It may have {victim}. */
	const char *advice;
};

extern const struct kind_info culprit_kinds[];

/* "NET_RX" for 3; NULL for a vector that Linux does not have. */
const char *softirq_name(uint64_t vector);

/* Returns the kind or -ENOENT. */
int culprit_kind_find(const char *name);

/* How a culprit took the time, if not by running itself. */
enum culprit_via {
	VIA_NONE,
	VIA_NET_RX,
	VIA_KSOFTIRQD,
	VIA_KWORKER,
	VIA_QUOTA, /* by spending one that it shares with the victim */
	VIA_WRITEBACK,
	VIA_JOURNAL,
	VIA_KSWAPD,
	VIA_SHARED, /* of a limit on memory: others hold most of it */
	NR_VIAS,
};

extern const char *const culprit_vias[NR_VIAS];

/* Marks, in the order of culprit_marks[]. */
#define CULPRIT_INFERRED \
	1U /* the time is measured, but who took it is a guess */
#define CULPRIT_REALTIME 2U /* it ran above the reach of weights */
#define CULPRIT_BACKGROUND 4U /* it was taken from threads that asked to wait */
#define CULPRIT_CALLER 8U /* it and the victim wake each other */
#define NR_MARKS 4
/* Time with and without these is told apart in every sum. */
#define PARTING_MARKS (CULPRIT_BACKGROUND | CULPRIT_CALLER)

extern const char *const culprit_marks[NR_MARKS];

/*
 * Between two readings a culprit is matched by (cat, kind, entry); in a sum, as
 * culprit_same() says.
 */
struct culprit {
	int cat;
	enum culprit_kind kind;
	uint64_t entry; /* names one run of a counter; never reused */
	uint64_t id; /* cgroup id, IRQ number or vector */
	uint64_t ns;
	uint64_t samples; /* ns errs by about quantum_ns * sqrt(samples) */
	char *name; /* raw bytes; a cgroup's path starts with a slash */
	uint64_t rank_ns; /* in a bounded table: its time, which the owner may change */
	unsigned char via, marks;
};

/* By category, kind, name, via and marks, and by id too where that is shown. */
bool culprit_same(const struct culprit *a, const struct culprit *b);

/* Its via and marks, as files have them: " via=net_rx caller=1". */
struct short_text culprit_words(const struct culprit *c);
/* Takes one of those words, and ignores any other. */
void culprit_take_word(struct culprit *c, const char *word);

/* The cgroup of a limit, as a path; "" if it has none. */
struct path limit_cgroup(const struct culprit *limit);

/* Programs rely on each of these spellings. */
enum name_style {
	NAME_IN_PROSE, /* "web (docker/3f2a)", "IRQ 24 (eth0)", "its own threads" */
	NAME_IN_REPORT, /* "/docker/3f2a", "IRQ 24 eth0", "its own threads" */
	NAME_IN_LABEL, /* "docker/3f2a", "IRQ 24 (eth0)", "self" */
	NAME_IN_JSON, /* "docker/3f2a", "eth0", "self" */
};

/* Users' text: escape it. @meta, which names containers, may be NULL. */
struct phrase culprit_name(const struct culprit *c, enum name_style style,
			   const struct meta *meta);

/*
 * Start it zeroed. It owns the names. Calls that grow it return 0 or -ENOMEM.
 */
struct culprits {
	struct culprit *item;
	size_t len, cap;
	bool by_id; /* a cgroup that is made again is another culprit */
};

#define for_each_culprit(c, table) \
	array_for_each(c, (table)->item, (table)->len)

int culprits_append(struct culprits *table, const struct culprit *culprit);
/*
 * Adds @more to the same culprit, or appends it. Past @max, the one that ranks
 * lowest goes, and @dropped gets its category and time; else a time of 0.
 */
int culprits_add(struct culprits *table, const struct culprit *more, size_t max,
		 struct culprit *dropped);
/* Finds the same run of the same counter, or NULL. */
struct culprit *culprits_match(const struct culprits *table,
			       const struct culprit *like);
/* Largest first. */
void culprits_sort(struct culprits *table);
/* Removes those that have no time. */
void culprits_drop_empty(struct culprits *table);
void culprits_clear(struct culprits *table);
void culprits_free(struct culprits *table);

/*
 * A branch is the cgroup just below the common ancestor of a culprit and its
 * victim, which is what competes with the victim. @victim is "a/b" or "/".
 */

/* How many bytes of @path, which starts with a slash, name its branch. */
size_t branch_len(const char *path, const char *victim);
/* How many name the common ancestor of two such paths; 0 for the root. */
size_t shared_len(const char *a, const char *b);

/*
 * Gives the deepest cgroup that holds 80% of a branch the time of its subtree,
 * and sorts. It gets the time of the whole branch as its rank_ns. The kubelet's
 * groups are named only if no pod in them stands out.
 */
void culprits_roll_up(struct culprits *table, const char *victim);

/*
 * Merges equal culprits, and sorts. If there are over @room, the cgroups with
 * under 1/@room of the time are merged into ancestors within their branch.
 */
void culprits_condense(struct culprits *table, const char *victim, size_t room);

/*
 * In a table that was rolled up or condensed, the culprit that has @c; or NULL.
 */
const struct culprit *culprits_stand_in(const struct culprits *table,
					const struct culprit *c);

/*
 * Moves each pod with a generated name into its family's made-up cgroup, where
 * the calls above sum it as any subtree. With @for_good, a CronJob's pods are no
 * longer told apart. A pod that cannot be named or moved stays where it is.
 */
void culprits_join_families(struct culprits *table, const char *victim,
			    const struct namer *namer, bool for_good);
/* Gives the pods that still stand by themselves their own paths back. */
void culprits_leave_families(struct culprits *table);
/* Both, around culprits_roll_up(). */
void culprits_roll_up_pods(struct culprits *table, const char *victim,
			   const struct namer *namer);

#endif
