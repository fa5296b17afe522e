// SPDX-License-Identifier: GPL-2.0-only
/* memstall: against a disk of known speed, a task's own clocks, and PSI. */
#include <sys/mman.h>

#include "lib/selftest.h"

#define SERVICE_NS (10 * MS)
#define CHUNK (64 * KB)
#define WORKING_SET (8 * MB)

static struct cgroup *victim;
static struct worker *waiter;
static struct snapshot *before;
static s64 pressure_before;
static int fd = -1;

static void new_victim(struct cgroup *parent)
{
	victim = cg_child(parent, "victim");
	waiter = worker_new(victim, cpu_at(0));
}

/* Negative without PSI. */
static s64 psi_ns(void)
{
	char text[256];

	if (!mounted(V2) || try_read(cg_file(victim, V2, "memory.pressure"),
				     text, sizeof(text)))
		return -1;
	return keyed_value(text, "total=") * US;
}

static void arm(void)
{
	if (mounted(V2) && fd < 0)
		fd = culprits_hold(victim);
	before = snapshot(victim);
	pressure_before = psi_ns();
}

static const struct blame *blame(void)
{
	return culprits_read(fd, MEMSTALL);
}

/* Also that every stall has ended. */
static void expect_memstall(s64 ns, int percent)
{
	nap(SEC);
	expect_near("memstall", since(before)->of[MEMSTALL].total, ns, percent,
		    0);
	expect_range("its events", since(before)->of[MEMSTALL].events, 1,
		     NO_LIMIT);
}

/* PSI's figure also has the waits for a CPU within a stall. */
static void expect_pressure(void)
{
	if (pressure_before < 0)
		skip("needs PSI");
	expect_memstall(psi_ns() - pressure_before, 5);
}

static const char *limit_memory(const struct cgroup *cg, s64 bytes)
{
	return cg_limit(cg, "memory",
			on_v1("memory") ? "memory.limit_in_bytes" :
					  "memory.max",
			"%lld", bytes);
}

static const char *limit_high(s64 bytes)
{
	if (on_v1("memory"))
		skip("needs the memory controller of v2");
	return cg_limit(victim, "memory", "memory.high", "%lld", bytes);
}

/* Reads self->ns bytes. A device's cache lasts only while it is open. */
static void job_read(struct worker *self)
{
	read_range(disk_open(self->command, O_RDONLY), 0, self->ns, CHUNK);
}

/* Until a memory cgroup's statistics are flushed, its evicted pages leave no trace. */
static void nap_for_shadows(void)
{
	nap(3 * SEC);
}

static char *heap;

static void job_allocate(struct worker *self)
{
	heap = mmap(NULL, self->ns, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(heap != MAP_FAILED, "mmap: %m");
	memset(heap, 1, self->ns);
}

static void test_fits(void)
{
	struct disk disk = disk_new(SERVICE_NS);

	new_victim(&top_cgroup);
	limit_memory(victim, 2 * WORKING_SET);
	arm();
	run_job(waiter, job_read, WORKING_SET, disk.path);
	run_job(waiter, job_read, WORKING_SET, disk.path);
	expect_near("iowait of the first reading",
		    since(before)->of[IOWAIT].total,
		    WORKING_SET / CHUNK * SERVICE_NS, 5, 0);
	require_equal("memstall", since(before)->of[MEMSTALL].total, 0);
}

static void test_refault(void)
{
	struct disk disk = disk_new(SERVICE_NS);
	const char *limit;

	new_victim(&top_cgroup);
	limit = limit_memory(victim, WORKING_SET / 2);
	run_job(waiter, job_read, WORKING_SET, disk.path);
	arm();
	run_job(waiter, job_read, WORKING_SET, disk.path);
	expect_memstall(WORKING_SET / CHUNK * SERVICE_NS, 5);
	expect_quiet("the victim", since(before), IOWAIT,
		     WORKING_SET / CHUNK * SERVICE_NS);
	if (fd >= 0)
		expect_blamed(blame(), "limit", limit, "", 95, 100);
}

/* The disk takes no time, so all of the stall is reclaim. */
static void check_reclaim(const char *limit)
{
	struct disk disk = disk_new(0);

	arm();
	run_job(waiter, job_read, 8 * WORKING_SET, disk.path);
	expect_pressure();
	expect_blamed(blame(), "limit", limit, "", 80, 100);
	expect_blamed(blame(), "limit", limit, "inferred", 0, 0);
}

static void test_reclaim(void)
{
	new_victim(&top_cgroup);
	check_reclaim(limit_memory(victim, WORKING_SET));
}

static void test_reclaim_high(void)
{
	new_victim(&top_cgroup);
	check_reclaim(limit_high(WORKING_SET));
}

/* Without swap there is nothing to reclaim, so it is made to sleep. */
static void test_penalty(void)
{
	const char *limit;
	s64 asleep;

	new_victim(&top_cgroup);
	limit = limit_high(WORKING_SET);
	arm();
	run_job(waiter, job_allocate, WORKING_SET * 9 / 8, "");
	asleep = time_asleep(waiter, since(before));
	provoked(asleep > 100 * MS, "it was hardly held");
	expect_memstall(asleep, 5);
	expect_blamed(blame(), "limit", limit, "", 95, 100);
}

static void job_page_out(struct worker *self)
{
	require(!madvise(heap, self->ns, MADV_PAGEOUT), "MADV_PAGEOUT: %m");
	nap(5 * SEC);
	/* The pages that were written stay in the swap cache until a second pass. */
	try_write(self->command, "16M");
}

static void job_touch(struct worker *self)
{
	s64 at;

	for (at = 0; at < self->ns; at += 4 * KB)
		self->report.count += heap[at];
}

/* Returns how long it took to get its pages back. */
static s64 swap_in(s64 service_ns, s64 bytes)
{
	struct disk disk = disk_new(service_ns);

	if (on_v1("memory"))
		skip("needs the memory controller of v2");
	disk_swap_on(&disk);
	set_vm("page-cluster", 0);
	new_victim(&top_cgroup);
	cg_control(victim, "memory");
	run_job(waiter, job_allocate, bytes, "");
	run_job(waiter, job_page_out, bytes,
		cg_file(victim, V2, "memory.reclaim"));
	run_job(waiter, job_touch, 0, "");
	arm();
	run_job(waiter, job_touch, bytes, "");
	return waiter->ended - waiter->began;
}

static void test_swap_in(void)
{
	s64 ns = swap_in(SERVICE_NS, 256 * KB);

	provoked(ns > 32 * SERVICE_NS, "its pages stayed in memory");
	expect_memstall(ns, 5);
	expect_quiet("the victim", since(before), IOWAIT, ns);
}

/* As from zram. What is left is the entry to each fault, and the exit. */
static void test_swap_in_awake(void)
{
	s64 ns = swap_in(0, WORKING_SET);

	expect_range("memstall", since(before)->of[MEMSTALL].total, ns * 3 / 4,
		     ns);
}

/* The idle cgroup is the largest, and the victim causes the most reclaim. */
static void check_leak(const char *file)
{
	struct cgroup *pod = cg_new("pod"), *idle = cg_child(pod, "idle"),
		      *leak = cg_child(pod, "leak");
	struct worker *idler = worker_new(idle, cpu_at(0)),
		      *leaker = worker_new(leak, cpu_at(0));
	struct disk disk = disk_new(MS);
	const char *limit;

	new_victim(pod);
	limit = cg_limit(pod, "memory", file, "%lld", 4 * WORKING_SET);
	cg_control(victim, "memory");
	cg_control(idle, "memory");
	cg_control(leak, "memory");
	arm();
	run_job(idler, job_allocate, 2 * WORKING_SET, "");
	run_job(waiter, job_read, WORKING_SET, disk.path);
	run_job(leaker, job_allocate, WORKING_SET * 3 / 2, "");
	run_job(waiter, job_read, WORKING_SET, disk.path);
	run_job(waiter, job_read, WORKING_SET, disk.path);
	expect_blamed(blame(), "cgroup", leak->path, "inferred=1", 80, 97);
	expect_blamed(blame(), "limit", limit, "via=shared", 1, 20);
	require_equal("blamed on the idle cgroup",
		      blame_find(blame(), "cgroup", idle->path)->ns, 0);
}

static void test_leak(void)
{
	need_v2();
	check_leak(on_v1("memory") ? "memory.limit_in_bytes" : "memory.max");
}

static void test_leak_high(void)
{
	if (on_v1("memory"))
		skip("needs the memory controller of v2");
	check_leak("memory.high");
}

static void job_burst(struct worker *self)
{
	job_allocate(self);
	munmap(heap, self->ns);
}

static void job_churn(struct worker *self)
{
	while (!self->stop) {
		job_burst(self);
		nap(20 * MS);
	}
}

/* The decoy takes many times what the leak does, and gives all of it back. */
static void test_churning_decoy(void)
{
	struct cgroup *pod = cg_new("pod"), *decoy = cg_child(pod, "decoy"),
		      *leak = cg_child(pod, "leak");
	struct worker *churner = worker_new(decoy, cpu_at(0)),
		      *leaker = worker_new(leak, cpu_at(0));
	struct disk disk = disk_new(200 * US);
	int i;

	need_v2();
	new_victim(pod);
	limit_memory(pod, 2 * WORKING_SET);
	cg_control(victim, "memory");
	cg_control(decoy, "memory");
	cg_control(leak, "memory");
	run_job(waiter, job_read, WORKING_SET, disk.path);
	nap_for_shadows();
	worker_start(churner, job_churn, WORKING_SET / 8);
	arm();
	for (i = 0; i < 12; i++) {
		run_job(leaker, job_allocate, WORKING_SET / 8, "");
		run_job(waiter, job_read, WORKING_SET, disk.path);
	}
	for (i = 0; i < 30; i++)
		run_job(waiter, job_read, WORKING_SET, disk.path);
	expect_quiet("the victim", since(before), IOWAIT,
		     since(before)->of[MEMSTALL].total);
	expect_blamed(blame(), "cgroup", leak->path, "", 80, 100);
	expect_blamed(blame(), "cgroup", decoy->path, "", 0, 10);
}

/* A peak of long ago, which harmed nobody, does not excuse this one. */
static void test_second_burst(void)
{
	struct cgroup *pod = cg_new("pod"), *job = cg_child(pod, "job");
	struct worker *burster = worker_new(job, cpu_at(0));
	struct disk disk = disk_new(MS);

	need_v2();
	new_victim(pod);
	limit_memory(pod, 2 * WORKING_SET);
	cg_control(victim, "memory");
	cg_control(job, "memory");
	arm();
	run_job(burster, job_burst, WORKING_SET * 7 / 4, "");
	run_job(waiter, job_read, WORKING_SET, disk.path);
	nap(30 * SEC);
	run_job(burster, job_allocate, WORKING_SET * 3 / 2, "");
	run_job(waiter, job_read, WORKING_SET, disk.path);
	expect_blamed(blame(), "cgroup", job->path, "", 80, 100);
}

static s64 free_bytes(void)
{
	if (file_value("/proc/meminfo", "MemTotal:") > 2 * MB)
		skip("would squeeze a large machine");
	try_write("/proc/sys/vm/drop_caches", "3");
	set_vm("watermark_boost_factor", 0);
	return file_value("/proc/meminfo", "MemFree:") * KB;
}

/* Leaves the node only @bytes that are free. */
static void crowd_node(s64 bytes)
{
	run_job(worker_new(cg_new("idle"), cpu_at(0)), job_allocate,
		free_bytes() - bytes, "");
}

/* Raises the watermarks, so that this reading is what wakes kswapd. */
static void job_read_last_straw(struct worker *self)
{
	job_read(self);
	require(!try_write("/proc/sys/vm/watermark_scale_factor", "1500"),
		"watermark_scale_factor: %m");
	read_range(disk_open(self->command, O_RDONLY), self->ns, self->ns,
		   CHUNK);
	nap(SEC);
}

/* kswapd frees hundreds of times what the bystander takes. */
static void test_last_straw(void)
{
	struct disk disk = disk_new(MS), other = disk_new(MS);
	struct cgroup *bystander = cg_new("bystander");
	struct worker *reader = worker_new(bystander, cpu_at(0));

	need_v2();
	new_victim(&top_cgroup);
	cg_control(victim, "memory");
	cg_control(bystander, "memory");
	set_vm("watermark_scale_factor", 10);
	crowd_node(8 * WORKING_SET);
	run_job(waiter, job_allocate, 2 * WORKING_SET, "");
	run_job(waiter, job_read, 4 * WORKING_SET, disk.path);
	nap_for_shadows();
	arm();
	run_job(reader, job_read_last_straw, CHUNK, other.path);
	run_job(waiter, job_read, WORKING_SET, disk.path);
	provoked(since(before)->of[MEMSTALL].total > 100 * MS,
		 "its cache stayed");
	expect_blamed(blame(), "cgroup", bystander->path, "", 0, 10);
	expect_blamed(blame(), "limit", "node_memory", "", 90, 100);
}

/* The backup and its cgroup are gone before the victim misses a page. */
static void check_backup(bool has_memcg)
{
	struct disk disk = disk_new(MS), other = disk_new(200 * US);
	struct cgroup *backup = cg_new("backup"),
		      *bystander = cg_new("bystander");
	struct worker *reader = worker_new(backup, cpu_at(0)), *busy;
	int cpu_fd, i;

	need_v2();
	new_victim(&top_cgroup);
	if (has_memcg) {
		cg_control(backup, "memory");
		/* kswapd starts so early that nobody has to reclaim. */
		set_vm("watermark_scale_factor", 300);
	}
	/* Linux forgets what was evicted from a cgroup that holds nothing else. */
	run_job(waiter, job_allocate, WORKING_SET, "");
	crowd_node(3 * WORKING_SET);
	arm();
	run_job(waiter, job_read, WORKING_SET, disk.path);
	nap_for_shadows();
	cpu_fd = culprits_hold(bystander);
	busy = spinner(bystander, cpu_at(0));
	/* Memory cgroups lose in proportion, so the victim's cache goes slowly. */
	for (i = 0; i < 4; i++)
		run_job(reader, job_read, 16 * WORKING_SET, other.path);
	worker_stop(busy);
	expect_blamed(culprits_read(cpu_fd, RUNDELAY), "cgroup", backup->path,
		      "via=kswapd", 1, 100);
	worker_kill(reader);
	cg_remove(backup);
	/* Its cache would keep it dying. */
	if (!has_memcg)
		cg_wait_freed(&top_cgroup);
	run_job(waiter, job_read, WORKING_SET, disk.path);
	expect_range("memstall", since(before)->of[MEMSTALL].total, 50 * MS,
		     NO_LIMIT);
	expect_blamed(blame(), "cgroup", backup->path, "via=kswapd", 50, 97);
	expect_blamed(blame(), "limit", "node_memory", "", 1, 50);
}

static void test_backup(void)
{
	check_backup(false);
}

static void test_backup_in_memcg(void)
{
	check_backup(true);
}

/* Neither has a memory cgroup. The hog is so slow that kswapd does all the reclaim. */
static void test_slow_hog(void)
{
	struct disk disk = disk_new(MS), other = disk_new(MS);
	struct cgroup *hog = cg_new("hog"), *bystander = cg_new("bystander");
	struct worker *grower = worker_new(hog, cpu_at(0)),
		      *straw = worker_new(bystander, cpu_at(0));
	int i;

	need_v2();
	new_victim(&top_cgroup);
	set_vm("watermark_scale_factor", 100);
	run_job(straw, job_allocate, 2 * WORKING_SET, "");
	crowd_node(8 * WORKING_SET);
	run_job(waiter, job_read, 8 * WORKING_SET, disk.path);
	nap_for_shadows();
	arm();
	for (i = 0; i < 32; i++) {
		run_job(grower, job_allocate, WORKING_SET / 8, "");
		nap(20 * MS);
	}
	run_job(straw, job_read_last_straw, CHUNK, other.path);
	run_job(waiter, job_read, WORKING_SET, disk.path);
	provoked(since(before)->of[MEMSTALL].total > 100 * MS,
		 "its cache stayed");
	expect_blamed(blame(), "cgroup", hog->path, "via=kswapd", 50, 97);
	expect_blamed(blame(), "cgroup", bystander->path, "", 0, 1);
}

/* The cache fills the node, and kswapd gets a CPU only while a task waits for it. */
static struct cgroup *reclaim_after_hog(void)
{
	struct disk disk = disk_new(0);
	struct cgroup *hog = cg_new("hog");
	struct worker *grower = worker_new(hog, cpu_at(0));

	need_v2();
	if (cpu_count() > 1)
		skip("kswapd has another CPU");
	new_victim(&top_cgroup);
	crowd_node(16 * WORKING_SET);
	run_job(waiter, job_read, 16 * WORKING_SET, disk.path);
	set_fifo(waiter->pid, 10);
	set_fifo(grower->pid, 10);
	arm();
	run_job(grower, job_allocate, 10 * WORKING_SET, "");
	run_job(waiter, job_allocate, 2 * WORKING_SET, "");
	expect_pressure();
	return hog;
}

static void test_direct_reclaim(void)
{
	struct cgroup *hog = reclaim_after_hog();

	expect_blamed(blame(), "cgroup", hog->path, "", 50, 97);
	expect_blamed(blame(), "limit", "node_memory", "", 3, 50);
}

/* The hog's requests wake no kswapd, so only its own reclaim can show it. */
static void test_without_kswapd(void)
{
	struct disk disk = disk_new(MS);
	struct cgroup *hog = cg_new("hog");
	struct worker *grower = worker_new(hog, cpu_at(0));

	need_v2();
	need_module();
	new_victim(&top_cgroup);
	run_job(waiter, job_read, 4 * WORKING_SET, disk.path);
	arm();
	worker_inject(grower, "reclaim us=1");
	worker_wait(grower);
	run_job(waiter, job_read, 4 * WORKING_SET, disk.path);
	provoked(since(before)->of[MEMSTALL].total > 10 * MS,
		 "its cache stayed");
	expect_blamed(blame(), "cgroup", hog->path, "", 50, 97);
	expect_blamed(blame(), "cgroup", hog->path, "via=kswapd", 0, 0);
}

/* The allocator takes the cache itself, before it would wake kswapd. */
static void test_node_reclaim(void)
{
	struct cgroup *hog;

	if (access("/proc/sys/vm/zone_reclaim_mode", W_OK))
		skip("needs NUMA");
	set_vm("zone_reclaim_mode", 1);
	hog = reclaim_after_hog();
	/* These stalls are short, so the shares rest on about nine samples. */
	expect_blamed(blame(), "cgroup", hog->path, "", 20, 100);
}

/* Leaves every other page of self->ns bytes free. */
static void job_fragment(struct worker *self)
{
	s64 at;

	job_allocate(self);
	for (at = 0; at < self->ns; at += 8 * KB)
		require(!madvise(heap + at, 4 * KB, MADV_DONTNEED),
			"MADV_DONTNEED: %m");
}

static void test_compaction(void)
{
	need_v2();
	need_module();
	new_victim(&top_cgroup);
	/* Pages that a CPU keeps for itself do not count as free. */
	set_vm("percpu_pagelist_high_fraction", 1000);
	run_job(waiter, job_fragment, 8 * WORKING_SET, "");
	arm();
	worker_inject(waiter, "huge_pages");
	worker_wait(waiter);
	expect_pressure();
	expect_blamed(blame(), "limit", "fragmentation", "", 1, 100);
}

/* The stall keeps its CPU, so no switch pays for it. */
static void test_awake_in_progress(void)
{
	struct counters *got;
	s64 start;

	need_v2();
	need_module();
	need_cpus(2);
	pin(0, cpu_at(1));
	new_victim(&top_cgroup);
	arm();
	worker_inject(waiter, "reclaim us=%lld", 2 * SEC / US);
	nap(SEC);
	start = now();
	before = snapshot(victim);
	nap(SEC / 2);
	got = since(before);
	expect_near("memstall and interrupts meanwhile",
		    got->of[MEMSTALL].total + got->of[HARDIRQ].total +
			    got->of[SOFTIRQ].total,
		    now() - start, 5, 0);
	expect_blamed(blame(), "limit", "node_memory", "", 50, 100);
	worker_wait(waiter);
}

/* Beside the shrinker, the allocator's own work is short. */
static void test_slow_reclaim(void)
{
	need_module();
	new_victim(&top_cgroup);
	arm();
	worker_inject(waiter, "reclaim us=%lld", SEC / US);
	worker_wait(waiter);
	expect_memstall(SEC, 5);
}

static void job_everything(struct worker *self)
{
	int cached = disk_open(self->command, O_RDONLY),
	    direct = disk_open(self->command, O_RDONLY | O_DIRECT);
	s64 at;

	for (at = 0; at < 2 * WORKING_SET; at += 4 * CHUNK) {
		read_range(cached, at % WORKING_SET, 4 * CHUNK, CHUNK);
		read_range(direct, 2 * WORKING_SET, 8 * KB, 4 * KB);
		spin(4 * MS);
		nap(self->ns);
	}
}

static void test_conservation(void)
{
	static const int lost[] = { SPINLOCK, RUNDELAY, THROTTLE, SOFTIRQ,
				    HARDIRQ,  MEMSTALL, IOWAIT };
	struct disk disk = disk_new(MS);
	s64 sum, wall, naps = 2 * WORKING_SET / (4 * CHUNK) * 2 * MS;
	struct counters *got;
	int i;

	new_victim(&top_cgroup);
	limit_memory(victim, WORKING_SET / 2);
	cg_set_quota(victim, 4 * MS, 20 * MS);
	spinner(cg_new("hog"), cpu_at(0));
	arm();
	run_job(waiter, job_everything, 2 * MS, disk.path);
	got = since(before);
	wall = waiter->ended - waiter->began;
	for (sum = waiter->cpu_ns + naps, i = 0; i < ARRAY_SIZE(lost); i++)
		sum += got->of[lost[i]].total;
	expect_range("memstall", got->of[MEMSTALL].total, wall / 20, wall);
	expect_range("iowait", got->of[IOWAIT].total, wall / 20, wall);
	expect_near("run time, lost time and naps", sum, wall, 2, 0);
}

static const struct test tests[] = {
	{ "fits", test_fits },
	{ "refault", test_refault },
	{ "reclaim", test_reclaim },
	{ "reclaim_high", test_reclaim_high },
	{ "penalty", test_penalty },
	{ "swap_in", test_swap_in },
	{ "swap_in_awake", test_swap_in_awake },
	{ "leak", test_leak },
	{ "leak_high", test_leak_high },
	{ "churning_decoy", test_churning_decoy },
	{ "second_burst", test_second_burst },
	{ "last_straw", test_last_straw },
	{ "backup", test_backup },
	{ "backup_in_memcg", test_backup_in_memcg },
	{ "slow_hog", test_slow_hog },
	{ "direct_reclaim", test_direct_reclaim },
	{ "without_kswapd", test_without_kswapd },
	{ "node_reclaim", test_node_reclaim },
	{ "compaction", test_compaction },
	{ "awake_in_progress", test_awake_in_progress },
	{ "slow_reclaim", test_slow_reclaim },
	{ "conservation", test_conservation },
};

int main(int argc, char **argv)
{
	/* Counted time flies while every task waits for a disk. */
	set_timeout(600 * SEC);
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
