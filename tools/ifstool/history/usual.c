// SPDX-License-Identifier: GPL-2.0-only
/* What a cgroup usually loses, from a fixed number of blocks however long the history. */
#include "history/store.h"

/* With fewer samples than this, the cgroup is young, and a shorter time is tried. */
#define ENOUGH_SAMPLES 8

struct rates {
	const char *cgroup;
	double per_s[USUAL_SAMPLES];
	size_t nr;
	uint64_t lost_ns, span_ns; /* in the block being read */
};

struct sampling {
	struct store store;
	struct block block;
	struct snapshot delta;
	struct rates *rates;
	size_t nr;
	struct name_map by_name;
};

static int add_rows(struct sampling *s)
{
	struct block_cgroup *listed;
	uint64_t lost_ns;
	int err = 0;

	while (!err && (listed = block_next_row(&s->block))) {
		struct rates *r = listed->user;

		err = r ? block_read_row(&s->block, &s->delta) : 0;
		if (r && !err && snapshot_lost(&s->delta, &lost_ns)) {
			r->lost_ns += lost_ns;
			r->span_ns += s->delta.span_ns;
		}
	}
	return err;
}

/* A damaged block is only one sample less. */
static int sample_block(struct sampling *s, const struct span *span,
			int64_t before_ns)
{
	struct block *b = &s->block;
	int err = store_load(&s->store, span->id, b);

	array_for_each(cg, b->cgroup, err ? 0 : b->nr_cgroups)
		cg->user = name_map_find(&s->by_name, cg->name);
	while (!err && block_next_step(b) &&
	       span->from_ns + (int64_t)(b->from_ns + b->step_ns) <= before_ns)
		err = add_rows(s);
	array_for_each(r, s->rates, s->nr) {
		if (!err && r->span_ns)
			r->per_s[r->nr++] =
				1e9 * (double)r->lost_ns / (double)r->span_ns;
		r->lost_ns = 0;
		r->span_ns = 0;
	}
	return err == -ENOMEM ? err : 0;
}

static int lowest_first(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static int sample_window(struct sampling *s, struct history_request request,
			 int64_t before_ns, int64_t window_ns,
			 struct usual *usual)
{
	struct history_plan plan = {};
	size_t picks;
	int err;

	request.range =
		(struct time_range){ { MOMENT_DATE, before_ns - window_ns },
				     { MOMENT_DATE, before_ns } };
	err = plan_make(&plan, &s->store, &request, LEVEL_MINUTE);
	picks = min_u64(plan.len, USUAL_SAMPLES);
	for (size_t i = 0; !err && i < picks; i++)
		err = sample_block(s, &plan.item[i * plan.len / picks].span,
				   before_ns);
	for (size_t i = 0; !err && i < s->nr; i++) {
		struct rates *r = &s->rates[i];

		qsort(r->per_s, r->nr, sizeof(*r->per_s), lowest_first);
		if (r->nr > usual[i].samples)
			usual[i] = (struct usual){
				r->cgroup, r->nr, r->per_s[(r->nr - 1) / 2],
				before_ns - plan.item->span.from_ns
			};
		if (r->nr >= ENOUGH_SAMPLES || picks == plan.len)
			name_map_remove(&s->by_name, r);
		r->nr = 0;
	}
	plan_free(&plan);
	return err == -ENODATA ? 0 : err;
}

int history_usual(const struct history_request *request, int64_t before_ns,
		  struct usual *usual, size_t nr, struct reason *why)
{
	static const int64_t windows[] = { DAY_NS, USUAL_SAMPLES * MINUTE_NS };
	struct sampling s = { .rates = calloc(nr + 1, sizeof(*s.rates)),
			      .nr = nr };
	int err = s.rates ? store_open(&s.store, request->dir, false) : -ENOMEM;

	for (size_t i = 0; !err && i < nr; i++) {
		s.rates[i].cgroup = usual[i].cgroup;
		err = name_map_add(&s.by_name, &s.rates[i]);
	}
	array_for_each(window_ns, windows, ARRAY_SIZE(windows))
		if (!err && s.by_name.root)
			err = sample_window(&s, *request, before_ns, *window_ns,
					    usual);
	name_map_clear(&s.by_name, NULL);
	snapshot_free(&s.delta);
	block_free(&s.block);
	store_close(&s.store);
	free(s.rates);
	return reason_if(why, err, "%s",
			 err == -ENOMEM ? "out of memory" : s.store.why.text);
}
