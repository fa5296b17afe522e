// SPDX-License-Identifier: GPL-2.0-only

#include "cgroup/target.h"
#include "jitter/probe.h"
#include "source/source.h"

struct explainer {
	struct jitter_run *run;
	struct host *host;
	struct scratch scratch;
	struct source source;

	struct switches *switches; /* NULL where perf is not allowed */
	struct snapshot before, now, delta;
};

/* The loop takes no kernel lock, and sleeps only when it is stopped. */
static const int part_category[JITTER_NR_PARTS] = {
	[JITTER_PART_HARDIRQ] = CAT_HARDIRQ,
	[JITTER_PART_SOFTIRQ] = CAT_SOFTIRQ,
	[JITTER_PART_TASKS] = CAT_RUNDELAY,
	[JITTER_PART_THROTTLE] = CAT_THROTTLE,
	[JITTER_PART_STOPPED] = CAT_SLEEP,
};

static int watch_ourselves(struct explainer *e, const char *source,
			   struct reason *why)
{
	int err = host_open(NULL, &e->host, why);

	err = err ?: scratch_create(&e->scratch, e->host, "ifs-cpujitter", why);
	err = err ?: scratch_enter(&e->scratch, getpid(), why);
	/* A source without culprits cannot say whom an interrupt hit. */
	err = err   ?:
		      source_open(&e->source, source,
				  SOURCE_CULPRITS | SOURCE_WITH_CULPRITS,
				  e->scratch.target, why);
	return err ?: source_attach(&e->source, e->scratch.target, why);
}

int explainer_open(struct jitter_run *run, const char *source,
		   struct explainer **out)
{
	struct explainer *e = calloc(1, sizeof(*e));
	struct reason why = {};
	int err;

	*out = e;
	if (!e)
		return -ENOMEM;
	e->run = run;
	err = watch_ourselves(e, source, &why);
	if (err)
		return jitter_fail(run, err, "--explain: %s", why.text);
	meta_text(&run->settings, "explain_source", e->source.ops->name);
	meta_text(&run->probe, "explain_cgroup", e->scratch.target->name);
	meta_text(&run->probe, "why_no_culprits", e->source.no_culprits);
	err = switches_open(run->config.cpu, &e->switches);
	reason_if(&why, err, "perf_event_open: %s", perf_strerror(err));
	meta_text(&run->probe, "why_no_task_names", err ? why.text : NULL);
	return session_pin(run);
}

static int take_reading(struct explainer *e, struct snapshot *reading)
{
	struct reason why;
	int err = source_read(&e->source, reading, &why);

	return err ? jitter_fail(e->run, err,
				 "--explain: cannot read the %s source: %s",
				 e->source.ops->name, why.text) :
		     0;
}

int explainer_begin(struct explainer *e)
{
	int err = take_reading(e, &e->before);

	if (e->switches)
		switches_drain(e->switches, NULL);
	return err;
}

void explainer_poll(struct explainer *e)
{
	struct jitter_explanation *into = &e->run->window.explanation;

	into->has_tasks = e->switches;
	if (e->switches && switches_drain(e->switches, into))
		jitter_run_flaw(e->run, JITTER_EXPLAIN_LOSS);
}

static void add_culprits(struct jitter_explanation *into,
			 const struct snapshot *delta, enum jitter_part part)
{
	for_each_culprit(c, &delta->culprits) {
		bool anonymous = culprit_kinds[c->kind].flags &
					 KIND_ANONYMOUS ||
				 !*c->name;
		struct phrase name =
			anonymous ? phrase("%s", culprit_kinds[c->kind].name) :
				    culprit_name(c, NAME_IN_REPORT, NULL);
		struct culprit culprit = { part, c->kind, .ns = c->ns,
					   .samples = c->samples,
					   .name = name.s };

		/* A source reads its totals and its blame a moment apart. */
		if (!c->samples)
			culprit.ns = min_u64(c->ns, into->ns[part]);
		if (c->cat == part_category[part] && c->ns)
			jitter_explanation_blame(into, &culprit);
	}
}

int explainer_finish(struct explainer *e)
{
	struct jitter_explanation *into = &e->run->window.explanation;
	const struct cat_stat *cat = e->delta.cat;
	int err = take_reading(e, &e->now) ?:
			  snapshot_delta(&e->delta, &e->now, &e->before);

	if (err)
		return err;
	explainer_poll(e);
	for (int part = 0; part < JITTER_NR_PARTS; part++) {
		if (!cat[part_category[part]].present)
			continue;
		into->measured |= 1U << part;
		into->ns[part] = cat[part_category[part]].total_ns;
		add_culprits(into, &e->delta, part);
	}
	into->has_steal = cat[CAT_STEAL].present;
	into->steal_ns = cat[CAT_STEAL].total_ns;
	if (e->delta.resets || snapshot_missed(&e->delta) ||
	    !cat[CAT_HARDIRQ].present || !cat[CAT_SOFTIRQ].present ||
	    !cat[CAT_RUNDELAY].present)
		jitter_run_flaw(e->run, JITTER_EXPLAIN_LOSS);
	return 0;
}

void explainer_close(struct explainer *e)
{
	struct reason why;

	if (!e)
		return;
	switches_close(e->switches);

	source_close(&e->source);
	if (scratch_remove(&e->scratch, &why)) {
		e->run->cleanup_failed = true;
		jitter_fail(e->run, 0, "%s", why.text);
	}

	host_close(e->host);
	snapshot_free(&e->before);
	snapshot_free(&e->now);
	snapshot_free(&e->delta);
	free(e);
}
