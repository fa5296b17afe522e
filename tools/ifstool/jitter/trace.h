/* SPDX-License-Identifier: GPL-2.0-only */
/* How irqjitter turns trace records into observations. */
#ifndef JITTER_TRACE_H
#define JITTER_TRACE_H

#include "jitter/run.h"
#include "util/cpulist.h"

/* One trace record of interrupt work on a CPU. */
enum irq_event_type {
	IRQ_EVENT_UNREADABLE,
	IRQ_EVENT_HARD_ENTRY,
	IRQ_EVENT_HARD_EXIT,
	IRQ_EVENT_SOFT_RAISE,
	IRQ_EVENT_SOFT_ENTRY,
	IRQ_EVENT_SOFT_EXIT,
	IRQ_EVENT_NAPI,
};

struct irq_event {
	uint64_t ns; /* CLOCK_MONOTONIC */
	enum irq_event_type type;
	enum jitter_kind kind;
	int number; /* the IRQ or the vector; for NAPI, the work done */
	int result; /* a line's handler: 0 if it was not its device; NAPI: the budget */
	char name[JITTER_NAME_BYTES]; /* padded with NULs; untrusted */
	bool after_loss; /* records before this one were overwritten */
};

/*
 * Turns one CPU's entries, exits and raises into observations. Pairs are kept
 * by CPU, never by task: every idle task has pid 0.
 */
#define IRQ_PAIR_DEPTH \
	8 /* an IPI or a chained handler can run other handlers */
#define IRQ_PAIR_VECTORS 32

struct irq_open {
	struct irq_event entry;
	uint64_t nested_ns;
};

/* Zero all but @run and @cpu. */
struct irq_pairer {
	struct jitter_run *run;
	int cpu;
	struct irq_open hard[IRQ_PAIR_DEPTH];
	unsigned int depth;
	struct irq_open soft;
	bool in_soft;
	/* The first raise not yet served, or 0. */
	uint64_t raised_ns[IRQ_PAIR_VECTORS];
};

/*
 * Adds at most one observation to the open window. Events from before the
 * run's start only open pairs.
 */
int irq_pair(struct irq_pairer *pairer, const struct irq_event *event);

/* Drops the open pairs, whose other halves may be lost. */
void irq_pair_forget(struct irq_pairer *pairer);

/* Decodes raw trace records, by offsets taken from the events' format files. */

/* Offsets are of 32-bit fields; 0 means that the event has no such field. */
struct trace_layout {
	unsigned int id;
	enum irq_event_type type;
	enum jitter_kind kind;
	unsigned int number_at;
	unsigned int result_at;
	unsigned int name_at; /* a __data_loc string */
	const char *name; /* for an event that carries none, or NULL */
};

/* Sets all of @event but its time. A record that fits no layout is IRQ_EVENT_UNREADABLE. */
void trace_record_decode(const struct trace_layout *layouts, size_t nr_layouts,
			 const void *record, size_t size,
			 struct irq_event *event);

/* The events lost so far, from per_cpu/cpuN/stats. Returns 0 or -EBADMSG. */
int trace_stats_lost(const char *text, uint64_t *lost);

/*
 * A tracefs instance of our own that records interrupt work. It changes
 * nothing outside the instance, and never mounts tracefs.
 */
struct trace_request {
	const char *dir; /* NULL: wherever tracefs is mounted */
	const struct cpulist *cpus; /* NULL: all, and any that come online */
	uint64_t buffer_kb; /* for each of those */
	bool napi;
};

struct trace;
struct trace_cpu;

/* Sets it up, not yet recording. Close it even on failure. */
int trace_open(const struct trace_request *request, struct trace **out,
	       struct reason *why);
void trace_describe(const struct trace *trace, struct meta *facts);
int trace_record(struct trace *trace, bool on, struct reason *why);
/* Removes the instance; close its CPUs first. Accepts NULL. */
int trace_close(struct trace *trace, struct reason *why);

int trace_cpu_open(struct trace *trace, int cpu, struct trace_cpu **out,
		   struct reason *why);
/* Never blocks. Returns 1 with the next event, 0 if there is none yet, or -errno. */
int trace_cpu_next(struct trace_cpu *reader, struct irq_event *event);
/* The events that the kernel has lost on this CPU since the last call. */
int trace_cpu_lost(struct trace_cpu *reader, uint64_t *lost);
void trace_cpu_close(struct trace_cpu *reader);

/* irqjitter: interrupt handlers and softirqs, from the kernel's tracepoints. */
#define IRQ_DEFAULT_BUFFER_KB 2048

int irq_probe(struct jitter_run *run, const struct trace_request *request);

#endif
