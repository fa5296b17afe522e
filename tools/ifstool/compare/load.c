// SPDX-License-Identifier: GPL-2.0-only
/*
 * While each file holds one cgroup, all are taken for the same subject, whatever
 * their names: a container gets a new id at each start. Once a file shows a
 * second cgroup, loading starts again and goes by name: one pass ranks them all,
 * and another reads the first in more detail, which bounds the memory.
 */
#include "compare/load.h"

#include <sys/stat.h>

#include "cgroup/path.h"
#include "compare/roster.h"

/* The columns that the subjects in brief share, for each that one alone would have. */
#define BRIEF_COLUMNS 64
#define SECOND_CGROUP (-EMLINK)

enum pass {
	PASS_SINGLE,
	PASS_RANK,
	PASS_DETAIL
};

struct loader {
	struct all_runs *all;
	const struct runs_request *request;
	struct reason *why;
	struct run_files files[NR_SIDES];
	enum pass pass;
	const char *total; /* stays as the ranking had it */
	struct roster roster;
	int nr_captures, nr_probes;

	/* Of the file being read. */
	const char *path;
	int side;
	struct run_extent *extent;
	size_t nr_seen, nr_taken;
	struct phrase seen; /* the first of its cgroups, for a message */
};

static struct subject *subject_for(struct loader *loader, const char *name,
				   const struct meta *meta)
{
	if (loader->pass == PASS_RANK)
		return roster_enrol(&loader->roster, name,
				    meta ? cgroup_title(meta, name).s : name,
				    loader->nr_captures + loader->nr_probes);
	if (loader->pass == PASS_DETAIL)
		return roster_find(&loader->roster, name);
	return loader->all->nr_subjects ? loader->all->subjects :
					  roster_add(&loader->roster, name);
}

static int want(void *ctx, const char *cgroup, size_t *columns)
{
	struct loader *loader = ctx;
	const struct all_runs *all = loader->all;
	size_t most = loader->request->columns;
	const struct subject *subject;

	if (loader->nr_seen++ <= 3)
		phrase_join(&loader->seen, ", ",
			    loader->nr_seen <= 3 ? cgroup : "...");
	if (loader->pass == PASS_RANK)
		return RUN_TIMES;
	*columns = most;
	if (loader->pass == PASS_SINGLE)
		return loader->nr_seen == 1 ? RUN_FULL : SECOND_CGROUP;
	subject = roster_find(&loader->roster, cgroup_name(cgroup));
	if (!subject)
		return RUN_SKIP;
	if (subject < all->subjects + all->nr_detailed)
		return RUN_FULL;
	*columns = min_u64(most,
			   (most * BRIEF_COLUMNS / all->nr_shown + 1) / 2 * 2);
	return RUN_BRIEF;
}

/* Once a side, not once a run. */
static void note_lower_bounds(struct loader *loader, struct subject *subject,
			      const struct timeline *run)
{
	const struct run_set *set = &subject->side[loader->side];

	for (size_t i = 0; i < run->nr_series; i++) {
		const struct series *s = run->series[i], *known;

		if (!s->at_least || s->sum_of)
			continue;
		known = set->pooled ? timeline_find(set->pooled, s->name) :
				      NULL;
		if (!known || !known->at_least)
			subject_note(
				loader->all, subject,
				"%s: the source gave only a lower bound of %s in %s",
				loader->all->path[loader->side], s->name,
				run->subject);
	}
}

static int note_run(struct loader *loader, struct subject *subject,
		    const struct timeline *run, uint64_t lost_events)
{
	struct run_set *set = &subject->side[loader->side];
	struct all_runs *all = loader->all;

	if (run->resets)
		subject_note(
			all, subject,
			"%s: the counters of %s were reset %u time%s; what came between the sample before and the reset is missing",
			loader->path, run->subject, run->resets,
			run->resets == 1 ? "" : "s");
	if (lost_events)
		subject_note(all, subject,
			     "%s: the source lost %" PRIu64
			     " events of %s, so its figures are low",
			     loader->path, lost_events, run->subject);
	note_lower_bounds(loader, subject, run);
	if (!run->flaw)
		return 0;
	all->partial |= !run->sound;
	if (!loader->nr_taken)
		runs_note(all, "%s %s", loader->path, run->flaw);
	if (!set->flaw &&
	    asprintf(&set->flaw, "%s %s", loader->path, run->flaw) < 0) {
		set->flaw = NULL;
		return -ENOMEM;
	}
	return 0;
}

/* The current side's names come last, and so stand. */
static int name_subject(struct subject *subject, const char *name,
			const struct meta *meta)
{
	size_t workload = meta ? cgroup_path_workload(name) : 0;

	free(subject->title);
	free(subject->workload);
	subject->title = strdup(meta ? cgroup_title(meta, name).s : name);
	subject->workload =
		workload ? strdup(cgroup_title(
					  meta,
					  phrase("%.*s", (int)workload, name).s)
					  .s) :
			   NULL;
	return subject->title && (subject->workload || !workload) ? 0 : -ENOMEM;
}

static void widen_extent(struct run_extent *extent, const struct timeline *run)
{
	extent->from_ns = extent->to_ns ?
				  min_u64(extent->from_ns, run->origin_ns) :
				  run->origin_ns;
	extent->to_ns =
		max_u64(extent->to_ns, run->origin_ns + run->duration_ns);
}

/* Among many, a cgroup may be in only a part of a run, or of the runs. */
static void place_run(const struct run_extent *extent, struct run_set *set,
		      struct timeline *run)
{
	struct timeline *before = set->pooled;
	uint64_t gap_ns;

	run->origin_ns =
		extent->start_ns + sub_or_zero(run->origin_ns, extent->from_ns);
	gap_ns = before ? sub_or_zero(run->origin_ns,
				      before->origin_ns + before->duration_ns) :
			  0;
	if (gap_ns && before->max_columns)
		timeline_skip(before, gap_ns, run->duration_ns / run->nr_steps);
}

static int take(void *ctx, struct timeline *run, const struct run_facts *facts)
{
	struct loader *loader = ctx;
	const char *name = cgroup_name(run->subject);
	struct subject *subject;
	struct run_set *set;
	int err;

	if (!run->duration_ns || !run->nr_series) {
		timeline_free(run);
		return 0;
	}
	subject = subject_for(loader, name, facts->meta);
	set = subject ? &subject->side[loader->side] : NULL;
	err = subject ? name_subject(subject, name, facts->meta) : -ENOMEM;
	if (!err && loader->pass != PASS_RANK)
		err = note_run(loader, subject, run, facts->lost_events);
	if (!err && facts->evidence)
		err = run_set_judge(set, facts->evidence, facts->meta);
	if (err) {
		timeline_free(run);
		return err;
	}
	loader->nr_taken++;
	if (loader->pass != PASS_DETAIL)
		widen_extent(loader->extent, run);
	if (loader->pass != PASS_RANK)
		place_run(loader->extent, set, run);
	return run_set_add(set, run, loader->pass != PASS_RANK);
}

static int take_probe(struct loader *loader)
{
	const struct runs_request *request = loader->request;
	struct timeline *run;
	int err;

	if (selection_count(&request->query.selection) ||
	    !range_is_whole(&request->query.range))
		return reason_set(
			loader->why, -EINVAL,
			"%s: -G, --pod, --from and --to apply to captures, not to a probe's output",
			loader->path);
	err = jitter_read(loader->path, request->columns, &run, loader->why);
	return err ?: take(loader, run, &(struct run_facts){});
}

static void note_caveat(void *ctx, const char *text)
{
	struct loader *loader = ctx;

	runs_note(loader->all, "%s: %s", loader->path, text);
}

/* Whoever reads the result may never see stderr. A second pass warns of the same. */
static bool note_warning(void *ctx, const char *warning)
{
	struct all_runs *all = ((struct loader *)ctx)->all;
	size_t at = all->nr_notes;

	if (((struct loader *)ctx)->pass == PASS_DETAIL)
		return false;
	runs_note(all, "%s", warning);
	if (at < min_u64(all->nr_notes, RUNS_MAX_NOTES))
		all->notes[at].printed = true;
	return true;
}

static int read_file(struct loader *loader)
{
	struct run_reader reader = { &loader->request->query, want, take,
				     loader,
				     loader->pass == PASS_RANK ? NULL :
								 note_caveat };
	bool probe = jitter_read_detect(loader->path);
	int err;

	if (loader->pass == PASS_DETAIL && loader->request->columns)
		reader.blamed_sum = loader->total;
	loader->nr_seen = 0;
	loader->nr_taken = 0;
	*loader->seen.s = '\0';
	loader->nr_probes += probe;
	loader->nr_captures += !probe;
	err = probe ? take_probe(loader) :
		      run_read(&reader, loader->path, loader->why);
	if (loader->pass == PASS_RANK)
		loader->roster.folded += reader.folded;
	if (!err && loader->nr_probes && loader->nr_captures)
		return reason_set(
			loader->why, -EINVAL,
			"%s: a capture and a probe's output cannot be compared or pooled",
			loader->path);
	if (!err && !loader->nr_taken && loader->pass != PASS_DETAIL)
		return reason_set(
			loader->why, -ENODATA,
			"%s: covers no time; it takes two samples with different stamps, so record for longer",
			loader->path);
	return err;
}

static int read_all(struct loader *loader, enum pass pass)
{
	int err = 0;

	loader->pass = pass;
	for (int side = 0; side < loader->all->nr_sides; side++) {
		for (size_t i = 0; !err && i < loader->files[side].len; i++) {
			struct run_extent *extent =
				&loader->all->extents[side][i];

			if (i)
				extent->start_ns = extent_end_ns(extent - 1);
			loader->extent = extent;
			loader->side = side;
			loader->path = loader->files[side].path[i];
			if (i)
				msg_progress("reading %s: run %zu of %zu",
					     loader->all->path[side], i + 1,
					     loader->files[side].len);
			err = read_file(loader);
		}
	}
	if (pass != PASS_DETAIL)
		loader->total = runs_choose_total(loader->all);
	runs_set_total(loader->all, loader->total);
	return err;
}

static int start_study(struct loader *loader)
{
	const struct runs_request *request = loader->request;
	struct all_runs *all = loader->all;

	runs_free(all);
	loader->roster = (struct roster){ all };
	memcpy(all->path, request->path, sizeof(request->path));
	all->chosen = selection_count(&request->query.selection);
	all->nr_sides = request->path[SIDE_CURR] ? 2 : 1;
	all->nr_shown = 1;
	all->nr_detailed = 1;
	for (int side = 0; side < all->nr_sides; side++) {
		all->extents[side] = calloc(loader->files[side].len + 1,
					    sizeof(struct run_extent));
		if (!all->extents[side])
			return -ENOMEM;
		all->nr_extents[side] = loader->files[side].len;
	}
	return 0;
}

/* A pipe gives its contents once. */
static bool can_read_again(const struct runs_request *request)
{
	struct stat st;

	for (int side = 0; side < NR_SIDES && request->path[side]; side++)
		if (stat(request->path[side], &st) ||
		    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
			return false;
	return true;
}

static int read_many(struct loader *loader)
{
	struct all_runs *all = loader->all;
	int err;

	if (!loader->request->many || !can_read_again(loader->request))
		return reason_set(
			loader->why, -EINVAL,
			"%s: holds several cgroups (%s, ...); choose one with -G",
			loader->path, loader->seen.s);
	err = start_study(loader) ?: read_all(loader, PASS_RANK);
	if (err)
		return err;
	if (loader->roster.folded)
		runs_note(all, CAPTURE_FOLDED_NOTE,
			  all->nr_sides > 1 ? "the input" :
					      all->path[SIDE_BASE],
			  loader->roster.folded);
	roster_rank(&loader->roster);
	all->nr_shown = min_u64(all->nr_subjects, RUNS_MAX_SHOWN);
	all->nr_detailed = min_u64(all->nr_subjects, RUNS_MAX_DETAILED);
	array_for_each(subject, all->subjects, all->nr_shown)
		array_for_each(set, subject->side, NR_SIDES)
			run_set_clear(set);
	return roster_index(&loader->roster, all->nr_shown) ?:
		       read_all(loader, PASS_DETAIL);
}

static int list_side(struct loader *loader, int side)
{
	const char *output = loader->request->output;
	struct run_files *files = &loader->files[side];
	int err;

	if (loader->request->query.history) {
		err = array_push(files->path, files->len, files->cap,
				 strdup(loader->request->query.history));
		return err || !*files->path ? -ENOMEM : 0;
	}
	err = run_files_list(files, loader->request->path[side], loader->why);
	for (size_t i = 0; !err && output && i < files->len; i++)
		if (file_same(files->path[i], output))
			return reason_set(
				loader->why, -EEXIST,
				"%s: the output would overwrite this input; choose another name with -o",
				files->path[i]);
	return err;
}

int runs_load(struct all_runs *all, const struct runs_request *request,
	      struct reason *why)
{
	struct loader loader = {
		.all = all, .request = request, .why = why, .roster = { all }
	};
	int err = 0;

	*all = (struct all_runs){ 0 };
	why->text[0] = '\0';
	msg_listen(note_warning, &loader);
	for (int side = 0; !err && side < NR_SIDES && request->path[side];
	     side++)
		err = list_side(&loader, side);
	err = err ?: start_study(&loader);
	if (!err && request->output && run_files_holds_run(request->output))
		err = reason_set(
			why, -EEXIST,
			"%s: the output would overwrite a capture; choose another name with -o",
			request->output);
	if (!err)
		err = read_all(&loader, PASS_SINGLE);
	if (err == SECOND_CGROUP)
		err = read_many(&loader);
	if (err && !why->text[0])
		reason_set(why, err, "%s: %s", loader.path,
			   err == -E2BIG ?
				   "too many series, buckets or settings" :
				   strerror(-err));
	roster_index(&loader.roster, 0);
	msg_listen(NULL, NULL);
	msg_progress_end();
	for (int side = 0; side < NR_SIDES; side++)
		run_files_free(&loader.files[side]);
	return err;
}
