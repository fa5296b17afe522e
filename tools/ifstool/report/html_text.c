// SPDX-License-Identifier: GPL-2.0-only

#include "report/parts.h"

static void put_escaped(FILE *out, const char *text)
{
	char *safe = text_safe_dup(text);

	for (const char *c = safe; c && *c; c++) {
		if (strchr("<>&\"'", *c))
			fprintf(out, "&#%d;", *c);
		else
			fputc(*c, out);
	}
	free(safe);
}

/* Knows %s, %%, %d, %zu and %.2f. */
void html_printf(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	for (const char *c = format; *c; c++) {
		if (*c != '%') {
			fputc(*c, out);
			continue;
		}
		c += strcspn(c + 1, "sduf%") + 1;
		if (*c == 's')
			put_escaped(out, va_arg(args, const char *));
		else if (*c == 'd')
			fprintf(out, "%d", va_arg(args, int));
		else if (*c == 'u')
			fprintf(out, "%zu", va_arg(args, size_t));
		else if (*c == 'f')
			fprintf(out, "%.2f", va_arg(args, double));
		else
			fputc('%', out);
	}
	va_end(args);
}
