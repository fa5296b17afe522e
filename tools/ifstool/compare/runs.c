// SPDX-License-Identifier: GPL-2.0-only
#include "compare/runs.h"

/* The share of lost time from which stalls for memory and disks matter. */
#define NOTABLE_STALLS 0.1

void run_set_clear(struct run_set *set)
{
	for (size_t i = 0; i < set->nr_runs; i++)
		timeline_free(set->runs[i]);
	timeline_free(set->pooled);
	free(set->runs);
	free(set->flaw);
	if (set->evidence)
		evidence_free(set->evidence);
	free(set->evidence);
	finding_free(&set->finding);
	*set = (struct run_set){ 0 };
}

void subject_clear(struct subject *subject)
{
	for (int side = 0; side < NR_SIDES; side++)
		run_set_clear(&subject->side[side]);
	free(subject->name);
	array_for_each(alias, subject->aliases, subject->nr_aliases)
		free(*alias);
	free(subject->aliases);
	free(subject->title);
	free(subject->notes);
	free(subject->workload);
	*subject = (struct subject){ 0 };
}

void runs_free(struct all_runs *all)
{
	for (size_t i = 0; i < all->nr_subjects; i++)
		subject_clear(&all->subjects[i]);
	for_each_note(note, all)
		free(note->text);
	array_for_each(extents, all->extents, NR_SIDES)
		free(*extents);
	free(all->subjects);
	*all = (struct all_runs){ 0 };
}

void runs_note(struct all_runs *all, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (all->nr_notes >= RUNS_MAX_NOTES ||
	    vasprintf(&all->notes[all->nr_notes].text, format, args) >= 0)
		all->nr_notes++;
	va_end(args);
}

void subject_note(struct all_runs *all, struct subject *subject,
		  const char *format, ...)
{
	struct phrase note;
	char *notes;

	format_args(note.s, sizeof(note.s), format);
	if (subject == all->subjects) {
		runs_note(all, "%s", note.s);
		return;
	}
	notes = strdup(phrase("%s%s%s.", subject->notes ?: "",
			      subject->notes ? " " : "", note.s)
			       .s);
	free(subject->notes);
	subject->notes = notes;
}

static int list_run(struct run_set *set, struct timeline *run)
{
	if (array_push(set->runs, set->nr_runs, set->run_cap, run))
		return -ENOMEM;
	timeline_drop_timeline(run);
	return 0;
}

int run_set_add(struct run_set *set, struct timeline *run, bool keep)
{
	int err;

	if (!set->pooled && !keep) {
		set->pooled = run;
		return 0;
	}
	if (!set->pooled)
		set->pooled = timeline_new(run->subject, run->max_columns);
	err = set->pooled ? timeline_append(set->pooled, run) : -ENOMEM;
	if (!err && keep)
		err = list_run(set, run);
	if (err || !keep)
		timeline_free(run);
	return err;
}

int run_set_judge(struct run_set *set, struct evidence *run,
		  const struct meta *meta)
{
	struct evidence *all = set->evidence;
	int err = 0;

	if (!all) {
		all = malloc(sizeof(*all));
		if (!all)
			return -ENOMEM;
		*all = *run;
		*run = (struct evidence){ run->victim };
		set->evidence = all;
	} else {
		err = snapshot_add(&all->sum, &run->sum);
		if (run->spike.longest_ns > all->spike.longest_ns) {
			struct spike lesser = all->spike;

			all->spike = run->spike;
			run->spike = lesser;
		}
	}
	/* A container has a new name in each run, and @meta knows only the last. */
	all->victim = run->victim;
	all->namer = meta_namer(meta);
	culprits_join_families(&all->sum.culprits, all->victim, &all->namer,
			       false);
	err = err ?: finding_draw(&set->finding, all, meta);
	all->victim = NULL;
	all->namer = (struct namer){};
	return err;
}

const struct finding *subject_finding(const struct subject *subject)
{
	const struct run_set *set = &subject->side[subject_last_side(subject)];

	return set->finding.headline ? &set->finding : NULL;
}

const struct series *subject_series(const struct subject *subject, int side,
				    const char *name)
{
	const struct timeline *pooled = subject->side[side].pooled;

	return pooled ? timeline_find(pooled, name) : NULL;
}

const struct series *subject_next_series(const struct subject *subject,
					 size_t *at)
{
	const struct timeline *base = subject->side[SIDE_BASE].pooled;
	const struct timeline *curr = subject->side[SIDE_CURR].pooled;
	size_t nr_base = base ? base->nr_series : 0;

	while (*at < nr_base) {
		const struct series *s = base->series[(*at)++];

		if (!s->parent)
			return s;
	}
	while (curr && *at - nr_base < curr->nr_series) {
		const struct series *s = curr->series[(*at)++ - nr_base];

		if (!s->parent && !subject_series(subject, SIDE_BASE, s->name))
			return s;
	}
	return NULL;
}

double subject_rate(const struct subject *subject, int side, const char *name)
{
	const struct run_set *set = &subject->side[side];
	double sum = 0;
	size_t nr = 0;

	for (size_t i = 0; i < set->nr_runs; i++) {
		double rate = series_rate(timeline_find(set->runs[i], name));

		sum += isnan(rate) ? 0 : rate;
		nr += !isnan(rate);
	}
	return nr ? sum / (double)nr :
		    series_rate(subject_series(subject, side, name));
}

const char *runs_choose_total(const struct all_runs *all)
{
	double lost = 0, stolen = 0;

	array_for_each(subject, all->subjects, all->nr_subjects) {
		for (int side = 0; side < NR_SIDES; side++) {
			double rate = subject_rate(subject, side,
						   TIMELINE_LOST),
			       part = subject_rate(subject, side,
						   TIMELINE_STOLEN);

			if (isnan(rate) && !isnan(part))
				return TIMELINE_STOLEN;
			lost += fmax(rate, 0);
			stolen += fmax(part, 0);
		}
	}
	return lost - stolen > NOTABLE_STALLS * lost ? TIMELINE_LOST :
						       TIMELINE_STOLEN;
}

static void mark_total(struct timeline *tl, const char *total)
{
	const struct series *sum = timeline_find(tl, total);

	array_for_each(s, tl->series, tl->nr_series) {
		(*s)->is_total = sum && *s == sum;
		(*s)->in_total = sum && (*s)->part_of & sum->sum_of;
	}
}

void runs_set_total(struct all_runs *all, const char *total)
{
	array_for_each(subject, all->subjects, all->nr_subjects) {
		subject->total = total;
		array_for_each(set, subject->side, NR_SIDES)
			if (set->pooled)
				mark_total(set->pooled, total);
	}
}

double runs_rate(const struct all_runs *all, int side)
{
	double rate = 0;

	array_for_each(subject, all->subjects, all->nr_subjects)
		rate += subject->own.rate[side];
	return fmax(rate, 0);
}

double subject_total_rate(const struct subject *subject, int side)
{
	return subject_rate(subject, side, subject->total);
}

double subject_part_share(const struct subject *subject, int side,
			  const char *name)
{
	const struct series *part = subject_series(subject, side, name),
			    *sum = subject_series(subject, side,
						  subject->total);

	return part && part->in_total && sum && sum->total ?
		       (double)part->total / (double)sum->total :
		       0;
}

double subject_worst_rate(const struct subject *subject)
{
	return fmax(fmax(subject_total_rate(subject, SIDE_BASE),
			 subject_total_rate(subject, SIDE_CURR)),
		    0);
}

const char *subject_flaw(const struct subject *subject)
{
	return subject->side[SIDE_BASE].flaw ?: subject->side[SIDE_CURR].flaw;
}

const char *side_name(int side)
{
	return side == SIDE_BASE ? "base" : "current";
}
