// SPDX-License-Identifier: GPL-2.0-only
/*
 * interference.culprits: whether the right one is blamed. Every reading also
 * checks that the culprits, other and unknown add up to the total.
 */
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "lib/selftest.h"

static struct cgroup *victim;
/* A victim may wait between being armed and @before. */
static struct snapshot *unarmed, *before;
static int fd;

static void arm(struct cgroup *cg)
{
	unarmed = snapshot(cg);
	fd = culprits_hold(cg);
	before = snapshot(cg);
}

static void new_victim(void)
{
	need_v2();
	victim = cg_new("victim");
}

/* The class must also agree with interference.raw. */
static const struct blame *read_blame(int cat)
{
	s64 low = since(before)->of[cat].total;
	const struct blame *blame = culprits_read(fd, cat);

	expect_range("total_ns, against interference.raw", blame->total, low,
		     since(unarmed)->of[cat].total + low / 100);
	require(blame->total, "nothing was counted");
	return blame;
}

static void expect_share(const struct blame *blame, const char *kind,
			 const char *name, int low, int high)
{
	expect_blamed(blame, kind, name, "", low, high);
}

static void expect_culprit(int cat, const struct cgroup *cg)
{
	const struct blame *blame = read_blame(cat);

	expect_share(blame, "cgroup", cg->path, 90, 100);
	require_equal("its id", blame_find(blame, "cgroup", cg->path)->id,
		      cg_id(cg));
}

static void run_victim(s64 ns)
{
	struct worker *w = worker_new(victim, cpu_at(0));

	arm(victim);
	worker_start(w, job_spin, ns);
	worker_wait(w);
}

static void test_hog(void)
{
	struct cgroup *hog = cg_new("hog");

	new_victim();
	spinner(hog, cpu_at(0));
	run_victim(300 * MS);
	expect_culprit(RUNDELAY, hog);
}

/* The decoy has a CPU to itself, so it runs twice as much as the hog. */
static void test_hog_and_decoy(void)
{
	struct cgroup *hog = cg_new("hog"), *decoy = cg_new("decoy");

	need_cpus(2);
	new_victim();
	spinner(hog, cpu_at(0));
	spinner(decoy, cpu_at(1));
	run_victim(400 * MS);
	expect_culprit(RUNDELAY, hog);
	expect_share(read_blame(RUNDELAY), "cgroup", decoy->path, 0, 0);
}

static void test_weights(void)
{
	struct cgroup *big = cg_new("big"), *small = cg_new("small");
	struct worker *a, *b, *w;
	const struct blame *blame;
	s64 a_ns, b_ns;

	new_victim();
	cg_set_weight(big, 300);
	a = spinner(big, cpu_at(0));
	b = spinner(small, cpu_at(0));
	w = spinner(victim, cpu_at(0));
	take_cpu(cpu_at(0));
	arm(victim);
	a_ns = cpu_time(a->pid);
	b_ns = cpu_time(b->pid);
	nap(SEC);
	worker_stop(w);
	a_ns = cpu_time(a->pid) - a_ns;
	b_ns = cpu_time(b->pid) - b_ns;
	provoked(llabs(a_ns * 100 / b_ns - 300) <= 60,
		 "the CPU time was %lld to %lld", a_ns, b_ns);
	blame = read_blame(RUNDELAY);
	expect_share(blame, "cgroup", small->path, 10, 40);
	expect_near("blame of big, against small's and their CPU time",
		    blame_find(blame, "cgroup", big->path)->ns,
		    blame_find(blame, "cgroup", small->path)->ns *
			    (a_ns * 100 / b_ns) / 100,
		    15, 0);
}

/* Has the test hog the CPU, and a brief task run last before the victim. */
static void check_bystander(int rounds, s64 ns)
{
	struct cgroup *hog, *bystander = cg_new("bystander");
	struct worker *brief = fifo_hog(bystander, cpu_at(0)), *w;
	s64 hog_ns, brief_ns;
	int i, share;

	new_victim();
	w = spinner(victim, cpu_at(0));
	hog = cg_enter("hog", cpu_at(0));
	take_cpu(cpu_at(0));
	arm(victim);
	hog_ns = cpu_time(0);
	brief_ns = cpu_time(brief->pid);
	for (i = 0; i < rounds; i++) {
		spin(ns);
		worker_start(brief, job_spin, 0);
		nap(2 * MS);
	}
	worker_stop(w);
	hog_ns = cpu_time(0) - hog_ns;
	brief_ns = cpu_time(brief->pid) - brief_ns;
	/* Next to nothing, unless the kernel is a slow one for debugging. */
	share = (int)(brief_ns * 100 / (hog_ns + brief_ns));
	provoked(share <= 35, "the bystander had %d%% of the CPU time", share);
	expect_share(read_blame(RUNDELAY), "cgroup", hog->path, 90 - share,
		     100);
	expect_share(read_blame(RUNDELAY), "cgroup", bystander->path, 0,
		     share + 9);
}

static void test_last_to_run(void)
{
	check_bystander(10, 20 * MS);
}

/* Waits below the quantum are sampled. */
static void test_short_waits(void)
{
	if (!time_is_counted())
		skip("needs counted time: a switch must take microseconds");
	check_bystander(400, 700 * US);
}

static void test_own_threads(void)
{
	new_victim();
	spinner(victim, cpu_at(0));
	run_victim(200 * MS);
	expect_share(read_blame(RUNDELAY), "self", NULL, 90, 100);
}

static void expect_marked(int cat, const char *kind, const char *name,
			  const char *word, int low, int high)
{
	const struct blame *blame = read_blame(cat);
	char label[400];

	snprintf(label, sizeof(label), "percent blamed on %s %s with %s", kind,
		 name ?: "", word);
	expect_count(label,
		     blame_marked(blame, kind, name, word) * 100 / blame->total,
		     low, high, blame->total / 100);
}

static void inject_beside_victim(const char *command)
{
	struct worker *w;

	new_victim();
	need_module();
	w = spinner(victim, cpu_at(0));
	take_cpu(cpu_at(0));
	arm(victim);
	inject("%s", command);
	worker_stop(w);
}

/* An item that an interrupt queued is for nobody. */
static void test_kernel_thread(void)
{
	inject_beside_victim("stray_work us=200000");
	expect_share(read_blame(RUNDELAY), "kthread", NULL, 90, 100);
}

static void test_ksoftirqd(void)
{
	inject_beside_victim("ksoftirqd us=200000");
	expect_marked(RUNDELAY, "softirq", "TASKLET", "via=ksoftirqd", 90, 100);
}

static void check_work(const char *command)
{
	struct cgroup *asker = cg_enter("asker", cpu_at(0));

	inject_beside_victim(command);
	expect_marked(RUNDELAY, "cgroup", asker->path, "via=kworker", 90, 100);
}

static void test_kworker(void)
{
	check_work("work us=20000 count=50");
}

/* The worker is no longer for whoever asked for its last item. */
static void test_kworker_moves_on(void)
{
	cg_enter("asker", cpu_at(0));
	inject_beside_victim("work us=1000");
	spinner(victim, cpu_at(0));
	inject("stray_work us=200000");
	expect_share(read_blame(RUNDELAY), "kthread", NULL, 90, 100);
}

/* The kworker leaves the CPU in the middle of the item. */
static void test_kworker_that_sleeps(void)
{
	check_work("work us=20000 count=10 sleep=1");
}

/* The interrupts come on top of a task that takes next to nothing itself. */
static void test_interrupts_on_a_neighbour(void)
{
	struct cgroup *bystander = cg_enter("bystander", cpu_at(0));

	inject_beside_victim("irq us=10000 count=20");
	expect_share(read_blame(RUNDELAY), "irq", "ifs_inject", 90, 100);
	expect_share(read_blame(RUNDELAY), "cgroup", bystander->path, 0, 9);
}

/* Its CPU is idle, and stuck in the softirq that woke it. */
static void test_wake_behind_softirq(void)
{
	new_victim();
	need_module();
	cg_move(victim, 0);
	pin(0, cpu_at(0));
	arm(victim);
	inject("ambush us=20000 count=5");
	expect_share(read_blame(RUNDELAY), "softirq", "TASKLET", 90, 100);
}

static struct sockaddr_in loopback = { .sin_family = AF_INET };

static void job_send(struct worker *self)
{
	int sock = socket(AF_INET, SOCK_DGRAM, 0);

	while (!self->stop && now() - self->began < self->ns)
		sendto(sock, "x", 1, 0, (void *)&loopback, sizeof(loopback));
	close(sock);
}

/* Makes a network of the test's own. The socket is in the caller's cgroup. */
static int open_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int sock;

	if (unshare(CLONE_NEWNET))
		skip("needs network namespaces");
	sock = socket(AF_INET, SOCK_DGRAM, 0);
	loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	loopback.sin_port = htons(9);
	require(!ioctl(sock, SIOCSIFFLAGS, &request) &&
			!bind(sock, (void *)&loopback, sizeof(loopback)),
		"loopback: %m");
	return sock;
}

static void test_own_packets(void)
{
	struct worker *w;

	new_victim();
	open_loopback();
	w = worker_new(victim, cpu_at(0));
	arm(victim);
	worker_start(w, job_send, 600 * MS);
	worker_wait(w);
	expect_marked(SOFTIRQ, "self", NULL, "via=net_rx", 85, 100);
}

/* The packets of a sender on another CPU are steered to the victim's. */
static void check_flood(bool to_open_port)
{
	struct cgroup *sender = cg_new("sender"),
		      *receiver = cg_enter("receiver", cpu_at(1));
	struct worker *w, *flood;
	char mask[32];
	int sock, sender_fd;

	need_cpus(2);
	new_victim();
	sock = open_loopback();
	if (!to_open_port)
		close(sock);
	private_tmp();
	snprintf(mask, sizeof(mask), "%llx", 1ULL << cpu_at(0));
	if (mount("sysfs", "/tmp", "sysfs", 0, NULL) ||
	    try_write("/tmp/class/net/lo/queues/rx-0/rps_cpus", mask))
		skip("needs CONFIG_RPS");
	w = spinner(victim, cpu_at(0));
	flood = worker_new(sender, cpu_at(1));
	arm(victim);
	sender_fd = culprits_hold(sender);
	worker_start(flood, job_send, SEC);
	worker_wait(flood);
	worker_stop(w);
	expect_marked(SOFTIRQ, "cgroup",
		      (to_open_port ? receiver : sender)->path, "via=net_rx",
		      80, 100);
	/* On its own CPU the sender's softirq only hands the packets over. */
	expect_blamed(culprits_read(sender_fd, SOFTIRQ), "softirq", "NET_RX",
		      "", 0, 5);
}

static void test_flood_of_a_socket(void)
{
	check_flood(true);
}

static void test_flood_of_a_closed_port(void)
{
	check_flood(false);
}

/* The victim has a second thread, so that it waits whenever another runs. */
static void test_caller(void)
{
	struct cgroup *client = cg_enter("client", cpu_at(0)),
		      *hog = cg_new("hog");
	struct worker *server;
	int i;

	new_victim();
	server = worker_new(victim, cpu_at(0));
	spinner(victim, cpu_at(0));
	spinner(hog, cpu_at(0));
	arm(victim);
	for (i = 0; i < 200; i++) {
		worker_start(server, job_spin, 0);
		spin(MS);
		worker_wait(server);
	}
	expect_range(
		"the client's time as a caller",
		blame_marked(read_blame(RUNDELAY), "cgroup", client->path,
			     "caller=1"),
		blame_find(read_blame(RUNDELAY), "cgroup", client->path)->ns *
				9 / 10 +
			1,
		NO_LIMIT);
	expect_marked(RUNDELAY, "cgroup", hog->path, "caller=1", 0, 0);
}

static void test_background(void)
{
	struct cgroup *hog = cg_new("hog");
	const struct blame *blame;
	struct worker *w;
	s64 ns;

	new_victim();
	spinner(hog, cpu_at(0));
	w = spinner(victim, cpu_at(0));
	arm(victim);
	nap(200 * MS);
	expect_marked(RUNDELAY, "cgroup", hog->path, "background=1", 0, 0);
	set_nice(w->pid, 19);
	ns = read_blame(RUNDELAY)->total;
	nap(400 * MS);
	blame = read_blame(RUNDELAY);
	expect_near("taken since it was niced",
		    blame_marked(blame, "cgroup", hog->path, "background=1"),
		    blame->total - ns, 5, 0);
}

/* A neighbour runs while the victim waits for its next period. */
static void test_deadline_budget(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_DEADLINE, .runtime = 10 * MS,
		   .deadline = 50 * MS, .period = 50 * MS };
	struct worker *w;

	new_victim();
	spinner(cg_new("neighbour"), cpu_at(0));
	w = worker_new(victim, -1);
	if (syscall(SYS_sched_setattr, w->pid, &attr, 0))
		skip("cannot make a deadline task");
	arm(victim);
	worker_start(w, job_spin, 400 * MS);
	worker_wait(w);
	expect_share(read_blame(RUNDELAY), "limit", "sched_runtime", 90, 100);
}

/* Each job has a cgroup of its own, which is gone at once. */
static void test_short_lived_jobs(void)
{
	struct cgroup *ci = cg_new("ci"), *lasting = cg_new("lasting"), job;
	struct worker *hog = fifo_hog(ci, cpu_at(0));
	const struct blame *blame;
	s64 ns = 0, named_ns = 0;
	char name[16];
	int i;

	new_victim();
	cg_move(victim, 0);
	pin(0, cpu_at(0));
	ci = cg_child(ci, "jobs");
	arm(victim);
	for (i = 0; i < 4 * CULPRITS_MAX; i++) {
		snprintf(name, sizeof(name), "job%d", i);
		cg_name(&job, ci, name);
		require(!cg_mkdir(&job), "mkdir %s: %m", job.path);
		cg_move(&job, hog->pid);
		ns += stalled_by(hog, 3 * MS);
		worker_wait_asleep(hog);
		cg_move(lasting, hog->pid);
		cg_remove(&job);
	}
	stalled_by(hog, 20 * MS);
	blame = read_blame(RUNDELAY);
	for (i = 0; i < blame->count; i++)
		if (!strncmp(blame->culprits[i].name, ci->path,
			     strlen(ci->path)))
			named_ns += blame->culprits[i].ns;
	expect_near("the jobs and their parent", named_ns, ns, 10, 0);
	expect_near("a later culprit",
		    blame_find(blame, "cgroup", lasting->path)->ns, 20 * MS, 10,
		    0);
}

/* The neighbour runs while the victim is throttled, and is not the cause. */
static void test_quota_is_nobodys_fault(void)
{
	struct cgroup *neighbour = cg_new("neighbour");
	s64 throttle;

	new_victim();
	cg_set_quota(victim, 5 * MS, 100 * MS);
	spinner(neighbour, cpu_at(0));
	run_victim(400 * MS);
	throttle = since(before)->of[THROTTLE].total;
	expect_range("throttle", throttle, 250 * MS, NO_LIMIT);
	expect_range(
		"blamed on the neighbour",
		blame_find(read_blame(RUNDELAY), "cgroup", neighbour->path)->ns,
		0, throttle / 5);
}

/* The hog of the first CPU is blamed for its part, or else nobody is. */
static void test_migration(void)
{
	struct cgroup *near = cg_new("near"), *far = cg_new("far");
	struct worker *far_hog, *w;

	need_cpus(2);
	new_victim();
	far_hog = fifo_hog(far, cpu_at(1));
	w = spinner(victim, cpu_at(0));
	cg_move(near, 0);
	take_cpu(cpu_at(0));
	nap(MS);
	arm(victim);
	worker_start(far_hog, job_spin, 200 * MS);
	spin(150 * MS);
	pin(w->pid, cpu_at(1));
	worker_stop(w);
	expect_share(read_blame(RUNDELAY), "cgroup", far->path, 15, 35);
}

static void test_parent_sees_child(void)
{
	struct cgroup *hog = cg_new("hog");
	struct worker *w;

	new_victim();
	arm(victim);
	w = worker_new(cg_child(cg_child(victim, "born"), "later"), cpu_at(0));
	spinner(hog, cpu_at(0));
	worker_start(w, job_spin, 300 * MS);
	worker_wait(w);
	expect_culprit(RUNDELAY, hog);
}

static void inject_on_victim(const char *command)
{
	struct worker *w;

	new_victim();
	need_module();
	w = worker_new(victim, cpu_at(0));
	arm(victim);
	worker_inject(w, "%s", command);
	worker_wait(w);
}

static void expect_irq(void)
{
	const struct blame *blame = read_blame(HARDIRQ);

	expect_share(blame, "irq", "ifs_inject", 90, 100);
	require_equal("its number", blame_find(blame, "irq", "ifs_inject")->id,
		      module_value("irq"));
}

static void test_hardirq(void)
{
	inject_on_victim("irq us=10000 count=10");
	expect_irq();
}

static void test_short_hardirqs(void)
{
	inject_on_victim("irq us=700 count=300");
	expect_irq();
}

/* Where x86 has a vector, arm64 has a numbered interrupt. */
static void expect_vector(const char *x86_name, const char *arm64_name)
{
	struct utsname machine;

	uname(&machine);
	if (!strcmp(machine.machine, "x86_64"))
		expect_share(read_blame(HARDIRQ), "vector", x86_name, 90, 100);
	else if (!strcmp(machine.machine, "aarch64"))
		expect_share(read_blame(HARDIRQ), "irq", arm64_name, 90, 100);
	else
		skip("knows the interrupts of x86 and arm64 only");
}

static void test_timer_is_named(void)
{
	inject_on_victim("timer us=10000 count=10");
	expect_vector("local_timer", "arch_timer");
}

static void test_irq_work_is_named(void)
{
	inject_on_victim("hardirq us=10000 count=10");
	expect_vector("irq_work", "IPI");
}

/*
 * A call may ride on another's vector if one is pending, so there are several.
 */
static void call_victim(const char *command)
{
	struct worker *w;
	int i;

	new_victim();
	need_module();
	w = spinner(victim, cpu_at(0));
	pin(0, cpu_at(1));
	arm(victim);
	for (i = 0; i < 5; i++)
		inject("%s us=%d", command, LONG_US / 5);
	worker_stop(w);
	expect_vector("call_function", "IPI");
}

static void test_call_is_named(void)
{
	char command[32];

	need_cpus(2);
	snprintf(command, sizeof(command), "call cpu=%d", cpu_at(0));
	call_victim(command);
}

/* On x86, a call to several CPUs has a vector of its own. */
static void test_call_to_all_is_named(void)
{
	need_cpus(3);
	call_victim("call");
}

static void test_softirq(void)
{
	const struct blame *blame;

	inject_on_victim("softirq us=10000 count=10 nest_us=1000");
	blame = read_blame(SOFTIRQ);
	expect_share(blame, "softirq", "TASKLET", 90, 100);
	require_equal("its vector", blame_find(blame, "softirq", "TASKLET")->id,
		      6);
}

static struct cgroup *contend_with_owner(const char *hold, const char *wanted)
{
	struct cgroup *owner = cg_new("owner");
	struct worker *w;

	new_victim();
	need_module();
	w = worker_new(victim, cpu_at(0));
	arm(victim);
	contend(worker_new(owner, cpu_at(1)), hold, w, wanted);
	return owner;
}

static void test_mutex(void)
{
	expect_culprit(MUTEX, contend_with_owner("mutex us=30000", "mutex"));
}

static void test_rt_mutex(void)
{
	expect_culprit(MUTEX, contend_with_owner("rt_mutex us=30000 sleep=1",
						 "rt_mutex"));
}

static void test_rwsem_read(void)
{
	expect_culprit(RWSEM, contend_with_owner("rwsem_write us=30000 sleep=1",
						 "rwsem_read"));
}

static void test_rwsem_write(void)
{
	expect_culprit(RWSEM, contend_with_owner("rwsem_write us=30000 sleep=1",
						 "rwsem_write"));
}

static void test_reader_is_inferred(void)
{
	struct cgroup *owner = contend_with_owner("rwsem_read us=30000 sleep=1",
						  "rwsem_write");

	expect_marked(RWSEM, "cgroup", owner->path, "inferred=1", 90, 100);
}

/* The worst of more culprits than the table holds comes first, and stays. */
static void test_eviction(void)
{
	struct cgroup *worst = cg_new("worst");
	struct worker *hog = fifo_hog(worst, cpu_at(0));
	const struct blame *blame;
	char name[16];
	s64 ns;
	int i;

	need_v2();
	victim = cg_enter("victim", cpu_at(0));
	arm(victim);
	ns = stalled_by(hog, 100 * MS);
	for (i = 0; i < 2 * CULPRITS_MAX; i++) {
		snprintf(name, sizeof(name), "minor%d", i);
		worker_wait_asleep(hog);
		cg_move(cg_new(name), hog->pid);
		stalled_by(hog, 3 * MS);
	}
	blame = read_blame(RUNDELAY);
	require_equal("entries", blame->count, CULPRITS_MAX);
	expect_near("the worst", blame_find(blame, "cgroup", worst->path)->ns,
		    ns, 5, 0);
	expect_range("other_ns", blame->other, CULPRITS_MAX * 3 * MS, NO_LIMIT);
}

static const struct test tests[] = {
	{ "hog", test_hog },
	{ "hog_and_decoy", test_hog_and_decoy },
	{ "weights", test_weights },
	{ "last_to_run", test_last_to_run },
	{ "short_waits", test_short_waits },
	{ "own_threads", test_own_threads },
	{ "kernel_thread", test_kernel_thread },
	{ "ksoftirqd", test_ksoftirqd },
	{ "kworker", test_kworker },
	{ "kworker_moves_on", test_kworker_moves_on },
	{ "kworker_that_sleeps", test_kworker_that_sleeps },
	{ "interrupts_on_a_neighbour", test_interrupts_on_a_neighbour },
	{ "wake_behind_softirq", test_wake_behind_softirq },
	{ "own_packets", test_own_packets },
	{ "flood_of_a_socket", test_flood_of_a_socket },
	{ "flood_of_a_closed_port", test_flood_of_a_closed_port },
	{ "caller", test_caller },
	{ "background", test_background },
	{ "deadline_budget", test_deadline_budget },
	{ "short_lived_jobs", test_short_lived_jobs },
	{ "quota_is_nobodys_fault", test_quota_is_nobodys_fault },
	{ "migration", test_migration },
	{ "parent_sees_child", test_parent_sees_child },
	{ "hardirq", test_hardirq },
	{ "short_hardirqs", test_short_hardirqs },
	{ "timer_is_named", test_timer_is_named },
	{ "irq_work_is_named", test_irq_work_is_named },
	{ "call_is_named", test_call_is_named },
	{ "call_to_all_is_named", test_call_to_all_is_named },
	{ "softirq", test_softirq },
	{ "mutex", test_mutex },
	{ "rt_mutex", test_rt_mutex },
	{ "rwsem_read", test_rwsem_read },
	{ "rwsem_write", test_rwsem_write },
	{ "reader_is_inferred", test_reader_is_inferred },
	{ "eviction", test_eviction },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
