// SPDX-License-Identifier: GPL-2.0-only
#include "history/block.h"
#include "tests/unit/unit.h"

#define STEP_NS NSEC_PER_SEC

static const struct buffer no_facts;

static uint64_t any_size(uint64_t *seed)
{
	return unit_random(seed) >> (24 + unit_random(seed) % 40);
}

static void random_category(struct snapshot *s, int cat, uint64_t *seed)
{
	struct cat_stat *stat = &s->cat[cat];
	bool own_edges = cat == CAT_SMT;

	stat->present = true;
	stat->has_events = stat->has_self = unit_random(seed) % 2;
	stat->span_ns = unit_random(seed) % 4 ? STEP_NS : any_size(seed);
	stat->total_ns = any_size(seed);
	stat->self_ns = unit_random(seed) % 2 ? stat->total_ns : any_size(seed);
	stat->events = any_size(seed);
	for (int n = (int)(unit_random(seed) % 9); n; n--) {
		int index = (int)(unit_random(seed) % HIST_BUCKETS);

		hist_add(&stat->hist, hist_low_ns(index) + own_edges,
			 hist_high_ns(index), any_size(seed));
	}
	if (unit_random(seed) % 2)
		*blame_make(stat) = (struct blame){
			1 + any_size(seed),	  any_size(seed),
			-(int64_t)any_size(seed), any_size(seed),
			any_size(seed),		  any_size(seed),
		};
	for (int kind = (int)(unit_random(seed) % 24); kind <= CULPRIT_DEVICE;
	     kind++)
		culprits_append(
			&s->culprits,
			&(struct culprit){
				cat, kind, .id = kind == CULPRIT_IRQ ? 24 : 0,
				.ns = 1 + any_size(seed),
				.samples = any_size(seed), .name = "/a\n\xff",
				.via = kind % NR_VIAS, .marks = kind });
}

static void random_delta(struct snapshot *s, uint64_t *seed)
{
	snapshot_clear(s);
	s->span_ns = STEP_NS;
	s->has_cpu = unit_random(seed) % 2;
	s->cpu_ns = s->has_cpu * any_size(seed);
	for_each_category(cat)
		if (unit_random(seed) % 3)
			random_category(s, cat, seed);
	snapshot_add_counter(s, EXTRA_PSI, PSI_IO, 1 + any_size(seed));
	snapshot_add_gauge(s, "intp", "cpu.cpus", (double)any_size(seed) / 8);
}

static void assert_same_totals(const struct snapshot *a,
			       const struct snapshot *b)
{
	ck_assert_uint_eq(a->span_ns, b->span_ns);
	ck_assert(a->has_cpu == b->has_cpu && a->cpu_ns == b->cpu_ns);
	for_each_category(cat) {
		const struct cat_stat *x = &a->cat[cat], *y = &b->cat[cat];
		struct blame p = blame_of(x), q = blame_of(y);

		ck_assert(x->present == y->present && x->blamed == y->blamed &&
			  x->has_events == y->has_events &&
			  x->total_ns == y->total_ns &&
			  x->self_ns == y->self_ns && x->events == y->events &&
			  x->span_ns == y->span_ns &&
			  x->hist.len == y->hist.len);
		ck_assert(!x->hist.len ||
			  !memcmp(x->hist.bucket, y->hist.bucket,
				  x->hist.len * sizeof(struct bucket)));
		ck_assert_mem_eq(&p, &q, sizeof(p));
	}
	ck_assert_uint_eq(a->nr_extras, b->nr_extras);
	for (size_t i = 0; i < a->nr_extras; i++)
		ck_assert(a->extra[i].count == b->extra[i].count &&
			  a->extra[i].value == b->extra[i].value);
}

static void unpack(struct block *b, struct buffer *packed)
{
	ck_assert_int_eq(block_unpack(b, packed->data, packed->len), 0);
	buffer_free(packed);
}

/* Leaves @steps rows of the cgroup "a" in @b. */
static void random_block(struct block *b, int steps, uint64_t seed)
{
	struct block_writer w = {};
	struct snapshot s = {};
	struct buffer packed = {};

	block_list(&w, "a", &no_facts);
	while (steps--) {
		random_delta(&s, &seed);
		block_add_row(&w, 0, &s, STEP_NS, STEP_NS);
		block_end_step(&w, STEP_NS);
	}
	ck_assert_int_eq(block_finish(&w, &no_facts, &packed), 0);
	unpack(b, &packed);
	snapshot_free(&s);
}

static void read_next(struct block *b, struct snapshot *s)
{
	ck_assert(block_next_step(b) && block_next_row(b));
	ck_assert_int_eq(block_read_row(b, s), 0);
}

TEST(any_delta_comes_back_as_it_was)
{
	struct snapshot wrote = {}, got = {};
	struct block b = {};
	uint64_t seed = 1;

	random_block(&b, 200, seed);
	for (int step = 0; step < 200; step++) {
		random_delta(&wrote, &seed);
		read_next(&b, &got);
		assert_same_totals(&wrote, &got);
		ck_assert_uint_eq(got.culprits.len, wrote.culprits.len);
		for (size_t i = 0; i < got.culprits.len; i++) {
			const struct culprit *x = &wrote.culprits.item[i],
					     *y = &got.culprits.item[i];

			ck_assert(culprit_same(x, y) && x->ns == y->ns &&
				  x->samples == y->samples);
		}
	}
	ck_assert(!block_next_step(&b) && !block_is_bad(&b));
}

TEST(a_merged_step_is_the_exact_sum)
{
	struct snapshot delta = {}, sum = {}, got = {};
	struct buffer packed = {};
	struct merger m = {};
	struct block b = {};

	for (uint64_t block = 1; block <= 12; block++) {
		uint64_t seed = block;

		random_block(&b, 5, seed);
		ck_assert_int_eq(merger_add(&m, &b), 0);
		for (int step = 0; step < 5; step++) {
			random_delta(&delta, &seed);
			snapshot_add(&sum, &delta);
		}
	}
	ck_assert_int_eq(merger_finish(&m, 60 * STEP_NS, &packed), 0);
	unpack(&b, &packed);
	read_next(&b, &got);
	assert_same_totals(&sum, &got);
}

TEST(only_the_largest_processes_are_kept)
{
	struct block_writer w = { .listed = 2 };
	struct buffer packed = {};
	struct snapshot s = {};
	struct block b = {};

	for (int ns = 1; ns <= 5; ns++)
		snapshot_add_counter(&s, EXTRA_PROCESS, short_text("%d", ns).s,
				     ns);
	snapshot_add_counter(&s, EXTRA_THREAD, "least", 1);
	block_add_row(&w, block_list(&w, "a", &no_facts), &s, 1, 1);
	block_end_step(&w, 1);
	block_finish(&w, &no_facts, &packed);
	unpack(&b, &packed);
	read_next(&b, &s);
	ck_assert_uint_eq(s.nr_extras, 3);
	ck_assert_uint_eq(snapshot_count(&s, EXTRA_PROCESS, "4"), 4);
	ck_assert_uint_eq(snapshot_count(&s, EXTRA_THREAD, "least"), 1);
}
