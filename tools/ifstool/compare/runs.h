/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that one report or comparison looks at: subjects, sides and runs. */
#ifndef COMPARE_RUNS_H
#define COMPARE_RUNS_H

#include "compare/timeline.h"

#define RUNS_MAX_NOTES 20
#define RUNS_MAX_DETAILED 8 /* of many cgroups; the rest are only listed */

enum side {
	SIDE_BASE,
	SIDE_CURR,
	NR_SIDES
};

/* One subject's runs on one side. */
struct run_set {
	struct timeline *pooled; /* all runs end to end, or NULL */
	/* Without timelines. None for a subject that is only listed. */
	struct timeline **runs;
	size_t nr_runs, run_cap;
	char *flaw; /* a sentence on the first run that must not pass a gate */
};

struct subject {
	char *name;
	struct run_set side[NR_SIDES];
	const char *total; /* TIMELINE_STOLEN or TIMELINE_LOST */
	double own_rate; /* ranks it: ns/s of that which no other subject explains */
};

struct all_runs {
	const char *path[NR_SIDES];
	int nr_sides;
	uint64_t from_ns; /* what was left out at the start of each capture */
	struct subject *subjects; /* the worst affected first */
	size_t nr_subjects;
	size_t nr_detailed; /* the first ones, which have runs and timelines */
	char *notes[RUNS_MAX_NOTES]; /* what a reader should know about the input */
	size_t nr_notes; /* counts those that did not fit too */
	bool partial; /* some input was cut short, or some run failed */
};

void runs_free(struct all_runs *all);
void runs_note(struct all_runs *all, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The sum to lead with: lost time where stalls matter, and else stolen time. */
const char *runs_choose_total(const struct all_runs *all);
void runs_set_total(struct all_runs *all, const char *total);

/* Pool @run and, with @keep, list it. Takes @run over even on failure. */
int run_set_add(struct run_set *set, struct timeline *run, bool keep);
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

/* The higher of the two sides; 0 if unknown. */
double subject_worst_rate(const struct subject *subject);

/* The first flaw of either side, or NULL. */
const char *subject_flaw(const struct subject *subject);

const char *side_name(int side);

#endif
