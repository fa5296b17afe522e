// SPDX-License-Identifier: GPL-2.0-only
/*
 * One cgroup's delta as bytes, and back. A number that the others imply is
 * stored as its distance from that, which is mostly 0 and always exact.
 */
#include "capture/rows.h"
#include "history/block.h"

enum {
	STAT_PRESENT = 1,
	STAT_HAS_EVENTS = 2,
	STAT_HAS_SELF = 4,
	STAT_BLAMED = 8,
	STAT_COUNTED = 16, /* else all of its numbers are 0 */
	STAT_PARTIAL = 32, /* it was measured in only a part of the span */
	STAT_OWN_EDGES = 64, /* its buckets are another kernel's */
};

/* A culprit's kind, via and marks are one number. */
#define TAG_BITS 4
#define TAG_MASK ((1U << TAG_BITS) - 1)

_Static_assert(
	CULPRIT_DEVICE == 10 && NR_VIAS == 9 && NR_MARKS == 4,
	"these numbers are stored: append, and raise the store's version");

static bool has_own_edges(const struct hist *hist)
{
	for_each_bucket(b, hist) {
		int index = hist_index(b->low_ns);

		if (b->low_ns != hist_low_ns(index) ||
		    b->high_ns != hist_high_ns(index))
			return true;
	}
	return false;
}

/* Our own buckets are every count from the first that is not 0 to the last. */
static void put_hist(struct wire_out *out, const struct hist *hist,
		     bool own_edges)
{
	int next = hist->len ? hist_index(hist->bucket->low_ns) : 0;

	wire_put(out, hist->len);
	if (hist->len && !own_edges)
		wire_put(out, next);
	for_each_bucket(b, hist) {
		if (own_edges) {
			wire_put(out, b->low_ns);
			wire_put(out, b->high_ns - b->low_ns);
		}
		while (!own_edges && next++ < hist_index(b->low_ns))
			wire_put(out, 0);
		wire_put(out, b->count);
	}
}

static int get_hist(struct wire_in *in, struct hist *hist, bool own_edges)
{
	size_t left = wire_get_upto(in, SAMPLE_MAX_BUCKETS);
	int index = left && !own_edges ? (int)wire_get_upto(in, HIST_BUCKETS) :
					 0;

	if (array_reserve(hist->bucket, hist->cap, left))
		return -ENOMEM;
	for (hist->len = 0; left && !in->bad; index++) {
		struct bucket b;

		if (!own_edges && index == HIST_BUCKETS)
			return -EBADMSG;
		b.low_ns = own_edges ? wire_get(in) : hist_low_ns(index);
		b.high_ns = own_edges ? b.low_ns + wire_get(in) :
					hist_high_ns(index);
		b.count = wire_get(in);
		left -= !!b.count;
		if (b.high_ns < b.low_ns)
			return -EBADMSG;
		if (own_edges && hist_add(hist, b.low_ns, b.high_ns, b.count))
			return -ENOMEM;
		if (!own_edges && b.count)
			hist->bucket[hist->len++] = b;
	}
	return 0;
}

static bool needs_id(const struct culprit *c)
{
	return culprit_kinds[c->kind].flags & KIND_NUMBERED || !*c->name;
}

static const char *get_text(const struct block *b, struct wire_in *in)
{
	uint64_t place = wire_get(in);

	if (place < b->nr_texts)
		return b->text[place];
	wire_refuse(in);
	return "";
}

static size_t count_culprits(const struct snapshot *s, int cat)
{
	size_t nr = 0;

	for_each_culprit(c, &s->culprits)
		nr += c->cat == cat;
	return nr;
}

static void put_blame(struct block_writer *w, const struct snapshot *s, int cat)
{
	const struct blame blame = blame_of(&s->cat[cat]);
	struct wire_out *out = &w->row;
	uint64_t named_ns = 0, samples = 0;

	wire_put(out, blame.quantum_ns);
	wire_put(out, count_culprits(s, cat));
	for_each_culprit(c, &s->culprits) {
		if (c->cat != cat)
			continue;
		wire_put(out,
			 (c->marks << TAG_BITS | c->via) << TAG_BITS | c->kind);
		wire_put(out, block_intern(w, c->name));
		if (needs_id(c))
			wire_put(out, c->id);
		wire_put(out, c->samples);
		wire_put_near(out, c->ns, c->samples * blame.quantum_ns);
		named_ns += c->ns;
		samples += c->samples;
	}
	if (!s->cat[cat].blamed)
		return;
	wire_put_near(out, blame.total_ns, s->cat[cat].total_ns);
	wire_put(out, blame.other_ns);
	wire_put_near(out, blame.unknown_ns,
		      blame.total_ns - named_ns - blame.other_ns);
	wire_put_near(out, blame.samples, samples);
	wire_put(out, blame.dropped);
}

static int get_blame(struct block *b, struct snapshot *s, int cat)
{
	struct blame *blame = s->cat[cat].blame;
	struct wire_in *in = &b->row;
	uint64_t quantum_ns = wire_get(in), named_ns = 0, samples = 0;
	size_t nr = wire_get_upto(in, SAMPLE_MAX_CULPRITS - s->culprits.len);

	while (nr-- && !in->bad) {
		uint64_t tag = wire_get(in);
		struct culprit c = { cat, tag & TAG_MASK,
				     .via = tag >> TAG_BITS & TAG_MASK,
				     .marks = tag >> 2 * TAG_BITS & TAG_MASK };

		if (c.kind > CULPRIT_DEVICE || c.via >= NR_VIAS)
			return -EBADMSG;
		c.name = (char *)get_text(b, in);
		c.id = needs_id(&c) ? wire_get(in) : 0;
		c.samples = wire_get(in);
		c.ns = wire_get_near(in, c.samples * quantum_ns);
		named_ns += c.ns;
		samples += c.samples;
		if (culprits_append(&s->culprits, &c))
			return -ENOMEM;
	}
	if (!s->cat[cat].blamed)
		return 0;
	blame->quantum_ns = quantum_ns;
	blame->total_ns = wire_get_near(in, s->cat[cat].total_ns);
	blame->other_ns = wire_get(in);
	blame->unknown_ns = (int64_t)wire_get_near(
		in, blame->total_ns - named_ns - blame->other_ns);
	blame->samples = wire_get_near(in, samples);
	blame->dropped = wire_get(in);
	return 0;
}

static bool has_counted(const struct snapshot *s, int cat)
{
	const struct cat_stat *stat = &s->cat[cat];
	const struct blame blame = blame_of(stat);

	return stat->total_ns || stat->self_ns || stat->events ||
	       stat->hist.len || blame.total_ns || blame.other_ns ||
	       blame.unknown_ns || blame.samples || blame.dropped ||
	       count_culprits(s, cat);
}

static void put_category(struct block_writer *w, const struct snapshot *s,
			 int cat)
{
	const struct cat_stat *stat = &s->cat[cat];
	bool partial = stat->present && stat->span_ns != s->span_ns,
	     counted = has_counted(s, cat),
	     own_edges = has_own_edges(&stat->hist);
	struct wire_out *out = &w->row;

	wire_put(out, stat->present * STAT_PRESENT |
			      stat->has_events * STAT_HAS_EVENTS |
			      stat->has_self * STAT_HAS_SELF |
			      stat->blamed * STAT_BLAMED |
			      counted * STAT_COUNTED | partial * STAT_PARTIAL |
			      own_edges * STAT_OWN_EDGES);
	if (partial)
		wire_put(out, stat->span_ns);
	if (!counted)
		return;
	wire_put(out, stat->total_ns);
	/* A leaf has all of its time itself, and most others have none. */
	wire_put(out, stat->self_ns == stat->total_ns ? 0 : 1 + stat->self_ns);
	put_hist(out, &stat->hist, own_edges);
	wire_put_near(out, stat->events, hist_events(&stat->hist));
	put_blame(w, s, cat);
}

static int get_category(struct block *b, struct snapshot *s, int cat)
{
	struct cat_stat *stat = &s->cat[cat];
	struct wire_in *in = &b->row;
	uint64_t flags = wire_get(in);
	int err;

	stat->present = flags & STAT_PRESENT;
	stat->has_events = flags & STAT_HAS_EVENTS;
	stat->has_self = flags & STAT_HAS_SELF;
	stat->span_ns = flags & STAT_PARTIAL ? wire_get(in) :
					       stat->present * s->span_ns;
	if (flags & STAT_BLAMED && !blame_make(stat))
		return -ENOMEM;
	if (!(flags & STAT_COUNTED))
		return 0;
	stat->total_ns = wire_get(in);
	stat->self_ns = (wire_get(in) ?: stat->total_ns + 1) - 1;
	err = get_hist(in, &stat->hist, flags & STAT_OWN_EDGES);
	stat->events = wire_get_near(in, hist_events(&stat->hist));
	return err ?: get_blame(b, s, cat);
}

/* A counter that is left out reads as 0. */
static bool is_kept(const struct snapshot *s, const struct extra *e,
		    size_t listed)
{
	size_t ahead = 0;

	if (!e->count || e->gauge || !extra_is_list(e->group))
		return e->count;
	array_for_each(other, s->extra, s->nr_extras)
		ahead += (other->count > e->count ||
			  (other->count == e->count && other < e)) &&
			 !strcmp(other->group, e->group);
	return ahead < listed;
}

static void put_extra(struct block_writer *w, const struct extra *e)
{
	uint64_t bits;

	wire_put(&w->row, block_intern(w, e->group));
	wire_put(&w->row, block_intern(w, e->name));
	wire_put(&w->row, e->gauge);
	wire_put(&w->row, e->count);
	/* A round number's zeroes come to lie in the bytes that are left out. */
	memcpy(&bits, &e->value, sizeof(bits));
	if (e->gauge)
		wire_put(&w->row, __builtin_bswap64(bits));
}

static int get_extra(struct block *b, struct snapshot *s)
{
	struct extra e = { (char *)get_text(b, &b->row) };
	uint64_t bits;

	e.name = (char *)get_text(b, &b->row);
	e.gauge = wire_get_upto(&b->row, 1);
	e.count = wire_get(&b->row);
	bits = e.gauge ? __builtin_bswap64(wire_get(&b->row)) : 0;
	memcpy(&e.value, &bits, sizeof(bits));
	return s->nr_extras < SAMPLE_MAX_EXTRAS && e.count ?
		       snapshot_add_extra(s, &e) :
		       -EBADMSG;
}

void row_write(struct block_writer *w, const struct snapshot *delta)
{
	wire_put(&w->row, delta->resets);
	wire_put(&w->row, delta->has_cpu ? 1 + delta->cpu_ns : 0);
	for_each_category(cat)
		put_category(w, delta, cat);
	array_for_each(e, delta->extra,
		       min_u64(delta->nr_extras, SAMPLE_MAX_EXTRAS))
		if (is_kept(delta, e, w->listed))
			put_extra(w, e);
}

int block_read_row(struct block *b, struct snapshot *delta)
{
	struct wire_in *in = &b->row;
	int err = 0;

	snapshot_clear(delta);
	delta->span_ns = wire_get_near(in, b->step_ns);
	delta->resets = wire_get(in);
	delta->cpu_ns = wire_get(in);
	delta->has_cpu = delta->cpu_ns;
	delta->cpu_ns -= delta->has_cpu;
	array_for_each(cat, b->cat, b->nr_cats)
		err = err ?: get_category(b, delta, *cat);
	while (!err && in->left)
		err = get_extra(b, delta);
	return err ?: (in->bad || delta->span_ns > BLOCK_MAX_NS ? -EBADMSG : 0);
}
