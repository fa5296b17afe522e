// SPDX-License-Identifier: GPL-2.0-only
#include "explain/explain.h"
#include "tests/unit/unit.h"

#define MS NSEC_PER_MSEC

static const struct verdict_limits limits = VERDICT_DEFAULTS;
static struct snapshot delta;
static struct evidence ev = { "shop" };
static struct verdict verdict;
static struct meta meta;

static void lose(int cat, uint64_t events, uint64_t each_ns)
{
	delta.cat[cat].present = true;
	delta.cat[cat].total_ns += events * each_ns;
	hist_add_index(&delta.cat[cat].hist, hist_index(each_ns), events);
	blame_make(&delta.cat[cat]);
	delta.cat[cat].blame->total_ns += events * each_ns;
	delta.cat[cat].blame->unknown_ns += (int64_t)(events * each_ns);
}

static void blame_as(struct culprit c)
{
	culprits_append(&delta.culprits, &c);
	blame_make(&delta.cat[c.cat]);
	delta.cat[c.cat].blame->unknown_ns -= (int64_t)c.ns;
}

#define take(cat, kind, path, ms, ...)                                 \
	(lose(cat, ms, MS),                                            \
	 blame_as((struct culprit){ cat, kind, .name = (char *)(path), \
				    .ns = (ms)*MS, __VA_ARGS__ }))

static void blame(enum culprit_kind kind, const char *name, uint64_t ns)
{
	blame_as((struct culprit){ CAT_RUNDELAY, kind, .ns = ns,
				   .name = (char *)name });
}

static void end_second(void)
{
	delta.span_ns = NSEC_PER_SEC;
	ck_assert_int_eq(
		evidence_add(&ev, &delta, ev.sum.span_ns + delta.span_ns), 0);
	snapshot_clear(&delta);
}

static void expect(const char *cause, const char *headline)
{
	struct phrase line;

	end_second();
	verdict_reach(&verdict, &ev, &limits);
	line = verdict_headline(&verdict, ev.victim, &meta);
	ck_assert_str_eq(line.s, headline);
	ck_assert_str_eq(verdict.cause->name, cause);
}

TEST(neighbours_count_together_against_its_own_threads)
{
	lose(CAT_RUNDELAY, 100, 10 * MS);
	blame(CULPRIT_SELF, "self", 400 * MS);
	blame(CULPRIT_CGROUP, "/a", 350 * MS);
	blame(CULPRIT_CGROUP, "/b", 250 * MS);
	expect("neighbour", "a took 35% of the 1.00 s that shop lost");
}

TEST(waking_from_idle_is_nobodys_fault)
{
	lose(CAT_RUNDELAY, 2000, MS / 10);
	blame(CULPRIT_IDLE, "idle", 190 * MS);
	expect("quiet", "quiet: shop lost 200 ms in 1.00 s");
}

TEST(steal_is_the_hypervisors)
{
	lose(CAT_RUNDELAY, 1, MS);
	delta.cat[CAT_STEAL] = (struct cat_stat){ true, .total_ns = 300 * MS };
	expect("hypervisor", "the hypervisor took 300 ms from shop");
}

static void spin(uint64_t events, uint64_t each_ns, uint64_t node_steal_ns)
{
	lose(CAT_SPINLOCK, events, each_ns);
	delta.cat[CAT_SPINLOCK].has_events = true;
	snapshot_add_counter(&delta, EXTRA_NODE, NODE_STEAL, node_steal_ns);
}

TEST(long_spins_on_a_robbed_node_are_the_hypervisors)
{
	spin(100, 2 * MS, 500 * MS);
	expect("hypervisor",
	       "shop spun 200 ms for locks while the hypervisor held CPUs back");
}

TEST(short_spins_are_contention_whatever_the_steal)
{
	spin(20000, MS / 100, 500 * MS);
	expect("locks", "shop waited 200 ms for kernel locks");
}

TEST(a_little_steal_excuses_no_more_than_itself)
{
	spin(100, 2 * MS, 10 * MS);
	expect("locks", "shop waited 190 ms for kernel locks");
}

static void press(const char *counter, uint64_t ms)
{
	lose(CAT_RUNDELAY, 1, MS);
	snapshot_add_counter(&delta, EXTRA_PSI, counter, ms * MS);
}

TEST(pressure_that_nothing_explains_is_not_quiet)
{
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/minor", 60);
	press(PSI_IO, 960);
	expect("unexplained",
	       "shop was stalled on I/O for 96% of the time and on memory for 0%, by its pressure files, and the cause is unknown");
	ck_assert(!verdict.certain);
}

TEST(idling_in_io_uring_is_no_pressure)
{
	press(PSI_IO, 960);
	press(PSI_IDLE_RING, 950);
	expect("quiet", "quiet: shop lost 2.00 ms in 1.00 s");
}

TEST(a_little_of_its_own_io_is_healthy)
{
	lose(CAT_RUNDELAY, 1, MS);
	take(CAT_IOWAIT, CULPRIT_SELF, "self", 80);
	expect("quiet",
	       "quiet: shop lost 81.0 ms in 1.00 s, mostly to its own I/O");
}

TEST(a_light_user_of_its_disk_is_not_named)
{
	take(CAT_IOWAIT, CULPRIT_SELF, "self", 700);
	take(CAT_IOWAIT, CULPRIT_CGROUP, "/logs", 80);
	take(CAT_IOWAIT, CULPRIT_DEVICE, "8:0", 20);
	expect("own-io",
	       "shop waited 800 ms for its own I/O on the disk 8:0, which nobody else loads much");
}

TEST(a_disk_neighbour_comes_before_its_own_io)
{
	take(CAT_IOWAIT, CULPRIT_SELF, "self", 480);
	take(CAT_IOWAIT, CULPRIT_CGROUP, "/backup", 200, .via = VIA_WRITEBACK);
	take(CAT_IOWAIT, CULPRIT_CGROUP, "/backup", 100);
	take(CAT_IOWAIT, CULPRIT_DEVICE, "8:0", 20);
	expect("disk-neighbour",
	       "backup took 38% of the 800 ms that shop lost, by keeping the disk 8:0 busy");
}

TEST(an_io_limit_is_named_with_its_value)
{
	meta_text(&meta, META_SETTING "io_v2", "/cg");
	meta_text(&meta, META_SETTING "/shop/io.max",
		  "8:0 rbps=max wbps=max riops=50 wiops=max");
	take(CAT_IOWAIT, CULPRIT_LIMIT, "/shop/io.max", 900);
	expect("own-io-limit",
	       "its I/O limit took 100% of the 900 ms that shop lost (riops=50 on 8:0)");
}

TEST(thrashing_under_its_own_limit_is_about_memory)
{
	take(CAT_MEMSTALL, CULPRIT_LIMIT, "/shop/memory.max", 450);
	take(CAT_IOWAIT, CULPRIT_SELF, "self", 450);
	expect("own-memory-limit",
	       "its memory limit took 50% of the 900 ms that shop lost");
}

TEST(who_grew_under_a_shared_limit_is_named)
{
	take(CAT_MEMSTALL, CULPRIT_LIMIT, LIMIT_NODE, 500, .via = VIA_SHARED);
	take(CAT_MEMSTALL, CULPRIT_CGROUP, "/leak", 300,
	     .marks = CULPRIT_INFERRED);
	expect("memory-neighbour",
	       "leak took 38% of the 800 ms that shop lost, by filling the node's memory");
}

TEST(waiting_behind_kswapd_is_about_memory)
{
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/leak", 400, .via = VIA_KSWAPD,
	     .marks = CULPRIT_INFERRED);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/batch", 100);
	expect("memory-neighbour",
	       "leak took 80% of the 500 ms that shop lost, by filling the node's memory");
}

TEST(sleep_is_no_loss)
{
	lose(CAT_RUNDELAY, 1, MS);
	lose(CAT_SLEEP, 1, 900 * MS);
	expect("quiet", "quiet: shop lost 1.00 ms in 1.00 s");
}

TEST(no_data_is_not_quiet)
{
	expect("quiet", "no verdict: nothing that shop can lose was measured");
	ck_assert(!verdict.certain);
}

TEST(one_long_stall_counts_in_a_long_quiet_span)
{
	for (int i = 0; i < 100; i++)
		end_second();
	lose(CAT_RUNDELAY, 1, 200 * MS);
	blame(CULPRIT_CGROUP, "/cron", 200 * MS);
	expect("neighbour",
	       "cron took 100% of the 200 ms that shop lost in a spike of rundelay");
}

TEST(a_marked_spike_beats_the_background_and_waits_for_late_blame)
{
	evidence_mark(&ev, CAT_WAKELAT, NSEC_PER_SEC, 2 * NSEC_PER_SEC);
	lose(CAT_RUNDELAY, 500, MS);
	blame(CULPRIT_CGROUP, "/steady", 500 * MS);
	end_second();
	lose(CAT_RUNDELAY, 1, 20 * MS);
	end_second();
	blame(CULPRIT_CGROUP, "/cron", 20 * MS);
	expect("neighbour",
	       "cron took 100% of the 20.0 ms that shop lost in a spike of rundelay");
}

TEST(a_stall_that_spans_intervals_is_one_spike)
{
	for (int i = 0; i < 2000; i++)
		end_second();
	for (int i = 0; i < 3; i++) {
		lose(CAT_RUNDELAY, 0, MS);
		delta.cat[CAT_RUNDELAY].has_events = true;
		delta.cat[CAT_RUNDELAY].total_ns = NSEC_PER_SEC;
		blame(CULPRIT_CGROUP, "/cron", NSEC_PER_SEC);
		if (i < 2)
			end_second();
	}
	hist_add_index(&delta.cat[CAT_RUNDELAY].hist,
		       hist_index(3 * NSEC_PER_SEC), 1);
	expect("neighbour",
	       "cron took 100% of the 3.00 s that shop lost in a spike of rundelay");
}

TEST(thousands_of_jobs_are_one_tenant)
{
	for (int job = 0; job < 3000; job++) {
		take(CAT_RUNDELAY, CULPRIT_CGROUP, phrase("/ci/%d", job).s, 19);
		take(CAT_RUNDELAY, CULPRIT_CGROUP, "/bystander", 1);
		if (job % 30 == 0)
			end_second();
	}
	expect("neighbour", "ci took 95% of the 60.0 s that shop lost");
}

TEST(work_done_for_it_is_no_loss)
{
	take(CAT_SOFTIRQ, CULPRIT_SELF, "self", 400, .via = VIA_NET_RX);
	take(CAT_RUNDELAY, CULPRIT_SELF, "self", 100, .via = VIA_KWORKER);
	expect("quiet",
	       "quiet: shop lost 500 ms in 1.00 s, mostly to the kernel's work for it");
}

TEST(a_flood_counts_in_all_of_its_ways)
{
	take(CAT_SOFTIRQ, CULPRIT_CGROUP, "/scan", 300, .via = VIA_NET_RX);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/scan", 200, .via = VIA_KSOFTIRQD);
	expect("interrupts",
	       "the network traffic of scan took 100% of the 500 ms that shop lost");
}

TEST(its_client_is_no_neighbour)
{
	take(CAT_RUNDELAY, CULPRIT_SELF, "self", 550);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/app", 420,
	     .marks = CULPRIT_CALLER);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/cron", 30);
	expect("own-callers",
	       "app, which it serves or calls, took 42% of the 1.00 s that shop lost");
}

TEST(a_lesser_hog_beside_its_client_leads)
{
	take(CAT_RUNDELAY, CULPRIT_SELF, "self", 400);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/app", 450,
	     .marks = CULPRIT_CALLER);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/hog", 150);
	expect("neighbour", "hog took 15% of the 1.00 s that shop lost");
}

TEST(niced_threads_do_not_decide)
{
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/backup", 900,
	     .marks = CULPRIT_BACKGROUND);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/hog", 100);
	expect("neighbour", "hog took 10% of the 1.00 s that shop lost");
}

TEST(unless_it_has_no_others)
{
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/hog", 900,
	     .marks = CULPRIT_BACKGROUND);
	expect("neighbour", "hog took 100% of the 900 ms that shop lost");
}

static void set(const char *file, const char *value)
{
	meta_text(&meta, phrase(META_SETTING "%s", file).s, value);
}

/* Each as "FILE FROM>TO". */
static void expect_advice(const char *actions, const char *words)
{
	static struct advice advice;
	struct phrase all = {}, steps = {};

	advice = (struct advice){ ev.victim, &meta };
	verdict_advice(&verdict, &advice);
	array_for_each(a, advice.action, advice.nr_actions)
		phrase_join(
			&all, ", ",
			phrase("%s %s>%s", a->file.s, a->from.s, a->to.s).s);
	array_for_each(step, advice.step, advice.nr_steps)
		phrase_join(&steps, " ", step->s);
	ck_assert_str_eq(all.s, actions);
	ck_assert_msg(strstr(steps.s, words), "'%s' is not in '%s'", words,
		      steps.s);
}

TEST(a_limit_is_raised_by_all_that_it_stalls)
{
	meta_text(&meta, META_SETTING "memory_v2", "/cg");
	meta_text(&meta, META_SETTING "/shop/memory.max", "104857600");
	take(CAT_MEMSTALL, CULPRIT_LIMIT, "/shop/memory.max", 200);
	take(CAT_IOWAIT, CULPRIT_SELF, "self", 100);
	end_second();
	verdict_reach(&verdict, &ev, &limits);
	expect_advice("/cg/shop/memory.max 104857600>419430400", "to 400 MiB");
}

TEST(a_sidecar_spends_the_pods_quota)
{
	ev.victim = "pod/app";
	set("cpu_v2", "/cg");
	set("/pod/cpu.weight", "100");
	set("/pod/cpu.max", "25000 50000");
	set("/pod/log/cpu.weight", "100");
	take(CAT_THROTTLE, CULPRIT_CGROUP, "/pod/log", 900, .via = VIA_QUOTA);
	take(CAT_THROTTLE, CULPRIT_LIMIT, "/pod/cpu.max", 100);
	expect("shared-quota",
	       "pod/log took 90% of the 1.00 s that pod/app lost, by spending the CPU quota of pod (a limit of 0.5 CPUs)");
	expect_advice("/cg/pod/log/cpu.max max 100000>10000 100000",
		      "(now 25000 50000)");
}

TEST(two_causes_are_both_given)
{
	set("cpu_v1", "/cg/cpu");
	set("/shop/cpu.shares", "1024");
	set("/shop/cpu.cfs_quota_us", "20000");
	set("/etl.service/cpu.shares", "2048");
	take(CAT_THROTTLE, CULPRIT_LIMIT, "/shop/cpu.cfs_quota_us", 600);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/etl.service", 400);
	expect("own-quota",
	       "its CPU quota took 60% of the 1.00 s that shop lost (a limit of 0.2 CPUs); and etl.service took 40%");
	expect_advice(
		"/cg/cpu/shop/cpu.cfs_quota_us 20000>100000, /cg/cpu/etl.service/cpu.shares 2048>51",
		"systemctl set-property etl.service CPUShares=51");
}

#define WEB_POD "kubepods/pod11111111-2222-3333-4444-555555555555"
#define ETL_POD "kubepods/burstable/pod99999999-2222-3333-4444-555555555555"

static void be_a_pod(void)
{
	ev.victim = WEB_POD;
	set("cpu_v2", "/cg");
	set("/" WEB_POD "/cpu.weight", "10");
	set("/" ETL_POD "/cpu.weight", "79");
	meta_text(&meta, META_CONTAINER WEB_POD, "shop/web");
	meta_text(&meta, META_CONTAINER ETL_POD, "batch/etl");
}

TEST(a_pod_is_told_of_its_requests)
{
	be_a_pod();
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/" ETL_POD, 400);
	expect("neighbour",
	       "batch/etl took 100% of the 400 ms that shop/web lost");
	expect_advice(
		"",
		"Raise requests.cpu and limits.cpu of shop/web to 800m, as CPU time is shared out by requests. Its pod is Guaranteed and requests about 250m; the culprit's is Burstable and requests about 2.");
}

TEST(but_not_to_request_more_than_the_node_has)
{
	be_a_pod();
	meta_text(&meta, "cpus", "3");
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/" ETL_POD, 400);
	expect("neighbour",
	       "batch/etl took 100% of the 400 ms that shop/web lost");
	expect_advice("", "of shop/web to 500m, as");
}

TEST(nor_more_than_its_limit_alone)
{
	be_a_pod();
	ev.victim = ETL_POD;
	set("/" ETL_POD "/cpu.weight", "4");
	set("/" ETL_POD "/cpu.max", "30000 100000");
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/" WEB_POD, 400);
	expect("neighbour",
	       "shop/web took 100% of the 400 ms that batch/etl lost");
	expect_advice("",
		      "Raise requests.cpu and limits.cpu of batch/etl to 400m");
}

TEST(replicas_are_told_to_spread)
{
	be_a_pod();
	meta_text(&meta, META_CONTAINER WEB_POD, "shop/web-7d9f8c6b5-bbbbb");
	meta_text(&meta, META_CONTAINER ETL_POD, "shop/web-7d9f8c6b5-ccccc");
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/" ETL_POD, 400);
	expect("neighbour",
	       "shop/web-7d9f8c6b5-ccccc took 100% of the 400 ms that shop/web-7d9f8c6b5-bbbbb lost");
	expect_advice("", "The pods of shop/web-* compete with each other");
}

TEST(a_qos_class_weighs_as_one_branch_though_a_pod_is_named)
{
	be_a_pod();
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/" ETL_POD, 260);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/kubepods/burstable/a", 240);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/kubepods/burstable/b", 200);
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/system.slice", 300);
	expect("neighbour",
	       "batch/etl took 26% of the 1.00 s that shop/web lost");
}

TEST(a_pod_is_not_told_to_starve_the_kubelet)
{
	be_a_pod();
	set("/kubepods/cpu.weight", "79");
	set("/system.slice/cpu.weight", "100");
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/system.slice/backup.service", 400);
	expect("neighbour",
	       "system.slice/backup.service took 100% of the 400 ms that shop/web lost");
	expect_advice("", "backup.service are outside Kubernetes");
}

TEST(a_service_is_told_to_limit_the_pod)
{
	be_a_pod();
	ev.victim = "db.service";
	take(CAT_RUNDELAY, CULPRIT_CGROUP, "/" ETL_POD, 400);
	expect("neighbour",
	       "batch/etl took 100% of the 400 ms that db.service lost");
	expect_advice(
		"",
		"Hold back batch/etl: set its limits.cpu to the 2 that its pod requests.");
}

TEST(a_pods_quota_is_its_limit)
{
	be_a_pod();
	set("/" WEB_POD "/cpu.max", "25000 100000");
	take(CAT_THROTTLE, CULPRIT_LIMIT, "/" WEB_POD "/cpu.max", 150);
	expect("own-quota",
	       "its CPU limit took 100% of the 150 ms that shop/web lost (limits.cpu 250m)");
	expect_advice(
		"",
		"set limits.cpu to 500m (now 250m), in the pod's spec.resources or as the sum of its containers', with a request to match");
}

TEST(a_limit_that_a_pod_has_from_its_container_is_raised_there)
{
	be_a_pod();
	ev.victim = ETL_POD "/c";
	meta_text(&meta, META_CONTAINER ETL_POD "/c", "batch/etl/worker");
	set("/" ETL_POD "/cpu.max", "25000 100000");
	set("/" ETL_POD "/c/cpu.max", "25000 100000");
	take(CAT_THROTTLE, CULPRIT_LIMIT, "/" ETL_POD "/cpu.max", 150);
	expect("own-quota",
	       "its pod's CPU limit took 100% of the 150 ms that batch/etl/worker (c) lost (limits.cpu 250m)");
	expect_advice(
		"",
		"of batch/etl/worker (c) to 0.5 CPUs: set limits.cpu to 500m (now 250m). If its pod has");
}

TEST(a_managed_irq_is_not_to_be_moved)
{
	set("/proc/irq/40/smp_affinity_list", "managed");
	take(CAT_HARDIRQ, CULPRIT_IRQ, "hba", 400, .id = 40);
	expect("interrupts",
	       "IRQ 40 (hba) took 100% of the 400 ms that shop lost");
	expect_advice("", "The kernel ties IRQ 40");
}

TEST(nor_a_disks_queue_on_a_kernel_that_does_not_tell)
{
	set("/proc/irq/41/smp_affinity_list", "3");
	take(CAT_HARDIRQ, CULPRIT_IRQ, "nvme0q4", 400, .id = 41);
	expect("interrupts",
	       "IRQ 41 (nvme0q4) took 100% of the 400 ms that shop lost");
	expect_advice("", "The kernel ties IRQ 41");
}
