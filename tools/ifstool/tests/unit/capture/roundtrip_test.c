// SPDX-License-Identifier: GPL-2.0-only
/* What the writer is given, the reader gives back: in full, sparse, or cut. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/capture.h"
#include "tests/unit/unit.h"

#define SAMPLES 120

static char *const names[] = {
	"docker/3f2a",	     "a,b;\"c\"",    "=cmd|x",
	" tab\there\n\xff ", "a\\x2db\\101",
};

#define CGROUPS ARRAY_SIZE(names)

static struct snapshot truth[SAMPLES];
static size_t seen;

static void grow_category(struct cat_stat *stat, uint64_t *seed)
{
	uint64_t count = unit_random(seed) % 3;

	stat->present = true;
	stat->has_events = true;
	stat->has_self = true;
	stat->events += count;
	stat->total_ns += count << 50;
	stat->self_ns += count;
	hist_add_index(&stat->hist, unit_random(seed) % HIST_BUCKETS, count);
}

static void grow_blame(struct snapshot *s, uint64_t *seed)
{
	struct culprit *c, like = {
		.cat = CAT_RUNDELAY,
		.entry = unit_random(seed) % CGROUPS,
	};

	like.name = names[like.entry];
	like.id = like.entry + 7;
	blame_make(&s->cat[CAT_RUNDELAY]);
	s->cat[CAT_RUNDELAY].blame->total_ns += 5;
	c = culprits_match(&s->culprits, &like);
	if (!c) {
		culprits_append(&s->culprits, &like);
	} else if (unit_random(seed) % 4) {
		c->ns += 5;
		c->samples++;
	} else {
		free(c->name);
		*c = s->culprits.item[--s->culprits.len];
	}
}

static void make_reading(size_t i, uint64_t *seed)
{
	struct snapshot *s = &truth[i];

	snapshot_clear(s);
	if (i >= CGROUPS && unit_random(seed) % 10)
		snapshot_copy(s, &truth[i - CGROUPS]);
	s->mono_ns = (1000 + i) * NSEC_PER_SEC;
	s->wall_ns = 1800000000 * NSEC_PER_SEC + i * NSEC_PER_MSEC;
	s->has_cpu = true;
	s->cpu_ns += i % 2;
	grow_category(&s->cat[CAT_HARDIRQ], seed);
	grow_category(&s->cat[unit_random(seed) % CAT_KNOWN], seed);
	grow_blame(s, seed);
	if (!s->nr_extras) {
		snapshot_add_gauge(s, "intp", "cpu", 0.25);
		snapshot_add_counter(s, "interrupts", names[1], 0);
	}
	s->extra[0].value += (double)(unit_random(seed) % 2);
	s->extra[1].count += unit_random(seed) % 2;
}

static void write_all(const char *path, bool sparse, size_t samples,
		      uint64_t seed)
{
	struct capture_writer *writer;
	struct meta meta = {};

	msg_set_silent(true);
	ck_assert_int_eq(truncate(path, 0), 0);
	meta_set(&meta, "note", "a=1,2 \"b\"");
	ck_assert_int_eq(capture_create(&writer, path, &meta, sparse, NULL), 0);
	for (size_t i = 0; i < samples; i++) {
		make_reading(i, &seed);
		capture_write(writer, names[i % CGROUPS], &truth[i],
			      i < CGROUPS ? NULL : &truth[i - CGROUPS]);
	}
	capture_write_end(writer);
	ck_assert_int_eq(capture_close(writer, NULL), 0);
	meta_free(&meta);
}

static void expect_category(const struct cat_stat *a, const struct cat_stat *b)
{
	ck_assert(a->present == b->present && a->total_ns == b->total_ns &&
		  a->self_ns == b->self_ns && a->events == b->events &&
		  a->hist.len == b->hist.len);
	ck_assert(!a->hist.len || !memcmp(a->hist.bucket, b->hist.bucket,
					  a->hist.len * sizeof(struct bucket)));
}

static int compare(void *ctx, struct capture_cgroup *cg,
		   const struct snapshot *now, const struct snapshot *delta)
{
	const struct snapshot *want = &truth[seen];

	ck_assert_str_eq(cg->name, names[seen++ % CGROUPS]);
	ck_assert(now->mono_ns == want->mono_ns &&
		  now->wall_ns == want->wall_ns &&
		  now->cpu_ns == want->cpu_ns &&
		  now->culprits.len == want->culprits.len);
	ck_assert(blame_of(&now->cat[CAT_RUNDELAY]).total_ns ==
		  blame_of(&want->cat[CAT_RUNDELAY]).total_ns);
	for_each_category(cat)
		expect_category(&now->cat[cat], &want->cat[cat]);
	for (size_t i = 0; i < want->culprits.len; i++) {
		const struct culprit *w = &want->culprits.item[i];
		const struct culprit *c = culprits_match(&now->culprits, w);

		ck_assert(c && c->ns == w->ns && c->samples == w->samples &&
			  c->id == w->id && !strcmp(c->name, w->name));
	}
	ck_assert(now->nr_extras == 2 &&
		  now->extra[0].value == want->extra[0].value &&
		  now->extra[1].count == want->extra[1].count);
	return 0;
}

static void round_trip(const char *suffix, bool sparse)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/ifs-XXXXXX%s", suffix);
	close(mkstemps(path, strlen(suffix)));
	for (uint64_t seed = 1; seed <= 3; seed++) {
		struct capture capture = {};
		struct reason why = {};

		seen = 0;
		write_all(path, sparse, SAMPLES, seed);
		ck_assert_msg(!capture_read(&capture, path, compare, NULL,
					    &why),
			      "%s", why.text);
		ck_assert(seen == SAMPLES && !capture.cut);
		ck_assert_str_eq(meta_get(&capture.meta, "note"),
				 "a=1,2 \"b\"");
		capture_free(&capture);
	}
	unlink(path);
}

TEST(full)
{
	round_trip(".csv", false);
}

TEST(sparse)
{
	round_trip(".csv", true);
}

TEST(compressed)
{
	round_trip(".csv.gz", true);
}

TEST(a_cut_at_any_byte_leaves_only_true_samples)
{
	char path[] = "/tmp/ifs-XXXXXX";
	int fd = mkstemp(path);
	size_t last_seen = 3;
	off_t whole;

	write_all(path, false, last_seen, 1);
	whole = lseek(fd, 0, SEEK_END);
	for (off_t size = whole; size--;) {
		struct capture capture = {};
		int err;

		seen = 0;
		ck_assert_int_eq(ftruncate(fd, size), 0);
		err = capture_read(&capture, path, compare, NULL, NULL);
		ck_assert(seen + 1 >= last_seen && !err == !!seen);
		/* Only the last line end may go unnoticed. */
		ck_assert(err || capture.cut == (size < whole - 1));
		last_seen = seen;
		capture_free(&capture);
	}
	close(fd);
	unlink(path);
}
