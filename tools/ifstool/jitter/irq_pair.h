/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns one CPU's entries, exits and raises into observations. Pairs are kept
 * by CPU, never by task: every idle task has pid 0.
 */
#ifndef JITTER_IRQ_PAIR_H
#define JITTER_IRQ_PAIR_H

#include "jitter/irq_event.h"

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

#endif
