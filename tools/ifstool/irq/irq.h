/* SPDX-License-Identifier: GPL-2.0-only */
/* Interrupt and softirq counts, from /proc. */
#ifndef IRQ_IRQ_H
#define IRQ_IRQ_H

#include "model/metric.h"
#include "util/file.h"
#include "util/text.h"

/*
 * One reading of /proc/interrupts or /proc/softirqs, and what changed between
 * two.
 */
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

/* Reads /proc/interrupts or /proc/softirqs again and again. */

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

/*
 * Interrupt counts as a capture wants them: cumulative, and wide enough not to
 * wrap.
 */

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

/* Interrupt activity per CPU and per source. Errors are -errno. */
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
