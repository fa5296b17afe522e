// SPDX-License-Identifier: GPL-2.0-only
/*
 * cpu, blk, netp and the estimate of nets, against counters moved by known
 * amounts.
 */
#include "tests/unit/intp/backend.h"

static void ticks(const char *fields)
{
	tree_write("/proc/stat",
		   "cpu  %s\ncpu0 0\ncpu1 0\ncpu4 0\ncpu5 0\nintr 1\n", fields);
}

TEST(cpu_leaves_out_idle_iowait_steal_and_guest)
{
	begin();
	ticks("0 0 0 0 0 0 0 0 0 0");
	start(&cpu_procfs_system);
	ticks("50 10 20 200 60 5 15 40 30 5");
	window();
	assert_near(v.percent, 25);
	assert_near(v.value, 1);
	window();
	assert_unknown("no clock tick");
	end();
}

TEST(proc_stat_has_no_limit_on_a_line)
{
	begin();
	ticks("0 0 0 0");
	start(&cpu_procfs_system);
	tree_write("/proc/stat", "cpu  30 0 0 70\ncpu0 0\nintr 1 %*d\n",
		   1 << 20, 0);
	window();
	assert_near(v.percent, 30);
	end();
}

TEST(a_falling_field_does_not_void_the_window)
{
	begin();
	ticks("100 0 100 100 0 0 0 9000");
	start(&cpu_procfs_system);
	ticks("140 0 110 150 0 0 0 7");
	window();
	assert_near(v.percent, 50);
	end();
}

TEST(a_dip_in_iowait_keeps_its_baseline)
{
	struct cpu_ticks base = { { 0, 0, 0, 0, 500000 } }, delta;

	ck_assert_uint_eq(cpu_ticks_advance(&base,
					    &(struct cpu_ticks){
						    { 10, 0, 0, 90, 499998 } },
					    &delta),
			  100);
	ck_assert_uint_eq(delta.field[CPU_IOWAIT], 0);
	cpu_ticks_advance(&base,
			  &(struct cpu_ticks){ { 20, 0, 0, 180, 500003 } },
			  &delta);
	ck_assert_uint_eq(delta.field[CPU_IOWAIT], 3);
}

TEST(a_cgroups_cpu_is_a_share_of_all_cpus)
{
	begin();
	use_cgroup("");
	tree_write(CG "/a/cpu.stat", "usage_usec 7000000\n");
	start(&cpu_cgroup);
	tree_write(CG "/a/cpu.stat", "usage_usec 8500000\n");
	window();
	assert_near(v.percent, 37.5);
	ck_assert(v.of_target);
	tree_write(CG "/a/cpu.stat", "usage_usec 5\n");
	window();
	ck_assert(isnan(v.percent));
	ck_assert_int_ne(cpu_procfs_system.open(state, &ctx, NULL), 0);
	end();
}

static void process(int pid, int cpu_ticks, int start_ticks)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	tree_write(path,
		   "%d (a) b) S 1 1 1 0 -1 0 0 0 0 0 %d 0 9 9 20 0 1 0 %d 0\n",
		   pid, cpu_ticks, start_ticks);
}

TEST(processes_count_once_and_a_reused_id_is_dropped)
{
	static const pid_t pids[] = { 10, 11, 12, 10, 99 };

	begin();
	process(10, 1000, 5);
	process(11, 2000, 5);
	process(12, 1000, 5);
	tree_write("/proc/12/status", "Name:\tx\nTgid:\t10\n");
	ck_assert_int_eq(
		subject_open(&ctx.subject, NULL, pids, ARRAY_SIZE(pids)), 0);
	start(&cpu_procfs_pid);
	process(10, 1060, 5);
	process(11, 2040, 5);
	window();
	assert_near(v.value, 1);
	process(10, 1080, 5);
	process(11, 9000, 777);
	window();
	assert_near(v.value, 0.2);
	ck_assert(v.degraded);
	end();
}

static void disks(uint32_t sda_ms, uint32_t others_ms)
{
	tree_write("/sys/block/sda/size", "1");
	tree_write("/sys/block/loop0/size", "1");
	tree_write("/sys/block/dm-0/slaves/sda1", "%s", "");
	tree_write("/proc/diskstats",
		   "7 0 loop0 1 0 0 0 0 0 0 0 0 %u 0\n"
		   "8 0 sda 104019 1 2 3 4 5 6 7 0 %u 12302 0 0 0 0 2303 1625\n"
		   "8 1 sda1 1 0 0 0 0 0 0 0 0 %u 0\n"
		   "253 0 dm-0 1 0 0 0 0 0 0 0 0 %u 0 0 0 0 0\n",
		   others_ms, sda_ms, others_ms, others_ms);
}

TEST(diskstats_may_have_twenty_fields)
{
	const char *text =
		"8 0 sda 104019 1 2 3 4 5 6 7 0 35594 12302 0 0 0 0 2303 1625\n";
	struct disk_line disk;

	ck_assert(proc_parse_disk(&text, &disk));
	ck_assert_uint_eq(disk.busy_ms, 35594);
}

TEST(blk_is_the_busiest_real_disk)
{
	begin();
	disks(35594, 0);
	start(&blk_diskstats);
	disks(35594 + 250, 900);
	window();
	assert_near(v.percent, 25);
	ck_assert_str_eq(v.device, "sda");
	end();
}

static void nvme_paths(uint32_t first_ms, uint32_t second_ms)
{
	tree_write("/sys/block/nvme0c0n1/hidden", "1");
	tree_write("/sys/block/nvme0n1/hidden", "0");
	tree_write("/sys/block/nvme1c2n1/hidden", "1");
	tree_write("/sys/block/nvme1n1/hidden", "0");
	tree_write("/proc/diskstats",
		   "0 0 nvme0c0n1 1 0 0 0 0 0 0 0 0 %u 0\n"
		   "259 0 nvme0n1 1 0 0 0 0 0 0 0 0 0 0\n"
		   "0 0 nvme1c2n1 1 0 0 0 0 0 0 0 0 %u 0\n"
		   "259 1 nvme1n1 1 0 0 0 0 0 0 0 0 0 0\n",
		   first_ms, second_ms);
}

TEST(hidden_nvme_paths_share_a_number)
{
	begin();
	nvme_paths(70, 9000);
	use_cgroup("");
	tree_write(CG "/a/io.stat", "%s", "");
	start(&blk_diskstats);
	nvme_paths(70 + 450, 9000 + 200);
	tree_write(CG "/a/io.stat", "259:0 rbytes=100\n259:1 wbytes=50\n");
	window();
	assert_near(v.percent, 45);
	ck_assert_str_eq(v.device, "nvme0c0n1");
	assert_near(v.own_bytes_per_s, 150);
	end();
}

TEST(a_named_nvme_drive_includes_its_paths)
{
	begin();
	opt_strings("nvme1n1", &config.disks);
	nvme_paths(70, 9000);
	start(&blk_diskstats);
	nvme_paths(70 + 450, 9000 + 200);
	window();
	assert_near(v.percent, 20);
	end();
}

static void stack(uint32_t disk_ms, uint32_t above_ms)
{
	tree_write("/proc/diskstats",
		   "8 240 sdp 1 0 0 0 0 0 0 0 0 0 0\n"
		   "8 241 sdp1 1 0 0 0 0 0 0 0 0 %2$u 0\n"
		   "259 0 nvme0n1 1 0 0 0 0 0 0 0 0 0 0\n"
		   "259 1 nvme0n1p1 1 0 0 0 0 0 0 0 0 %2$u 0\n"
		   "259 2 nvme0n10 1 0 0 0 0 0 0 0 0 %1$u 0\n"
		   "9 0 md0 1 0 0 0 0 0 0 0 0 %2$u 0\n"
		   "253 0 dm-0 1 0 0 0 0 0 0 0 0 %2$u 0\n"
		   "252 0 bcache0 1 0 0 0 0 0 0 0 0 %2$u 0\n",
		   disk_ms, above_ms);
}

TEST(without_sysfs_names_tell_disks_from_what_is_on_them)
{
	begin();
	stack(0, 0);
	use_cgroup("");
	tree_write(CG "/a/io.stat", "%s", "");
	start(&blk_diskstats);
	stack(300, 800);
	tree_write(CG "/a/io.stat",
		   "253:0 rbytes=70\n9:0 rbytes=70\n8:240 rbytes=70\n");
	window();
	assert_near(v.percent, 30);
	ck_assert_str_eq(v.device, "nvme0n10");
	assert_near(v.own_bytes_per_s, 70);
	end();
}

TEST(a_mapped_device_is_stacked_before_it_has_slaves)
{
	begin();
	disks(0, 0);
	tree_delete("/sys/block/dm-0/slaves/sda1");
	start(&blk_diskstats);
	disks(250, 900);
	window();
	assert_near(v.percent, 25);
	end();
}

TEST(busy_time_wraps_at_32_bits_but_a_restart_is_unknown)
{
	begin();
	disks(4294967000, 0);
	start(&blk_diskstats);
	disks(704, 0);
	window();
	assert_near(v.value, 1000);
	disks(3, 0);
	window();
	assert_unknown("restarted");
	end();
}

TEST(keys_in_io_stat_belong_to_the_last_device_of_a_line)
{
	const char *text =
		"7:7 7:6 7:5 7:4 rbytes=28672 wbytes=0 rios=7 cost.vrate=1.5\n7:3 7:2";
	struct io_line io;

	ck_assert(proc_parse_io(&text, &io));
	ck_assert_uint_eq(io.dev, 7ULL << 32 | 4);
	ck_assert_uint_eq(io.bytes, 28672);
	ck_assert(proc_parse_io(&text, &io));
	ck_assert_uint_eq(io.bytes, 0);
	ck_assert(!proc_parse_io(&text, &io));
}

TEST(v1_repeats_bytes_as_sync_and_total)
{
	const char *text =
		"8:0 Read 5\n8:0 Write 7\n8:0 Sync 12\n8:0 Total 12\nTotal 12\n";
	struct io_line io;
	uint64_t bytes = 0;

	while (proc_parse_io(&text, &io))
		bytes += io.bytes;
	ck_assert_uint_eq(bytes, 12);
}

TEST(own_bytes_count_once_below_device_mapper)
{
	begin();
	disks(0, 0);
	use_cgroup("");
	tree_write(CG "/a/io.stat", "%s", "");
	start(&blk_diskstats);
	tree_write(CG "/a/io.stat",
		   "253:0 rbytes=100 wbytes=50\n8:0 rbytes=100 wbytes=50\n");
	window();
	assert_near(v.own_bytes_per_s, 150);
	ck_assert(!v.of_target);
	tree_delete(CG "/a/io.stat");
	window();
	ck_assert(isnan(v.own_bytes_per_s));
	assert_note("I/O controller");
	end();
}

static void nics(const char *path, int eth0, int others)
{
	tree_write(path,
		   "Inter-| Receive | Transmit\n face |bytes packets|bytes\n"
		   "    lo: %d 0 0 0 0 0 0 0 %d 0 0 0 0 0 0 0\n"
		   "  eth0:%d 0 0 0 0 0 0 0 %d 0 0 0 0 0 0 0\n"
		   "   br0: %d 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n",
		   others, others, eth0, eth0 / 4, others);
}

static void start_netp(const char *speed)
{
	tree_write("/sys/class/net/eth0/device", "%s", "");
	tree_write("/sys/class/net/eth0/speed", "%s\n", speed);
	nics("/proc/net/dev", 0, 0);
	start(&netp_procfs);
	nics("/proc/net/dev", 10000000, 900000000);
	window();
}

TEST(netp_is_both_directions_of_the_physical_link)
{
	begin();
	start_netp("1000");
	assert_near(v.percent, 10);
	assert_near(v.value, 12500000);
	ck_assert(!v.degraded && !v.of_target);
	nics("/proc/net/dev", 8, 900000000);
	window();
	assert_unknown("eth0 is new or its counters restarted");
	end();
}

TEST(an_unknown_link_speed_gives_bytes_and_no_percentage)
{
	static const char *const speeds[] = { "-1", "0", "65535", "4294967295",
					      "" };

	begin();
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
		start_netp(speeds[i]);
		assert_unknown("--nic-speed-bps");
		assert_near(v.value, 12500000);
	}
	config.nic_bytes_per_s = 25000000;
	start_netp("-1");
	assert_near(v.percent, 50);
	end();
}

TEST(the_namespaces_of_a_cgroup_add_up)
{
	begin();
	config.nic_bytes_per_s = 1000;
	use_cgroup("10\n11\n");
	nics("/proc/1/net/dev", 0, 0);
	nics("/proc/10/net/dev", 0, 0);
	nics("/proc/11/net/dev", 0, 0);
	start(&netp_procfs);
	nics("/proc/1/net/dev", 700, 0);
	nics("/proc/10/net/dev", 80, 0);
	nics("/proc/11/net/dev", 160, 0);
	window();
	assert_near(v.percent, 30);
	ck_assert(v.of_target);

	use_cgroup("1\n10\n");
	start(&netp_procfs);
	nics("/proc/1/net/dev", 1100, 0);
	window();
	assert_near(v.percent, 50);
	ck_assert(!v.of_target);
	end();
}

TEST(a_new_namespace_counts_from_its_first_whole_window)
{
	begin();
	config.nic_bytes_per_s = 1000;
	use_cgroup("10\n");
	nics("/proc/1/net/dev", 0, 0);
	nics("/proc/10/net/dev", 0, 0);
	start(&netp_procfs);
	tree_write(CG "/a/cgroup.threads", "10\n11\n");
	nics("/proc/10/net/dev", 80, 0);
	nics("/proc/11/net/dev", 40, 0);
	window();
	assert_near(v.percent, 10);
	ck_assert(v.degraded);
	nics("/proc/10/net/dev", 160, 0);
	nics("/proc/11/net/dev", 440, 0);
	window();
	assert_near(v.percent, 60);
	ck_assert(!v.degraded);
	end();
}

TEST(the_estimate_of_nets_says_that_it_is_one)
{
	begin();
	ticks("0 0 0 0 0 0 0 0");
	tree_write("/proc/softirqs",
		   "CPU0\nTIMER: 0\nNET_TX: 0\nNET_RX: 4294967286\n");
	start(&nets_procfs);
	ticks("0 0 0 320 0 0 80 0");
	tree_write("/proc/softirqs",
		   "CPU0\nTIMER: 25\nNET_TX: 5\nNET_RX: 60\n");
	window();
	assert_near(v.percent, 15);
	ck_assert(v.degraded);
	assert_note("estimate");
	end();
}

TEST(measured_nets_is_the_two_network_vectors)
{
	struct culprit culprits[] = {
		{ CAT_SOFTIRQ, CULPRIT_SOFTIRQ, .id = 1 },
		{ CAT_SOFTIRQ, CULPRIT_SOFTIRQ, .id = 2 },
		{ CAT_SOFTIRQ, CULPRIT_SOFTIRQ, .id = 3 },
		{ CAT_HARDIRQ, CULPRIT_IRQ, .id = 3 },
	};
	struct snapshot reading = { .culprits = { culprits,
						  ARRAY_SIZE(culprits) } };

	begin();
	use_cgroup("");
	tree_write(CG "/a/interference.raw", "%s", "");
	blame_make(&reading.cat[CAT_SOFTIRQ]);
	ctx.reading = &reading;
	start(&nets_kernel);
	for (size_t i = 0; i < ARRAY_SIZE(culprits); i++)
		culprits[i].ns = 100 * NSEC_PER_MSEC;
	window();
	assert_near(v.percent, 5);
	ck_assert(v.of_target && !v.degraded);
	end();
}
