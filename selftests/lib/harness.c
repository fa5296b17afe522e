// SPDX-License-Identifier: GPL-2.0-only
/* Runs each test in a process group and a cgroup of its own, and prints TAP. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "selftest.h"

#define ATTEMPTS 20
#define KSFT_SKIP 4

/* Merely to wake its threads costs an emulator that much on an idle host. */
#define LEAST_STALL MS

enum result {
	PASSED,
	MISSED,
	UNPROVOKED,
	SKIPPED,
	FAILED
};

/* Shared with the test and its workers, any of which may end it. */
struct attempt {
	_Atomic(enum result) result;
	pid_t pid;
	char reason[512];
	/* The stall that would explain a miss, and the one that there was. */
	s64 excuse_ns, stall_ns;
	atomic_size_t used;
	char notes[16384];
};

static struct attempt *attempt;

static int stall_retries, setup_retries;

static s64 timeout_ns = 200 * SEC;

void set_timeout(s64 ns)
{
	timeout_ns = ns;
}

void note(const char *fmt, ...)
{
	char line[512];
	va_list args;
	size_t at, len;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line) - 1, fmt, args);
	va_end(args);
	len = strlen(line);
	line[len++] = '\n';
	at = atomic_fetch_add(&attempt->used, len);
	if (at + len < sizeof(attempt->notes))
		memcpy(attempt->notes + at, line, len);
}

static _Noreturn void finish(enum result result, s64 excuse_ns,
			     const char *reason)
{
	enum result none = PASSED;

	if (!attempt || !attempt->pid) {
		printf("Bail out! %s\n", reason);
		exit(1);
	}
	if (atomic_compare_exchange_strong(&attempt->result, &none, result)) {
		snprintf(attempt->reason, sizeof(attempt->reason), "%s",
			 reason);
		attempt->excuse_ns = excuse_ns > LEAST_STALL ? excuse_ns :
							       LEAST_STALL;
	}
	kill(attempt->pid, SIGKILL);
	_exit(1);
}

/* It takes a stall of @excuse_ns for the test to start over. */
void miss(s64 excuse_ns, const char *fmt, ...)
{
	char reason[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof(reason), fmt, args);
	va_end(args);
	if (excuse_ns == NEEDS_NO_STALL)
		finish(UNPROVOKED, 0, reason);
	finish(excuse_ns == NO_LIMIT ? FAILED : MISSED, excuse_ns, reason);
}

_Noreturn void skip(const char *reason)
{
	finish(SKIPPED, 0, reason);
}

/* It takes a stall of @each_ns to move the value by one. */
void expect_count(const char *what, s64 value, s64 low, s64 high, s64 each_ns)
{
	char want[64];
	s64 ns;

	if (low == high)
		snprintf(want, sizeof(want), "%lld", low);
	else if (high == NO_LIMIT)
		snprintf(want, sizeof(want), "at least %lld", low);
	else
		snprintf(want, sizeof(want), "%lld to %lld", low, high);
	if (value >= low && value <= high) {
		note("%s: %lld (%s)", what, value, want);
		return;
	}
	if (__builtin_mul_overflow(value < low ? low - value : value - high,
				   each_ns, &ns))
		ns = NO_LIMIT;
	miss(ns, "%s: %lld, expected %s", what, value, want);
}

void require_range(const char *what, s64 value, s64 low, s64 high)
{
	expect_count(what, value, low, high, NO_LIMIT);
}

void expect_range(const char *what, s64 value, s64 low, s64 high)
{
	expect_count(what, value, low, high, 1);
}

void require_equal(const char *what, s64 value, s64 truth)
{
	require_range(what, value, truth, truth);
}

void expect_equal(const char *what, s64 value, s64 truth)
{
	expect_range(what, value, truth, truth);
}

/* The percentage is of @truth; @background can only add to the value. */
void expect_near(const char *what, s64 value, s64 truth, int percent,
		 s64 background)
{
	s64 margin = truth * percent / 100;

	provoked(truth > 0, "%s: the test planted nothing", what);
	expect_range(what, value, truth - margin, truth + margin + background);
}

static sigset_t awaited_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	return set;
}

static _Noreturn void test_process(const struct test *test)
{
	sigset_t set = awaited_signals();

	setpgid(0, 0);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	attempt->pid = getpid();
	test->run();
	_exit(0);
}

static void attempt_fail(const char *reason)
{
	if (attempt->result != PASSED)
		return;
	attempt->result = FAILED;
	snprintf(attempt->reason, sizeof(attempt->reason), "%s", reason);
}

/*
 * Returns false if the user wants the whole program to stop. Orphans are reaped
 * meanwhile, because a zombie keeps its cgroup from being freed.
 */
static bool await_test(pid_t pid)
{
	struct timespec timeout = { .tv_sec = timeout_ns / SEC };
	sigset_t set = awaited_signals();
	int status, sig;
	pid_t reaped;

	while ((reaped = waitpid(-1, &status, WNOHANG)) != pid) {
		if (reaped > 0)
			continue;
		sig = sigtimedwait(&set, NULL, &timeout);
		if (sig == SIGCHLD || (sig < 0 && errno == EINTR))
			continue;
		attempt_fail(sig < 0 ? "timed out" : "interrupted");
		return sig < 0;
	}
	if (status)
		attempt_fail("the test crashed");
	return true;
}

static void run_attempt(const struct test *test)
{
	bool go_on;
	pid_t pid;

	memset(attempt, 0, sizeof(*attempt));
	require(!cg_mkdir(&top_cgroup), "cannot create %s: %m",
		cg_file(&top_cgroup, main_hierarchy(), ""));
	stalls_reset();
	pid = fork();
	require(pid >= 0, "fork: %m");
	if (!pid)
		test_process(test);
	setpgid(pid, pid);
	go_on = await_test(pid);
	kill(-pid, SIGKILL);
	while (waitpid(-pid, NULL, 0) > 0)
		;
	attempt->pid = 0;
	/* A delay is counted when it ends, and every worker has now run. */
	attempt->stall_ns = stalled_ns();
	module_restore();
	storage_restore();
	cpus_restore();
	cg_remove(&top_cgroup);
	cgroups_restore();
	require(go_on, "interrupted");
}

static int max_attempts(void)
{
	const char *text = getenv("IFS_ATTEMPTS");

	return text ? (int)strtol(text, NULL, 10) : ATTEMPTS;
}

/* Counts and prints the retry, if the attempt has earned one. */
static bool grant_retry(const char *name)
{
	if (attempt->result == UNPROVOKED) {
		printf("# retry of %s, to set it up again: %s\n", name,
		       attempt->reason);
		setup_retries++;
		return true;
	}
	if (attempt->result != MISSED || attempt->stall_ns < attempt->excuse_ns)
		return false;
	printf("# retry of %s, after a stall of %lld us (%lld would do): %s\n",
	       name, attempt->stall_ns / US, attempt->excuse_ns / US,
	       attempt->reason);
	stall_retries++;
	return true;
}

static bool run_test(const struct test *test, int number, int attempts)
{
	char *line, *rest = attempt->notes;
	int i;

	for (i = 1;; i++) {
		run_attempt(test);
		if (i >= attempts || !grant_retry(test->name))
			break;
		/* Printing that is a disturbance too, and others come in spells. */
		nap(i * 50 * MS);
	}
	note("the host stalled for %lld us", attempt->stall_ns / US);
	if (attempt->result == MISSED)
		note("the miss would take %lld us", attempt->excuse_ns / US);
	while ((line = strsep(&rest, "\n")) && *line)
		printf("#   %s\n", line);
	if (attempt->result == SKIPPED)
		printf("ok %d %s # SKIP %s\n", number, test->name,
		       attempt->reason);
	else if (attempt->result == PASSED)
		printf("ok %d %s\n", number, test->name);
	else
		printf("# %s\nnot ok %d %s\n", attempt->reason, number,
		       test->name);
	return attempt->result == PASSED || attempt->result == SKIPPED;
}

static const struct test *find_test(const struct test *tests, int count,
				    const char *name)
{
	int i;

	for (i = 0; i < count; i++)
		if (!strcmp(tests[i].name, name))
			return &tests[i];
	fprintf(stderr, "%s: no test named '%s'; the tests are:\n",
		program_invocation_short_name, name);
	for (i = 0; i < count; i++)
		fprintf(stderr, "  %s\n", tests[i].name);
	exit(2);
}

static _Noreturn void skip_all(const char *reason)
{
	printf("TAP version 13\n1..0 # SKIP %s\n", reason);
	exit(KSFT_SKIP);
}

static void prepare(void)
{
	sigset_t set = awaited_signals();

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (geteuid())
		skip_all("needs root");
	attempt = shared_alloc(sizeof(*attempt));
	cpus_init();
	cgroups_init();
	stalls_init();
	if (!mounted(V2) && !mounted(V1))
		skip_all("needs cgroup v2 or the v1 cpu hierarchy mounted");
	/* No test may wait for a file: counted time would race to its timeout. */
	module_load();
	mlockall(MCL_CURRENT);
	sigprocmask(SIG_BLOCK, &set, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* For tests that are about a kernel with the accounting off. */
int run_tests_anyway(const struct test *tests, int count, int argc, char **argv)
{
	int i, attempts, failed = 0, planned = argc > 1 ? argc - 1 : count;

	for (i = 1; i < argc; i++)
		find_test(tests, count, argv[i]);
	prepare();
	attempts = max_attempts();
	printf("TAP version 13\n1..%d\n", planned);
	for (i = 0; i < planned; i++) {
		const struct test *test =
			argc > 1 ? find_test(tests, count, argv[i + 1]) :
				   &tests[i];

		failed += !run_test(test, i + 1, attempts);
	}
	printf("# retries: %d after a stall of the host, %d to set up again\n",
	       stall_retries, setup_retries);
	return failed > 0;
}

/* Runs the tests named in @argv, or all. Returns the exit status. */
int run_tests(const struct test *tests, int count, int argc, char **argv)
{
	if (booted_with("cgroup_ifs=0"))
		skip_all("booted with cgroup_ifs=0");
	return run_tests_anyway(tests, count, argc, argv);
}
