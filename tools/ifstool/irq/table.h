/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One reading of /proc/interrupts or /proc/softirqs, and what changed between
 * two.
 */
#ifndef IRQ_TABLE_H
#define IRQ_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/text.h"

#define IRQ_LABEL_MAX 24
#define IRQ_NAME_MAX 160

enum irq_row_kind {
	IRQ_ROW_PLAIN,
	/* ERR, MIS: one count, in the first cell, that belongs to no CPU */
	IRQ_ROW_GLOBAL,
	/* s390's EXT, I/O, AIO: in the totals, but not ranked as a source */
	IRQ_ROW_SUMMARY,
	/* already counted by a summary row: ranked, but not in the totals */
	IRQ_ROW_DETAIL,
};

struct irq_row {
	char label[IRQ_LABEL_MAX]; /* "24", "LOC", "NET_RX" */
	char name[IRQ_NAME_MAX]; /* the description, with runs of blanks made one */
	enum irq_row_kind kind;
};

/* Zero-initialise. The arrays are reused from one reading to the next. */
struct irq_table {
	size_t nr_cpus, nr_rows;
	unsigned int *cpus; /* the id of each column, ascending */
	struct irq_row *rows;
	uint32_t *cells; /* nr_rows by nr_cpus */
	size_t max_cpus, max_rows, max_cells;
};

#define IRQ_CPU_TOP 3

struct irq_cpu_count {
	bool known; /* false for a CPU that the earlier reading did not have */
	uint64_t total;
	unsigned int active_sources;
	struct {
		size_t row;
		uint32_t count; /* 0: unused */
	} top[IRQ_CPU_TOP];
};

struct irq_row_count {
	uint64_t total;
	unsigned int active_cpus;
	unsigned int top_cpu; /* an id, valid if active_cpus */
	uint32_t top_count;
};

/* Zero-initialise. Indexed like the later table's columns and rows. */
struct irq_counts {
	struct irq_cpu_count *cpus;
	struct irq_row_count *rows;
	uint64_t total;
	unsigned int new_rows; /* had no earlier reading: not counted */
	unsigned int restarted_rows; /* allocated again: counted from 0 */
};

/* What one reading took, with its parsing. */
struct irq_cost {
	uint64_t wall_ns, cpu_ns, bytes;
};

static inline uint32_t *irq_table_cells(const struct irq_table *table,
					size_t row)
{
	return table->cells + row * table->nr_cpus;
}

void irq_table_free(struct irq_table *table);

/* The interrupts between two readings; since boot if @prev is NULL. */
int irq_counts_compute(struct irq_counts *counts, const struct irq_table *prev,
		       const struct irq_table *curr, uint64_t elapsed_ns);
void irq_counts_free(struct irq_counts *counts);

/*
 * Stores the indexes of the at most @max busiest sources in @rows, and returns
 * how many.
 */
size_t irq_counts_rank(const struct irq_counts *counts,
		       const struct irq_table *table, size_t *rows, size_t max);

/*
 * "24 eth0-rx-0" or "LOC": the label, and for a numbered IRQ the device behind
 * it.
 */
struct phrase irq_row_title(const struct irq_row *row);
#define IRQ_TITLE_MAX (IRQ_LABEL_MAX + IRQ_NAME_MAX)

#endif
