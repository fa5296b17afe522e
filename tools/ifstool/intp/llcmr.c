// SPDX-License-Identifier: GPL-2.0-only
/* llcmr: last-level cache misses over references, counted as one perf group. */

#include "intp/backend.h"
#include "intp/perf.h"

struct llcmr {
	struct llc_events events;
	struct perf_set set;
	struct cpulist cpus; /* those online when it was opened per CPU */
	bool of_target, per_cpu, user_only;
};

static int open_per_cpu(struct llcmr *l, const struct metric_context *ctx,
			int cgroup_fd)
{
	l->per_cpu = true;
	l->cpus = ctx->online;
	array_for_each(kind, l->events.kind, l->events.nr_kinds) {
		for_each_cpu(cpu, &l->cpus) {
			struct perf_place place = { .cpu = cpu,
						    .cgroup_fd = cgroup_fd };
			int err = 0;

			if (l->events.nr_kinds == 1 ||
			    cpulist_has(&kind->cpus, cpu))
				err = perf_set_add(&l->set, kind->spec,
						   LLC_EVENTS, &place);
			if (err)
				return err;
		}
	}
	return l->set.nr ? 0 : -ENODEV;
}

static int open_thread(struct llcmr *l, const struct llc_kind *kind,
		       struct perf_place place)
{
	int err;

	place.user_only = l->user_only;
	err = perf_set_add(&l->set, kind->spec, LLC_EVENTS, &place);
	/* The default perf_event_paranoid lets users count their own user mode. */
	if (err == -EACCES && !l->set.nr) {
		l->user_only = true;
		place.user_only = true;
		err = perf_set_add(&l->set, kind->spec, LLC_EVENTS, &place);
	}
	return err == -ESRCH ? 0 : err;
}

/* The list is taken first: a later thread inherits, and must not count twice. */
static int open_per_thread(struct llcmr *l, const struct metric_target *subject)
{
	struct perf_place place = { .cpu = -1,
				    .cgroup_fd = -1,
				    .children = subject->cgroup };
	struct tids tids = {};
	int err = subject_threads(subject, &tids);

	l->set.unscaled = l->events.nr_kinds > 1;
	for (size_t i = 0; i < tids.nr; i++) {
		place.tid = tids.tid[i];
		for (size_t k = 0; k < l->events.nr_kinds && !err; k++)
			err = open_thread(l, &l->events.kind[k], place);
	}
	free(tids.tid);
	return err || l->set.nr ? err : -ESRCH;
}

static int open_events(struct llcmr *l, const struct metric_context *ctx)
{
	const struct target *cgroup = ctx->subject.cgroup;
	int dir, err;

	l->of_target = !subject_is_host(&ctx->subject);
	if (!l->of_target)
		return open_per_cpu(l, ctx, -1);
	dir = cgroup ? target_open_dir(cgroup,
				       host_controller(cgroup->host,
						       HIER_PERF_EVENT)) :
		       -ENOENT;
	if (dir < 0)
		return open_per_thread(l, &ctx->subject);
	err = open_per_cpu(l, ctx, dir);
	close(dir);
	return err;
}

static int start(struct llcmr *l, const struct metric_context *ctx,
		 struct reason *why)
{
	int err;

	if (ctx->config->no_perf)
		return reason_set(why, -EPERM, NO_PERF);
	if (subject_has_foreign_ids(&ctx->subject))
		return reason_set(why, -ESRCH, SUBJECT_FOREIGN_IDS);
	err = open_events(l, ctx);
	return reason_if(why, err, "%s", perf_strerror(err));
}

static void set_ratio(struct llcmr *l, const struct metric_context *ctx,
		      struct metric_value *v)
{
	struct perf_window window;

	perf_set_read(&l->set, &window);
	if (!perf_window_check(&window, v))
		return;
	v->value = window.counts[LLC_MISSES] / ctx->seconds;
	if (window.counts[LLC_REFERENCES] > 0)
		v->percent = 100 * window.counts[LLC_MISSES] /
			     window.counts[LLC_REFERENCES];
	else
		backend_note(v, "no reference in this window, so no ratio");
}

static void llcmr_read(void *state, struct metric_context *ctx,
		       struct metric_value *v)
{
	struct llcmr *l = state;

	v->of_target = l->of_target;
	snprintf(v->device, sizeof(v->device), "%s", l->events.name);
	if (l->per_cpu &&
	    memcmp(&l->cpus, &ctx->online, sizeof(l->cpus)) != 0) {
		perf_set_close(&l->set);
		if (open_events(l, ctx))
			l->cpus = (struct cpulist){}; /* try again next time */
		backend_note(v,
			     "a CPU came or went, so the counters restarted");
		return;
	}
	set_ratio(l, ctx, v);
	if (l->user_only)
		backend_degrade(
			v,
			"user mode only; the kernel's part needs CAP_PERFMON");
	if (l->of_target && !l->per_cpu && ctx->subject.cgroup)
		backend_degrade(
			v,
			"no perf_event cgroup: counts its first threads and their offspring");
}

static void llcmr_close(void *state)
{
	perf_set_close(&((struct llcmr *)state)->set);
}

static int custom_open(void *state, struct metric_context *ctx,
		       struct reason *why)
{
	const struct metrics_config *config = ctx->config;
	struct llcmr *l = state;
	struct perf_spec *spec = l->events.kind[0].spec;
	int err;

	if (!config->llc_ref_event)
		return -ENOENT;
	l->events.name = config->llc_miss_event;
	l->events.nr_kinds = 1;
	err = pmu_event_parse(config->llc_ref_event, &spec[LLC_REFERENCES], why) ?:
		      pmu_event_parse(config->llc_miss_event, &spec[LLC_MISSES],
				      why);
	spec[LLC_REFERENCES].scale = 1;
	return err ?: start(l, ctx, why);
}

BACKEND(llcmr_custom, METRIC_LLCMR, "perf_custom", struct llcmr, custom_open,
	llcmr_read, llcmr_close);

static int core_open(void *state, struct metric_context *ctx,
		     struct reason *why)
{
	struct llcmr *l = state;

	if (ctx->config->llc_ref_event)
		return -ENOENT;
	return llc_events_core(&l->events, why) ?: start(l, ctx, why);
}

BACKEND(llcmr_perf, METRIC_LLCMR, "perf", struct llcmr, core_open, llcmr_read,
	llcmr_close);

static int amd_l3_open(void *state, struct metric_context *ctx,
		       struct reason *why)
{
	struct perf_spec spec[LLC_EVENTS];
	struct llcmr *l = state;

	if (ctx->config->llc_ref_event || ctx->config->no_perf)
		return -ENOENT;
	l->events.name = "l3_lookup_state";
	return llc_events_amd_l3(spec, why) ?:
		       pmu_open_uncore(&l->set, "amd_l3", spec, LLC_EVENTS,
				       why);
}

BACKEND(llcmr_amd_l3, METRIC_LLCMR, "amd_l3", struct llcmr, amd_l3_open,
	llcmr_read, llcmr_close);
