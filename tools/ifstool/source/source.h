/* SPDX-License-Identifier: GPL-2.0-only */
/* A way of measuring cgroups: the kernel's files, BPF or procfs. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include <poll.h>

#include "cgroup/target.h"
#include "model/meta.h"
#include "model/snapshot.h"
#include "util/options.h"
#include "util/text.h"

struct source;

struct trigger_spec {
	int cat;
	uint64_t min_ns;
	uint64_t window_ns; /* 0: one event of min_ns; else a total within it */
};

/* Calls return 0 or -errno, and on failure fill @why where they take one. */
struct source_ops {
	const char *name;
	int priority; /* "auto" tries the highest first */
	const char *note; /* a caveat for users, such as "coarser: ..." */
	/* What it can do, where the host allows. */
	unsigned int categories; /* a bit for each */
	const char *lacks; /* why not the others, and the remedy */
	const char *lacks_culprits; /* likewise; NULL if it has them */

	bool has_threads; /* it heeds SOURCE_DETAILS and source_thread */

	/*
	 * Sets priv, and adds to absent[] and no_culprits what this host does
	 * not allow. Cleans up if it fails.
	 */
	int (*open)(struct source *src, struct reason *why);
	void (*close)(struct source *src);

	/* Covers the cgroup's descendants too. @target outlives the handle. */
	int (*add)(struct source *src, const struct target *target,
		   void **handle, struct reason *why);
	void (*remove)(struct source *src, void *handle);

	/* Optional: the hierarchy that counts it, if not target->hier. */
	enum hier (*hierarchy)(const void *handle);

	/* Optional: called once before each round of reads. */
	int (*refresh)(struct source *src);

	/*
	 * Fills the cleared @out with cumulative counters, and its mono_ns with
	 * when they were taken. -ENODEV means that the cgroup is gone. It is called once more
	 * after a removal, for the source that still has the last counts.
	 */
	int (*read)(struct source *src, void *handle, struct snapshot *out,
		    struct reason *why);

	/*
	 * Optional, with SOURCE_OWN_DETAIL: appends to @own who took time in
	 * this round from tasks that no other handle counts. All are given, and
	 * by their own names, never as "self".
	 */
	int (*own_culprits)(void *handle, struct snapshot *own);

	/*
	 * Optional: sets the fd and events to poll. The descriptor belongs to
	 * the handle, and remove() closes it.
	 */
	int (*trigger)(struct source *src, void *handle,
		       const struct trigger_spec *spec, struct pollfd *poll,
		       struct reason *why);

	/*
	 * Optional: called when that descriptor is ready, to drain it. Returns
	 * 1 if the trigger fired, 0 if not, or -ENODEV.
	 */
	int (*trigger_ack)(struct source *src, void *handle,
			   const struct pollfd *poll);

	/*
	 * Optional: restarts the cgroup's categories and blame from zero, and
	 * frees their memory. Only right after a read, and with no triggers.
	 */
	void (*forget)(struct source *src, void *handle);

	struct source_ops *next;
};

#define SOURCE_CULPRITS 1U /* arm blame where that is possible */
#define SOURCE_TRIGGERS 2U /* trigger() will be called */
#define SOURCE_OWN_DETAIL 4U /* own time needs histograms and culprits */
#define SOURCE_WITH_CULPRITS 8U /* "auto" takes no source that lacks them */
#define SOURCE_DETAILS \
	16U /* list threads, processes and lock sites, if it can */
#define SOURCE_BORROW 32U /* and get them from BPF if it cannot */
#define SOURCE_LISTS_ONLY 64U /* nothing else of it will be used */
#define SOURCE_EVERY_VICTIM 128U /* descendants get all that a verdict needs */
#define SOURCE_NO_SANDBOXES \
	256U /* what has no name in a pod counts as the pod's own */

/*
 * A monitor is starved when it is needed most. If it lost the CPU in a reading,
 * nobody knows when the counters held those values, so it reads them again.
 */
#define READ_TRIES 4
#define HELD_UP_NS (10 * NSEC_PER_MSEC)

static inline bool read_again(uint64_t start_ns, int *tries)
{
	return clock_mono_ns() > start_ns + HELD_UP_NS && --*tries;
}

/*
 * Unless NULL, only threads of this name are victims, and only a source that
 * can tell them apart opens. A star at its end stands for any text.
 */
extern const char *source_thread;

struct source {
	const struct source_ops *ops;
	unsigned int flags;
	const struct target *probe; /* during open(): a cgroup to try */
	/* NULL if it is measured, else why not and the remedy. */
	const char *absent[CAT_KNOWN];
	/* Likewise for blame, if SOURCE_CULPRITS asked for it. */
	const char *no_culprits;
	void *priv;
	void *attached; /* see source_attach() */
};

void source_register(struct source_ops *ops);

#define SOURCE(ops)                                    \
	static void __constructor register_##ops(void) \
	{                                              \
		source_register(&(ops));               \
	}

/* All sources, best first, linked by @next. */
const struct source_ops *source_list(void);

/* "auto (default), kernel, bpf or procfs", for --help. */
extern struct phrase source_help;

/*
 * @name NULL or "auto" takes the best source that opens and can read the
 * cgroup @probe. With "a,b", each category comes from the first of
 * them that measures it.
 */
int source_open(struct source *src, const char *name, unsigned int flags,
		const struct target *probe, struct reason *why);
int source_combine(struct source *src, const char *names, unsigned int flags,
		   const struct target *probe, struct reason *why);

/* Where BPF works, has it list the threads that the open source @src cannot. */
void source_add_details(struct source *src, const struct target *probe);

/* For a caller that reads one cgroup, and needs no rounds or own time. */
int source_attach(struct source *src, const struct target *target,
		  struct reason *why);
int source_read(struct source *src, struct snapshot *out, struct reason *why);

/* Remove every handle but the attached first. Accepts a zeroed source. */
void source_close(struct source *src);

/* The facts about the host and the source that open a capture. */

/* Sets tool, source, kernel, cpus, host, interval_ns and what is absent. */
int source_describe(const struct source *src, uint64_t interval_ns,
		    struct meta *meta);

/* Sets cmdline and cmdline_rest: see model/meta.h. */
int source_describe_boot(bool show, struct meta *meta);

/* The help of --record-command, where there is no other command. */
#define DESCRIBE_SHOW_HELP \
	"record the whole kernel command line, with any secrets"

/* Triggers as users write them. */
#define TRIGGER_MIN_WINDOW_NS (100 * NSEC_PER_MSEC)
#define TRIGGER_MAX_WINDOW_NS (10 * NSEC_PER_SEC)

/*
 * "rundelay>5ms" is one event; "rundelay>200ms/1s" is a total within a window.
 * Spaces and letter case do not matter. A threshold with no unit is seconds,
 * with a warning. Returns 0 or -EINVAL.
 */
int trigger_parse(const char *text, struct trigger_spec *spec,
		  struct reason *why);

/* opt_time() for a threshold: with that warning. */
opt_parser opt_threshold;

#endif
