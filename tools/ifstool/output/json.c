// SPDX-License-Identifier: GPL-2.0-only

#include "output/table.h"

json_object *json_u64(uint64_t value)
{
	return json_object_new_string(short_text("%" PRIu64, value).s);
}

json_object *json_number(double value)
{
	if (!isfinite(value))
		return NULL;
	return json_object_new_double_s(value, short_text("%.15g", value).s);
}

json_object *json_text(const char *text)
{
	char *safe = text ? text_safe_dup(text) : NULL;
	json_object *string = safe ? json_object_new_string(safe) : NULL;

	free(safe);
	return string;
}

json_object *json_set(json_object *object, const char *key, json_object *value)
{
	char safe[1024];

	if (object &&
	    !json_object_object_add(object, text_safe(safe, sizeof(safe), key),
				    value))
		return value;
	json_object_put(value);
	return NULL;
}

json_object *json_append(json_object *array, json_object *value)
{
	if (array && !json_object_array_add(array, value))
		return value;
	json_object_put(value);
	return NULL;
}

int json_write(json_object *object, FILE *out)
{
	int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = json_object_to_json_string_ext(object, flags);
	int err = object && text ? 0 : -ENOMEM;

	if (!err && fputs(text, out) < 0)
		err = -errno;
	json_object_put(object);
	return err;
}

int json_print(json_object *object, FILE *out)
{
	return json_write(object, out) ?: (fputc('\n', out) < 0 ? -errno : 0);
}
