/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which cgroups, from when, to when: one query and one loop that yield
 * snapshots, live, from a capture or from the history. Every command that follows cgroups is a
 * set of hooks on it. Calls return 0 or -errno, and may leave the cause in
 * feed->why.
 */
#ifndef FEED_FEED_H
#define FEED_FEED_H

#include <sys/queue.h>

#include "capture/capture.h"
#include "history/history.h"
#include "intp/metrics.h"
#include "source/sampler.h"
#include "util/index.h"
#include "util/ticker.h"

struct query {
	struct selection selection;
	const char *source; /* NULL: auto */
	const char *capture; /* NULL: live; the same as @history if that is set */
	struct time_range range; /* of a capture */
	const char *history; /* its folder */
	uint64_t recording;
};

/* For OPT_GROUP, on a struct query. */
extern const struct opt query_live_options[]; /* -G, -p, --pod and --source */
extern const struct opt query_range_options[]; /* --from and --to */
extern const struct opt query_capture_options[]; /* -G, --pod and the range */
extern const struct opt query_history_options[]; /* --history and --recording */

/*
 * Takes the capture, if there is one, from a command's operands. Without one, a
 * range means the default history.
 */
int query_take_capture(struct query *query, int argc, char **argv,
		       struct reason *why);

static inline struct history_request query_request(const struct query *query)
{
	return (struct history_request){ query->history, query->range,
					 query->recording };
}

struct feed_cgroup {
	char *name; /* "docker/3f2a", or "/" */
	bool named; /* asked for, so it stays listed until feed_close() */
	bool gone;
	uint64_t samples; /* so far; of a capture, in the range */
	/*
	 * In the sample hook. All but @now are NULL at first, and @offset_ns
	 * counts from then. @own is the part of @delta that no other cgroup's
	 * has: see source/sampler.h. A capture that has @own has no @now.
	 */
	const struct snapshot *now, *delta, *own;
	uint64_t offset_ns;
	void *user; /* the caller's, or user_size zeroed bytes of the feed's */
	/* Live, until it is gone: */
	struct watched *live;
	const struct snapshot *before;
	struct metrics *metrics; /* closed by the feed */
	/* From a capture: */
	struct capture_cgroup
		*recorded; /* its sum is for feeds with no sample hook */
	bool pinned; /* set it to keep the cgroup from being folded */
	/* The feed's: */
	uint64_t first_mono_ns;
	struct held_sample *held;

	TAILQ_ENTRY(feed_cgroup) link;
};

/* Beside SOURCE_*. A tree is the whole host unless named, with CPU times. */
#define FEED_TREE 0x1000U
/* Of a history: each step as it is stored, no sums, and facts that fit a capture. */
#define FEED_VERBATIM 0x2000U
#define FEED_VERBATIM_FACTS 640

/*
 * The first member of the caller's own structure, which the hooks get. Start it
 * zeroed but for the first two groups.
 */
struct feed {
	const struct query *query;
	struct reason *why;
	/*
	 * With SOURCE_OWN_DETAIL, a capture too has @own, rounds and removals.
	 */
	unsigned int flags;
	/*
	 * Live. An interval paces such a capture, whose end then awaits @stop.
	 */
	uint64_t interval_ns, duration_ns;
	struct metrics_config *metrics; /* added to named cgroups' readings */
	size_t user_size;

	/* Each hook is optional. */
	int (*sample)(void *owner, struct feed_cgroup *cg);
	int (*round)(
		void *owner); /* after each; live, the first has no deltas */
	/* Returns whether to take a round. Without it, each event takes one. */
	int (*wake)(void *owner, enum ticker_event event);
	void (*gone)(void *owner, struct feed_cgroup *cg);
	void (*release)(void *owner,
			struct feed_cgroup *cg); /* it leaves the list */

	bool stop; /* a hook may set it */
	bool exhausted; /* no live cgroup is left, or a paced capture is at its end */
	bool partial; /* a named one was removed, or the capture is cut short */
	uint64_t rounds, round_start_ns;

	TAILQ_HEAD(, feed_cgroup) cgroups;
	struct meta *meta; /* the capture's, or what describes the source */
	struct ticker ticker; /* open from feed_run() to feed_close() */
	struct sampler *sampler; /* or NULL */
	struct capture capture;
	/* The feed's: */
	struct meta described;
	struct name_map chosen;
	struct phrase label;
};

#define for_each_feed_cgroup(cg, feed)                                   \
	for (struct feed_cgroup *cg = TAILQ_FIRST(&(feed)->cgroups); cg; \
	     cg = TAILQ_NEXT(cg, link))

/* Live, it lists the named cgroups. Call feed_close() either way. */
int feed_open(struct feed *feed);
/* Until the duration or the capture ends, or a signal or a hook stops it. */
int feed_run(struct feed *feed);
/* A live round at once, as from the wake hook. */
int feed_round(struct feed *feed);
void feed_close(struct feed *feed);

/* Of a live feed that is open. */
struct host *feed_host(const struct feed *feed);

/* Says on stderr which times a history lacks. */
void feed_warn_gaps(const struct feed *feed);
/* For a command that lists all of a capture's cgroups. */
void feed_warn_folded(const struct feed *feed);
/* Says on stderr what the live source is, and what it cannot do. */
void feed_announce(const struct feed *feed, const char *doing);
/*
 * For a caller that needs only deltas, from its sample hook: restarts @cg's
 * counters from zero where the source can, so that nothing holds its histograms
 * and culprits between rounds.
 */
void feed_forget(struct feed *feed, struct feed_cgroup *cg);

/* The strings last until the next call. */
struct identity feed_identify(struct feed *feed, const struct feed_cgroup *cg);
/* Looks again for a container's name. Returns as identity_update() does. */
int feed_rename(struct feed *feed, const struct feed_cgroup *cg,
		struct identity *id);
/*
 * Adds to @meta the containers of a live cgroup and, with @culprits, of those
 * that its delta blames, while their runtime still knows them; and with those,
 * the settings that advice needs.
 */
int feed_describe(struct meta *meta, const struct feed_cgroup *cg,
		  bool culprits);

/* Adds the container of the cgroup at @path, and all of its settings. */
void feed_describe_path(struct meta *meta, struct host *host, const char *path);

/* Between the feed's own files. */
struct feed_cgroup *feed_add(struct feed *feed, const char *name, bool named);
void feed_remove(struct feed *feed, struct feed_cgroup *cg);
int feed_deliver(struct feed *feed, struct feed_cgroup *cg);
int live_open(struct feed *feed);
int recorded_run(struct feed *feed);
/* These return 1 once the feed is stopped. @delta is NULL if there is none. */
int replay_hold(struct feed *feed, struct feed_cgroup *cg,
		const struct snapshot *delta);
int replay_finish(struct feed *feed);
void replay_free(struct held_sample *held);

/* A live feed that writes a capture. */

/*
 * Start it zeroed but for the feed's settings, its wake hook, and the first
 * group.
 */
struct recorder {
	struct feed feed;
	const char *output;
	bool record_command; /* the whole kernel command line */
	bool quiet; /* do not say which source was chosen */
	int (*round)(void *owner); /* once a round is written */

	struct snapshot sum; /* of the named cgroups together, so far */
	/* The recorder's: */
	struct capture_writer *writer;
	size_t facts_written;
	uint64_t span_ns, round_span_ns;
	bool announced_old;
};

/* Opens the source and the output; feed_run() records. Close it either way. */
int recorder_open(struct recorder *rec);
/* Appends @closing to the description. NULL leaves the capture cut. */
int recorder_close(struct recorder *rec, const struct meta *closing);

#endif
