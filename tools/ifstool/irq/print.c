// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "irq/print.h"
#include "output/json.h"
#include "output/table.h"
#include "util/text.h"

struct title {
	char s[IRQ_TITLE_MAX];
};

static struct title title_of(const struct irq_view *view, size_t row)
{
	struct title title;

	irq_row_title(&view->table->rows[row], title.s, sizeof(title.s));
	return title;
}

/* NAN for counts since boot: 32-bit cells may have wrapped any number of times. */
static double rate_of(const struct irq_view *view, uint64_t count)
{
	if (!view->window_ns)
		return NAN;
	return round((double)count * 1e10 / (double)view->window_ns) / 10;
}

/* Returns the busiest rows, for the caller to free. */
static size_t *rank(const struct irq_view *view, size_t max, size_t *nr)
{
	size_t *rows = calloc(view->table->nr_rows + 1, sizeof(*rows));

	*nr = rows ? irq_counts_rank(view->counts, view->table, rows, max) : 0;
	return rows;
}

/* Softirqs have a column for each possible CPU, interrupts for each online one. */
static const struct irq_cpu_count *find_cpu(const struct irq_view *view,
					    unsigned int cpu, size_t *column)
{
	const struct irq_table *table = view->table;

	while (table && *column < table->nr_cpus && table->cpus[*column] < cpu)
		++*column;
	if (!table || *column == table->nr_cpus || table->cpus[*column] != cpu)
		return NULL;
	return &view->counts->cpus[*column];
}

static void count_cell(struct table *table, const struct irq_view *view,
		       uint64_t count)
{
	if (view->window_ns)
		table_cell(table, "%.*f", count && rate_of(view, count) < 10,
			   rate_of(view, count));
	else
		table_cell(table, "%" PRIu64, count);
}

static void busiest_cell(struct table *table, const struct irq_view *view,
			 const struct irq_cpu_count *cpu, int max)
{
	char text[IRQ_CPU_TOP * 64] = "-";
	size_t len = 0;

	for (int i = 0; i < max && cpu->top[i].count; i++)
		len += snprintf(text + len, sizeof(text) - len,
				"%s%.32s %.0f%%", i ? ", " : "",
				title_of(view, cpu->top[i].row).s,
				fmin(100, 100.0 * cpu->top[i].count /
						  (double)cpu->total));
	table_cell(table, "%s", text);
}

static void cpu_cells(struct table *table, const struct irq_view *view,
		      const struct irq_cpu_count *cpu, int max_busiest)
{
	if (!cpu || !cpu->known) {
		for (int i = 0; i < 3; i++)
			table_cell(table, "-");
		return;
	}
	count_cell(table, view, cpu->total);
	table_cell(table, "%u", cpu->active_sources);
	busiest_cell(table, view, cpu, max_busiest);
}

static void total_cells(struct table *table, const struct irq_view *view)
{
	if (view->table)
		count_cell(table, view, view->counts->total);
	else
		table_cell(table, "-");
	table_cell(table, "%s", "");
	table_cell(table, "%s", "");
}

static int print_cpus(const struct irq_frame *frame, FILE *out)
{
	const struct irq_view *hard = &frame->hard, *soft = &frame->soft;
	const struct table_column columns[] = {
		{ "CPU", true },
		{ hard->window_ns ? "IRQS/S" : "IRQS", true },
		{ "SOURCES", true },
		{ "BUSIEST" },
		{ hard->window_ns ? "SOFTIRQS/S" : "SOFTIRQS", true },
		{ "KINDS", true },
		{ "BUSIEST" },
	};
	struct table *table = table_new(columns, ARRAY_SIZE(columns));
	size_t soft_column = 0;

	for (size_t i = 0; i < hard->table->nr_cpus; i++) {
		unsigned int cpu = hard->table->cpus[i];

		table_cell(table, "%u", cpu);
		cpu_cells(table, hard, &hard->counts->cpus[i], 2);
		cpu_cells(table, soft, find_cpu(soft, cpu, &soft_column), 1);
	}
	table_cell(table, "total");
	total_cells(table, hard);
	total_cells(table, soft);
	return table_print(table, out);
}

static int print_sources(const struct irq_view *view, const char *kind,
			 size_t max, FILE *out)
{
	const struct table_column columns[] = {
		{ kind },
		{ view->window_ns ? "PER-SEC" : "COUNT", true },
		{ "CPUS", true },
		{ "MOST-ON" },
		{ "DESCRIPTION" },
	};
	size_t nr, *rows = rank(view, max, &nr);
	/* Softirqs have no description. */
	size_t nr_columns = ARRAY_SIZE(columns) - !strcmp(kind, "SOFTIRQ");
	struct table *table = nr ? table_new(columns, nr_columns) : NULL;

	for (size_t i = 0; i < nr; i++) {
		const struct irq_row_count *count =
			&view->counts->rows[rows[i]];
		const struct irq_row *row = &view->table->rows[rows[i]];

		table_cell(table, "%s", row->label);
		count_cell(table, view, count->total);
		table_cell(table, "%u", count->active_cpus);
		table_cell(table, "cpu%u %.0f%%", count->top_cpu,
			   100.0 * count->top_count / (double)count->total);
		if (nr_columns == ARRAY_SIZE(columns))
			table_cell(table, "%s", row->name);
	}
	free(rows);
	if (!nr)
		return 0;
	fputc('\n', out);
	return table_print(table, out);
}

static void print_footer(const struct irq_frame *frame, FILE *out)
{
	const struct irq_view *hard = &frame->hard, *soft = &frame->soft;
	char label[4 * IRQ_LABEL_MAX];

	fputc('\n', out);
	for (size_t i = 0; i < hard->table->nr_rows; i++)
		if (hard->table->rows[i].kind == IRQ_ROW_GLOBAL &&
		    hard->counts->rows[i].total)
			fprintf(out,
				"%s: %" PRIu64
				", on no CPU and not in the total\n",
				text_safe(label, sizeof(label),
					  hard->table->rows[i].label),
				hard->counts->rows[i].total);
	if (hard->counts->new_rows)
		fprintf(out, "New sources, counted from the next window: %u\n",
			hard->counts->new_rows);
	fprintf(out, "This read took %s (%s of CPU) for %" PRIu64 " bytes.\n",
		text_ns((double)(hard->cost.wall_ns + soft->cost.wall_ns)).s,
		text_ns((double)(hard->cost.cpu_ns + soft->cost.cpu_ns)).s,
		hard->cost.bytes + soft->cost.bytes);
}

int interrupts_print_text(const struct irq_frame *frame, FILE *out)
{
	int err;

	if (frame->hard.window_ns)
		fprintf(out, "At %.3f s, over the last %s:\n", frame->seconds,
			text_ns((double)frame->hard.window_ns).s);
	else
		fputs("Since boot (each count wraps at 2^32):\n", out);
	err = print_cpus(frame, out) ?:
		      print_sources(&frame->hard, "IRQ", frame->max_sources,
				    out);
	if (!err && frame->soft.table)
		err = print_sources(&frame->soft, "SOFTIRQ", frame->max_sources,
				    out);
	print_footer(frame, out);
	return err;
}

static void set_count(json_object *object, const struct irq_view *view,
		      bool known, uint64_t count)
{
	json_set(object, "total", known ? json_u64(count) : NULL);
	if (view->window_ns)
		json_set(object, "per_s",
			 known ? json_number(rate_of(view, count)) : NULL);
}

static json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	if (array && !json_object_array_add(array, object))
		return object;
	json_object_put(object);
	return NULL;
}

static void fill_cpu(json_object *object, const struct irq_view *view,
		     size_t column)
{
	const struct irq_cpu_count *cpu = &view->counts->cpus[column];
	json_object *busiest;

	json_set(object, "cpu", json_number(view->table->cpus[column]));
	set_count(object, view, cpu->known, cpu->total);
	json_set(object, "active_sources",
		 cpu->known ? json_number(cpu->active_sources) : NULL);
	busiest = json_set(object, "busiest", json_object_new_array());
	for (int i = 0; i < IRQ_CPU_TOP && cpu->top[i].count; i++) {
		json_object *source = append_object(busiest);

		json_set(source, "source",
			 json_text(title_of(view, cpu->top[i].row).s));
		json_set(source, "total", json_u64(cpu->top[i].count));
	}
}

static void fill_source(json_object *object, const struct irq_view *view,
			size_t index)
{
	const struct irq_row_count *count = &view->counts->rows[index];
	const struct irq_row *row = &view->table->rows[index];

	json_set(object, "source", json_text(title_of(view, index).s));
	json_set(object, "label", json_text(row->label));
	json_set(object, "description", json_text(row->name));
	set_count(object, view, true, count->total);
	json_set(object, "active_cpus", json_number(count->active_cpus));
	json_set(object, "top_cpu", json_number(count->top_cpu));
}

static void fill_view(json_object *object, const struct irq_view *view,
		      size_t max_sources)
{
	const struct irq_table *table = view->table;
	size_t nr, *rows = rank(view, max_sources, &nr);
	json_object *part;

	set_count(object, view, true, view->counts->total);
	part = json_set(object, "cpus", json_object_new_array());
	for (size_t i = 0; i < table->nr_cpus; i++)
		fill_cpu(append_object(part), view, i);
	part = json_set(object, "sources", json_object_new_array());
	for (size_t i = 0; i < nr; i++)
		fill_source(append_object(part), view, rows[i]);
	part = json_set(object, "global", json_object_new_object());
	for (size_t i = 0; i < table->nr_rows; i++)
		if (table->rows[i].kind == IRQ_ROW_GLOBAL)
			json_set(part, table->rows[i].label,
				 json_u64(view->counts->rows[i].total));
	json_set(object, "new_sources", json_number(view->counts->new_rows));
	json_set(object, "restarted_sources",
		 json_number(view->counts->restarted_rows));
	part = json_set(object, "read", json_object_new_object());
	json_set(part, "wall_ns", json_u64(view->cost.wall_ns));
	json_set(part, "cpu_ns", json_u64(view->cost.cpu_ns));
	json_set(part, "bytes", json_u64(view->cost.bytes));
	free(rows);
}

int interrupts_print_json(const struct irq_frame *frame, FILE *out)
{
	json_object *line = json_object_new_object();

	if (frame->hard.window_ns) {
		json_set(line, "t",
			 json_number(round(frame->seconds * 1e3) / 1e3));
		json_set(line, "window_ns", json_u64(frame->hard.window_ns));
	}
	fill_view(line, &frame->hard, frame->max_sources);
	if (frame->soft.table)
		fill_view(json_set(line, "softirqs", json_object_new_object()),
			  &frame->soft, frame->max_sources);
	else
		json_set(line, "softirqs", NULL);
	return json_print(line, out);
}
