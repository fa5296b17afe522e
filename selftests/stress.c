// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress SECONDS: does everything to the cgroups at once, and fails if a
 * counter falls or memory leaks. It is meant for lockdep and KASAN kernels,
 * whose warnings whoever runs it must watch for.
 *
 *	pN		stay throughout, and are read
 *	pN/cN, pN/cN/g	come and go
 *
 * The parents lie above, at and below the level where the kernel's trail of
 * dirty cgroups stops following the tree.
 */
#include <glob.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

#include "lib/selftest.h"

#define PARENTS 3
#define CHILDREN 4
#define LOADS 3
#define WARM_UP (2 * SEC)
#define PERCPU_SLACK_KB 256
#define SLAB_SLACK_KB 1024

static const int parent_levels[PARENTS] = { 2, 15, 18 };
static struct cgroup *parents[PARENTS];
static struct worker *loads[LOADS];
static s64 duration;
static bool have_module;

static int pick(int count)
{
	return (int)(random() % count);
}

/* It may not exist. */
static const struct cgroup *any_child(void)
{
	static struct cgroup child, grandchild;
	char name[8];

	snprintf(name, sizeof(name), "c%d", pick(CHILDREN));
	cg_name(&child, parents[pick(PARENTS)], name);
	cg_name(&grandchild, &child, "g");
	return pick(3) ? &child : &grandchild;
}

static const struct cgroup *any_cgroup(void)
{
	return pick(4) ? any_child() : parents[pick(PARENTS)];
}

/* Each step returns whether it got something done. */

static bool step_churn(void)
{
	bool made = !cg_mkdir(any_child());

	cg_rmdir(any_child());
	cg_rmdir(any_child());
	return made;
}

static bool step_move(void)
{
	return !cg_try_move(any_cgroup(), loads[pick(LOADS)]->pid);
}

static bool step_reset(void)
{
	const struct cgroup *cg = any_cgroup();
	enum hierarchy hier = mounted(V1) && pick(2) ? V1 : main_hierarchy();
	char text[TEXT_MAX];

	try_read(cg_file(cg, hier, "interference.stat"), text, sizeof(text));
	require(!strchr(text, '-') && !strstr(text, " 1844674407"),
		"%s: a count is negative after a reset", cg->path);
	return !try_write(cg_file(cg, hier, "interference.stat"), "0");
}

/* Returns false if the cgroup is gone. */
static bool read_rising(int fd, struct counters *last)
{
	static struct counters counters, gain;
	char text[TEXT_MAX];

	if (read_fd(fd, text, sizeof(text)))
		return false;
	counters_parse(text, &counters);
	gain = counters;
	counters_subtract(&gain, last);
	*last = counters;
	return true;
}

static bool step_read_lasting(void)
{
	static struct counters last[PARENTS + 1][HIERARCHIES];
	enum hierarchy hier = mounted(V1) && pick(2) ? V1 : main_hierarchy();
	int which = pick(PARENTS + 1);
	const struct cgroup *cg = which < PARENTS ? parents[which] :
						    &root_cgroup;
	int fd = open(cg_file(cg, hier, "interference.raw"), O_RDONLY);

	require(read_rising(fd, &last[which][hier]), "%s: %m", cg->path);
	close(fd);
	return true;
}

static int open_any(const char *name, int flags)
{
	return open(cg_file(any_cgroup(), main_hierarchy(), name), flags);
}

/* A descriptor stays with its cgroup, even if another takes the name. */
static bool step_read_passing(void)
{
	int reads = 0, fd = open_any("interference.raw", O_RDONLY);
	static struct counters last;

	if (fd < 0)
		return false;
	memset(&last, 0, sizeof(last));
	while (reads < 4 && read_rising(fd, &last))
		reads++;
	close(fd);
	return reads > 1;
}

static bool step_trigger(void)
{
	struct pollfd pollfd = { .events = POLLPRI };
	char rule[64];

	pollfd.fd = open_any("interference.trigger", O_RDWR);
	if (pollfd.fd < 0)
		return false;
	snprintf(rule, sizeof(rule), pick(3) ? "%s event %d" : "%s total %d %d",
		 category_names[pick(STEAL)], 1 + pick(200),
		 pick(2) ? 100000 : 2000000);
	if (!write_fd(pollfd.fd, rule))
		poll(&pollfd, 1, pick(60));
	close(pollfd.fd);
	return pollfd.revents == POLLPRI;
}

/* In a user namespace, root still owns the files but has no capability. */
static bool step_tenant_trigger(void)
{
	static bool entered;

	entered = entered || !unshare(CLONE_NEWUSER);
	return step_trigger();
}

static bool step_culprits(void)
{
	static const char *const words[] = { "hold", "hold", "1", "0", "0" };
	int fd = open_any("interference.culprits", O_RDWR);
	static struct blame blames[CATEGORIES];
	char text[TEXT_MAX];
	bool done;

	if (fd < 0)
		return false;
	write_fd(fd, words[pick(ARRAY_SIZE(words))]);
	nap(pick(60) * MS);
	done = !read_fd(fd, text, sizeof(text));
	if (done)
		culprits_parse(text, blames);
	close(fd);
	return done;
}

/* The first read arms, and may meet an rmdir. */
static bool step_follow(void)
{
	int fd = open_any("interference.follow", O_RDONLY);
	char text[TEXT_MAX];
	bool done;

	if (fd < 0)
		return false;
	done = !read_fd(fd, text, sizeof(text));
	nap(pick(60) * MS);
	done &= !read_fd(fd, text, sizeof(text));
	close(fd);
	return done;
}

static bool step_hotplug(void)
{
	int cpu = cpu_at(pick(cpu_count() - 1));
	bool done = !cpu_set_online(cpu, false);

	nap(pick(100) * MS);
	cpu_set_online(cpu, true);
	nap(pick(1000) * MS);
	return done;
}

static bool step_fork(void)
{
	pid_t pid = fork();

	if (!pid) {
		cg_try_move(any_cgroup(), 0);
		/* Leaves an orphan, as stress-ng does now and then. */
		if (!pick(4) && fork())
			_exit(0);
		spin(pick(2000) * US);
		_exit(0);
	}
	return waitpid(pid, NULL, 0) > 0;
}

static bool step_load(void)
{
	static const char *const commands[] = {
		"hardirq us=200",
		"irq us=1100",
		"softirq us=300 nest_us=100",
		"hold spinlock us=300 count=3",
		"hold rwlock_write us=300 count=3",
		"hold mutex us=1500 sleep=1",
		"hold rt_mutex us=500",
		"hold rwsem_write us=1500 sleep=1",
		"hold rwsem_read us=500",
	};

	spin(pick(2000) * US);
	return !have_module ||
	       !try_inject(commands[pick(ARRAY_SIZE(commands))]).err;
}

static bool always(void)
{
	return true;
}

static bool has_v2(void)
{
	return mounted(V2);
}

static bool can_unplug(void)
{
	return cpu_count() > 1 && !cpu_set_online(cpu_at(0), true);
}

/* The loads come first. */
static const struct actor {
	const char *name;
	bool (*step)(void);
	bool (*possible)(void);
} actors[] = {
	{ "load", step_load, always },
	{ "load", step_load, always },
	{ "load", step_load, always },
	{ "cgroups made", step_churn, always },
	{ "cgroups made", step_churn, always },
	{ "moves", step_move, always },
	{ "forks", step_fork, always },
	{ "resets", step_reset, always },
	{ "reads of parents", step_read_lasting, always },
	{ "reads of parents", step_read_lasting, always },
	{ "reads of children", step_read_passing, always },
	{ "triggers fired", step_trigger, has_v2 },
	{ "triggers fired", step_trigger, has_v2 },
	{ "tenants' triggers fired", step_tenant_trigger, has_v2 },
	{ "reads of culprits", step_culprits, has_v2 },
	{ "follows of culprits", step_follow, has_v2 },
	{ "CPUs unplugged", step_hotplug, can_unplug },
};

/* The argument is the actor's index, and the result is in report.count. */
static void job_act(struct worker *self)
{
	srandom((unsigned int)self->ns);
	while (!self->stop) {
		self->report.count += actors[self->ns].step();
		nap(pick(3000) * US);
	}
}

static void job_stress_ng(struct worker *self)
{
	/* A shell starts background jobs with the signal that stops it ignored. */
	signal(SIGINT, SIG_DFL);
	/* Not execlp(), which hands a foreign binary to the shell. */
	execl("/usr/bin/stress-ng", "stress-ng", "--quiet", "--temp-path",
	      "/tmp", "--switch", "1", "--fork", "1", "--mmap", "1",
	      "--mmap-bytes", "4m", "--timer", "1", "--timer-freq", "500",
	      NULL);
	note("stress-ng: %m; going on without it");
}

static void stop_stress_ng(struct worker *w)
{
	int status;

	kill(w->pid, SIGINT);
	waitpid(w->pid, &status, 0);
	require(WIFSIGNALED(status) || !WEXITSTATUS(status),
		"stress-ng failed with status %d", WEXITSTATUS(status));
}

static void act(s64 ns, bool report)
{
	struct worker *workers[ARRAY_SIZE(actors)], *stress_ng;
	int i;

	stress_ng = worker_new(parents[0], -1);
	for (i = 0; i < ARRAY_SIZE(actors); i++) {
		workers[i] = worker_new(parents[i % PARENTS], -1);
		if (i < LOADS)
			loads[i] = workers[i];
	}
	worker_start(stress_ng, job_stress_ng, 0);
	for (i = 0; i < ARRAY_SIZE(actors); i++)
		if (actors[i].possible())
			worker_start(workers[i], job_act, i);
	nap(ns);
	for (i = 0; i < ARRAY_SIZE(actors); i++)
		workers[i]->stop = true;
	stop_stress_ng(stress_ng);
	for (i = ARRAY_SIZE(actors) - 1; i >= 0; i--) {
		if (actors[i].possible()) {
			worker_stop(workers[i]);
			if (report)
				require_range(actors[i].name,
					      workers[i]->report.count, 1,
					      NO_LIMIT);
		}
		worker_kill(workers[i]);
	}
}

/* Also empties KASAN's quarantine. */
static void shrink_slabs(void)
{
	glob_t found;
	size_t i;

	try_write("/proc/sys/vm/drop_caches", "3");
	nap(500 * MS);
	if (!glob("/sys/kernel/slab/*/shrink", 0, NULL, &found))
		for (i = 0; i < found.gl_pathc; i++)
			try_write(found.gl_pathv[i], "1");
	globfree(&found);
	try_write("/proc/sys/vm/stat_refresh", "1");
}

static void run_round(s64 ns, bool report)
{
	struct cgroup *branches[PARENTS];
	char name[8];
	int i, level;

	for (i = 0; i < PARENTS; i++) {
		snprintf(name, sizeof(name), "p%d", i);
		parents[i] = branches[i] = cg_new(name);
		for (level = 2; level < parent_levels[i]; level++)
			parents[i] = cg_child(parents[i], "d");
	}
	cg_set_quota(parents[0], 40 * MS, 100 * MS);
	act(ns, report);
	for (i = 0; i < PARENTS; i++)
		cg_remove(branches[i]);
	cg_wait_freed(&top_cgroup);
	shrink_slabs();
}

static s64 memory_kb(const char *key)
{
	return file_value("/proc/meminfo", key);
}

/* An object must be unreferenced in two scans, and five seconds old. */
static void check_kmemleak(void)
{
	const char *path = "/sys/kernel/debug/kmemleak";
	char text[400];

	if (try_write(path, "scan"))
		return;
	nap(5 * SEC);
	try_write(path, "scan");
	try_read(path, text, sizeof(text));
	require(!text[0], "kmemleak: %s", text);
	note("kmemleak found nothing");
}

/* The first round fills the caches that the kernel keeps for good. */
static void test_stress(void)
{
	s64 percpu, slab;

	have_module = module_load();
	run_round(WARM_UP, false);
	percpu = memory_kb("Percpu:");
	slab = memory_kb("SUnreclaim:");
	run_round(duration, true);
	require_range("growth of per-CPU memory, kB",
		      memory_kb("Percpu:") - percpu, -percpu,
		      PERCPU_SLACK_KB * cpu_count());
	require_range("growth of slab memory, kB",
		      memory_kb("SUnreclaim:") - slab, -slab, SLAB_SLACK_KB);
	check_kmemleak();
}

int main(int argc, char **argv)
{
	static const struct test test = { "stress", test_stress };
	char *end = NULL;
	long seconds = argc == 2 ? strtol(argv[1], &end, 10) : 0;

	if (seconds <= 0 || seconds > 1000000 || *end) {
		fprintf(stderr, "usage: %s SECONDS\n", argv[0]);
		return 2;
	}
	duration = seconds * SEC;
	set_timeout(duration + 900 * SEC);
	return run_tests(&test, 1, 1, argv);
}
