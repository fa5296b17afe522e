// SPDX-License-Identifier: GPL-2.0-only
/* What an unprivileged tenant cannot do to others: hold them up, or crowd out. */
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/selftest.h"

#define TRIGGER "interference.trigger"
#define RULE "rundelay event 900000"

/* A quota of 1%, whose spells of throttling dwarf any operation here. */
#define PERIOD (400 * MS)
#define SPELLS 20
#define CHILDREN 1000
#define BURST 50
#define FILES (60 * BURST)

#define ALLOWANCE 4096
#define PER_CGROUP 64
#define POOL (ALLOWANCE / PER_CGROUP + 2)

static struct cgroup *home, *other, *doomed[SPELLS], *pool[POOL];

static struct cgroup *numbered(struct cgroup *parent, int number)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", number);
	return cg_child(parent, name);
}

static void let_all_write(const struct cgroup *cg, const char *name)
{
	require(!chmod(cg_file(cg, V2, name), 0666), "chmod %s: %m", name);
}

static void set_up(void)
{
	const struct rlimit files = { 2 * ALLOWANCE, 2 * ALLOWANCE };

	need_v2();
	require(!setrlimit(RLIMIT_NOFILE, &files), "setrlimit: %m");
}

static void read_once(int fd)
{
	static char text[TEXT_MAX];

	require(pread(fd, text, sizeof(text), 0) > 0, "read: %m");
}

/*
 * Files are opened ahead of time, by the tenant and by the test. kernfs locks
 * when it opens any file, and a throttled task can hold those locks too.
 */
static int raw_fd, stat_fd, culprits_fd, fds[FILES];

static void job_open_home(struct worker *self)
{
	int i;

	become_nobody();
	raw_fd = cg_open(home, "interference.raw", O_RDONLY);
	stat_fd = cg_open(home, "interference.stat", O_RDWR);
	for (i = 0; i < FILES; i++)
		fds[i] = cg_open(home, TRIGGER, O_RDWR);
}

/* In bursts: each close wakes a worker, where the quota would always strike. */
static void job_arm_and_read(struct worker *self)
{
	int *burst, i;

	for (burst = fds; burst < fds + FILES; burst += BURST) {
		for (i = 0; i < BURST; i++) {
			const char *rule = i ? RULE : "sleep total 1 2000000";

			require(!write_fd(burst[i], rule), "'%s': %m", rule);
			read_once(raw_fd);
		}
		for (i = 0; i < BURST; i++)
			close(burst[i]);
	}
	verdict(true, "the tenant ran out of files");
}

static void job_read_and_reset(struct worker *self)
{
	for (;;) {
		int i;

		read_once(raw_fd);
		read_once(stat_fd);
		for (i = 0; i < 20; i++)
			require(!write_fd(stat_fd, "0"), "reset: %m");
	}
}

/* Returns soon after @w has run and been stopped again. */
static void wait_throttled(const struct worker *w)
{
	s64 used = cpu_time(w->pid);

	while (cpu_time(w->pid) == used)
		nap(PERIOD / 100);
	do {
		used = cpu_time(w->pid);
		nap(PERIOD / 20);
	} while (cpu_time(w->pid) != used);
}

/*
 * Runs @probe early in each of several spells in which @w is throttled, and
 * returns how often it was held for half of a period or more.
 */
static int times_held(struct worker *w, void (*job)(struct worker *self),
		      void (*probe)(int spell), int spells)
{
	s64 throttled, longest = 0;
	int spell, held = 0;

	worker_start(w, job, NO_LIMIT);
	/* The first spell is short, and cpu.stat has each one when it ends. */
	wait_throttled(w);
	wait_throttled(w);
	throttled = cg_throttled_ns(home);
	for (spell = 0; spell < spells; spell++) {
		s64 ns;

		wait_throttled(w);
		ns = now();
		probe(spell);
		ns = now() - ns;
		held += ns >= PERIOD / 2;
		longest = ns > longest ? ns : longest;
	}
	throttled = cg_throttled_ns(home) - throttled;
	worker_kill(w);
	note("the longest probe took %lld ns", longest);
	require_range("the tenant's throttled time", throttled,
		      spells * PERIOD * 3 / 4, NO_LIMIT);
	return held;
}

static void make_home(void)
{
	set_up();
	home = cg_new("tenant");
	other = cg_new("other");
	let_all_write(home, TRIGGER);
	let_all_write(home, "interference.stat");
	take_cpu(cpu_at(0));
}

/* An ordinary task in the tenant's cgroup, which has run @prepare. */
static struct worker *tenant_new(void (*prepare)(struct worker *self))
{
	struct worker *w = worker_new(other, cpu_at(0));

	worker_start(w, prepare, 0);
	worker_wait(w);
	cg_move(home, w->pid);
	return w;
}

static void check_not_held(void (*job)(struct worker *self),
			   void (*probe)(int spell))
{
	int i;

	for (i = 0; i < CHILDREN; i++)
		numbered(home, i);
	cg_set_quota(home, PERIOD / 100, PERIOD);
	require_equal("held by a tenant that only spins",
		      times_held(tenant_new(job_spin), job_spin, probe, 3), 0);
	require_equal("held by the tenant",
		      times_held(tenant_new(job_open_home), job, probe, SPELLS),
		      0);
}

static void probe_mkdir(int spell)
{
	require(!cg_rmdir(numbered(other, spell)), "rmdir: %m");
}

static void test_mkdir(void)
{
	make_home();
	check_not_held(job_arm_and_read, probe_mkdir);
}

static void probe_monitor(int spell)
{
	static int used;

	read_once(raw_fd);
	read_once(stat_fd);
	read_once(culprits_fd);
	require(!write_fd(fds[used++], RULE), "arming: %m");
}

static void check_monitor(void (*job)(struct worker *self))
{
	int i;

	make_home();
	raw_fd = cg_open(other, "interference.raw", O_RDONLY);
	stat_fd = cg_open(home, "interference.stat", O_RDONLY);
	culprits_fd = culprits_hold(other);
	for (i = 0; i < 2 * SPELLS; i++)
		fds[i] = cg_open(other, TRIGGER, O_RDWR);
	check_not_held(job, probe_monitor);
}

static void test_monitor_beside_arming(void)
{
	check_monitor(job_arm_and_read);
}

/* Full preemption is what can stop a reader anywhere. */
static void test_monitor_beside_reading(void)
{
	check_monitor(job_read_and_reset);
}

static void job_open_doomed(struct worker *self)
{
	int i;

	become_nobody();
	for (i = 0; i < SPELLS; i++)
		fds[i] = cg_open(doomed[i], "interference.stat", O_RDONLY);
}

static void job_read_doomed(struct worker *self)
{
	static char text[TEXT_MAX];
	int i;

	for (i = 0; i < SPELLS; i++) {
		while (pread(fds[i], text, sizeof(text), 0) > 0)
			;
		require(errno == ENODEV, "read: %m");
	}
	job_spin(self);
}

static void probe_rmdir(int spell)
{
	require(!cg_rmdir(doomed[spell]), "rmdir: %m");
}

static int rmdirs_held(void (*job)(struct worker *self))
{
	int i;

	for (i = 0; i < SPELLS; i++)
		doomed[i] = numbered(other, i);
	return times_held(tenant_new(job_open_doomed), job, probe_rmdir,
			  SPELLS);
}

/*
 * rmdir of the very cgroup that the tenant is reading. Under full preemption
 * about one stop in 500 falls in kernfs's own part of the read, which rmdir
 * awaits for any file.
 */
static void test_rmdir(void)
{
	make_home();
	cg_set_quota(home, PERIOD / 100, PERIOD);
	require_equal("held by a tenant that only spins", rmdirs_held(job_spin),
		      0);
	require_range("held by the tenant", rmdirs_held(job_read_doomed), 0, 2);
}

static void (*identity)(void);

static void job_take_all(struct worker *self)
{
	int i, err;

	identity();
	for (i = 0; i < POOL; i++) {
		do {
			err = write_fd(cg_open(pool[i], TRIGGER, O_RDWR), RULE);
			self->report.count += !err;
		} while (!err);
		require(err == -ENOSPC, "arming: %s", strerror(-err));
	}
}

/* A new process arms all the triggers that it can, and keeps them. */
static struct worker *check_gets(const char *who, void (*become)(void),
				 int count)
{
	struct worker *w;

	identity = become;
	w = worker_new(&top_cgroup, -1);
	worker_start(w, job_take_all, 0);
	worker_wait(w);
	require_equal(who, w->report.count, count);
	return w;
}

static void make_pool(void)
{
	int i;

	set_up();
	for (i = 0; i < POOL; i++) {
		pool[i] = numbered(&top_cgroup, i);
		let_all_write(pool[i], TRIGGER);
	}
}

static void become_somebody(void)
{
	require(!setuid(NOBODY - 1), "setuid: %m");
}

static void enter(int namespaces)
{
	if (unshare(namespaces))
		skip("needs user and cgroup namespaces");
}

static void become_nobody_in_disguise(void)
{
	become_nobody();
	enter(CLONE_NEWUSER | CLONE_NEWCGROUP);
}

static void test_allowance_of_users(void)
{
	struct worker *first;

	make_pool();
	first = check_gets("a user", become_nobody, ALLOWANCE);
	check_gets("the same user", become_nobody, 0);
	check_gets("in its own namespaces", become_nobody_in_disguise, 0);
	check_gets("another user", become_somebody, ALLOWANCE);
	worker_kill(first);
	check_gets("the first, after closing", become_nobody, ALLOWANCE);
}

static void become_container(void)
{
	enter(CLONE_NEWCGROUP);
	become_nobody();
}

static void become_remapped_container(void)
{
	enter(CLONE_NEWUSER | CLONE_NEWCGROUP);
}

/* Root makes them all, and those of a kind have the same uid. */
static void test_allowance_of_containers(void)
{
	make_pool();
	check_gets("a container", become_container, ALLOWANCE);
	check_gets("another", become_container, ALLOWANCE);
	check_gets("one with a user namespace", become_remapped_container,
		   ALLOWANCE);
	check_gets("another", become_remapped_container, ALLOWANCE);
}

/* Two processes of one container, each in namespaces that it made itself. */
static void job_take_all_twice(struct worker *self)
{
	pid_t pid;

	enter(CLONE_NEWPID);
	pid = fork();
	if (pid) {
		waitpid(pid, NULL, 0);
		return;
	}

	pid = fork();
	if (pid)
		waitpid(pid, NULL, WUNTRACED);
	job_take_all(self);
	if (!pid)
		raise(SIGSTOP);
	_exit(0);
}

static void test_allowance_within_container(void)
{
	struct worker *w;

	make_pool();
	identity = become_remapped_container;
	w = worker_new(&top_cgroup, -1);
	worker_start(w, job_take_all_twice, 0);
	worker_wait(w);
	require_equal("both together", w->report.count, ALLOWANCE);
}

static const struct test tests[] = {
	{ "mkdir", test_mkdir },
	{ "monitor_beside_arming", test_monitor_beside_arming },
	{ "monitor_beside_reading", test_monitor_beside_reading },
	{ "rmdir", test_rmdir },
	{ "allowance_of_users", test_allowance_of_users },
	{ "allowance_of_containers", test_allowance_of_containers },
	{ "allowance_within_container", test_allowance_within_container },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
