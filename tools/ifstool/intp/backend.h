/* SPDX-License-Identifier: GPL-2.0-only */
/* What the backends of the metrics share. */
#ifndef INTP_BACKEND_H
#define INTP_BACKEND_H

#include "cgroup/target.h"
#include "intp/metrics.h"
#include "util/cpulist.h"
#include "util/proc_parse.h"

/* What the metrics are about: a cgroup, some processes, or the host. */
struct process {
	pid_t pid;
	struct pid_stat stat;
	uint64_t cpu_ns, io_bytes; /* the backends' last readings */
};

struct metric_target {
	const struct target *cgroup; /* NULL for the root, which is the host */
	bool by_pid;
	struct process *process; /* those that still run */
	size_t nr_processes, process_cap;
	unsigned int nr_ended; /* in the latest refresh */
	bool gone;
};

/* Thread ids. Start it zeroed, and free @tid. */
struct tids {
	pid_t *tid;
	size_t nr, cap;
};

int tids_add(struct tids *tids, pid_t tid);
void tids_sort(struct tids *tids);
/* @tids must be sorted. */
bool tids_has(const struct tids *tids, pid_t tid);

/* Leaves out processes that do not exist; -ESRCH if none does. */
int subject_open(struct metric_target *subject, const struct target *cgroup,
		 const pid_t *pids, size_t nr_pids);
void subject_close(struct metric_target *subject);

/* Reads each process's stat again, and notes what has ended. */
void subject_refresh(struct metric_target *subject, struct buffer *buf);

/* Replaces the content of @tids with the subject's threads, sorted. */
int subject_threads(const struct metric_target *subject, struct tids *tids);
/* Calls @fn for each of them, in no order, until it is not 0. */
int subject_walk_threads(const struct metric_target *subject,
			 thread_visitor *fn, void *arg);

/* Whether its ids come from the /proc of another PID namespace than ours. */
bool subject_has_foreign_ids(const struct metric_target *subject);
#define SUBJECT_FOREIGN_IDS \
	"these PIDs belong to another PID namespace; use -G, or share the host's"

static inline bool subject_is_host(const struct metric_target *subject)
{
	return !subject->cgroup && !subject->by_pid;
}

/* One way of measuring one metric. */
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

/* Defines one. Its functions come last, in the order above. */
#define BACKEND(symbol, id, name, state, ...)                           \
	const struct metric_backend symbol = { id, name, sizeof(state), \
					       __VA_ARGS__ }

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

/* What a network interface says of its link. */
struct link {
	double bytes_per_s; /* one way; 0: unknown */
	bool physical; /* else its speed, if any, is only a convention */
};

/* In the network namespace of thread @tid; with 0, as sysfs shows it. */
struct link link_query(pid_t tid, const char *name);

/*
 * Keeps a subject's threads in resctrl monitoring groups of our own.
 *
 * Each group lies under the control group that its threads are in already, so
 * no cache allocation changes. The owner holds a flock() on each of its groups:
 * one with our prefix and no lock was left by a killed run, whichever PID
 * namespace that ran in.
 */
#define RESCTRL_DIR "/sys/fs/resctrl"

struct resctrl;

/* Who is in our groups. */
struct resctrl_cover {
	size_t nr_threads, nr_covered;
	struct reason why; /* the others are not */
};

/*
 * Removes stale groups, and makes ours. The host needs none: its control groups
 * count everything. With @take, threads are borrowed from other tools' groups.
 */
int resctrl_open(struct resctrl **out, const struct metric_target *subject,
		 bool take, struct reason *why);

/* At most once a second, adds threads that came and drops those that left. */
const struct resctrl_cover *resctrl_follow(struct resctrl *r);

/* The groups to add up, as full paths; NULL after the last. */
const char *resctrl_group(const struct resctrl *r, size_t index);

/* Gives borrowed threads back, and removes our groups. Accepts NULL. */
void resctrl_close(struct resctrl *r);

/* The processes that a command line names. */
#define PROCESS_LIST_MAX 32768

/* Appends the ids in @text, which commas or white space separate. */
int process_list_parse(struct tids *pids, const char *text, struct reason *why);

/* Appends each process with this command name, except the caller. */
int process_list_find(struct tids *pids, const char *comm, struct reason *why);

#endif
