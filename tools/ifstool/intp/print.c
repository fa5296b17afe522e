// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "intp/print.h"
#include "output/json.h"
#include "output/table.h"

static const char *backend_of(const struct metric_value *v)
{
	return v->backend[0] ? v->backend : "none";
}

void intp_print_header(const struct metric_value *values, FILE *out)
{
	fputs("# v2 backends:", out);
	for (int id = 0; id < METRIC_NR; id++)
		fprintf(out, " %s=%s", metric_info[id].name,
			backend_of(&values[id]));
	for (int id = 0; id < METRIC_NR; id++)
		fprintf(out, "%c%s", id ? '\t' : '\n', metric_info[id].name);
	fputc('\n', out);
}

/* printf() rounds half to even, as intp's converter does. */
static void print_row(const struct metric_value *values, char separator,
		      const char *missing, double ceiling, FILE *out)
{
	for (int id = 0; id < METRIC_NR; id++) {
		if (isnan(values[id].percent))
			fputs(missing, out);
		else
			fprintf(out, "%.0f", fmin(values[id].percent, ceiling));
		fputc(id + 1 < METRIC_NR ? separator : '\n', out);
	}
}

void intp_print_tsv(const struct metric_value *values, const char *missing,
		    FILE *out)
{
	print_row(values, '\t', missing ?: "--", INFINITY, out);
}

void intp_print_meyer(const struct metric_value *values, const char *missing,
		      FILE *out)
{
	print_row(values, ';', missing ?: "", 100, out);
}

static json_object *three_decimals(double value)
{
	char digits[32];

	if (!isfinite(value) || value > 1e15)
		return json_number(value);
	snprintf(digits, sizeof(digits), "%.3f", value);
	return json_object_new_double_s(value, digits);
}

static json_object *metric_json(enum metric_id id, const struct metric_value *v)
{
	json_object *object = json_object_new_object();

	json_set(object, "v", three_decimals(v->percent));
	json_set(object, "status", json_text(metric_status(v)));
	json_set(object, "backend", json_text(backend_of(v)));
	if (v->note[0])
		json_set(object, "note", json_text(v->note));
	json_set(object, "scope", json_text(metric_scope(v)));
	json_set(object, "value", json_number(metric_round(v->value)));
	json_set(object, "unit", json_text(metric_info[id].key));
	if (v->device[0])
		json_set(object, "device", json_text(v->device));
	if (id == METRIC_BLK)
		json_set(object, "own_bytes_per_s",
			 json_number(round(v->own_bytes_per_s)));
	return object;
}

int intp_print_json(const struct metric_value *values, double seconds,
		    FILE *out)
{
	json_object *line = json_object_new_object();

	json_set(line, "t", three_decimals(seconds));
	for (int id = 0; id < METRIC_NR; id++)
		json_set(line, metric_info[id].name,
			 metric_json(id, &values[id]));
	return json_print(line, out);
}

static void print_family(const char *name, const char *help, FILE *out)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static void print_value(enum metric_id id, const char *unit, const char *scope,
			double value, FILE *out)
{
	if (!isnan(value))
		fprintf(out,
			"intp_v2_value{metric=\"%s\",unit=\"%s\",scope=\"%s\"} %.15g\n",
			metric_info[id].name, unit, scope, metric_round(value));
}

/* Every label's value is a constant of ours, so none needs escaping. */
void intp_print_prometheus(const struct metric_value *values, FILE *out)
{
	print_family("intp_v2", "An intp metric, as a percentage.", out);
	for (int id = 0; id < METRIC_NR; id++)
		if (!isnan(values[id].percent))
			fprintf(out,
				"intp_v2{metric=\"%s\",backend=\"%s\",status=\"%s\"} %.3f\n",
				metric_info[id].name, values[id].backend,
				metric_status(&values[id]), values[id].percent);
	print_family(
		"intp_v2_value",
		"An intp metric in its own unit, for the target or the host.",
		out);
	for (int id = 0; id < METRIC_NR; id++) {
		print_value(id, metric_info[id].key, metric_scope(&values[id]),
			    values[id].value, out);
		print_value(id, "own_bytes_per_s", "target",
			    values[id].own_bytes_per_s, out);
	}
}

int intp_print_table(const struct metric_value *values, FILE *out)
{
	static const struct table_column columns[] = {
		{ "METRIC" }, { "%", true }, { "VALUE", true }, { "STATUS" },
		{ "SCOPE" },  { "BACKEND" }, { "DEVICE" },	{ "NOTE" },
	};
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	for (int id = 0; id < METRIC_NR; id++) {
		const struct metric_value *v = &values[id];

		table_cell(table, "%s", metric_info[id].name);
		if (isnan(v->percent))
			table_cell(table, "-");
		else
			table_cell(table, "%.1f", v->percent);
		table_cell(table, "%s", metric_text(id, v->value).s);
		table_cell(table, "%s", metric_status(v));
		table_cell(table, "%s", metric_scope(v));
		table_cell(table, "%s", backend_of(v));
		table_cell(table, "%s", v->device[0] ? v->device : "-");
		if (isnan(v->own_bytes_per_s))
			table_cell(table, "%s", v->note);
		else
			table_cell(
				table, "the target's own I/O: %s",
				metric_text(METRIC_NETP, v->own_bytes_per_s).s);
	}
	return table_print(table, out);
}
