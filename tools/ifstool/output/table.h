/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables, as text and JSON. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include <json-c/json.h>

#include "util/text.h"

/* Our JSON conventions, on top of json-c. A NULL value is null. */

/* A decimal string: JavaScript and jq round integers above 2^53. */
json_object *json_u64(uint64_t value);

/* Up to 15 digits; null if it is not finite. */
json_object *json_number(double value);

/* Valid UTF-8, as text_safe() makes it; null for NULL. */
json_object *json_text(const char *text);

/* Adds @value to @object, which then owns it, and returns @value. */
json_object *json_set(json_object *object, const char *key, json_object *value);

/* The same for an array. */
json_object *json_append(json_object *array, json_object *value);

#define json_set_text(object, key, text) json_set(object, key, json_text(text))
#define json_set_u64(object, key, n) json_set(object, key, json_u64(n))
#define json_set_number(object, key, x) json_set(object, key, json_number(x))
#define json_set_bool(object, key, is) \
	json_set(object, key, json_object_new_boolean(is))
#define json_set_known(object, key, known, n) \
	json_set(object, key, (known) ? json_u64(n) : NULL)
/* These add an empty object or array, and return it. */
#define json_child(object, key) json_set(object, key, json_object_new_object())
#define json_list(object, key) json_set(object, key, json_object_new_array())
#define json_item(array) json_append(array, json_object_new_object())

/* Prints one line and frees @object. Returns 0 or -errno. */
int json_print(json_object *object, FILE *out);

/* The same with no newline, for a part of a document that is streamed. */
int json_write(json_object *object, FILE *out);

/*
 * One table of columns gives both the text and the JSON of a row:
 *
 *	const struct column row[] = {
 *		{ "TIME", "total_ns", value_ns(total_ns) },
 *		{ NULL, "lower_bound", value_bool(at_least) },
 *	};
 *
 *	table_row(table, row);
 */
struct value {
	enum {
		VALUE_TEXT,
		VALUE_COUNT,
		VALUE_NS,
		VALUE_NUMBER,
		VALUE_BOOL,
		VALUE_JSON
	} type;
	bool known; /* else it is "-" or null */
	union {
		const char *text; /* it is made safe */
		uint64_t count;
		double number;
		json_object *json; /* the table takes it over */
	};
};

#define value_text(s) ((struct value){ VALUE_TEXT, true, .text = (s) })
#define value_count(n) ((struct value){ VALUE_COUNT, true, .count = (n) })
#define value_ns(n) ((struct value){ VALUE_NS, true, .count = (n) })
#define value_number(x) ((struct value){ VALUE_NUMBER, true, .number = (x) })
#define value_bool(is) ((struct value){ VALUE_BOOL, true, .count = (is) })
#define value_json(object) \
	((struct value){ VALUE_JSON, true, .json = (object) })

static inline struct value value_if(bool known, struct value value)
{
	value.known = known;
	return value;
}

/* Text in which "" is unknown. */
#define value_name(s) value_if((s) && *(s), value_text(s))

struct column {
	const char *title; /* NULL: only in JSON */
	const char *key; /* NULL: only in text */
	struct value value; /* a NULL text and a NAN are unknown */
	struct short_text shown; /* in text, where the usual form will not do */
};

static inline struct column percent_column(const char *title, const char *key,
					   double percent)
{
	return (struct column){ title, key, value_number(percent),
				short_text("%.1f%%", percent) };
}

/* Start it zeroed but for @out or @json. Its first row sets the columns. */
struct table {
	FILE *out;
	/* Rows are appended to an array, or set in an object under their first column. */
	json_object *json;
	const char *view; /* ",TITLE,key,": only these columns, in this order */
	bool markdown;
	bool apart; /* an empty line comes before it */
	size_t rows;
	int err;
	struct libscols_table *scols;
};

/* Returns the row's JSON object, for more members, or NULL for text. */
json_object *table_add(struct table *table, const struct column *row,
		       size_t nr);
#define table_row(table, row) table_add(table, row, ARRAY_SIZE(row))
/* Prints a text table, unless it has no row, and empties it. 0 or -errno. */
int table_end(struct table *table);

/* Sets each column that has a key in @object, and returns @object. */
json_object *columns_set(json_object *object, const struct column *row,
			 size_t nr);
/* Not made safe. */
struct phrase column_text(const struct column *column);

/* Prints @text, made safe, so that Markdown shows it as it is. */
void markdown_put(FILE *out, const char *text);

#endif
