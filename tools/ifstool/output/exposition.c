// SPDX-License-Identifier: GPL-2.0-only

#include "output/exposition.h"

#define PLAIN \
	"abcdefghijklmnopqrstuvwxyz0123456789/-_.+ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HEX "0123456789abcdef"

static void append(struct exposition *x, struct buffer *to, const char *text,
		   size_t len)
{
	if (len && buffer_append(to, text, len))
		x->err = -ENOMEM;
}

static void put(struct exposition *x, struct buffer *to, const char *text)
{
	append(x, to, text, strlen(text));
}

void exposition_family(struct exposition *x, const char *name, const char *type,
		       const char *help)
{
	x->name = name;
	x->type = type;
	x->help = help;
	exposition_unlabel(x, 0);
}

/* Whether text_safe() could have made the \xNN at @text; systemd's \x2d is not one. */
static bool looks_escaped(const char *text)
{
	if (!text_after(text, "\\x") || strspn(text + 2, HEX) < 2)
		return false;
	return !strchr("234567", text[2]) || text_after(text + 2, "7f") ||
	       text_after(text + 2, "5c");
}

/* @text has no backslash, so each one in the result starts an escape. */
static void put_safe(struct exposition *x, const char *text, size_t len)
{
	char *part = strndup(text, len),
	     *safe = part ? text_safe_dup(part) : NULL;

	for (const char *c = safe; c && *c; c++) {
		if (*c == '\\' || *c == '"')
			put(x, &x->labels, "\\");
		append(x, &x->labels, c, 1);
	}
	if (!safe)
		x->err = -ENOMEM;
	free(safe);
	free(part);
}

/* Two names with one spelling would be a duplicate series, which fails a scrape. */
static void put_value(struct exposition *x, const char *value)
{
	while (*value) {
		size_t len = strspn(value, PLAIN);

		if (len) {
			append(x, &x->labels, value, len);
		} else if (*value == '\\') {
			put(x, &x->labels,
			    looks_escaped(value) ? "\\\\x5c" : "\\\\");
			len = 1;
		} else {
			len = strcspn(value, "\\");
			put_safe(x, value, len);
		}
		value += len;
	}
}

size_t exposition_label_always(struct exposition *x, const char *key,
			       const char *value)
{
	put(x, &x->labels, x->labels.len ? "," : "{");
	put(x, &x->labels, key);
	put(x, &x->labels, "=\"");
	put_value(x, value);
	put(x, &x->labels, "\"");
	return x->labels.len;
}

size_t exposition_label(struct exposition *x, const char *key,
			const char *value)
{
	return *value ? exposition_label_always(x, key, value) : x->labels.len;
}

void exposition_unlabel(struct exposition *x, size_t mark)
{
	x->labels.len = mark;
}

static void put_sample(struct exposition *x, const char *suffix,
		       const char *value)
{
	const char *const header[] = { "# HELP ", x->name,     " ",
				       x->help,	  "\n# TYPE ", x->name,
				       " ",	  x->type,     "\n" };

	if (x->series >= x->max_series) {
		x->refused++;
		return;
	}
	for (size_t i = 0; x->help && i < ARRAY_SIZE(header); i++)
		put(x, &x->text, header[i]);
	x->help = NULL;
	x->series++;
	put(x, &x->text, x->name);
	put(x, &x->text, suffix);
	append(x, &x->text, x->labels.data, x->labels.len);
	put(x, &x->text, x->labels.len ? "} " : " ");
	put(x, &x->text, value);
	append(x, &x->text, "\n", 1);
}

void exposition_count(struct exposition *x, const char *suffix, uint64_t count)
{
	put_sample(x, suffix, short_text("%" PRIu64, count).s);
}

void exposition_seconds(struct exposition *x, const char *suffix, uint64_t ns)
{
	put_sample(x, suffix,
		   ns ? short_text("%" PRIu64 ".%09" PRIu64, ns / NSEC_PER_SEC,
				   ns % NSEC_PER_SEC)
				   .s :
			"0");
}

void exposition_number(struct exposition *x, const char *format, double value)
{
	if (isfinite(value))
		put_sample(x, "", short_text(format, value).s);
}
