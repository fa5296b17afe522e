// SPDX-License-Identifier: GPL-2.0-only

#include "model/hist.h"
#include "util/parse.h"

/* Buckets from FINE_FIRST to COARSE_FIRST split 2^8 to 2^30 in quarters. */
#define FINE_FIRST 3
#define FINE_SHIFT 8
#define COARSE_FIRST 91
#define COARSE_SHIFT 30

int hist_index(uint64_t ns)
{
	int log = 63 - __builtin_clzll(ns | 1);

	if (log < FINE_SHIFT)
		return (ns >= 64) + (ns >= 128);
	if (log < COARSE_SHIFT)
		return FINE_FIRST + 4 * (log - FINE_SHIFT) +
		       (int)(ns >> (log - 2) & 3);
	return (int)min_u64(COARSE_FIRST + log - COARSE_SHIFT,
			    HIST_BUCKETS - 1);
}

uint64_t hist_low_ns(int index)
{
	uint64_t fine = index - FINE_FIRST;

	if (index < FINE_FIRST)
		return UINT64_C(64) * index;
	if (index < COARSE_FIRST)
		return (4 + fine % 4) << (FINE_SHIFT - 2 + fine / 4);
	return UINT64_C(1) << (COARSE_SHIFT + index - COARSE_FIRST);
}

uint64_t hist_high_ns(int index)
{
	return index == HIST_BUCKETS - 1 ? HIST_OPEN : hist_low_ns(index + 1);
}

static bool below(const struct bucket *b, uint64_t low_ns, uint64_t high_ns)
{
	return b->low_ns < low_ns ||
	       (b->low_ns == low_ns && b->high_ns < high_ns);
}

static bool is_at(const struct hist *hist, size_t i, uint64_t low_ns,
		  uint64_t high_ns)
{
	return i < hist->len && hist->bucket[i].low_ns == low_ns &&
	       hist->bucket[i].high_ns == high_ns;
}

/* Where the bucket is or belongs. Input comes rising or falling. */
static size_t position(const struct hist *hist, uint64_t low_ns,
		       uint64_t high_ns)
{
	size_t first = 0, last = hist->len;

	if (!last || !below(hist->bucket, low_ns, high_ns))
		return 0;
	if (below(&hist->bucket[last - 1], low_ns, high_ns))
		return last;
	while (first < last) {
		size_t middle = (first + last) / 2;

		if (below(&hist->bucket[middle], low_ns, high_ns))
			first = middle + 1;
		else
			last = middle;
	}
	return first;
}

const struct bucket *hist_find(const struct hist *hist, uint64_t low_ns,
			       uint64_t high_ns)
{
	size_t i = position(hist, low_ns, high_ns);

	return is_at(hist, i, low_ns, high_ns) ? &hist->bucket[i] : NULL;
}

struct bucket *hist_slot(struct hist *hist, uint64_t low_ns, uint64_t high_ns)
{
	size_t i = position(hist, low_ns, high_ns);

	if (is_at(hist, i, low_ns, high_ns))
		return &hist->bucket[i];
	if (array_reserve(hist->bucket, hist->cap, hist->len + 1))
		return NULL;
	if (i < hist->len)
		memmove(&hist->bucket[i + 1], &hist->bucket[i],
			(hist->len - i) * sizeof(*hist->bucket));
	hist->len++;
	hist->bucket[i] = (struct bucket){ low_ns, high_ns, 0 };
	return &hist->bucket[i];
}

int hist_add(struct hist *hist, uint64_t low_ns, uint64_t high_ns,
	     uint64_t count)
{
	struct bucket *b;

	if (!count)
		return 0;
	b = hist_slot(hist, low_ns, high_ns);
	if (!b)
		return -ENOMEM;
	b->count += count;
	return 0;
}

int hist_add_index(struct hist *hist, int index, uint64_t count)
{
	if (!count)
		return 0;
	return hist_add(hist, hist_low_ns(index), hist_high_ns(index), count);
}

bool hist_equal(const struct hist *a, const struct hist *b)
{
	return a->len == b->len &&
	       (!a->len ||
		!memcmp(a->bucket, b->bucket, a->len * sizeof(*a->bucket)));
}

bool hist_covers(const struct hist *now, const struct hist *before)
{
	size_t found = 0;

	if (hist_equal(now, before))
		return true;
	for_each_bucket(b, now)
		found += is_at(before, found, b->low_ns, b->high_ns);
	return found == before->len;
}

int hist_merge(struct hist *sum, const struct hist *more)
{
	size_t i = 0;

	for_each_bucket(b, more) {
		while (i < sum->len &&
		       below(&sum->bucket[i], b->low_ns, b->high_ns))
			i++;
		if (is_at(sum, i, b->low_ns, b->high_ns))
			sum->bucket[i].count += b->count;
		else if (hist_add(sum, b->low_ns, b->high_ns, b->count))
			return -ENOMEM;
	}
	return 0;
}

int hist_copy(struct hist *to, const struct hist *from)
{
	if (array_reserve(to->bucket, to->cap, from->len))
		return -ENOMEM;
	if (from->len)
		memcpy(to->bucket, from->bucket,
		       from->len * sizeof(*from->bucket));
	to->len = from->len;
	return 0;
}

static void push_change(struct hist *delta, const struct bucket *edges,
			uint64_t now, uint64_t before, bool wrap32)
{
	uint64_t count = wrap32 ? (uint32_t)(now - before) :
				  sub_or_zero(now, before);

	if (count)
		delta->bucket[delta->len++] =
			(struct bucket){ edges->low_ns, edges->high_ns, count };
}

int hist_delta(struct hist *delta, const struct hist *now,
	       const struct hist *before, bool wrap32)
{
	const struct bucket *old = before->bucket,
			    *end = before->len ? old + before->len : old;

	delta->len = 0;
	if (hist_equal(now, before))
		return 0;
	if (array_reserve(delta->bucket, delta->cap, now->len + before->len))
		return -ENOMEM;
	for_each_bucket(b, now) {
		uint64_t was = 0;

		if (old != end && b->count == old->count &&
		    b->low_ns == old->low_ns && b->high_ns == old->high_ns) {
			old++;
			continue;
		}
		for (; old != end && below(old, b->low_ns, b->high_ns); old++)
			push_change(delta, old, 0, old->count, wrap32);
		if (old != end && !below(b, old->low_ns, old->high_ns))
			was = old++->count;
		push_change(delta, b, b->count, was, wrap32);
	}
	for (; old != end; old++)
		push_change(delta, old, 0, old->count, wrap32);
	return 0;
}

uint64_t hist_events(const struct hist *hist)
{
	uint64_t events = 0;

	for_each_bucket(b, hist)
		events += b->count;
	return events;
}

/* In parts per billion, so that 0.99 of 100 events is exactly 99. */
uint64_t quantile_rank(uint64_t events, double q)
{
	uint64_t ppb = llround(q * 1e9);

	return events / NSEC_PER_SEC * ppb +
	       (events % NSEC_PER_SEC * ppb + NSEC_PER_SEC - 1) / NSEC_PER_SEC;
}

/* Buckets may overlap, so their upper edges need not be in order. */
static uint64_t least_bound(const struct hist *hist, uint64_t rank)
{
	uint64_t low_ns = 0, high_ns = HIST_OPEN;

	while (low_ns < high_ns) {
		uint64_t middle = low_ns + (high_ns - low_ns) / 2, within = 0;

		for_each_bucket(b, hist)
			within += b->high_ns <= middle ? b->count : 0;
		if (within >= rank)
			high_ns = middle;
		else
			low_ns = middle + 1;
	}
	return high_ns;
}

struct quantile hist_quantile(const struct hist *hist, double q)
{
	uint64_t rank = quantile_rank(hist_events(hist), q), left = rank;
	bool apart = hist_same_edges(hist, &(struct hist){});

	for_each_bucket(b, hist) {
		if (left <= b->count)
			return (struct quantile){
				true, b->low_ns,
				apart ? b->high_ns : least_bound(hist, rank),
				((double)left - 0.5) / (double)b->count
			};
		left -= b->count;
	}
	return (struct quantile){};
}

bool hist_same_edges(const struct hist *a, const struct hist *b)
{
	const struct bucket *last = NULL;

	for (size_t i = 0, j = 0; i < a->len || j < b->len;) {
		bool from_a = j == b->len ||
			      (i < a->len &&
			       a->bucket[i].low_ns <= b->bucket[j].low_ns);
		const struct bucket *next = from_a ? &a->bucket[i++] :
						     &b->bucket[j++];

		if (last && next->low_ns < last->high_ns &&
		    (next->low_ns != last->low_ns ||
		     next->high_ns != last->high_ns))
			return false;
		last = next;
	}
	return true;
}

void hist_free(struct hist *hist)
{
	free(hist->bucket);
	*hist = (struct hist){};
}

/*
 * A label is cut to two decimals. The true edge is a small number times a power
 * of two, so it is the number in [ns, ns + step) with most trailing zeroes.
 */
static uint64_t restore_edge(uint64_t ns, uint64_t step)
{
	uint64_t last = ns + step - 1;

	if (!ns)
		return 0;
	while ((last & (last - 1)) >= ns)
		last &= last - 1;
	return last;
}

static int parse_edge(const char **text, uint64_t *ns)
{
	const char *number = *text + strspn(*text, " ");
	size_t digits = strspn(number, "0123456789.");
	const char *unit = number + digits + strspn(number + digits, " ");
	size_t letters = strspn(unit, "numsNUMS");
	uint64_t scale;
	char edge[40] = "1";

	if (!digits || digits > 24 || !letters || letters > 2)
		return -EINVAL;
	memcpy(edge + 1, unit, letters);
	if (parse_time(edge, &scale))
		return -EINVAL;
	memcpy(mempcpy(edge, number, digits), unit, letters);
	if (parse_time(edge, ns))
		return -EINVAL;
	if (scale > 1 && digits > 3 && number[digits - 3] == '.')
		*ns = restore_edge(*ns, scale / 100);
	*text = unit + letters + strspn(unit + letters, " ");
	return 0;
}

int hist_parse_label(const char *label, uint64_t *low_ns, uint64_t *high_ns)
{
	if (*label++ != '[' || parse_edge(&label, low_ns))
		return -EINVAL;
	if (!strncmp(label, "....", 4)) {
		*high_ns = HIST_OPEN;
		label += 4 + strspn(label + 4, " ");
	} else if (!*label || !strchr(",;\t", *label++) ||
		   parse_edge(&label, high_ns)) {
		/* Replacing a capture's separator changes this comma too. */
		return -EINVAL;
	}
	return strcmp(label, ")") != 0 || *high_ns < *low_ns ? -EINVAL : 0;
}
