/* SPDX-License-Identifier: GPL-2.0-only */
/* The procfs and cgroup texts behind cpu, netp and blk. No I/O. */
#ifndef UTIL_PROC_PARSE_H
#define UTIL_PROC_PARSE_H

#include "util/base.h"

#define DEVICE_NAME_MAX 32

/* The columns of /proc/stat. Guest time is already part of user and nice. */
enum cpu_field {
	CPU_USER,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_IDLE,
	CPU_IOWAIT,
	CPU_IRQ,
	CPU_SOFTIRQ,
	CPU_STEAL,
	CPU_FIELDS,
};

struct cpu_ticks {
	uint64_t field[CPU_FIELDS];
	unsigned int nr_cpus; /* online */
};

/* Returns 0 or -EBADMSG. */
int proc_parse_stat(const char *text, struct cpu_ticks *ticks);

/*
 * Sets @delta to the ticks from @base to @now, and moves @base on. A field that
 * fell counts as 0. Returns the sum of the fields.
 */
uint64_t cpu_ticks_advance(struct cpu_ticks *base, const struct cpu_ticks *now,
			   struct cpu_ticks *delta);

struct pid_stat {
	uint64_t cpu_ticks; /* all threads, ended ones too */
	uint64_t start_ticks; /* tells a process from a later one with its id */
	bool exiting; /* this thread, whatever the others do */
	bool ended; /* a zombie with no thread left */
};

/* /proc/PID/stat. Returns 0 or -EBADMSG. */
int proc_parse_pid_stat(const char *text, struct pid_stat *stat);

/* The number after @key, which starts a line. Returns 0 or -ENOENT. */
int proc_parse_key(const char *text, const char *key, uint64_t *value);

struct nic_line {
	char name[DEVICE_NAME_MAX];
	uint64_t rx_bytes, tx_bytes;
};

struct disk_line {
	char name[DEVICE_NAME_MAX];
	uint64_t dev; /* major << 32 | minor */
	uint64_t ios[2], bytes[2]; /* completed, of reads and of writes */
	uint32_t busy_ms;
};

struct io_line {
	uint64_t dev;
	uint64_t bytes; /* read and written */
};

/* "254:0" at the start of @word, as major << 32 | minor. */
bool proc_parse_device(const char *word, uint64_t *dev);

/* Each takes the next line that fits, and moves *@text on; false at the end. */
bool proc_parse_nic(const char **text, struct nic_line *nic);
bool proc_parse_disk(const char **text, struct disk_line *disk);
/* io.stat, or v1's io_service_bytes, which gives a device several lines. */
bool proc_parse_io(const char **text, struct io_line *io);

/* Bytes a second for a link speed in Mbit/s; 0 if it stands for "unknown". */
double link_bytes_per_s(uint64_t mbit_per_s);

#endif
