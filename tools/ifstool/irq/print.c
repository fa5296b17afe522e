// SPDX-License-Identifier: GPL-2.0-only

#include "irq/irq.h"
#include "output/table.h"

/* NAN for counts since boot: 32-bit cells may have wrapped any number of times. */
static double rate_of(const struct irq_view *view, uint64_t count)
{
	if (!view->window_ns)
		return NAN;
	return round((double)count * 1e10 / (double)view->window_ns) / 10;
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

/* In text, a rate where there is a window; in JSON, the count and that rate. */
static void count_columns(struct column *row, const struct irq_view *view,
			  const char *rate_title, const char *title, bool known,
			  uint64_t count)
{
	double rate = rate_of(view, count);

	row[0] = (struct column){ view->window_ns ? NULL : title, "total",
				  value_if(known, value_count(count)) };
	row[1] = (struct column){};
	if (view->window_ns)
		row[1] = (struct column){ rate_title, "per_s",
					  value_if(known, value_number(rate)),
					  short_text("%.*f", count && rate < 10,
						     rate) };
}

#define CPU_COLUMNS 4

/* @cpu is NULL for one that @view lacks. @busiest is room for a cell. */
static void cpu_columns(struct column *row, const struct irq_view *view,
			const struct irq_cpu_count *cpu, bool soft,
			struct phrase *busiest)
{
	bool known = cpu && cpu->known;

	*busiest = (struct phrase){};
	for (int i = 0; known && i < 2 - soft && cpu->top[i].count; i++)
		phrase_add(busiest, "%s%.32s %.0f%%", i ? ", " : "",
			   irq_row_title(&view->table->rows[cpu->top[i].row]).s,
			   fmin(100, 100.0 * cpu->top[i].count /
					     (double)cpu->total));
	count_columns(row, view, soft ? "SOFTIRQS/S" : "IRQS/S",
		      soft ? "SOFTIRQS" : "IRQS", known,
		      known ? cpu->total : 0);
	row[2] = (struct column){
		soft ? "KINDS" : "SOURCES", "active_sources",
		value_number(known ? (double)cpu->active_sources : NAN)
	};
	row[3] = (struct column){
		"BUSIEST", NULL, value_if(*busiest->s, value_text(busiest->s))
	};
}

static void total_columns(struct column *row, const struct irq_view *view)
{
	count_columns(row, view, "", "", view->table,
		      view->table ? view->counts->total : 0);
	row[2] = (struct column){ "", NULL, value_text("") };
	row[3] = row[2];
}

static int print_cpus(const struct irq_frame *frame, FILE *out)
{
	const struct irq_view *hard = &frame->hard;
	struct irq_view soft = frame->soft;
	struct column row[1 + 2 * CPU_COLUMNS];
	struct table table = { out };
	struct phrase busiest[2];
	size_t soft_column = 0;

	soft.window_ns = soft.table ? soft.window_ns : hard->window_ns;
	for (size_t i = 0; i < hard->table->nr_cpus; i++) {
		unsigned int cpu = hard->table->cpus[i];

		row[0] = (struct column){ "CPU", NULL, value_number(cpu) };
		cpu_columns(row + 1, hard, &hard->counts->cpus[i], false,
			    &busiest[0]);
		cpu_columns(row + 1 + CPU_COLUMNS, &soft,
			    find_cpu(&soft, cpu, &soft_column), true,
			    &busiest[1]);
		table_row(&table, row);
	}
	row[0] = (struct column){ "", NULL, value_text("total") };
	total_columns(row + 1, hard);
	total_columns(row + 1 + CPU_COLUMNS, &soft);
	table_row(&table, row);
	return table_end(&table);
}

static int source_rows(struct table *table, const struct irq_view *view,
		       const char *kind, size_t max)
{
	size_t *ranked = calloc(view->table->nr_rows + 1, sizeof(*ranked));
	size_t nr = ranked ? irq_counts_rank(view->counts, view->table, ranked,
					     max) :
			     0;

	for (size_t i = 0; i < nr; i++) {
		const struct irq_row_count *count =
			&view->counts->rows[ranked[i]];
		const struct irq_row *source = &view->table->rows[ranked[i]];
		struct phrase title = irq_row_title(source);
		struct column row[] = {
			{ NULL, "source", value_text(title.s) },
			{ kind, "label", value_text(source->label) },
			{ "DESCRIPTION", "description",
			  value_text(source->name) },
			[5] = { "CPUS", "active_cpus",
				value_number(count->active_cpus) },
			{ NULL, "top_cpu", value_number(count->top_cpu) },
			{ "MOST-ON", NULL, value_text(""),
			  short_text("cpu%u %.0f%%", count->top_cpu,
				     100.0 * count->top_count /
					     (double)count->total) },
		};

		count_columns(row + 3, view, "PER-SEC", "COUNT", true,
			      count->total);
		table_row(table, row);
	}
	free(ranked);
	return ranked ? table_end(table) : -ENOMEM;
}

static void print_footer(const struct irq_frame *frame, FILE *out)
{
	const struct irq_view *hard = &frame->hard, *soft = &frame->soft;

	fputc('\n', out);
	for (size_t i = 0; i < hard->table->nr_rows; i++)
		if (hard->table->rows[i].kind == IRQ_ROW_GLOBAL &&
		    hard->counts->rows[i].total)
			text_line(out,
				  "%s: %" PRIu64
				  ", on no CPU and not in the total",
				  hard->table->rows[i].label,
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
	struct table table = {
		out, .view = ",IRQ,PER-SEC,COUNT,CPUS,MOST-ON,DESCRIPTION,",
		.apart = true
	};
	int err;

	if (frame->hard.window_ns)
		fprintf(out, "At %.3f s, over the last %s:\n", frame->seconds,
			text_ns((double)frame->hard.window_ns).s);
	else
		fputs("Since boot (each count wraps at 2^32):\n", out);
	err = print_cpus(frame, out) ?:
				       source_rows(&table, &frame->hard, "IRQ",
						   frame->max_sources);
	table.view = ",SOFTIRQ,PER-SEC,COUNT,CPUS,MOST-ON,";
	if (!err && frame->soft.table)
		err = source_rows(&table, &frame->soft, "SOFTIRQ",
				  frame->max_sources);
	print_footer(frame, out);
	return err;
}

static void fill_view(json_object *object, const struct irq_view *view,
		      size_t max_sources)
{
	const struct irq_table *table = view->table;
	struct column row[1 + CPU_COLUMNS];
	struct phrase unused;
	json_object *part;

	count_columns(row, view, NULL, NULL, true, view->counts->total);
	part = json_list(columns_set(object, row, 2), "cpus");
	for (size_t i = 0; i < table->nr_cpus; i++) {
		const struct irq_cpu_count *cpu = &view->counts->cpus[i];
		json_object *busiest;

		row[0] = (struct column){ NULL, "cpu",
					  value_number(table->cpus[i]) };
		cpu_columns(row + 1, view, cpu, false, &unused);
		busiest = json_list(columns_set(json_item(part), row,
						ARRAY_SIZE(row)),
				    "busiest");
		for (int top = 0; top < IRQ_CPU_TOP && cpu->top[top].count;
		     top++) {
			json_object *source = json_item(busiest);

			json_set_text(
				source, "source",
				irq_row_title(&table->rows[cpu->top[top].row])
					.s);
			json_set_u64(source, "total", cpu->top[top].count);
		}
	}
	source_rows(&(struct table){ .json = json_list(object, "sources") },
		    view, NULL, max_sources);
	part = json_child(object, "global");
	for (size_t i = 0; i < table->nr_rows; i++)
		if (table->rows[i].kind == IRQ_ROW_GLOBAL)
			json_set_u64(part, table->rows[i].label,
				     view->counts->rows[i].total);
	json_set_number(object, "new_sources", view->counts->new_rows);
	json_set_number(object, "restarted_sources",
			view->counts->restarted_rows);
	part = json_child(object, "read");
	json_set_u64(part, "wall_ns", view->cost.wall_ns);
	json_set_u64(part, "cpu_ns", view->cost.cpu_ns);
	json_set_u64(part, "bytes", view->cost.bytes);
}

int interrupts_print_json(const struct irq_frame *frame, FILE *out)
{
	json_object *line = json_object_new_object();

	if (frame->hard.window_ns) {
		json_set_number(line, "t", round(frame->seconds * 1e3) / 1e3);
		json_set_u64(line, "window_ns", frame->hard.window_ns);
	}
	fill_view(line, &frame->hard, frame->max_sources);
	if (frame->soft.table)
		fill_view(json_child(line, "softirqs"), &frame->soft,
			  frame->max_sources);
	else
		json_set(line, "softirqs", NULL);
	return json_print(line, out);
}
