// SPDX-License-Identifier: GPL-2.0-only
/* interference.culprits: arming it, who may read it, and the names in it. */
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/selftest.h"

#define CULPRITS "interference.culprits"
#define FOLLOW "interference.follow"
#define STALL (20 * MS)

static struct cgroup *enter_victim(void)
{
	need_v2();
	return cg_enter("victim", cpu_at(0));
}

/* Has a new process in @cg stall the test, and exit. */
static s64 stall_from(struct cgroup *cg)
{
	struct worker *hog = fifo_hog(cg, cpu_at(0));
	s64 ns = stalled_by(hog, STALL);

	worker_kill(hog);
	return ns;
}

static void expect_named(int fd, const char *kind, const char *name)
{
	expect_range("blamed",
		     blame_find(culprits_read(fd, RUNDELAY), kind, name)->ns,
		     STALL * 95 / 100, NO_LIMIT);
}

static bool armed(const struct cgroup *cg)
{
	int fd = cg_open(cg, CULPRITS, O_RDONLY);
	bool on = culprits_read(fd, RUNDELAY)->armed;

	close(fd);
	return on;
}

static int set(const struct cgroup *cg, const char *text)
{
	return try_write(cg_file(cg, V2, CULPRITS), text);
}

/* Time is counted only while armed. */
static void test_arm_and_disarm(void)
{
	struct cgroup *victim = enter_victim(), *hog = cg_new("hog");
	int fd = cg_open(victim, CULPRITS, O_RDONLY);
	s64 total;

	stall_from(hog);
	require(!armed(victim), "armed from the start");
	require_equal("total_ns", culprits_read(fd, RUNDELAY)->total, 0);
	require_equal("arming", set(victim, "1\n"), 0);
	require(armed(victim) && !armed(hog) && !armed(&top_cgroup),
		"the wrong cgroups are armed");
	expect_range("total_ns", culprits_read(fd, RUNDELAY)->total, 0,
		     STALL / 2);
	stall_from(hog);
	expect_named(fd, "cgroup", hog->path);
	require_equal("disarming", set(victim, "0\n"), 0);
	require(!armed(victim), "still armed");
	total = culprits_read(fd, RUNDELAY)->total;
	stall_from(hog);
	require_equal("total_ns", culprits_read(fd, RUNDELAY)->total, total);
}

static void test_hold(void)
{
	struct cgroup *victim = enter_victim();
	int first = culprits_hold(victim), second = culprits_hold(victim);

	require_equal("holding twice", write_fd(second, "hold"), 0);
	close(first);
	require(armed(victim), "one holder's leaving disarmed it");
	require_equal("disarming", set(victim, "0"), 0);
	require(armed(victim), "a 0 took it from a holder");
	close(second);
	require(!armed(victim), "armed after the last holder left");

	first = culprits_hold(victim);
	require_equal("arming", set(victim, "1"), 0);
	close(first);
	require(armed(victim), "a holder's leaving undid a 1");
}

static void test_bad_writes(void)
{
	static const char *const junk[] = { "2", "-1", "held", "hold 1", "\n" };
	struct cgroup *victim = enter_victim();
	int i;

	for (i = 0; i < ARRAY_SIZE(junk); i++)
		require_equal("junk", set(victim, junk[i]), -EINVAL);
	require(!armed(victim), "junk armed it");
}

static void test_rmdir_while_armed(void)
{
	struct cgroup *cg = cg_new("victim");
	struct worker *w;
	char text[TEXT_MAX];
	int fd;

	need_v2();
	fd = culprits_hold(cg);
	require_equal("arming", set(cg, "1"), 0);
	spinner(cg_new("hog"), cpu_at(0));
	w = spinner(cg, cpu_at(0));
	nap(30 * MS);
	worker_kill(w);
	cg_remove(cg);
	require_equal("read", read_fd(fd, text, sizeof(text)), -ENODEV);
	close(fd);
	cg_wait_freed(&top_cgroup);
}

/* The file is first read when the culprit's cgroup is long gone. */
static void test_name_outlives_cgroup(void)
{
	int fd = culprits_hold(enter_victim());
	struct cgroup *hog = cg_new("brief");

	stall_from(hog);
	cg_remove(hog);
	cg_wait_freed(&top_cgroup);
	expect_named(fd, "cgroup", hog->path);
}

static void test_name_is_escaped(void)
{
	int fd = culprits_hold(enter_victim());
	char name[300];

	stall_from(cg_new("a b\\\t\033[2J ns=1"));
	snprintf(name, sizeof(name), "%s/a\\040b\\134\\011\\033[2J\\040ns=1",
		 top_cgroup.path);
	expect_named(fd, "cgroup", name);
}

static void test_long_name(void)
{
	int fd = culprits_hold(enter_victim());
	char name[101] = "";
	struct cgroup *hog;

	memset(name, 'x', sizeof(name) - 1);
	hog = cg_child(cg_new(name), name);
	stall_from(hog);
	expect_named(fd, "cgroup", hog->path);
}

/*
 * tenant		the root of the reader's cgroup namespace
 * tenant/victim
 * tenant/friend
 * tenant-secret	outside, though its path starts alike
 */
static void test_namespace(void)
{
	struct cgroup *tenant, *victim, *friend, *secret;
	const struct culprit *hidden;
	char text[TEXT_MAX];
	int fd, host_fd;

	need_v2();
	tenant = cg_enter("tenant", cpu_at(0));
	victim = cg_child(tenant, "victim");
	friend = cg_child(tenant, "friend");
	secret = cg_new("tenant-secret");
	host_fd = culprits_hold(victim);
	cg_move(victim, 0);
	stall_from(friend);
	stall_from(secret);
	cg_move(tenant, 0);
	if (unshare(CLONE_NEWCGROUP))
		skip("needs cgroup namespaces");
	fd = cg_open(victim, CULPRITS, O_RDONLY);
	read_fd(fd, text, sizeof(text));
	require(!strstr(text, "secret") && !strstr(text, "ifs_test"),
		"a name from outside shows");
	expect_named(fd, "cgroup", "/friend");
	hidden = blame_find(culprits_read(fd, RUNDELAY), "hidden", NULL);
	require(hidden->ns && !hidden->id, "hidden: ns=%lld id=%lld",
		hidden->ns, hidden->id);
	/* The view is that of whoever opened the file. */
	expect_named(host_fd, "cgroup", secret->path);
}

/* Mounts @top, read-only, where only this process sees it. */
static int follow_through(const struct cgroup *top, const char *below)
{
	char path[PATH_MAX];
	int fd;

	require(!mount(cg_file(top, V2, ""), "/tmp", NULL, MS_BIND, NULL) &&
			!mount(NULL, "/tmp", NULL,
			       MS_REMOUNT | MS_BIND | MS_RDONLY, NULL),
		"mount: %m");
	snprintf(path, sizeof(path), "/tmp/%s/" FOLLOW, below);
	fd = open(path, O_RDONLY);
	require(fd >= 0 && !umount2("/tmp", MNT_DETACH), "%s: %m", path);
	return fd;
}

static void test_follow_from_container(void)
{
	struct cgroup *victim, *node, *pod;
	char text[TEXT_MAX];
	int wide, narrow;

	need_v2();
	node = cg_enter("node", cpu_at(0));
	pod = cg_child(node, "pod");
	victim = cg_child(pod, "victim");
	cg_move(pod, 0);
	if (unshare(CLONE_NEWCGROUP | CLONE_NEWNS))
		skip("needs cgroup and mount namespaces");
	require(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "%m");
	wide = follow_through(node, "pod/victim");
	narrow = follow_through(pod, "victim");
	require(!armed(victim), "an open alone armed it");
	read_fd(wide, text, sizeof(text));
	require(armed(victim), "the first read did not arm it");

	cg_move(victim, 0);
	stall_from(cg_child(node, "hog"));
	stall_from(cg_new("secret"));
	read_fd(wide, text, sizeof(text));
	require(strstr(text, " name=/hog\n") && !strstr(text, "secret") &&
			strstr(text, "kind=hidden"),
		"through the node's mount: %s", text);
	read_fd(narrow, text, sizeof(text));
	require(!strstr(text, "hog") && strstr(text, "kind=hidden"),
		"through the pod's own: %s", text);
	close(wide);
	close(narrow);
	require(!armed(victim), "it stays armed after the close");
}

static void require_refused(const struct cgroup *cg)
{
	const char *path = cg_file(cg, V2, FOLLOW);

	require(open(path, O_RDONLY) < 0 && errno == EPERM,
		"followed without CAP_PERFMON");
	path = cg_file(cg, V2, CULPRITS);
	require(open(path, O_RDONLY) < 0 && (errno == EPERM || errno == EACCES),
		"opened for reading without CAP_PERFMON");
	require(open(path, O_WRONLY) < 0 && (errno == EPERM || errno == EACCES),
		"opened for writing without CAP_PERFMON");
}

static void test_unprivileged(void)
{
	struct cgroup *victim = enter_victim();

	become_nobody();
	require_refused(victim);
}

static void test_user_namespace(void)
{
	struct cgroup *victim = enter_victim();

	if (unshare(CLONE_NEWUSER))
		skip("needs user namespaces");
	require_refused(victim);
}

static void test_perfmon_is_enough(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3,
						   0 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = {};
	struct cgroup *victim = enter_victim();

	prctl(PR_SET_KEEPCAPS, 1);
	become_nobody();
	caps[CAP_TO_INDEX(CAP_PERFMON)].permitted = CAP_TO_MASK(CAP_PERFMON);
	caps[CAP_TO_INDEX(CAP_PERFMON)].effective = CAP_TO_MASK(CAP_PERFMON);
	require(!syscall(SYS_capset, &header, caps), "capset: %m");
	require(culprits_read(culprits_hold(victim), RUNDELAY)->armed,
		"not armed");
}

/* An address would be a huge id, or hexadecimal digits in a name. */
static void test_no_addresses(void)
{
	struct cgroup *victim = enter_victim();
	struct worker *w = worker_new(victim, cpu_at(0));
	struct worker *owner = worker_new(cg_new("owner"), cpu_at(1));
	int cat, i, seen = 0, fd = culprits_hold(victim);

	need_module();
	contend(owner, "mutex us=5000 sleep=1", w, "mutex");
	inject("softirq us=3000 nest_us=3000");
	inject("irq us=3000");
	inject("ksoftirqd us=3000");
	for (cat = 0; cat < CATEGORIES; cat++) {
		const struct blame *blame = culprits_read(fd, cat);

		for (i = 0; i < blame->count; i++, seen++) {
			const struct culprit *c = &blame->culprits[i];

			require(c->id < 1LL << 40 && !strstr(c->name, "0x") &&
					!strstr(c->name, "ffff"),
				"id=%lld name=%s", c->id, c->name);
		}
	}
	require_range("entries checked", seen, 4, NO_LIMIT);
}

static const struct test tests[] = {
	{ "arm_and_disarm", test_arm_and_disarm },
	{ "hold", test_hold },
	{ "bad_writes", test_bad_writes },
	{ "rmdir_while_armed", test_rmdir_while_armed },
	{ "name_outlives_cgroup", test_name_outlives_cgroup },
	{ "name_is_escaped", test_name_is_escaped },
	{ "long_name", test_long_name },
	{ "namespace", test_namespace },
	{ "follow_from_container", test_follow_from_container },
	{ "unprivileged", test_unprivileged },
	{ "user_namespace", test_user_namespace },
	{ "perfmon_is_enough", test_perfmon_is_enough },
	{ "no_addresses", test_no_addresses },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
