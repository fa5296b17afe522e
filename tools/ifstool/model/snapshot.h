/* SPDX-License-Identifier: GPL-2.0-only */
/* What every source yields and every command works on. */
#ifndef MODEL_SNAPSHOT_H
#define MODEL_SNAPSHOT_H

#include "model/category.h"
#include "model/culprit.h"
#include "model/hist.h"

/* A category's culprits + other_ns + unknown_ns = total_ns. */
struct blame {
	uint64_t total_ns;
	uint64_t other_ns; /* culprits that did not fit the table */
	int64_t unknown_ns; /* can be negative in a delta: see snapshot_settle */
	uint64_t samples, dropped;
	uint64_t quantum_ns; /* the sampling period; 0: exact */
};

struct cat_stat {
	bool present; /* false: not measured, which is not zero */
	bool has_events; /* false: a total only, with no events or histogram */
	bool has_self;
	bool blamed; /* @blame holds, and it may have culprits */
	uint64_t total_ns;
	uint64_t self_ns; /* without descendants */
	uint64_t events;
	uint64_t span_ns; /* the part of the span in which it was measured */
	struct hist hist;
	struct blame *blame; /* apart, as few of a snapshot's slots need one */
};

/* All zeroes unless it is blamed. */
static inline struct blame blame_of(const struct cat_stat *stat)
{
	return stat->blamed ? *stat->blame : (struct blame){};
}

/* Makes it blamed, from zeroes if it was not. NULL if there is no memory. */
struct blame *blame_make(struct cat_stat *stat);

/* The group of counters of events that a source missed. */
#define EXTRA_LOST "lost"

/*
 * The group that marks totals as lower bounds. A counter named after a
 * category, or AT_LEAST_ALL, grows with each interval in which that total is
 * one.
 */
#define EXTRA_AT_LEAST "lower_bound"
#define AT_LEAST_ALL "all"
/* Waiting that is rundelay or throttle, and so is in neither total. */
#define AT_LEAST_UNSPLIT "unsplit_wait_ns"

/*
 * Groups of counters in ns, which list only the largest and start from 0: the
 * victim's threads by name; "NAME" DETAIL_SEPARATOR "/cgroup" for culprits'
 * processes; and the functions in which it waited for locks.
 */
#define EXTRA_THREAD "thread"
#define EXTRA_BACKGROUND "background_thread"
#define EXTRA_PROCESS "process"
#define EXTRA_LOCK_SITE "lock_site"
#define DETAIL_SEPARATOR " in "

/* Whether @group is one of those. */
bool extra_is_list(const char *group);

/* What the hypervisor took from all of the node's CPUs together. */
#define EXTRA_NODE "node"
#define NODE_STEAL "steal_ns"

/*
 * Counters in ns from the cgroup's pressure files. The last is the part of the
 * first in which its threads only idled in io_uring.
 */
#define EXTRA_PSI "psi"
#define PSI_IO "io_some_ns"
#define PSI_MEMORY "memory_some_ns"
#define PSI_IDLE_RING "io_uring_idle_ns"

/* Counters of a disk that the cgroup waits for, each named "254:0 " and one of these. */
#define EXTRA_DISK "disk"
#define DISK_SPAN "ns"
#define DISK_READS "reads"
#define DISK_WRITES "writes"
#define DISK_READ_BYTES "read_bytes"
#define DISK_WRITE_BYTES "write_bytes"

/* Any other series: an intp metric, an interrupt count, lost events. */
struct extra {
	char *group; /* the capture's category column */
	char *name;
	bool gauge;
	uint64_t count; /* a counter's value; for a gauge, readings in @value */
	double value; /* a gauge's readings, summed: see extra_mean() */
};

/*
 * Either a reading, with cumulative counters, or what happened in a span of
 * time: a delta or a sum of deltas. Start it zeroed, reuse it, and end with
 * snapshot_free(). Calls that can grow it return 0 or -ENOMEM.
 */
struct snapshot {
	int64_t wall_ns; /* since the epoch; the end of a span */
	uint64_t mono_ns; /* never falls; only differences have meaning */
	uint64_t span_ns; /* 0 in a reading */
	uint64_t resets; /* times that the counters restarted within the span */
	bool wrap32; /* bucket counts are modulo 2^32, as openEuler prints them */
	bool has_cpu;
	uint64_t cpu_ns; /* CPU time that the cgroup used */
	int64_t cpu_late_ns; /* that was read so much after the rest, or for so much longer */
	struct cat_stat cat[CAT_MAX];
	struct culprits culprits;
	struct extra *extra;
	size_t nr_extras, extra_cap;
};

/* Empties it but keeps its memory. */
void snapshot_clear(struct snapshot *s);
void snapshot_free(struct snapshot *s);
/* For one from calloc(). Accepts NULL. */
void snapshot_delete(struct snapshot *s);
int snapshot_copy(struct snapshot *to, const struct snapshot *from);
/* Only the times, totals and events. */
void snapshot_copy_totals(struct snapshot *to, const struct snapshot *from);

/*
 * What happened between two readings. If any total fell, all counters were
 * reset: the delta counts from 0 and has resets = 1. A category or counter
 * that either reading lacks is absent from the delta.
 */
int snapshot_delta(struct snapshot *delta, const struct snapshot *now,
		   const struct snapshot *before);

bool snapshot_total_fell(const struct snapshot *now,
			 const struct snapshot *before);

/* Whether @now has every series that @before has. */
bool snapshot_covers(const struct snapshot *now, const struct snapshot *before);

/* Adds a delta, or another sum, to @sum. */
int snapshot_add(struct snapshot *sum, const struct snapshot *delta);

/*
 * Readies a delta or sum for display: sorts culprits, largest first, and makes
 * each category's culprits, other and unknown add up to its total_ns with no
 * negative part. Do not add to it afterwards.
 */
void snapshot_settle(struct snapshot *s);

/* Of a span: whether some of that total is of a wait that did not end in it. */
bool snapshot_has_open_wait(const struct snapshot *s, int cat);

/* Whether the source named culprits. Limits can be named without that. */
bool snapshot_has_culprits(const struct snapshot *s);

/* Sums the categories that are present and have one of @flags; false if none is. */
bool snapshot_sum(const struct snapshot *s, unsigned int flags, uint64_t *ns);
#define snapshot_stolen(s, ns) snapshot_sum(s, CATEGORY_STOLEN, ns)
#define snapshot_lost(s, ns) snapshot_sum(s, CATEGORY_LOST, ns)

/* Each appends a series. Leave out one that has no value. */
int snapshot_add_counter(struct snapshot *s, const char *group,
			 const char *name, uint64_t count);
int snapshot_add_gauge(struct snapshot *s, const char *group, const char *name,
		       double value);

/* A counter's value, or 0. */
uint64_t snapshot_count(const struct snapshot *s, const char *group,
			const char *name);

/*
 * Finds the series of @like, starting at *@hint, which it moves past the match.
 */
struct extra *snapshot_match_extra(const struct snapshot *s,
				   const struct extra *like, size_t *hint);

/* Appends a copy of @extra and of its names. */
int snapshot_add_extra(struct snapshot *s, const struct extra *extra);

/* Removes those for which @drop is true. */
void snapshot_drop_extras(struct snapshot *s,
			  bool (*drop)(const struct extra *e, void *arg),
			  void *arg);

/* The sum of the EXTRA_LOST counters. */
uint64_t snapshot_missed(const struct snapshot *s);

/* Of a span: whether that total, or a part of that sum, is a lower bound. */
bool snapshot_at_least(const struct snapshot *s, int cat);
bool snapshot_sum_at_least(const struct snapshot *s, unsigned int flags);
#define snapshot_stolen_at_least(s) snapshot_sum_at_least(s, CATEGORY_STOLEN)
#define snapshot_lost_at_least(s) snapshot_sum_at_least(s, CATEGORY_LOST)
#define snapshot_unsplit_ns(s) \
	snapshot_count(s, EXTRA_AT_LEAST, AT_LEAST_UNSPLIT)

static inline double extra_mean(const struct extra *gauge)
{
	return gauge->value / (double)gauge->count;
}

/* What is left of a cgroup's span once its descendants' spans are taken out. */

/*
 * Takes the totals of @part out of @from. A descendant is read a moment later
 * and so can be ahead: what @from lacks is added to @owed, to be taken from the
 * next span.
 */
void remainder_take_totals(struct snapshot *from, const struct snapshot *part,
			   struct snapshot *owed);

/*
 * The same for histograms and culprits, of the cgroup called @name. Settle
 * @from afterwards. Returns 0 or -ENOMEM.
 */
int remainder_take_detail(struct snapshot *from, const char *name,
			  const struct snapshot *part, struct snapshot *owed);

bool remainder_is_empty(const struct snapshot *s);

/* Leaves the same things measured, and nothing counted. */
void remainder_clear(struct snapshot *s);

#endif
