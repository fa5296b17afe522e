/* SPDX-License-Identifier: GPL-2.0-only */
/* Interrupt activity per CPU and per source. Errors are -errno. */
#ifndef IRQ_PRINT_H
#define IRQ_PRINT_H

#include <stdio.h>

#include "irq/table.h"

struct irq_view {
	const struct irq_table *table; /* NULL: could not be read */
	const struct irq_counts *counts;
	uint64_t window_ns; /* 0: the counts are since boot */
	struct irq_cost cost;
};

struct irq_frame {
	struct irq_view hard, soft;
	double seconds; /* since the start */
	size_t max_sources; /* of each kind */
};

int interrupts_print_text(const struct irq_frame *frame, FILE *out);
int interrupts_print_json(const struct irq_frame *frame, FILE *out);

#endif
