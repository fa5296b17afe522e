/* SPDX-License-Identifier: GPL-2.0-only */
/* Records a live feed into the history, and notes the incidents in it. */
#ifndef EXPLAIN_CHRONICLE_H
#define EXPLAIN_CHRONICLE_H

#include "explain/explain.h"
#include "feed/feed.h"

/* --keep, --detail and --max-size, for OPT_GROUP on a struct history_config. */
extern const struct opt chronicle_options[];

struct chronicle;

/* Before feed_open(), as it sets what the feed must measure. */
int chronicle_open(struct chronicle **chronicle,
		   const struct history_config *config, struct feed *feed,
		   struct metrics_config *metrics);

/* From the feed's hooks. All of these do nothing for NULL. */
int chronicle_sample(struct chronicle *chronicle, const struct feed_cgroup *cg);
void chronicle_gone(struct chronicle *chronicle, const struct feed_cgroup *cg);
int chronicle_round(struct chronicle *chronicle);
/* Before feed_close(). Returns whether all that was measured is stored. */
bool chronicle_close(struct chronicle *chronicle);

/* Tells one cgroup's episodes of loss from what is usual for it. */

/* Each category, and the pressure that none explains. */
#define NR_LOSSES (CAT_KNOWN + 1)

/* Sums over the time in which it was active, of which the older weighs less. */
struct usual_loss {
	double active_s, cpu_s;
	double lost_s[NR_LOSSES], squares[NR_LOSSES];
	uint64_t seen_ns;
};

struct episode {
	int64_t from_ns, to_ns;
	double excess_ns;
	struct usual_loss during;
	bool changed; /* since it was last reported */
	struct evidence evidence;
	struct snapshot lull; /* the calm intervals since its last */
	struct meta meta; /* the caller adds what a headline needs */
};

/*
 * While an episode lasts, the next level learns from it and watches for a worse
 * one within. Start it zeroed but for the first two members.
 */
#define EPISODE_LEVELS 2

struct detector {
	const char *cgroup;
	struct namer namer;
	struct usual_loss usual[EPISODE_LEVELS];
	struct episode *episode[EPISODE_LEVELS];
};

struct observation {
	const struct snapshot *delta;
	const struct snapshot *own; /* NULL if it has no children */
	int64_t from_ns, to_ns;
};

/* These add to @found the episodes that count, and return 0 or -ENOMEM. */

int detector_observe(struct detector *d, const struct observation *seen,
		     struct incidents *found);
/* Those that go on and have changed. */
int detector_report(struct detector *d, struct incidents *found);
/* Ends them, which leaves nothing to free. */
int detector_end(struct detector *d, struct incidents *found);

#endif
