/* SPDX-License-Identifier: GPL-2.0-only */
/* Who took the time. */
#ifndef MODEL_CULPRIT_H
#define MODEL_CULPRIT_H

#include "model/identity.h"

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
};

#define KIND_ANONYMOUS 1U /* its culprits have no names of their own */
#define KIND_NUMBERED 2U /* their ids tell them apart, and are shown */
#define KIND_BLAMELESS 4U /* its time leads to no verdict */

struct kind_info {
	const char *name;
	unsigned int flags;
	const char *words; /* what stands for it, or before a culprit's name */
	/* The first thing to try, or NULL. It may have {victim} and {id}. */
	const char *advice;
};

extern const struct kind_info culprit_kinds[];

/* "NET_RX" for 3; NULL for a vector that Linux does not have. */
const char *softirq_name(uint64_t vector);

/* Returns the kind or -ENOENT. */
int culprit_kind_find(const char *name);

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
	uint64_t rank_ns; /* in a bounded table: its time, which the owner may fade */
};

/* By category, kind and name, and by id too where that is shown. */
bool culprit_same(const struct culprit *a, const struct culprit *b);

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

/* Start it zeroed. It owns the names. Calls that grow it return 0 or -ENOMEM. */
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
void culprits_clear(struct culprits *table);
void culprits_free(struct culprits *table);

#endif
