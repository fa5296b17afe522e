/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that one report or comparison looks at: subjects, sides and runs. */
#ifndef COMPARE_RUNS_H
#define COMPARE_RUNS_H

#include "compare/timeline.h"
#include "explain/explain.h"

#define RUNS_MAX_NOTES 20
/* Of many cgroups, so many get a verdict and a timeline, and so many all figures. */
#define RUNS_MAX_SHOWN 1000
#define RUNS_MAX_DETAILED 8

enum side {
	SIDE_BASE,
	SIDE_CURR,
	NR_SIDES
};

/* One subject's runs on one side. */
struct run_set {
	struct timeline *pooled; /* all runs end to end, or NULL */
	/* Without timelines. None for a subject that is not shown. */
	struct timeline **runs;
	size_t nr_runs, run_cap;
	char *flaw; /* a sentence on the first run that must not pass a gate */
	/* Of all its runs, for a report on captures: */
	struct evidence *evidence;
	struct finding finding;
};

/* What is left of a subject once those below it are taken out. */
struct own_loss {
	double rate[NR_SIDES]; /* ns for each second of that side */
	double ns; /* of the base */
	double foreign_ns; /* that, less its own doing */
	bool has_children;
};

struct subject {
	char *name;
	char *title; /* its container's or pod's name, or else its own */
	char *workload; /* the title of the pod or service that it is in; or NULL */
	struct run_set side[NR_SIDES];
	const char *total; /* TIMELINE_STOLEN or TIMELINE_LOST */
	char *notes; /* sentences on its input; those of the first are in all_runs */

	/* Among many: see roster.h. */
	char **aliases;
	size_t nr_aliases, alias_cap, last_file;
	bool was_renamed; /* its path differs between the files */
	struct own_loss own;
	double weight;
	bool has_changed; /* by enough to be worth a headline */
	bool is_sum; /* most of its loss is its children's */
	bool stands_alone; /* it speaks for its workload, or for itself */
};

struct run_note {
	char *text;
	bool printed; /* as a warning, while reading */
};

/* The time that one file's cgroups cover together. */
struct run_extent {
	uint64_t from_ns, to_ns; /* from its first sample */
	uint64_t start_ns; /* on its side's axis, where the files lie end to end */
};

static inline uint64_t extent_end_ns(const struct run_extent *extent)
{
	return extent->start_ns + extent->to_ns - extent->from_ns;
}

struct all_runs {
	const char *path[NR_SIDES];
	int nr_sides;
	struct run_extent *extents[NR_SIDES];
	size_t nr_extents[NR_SIDES];
	bool chosen; /* by -G or --pod */
	struct subject *subjects; /* the worst affected, or most changed, first */
	size_t nr_subjects;
	size_t nr_shown; /* the first ones, which have runs and timelines */
	size_t nr_detailed; /* the first of those, which have all series and bins */
	/* What a reader should know about the input. */
	struct run_note notes[RUNS_MAX_NOTES];
	size_t nr_notes; /* counts those that did not fit too */
	bool partial; /* some input was cut short, or some run failed */
};

#define for_each_note(note, all)           \
	array_for_each(note, (all)->notes, \
		       min_u64((all)->nr_notes, RUNS_MAX_NOTES))

void runs_free(struct all_runs *all);
void runs_note(struct all_runs *all, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* With many subjects, notes on each would bury the rest. */
__printf(3, 4) void subject_note(struct all_runs *all, struct subject *subject,
				 const char *format, ...);

/* The sum to lead with: lost time where stalls matter, and else stolen time. */
const char *runs_choose_total(const struct all_runs *all);
void runs_set_total(struct all_runs *all, const char *total);

/* What many subjects, once ranked, lose together in a second. */
double runs_rate(const struct all_runs *all, int side);

/* Pool @run and, with @keep, list it. Takes @run over even on failure. */
int run_set_add(struct run_set *set, struct timeline *run, bool keep);
/* Takes over what @run holds, and draws the finding anew. Returns 0 or -ENOMEM. */
int run_set_judge(struct run_set *set, struct evidence *run,
		  const struct meta *meta);
void run_set_clear(struct run_set *set);

void subject_clear(struct subject *subject);

/* NULL if the side has no such series. */
const struct series *subject_series(const struct subject *subject, int side,
				    const char *name);
/* The series of both sides, each name once and no culprits. Start *@at at 0; NULL ends. */
const struct series *subject_next_series(const struct subject *subject,
					 size_t *at);
/* A series' rate: the mean of the runs' own, where they are listed. NaN if unknown. */
double subject_rate(const struct subject *subject, int side, const char *name);
double subject_total_rate(const struct subject *subject, int side);

/* The share of the total that a part has, even one that was not always measured. */
double subject_part_share(const struct subject *subject, int side,
			  const char *name);

/* The higher of the two sides; 0 if unknown. */
double subject_worst_rate(const struct subject *subject);

static inline bool subject_is_paired(const struct subject *subject)
{
	return subject->side[SIDE_BASE].pooled &&
	       subject->side[SIDE_CURR].pooled;
}

/* The current side if it has that, else the base. */
static inline int subject_last_side(const struct subject *subject)
{
	return subject->side[SIDE_CURR].pooled ? SIDE_CURR : SIDE_BASE;
}

/* Of that side; NULL for a probe. */
const struct finding *subject_finding(const struct subject *subject);

/* The first flaw of either side, or NULL. */
const char *subject_flaw(const struct subject *subject);

const char *side_name(int side);

#endif
