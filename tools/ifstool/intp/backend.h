/* SPDX-License-Identifier: GPL-2.0-only */
/* One way of measuring one metric. */
#ifndef INTP_BACKEND_H
#define INTP_BACKEND_H

#include "intp/subject.h"
#include "intp/metrics.h"
#include "util/cpulist.h"

#define NO_TICK "no clock tick fell in this window; use a longer interval"
#define NO_PERF "switched off by --no-perf-events"

/* What the backends of one struct metrics share. */
struct metric_context {
	const struct metrics_config *config;
	struct metric_target subject;
	const struct snapshot *reading; /* as given to metrics_read() */
	struct cpulist online;
	unsigned int nr_cpus; /* 0: unknown */
	double seconds; /* since this backend's last read; NAN at its first */
	struct buffer buf; /* scratch */
	struct resctrl *resctrl; /* opened by the first that needs it */
};

struct metric_backend {
	enum metric_id id;
	const char *name;
	size_t state_size; /* of @state, which starts zeroed */
	/* Without a reason, a failure means "not for this kind of subject". */
	int (*open)(void *state, struct metric_context *ctx,
		    struct reason *why);
	/* @v starts unknown. The first read only takes the baseline. */
	void (*read)(void *state, struct metric_context *ctx,
		     struct metric_value *v);
	/* Optional. Also called after a failed open. */
	void (*close)(void *state);
};

extern const struct metric_backend netp_procfs, nets_kernel, nets_bpf,
	nets_procfs, blk_diskstats, mbw_resctrl, mbw_uncore, llcmr_custom,
	llcmr_perf, llcmr_amd_l3, llcocc_resctrl, cpu_cgroup, cpu_clock,
	cpu_procfs_pid, cpu_procfs_system;

/* Reads a file under the sysroot into ctx->buf. */
int backend_read(struct metric_context *ctx, const char *path,
		 struct reason *why);

/* Reads /proc/stat. */
int backend_read_ticks(struct metric_context *ctx, struct cpu_ticks *ticks,
		       struct reason *why);

/* Sets @v to @ns of CPU time in this window, as CPUs and over all CPUs. */
void backend_set_cpu_time(const struct metric_context *ctx,
			  struct metric_value *v, double ns);

/* The same for a @share, from 0 to 1, of the ticks in @delta. */
void backend_set_cpu_share(struct metric_value *v,
			   const struct cpu_ticks *delta, double share);

/* Sets @v to @bytes of memory traffic in this window, and over the peak. */
void backend_set_bandwidth(const struct metric_context *ctx,
			   struct metric_value *v, double bytes);

/* A counter and its baseline. Start it zeroed. */
struct counter {
	uint64_t last;
	bool known;
};

/* The rise since the last call; NAN without a baseline, or if it fell. */
double counter_advance(struct counter *counter, uint64_t now);

/* Each adds to @v's note; the second also marks @v as degraded. */
__printf(2, 3) void backend_note(struct metric_value *v, const char *fmt, ...);
#define backend_degrade(v, ...) \
	((v)->degraded = true, backend_note((v), __VA_ARGS__))

/* Notes that there is no capacity to divide by. @why is a constant. */
void backend_no_scale(struct metric_value *v, const char *why);

bool strings_has(const struct strings *list, const char *text);

#endif
