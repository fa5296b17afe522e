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

static inline double quota_cpus(const struct cpu_settings *s)
{
	return (double)s->quota_us / (double)s->period_us;
}

#define SETTING_NO_FILE "none"

/* The key under which a cgroup's file is recorded. */
struct phrase settings_key(const char *path, const char *file);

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

/* Those of the memory or the io controller, which is HIER_MEMORY or HIER_BLKIO. */
void settings_record(struct meta *meta, const struct host *host,
		     enum hier controller, const char *path, bool again);

/* Where that controller is mounted, or NULL if it is not known. */
const char *settings_mount(const struct meta *meta, enum hier controller,
			   bool *on_v1);

/* What a file held, with a semicolon between lines; NULL if it is absent or unknown. */
const char *settings_file(const struct meta *meta, const char *path,
			  const char *file);

#define NO_MEMORY_LIMIT UINT64_MAX

/* In bytes. */
struct memory_settings {
	bool known; /* the controller reaches this cgroup, and the rest was recorded */
	uint64_t max, high, with_swap; /* or NO_MEMORY_LIMIT */
	uint64_t low, usage, anonymous;
};

struct memory_settings settings_memory(const struct meta *meta,
				       const char *path);
/* The value of the limit in @file, or NO_MEMORY_LIMIT. */
uint64_t memory_limit_in(const struct memory_settings *settings,
			 const char *file);
/* The same as they are now. */
struct memory_settings settings_memory_now(const struct host *host,
					   const char *path);

/* The limits on I/O, in the order of io.max. */
enum io_limit {
	IO_READ_BYTES,
	IO_WRITE_BYTES,
	IO_READS,
	IO_WRITES,
	NR_IO_LIMITS
};

extern const struct io_limit_names {
	const char *key, *v1_file, *property, *v1_property;
} io_limit_names[NR_IO_LIMITS];

#define IO_SETTINGS_MAX 8

/* A limit that is set, on the disk "254:0". */
struct io_setting {
	struct short_text disk;
	enum io_limit which;
	uint64_t value;
};

/* Fills @found, and returns how many; or -ENOENT if the controller is not known to reach it. */
int settings_io(const struct meta *meta, const char *path,
		struct io_setting found[IO_SETTINGS_MAX]);

/* Notes the name of the disk "254:0". */
void settings_record_disk(struct meta *meta, const char *number);

#define IRQ_AFFINITY_FILE "/proc/irq/%" PRIu64 "/smp_affinity_list"
#define IRQ_MANAGED "managed"

void settings_record_irq(struct meta *meta, uint64_t irq);

/* The IRQ's CPUs, IRQ_MANAGED if only the kernel can move it, or NULL. */
const char *settings_irq(const struct meta *meta, uint64_t irq,
			 const char *name);

#endif
