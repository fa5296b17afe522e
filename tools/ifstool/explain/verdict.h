/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides what cost a cgroup the most time, over a span and in its worst spike. */
#ifndef EXPLAIN_VERDICT_H
#define EXPLAIN_VERDICT_H

#include "model/snapshot.h"

enum cause {
	CAUSE_QUIET,
	CAUSE_NEIGHBOUR,
	CAUSE_OWN_QUOTA,
	CAUSE_OWN_THREADS,
	CAUSE_INTERRUPTS,
	CAUSE_LOCKS,
	CAUSE_HYPERVISOR,
	CAUSE_UNEXPLAINED,
	CAUSES,
};

/* The meta rows by which a capture says which spike it was saved for. */
#define META_TRIGGER "trigger"
#define META_SPIKE_CATEGORY "spike_category"
#define META_SPIKE_FROM "spike_from_ns"
#define META_SPIKE_TO "spike_to_ns"

/* A few neighbouring intervals. Offsets count from the first sample. */
struct spike {
	bool found;
	bool marked; /* by evidence_mark(); else it holds the longest event */
	bool open; /* its blame is incomplete, so the next interval joins it */
	int cat;
	uint64_t from_ns, to_ns;
	uint64_t longest_ns; /* the lower edge of its highest bucket */
	struct snapshot sum;
};

/* What is known about one cgroup. Start it zeroed. */
struct evidence {
	struct snapshot sum;
	uint64_t intervals;
	int64_t origin_wall_ns; /* the time at offset 0 */
	struct spike spike;
};

/* Makes the spike the intervals between two offsets. Call it before adding. */
void evidence_mark(struct evidence *ev, int cat, uint64_t from_ns,
		   uint64_t to_ns);

/* @end_ns is the offset of the interval's end. Returns 0 or -ENOMEM. */
int evidence_add(struct evidence *ev, const struct snapshot *delta,
		 uint64_t end_ns);

/* @to must be zeroed. Free it even after -ENOMEM. */
int evidence_copy(struct evidence *to, const struct evidence *from);
void evidence_free(struct evidence *ev);

struct verdict_limits {
	double share; /* a cause counts from this share of the CPU time used */
	uint64_t spike_ns; /* or from one event this long */
};

#define VERDICT_DEFAULTS                  \
	{                                 \
		0.05, 100 * NSEC_PER_MSEC \
	}

struct verdict {
	enum cause cause;
	bool certain; /* false: what would decide it was not measured */
	bool by_spike;
	const struct snapshot *basis; /* the sum, or the spike's */
	uint64_t cause_ns; /* measured time behind the cause, within @basis */
	const struct culprit *chief; /* its largest culprit, or NULL */
	uint64_t floor_ns; /* the least loss that counts over the whole span */
};

/* Settles @ev, which the verdict points into: add nothing afterwards. */
void verdict_reach(struct verdict *verdict, struct evidence *ev,
		   const struct verdict_limits *limits);

/* Whether @culprit's time is part of @cause. */
bool cause_includes(enum cause cause, const struct culprit *culprit);

/* "own-quota" */
const char *cause_name(enum cause cause);

/* Of a settled snapshot: the largest culprit in @cat, or NULL. */
const struct culprit *largest_culprit(const struct snapshot *s, int cat);

#endif
