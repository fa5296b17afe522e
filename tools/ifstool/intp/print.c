// SPDX-License-Identifier: GPL-2.0-only

#include "intp/metrics.h"
#include "output/exposition.h"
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
	if (!isfinite(value) || value > 1e15)
		return json_number(value);
	return json_object_new_double_s(value, short_text("%.3f", value).s);
}

static void metric_row(struct table *table, enum metric_id id,
		       const struct metric_value *v)
{
	struct phrase note =
		isnan(v->own_bytes_per_s) ?
			phrase("%s", v->note) :
			phrase("the target's own I/O: %s",
			       metric_text(METRIC_NETP, v->own_bytes_per_s).s);
	const struct column row[] = {
		{ "METRIC", NULL, value_text(metric_info[id].name) },
		{ "%", NULL, value_number(v->percent),
		  short_text("%.1f", v->percent) },
		{ NULL, "v", value_json(three_decimals(v->percent)) },
		{ "STATUS", "status", value_text(metric_status(v)) },
		{ "BACKEND", "backend", value_text(backend_of(v)) },
		{ "NOTE", NULL, value_text(note.s) },
		{ NULL, *v->note ? "note" : NULL, value_text(v->note) },
		{ "SCOPE", "scope", value_text(metric_scope(v)) },
		{ "VALUE", "value", value_number(metric_round(v->value)),
		  metric_text(id, v->value) },
		{ NULL, "unit", value_text(metric_info[id].key) },
		{ "DEVICE", *v->device ? "device" : NULL,
		  value_if(*v->device, value_text(v->device)) },
		{ NULL, id == METRIC_BLK ? "own_bytes_per_s" : NULL,
		  value_number(round(v->own_bytes_per_s)) },
	};

	table_row(table, row);
}

int intp_print_json(const struct metric_value *values, double seconds,
		    FILE *out)
{
	struct table table = { .json = json_object_new_object() };

	json_set(table.json, "t", three_decimals(seconds));
	for (int id = 0; id < METRIC_NR; id++)
		metric_row(&table, id, &values[id]);
	return json_print(table.json, out);
}

int intp_print_table(const struct metric_value *values, FILE *out)
{
	struct table table = {
		out, .view = ",METRIC,%,VALUE,STATUS,SCOPE,BACKEND,DEVICE,NOTE,"
	};

	for (int id = 0; id < METRIC_NR; id++)
		metric_row(&table, id, &values[id]);
	return table_end(&table);
}

static void write_value(struct exposition *x, enum metric_id id,
			const char *unit, const char *scope, double value)
{
	exposition_unlabel(x, 0);
	exposition_label(x, "metric", metric_info[id].name);
	exposition_label(x, "unit", unit);
	exposition_label(x, "scope", scope);
	exposition_number(x, "%.15g", metric_round(value));
}

int intp_write_prometheus(const struct metric_value *values,
			  struct buffer *text)
{
	struct exposition x = { SIZE_MAX };

	exposition_family(&x, "intp_v2", "gauge",
			  "An intp metric, as a percentage.");
	for (int id = 0; id < METRIC_NR; id++) {
		exposition_unlabel(&x, 0);
		exposition_label(&x, "metric", metric_info[id].name);
		exposition_label(&x, "backend", values[id].backend);
		exposition_label(&x, "status", metric_status(&values[id]));
		exposition_number(&x, "%.3f", values[id].percent);
	}
	exposition_family(
		&x, "intp_v2_value", "gauge",
		"An intp metric in its own unit, for the target or the host.");
	for (int id = 0; id < METRIC_NR; id++) {
		write_value(&x, id, metric_info[id].key,
			    metric_scope(&values[id]), values[id].value);
		write_value(&x, id, "own_bytes_per_s", "target",
			    values[id].own_bytes_per_s);
	}
	buffer_free(&x.labels);
	*text = x.text;
	return x.err;
}
