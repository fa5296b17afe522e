/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides what cost a cgroup the most time, over a span and in its worst spike.
 */
#ifndef EXPLAIN_EXPLAIN_H
#define EXPLAIN_EXPLAIN_H

#include "model/snapshot.h"
#include "output/table.h"
#include "util/file.h"

struct advice;
struct usual;
struct verdict;

/* A verdict that can be given: a row of causes[]. */
struct cause {
	const char *name;
	const char *subject; /* who took the time, where no culprit is named */
	/* What to try next, with {victim}. */
	const char *advice[2];
	bool is_own_doing; /* a busy, healthy cgroup has it too, so it is never a second cause */
	bool culprits_advice; /* that of the culprit's kind comes first, if it has any */
	/*
	 * A category names its verdict. Or this takes the time of some
	 * culprits.
	 */
	bool (*claims)(const struct culprit *c);

	/*
	 * Optional: the headline in place of the usual, and the first advice.
	 */
	struct phrase (*headline)(const struct verdict *v, const char *who,
				  const char *victim, const struct meta *meta);
	void (*advise)(struct advice *a, const struct verdict *v);
	const char *pod_advice; /* for a victim in a pod, in place of @advice */
};

#define CAUSES_MAX 32

/* Of two that weigh the same, the earlier wins. Keep the first and the last. */
extern const struct cause causes[];
extern const size_t nr_causes;
#define CAUSE_QUIET (&causes[0])
#define CAUSE_UNEXPLAINED (&causes[nr_causes - 1])

/* What a category's time counts towards, until its culprits say otherwise. */
const struct cause *category_cause(int cat);
const struct cause *cause_named(const char *name);
const struct cause *culprit_cause(const struct culprit *culprit);

/* False for what a healthy cgroup does to itself, or asked for. */
bool culprit_is_foreign(const struct culprit *culprit);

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

/* What is known about one cgroup. Start it zeroed but for the first two members. */
struct evidence {
	const char *victim;
	struct namer namer; /* optional: finds families of pods */
	struct snapshot sum;
	struct snapshot lead; /* the latest intervals, while a wait goes on */
	uint64_t intervals;
	uint64_t end_ns,
		absent_ns; /* the last offset, and the time between intervals */
	int64_t origin_wall_ns; /* the time at offset 0 */
	struct spike spike;
};

/* Names the victim, and marks the spike that a capture was saved for, if any. */
void evidence_begin(struct evidence *ev, const char *victim,
		    const struct meta *meta);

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
	bool one_thread; /* the cgroup's CPU time is not the victim's alone */
};

#define VERDICT_DEFAULTS                  \
	{                                 \
		0.05, 100 * NSEC_PER_MSEC \
	}

struct verdict {
	const struct cause *cause;
	int cat; /* its largest category, or that of the spike */
	bool certain; /* false: what would decide it was not measured */
	bool by_spike;
	const struct snapshot *basis; /* the sum, or the spike's */
	uint64_t cause_ns; /* measured time behind the cause, within @basis */
	const struct culprit *chief; /* of its largest branch, or NULL */
	uint64_t floor_ns; /* the least loss that counts over the whole span */
	bool background; /* only threads that asked to wait were seen to */
	/*
	 * Another cause that matters too; its @cause is NULL if there is none.
	 */
	struct second_cause {
		const struct cause *cause;
		int cat;
		uint64_t cause_ns;
		const struct culprit *chief;
	} also;
};

/* The verdict that @v->also would be by itself. */
struct verdict verdict_second(const struct verdict *v);

/* The culprit that stands out in @s, which is rolled up; or NULL. */
const struct culprit *verdict_main_culprit(const struct snapshot *s);

/* The largest culprit of that kind in the verdict's category, or NULL. */
const struct culprit *verdict_largest(const struct verdict *v,
				      enum culprit_kind kind);
#define verdict_limit(v) verdict_largest(v, CULPRIT_LIMIT)

/* For how long the pressure files show a stall of @cat, which is CAT_IOWAIT or CAT_MEMSTALL. */
uint64_t pressure_ns(const struct snapshot *s, int cat);

/* Whether it is about a wait for a CPU whose culprits are mostly unknown. */
static inline bool verdict_is_blind(const struct verdict *v)
{
	return !v->certain && v->cat == CAT_RUNDELAY;
}

/* Settles @ev, which the verdict points into: add nothing afterwards. */
void verdict_reach(struct verdict *verdict, struct evidence *ev,
		   const struct verdict_limits *limits);

/* The same, for a recording that @meta describes and that may have gaps. */
void verdict_of_recording(struct verdict *verdict, struct evidence *ev,
			  const struct verdict_limits *limits,
			  const struct meta *meta);

/* Whether it calls for action: neither quiet, nor all the victim's own doing. */
static inline bool verdict_is_trouble(const struct verdict *v)
{
	return v->cause != CAUSE_QUIET &&
	       (!v->cause->is_own_doing || v->also.cause);
}

/* "own-quota, and neighbour (uncertain)" */
struct phrase verdict_label(const struct verdict *v);

/* These hold users' text: escape them. */

/* "2.40 s", or "at least 2.40 s" */
struct short_text word_total(uint64_t ns, bool at_least);
/* "1.50 GiB" */
struct short_text word_bytes(uint64_t bytes);
/* "batch/etl took 71% of the 2.40 s that shop/checkout lost" */
struct phrase verdict_headline(const struct verdict *verdict,
			       const char *victim, const struct meta *meta);

#define ADVICE_MAX 6
#define ACTIONS_MAX 8

/* A step that a program could take: writing @to to a file that holds @from. */
struct action {
	struct path file;
	struct short_text from, to;
};

/*
 * What to try next, best first. Start it zeroed but for the first two members.
 */
struct advice {
	const char *victim;
	const struct meta *meta;
	struct phrase step[ADVICE_MAX];
	size_t nr_steps, nr_main; /* the rest are generalities */
	struct action action[ACTIONS_MAX];
	size_t nr_actions;
};

void verdict_advice(const struct verdict *verdict, struct advice *advice);

/* How many of the steps are given where there is only one screen. */
static inline size_t advice_brief_len(const struct advice *advice)
{
	return min_u64(advice->nr_steps, max_u64(advice->nr_main, 2));
}

/* What explain says by default, in words that outlast the evidence. Start it zeroed. */
struct finding {
	char *label, *headline; /* NULL if there is none */
	char *step[ADVICE_MAX];
	size_t nr_steps;
	bool is_trouble;
};

/* Replaces @finding, and leaves @ev open to more. Returns 0 or -ENOMEM. */
int finding_draw(struct finding *finding, const struct evidence *ev,
		 const struct meta *meta);
void finding_free(struct finding *finding);

/* For the rows of causes[]. */
void advise_neighbour(struct advice *a, const struct verdict *v);
void advise_own_quota(struct advice *a, const struct verdict *v);
void advise_shared_quota(struct advice *a, const struct verdict *v);
void advise_interrupts(struct advice *a, const struct verdict *v);
void advise_locks(struct advice *a, const struct verdict *v);
void advise_disk_neighbour(struct advice *a, const struct verdict *v);
void advise_io_limit(struct advice *a, const struct verdict *v);
void advise_memory_limit(struct advice *a, const struct verdict *v);
void advise_memory_neighbour(struct advice *a, const struct verdict *v);
void advise_unexplained(struct advice *a, const struct verdict *v);

/* Between the files that advise. A step that is there already is not added. */
void advice_add(struct advice *a, struct phrase step);
/* Notes an action on a file of the cgroup at @path, and words it. @property may be NULL. */
struct phrase advice_propose(struct advice *a, const char *mount,
			     const char *path, const char *file,
			     struct short_text from, struct short_text to,
			     const char *property);
/* Whether the kubelet sets its files: a pod, a part or a family of pods, or a group. */
bool advice_is_kubelets(const char *path);
/* Words a change of a resource, as "set limits.cpu to 2 (now 500m)". @now may be "". */
struct phrase advice_propose_resource(const char *path, const char *resource,
				      struct short_text now,
				      struct short_text to, bool lowers);
/*
 * The cgroup whose limit is to be raised, where @limit held the victim: its
 * own container, if that has the same limit as its pod.
 */
struct path advice_limit_owner(const struct advice *a,
			       const struct culprit *limit);
/* Adds a step if that was not the limit's own cgroup. */
void advise_pods_limit_too(struct advice *a, const struct culprit *limit);
/* For a wait for a CPU behind @culprit, where either is the kubelet's. */
void advise_requests(struct advice *a, const struct verdict *v,
		     const char *victim, const char *culprit);

/* Threads, processes and lock sites, as far as the source listed them. */

#define LISTED_MAX 8

struct listed {
	struct short_text name;
	uint64_t ns;
	bool background;
};

/*
 * Fills @top with the largest of @group, an EXTRA_*, and returns how many. For
 * processes, @within is the culprit; else NULL.
 */
size_t details_top(const struct snapshot *s, const char *group,
		   const struct culprit *within, struct listed top[LISTED_MAX]);

/* What a span of one cgroup shows, as text or JSON. Errors are -errno. */

/* A row of @table, which has a view, for a category that is present in @sum. */
json_object *category_row(struct table *table, const struct snapshot *sum,
			  int cat, const char *mark);

/* "stolen 2.40 s (80.0 ms/s): rundelay 2.10 s, softirq 300 ms" */
struct phrase summary_headline(const struct snapshot *sum);
int summary_print(const char *cgroup, uint64_t samples,
		  const struct snapshot *sum, FILE *out);
json_object *summary_json(const char *cgroup, uint64_t samples,
			  const struct snapshot *sum);

/* The times that were not recorded, as {from, to, cause}. */
json_object *gaps_json(const struct meta *meta);

struct explanation {
	const char *cgroup;
	const struct evidence *evidence; /* settled */
	const struct verdict *verdict;
	const struct meta *meta; /* the source, containers and reasons */
	bool undated;
	bool verbose; /* all that was measured, and not just one screen */
	const struct usual *usual; /* from a history; else NULL */
};

int explanation_print(const struct explanation *e, FILE *out);
int explanation_print_json(const struct explanation *e, FILE *out);

#endif
