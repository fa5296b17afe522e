// SPDX-License-Identifier: GPL-2.0-only
/* A strict reader of interference.raw, and differences between readings. */
#include <ctype.h>

#include "selftest.h"

const char *const category_names[CATEGORIES] = {
	"spinlock", "mutex",	"smt",	   "rundelay", "wakelat",
	"throttle", "softirq",	"hardirq", "sleep",    "rwsem",
	"steal",    "memstall", "iowait",
};

int category_find(const char *name)
{
	int cat;

	for (cat = 0; cat < CATEGORIES; cat++)
		if (!strcmp(name, category_names[cat]))
			return cat;
	return -1;
}

/* Built from the documented rule, not from the kernel's arithmetic. */
s64 bucket_low(int bucket)
{
	static s64 edges[BUCKETS + 1];
	int n = 1, shift, quarter;

	if (edges[BUCKETS])
		return edges[bucket];
	for (shift = 6; shift <= 36; shift++) {
		int parts = shift >= 8 && shift < 30 ? 4 : 1;

		for (quarter = 0; quarter < parts; quarter++)
			edges[n++] = (4LL + quarter) << (shift - 2);
	}
	edges[n] = NO_LIMIT;
	return edges[bucket];
}

static s64 parse_number(char **text, char end)
{
	char *start = *text;
	s64 value;

	errno = 0;
	value = strtoll(start, text, 10);
	require(isdigit((unsigned char)*start) && !errno && **text == end,
		"bad number in '%s'", start);
	(*text)++;
	return value;
}

/* Returns the bucket, which must not come before @from. */
static int parse_bucket(char *word, struct counter *counter, int from)
{
	char *at = word;
	s64 low = parse_number(&at, '-'), high = NO_LIMIT;
	int bucket = from;

	if (!strncmp(at, "inf=", 4))
		at += 4;
	else
		high = parse_number(&at, '=');
	while (bucket < BUCKETS && bucket_low(bucket) != low)
		bucket++;
	require(bucket < BUCKETS && bucket_low(bucket + 1) == high,
		"interference.raw: '%s' is no bucket, or out of order", word);
	counter->buckets[bucket] = parse_number(&at, '\0');
	require(counter->buckets[bucket], "interference.raw: empty '%s'", word);
	return bucket;
}

/* Takes the next word of @line, which must be @key and a number. */
s64 take_key(char **line, const char *key)
{
	char *word = strsep(line, " ");

	require(word && !strncmp(word, key, strlen(key)), "'%s' in place of %s",
		word ?: "", key);
	word += strlen(key);
	return parse_number(&word, '\0');
}

static void parse_row(char *line, int cat, struct counter *counter)
{
	int next = 0;
	char *word;

	counter->present = true;
	counter->total = take_key(&line, "total_ns=");
	counter->self = take_key(&line, "self_ns=");
	require(counter->self <= counter->total, "%s: self %lld > total %lld",
		category_names[cat], counter->self, counter->total);
	if (cat == STEAL) {
		require(!line, "interference.raw: steal has '%s'", line);
		return;
	}
	counter->events = take_key(&line, "events=");
	while ((word = strsep(&line, " ")))
		next = parse_bucket(word, counter, next) + 1;
	require(events_over(counter, 0) == counter->events,
		"%s: the buckets add up to %lld, not to events=%lld",
		category_names[cat], events_over(counter, 0), counter->events);
}

void counters_parse(char *text, struct counters *counters)
{
	char *line = strsep(&text, "\n");
	int last = -1;

	memset(counters, 0, sizeof(*counters));
	require(!strcmp(line, "version 1"), "interference.raw: '%s'", line);
	while ((line = strsep(&text, "\n")) && text) {
		const char *name = strsep(&line, " ");
		int cat = category_find(name);

		require(cat > last, "interference.raw: unexpected row '%s'",
			name);
		parse_row(line, cat, &counters->of[cat]);
		last = cat;
	}
	require(line && !*line, "interference.raw: no newline at the end");
}

static void read_into(const struct cgroup *cg, enum hierarchy hier,
		      struct counters *counters)
{
	const char *path = cg_file(cg, hier, "interference.raw");
	static char text[TEXT_MAX];
	int err = try_read(path, text, sizeof(text));

	require(!err, "%s: %s", path, strerror(-err));
	counters_parse(text, counters);
}

/* A test is a short-lived process, so nothing is ever freed. */
static void *keep(size_t size)
{
	void *mem = calloc(1, size);

	require(mem, "out of memory");
	return mem;
}

struct counters *counters_read(const struct cgroup *cg, enum hierarchy hier)
{
	struct counters *counters = keep(sizeof(*counters));

	read_into(cg, hier, counters);
	return counters;
}

static void subtract(int cat, const char *what, s64 *after, s64 before)
{
	require(*after >= before, "%s %s fell from %lld to %lld",
		category_names[cat], what, before, *after);
	*after -= before;
}

/* Fails the test if any counter fell. */
void counters_subtract(struct counters *after, const struct counters *before)
{
	int cat, i;

	for (cat = 0; cat < CATEGORIES; cat++) {
		const struct counter *old = &before->of[cat];
		struct counter *new = &after->of[cat];

		/* The smt row may come and go with the siblings. */
		if (cat == SMT && !new->present)
			continue;
		subtract(cat, "total_ns", &new->total, old->total);
		subtract(cat, "self_ns", &new->self, old->self);
		subtract(cat, "events", &new->events, old->events);
		for (i = 0; i < BUCKETS; i++)
			subtract(cat, "bucket", &new->buckets[i],
				 old->buckets[i]);
	}
}

struct snapshot *snapshot(const struct cgroup *cg)
{
	struct snapshot *snap = keep(sizeof(*snap));

	stalls_count_from_here();
	snap->cg = cg;
	snap->moves = cgroup_moves;
	read_into(cg, main_hierarchy(), &snap->first);
	snap->last = snap->first;
	if (mounted(V1) && mounted(V2)) {
		read_into(cg, V1, &snap->v1);
		read_into(cg, V2, &snap->last);
	}
	return snap;
}

static void expect_between(int cat, const char *what, s64 v1, s64 low, s64 high)
{
	expect(v1 >= low && v1 <= high,
	       "%s %s grew by %lld on v1, but by %lld to %lld on v2",
	       category_names[cat], what, v1, low, high);
}

/* v1's growth lies between v2's over the inner and over the outer readings. */
static void expect_agreement(const struct snapshot *a, const struct snapshot *b)
{
	int cat;

	for (cat = 0; cat < CATEGORIES; cat++) {
		const struct counter *a1 = &a->v1.of[cat], *b1 = &b->v1.of[cat];
		const struct counter *af = &a->first.of[cat];
		const struct counter *al = &a->last.of[cat];
		const struct counter *bf = &b->first.of[cat];
		const struct counter *bl = &b->last.of[cat];

		expect_between(cat, "total_ns", b1->total - a1->total,
			       bf->total - al->total, bl->total - af->total);
		expect_between(cat, "events", b1->events - a1->events,
			       bf->events - al->events,
			       bl->events - af->events);
	}
}

/* What a cgroup's counters gained since @before. */
struct counters *since(const struct snapshot *before)
{
	struct snapshot *after = snapshot(before->cg);

	if (mounted(V1) && mounted(V2) && before->moves == after->moves)
		expect_agreement(before, after);
	counters_subtract(&after->v1, &before->v1);
	counters_subtract(&after->first, &before->last);
	return &after->first;
}

/* Counts the buckets that overlap [low, high]. */
s64 events_between(const struct counter *counter, s64 low, s64 high)
{
	s64 events = 0;
	int i;

	for (i = 0; i < BUCKETS; i++)
		if (bucket_low(i + 1) > low && bucket_low(i) <= high)
			events += counter->buckets[i];
	return events;
}

s64 events_over(const struct counter *counter, s64 ns)
{
	return events_between(counter, ns, NO_LIMIT);
}

s64 irq_time(const struct counters *counters)
{
	return counters->of[HARDIRQ].total + counters->of[SOFTIRQ].total;
}

/* One event in the bucket of @ns, give or take 5%, and no other large one. */
void expect_one_event(const char *what, const struct counter *counter, s64 ns)
{
	char label[128];

	snprintf(label, sizeof(label), "%s events over %lld ns", what, ns / 3);
	expect_count(label, events_over(counter, ns / 3), 1, 1, ns / 3);
	snprintf(label, sizeof(label), "%s events of about %lld ns", what, ns);
	expect_count(label,
		     events_between(counter, ns * 95 / 100, ns * 105 / 100), 1,
		     1, ns / 20);
}

/* The category gained one event of @ns, and next to nothing else. */
void expect_wait(const struct counters *counters, int cat, s64 ns)
{
	expect_near(category_names[cat], counters->of[cat].total, ns, 5, 0);
	expect_one_event(category_names[cat], &counters->of[cat], ns);
}

/* The same where @ns includes ticks, of which the kernel's count is free. */
void expect_wait_less(const struct counters *counters, int cat, s64 ns,
		      s64 ticks_ns)
{
	const struct counter *counter = &counters->of[cat];

	expect_range("ticks", ticks_ns, 0, ns / 2);
	expect_range(category_names[cat], counter->total,
		     ns * 95 / 100 - ticks_ns, ns * 105 / 100);
	expect_one_event(category_names[cat], counter, counter->total);
}

/* The category gained under a tenth of what was planted elsewhere. */
void expect_quiet(const char *who, const struct counters *counters, int cat,
		  s64 planted_ns)
{
	char label[64];

	snprintf(label, sizeof(label), "%s of %s", category_names[cat], who);
	expect_range(label, counters->of[cat].total, 0, planted_ns / 10);
}
