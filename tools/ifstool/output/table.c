// SPDX-License-Identifier: GPL-2.0-only
#include <libsmartcols.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "output/table.h"
#include "util/text.h"

struct table {
	struct libscols_table *scols;
	struct libscols_line *line;
	size_t columns, cells;
	bool failed;
};

struct table *table_new(const struct table_column *columns, size_t count)
{
	struct table *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->columns = count;
	table->scols = scols_new_table();
	if (!table->scols) {
		free(table);
		return NULL;
	}
	/* Cells are made safe here, and are never cut to fit a terminal. */
	scols_table_enable_noencoding(table->scols, 1);
	scols_table_set_termforce(table->scols, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table->scols, "  ");
	for (size_t i = 0; i < count; i++)
		if (!scols_table_new_column(table->scols, columns[i].title, 0,
					    columns[i].right ? SCOLS_FL_RIGHT :
							       0))
			table->failed = true;
	return table;
}

void table_cell(struct table *table, const char *fmt, ...)
{
	char text[8192], *safe;
	size_t column;
	va_list args;

	if (!table || table->failed)
		return;
	column = table->cells++ % table->columns;
	if (!column)
		table->line = scols_table_new_line(table->scols, NULL);
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	safe = table->line ? text_safe_dup(text) : NULL;
	if (!safe || scols_line_set_data(table->line, column, safe))
		table->failed = true;
	free(safe);
}

/* Empty cells at the end of a row would leave trailing spaces. */
static void print_trimmed(char *text, FILE *out)
{
	while (text && *text) {
		char *line = strsep(&text, "\n");
		int len = (int)strlen(line);

		while (len && line[len - 1] == ' ')
			len--;
		fprintf(out, "%.*s\n", len, line);
	}
}

int table_print(struct table *table, FILE *out)
{
	char *text = NULL;
	int err = -ENOMEM;

	if (!table)
		return err;
	if (!table->failed)
		err = scols_print_table_to_string(table->scols, &text);
	if (!err)
		print_trimmed(text, out);
	free(text);
	scols_unref_table(table->scols);
	free(table);
	return err;
}
