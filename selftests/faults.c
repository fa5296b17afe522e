// SPDX-License-Identifier: GPL-2.0-only
/* Cases that go wrong on purpose, to show which of them the harness retries. */
#include "lib/selftest.h"

#define REQUEST "stall-me"

static int *runs;

static bool odd_run(void)
{
	return ++*runs % 2;
}

/* For when $IFS_HOST_STAT is an ordinary file. */
static void feign_stall(s64 ns)
{
	const char *path = getenv("IFS_HOST_STAT") ?: "";
	char text[64];

	snprintf(text, sizeof(text), "cpu 0 0 0 0 0 0 0 %lld\n",
		 (steal_time(path) + ns) / (SEC / sysconf(_SC_CLK_TCK)));
	require(!try_write(path, text), "%s: %m", path);
}

static void every_other_run(void)
{
	expect_near("a lost wait", odd_run() ? 0 : 10 * SEC, 10 * SEC, 5, 0);
}

static void miss_once(s64 stall_ns)
{
	feign_stall(stall_ns);
	expect_count("extra events", odd_run(), 0, 0, 30 * MS);
}

static void short_stall(void)
{
	miss_once(20 * MS);
}

static void long_stall(void)
{
	miss_once(30 * MS);
}

static void always_stalled(void)
{
	feign_stall(SEC);
	expect_range("a wait", 30 * MS, 0, MS);
}

static void inexcusable(void)
{
	feign_stall(SEC);
	require_equal("an error", odd_run(), 0);
}

static void provoked_late(void)
{
	provoked(!odd_run(), "not yet");
}

static void never_provoked(void)
{
	provoked(false, "never");
}

/* Asks for a stall, which the host grants before it removes the request. */
static void real_stall(void)
{
	struct worker *w = spinner(&top_cgroup, cpu_at(0));

	if (!(*runs)++)
		require(!close(creat(REQUEST, 0644)), REQUEST ": %m");
	while (!access(REQUEST, F_OK))
		nap(10 * MS);
	worker_stop(w);
	expect_range("the longest gap", w->longest_gap, 0, 100 * MS);
}

static const struct test tests[] = {
	{ "every_other_run", every_other_run },
	{ "short_stall", short_stall },
	{ "long_stall", long_stall },
	{ "always_stalled", always_stalled },
	{ "inexcusable", inexcusable },
	{ "provoked_late", provoked_late },
	{ "never_provoked", never_provoked },
	{ "real_stall", real_stall },
};

int main(int argc, char **argv)
{
	runs = shared_alloc(sizeof(*runs));
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
