/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples intp's seven metrics and the interrupt counts. */
#ifndef INTP_METRICS_H
#define INTP_METRICS_H

#include "model/meta.h"
#include "model/metric.h"
#include "util/file.h"
#include "util/options.h"
#include "util/text.h"

/* The note of a metric that the configuration leaves out. */
#define METRIC_NOT_ASKED "not asked for"

struct target;
struct metrics;

/* Start it zeroed: that measures all that is available. */
struct metrics_config {
	/* Names of metrics, "intp", "interrupts", "all" or "none", with commas. */
	const char *list;
	double nic_bytes_per_s, mem_bytes_per_s; /* 0: not given */
	uint64_t llc_bytes;
	struct strings ifaces, disks;
	const char *llc_ref_event, *llc_miss_event;
	bool no_perf, no_resctrl;
	bool resctrl_take; /* may move threads out of other tools' groups */

	/* Not set by metrics_options: */
	unsigned int disabled; /* 1 << enum metric_id */
	const char *backend[METRIC_NR]; /* use only this one */
	const char *source; /* as --source, for nets */
	const pid_t *pids; /* the target, if it is not a cgroup */
	size_t nr_pids;
};

/* --metrics, --nic-speed-bps and so on, for OPT_GROUP. */
extern const struct opt metrics_options[];

/*
 * @target NULL means the processes in @config or else the host. Both must
 * outlive the result. Fails only for a bad @config: a metric that this machine
 * cannot measure is unknown, with a note.
 */
int metrics_open(struct metrics **out, const struct metrics_config *config,
		 const struct target *target, struct reason *why);

/*
 * Returns METRIC_NR values for the time since the last call, valid until the
 * next. The first call chooses the backends and takes the baseline. @reading
 * is the target's fresh snapshot, whose softirq culprits give nets; with NULL,
 * nets opens a source of its own.
 */
const struct metric_value *metrics_read(struct metrics *m,
					const struct snapshot *reading);

/* What the last read gave. */
const struct metric_value *metrics_latest(const struct metrics *m);

/* Reads, then appends the metrics and the interrupt counts to @reading. */
int metrics_sample(struct metrics *m, struct snapshot *reading);

/* After a read: sets "intp.NAME" to the reason, for each with no percentage. */
int metrics_describe(const struct metrics *m, struct meta *meta);

/* Whether the cgroup was removed, or all of the processes have ended. */
bool metrics_target_gone(const struct metrics *m);

/* Returns the backend's own name for @name, or NULL if @id has no such one. */
const char *metrics_backend_find(enum metric_id id, const char *name);

/* The names of the backends of @id, best first, with commas. */
struct phrase metrics_backend_list(enum metric_id id);

/* Removes its resctrl groups. Accepts NULL. */
void metrics_close(struct metrics *m);

/* The seven metrics in intp's formats. Each takes METRIC_NR values. */

/* The banner and the names that precede TSV rows. */
void intp_print_header(const struct metric_value *values, FILE *out);

/* Rows of whole percentages. @missing stands for an unknown one; NULL: default. */
void intp_print_tsv(const struct metric_value *values, const char *missing,
		    FILE *out);
void intp_print_meyer(const struct metric_value *values, const char *missing,
		      FILE *out);

/* One line. @seconds is since the start. Returns 0 or -errno. */
int intp_print_json(const struct metric_value *values, double seconds,
		    FILE *out);

/* One whole exposition, for the caller to free. Returns 0 or -ENOMEM. */
int intp_write_prometheus(const struct metric_value *values,
			  struct buffer *text);

/* For people: each metric with its backend, scope and note. */
int intp_print_table(const struct metric_value *values, FILE *out);

#endif
