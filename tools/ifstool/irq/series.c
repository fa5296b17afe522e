// SPDX-License-Identifier: GPL-2.0-only

#include "irq/irq.h"

struct irq_tally {
	char name[sizeof(IRQ_EXTRA_SOURCE) + IRQ_TITLE_MAX];
	uint64_t count;
	bool listed; /* in the latest reading */
};

static struct irq_tally *find_tally(struct irq_series *s,
				    const struct irq_row *row)
{
	struct irq_tally tally = {};

	snprintf(tally.name, sizeof(tally.name), IRQ_EXTRA_SOURCE "%.*s",
		 IRQ_TITLE_MAX, irq_row_title(row).s);
	for (size_t n = 0; n < s->nr_sources; n++) {
		struct irq_tally *known =
			&s->source[s->cursor++ % s->nr_sources];

		if (!strcmp(known->name, tally.name))
			return known;
	}
	if (array_reserve(s->source, s->source_cap, s->nr_sources + 1))
		return NULL;
	s->source[s->nr_sources] = tally;
	return &s->source[s->nr_sources++];
}

static bool has_ever_counted(const struct irq_table *table, size_t row)
{
	const uint32_t *cells = irq_table_cells(table, row);

	for (size_t i = 0; i < table->nr_cpus; i++)
		if (cells[i])
			return true;
	return false;
}

/* Sources that never fired are left out: a large host has thousands. */
static int add_sources(struct irq_series *s)
{
	const struct irq_reader *reader = &s->reader;
	size_t kept = 0;

	for (size_t i = 0; i < reader->table.nr_rows; i++) {
		const struct irq_row *row = &reader->table.rows[i];
		struct irq_tally *tally;

		if (row->kind == IRQ_ROW_GLOBAL ||
		    row->kind == IRQ_ROW_SUMMARY ||
		    !has_ever_counted(&reader->table, i))
			continue;
		tally = find_tally(s, row);
		if (!tally)
			return -ENOMEM;
		tally->listed = true;
		if (reader->window_ns)
			tally->count += reader->counts.rows[i].total;
	}
	for (size_t i = 0; i < s->nr_sources; i++) {
		if (!s->source[i].listed)
			continue;
		s->source[kept] = s->source[i];
		s->source[kept++].listed = false;
	}
	s->nr_sources = kept;
	s->cursor = 0;
	return 0;
}

static int accumulate(struct irq_series *s)
{
	const struct irq_reader *reader = &s->reader;
	const struct irq_table *table = &reader->table;

	if (array_reserve(s->cpu_total, s->cpu_cap,
			  table->cpus[table->nr_cpus - 1] + 1))
		return -ENOMEM;
	for (size_t i = 0; reader->window_ns && i < table->nr_cpus; i++) {
		s->cpu_total[table->cpus[i]] += reader->counts.cpus[i].total;
		s->total += reader->counts.cpus[i].total;
	}
	return add_sources(s);
}

static int append(const struct irq_series *s, struct snapshot *reading)
{
	const struct irq_table *table = &s->reader.table;
	int err = snapshot_add_counter(reading, s->group, IRQ_EXTRA_TOTAL,
				       s->total);
	char name[32];

	for (size_t i = 0; i < table->nr_cpus && !err; i++) {
		snprintf(name, sizeof(name), IRQ_EXTRA_CPU "%u",
			 table->cpus[i]);
		err = snapshot_add_counter(reading, s->group, name,
					   s->cpu_total[table->cpus[i]]);
	}
	for (size_t i = 0; i < s->nr_sources && !err; i++)
		err = snapshot_add_counter(reading, s->group, s->source[i].name,
					   s->source[i].count);
	return err;
}

int irq_series_sample(struct irq_series *s, struct snapshot *reading)
{
	uint64_t now = clock_mono_ns();

	if (now >= s->due_ns) {
		/*
		 * Half an interval of slack, so that a caller at the limit
		 * loses none.
		 */
		s->due_ns = max_u64(s->due_ns + IRQ_MIN_INTERVAL_NS,
				    now + IRQ_MIN_INTERVAL_NS / 2);
		s->why.text[0] = '\0';
		if (!irq_reader_read(&s->reader, &s->why) && accumulate(s))
			return no_memory(&s->why);
	}
	return s->why.text[0] ? 0 : append(s, reading);
}

void irq_series_free(struct irq_series *s)
{
	irq_reader_free(&s->reader);
	free(s->cpu_total);
	free(s->source);
}
