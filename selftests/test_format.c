// SPDX-License-Identifier: GPL-2.0-only
/* The files: where they are, their layout, and the reset of interference.stat. */
#include <regex.h>
#include <sys/mount.h>

#include "lib/selftest.h"

#define STAT "interference.stat"
#define EDGE "([0-9]{1,3} ns|[0-9]{1,3}\\.[0-9]{2} (us|ms|s))"

/* Truncated, not rounded. */
static void print_edge(char *text, size_t size, s64 ns)
{
	s64 unit = ns >= SEC ? SEC : ns >= MS ? MS : US;

	if (ns < US)
		snprintf(text, size, "%lld ns", ns);
	else
		snprintf(text, size, "%lld.%02lld %s", ns / unit,
			 ns % unit * 100 / unit,
			 unit == SEC ? "s" :
			 unit == MS  ? "ms" :
				       "us");
}

static void print_bucket(FILE *out, const struct counter *counter, s64 low,
			 s64 high)
{
	s64 count = events_between(counter, low, high - 1);
	char from[32], to[32], label[80];

	if (!count)
		return;
	print_edge(from, sizeof(from), low);
	print_edge(to, sizeof(to), high);
	if (high == NO_LIMIT)
		snprintf(label, sizeof(label), "[%s .... )", from);
	else
		snprintf(label, sizeof(label), "[%s, %s)", from, to);
	fprintf(out, "%-24s: %lld\n", label, count);
}

/* What interference.stat must say, given these counters. */
static char *render(const struct counters *counters)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);
	int cat, shift;

	fprintf(out, "%-18s%s\n", "Interference", "Total Time (ns)");
	for (cat = 0; cat < CATEGORIES; cat++)
		if (counters->of[cat].present)
			fprintf(out, "%-18s%lld\n", category_names[cat],
				counters->of[cat].total);
	fputc('\n', out);
	for (cat = 0; cat < CATEGORIES; cat++) {
		const struct counter *counter = &counters->of[cat];

		if (!counter->events)
			continue;
		fprintf(out, "%s distribution\n", category_names[cat]);
		print_bucket(out, counter, 1LL << 36, NO_LIMIT);
		for (shift = 36; shift >= 6; shift--)
			print_bucket(out, counter,
				     shift > 6 ? 1LL << (shift - 1) : 0,
				     1LL << shift);
		fputc('\n', out);
	}
	fclose(out);
	return text;
}

static char *read_stat(const struct cgroup *cg, enum hierarchy hier)
{
	static char text[TEXT_MAX];

	require(!try_read(cg_file(cg, hier, STAT), text, sizeof(text)),
		"%s: %m", cg_file(cg, hier, STAT));
	return text;
}

static void require_text(const char *got, const char *want)
{
	size_t at = 0;

	while (got[at] && got[at] == want[at])
		at++;
	require(got[at] == want[at], "byte %zu is '%.60s', expected '%.60s'",
		at, got + at, want + at);
}

/* @cg must have no running task. */
static void require_stat_is_raw(const struct cgroup *cg)
{
	int hier;

	for (hier = 0; hier < HIERARCHIES; hier++)
		if (mounted(hier))
			require_text(read_stat(cg, hier),
				     render(counters_read(cg, hier)));
}

static void job_sleeps(struct worker *self)
{
	s64 ns;

	for (ns = 10 * US; ns < self->ns; ns *= 3) {
		spin(MS);
		nap(ns);
	}
}

static void exercise(struct worker *w, s64 longest_ns)
{
	worker_start(w, job_sleeps, longest_ns);
	worker_wait(w);
}

/* Gives @cg time in every category that this machine can produce. */
static void fill(struct cgroup *cg)
{
	struct worker *w = worker_new(cg, cpu_at(0));
	struct worker *other = worker_new(cg, cpu_at(1));

	exercise(w, 100 * MS);
	if (module_load()) {
		worker_inject(w, "softirq us=100");
		worker_wait(w);
		contend(other, "mutex us=5000 sleep=1", w, "mutex");
		contend(other, "rwsem_write us=5000 sleep=1", w, "rwsem_read");
		if (cpu_count() > 1)
			contend(other, "spinlock us=5000", w, "spinlock");
	}
	cg_set_quota(cg, 5 * MS, 20 * MS);
	worker_start(w, job_spin, 50 * MS);
	worker_wait(w);
}

static void test_empty(void)
{
	struct cgroup *cg = cg_new("empty");
	struct counters *counters = counters_read(cg, main_hierarchy());
	int cat;

	for (cat = 0; cat < CATEGORIES; cat++)
		require(!counters->of[cat].total && !counters->of[cat].events,
			"a new cgroup has %s", category_names[cat]);
	require_stat_is_raw(cg);
}

static void test_rows(void)
{
	struct counters *counters =
		counters_read(&root_cgroup, main_hierarchy());
	int cat;

	for (cat = 0; cat < CATEGORIES; cat++)
		if (cat != SMT && cat != STEAL && cat != SPINLOCK)
			require(counters->of[cat].present, "no row for %s",
				category_names[cat]);
	require(counters->of[SPINLOCK].present || cpu_count() == 1,
		"no row for spinlock");
	require_equal("smt has a row", counters->of[SMT].present,
		      cpu_sibling(cpu_at(0)) >= 0);
}

static void test_bytes(void)
{
	struct cgroup *cg = cg_new("victim");

	fill(cg);
	require_stat_is_raw(cg);
	require_stat_is_raw(&top_cgroup);
}

static void test_open_bucket(void)
{
	struct cgroup *cg = cg_new("victim");

	if (!time_is_counted())
		skip("sleeps for minutes, unless an emulator skips idle time");
	exercise(worker_new(cg, cpu_at(0)), 150 * SEC);
	require_stat_is_raw(cg);
	require(strstr(read_stat(cg, main_hierarchy()),
		       "sleep distribution\n[68.71 s .... )         : 1\n"),
		"a sleep of 143 s is not in the open bucket");
}

static void require_match(const char *line, const char *pattern)
{
	regex_t regex;

	require(!regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB),
		"bad pattern %s", pattern);
	require(line && !regexec(&regex, line, 0, NULL, 0),
		"'%s' does not match %s", line ?: "(end of file)", pattern);
	regfree(&regex);
}

/*
 * What openEuler's tool needs: names of lowercase letters, one integer in a
 * row of totals, and an integer after every later colon.
 */
static void parse_as_consumer(char *text, s64 totals[CATEGORIES])
{
	char *line;

	require_match(strsep(&text, "\n"),
		      "^Interference {6}Total Time \\(ns\\)$");
	while ((line = strsep(&text, "\n")) && *line) {
		int cat;

		require_match(line, "^[a-z]+ +[0-9]+$");
		cat = category_find(strsep(&line, " "));
		require(cat >= 0, "a row has an unknown name");
		totals[cat] = strtoll(line, NULL, 10);
	}
	while ((line = strsep(&text, "\n")) && text) {
		require_match(line, "^[a-z]+ distribution$");
		while ((line = strsep(&text, "\n")) && *line)
			require_match(line, "^\\[" EDGE "(, " EDGE
					    "| \\.{4} )\\) *: [1-9][0-9]*$");
	}
	require(line && !*line, "no blank line at the end");
}

/* The consumer also subtracts readings, and finds a v1 file under cpu. */
static void test_consumer_rules(void)
{
	s64 old[HIERARCHIES][CATEGORIES] = {}, new[CATEGORIES] = {};
	int round, hier, cat;

	fill(cg_new("victim"));
	spinner(cg_new("busy"), cpu_at(0));
	for (round = 0; round < 3 * HIERARCHIES; round++) {
		hier = round % HIERARCHIES;
		if (!mounted(hier))
			continue;
		parse_as_consumer(read_stat(&root_cgroup, hier), new);
		for (cat = 0; cat < CATEGORIES; cat++)
			require(new[cat] >= old[hier][cat], "%s fell",
				category_names[cat]);
		require(new[SLEEP] > old[hier][SLEEP], "sleep stands still");
		memcpy(old[hier], new, sizeof(new));
		nap(MS);
	}
}

static void test_small_reads(void)
{
	struct cgroup *cg = cg_new("victim");
	int fd = cg_open(cg, STAT, O_RDONLY);
	char text[TEXT_MAX], *at = text;
	ssize_t len;

	exercise(worker_new(cg, cpu_at(0)), 10 * MS);
	while ((len = read(fd, at, 7)) > 0)
		at += len;
	*at = '\0';
	require_text(text, read_stat(cg, main_hierarchy()));
}

static int write_stat(const struct cgroup *cg, const char *text)
{
	return try_write(cg_file(cg, main_hierarchy(), STAT), text);
}

/* Only that file starts afresh: not raw, the parent's or the child's. */
static void test_reset(void)
{
	static const char *const words[] = { "0", "0\n", "n", "off" };
	struct cgroup *cg = cg_new("victim"), *child = cg_child(cg, "child");
	struct worker *w = worker_new(child, cpu_at(0));
	int i;

	for (i = 0; i < ARRAY_SIZE(words); i++) {
		struct snapshot *before;

		exercise(w, 5 * MS);
		before = snapshot(cg);
		require_equal("reset", write_stat(cg, words[i]), 0);
		require_text(read_stat(cg, main_hierarchy()),
			     render(since(before)));
		exercise(w, MS);
		require_text(read_stat(cg, main_hierarchy()),
			     render(since(before)));
		require_stat_is_raw(child);
		require_stat_is_raw(&top_cgroup);
	}
}

static void test_other_writes(void)
{
	static const char *const ignored[] = { "1", "y", "on\n" };
	static const char *const refused[] = { "2", "reset", "-1", "\n" };
	struct cgroup *cg = cg_new("victim");
	int i;

	exercise(worker_new(cg, cpu_at(0)), MS);
	for (i = 0; i < ARRAY_SIZE(ignored); i++)
		require_equal("a true boolean", write_stat(cg, ignored[i]), 0);
	for (i = 0; i < ARRAY_SIZE(refused); i++)
		require_equal("junk", write_stat(cg, refused[i]), -EINVAL);
	require(try_write(cg_file(cg, main_hierarchy(), "interference.raw"),
			  "0"),
		"interference.raw took a write");
	require_stat_is_raw(cg);
}

static void test_unprivileged(void)
{
	struct cgroup *cg = cg_new("victim");

	exercise(worker_new(cg, cpu_at(0)), MS);
	become_nobody();
	require_equal("reset", write_stat(cg, "0"), -EACCES);
	require_stat_is_raw(cg);
}

static void test_read_after_rmdir(void)
{
	struct cgroup *cg = cg_new("victim");
	int stat_fd = cg_open(cg, STAT, O_RDWR);
	int raw_fd = cg_open(cg, "interference.raw", O_RDONLY);
	char text[TEXT_MAX];

	cg_remove(cg);
	require_equal("read", read_fd(raw_fd, text, sizeof(text)), -ENODEV);
	require_equal("read", read_fd(stat_fd, text, sizeof(text)), -ENODEV);
	require_equal("reset", write_fd(stat_fd, "0"), -ENODEV);
}

/* v1 has the counters only, and only in the cpu hierarchy. */
static void test_v1_files(void)
{
	struct cgroup *cg = cg_new("victim");

	if (mounted(V1))
		require_equal("files in the cpu hierarchy",
			      count_files(cg_file(cg, V1, "")), 3);
	private_tmp();
	if (mount("cgroup", "/tmp", "cgroup", 0, "none,name=ifs_test"))
		skip("needs cgroup v1");
	require_equal("files in a named hierarchy", count_files("/tmp"), 0);
}

static const struct test tests[] = {
	{ "empty", test_empty },
	{ "rows", test_rows },
	{ "bytes", test_bytes },
	{ "open_bucket", test_open_bucket },
	{ "consumer_rules", test_consumer_rules },
	{ "small_reads", test_small_reads },
	{ "reset", test_reset },
	{ "other_writes", test_other_writes },
	{ "unprivileged", test_unprivileged },
	{ "read_after_rmdir", test_read_after_rmdir },
	{ "v1_files", test_v1_files },
};

int main(int argc, char **argv)
{
	/* Counted time flies while every task sleeps. */
	set_timeout(600 * SEC);
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
