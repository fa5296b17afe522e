/* SPDX-License-Identifier: GPL-2.0-only */
/* Groups of perf events, counted and summed over CPUs or threads. */
#ifndef INTP_PERF_H
#define INTP_PERF_H

#include "util/cpulist.h"
#include "util/file.h"
#include "util/text.h"

#define PERF_GROUP_MAX 2

struct perf_spec {
	uint32_t type;
	uint64_t config[3];
	double scale; /* what one count is worth */
};

/* Where to count. */
struct perf_place {
	int cpu; /* -1: wherever the thread runs */
	pid_t tid; /* with the threads that it starts later; 0: all tasks */
	int cgroup_fd; /* -1, or with a CPU: only this cgroup and those below */
	bool children; /* with a tid: the processes that it starts, too */
	bool user_only;
};

/* What read() returns for a group. */
struct perf_reading {
	uint64_t nr, enabled_ns, running_ns;
	uint64_t counts[PERF_GROUP_MAX];
};

/* The sum over all groups for one window. */
struct perf_window {
	double counts[PERF_GROUP_MAX];
	uint64_t enabled_ns, running_ns;
	unsigned int nr_counted; /* groups that ran, or had nothing to run for */
	unsigned int nr_missed; /* groups that never got a counter, or failed */
};

/* Zero-initialise. */
struct perf_set {
	struct perf_group *groups;
	size_t nr, cap;
	/* A thread on a hybrid CPU: time on other cores is not multiplexing. */
	bool unscaled;
};

/* Opens @nr events as one group, so that they are multiplexed together. */
int perf_set_add(struct perf_set *set, const struct perf_spec *specs, size_t nr,
		 const struct perf_place *place);
/*
 * The counts since the last read or the open, each group scaled by its own
 * times.
 */
void perf_set_read(struct perf_set *set, struct perf_window *window);
void perf_set_close(struct perf_set *set);

/* Adds one group's window to @window. */
void perf_window_add(struct perf_window *window,
		     const struct perf_reading *prev,
		     const struct perf_reading *curr, double scale);

struct metric_value;

/* Notes in @v what @window lacks; false if nothing at all was counted. */
bool perf_window_check(const struct perf_window *window,
		       struct metric_value *v);

/* Whether we may count all tasks on a CPU: 0 or -errno. */
int perf_probe(void);

/* PMUs and their events, as sysfs describes them. Errors are -errno. */
#define PMU_DIR "/sys/bus/event_source/devices"

/*
 * Spreads @value over the bits that @format names, such as
 * "config:8-15,32-55". -ERANGE if it does not fit.
 */
int pmu_place_bits(const char *format, uint64_t value, uint64_t config[3]);

/*
 * @terms is like "event=0x04,umask=0x03,edge", or the name of an event. A named
 * event's scale is turned into bytes if its unit is one of size.
 */
int pmu_event(const char *pmu, const char *terms, struct perf_spec *spec,
	      struct reason *why);

/* The same for perf's notation: "cpu/event=0x2e,umask=0x41/". */
int pmu_event_parse(const char *text, struct perf_spec *spec,
		    struct reason *why);

bool pmu_has_event(const char *pmu, const char *event);

/* Reads the list in @file: "cpumask" (uncore) or "cpus" (one kind of core). */
int pmu_cpus(const char *pmu, const char *file, struct cpulist *cpus);

/* Visits the PMUs that match the shell @pattern. */
#define for_each_pmu(pmu, pattern) \
	for_each_path(pmu, sysroot_path(PMU_DIR).s, pattern)

/* Opens a group on each CPU of an uncore PMU's cpumask; others would repeat it. */
int pmu_open_uncore(struct perf_set *set, const char *pmu,
		    const struct perf_spec *specs, size_t nr,
		    struct reason *why);

/* Which events count the last-level cache on this CPU. */
#define LLC_MAX_CORE_KINDS 4

enum {
	LLC_REFERENCES,
	LLC_MISSES,
	LLC_EVENTS
};

struct llc_events {
	const char *name; /* of the pair, for the user */
	size_t nr_kinds; /* of cores: above 1 on a hybrid CPU */
	struct llc_kind {
		struct perf_spec spec[LLC_EVENTS];
		struct cpulist cpus; /* only on a hybrid CPU */
	} kind[LLC_MAX_CORE_KINDS];
};

/* The cores' own events, which can follow a cgroup or a thread. */
int llc_events_core(struct llc_events *events, struct reason *why);

/* The events of AMD's L3 PMU, which sees only the whole host. */
int llc_events_amd_l3(struct perf_spec spec[LLC_EVENTS], struct reason *why);

/* The events that count the traffic of the memory controllers. */

/* One count of @spec is @spec->scale bytes. Nonzero ends the listing. */
typedef int uncore_visitor(const char *pmu, const struct perf_spec *spec,
			   void *arg, struct reason *why);

/* Visits the reads and writes of each controller once; -ENODEV if none. */
int uncore_list_events(uncore_visitor *visit, void *arg, struct reason *why);

#endif
