/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The history that a node keeps of its cgroups. Times are since the epoch. Calls
 * return 0 or -errno, with the object, the cause and the remedy in @why.
 */
#ifndef HISTORY_HISTORY_H
#define HISTORY_HISTORY_H

#include "capture/capture.h"
#include "util/options.h"

#define HISTORY_DIR "/var/lib/ifstool"
#define STORE_FILE "history.db"

/* An episode in which a cgroup lost far more than it usually does. */
struct incident {
	int64_t from_ns, to_ns;
	uint64_t lost_ns;
	uint64_t weight_ns; /* ranks it: that, or more where the cause is no loss */
	/* Users' text, in one allocation; "" where there is none. */
	const char *cgroup, *container, *verdict, *culprit, *headline;
	int64_t recording; /* set if another has the same times */
};

/* No incident is longer: by then, it is the cgroup's usual. */
#define INCIDENT_MAX_NS HOUR_NS

/* Start it zeroed. */
struct incidents {
	struct incident *item;
	size_t len, cap;
};

/* Copies the texts. Returns 0 or -ENOMEM. */
int incidents_add(struct incidents *list, const struct incident *incident);
void incidents_free(struct incidents *list);

/* Writing. */

struct history_config {
	const char *dir;
	uint64_t keep_ns, detail_ns, max_bytes;
};

#define HISTORY_DEFAULTS                                          \
	{                                                         \
		NULL, 7 * DAY_NS, 12 * HOUR_NS, UINT64_C(1) << 30 \
	}
#define HISTORY_LEAST_BYTES (8 << 20)

/* A block is committed this often. */
#define HISTORY_BLOCK_NS (5 * SECOND_NS)

/* A block, and the incidents that changed in its time. */
struct history_batch {
	struct buffer packed;
	int64_t from_ns, to_ns;
	int64_t first_ns, last_ns; /* the middles of its first and last step */
	uint64_t interval_ns;
	bool clock_stepped; /* since the last one */
	struct incidents incidents;
	struct history_batch *next;
};

/* Accepts NULL. */
void history_batch_free(struct history_batch *batch);

/* A thread does the writing, so that a slow or full disk holds nothing else up. */
struct history_writer;

/* Refuses a folder that has a recorder, or a later version's store. */
int history_writer_open(struct history_writer **writer,
			const struct history_config *config,
			struct reason *why);
/* Takes @batch over. One that cannot be written is reported, and leaves a gap. */
int history_write(struct history_writer *writer, struct history_batch *batch);
/* Waits for what is queued. Returns whether all was written. Accepts NULL. */
bool history_writer_close(struct history_writer *writer);

/* Reading. */

enum history_grain {
	HISTORY_FINEST,
	HISTORY_BY_LENGTH, /* coarser steps for a longer range; totals are the same */
	HISTORY_COARSEST,
};

struct history_request {
	const char *dir;
	struct time_range range;
	uint64_t recording; /* only this one; 0: the latest of any time */
	enum history_grain grain;
	bool node_metrics; /* each cgroup gets the node's intp metrics */
	bool eager; /* settings are in the meta as it goes, not just at the end */
	bool no_sums; /* the caller needs no cg->sum */
	size_t max_facts; /* 0: as many as are useful */
	int (*step)(void *ctx); /* optional: after each step, and for each gap */
};

/*
 * As capture_read(), but a cgroup that @fn leaves with no user after its first
 * sample gets no more, and @now is @delta. Gaps and notes are in the meta.
 */
int history_read(struct capture *capture, const struct history_request *request,
		 capture_sample_fn *fn, void *ctx, struct reason *why);

/* Moves *@ns to the middle of the last step whose middle is before it, if any. */
int history_step_back(const struct history_request *request, int64_t *ns,
		      struct reason *why);

/* What a cgroup lost in minutes that were drawn from the time before a range. */
#define USUAL_SAMPLES 48

struct usual {
	const char *cgroup; /* the caller's */
	size_t samples; /* 0: it is not known */
	double lost_per_s; /* their median, in ns */
	uint64_t within_ns; /* how far back they go */
};

int history_usual(const struct history_request *request, int64_t before_ns,
		  struct usual *usual, size_t nr, struct reason *why);

struct history_gap {
	int64_t from_ns, to_ns;
	struct short_text cause;
};

/* A range at a glance. Start it zeroed, and free it even after an error. */
struct history_survey {
	int64_t from_ns, to_ns;
	struct incidents incidents; /* worst first */
	struct history_gap *gap;
	size_t nr_gaps;
	struct meta meta; /* the gaps again, and notes */
};

/* @selection may narrow it to some cgroups and what is below them. */
struct selection;
int history_survey(struct history_survey *survey,
		   const struct history_request *request,
		   const struct selection *selection, struct reason *why);
void history_survey_free(struct history_survey *survey);

/* The command that explains @incident, as a shell takes it. */
struct phrase incident_command(const struct incident *incident,
			       const char *dir);
/* Its ends, in whole seconds that take all of it in. */
struct short_text incident_from(const struct incident *incident);
struct short_text incident_to(const struct incident *incident);

#endif
