// SPDX-License-Identifier: GPL-2.0-only
/* interference.changes, and interference.follow for the culprits. */
#include "lib/selftest.h"

#define NOTHING "version 1\npartial 1\n"

static char text[TEXT_MAX], whole[TEXT_MAX];
static struct cgroup *victim;
static struct worker *napper;

static void job_nap(struct worker *self)
{
	nap(self->ns);
}

static void nap_for(s64 ns)
{
	worker_start(napper, job_nap, ns);
	worker_wait(napper);
	worker_wait_asleep(napper);
}

static void set_up(void)
{
	victim = cg_new("victim");
	napper = worker_new(victim, cpu_at(0));
	nap_for(MS);
}

static char *reread(int fd)
{
	require(!read_fd(fd, text, sizeof(text)), "read: %m");
	return text;
}

static void test_first_read_is_whole(void)
{
	int i;

	set_up();
	cg_read(victim, "interference.raw", whole);
	for (i = 0; i < 2; i++) {
		int fd = cg_open(victim, "interference.changes", O_RDONLY);

		require(!strcmp(reread(fd), whole), "it has: %s", text);
		require(!strcmp(reread(fd), NOTHING), "and then: %s", text);
	}
}

/* The count that the partial @text gives for a bucket, or -1. */
static s64 shown_count(int cat, int bucket)
{
	char key[64];
	const char *row, *word;

	snprintf(key, sizeof(key), "\n%s ", category_names[cat]);
	row = strstr(text, key);
	snprintf(key, sizeof(key), " %lld-", bucket_low(bucket));
	word = row ? strstr(row, key) : NULL;
	if (!word || word > strchr(row + 1, '\n'))
		return -1;
	return strtoll(strchr(word, '=') + 1, NULL, 10);
}

/* Returns how many buckets are shown though they are as they were. */
static int check_changes(int fd, s64 nap_ns, int other_reads)
{
	struct counters *before = counters_read(victim, main_hierarchy());
	int cat, bucket, needless = 0;
	struct counters *after;

	reread(fd);
	do {
		nap_for(nap_ns);
		after = counters_read(victim, main_hierarchy());
		nap_ns = MS;
	} while (other_reads--);
	reread(fd);

	require(!strncmp(text, NOTHING, strlen(NOTHING)), "it has: %s", text);
	for (cat = 0; cat < CATEGORIES; cat++) {
		for (bucket = 0; bucket < BUCKETS; bucket++) {
			s64 count = after->of[cat].buckets[bucket];
			s64 shown = shown_count(cat, bucket);
			bool same = count == before->of[cat].buckets[bucket];

			require(shown == count || (same && shown < 0),
				"%s from %lld ns: %lld shown, not %lld",
				category_names[cat], bucket_low(bucket), shown,
				count);
			needless += same && shown >= 0;
		}
	}
	return needless;
}

static void test_only_what_changed(void)
{
	int fd, needless = 0;
	s64 ns;

	set_up();
	fd = cg_open(victim, "interference.changes", O_RDONLY);
	for (ns = 10 * US; ns < 100 * MS; ns *= 2)
		needless += check_changes(fd, ns, 0);
	require_equal("buckets shown needlessly", needless, 0);
}

/* The kernel keeps only 8 bits of when a bucket changed. */
static void test_after_many_other_reads(void)
{
	int fd, reads;

	set_up();
	fd = cg_open(victim, "interference.changes", O_RDONLY);
	for (reads = 254; reads < 258; reads++)
		check_changes(fd, 50 * MS, reads);
}

static void suffer(struct cgroup *hog)
{
	struct worker *w = spinner(hog, cpu_at(0));

	worker_start(napper, job_spin, 50 * MS);
	worker_wait(napper);
	worker_kill(w);
	worker_wait_asleep(napper);
}

static void test_culprits(void)
{
	struct cgroup *first = cg_new("first"), *second = cg_new("second");
	int fd, other;

	need_v2();
	set_up();
	fd = cg_open(victim, "interference.follow", O_RDONLY);
	other = culprits_hold(victim);
	suffer(first);
	require(strstr(reread(fd), first->path) && strstr(text, " place=0 ") &&
			strstr(text, "\nrwsem total_ns=0 "),
		"at first it has: %s", text);
	require(!strcmp(reread(fd), "version 1\narmed 1\n"), "and then: %s",
		text);

	suffer(second);
	require(strstr(reread(fd), second->path) &&
			!strstr(text, first->path) && !strstr(text, "rwsem"),
		"after another culprit: %s", text);
	require(blame_find(culprits_read(other, RUNDELAY), "cgroup",
			   first->path)
			->ns,
		"another open file has lost the first");
}

static const struct test tests[] = {
	{ "first_read_is_whole", test_first_read_is_whole },
	{ "only_what_changed", test_only_what_changed },
	{ "after_many_other_reads", test_after_many_other_reads },
	{ "culprits", test_culprits },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
