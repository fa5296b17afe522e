/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Interrupt counts as a capture wants them: cumulative, and wide enough not to
 * wrap.
 */
#ifndef IRQ_SERIES_H
#define IRQ_SERIES_H

#include "model/metric.h"
#include "irq/reader.h"

/* Start it zeroed, with @group and @reader.file set. */
struct irq_series {
	const char *group;
	struct irq_reader reader;
	struct reason why; /* the latest read failed; else "" */
	uint64_t due_ns;
	uint64_t total, *cpu_total; /* since the first read; by CPU id */
	size_t cpu_cap;
	struct irq_tally *source;
	size_t nr_sources, source_cap, cursor;
};

/*
 * Appends the counters to @reading, or none if the file cannot be read. Called
 * more than 50 times a second, it repeats the latest counts in between.
 */
int irq_series_sample(struct irq_series *series, struct snapshot *reading);
void irq_series_free(struct irq_series *series);

#endif
