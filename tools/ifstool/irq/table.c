// SPDX-License-Identifier: GPL-2.0-only
#include "irq/irq.h"

#define NO_COLUMN SIZE_MAX

/*
 * No CPU takes an interrupt in less than this, which bounds what a wrap can
 * explain.
 */
#define MIN_INTERRUPT_NS 100
#define WRAP_SLACK (1U << 24)

struct differ {
	const struct irq_table *prev, *curr;
	struct irq_counts *counts;
	size_t *columns; /* prev's column for each of curr's */
	size_t cursor; /* where in prev the next row probably is */
	uint64_t max_wrap;
};

void irq_table_free(struct irq_table *table)
{
	free(table->cpus);
	free(table->rows);
	free(table->cells);
	memset(table, 0, sizeof(*table));
}

void irq_counts_free(struct irq_counts *counts)
{
	free(counts->cpus);
	free(counts->rows);
	memset(counts, 0, sizeof(*counts));
}

static bool is_numbered(const struct irq_row *row)
{
	return isdigit((unsigned char)row->label[0]);
}

static void match_columns(struct differ *d)
{
	const struct irq_table *prev = d->prev;
	size_t at = 0;

	for (size_t i = 0; i < d->curr->nr_cpus; i++) {
		unsigned int cpu = d->curr->cpus[i];

		while (prev && at < prev->nr_cpus && prev->cpus[at] < cpu)
			at++;
		d->counts->cpus[i].known =
			!prev || (at < prev->nr_cpus && prev->cpus[at] == cpu);
		d->columns[i] = d->counts->cpus[i].known ? at : NO_COLUMN;
	}
}

/*
 * By label and name: powerpc has two LOC rows, and a number can pass to another
 * device.
 */
static const uint32_t *find_earlier(struct differ *d, const struct irq_row *row)
{
	for (size_t n = 0; n < d->prev->nr_rows; n++) {
		size_t i = (d->cursor + n) % d->prev->nr_rows;
		const struct irq_row *old = &d->prev->rows[i];

		if (!strcmp(old->label, row->label) &&
		    !strcmp(old->name, row->name)) {
			d->cursor = i + 1;
			return irq_table_cells(d->prev, i);
		}
	}
	return NULL;
}

static bool has_restarted(const struct differ *d, const uint32_t *old,
			  const uint32_t *now)
{
	for (size_t i = 0; i < d->curr->nr_cpus; i++) {
		size_t col = d->columns[i];

		if (col != NO_COLUMN && now[i] < old[col] &&
		    (uint32_t)(now[i] - old[col]) > d->max_wrap)
			return true;
	}
	return false;
}

static void rank_on_cpu(struct irq_cpu_count *cpu, size_t row, uint32_t count)
{
	for (int i = IRQ_CPU_TOP - 1; i >= 0 && count > cpu->top[i].count;
	     i--) {
		if (i + 1 < IRQ_CPU_TOP)
			cpu->top[i + 1] = cpu->top[i];
		cpu->top[i].row = row;
		cpu->top[i].count = count;
	}
}

static void add_cell(struct differ *d, size_t row, size_t col, uint32_t count)
{
	enum irq_row_kind kind = d->curr->rows[row].kind;
	struct irq_row_count *source = &d->counts->rows[row];
	struct irq_cpu_count *cpu = &d->counts->cpus[col];

	source->total += count;
	source->active_cpus++;
	if (count > source->top_count) {
		source->top_count = count;
		source->top_cpu = d->curr->cpus[col];
	}
	cpu->active_sources++;
	if (kind != IRQ_ROW_SUMMARY)
		rank_on_cpu(cpu, row, count);
	if (kind != IRQ_ROW_DETAIL) {
		cpu->total += count;
		d->counts->total += count;
	}
}

static void add_row(struct differ *d, size_t index)
{
	const struct irq_row *row = &d->curr->rows[index];
	const uint32_t *now = irq_table_cells(d->curr, index);
	const uint32_t *old = d->prev ? find_earlier(d, row) : NULL;

	/*
	 * A row that appears may carry old counts: the kernel hides an IRQ
	 * without a handler.
	 */
	if (d->prev && !old) {
		d->counts->new_rows++;
		return;
	}
	if (row->kind == IRQ_ROW_GLOBAL) {
		d->counts->rows[index].total =
			(uint32_t)(now[0] - (old ? old[0] : 0));
		return;
	}
	if (old && is_numbered(row) && has_restarted(d, old, now)) {
		d->counts->restarted_rows++;
		old = NULL;
	}
	for (size_t i = 0; i < d->curr->nr_cpus; i++) {
		size_t col = d->columns[i];
		uint32_t count =
			col == NO_COLUMN ? 0 : now[i] - (old ? old[col] : 0);

		if (count)
			add_cell(d, index, i, count);
	}
}

int irq_counts_compute(struct irq_counts *counts, const struct irq_table *prev,
		       const struct irq_table *curr, uint64_t elapsed_ns)
{
	struct differ d = {
		.prev = prev,
		.curr = curr,
		.counts = counts,
		.columns = calloc(curr->nr_cpus + 1, sizeof(*d.columns)),
		.max_wrap = elapsed_ns / MIN_INTERRUPT_NS + WRAP_SLACK,
	};
	int err = -ENOMEM;

	irq_counts_free(counts);
	counts->cpus = calloc(curr->nr_cpus + 1, sizeof(*counts->cpus));
	counts->rows = calloc(curr->nr_rows + 1, sizeof(*counts->rows));
	if (d.columns && counts->cpus && counts->rows) {
		match_columns(&d);
		for (size_t i = 0; i < curr->nr_rows; i++)
			add_row(&d, i);
		err = 0;
	}
	free(d.columns);
	return err;
}

size_t irq_counts_rank(const struct irq_counts *counts,
		       const struct irq_table *table, size_t *rows, size_t max)
{
	size_t nr = 0;

	for (size_t i = 0; i < table->nr_rows; i++) {
		enum irq_row_kind kind = table->rows[i].kind;
		uint64_t total = counts->rows[i].total;
		size_t at = nr;

		if (!total || kind == IRQ_ROW_GLOBAL || kind == IRQ_ROW_SUMMARY)
			continue;
		while (at && counts->rows[rows[at - 1]].total < total)
			at--;
		if (at == max)
			continue;
		if (nr < max)
			nr++;
		memmove(rows + at + 1, rows + at,
			(nr - at - 1) * sizeof(*rows));
		rows[at] = i;
	}
	return nr;
}

/*
 * The description is "chip hwirq trigger handlers"; without a known trigger,
 * keep all of it.
 */
static const char *handlers_of(const char *name)
{
	static const char *const triggers[] = { "-edge ", "-fasteoi ",
						"-level ", " Edge ",
						" Level " };
	const char *handlers = name;

	for (size_t i = 0; i < sizeof(triggers) / sizeof(*triggers); i++) {
		const char *found = strstr(handlers, triggers[i]);

		if (found)
			handlers = found + strlen(triggers[i]);
	}
	return handlers;
}

struct phrase irq_row_title(const struct irq_row *row)
{
	if (is_numbered(row) && row->name[0])
		return phrase("%s %s", row->label, handlers_of(row->name));
	return phrase("%s", row->label);
}
