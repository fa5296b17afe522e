// SPDX-License-Identifier: GPL-2.0-only
#include <libsmartcols.h>

#include "output/table.h"

#define MAX_COLUMNS 48

static bool is_known(const struct value *value)
{
	return value->known && (value->type != VALUE_TEXT || value->text) &&
	       (value->type != VALUE_NUMBER || !isnan(value->number));
}

struct phrase column_text(const struct column *column)
{
	const struct value *value = &column->value;

	if (!is_known(value))
		return phrase("-");
	if (*column->shown.s || value->type == VALUE_JSON)
		return phrase("%s", column->shown.s);
	if (value->type == VALUE_TEXT)
		return phrase("%s", value->text);
	if (value->type == VALUE_NS)
		return phrase("%s", text_ns((double)value->count).s);
	if (value->type == VALUE_NUMBER)
		return phrase("%.15g", value->number);
	return phrase("%" PRIu64, value->count);
}

static json_object *json_of(const struct value *value)
{
	if (!is_known(value))
		return NULL;
	if (value->type == VALUE_TEXT)
		return json_text(value->text);
	if (value->type == VALUE_NUMBER)
		return json_number(value->number);
	if (value->type == VALUE_BOOL)
		return json_object_new_boolean(value->count != 0);
	return value->type == VALUE_JSON ? json_object_get(value->json) :
					   json_u64(value->count);
}

static void release_values(const struct column *row, size_t nr)
{
	array_for_each(column, row, nr)
		if (column->value.type == VALUE_JSON)
			json_object_put(column->value.json);
}

json_object *columns_set(json_object *object, const struct column *row,
			 size_t nr)
{
	array_for_each(column, row, nr)
		if (column->key)
			json_set(object, column->key, json_of(&column->value));
	release_values(row, nr);
	return object;
}

/* Lists the columns that the table shows, in order. */
static size_t choose(const struct table *table, const struct column *row,
		     size_t nr, const struct column **shown)
{
	const char *place[MAX_COLUMNS];
	size_t len = 0;

	array_for_each(column, row, min_u64(nr, MAX_COLUMNS)) {
		const char *name = table->json ? column->key : column->title;
		const char *at = name && table->view ?
					 strstr(table->view,
						short_text(",%s,", name).s) :
					 name;
		size_t i = len;

		if (!at)
			continue;
		for (len++; table->view && i && place[i - 1] > at; i--) {
			place[i] = place[i - 1];
			shown[i] = shown[i - 1];
		}
		place[i] = at;
		shown[i] = column;
	}
	return len;
}

static bool aligns_right(const struct column *column)
{
	return column->value.type != VALUE_TEXT &&
	       column->value.type != VALUE_JSON;
}

void markdown_put(FILE *out, const char *text)
{
	char *safe = text_safe_dup(text);

	for (const char *c = safe; c && *c; c++)
		fprintf(out, "%s%c", strchr("\\`*_[]<>|&~$@#", *c) ? "\\" : "",
			*c);
	free(safe);
}

static void markdown_row(FILE *out, const struct column **shown, size_t nr,
			 bool head)
{
	for (size_t i = 0; i < nr; i++) {
		fputs("| ", out);
		markdown_put(out,
			     head ? shown[i]->title : column_text(shown[i]).s);
		fputc(' ', out);
	}
	fputs("|\n", out);
	for (size_t i = 0; head && i < nr; i++)
		fprintf(out, "%s%s", aligns_right(shown[i]) ? "|--:" : "|:--",
			i + 1 < nr ? "" : "|\n");
}

static int begin_text(struct table *table, const struct column **shown,
		      size_t nr)
{
	table->scols = scols_new_table();
	if (!table->scols)
		return -ENOMEM;
	/* Cells are made safe here, and are never cut to fit a terminal. */
	scols_table_enable_noencoding(table->scols, 1);
	scols_table_set_termforce(table->scols, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table->scols, "  ");
	for (size_t i = 0; i < nr; i++)
		if (!scols_table_new_column(
			    table->scols, shown[i]->title, 0,
			    aligns_right(shown[i]) ? SCOLS_FL_RIGHT : 0))
			return -ENOMEM;
	return 0;
}

static int text_row(struct table *table, const struct column **shown, size_t nr)
{
	int err = table->rows ? 0 : begin_text(table, shown, nr);
	struct libscols_line *line =
		err ? NULL : scols_table_new_line(table->scols, NULL);

	for (size_t i = 0; i < nr; i++) {
		char *safe = text_safe_dup(column_text(shown[i]).s);

		if (!line || !safe || scols_line_set_data(line, i, safe))
			err = -ENOMEM;
		free(safe);
	}
	return err;
}

json_object *table_add(struct table *table, const struct column *row, size_t nr)
{
	const struct column *shown[MAX_COLUMNS];
	size_t len = choose(table, row, nr, shown);
	json_object *object = NULL;

	if (table->json) {
		object = json_object_is_type(table->json, json_type_array) ?
				 json_item(table->json) :
				 json_child(table->json, row->value.text);
		for (size_t i = 0; i < len; i++)
			json_set(object, shown[i]->key,
				 json_of(&shown[i]->value));
	} else if (table->out) {
		fputs(table->apart && !table->rows ? "\n" : "", table->out);
		if (table->markdown && !table->rows)
			markdown_row(table->out, shown, len, true);
		if (table->markdown)
			markdown_row(table->out, shown, len, false);
		else if (!table->err)
			table->err = text_row(table, shown, len);
	}
	release_values(row, nr);
	table->rows++;
	return object;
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

int table_end(struct table *table)
{
	char *text = NULL;

	if (table->scols && !table->err)
		table->err = scols_print_table_to_string(table->scols, &text);
	if (!table->err)
		print_trimmed(text, table->out);
	free(text);
	scols_unref_table(table->scols);
	table->scols = NULL;
	table->rows = 0;
	return table->err;
}
