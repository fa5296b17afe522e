/* SPDX-License-Identifier: GPL-2.0-only */
/* What any kernel says of CPU time: cpu.stat, pressure files and schedstat. */
#ifndef CGROUP_CPU_STAT_H
#define CGROUP_CPU_STAT_H

#include "cgroup/target.h"
#include "util/file.h"

struct schedstat {
	uint64_t run_ns, wait_ns;
};

/* The CPU time used by a cgroup and its descendants, on v2 or cpuacct. */
int cpu_stat_usage_ns(const struct target *target, uint64_t *ns);
/* The same from one directory, if it has either file. */
int cpu_stat_usage_at(const char *dir, struct buffer *text, uint64_t *ns);

/* The parsers return -ENOENT if @text lacks the value. */

/* cpu.stat or cpu.stat.local, of v1 or v2. */
int cpu_stat_parse_throttled(const char *text, uint64_t *ns);
/* The total of the "some" or "full" line of a pressure file. */
int cpu_stat_parse_pressure(const char *text, const char *line, uint64_t *ns);
/* /proc/TID/schedstat. */
int cpu_stat_parse_schedstat(const char *text, struct schedstat *stat);

#endif
