// SPDX-License-Identifier: GPL-2.0-only
/*
 * The generic cache-references and cache-misses are the last level only on
 * Intel: on AMD they count L2, and on arm64 L1D.
 */
#include <linux/perf_event.h>

#include "intp/perf.h"
#include "util/proc_parse.h"

#define FAMILY_ZEN1 0x17
#define FAMILY_ZEN3 0x19

#define LL_READ(result)                                              \
	(PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
	 (result) << 16)

/*
 * ls_any_fills_from_sys, by where the line came from. Bit 1 is the core's own
 * L3; bits 2, 3, 4 and 6 are other core complexes and DRAM.
 */
#define ZEN_FILLS(sources) (0x44 | (sources) << 8)
#define ZEN_FROM_L3 0x02
#define ZEN_FROM_BEYOND_L3 0x5c

struct cpu_model {
	enum {
		VENDOR_OTHER,
		VENDOR_OTHER_X86,
		VENDOR_INTEL,
		VENDOR_AMD
	} vendor;
	uint64_t family;
};

static struct cpu_model read_model(void)
{
	int fd = open(sysroot_path("/proc/cpuinfo").s, O_RDONLY | O_CLOEXEC);
	struct cpu_model model = {};
	char head[512] =
		""; /* the whole file is slow to make on a large host */

	if (fd < 0)
		return model;
	if (read(fd, head, sizeof(head) - 1) > 0 &&
	    !proc_parse_key(head, "cpu family", &model.family))
		model.vendor = VENDOR_OTHER_X86;
	close(fd);
	if (strstr(head, "GenuineIntel"))
		model.vendor = VENDOR_INTEL;
	if (strstr(head, "AuthenticAMD") || strstr(head, "HygonGenuine"))
		model.vendor = VENDOR_AMD;
	return model;
}

static void set_pair(struct llc_events *events, const char *name, uint32_t type,
		     uint64_t references, uint64_t misses)
{
	events->name = name;
	events->nr_kinds = 1;
	events->kind[0].spec[LLC_REFERENCES] =
		(struct perf_spec){ type, { references }, 1 };
	events->kind[0].spec[LLC_MISSES] =
		(struct perf_spec){ type, { misses }, 1 };
}

/* Each kind of core has its own PMU, whose type goes in the config's top half. */
static void split_by_kind(struct llc_events *events)
{
	struct llc_events split = { events->name };

	for_each_pmu(core, "*") {
		struct llc_kind kind = events->kind[0];
		struct perf_spec pmu;

		if (split.nr_kinds == LLC_MAX_CORE_KINDS ||
		    pmu_cpus(core.name, "cpus", &kind.cpus) ||
		    !cpulist_count(&kind.cpus) ||
		    pmu_event(core.name, "config=0", &pmu, NULL))
			continue;
		for (int e = 0; e < LLC_EVENTS; e++)
			kind.spec[e].config[0] |= (uint64_t)pmu.type << 32;
		split.kind[split.nr_kinds++] = kind;
	}
	if (split.nr_kinds > 1)
		*events = split;
}

int llc_events_core(struct llc_events *events, struct reason *why)
{
	struct cpu_model model = read_model();

	if (model.vendor == VENDOR_AMD && model.family >= FAMILY_ZEN3) {
		set_pair(events, "ls_any_fills_from_sys", PERF_TYPE_RAW,
			 ZEN_FILLS(ZEN_FROM_L3 | ZEN_FROM_BEYOND_L3),
			 ZEN_FILLS(ZEN_FROM_BEYOND_L3));
		return 0;
	}
	if (model.vendor == VENDOR_INTEL)
		set_pair(events, "longest_lat_cache", PERF_TYPE_HARDWARE,
			 PERF_COUNT_HW_CACHE_REFERENCES,
			 PERF_COUNT_HW_CACHE_MISSES);
	else if (model.vendor == VENDOR_OTHER)
		set_pair(events, "LLC-loads", PERF_TYPE_HW_CACHE,
			 LL_READ(PERF_COUNT_HW_CACHE_RESULT_ACCESS),
			 LL_READ(PERF_COUNT_HW_CACHE_RESULT_MISS));
	else
		return reason_set(
			why, -ENODEV,
			"no core event is known to count this CPU's last-level cache; see --llc-ref-event");
	split_by_kind(events);
	return 0;
}

int llc_events_amd_l3(struct perf_spec spec[LLC_EVENTS], struct reason *why)
{
	struct cpu_model model = read_model();

	if (model.vendor != VENDOR_AMD || model.family < FAMILY_ZEN1)
		return -ENOENT;
	/* l3_lookup_state, and before Zen 3 l3_comb_clstr_state.request_miss. */
	return pmu_event("amd_l3", "event=0x04,umask=0xff", &spec[LLC_REFERENCES], why) ?:
		       pmu_event("amd_l3",
				 model.family >= FAMILY_ZEN3 ?
					 "event=0x04,umask=0x01" :
					 "event=0x06,umask=0x01",
				 &spec[LLC_MISSES], why);
}
