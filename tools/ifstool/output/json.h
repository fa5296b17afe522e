/* SPDX-License-Identifier: GPL-2.0-only */
/* Our JSON conventions, on top of json-c. A NULL value is null. */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "util/base.h"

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

#endif
