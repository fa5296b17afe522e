/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IRQ_PARSE_H
#define IRQ_PARSE_H

#include "irq/table.h"

#define IRQ_MAX_CPUS 16384
#define IRQ_MAX_ROWS (1 << 18)
#define IRQ_MAX_CELLS (1 << 27)

/*
 * Parses /proc/interrupts or /proc/softirqs. @text holds whole lines, and may
 * be fed in several pieces after irq_parse_begin(). Errors: -EBADMSG (no CPU
 * header, or a row that does not fit it, as when a CPU goes offline during the
 * read), -E2BIG (past the limits above), -ENOMEM.
 */
void irq_parse_begin(struct irq_table *table);
int irq_parse_lines(struct irq_table *table, const char *text, size_t len);
int irq_parse_end(struct irq_table *table);

/* All three steps. */
int irq_parse(struct irq_table *table, const char *text, size_t len);

#endif
