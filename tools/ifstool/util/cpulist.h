/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of CPUs, written as the kernel does: "0-3,8". */
#ifndef UTIL_CPULIST_H
#define UTIL_CPULIST_H

#include "util/base.h"

#define CPULIST_MAX 8192

struct cpulist {
	uint64_t bits[CPULIST_MAX / 64];
};

/* An empty text is the empty set, and a newline may end it. */
int cpulist_parse(const char *text, struct cpulist *cpus);

/* From sysfs, under the sysroot. */
int cpulist_online(struct cpulist *cpus);

void cpulist_add(struct cpulist *cpus, int cpu);
bool cpulist_has(const struct cpulist *cpus, int cpu);
int cpulist_count(const struct cpulist *cpus);

/* The first CPU above @cpu, or -1. */
int cpulist_next(const struct cpulist *cpus, int cpu);

#define for_each_cpu(cpu, cpus)                          \
	for (int cpu = cpulist_next(cpus, -1); cpu >= 0; \
	     cpu = cpulist_next(cpus, cpu))

#endif
