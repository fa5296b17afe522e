/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes raw trace records, by offsets taken from the events' format files. */
#ifndef JITTER_TRACE_RECORD_H
#define JITTER_TRACE_RECORD_H

#include "jitter/irq_event.h"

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

#endif
