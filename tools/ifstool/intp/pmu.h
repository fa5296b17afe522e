/* SPDX-License-Identifier: GPL-2.0-only */
/* PMUs and their events, as sysfs describes them. Errors are -errno. */
#ifndef INTP_PMU_H
#define INTP_PMU_H

#include "util/file.h"
#include "intp/perf.h"
#include "util/cpulist.h"
#include "util/msg.h"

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

/* Lists the PMUs that match the shell @pattern. Call globfree() afterwards. */
size_t pmu_list(const char *pattern, glob_t *list);
const char *pmu_name(const glob_t *list, size_t index);

/* Opens a group on each CPU of an uncore PMU's cpumask; others would repeat it. */
int pmu_open_uncore(struct perf_set *set, const char *pmu,
		    const struct perf_spec *specs, size_t nr,
		    struct reason *why);

#endif
