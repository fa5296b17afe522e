/* SPDX-License-Identifier: GPL-2.0-only */
/* From the command line and files to a result. */
#ifndef COMPARE_LOAD_H
#define COMPARE_LOAD_H

#include "compare/result.h"
#include "compare/runs.h"
#include "compare/timeline.h"
#include "feed/feed.h"
#include "util/file.h"
#include "util/options.h"

/* One capture as timelines, one for each cgroup that is wanted. */

enum run_detail {
	RUN_SKIP,
	RUN_TIMES, /* totals alone */
	RUN_BRIEF, /* totals over time, but no bins, and only the culprits of the sum */
	RUN_FULL,
};

/* What else is known of a run. It lasts only for the call of take(). */
struct run_facts {
	const struct meta *meta; /* NULL for a probe */
	struct evidence *evidence; /* only with a timeline; take() may empty it */
	uint64_t lost_events;
};

struct run_reader {
	const struct query *query;
	/* Asked once for each cgroup. Returns an enum run_detail, or -errno. */
	int (*want)(void *ctx, const char *cgroup, size_t *columns);
	/* Takes over a finished timeline, which may have no steps. */
	int (*take)(void *ctx, struct timeline *run,
		    const struct run_facts *facts);
	void *ctx;
	void (*note)(void *ctx, const char *text); /* optional: of each gap */
	/* Optional: the sum that gets the culprits of all its parts, by workload. */
	const char *blamed_sum;
	uint64_t folded; /* set by run_read(): cgroups that were left out */
};

/* Returns 0, or -errno. @why is set unless the error came from want() or take(). */
int run_read(struct run_reader *reader, const char *path, struct reason *why);

/* The JSON Lines of cpujitter, memjitter and irqjitter, read as a timeline. */
#define JITTER_MAX_LINE_BYTES (1 << 20)

/* Whether the file, plain or gzipped, starts like JSON and not like CSV. */
bool jitter_read_detect(const char *path);

/*
 * The subject is the probe's name. Settings that define the measurement are
 * must_match, and a run that is cut short, failed or unqualified has a flaw.
 * Returns 0, or -errno with the file, the line and the cause in @why.
 */
int jitter_read(const char *path, size_t max_columns, struct timeline **out,
		struct reason *why);

/* Reads captures, probes' output, or folders of either, as runs. */
struct runs_request {
	const char *path[NR_SIDES]; /* the second may be NULL */
	struct query query; /* which part of each capture */
	size_t columns; /* of a timeline; 0 for none */
	bool many; /* else a capture of many cgroups needs -G to choose one */
	const char *output; /* refused if it is an input or a capture; or NULL */
};

/* Returns 0, or -errno with @why. Call runs_free() either way. */
int runs_load(struct all_runs *all, const struct runs_request *request,
	      struct reason *why);

/* What report and diff share: their inputs, the gate and the exit status. */
struct compare_config {
	struct runs_request request;
	int basis;
	struct strings rules;
	bool point;
	struct path halves[NR_SIDES]; /* of a folder that holds both sides */
};

/* For OPT_GROUP(), on a struct compare_config. */
extern const struct opt compare_options[];

/*
 * Takes operands as the paths that -b and -c left open. Like the next, it returns
 * 0, or -errno with @why.
 */
int compare_take_paths(struct compare_config *inputs, int argc, char **argv,
		       bool needs_curr, struct reason *why);
/* Call result_free() either way. */
int compare_run(struct compare_config *inputs, struct result *result,
		struct reason *why);
/* An enum status. */
int compare_status(const struct result *result);

#endif
