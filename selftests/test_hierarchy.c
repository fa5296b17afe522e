// SPDX-License-Identifier: GPL-2.0-only
/* Parents include children, and nothing that happens to either loses a count. */
#include <sys/mount.h>
#include <sys/socket.h>

#include "lib/selftest.h"

#define DEPTH 12
/* With three categories each, more than a CPU has rows for. */
#define CROWD 200

/* Leaves time in several categories. */
static void job_restless(struct worker *self)
{
	int i;

	for (i = 0; i < 5; i++) {
		spin(2 * MS);
		nap(MS);
	}
}

static void exercise(struct worker *w)
{
	worker_start(w, job_restless, 0);
	worker_wait(w);
}

static void add(struct counters *sum, const struct counters *part)
{
	int cat, i;

	for (cat = 0; cat < CATEGORIES; cat++) {
		sum->of[cat].total += part->of[cat].total;
		for (i = 0; i < BUCKETS; i++)
			sum->of[cat].buckets[i] += part->of[cat].buckets[i];
	}
}

/* Buckets can be compared only where the parent had no tasks of its own. */
static void require_sum(const struct counters *parent,
			const struct counters *below)
{
	int cat;

	require(below->of[SLEEP].total, "the children counted nothing");
	for (cat = 0; cat < CATEGORIES; cat++) {
		const struct counter *p = &parent->of[cat],
				     *b = &below->of[cat];

		require(p->total == p->self + b->total,
			"%s: total %lld, self %lld, children %lld",
			category_names[cat], p->total, p->self, b->total);
		require(p->self || !memcmp(p->buckets, b->buckets,
					   sizeof(p->buckets)),
			"%s: the buckets are not the children's",
			category_names[cat]);
	}
}

static void require_family(struct cgroup *parent, struct cgroup *a,
			   struct cgroup *b)
{
	int hier;

	for (hier = 0; hier < HIERARCHIES; hier++) {
		struct counters *sum;

		if (!mounted(hier))
			continue;
		sum = counters_read(a, hier);
		if (b)
			add(sum, counters_read(b, hier));
		require_sum(counters_read(parent, hier), sum);
	}
}

/* Reading a child moves its news up, so the order of readings matters. */
static void test_sums(void)
{
	struct cgroup *parent = cg_new("parent");
	struct cgroup *a = cg_child(parent, "a"), *b = cg_child(parent, "b");
	struct cgroup *c = cg_child(b, "c");
	struct cgroup *const all[] = { parent, a, b, c, NULL };
	struct worker *workers[] = { worker_new(a, cpu_at(0)),
				     worker_new(b, cpu_at(1)),
				     worker_new(c, cpu_at(2)), NULL };
	int first, i;

	for (first = 0; all[first]; first++) {
		for (i = 0; workers[i]; i++)
			exercise(workers[i]);
		snapshot(all[first]);
		require_family(parent, a, b);
		require_family(b, c, NULL);
	}
	require_equal("the parent's own sleep",
		      snapshot(parent)->first.of[SLEEP].self, 0);
	require_range("b's own sleep", snapshot(b)->first.of[SLEEP].self,
		      20 * MS, NO_LIMIT);
}

static void test_deep(void)
{
	struct cgroup *top = cg_new("top"), *leaf = top;
	struct snapshot *root = snapshot(&root_cgroup);
	struct counters *at_top;
	int i;

	for (i = 0; i < DEPTH; i++)
		leaf = cg_child(leaf, "d");
	exercise(worker_new(leaf, cpu_at(0)));
	at_top = counters_read(top, main_hierarchy());
	require_sum(at_top, counters_read(leaf, main_hierarchy()));
	counters_subtract(since(root), at_top);
}

/* One sleep, far longer than any other here, that ends in @w's cgroup. */
static s64 long_sleep(struct worker *w)
{
	s64 asleep = w->ended;

	nap(150 * MS);
	worker_start(w, job_spin, 0);
	worker_wait(w);
	return w->began - asleep;
}

/* Nobody reads the child, so all that it counted is still per CPU. */
static void test_removed_child(void)
{
	struct cgroup *parent = cg_new("parent");
	struct cgroup *child = cg_child(parent, "child");
	struct worker *w = worker_new(child, cpu_at(0));
	struct snapshot *before = snapshot(parent), *dying;
	s64 ns = long_sleep(w);

	worker_kill(w);
	cg_remove(child);
	expect_wait(since(before), SLEEP, ns);
	dying = snapshot(parent);
	cg_wait_freed(parent);
	require_equal("sleep gained when the child was freed",
		      since(dying)->of[SLEEP].total, 0);
}

static void test_freed_unread(void)
{
	struct cgroup *parent = cg_new("parent");
	struct cgroup *child = cg_child(parent, "child");
	struct worker *w = worker_new(cg_child(child, "leaf"), cpu_at(0));
	struct snapshot *before = snapshot(parent);
	s64 ns = long_sleep(w);
	struct counters *got;

	worker_kill(w);
	cg_remove(child);
	cg_wait_freed(parent);
	got = since(before);
	expect_wait(got, SLEEP, ns);
	require_equal("the parent's own sleep", got->of[SLEEP].self, 0);
}

/* What is counted stays behind; an event goes to where it ends. */
static void test_task_moves(void)
{
	struct cgroup *parent = cg_new("parent");
	struct cgroup *a = cg_child(parent, "a"), *b = cg_child(parent, "b");
	struct worker *w = worker_new(a, cpu_at(0));
	struct snapshot *a_before, *b_before = snapshot(b);
	s64 ns;

	exercise(w);
	a_before = snapshot(a);
	nap(50 * MS);
	cg_move(b, w->pid);
	ns = long_sleep(w);
	expect_wait(since(b_before), SLEEP, ns);
	require_equal("sleep in the old cgroup",
		      since(a_before)->of[SLEEP].total, 0);
	require_family(parent, a, b);
}

static void job_naps(struct worker *self)
{
	s64 i;

	for (i = 0; i < self->ns; i++)
		nap(100 * US);
}

static s64 sleeps_of(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return file_value(path, "voluntary_ctxt_switches:");
}

/* More events in one bucket, unread, than a narrow per-CPU count can hold. */
static void test_many_events(void)
{
	struct cgroup *parent = cg_new("parent");
	struct worker *w = worker_new(cg_child(parent, "child"), cpu_at(0));
	struct snapshot *before = snapshot(parent);
	s64 sleeps = sleeps_of(w->pid);

	worker_start(w, job_naps, 3000);
	worker_wait(w);
	sleeps = sleeps_of(w->pid) - sleeps;
	provoked(sleeps >= 2000, "only %lld naps were sleeps", sleeps);
	require_equal("sleep events", since(before)->of[SLEEP].events, sleeps);
}

static void test_hotplug(void)
{
	struct cgroup *cg = cg_new("victim"), *busy = cg_new("busy");
	struct snapshot *before, *busy_before;
	int cpu = cpu_at(0);
	struct worker *w;
	s64 ns;

	need_hotplug(cpu);
	w = worker_new(cg, cpu);
	before = snapshot(cg);
	ns = long_sleep(w);
	spinner(busy, cpu);
	spinner(busy, cpu);
	busy_before = snapshot(busy);
	require(!cpu_set_online(cpu, false), "cannot unplug CPU %d", cpu);
	expect_wait(since(before), SLEEP, ns);

	before = snapshot(cg);
	require(!cpu_set_online(cpu, true), "cannot plug CPU %d in", cpu);
	require_equal("sleep gained by plugging in",
		      since(before)->of[SLEEP].total, 0);
	pin(w->pid, cpu);
	ns = long_sleep(w);
	expect_wait(since(before), SLEEP, ns);
	/* Two tasks cannot have waited longer than twice the time. */
	require_range("rundelay of the evicted",
		      since(busy_before)->of[RUNDELAY].total, 1, 2 * ns);
}

static void test_reader_sends_no_ipi(void)
{
	struct cgroup *victim = cg_new("victim");
	s64 ipis;
	int i;

	need_cpus(2);
	pin(0, cpu_at(1));
	spinner(victim, cpu_at(0));
	ipis = ipis_received(cpu_at(0));
	for (i = 0; i < 100; i++) {
		char text[TEXT_MAX];

		cg_read(i % 2 ? victim : &root_cgroup, "interference.raw",
			text);
		cg_read(i % 2 ? victim : &root_cgroup, "interference.stat",
			text);
		nap(MS);
	}
	require_range("IPIs during 200 reads", ipis_received(cpu_at(0)) - ipis,
		      0, 10);
}

static bool cpu_is_on_v2(void)
{
	char text[TEXT_MAX];

	cg_read(&root_cgroup, "cgroup.controllers", text);
	return strstr(text, "cpu ") || strstr(text, "cpu\n");
}

/* The controller cannot move until its dying cgroups are gone. */
static void mount_cpu(const char *dir)
{
	int tries = 0;

	while (mount("cgroup", dir, "cgroup", 0, "cpu")) {
		require(errno == EBUSY, "mounting the cpu hierarchy: %m");
		if (++tries > 50)
			skip("the cpu controller is in use on v2");
		nap(100 * MS);
	}
}

static s64 sleep_in(const char *path)
{
	static struct counters counters;
	char text[TEXT_MAX];

	require(!try_read(path, text, sizeof(text)), "%s: %m", path);
	counters_parse(text, &counters);
	return counters.of[SLEEP].total;
}

/* The cpu controller goes to v1 and comes back; v2 counts all along. */
static void test_rebind(void)
{
	struct cgroup *cg = cg_new("victim");
	struct worker *w = worker_new(cg, cpu_at(0));
	struct snapshot *before = snapshot(cg);
	s64 ns, v1_before;

	if (mounted(V1) || !cpu_is_on_v2())
		skip("needs the cpu controller on v2");
	private_tmp();
	mount_cpu("/tmp");
	v1_before = sleep_in("/tmp/interference.raw");
	ns = long_sleep(w);
	require_range("sleep on v1",
		      sleep_in("/tmp/interference.raw") - v1_before,
		      ns * 9 / 10, NO_LIMIT);
	require(!umount("/tmp"), "umount: %m");
	while (!cpu_is_on_v2())
		nap(10 * MS);
	ns += long_sleep(w);
	expect_near("sleep on v2", since(before)->of[SLEEP].total, ns, 5, 0);
}

static struct cgroup *crowd[CROWD];

static struct cgroup *make_crowd(void)
{
	struct cgroup *parent = cg_new("crowd");
	char name[16];
	int i;

	for (i = 0; i < CROWD; i++) {
		snprintf(name, sizeof(name), "%d", i);
		crowd[i] = cg_child(parent, name);
	}
	return parent;
}

static void job_tour(struct worker *self)
{
	int i, naps;

	for (i = 1; i <= 2 * CROWD; i++) {
		cg_move(crowd[i % CROWD], 0);
		for (naps = 0; naps < 12; naps++)
			nap(20 * US);
	}
	self->stop = true;
}

static s64 task_switches(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return file_value(path, "voluntary_ctxt_switches:") +
	       file_value(path, "nonvoluntary_ctxt_switches:");
}

/* Each switch ends one wait, however the rows are taken and read meanwhile. */
static void test_crowd(void)
{
	struct cgroup *parent = make_crowd();
	struct worker *w = worker_new(crowd[0], cpu_at(0));
	struct counters sum = {}, *before, *after;
	enum hierarchy hier = main_hierarchy();
	static char text[TEXT_MAX];
	s64 count;
	int i;

	pin(0, cpu_at(1));
	worker_wait_asleep(w);
	count = -task_switches(w->pid);
	before = counters_read(parent, hier);
	worker_start(w, job_tour, 0);
	for (i = 0; !w->stop; i++) {
		cg_read(i % 2 ? parent : crowd[i % CROWD], "interference.raw",
			text);
		nap(300 * US);
	}
	worker_wait(w);
	worker_wait_asleep(w);
	count += task_switches(w->pid);

	after = counters_read(parent, hier);
	require_equal("waits",
		      after->of[RUNDELAY].events - before->of[RUNDELAY].events,
		      count);
	for (i = 0; i < CROWD; i++)
		add(&sum, counters_read(crowd[i], hier));
	require_sum(after, &sum);
}

static s64 slab_bytes(void)
{
	return file_value("/proc/meminfo", "Slab:") * KB;
}

/* A socket keeps the cgroup that made it dying. Its counters take 21 KiB. */
static void test_dying_is_cheap(void)
{
	struct cgroup *parent;
	s64 bytes, waits;
	int i;

	need_v2();
	parent = make_crowd();
	for (i = 0; i < CROWD; i++) {
		cg_move(crowd[i], 0);
		require(socket(AF_UNIX, SOCK_DGRAM, 0) >= 0, "socket: %m");
		/* On a slow kernel, the timer can fire before the task sleeps. */
		for (waits = sleeps_of(getpid()); sleeps_of(getpid()) == waits;)
			nap(20 * US);
	}
	cg_move(&top_cgroup, 0);
	bytes = slab_bytes();
	for (i = 0; i < CROWD; i++)
		cg_remove(crowd[i]);
	nap(SEC);

	require_equal("dying cgroups",
		      file_value(cg_file(parent, V2, "cgroup.stat"),
				 "nr_dying_descendants "),
		      CROWD);
	require_range("bytes freed of each", (bytes - slab_bytes()) / CROWD,
		      16 * KB, NO_LIMIT);
	waits = counters_read(parent, V2)->of[SLEEP].events;
	require_range("their sleeps, in the parent", waits, CROWD, NO_LIMIT);
}

static const struct test tests[] = {
	{ "sums", test_sums },
	{ "deep", test_deep },
	{ "removed_child", test_removed_child },
	{ "freed_unread", test_freed_unread },
	{ "task_moves", test_task_moves },
	{ "many_events", test_many_events },
	{ "crowd", test_crowd },
	{ "dying_is_cheap", test_dying_is_cheap },
	{ "hotplug", test_hotplug },
	{ "reader_sends_no_ipi", test_reader_sends_no_ipi },
	{ "rebind", test_rebind },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
