/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads /proc/interrupts or /proc/softirqs again and again. */
#ifndef IRQ_READER_H
#define IRQ_READER_H

#include "irq/table.h"
#include "util/file.h"
#include "util/msg.h"

/* Each read takes every IRQ's lock in turn, so it is itself interference. */
#define IRQ_MIN_INTERVAL_NS (20 * NSEC_PER_MSEC)

#define IRQ_FILE_HARD "/proc/interrupts"
#define IRQ_FILE_SOFT "/proc/softirqs"

/* Start it zeroed, with @file set. */
struct irq_reader {
	const char *file; /* under the sysroot */
	struct irq_table table; /* the latest reading */
	struct irq_counts counts; /* since the one before; at first, since boot */
	uint64_t window_ns; /* between the two; 0 at first */
	struct irq_cost cost; /* of the latest reading */

	struct irq_table spare;
	struct buffer buf;
	uint64_t read_ns;
};

/* After a failure, the earlier reading is still the baseline. */
int irq_reader_read(struct irq_reader *reader, struct reason *why);
void irq_reader_free(struct irq_reader *reader);

#endif
