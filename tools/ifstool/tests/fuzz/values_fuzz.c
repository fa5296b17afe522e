// SPDX-License-Identifier: GPL-2.0-only
/* Any text as an option's value, a cell or a name. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "capture/foreign/foreign.h"
#include "tests/fuzz/fuzz.h"
#include "util/cpulist.h"
#include "util/parse.h"
#include "util/text.h"

static void check_escapes(const char *text)
{
	char cell[CELL_ROOM];

	*cell_put(cell, text) = '\0';
	if (cell[0] != '"' && strlen(text) <= CELL_MAX)
		assert(!strcmp(text_unescape(cell_trim(cell)), text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), safe[16], grouping = 0;
	struct cpulist cpus;
	struct stamp stamp;
	uint64_t count;
	bool negative;
	double real;

	parse_time(text, &count);
	parse_size(text, &count);
	cpulist_parse(text, &cpus);
	stamp_parse(text, &stamp);
	cell_count(text, &grouping, &count, &negative, NULL);
	cell_real(text, &real, NULL);
	assert(!strpbrk(text_safe(safe, sizeof(safe), text), "\n\033"));
	check_escapes(text);
	free(text);
	return 0;
}
