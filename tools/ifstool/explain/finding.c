// SPDX-License-Identifier: GPL-2.0-only
/* From a recording to a verdict, the same for explain and for a report. */
#include "explain/explain.h"
#include "util/parse.h"

void evidence_begin(struct evidence *ev, const char *victim,
		    const struct meta *meta)
{
	int cat = category_find(meta_get(meta, META_SPIKE_CATEGORY) ?: "");
	uint64_t from_ns, to_ns;

	ev->victim = victim;
	ev->namer = meta_namer(meta);
	if (cat >= 0 &&
	    !parse_u64(meta_get(meta, META_SPIKE_FROM) ?: "", &from_ns) &&
	    !parse_u64(meta_get(meta, META_SPIKE_TO) ?: "", &to_ns))
		evidence_mark(ev, cat, from_ns, to_ns);
}

void verdict_of_recording(struct verdict *verdict, struct evidence *ev,
			  const struct verdict_limits *limits,
			  const struct meta *meta)
{
	verdict_reach(verdict, ev, limits);
	if (verdict->cause == CAUSE_QUIET && meta_get(meta, META_UNRECORDED))
		verdict->certain = false;
}

struct phrase verdict_label(const struct verdict *v)
{
	return phrase(
		"%s%s%s%s%s", v->cause->name, v->also.cause ? ", and " : "",
		v->also.cause ? v->also.cause->name : "",
		v->certain ? "" : " (uncertain)",
		v->background ? " (all of its waiting threads are niced)" : "");
}

void finding_free(struct finding *finding)
{
	array_for_each(step, finding->step, finding->nr_steps)
		free(*step);
	free(finding->label);
	free(finding->headline);
	*finding = (struct finding){};
}

static int keep_words(struct finding *finding, const struct verdict *v,
		      const char *victim, const struct meta *meta)
{
	struct advice advice = { victim, meta };

	verdict_advice(v, &advice);
	array_for_each(step, advice.step, advice_brief_len(&advice)) {
		finding->step[finding->nr_steps] = strdup(step->s);
		if (!finding->step[finding->nr_steps++])
			return -ENOMEM;
	}
	finding->is_trouble = verdict_is_trouble(v);
	finding->label = strdup(verdict_label(v).s);
	finding->headline = strdup(verdict_headline(v, victim, meta).s);
	return finding->label && finding->headline ? 0 : -ENOMEM;
}

int finding_draw(struct finding *finding, const struct evidence *ev,
		 const struct meta *meta)
{
	static const struct verdict_limits limits = VERDICT_DEFAULTS;
	struct evidence settled = {};
	struct verdict verdict;
	int err = evidence_copy(&settled, ev);

	finding_free(finding);
	if (!err) {
		verdict_of_recording(&verdict, &settled, &limits, meta);
		err = keep_words(finding, &verdict, ev->victim, meta);
	}
	evidence_free(&settled);
	return err;
}
