/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes' results, and their output. */
#ifndef JITTER_RUN_H
#define JITTER_RUN_H

#include "model/culprit.h"
#include "model/meta.h"
#include "util/text.h"

/*
 * The probes' histogram: exact below 256, then 128 equal bins per doubling, so
 * a bin's upper edge is within 0.8% of every value in it.
 */
#define FINEHIST_BITS 7
#define FINEHIST_BLOCK (1U << FINEHIST_BITS)
#define FINEHIST_BLOCKS (64 - FINEHIST_BITS + 1)

/* Zero-initialised is empty. A doubling takes memory only once it is used. */
struct finehist {
	uint64_t *block[FINEHIST_BLOCKS];
};

/* Both edges are inclusive. Zero-initialise to start an iteration. */
struct finehist_bin {
	uint64_t low;
	uint64_t high;
	uint64_t count;
	unsigned int next;
};

int finehist_add(struct finehist *hist, uint64_t value, uint64_t count);
int finehist_merge(struct finehist *into, const struct finehist *from);
void finehist_clear(struct finehist *hist);
void finehist_free(struct finehist *hist);

/* The lowest value in the bin of @value. */
uint64_t finehist_low_edge(uint64_t value);

/* Steps to the next non-empty bin, in rising order. */
bool finehist_next(const struct finehist *hist, struct finehist_bin *bin);

/* The upper edge of the bin with the sample of rank ceil(q * n); 0 if empty. */
uint64_t finehist_quantile(const struct finehist *hist, double q);

/* What the three jitter probes measure, and the statistics of one population. */

/* The version of the JSON Lines records. */
#define JITTER_FORMAT 1

enum jitter_tool {
	JITTER_CPU,
	JITTER_MEM,
	JITTER_IRQ,
	JITTER_NR_TOOLS
};

enum jitter_metric {
	JITTER_LOOP,
	JITTER_GAP, /* the loop's iterations from the gap floor up */
	JITTER_READ,
	JITTER_RMW,
	JITTER_CHASE,
	JITTER_FIRST_TOUCH,
	JITTER_MMAP,
	JITTER_HARDIRQ,
	JITTER_SOFTIRQ,
	JITTER_WAIT,
	JITTER_UNHANDLED,
	JITTER_NAPI,
	JITTER_NR_METRICS
};

/* The parts of cpujitter's gap time. They never overlap. */
enum jitter_part {
	JITTER_PART_HARDIRQ,
	JITTER_PART_SOFTIRQ,
	JITTER_PART_TASKS,
	JITTER_PART_THROTTLE,
	JITTER_PART_STOPPED,
	JITTER_NR_PARTS
};

struct jitter_metric_info {
	const char *name; /* in the probes' output and in --threshold */
	const char *brief; /* in reports and gates */
	const char *unit;
	enum jitter_tool tool;
	const char *help;
};

extern const char *const jitter_tool_names[JITTER_NR_TOOLS];
extern const char *const jitter_part_names[JITTER_NR_PARTS];
extern const struct jitter_metric_info jitter_metrics[JITTER_NR_METRICS];

/* Takes either name; returns the metric or -ENOENT. */
int jitter_metric_find(const char *name);

/* Zero-initialised is empty; min and max mean nothing while count is 0. */
struct jitter_stats {
	uint64_t count;
	uint64_t sum;
	uint64_t min;
	uint64_t max;
	uint64_t over; /* strictly above the threshold */
	struct finehist hist;
};

/* These return -ERANGE if the count or the sum would overflow. */
int jitter_stats_add(struct jitter_stats *stats, uint64_t value,
		     uint64_t count);
int jitter_stats_merge(struct jitter_stats *into,
		       const struct jitter_stats *from);
void jitter_stats_clear(struct jitter_stats *stats);
void jitter_stats_free(struct jitter_stats *stats);

/* An upper bound, within 1% of the true quantile and never above the maximum. */
uint64_t jitter_stats_quantile(const struct jitter_stats *stats, double q);

/*
 * One run of a jitter probe. The probe adds observations to the open window
 * and closes it; the run hands each window to a sink and folds it into the
 * totals, so the totals are exactly what was reported.
 *
 * Times count in ns from start_ns. Functions return 0 or a negative errno.
 */
#define JITTER_MAX_SERIES 32768
#define JITTER_NAME_BYTES 64
#define JITTER_MAX_CULPRITS 48
#define JITTER_NO_THRESHOLD UINT64_MAX

/* Why a window or a run is unqualified: one bit each in a quality mask. */
enum jitter_flaw {
	JITTER_UNSTABLE_COUNTER,
	JITTER_COUNTER_BACKWARDS,
	JITTER_CLOCK_MISMATCH,
	JITTER_MIGRATED,
	JITTER_BUFFER_LOSS,
	JITTER_LATE_SAMPLES,
	JITTER_UNREADABLE,
	JITTER_HOTPLUG,
	JITTER_EXPLAIN_LOSS,
	JITTER_INTERRUPTED,
	JITTER_NO_OBSERVATIONS,
	JITTER_NR_FLAWS
};

/* What was seen but did not become an observation. */
enum jitter_count {
	JITTER_DISCARDED, /* cpujitter and memjitter: invalid samples */
	/* Pairing gaps. */
	JITTER_IRQ_NO_ENTRY,
	JITTER_IRQ_NO_EXIT,
	JITTER_SOFT_NO_RAISE,
	JITTER_SOFT_NO_ENTRY,
	JITTER_SOFT_NO_EXIT,
	/* Losses. The last two report the same loss, so they are never added. */
	JITTER_LATE,
	JITTER_BAD_RECORDS,
	JITTER_SERIES_DROPPED,
	JITTER_HOTPLUGS,
	JITTER_BUFFER_EVENTS,
	JITTER_BUFFER_MARKERS,
	JITTER_NR_COUNTS
};

#define JITTER_FIRST_PAIR_GAP JITTER_IRQ_NO_ENTRY
#define JITTER_LAST_PAIR_GAP JITTER_SOFT_NO_EXIT

enum jitter_kind {
	JITTER_NO_SOURCE,
	JITTER_LINE,
	JITTER_VECTOR,
	JITTER_SOFT,
	JITTER_DEVICE
};

/* Compared as bytes: build it with jitter_key_init(). */
struct jitter_key {
	enum jitter_metric metric;
	int cpu;
	enum jitter_kind kind;
	int number; /* -1 for none */
	char name[JITTER_NAME_BYTES]; /* untrusted */
};

struct jitter_budget {
	uint64_t max;
	uint64_t at;
	uint64_t over;
};

struct jitter_population {
	struct jitter_stats stats;
	struct jitter_budget budget; /* NAPI only */
};

struct jitter_series {
	struct jitter_key key;
	struct jitter_population window;
	struct jitter_population total;
	struct jitter_series *chain;
};

struct jitter_sample {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t value;
	uint64_t budget; /* NAPI only */
};

struct jitter_explanation {
	unsigned int measured; /* one bit a part */
	uint64_t ns[JITTER_NR_PARTS];
	bool has_tasks;
	bool has_steal;
	uint64_t steal_ns;
	/* Their cat is a part. Tasks, and their cgroups, are two views of one time. */
	struct culprits culprits;
};

/* A window, or all reported windows together. */
struct jitter_span {
	uint64_t index;
	uint64_t start_ns;
	uint64_t end_ns;
	bool partial; /* shorter than the interval */
	unsigned int flaws;
	uint64_t observations;
	uint64_t counts[JITTER_NR_COUNTS];
	uint64_t active_ns; /* spent in capture */
	uint64_t max_unobserved_ns; /* the longest pause between two captures */
	uint64_t gap_count;
	uint64_t gap_ns;
	struct jitter_explanation explanation;
};

struct jitter_config {
	enum jitter_tool tool;
	int cpu;
	uint64_t interval_ns;
	uint64_t duration_ns; /* 0 is unbounded, like samples */
	uint64_t samples;
	uint64_t threshold[JITTER_NR_METRICS];
	uint64_t gap_floor_ns;
	unsigned int metrics; /* one bit for each that is measured */
	bool raw;

	bool details;
	bool explain;
};

struct jitter_hotplug {
	uint64_t noticed_ns;
	int cpu;
	bool online;
	bool observed;
};

struct jitter_run;

struct jitter_sink {
	int (*meta)(struct jitter_run *run);
	int (*sample)(struct jitter_run *run, const struct jitter_key *key,
		      const struct jitter_sample *sample);
	int (*window)(struct jitter_run *run);
	int (*hotplug)(struct jitter_run *run,
		       const struct jitter_hotplug *change);
	int (*end)(struct jitter_run *run);
};

struct jitter_run {
	struct jitter_config config;
	const struct jitter_sink *sink;
	void *out; /* the sink's */

	struct meta build;
	struct meta settings; /* alike in runs that may be compared */
	struct meta host;
	struct meta probe; /* the counter, the mapping or the trace instance */
	struct meta observed; /* memjitter: the mapping just before it goes */

	uint64_t start_ns; /* CLOCK_MONOTONIC */
	uint64_t start_unix_ns;
	bool started; /* meta was written, so an end record is due */

	struct jitter_series **series; /* sorted whenever a sink is called */
	size_t nr_series;
	size_t nr_sorted;
	struct jitter_series **chains;
	struct jitter_span window;
	struct jitter_span total;

	uint64_t emitted; /* raw samples written */
	int signal; /* that stopped it, or 0 */
	bool cleanup_failed;
	struct reason error; /* the first failure */
};

struct jitter_flaw_info {
	const char *name;
	const char *help;
};

extern const struct jitter_flaw_info jitter_flaws[JITTER_NR_FLAWS];
extern const char *const jitter_count_names[JITTER_NR_COUNTS];
extern const char *const jitter_kind_names[];

void jitter_run_init(struct jitter_run *run, enum jitter_tool tool);
void jitter_run_free(struct jitter_run *run);
/* As reason_set(), but it keeps the first message. */
#define jitter_fail(run, err, ...)                                   \
	reason_set((run)->error.text[0] ? NULL : &(run)->error, err, \
		   __VA_ARGS__)

/* Writes the meta record. Set start_ns and start_unix_ns first. */
int jitter_run_start(struct jitter_run *run);
/* Writes the end record, if the run started. Returns the exit status. */
int jitter_run_end(struct jitter_run *run);
int jitter_run_status(const struct jitter_run *run);
/* "completed", "interrupted" or "failed". */
const char *jitter_run_execution(const struct jitter_run *run);
/* How many more observations --samples allows. */
uint64_t jitter_run_wanted(const struct jitter_run *run);

void jitter_key_init(struct jitter_key *key, enum jitter_metric metric,
		     int cpu);
/* Finds or adds a series; -E2BIG past JITTER_MAX_SERIES. */
int jitter_run_series(struct jitter_run *run, const struct jitter_key *key,
		      struct jitter_series **series);
/* Adds @count equal observations to the open window. */
int jitter_run_add(struct jitter_run *run, struct jitter_series *series,
		   uint64_t value, uint64_t count);
/* Adds one, and writes it in raw mode. */
int jitter_run_sample(struct jitter_run *run, struct jitter_series *series,
		      const struct jitter_sample *sample);
/* Counts something in the open window, with the flaw that it implies. */
void jitter_run_count(struct jitter_run *run, enum jitter_count what,
		      uint64_t count);
void jitter_run_flaw(struct jitter_run *run, enum jitter_flaw flaw);
int jitter_run_hotplug(struct jitter_run *run,
		       const struct jitter_hotplug *change);

/* Where the open window is due to end, and whether the duration ends with it. */
uint64_t jitter_window_due(const struct jitter_run *run);
bool jitter_window_is_last(const struct jitter_run *run);
/* Reports the open window as ending at @end_ns, and opens the next. */
int jitter_window_close(struct jitter_run *run, uint64_t end_ns);

/* Pools one metric of the open window, or of the totals, into the empty @pool. */
int jitter_run_pool(const struct jitter_run *run, enum jitter_metric metric,
		    bool total, struct jitter_population *pool,
		    const struct jitter_key **max_key);
/* NaN for a span of no length. */
double jitter_span_active_percent(const struct jitter_span *span);
uint64_t jitter_span_pair_gaps(const struct jitter_span *span);
/* Gap time less its measured parts. Negative if the kernel counted more. */
int64_t jitter_span_unexplained(const struct jitter_span *span);
/* When the table is full, or memory is, the smallest is left out. */
static inline void
jitter_explanation_blame(struct jitter_explanation *explanation,
			 const struct culprit *culprit)
{
	struct culprit dropped;

	culprits_add(&explanation->culprits, culprit, JITTER_MAX_CULPRITS,
		     &dropped);
}

/* The two forms of the probes' output. Both write to the FILE in run->out. */
extern const struct jitter_sink jitter_text_sink;
extern const struct jitter_sink jitter_json_sink;

/* One line: a JSON object, or @title and then KEY=VALUE words. */
int jitter_json_facts(const struct meta *facts, FILE *out);
void jitter_text_facts(const char *title, const struct meta *facts, FILE *out);

/* Every window is flushed, so that a reader can follow and a kill loses little. */
static inline int jitter_flush(FILE *out)
{
	return fflush(out) || ferror(out) ? -(errno ?: EIO) : 0;
}

#endif
