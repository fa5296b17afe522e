// SPDX-License-Identifier: GPL-2.0-only

#include "capture/rows.h"
#include "model/metric.h"

int sample_begin(struct sample *sample, const struct snapshot *carry)
{
	sample->carried = carry;
	sample->unrecorded = false;
	sample->totals = 0;
	sample->hint = 0;
	if (carry)
		return snapshot_copy(&sample->now, carry);
	snapshot_clear(&sample->now);
	return 0;
}

static int too_many(const char *what, int limit, struct reason *why)
{
	return reason_set(why, -E2BIG, "too many series: the limit is %d %s",
			  limit, what);
}

static int add_bucket(struct sample *sample, const struct capture_row *row,
		      struct reason *why)
{
	const struct row_key *key = row->meaning;
	struct hist *hist = &sample->now.cat[key->cat].hist;
	struct bucket *b;

	if (!row->count)
		return 0;
	b = hist_slot(hist, key->low_ns, key->high_ns);
	if (!b)
		return -ENOMEM;
	if (hist->len > SAMPLE_MAX_BUCKETS)
		return too_many("buckets in a category", SAMPLE_MAX_BUCKETS,
				why);
	/* Only openEuler's shortest waits, under 1 ns, can share a label. */
	if (b->count && !sample->carried && b->high_ns)
		return reason_set(
			why, -EINVAL,
			"this bucket is in the sample twice; rows were copied, sorted or deleted, so use the original capture");
	b->count = row->count + (sample->carried ? 0 : b->count);
	return 0;
}

static int add_culprit(struct snapshot *now, const struct capture_row *row,
		       struct reason *why)
{
	const struct culprit *like = &row->meaning->culprit;
	struct culprit *c = culprits_match(&now->culprits, like);

	if (!c && now->culprits.len == SAMPLE_MAX_CULPRITS)
		return too_many("culprits in a sample", SAMPLE_MAX_CULPRITS,
				why);
	if (!c && culprits_append(&now->culprits, like))
		return -ENOMEM;
	c = c ?: &now->culprits.item[now->culprits.len - 1];
	if (row->meaning->kind == ROW_CULPRIT_NS)
		c->ns = row->count;
	else
		c->samples = row->count;
	return 0;
}

bool sample_is_detail(const struct extra *extra)
{
	return (!strcmp(extra->group, EXTRA_INTERRUPTS) ||
		!strcmp(extra->group, EXTRA_SOFTIRQS)) &&
	       strcmp(extra->name, IRQ_EXTRA_TOTAL) != 0;
}

static int add_extra(struct sample *sample, const struct capture_row *row,
		     struct reason *why)
{
	const struct row_key *key = row->meaning;
	bool gauge = key->kind == ROW_GAUGE;
	struct extra *old = NULL, extra = {
		.group = key->group,
		.name = key->name,
		.gauge = gauge,
		.count = gauge ? 1 : row->count,
		.value = gauge ? row->real : 0,
	};

	if (sample->carried)
		old = snapshot_match_extra(&sample->now, &extra, &sample->hint);
	if (old) {
		old->count = extra.count;
		old->value = extra.value;
		return 0;
	}
	if (sample->now.nr_extras >= SAMPLE_MAX_DETAILS &&
	    sample_is_detail(&extra))
		return 0;
	if (sample->now.nr_extras == SAMPLE_MAX_EXTRAS)
		return too_many("counters and gauges in a sample",
				SAMPLE_MAX_EXTRAS, why);
	return snapshot_add_extra(&sample->now, &extra);
}

static int add_number(struct sample *sample, const struct capture_row *row)
{
	const struct row_key *key = row->meaning;
	struct snapshot *now = &sample->now;
	struct cat_stat *stat = &now->cat[key->cat];

	switch (key->kind) {
	case ROW_TOTAL:
		sample->totals |= 1U << key->cat;
		stat->present = true;
		stat->total_ns = row->count;
		break;
	case ROW_SELF:
		stat->has_self = true;
		stat->self_ns = row->count;
		break;
	case ROW_EVENTS:
		stat->has_events = true;
		stat->events = row->count;
		break;
	case ROW_CPU:
		now->has_cpu = true;
		now->cpu_ns = row->count;
		break;
	case ROW_UNRECORDED:
		sample->unrecorded = row->count;
		break;
	case ROW_WRAP32:
		now->wrap32 = row->count;
		break;
	case ROW_BLAME_TOTAL ... ROW_BLAME_QUANTUM:
		if (!blame_make(stat))
			return -ENOMEM;
		*row_blame_field(stat->blame, key->kind) = row->count;
		break;
	default:
		break;
	}
	return 0;
}

int sample_add(struct sample *sample, const struct capture_row *row,
	       struct reason *why)
{
	switch (row->meaning->kind) {
	case ROW_BUCKET:
		return add_bucket(sample, row, why);
	case ROW_CULPRIT_NS:
	case ROW_CULPRIT_SAMPLES:
		return add_culprit(&sample->now, row, why);
	case ROW_COUNTER:
	case ROW_GAUGE:
		return add_extra(sample, row, why);
	default:
		return add_number(sample, row);
	}
}

int sample_finish(struct sample *sample, bool native, struct reason *why)
{
	sample->now.wrap32 |= !native;
	for_each_category(cat) {
		struct cat_stat *stat = &sample->now.cat[cat];

		if (!stat->present && stat->hist.len)
			return reason_set(
				why, -EINVAL,
				"a sample has buckets of %s but no total_time_ns; rows were sorted, deleted or edited, so use the original capture",
				category_name(cat));
		if (!stat->present || stat->has_events)
			continue;
		stat->has_events =
			stat->hist.len ||
			(!native && !category_is(cat, CATEGORY_NO_EVENTS));
		stat->events = hist_events(&stat->hist);
	}
	return 0;
}
