/* SPDX-License-Identifier: GPL-2.0-only */
/* The knobs that advice can turn, recorded beside what was measured. */
#ifndef CGROUP_SETTINGS_H
#define CGROUP_SETTINGS_H

#include "cgroup/target.h"
#include "model/meta.h"

#define DEFAULT_PERIOD_US 100000

/* How one version of the cpu controller, and systemd, spell its weight. */
struct cpu_dialect {
	const char *mount_key;
	const char *weight_file, *weight_property, *quota_file;
	uint64_t least, usual, most;
};

struct cpu_settings {
	const struct cpu_dialect *dialect; /* that of v2 if it is not known */
	const char *mount; /* NULL if it is not known */
	bool known; /* the rest was recorded */
	bool idle;
	uint64_t weight; /* 0: the controller does not reach this cgroup */
	uint64_t quota_us, period_us; /* a quota of 0 is none */
};

/* Every @path here starts with a slash. */

/* The directory of @path on @hier; "" if that is not mounted. */
struct path host_dir(const struct host *host, enum hier hier, const char *path);

/* The name of the file that sets a quota on @path, or NULL if it has none. */
const char *settings_quota_file(const struct host *host, const char *path);

/* Notes those of @path, unless they are there and not to be read @again. */
void settings_record_cpu(struct meta *meta, const struct host *host,
			 const char *path, bool again);

/* @meta may be NULL. */
struct cpu_settings settings_cpu(const struct meta *meta, const char *path);

#define IRQ_AFFINITY_FILE "/proc/irq/%" PRIu64 "/smp_affinity_list"
#define IRQ_MANAGED "managed"

void settings_record_irq(struct meta *meta, uint64_t irq);

/* The IRQ's CPUs, IRQ_MANAGED if only the kernel can move it, or NULL. */
const char *settings_irq(const struct meta *meta, uint64_t irq,
			 const char *name);

#endif
