// SPDX-License-Identifier: GPL-2.0-only
/* perf arithmetic, the choice of events, and resctrl's counter files. */
#include <linux/perf_event.h>

#include "intp/backend.h"
#include "intp/perf.h"
#include "tests/unit/intp/backend.h"

static const struct perf_reading zero;

TEST(a_group_that_never_ran_is_not_counted)
{
	struct perf_window w = {};

	metric_clear(&v);
	perf_window_add(&w, &zero, &(struct perf_reading){ 2, 1000000, 0 }, 1);
	ck_assert_double_eq(w.counts[0], 0);
	ck_assert(!perf_window_check(&w, &v));
	assert_unknown("not counted");
}

TEST(a_cpu_that_the_cgroup_never_used_is_idle)
{
	struct perf_window w = {};

	perf_window_add(&w, &zero, &zero, 1);
	ck_assert(perf_window_check(&w, &v));
	ck_assert(!v.degraded);
}

TEST(counts_are_kept_while_a_cgroups_times_stand_still)
{
	struct perf_window w = {};

	perf_window_add(&w, &zero,
			&(struct perf_reading){ 2, 0, 0, { 50, 20 } }, 1);
	assert_near(w.counts[0], 50);
	assert_near(w.counts[1], 20);
}

TEST(each_group_is_scaled_by_its_own_times)
{
	struct perf_window w = {};

	perf_window_add(&w, &zero,
			&(struct perf_reading){ 2, 100, 25, { 10, 1 } }, 1);
	perf_window_add(&w, &zero,
			&(struct perf_reading){ 2, 100, 100, { 60, 46 } }, 1);
	assert_near(w.counts[0], 100);
	assert_near(w.counts[1], 50);
	ck_assert(perf_window_check(&w, &v));
	assert_note("multiplexed");
}

TEST(scaling_recovers_a_steady_rate_without_overflow)
{
	for (uint64_t seed = 7, i = 0; i < 1000; i++) {
		uint64_t rate = 1 + unit_random(&seed) % 50,
			 base = unit_random(&seed) >> 2;
		uint64_t enabled = 1 + (unit_random(&seed) >> 24);
		uint64_t running = 1 + unit_random(&seed) % enabled;
		struct perf_reading before = { 1, base, base, { base } };
		struct perf_reading now = { 1,
					    base + enabled,
					    base + running,
					    { base + rate * running } };
		struct perf_window w = {};

		perf_window_add(&w, &before, &now, 1);
		assert_near(w.counts[0] / (double)enabled, (double)rate);
	}
}

static void put(const char *pmu, const char *file, const char *text)
{
	char path[256];

	snprintf(path, sizeof(path), PMU_DIR "/%s/%s", pmu, file);
	tree_write(path, "%s\n", text);
}

static void add_pmu(const char *pmu, const char *type)
{
	put(pmu, "type", type);
	put(pmu, "format/event", "config:0-7");
	put(pmu, "format/umask", "config:8-15,32-55");
}

TEST(terms_are_placed_as_sysfs_says)
{
	struct perf_spec spec;
	struct reason why;

	begin();
	add_pmu("box", "23");
	put("box", "format/edge", "config:18");
	put("box", "format/filter", "config1:4-7");
	ck_assert_int_eq(
		pmu_event_parse("box/event=0x05,umask=0x3cf,edge,filter=9/",
				&spec, &why),
		0);
	ck_assert_uint_eq(spec.type, 23);
	ck_assert_uint_eq(spec.config[0], 0x30004cf05);
	ck_assert_uint_eq(spec.config[1], 0x90);
	ck_assert_int_eq(pmu_event_parse("box/event=0x100/", &spec, &why),
			 -ERANGE);
	ck_assert_int_eq(pmu_event_parse("box/nope=1/", &spec, &why), -ENOENT);
	ck_assert_int_eq(pmu_event_parse("box", &spec, &why), -EINVAL);
	end();
}

static int describe(const char *pmu, const struct perf_spec *spec, void *text,
		    struct reason *why)
{
	sprintf(strchr(text, '\0'), "%u:%" PRIx64 "*%g ", spec->type,
		spec->config[0], spec->scale);
	return 0;
}

static void assert_controllers(const char *expected)
{
	char text[256] = "";

	ck_assert_int_eq(uncore_list_events(describe, text, NULL), 0);
	ck_assert_str_eq(text, expected);
}

TEST(one_family_of_memory_controllers_is_used)
{
	begin();
	ck_assert_int_eq(uncore_list_events(describe, NULL, NULL), -ENODEV);
	add_pmu("amd_umc_0", "9");
	assert_controllers("9:a*64 ");

	add_pmu("uncore_imc_free_running_0", "30");
	put("uncore_imc_free_running_0", "events/read",
	    "event=0xff,umask=0x20");
	put("uncore_imc_free_running_0", "events/read.scale",
	    "3.0517578125e-5");
	put("uncore_imc_free_running_0", "events/read.unit", "MiB");
	put("uncore_imc_free_running_0", "events/write",
	    "event=0xff,umask=0x21");
	assert_controllers("30:20ff*32 30:21ff*64 ");

	add_pmu("uncore_imc_0", "17");
	put("uncore_imc_0", "events/cas_count_read_sch0", "event=5");
	put("uncore_imc_0", "events/cas_count_read_sch1", "event=6");
	put("uncore_imc_0", "events/cas_count_write_sch0", "event=7");
	put("uncore_imc_0", "events/cas_count_write_sch1", "event=8");
	assert_controllers("17:5*64 17:6*64 17:7*64 17:8*64 ");
	end();
}

static struct llc_events events;

static int choose(const char *vendor, int family)
{
	tree_write("/proc/cpuinfo",
		   "processor\t: 0\nvendor_id\t: %s\ncpu family\t: %d\n",
		   vendor, family);
	return llc_events_core(&events, NULL);
}

static void assert_pair(const struct perf_spec *spec, uint32_t type,
			uint64_t references, uint64_t misses)
{
	ck_assert_uint_eq(spec[LLC_MISSES].type, type);
	ck_assert_uint_eq(spec[LLC_REFERENCES].config[0], references);
	ck_assert_uint_eq(spec[LLC_MISSES].config[0], misses);
}

TEST(only_intel_uses_the_generic_pair)
{
	begin();
	ck_assert_int_eq(choose("GenuineIntel", 6), 0);
	assert_pair(events.kind[0].spec, PERF_TYPE_HARDWARE, 2, 3);
	ck_assert_int_eq(choose("AuthenticAMD", 25), 0);
	assert_pair(events.kind[0].spec, PERF_TYPE_RAW, 0x5e44, 0x5c44);
	ck_assert_int_eq(choose("AuthenticAMD", 23), -ENODEV);
	ck_assert_int_eq(choose("CentaurHauls", 7), -ENODEV);
	tree_write("/proc/cpuinfo",
		   "processor\t: 0\nCPU implementer\t: 0x41\n");
	ck_assert_int_eq(llc_events_core(&events, NULL), 0);
	assert_pair(events.kind[0].spec, PERF_TYPE_HW_CACHE, 0x2, 0x10002);
	end();
}

TEST(older_zen_has_only_its_l3_pmu)
{
	struct perf_spec spec[LLC_EVENTS];

	begin();
	add_pmu("amd_l3", "11");
	choose("AuthenticAMD", 23);
	ck_assert_int_eq(llc_events_amd_l3(spec, NULL), 0);
	assert_pair(spec, 11, 0xff04, 0x0106);
	choose("AuthenticAMD", 21);
	ck_assert_int_eq(llc_events_amd_l3(spec, NULL), -ENOENT);
	end();
}

TEST(a_hybrid_cpu_gets_a_pair_for_each_kind_of_core)
{
	begin();
	put("cpu_atom", "type", "10");
	put("cpu_atom", "cpus", "8-15");
	put("cpu_core", "type", "4");
	put("cpu_core", "cpus", "0-7");
	put("software", "type", "1");
	ck_assert_int_eq(choose("GenuineIntel", 6), 0);
	ck_assert_uint_eq(events.nr_kinds, 2);
	assert_pair(events.kind[0].spec, PERF_TYPE_HARDWARE, 0xa00000002,
		    0xa00000003);
	ck_assert(cpulist_has(&events.kind[0].cpus, 8) &&
		  !cpulist_has(&events.kind[1].cpus, 8));
	end();
}

/* @words holds one reading a domain. The domains' ids are sparse. */
static void domains(const char *event, const char *words)
{
	char path[128];

	tree_write(RESCTRL_DIR "/info/L3_MON/mon_features", "%s\n", event);
	for (int id = 0; *words; id += 2) {
		int len = (int)strcspn(words, ",");

		snprintf(path, sizeof(path),
			 RESCTRL_DIR "/mon_data/mon_L3_%02d/%s", id, event);
		tree_write(path, "%.*s\n", len, words);
		words += len + !!words[len];
	}
}

static void bandwidth(const char *words)
{
	domains("mbm_total_bytes", words);
	if (backend)
		window();
	else
		start(&mbw_resctrl);
}

TEST(a_falling_mbm_counter_voids_one_window)
{
	begin();
	config.mem_bytes_per_s = 1000;
	bandwidth("688129,0");
	bandwidth("0,500");
	assert_unknown("fell");
	ck_assert(isnan(v.value));
	bandwidth("100,650");
	assert_near(v.percent, 25);
	ck_assert(!v.degraded);
	end();
}

TEST(an_unavailable_domain_leaves_the_others)
{
	begin();
	config.mem_bytes_per_s = 1e6;
	bandwidth("1000000,Unavailable,Unavailable,Unavailable");
	bandwidth("1536320,Unavailable,Unavailable,Unavailable");
	assert_near(v.value, 536320);
	ck_assert(v.degraded);
	assert_note("1 of 4");
	/* A domain that returns brings its whole history, which is no spike. */
	bandwidth("1536330,900000000000,Error,Unassigned");
	assert_near(v.value, 10);
	bandwidth("Error,Error,Error,Error");
	assert_unknown("Error");
	end();
}

TEST(without_a_peak_there_are_only_bytes)
{
	begin();
	bandwidth("0");
	bandwidth("640");
	assert_unknown("--mem-bw-max-bps");
	assert_near(v.value, 640);
	end();
}

TEST(occupancy_is_over_the_cache_of_every_domain)
{
	begin();
	domains("llc_occupancy", "1048576,3145728");
	tree_write(RESCTRL_DIR
		   "/mon_data/mon_L3_00/mon_sub_L3_00/llc_occupancy",
		   "1048576\n");
	start(&llcocc_resctrl);
	assert_unknown("--llc-size-bytes");
	tree_write("/sys/devices/system/cpu/cpu0/cache/index3/level", "3\n");
	tree_write("/sys/devices/system/cpu/cpu0/cache/index3/size", "8192K\n");
	ctx.nr_cpus = 0;
	start(&llcocc_resctrl);
	assert_near(v.percent, 25);
	ck_assert_int_eq(mbw_resctrl.open(state, &ctx, NULL), -ENODEV);
	end();
}
