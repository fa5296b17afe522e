// SPDX-License-Identifier: GPL-2.0-only

#include "explain/spike_recorder.h"

#define NAMES_BYTES 96 /* a guess at an extra's two, with malloc's overhead */

static size_t weigh(const struct snapshot *s)
{
	size_t bytes = sizeof(*s) + s->extra_cap * sizeof(struct extra) +
		       s->nr_extras * NAMES_BYTES +
		       s->culprits.cap * sizeof(struct culprit);

	for (int cat = 0; cat < CAT_MAX; cat++)
		bytes += s->cat[cat].hist.cap * sizeof(struct bucket);
	for (size_t i = 0; i < s->culprits.len; i++)
		bytes += strlen(s->culprits.item[i].name);
	return bytes;
}

int ring_push(struct ring *h, const struct snapshot *reading)
{
	struct snapshot *copy = calloc(1, sizeof(*copy));

	if (!copy || snapshot_copy(copy, reading) ||
	    array_reserve(h->reading, h->cap, h->len + 1)) {
		snapshot_delete(copy);
		return -ENOMEM;
	}
	h->reading[h->len++] = copy;
	h->bytes += weigh(copy);
	return 0;
}

size_t ring_index(const struct ring *h, uint64_t ns)
{
	size_t index = 0;

	while (index + 1 < h->len && h->reading[index + 1]->mono_ns <= ns)
		index++;
	return index;
}

bool ring_trim(struct ring *h, uint64_t from_ns, size_t max_bytes)
{
	size_t needless = ring_index(h, from_ns), nr = 0;

	/* Two readings make the least history that says anything. */
	while (nr + 2 < h->len && (nr < needless || h->bytes > max_bytes)) {
		h->bytes -= weigh(h->reading[nr]);
		snapshot_delete(h->reading[nr++]);
	}
	h->len -= nr;
	if (nr)
		memmove(h->reading, h->reading + nr,
			h->len * sizeof(struct snapshot *));
	return nr <= needless;
}

/*
 * Leaves the events before reading @i in h->scratch, and returns the longest.
 */
static const struct bucket *top_bucket(struct ring *h, int cat, size_t i)
{
	const struct snapshot *now = h->reading[i], *before = h->reading[i - 1];

	/* Across a reset, a wrapped count would look like new events. */
	if (now->cat[cat].total_ns < before->cat[cat].total_ns ||
	    hist_delta(&h->scratch, &now->cat[cat].hist, &before->cat[cat].hist,
		       now->wrap32))
		return NULL;
	return hist_top(&h->scratch);
}

bool ring_has_open_wait(const struct ring *h, int cat, size_t i)
{
	struct snapshot delta = {};
	bool open = i &&
		    !snapshot_delta(&delta, h->reading[i], h->reading[i - 1]) &&
		    snapshot_has_open_wait(&delta, cat);

	snapshot_free(&delta);
	return open;
}

uint64_t ring_last_event_most(struct ring *h, int cat)
{
	const struct bucket *top = top_bucket(h, cat, h->len - 1);
	uint64_t ns = h->reading[h->len - 1]->cat[cat].total_ns -
		      h->reading[h->len - 2]->cat[cat].total_ns;

	if (!top)
		return 0;
	/* What the total has beyond every event's lower edge. */
	for_each_bucket(b, &h->scratch)
		ns = sub_or_zero(ns, b->low_ns * b->count);
	return top->low_ns +
	       min_u64(ns, sub_or_zero(top->high_ns, top->low_ns + 1));
}

size_t ring_longest(struct ring *h, int cat, size_t first, uint64_t *low_ns)
{
	size_t longest = min_u64(max_u64(first, 1), h->len - 1);

	*low_ns = 0;
	for (size_t i = max_u64(first, 1); i < h->len; i++) {
		const struct bucket *top = top_bucket(h, cat, i);

		if (top && top->low_ns > *low_ns) {
			*low_ns = top->low_ns;
			longest = i;
		}
	}
	return longest;
}

uint64_t ring_growth(const struct ring *h, int cat, uint64_t window_ns,
		     uint64_t since_ns)
{
	const struct snapshot *now = h->reading[h->len - 1], *from;
	uint64_t start_ns =
		max_u64(sub_or_zero(now->mono_ns, window_ns), since_ns);
	uint64_t span_ns, growth_ns;

	from = h->reading[ring_index(h, start_ns)];
	span_ns = now->mono_ns - from->mono_ns;
	growth_ns =
		sub_or_zero(now->cat[cat].total_ns, from->cat[cat].total_ns);
	if (span_ns <= window_ns)
		return growth_ns;
	return (uint64_t)((double)growth_ns * (double)window_ns /
			  (double)span_ns);
}

void ring_free(struct ring *h)
{
	while (h->len)
		snapshot_delete(h->reading[--h->len]);
	free(h->reading);
	hist_free(&h->scratch);
	*h = (struct ring){};
}
