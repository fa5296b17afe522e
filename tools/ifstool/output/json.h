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

/* Prints one line and frees @object. Returns 0 or -errno. */
int json_print(json_object *object, FILE *out);

/* The same with no newline, for a part of a document that is streamed. */
int json_write(json_object *object, FILE *out);

#endif
