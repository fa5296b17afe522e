/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracefs instance of our own that records interrupt work. It changes
 * nothing outside the instance, and never mounts tracefs.
 */
#ifndef JITTER_TRACE_H
#define JITTER_TRACE_H

#include "jitter/irq_event.h"
#include "util/cpulist.h"
#include "util/msg.h"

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

#endif
